//! Wraps each computed index into its array. An index within bounds stays, and one outside was
//! undefined, since robust access covers only buffers and images. Made-up integers often stray.

use crate::ir::spirv::{Op, StorageClass};
use crate::ir::{Editor, Index, Instruction, Module, words};
use crate::workload::{Scalar, scalar_type};

/// `None` if no such index is computed.
pub fn wrapped(module: &Module) -> Option<Module> {
    let globals = &module.globals;
    let values = Index::of(module);
    let unguarded_pointee = |chain: &Instruction| {
        use StorageClass::{PhysicalStorageBuffer, StorageBuffer, Uniform};
        let pointer = chain.is_chain().then(|| values.type_of(chain.id(0)))?;
        let class = globals.storage_class(pointer)?;
        if !matches!(class, Uniform | StorageBuffer | PhysicalStorageBuffer) {
            globals.pointee(pointer)
        } else {
            None
        }
    };
    Editor::new(module).rewrite(|editor, instruction, code| {
        let mut chain = instruction.clone();
        let mut within = unguarded_pointee(instruction);
        for (position, &index) in instruction.ids().iter().enumerate().skip(1) {
            let Some(composite) = within.and_then(|id| globals.definition(id)) else { break };
            let (member, length) = match composite.op() {
                Op::TypeStruct => (globals.evaluate(index)?, None),
                Op::TypeArray => (0, globals.evaluate(composite.id(1))),
                Op::TypeVector | Op::TypeMatrix => (0, Some(composite.arg(1).into())),
                _ => (0, None),
            };
            within = composite.ids().get(member as usize).copied();
            let index_type = values.type_of(index);
            if let Some(length) = length
                && globals.definition(index).is_none()
                && scalar_type(globals, index_type).is_some_and(|it| it.bits == Scalar::WORD.bits)
            {
                let length = editor.intern(Op::Constant, Some(index_type), &words![length as u32]);
                let wrapped = editor.fresh_id();
                code.push(Instruction::new(Op::SMod, &words![index_type, wrapped, index, length]));
                chain.set_id(position, wrapped);
            }
        }
        code.push(chain);
        Some(())
    })
}
