//! One candidate, as steps that an options file can hold.

use crate::session::Step;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Probe {
    /// From the prepared module to the reference.
    pub steps: Vec<Step>,
    /// From the reference to the suspect.
    pub pipeline: Vec<Step>,
}

impl Probe {
    pub fn new(steps: &[Step], pipeline: &[Step]) -> Self {
        Self { steps: steps.to_vec(), pipeline: pipeline.to_vec() }
    }

    /// The same, with more steps before the pipeline.
    pub fn then(&self, more: impl IntoIterator<Item = Step>) -> Self {
        let steps = self.steps.iter().cloned().chain(more).collect();
        Self { steps, pipeline: self.pipeline.clone() }
    }

    pub fn under(&self, pipeline: &[Step]) -> Self {
        Self::new(&self.steps, pipeline)
    }
}
