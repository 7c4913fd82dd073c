//! Makes a compute shader's invocations run in the opposite order, by having each take the ids of
//! its mirror image. Vulkan promises no order, so this is one of the shader's legal executions.

use rspirv::grammar::OperandKind;

use crate::ir::spirv::{BuiltIn, Op};
use crate::ir::{Editor, Globals, Id, IdMap, Instruction, Module, enumerant_name, words};
use crate::workload::Variable;

/// A pointer to an invocation's id, or to one component of it.
#[derive(Clone, Copy)]
struct IdPointer {
    last: [u32; 3],
    component: usize,
}

/// `None` if the shader can see its neighbours, or reads its ids other than by plain loads.
pub fn mirrored(module: &Module, dispatch: [u32; 3], workgroup: [u32; 3]) -> Option<Module> {
    let globals = &module.globals;
    let sees_neighbours = |name: String| {
        ["Group", "Subgroup", "Quad", "Cooperative"].iter().any(|word| name.contains(word))
    };
    let names = globals.capabilities().map(|it| enumerant_name(OperandKind::Capability, it));
    if names.into_iter().any(|name| name.is_none_or(sees_neighbours)) {
        return None;
    }
    let mut pointers = IdMap::default();
    for variable in Variable::all(globals) {
        let counts = match variable.built_in(globals).and_then(BuiltIn::from_u32) {
            Some(BuiltIn::LocalInvocationId) => workgroup,
            Some(BuiltIn::WorkgroupId) => dispatch,
            Some(BuiltIn::GlobalInvocationId) => {
                [0, 1, 2].map(|axis| dispatch[axis].wrapping_mul(workgroup[axis]))
            }
            Some(BuiltIn::LocalInvocationIndex) => {
                [workgroup.into_iter().fold(1, u32::wrapping_mul); 3]
            }
            _ => continue,
        };
        let last = counts.map(|count| count.wrapping_sub(1));
        pointers.insert(variable.id, IdPointer { last, component: 0 });
    }
    Editor::new(module).rewrite(|editor, instruction, code| {
        let mut instruction = instruction.clone();
        match (instruction.op(), pointers.get(&instruction.id(0)).copied()) {
            (Op::Load, Some(pointer)) => {
                let (type_id, result) = (instruction.result_type()?, instruction.result()?);
                let (last, own) = (last_id(editor, globals, type_id, pointer)?, editor.fresh_id());
                instruction.set_result(own);
                code.push(instruction);
                instruction = Instruction::new(Op::ISub, &words![type_id, result, last, own]);
            }
            (Op::AccessChain | Op::InBoundsAccessChain, Some(pointer)) => {
                let index = globals.definition(instruction.id(1)).filter(|it| it.is(Op::Constant));
                let component = index?.arg(0) as usize;
                pointers.insert(instruction.result()?, IdPointer { component, ..pointer });
            }
            _ if instruction.is_non_semantic() => {}
            _ => {
                let mut escapes = false;
                instruction.for_each_possible_use(|id| escapes |= pointers.contains_key(&id));
                (!escapes).then_some(())?;
            }
        }
        code.push(instruction);
        Some(())
    })
}

/// A constant of the loaded type that holds the highest id.
fn last_id(editor: &mut Editor, globals: &Globals, type_id: Id, pointer: IdPointer) -> Option<Id> {
    let components = pointer.last.iter().skip(pointer.component);
    let bits = components.take(globals.scalar_count(type_id)).map(|&last| u64::from(last));
    editor.constant(type_id, &Vec::from_iter(bits))
}
