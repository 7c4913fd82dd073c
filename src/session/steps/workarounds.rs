//! The workarounds as steps. `passes/workarounds` declares them, and all take the same argument.

use super::arguments::{
    label, read_functions, read_instruction, write_functions, write_instruction, write_list,
    write_mapping,
};
use super::kind::{About, Effect, Input, Listing};
use crate::passes::Outcome;
use crate::passes::code::CodeRef;
use crate::passes::workarounds::Workaround;
use crate::session::syntax::located::{Fault, Located};
use crate::session::{Selector, StepError};

/// With neither functions nor ids, it acts wherever it can.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WorkaroundStep {
    pub kind: Workaround,
    pub functions: Vec<Selector>,
    pub ids: Vec<CodeRef>,
}

impl WorkaroundStep {
    pub const fn everywhere(kind: Workaround) -> Self {
        Self { kind, functions: Vec::new(), ids: Vec::new() }
    }

    pub(super) fn about(&self) -> About {
        let (summary, example) = self.kind.summary_and_example();
        About { name: self.kind.key(), summary, example, effect: Effect::KeepsResults }
    }

    pub(super) fn apply_to(&self, input: Input) -> Result<Outcome, StepError> {
        input.targets().work_around(self.kind, &self.functions, &self.ids)
    }

    /// Without keys, the argument names functions, as that of `nop` does.
    fn read(kind: Workaround, argument: &Located) -> Result<Self, Fault> {
        let mut step = Self::everywhere(kind);
        if !argument.is_mapping() {
            return Ok(Self { functions: read_functions(argument)?, ..step });
        }
        for (key, value) in argument.fields(&format!("`{}`", kind.key()), &["functions", "ids"])? {
            if key == "functions" {
                step.functions = read_functions(&value)?;
            } else if value.items().is_empty() {
                return value.fault("expected an id such as \"%52\", or a list of them");
            } else {
                step.ids = value.each(read_instruction)?;
            }
        }
        Ok(step)
    }

    pub(super) fn written_argument(&self) -> Option<String> {
        let Self { functions, ids, .. } = self;
        if functions.is_empty() && ids.is_empty() {
            return None;
        }
        Some(write_mapping([
            ("functions", (!functions.is_empty()).then(|| write_functions(functions))),
            ("ids", (!ids.is_empty()).then(|| write_list(ids, write_instruction))),
        ]))
    }

    pub(super) fn label(&self) -> String {
        let names = self.functions.iter().map(|function| function.as_str().to_owned());
        label(names.chain(self.ids.iter().map(CodeRef::to_string)))
    }

    pub(super) fn has_targets(&self) -> bool {
        !self.functions.is_empty()
    }

    pub(super) fn listings() -> Vec<Listing<Self>> {
        let listing = |kind| Listing {
            about: Self::everywhere(kind).about(),
            bare: Some(Self::everywhere(kind)),
            read: Box::new(move |argument| Self::read(kind, argument)),
        };
        Workaround::ALL.map(listing).into()
    }
}
