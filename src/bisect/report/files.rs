//! Writes a finding's folder. Every path in it is relative, so that it can be moved or sent.

use std::path::{Path, PathBuf};

use super::contents::{COMMANDS_FILE, Contents, IDENTIFYING, OTHERS, json};
use super::excerpt::Excerpt;
use super::private_paths::without_private_paths;
use super::reproducer::{self, Listing, Reproducer};
use super::saved::{Given, INPUT_FILE};
use super::schema::Report;
use super::summary::{FolderFindings, summarize};
use super::{commands, excerpt, markdown};
use crate::bisect::context::Context;
use crate::bisect::findings::{Findings, Outcome};
use crate::bisect::prober::Prober;
use crate::bisect::settings::HuntSettings;
use crate::host::files;
use crate::host::shell::{COMMENT, local_files_in};
use crate::ir::{MODULE_SIZE_LIMIT, Module, ShaderHash};
use crate::judge::{Result, abort};
use crate::reduce::size;
use crate::session::options::options_txt;
use crate::session::overrides::OverrideFolder;

/// Finds out before the hunt, not after it, that its files cannot be written.
pub fn check_output(settings: &HuntSettings) -> Result<()> {
    let names = || IDENTIFYING.iter().chain(&OTHERS).chain(&reproducer::FILES);
    let inputs = || [&settings.input].into_iter().chain(&settings.options);
    let mut outputs =
        names().map(|name| settings.output.join(name)).chain([settings.output.clone()]);
    // A shader that happens to be called input.spv is its own copy.
    let is_own_copy =
        |output: &Path| output.ends_with(INPUT_FILE) && files::is_same(&settings.input, output);
    let clashes =
        |output: &PathBuf| inputs().any(|it| files::is_same(it, output)) && !is_own_copy(output);
    if let Some(clash) = outputs.find(clashes) {
        return overwrites(&clash);
    }
    let folder = OverrideFolder::open(&settings.output)?;
    let is_here = files::is_same(&settings.output, Path::new("."));
    let scripts = local_files_in(&settings.judge.options.command);
    if let Some(script) = scripts.iter().find(|it| is_here && folder.has_written(it)) {
        return abort(format!(
            "a new finding here would move {} away with the earlier one; choose another folder with -o",
            script.display()
        ));
    }
    let mut written = names().filter(|name| !is_own_copy(&settings.output.join(name)));
    Ok(written.try_for_each(|name| folder.check_writable(Path::new(name)))?)
}

/// An input that is called input.spv can stay only if the finding's input.spv is the same.
pub fn check_own_copy(settings: &HuntSettings, input: &Module) -> Result<()> {
    let copy = settings.output.join(INPUT_FILE);
    if files::is_same(&settings.input, &copy)
        && files::read(&copy, MODULE_SIZE_LIMIT)? != input.to_bytes()
    {
        return overwrites(&copy);
    }
    Ok(())
}

fn overwrites(input: &Path) -> Result<()> {
    abort(format!(
        "the bisect would overwrite its own input, {}; choose another folder with -o",
        input.display()
    ))
}

pub fn write(
    context: Context,
    prober: Option<&Prober>,
    outcome: Outcome,
    folder: FolderFindings,
) -> Result<Report> {
    let (mut draft, root) = (draft(context, prober, outcome, &folder)?, &context.settings.output);
    draft.report.notes.extend(draft.contents.keep_earlier_finding(root)?);
    let output = OverrideFolder::open(root)?;
    draft.contents.files.iter().try_for_each(|(path, bytes)| output.write(path, bytes))?;
    draft.report.notes.extend(draft.contents.copy_command_files(&output, root));
    draft.write_report(&output)?;
    output.finish()?;
    Ok(draft.report)
}

/// A report and the files that go with it, before any is written.
struct ReportDraft {
    report: Report,
    contents: Contents,
    /// The name of the user's module.
    name: String,
    script: Vec<String>,
    excerpt: Option<Excerpt>,
    listings: Vec<Listing>,
}

impl ReportDraft {
    fn write_report(&self, output: &OverrideFolder) -> Result<()> {
        let Self { report, name, script, excerpt, listings, .. } = self;
        let (exact, mut script) = (script.join("\n") + "\n", script.clone());
        if without_private_paths(&exact) != exact {
            output.write(Path::new(COMMANDS_FILE), exact.as_bytes())?;
            script.insert(
                0,
                format!("{COMMENT} {COMMANDS_FILE} has these commands with their whole paths"),
            );
        }
        let page = markdown::render(report, name, &script, excerpt.as_ref(), listings);
        let page = without_private_paths(&page);
        output.write(Path::new("report.md"), page.as_bytes())?;
        Ok(output.write(Path::new("report.json"), json(report)?.as_bytes())?)
    }
}

fn draft(
    context: Context,
    prober: Option<&Prober>,
    mut outcome: Outcome,
    folder: &FolderFindings,
) -> Result<ReportDraft> {
    let (settings, found) = (context.settings, outcome.findings().cloned().zip(prober));
    let judge = found.as_ref().and_then(|(findings, _)| findings.reduced().bug.judge);
    let run = judge.or_else(|| prober?.first_judge().ok()).and_then(|it| it.run_record());
    let excerpt = found.as_ref().map(|(it, prober)| excerpt::of(prober, it)).transpose()?.flatten();
    let mut report = summarize(context, prober, &mut outcome, folder, run.as_ref());
    let (mut contents, mut script) = (Contents::default(), Vec::new());
    let mut listings = Vec::new();
    if let Some((unreduced, prober)) = &found {
        let findings = &unreduced.reduced();
        let reproducer = prober.reference(&findings.reproducer.steps)?;
        let reproducer = reproducer.or_else(|skip| abort(skip.reason()))?;
        let scope = folder.guilty.first().map(|(_, hash)| *hash);
        contents.add_finding(prober, unreduced, &reproducer, run.as_ref(), scope)?;
        contents.add_probes(prober, unreduced, scope)?;
        let extras = Reproducer::of(prober, findings, &reproducer, run.as_ref())?;
        for (name, bytes) in extras.files {
            contents.add(name, bytes);
        }
        report.notes.extend(extras.notes);
        listings = extras.listings;
        [report.input_instructions, report.repro_instructions] =
            [prober.module(), &reproducer].map(|it| Some(size(it)));
        [report.input_bytes, report.repro_bytes] =
            [prober.module(), &reproducer].map(|it| Some(it.to_bytes().len()));
        report.open_command = Some(commands::to_open(prober, findings, &reproducer, folder));
        script = commands::to_reproduce(prober, findings, &report.validator_flags);
    }
    let run_settings = report.run.clone().unwrap_or_else(|| settings.run.clone());
    for cure in &report.workarounds {
        contents.add_document(&cure.file, cure.document(run_settings.clone()), context.tools)?;
    }
    let failure = context.remedies.lock().failure.clone();
    if found.is_none()
        && report.symptom.is_some()
        && let Some(failure) = failure
    {
        let given = if folder.is_folder && folder.starter.is_none() {
            Given::EmptyFolder
        } else {
            Given::Nothing
        };
        contents.add_saved(context, &failure, &settings.judge.options, Vec::new(), Some(given))?;
        script = commands::without_module(settings, &report, given);
    }
    if !folder.guilty.is_empty() {
        let hashes: Vec<ShaderHash> = folder.guilty.iter().map(|(_, hash)| *hash).collect();
        contents.add("Options.txt", options_txt(&hashes));
    }
    let given = settings.program.as_ref().unwrap_or(&settings.input);
    let source = folder.guilty.first().map_or(given, |(file, _)| file);
    let name = source.file_name().unwrap_or_default().to_string_lossy().into_owned();
    Ok(ReportDraft { report, contents, name, script, excerpt, listings })
}

/// Writes the best reproducer so far, with all that `recheck` and `replay` need. Before the first
/// cut it also writes the report, since reducing may take long or be interrupted.
pub fn save_progress(prober: &Prober, findings: &Findings) -> Result<()> {
    let (folder, reduced) = (&prober.context.settings.output, findings.reduced());
    let Ok(reproducer) = prober.reference(&reduced.reproducer.steps)? else { return Ok(()) };
    let (mut contents, run) =
        (Contents::default(), reduced.bug.judge.and_then(|it| it.run_record()));
    let scope = prober.guilty_shaders.first().map(|(_, hash)| *hash);
    contents.add_finding(prober, findings, &reproducer, run.as_ref(), scope)?;
    // A reduction that resumes goes over its earlier results again.
    if contents.saved_size(folder).is_some_and(|saved| saved <= contents.reproducer_size) {
        return Ok(());
    }
    if let Some(note) = contents.keep_earlier_finding(folder)? {
        prober.context.progress.announce(&note);
    }
    let output = OverrideFolder::open(folder)?;
    contents.files.iter().try_for_each(|(path, bytes)| output.write(path, bytes))?;
    contents.copy_command_files(&output, folder);
    if findings.reduction.is_some() {
        // The report and the workaround stay as they are until the hunt ends.
        return Ok(());
    }
    write_early_report(prober, findings, &output)?;
    output.finish()?;
    let path = folder.join("report.md");
    prober.context.progress.announce(&format!("wrote {}; reducing comes next", path.display()));
    Ok(())
}

fn write_early_report(prober: &Prober, findings: &Findings, output: &OverrideFolder) -> Result<()> {
    let mut findings = findings.clone();
    findings.explain_stubbing_obstacle(prober.has_other_answer());
    findings.no_instruction_reason =
        Some("it is looked for once the shader has been reduced".into());
    let note =
        "this report was written before reducing, so repro.spv may have become smaller since";
    findings.commentary.notes.push(note.to_owned());
    let folder =
        FolderFindings { guilty: prober.guilty_shaders.clone(), ..FolderFindings::default() };
    let draft = draft(prober.context, Some(prober), Outcome::Bug(Box::new(findings)), &folder)?;
    // The listings and scripts of the reproducer would be out of date after the first cut.
    let is_lasting = |path: &Path| !reproducer::FILES.iter().any(|name| path == Path::new(name));
    let mut lasting = draft.contents.files.iter().filter(|(path, _)| is_lasting(path));
    lasting.try_for_each(|(path, bytes)| output.write(path, bytes))?;
    ReportDraft { listings: Vec::new(), ..draft }.write_report(output)
}
