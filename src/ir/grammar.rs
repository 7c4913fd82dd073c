//! rspirv's grammar tables, indexed for constant-time lookup.

use std::sync::LazyLock;

use rspirv::grammar::OperandKind::{self, IdRef, IdResult, IdResultType, LiteralInteger};
use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandQuantifier, ext_inst_table};

pub const OP_ABORT_KHR: u16 = 5121;

/// The name (without `Op`) and operands of a core or extended instruction.
#[derive(Clone, Copy)]
pub struct Syntax {
    pub name: &'static str,
    pub operands: &'static [LogicalOperand],
    pub only_ids: bool,
    /// How many operands at the start are ids, up to 31: all that a plain load or store has.
    pub leading_ids: u8,
}

impl Syntax {
    fn new(name: &'static str, operands: &'static [LogicalOperand]) -> Self {
        let only_ids = operands.iter().all(|operand| is_id(operand.kind));
        let leading = operands.iter().take(31).take_while(|operand| is_id(operand.kind));
        Self { name, operands, only_ids, leading_ids: leading.count() as u8 }
    }

    pub fn has(&self, kind: OperandKind) -> bool {
        self.operands.iter().take(2).any(|operand| operand.kind == kind)
    }
}

pub fn is_id(kind: OperandKind) -> bool {
    use OperandKind::{IdMemorySemantics, IdScope, PairIdRefIdRef};
    matches!(kind, IdResultType | IdResult | IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef)
}

const fn one(kind: OperandKind) -> LogicalOperand {
    LogicalOperand { kind, quantifier: OperandQuantifier::One }
}

const TYPE: LogicalOperand = one(IdResultType);
const RESULT: LogicalOperand = one(IdResult);
const ID: LogicalOperand = one(IdRef);
const LITERALS: LogicalOperand =
    LogicalOperand { kind: LiteralInteger, quantifier: OperandQuantifier::ZeroOrMore };

/// What SPIRV-Headers 1.4.350 has and rspirv's 1.4.341 tables lack.
const NEWER_INSTRUCTIONS: [(u16, &str, &[LogicalOperand]); 8] = [
    (OP_ABORT_KHR, "AbortKHR", &[ID, ID]),
    (5147, "ConstantDataKHR", &[TYPE, RESULT, LITERALS]),
    (5148, "SpecConstantDataKHR", &[TYPE, RESULT, LITERALS]),
    (5158, "PoisonKHR", &[TYPE, RESULT]),
    (5159, "FreezeKHR", &[TYPE, RESULT, ID]),
    (6916, "FDot2MixAcc32VALVE", &[TYPE, RESULT, ID, ID, ID]),
    (6917, "FDot2MixAcc16VALVE", &[TYPE, RESULT, ID, ID, ID]),
    (6918, "FDot4MixAcc32VALVE", &[TYPE, RESULT, ID, ID, ID]),
];

fn by_opcode(entries: impl Iterator<Item = (u32, Syntax)>) -> Vec<Option<Syntax>> {
    let mut table = Vec::new();
    for (opcode, syntax) in entries {
        let slot = opcode as usize;
        table.resize(table.len().max(slot + 1), None);
        table[slot].get_or_insert(syntax);
    }
    table
}

pub fn core(opcode: u32) -> Option<&'static Syntax> {
    static TABLE: LazyLock<Vec<Option<Syntax>>> = LazyLock::new(|| {
        let known = INSTRUCTION_TABLE
            .iter()
            .map(|it| (it.opcode as u32, Syntax::new(it.opname, it.operands)));
        let newer = NEWER_INSTRUCTIONS
            .map(|(opcode, name, operands)| (opcode.into(), Syntax::new(name, operands)));
        by_opcode(known.chain(newer))
    });
    TABLE.get(opcode as usize)?.as_ref()
}

const SET_NAMES: [&str; 15] = [
    "NonSemantic.Shader.DebugInfo.100",
    "OpenCL.DebugInfo.100",
    "DebugInfo",
    "GLSL.std.450",
    "OpenCL.std",
    "NonSemantic.ClspvReflection",
    "NonSemantic.DebugBreak",
    "NonSemantic.DebugPrintf",
    "NonSemantic.VkspReflection",
    "SPV_AMD_gcn_shader",
    "SPV_AMD_shader_ballot",
    "SPV_AMD_shader_explicit_vertex_parameter",
    "SPV_AMD_shader_trinary_minmax",
    "Arm.MotionEngine.100",
    "TOSA.001000.1",
];

/// An extended instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ExtSet(pub(super) u8);

impl ExtSet {
    pub const SHADER_DEBUG: Self = Self(0);
    pub const OPENCL_DEBUG: Self = Self(1);
    pub const LEGACY_DEBUG: Self = Self(2);
    pub const GLSL: Self = Self(3);
    pub const OPENCL: Self = Self(4);
    pub const AMD_BALLOT: Self = Self(10);
    pub const TRINARY_MINMAX: Self = Self(12);
    /// No grammar, but every operand is an id by the rules of `SPV_KHR_non_semantic_info`.
    const OTHER_NON_SEMANTIC: Self = Self(254);
    pub const UNKNOWN: Self = Self(255);

    pub fn named(name: &str) -> Self {
        match SET_NAMES.iter().position(|known| *known == name) {
            Some(position) => Self(position as u8),
            // Later versions of this set only add instructions and optional operands.
            None if name.starts_with("NonSemantic.Shader.DebugInfo.") => Self::SHADER_DEBUG,
            None if name.starts_with("NonSemantic.") => Self::OTHER_NON_SEMANTIC,
            None => Self::UNKNOWN,
        }
    }

    pub fn is_debug_info(self) -> bool {
        matches!(self, Self::SHADER_DEBUG | Self::OPENCL_DEBUG | Self::LEGACY_DEBUG)
    }

    pub fn is_non_semantic(self) -> bool {
        let name = SET_NAMES.get(usize::from(self.0));
        self == Self::OTHER_NON_SEMANTIC
            || name.is_some_and(|name| name.starts_with("NonSemantic."))
    }

    pub(super) fn syntax(self, number: u32) -> Option<&'static Syntax> {
        static TABLES: LazyLock<[Vec<Option<Syntax>>; SET_NAMES.len()]> = LazyLock::new(|| {
            SET_NAMES.map(|name| {
                let entries = ext_inst_table(name).into_iter().flat_map(|table| table.iter());
                by_opcode(entries.map(|it| (it.opcode.into(), Syntax::new(it.opname, it.operands))))
            })
        });
        TABLES.get(usize::from(self.0))?.get(number as usize)?.as_ref()
    }
}
