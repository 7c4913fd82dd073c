//! The first runs of an application: which shaders it uses, and whether it repeats itself.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use crate::app::{file_name, needs_constants, specialized};
use crate::bisect::context::Context;
use crate::bisect::findings::Commentary;
use crate::host::files;
use crate::host::wording::counted;
use crate::judge::application::{Start, Starter, absence, between};
use crate::judge::{Candidate, PipelineSide, Reliability, Result, abort};
use crate::session::Plan;
use crate::session::folder::Folder;
use crate::session::options::Options;
use crate::workload::Tolerance;

pub struct Survey {
    /// The shaders that are under suspicion.
    pub folder: Folder,
    /// A rule that names a shader by its hash also names its specialised forms.
    pub options: Options,
    /// The run with no shader changed.
    pub first: Arc<Start>,
    /// With a doubt, the hunt cannot go on.
    pub commentary: Commentary,
}

pub fn survey(
    context: Context,
    starter: &Starter,
    options: &Options,
    opt: &[String],
) -> Result<Survey> {
    let Context { settings, tools, judge, progress, .. } = context;
    let is_manual = judge.reliability() == Reliability::Person;
    progress.announce(if is_manual {
        "starting the application to learn its shaders: go to where the bug shows, and close it"
    } else {
        "starting the application to learn its shaders"
    });
    let timeout = if is_manual { Duration::MAX } else { tools.settings.timeout };
    let first = starter.survey(&settings.input, timeout, &tools.cancel)?;
    let mut commentary = Commentary::default();
    if judge.blames_only_the_pipeline() {
        commentary.doubts.extend(unsteadiness(context, starter, &first)?);
    }
    let (activity, root) = (&first.activity, settings.input.clone());
    let (created, used) =
        (counted(activity.shaders.len(), "shader"), activity.count(|it| it.is_used));
    let census = format!("the application created {created}, and used {used}");
    progress.announce(&census);
    commentary.notes.push(census);
    let mut folder = Folder { root, files: Vec::new(), problems: Vec::new() };
    // A driver's compiler can fail on a shader before it is ever used.
    let is_cut_short = !first.finished.succeeded() && !judge.blames_only_the_pipeline();
    let (mut files, mut widened) = (BTreeSet::new(), options.clone());
    for (&hash, sighting) in activity.shaders.iter().filter(|(_, it)| it.is_used || is_cut_short) {
        let file = file_name(hash);
        let module =
            if !sighting.specializations.is_empty() { folder.open(&file).ok() } else { None };
        let freezing = module.filter(|module| {
            let plan = Plan::new(options, module.clone(), &file, opt, tools);
            plan.is_ok_and(|plan| needs_constants(&plan.steps()))
        });
        let Some(module) = freezing else {
            files.insert(file);
            continue;
        };
        for form in sighting.specializations.iter().filter_map(|it| specialized(&module, it)) {
            files::write_atomically(&folder.root.join(file_name(form.hash())), &form.to_bytes())?;
            files.insert(file_name(form.hash()));
            let rules = widened.rules.iter_mut().map(|rule| &mut rule.hashes);
            for hashes in rules.filter(|hashes| hashes.iter().any(|range| range.contains(&hash.0)))
            {
                hashes.push(form.hash().0..=form.hash().0);
            }
        }
    }
    folder.files = files.into_iter().collect();
    if folder.files.is_empty() {
        commentary.doubts.push("no shader is to blame, since the application used none".to_owned());
    }
    Ok(Survey { folder, options: widened, first, commentary })
}

/// Why two runs cannot be compared, if they cannot.
fn unsteadiness(context: Context, starter: &Starter, first: &Start) -> Result<Option<String>> {
    if let Some(failure) = first.breakdown() {
        return abort(format!(
            "with no shader changed, {}\nLeave out the pipeline to look for the shader whose stub \
             cures that. An application that never ends needs --watch frame:N or --manual",
            failure.detail
        ));
    }
    if let Some(absence) = absence(&starter.watch, first) {
        return abort(format!(
            "there is nothing to compare: the application {}, but {absence}",
            first.finished.end
        ));
    }
    let (tools, nothing) = (context.tools, Candidate::Folder(Vec::new()));
    let second =
        starter.run(&nothing, PipelineSide::Reference, tools.settings.timeout, &tools.cancel)?;
    let tolerance = context.settings.run.tolerance.map(Tolerance::value);
    Ok(between(&starter.watch, tolerance, first, &second).map(|change| {
        format!(
            "the application does not repeat itself, so nothing can be blamed. Watch something \
             steadier with --watch, or allow for the change with --tolerance. In two runs with no \
             shader changed, {}",
            change.detail
        )
    }))
}
