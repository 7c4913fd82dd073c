//! A type as the list of its scalars, in declaration order: a matrix column by column.
//!
//! A cooperative matrix has all its elements, row after row. No index selects one of them, since
//! an index counts only those that the device gives to the invocation.
//!
//! Whatever is not made of a fixed number of Booleans and numbers counts as one opaque scalar:
//! a pointer, a handle, a runtime array, and a composite that is too large or too deep to list.

use std::sync::OnceLock;

use rspirv::spirv::Op;

use super::evaluation::ConstantValues;
use super::{Id, IdMap, Instruction, ScalarKind};

/// The most scalars that one value may have.
pub const SCALAR_LIMIT: usize = 1 << 20;
/// The most scalars in all the large types of a module together, which bounds the lists' memory.
const MODULE_SCALAR_LIMIT: usize = 8 * SCALAR_LIMIT;
/// A type up to this size is not counted against that, so large types never crowd out small ones.
const SMALL_TYPE: usize = 256;
/// SPIR-V's limit on nested structures ("Universal Limits").
const DEPTH_LIMIT: usize = 255;

/// One scalar of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScalarType {
    /// The scalar's own type, or 0 if the module does not declare it.
    pub id: Id,
    pub kind: ScalarKind,
}

const UNDECLARED: ScalarType = ScalarType { id: Id::INVALID, kind: ScalarKind::Opaque };

#[derive(Debug)]
enum Parts {
    Scalar(ScalarKind),
    /// A vector, a matrix or an array.
    Repeated {
        element: Id,
        length: usize,
    },
    Members(Vec<Id>),
    /// With the type of its elements.
    Cooperative(Id),
}

#[derive(Debug)]
struct FlatType {
    parts: Parts,
    count: usize,
    depth: usize,
    /// Made on first use.
    scalars: OnceLock<Vec<ScalarType>>,
}

/// Every type of a module. A composite's parts are all declared before it, so none holds itself.
#[derive(Debug, Default)]
pub(super) struct FlatTypes(IdMap<FlatType>);

impl FlatTypes {
    pub(super) fn of(globals: &[Instruction], constants: &ConstantValues) -> Self {
        let mut types = Self::default();
        let mut room = MODULE_SCALAR_LIMIT;
        for declaration in globals {
            let id = match declaration.result() {
                _ if declaration.is(Op::TypeForwardPointer) => declaration.id(0),
                Some(id) if declaration.op().is_type() => id,
                _ => continue,
            };
            let flat = match types.composite(constants, declaration) {
                Some(flat) if flat.count <= SMALL_TYPE => flat,
                Some(flat) if flat.count <= SCALAR_LIMIT.min(room) => {
                    room -= flat.count;
                    flat
                }
                _ => FlatType::new(Parts::Scalar(ScalarKind::of(declaration)), 1, 0),
            };
            types.0.entry(id).or_insert(flat);
        }
        types
    }

    fn composite(&self, constants: &ConstantValues, declaration: &Instruction) -> Option<FlatType> {
        let repeated = |length: u64| {
            let (element, length) = (declaration.id(0), usize::try_from(length).ok()?);
            let &FlatType { count, depth, .. } = self.0.get(&element)?;
            let parts = Parts::Repeated { element, length };
            Some(FlatType::new(parts, count.checked_mul(length)?, depth + 1))
        };
        let flat = match declaration.op() {
            Op::TypeVoid => FlatType::new(Parts::Members(Vec::new()), 0, 0),
            Op::TypeVector | Op::TypeMatrix => repeated(declaration.arg(1).into())?,
            Op::TypeArray => repeated(constants.get(declaration.id(1))?)?,
            Op::TypeCooperativeMatrixKHR => {
                let [rows, columns] = [2, 3].map(|side| constants.get(declaration.id(side)));
                let count = usize::try_from(rows?.checked_mul(columns?)?).ok()?;
                let Parts::Scalar(_) = self.0.get(&declaration.id(0))?.parts else { return None };
                FlatType::new(Parts::Cooperative(declaration.id(0)), count, 1)
            }
            Op::TypeStruct => {
                let mut flat = FlatType::new(Parts::Members(declaration.ids().to_vec()), 0, 1);
                for &member in declaration.ids() {
                    let &FlatType { count, depth, .. } = self.0.get(&member)?;
                    flat.count = flat.count.checked_add(count)?;
                    flat.depth = flat.depth.max(depth + 1);
                }
                flat
            }
            _ => return None,
        };
        if flat.depth <= DEPTH_LIMIT { Some(flat) } else { None }
    }

    fn list(&self, type_id: Id, scalars: &mut Vec<ScalarType>) {
        let Some(flat) = self.0.get(&type_id) else { return scalars.push(UNDECLARED) };
        match &flat.parts {
            _ if flat.count == 0 => {}
            &Parts::Scalar(kind) => scalars.push(ScalarType { id: type_id, kind }),
            Parts::Members(members) => {
                for &member in members.iter() {
                    self.list(member, scalars);
                }
            }
            &Parts::Cooperative(element) => {
                (0..flat.count).for_each(|_| self.list(element, scalars))
            }
            &Parts::Repeated { element, length } => {
                let start = scalars.len();
                self.list(element, scalars);
                let first = start..scalars.len();
                (1..length).for_each(|_| scalars.extend_from_within(first.clone()));
            }
        }
    }
}

impl FlatType {
    fn new(parts: Parts, count: usize, depth: usize) -> Self {
        Self { parts, count, depth, scalars: OnceLock::new() }
    }
}

impl FlatTypes {
    pub(super) fn scalars(&self, type_id: Id) -> &[ScalarType] {
        let Some(flat) = self.0.get(&type_id) else { return &[UNDECLARED] };
        flat.scalars.get_or_init(|| {
            let mut scalars = Vec::with_capacity(flat.count);
            self.list(type_id, &mut scalars);
            scalars
        })
    }

    pub(super) fn scalar_count(&self, type_id: Id) -> usize {
        self.0.get(&type_id).map_or(1, |flat| flat.count)
    }

    /// The type of each part of a composite. `None` for a type that has no such parts.
    pub(super) fn parts(&self, type_id: Id) -> Option<impl ExactSizeIterator<Item = Id>> {
        let (members, element, length): (&[Id], _, _) = match &self.0.get(&type_id)?.parts {
            Parts::Scalar(_) | Parts::Cooperative(_) => return None,
            Parts::Members(members) => (members, Id::INVALID, members.len()),
            &Parts::Repeated { element, length } => (&[], element, length),
        };
        Some((0..length).map(move |index| members.get(index).copied().unwrap_or(element)))
    }

    pub(super) fn scalar_offset(&self, mut type_id: Id, indices: &[u32]) -> Option<(usize, Id)> {
        let mut offset = 0;
        for &index in indices {
            let index = index as usize;
            match &self.0.get(&type_id)?.parts {
                Parts::Members(members) => {
                    type_id = *members.get(index)?;
                    let earlier = members[..index].iter().map(|&member| self.scalar_count(member));
                    offset += earlier.sum::<usize>();
                }
                &Parts::Repeated { element, length } if index < length => {
                    type_id = element;
                    offset += index * self.scalar_count(element);
                }
                _ => return None,
            }
        }
        Some((offset, type_id))
    }

    pub(super) fn scalar_path(&self, mut type_id: Id, mut offset: usize) -> Option<(Vec<u32>, Id)> {
        if offset >= self.scalar_count(type_id) {
            return None;
        }
        let mut indices = Vec::new();
        loop {
            let index = match self.0.get(&type_id).map(|flat| &flat.parts) {
                None | Some(Parts::Scalar(_) | Parts::Cooperative(_)) => {
                    return Some((indices, type_id));
                }
                Some(&Parts::Repeated { element, .. }) => {
                    let stride = self.scalar_count(element);
                    let index = offset.checked_div(stride)?;
                    offset %= stride;
                    type_id = element;
                    index
                }
                Some(Parts::Members(members)) => {
                    let mut index = 0;
                    while offset >= self.scalar_count(*members.get(index)?) {
                        offset -= self.scalar_count(members[index]);
                        index += 1;
                    }
                    type_id = members[index];
                    index
                }
            };
            indices.push(index as u32);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Globals;

    const INT: ScalarType =
        ScalarType { id: Id(1), kind: ScalarKind::Integer { width: 32, is_signed: true } };
    const HALF: ScalarType = ScalarType { id: Id(2), kind: ScalarKind::Float { width: 16 } };

    fn globals(more: &[(Op, &[u32])]) -> Globals {
        let basics: [(Op, &[u32]); 2] = [(Op::TypeInt, &[1, 32, 1]), (Op::TypeFloat, &[2, 16])];
        let all = basics.iter().chain(more).map(|&(op, words)| Instruction::new(op, words));
        Globals::new(all.collect())
    }

    #[test]
    fn paths_and_offsets_undo_each_other() {
        // struct { int; struct {}; f16vec2[N + N]; sampler }, where N is a constant of 1.
        let globals = globals(&[
            (Op::TypeVector, &[3, 2, 2]),
            (Op::SpecConstant, &[1, 4, 1]),
            (Op::SpecConstantOp, &[1, 5, Op::IAdd as u32, 4, 4]),
            (Op::TypeArray, &[6, 3, 5]),
            (Op::TypeStruct, &[7]),
            (Op::TypeSampler, &[8]),
            (Op::TypeStruct, &[9, 1, 7, 6, 8]),
        ]);
        let sampler = ScalarType { id: Id(8), kind: ScalarKind::Opaque };
        assert_eq!(globals.scalars(Id(9)), [INT, HALF, HALF, HALF, HALF, sampler]);
        assert_eq!(globals.scalar_path(Id(9), 3), Some((vec![2, 1, 0], Id(2))));
        assert_eq!(globals.scalar_offset(Id(9), &[2, 1]), Some((3, Id(3))));
        for (offset, scalar) in globals.scalars(Id(9)).iter().enumerate() {
            let (path, _) = globals.scalar_path(Id(9), offset).unwrap();
            assert_eq!(globals.scalar_offset(Id(9), &path), Some((offset, scalar.id)));
        }
        assert_eq!(globals.scalar_path(Id(9), 6), None);
        assert_eq!(globals.scalar_offset(Id(9), &[2, 2]), None);
        assert_eq!(globals.scalar_offset(Id(9), &[0, 0]), None);
    }

    #[test]
    fn a_huge_or_circular_type_is_one_opaque_scalar() {
        let globals = globals(&[
            (Op::Constant, &[1, 3, 1 << 30]),
            (Op::TypeArray, &[4, 1, 3]),
            (Op::TypeStruct, &[5, 1, 5]),
            (Op::TypeVector, &[6, 1, 2]),
        ]);
        for id in [4, 5].map(Id) {
            assert_eq!(globals.scalars(id), [ScalarType { id, kind: ScalarKind::Opaque }]);
        }
        assert_eq!(globals.scalars(Id(6)), [INT, INT]);
        assert_eq!(globals.scalars(Id(99)), [UNDECLARED]);
    }
}
