//! Which integers of a shader's inputs it reads only as the bits of floats.
//!
//! Every use of an integer is followed back to the variable that it was loaded from, through the
//! instructions that only move values: composites, phis, calls, and stores to other variables.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::ir::spirv::{GlslStd450Op, Op};
use crate::ir::{CallGraph, ExtSet, Id, IdMap, IdSet, Index, Instruction, Module, ScalarKind};

/// The analysis gives up after following this many parts of values.
const WORK_LIMIT: usize = 1 << 18;
/// No valid type is deeper, but an invalid module could make a path grow without end.
const PATH_LIMIT: usize = 64;

/// The indices that lead to a part of a value or a variable. `None` stands for any index, and a
/// short path for all that lies below it.
type Path = SmallVec<[Option<u32>; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Reading {
    Integer,
    /// As floats of this width. A wider integer holds several.
    Floats(u8),
}

/// For each module-scope variable, how its parts are read. The part of an image is a channel.
#[derive(Debug, Default)]
pub struct FloatBits(IdMap<FxHashSet<(Path, Reading)>>);

impl FloatBits {
    pub fn of(module: &Module) -> Self {
        let globals = &module.globals;
        let code = || module.functions.iter().flat_map(|function| function.code());
        if !code().any(|instruction| float_operand(module, instruction).is_some()) {
            return Self::default();
        }
        let mut walk = Walk::new(module);
        for instruction in code().filter(|instruction| !instruction.is_non_semantic()) {
            if let Some((operand, width)) = float_operand(module, instruction) {
                walk.add(operand, Path::new(), Reading::Floats(width));
                continue;
            }
            let moved = moved_operands(&walk.index, instruction);
            instruction.for_each_use(|operand| {
                if !moved.contains(&operand) {
                    walk.add(operand, Path::new(), Reading::Integer);
                }
            });
        }
        let mut readings = walk.finish().unwrap_or_default();
        readings.retain(|&variable, _| globals.definition(variable).is_some());
        Self(readings)
    }

    /// Whether any part of a variable is read as a float.
    pub fn has_any(&self, variable: Id) -> bool {
        self.0.get(&variable).into_iter().flatten().any(|(_, reading)| *reading != Reading::Integer)
    }

    /// The width of the floats that a part of a variable holds, if it is read in no other way.
    pub fn float_width(&self, variable: Id, part: &[Option<u32>]) -> Option<u8> {
        let readings = self.0.get(&variable)?.iter().filter(|(path, _)| overlap(path, part));
        let mut readings = readings.map(|&(_, reading)| reading);
        match readings.next()? {
            first @ Reading::Floats(width) if readings.all(|other| other == first) => Some(width),
            _ => None,
        }
    }
}

fn overlap(first: &[Option<u32>], second: &[Option<u32>]) -> bool {
    first.iter().zip(second).all(|(own, other)| own.is_none() || other.is_none() || own == other)
}

/// The operand that an instruction reads as floats, and their width.
fn float_operand(module: &Module, instruction: &Instruction) -> Option<(Id, u8)> {
    if instruction.extension() == Some((ExtSet::GLSL, GlslStd450Op::UnpackHalf2x16 as u32)) {
        return Some((instruction.id(2), 16));
    }
    if !instruction.is(Op::Bitcast) {
        return None;
    }
    match module.globals.scalars(instruction.result_type()?).first()?.kind {
        ScalarKind::Float { width } => Some((instruction.id(0), width)),
        _ => None,
    }
}

/// Whether a cast keeps each scalar in its place, as one that changes only signedness does.
fn keeps_scalars(index: &Index, cast: &Instruction) -> bool {
    let count = |type_id| index.globals().scalar_count(type_id);
    count(cast.type_id()) == count(index.type_of(cast.id(0)))
}

/// The operands that an instruction hands on or inspects, without computing from their bits.
fn moved_operands<'a>(index: &Index, instruction: &'a Instruction) -> &'a [Id] {
    use Op::*;
    let first = |count: usize| instruction.ids().get(..count).unwrap_or_default();
    match instruction.op() {
        Phi | FunctionCall | CompositeConstruct | ReturnValue | Variable => instruction.ids(),
        Store | CompositeInsert | VectorShuffle | SampledImage => first(2),
        Select => instruction.ids_from(1),
        Bitcast if keeps_scalars(index, instruction) => first(1),
        Load
        | AccessChain
        | InBoundsAccessChain
        | CompositeExtract
        | CopyObject
        | CopyLogical
        | ArrayLength
        | Image
        | ImageFetch
        | ImageRead
        | ImageWrite
        | ImageSampleExplicitLod
        | ImageQuerySize
        | ImageQuerySizeLod
        | ImageQueryLevels => first(1),
        _ => &[],
    }
}

struct Walk<'a> {
    index: Index<'a>,
    /// The arguments that each parameter is given, and the values that each function returns.
    supplies: IdMap<Vec<Id>>,
    /// For each variable, the parts that are stored to and the values that they get.
    stores: IdMap<Vec<(Path, Id)>>,
    seen: FxHashSet<(Id, Path, Reading)>,
    pending: Vec<(Id, Path, Reading)>,
}

impl<'a> Walk<'a> {
    fn new(module: &'a Module) -> Self {
        let graph = CallGraph::of(module);
        let mut walk = Self {
            index: Index::of(module),
            supplies: IdMap::default(),
            stores: IdMap::default(),
            seen: FxHashSet::default(),
            pending: Vec::new(),
        };
        for function in &module.functions {
            for instruction in function.code() {
                if instruction.is(Op::ReturnValue) {
                    walk.supplies.entry(function.id()).or_default().push(instruction.id(0));
                } else if instruction.is(Op::FunctionCall)
                    && let Some(callee) = graph.function(instruction.id(0))
                {
                    let parameters = callee.parameters().filter_map(Instruction::result);
                    for (parameter, &argument) in parameters.zip(instruction.ids_from(1)) {
                        walk.supplies.entry(parameter).or_default().push(argument);
                    }
                }
            }
        }
        for store in module.instructions().filter(|instruction| instruction.is(Op::Store)) {
            if walk.may_hold_integers(store.id(1)) {
                for (variable, path) in walk.places(store.id(0)) {
                    walk.stores.entry(variable).or_default().push((path, store.id(1)));
                }
            }
        }
        walk
    }

    /// Pointers and images count, as they may lead to integers.
    fn may_hold_integers(&self, id: Id) -> bool {
        let scalars = self.index.globals().scalars(self.index.type_of(id));
        scalars
            .iter()
            .any(|scalar| matches!(scalar.kind, ScalarKind::Integer { .. } | ScalarKind::Opaque))
    }

    fn indices_of(&self, chain: &Instruction) -> impl Iterator<Item = Option<u32>> {
        let globals = self.index.globals();
        chain.ids_from(1).iter().map(|&index| globals.evaluate(index).map(|index| index as u32))
    }

    /// The variables that a pointer may lead into, and the part of each.
    fn places(&self, pointer: Id) -> Vec<(Id, Path)> {
        let mut places = Vec::new();
        let mut seen = IdSet::default();
        let mut pending = vec![(pointer, Path::new())];
        while let Some((id, path)) = pending.pop() {
            let Some(definition) = self.index.definition(id) else { continue };
            if definition.is_variable() {
                places.push((id, path));
            } else if !seen.insert(id) {
                continue;
            } else if definition.is_chain() {
                pending.push((definition.id(0), self.indices_of(definition).chain(path).collect()));
            } else {
                let arguments = self.supplies.get(&id).into_iter().flatten();
                pending.extend(arguments.map(|&argument| (argument, path.clone())));
            }
        }
        places
    }

    fn add(&mut self, id: Id, path: Path, reading: Reading) {
        if path.len() <= PATH_LIMIT
            && self.may_hold_integers(id)
            && self.seen.insert((id, path.clone(), reading))
        {
            self.pending.push((id, path, reading));
        }
    }

    /// `None` if it is too much work.
    fn finish(mut self) -> Option<IdMap<FxHashSet<(Path, Reading)>>> {
        let mut readings = IdMap::<FxHashSet<_>>::default();
        while let Some((id, path, reading)) = self.pending.pop() {
            if self.seen.len() > WORK_LIMIT {
                return None;
            }
            let Some(definition) = self.index.definition(id) else { continue };
            for (source, part) in self.sources(definition, &path) {
                self.add(source, part, reading);
            }
            if definition.is_variable() {
                readings.entry(id).or_default().insert((path, reading));
            }
        }
        Some(readings)
    }

    /// Where a part of a result comes from. The part of a pointer is that of its pointee.
    fn sources(&self, definition: &Instruction, path: &Path) -> Vec<(Id, Path)> {
        let id = definition.result_id();
        let first = definition.id(0);
        let literals = |from: usize| definition.args_from(from).iter().map(|&index| Some(index));
        let below = |depth: usize| Path::from_slice(path.get(depth..).unwrap_or_default());
        let each = |ids: &[Id]| Vec::from_iter(ids.iter().map(|&id| (id, path.clone())));
        let supplied = |id| self.supplies.get(&id).map_or(&[][..], Vec::as_slice);
        match definition.op() {
            Op::Variable => {
                let stores = self.stores.get(&id).into_iter().flatten();
                let stores = stores.filter(|(part, _)| overlap(part, path));
                stores.map(|(part, value)| (*value, below(part.len()))).collect()
            }
            Op::AccessChain | Op::InBoundsAccessChain => {
                vec![(first, self.indices_of(definition).chain(path.clone()).collect())]
            }
            Op::CompositeExtract => vec![(first, literals(1).chain(path.clone()).collect())],
            Op::CompositeInsert => {
                let part: Path = literals(2).collect();
                let mut sources = each(&[definition.id(1)]);
                if overlap(&part, path) {
                    sources.push((first, below(part.len())));
                }
                sources
            }
            Op::CompositeConstruct | Op::VectorShuffle => self.constituents(definition, path),
            Op::Phi => each(&Vec::from_iter(definition.ids().iter().step_by(2).copied())),
            Op::Select => each(definition.ids_from(1)),
            Op::ArrayLength | Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageQueryLevels => {
                Vec::new()
            }
            Op::FunctionParameter => each(supplied(id)),
            Op::FunctionCall => each(supplied(first)),
            _ => each(moved_operands(&self.index, definition).get(..1).unwrap_or_default()),
        }
    }

    fn constituents(&self, definition: &Instruction, path: &Path) -> Vec<(Id, Path)> {
        let globals = self.index.globals();
        let is_wanted = |position: usize| overlap(&[Some(position as u32)], path);
        if globals.op_of(definition.type_id()) != Op::TypeVector {
            let rest = Path::from_slice(path.get(1..).unwrap_or_default());
            let parts = definition.ids().iter().enumerate();
            let parts = parts.filter(|&(position, _)| is_wanted(position));
            return parts.map(|(_, &part)| (part, rest.clone())).collect();
        }
        // A vector is made of scalars and of the components of other vectors.
        let mut components = Vec::new();
        for &operand in moved_operands(&self.index, definition) {
            match globals.definition(self.index.type_of(operand)) {
                Some(vector) if vector.is(Op::TypeVector) => components.extend(
                    (0..vector.arg(1).min(16)).map(|at| (operand, Path::from_slice(&[Some(at)]))),
                ),
                _ => components.push((operand, Path::new())),
            }
        }
        let chosen: Vec<usize> = match definition.op() {
            Op::VectorShuffle => definition.args_from(2).iter().map(|&at| at as usize).collect(),
            _ => (0..components.len()).collect(),
        };
        let chosen = chosen.into_iter().enumerate().filter(|&(position, _)| is_wanted(position));
        chosen.filter_map(|(_, at)| components.get(at).cloned()).collect()
    }
}
