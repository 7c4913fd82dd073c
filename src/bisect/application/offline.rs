//! Captures the guilty shader's inputs, and carries on with them in the application's place.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::app::{Captured, Launcher, Wanted};
use crate::bisect::context::Context;
use crate::bisect::folder::{Dump, Selection, go_inside};
use crate::bisect::phases::{ALL_PHASES, investigate, stub_every_function};
use crate::bisect::prober::Prober;
use crate::bisect::report::Report;
use crate::bisect::settings::HuntSettings;
use crate::host::wording::counted;
use crate::ir::ShaderHash;
use crate::judge::application::Starter;
use crate::judge::{
    Candidate, Content, JudgeChoice, JudgeError, Reliability, Result, Shader, Side, Symptom,
    pipeline,
};
use crate::run::{Check, Device, Runner, list_devices};
use crate::session::options::Options;
use crate::workload::{RunSettings, Tolerance};

/// So many of the shader's first dispatches or draws are tried.
const USES: usize = 4;
/// In the output folder.
const CAPTURES: &str = "captures";

pub struct Offline<'a> {
    pub dump: &'a Dump<'a>,
    pub starter: &'a Starter,
    /// The one that the application opened.
    pub device: &'a str,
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
                Ok(saved) if omissions.is_empty() => runs.push(saved),
                Ok(_) => obstacles.extend(omissions.iter().map(|it| format!("not captured: {it}"))),
                Err(reason) => obstacles.push(format!("not captured: {reason}")),
            }
        }
        let has_pipeline = !self.dump.prepare(self.file)?.1.pipeline.is_empty();
        let devices = has_pipeline.then(Device::interpreter).into_iter().chain(self.driver());
        for device in devices {
            for (path, run) in &runs {
                match self.attempt((path, run), &device, selection) {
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
        let capture = Some(Wanted { shaders: Some(&shaders), uses: USES, folder: &folder });
        let mut timeout = tools.settings.timeout;
        if judge.reliability() == Reliability::Person {
            progress
                .announce("if the application does not end by itself, go to the bug and close it");
            timeout = Duration::MAX;
        }
        let launcher = Launcher { capture, ..Launcher::default() };
        let start = self.starter.start(
            launcher,
            &candidate,
            Side::Reference,
            timeout,
            [&tools.cancel; 2],
        )?;
        Ok(start.activity.captures)
    }

    /// A script that starts the application may give it a driver that we do not see.
    fn driver(&self) -> Option<Device> {
        self.device.parse().ok().filter(|device| list_devices(device).is_ok())
    }

    fn options_with(&self, run: &RunSettings) -> Options {
        let mut options = self.dump.options.clone();
        options.run =
            RunSettings { tolerance: self.dump.context.settings.run.tolerance, ..run.clone() };
        options
    }

    fn attempt(
        &self,
        (path, run): (&Path, &RunSettings),
        device: &Device,
        selection: &Selection,
    ) -> Result<Option<Report>> {
        let (options, mut choice) = (self.options_with(run), JudgeChoice::default());
        choice.options.device = Some(device.clone());
        let (judge, run) = (choice.build(&options.run), options.run.clone());
        let settings = HuntSettings { judge: choice, run, ..self.dump.context.settings.clone() };
        let context = Context { settings: &settings, judge: &judge, ..self.dump.context };
        let dump = Dump { options: &options, context, ..*self.dump };
        let (_, prepared) = dump.prepare(self.file)?;
        let mut outcome = investigate(&Prober::new(context, &prepared, None), &[])?;
        // A wrong result can make an application fail in any way, but it is no cause of a crash
        // that a stub cures.
        let is_alike = outcome.findings().is_some_and(|findings| {
            let is_wrong = findings.bug.failure.symptom == Symptom::WrongResult;
            match prepared.pipeline.is_empty() {
                true => !is_wrong || selection.symptom == Some(Symptom::TestFailed),
                false => !findings.pipeline.is_empty(),
            }
        });
        if !is_alike || !outcome.commentary().doubts.is_empty() {
            return Ok(None);
        }
        let mut commentary = selection.commentary.clone();
        commentary.notes.push(format!(
            "the application named the shader; the rest was found without it, on the inputs in {}",
            path.display()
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
    fn rounding(&self, runs: &[(PathBuf, RunSettings)]) -> Option<String> {
        let (context, device) = (self.dump.context, self.driver()?);
        let differs_legally = |(_, run): &(_, RunSettings)| {
            let mut options = self.options_with(run);
            options.run.tolerance = Tolerance::try_from(0.0).ok();
            let (_, prepared) = Dump { options: &options, ..*self.dump }.prepare(self.file).ok()?;
            let output = pipeline::process(&prepared.module, &prepared.pipeline, context.tools)
                .ok()?
                .ok()?;
            let runner = Runner::new(&prepared.input, &options.run, 0).ok()?;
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
