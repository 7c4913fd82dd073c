//! Writes one straight-line entry point that reads or writes another shader's varyings.

use crate::ir::spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionModel, MemoryModel, Op, StorageClass,
};
use crate::ir::{Editor, Globals, Id, Instruction, Module, string_words, words};
use crate::workload::data::{Kind, Scalar};
use crate::workload::error::{Result, refused};
use crate::workload::reflect::{Varying, array_type, scalar_type};

/// A scalar within a variable, by the indices that lead to it.
pub type Leaf = (Vec<u32>, Scalar);

pub struct Assembler<'a> {
    pub editor: Editor<'a>,
    /// Of the shader whose varyings these are. `Varying::read` has bounded their types.
    source: &'a Globals,
    pub interface: Vec<Id>,
    capabilities: Vec<Capability>,
    code: Vec<Instruction>,
}

impl<'a> Assembler<'a> {
    pub fn new(target: &'a Module, source: &'a Globals) -> Self {
        Self {
            editor: Editor::new(target),
            source,
            interface: Vec::new(),
            capabilities: Vec::new(),
            code: Vec::new(),
        }
    }

    pub fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    pub fn declare(&mut self, op: Op, words: &[u32]) {
        self.editor.declare(Instruction::new(op, words));
    }

    pub fn compute(&mut self, op: Op, type_id: Id, operands: &[u32]) -> Id {
        self.editor.emit(&mut self.code, op, type_id, &words![operands])
    }

    pub fn scalar(&mut self, scalar: Scalar) -> Id {
        match (scalar.kind, scalar.bits) {
            (_, 16) => self.require(Capability::StorageInputOutput16),
            (Kind::Float, 64) => self.require(Capability::Float64),
            (_, 64) => self.require(Capability::Int64),
            _ => {}
        }
        match scalar.kind {
            Kind::Float => self.editor.intern(Op::TypeFloat, None, &words![u32::from(scalar.bits)]),
            kind => self.editor.intern(
                Op::TypeInt,
                None,
                &[scalar.bits.into(), (kind == Kind::Signed).into()],
            ),
        }
    }

    pub fn variable(&mut self, class: StorageClass, type_id: Id) -> Id {
        let pointer = self.editor.intern(Op::TypePointer, None, &words![class as u32, type_id]);
        let id = self.editor.fresh_id();
        self.declare(Op::Variable, &words![pointer, id, class as u32]);
        if self.editor.must_list(class) {
            self.interface.push(id);
        }
        id
    }

    pub fn built_in(&mut self, class: StorageClass, type_id: Id, built_in: BuiltIn) -> Id {
        let id = self.variable(class, type_id);
        self.declare(Op::Decorate, &words![id, Decoration::BuiltIn as u32, built_in as u32]);
        id
    }

    pub fn pointer(&mut self, class: StorageClass, variable: Id, indices: &[Id], to: Id) -> Id {
        if indices.is_empty() {
            return variable;
        }
        let pointer = self.editor.intern(Op::TypePointer, None, &words![class as u32, to]);
        self.compute(Op::AccessChain, pointer, &words![variable, indices])
    }

    pub fn indices(&mut self, path: &[u32]) -> Vec<Id> {
        path.iter().map(|&index| self.editor.uint(index)).collect()
    }

    pub fn store(&mut self, pointer: Id, value: Id) {
        self.code.push(Instruction::new(Op::Store, &words![pointer, value]));
    }

    /// The type of a varying, or of one element if it is an array of vertices.
    fn type_of(&self, varying: &Varying) -> Id {
        let whole = varying.variable.type_id;
        varying.length.and(array_type(self.source, whole)).map_or(whole, |array| array.id(0))
    }

    /// Declares the other end of a varying: an output for an input, and for an output an input that
    /// is an array of one vertex.
    pub fn counterpart(&mut self, varying: &Varying) -> Id {
        let type_id = self.mirror(self.type_of(varying));
        let id = if varying.is_output {
            let one = self.editor.uint(1);
            let array = self.editor.intern(Op::TypeArray, None, &words![type_id, one]);
            self.variable(StorageClass::Input, array)
        } else {
            self.variable(StorageClass::Output, type_id)
        };
        self.copy_placement(varying.variable.id, id);
        id
    }

    fn copy_placement(&mut self, from: Id, to: Id) {
        use Decoration::*;
        for decorated in self.source.decorations(from) {
            if let Some(Location | Component | Block | BuiltIn) =
                Decoration::from_u32(decorated.decoration)
            {
                let op = if decorated.member.is_some() { Op::MemberDecorate } else { Op::Decorate };
                self.declare(
                    op,
                    &words![to, decorated.member, decorated.decoration, decorated.parameters],
                );
            }
        }
    }

    /// The types of a composite's parts; none for a scalar.
    fn parts(&self, type_id: Id) -> Vec<Id> {
        let Some(definition) = self.source.definition(type_id) else { return Vec::new() };
        let count = match definition.op() {
            Op::TypeStruct => return definition.ids().to_vec(),
            Op::TypeVector | Op::TypeMatrix => definition.arg(1).into(),
            Op::TypeArray => self.source.evaluate(definition.id(1)).unwrap_or(0),
            _ => 0,
        };
        vec![definition.id(0); count as usize]
    }

    fn mirror(&mut self, type_id: Id) -> Id {
        let (op, parts) = (self.source.op_of(type_id), self.parts(type_id));
        let count = parts.len() as u32;
        match (op, parts.first()) {
            (Op::TypeStruct, _) => {
                let members: Vec<_> = parts.into_iter().map(|part| self.mirror(part)).collect();
                let id = self.editor.fresh_id();
                self.declare(op, &words![id, members]);
                self.copy_placement(type_id, id);
                id
            }
            (_, Some(&part)) => {
                let part = self.mirror(part);
                let length =
                    if op == Op::TypeArray { self.editor.uint(count).word() } else { count };
                self.editor.intern(op, None, &words![part, length])
            }
            (_, None) => self.scalar(scalar_type(self.source, type_id).unwrap_or(Scalar::WORD)),
        }
    }

    /// In the order of a wire's cells.
    pub fn leaves(&self, varying: &Varying) -> Vec<Leaf> {
        let (mut leaves, mut pending) = (Vec::new(), vec![(Vec::new(), self.type_of(varying))]);
        while let Some((path, type_id)) = pending.pop() {
            let parts = self.parts(type_id).into_iter().enumerate().rev();
            pending
                .extend(parts.map(|(index, part)| ([&path[..], &[index as u32]].concat(), part)));
            leaves.extend(scalar_type(self.source, type_id).map(|scalar| (path, scalar)));
        }
        leaves
    }

    pub fn void(&mut self) -> Id {
        self.editor.intern(Op::TypeVoid, None, &[])
    }

    /// Makes a function of the code so far.
    pub fn end_function(&mut self) -> Id {
        let void = self.void();
        let signature = self.editor.intern(Op::TypeFunction, None, &words![void]);
        let [function, label] = [(); 2].map(|()| self.editor.fresh_id());
        let head = [
            Instruction::new(Op::Function, &words![void, function, 0, signature]),
            Instruction::new(Op::Label, &words![label]),
        ];
        let tail = [Op::Return, Op::FunctionEnd].map(|op| Instruction::new(op, &[]));
        self.editor.add_function([&head[..], &self.code, &tail].concat());
        function
    }

    /// Completes an empty module, with the code as its entry point `main`, which it returns.
    pub fn end_entry_point(&mut self, model: ExecutionModel) -> Id {
        let main = self.end_function();
        self.require(Capability::Shader);
        for capability in std::mem::take(&mut self.capabilities) {
            self.declare(Op::Capability, &[capability as u32]);
        }
        self.declare(
            Op::MemoryModel,
            &[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32],
        );
        let words = words![model as u32, main, string_words("main"), self.interface];
        self.declare(Op::EntryPoint, &words);
        main
    }

    pub fn finish(self) -> Result<Module> {
        self.editor.finish().map_err(|error| refused(error.to_string()))
    }
}
