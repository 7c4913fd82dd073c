//! The edits, as the values that steps hold.

use std::fmt;

use super::buffers::Binding;
use super::constants::Literal;
use super::declarations::{self, DeclarationKind};
use super::reference::CodeRef;
use super::rewriter::{Result, Rewriter};
use super::strip::{self, DebugPart};
use super::{branches, calls, members, narrow, output, promote, removal, tidy, values};
use crate::host::wording::listed;
use crate::ir::{Id, Module};
use crate::passes::{Note, Outcome};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CodeEdit {
    SetValue(Vec<(Id, Vec<Literal>)>),
    /// Each value, and the one that takes its place.
    ReplaceValue(Vec<(Id, Id)>),
    LoadValue {
        ids: Vec<Id>,
        binding: Binding,
    },
    OutputValue {
        id: Id,
        store: Option<CodeRef>,
    },
    /// Each block, and the successor that it now always takes.
    ForceBranch(Vec<(Id, Id)>),
    RunOnce(Vec<Id>),
    ReturnAt(CodeRef),
    RemoveCode(Vec<CodeRef>),
    KeepOutputs(Vec<CodeRef>),
    RemoveOperands(Vec<CodeRef>),
    PromoteVariables(Vec<Id>),
    InlineInPlace(Id),
    RemoveParameters,
    ShortenBranches,
    RemoveMembers(Vec<Id>),
    NarrowVectors {
        types: Vec<Id>,
        components: Vec<u32>,
    },
    RemoveDeclarations(Vec<(DeclarationKind, String)>),
    SetWorkgroupSize([u32; 3]),
    StripDebug {
        keep: Vec<DebugPart>,
    },
    Tidy {
        keeps_interface: bool,
        keep: Vec<Id>,
    },
}

impl CodeEdit {
    /// Its key in an options file.
    pub fn key(&self) -> &'static str {
        match self {
            Self::SetValue(_) => "set-value",
            Self::ReplaceValue(_) => "replace-value",
            Self::LoadValue { .. } => "load-value",
            Self::OutputValue { .. } => "output-value",
            Self::ForceBranch(_) => "force-branch",
            Self::RunOnce(_) => "run-once",
            Self::ReturnAt(_) => "return-at",
            Self::RemoveCode(_) => "remove-code",
            Self::KeepOutputs(_) => "keep-outputs",
            Self::RemoveOperands(_) => "remove-operands",
            Self::PromoteVariables(_) => "promote-variables",
            Self::InlineInPlace(_) => "inline-in-place",
            Self::RemoveParameters => "remove-parameters",
            Self::ShortenBranches => "shorten-branches",
            Self::RemoveMembers(_) => "remove-members",
            Self::NarrowVectors { .. } => "narrow-vectors",
            Self::RemoveDeclarations(_) => "remove-declarations",
            Self::SetWorkgroupSize(_) => "set-workgroup-size",
            Self::StripDebug { .. } => "strip-debug",
            Self::Tidy { .. } => "tidy",
        }
    }

    pub fn changes_behaviour(&self) -> bool {
        !matches!(
            self,
            Self::PromoteVariables(_)
                | Self::InlineInPlace(_)
                | Self::RemoveParameters
                | Self::ShortenBranches
                | Self::StripDebug { .. }
                | Self::Tidy { .. }
        )
    }

    pub fn apply(&self, module: &Module) -> Result<Outcome> {
        let edited = self.edited(module)?;
        let [before, after] = [module, &edited].map(Module::instruction_count);
        let note = match edited == *module {
            true => Note::left(format!("{self} found nothing to change")),
            false => Note::changed(format!("{self}: {after} instructions, from {before}")),
        };
        Ok(Outcome { module: edited, notes: vec![note] })
    }

    pub fn edited(&self, module: &Module) -> Result<Module> {
        let rewriting = |edit: &dyn Fn(&mut Rewriter) -> Result<()>| {
            let mut rewriter = Rewriter::new(module);
            edit(&mut rewriter)?;
            rewriter.finish()
        };
        match self {
            Self::SetValue(all) => rewriting(&|it| values::set(it, all)),
            Self::ReplaceValue(all) => rewriting(&|it| values::replace(it, all)),
            Self::LoadValue { ids, binding } => rewriting(&|it| values::load(it, ids, *binding)),
            Self::OutputValue { id, store } => rewriting(&|it| output::output(it, *id, *store)),
            Self::ForceBranch(all) => rewriting(&|it| branches::force(it, all)),
            Self::RunOnce(all) => rewriting(&|it| branches::run_once(it, all)),
            Self::ReturnAt(target) => rewriting(&|it| branches::return_at(it, *target)),
            Self::RemoveCode(all) => rewriting(&|it| removal::remove_code(it, all)),
            Self::KeepOutputs(all) => rewriting(&|it| removal::keep_outputs(it, all)),
            Self::RemoveOperands(all) => rewriting(&|it| removal::remove_operands(it, all)),
            Self::PromoteVariables(all) => rewriting(&|it| promote::promote(it, all)),
            Self::InlineInPlace(id) => rewriting(&|it| calls::inline_in_place(it, *id)),
            Self::ShortenBranches => rewriting(&super::shortcuts::shorten_branches),
            Self::RemoveParameters => rewriting(&|it| {
                calls::remove_parameters(it);
                Ok(())
            }),
            Self::RemoveMembers(all) => rewriting(&|it| members::remove_members(it, all)),
            Self::NarrowVectors { types, components } => {
                rewriting(&|it| narrow::narrow(it, types, components))
            }
            Self::RemoveDeclarations(all) => rewriting(&|it| declarations::remove(it, all)),
            Self::SetWorkgroupSize(size) => {
                rewriting(&|it| declarations::set_workgroup_size(it, *size))
            }
            Self::StripDebug { keep } => strip::strip(module, keep),
            Self::Tidy { keeps_interface, keep } => tidy::tidy(module, *keeps_interface, keep),
        }
    }

    fn targets(&self) -> Vec<String> {
        let ids = |ids: &[Id]| ids.iter().map(|id| format!("%{id}")).collect();
        match self {
            Self::SetValue(all) => all
                .iter()
                .map(|(id, value)| {
                    format!("%{id} = {}", listed(value.iter().map(Literal::to_string), 4))
                })
                .collect(),
            Self::ReplaceValue(all) | Self::ForceBranch(all) => {
                all.iter().map(|(from, to)| format!("%{from} → %{to}")).collect()
            }
            Self::OutputValue { id, .. } | Self::InlineInPlace(id) => ids(&[*id]),
            Self::LoadValue { ids: all, .. }
            | Self::RunOnce(all)
            | Self::PromoteVariables(all)
            | Self::RemoveMembers(all)
            | Self::NarrowVectors { types: all, .. } => ids(all),
            Self::ReturnAt(target) => vec![target.to_string()],
            Self::RemoveCode(all) | Self::KeepOutputs(all) | Self::RemoveOperands(all) => {
                all.iter().map(CodeRef::to_string).collect()
            }
            Self::RemoveDeclarations(all) => all.iter().map(|(_, name)| name.clone()).collect(),
            Self::SetWorkgroupSize([x, y, z]) => vec![format!("{x}x{y}x{z}")],
            Self::RemoveParameters
            | Self::ShortenBranches
            | Self::StripDebug { .. }
            | Self::Tidy { .. } => Vec::new(),
        }
    }
}

impl fmt::Display for CodeEdit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(format!("{} {}", self.key(), listed(self.targets(), 4)).trim_end())
    }
}
