//! `narrow-vectors`: vector types keep only some of their components.

use super::constants::components;
use super::members::{reselect, selections};
use super::rewriter::{Result, Rewriter, refuse};
use crate::ir::spirv::Op;
use crate::ir::{Id, IdSet, Instruction, Words, words};

struct Narrowing<'a, 'm> {
    rewriter: &'a mut Rewriter<'m>,
    types: IdSet,
    kept: &'a [u32],
}

/// With one component they become scalars. A use of a lost component gets the first that is kept.
pub fn narrow(rewriter: &mut Rewriter, types: &[Id], kept: &[u32]) -> Result<()> {
    for &id in types {
        let vector = rewriter.find(id)?.1;
        let has_all = vector.is(Op::TypeVector) && kept.iter().all(|&it| it < vector.arg(1));
        if !has_all || kept.is_empty() || kept.len() >= vector.arg(1) as usize {
            return refuse(format!(
                "%{id} is not a vector type that has those components and more"
            ));
        }
    }
    let mut narrowing = Narrowing { rewriter, types: types.iter().copied().collect(), kept };
    narrowing.declarations();
    for (position, function) in narrowing.rewriter.input.functions.iter().enumerate() {
        let mut code = Vec::new();
        for it in function.code().iter() {
            narrowing.instruction(it, &mut code);
        }
        narrowing.rewriter.code[position] = code;
    }
    Ok(())
}

impl Narrowing<'_, '_> {
    fn position(&self, component: u32) -> u32 {
        self.kept.iter().position(|&it| it == component).unwrap_or(0) as u32
    }

    fn is_narrowed(&self, value: Id) -> bool {
        self.types.contains(&self.rewriter.index.type_of(value))
    }

    fn declarations(&mut self) {
        let mut vectors: Vec<Instruction> = Vec::new();
        for (position, old) in self.rewriter.globals.instructions().iter().enumerate() {
            let Some(id) = old.result() else { continue };
            let mut new = old.clone();
            let is_listing = matches!(old.op(), Op::ConstantComposite | Op::SpecConstantComposite);
            let mut same = None;
            if old.is(Op::TypeVector) {
                self.types.contains(&id).then(|| new.set_arg(1, self.kept.len() as u32));
                // A vector type may be declared only once.
                let twin = vectors.iter().find(|it| it.args() == new.args());
                same = if new.arg(1) == 1 {
                    Some(old.id(0))
                } else {
                    twin.and_then(Instruction::result)
                };
                vectors.push(new.clone());
            } else if is_listing && self.is_narrowed(id) {
                let parts: Vec<Id> = self.kept.iter().map(|&it| old.id(it as usize)).collect();
                same = (parts.len() == 1).then(|| parts[0]);
                new = old.with_words(&words![old.words()[..2], parts]);
            }
            if let Some(same) = same {
                self.rewriter.substitute(id, same);
                self.rewriter.editor.remove(id);
            }
            let new = self.rewriter.with_substitutes(&new);
            self.rewriter.editor.set_global(position, vec![new]);
        }
    }

    /// One of the components that a value had.
    fn component(&mut self, value: Id, mut component: u32, code: &mut Vec<Instruction>) -> Id {
        let described = components(self.rewriter.globals, self.rewriter.index.type_of(value));
        let Some((scalar, mut count)) = described else { return value };
        if self.is_narrowed(value) {
            (component, count) = (self.position(component), self.kept.len() as u32);
        }
        let scalar = scalar.result_id();
        match count {
            1 => value,
            _ => self.rewriter.emit(code, Op::CompositeExtract, scalar, &words![value, component]),
        }
    }

    /// For an instruction that puts a vector together, where each of its components comes from.
    fn sources(&self, instruction: &Instruction) -> Option<Vec<(Id, u32)>> {
        let (globals, index) = (self.rewriter.globals, &self.rewriter.index);
        components(globals, instruction.result_type()?)?;
        let spread = |&value: &Id| {
            let count = components(globals, index.type_of(value)).map_or(1, |(_, count)| count);
            (0..count).map(move |component| (value, component))
        };
        let all = |values: &[Id]| Vec::from_iter(values.iter().flat_map(spread));
        let (operands, sources) = match instruction.op() {
            Op::CompositeConstruct => (instruction.ids(), all(instruction.ids())),
            Op::VectorShuffle => {
                let operands = instruction.ids().get(..2)?;
                let both = all(operands);
                let chosen = |&it: &u32| both.get(it as usize).copied().unwrap_or(both[0]);
                (operands, instruction.args_from(2).iter().map(chosen).collect())
            }
            Op::CompositeInsert => {
                let mut sources = all(&[instruction.id(1)]);
                *sources.get_mut(instruction.arg(2) as usize)? = (instruction.id(0), 0);
                (&[][..], sources)
            }
            _ => return None,
        };
        if self.is_narrowed(instruction.result()?) {
            return self.kept.iter().map(|&it| sources.get(it as usize).copied()).collect();
        }
        operands.iter().any(|&it| self.is_narrowed(it)).then_some(sources)
    }

    fn instruction(&mut self, old: &Instruction, code: &mut Vec<Instruction>) {
        let head = &old.words()[..old.words().len() - old.args().len()];
        let rebuilt = |op, args: &[u32]| Instruction::new(op, &words![head, args]);
        if let Some(sources) = self.sources(old) {
            let parts: Vec<Id> =
                sources.into_iter().map(|(it, at)| self.component(it, at, code)).collect();
            let op = if parts.len() == 1 { Op::CopyObject } else { Op::CompositeConstruct };
            return code.push(rebuilt(op, parts.as_words()));
        }
        let (mut new, is_scalar) = (old.clone(), self.kept.len() == 1);
        let last = selections(self.rewriter, old).pop();
        match (last.filter(|it| self.types.contains(&it.composite)), old.op()) {
            (Some(last), _) if is_scalar => {
                let args = &old.ids()[..last.argument];
                let selects_nothing =
                    args.len() == 1 && (old.is_chain() || old.is(Op::CompositeExtract));
                new =
                    rebuilt(if selects_nothing { Op::CopyObject } else { old.op() }, &words![args]);
            }
            (Some(last), _) => {
                reselect(
                    self.rewriter,
                    &mut new,
                    last.argument,
                    self.position(last.index.unwrap_or(0)),
                );
            }
            _ if !is_scalar || !self.is_narrowed(old.id(0)) => {}
            (None, Op::VectorTimesScalar | Op::Dot) => new = rebuilt(Op::FMul, old.args()),
            (None, Op::Any | Op::All | Op::VectorExtractDynamic) => {
                new = rebuilt(Op::CopyObject, &[old.arg(0)]);
            }
            _ => {}
        }
        code.push(new);
    }
}
