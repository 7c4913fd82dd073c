//! `invariant-position`: two shaders that compute a position alike get the same bits.

use super::definition::Definition;
use super::shader::{Shader, decorate};
use super::target::Target;
use crate::ir::spirv::{BuiltIn, Decoration, Op, StorageClass};
use crate::ir::{Editor, Id, IdSet, Instruction, Module, OutOfIds, words};

pub const DEFINITION: Definition = Definition {
    key: "invariant-position",
    summary: "Mark the position Invariant",
    example: "invariant-position",
    noun: "position",
    verb: "made invariant",
    advice: "declare the position `invariant`, or `precise` in HLSL, in every shader that must agree \
             on it",
    targets,
    apply,
};

/// For an output with a position that is not invariant: what is decorated, and which member of it.
fn position_in(shader: &Shader, variable: Id) -> Option<(Id, Option<u32>)> {
    let globals = shader.globals;
    shader.class_of(variable).filter(|&class| class == StorageClass::Output)?;
    let mut block = shader.pointee_of(variable)?;
    if globals.op_of(block) == Op::TypeArray {
        block = globals.definition(block)?.id(0);
    }
    [variable, block].into_iter().find_map(|id| {
        let position = globals.decorations(id).find(|it| {
            it.decoration == Decoration::BuiltIn as u32
                && it.parameters == [BuiltIn::Position as u32]
        })?;
        let is_invariant = globals.decorations(id).any(|it| {
            it.decoration == Decoration::Invariant as u32 && it.member == position.member
        });
        (!is_invariant).then_some((id, position.member))
    })
}

fn targets(shader: &Shader) -> Vec<Target> {
    let is_vector = |id| shader.floats_in(shader.index.type_of(id)).is_some_and(|it| it.1 == 4);
    let stored_by = |whole: bool| {
        move |it: &Instruction| {
            let target = if !whole || is_vector(it.id(1)) { it.write_target() } else { None };
            Vec::from_iter(target.map(|pointer| shader.root(pointer)))
        }
    };
    // A block also holds the point's size, so the store of a whole vector is the line to show.
    let is_target = |id| position_in(shader, id).is_some();
    let mut targets = shader.first_mentions(stored_by(true), is_target);
    let known = super::shader::ids_of(&targets);
    targets.extend(
        shader.first_mentions(stored_by(false), |id| !known.contains(&id) && is_target(id)),
    );
    targets
}

fn apply(shader: &Shader, targets: &[Target]) -> Result<Module, OutOfIds> {
    let (mut editor, mut done) = (Editor::new(shader.module), IdSet::default());
    let positions = targets.iter().filter_map(|target| position_in(shader, target.name.id));
    for (id, member) in positions.filter(|(id, _)| done.insert(*id)) {
        match member {
            Some(member) => {
                let words = words![id, member, Decoration::Invariant as u32];
                editor.declare(Instruction::new(Op::MemberDecorate, &words));
            }
            None => decorate(&mut editor, id, Decoration::Invariant),
        }
    }
    editor.finish()
}
