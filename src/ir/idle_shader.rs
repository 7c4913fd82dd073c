//! The smallest valid shaders.

use super::spirv::{AddressingModel, Capability, ExecutionModel, MemoryModel, Op};
use super::{Editor, Instruction, Module, OutOfIds, string_words, words};

/// A shader whose `main` holds only `ending`, such as `OpReturn`. `mode` is the execution mode that
/// its stage needs, with that mode's operands.
pub fn idle_shader(model: ExecutionModel, mode: &[u32], ending: Op) -> Result<Module, OutOfIds> {
    let empty = Module::empty(0);
    let mut editor = Editor::new(&empty);
    let [main, label] = [(); 2].map(|()| editor.fresh_id());
    for (op, words) in [
        (Op::Capability, words![Capability::Shader as u32]),
        (Op::MemoryModel, words![AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32]),
        (Op::EntryPoint, words![model as u32, main, string_words("main")]),
        (Op::ExecutionMode, words![main, mode]),
    ] {
        editor.declare(Instruction::new(op, &words));
    }
    let void = editor.intern(Op::TypeVoid, None, &[]);
    let signature = editor.intern(Op::TypeFunction, None, &words![void]);
    editor.add_function(vec![
        Instruction::new(Op::Function, &words![void, main, 0, signature]),
        Instruction::new(Op::Label, &words![label]),
        Instruction::new(ending, &[]),
        Instruction::new(Op::FunctionEnd, &[]),
    ]);
    editor.finish()
}
