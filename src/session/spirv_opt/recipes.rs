//! The passes that `-O` and its kin stand for, as the user's spirv-opt tells them.

use std::collections::BTreeMap;
use std::process::Command;

use parking_lot::Mutex;

use crate::host::process;
use crate::host::scratch::Scratch;
use crate::ir::spirv::{
    AddressingModel, Capability, ExecutionMode, ExecutionModel, MAGIC_NUMBER, MemoryModel, Op,
};
use crate::ir::{Instruction, string_words};
use crate::session::{ExternalTools, StepError};

use super::OptPass;
use super::flags::settings_in;

/// What each recipe expands to, for the user's spirv-opt.
#[derive(Default)]
pub struct Expansions(Mutex<BTreeMap<String, Vec<String>>>);

impl ExternalTools {
    pub(super) fn recipe(&self, recipe: &str) -> Result<Vec<String>, StepError> {
        let mut known = self.expansions.0.lock();
        if let Some(flags) = known.get(recipe) {
            return Ok(flags.clone());
        }
        let listing = self.ask(&["--print-all".to_owned(), recipe.to_owned()])?;
        let names = listing.lines().filter_map(|line| line.strip_prefix("; IR before pass "));
        let mut flags: Vec<String> = names.map(|name| format!("--{}", name.trim())).collect();
        let complaint = self.ask(&flags)?;
        let unknown =
            flags.iter().position(|flag| complaint.contains(&format!("Unknown flag '{flag}'")));
        if let Some(first) = unknown.or(flags.is_empty().then_some(0)) {
            flags.splice(first.., [recipe.to_owned()]);
        }
        known.insert(recipe.to_owned(), flags.clone());
        Ok(flags)
    }

    /// Runs spirv-opt on a module that no pass can trip over, and returns what it printed.
    fn ask(&self, flags: &[String]) -> Result<String, StepError> {
        let scratch = Scratch::new()?;
        let mut command = Command::new(self.optimizer()?);
        command
            .args(flags)
            .arg(scratch.write("empty.spv", &empty_shader())?)
            .arg("-o")
            .arg(scratch.path().join("output.spv"));
        let patience = self.settings.timeout.max(std::time::Duration::from_secs(30));
        Ok(process::run(&mut command, patience, &self.cancel)?.message())
    }

    /// The flags of some passes, with each whole recipe that `wanted` accepts written as one flag.
    pub(super) fn collapse(
        &self,
        passes: &[&OptPass],
        wanted: impl Fn(&str, &[String]) -> bool,
    ) -> Vec<String> {
        // It may have been expanded elsewhere. If spirv-opt cannot be asked, running it will say
        // why.
        passes.iter().filter(|pass| pass.is_rest()).for_each(|pass| drop(self.recipe(&pass.flag)));
        let known = self.expansions.0.lock();
        let all: Vec<String> = passes.iter().map(|pass| pass.flag.clone()).collect();
        let mut flags = settings_in(passes.iter().flat_map(|pass| pass.settings.iter())).to_vec();
        let mut rest = all.as_slice();
        while let Some(first) = rest.first() {
            let recipe = known.iter().find(|(recipe, expansion)| {
                rest.starts_with(expansion) && wanted(recipe, expansion)
            });
            flags.push(recipe.map_or(first, |(recipe, _)| recipe).clone());
            rest = &rest[recipe.map_or(1, |(_, expansion)| expansion.len())..];
        }
        flags
    }
}

fn empty_shader() -> Vec<u8> {
    let [main, void, signature, label] = [1, 2, 3, 4];
    let instructions = [
        Instruction::new(Op::Capability, &[Capability::Shader as u32]),
        Instruction::new(
            Op::MemoryModel,
            &[AddressingModel::Logical as u32, MemoryModel::GLSL450 as u32],
        ),
        Instruction::new(
            Op::EntryPoint,
            &[&[ExecutionModel::GLCompute as u32, main][..], &string_words("main")].concat(),
        ),
        Instruction::new(Op::ExecutionMode, &[main, ExecutionMode::LocalSize as u32, 1, 1, 1]),
        Instruction::new(Op::TypeVoid, &[void]),
        Instruction::new(Op::TypeFunction, &[signature, void]),
        Instruction::new(Op::Function, &[void, main, 0, signature]),
        Instruction::new(Op::Label, &[label]),
        Instruction::new(Op::Return, &[]),
        Instruction::new(Op::FunctionEnd, &[]),
    ];
    let body = instructions
        .iter()
        .flat_map(|it| [it.first_word()].into_iter().chain(it.words().iter().copied()));
    let header = [MAGIC_NUMBER, 0x1_0000, 0, label + 1, 0];
    header.into_iter().chain(body).flat_map(u32::to_le_bytes).collect()
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::session::ToolSettings;

    #[test]
    fn any_tools_run_the_rest_of_a_recipe_as_the_whole_recipe() {
        let program = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tools/secret-pass-opt");
        let tools = || {
            ExternalTools::new(ToolSettings {
                spirv_opt: Some(program.into()),
                ..Default::default()
            })
        };
        let passes = tools().parse_opt_flags(&["-O".to_owned()]).unwrap();
        assert_eq!(passes.iter().map(|pass| &pass.flag).collect::<Vec<_>>(), ["--ccp", "-O"]);
        assert_eq!(tools().opt_flags(&passes.iter().collect::<Vec<_>>()), ["-O"]);
    }
}
