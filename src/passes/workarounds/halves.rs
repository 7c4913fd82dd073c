//! Computes with 32 bits what a shader computes with 16.
//!
//! A widened value gets a twin of 32 bits, which other widened instructions use. Its own id becomes
//! that twin rounded to a half, for every other use. So buffers, interfaces, arrays, matrices and
//! the parameters of functions keep their types, and a value that passes through one is rounded.

use super::contraction::is_arithmetic;
use super::shader::{Shader, operands, vector_of, with_operands};
use crate::ir::spirv::{Capability, Decoration, GlslStd450Op, Op, StorageClass};
use crate::ir::{
    Editor, ExtSet, Id, IdMap, IdSet, Instruction, Module, OutOfIds, ScalarKind, words,
};

/// The number of components of a half or a vector of halves.
fn halves_in(shader: &Shader, type_id: Id) -> Option<u32> {
    shader.floats_in(type_id).filter(|&(width, _)| width == 16).map(|(_, count)| count)
}

fn is_widenable_operation(instruction: &Instruction) -> bool {
    use Op::*;
    match instruction.extension() {
        Some((ExtSet::GLSL, number)) => {
            instruction.effects().is_pure() && number != GlslStd450Op::Ldexp as u32
        }
        Some(_) => false,
        None => {
            is_arithmetic(instruction)
                || instruction.is_within(VectorExtractDynamic, CopyObject)
                || instruction.is_within(ConvertFToU, ConvertUToF)
                || instruction.is_within(FOrdEqual, FUnordGreaterThanEqual)
                || matches!(instruction.op(), FConvert | IsNan | IsInf | Select | Phi)
        }
    }
}

/// Whether a pointer is only loaded from, stored to and narrowed to a component.
fn is_only_accessed(shader: &Shader, pointer: Id, may_narrow: bool) -> bool {
    shader.index.users(pointer).iter().all(|user| match user.op() {
        Op::Load | Op::EntryPoint => true,
        Op::Store => user.id(1) != pointer,
        _ if user.is_chain() => {
            may_narrow && user.result().is_some_and(|id| is_only_accessed(shader, id, false))
        }
        _ => user.is_non_semantic(),
    })
}

/// Whether an id is a variable of halves, or an operation on them, that [`widen`] can take.
pub fn can_widen(shader: &Shader, id: Id) -> bool {
    let globals = shader.globals;
    let Some(instruction) = shader.index.definition(id) else { return false };
    if !globals.declares(Capability::Float16) || shader.has(id, Decoration::FPRoundingMode) {
        return false;
    }
    if instruction.is(Op::Variable) {
        return matches!(shader.class_of(id), Some(StorageClass::Function | StorageClass::Private))
            && instruction.args().len() == 1
            && shader.pointee_of(id).is_some_and(|it| halves_in(shader, it).is_some())
            && is_only_accessed(shader, id, true);
    }
    if !is_widenable_operation(instruction) {
        return false;
    }
    let values = operands(instruction).into_iter().chain([id]);
    let types = Vec::from_iter(values.map(|value| shader.index.type_of(value)));
    let is_plain = |&type_id: &Id| {
        type_id == Id::INVALID
            || globals.op_of(type_id) == Op::TypeVector
            || globals.scalar_kind(type_id) != ScalarKind::Opaque
    };
    types.iter().all(is_plain) && types.iter().any(|&it| halves_in(shader, it).is_some())
}

struct Widener<'a, 'm> {
    shader: &'a Shader<'m>,
    /// The widened operations, and the loads from widened variables.
    operations: IdSet,
    /// The widened variables, and the chains into them.
    pointers: IdSet,
    twins: IdMap<Id>,
    /// By a block's label: the halves that a widened phi takes from it, and the ids to give them.
    for_phis: IdMap<Vec<(Id, Id)>>,
    /// The conversions that must wait until a block's last phi.
    after_phis: Vec<Instruction>,
    label: Id,
}

pub fn widen(shader: &Shader, ids: &[Id]) -> Result<Module, OutOfIds> {
    let mut editor = Editor::new(shader.module);
    let mut widener = Widener::new(shader, ids, &mut editor);
    for (position, global) in shader.globals.instructions().iter().enumerate() {
        if global.result().is_some_and(|id| widener.pointers.contains(&id)) {
            let retyped = editor.before_global(position, |editor| widener.retyped(editor, global));
            editor.set_global(position, vec![retyped]);
        }
    }
    shader.rewrite(&mut editor, |editor, _, instruction, code| {
        widener.add(editor, instruction, code)
    });
    editor.finish()
}

impl<'a, 'm> Widener<'a, 'm> {
    fn new(shader: &'a Shader<'m>, ids: &[Id], editor: &mut Editor) -> Self {
        let is_variable = |id: &Id| shader.class_of(*id).is_some();
        let (variables, mut operations): (IdSet, IdSet) =
            ids.iter().copied().partition(is_variable);
        let (mut pointers, mut twins) = (variables.clone(), IdMap::default());
        let code = || shader.module.functions.iter().flat_map(|function| function.code());
        for (instruction, id) in code().filter_map(|it| Some((it, it.result()?))) {
            if pointers.contains(&instruction.id(0)) && instruction.is_chain() {
                pointers.insert(id);
            } else if pointers.contains(&instruction.id(0)) && instruction.is(Op::Load) {
                operations.insert(id);
            }
            if operations.contains(&id) && halves_in(shader, shader.index.type_of(id)).is_some() {
                twins.insert(id, editor.fresh_id());
            }
        }
        let mut for_phis = IdMap::<Vec<(Id, Id)>>::default();
        let is_widened = |it: &&Instruction| it.result().is_some_and(|id| twins.contains_key(&id));
        for phi in code().filter(|it| it.is(Op::Phi)).filter(is_widened) {
            for &[value, label] in phi.ids().as_chunks().0 {
                if !twins.contains_key(&value) {
                    for_phis.entry(label).or_default().push((value, editor.fresh_id()));
                }
            }
        }
        Self {
            shader,
            operations,
            pointers,
            twins,
            for_phis,
            after_phis: Vec::new(),
            label: Id::INVALID,
        }
    }

    /// `None` for a type that is not of halves.
    fn wide_type(&self, editor: &mut Editor, type_id: Id) -> Option<Id> {
        let count = halves_in(self.shader, type_id)?;
        let float = editor.intern(Op::TypeFloat, None, &words![32]);
        Some(vector_of(editor, float, count))
    }

    fn retyped(&self, editor: &mut Editor, pointer: &Instruction) -> Instruction {
        let mut retyped = pointer.clone();
        if let Some(id) = pointer.result()
            && let Some((class, pointee)) = self.shader.class_of(id).zip(self.shader.pointee_of(id))
            && let Some(wide) = self.wide_type(editor, pointee)
        {
            retyped.words_mut()[0] =
                editor.intern(Op::TypePointer, None, &words![class as u32, wide]).word();
        }
        retyped
    }

    fn wide_value(&self, editor: &mut Editor, code: &mut Vec<Instruction>, value: Id) -> Id {
        if let Some(&twin) = self.twins.get(&value) {
            return twin;
        }
        match self.wide_type(editor, self.shader.index.type_of(value)) {
            Some(wide) => editor.emit(code, Op::FConvert, wide, &words![value]),
            None => value,
        }
    }

    fn add(&mut self, editor: &mut Editor, instruction: &Instruction, code: &mut Vec<Instruction>) {
        if !instruction.is(Op::Phi) && !instruction.is_line() {
            code.append(&mut self.after_phis);
        }
        if instruction.is_merge() || instruction.is_terminator() {
            self.convert_for_phis(editor, code);
        }
        match instruction.result() {
            Some(id) if instruction.is(Op::Label) => {
                self.label = id;
                code.push(instruction.clone());
            }
            Some(id) if self.pointers.contains(&id) => code.push(self.retyped(editor, instruction)),
            Some(id) if self.operations.contains(&id) => {
                self.operate(editor, instruction, id, code)
            }
            None if instruction.is(Op::Store) && self.pointers.contains(&instruction.id(0)) => {
                let mut store = instruction.clone();
                store.set_id(1, self.wide_value(editor, code, instruction.id(1)));
                code.push(store);
            }
            _ => code.push(instruction.clone()),
        }
    }

    fn convert_for_phis(&mut self, editor: &mut Editor, code: &mut Vec<Instruction>) {
        for &(value, id) in self.for_phis.get(&self.label).into_iter().flatten() {
            let wide = self.wide_type(editor, self.shader.index.type_of(value));
            code.extend(wide.map(|wide| Instruction::new(Op::FConvert, &words![wide, id, value])));
        }
        // A merge instruction and its branch both end the block.
        self.label = Id::INVALID;
    }

    fn wide_phi(&self, phi: &Instruction) -> Instruction {
        let mut wide = phi.clone();
        for (pair, &[value, label]) in phi.ids().as_chunks().0.iter().enumerate() {
            let converted =
                self.for_phis.get(&label).into_iter().flatten().find(|it| it.0 == value);
            let twin = self.twins.get(&value).or(converted.map(|(_, id)| id));
            wide.set_id(pair * 2, twin.copied().unwrap_or(value));
        }
        wide
    }

    fn operate(
        &mut self,
        editor: &mut Editor,
        instruction: &Instruction,
        id: Id,
        code: &mut Vec<Instruction>,
    ) {
        let mut wide = if instruction.is(Op::Phi) {
            self.wide_phi(instruction)
        } else {
            with_operands(instruction, |value| self.wide_value(editor, code, value))
        };
        let (shader, type_id) = (self.shader, self.shader.index.type_of(id));
        let is_double = |it| shader.floats_in(shader.index.type_of(it)).is_some_and(|it| it.0 > 32);
        if instruction.is(Op::FConvert) && !is_double(id) && !is_double(instruction.id(0)) {
            wide = Instruction::new(Op::CopyObject, wide.words());
        }
        let Some((&twin, wide_type)) = self.twins.get(&id).zip(self.wide_type(editor, type_id))
        else {
            return code.push(wide);
        };
        wide.words_mut()[..2].copy_from_slice(&words![wide_type, twin]);
        editor.copy_decorations(id, twin);
        code.push(wide);
        let rounded = Instruction::new(Op::FConvert, &words![type_id, id, twin]);
        if instruction.is(Op::Phi) { self.after_phis.push(rounded) } else { code.push(rounded) }
    }
}
