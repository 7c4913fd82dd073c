//! Where a new module-scope instruction goes (SPIR-V, "Logical Layout of a Module").

use crate::ir::Instruction;
use crate::ir::spirv::Op;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    Sources,
    Names,
    Processes,
    Decorations,
    Declarations,
}

impl Section {
    pub fn of(instruction: &Instruction) -> Self {
        use Op::*;
        match instruction.op() {
            Capability | ConditionalCapabilityINTEL => Self::Capabilities,
            Extension | ConditionalExtensionINTEL => Self::Extensions,
            ExtInstImport => Self::Imports,
            MemoryModel => Self::MemoryModel,
            EntryPoint | ConditionalEntryPointINTEL => Self::EntryPoints,
            ExecutionMode | ExecutionModeId => Self::ExecutionModes,
            String | Source | SourceContinued | SourceExtension => Self::Sources,
            Name | MemberName => Self::Names,
            ModuleProcessed => Self::Processes,
            _ if instruction.annotated_id().is_some() => Self::Decorations,
            DecorationGroup | GroupDecorate | GroupMemberDecorate => Self::Decorations,
            _ => Self::Declarations,
        }
    }

    /// The position before which to add to this section.
    pub fn end(self, globals: &[Instruction]) -> usize {
        // An unknown instruction may belong to any section, so only a type or a line opens the last.
        let is_later = |it: &Instruction| match Self::of(it) {
            Self::Declarations => it.op().is_type() || it.is_line(),
            section => section > self,
        };
        let last_name = || globals.iter().rposition(|it| it.is(Op::Name));
        match self {
            Self::Declarations => None,
            Self::Names if last_name().is_some() => last_name().map(|last| last + 1),
            _ => globals.iter().position(is_later),
        }
        .unwrap_or(globals.len())
    }
}
