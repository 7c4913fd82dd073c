//! Which values of one build the other build computes too.
//!
//! Two builds that share no ids still share most of their values. A value that only one of them
//! computes may be the fault or follow from it, and a reduction must leave its code alone.

use rustc_hash::FxHashSet;

use super::behaviour::Path;
use super::repetition::Repetition;
use crate::ir::spirv::Op;
use crate::ir::{Id, Instruction, Module, ScalarKind};
use crate::passes::code::{Dependence, Literal, Node};

/// Floats count as equal if they agree in this many bits of their fractions, since an optimiser
/// may round the last few in another way.
const COMPARED_FRACTION_BITS: u32 = 16;

/// What one invocation of a build computes.
#[derive(Clone, Default)]
pub struct Computed {
    /// The first result of each instruction, and the scalars of that, with the number of loops
    /// around it. A loop that only one build has unrolled thus stays whole in both.
    values: FxHashSet<(Vec<Literal>, usize)>,
    /// One build may have folded into a constant what the other computes.
    constants: FxHashSet<Vec<Literal>>,
    /// The scalars of the first result of every instruction.
    scalars: FxHashSet<Literal>,
    /// A Boolean alone says nothing, so each comparison is known by its result and its operands.
    comparisons: FxHashSet<Comparison>,
}

type Comparison = (Vec<Literal>, Vec<Vec<Literal>>);

/// A scalar as it is compared.
pub fn rounded(literal: Literal) -> Literal {
    let dropped = f64::MANTISSA_DIGITS - 1 - COMPARED_FRACTION_BITS;
    match literal {
        Literal::Float(bits) => Literal::Float(bits.wrapping_add(1 << (dropped - 1)) >> dropped),
        // Signedness is only a hint, which builds may give differently.
        Literal::Integer(value) if value < 0 && value >= i32::MIN.into() => {
            Literal::Integer(value + (1 << 32))
        }
        other => other,
    }
}

/// The first value of a result or of a scalar constant, as it is compared.
fn value_of(module: &Module, path: &Path, id: Id) -> Option<Vec<Literal>> {
    let globals = &module.globals;
    match globals.definition(id) {
        Some(constant) if constant.is(Op::Constant) => {
            let bits = u64::from(constant.arg(1)) << 32 | u64::from(constant.arg(0));
            let scalar = globals.definition(constant.result_type()?)?;
            Some(vec![rounded(Literal::from_bits(scalar, bits))])
        }
        _ => Some(path.value(id)?.iter().copied().map(rounded).collect()),
    }
}

fn is_boolean(value: &[Literal]) -> bool {
    matches!(value, [Literal::Bool(_), ..])
}

/// `None` unless the instruction makes Booleans from numbers.
fn comparison_of(module: &Module, path: &Path, instruction: &Instruction) -> Option<Comparison> {
    let result = value_of(module, path, instruction.result()?).filter(|own| is_boolean(own))?;
    let mut operands = Vec::new();
    instruction.for_each_use(|id| operands.extend(value_of(module, path, id)));
    operands.retain(|operand| !is_boolean(operand));
    // An optimiser may swap them.
    operands.sort();
    if operands.is_empty() { None } else { Some((result, operands)) }
}

impl Computed {
    pub fn of(module: &Module, path: &Path) -> Self {
        let dependence = Dependence::of(module);
        let repetitions = Repetition::of_all(module, &dependence);
        let mut computed = Self::default();
        for (node, (_, instruction)) in dependence.instructions.iter().enumerate() {
            computed.comparisons.extend(comparison_of(module, path, instruction));
            instruction.for_each_use(|id| {
                if module.globals.op_of(id) == Op::Constant {
                    computed.constants.extend(value_of(module, path, id));
                }
            });
            let Some(value) = instruction.result().and_then(|id| value_of(module, path, id)) else {
                continue;
            };
            computed.scalars.extend(&value);
            if let Some(depth) = repetitions[node].depth() {
                computed.values.extend(value.iter().map(|&scalar| (vec![scalar], depth)));
                computed.values.insert((value, depth));
            }
        }
        computed
    }

    /// The same with no number in it, so that a reduction keeps all the arithmetic.
    pub fn only_comparisons(self) -> Self {
        Self { comparisons: self.comparisons, ..Self::default() }
    }

    /// Makes a value outside all loops count as one that this build does not compute, so that a
    /// reduction keeps it. Says whether that is a change.
    pub fn forget(&mut self, value: &[Literal]) -> bool {
        self.values.remove(&(value.iter().copied().map(rounded).collect(), 0))
    }

    pub fn has_scalar(&self, scalar: Literal) -> bool {
        self.scalars.contains(&rounded(scalar))
    }
}

/// The code through which one build's outputs come to differ from another's.
pub struct Difference {
    /// For each instruction, whether it lies between the shared values and the outputs.
    pub is_differing: Vec<bool>,
    /// The shared numbers that this code starts from.
    pub shared_inputs: Vec<Node>,
}

impl Difference {
    /// Walks back from the outputs, and stops at each value that the other build has too.
    pub fn of(module: &Module, dependence: &Dependence, path: &Path, other: &Computed) -> Self {
        let count = dependence.instructions.len();
        let mut difference =
            Self { is_differing: vec![path.values.is_empty(); count], shared_inputs: Vec::new() };
        let repetitions = Repetition::of_all(module, dependence);
        let is_shared = shared(module, dependence, &repetitions, path, other);
        // The value that is stored stays even if it is shared: it may be a right value that has
        // gone to the wrong place.
        let mut pending = Vec::from_iter(dependence.effects().into_iter().map(|node| (node, true)));
        let mut seen = FxHashSet::default();
        while let Some((node, is_stored)) = pending.pop() {
            if !seen.insert((node, is_stored)) {
                continue;
            }
            let instruction = dependence.instructions[node].1;
            if let Some(kind) = first_scalar(module, instruction) {
                if instruction.result().is_none_or(|id| path.value(id).is_none()) {
                    continue;
                }
                // Of a repeated value only the first is known, and later ones may differ.
                if !is_shared[node] || is_stored {
                    difference.is_differing[node] = true;
                } else if repetitions[node].is_once() {
                    if kind != ScalarKind::Bool {
                        difference.shared_inputs.push(node);
                    }
                    continue;
                }
            }
            let hands_on = is_stored && only_hands_on(instruction);
            let inputs = dependence.inputs(node).iter().chain(dependence.sources(node).flatten());
            pending.extend(inputs.map(|&input| (input, hands_on)));
            pending.extend(dependence.controls(node).iter().map(|&branch| (branch, false)));
        }
        difference.shared_inputs.retain(|&node| !difference.is_differing[node]);
        difference.shared_inputs.sort_unstable();
        difference
    }
}

/// `None` unless the instruction gives Booleans or numbers.
fn first_scalar(module: &Module, instruction: &Instruction) -> Option<ScalarKind> {
    let kind = module.globals.scalars(instruction.result_type()?).first()?.kind;
    if instruction.is(Op::Function) || kind == ScalarKind::Opaque { None } else { Some(kind) }
}

fn only_hands_on(instruction: &Instruction) -> bool {
    use Op::*;
    instruction.write_target().is_some()
        || matches!(
            instruction.op(),
            Load | Phi | CopyObject | FunctionCall | Function | FunctionParameter | ReturnValue
        )
}

/// For each instruction, whether the other build has its value too.
fn shared(
    module: &Module,
    dependence: &Dependence,
    repetitions: &[Repetition],
    path: &Path,
    other: &Computed,
) -> Vec<bool> {
    let mut is_shared = vec![true; repetitions.len()];
    for (node, (_, instruction)) in dependence.instructions.iter().enumerate() {
        let Some(value) = instruction.result().and_then(|id| value_of(module, path, id)) else {
            continue;
        };
        is_shared[node] = match comparison_of(module, path, instruction) {
            Some(comparison) => other.comparisons.contains(&comparison),
            None if is_boolean(&value) => {
                dependence.inputs(node).iter().all(|&input| is_shared[input])
            }
            None => repetitions[node].depth().is_some_and(|depth| {
                other.constants.contains(&value) || other.values.contains(&(value, depth))
            }),
        };
    }
    is_shared
}
