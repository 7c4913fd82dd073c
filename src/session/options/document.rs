//! An options file that is to be written.

use super::{Entry, Rule};
use crate::session::Step;
use crate::workload::RunSettings;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub steps: Vec<Entry<Step>>,
    pub pipeline: Vec<Entry<Step>>,
    pub rules: Vec<Rule<Step>>,
    pub run: RunSettings,
}
