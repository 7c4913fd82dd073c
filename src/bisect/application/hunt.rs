//! The course of a hunt in an application.

use std::path::Path;
use std::sync::Arc;

use super::offline::Offline;
use super::survey::{Survey, survey};
use crate::bisect::context::{Context, with_journal};
use crate::bisect::folder::{Dump, Overrides, Selection, go_inside};
use crate::bisect::phases::THROUGH_APPLICATION;
use crate::bisect::progress::Observer;
use crate::bisect::report::{self, Report};
use crate::bisect::settings::HuntSettings;
use crate::host::files::failed_to;
use crate::host::shell;
use crate::judge::application::{Starter, choose};
use crate::judge::{Reliability, Result, Watch};
use crate::session::ExternalTools;
use crate::session::options::Options;

/// In the output folder, it holds the application's shaders.
const SHADERS: &str = "shaders";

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
    with_journal(&settings, tools, &judge, observer, has_pipeline, |context: Context| {
        let Survey { folder, options, device, commentary } =
            survey(context, &starter, options, opt)?;
        let dump = Dump { folder: &folder, options: &options, opt, context };
        let overrides = commentary.doubts.is_empty().then(|| Overrides::new(&dump, has_pipeline));
        let overrides = overrides.transpose()?;
        context.verdicts.restarting(|| {
            let mut selection =
                overrides.as_ref().map_or(Ok(Selection::default()), Overrides::select)?;
            selection.commentary.doubts.extend_from_slice(&commentary.doubts);
            selection.commentary.notes.extend_from_slice(&commentary.notes);
            selection.starter = Some(starter.clone());
            if let Some(file) =
                selection.guilty.first().cloned().filter(|_| selection.symptom.is_some())
            {
                let offline =
                    Offline { dump: &dump, starter: &starter, device: &device, file: &file };
                if let Some(report) = offline.hunt(&mut selection)? {
                    return Ok(report);
                }
            }
            go_inside(&dump, selection, THROUGH_APPLICATION)
        })
    })
}
