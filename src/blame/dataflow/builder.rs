//! Turns the steps of a trace into nodes.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::control::Control;
use super::graph::{Graph, Node, NodeId, Role};
use super::memory::{Place, Places};
use super::shapes::Shapes;
use super::value::{Class, Value};
use crate::interpreter::{Location, Step};
use crate::ir::spirv::{GlslStd450Op, Op};
use crate::ir::{ExtSet, Id, IdMap, Index, Instruction, Module, Site};

/// About 100 MB. The first wrong value tends to come early.
const MOST_NODES: usize = 600_000;

type Nodes = Range<NodeId>;

/// Builds the graph of one invocation. Clones share what they know of the module.
#[derive(Clone)]
pub struct Builder<'a> {
    module: &'a Module,
    index: Rc<Index<'a>>,
    shapes: Rc<Shapes<'a>>,
    places: Rc<Places>,
    pub graph: Graph,
    control: Control,
    /// The latest nodes of each id.
    values: IdMap<Nodes>,
    /// The phis of a block all read what was there before the first of them.
    phis: Vec<(Id, Nodes)>,
    memory: FxHashMap<Location, NodeId>,
    returned: Nodes,
    /// The instruction at hand.
    site: Site,
    operation: u32,
}

impl<'a> Builder<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self {
            module,
            index: Rc::new(Index::of(module)),
            shapes: Rc::new(Shapes::of(&module.globals)),
            places: Rc::new(Places::of(&module.globals)),
            graph: Graph::default(),
            control: Control::default(),
            values: IdMap::default(),
            phis: Vec::new(),
            memory: FxHashMap::default(),
            returned: 0..0,
            site: Site { function: None, index: 0 },
            operation: 0,
        }
    }

    pub fn add(&mut self, step: &Step) {
        self.site = step.site;
        self.graph.is_cut_short |= self.graph.nodes.len() > MOST_NODES;
        let Some(instruction) = self.module.at(self.site).filter(|_| !self.graph.is_cut_short)
        else {
            return;
        };
        let number = instruction.extension().map_or(0, |(_, number)| number);
        self.operation = number << 16 | u32::from(instruction.opcode());
        self.control.enter(self.module, self.site, instruction);
        if !instruction.is(Op::Phi) {
            self.values.extend(self.phis.drain(..));
        }
        if Places::shows_operands(instruction) {
            self.show_operands(instruction);
        }
        let nodes = self.nodes_of(instruction, step);
        match instruction.result() {
            Some(id) if instruction.is(Op::Phi) => self.phis.push((id, nodes)),
            Some(id) if !nodes.is_empty() => _ = self.values.insert(id, nodes),
            _ => {}
        }
    }

    fn of(&self, id: Id) -> Nodes {
        self.values.get(&id).cloned().unwrap_or(0..0)
    }

    fn first_of(&self, id: Id) -> Option<NodeId> {
        self.of(id).next()
    }

    /// What the trace says that an instruction gave or stored.
    fn results(&self, instruction: &Instruction, step: &Step) -> Vec<Value> {
        let globals = &self.module.globals;
        let type_id = match instruction.op() {
            Op::Store => Some(self.index.type_of(instruction.arg(1))),
            Op::CopyMemory => globals.pointee(self.index.type_of(instruction.arg(1))),
            _ => instruction.result_type(),
        };
        let Some(shape) = type_id.map(|it| self.shapes.of_type(it)) else { return Vec::new() };
        match shape.len() == step.scalars.len() {
            true => step
                .scalars
                .iter()
                .zip(&*shape)
                .map(|(traced, &kind)| Value::new(traced, kind))
                .collect(),
            false => vec![Value::OPAQUE; shape.len()],
        }
    }

    fn nodes_of(&mut self, instruction: &Instruction, step: &Step) -> Nodes {
        let (values, first) = (self.results(instruction, step), instruction.arg(0));
        let start = self.graph.ids().end;
        match instruction.op() {
            Op::Load => self.load(&values, self.first_of(first), step.locations),
            Op::Store | Op::CopyMemory => {
                let stored =
                    if instruction.is(Op::Store) { self.of(instruction.arg(1)) } else { 0..0 };
                self.store(&values, stored, self.first_of(first), step.locations);
            }
            Op::BranchConditional | Op::Switch => {
                self.decide(self.first_of(first))
                    .inspect(|&decision| self.control.branch(decision));
            }
            Op::Return | Op::ReturnValue => {
                // The copies keep the decisions that led to this return.
                for source in self.of(first) {
                    self.copy(self.graph[source].value, Some(source), None);
                }
                self.returned = start..self.graph.ids().end;
                self.control.leave();
            }
            Op::Select => return self.select(instruction, &values),
            _ if instruction.extension() == Some((ExtSet::GLSL, GlslStd450Op::Fma as u32)) => {
                return self.fused(instruction, &values);
            }
            _ => match self.copied(instruction) {
                Some((sources, selector)) => {
                    for (at, &value) in values.iter().enumerate() {
                        self.copy(value, sources.get(at).copied().flatten(), selector);
                    }
                }
                None => self.compute(instruction, &values),
            },
        }
        self.close(start)
    }

    /// Makes siblings of the nodes from `start` on.
    fn close(&mut self, start: NodeId) -> Nodes {
        let nodes = start..self.graph.ids().end;
        self.graph.nodes[start as usize..]
            .iter_mut()
            .for_each(|node| node.siblings = nodes.clone());
        nodes
    }

    fn push(&mut self, role: Role, value: Value, operands: SmallVec<[NodeId; 3]>) -> &mut Node {
        let (id, is_copy) = (self.graph.ids().end, matches!(role, Role::Copy | Role::Store));
        let origin = operands.first().filter(|_| is_copy).map_or(id, |&it| self.graph[it].origin);
        let is_address = value.class == Class::Opaque && !is_copy;
        self.graph.nodes.push(Node {
            site: self.site,
            operation: self.operation,
            role: if is_address { Role::Address } else { role },
            value,
            siblings: id..id + 1,
            operands,
            selector: None,
            guard: self.control.guard(),
            origin,
            overwritten: None,
            place: None,
        });
        &mut self.graph.nodes[id as usize]
    }

    /// Without a source that has this value, it came from where the graph does not reach.
    fn copy(
        &mut self,
        value: Value,
        source: Option<NodeId>,
        selector: Option<NodeId>,
    ) -> &mut Node {
        let source = source.filter(|&it| self.graph[it].value.is_same(&value));
        let node = self.push(
            if source.is_some() { Role::Copy } else { Role::Input },
            value,
            source.into_iter().collect(),
        );
        node.selector = selector;
        node
    }

    fn load(&mut self, values: &[Value], address: Option<NodeId>, locations: &[Location]) {
        for (at, &value) in values.iter().enumerate() {
            let location = locations.get(at).filter(|_| locations.len() == values.len());
            let place = location.and_then(|&it| self.places.outside(it));
            let node =
                self.copy(value, location.and_then(|it| self.memory.get(it)).copied(), address);
            node.place = place.filter(|_| node.role == Role::Input);
            node.operands.extend(address.filter(|_| node.role == Role::Address));
        }
    }

    fn store(
        &mut self,
        values: &[Value],
        mut stored: Nodes,
        address: Option<NodeId>,
        locations: &[Location],
    ) {
        for (&value, &location) in values.iter().zip(locations) {
            let overwritten = self.memory.insert(location, self.graph.ids().end);
            let place = self.places.outside(location);
            let node = self.push(Role::Store, value, stored.next().into_iter().collect());
            (node.selector, node.overwritten, node.place) = (address, overwritten, place);
        }
    }

    fn show_operands(&mut self, instruction: &Instruction) {
        let mut sources = Vec::new();
        instruction.for_each_use(|id| sources.extend(self.of(id).map(Some)));
        // Even without operands, that it ran is an effect.
        for (position, source) in (0..).zip([None].into_iter().chain(sources)) {
            let value = source.map_or(Value::OPAQUE, |it| self.graph[it].value);
            self.push(Role::Store, value, source.into_iter().collect()).place =
                Some(Place::Operand { opcode: instruction.opcode(), position });
        }
    }

    fn decide(&mut self, condition: Option<NodeId>) -> Option<NodeId> {
        let condition = condition?;
        self.push(Role::Decision, self.graph[condition].value, smallvec![condition]);
        self.graph.ids().last()
    }

    fn select(&mut self, instruction: &Instruction, values: &[Value]) -> Nodes {
        let decisions =
            Vec::from_iter(self.of(instruction.arg(0)).filter_map(|it| self.decide(Some(it))));
        let start = self.graph.ids().end;
        for (at, &value) in values.iter().enumerate() {
            let decision = decisions.get(at).or(decisions.first()).copied();
            let is_true = decision.is_some_and(|it| self.graph[it].value.bits() != 0);
            self.copy(
                value,
                self.of(instruction.arg(if is_true { 1 } else { 2 })).nth(at),
                decision,
            );
        }
        self.close(start)
    }

    /// A pass may fuse a product and a sum, so the graph has them apart.
    fn fused(&mut self, instruction: &Instruction, values: &[Value]) -> Nodes {
        let [left, right, addend] = [2, 3, 4].map(|position| self.of(instruction.arg(position)));
        let start = self.graph.ids().end;
        for (left, right) in left.zip(right) {
            let product = self.graph[left].value.times(&self.graph[right].value);
            self.push(Role::Computed, product, smallvec![left, right]).operation = Op::FMul as u32;
        }
        let products = self.close(start);
        for ((product, addend), &value) in products.clone().zip(addend).zip(values) {
            self.push(Role::Computed, value, smallvec![product, addend]).operation =
                Op::FAdd as u32;
        }
        self.close(products.end)
    }

    /// For an instruction that only moves scalars about: the source of each, and what chose them.
    fn copied(&self, instruction: &Instruction) -> Option<(Vec<Option<NodeId>>, Option<NodeId>)> {
        let all = |id: Id| Vec::from_iter(self.of(id).map(Some));
        let joined = |ids: &[Id]| Vec::from_iter(ids.iter().flat_map(|&id| all(id)));
        let offset =
            |id, from| self.shapes.offset(self.index.type_of(id), instruction.args_from(from));
        let dynamic = |id| self.first_of(id).map_or(0, |it| self.graph[it].value.bits() as usize);
        let inserted = |mut whole: Vec<Option<NodeId>>, offset: usize, part: Id| {
            whole.iter_mut().skip(offset).zip(all(part)).for_each(|(old, new)| *old = new);
            whole
        };
        let [first, second, third] = [0, 1, 2].map(|position| instruction.arg(position));
        Some(match instruction.op() {
            Op::CopyObject | Op::CopyLogical | Op::ExpectKHR => (all(first), None),
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite => {
                (joined(instruction.args()), None)
            }
            Op::CompositeExtract => (all(first).into_iter().skip(offset(first, 1)).collect(), None),
            Op::CompositeInsert => (inserted(all(second), offset(second, 2), first), None),
            Op::VectorExtractDynamic => {
                (vec![self.of(first).nth(dynamic(second))], self.first_of(second))
            }
            Op::VectorInsertDynamic => {
                (inserted(all(first), dynamic(third), second), self.first_of(third))
            }
            Op::VectorShuffle => {
                let both = joined(&[first, second]);
                (instruction.args_from(2).iter().map(|&at| *both.get(at as usize)?).collect(), None)
            }
            Op::Phi => {
                let (block, decision) = self.control.came_from();
                (
                    all(instruction
                        .args()
                        .as_chunks()
                        .0
                        .iter()
                        .find(|[_, from]| *from == block)?[0]),
                    decision,
                )
            }
            Op::FunctionParameter => {
                let position = self
                    .module
                    .function_at(self.site)?
                    .parameters()
                    .position(|it| it == instruction)?;
                (all(self.control.call(self.module)?.arg(1 + position)), None)
            }
            Op::FunctionCall => (self.returned.clone().map(Some).collect(), None),
            _ => return None,
        })
    }

    fn compute(&mut self, instruction: &Instruction, values: &[Value]) {
        const MOST_OPERANDS: usize = 40;
        let mut inputs: SmallVec<[Nodes; 4]> = SmallVec::new();
        instruction.for_each_use(|id| inputs.extend(self.values.get(&id).cloned()));
        let is_constant = instruction.op().is_constant() && inputs.is_empty();
        let is_apart = !mixes_components(instruction)
            && inputs.iter().all(|it| it.len() == values.len() || it.len() == 1);
        for (at, &value) in values.iter().enumerate() {
            let operands = match is_apart {
                true => {
                    inputs.iter().filter_map(|it| it.clone().nth(at.min(it.len() - 1))).collect()
                }
                false => inputs.iter().flat_map(Clone::clone).take(MOST_OPERANDS).collect(),
            };
            self.push(if is_constant { Role::Constant } else { Role::Computed }, value, operands);
        }
    }
}

/// Whether a component of the result may depend on other components of same-sized operands.
fn mixes_components(instruction: &Instruction) -> bool {
    use GlslStd450Op::*;
    let mixing = [Normalize, Cross, Reflect, Refract, FaceForward, MatrixInverse];
    let is_image = instruction.is_within(Op::SampledImage, Op::ImageQuerySamples);
    is_image
        || matches!(instruction.op(), Op::MatrixTimesMatrix | Op::Transpose)
        || mixing.iter().any(|&it| instruction.extension() == Some((ExtSet::GLSL, it as u32)))
}
