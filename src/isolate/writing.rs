//! The files that a hunt leaves.

use std::path::{Path, PathBuf};

use super::court::Court;
use super::hunt::Finding;
use super::report::{Cure, Report};
use super::{HuntError, HuntSettings, JudgeChoice, Result, abort, markdown};
use crate::host::files;
use crate::host::scratch::Scratch;
use crate::host::text;
use crate::host::tools;
use crate::ir::{MODULE_SIZE_LIMIT, ShaderHash};
use crate::run::{Device, list_devices};
use crate::session::options::{Document, Entry, Rule, options_txt};
use crate::session::overrides::OverrideFolder;
use crate::session::{ExternalTools, Step};
use crate::workload::{self, RunSettings};

pub const REPRO: &str = "repro.spv";
pub const OPTIONS: &str = "options.yaml";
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
    let (settings, tools) = (court.settings, &**court.tools);
    let folder = OverrideFolder::open(&settings.output)?;
    let save = |name: &str, bytes: &[u8]| folder.write(Path::new(name), bytes);
    let writer = Writer {
        settings,
        tools,
        guilty,
        run: RunSettings {
            seed: finding.inputs.as_ref().map(|it| it.seed).filter(|&seed| seed != 0),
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
    if let Some(inputs) = finding.inputs.as_ref().filter(|_| finding.reproducer.is_some()) {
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

fn save_inputs(inputs: &workload::Inputs, folder: &OverrideFolder) -> Result<()> {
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

pub struct Writer<'a> {
    pub settings: &'a HuntSettings,
    pub tools: &'a ExternalTools,
    pub guilty: Option<&'a Guilty>,
    pub run: RunSettings,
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
        document.to_yaml(self.tools).map_err(|error| HuntError::Abort(error.to_string()))
    }

    fn versions<'s>(
        &self,
        mut steps: impl Iterator<Item = &'s Step>,
        has_run: bool,
    ) -> impl Iterator<Item = (String, String)> {
        let optimizer = steps
            .any(|step| step.as_opt_pass().is_some())
            .then(|| self.tools.optimizer_version().map(str::to_owned))
            .flatten();
        let validator = self.tools.validator().ok().and_then(|path| tools::version(&path));
        let describe = |device: &Device| Some(list_devices(device).ok()?.first()?.to_string());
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
