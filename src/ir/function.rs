//! A function: an immutable run of instructions, with what it refers to worked out once.

use std::sync::OnceLock;

use rspirv::spirv::{FunctionControl, Op};

use super::{Id, IdSet, Instruction};

/// One `OpFunctionCall`, known by its result id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    pub id: Id,
    pub callee: Id,
}

#[derive(Debug)]
pub struct Function {
    preamble: Vec<Instruction>,
    code: Vec<Instruction>,
    calls: Vec<Call>,
    indirect_references: Vec<Id>,
    highest_id: Id,
    defined_ids: OnceLock<IdSet>,
}

impl Function {
    /// `code` runs from `OpFunction` to `OpFunctionEnd`; `preamble` is whatever precedes it.
    pub fn new(preamble: Vec<Instruction>, code: Vec<Instruction>) -> Self {
        let mut calls = Vec::new();
        let mut indirect_references = Vec::new();
        for instruction in &code {
            if instruction.is(Op::FunctionCall) {
                calls.push(Call { id: instruction.result_id(), callee: instruction.id(0) });
            } else if may_name_a_function(instruction) {
                instruction.for_each_possible_use(|id| indirect_references.push(id));
            }
        }
        indirect_references.sort_unstable();
        indirect_references.dedup();
        let highest_id = preamble
            .iter()
            .chain(&code)
            .filter_map(Instruction::result)
            .max()
            .unwrap_or(Id::INVALID);
        Self {
            preamble,
            code,
            calls,
            indirect_references,
            highest_id,
            defined_ids: OnceLock::new(),
        }
    }

    pub fn with_code(&self, code: Vec<Instruction>) -> Self {
        Self::new(self.preamble.clone(), code)
    }

    /// The line markers and non-semantic instructions between the previous function and this one.
    pub fn preamble(&self) -> &[Instruction] {
        &self.preamble
    }

    pub fn code(&self) -> &[Instruction] {
        &self.code
    }

    pub fn id(&self) -> Id {
        self.code.first().and_then(Instruction::result).unwrap_or(Id::INVALID)
    }

    pub fn return_type(&self) -> Id {
        self.code.first().and_then(Instruction::result_type).unwrap_or(Id::INVALID)
    }

    pub fn control(&self) -> FunctionControl {
        FunctionControl::from_bits_retain(self.code.first().map_or(0, |it| it.arg(0)))
    }

    /// `OpFunction` and the parameters: all that comes before the first block.
    pub fn signature(&self) -> &[Instruction] {
        let end = self.code.iter().position(|it| it.is(Op::Label) || it.is(Op::FunctionEnd));
        &self.code[..end.unwrap_or(self.code.len())]
    }

    pub fn parameters(&self) -> impl Iterator<Item = &Instruction> {
        self.signature().iter().filter(|it| it.is(Op::FunctionParameter))
    }

    /// The blocks' instructions, from the first `OpLabel` up to `OpFunctionEnd`.
    pub fn body(&self) -> &[Instruction] {
        let rest = &self.code[self.signature().len()..];
        rest.split_last()
            .filter(|(last, _)| last.is(Op::FunctionEnd))
            .map_or(rest, |(_, body)| body)
    }

    pub fn has_body(&self) -> bool {
        !self.body().is_empty()
    }

    /// The calls that this function makes, in order.
    pub fn calls(&self) -> &[Call] {
        &self.calls
    }

    /// The callees, and a superset of the functions named otherwise, as a kernel to enqueue is.
    pub fn references(&self) -> impl Iterator<Item = Id> {
        self.calls.iter().map(|call| call.callee).chain(self.indirect_references.iter().copied())
    }

    pub fn highest_id(&self) -> Id {
        self.highest_id
    }

    /// Every id that the function defines, its own included.
    pub fn defined_ids(&self) -> &IdSet {
        self.defined_ids.get_or_init(|| self.code.iter().filter_map(Instruction::result).collect())
    }
}

/// In the core set only the device-side enqueue instructions take a function; extensions may.
fn may_name_a_function(instruction: &Instruction) -> bool {
    let opcode = instruction.opcode();
    (Op::EnqueueKernel as u16..=Op::GetKernelMaxNumSubgroups as u16).contains(&opcode)
        || opcode > Op::PtrDiff as u16 && !instruction.is_non_semantic()
}

impl PartialEq for Function {
    fn eq(&self, other: &Self) -> bool {
        self.code == other.code && self.preamble == other.preamble
    }
}

impl Eq for Function {}
