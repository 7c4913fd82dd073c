//! spirv-opt's flags as steps, one for each pass.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{StepError, Toolbox};
use crate::host::process;
use crate::host::scratch::Scratch;
use crate::ir::spirv::{
    AddressingModel, Capability, ExecutionMode, ExecutionModel, MemoryModel, Op,
};
use crate::ir::{Instruction, Module, string_words};

const LEGALIZE: &str = "--legalize-hlsl";
/// Flags that stand for a list of passes, which differs between versions.
const RECIPES: [&str; 3] = ["-O", "-Os", LEGALIZE];

/// Flags that configure a run instead of adding a pass to it.
const SETTINGS: [&str; 16] = [
    "--before-hlsl-legalization",
    "--loop-peeling-threshold",
    "--max-id-bound",
    "--preserve-bindings",
    "--preserve-interface",
    "--preserve-spec-constants",
    "--relax-block-layout",
    "--relax-logical-pointer",
    "--relax-struct-store",
    "--scalar-block-layout",
    "--skip-block-layout",
    "--skip-validation",
    "--target-env",
    "--uniform-buffer-standard-layout",
    "--validate-after-all",
    "--workgroup-scalar-block-layout",
];

/// One pass, and the settings of the run that it is part of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OptPass {
    pub flag: String,
    pub settings: Arc<[String]>,
}

impl OptPass {
    pub fn name(&self) -> &str {
        self.flag.trim_start_matches('-')
    }

    /// Whether this stands for the end of a recipe, whose passes have no flags of their own.
    pub fn is_rest(&self) -> bool {
        RECIPES.contains(&self.flag.as_str())
    }
}

fn without_value(flag: &str) -> &str {
    flag.split('=').next().unwrap_or(flag)
}

fn is_setting(flag: &str) -> bool {
    SETTINGS.contains(&without_value(flag))
}

/// Joins values to their flags, and refuses all that could name a file or replace the result.
pub fn normalize_flags(words: &[String]) -> Result<Vec<String>, String> {
    let mut flags: Vec<String> = Vec::new();
    for word in words {
        let name = without_value(word);
        match flags.last_mut() {
            _ if ["--help", "--version", "--print-all", "--time-report"].contains(&name) => {
                return Err(format!("`{word}` is not a pass; leave it out"));
            }
            _ if RECIPES.contains(&word.as_str()) || name.starts_with("--") && name.len() > 2 => flags.push(word.clone()),
            _ if name == "-Oconfig" => return Err("-Oconfig works only with --opt on the command line; list the file's flags here instead".to_owned()),
            Some(flag) if flag.starts_with("--") && !flag.contains('=') && !word.starts_with('-') => *flag = format!("{flag}={word}"),
            _ if name.starts_with("-o") || word.ends_with(".spv") => return Err(format!("`{word}`: spvsect chooses spirv-opt's input and output itself; give only passes")),
            _ => return Err(format!("`{word}` is not a spirv-opt flag; write -O, -Os, or a pass such as --{}", word.trim_start_matches('-'))),
        }
    }
    Ok(flags)
}

/// The settings among some flags, with those that a recipe's single passes need.
pub fn settings_in<'a>(flags: impl IntoIterator<Item = &'a String>) -> Arc<[String]> {
    let mut settings = Vec::new();
    for flag in flags {
        let setting = if flag == LEGALIZE { "--before-hlsl-legalization" } else { flag };
        if is_setting(setting) && !settings.iter().any(|known| known == setting) {
            settings.push(setting.to_owned());
        }
    }
    settings.into()
}

/// What each recipe expands to, for the user's spirv-opt.
#[derive(Default)]
pub struct Expansions(Mutex<BTreeMap<String, Vec<String>>>);

impl Toolbox {
    /// The passes that some normalised flags stand for.
    pub fn expand(
        &self,
        flags: &[String],
        settings: &Arc<[String]>,
    ) -> Result<Vec<OptPass>, StepError> {
        let mut passes = Vec::new();
        for flag in flags.iter().filter(|flag| !is_setting(flag)) {
            let expanded = if RECIPES.contains(&flag.as_str()) {
                self.recipe(flag)?
            } else {
                vec![flag.clone()]
            };
            passes.extend(
                expanded.into_iter().map(|flag| OptPass { flag, settings: settings.clone() }),
            );
        }
        Ok(passes)
    }

    /// The passes for a line such as `-O --ccp`, as a user types it.
    pub fn parse_opt_flags(&self, words: &[String]) -> Result<Vec<OptPass>, StepError> {
        let flags = normalize_flags(words).map_err(StepError::BadTarget)?;
        self.expand(&flags, &settings_in(&flags))
    }

    fn recipe(&self, recipe: &str) -> Result<Vec<String>, StepError> {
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
    fn collapse(
        &self,
        passes: &[&OptPass],
        wanted: impl Fn(&str, &[String]) -> bool,
    ) -> Vec<String> {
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

    /// The shortest command line for some passes.
    pub fn opt_flags(&self, passes: &[&OptPass]) -> Vec<String> {
        self.collapse(passes, |_, _| true)
    }

    /// Fails if spirv-opt will not even read the module, which is then no pass's fault.
    pub fn check_accepted(&self, pass: &OptPass, module: &Module) -> Result<(), StepError> {
        self.run_optimizer(pass.settings.to_vec(), module).map(drop)
    }

    /// Runs passes in one process: one each would give other ids, and reject invalid interim modules.
    pub(super) fn optimize(
        &self,
        passes: &[&OptPass],
        module: &Module,
    ) -> Result<(Module, String), StepError> {
        let ends_in_itself = |recipe: &str, expansion: &[String]| {
            expansion.last().is_some_and(|last| last == recipe)
        };
        self.run_optimizer(self.collapse(passes, ends_in_itself), module)
    }

    fn run_optimizer(
        &self,
        flags: Vec<String>,
        module: &Module,
    ) -> Result<(Module, String), StepError> {
        let mut command = Command::new(self.optimizer()?);
        command
            .args(
                self.settings
                    .target_env
                    .iter()
                    .map(|environment| format!("--target-env={environment}")),
            )
            .args(flags);
        let result = self.transform("spirv-opt", module, false, |source, target| {
            command.arg(source).arg("-o").arg(target);
            command
        });
        match result {
            Err(StepError::Tool(failure)) if failure.output.contains("Unknown flag") => {
                Err(StepError::BadTarget(format!("spirv-opt: {}", failure.output)))
            }
            other => other,
        }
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
    let header = [crate::ir::spirv::MAGIC_NUMBER, 0x1_0000, 0, label + 1, 0];
    header.into_iter().chain(body).flat_map(u32::to_le_bytes).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normalize(line: &str) -> Result<Vec<String>, String> {
        normalize_flags(&shlex::split(line).unwrap())
    }

    #[test]
    fn no_word_can_reach_spirv_opt_as_a_path() {
        for line in [
            "-o out.spv",
            "-O -o /tmp/x",
            "-O in.spv",
            "-Oconfig=flags",
            "-",
            "-O --",
            "--ccp -oout",
        ] {
            assert!(normalize(line).is_err(), "{line}");
        }
        assert_eq!(
            normalize("--set-spec-const-default-value '1:2 3:4'").unwrap(),
            ["--set-spec-const-default-value=1:2 3:4"]
        );
    }

    #[test]
    fn settings_are_told_from_passes() {
        let flags = normalize("--preserve-bindings --relax-float-ops --max-id-bound=9").unwrap();
        assert_eq!(*settings_in(&flags), ["--preserve-bindings", "--max-id-bound=9"]);
    }
}
