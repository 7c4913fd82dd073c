//! The course of a hunt in a folder.

use std::sync::Arc;

use super::captures::InPlace;
use super::cures::find_cures;
use super::dump::{Dump, Selection};
use super::overrides::Overrides;
use super::survey::survey;
use crate::bisect::command::{refuse_steps, search_switches};
use crate::bisect::context::{Context, with_journal};
use crate::bisect::cures::Platform;
use crate::bisect::findings::Outcome;
use crate::bisect::phases::{ALL_PHASES, PhaseFn, investigate};
use crate::bisect::prober::{Prober, Surroundings};
use crate::bisect::progress::{Observer, Phase};
use crate::bisect::remarks::with_remarks;
use crate::bisect::report::{self, FolderFindings, Report};
use crate::bisect::settings::HuntSettings;
use crate::judge::{Candidate, Content, JudgeOptions, Result, abort};
use crate::session::ExternalTools;
use crate::session::folder::Folder;
use crate::session::options::Options;

pub fn bisect_folder(
    folder: &Folder,
    options: &Options,
    opt: &[String],
    settings: &HuntSettings,
    tools: &Arc<ExternalTools>,
    observer: &dyn Observer,
) -> Result<Report> {
    let has_pipeline = !opt.is_empty() || options.has_pipeline();
    let judge = settings.judge.build(&settings.run);
    judge.check(has_pipeline)?;
    report::check_output(settings)?;
    with_journal(settings, tools, &judge, observer, |context: Context| {
        let dump = Dump { folder, options, opt, context };
        if !context.judge.takes_folders() {
            let (selection, capture) = survey(&dump)?;
            let Some(capture) = capture else { return go_inside(&dump, selection, ALL_PHASES) };
            let in_place = InPlace::new(&dump, &capture, settings.judge.clone());
            return go_inside(&in_place.dump(&dump), selection, ALL_PHASES);
        }
        let judge_for =
            |options: &JudgeOptions| (settings.judge.kind.build)(options, &settings.run);
        let found = FolderFindings { is_folder: true, ..FolderFindings::default() };
        if settings.judge.options.varies() {
            refuse_steps(options, has_pipeline)?;
            return search_switches(context, &Candidate::Folder(Vec::new()), &judge_for, found);
        }
        let platform = Platform {
            compiler: settings.judge.options.command.clone(),
            driver_settings: Vec::new(),
            judge_for: &|options| Ok(judge_for(options)),
        };
        if !has_pipeline && find_cures(&dump, &platform, &[])? {
            return report::write(context, None, Outcome::NoBug(Default::default()), found);
        }
        let overrides = Overrides::new(&dump, has_pipeline)?;
        context.verdicts.restarting(|| go_inside(&dump, overrides.select()?, ALL_PHASES))
    })
}

/// Hunts inside the first of the guilty shaders, and writes the report.
pub fn go_inside(dump: &Dump, selection: Selection, phases: &[PhaseFn]) -> Result<Report> {
    let Selection { guilty, others, symptom, groups, commentary, starter } = selection;
    let context = dump.context;
    let mut found =
        FolderFindings { symptom, groups, starter, is_folder: true, ..FolderFindings::default() };
    let Some(file) = guilty.first() else {
        return report::write(context, None, Outcome::NoBug(commentary), found);
    };
    context.progress.enter(Phase::Confirming, 2);
    found.probes = Some(context.verdicts.counts().candidates);
    for file in &guilty {
        let module = dump.folder.open(file).or_else(|error| abort(error.to_string()))?;
        found.guilty.push((file.clone(), module.hash()));
    }
    let (original, prepared) = dump.prepare(file)?;
    let original = Some(Content::of(original).digest);
    let surroundings = others.map(|others| Surroundings { file: file.clone(), others, original });
    let mut prober = Prober::new(context, &prepared, surroundings);
    prober.guilty_shaders.clone_from(&found.guilty);
    let name = file.display();
    context.progress.announce(&format!("going on inside {name}"));
    let mut outcome = with_remarks(&prober, investigate(&prober, phases)?)?;
    let is_lost = outcome.findings().is_none();
    let all = outcome.commentary();
    if is_lost && all.doubts.is_empty() {
        all.doubts.push(format!("contradiction: {name} was found guilty, but then judged good"));
    }
    if guilty.len() > 1 {
        all.notes.push(format!("the pass, the functions and the reproducer are those of {name}"));
    }
    all.doubts.extend(commentary.doubts);
    all.notes.extend(commentary.notes);
    report::write(context, Some(&prober), outcome, found)
}
