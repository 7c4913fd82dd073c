//! Declarations and code that a pass needs to have an entry point write a log: variables, a buffer
//! of words, and the coordinates of the invocation.

use super::words::Emitter;
use crate::ir::spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};
use crate::ir::{Editor, EntryPoint, Id, Instruction, Module, OutOfIds, Words, words};

/// Adds code to one entry point, and lists the variables that it declares for that.
pub struct EntryEditor<'a> {
    pub out: Emitter<'a>,
    pub entry: &'a EntryPoint,
    interface: Vec<Id>,
}

impl<'a> EntryEditor<'a> {
    pub fn new(module: &'a Module, entry: &'a EntryPoint) -> Self {
        Self { out: Emitter::new(Editor::new(module)), entry, interface: Vec::new() }
    }

    pub fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        let words = words![id, decoration as u32, operands];
        self.out.editor.declare(Instruction::new(Op::Decorate, &words));
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: Id) -> Id {
        self.out.editor.intern(Op::TypePointer, None, &words![class as u32, pointee])
    }

    pub fn variable(&mut self, class: StorageClass, type_id: Id, initial: Option<Id>) -> Id {
        let pointer = self.pointer_type(class, type_id);
        let editor = &mut self.out.editor;
        let id = editor.fresh_id();
        let words = words![pointer, id, class as u32, initial];
        editor.declare(Instruction::new(Op::Variable, &words));
        if editor.must_list(class) {
            self.interface.push(id);
        }
        id
    }

    /// A private word that starts at 0.
    pub fn private_word(&mut self) -> Id {
        let zero = self.out.editor.uint(0);
        self.variable(StorageClass::Private, self.out.uint, Some(zero))
    }

    /// Declares a block that holds an array of words, of a fixed length or of any.
    pub fn block_of_words(&mut self, decoration: Decoration, length: Option<u32>) -> Id {
        let Emitter { editor, uint, .. } = &mut self.out;
        let length = length.map(|length| editor.uint(length));
        let [array, block] = [(); 2].map(|()| editor.fresh_id());
        editor.declare(match length {
            Some(length) => Instruction::new(Op::TypeArray, &words![array, *uint, length]),
            None => Instruction::new(Op::TypeRuntimeArray, &words![array, *uint]),
        });
        editor.declare(Instruction::new(Op::TypeStruct, &words![block, array]));
        let offset = words![block, 0, Decoration::Offset as u32, 0];
        editor.declare(Instruction::new(Op::MemberDecorate, &offset));
        self.decorate(array, Decoration::ArrayStride, &[4]);
        self.decorate(block, decoration, &[]);
        block
    }

    fn buffer_class(&self) -> (StorageClass, Decoration) {
        if self.out.editor.input.version() >= (1, 3) {
            (StorageClass::StorageBuffer, Decoration::Block)
        } else {
            (StorageClass::Uniform, Decoration::BufferBlock)
        }
    }

    /// Declares a storage buffer of words in set 0.
    pub fn buffer(&mut self, binding: u32, length: Option<u32>) -> Id {
        let (class, decoration) = self.buffer_class();
        let block = self.block_of_words(decoration, length);
        let buffer = self.variable(class, block, None);
        self.decorate(buffer, Decoration::DescriptorSet, &[0]);
        self.decorate(buffer, Decoration::Binding, &[binding]);
        buffer
    }

    /// Points to a word of a [`Self::buffer`].
    pub fn word_in(&mut self, buffer: Id, index: Id) -> Id {
        let pointer = self.pointer_type(self.buffer_class().0, self.out.uint);
        let member = self.out.editor.uint(0);
        self.out.emit(Op::AccessChain, pointer, &words![buffer, member, index])
    }

    /// Loads the module's own variable for a built-in, or a new one, as a value of a given type.
    pub fn built_in(&mut self, built_in: BuiltIn, type_id: Id) -> Id {
        let globals = self.out.editor.globals;
        let own = self.entry.interface.iter().find_map(|&id| {
            let variable = globals.definition(id)?;
            let is_wanted = variable.arg(0) == StorageClass::Input as u32
                && globals.decoration(id, Decoration::BuiltIn) == Some(&[built_in as u32]);
            is_wanted.then_some((id, globals.pointee(variable.result_type()?)?))
        });
        let (variable, own_type) = own.unwrap_or_else(|| {
            let variable = self.variable(StorageClass::Input, type_id, None);
            self.decorate(variable, Decoration::BuiltIn, &[built_in as u32]);
            (variable, type_id)
        });
        let value = self.out.emit(Op::Load, own_type, &words![variable]);
        if own_type == type_id {
            value
        } else {
            self.out.emit(Op::Bitcast, type_id, &words![value])
        }
    }

    /// The words that name the running invocation: its pixel, its vertex and instance, its place
    /// in a patch or a primitive, or its global id. `None` for a stage that has no such name.
    pub fn coordinates(&mut self) -> Option<Vec<Id>> {
        use ExecutionModel::*;
        let uint = self.out.uint;
        let scalars: &[BuiltIn] = match ExecutionModel::from_u32(self.entry.model)? {
            GLCompute | MeshEXT | TaskEXT => {
                let triple = self.out.vector_type(uint, 3);
                let id = self.built_in(BuiltIn::GlobalInvocationId, triple);
                return Some(
                    [0, 1, 2]
                        .map(|axis| self.out.word(Op::CompositeExtract, &words![id, axis]))
                        .into(),
                );
            }
            Fragment => {
                let float = self.out.editor.intern(Op::TypeFloat, None, &words![32]);
                let vector = self.out.vector_type(float, 4);
                let position = self.built_in(BuiltIn::FragCoord, vector);
                let pixel = [0, 1].map(|axis| {
                    let centre =
                        self.out.emit(Op::CompositeExtract, float, &words![position, axis]);
                    self.out.word(Op::ConvertFToU, &words![centre])
                });
                return Some(pixel.into());
            }
            Vertex => &[BuiltIn::VertexIndex, BuiltIn::InstanceIndex],
            TessellationControl | Geometry => &[BuiltIn::PrimitiveId, BuiltIn::InvocationId],
            TessellationEvaluation => &[BuiltIn::PrimitiveId],
            _ => return None,
        };
        Some(scalars.iter().map(|&built_in| self.built_in(built_in, uint)).collect())
    }

    /// Starts a function that returns nothing and takes some words. Gives it and its parameters.
    pub fn begin_function(&mut self, parameter_count: usize) -> (Id, Vec<Id>) {
        let Emitter { uint, void, .. } = self.out;
        let types = Vec::from_iter([void].into_iter().chain(vec![uint; parameter_count]));
        let signature = self.out.editor.intern(Op::TypeFunction, None, types.as_words());
        let function = self.out.emit(Op::Function, void, &words![0, signature]);
        let parameters = (0..parameter_count).map(|_| self.out.word(Op::FunctionParameter, &[]));
        let parameters = parameters.collect();
        let label = self.out.editor.fresh_id();
        self.out.push(Op::Label, &words![label]);
        (function, parameters)
    }

    pub fn end_function(&mut self) {
        self.out.push(Op::Return, &[]);
        self.out.push(Op::FunctionEnd, &[]);
        self.out.editor.add_function(std::mem::take(&mut self.out.code));
    }

    pub fn call(&mut self, function: Id, arguments: &[Id]) {
        self.out.emit(Op::FunctionCall, self.out.void, &words![function, arguments]);
    }

    /// `start` is the function that the entry point is to begin with from now on.
    pub fn finish(self, start: Id) -> Result<Module, OutOfIds> {
        let Self { out: Emitter { mut editor, .. }, entry, interface } = self;
        for (position, declaration) in editor.globals.instructions().iter().enumerate() {
            let is_mode = declaration.is(Op::ExecutionMode) || declaration.is(Op::ExecutionModeId);
            if declaration.is(Op::EntryPoint) && declaration.id(1) == entry.function {
                let mut longer = declaration.with_words(&words![declaration.words(), interface]);
                longer.set_id(1, start);
                editor.set_global(position, vec![longer]);
            } else if is_mode && declaration.id(0) == entry.function {
                let mut moved = declaration.clone();
                moved.set_id(0, start);
                editor.set_global(position, vec![moved]);
            }
        }
        editor.finish()
    }
}
