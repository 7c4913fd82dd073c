//! Keeps line markers and debug scopes true on both sides of an inlined call.

use crate::ir::debug_info::{INLINED_AT, Marker, NO_LINE, NO_SCOPE, OPERANDS};
use crate::ir::spirv::Op;
use crate::ir::{Editor, ExtSet, Id, IdMap, Instruction, words};

/// The markers in force at some point. Each ends with its block.
#[derive(Clone, Default)]
pub struct Position {
    line: Option<Instruction>,
    scope: Option<Instruction>,
    debug_line: Option<Instruction>,
}

impl Position {
    pub fn observe(&mut self, instruction: &Instruction) {
        match instruction.marker() {
            Some((kind, value)) => {
                let slot = match kind {
                    Marker::Line => &mut self.line,
                    Marker::DebugLine => &mut self.debug_line,
                    Marker::Scope => &mut self.scope,
                };
                *slot = value.map(|_| instruction.clone());
            }
            None if instruction.is(Op::Label) => *self = Self::default(),
            None => {}
        }
    }

    /// The markers that bring this position back, when `current` is in force.
    pub fn restate(&self, current: &Self, editor: &mut Editor) -> Vec<Instruction> {
        let mut markers = Vec::new();
        for (wanted, current, clear) in [
            (&self.scope, &current.scope, NO_SCOPE),
            (&self.debug_line, &current.debug_line, NO_LINE),
        ] {
            let (model, words) = match (wanted, current) {
                (Some(wanted), Some(current)) if wanted.args() == current.args() => continue,
                (Some(wanted), _) => (wanted, wanted.args().to_vec()),
                (None, Some(current)) => (current, vec![current.arg(0), clear]),
                (None, None) => continue,
            };
            let head = [model.type_id(), editor.fresh_id()];
            markers.push(model.with_words(&words![head, words]));
        }
        if self.line != current.line {
            markers.push(self.line.clone().unwrap_or_else(|| Instruction::new(Op::NoLine, &[])));
        }
        markers
    }
}

/// Adds one call to the `DebugInlinedAt` chains of the scopes in a copy.
pub struct InlinedAt<'a> {
    call: &'a Position,
    /// The new chain for each old one; 0 is the empty chain.
    chains: IdMap<Id>,
}

impl<'a> InlinedAt<'a> {
    pub fn new(call: &'a Position) -> Self {
        Self { call, chains: IdMap::default() }
    }

    /// A call outside any scope has no place to record, and leaves the scope as it is.
    pub fn extend(&mut self, scope: &mut Instruction, editor: &mut Editor) {
        let (Some(outer), Some(head)) = (&self.call.scope, scope.words().get(..2 + OPERANDS + 1))
        else {
            return;
        };
        let mut links = Vec::new();
        let mut next = scope.id(OPERANDS + 1);
        // Bounded, because an invalid module can make a chain circular.
        while !self.chains.contains_key(&next) && links.len() <= editor.globals.instructions().len()
        {
            let Some(link) =
                editor.globals.definition(next).filter(|it| it.debug_info() == Some(INLINED_AT))
            else {
                break;
            };
            links.push((next, link));
            next = link.id(OPERANDS + 2);
        }
        let mut chain = match self.chains.get(&next).or(self.chains.get(&Id::INVALID)) {
            Some(&known) => known,
            None => {
                let line = self.line_operand(outer, editor);
                let site = declare(outer, &words![line, outer.ids_from(OPERANDS)], editor);
                *self.chains.entry(Id::INVALID).or_insert(site)
            }
        };
        for (old, link) in links.into_iter().rev() {
            chain =
                declare(outer, &words![link.arg(OPERANDS), link.arg(OPERANDS + 1), chain], editor);
            self.chains.insert(old, chain);
        }
        *scope = scope.with_words(&words![head, chain]);
    }

    /// The shader set takes a constant where the others take a literal.
    fn line_operand(&self, scope: &Instruction, editor: &mut Editor) -> u32 {
        let literal = self.call.line.as_ref().map_or(0, |line| line.arg(1));
        match (&self.call.debug_line, scope.extension()) {
            (Some(line), _) => line.arg(OPERANDS + 1),
            (None, Some((ExtSet::SHADER_DEBUG, _))) => editor.uint(literal).word(),
            (None, _) => literal,
        }
    }
}

/// A `DebugInlinedAt` in the same set as `model`.
fn declare(model: &Instruction, operands: &[u32], editor: &mut Editor) -> Id {
    let id = editor.fresh_id();
    let head = words![model.type_id(), id, model.id(0), INLINED_AT];
    editor.declare(model.with_words(&words![head, operands[..operands.len().min(3)]]));
    id
}
