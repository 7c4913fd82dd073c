//! Code that takes a value apart into 32-bit words, and puts it together again.
//!
//! A Boolean or a narrow number takes one word, and a 64-bit number two, the low one first. A half
//! is held as a float, since a module may be unable to do anything with it but convert it. What is
//! neither a Boolean nor a number takes no word.

use crate::ir::spirv::Op;
use crate::ir::{Editor, Globals, Id, Instruction, ScalarKind, Words, words};

/// How many words one scalar takes.
pub fn words_of(kind: ScalarKind) -> usize {
    match kind {
        ScalarKind::Opaque => 0,
        ScalarKind::Integer { width: 33.., .. } | ScalarKind::Float { width: 33.. } => 2,
        _ => 1,
    }
}

pub fn word_count(globals: &Globals, type_id: Id) -> usize {
    globals.scalars(type_id).iter().map(|scalar| words_of(scalar.kind)).sum()
}

/// The bits of a scalar that starts at the first of some words.
pub fn scalar_from_words(kind: ScalarKind, words: &[u32]) -> u64 {
    let word = |position: usize| u64::from(words.get(position).copied().unwrap_or(0));
    match kind {
        ScalarKind::Opaque => 0,
        ScalarKind::Float { width: 16 } => {
            half::f16::from_f32(f32::from_bits(word(0) as u32)).to_bits().into()
        }
        ScalarKind::Integer { width: width @ ..32, .. } => word(0) & ((1 << width) - 1),
        _ if words_of(kind) == 2 => word(1) << 32 | word(0),
        _ => word(0),
    }
}

/// Appends instructions to a function's code. It knows only the types of the editor's input.
pub struct Emitter<'a> {
    pub editor: Editor<'a>,
    pub code: Vec<Instruction>,
    pub uint: Id,
    pub boolean: Id,
    pub void: Id,
}

impl<'a> Emitter<'a> {
    pub fn new(mut editor: Editor<'a>) -> Self {
        let uint = editor.uint_type(32);
        let boolean = editor.intern(Op::TypeBool, None, &[]);
        let void = editor.intern(Op::TypeVoid, None, &[]);
        Self { editor, code: Vec::new(), uint, boolean, void }
    }

    pub fn emit(&mut self, op: Op, type_id: Id, operands: &[u32]) -> Id {
        self.editor.emit(&mut self.code, op, type_id, operands)
    }

    /// For an instruction that has no result type.
    pub fn push(&mut self, op: Op, words: &[u32]) {
        self.code.push(Instruction::new(op, words));
    }

    /// An operation that gives a word.
    pub fn word(&mut self, op: Op, operands: &[u32]) -> Id {
        self.emit(op, self.uint, &words![operands])
    }

    /// An operation on a word and a constant that gives a word.
    pub fn with_constant(&mut self, op: Op, value: Id, constant: u32) -> Id {
        let constant = self.editor.uint(constant);
        self.word(op, &words![value, constant])
    }

    /// An operation that gives a Boolean.
    pub fn test(&mut self, op: Op, operands: &[Id]) -> Id {
        self.emit(op, self.boolean, &words![operands])
    }

    pub fn vector_type(&mut self, component: Id, count: u32) -> Id {
        if count == 1 {
            return component;
        }
        self.editor.intern(Op::TypeVector, None, &words![component, count])
    }

    /// The type of each member, element, column or component. A scalar has none.
    fn parts(&self, type_id: Id) -> Vec<Id> {
        let globals = self.editor.globals;
        (0..).map_while(|index| Some(globals.scalar_offset(type_id, &[index])?.1)).collect()
    }

    /// For a narrow number or a vector of them: the conversion, the 32-bit component, and how many.
    /// Such a vector is converted whole, since a storage capability does not let it be taken apart.
    fn widening(&mut self, type_id: Id) -> Option<(Op, Id, u32)> {
        let globals = self.editor.globals;
        let definition = globals.definition(type_id)?;
        let (component, count) = match definition.op() {
            Op::TypeVector => (definition.id(0), definition.arg(1)),
            _ => (type_id, 1),
        };
        match globals.scalar_kind(component) {
            ScalarKind::Float { width: ..32 } => {
                Some((Op::FConvert, self.editor.intern(Op::TypeFloat, None, &words![32]), count))
            }
            ScalarKind::Integer { width: ..32, is_signed } => {
                Some((if is_signed { Op::SConvert } else { Op::UConvert }, self.uint, count))
            }
            _ => None,
        }
    }

    fn cast(&mut self, value: Id, from: Id, to: Id) -> Id {
        if from == to { value } else { self.emit(Op::Bitcast, to, &words![value]) }
    }

    fn components(&mut self, vector: Id, component: Id, count: u32) -> Vec<Id> {
        if count == 1 {
            return vec![vector];
        }
        (0..count)
            .map(|index| self.emit(Op::CompositeExtract, component, &words![vector, index]))
            .collect()
    }

    pub fn split(&mut self, value: Id, type_id: Id) -> Vec<Id> {
        let uint = self.uint;
        if let Some((conversion, wide, count)) = self.widening(type_id) {
            let wide_vector = self.vector_type(wide, count);
            let widened = self.emit(conversion, wide_vector, &words![value]);
            let components = self.components(widened, wide, count);
            return components.into_iter().map(|part| self.cast(part, wide, uint)).collect();
        }
        match self.editor.globals.scalar_kind(type_id) {
            ScalarKind::Opaque => {
                let mut words = Vec::new();
                for (index, part_type) in (0..).zip(self.parts(type_id)) {
                    if word_count(self.editor.globals, part_type) > 0 {
                        let part =
                            self.emit(Op::CompositeExtract, part_type, &words![value, index]);
                        words.extend(self.split(part, part_type));
                    }
                }
                words
            }
            ScalarKind::Bool => {
                let [yes, no] = [1, 0].map(|number| self.editor.uint(number));
                vec![self.word(Op::Select, &words![value, yes, no])]
            }
            kind if words_of(kind) == 2 => {
                let pair = self.vector_type(uint, 2);
                let halves = self.emit(Op::Bitcast, pair, &words![value]);
                self.components(halves, uint, 2)
            }
            _ => vec![self.cast(value, type_id, uint)],
        }
    }

    /// Makes a value from the words that `next` gives one after another.
    pub fn join(&mut self, type_id: Id, next: &mut impl FnMut() -> Id) -> Id {
        let uint = self.uint;
        if let Some((conversion, wide, count)) = self.widening(type_id) {
            let mut components = Vec::new();
            for _ in 0..count {
                let word = next();
                components.push(self.cast(word, uint, wide));
            }
            let wide_vector = self.vector_type(wide, count);
            let widened = match components[..] {
                [only] => only,
                _ => self.emit(Op::CompositeConstruct, wide_vector, components.as_words()),
            };
            return self.emit(conversion, type_id, &words![widened]);
        }
        match self.editor.globals.scalar_kind(type_id) {
            ScalarKind::Opaque => {
                let parts = self.parts(type_id).into_iter().map(|part| self.join(part, next));
                let parts = Vec::from_iter(parts);
                self.emit(Op::CompositeConstruct, type_id, parts.as_words())
            }
            ScalarKind::Bool => {
                let operands = [next(), self.editor.uint(0)];
                self.emit(Op::INotEqual, type_id, operands.as_words())
            }
            kind if words_of(kind) == 2 => {
                let (halves, pair) = ([next(), next()], self.vector_type(uint, 2));
                let both = self.emit(Op::CompositeConstruct, pair, halves.as_words());
                self.emit(Op::Bitcast, type_id, &words![both])
            }
            _ => {
                let word = next();
                self.cast(word, uint, type_id)
            }
        }
    }
}
