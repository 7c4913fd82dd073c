//! Writes a finding's folder. Every path in it is relative, so that it can be moved or sent.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::excerpt::Excerpt;
use super::private_paths::without_private_paths;
use super::reproducer::{self, Listing, Reproducer};
use super::saved::{
    self, FINDING_FILE, Given, INPUT_FILE, OPTIONS_FILE, REPRO_FILE, RUN_FILE, SavedFinding,
    WORKAROUND_FILE,
};
use super::schema::Report;
use super::summary::{FolderFindings, summarize};
use super::{commands, excerpt, markdown};
use crate::bisect::context::Context;
use crate::bisect::findings::{Findings, Outcome};
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::bisect::settings::HuntSettings;
use crate::host::digest::Digest;
use crate::host::scratch::Scratch;
use crate::host::shell::{COMMENT, local_files_in};
use crate::host::{files, text};
use crate::ir::{MODULE_SIZE_LIMIT, Module, ShaderHash};
use crate::judge::{Failure, JudgeError, JudgeOptions, PipelineSide, Result, RunRecord, abort};
use crate::reduce::size;
use crate::session::options::{Document, Entry, Rule, options_txt};
use crate::session::overrides::OverrideFolder;
use crate::session::{ExternalTools, Step};
use crate::workload::{RunSettings, specialize};

/// Together these say which finding a folder holds.
const IDENTIFYING: [&str; 4] = [INPUT_FILE, REPRO_FILE, OPTIONS_FILE, FINDING_FILE];
const COMMANDS_FILE: &str = "commands.txt";
const OTHERS: [&str; 6] =
    [COMMANDS_FILE, RUN_FILE, WORKAROUND_FILE, "Options.txt", "report.json", "report.md"];
/// A command's own program or data is not copied if it is larger than this.
const COMMAND_FILE_LIMIT: u64 = 16 << 20;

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

fn json(value: &impl serde::Serialize) -> Result<String> {
    text::json(value).map_err(|error| JudgeError::Abort(error.to_string()))
}

fn saved_settings(prober: &Prober, run: Option<&RunRecord>) -> RunSettings {
    let mut settings = run.map_or(&prober.context.settings.run, |it| &it.settings).clone();
    // In a folder, each shader took only the constants that it has.
    settings.spec_constants.retain(|key, value| {
        let spec_constants = [(key.clone(), *value)].into();
        specialize(
            &prober.prepared.input,
            &RunSettings { spec_constants, ..RunSettings::default() },
        )
        .is_ok()
    });
    settings
}

fn hashes(input: &Module, scope: Option<ShaderHash>) -> Vec<ShaderHash> {
    scope.into_iter().flat_map(|it| [it, input.hash()]).collect()
}

/// The same for a finding however far it has been reduced, and for no other.
fn origin(prober: &Prober, findings: &Findings) -> Result<String> {
    let (Findings { reproducer, bug, .. }, settings) = (findings, prober.context.settings);
    let sides = [prober.reference(&reproducer.steps)?.ok(), Some(prober.prepared.input.clone())];
    let passes = Vec::from_iter(reproducer.pipeline.iter().map(Step::to_string));
    let judging = (settings.judge.kind.name, &settings.judge.options, &settings.run);
    let failure = Failure { detail: String::new(), ..bug.failure.clone() };
    let hashes = sides.map(|it| it.map(|module| module.hash().to_string()));
    let version = if !passes.is_empty() { prober.context.tools.optimizer_version() } else { None };
    Ok(Digest::of_json(&serde_json::json!([hashes, passes, judging, failure, version]))
        .as_str()
        .to_owned())
}

/// A finding's files, before any is written.
#[derive(Default)]
struct Contents {
    files: BTreeMap<PathBuf, Vec<u8>>,
    command_files: Vec<PathBuf>,
    origin: String,
    reproducer_size: usize,
}

impl Contents {
    fn add(&mut self, path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) {
        self.files.insert(path.into(), bytes.into());
    }

    fn add_copy(&mut self, path: impl Into<PathBuf>, source: &Path) -> Result<()> {
        self.add(path, files::read(source, MODULE_SIZE_LIMIT)?);
        Ok(())
    }

    /// Adds an options file, and copies of the files that it names.
    fn add_document(
        &mut self,
        name: &str,
        mut document: Document,
        tools: &ExternalTools,
    ) -> Result<()> {
        let inputs = Path::new("inputs");
        let inputs_from_here =
            if name.contains('/') { Path::new("..").join(inputs) } else { inputs.to_owned() };
        let mut copies;
        (document.run, copies) = document.run.self_contained(&inputs_from_here);
        let in_rules = document
            .rules
            .iter_mut()
            .flat_map(|it| it.steps.iter_mut().chain(it.pipeline.iter_mut().flatten()));
        let entries = document.steps.iter_mut().chain(&mut document.pipeline).chain(in_rules);
        for from in entries.filter_map(|entry| entry.step.module_file()) {
            let bytes = files::read(from, MODULE_SIZE_LIMIT)?;
            let copy = inputs_from_here.join(format!("{}.spv", ShaderHash::of(&bytes)));
            copies.push((std::mem::replace(from, copy.clone()), copy));
        }
        for (source, copy) in copies {
            let path = inputs.join(copy.file_name().unwrap_or_default());
            if !self.files.contains_key(&path) {
                self.add_copy(path, &source)?;
            }
        }
        self.add(
            name,
            document.to_yaml(tools).map_err(|error| JudgeError::Abort(error.to_string()))?,
        );
        Ok(())
    }

    /// In a folder, `scope` is the guilty shader, to which the steps are confined.
    fn add_finding(
        &mut self,
        prober: &Prober,
        unreduced: &Findings,
        reproducer: &Module,
        run: Option<&RunRecord>,
        scope: Option<ShaderHash>,
    ) -> Result<()> {
        let (input, findings) = (&prober.prepared.input, &unreduced.reduced());
        (self.origin, self.reproducer_size) = (origin(prober, unreduced)?, size(reproducer));
        self.add(INPUT_FILE, input.to_bytes());
        self.add(REPRO_FILE, reproducer.to_bytes());
        let (settings, hashes) = (saved_settings(prober, run), hashes(input, scope));
        let writer = OptionsWriter { prober, run: &settings, hashes: &hashes };
        writer.add(self, OPTIONS_FILE, &findings.reproducer)?;
        if let Some(record) = run {
            // input.spv has the constants written in, and a pass may drop one from the suspect.
            let run = &RunSettings { spec_constants: BTreeMap::new(), ..settings.clone() };
            OptionsWriter { run, ..writer }.add(self, RUN_FILE, &findings.reproducer.under(&[]))?;
            let scratch = Scratch::new()?;
            record.inputs.write(scratch.path())?;
            for entry in std::fs::read_dir(scratch.path()).into_iter().flatten().flatten() {
                self.add_copy(Path::new("inputs").join(entry.file_name()), &entry.path())?;
            }
        }
        self.add_for_recheck(prober, findings, reproducer, run)
    }

    /// These are for the whole module, with the inputs that it had.
    fn add_probes(
        &mut self,
        prober: &Prober,
        findings: &Findings,
        scope: Option<ShaderHash>,
    ) -> Result<()> {
        let judge = findings.bug.judge.clone().or_else(|| prober.first_judge().ok());
        let run = saved_settings(prober, judge.and_then(|it| it.run_record()).as_ref());
        let writer =
            OptionsWriter { prober, run: &run, hashes: &hashes(&prober.prepared.input, scope) };
        if let Some(cure) = &findings.workaround {
            writer.add(self, WORKAROUND_FILE, &Probe::new(&cure.steps, &cure.pipeline))?;
        }
        for (number, (probe, seen)) in prober.log().iter().enumerate() {
            writer.add(self, &format!("probes/{:03}-{}.yaml", number + 1, seen.word()), probe)?;
        }
        Ok(())
    }

    fn add_for_recheck(
        &mut self,
        prober: &Prober,
        findings: &Findings,
        reproducer: &Module,
        run: Option<&RunRecord>,
    ) -> Result<()> {
        let settings = prober.context.settings;
        let mut overrides = Vec::new();
        if findings.bug.judge.is_some()
            && let Some(around) = prober.surroundings.as_ref()
        {
            overrides.push(around.file.clone());
            overrides.extend(around.others.iter().map(|it| it.file.clone()));
            let suspect =
                prober.output(&findings.reproducer)?.unwrap_or_else(|_| reproducer.clone());
            for (side, module) in
                [(PipelineSide::Reference, reproducer), (PipelineSide::Suspect, &suspect)]
            {
                let folder = saved::override_folder(side);
                self.add(folder.join(&around.file), module.to_bytes());
                for other in &around.others {
                    self.add(folder.join(&other.file), other.on(side).bytes()?);
                }
            }
        }
        let steps =
            prober.prepared.steps.iter().chain(&findings.pipeline).filter_map(Step::command);
        // An application is started in its own folder.
        let is_local = findings.bug.judge.is_some() && settings.judge.options.watch.is_none();
        let judging = if is_local { settings.judge.command() } else { None };
        self.command_files = steps.chain(judging).flat_map(local_files_in).collect();
        self.command_files.sort_unstable();
        self.command_files.dedup();
        let options = run.map_or(&settings.judge.options, |it| &it.options);
        self.add_saved(prober.context, &findings.bug.failure, options, overrides, None)
    }

    fn add_saved(
        &mut self,
        Context { settings, tools, verdicts, .. }: Context,
        failure: &Failure,
        options: &JudgeOptions,
        overrides: Vec<PathBuf>,
        given: Option<Given>,
    ) -> Result<()> {
        let saved = SavedFinding {
            version: saved::VERSION,
            origin: self.origin.clone(),
            // The detail may differ from run to run, and would make one finding look like two.
            failure: Failure { detail: String::new(), ..failure.clone() },
            judge: settings.judge.kind.name.to_owned(),
            judge_options: options.clone(),
            repeat: settings.repeat,
            timeout: verdicts.counts().slow_limit.unwrap_or(tools.settings.timeout),
            validator_flags: tools.settings.val_flags.clone(),
            command_files: self.command_files.clone(),
            overrides,
            given,
        };
        self.add(FINDING_FILE, json(&saved)?);
        Ok(())
    }

    /// The size of the reproducer that the folder holds, if that is of the same finding.
    fn saved_size(&self, folder: &Path) -> Option<usize> {
        SavedFinding::load(folder).ok().filter(|saved| saved.origin == self.origin)?;
        Some(size(&SavedFinding::reproducer(folder).ok()?))
    }

    /// Moves another finding, or a smaller reproducer, out of the way, and says where to.
    fn keep_earlier_finding(&self, output: &Path) -> Result<Option<String>> {
        let is_same = |name: &&str| {
            std::fs::read(output.join(name)).ok().as_ref() == self.files.get(Path::new(name))
        };
        if !output.join(REPRO_FILE).exists()
            || IDENTIFYING.iter().all(is_same)
            || self.saved_size(output).is_some_and(|saved| saved >= self.reproducer_size)
        {
            return Ok(None);
        }
        let places = (1..).map(|number| output.join("earlier").join(format!("{number}")));
        let place = places.into_iter().find(|place| !place.exists()).unwrap_or_default();
        OverrideFolder::open(output)?.move_to(&place)?;
        Ok(Some(format!("the folder held another finding, which is now in {}", place.display())))
    }

    /// The report's commands can then run where the user's own files are not.
    fn copy_command_files(&self, output: &OverrideFolder, root: &Path) -> Option<String> {
        let copy = |path: &&PathBuf| {
            let is_taken = self.files.contains_key(*path)
                || OTHERS.iter().any(|name| Path::new(name) == *path);
            let bytes = if !is_taken { files::read(path, COMMAND_FILE_LIMIT).ok() } else { None };
            bytes.is_some_and(|bytes| {
                output.write(path, &bytes).is_ok()
                    && files::copy_mode(path, &root.join(path)).is_ok()
            })
        };
        let copied: Vec<_> =
            self.command_files.iter().filter(copy).map(|it| it.display().to_string()).collect();
        (!copied.is_empty())
            .then(|| format!("the folder has copies of your own files: {}", copied.join(", ")))
    }
}

#[derive(Clone, Copy)]
struct OptionsWriter<'a> {
    prober: &'a Prober<'a>,
    run: &'a RunSettings,
    hashes: &'a [ShaderHash],
}

impl OptionsWriter<'_> {
    /// Adds an options file for `input.spv`.
    fn add(self, contents: &mut Contents, name: &str, probe: &Probe) -> Result<()> {
        let steps = [&self.prober.prepared.steps[..], &probe.steps].concat();
        let [steps, pipeline] = [steps, probe.pipeline.clone()]
            .map(|it| Vec::from_iter(it.into_iter().map(Entry::new)));
        let (mut hashes, run) = (self.hashes.to_vec(), self.run.clone());
        hashes.dedup();
        let document = if hashes.is_empty() {
            Document { steps, pipeline, run, ..Document::default() }
        } else {
            let rules = vec![Rule { pipeline: Some(pipeline), ..Rule::for_hashes(hashes, steps) }];
            Document { rules, run, ..Document::default() }
        };
        contents.add_document(name, document, self.prober.context.tools)
    }
}
