//! Recognises what an HLSL compiler emits before it legalises.

use rspirv::spirv::{Capability, Op, SourceLanguage, StorageClass};

use super::{Id, Index, Instruction, Module};

impl Module {
    /// Whether it says that it was written in HLSL.
    pub fn is_from_hlsl(&self) -> bool {
        let is_hlsl =
            |it: &Instruction| it.is(Op::Source) && it.arg(0) == SourceLanguage::HLSL as u32;
        self.globals.instructions().iter().any(is_hlsl)
    }

    /// Whether a shader copies resources, or passes pointers, in ways that Vulkan forbids and that
    /// only `spirv-opt --legalize-hlsl` removes.
    pub fn needs_legalization(&self) -> bool {
        let globals = &self.globals;
        let is_fixed_pointer =
            |id| globals.is_logical_pointer(id) && !globals.is_variable_pointer(id);
        let is_resource = |id| is_fixed_pointer(id) || globals.is_handle(id);
        let holds_resource = |type_id: Id| globals.type_contains(type_id, false, is_resource);
        let is_illegal_argument = |index: &Index, argument: Id| {
            let type_id = index.type_of(argument);
            let is_part = index.definition(argument).is_some_and(|it| it.is(Op::AccessChain));
            match globals.storage_class(type_id) {
                Some(_) if !is_fixed_pointer(type_id) => false,
                Some(StorageClass::Function | StorageClass::Private) => is_part,
                Some(class) => matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer),
                None => false,
            }
        };
        globals.declares(Capability::Shader)
            && self.functions.iter().any(|function| {
                let index = Index::of_function(globals, function);
                function.code().iter().any(|it| match it.op() {
                    Op::Store => holds_resource(index.type_of(it.id(1))),
                    Op::ReturnValue => is_fixed_pointer(function.return_type()),
                    Op::FunctionCall => {
                        it.ids_from(1).iter().any(|&id| is_illegal_argument(&index, id))
                    }
                    _ => false,
                })
            })
    }
}
