//! What holds for a whole entry point: its execution modes, and what it shares with a variant.

use crate::interpreter::arithmetic::{Precision, Rounding};
use crate::ir::spirv::{ExecutionMode, FPFastMathMode, GlslStd450Op, Op};
use crate::ir::{EntryPoint, ExtSet, Globals, Instruction, Module};

/// The approximations that another module of the same run makes in the same way.
///
/// When the interpreter runs both, how a device computes `sin` or filters a texture is no choice
/// that can differ between them. It is, if the other module has done away with the instruction.
#[derive(Clone, Copy, Debug, Default)]
pub struct Agreed {
    /// A bit for each GLSL.std.450 instruction.
    functions: u128,
    pub filtering: bool,
    pub derivatives: bool,
    /// Which way an operation with `NoContraction` rounds.
    pub rounding: bool,
    /// Which invocations form a subgroup.
    pub subgroups: bool,
}

impl Agreed {
    pub fn between(own: &Module, other: &Module) -> Self {
        let mut agreed = Self { rounding: true, subgroups: true, ..Self::default() };
        for instruction in other.instructions() {
            if let Some((ExtSet::GLSL, number @ 0..128)) = instruction.extension() {
                agreed.functions |= 1 << number;
            }
            agreed.filtering |= instruction.is(Op::TypeSampledImage);
        }
        let derivatives = |module: &Module| {
            let opcodes = module.instructions().map(|it| it.opcode().wrapping_sub(Op::DPdx as u16));
            opcodes.filter(|&it| it < 9).fold(0, |set, opcode| set | 1 << opcode)
        };
        agreed.derivatives = derivatives(own) == derivatives(other);
        agreed
    }

    pub fn has(self, function: GlslStd450Op) -> bool {
        self.functions >> function as u32 & 1 != 0
    }
}

pub struct Modes {
    pub agreed: Agreed,
    /// For 16, 32 and 64 bits.
    pub defaults: [Precision; 3],
    pub has_square_quads: bool,
    pub has_linear_quads: bool,
    /// Whether it asks for maximal reconvergence.
    pub reconverges: bool,
}

pub fn position(width: u32) -> usize {
    usize::from(width >= 32) + usize::from(width >= 64)
}

pub fn apply_flags(precision: &mut Precision, flags: u32) {
    use FPFastMathMode as Mode;
    let flags = Mode::from_bits_retain(flags);
    let rearranges =
        Mode::FAST | Mode::ALLOW_CONTRACT | Mode::ALLOW_REASSOC | Mode::ALLOW_TRANSFORM;
    precision.is_precise = !flags.intersects(rearranges);
    precision.keeps_specials =
        !flags.intersects(Mode::FAST | Mode::NOT_NAN | Mode::NOT_INF | Mode::NSZ);
}

impl Modes {
    pub fn of(globals: &Globals, entry: &EntryPoint, agreed: Agreed) -> Self {
        let defaults = [16, 32, 64].map(Precision::of);
        let mut modes = Self {
            agreed,
            defaults,
            has_square_quads: false,
            has_linear_quads: false,
            reconverges: false,
        };
        let is_mode = |it: &&Instruction| it.is(Op::ExecutionMode) || it.is(Op::ExecutionModeId);
        for mode in
            globals.instructions().iter().filter(is_mode).filter(|it| it.id(0) == entry.function)
        {
            let precision = &mut modes.defaults[position(mode.arg(2))];
            match ExecutionMode::from_u32(mode.arg(1)) {
                Some(ExecutionMode::SignedZeroInfNanPreserve) => precision.keeps_specials = true,
                Some(ExecutionMode::DenormPreserve) => precision.keeps_denormals = true,
                Some(ExecutionMode::RoundingModeRTE) => precision.rounding = Rounding::Nearest,
                Some(ExecutionMode::RoundingModeRTZ) => precision.rounding = Rounding::Zero,
                Some(ExecutionMode::FPFastMathDefault) => {
                    let width = globals.definition(mode.id(2)).map_or(32, |float| float.arg(0));
                    let flags = globals.integer_value(mode.id(3)).unwrap_or(u64::MAX);
                    apply_flags(&mut modes.defaults[position(width)], flags as u32);
                }
                Some(ExecutionMode::DerivativeGroupQuadsKHR) => modes.has_square_quads = true,
                Some(ExecutionMode::DerivativeGroupLinearKHR) => modes.has_linear_quads = true,
                Some(ExecutionMode::MaximallyReconvergesKHR) => modes.reconverges = true,
                _ => {}
            }
        }
        modes
    }
}
