//! The files of a finding, gathered in memory before any is written.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::saved::{
    self, FINDING_FILE, Given, INPUT_FILE, OPTIONS_FILE, REPRO_FILE, RUN_FILE, SavedFinding,
    WORKAROUND_FILE,
};
use crate::bisect::context::Context;
use crate::bisect::findings::Findings;
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::host::digest::Digest;
use crate::host::scratch::Scratch;
use crate::host::shell::local_files_in;
use crate::host::{files, text};
use crate::ir::{MODULE_SIZE_LIMIT, Module, ShaderHash};
use crate::judge::{Failure, JudgeError, JudgeOptions, PipelineSide, Result, RunRecord};
use crate::reduce::size;
use crate::session::options::{Document, Entry, Rule};
use crate::session::overrides::OverrideFolder;
use crate::session::{ExternalTools, Step};
use crate::workload::{RunSettings, specialize};

/// Together these say which finding a folder holds.
pub const IDENTIFYING: [&str; 4] = [INPUT_FILE, REPRO_FILE, OPTIONS_FILE, FINDING_FILE];
pub const COMMANDS_FILE: &str = "commands.txt";
pub const OTHERS: [&str; 6] =
    [COMMANDS_FILE, RUN_FILE, WORKAROUND_FILE, "Options.txt", "report.json", "report.md"];
/// A command's own program or data is not copied if it is larger than this.
const COMMAND_FILE_LIMIT: u64 = 16 << 20;

pub fn json(value: &impl serde::Serialize) -> Result<String> {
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
pub struct Contents {
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    command_files: Vec<PathBuf>,
    origin: String,
    pub reproducer_size: usize,
}

impl Contents {
    pub fn add(&mut self, path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) {
        self.files.insert(path.into(), bytes.into());
    }

    fn add_copy(&mut self, path: impl Into<PathBuf>, source: &Path) -> Result<()> {
        self.add(path, files::read(source, MODULE_SIZE_LIMIT)?);
        Ok(())
    }

    /// Adds an options file, and copies of the files that it names.
    pub fn add_document(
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
    pub fn add_finding(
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
    pub fn add_probes(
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

    pub fn add_saved(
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
    pub fn saved_size(&self, folder: &Path) -> Option<usize> {
        SavedFinding::load(folder).ok().filter(|saved| saved.origin == self.origin)?;
        Some(size(&SavedFinding::reproducer(folder).ok()?))
    }

    /// Moves another finding, or a smaller reproducer, out of the way, and says where to.
    pub fn keep_earlier_finding(&self, output: &Path) -> Result<Option<String>> {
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
    pub fn copy_command_files(&self, output: &OverrideFolder, root: &Path) -> Option<String> {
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
