//! The list of all steps, and what can be asked of any of them.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;
use std::sync::LazyLock;

use super::arguments::Keep;
use super::code_edit::CodeEdit;
use super::kind::{About, Effect, Input, Listing, declare_steps};
use super::other_files::Graft;
use super::stubs::Stubs;
use super::workarounds::WorkaroundStep;
use crate::diff::Diff;
use crate::ir::{DriverSettings, Id, Module};
use crate::passes::Outcome;
use crate::passes::workarounds::Workaround;
use crate::session::syntax::located::find_name;
use crate::session::targets::InlineTarget;
use crate::session::{OptPass, Selector, StepError};

declare_steps! {
    /// A value that turns one module into the next.
    pub enum Step applied to Input, giving Result<Outcome, StepError>;
    with an argument {
        Nop(Stubs) = super::stubs::NOP,
        Inline(InlineTarget) = super::inlining::INLINE,
        DontInline(Vec<Selector>) = super::inlining::DONT_INLINE,
        FinalizeLinkage(Keep<Selector>) = super::cleanup::FINALIZE_LINKAGE,
        SpirvOpt(OptPass) = super::outside::SPIRV_OPT,
        Command(String) = super::outside::COMMAND,
        NopCalls(Vec<Id>) = super::stubs::NOP_CALLS,
        DefineImports(Stubs) = super::stubs::DEFINE_IMPORTS,
        HideResult(Vec<Selector>) = super::stubs::HIDE_RESULT,
        Graft(Graft) = super::other_files::GRAFT,
        Replace(PathBuf) = super::other_files::REPLACE,
        Edit(PathBuf) = super::other_files::EDIT,
        ShowValue(Id) = super::values::SHOW_VALUE,
        Driver(DriverSettings) = super::driver::DRIVER,
    }
    without one {
        InlineAll = super::inlining::INLINE_ALL,
        InlineOpaque = super::inlining::INLINE_OPAQUE,
        FixCallArgs = super::cleanup::FIX_CALL_ARGS,
        HoistVariables = super::cleanup::HOIST_VARIABLES,
        RemoveDeadFunctions = super::cleanup::REMOVE_DEAD_FUNCTIONS,
        RemoveUnusedGlobals = super::cleanup::REMOVE_UNUSED_GLOBALS,
    }
    families {
        Workaround(WorkaroundStep),
        Code(CodeEdit),
    }
}

pub type PassInfo = Listing<Step>;

/// Every step, for `spvsect passes`, the pass picker and the options reader. The ones that
/// people use most come first, and the others follow in the order of their declarations.
pub static CATALOG: LazyLock<Vec<PassInfo>> = LazyLock::new(|| {
    let mut catalog = Step::listings();
    catalog.sort_by_key(|pass| !matches!(pass.about.name, "nop" | "inline" | "inline-all"));
    catalog
});

pub fn find_pass(typed: &str) -> Option<&'static PassInfo> {
    let name = find_name(typed, CATALOG.iter().map(|pass| pass.about.name))?;
    CATALOG.iter().find(|pass| pass.about.name == name)
}

impl Step {
    /// A workaround for the whole module.
    pub const fn everywhere(kind: Workaround) -> Self {
        Self::Workaround(WorkaroundStep::everywhere(kind))
    }

    /// The step's key in an options file.
    pub fn key(&self) -> &'static str {
        self.about().name
    }

    /// The name of the pass, without its targets.
    pub fn pass_name(&self) -> &str {
        match self {
            Self::SpirvOpt(pass) => pass.name(),
            other => other.key(),
        }
    }

    /// Whether it is meant to change what the shader computes, and so can never be on trial.
    pub fn changes_behaviour(&self) -> bool {
        self.about().effect == Effect::ChangesResults
    }

    /// Whether it is known to renumber ids, or might do anything.
    pub fn may_renumber(&self) -> bool {
        self.about().effect == Effect::Renumbers
            || self.as_opt_pass().is_some_and(OptPass::renumbers)
    }

    /// The other module, or the part of one, that it reads.
    pub fn module_file(&mut self) -> Option<&mut PathBuf> {
        match self {
            Self::Graft(Graft { from, .. }) | Self::Replace(from) | Self::Edit(from) => Some(from),
            _ => None,
        }
    }

    pub fn command(&self) -> Option<&str> {
        if let Self::Command(line) = self { Some(line) } else { None }
    }

    pub fn as_opt_pass(&self) -> Option<&OptPass> {
        if let Self::SpirvOpt(pass) = self { Some(pass) } else { None }
    }

    /// Whether an outside tool runs it. Such a step may renumber every id.
    pub fn is_outside(&self) -> bool {
        matches!(self, Self::SpirvOpt(_) | Self::Command(_))
    }

    /// What this step changed.
    pub fn diff(&self, before: &Module, after: &Module) -> Diff {
        if self.is_outside() || self.may_renumber() {
            Diff::between(before, after)
        } else {
            Diff::of_edit(before, after)
        }
    }

    /// Whether the next step, if it follows directly, runs in the same process of spirv-opt.
    pub fn shares_run_with(&self, next: &Self) -> bool {
        self.as_opt_pass().is_some() && next.as_opt_pass().is_some()
    }
}

/// A short label. It holds the user's text: escape it before it reaches a terminal.
impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.pass_name(), self.label())
    }
}

/// For each number of steps from none to all, a key that stands for those steps.
pub fn prefix_keys(steps: &[Step]) -> Vec<u64> {
    let mut hasher = DefaultHasher::new();
    let mut keys = vec![hasher.finish()];
    for step in steps {
        step.hash(&mut hasher);
        keys.push(hasher.finish());
    }
    keys
}
