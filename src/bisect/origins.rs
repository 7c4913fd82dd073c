//! Traces an instruction of a pipeline's output back to the module that went in.
//!
//! An id that survives needs no tracing. For the rest, such as inlined code, the passes run once
//! more on a copy in which each instruction has a line number of its own, since spirv-opt carries
//! lines along.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffOp};

use super::prober::Prober;
use crate::ir::debug_info::Marker;
use crate::ir::spirv::Op;
use crate::ir::{Editor, Function, Id, Instruction, Module, Site, string_words, words};
use crate::judge::{Result, pipeline};
use crate::session::Step;

pub struct Origins<'a> {
    prober: &'a Prober<'a>,
    input: &'a Module,
    passes: &'a [Step],
    output: &'a Module,
    by_tag: OnceCell<FxHashMap<Site, Site>>,
}

impl<'a> Origins<'a> {
    /// `output` is what the passes make of `input`.
    pub fn new(
        prober: &'a Prober<'a>,
        input: &'a Module,
        passes: &'a [Step],
        output: &'a Module,
    ) -> Self {
        Self { prober, input, passes, output, by_tag: OnceCell::new() }
    }

    pub fn of(&self, site: Site) -> Result<Option<Site>> {
        if self.passes.is_empty() {
            return Ok(Some(site));
        }
        let keeps_ids = !self.passes.iter().any(Step::may_renumber);
        let id = if keeps_ids { self.output.at(site).and_then(Instruction::result) } else { None };
        if let Some(own) = id.and_then(|id| self.input.site_of(id)) {
            return Ok(Some(own));
        }
        if self.by_tag.get().is_none() {
            _ = self.by_tag.set(self.follow_tags()?);
        }
        Ok(self.by_tag.get().and_then(|origins| origins.get(&site)).copied())
    }

    fn follow_tags(&self) -> Result<FxHashMap<Site, Site>> {
        let mut origins = FxHashMap::default();
        let Some((tagged, sites)) = tagged(self.input) else { return Ok(origins) };
        let tools = self.prober.context.tools.lenient(self.prober.pipeline_timeout());
        let Ok(twin) = pipeline::process(&tagged, self.passes, &tools)? else { return Ok(origins) };
        for (position, (own, other)) in (0..).zip(self.output.functions.iter().zip(&twin.functions))
        {
            let [own, other] = [own, other].map(|function| semantic_code(function));
            let [own_ops, other_ops] =
                [&own, &other].map(|code| Vec::from_iter(code.iter().map(|it| it.opcode)));
            // The tags should change nothing else, but a pass may treat debug info differently.
            for change in similar::capture_diff_slices(Algorithm::Myers, &own_ops, &other_ops) {
                let DiffOp::Equal { old_index, new_index, len } = change else { continue };
                for (own, other) in own[old_index..][..len].iter().zip(&other[new_index..]) {
                    let origin =
                        other.line.and_then(|line| sites.get(line.checked_sub(1)? as usize));
                    let site = Site { function: Some(position), index: own.index };
                    origins.extend(origin.map(|origin| (site, *origin)));
                }
            }
        }
        Ok(origins)
    }
}

struct Tagged {
    index: u32,
    opcode: u16,
    line: Option<u32>,
}

fn semantic_code(function: &Function) -> Vec<Tagged> {
    let mut line = None;
    let read = |(index, instruction): (u32, &Instruction)| {
        match instruction.op() {
            Op::Line => line = Some(instruction.arg(1)),
            Op::NoLine | Op::Label => line = None,
            _ => {}
        }
        (!instruction.is_non_semantic()).then(|| Tagged {
            index,
            opcode: instruction.opcode(),
            line,
        })
    };
    (0..).zip(function.code()).filter_map(read).collect()
}

/// The module with line n before the nth of the sites, in place of its own lines.
fn tagged(module: &Module) -> Option<(Module, Vec<Site>)> {
    let (mut editor, mut sites) = (Editor::new(module), Vec::new());
    let string = module.globals.instructions().iter().find(|it| it.is(Op::String));
    let file: Id = string.and_then(Instruction::result).unwrap_or_else(|| {
        let id = editor.fresh_id();
        editor.declare(Instruction::new(Op::String, &words![id, string_words("tags")]));
        id
    });
    for (position, function) in module.functions.iter().enumerate() {
        let mut code: Vec<Instruction> = Vec::new();
        for (index, instruction) in (0..).zip(function.code()) {
            if let Some((Marker::Line | Marker::DebugLine, _)) = instruction.marker() {
                continue;
            }
            let is_frame = matches!(
                instruction.op(),
                Op::Function | Op::FunctionParameter | Op::Label | Op::FunctionEnd
            );
            // Nothing may stand between a merge and its branch, so the merge carries the branch's tag.
            if !is_frame
                && !instruction.is_non_semantic()
                && !code.last().is_some_and(Instruction::is_merge)
            {
                sites.push(Site {
                    function: Some(position as u32),
                    index: index + u32::from(instruction.is_merge()),
                });
                code.push(Instruction::new(Op::Line, &words![file, sites.len() as u32, 0]));
            }
            code.push(instruction.clone());
        }
        editor.set_code(position, code);
    }
    Some((editor.finish().ok()?, sites))
}
