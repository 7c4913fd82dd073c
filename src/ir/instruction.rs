//! One instruction, holding the words that were read.

use std::hash::{Hash, Hasher};

use rspirv::grammar::OperandKind;
use rspirv::spirv::Op;
use smallvec::SmallVec;

use super::Id;
use super::grammar::{self, ExtSet, OP_ABORT_KHR, Syntax};
use super::words;

const HAS_TYPE: u8 = 1;
const HAS_RESULT: u8 = 2;
const ONLY_IDS: u8 = 4;
/// The bits from here up count the ids that come before any other operand.
const LEADING_IDS_SHIFT: u8 = 3;

/// Two instructions are equal when they encode to the same words.
#[derive(Debug)]
pub struct Instruction {
    words: SmallVec<[u32; 6]>,
    origin: Id,
    opcode: u16,
    shape: u8,
    /// What the operands' layout needs from elsewhere in the module, settled once on reading:
    /// the set of an `OpExtInst`, or the words per case literal of an `OpSwitch`.
    context: u8,
}

/// SmallVec's own `clone` goes word by word, and inlining is mostly cloning.
impl Clone for Instruction {
    fn clone(&self) -> Self {
        self.with_words(&self.words)
    }
}

impl Instruction {
    /// `words` are all that follow the opcode, result type and result first. It has no `origin`;
    /// `with_words` changes an instruction and keeps that.
    pub fn new(op: Op, words: &[u32]) -> Self {
        Self::from_opcode(op as u16, words)
    }

    pub(crate) fn branch(target: Id) -> Self {
        Self::new(Op::Branch, &words![target])
    }

    pub(super) fn from_opcode(opcode: u16, words: &[u32]) -> Self {
        let shape = grammar::core(opcode.into()).map_or(0, |syntax| {
            (u8::from(syntax.has(OperandKind::IdResultType)) * HAS_TYPE)
                | (u8::from(syntax.has(OperandKind::IdResult)) * HAS_RESULT)
                | (u8::from(syntax.only_ids) * ONLY_IDS)
                | (syntax.leading_ids << LEADING_IDS_SHIFT)
        });
        Self { words: SmallVec::from_slice(words), origin: Id::INVALID, opcode, shape, context: 1 }
    }

    pub(super) fn with_context(mut self, context: u8) -> Self {
        self.context = context;
        self
    }

    /// The same operation on other words.
    pub fn with_words(&self, words: &[u32]) -> Self {
        Self { words: SmallVec::from_slice(words), ..*self }
    }

    pub fn opcode(&self) -> u16 {
        self.opcode
    }

    /// An opcode that rspirv lacks reads as `Nop`, which nothing acts on.
    pub fn op(&self) -> Op {
        Op::from_u32(self.opcode.into()).unwrap_or(Op::Nop)
    }

    pub fn is(&self, op: Op) -> bool {
        self.opcode == op as u16
    }

    /// Such as `OpFAdd`, or `Pow` for an extended instruction.
    pub fn name(&self) -> String {
        match (self.extension(), self.syntax()) {
            (Some((set, number)), _) => set.syntax(number).map_or_else(
                || format!("extended instruction {number}"),
                |syntax| syntax.name.to_owned(),
            ),
            (None, Some(syntax)) => format!("Op{}", syntax.name),
            (None, None) => format!("opcode {}", self.opcode),
        }
    }

    pub(super) fn syntax(&self) -> Option<&'static Syntax> {
        grammar::core(self.opcode.into())
    }

    pub(super) fn has_only_ids(&self) -> bool {
        self.shape & ONLY_IDS != 0 || self.words.len() <= (self.shape >> LEADING_IDS_SHIFT).into()
    }

    pub(super) fn case_literal_words(&self) -> usize {
        self.context.into()
    }

    /// Every word after the opcode.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    pub fn words_mut(&mut self) -> &mut [u32] {
        &mut self.words
    }

    /// For an instruction that has only ids, such as a phi.
    pub fn words_as_ids_mut(&mut self) -> &mut [Id] {
        bytemuck::cast_slice_mut(&mut self.words)
    }

    /// For an instruction that has a result type and a result.
    pub fn set_result(&mut self, id: Id) {
        self.words[1] = id.word();
    }

    pub fn result_type(&self) -> Option<Id> {
        if self.shape & HAS_TYPE != 0 { self.words.first().copied().map(Id) } else { None }
    }

    pub fn result(&self) -> Option<Id> {
        let position = usize::from(self.shape & HAS_TYPE);
        if self.shape & HAS_RESULT != 0 { self.words.get(position).copied().map(Id) } else { None }
    }

    fn first_arg(&self) -> usize {
        (self.shape & (HAS_TYPE | HAS_RESULT)).count_ones() as usize
    }

    /// The words after the result type and the result.
    pub fn args(&self) -> &[u32] {
        self.args_from(0)
    }

    pub fn args_from(&self, index: usize) -> &[u32] {
        self.words.get(self.first_arg() + index..).unwrap_or_default()
    }

    /// One of [`Self::args`], or 0 if the instruction is too short.
    pub fn arg(&self, index: usize) -> u32 {
        self.words.get(self.first_arg() + index).copied().unwrap_or(0)
    }

    /// One of [`Self::args`] that is an id.
    pub fn id(&self, index: usize) -> Id {
        Id(self.arg(index))
    }

    /// The arguments, for an instruction that has only ids.
    pub fn ids(&self) -> &[Id] {
        self.ids_from(0)
    }

    pub fn ids_from(&self, index: usize) -> &[Id] {
        Id::slice(self.args_from(index))
    }

    /// The result of an instruction that is known to have one.
    pub fn result_id(&self) -> Id {
        self.result().unwrap_or(Id::INVALID)
    }

    /// The result type of an instruction that is known to have one.
    pub fn type_id(&self) -> Id {
        self.result_type().unwrap_or(Id::INVALID)
    }

    pub fn set_id(&mut self, index: usize, id: Id) {
        self.set_arg(index, id.word());
    }

    pub fn set_arg(&mut self, index: usize, word: u32) {
        let position = self.first_arg() + index;
        if let Some(slot) = self.words.get_mut(position) {
            *slot = word;
        }
    }

    /// The literal string that starts at an argument, and the index of the argument after it.
    /// The text is the module's own: escape it before it reaches a terminal.
    pub fn string_arg(&self, index: usize) -> (String, usize) {
        let bytes = string_bytes(self.args_from(index));
        (String::from_utf8_lossy(&bytes).into_owned(), index + bytes.len() / 4 + 1)
    }

    /// The function that this instruction was inlined from. It is not part of the encoding.
    pub fn origin(&self) -> Option<Id> {
        (self.origin != Id::INVALID).then_some(self.origin)
    }

    /// Records where inlined code came from; code inlined twice keeps its first origin.
    pub fn inlined_from(mut self, function: Id) -> Self {
        self.origin = self.origin().unwrap_or(function);
        self
    }

    /// The set and number of an extended instruction.
    pub fn extension(&self) -> Option<(ExtSet, u32)> {
        (self.is(Op::ExtInst) || self.is(Op::ExtInstWithForwardRefsKHR))
            .then(|| (ExtSet(self.context), self.arg(1)))
    }

    /// Whether this is a line marker, debug info or a non-semantic extended instruction.
    pub fn is_non_semantic(&self) -> bool {
        self.is_line()
            || self.extension().is_some_and(|(set, _)| set.is_debug_info() || set.is_non_semantic())
    }

    pub fn is_line(&self) -> bool {
        self.is(Op::Line) || self.is(Op::NoLine)
    }

    pub fn is_variable(&self) -> bool {
        self.is(Op::Variable) || self.is(Op::UntypedVariableKHR)
    }

    /// `OpLoad`, or the load of a cooperative matrix.
    pub fn is_load(&self) -> bool {
        self.is(Op::Load) || self.is(Op::CooperativeMatrixLoadKHR)
    }

    /// `OpStore`, or the store of a cooperative matrix. Both take a pointer and then a value.
    pub fn is_store(&self) -> bool {
        self.is(Op::Store) || self.is(Op::CooperativeMatrixStoreKHR)
    }

    pub fn is_atomic(&self) -> bool {
        self.is_within(Op::AtomicLoad, Op::AtomicXor)
            || [Op::AtomicFAddEXT, Op::AtomicFMinEXT, Op::AtomicFMaxEXT]
                .into_iter()
                .any(|op| self.is(op))
    }

    pub fn is_chain(&self) -> bool {
        self.is(Op::AccessChain) || self.is(Op::InBoundsAccessChain)
    }

    pub fn is_merge(&self) -> bool {
        self.is(Op::SelectionMerge) || self.is(Op::LoopMerge)
    }

    pub fn is_return(&self) -> bool {
        self.is(Op::Return) || self.is(Op::ReturnValue)
    }

    /// Whether this ends the whole invocation, as `OpKill` does. `OpUnreachable` does not count.
    pub fn ends_invocation(&self) -> bool {
        self.opcode == OP_ABORT_KHR
            || [
                Op::Kill,
                Op::TerminateInvocation,
                Op::TerminateRayKHR,
                Op::IgnoreIntersectionKHR,
                Op::EmitMeshTasksEXT,
            ]
            .into_iter()
            .any(|op| self.is(op))
    }

    pub fn is_terminator(&self) -> bool {
        self.is_within(Op::Branch, Op::Unreachable) || self.ends_invocation()
    }

    /// The specification numbers most families of instructions consecutively.
    pub fn is_within(&self, first: Op, last: Op) -> bool {
        (first as u16..=last as u16).contains(&self.opcode)
    }

    /// The id that a name or a decoration is attached to.
    pub fn annotated_id(&self) -> Option<Id> {
        use Op::*;
        matches!(
            self.op(),
            Name | MemberName
                | Decorate
                | DecorateId
                | DecorateString
                | MemberDecorate
                | MemberDecorateString
                | MemberDecorateIdEXT
        )
        .then(|| self.id(0))
    }

    /// The instruction's first word. Longer instructions than it can describe are never built.
    pub fn first_word(&self) -> u32 {
        ((self.words.len() as u32 + 1) << 16) | u32::from(self.opcode)
    }
}

impl PartialEq for Instruction {
    fn eq(&self, other: &Self) -> bool {
        self.opcode == other.opcode && self.words == other.words
    }
}

impl Eq for Instruction {}

impl Hash for Instruction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.opcode, self.words.as_slice()).hash(state);
    }
}

/// A literal string's bytes, without the terminator.
pub fn string_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect()
}

/// A literal string's encoding, terminator included.
pub fn string_words(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((text.len() / 4 + 1) * 4, 0);
    bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
}
