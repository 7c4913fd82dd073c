//! Adds the code that logs.

use super::format::{CHECKPOINTS, DISCARD, HASH_FACTOR, LogPlan, WINDOW};
use crate::ir::spirv::{BuiltIn, Decoration, ExecutionModel, Op, StorageClass};
use crate::ir::{Editor, EntryPoint, Id, Instruction, Module};
use crate::workload::{Kind, scalar_type};

struct Logger<'a> {
    editor: Editor<'a>,
    code: Vec<Instruction>,
    uint: Id,
    boolean: Id,
    void: Id,
    buffer: Id,
    buffer_class: StorageClass,
    /// Private variables: the stream's length, its hash, and 1 in the invocation that logs.
    length: Id,
    hash: Id,
    is_chosen: Id,
    /// New variables that the entry point must list.
    interface: Vec<Id>,
}

/// The module with a buffer for the log at `binding` of set 0. `None` for a stage that cannot log.
pub fn instrumented(
    module: &Module,
    entry: &EntryPoint,
    plan: &LogPlan,
    binding: u32,
) -> Option<Module> {
    let mut logger = Logger::new(module, binding);
    let [log, hash_and_log] =
        [false, true].map(|is_hashed| logger.log_function(plan.start, is_hashed));
    for (position, function) in module.functions.iter().enumerate() {
        let (mut label, mut has_chosen) = (None, function.id() != entry.function);
        for instruction in function.code() {
            let leads_block = instruction.is(Op::Phi)
                || instruction.is_variable()
                || instruction.is_non_semantic();
            if let Some(label) = label.take_if(|_| !leads_block) {
                if !std::mem::replace(&mut has_chosen, true) {
                    logger.choose(entry, plan.invocation)?;
                }
                if plan.logged.contains(&label) {
                    let word = logger.editor.uint(label);
                    logger.emit(Op::FunctionCall, logger.void, &[hash_and_log, word]);
                }
                if plan.checkpoints.contains(&label) {
                    logger.checkpoint();
                }
            }
            logger.code.push(instruction.clone());
            match (instruction.result(), instruction.result_type()) {
                (Some(id), None) if instruction.is(Op::Label) => label = Some(id),
                (Some(id), Some(type_id)) if plan.logged.contains(&id) => {
                    let function = if plan.hashed.contains(&id) { hash_and_log } else { log };
                    for word in logger.words(id, type_id) {
                        logger.emit(Op::FunctionCall, logger.void, &[function, word]);
                    }
                }
                _ => {}
            }
        }
        logger.editor.set_code(position, std::mem::take(&mut logger.code));
    }
    for (position, declaration) in module.globals.instructions().iter().enumerate() {
        if declaration.is(Op::EntryPoint) && declaration.arg(1) == entry.function {
            let words = [declaration.words(), &logger.interface].concat();
            logger.editor.set_global(position, vec![declaration.with_words(&words)]);
        }
    }
    logger.editor.finish().ok()
}

impl<'a> Logger<'a> {
    fn new(module: &'a Module, binding: u32) -> Self {
        let mut editor = Editor::new(module);
        let (uint, boolean, void) = (
            editor.uint_type(32),
            editor.intern(Op::TypeBool, None, &[]),
            editor.intern(Op::TypeVoid, None, &[]),
        );
        let (buffer_class, block) = match module.version() >= (1, 3) {
            true => (StorageClass::StorageBuffer, Decoration::Block),
            false => (StorageClass::Uniform, Decoration::BufferBlock),
        };
        let (size, [array, structure]) =
            (editor.uint(DISCARD + 1), [(); 2].map(|()| editor.fresh_id()));
        editor.declare(Instruction::new(Op::TypeArray, &[array, uint, size]));
        editor.declare(Instruction::new(Op::TypeStruct, &[structure, array]));
        editor.declare(Instruction::new(
            Op::MemberDecorate,
            &[structure, 0, Decoration::Offset as u32, 0],
        ));
        let (code, interface) = Default::default();
        let mut logger = Self {
            editor,
            code,
            uint,
            boolean,
            void,
            buffer: 0,
            buffer_class,
            length: 0,
            hash: 0,
            is_chosen: 0,
            interface,
        };
        logger.buffer = logger.variable(structure, buffer_class);
        [logger.length, logger.hash, logger.is_chosen] =
            [(); 3].map(|()| logger.variable(uint, StorageClass::Private));
        logger.decorate(array, Decoration::ArrayStride, &[4]);
        logger.decorate(structure, block, &[]);
        logger.decorate(logger.buffer, Decoration::DescriptorSet, &[0]);
        logger.decorate(logger.buffer, Decoration::Binding, &[binding]);
        logger
    }

    fn decorate(&mut self, id: Id, decoration: Decoration, operands: &[u32]) {
        self.editor.declare(Instruction::new(
            Op::Decorate,
            &[&[id, decoration as u32], operands].concat(),
        ));
    }

    fn variable(&mut self, type_id: Id, class: StorageClass) -> Id {
        let pointer = self.editor.intern(Op::TypePointer, None, &[class as u32, type_id]);
        let id = self.editor.fresh_id();
        self.editor.declare(Instruction::new(Op::Variable, &[pointer, id, class as u32]));
        self.interface.extend(self.editor.must_list(class).then_some(id));
        id
    }

    fn emit(&mut self, op: Op, type_id: Id, operands: &[Id]) -> Id {
        self.editor.emit(&mut self.code, op, type_id, operands)
    }

    fn with_constant(&mut self, op: Op, type_id: Id, value: Id, constant: u32) -> Id {
        let constant = self.editor.uint(constant);
        self.emit(op, type_id, &[value, constant])
    }

    fn store(&mut self, pointer: Id, value: Id) {
        self.code.push(Instruction::new(Op::Store, &[pointer, value]));
    }

    /// Stores a word at an index below `limit`, plus `base`, if this is the invocation that logs.
    fn write(&mut self, index: Id, limit: u32, base: u32, word: Id) {
        let (uint, boolean) = (self.uint, self.boolean);
        let chosen = self.emit(Op::Load, uint, &[self.is_chosen]);
        let limit = self.with_constant(Op::IMul, uint, chosen, limit);
        let is_wanted = self.emit(Op::ULessThan, boolean, &[index, limit]);
        let (place, discard) =
            (self.with_constant(Op::IAdd, uint, index, base), self.editor.uint(DISCARD));
        let place = self.emit(Op::Select, uint, &[is_wanted, place, discard]);
        let (pointer, member) = (
            self.editor.intern(Op::TypePointer, None, &[self.buffer_class as u32, uint]),
            self.editor.uint(0),
        );
        let pointer = self.emit(Op::AccessChain, pointer, &[self.buffer, member, place]);
        self.store(pointer, word);
    }

    fn log_function(&mut self, start: u32, is_hashed: bool) -> Id {
        let (uint, void) = (self.uint, self.void);
        let signature = self.editor.intern(Op::TypeFunction, None, &[void, uint]);
        let function = self.emit(Op::Function, void, &[0, signature]);
        let word = self.emit(Op::FunctionParameter, uint, &[]);
        let label = self.editor.fresh_id();
        self.code.push(Instruction::new(Op::Label, &[label]));
        let length = self.emit(Op::Load, uint, &[self.length]);
        let longer = self.with_constant(Op::IAdd, uint, length, 1);
        self.store(self.length, longer);
        let index = self.with_constant(Op::ISub, uint, length, start);
        self.write(index, WINDOW, 0, word);
        if is_hashed {
            let hash = self.emit(Op::Load, uint, &[self.hash]);
            let hash = self.with_constant(Op::IMul, uint, hash, HASH_FACTOR);
            let hash = self.emit(Op::IAdd, uint, &[hash, word]);
            self.store(self.hash, hash);
        }
        self.code.extend([Op::Return, Op::FunctionEnd].map(|op| Instruction::new(op, &[])));
        self.editor.add_function(std::mem::take(&mut self.code));
        function
    }

    fn checkpoint(&mut self) {
        let [length, hash] =
            [self.length, self.hash].map(|it| self.emit(Op::Load, self.uint, &[it]));
        let window = self.with_constant(Op::UDiv, self.uint, length, WINDOW);
        self.write(window, CHECKPOINTS, WINDOW, hash);
    }

    /// Loads the module's own variable for a built-in, or a new one.
    fn built_in(&mut self, entry: &EntryPoint, built_in: BuiltIn, type_id: Id) -> Option<(Id, Id)> {
        let globals = self.editor.globals;
        let is_wanted =
            |id: &&Id| globals.decoration(**id, Decoration::BuiltIn) == Some(&[built_in as u32]);
        let (variable, type_id) = match entry.interface.iter().find(is_wanted) {
            Some(&own) => (own, globals.pointee(globals.definition(own)?.result_type()?)?),
            None => {
                let variable = self.variable(type_id, StorageClass::Input);
                self.decorate(variable, Decoration::BuiltIn, &[built_in as u32]);
                (variable, type_id)
            }
        };
        Some((self.emit(Op::Load, type_id, &[variable]), type_id))
    }

    /// Starts the entry point by finding out whether this is the invocation that logs.
    fn choose(&mut self, entry: &EntryPoint, invocation: [u32; 3]) -> Option<()> {
        let uint = self.uint;
        let coordinates = if entry.is(ExecutionModel::GLCompute) {
            let triple = self.editor.intern(Op::TypeVector, None, &[uint, 3]);
            let (id, type_id) = self.built_in(entry, BuiltIn::GlobalInvocationId, triple)?;
            let id = if type_id == triple { id } else { self.emit(Op::Bitcast, triple, &[id]) };
            Vec::from([0, 1, 2].map(|axis| self.emit(Op::CompositeExtract, uint, &[id, axis])))
        } else if entry.is(ExecutionModel::Fragment) {
            let float = self.editor.intern(Op::TypeFloat, None, &[32]);
            let vector = self.editor.intern(Op::TypeVector, None, &[float, 4]);
            let (position, _) = self.built_in(entry, BuiltIn::FragCoord, vector)?;
            let pixel =
                [0, 1].map(|axis| self.emit(Op::CompositeExtract, float, &[position, axis]));
            Vec::from(pixel.map(|it| self.emit(Op::ConvertFToU, uint, &[it])))
        } else if entry.is(ExecutionModel::Vertex) {
            let indices = [BuiltIn::VertexIndex, BuiltIn::InstanceIndex]
                .map(|it| self.built_in(entry, it, uint));
            indices.into_iter().map(|it| Some(it?.0)).collect::<Option<_>>()?
        } else {
            return None;
        };
        let (zero, mut chosen) = (self.editor.uint(0), self.editor.uint(1));
        for (coordinate, wanted) in coordinates.into_iter().zip(invocation) {
            let is_equal = self.with_constant(Op::IEqual, self.boolean, coordinate, wanted);
            chosen = self.emit(Op::Select, uint, &[is_equal, chosen, zero]);
        }
        for (variable, value) in [(self.is_chosen, chosen), (self.length, zero), (self.hash, zero)]
        {
            self.store(variable, value);
        }
        Some(())
    }

    /// A scalar, a vector or a matrix, as words.
    fn words(&mut self, id: Id, type_id: Id) -> Vec<Id> {
        let (globals, uint) = (self.editor.globals, self.uint);
        let Some(definition) = globals.definition(type_id) else { return Vec::new() };
        let is_vector = definition.is(Op::TypeVector);
        let (part, count) = if is_vector || definition.is(Op::TypeMatrix) {
            (definition.arg(0), definition.arg(1))
        } else {
            (type_id, 1)
        };
        // Narrow values are widened whole: with only a storage capability they cannot be taken apart.
        if let Some(scalar) = scalar_type(globals, part).filter(|it| it.bits < 32) {
            let (op, wide) = match scalar.kind {
                Kind::Float => (Op::FConvert, self.editor.intern(Op::TypeFloat, None, &[32])),
                _ => (Op::UConvert, uint),
            };
            let whole = if is_vector {
                self.editor.intern(Op::TypeVector, None, &[wide, count])
            } else {
                wide
            };
            let widened = self.emit(op, whole, &[id]);
            let parts = (0..count).map(|at| {
                if is_vector {
                    self.emit(Op::CompositeExtract, wide, &[widened, at])
                } else {
                    widened
                }
            });
            return Vec::from_iter(parts).into_iter().map(|it| self.as_word(it, wide)).collect();
        }
        if part != type_id {
            let parts = Vec::from_iter(
                (0..count).map(|at| self.emit(Op::CompositeExtract, part, &[id, at])),
            );
            return parts.into_iter().flat_map(|it| self.words(it, part)).collect();
        }
        if definition.is(Op::TypeBool) {
            let [yes, no] = [1, 0].map(|it| self.editor.uint(it));
            return vec![self.emit(Op::Select, uint, &[id, yes, no])];
        }
        if definition.arg(0) == 64 {
            let pair = self.editor.intern(Op::TypeVector, None, &[uint, 2]);
            let halves = self.emit(Op::Bitcast, pair, &[id]);
            return Vec::from(
                [0, 1].map(|at| self.emit(Op::CompositeExtract, uint, &[halves, at])),
            );
        }
        vec![self.as_word(id, type_id)]
    }

    fn as_word(&mut self, id: Id, type_id: Id) -> Id {
        if type_id == self.uint { id } else { self.emit(Op::Bitcast, self.uint, &[id]) }
    }
}
