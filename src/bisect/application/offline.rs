//! Captures the guilty shader's inputs, and carries on with them in the application's place.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use crate::app::protocol::OpenedDevice;
use crate::app::{Captured, Collector, Launcher, Wanted};
use crate::bisect::context::Context;
use crate::bisect::folder::{Capture, Dump, InPlace, Selection, go_inside};
use crate::bisect::phases::{ALL_PHASES, investigate, stub_every_function};
use crate::bisect::prober::Prober;
use crate::bisect::report::Report;
use crate::check::device_of;
use crate::host::wording::counted;
use crate::ir::ShaderHash;
use crate::judge::application::Starter;
use crate::judge::{
    Candidate, Content, JudgeChoice, JudgeError, PipelineSide, Reliability, Result, Shader,
    Symptom, pipeline,
};
use crate::run::{Check, Device, Runner};
use crate::workload::Tolerance;

/// So many of the shader's first dispatches or draws are tried.
const USES: usize = 4;
/// In the output folder.
const CAPTURES: &str = "captures";

pub struct Offline<'a> {
    pub dump: &'a Dump<'a>,
    pub starter: &'a Starter,
    /// The one on which the application created the shader.
    pub device: &'a OpenedDevice,
    pub file: &'a Path,
}

impl Offline<'_> {
    /// The report, if the bug shows on captured inputs. If not, `selection` is told why.
    pub fn hunt(&self, selection: &mut Selection) -> Result<Option<Report>> {
        let progress = self.dump.context.progress;
        progress.announce(&format!("capturing the inputs of {}", self.file.display()));
        let (mut runs, mut obstacles) = (Vec::new(), Vec::new());
        for Captured { saved, omissions, .. } in self.capture(selection)? {
            match saved {
                Ok(path) if omissions.is_empty() => runs.push(Capture::load(&path)?),
                Ok(_) => obstacles.extend(omissions.iter().map(|it| format!("not captured: {it}"))),
                Err(reason) => obstacles.push(format!("not captured: {reason}")),
            }
        }
        // A compiler that crashes or hangs does so whatever the inputs are.
        if matches!(selection.symptom, Some(Symptom::Crash | Symptom::Hang)) && runs.is_empty() {
            runs.push(Capture::default());
        }
        let has_pipeline = !self.dump.prepare(self.file)?.1.pipeline.is_empty();
        let devices = has_pipeline.then(Device::interpreter).into_iter().chain(self.driver());
        for device in devices {
            for capture in &runs {
                match self.attempt(capture, &device, selection) {
                    Ok(None) => {}
                    Err(JudgeError::Unfit(why) | JudgeError::CannotRun(why)) => obstacles.push(why),
                    finished => return finished,
                }
            }
        }
        let compares = self.dump.context.judge.blames_only_the_pipeline();
        if compares && selection.symptom == Some(Symptom::WrongResult) {
            selection.commentary.doubts.extend(self.rounding(&runs));
        }
        let why = match obstacles.first() {
            Some(obstacle) => obstacle.clone(),
            None if runs.is_empty() => "no dispatch or draw of it was seen to finish".to_owned(),
            None => format!("the bug does not show on {}", counted(runs.len(), "captured use")),
        };
        let note = format!("the hunt went on through the application; {why}");
        progress.announce(&note);
        selection.commentary.notes.push(note);
        Ok(None)
    }

    /// Without a pipeline the shader is stubbed meanwhile, or the application would not get past it.
    fn capture(&self, selection: &Selection) -> Result<Vec<Captured>> {
        let Context { settings, tools, judge, progress, .. } = self.dump.context;
        let (original, prepared) = self.dump.prepare(self.file)?;
        let steps =
            if prepared.pipeline.is_empty() { stub_every_function(&original) } else { Vec::new() };
        let Ok(module) = pipeline::process(&original, &steps, tools)? else {
            return Ok(Vec::new());
        };
        let (file, reference) = (self.file.to_owned(), Content::of(module));
        let own = Shader { file, suspect: reference.clone(), reference };
        let candidate =
            Candidate::Folder(selection.others.iter().flatten().chain([&own]).collect());
        let (shaders, folder) =
            (BTreeSet::<ShaderHash>::from([original.hash()]), settings.output.join(CAPTURES));
        let wanted =
            Wanted { shaders: Some(&shaders), uses: USES, first_frame: 1, folder: &folder };
        let end_early = tools.cancel.child();
        let on_capture = |_: &Captured, is_last: bool| {
            if is_last {
                end_early.cancel();
            }
        };
        let collector = Collector::new(wanted, &on_capture);
        let mut timeout = tools.settings.timeout;
        if judge.reliability() == Reliability::Person {
            progress
                .announce("if the application does not end by itself, go to the bug and close it");
            timeout = Duration::MAX;
        }
        let launcher = Launcher { inspector: Some(&collector), ..Launcher::default() };
        let signals = [&tools.cancel, &end_early];
        self.starter.start(launcher, &candidate, PipelineSide::Reference, timeout, signals)?;
        let captures = collector.into_captures();
        if steps.is_empty() {
            return Ok(captures);
        }
        // The log of a stub says nothing about the shader, though copies of its resources do.
        let is_copy = |path: &Path| Capture::load(path).is_ok_and(|capture| !capture.is_replay());
        Ok(captures.into_iter().filter(|it| it.saved.as_deref().map_or(true, is_copy)).collect())
    }

    fn driver(&self) -> Option<Device> {
        device_of(self.device).map(|(device, _)| device)
    }

    fn attempt(
        &self,
        capture: &Capture,
        device: &Device,
        selection: &Selection,
    ) -> Result<Option<Report>> {
        let mut choice = JudgeChoice::default();
        choice.options.device = Some(device.clone());
        let in_place = InPlace::new(self.dump, capture, choice);
        let dump = in_place.dump(self.dump);
        let context = dump.context;
        let (_, prepared) = dump.prepare(self.file)?;
        let mut outcome = investigate(&Prober::new(context, &prepared, None), &[])?;
        // A wrong result can make an application fail in any way, but it is no cause of a crash
        // that a stub cures.
        let is_alike = outcome.findings().is_some_and(|findings| {
            let is_wrong = findings.bug.failure.symptom == Symptom::WrongResult;
            if prepared.pipeline.is_empty() {
                !is_wrong || selection.symptom == Some(Symptom::TestFailed)
            } else {
                !findings.pipeline.is_empty()
            }
        });
        if !is_alike || !outcome.commentary().doubts.is_empty() {
            return Ok(None);
        }
        let mut commentary = selection.commentary.clone();
        let inputs = capture.describe();
        commentary.notes.push(format!(
            "the application named the shader; the rest was found without it, on {inputs}"
        ));
        let (guilty, starter) = (selection.guilty.clone(), selection.starter.clone());
        let selection = Selection {
            guilty,
            symptom: selection.symptom,
            commentary,
            starter,
            ..Default::default()
        };
        go_inside(&dump, selection, ALL_PHASES).map(Some)
    }

    /// A checksum also changes when a correct pass rounds otherwise.
    fn rounding(&self, runs: &[Capture]) -> Option<String> {
        let (context, device) = (self.dump.context, self.driver()?);
        let differs_legally = |capture: &Capture| {
            let mut options = capture.added_to(self.dump);
            options.run.tolerance = Tolerance::try_from(0.0).ok();
            let (_, prepared) = Dump { options: &options, ..*self.dump }.prepare(self.file).ok()?;
            let output = pipeline::process(&prepared.module, &prepared.pipeline, context.tools)
                .ok()?
                .ok()?;
            let runner = Runner::new(&prepared.module, &options.run, 0).ok()?;
            let [before, after] = [&prepared.module, &output]
                .map(|it| runner.run(it, &device, context.limits()).ok());
            let (before, after) = (before?, after?);
            let mut pairs = before.outputs().outputs.iter().zip(&after.outputs().outputs);
            let is_legal =
                !matches!(before.compare(&after, context.limits()).ok()?, Check::Differs(_));
            Some(is_legal && pairs.any(|(own, other)| own.item.bytes != other.item.bytes))
        };
        runs.iter().any(|it| differs_legally(it) == Some(true)).then(|| {
            "on its captured inputs the pipeline changes the shader's results only as Vulkan allows, \
             as by rounding, and that may be all that the application shows. Watch a PNG or a frame, \
             which are compared with a tolerance"
                .to_owned()
        })
    }
}
