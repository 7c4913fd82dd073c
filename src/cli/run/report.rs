//! What `run` says of its runs.

use serde::Serialize;

use crate::cli::status::Status;
use crate::run::{
    Cause, Check, Comparison, Determined, Doubt, Explanation, Limits, ModuleRun, Undefined,
};
use crate::trace::name_inputs;
use crate::workload::{DeviceInfo, Inputs, InputsSummary, ItemSummary, RunError, RunSettings};

pub struct Runs {
    pub reference: ModuleRun,
    pub suspect: Option<ModuleRun>,
    pub is_one_module: bool,
}

impl Runs {
    /// That of the module itself, on `--device` if it ran there.
    pub fn shown(&self) -> &ModuleRun {
        match &self.suspect {
            Some(suspect) if self.is_one_module => suspect,
            _ => &self.reference,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Asked {
    pub json: bool,
    pub vet: bool,
    pub api_errors: bool,
    pub reference_device: bool,
}

#[derive(Serialize)]
pub struct Report {
    pub outcome: &'static str,
    pub device: DeviceInfo,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference_device: Option<DeviceInfo>,
    /// Only JSON has it, and it takes a pass over every input.
    pub inputs: Option<InputsSummary>,
    pub outputs: Vec<OutputReport>,
    pub wrote_anything: bool,
    /// These two are there whenever the interpreter ran the module.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undefined: Option<Vec<Undefined>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub determined: Option<Determined>,
    /// Where a NaN or an infinity that reaches an output is made.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_finite: Vec<Explanation>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub api_errors: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub doubts: Option<Vec<Doubt>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub comparison: Option<Comparison>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict: Option<Verdict>,
    /// What only the suspect leaves undefined.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub newly_undefined: Vec<Undefined>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub blames_device: bool,
}

#[derive(Serialize)]
pub struct OutputReport {
    #[serde(flatten)]
    pub item: ItemSummary,
    pub changed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub determined: Option<Determined>,
}

impl Report {
    pub fn new(
        runs: &Runs,
        (inputs, settings): (&Inputs, &RunSettings),
        asked: Asked,
        limits: Limits<'_>,
    ) -> Result<Self, RunError> {
        let (reference, suspect, shown) = (&runs.reference, runs.suspect.as_ref(), runs.shown());
        let check = suspect.map(|it| reference.compare(it, limits)).transpose()?;
        let vetting = asked.vet.then(|| reference.vetting(limits)).transpose()?;
        let api_errors = [reference].into_iter().chain(suspect).map(|it| &it.outputs().api_errors);
        let api_errors = api_errors.chain(vetting.map(|it| &it.api_errors)).flatten().cloned();
        let allowances = check.as_ref().map(Check::doubts).filter(|doubts| !doubts.is_empty());
        let mismatch =
            if let Some(Check::Differs(mismatch)) = &check { Some(mismatch) } else { None };
        let (mut undefined, mut not_finite, mut determined) = (None, Vec::new(), None);
        if let Some(mut interpreted) = shown.interpreted() {
            name_inputs(&mut interpreted.undefined, shown.module(), (inputs, settings), limits)?;
            (undefined, not_finite, determined) =
                (Some(interpreted.undefined), interpreted.not_finite, Some(interpreted.determined));
        }
        let outputs = shown.outputs().outputs.iter().filter(|it| it.is_shown).enumerate();
        let outputs = outputs.map(|(index, output)| OutputReport {
            item: output.item.summary(),
            changed: output.is_changed,
            determined: determined.as_ref().map(|it| it[index]),
        });
        Ok(Self {
            outcome: "ran",
            device: suspect.unwrap_or(reference).outputs().device.clone(),
            reference_device: asked.reference_device.then(|| reference.outputs().device.clone()),
            inputs: if asked.json { Some(inputs.summary()) } else { None },
            outputs: outputs.collect(),
            wrote_anything: shown.wrote_anything(),
            undefined,
            not_finite,
            determined: determined.map(|it| it.into_iter().sum()),
            api_errors: asked.api_errors.then(|| api_errors.collect()),
            doubts: vetting
                .map(|it| &it.doubts[..])
                .filter(|it| !it.is_empty() || allowances.is_none())
                .or(allowances)
                .map(<[_]>::to_vec),
            comparison: check.as_ref().map(|it| it.comparison().cloned().unwrap_or_default()),
            verdict: check.as_ref().map(Verdict::of),
            newly_undefined: mismatch.map(|it| it.undefined.clone()).unwrap_or_default(),
            blames_device: mismatch.is_some_and(|it| it.blames_device),
        })
    }

    pub fn status(&self, asked: Asked) -> Status {
        let mut doubts = self.doubts.iter().flatten();
        let has_failed = doubts.any(|doubt| asked.vet || doubt.cause == Cause::WrongReference)
            || asked.vet && self.undefined.as_ref().is_some_and(|it| !it.is_empty())
            || self.api_errors.as_ref().is_some_and(|it| !it.is_empty());
        match self.verdict {
            _ if has_failed => Status::Negative,
            Some(Verdict::Differs) => Status::Negative,
            Some(Verdict::Uncertain) => Status::Uncertain,
            Some(Verdict::Same) | None => Status::Done,
        }
    }
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Same,
    Differs,
    Uncertain,
}

impl Verdict {
    pub fn of(check: &Check) -> Self {
        match check {
            Check::Same => Self::Same,
            Check::Differs(_) | Check::Failed(_) => Self::Differs,
            Check::Undetermined { .. } | Check::Racy { .. } => Self::Uncertain,
        }
    }
}
