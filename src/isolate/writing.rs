//! The files that a hunt leaves, and the commands that go with them.

use std::path::{Path, PathBuf};

use super::court::Court;
use super::hunt::Finding;
use super::report::{Cure, Report};
use super::reproducer::Reproducer;
use super::{HuntError, HuntSettings, JudgeChoice, Result, abort, markdown};
use crate::gpu::{self, Device, RunSettings};
use crate::host::files;
use crate::host::scratch::Scratch;
use crate::host::shell::fill_placeholders;
use crate::host::shell::{shell_line, shell_path, shell_word};
use crate::host::text;
use crate::host::tools;
use crate::ir::{MODULE_SIZE_LIMIT, ShaderHash};
use crate::judge::Symptom;
use crate::session::options::{Document, Entry, Rule, options_txt};
use crate::session::overrides::OverrideFolder;
use crate::session::{FunctionTable, Step, Toolbox};

const REPRO: &str = "repro.spv";
const OPTIONS: &str = "options.yaml";
const WORKAROUND: &str = "workaround.yaml";
const FILES: [&str; 6] = [REPRO, OPTIONS, WORKAROUND, "Options.txt", "report.json", "report.md"];

/// Finds out before the hunt, not after it, that its files cannot be written.
pub fn check_output(settings: &HuntSettings) -> Result<()> {
    let inputs = || [&settings.input].into_iter().chain(&settings.options);
    let outputs =
        || FILES.iter().map(|name| settings.output.join(name)).chain([settings.output.clone()]);
    if let Some(clash) =
        outputs().find(|output| inputs().any(|input| files::is_same(input, output)))
    {
        return abort(format!(
            "the bisect would overwrite its own input, {}; choose another folder with -o",
            clash.display()
        ));
    }
    let folder = OverrideFolder::open(&settings.output)?;
    Ok(FILES.iter().try_for_each(|name| folder.check_writable(Path::new(name)))?)
}

/// The guilty shaders of a folder; the hunt went on inside the first.
pub struct Guilty {
    pub file: PathBuf,
    pub hashes: Vec<ShaderHash>,
}

pub fn write(mut finding: Finding, court: &Court, guilty: Option<&Guilty>) -> Result<Report> {
    let (settings, toolbox) = (court.settings, &**court.toolbox);
    let folder = OverrideFolder::open(&settings.output)?;
    let save = |name: &str, bytes: &[u8]| folder.write(Path::new(name), bytes);
    let writer = Writer {
        settings,
        toolbox,
        guilty,
        run: RunSettings {
            seed: finding.inputs.as_ref().map(|it| it.1).filter(|&seed| seed != 0),
            ..settings.run.clone()
        },
    };
    let (report, case) = (&mut finding.report, finding.case.as_ref());
    let prepare = case.map_or(&[][..], |it| &it.prepare);
    let mut commands = Vec::new();
    if let Some(reproducer) = &finding.reproducer {
        let (steps, bytes) = ([prepare, &reproducer.steps].concat(), reproducer.module.to_bytes());
        save(REPRO, &bytes)?;
        save(OPTIONS, writer.options(&steps, &reproducer.passes)?.as_bytes())?;
        (report.input_bytes, report.repro_bytes) =
            (case.map(|it| it.module.to_bytes().len()), Some(bytes.len()));
        report.open_command = Some(writer.open_command(report, reproducer, steps.len()));
        commands = writer.commands(report, reproducer);
    }
    if let Some(workaround) = finding.workaround {
        save(
            WORKAROUND,
            writer
                .options(&[prepare, &workaround.steps].concat(), &workaround.pipeline)?
                .as_bytes(),
        )?;
        report.workaround = Some(Cure { description: workaround.description, file: WORKAROUND });
    }
    if let Some(guilty) = guilty {
        save("Options.txt", options_txt(&guilty.hashes).as_bytes())?;
    }
    if let Some((inputs, _)) = finding.inputs.as_ref().filter(|_| finding.reproducer.is_some()) {
        save_inputs(inputs, &folder)?;
        report.inputs = Some(inputs.summary());
    }
    report.probes = court.probes();
    report.tools = writer
        .versions(
            case.into_iter().flat_map(|it| &it.pipeline).chain(prepare),
            finding.inputs.is_some(),
        )
        .collect();
    let name = guilty
        .map_or(&settings.input, |it| &it.file)
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let excerpt = finding.reproducer.as_ref().and_then(|it| it.excerpt.as_ref());
    save("report.md", markdown::render(report, &name, &commands, excerpt).as_bytes())?;
    save(
        "report.json",
        text::json(report).map_err(|error| HuntError::Abort(error.to_string()))?.as_bytes(),
    )?;
    folder.finish()?;
    Ok(finding.report)
}

fn save_inputs(inputs: &gpu::Inputs, folder: &OverrideFolder) -> Result<()> {
    let scratch = Scratch::new()?;
    inputs.write(scratch.path())?;
    for entry in std::fs::read_dir(scratch.path()).into_iter().flatten().flatten() {
        folder.write(
            &Path::new("inputs").join(entry.file_name()),
            &files::read(&entry.path(), MODULE_SIZE_LIMIT)?,
        )?;
    }
    Ok(())
}

struct Writer<'a> {
    settings: &'a HuntSettings,
    toolbox: &'a Toolbox,
    guilty: Option<&'a Guilty>,
    run: RunSettings,
}

impl Writer<'_> {
    /// In a folder, the steps are scoped to the guilty shader.
    fn options(&self, steps: &[Step], pipeline: &[Step]) -> Result<String> {
        let [steps, pipeline] = [steps, pipeline]
            .map(|steps| steps.iter().cloned().map(Entry::new).collect::<Vec<_>>());
        let mut document = match self.guilty.and_then(|it| it.hashes.first()) {
            Some(&hash) => Document {
                rules: vec![Rule { pipeline: Some(pipeline), ..Rule::for_hashes([hash], steps) }],
                ..Document::default()
            },
            None => Document { steps, pipeline, ..Document::default() },
        };
        document.run = self.run.clone();
        document.to_yaml(self.toolbox).map_err(|error| HuntError::Abort(error.to_string()))
    }

    fn module_path(&self) -> String {
        shell_path(
            &self
                .guilty
                .map_or(self.settings.input.clone(), |it| self.settings.input.join(&it.file)),
        )
    }

    /// The flags without which another command would not see the same modules.
    fn tool_flags(&self) -> String {
        let tools = &self.toolbox.settings;
        let paths = [("--spirv-opt", &tools.spirv_opt), ("--spirv-val", &tools.spirv_val)]
            .map(|(flag, path)| Some(format!(" {flag} {}", shell_path(path.as_ref()?))));
        let lists =
            [("--val", &tools.val_flags), ("--compiler-flags", &self.settings.compiler_flags)].map(
                |(flag, words)| {
                    (!words.is_empty())
                        .then(|| format!(" {flag}={}", shell_word(&shell_line(words))))
                },
            );
        paths.into_iter().chain(lists).flatten().collect()
    }

    fn open_command(&self, report: &Report, reproducer: &Reproducer, preparing: usize) -> String {
        let table = FunctionTable::of(&reproducer.module);
        let function = report
            .culprit_ids
            .first()
            .filter(|&&id| table.get(id).is_some())
            .map(|&id| format!(" --function {}", shell_word(table.selector_for(id).as_str())));
        let (options, step) =
            (shell_path(&self.settings.output.join(OPTIONS)), preparing + reproducer.passes.len());
        format!(
            "spvsect {} --options {options} --step {step}{}{}",
            self.module_path(),
            function.unwrap_or_default(),
            self.tool_flags()
        )
    }

    /// To be run in the report's folder. Where possible they need only the tool with the bug.
    fn commands(&self, report: &Report, reproducer: &Reproducer) -> Vec<String> {
        let passes: Option<Vec<_>> = reproducer.passes.iter().map(Step::as_opt_pass).collect();
        let environment =
            self.toolbox.settings.target_env.iter().map(|name| format!("--target-env={name}"));
        let (mut commands, output) = match passes {
            Some(passes) if passes.is_empty() => (Vec::new(), REPRO),
            Some(passes) => {
                let flags: Vec<String> =
                    environment.chain(self.toolbox.opt_flags(&passes)).collect();
                (vec![format!("spirv-opt {} {REPRO} -o out.spv", shell_line(&flags))], "out.spv")
            }
            None => (
                vec![format!("spvsect replay {OPTIONS} {} -o out.spv", self.module_path())],
                "out.spv",
            ),
        };
        let fill = |line: &str, candidate: &str| {
            let line = if line.contains("{}") { line.to_owned() } else { format!("{line} {{}}") };
            fill_placeholders(
                &line,
                &[("{}", Path::new(candidate)), ("{reference}", Path::new(REPRO))],
            )
        };
        match &self.settings.judge {
            _ if report.symptom == Some(Symptom::InvalidOutput) => {
                commands.push(format!("spirv-val {} out.spv", shell_line(&report.validator_flags)))
            }
            _ if report.in_pipeline => {}
            JudgeChoice::Test(_) | JudgeChoice::Compare(..) | JudgeChoice::Manual
                if self.guilty.is_some() =>
            {
                commands.push(format!(
                    "# then run the application with {output} as the override for {}",
                    shell_word(report.modules.first().map_or("", String::as_str))
                ));
            }
            JudgeChoice::Test(line) => commands.push(fill(line, output)),
            JudgeChoice::Compare(line, _) => commands.extend(
                [(REPRO, "before"), (output, "after")]
                    .map(|(module, name)| format!("({}) > {name}.txt", fill(line, module)))
                    .into_iter()
                    .chain(["diff before.txt after.txt".to_owned()]),
            ),
            JudgeChoice::Manual => {}
            JudgeChoice::Runner { device, reference_device } => {
                let seed = self.run.seed.map(|seed| format!(" --seed {seed}")).unwrap_or_default();
                let on = |device: &Option<Device>| {
                    device
                        .as_ref()
                        .map(|it| format!(" --device {}", shell_word(&it.to_string())))
                        .unwrap_or_default()
                };
                match reference_device {
                    None if output == REPRO => {
                        commands.push(format!("spvsect run {REPRO}{seed}{}", on(device)))
                    }
                    None => commands.push(format!(
                        "spvsect run {REPRO} --against {output}{seed}{}",
                        on(device)
                    )),
                    Some(_) => commands.extend([(REPRO, reference_device), (output, device)].map(
                        |(module, device)| format!("spvsect run {module}{seed}{}", on(device)),
                    )),
                }
            }
        }
        commands
    }

    fn versions<'s>(
        &self,
        mut steps: impl Iterator<Item = &'s Step>,
        has_run: bool,
    ) -> impl Iterator<Item = (String, String)> {
        let optimizer = steps
            .any(|step| step.as_opt_pass().is_some())
            .then(|| self.toolbox.optimizer_version().map(str::to_owned))
            .flatten();
        let validator = tools::SPIRV_VAL
            .find(self.toolbox.settings.spirv_val.as_deref())
            .ok()
            .and_then(|path| tools::version(&path));
        let describe = |device: &Device| Some(gpu::list_devices(device).ok()?.first()?.to_string());
        let (device, reference) = match &self.settings.judge {
            JudgeChoice::Runner { device, reference_device } if has_run => (
                describe(&device.clone().unwrap_or_default()),
                reference_device.as_ref().and_then(describe),
            ),
            _ => (None, None),
        };
        let all = [
            ("spvsect", Some(env!("CARGO_PKG_VERSION").to_owned())),
            ("spirv-opt", optimizer),
            ("spirv-val", validator),
            ("device", device),
            ("reference device", reference),
        ];
        all.into_iter().filter_map(|(tool, version)| Some((tool.to_owned(), version?)))
    }
}
