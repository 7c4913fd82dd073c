//! Decides what a file is, and compiles it as often as that takes.

use std::collections::BTreeMap;
use std::path::Path;

use clap::ValueEnum;

use super::compilers::Source;
use super::error::OpenError;
use super::language::{LANGUAGE_FLAG, Language, other_language};
use crate::host::files;
use crate::ir::spirv::{Dim, Op};
use crate::ir::{Instruction, MODULE_SIZE_LIMIT, Module, ReadError};
use crate::workload::Variable;

const BITCODE: &[u8] = b"BC\xc0\xde";

/// A binary is known by its magic number; anything else by its extension.
pub fn open(path: &Path, compiler_flags: &[String]) -> Result<Module, OpenError> {
    open_for(path, compiler_flags, || false)
}

/// Like [`open`]. If the file has to be compiled, `is_for_vulkan_1_1` is asked whether the device that
/// is to run it takes nothing newer.
pub fn open_for(
    path: &Path,
    compiler_flags: &[String],
    is_for_vulkan_1_1: impl FnOnce() -> bool,
) -> Result<Module, OpenError> {
    let unreadable = |cause| OpenError::Unreadable { path: path.to_owned(), cause };
    let stated = |flag: &String| Language::from_str(flag.strip_prefix(LANGUAGE_FLAG)?, true).ok();
    let language = compiler_flags.iter().rev().find_map(stated).or(Language::of(path));
    let bytes = files::read(path, MODULE_SIZE_LIMIT)?;
    let language = match (Module::from_bytes(&bytes), language, other_language(path)) {
        (Err(ReadError::NoMagic), Some(language), _)
        | (Err(ReadError::OtherFormat(..)), Some(language @ Language::LlvmIr), _) => language,
        (Err(ReadError::NoMagic), None, Some((language, advice))) => {
            return Err(OpenError::OtherLanguage { path: path.to_owned(), language, advice });
        }
        (result, ..) => return result.map_err(unreadable),
    };
    let (text, flags) =
        (&files::text_of(&bytes), compiler_flags.iter().filter(|it| stated(it).is_none()));
    let needs_copy = !bytes.starts_with(BITCODE) && *text != String::from_utf8_lossy(&bytes);
    let source = Source {
        path,
        text,
        needs_copy,
        flags: &Vec::from_iter(flags.cloned()),
        shifts_registers: false,
        is_for_vulkan_1_1: is_for_vulkan_1_1(),
    };
    let compile =
        |source: Source| Module::from_bytes(&source.compile(language)?).map_err(unreadable);
    let module = compile(source)?;
    let has_registers = matches!(language, Language::Hlsl | Language::Slang);
    if has_registers
        && has_shared_binding(&module)
        && !source.flags.iter().any(|it| it.contains("shift"))
    {
        return compile(Source { shifts_registers: true, ..source });
    }
    Ok(module)
}

/// Compilers give `b0`, `t0` and `u0` one binding. A texture and its sampler may share theirs.
fn has_shared_binding(module: &Module) -> bool {
    let mut bindings = BTreeMap::<_, Vec<Op>>::new();
    for variable in Variable::all(&module.globals) {
        if let Some(key) = variable.set.zip(variable.binding) {
            let declared = module.globals.definition(variable.type_id);
            let cannot_be_sampled =
                |it: &&Instruction| it.arg(5) == 2 || it.arg(1) == Dim::DimBuffer as u32;
            bindings.entry(key).or_default().push(
                declared.filter(|it| !cannot_be_sampled(it)).map_or(Op::Nop, Instruction::op),
            );
        }
    }
    bindings.values().any(|types| {
        !matches!(
            types[..],
            [_] | [Op::TypeImage, Op::TypeSampler] | [Op::TypeSampler, Op::TypeImage]
        )
    })
}
