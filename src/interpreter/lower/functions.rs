//! Functions, blocks, calls and branches.

use std::rc::Rc;

use super::lowering::{Parameter, Signature};
use super::{Lowering, Result, malformed, refuse};
use crate::interpreter::program::{self, Action, Block, BlockNumber, Event, Position, Registers};
use crate::interpreter::value::{Site, mask};
use crate::ir::spirv::{Capability, Decoration, Op, StorageClass};
use crate::ir::{
    CallGraph, EntryPoint, Flow, Function, Globals, Id, IdMap, IdSet, Instruction, Module,
};
use crate::workload::{Kind, Scalar};

/// The function that is being lowered.
struct Body<'a> {
    function: u32,
    id: Id,
    code: &'a [Instruction],
    /// The position of `code` in the function.
    start: usize,
    flow: Flow,
    numbers: IdMap<BlockNumber>,
    /// For each phi, its site and the registers in which its block's predecessors leave its value.
    arriving: IdMap<(Site, Registers)>,
    /// For each block, the phis that it feeds and the values that it gives them.
    leaving: IdMap<Vec<(Id, Id)>>,
}

impl Body<'_> {
    fn position(&self, index: usize) -> Position {
        Position { function: Some(self.function), index: (self.start + index) as u32 }
    }
}

impl Lowering<'_> {
    pub(super) fn entry_point(&mut self, module: &Module, entry: &EntryPoint) -> Result<()> {
        let functions = called_functions(module, entry.function)?;
        let is_output = |id: &&Id| {
            self.globals.definition(**id).is_some_and(|it| it.arg(0) == StorageClass::Output as u32)
        };
        let mut used = IdSet::default();
        for instruction in functions.iter().flat_map(|(_, function)| function.code()) {
            if !instruction.is_non_semantic() {
                instruction.for_each_use(|id| used.extend(self.globals.definition(id).map(|_| id)));
            }
        }
        self.program.traits.has_square_quads = self.modes.has_square_quads;
        self.program.traits.indexes_by_subgroup = indexes_by_subgroup(self.globals);
        self.program.keeps_signs = self.modes.defaults.map(|it| it.keeps_specials);
        self.program.entry = entry.function;
        // Site 0 is the entry point itself.
        self.at(Position { function: functions.first().map(|it| it.0), index: 0 }, |_| Ok(()))?;
        self.declarations(
            &entry.interface.iter().filter(is_output).chain(&used).copied().collect(),
        )?;
        for port in &mut self.program.ports {
            port.is_used = used.contains(&port.id);
        }
        self.push(Action::Call(1), &[], &[]);
        self.push(Action::Return, &[], &[]);
        self.end_block(Block::default(), 0);
        self.end_function(0);
        for (number, &(position, function)) in (1..).zip(&functions) {
            self.at(Position { function: Some(position), index: 0 }, |it| {
                it.declare(number, function)
            })?;
        }
        for (position, function) in functions {
            self.function(position, function)?;
        }
        let traits = &mut self.program.traits;
        traits.may_stay_diverged = traits.subgroup_site.is_some() && !self.modes.reconverges;
        Ok(())
    }

    fn declare(&mut self, number: usize, function: &Function) -> Result<()> {
        let mut registers = |type_id: Id| {
            let count = self.scalars(type_id)?;
            self.spend(count).map(|()| self.fresh(count))
        };
        let result = registers(function.return_type())?;
        let mut parameters = Vec::new();
        for parameter in function.parameters() {
            let registers = registers(parameter.type_id())?;
            parameters.push(Parameter { registers, roots: Some(Vec::new()) });
        }
        self.signatures.insert(function.id(), Signature { number, parameters, result });
        Ok(())
    }

    fn end_block(&mut self, mut block: Block, first_op: usize) {
        self.writes.sort_unstable();
        self.writes.dedup();
        block.writes = std::mem::take(&mut self.writes);
        block.ops = first_op..self.program.ops.len();
        let reset = |op: &program::Op| match op.action {
            Action::Reset(variable) => self.program.variables[variable].registers.len(),
            _ => 0,
        };
        let cost: usize = self.program.ops[first_op..].iter().map(|op| op.cost() + reset(op)).sum();
        block.cost = cost.try_into().unwrap_or(u32::MAX);
        block.function = self.program.functions.len();
        self.program.blocks.push(block);
        self.forwarded.clear();
    }

    fn end_function(&mut self, first_block: usize) {
        let mut function = program::Function::default();
        function.blocks = first_block..self.program.blocks.len();
        self.program.functions.push(function);
    }

    fn function(&mut self, position: u32, function: &Function) -> Result<()> {
        let (code, start) = (function.body(), function.signature().len());
        let flow = Flow::of(code);
        self.at(Position { function: Some(position), index: 0 }, |_| {
            if flow.blocks.is_empty() {
                Err(refuse("calls to functions that have no body"))
            } else if flow.is_well_formed {
                Ok(())
            } else {
                Err(malformed("its blocks are malformed"))
            }
        })?;
        let reachable = flow.reachable(|_| false);
        let mut order = flow.structured_order();
        order.retain(|&block| reachable[block]);
        let first_block = self.program.blocks.len();
        let labels = order.iter().map(|&block| flow.blocks[block].label);
        let numbers = labels.zip(first_block as BlockNumber..).collect();
        let (arriving, leaving) = Default::default();
        let mut body = Body {
            function: position,
            id: function.id(),
            code,
            start,
            flow,
            numbers,
            arriving,
            leaving,
        };
        self.find_non_uniform(code);
        let mut first_op = self.program.ops.len();
        self.prepare(&mut body, function, &order)?;
        for block in order {
            let lowered = self.block(&body, block)?;
            self.end_block(lowered, first_op);
            first_op = self.program.ops.len();
        }
        self.end_function(first_block);
        Ok(())
    }

    /// Front ends put NonUniform anywhere between the index and the access.
    fn find_non_uniform(&mut self, code: &[Instruction]) {
        for instruction in code.iter().rev() {
            let Some(id) = instruction.result() else { continue };
            if self.globals.decoration(id, Decoration::NonUniform).is_some()
                || self.non_uniform.contains(&id)
            {
                self.non_uniform.insert(id);
                if !instruction.is_variable() {
                    instruction.for_each_use(|used| {
                        if self.globals.definition(used).is_none() {
                            self.non_uniform.insert(used);
                        }
                    });
                }
            }
        }
    }

    /// Defines the parameters, and gives the phis their registers.
    fn prepare(&mut self, body: &mut Body<'_>, function: &Function, order: &[usize]) -> Result<()> {
        let parameters =
            (0..).zip(function.signature()).filter(|(_, it)| it.is(Op::FunctionParameter));
        for (number, (index, instruction)) in parameters.enumerate() {
            let Some(parameter) =
                self.signatures.get(&body.id).and_then(|it| it.parameters.get(number))
            else {
                break;
            };
            let (registers, id) = (parameter.registers.clone(), instruction.result_id());
            self.roots.extend(parameter.roots.as_deref().map(|roots| (id, Rc::from(roots))));
            // Its caller's decorations are out of sight.
            self.non_uniform.insert(id);
            self.at(Position { function: Some(body.function), index }, |it| {
                it.define(instruction, &registers)?;
                it.trace(instruction)
            })?;
        }
        let code = order.iter().flat_map(|&block| body.flow.blocks[block].code.clone());
        for index in code.filter(|&index| body.code[index].is(Op::Phi)) {
            let phi = &body.code[index];
            let site = self.new_site(body.position(index));
            let (id, count) = (phi.result_id(), self.scalars(phi.type_id())?);
            self.spend(count)?;
            body.arriving.insert(id, (site, self.fresh(count)));
            for &[value, from] in phi.ids().as_chunks().0 {
                body.leaving.entry(from).or_default().push((id, value));
            }
        }
        Ok(())
    }

    fn block(&mut self, body: &Body<'_>, number: usize) -> Result<Block> {
        let own = &body.flow.blocks[number];
        let mut block = Block::default();
        block.label = own.label;
        block.successors =
            own.successors.iter().map(|&to| body.numbers[&body.flow.blocks[to].label]).collect();
        for index in own.code.clone() {
            let instruction = &body.code[index];
            if instruction.is_non_semantic() {
                continue;
            }
            block.steps += 1;
            self.at(body.position(index), |it| {
                if instruction.is_terminator() {
                    it.trace(instruction)?;
                    return it.terminator(body, own.label, instruction);
                }
                match instruction.op() {
                    Op::Label | Op::SelectionMerge | Op::LoopMerge => Ok(()),
                    Op::Phi => {
                        let (site, arriving) = &body.arriving[&instruction.result_id()];
                        it.site = *site;
                        let copies = it.emit(Action::Copy, arriving.len(), arriving);
                        it.define(instruction, &copies)
                    }
                    Op::FunctionCall => it.call(instruction),
                    Op::MemoryBarrier if !leads_to_barrier(&body.code[index..]) => {
                        it.lone_fence(instruction)
                    }
                    _ => it.instruction(instruction),
                }?;
                it.trace(instruction)
            })?;
            // A loop is known by its merge instruction.
            if block.site == 0 || instruction.is(Op::LoopMerge) {
                block.site = self.site;
            }
        }
        Ok(block)
    }

    fn call(&mut self, instruction: &Instruction) -> Result<()> {
        let (callee, arguments) = (instruction.id(0), instruction.ids_from(1));
        let mut signature = self.signatures.remove(&callee).ok_or_else(|| self.missing(callee))?;
        if arguments.len() != signature.parameters.len() {
            return Err(malformed("it has the wrong number of arguments"));
        }
        for (parameter, &argument) in signature.parameters.iter_mut().zip(arguments) {
            let value = self.sized(argument, parameter.registers.len())?;
            self.spend(value.len())?;
            self.push(Action::Copy, &parameter.registers, &value);
            match (&mut parameter.roots, self.roots.get(&argument)) {
                (Some(all), Some(own)) if all.len() < 4096 => all.extend(own.iter()),
                _ => parameter.roots = None,
            }
        }
        self.push(Action::Call(signature.number), &[], &[]);
        self.forwarded.clear();
        let result = match signature.result.len() {
            0 => Registers::new(),
            count => self.emit(Action::Copy, count, &signature.result),
        };
        self.signatures.insert(callee, signature);
        self.define(instruction, &result)
    }

    fn terminator(&mut self, body: &Body<'_>, label: Id, instruction: &Instruction) -> Result<()> {
        // A phi reads these only on entering its block, so those of every successor can be set.
        for &(phi, value) in body.leaving.get(&label).into_iter().flatten() {
            let (site, arriving) = &body.arriving[&phi];
            // If the value is undefined, it is the phi that takes it, and not this branch.
            let branch = std::mem::replace(&mut self.site, *site);
            let value = self.sized(value, arriving.len())?;
            self.site = branch;
            self.spend(value.len())?;
            self.push(Action::Copy, arriving, &value);
        }
        let block = |label: Id| {
            body.numbers.get(&label).copied().ok_or_else(|| malformed("it names no block"))
        };
        let first = instruction.id(0);
        let (action, operand) = match instruction.op() {
            Op::Branch => (Action::Jump(block(first)?), None),
            Op::BranchConditional => (
                Action::Branch(block(instruction.id(1))?, block(instruction.id(2))?),
                Some(self.scalar(first)?),
            ),
            Op::Switch => {
                let bits = self.width_of(first)?;
                let cases = instruction
                    .args_from(2)
                    .chunks_exact(if bits == 64 { 3 } else { 2 })
                    .map(|case| {
                        let value = if let &[low, high, _] = case {
                            u64::from(high) << 32 | u64::from(low)
                        } else {
                            case[0].into()
                        };
                        Ok((value & mask(bits), block(Id(case[case.len() - 1]))?))
                    });
                let mut cases = cases.collect::<Result<Box<[_]>>>()?;
                cases.sort_unstable();
                let selector = Scalar { kind: Kind::Unsigned, bits };
                (
                    Action::Switch(selector, block(instruction.id(1))?, cases),
                    Some(self.scalar(first)?),
                )
            }
            Op::Return => (Action::Return, None),
            Op::ReturnValue => {
                let result =
                    self.signatures.get(&body.id).map(|it| it.result.clone()).unwrap_or_default();
                let value = self.sized(first, result.len())?;
                self.spend(value.len())?;
                self.push(Action::Copy, &result, &value);
                (Action::Return, None)
            }
            Op::Kill | Op::TerminateInvocation => (Action::Kill, None),
            Op::Unreachable => (Action::Unreachable, None),
            Op::EmitMeshTasksEXT => {
                let counts = [
                    self.word(first)?,
                    self.word(instruction.id(1))?,
                    self.word(instruction.id(2))?,
                ];
                self.push(Action::Pause(Event::EmitMeshTasks), &[], &counts);
                (Action::Kill, None)
            }
            _ => return Err(refuse(instruction.name())),
        };
        self.push(action, &[], operand.as_slice());
        Ok(())
    }
}

/// A shader that never asks about subgroups cannot know which invocations share one.
fn indexes_by_subgroup(globals: &Globals) -> bool {
    use Capability::*;
    let declares = |first: Capability, last: Capability| {
        globals.capabilities().any(|it| (first as u32..=last as u32).contains(&it))
    };
    declares(UniformBufferArrayNonUniformIndexing, StorageTexelBufferArrayNonUniformIndexing)
        && declares(GroupNonUniform, GroupNonUniformQuad)
}

fn leads_to_barrier(code: &[Instruction]) -> bool {
    let next = code.iter().find(|it| !it.is(Op::MemoryBarrier) && !it.is_non_semantic());
    next.is_some_and(|it| it.is(Op::ControlBarrier))
}

/// With their positions in the module, the entry point first and callers before callees.
fn called_functions(module: &Module, entry: Id) -> Result<Vec<(u32, &Function)>> {
    let graph = CallGraph::of(module);
    let (order, recursive) = graph.bottom_up();
    let called = graph.reachable([entry]);
    if called.iter().any(|id| recursive.contains(id)) {
        return Err(refuse("recursion, which Vulkan forbids"));
    }
    let mut seen = IdSet::default();
    let order = std::iter::once(entry).chain(order.into_iter().rev());
    let order = order.filter(|&id| called.contains(&id) && seen.insert(id));
    let functions = order.map(|id| {
        let position =
            graph.position(id).ok_or_else(|| malformed(format!("%{id} is no function")))?;
        Ok((position as u32, &*module.functions[position]))
    });
    functions.collect()
}
