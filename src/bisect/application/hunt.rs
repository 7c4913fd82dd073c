//! The course of a hunt in an application.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::checking::{Checked, check};
use super::offline::Offline;
use super::survey::{Survey, survey};
use crate::bisect::command::{refuse_steps, search_switches};
use crate::bisect::context::{Context, with_journal};
use crate::bisect::cures::Platform;
use crate::bisect::findings::Outcome;
use crate::bisect::folder::{Dump, Overrides, Selection, find_cures, go_inside};
use crate::bisect::phases::THROUGH_APPLICATION;
use crate::bisect::progress::Observer;
use crate::bisect::report::{self, FolderFindings, Report};
use crate::bisect::settings::HuntSettings;
use crate::host::files::failed_to;
use crate::host::shell;
use crate::ir::DriverSettings;
use crate::judge::application::{Starter, choose};
use crate::judge::{Candidate, JudgeOptions, Reliability, Result, Symptom, Watch};
use crate::session::ExternalTools;
use crate::session::options::Options;

/// In the output folder, it holds the application's shaders.
pub const SHADERS: &str = "shaders";

const STUB_PROVES_NOTHING: &str = "a stub of this shader cures the application, but nothing was \
    seen to be wrong in what it computes. The stub may only hide a wrong value that begins elsewhere";

/// Turns a hunt's settings into those for an application, whose program and arguments are `words`.
pub fn settings_for(
    mut settings: HuntSettings,
    words: &[String],
    watch: Watch,
) -> Result<HuntSettings> {
    let here = std::env::current_dir().map_err(failed_to("find", Path::new(".")))?;
    // A finding is tried again from its own folder, and the application's data is here.
    settings.judge.options.command = shell::starting(words, Some(&here));
    if let Watch::File(_) = watch {
        settings.jobs = 1;
    }
    settings.judge.options.watch = Some(watch);
    settings.input = settings.output.join(SHADERS);
    settings.program = words.first().map(PathBuf::from);
    Ok(settings)
}

pub fn bisect_application(
    options: &Options,
    opt: &[String],
    settings: &HuntSettings,
    tools: &Arc<ExternalTools>,
    observer: &dyn Observer,
) -> Result<Report> {
    let has_pipeline = !opt.is_empty() || options.has_pipeline();
    let is_manual = settings.judge.build(&settings.run).reliability() == Reliability::Person;
    let (mut settings, starter) = (settings.clone(), Starter::new(&settings.judge.options));
    let (kind, judge) = choose(starter.clone(), &settings.run, is_manual, has_pipeline);
    settings.judge.kind = kind;
    report::check_output(&settings)?;
    with_journal(&settings, tools, &judge, observer, |context: Context| {
        let judge_for = |options: &JudgeOptions| {
            choose(starter.varied(options), &settings.run, is_manual, false).1
        };
        let found =
            || FolderFindings { starter: Some(starter.clone()), ..FolderFindings::default() };
        if settings.judge.options.varies() {
            refuse_steps(options, has_pipeline)?;
            return search_switches(context, &Candidate::Nothing, &judge_for, found());
        }
        let Survey { folder, options, first, mut commentary } =
            survey(context, &starter, options, opt)?;
        // With a crash or a hang, no values come back.
        let can_check =
            !has_pipeline && first.breakdown().is_none() && commentary.doubts.is_empty();
        let checked = can_check.then(|| check(context, &starter)).transpose()?;
        let dump = Dump { folder: &folder, options: &options, opt, context };
        let mut is_cured = false;
        if !has_pipeline && commentary.doubts.is_empty() {
            let devices = checked.as_ref().map_or(&first.activity.devices, |it| &it.devices);
            let control = devices.last().and_then(|device| device.subgroup_control);
            let platform = Platform {
                compiler: devices.last().map(|device| device.name.clone()).unwrap_or_default(),
                driver_settings: DriverSettings::worth_trying(
                    control.map(|it| [it.least, it.most]),
                    true,
                ),
                judge_for: &|options| Ok(judge_for(options)),
            };
            is_cured = find_cures(
                &dump,
                &platform,
                &checked.as_ref().map(Checked::hints).unwrap_or_default(),
            )?;
        }
        if let Some(checked) = &checked {
            let hunt = || checked.hunt(context, &starter, &commentary);
            if let Some(report) = context.verdicts.restarting(hunt)? {
                return Ok(report);
            }
            commentary.notes.extend(checked.notes(None));
        }
        if is_cured {
            return report::write(context, None, Outcome::NoBug(commentary), found());
        }
        let overrides = commentary.doubts.is_empty().then(|| Overrides::new(&dump, has_pipeline));
        let overrides = overrides.transpose()?;
        context.verdicts.restarting(|| {
            let mut selection =
                overrides.as_ref().map_or(Ok(Selection::default()), Overrides::select)?;
            selection.commentary.doubts.extend_from_slice(&commentary.doubts);
            selection.commentary.notes.extend_from_slice(&commentary.notes);
            selection.starter = Some(starter.clone());
            if selection.symptom.is_some()
                && let Some(file) = selection.guilty.first().cloned()
            {
                let shader = dump.prepare(&file)?.0.hash();
                let created_on = first.activity.shaders.get(&shader).map_or(0, |it| it.device);
                let device = &first.activity.devices[created_on];
                let offline = Offline { dump: &dump, starter: &starter, device, file: &file };
                if let Some(report) = offline.hunt(&mut selection)? {
                    return Ok(report);
                }
                let has_run = checked.as_ref().is_some_and(|it| it.ran.contains(&shader));
                if has_run && selection.symptom == Some(Symptom::TestFailed) {
                    selection.commentary.doubts.push(STUB_PROVES_NOTHING.to_owned());
                }
            }
            go_inside(&dump, selection, THROUGH_APPLICATION)
        })
    })
}
