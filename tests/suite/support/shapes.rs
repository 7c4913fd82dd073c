//! Modules of extreme shapes, built word by word so that no compiler is needed.

use rspirv::binary::Assemble;
use rspirv::dr::Builder;
use rspirv::spirv::{
    AddressingModel, Capability, ExecutionMode, ExecutionModel, FunctionControl, MemoryModel,
};

/// `main` and `depth` more functions, each of which calls the next `calls` times.
pub fn call_chain(depth: usize, calls: usize) -> Vec<u8> {
    let mut builder = Builder::new();
    builder.set_version(1, 3);
    builder.capability(Capability::Shader);
    builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let (void, uint) = (builder.type_void(), builder.type_int(32, 0));
    let (one, signature) = (builder.constant_bit32(uint, 1), builder.type_function(void, []));
    let mut callee = None;
    for _ in 0..=depth {
        let function =
            builder.begin_function(void, None, FunctionControl::NONE, signature).unwrap();
        builder.begin_block(None).unwrap();
        builder.i_add(uint, None, one, one).unwrap();
        for &callee in std::iter::repeat_n(&callee, calls).flatten() {
            builder.function_call(void, None, callee, []).unwrap();
        }
        builder.ret().unwrap();
        builder.end_function().unwrap();
        callee = Some(function);
    }
    let main = callee.unwrap();
    builder.entry_point(ExecutionModel::GLCompute, main, "main", []);
    builder.execution_mode(main, ExecutionMode::LocalSize, [1, 1, 1]);
    builder.module().assemble().into_iter().flat_map(u32::to_le_bytes).collect()
}
