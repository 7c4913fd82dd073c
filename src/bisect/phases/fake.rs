//! A judge, a module and a pipeline for testing the phases, with no outside program.

use std::path::Path;
use std::sync::Arc;

use super::course::PhaseFn;
use super::reproduce::reproduce;
use crate::bisect::context::Context;
use crate::bisect::findings::{Findings, Outcome};
use crate::bisect::journal::Journal;
use crate::bisect::prepared::PreparedModule;
use crate::bisect::prober::Prober;
use crate::bisect::progress::ProgressSink;
use crate::bisect::settings::{Course, HuntSettings};
use crate::bisect::verdicts::Verdicts;
use crate::ir::spirv::Op;
use crate::ir::{FunctionSummary, Id, InlineControl, Module, summarize};
use crate::judge::{
    Attempt, Candidate, Judge, JudgeChoice, Observation, Reliability, Result, SavedFiles,
    Signature, Symptom,
};
use crate::session::{ExternalTools, Selector, Step, ToolSettings};
use crate::workload::RunSettings;

/// The pass that [`is_marked`] looks for.
pub const BAD_PASS: usize = 2;
pub const PATH_TO_HASH: [&str; 3] = ["main", "noise", "hash"];

type Opinion = dyn Fn(&Module, &Module) -> Observation + Send + Sync;

/// Judges by a function of the reference and the suspect.
pub struct FakeJudge(Box<Opinion>);

impl FakeJudge {
    pub fn new(opinion: impl Fn(&Module, &Module) -> Observation + Send + Sync + 'static) -> Self {
        Self(Box::new(opinion))
    }

    pub fn bad_if(is_bad: impl Fn(&Module, &Module) -> bool + Send + Sync + 'static) -> Self {
        let bad = Observation::bad(Symptom::TestFailed, Signature::ExitStatus, "it failed");
        Self::new(
            move |reference, suspect| {
                if is_bad(reference, suspect) { bad.clone() } else { Observation::Good }
            },
        )
    }
}

impl Judge for FakeJudge {
    fn observe(&self, candidate: &Candidate, _: &Attempt) -> Result<Observation> {
        let shader = candidate.shaders()[0];
        Ok(self.0(&shader.reference.module()?, &shader.suspect.module()?))
    }

    fn identity(&self) -> serde_json::Value {
        "fake".into()
    }

    fn reliability(&self) -> Reliability {
        Reliability::Command
    }

    fn commands(&self, _: &SavedFiles) -> Vec<String> {
        Vec::new()
    }
}

pub fn module() -> Module {
    Module::from_bytes(include_bytes!("../../../options/blur.frag.spv")).unwrap()
}

/// The second pass and the last leave a trace, and the others do nothing.
pub fn pipeline() -> Vec<Step> {
    let mark = |name| Step::DontInline(vec![Selector::new(name)]);
    vec![Step::HoistVariables, mark("hash"), Step::FixCallArgs, mark("tonemap")]
}

pub fn function(module: &Module, name: &str) -> Option<FunctionSummary> {
    summarize(module).into_iter().find(|it| it.name == name && !it.dead)
}

/// Whether a function is called, and is no stub.
pub fn has_code(module: &Module, name: &str) -> bool {
    function(module, name).is_some_and(|it| it.instructions > 15)
}

pub fn is_out_of_line(module: &Module, name: &str) -> bool {
    function(module, name).is_some_and(|it| it.inline_control == InlineControl::DontInline)
}

pub fn is_marked(module: &Module) -> bool {
    is_out_of_line(module, "hash")
}

/// Whether the last pass has run.
pub fn is_finished(module: &Module) -> bool {
    is_out_of_line(module, "tonemap")
}

pub fn has_constant(module: &Module, value: f32) -> bool {
    module.instructions().any(|it| it.is(Op::Constant) && it.args() == [value.to_bits()])
}

pub fn names(prober: &Prober, ids: &[Id]) -> Vec<String> {
    ids.iter().map(|&id| prober.module().globals.function_name(id)).collect()
}

pub fn with_prober<T>(judge: FakeJudge, pipeline: &[Step], test: impl FnOnce(&Prober) -> T) -> T {
    // With no validator to find, nothing is started.
    let spirv_val = Some("/no/validator".into());
    let tools =
        &Arc::new(ExternalTools::new(ToolSettings { spirv_val, ..ToolSettings::default() }));
    // The reducer would write its progress to the output folder.
    let settings = &HuntSettings {
        course: Course::NoReduce,
        // The fake bug changes no value, so the interpreter would only search in vain.
        run: RunSettings { entry_point: Some("absent".to_owned()), ..RunSettings::default() },
        ..HuntSettings::new(Path::new("blur.frag.spv"), JudgeChoice::default())
    };
    let (judge, progress) = (&(Arc::new(judge) as Arc<dyn Judge>), &ProgressSink::new(None));
    let verdicts = &Verdicts::new(Journal::default(), progress, false);
    let prepared = PreparedModule {
        input: module(),
        steps: Vec::new(),
        module: module(),
        pipeline: pipeline.to_vec(),
    };
    let remedies = &Default::default();
    test(&Prober::new(
        Context { settings, tools, judge, verdicts, progress, remedies },
        &prepared,
        None,
    ))
}

/// Reproduces the judge's bug, and looks at the findings after some phases.
pub fn after<T>(
    judge: FakeJudge,
    phases: &[PhaseFn],
    look: impl FnOnce(&Prober, Findings) -> T,
) -> T {
    with_prober(judge, &pipeline(), |prober| {
        let Outcome::Bug(findings) = reproduce(prober).unwrap() else { panic!("there is no bug") };
        look(
            prober,
            phases.iter().try_fold(*findings, |so_far, phase| phase(prober, so_far)).unwrap(),
        )
    })
}
