//! A step: a value that turns one module into the next.

use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use super::{OptPass, Selector};
use crate::diff::Diff;
use crate::host::wording::listed;
use crate::ir::DriverSettings;
use crate::ir::{Id, Module};
use crate::passes::code::{CodeEdit, CodeRef};
use crate::passes::workarounds::Workaround;
use crate::passes::{Stub, StubValue};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Nop {
        functions: Vec<Selector>,
        stub: Stub,
    },
    /// Some calls, by their result ids, go to a stub of their callee.
    NopCalls(Vec<Id>),
    DefineImports {
        functions: Vec<Selector>,
        stub: Stub,
    },
    HideResult(Vec<Selector>),
    /// Takes the code of some functions from another build of the module.
    Graft {
        from: PathBuf,
        functions: Vec<Selector>,
    },
    /// Goes on with another module.
    Replace(PathBuf),
    Inline(InlineTarget),
    InlineAll,
    InlineOpaque,
    DontInline(Vec<Selector>),
    FinalizeLinkage {
        keep: Vec<Selector>,
    },
    FixCallArgs,
    HoistVariables,
    RemoveDeadFunctions,
    RemoveUnusedGlobals,
    Code(CodeEdit),
    /// With neither functions nor ids, it acts wherever it can.
    Workaround {
        kind: Workaround,
        functions: Vec<Selector>,
        ids: Vec<CodeRef>,
    },
    Driver(DriverSettings),
    /// Sends a value to the first colour output.
    ShowValue(Id),
    /// Puts the function that a file holds, as assembly, in the place of the old one.
    Edit(PathBuf),
    SpirvOpt(OptPass),
    /// A shell line that reads one module and writes another.
    Command(String),
}

/// Every call of the callees, unless a caller, a site or a call narrows that down.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct InlineTarget {
    pub callees: Vec<Selector>,
    pub caller: Option<Selector>,
    /// Counts the callee's calls from 1.
    pub site: Option<usize>,
    /// The call's result id. It wins over `site`, since other steps do not change it.
    pub call: Option<Id>,
}

impl Step {
    /// A workaround for the whole module.
    pub const fn everywhere(kind: Workaround) -> Self {
        Self::Workaround { kind, functions: Vec::new(), ids: Vec::new() }
    }

    /// The step's key in an options file.
    pub fn key(&self) -> &'static str {
        match self {
            Self::Nop { .. } => "nop",
            Self::NopCalls(_) => "nop-calls",
            Self::DefineImports { .. } => "define-imports",
            Self::HideResult(_) => "hide-result",
            Self::Graft { .. } => "graft",
            Self::Replace(_) => "replace",
            Self::Inline(_) => "inline",
            Self::InlineAll => "inline-all",
            Self::InlineOpaque => "inline-opaque",
            Self::DontInline(_) => "dont-inline",
            Self::FinalizeLinkage { .. } => "finalize-linkage",
            Self::FixCallArgs => "fix-call-args",
            Self::HoistVariables => "hoist-variables",
            Self::RemoveDeadFunctions => "remove-dead-functions",
            Self::RemoveUnusedGlobals => "remove-unused-globals",
            Self::Code(edit) => edit.key(),
            Self::Workaround { kind, .. } => kind.key(),
            Self::Driver(_) => "driver",
            Self::ShowValue(_) => "show-value",
            Self::Edit(_) => "edit",
            Self::SpirvOpt(_) => "spirv-opt",
            Self::Command(_) => "command",
        }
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
        matches!(self, Self::Nop { .. } | Self::NopCalls(_) | Self::DefineImports { .. })
            || matches!(self, Self::ShowValue(_) | Self::Edit(_))
            || matches!(self, Self::Code(edit) if edit.changes_behaviour())
    }

    /// The other module, or the part of one, that it reads.
    pub fn module_file(&mut self) -> Option<&mut PathBuf> {
        match self {
            Self::Graft { from, .. } | Self::Replace(from) | Self::Edit(from) => Some(from),
            _ => None,
        }
    }

    pub fn command(&self) -> Option<&str> {
        if let Self::Command(line) = self { Some(line) } else { None }
    }

    /// Whether an outside tool runs it. Such a step may renumber every id.
    pub fn is_outside(&self) -> bool {
        matches!(self, Self::SpirvOpt(_) | Self::Command(_))
    }

    /// Whether it is known to renumber ids, or might do anything.
    pub fn may_renumber(&self) -> bool {
        matches!(self, Self::Command(_) | Self::Replace(_) | Self::Graft { .. })
            || self.as_opt_pass().is_some_and(OptPass::renumbers)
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

    /// Whether it names functions, which a module may lack.
    pub fn has_targets(&self) -> bool {
        match self {
            Self::Nop { .. } | Self::Inline(_) | Self::DontInline(_) => true,
            Self::DefineImports { .. } | Self::HideResult(_) | Self::Graft { .. } => true,
            Self::FinalizeLinkage { keep } => !keep.is_empty(),
            Self::Workaround { functions, .. } => !functions.is_empty(),
            _ => false,
        }
    }

    pub fn as_opt_pass(&self) -> Option<&OptPass> {
        if let Self::SpirvOpt(pass) = self { Some(pass) } else { None }
    }
}

/// For each number of steps from none to all, a key that stands for those steps.
pub fn prefix_keys(steps: &[Step]) -> Vec<u64> {
    let mut hasher = DefaultHasher::new();
    let mut keys = vec![hasher.finish()];
    keys.extend(steps.iter().map(|step| {
        step.hash(&mut hasher);
        hasher.finish()
    }));
    keys
}

fn list(selectors: &[Selector]) -> String {
    listed(selectors.iter().map(Selector::as_str), 4)
}

/// A short label. It holds the user's text: escape it before it reaches a terminal.
impl fmt::Display for Step {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Code(edit) = self {
            return edit.fmt(out);
        }
        out.write_str(self.pass_name())?;
        match self {
            Self::Nop { functions, stub } if stub.value != StubValue::ZERO => {
                write!(out, " {} = {}", list(functions), stub.value)
            }
            Self::NopCalls(calls) => {
                write!(out, " {}", listed(calls.iter().map(|id| format!("%{id}")), 4))
            }
            Self::Graft { from, functions } => {
                write!(
                    out,
                    " {} from {}",
                    list(functions),
                    from.file_name().unwrap_or_default().display()
                )
            }
            Self::Nop { functions, .. }
            | Self::DefineImports { functions, .. }
            | Self::HideResult(functions)
            | Self::DontInline(functions) => {
                write!(out, " {}", list(functions))
            }
            Self::FinalizeLinkage { keep } if !keep.is_empty() => {
                write!(out, ", keep {}", list(keep))
            }
            Self::Inline(target) => {
                write!(out, " {}", list(&target.callees))?;
                if let Some(caller) = &target.caller {
                    write!(out, " → {}", caller.as_str())?;
                }
                match (target.call, target.site) {
                    (Some(call), _) => write!(out, " %{call}"),
                    (None, Some(site)) => write!(out, " #{site}"),
                    (None, None) => Ok(()),
                }
            }
            Self::SpirvOpt(pass) if pass.is_rest() => out.write_str(" (the rest)"),
            Self::Replace(from) => {
                write!(out, " {}", from.file_name().unwrap_or_default().display())
            }
            Self::Workaround { functions, ids, .. } if functions.len() + ids.len() > 0 => {
                let names = functions.iter().map(|function| function.as_str().to_owned());
                write!(
                    out,
                    " {}",
                    listed(Vec::from_iter(names.chain(ids.iter().map(CodeRef::to_string))), 4)
                )
            }
            Self::Driver(settings) => write!(out, " {settings}"),
            Self::ShowValue(id) => write!(out, " %{id}"),
            Self::Edit(file) => write!(out, " {}", file.file_name().unwrap_or_default().display()),
            Self::Command(line) => write!(out, " {line}"),
            _ => Ok(()),
        }
    }
}
