//! The scalars of each type, in the order in which a trace has them.

use std::rc::Rc;

use super::value::Class;
use crate::ir::spirv::Op;
use crate::ir::{Globals, Id, IdMap};
use crate::workload::{Scalar, scalar_type};

/// The interpreter refuses larger values.
const MOST_SCALARS: usize = 1 << 20;
const OPAQUE: (Class, Scalar) = (Class::Opaque, Scalar::WORD);

pub type Shape = Rc<[(Class, Scalar)]>;

pub struct Shapes<'a> {
    globals: &'a Globals,
    known: IdMap<Shape>,
}

impl<'a> Shapes<'a> {
    /// A type is declared before its uses, so one sweep is enough.
    pub fn of(globals: &'a Globals) -> Self {
        let mut shapes = Self { globals, known: IdMap::default() };
        let mut budget = 8 * MOST_SCALARS;
        for definition in globals.instructions().iter().filter(|it| it.op().is_type()) {
            let id = definition.result().unwrap_or(0);
            let repeated = |count: Option<u64>| {
                let element = shapes.of_type(definition.arg(0));
                let count = usize::try_from(count?).ok()?;
                (element.len().checked_mul(count)? <= MOST_SCALARS.min(budget))
                    .then(|| element.repeat(count))
            };
            let shape = match definition.op() {
                Op::TypeVoid => Some(Vec::new()),
                Op::TypeBool => Some(vec![(Class::Boolean, Scalar::WORD)]),
                Op::TypeVector | Op::TypeMatrix => repeated(Some(definition.arg(1).into())),
                Op::TypeArray => repeated(globals.integer_value(definition.arg(1))),
                Op::TypeStruct => {
                    let members =
                        Vec::from_iter(definition.args().iter().map(|&it| shapes.of_type(it)));
                    (members.iter().map(|it| it.len()).sum::<usize>() <= budget)
                        .then(|| members.concat())
                }
                _ => scalar_type(globals, id).map(|scalar| vec![(Class::of(scalar), scalar)]),
            };
            budget = budget.saturating_sub(shape.as_ref().map_or(0, Vec::len));
            shapes.known.extend(shape.map(|shape| (id, shape.into())));
        }
        shapes
    }

    /// Anything that is not made of numbers counts as one opaque scalar.
    pub fn of_type(&self, type_id: Id) -> Shape {
        self.known.get(&type_id).cloned().unwrap_or_else(|| Rc::new([OPAQUE]))
    }

    /// How many scalars come before a part of a composite.
    pub fn offset(&self, mut type_id: Id, indices: &[u32]) -> usize {
        let mut offset = 0;
        for &index in indices {
            let Some(definition) = self.globals.definition(type_id) else { break };
            if definition.is(Op::TypeStruct) {
                let earlier = definition.args().iter().take(index as usize);
                offset += earlier.map(|&member| self.of_type(member).len()).sum::<usize>();
                type_id = definition.arg(index as usize);
            } else {
                type_id = definition.arg(0);
                offset += index as usize * self.of_type(type_id).len();
            }
        }
        offset
    }
}
