//! The list of the edits inside functions. The reducer makes them, and each is also a step.

use std::fmt;

use super::arguments::Keep;
use super::control;
use super::declarations::{self, NamedDeclaration, Narrowing, Spared};
use super::kind::{About, Input, Listing, declare_steps};
use super::values::{self, Assignment, LoadedValues, OutputValue};
use crate::ir::{Id, Module};
use crate::passes::code::{CodeRef, DebugPart};
use crate::passes::{Note, Outcome, PassError};
use crate::session::StepError;

declare_steps! {
    /// An edit that needs nothing but the module.
    pub enum CodeEdit applied to &Module, giving Result<Module, PassError>;
    with an argument {
        SetValue(Vec<Assignment>) = values::SET_VALUE,
        ForceBranch(Vec<(Id, Id)>) = control::FORCE_BRANCH,
        ReturnAt(CodeRef) = control::RETURN_AT,
        StripDebug(Keep<DebugPart>) = declarations::STRIP_DEBUG,
        Tidy(Spared) = declarations::TIDY,
        ReplaceValue(Vec<(Id, Id)>) = values::REPLACE_VALUE,
        LoadValue(LoadedValues) = values::LOAD_VALUE,
        OutputValue(OutputValue) = values::OUTPUT_VALUE,
        KeepOutputs(Vec<CodeRef>) = control::KEEP_OUTPUTS,
        RemoveCode(Vec<CodeRef>) = control::REMOVE_CODE,
        RemoveOperands(Vec<CodeRef>) = control::REMOVE_OPERANDS,
        RunOnce(Vec<Id>) = control::RUN_ONCE,
        PromoteVariables(Vec<Id>) = values::PROMOTE_VARIABLES,
        InlineInPlace(Id) = control::INLINE_IN_PLACE,
        RemoveMembers(Vec<Id>) = declarations::REMOVE_MEMBERS,
        NarrowVectors(Narrowing) = declarations::NARROW_VECTORS,
        RemoveDeclarations(Vec<NamedDeclaration>) = declarations::REMOVE_DECLARATIONS,
        SetWorkgroupSize([u32; 3]) = declarations::SET_WORKGROUP_SIZE,
    }
    without one {
        RemoveParameters = control::REMOVE_PARAMETERS,
        ShortenBranches = control::SHORTEN_BRANCHES,
    }
    families {}
}

impl CodeEdit {
    /// The module after this edit.
    pub fn edited(&self, module: &Module) -> Result<Module, PassError> {
        self.run(module)
    }

    /// The same as a step, which also says what it did.
    pub(super) fn apply_to(&self, input: Input) -> Result<Outcome, StepError> {
        let edited = self.edited(input.module)?;
        let [before, after] = [input.module, &edited].map(Module::instruction_count);
        let note = if edited == *input.module {
            Note::left(format!("{self} found nothing to change"))
        } else {
            Note::changed(format!("{self}: {after} instructions, from {before}"))
        };
        Ok(Outcome { module: edited, notes: vec![note] })
    }
}

impl fmt::Display for CodeEdit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.about().name, self.label())
    }
}
