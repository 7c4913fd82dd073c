//! A module as GLSL, by spirv-cross, with the line that each instruction became.

use std::collections::BTreeMap;
use std::process::Command;

use anyhow::ensure;

use super::external_tools::ExternalTools;
use crate::host::scratch::Scratch;
use crate::host::{process, tools};
use crate::ir::spirv::Op;
use crate::ir::{Editor, Instruction, Module, Site, string_words, words};

/// The file that our own line markers name.
const MARKED_FILE: &str = "instruction";

pub struct Decompiled {
    /// The tool's own text: escape it before it reaches a terminal.
    pub lines: Vec<String>,
    places: BTreeMap<Site, usize>,
}

impl Decompiled {
    pub fn of(module: &Module, external: &ExternalTools) -> anyhow::Result<Self> {
        let mut command = Command::new(tools::SPIRV_CROSS.find(None)?);
        let ((marked, sites), scratch) = (with_markers(module)?, Scratch::new()?);
        command.arg(scratch.write("module.spv", &marked.to_bytes())?);
        command.args(["--vulkan-semantics", "--version", "460", "--emit-line-directives"]);
        let finished = process::run(&mut command, external.settings.timeout, &external.cancel)?;
        ensure!(finished.succeeded(), "spirv-cross {}: {}", finished.end, finished.message());
        let (mut lines, mut places) = (Vec::new(), BTreeMap::new());
        for line in String::from_utf8_lossy(&finished.stdout).lines() {
            let Some(directive) = line.trim_start().strip_prefix("#line ") else {
                if !line.contains("GL_GOOGLE_cpp_style_line") {
                    lines.push(line.to_owned());
                }
                continue;
            };
            let number = directive.split(' ').next().and_then(|it| it.parse::<usize>().ok());
            if let Some(&site) = number.and_then(|it| sites.get(it.checked_sub(1)?)) {
                places.entry(site).or_insert(lines.len());
            }
        }
        Ok(Self { lines, places })
    }

    /// The statement that an instruction is part of, or else the nearest in its function.
    pub fn line_of(&self, site: Site) -> Option<usize> {
        let nearest = [self.places.range(site..).next(), self.places.range(..site).next_back()];
        let found = nearest.into_iter().flatten().find(|(it, _)| it.function == site.function);
        found.map(|(_, &line)| line)
    }
}

/// Gives each instruction a line of its own, which spirv-cross repeats ahead of the statement that
/// takes its result. Line `n` is the `n`-th of the sites.
fn with_markers(module: &Module) -> anyhow::Result<(Module, Vec<Site>)> {
    let (mut editor, mut sites) = (Editor::new(module), Vec::new());
    let file = editor.fresh_id();
    editor.declare(Instruction::new(Op::String, &words![vec![file], string_words(MARKED_FILE)]));
    for (position, function) in module.functions.iter().enumerate() {
        let mut code: Vec<Instruction> = Vec::with_capacity(2 * function.code().len());
        let body = function.signature().len()..function.code().len().saturating_sub(1);
        for (index, instruction) in function.code().iter().enumerate() {
            if instruction.marker().is_some() {
                continue;
            }
            let is_fixed = instruction.is(Op::Label) || code.last().is_some_and(|it| it.is_merge());
            if body.contains(&index) && !is_fixed && !instruction.is(Op::Phi) {
                sites.push(Site { function: Some(position as u32), index: index as u32 });
                code.push(Instruction::new(Op::Line, &words![file, sites.len() as u32, 0]));
            }
            code.push(instruction.clone());
        }
        editor.set_code(position, code);
    }
    Ok((editor.finish()?, sites))
}
