//! What each instruction of a module's functions needs: values, memory, branches and calls.

use std::collections::BTreeSet;

use smallvec::SmallVec;

use super::blocks::{enclosing_headers, flow_of};
use super::memory::{Memory, Region};
use crate::ir::spirv::Op;
use crate::ir::{CallGraph, Id, IdMap, Index, Instruction, Module, Site};

/// An instruction, numbered through all functions in file order.
pub type Node = usize;
type Edges = SmallVec<[Node; 3]>;

pub struct Dependence<'a> {
    pub instructions: Vec<(Site, &'a Instruction)>,
    nodes: IdMap<Node>,
    /// Operands; and for a phi, a parameter or a call, what decides or supplies its value.
    inputs: Vec<Edges>,
    /// The branches that decide whether it runs.
    controls: Vec<Edges>,
    reads: Vec<SmallVec<[Region; 1]>>,
    writes: Vec<bool>,
    writers: Vec<Vec<Node>>,
    /// The calls of each function, by its position.
    callers: Vec<Vec<Node>>,
    memory: Memory,
    /// The `OpFunction` of all that can be entered from outside.
    entries: Vec<Node>,
}

impl<'a> Dependence<'a> {
    pub fn of(module: &'a Module) -> Self {
        let (graph, index) = (CallGraph::of(module), Index::of(module));
        let instructions: Vec<_> = module.sites().filter(|(it, _)| it.function.is_some()).collect();
        let defined = instructions.iter().enumerate();
        let nodes: IdMap<Node> =
            defined.filter_map(|(at, (_, it))| Some((it.result()?, at))).collect();
        let (count, memory) = (instructions.len(), Memory::of(module, &index, &graph));
        let mut this = Self {
            entries: graph.roots().iter().filter_map(|id| nodes.get(id).copied()).collect(),
            instructions,
            nodes,
            inputs: vec![Edges::new(); count],
            controls: vec![Edges::new(); count],
            reads: vec![SmallVec::new(); count],
            writes: vec![false; count],
            writers: vec![Vec::new(); memory.count],
            callers: vec![Vec::new(); module.functions.len()],
            memory,
        };
        (0..count).for_each(|node| this.add_operands(node, &graph));
        let mut start = 0;
        for function in &module.functions {
            this.add_control_flow(start, function.code());
            start += function.code().len();
        }
        this
    }

    fn add_operands(&mut self, node: Node, graph: &CallGraph) {
        let instruction = self.instructions[node].1;
        instruction.for_each_possible_use(|id| {
            let definition =
                self.nodes.get(&id).filter(|&&it| !self.instructions[it].1.is(Op::Label));
            self.inputs[node].extend(definition.copied());
        });
        let mut access = self.memory.access(instruction);
        if instruction.is(Op::FunctionCall) {
            let callee = graph.function(instruction.id(0)).filter(|it| it.has_body());
            if callee.is_none() {
                access.writes.push(self.memory.outside);
            }
            if let Some(it) = graph.position(instruction.id(0)) {
                self.callers[it].push(node);
            }
            let parameters = callee.into_iter().flat_map(|it| it.parameters());
            for (parameter, argument) in parameters.zip(instruction.ids_from(1)) {
                if let Some(parameter) = parameter.result().and_then(|id| self.node(id)) {
                    self.inputs[parameter].extend(self.nodes.get(argument).copied());
                }
            }
        }
        self.writes[node] = !access.writes.is_empty();
        for region in access.writes {
            self.writers[region].push(node);
        }
        self.reads[node] = access.reads.into();
    }

    fn add_control_flow(&mut self, start: Node, code: &[Instruction]) {
        let flow = flow_of(code);
        let headers = enclosing_headers(&flow);
        let end_of = |block: usize| start + flow.blocks[block].code.end - 1;
        for (index, block) in flow.blocks.iter().enumerate() {
            let (end, outer) = (end_of(index), headers[index].map(end_of));
            // The code of a loop's header runs in every round.
            let control = if block.continue_target.is_some() { Some(end) } else { outer };
            for at in block.code.clone() {
                self.controls[start + at].extend(if start + at == end { outer } else { control });
                if code[at].is(Op::Phi) {
                    self.inputs[start + at].extend(block.predecessors.iter().map(|&it| end_of(it)));
                }
            }
            if code[end - start].is_return() {
                self.inputs[start].push(end);
            } else if block.merge.is_none() && block.successors.len() > 1 {
                self.controls[outer.unwrap_or(start)].push(end);
            }
            // A construct that stays keeps its breaks and its continues.
            for target in block.merge.into_iter().chain(block.continue_target) {
                let from = if target == index {
                    [].iter()
                } else {
                    flow.blocks[target].predecessors.iter()
                };
                self.controls[end].extend(from.map(|&it| end_of(it)));
            }
        }
    }

    pub fn node(&self, id: Id) -> Option<Node> {
        self.nodes.get(&id).copied()
    }

    pub fn inputs(&self, node: Node) -> &[Node] {
        &self.inputs[node]
    }

    pub fn controls(&self, node: Node) -> &[Node] {
        &self.controls[node]
    }

    /// The instructions that may have written what this one reads, in file order for each operand.
    pub fn sources(&self, node: Node) -> impl Iterator<Item = &[Node]> {
        self.reads[node].iter().map(|&region| self.writers[region].as_slice())
    }

    /// The instructions that write a variable.
    pub fn writers_of(&self, variable: Id) -> &[Node] {
        self.memory.region(variable).map_or(&[], |region| &self.writers[region])
    }

    /// The instructions whose work can be seen from outside the shader.
    pub fn effects(&self) -> Vec<Node> {
        let all = self.memory.visible.iter().flat_map(|&region| &self.writers[region]);
        BTreeSet::from_iter(all.copied()).into_iter().collect()
    }

    pub fn writes(&self, node: Node) -> bool {
        self.writes[node]
    }

    pub fn entries(&self) -> &[Node] {
        &self.entries
    }

    /// Marks some instructions, and all that they need. A root needs the calls that lead to it.
    pub fn slice(&self, roots: impl IntoIterator<Item = Node>) -> Vec<bool> {
        let mut is_needed = vec![false; self.instructions.len()];
        let mut is_read = vec![false; self.writers.len()];
        let mut is_called = vec![false; self.callers.len()];
        let mut pending: Vec<(Node, bool)> = roots.into_iter().map(|it| (it, true)).collect();
        while let Some((node, needs_calls)) = pending.pop() {
            let function = self.instructions[node].0.function.unwrap_or(0) as usize;
            if needs_calls && !std::mem::replace(&mut is_called[function], true) {
                pending.extend(self.callers[function].iter().map(|&call| (call, true)));
            }
            if std::mem::replace(&mut is_needed[node], true) {
                continue;
            }
            let needs = self.inputs[node].iter().chain(&self.controls[node]);
            pending.extend(needs.map(|&it| (it, false)));
            for &region in &self.reads[node] {
                if !std::mem::replace(&mut is_read[region], true) {
                    pending.extend(self.writers[region].iter().map(|&it| (it, true)));
                }
            }
        }
        is_needed
    }
}
