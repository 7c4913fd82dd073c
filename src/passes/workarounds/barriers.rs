//! `add-barriers`: a workgroup barrier follows every access to shared memory.
//!
//! Loads get one too, since a store may overtake a load. A barrier that some invocations miss can
//! hang the device, so it goes to the first place after the access that all of them reach.

use std::collections::BTreeSet;

use super::definition::Definition;
use super::shader::{Shader, operands};
use super::target::Target;
use super::uniformity::Uniformity;
use crate::ir::spirv::{MemorySemantics, Op, Scope, StorageClass};
use crate::ir::{Editor, IdMap, Instruction, Module, OutOfIds, Site, words};
use crate::passes::code::CodeRef;

pub const DEFINITION: Definition = Definition {
    key: "add-barriers",
    summary: "Put a barrier after each access to shared memory",
    example: "add-barriers",
    noun: "shared memory access",
    verb: "followed by a barrier",
    advice: "put a barrier after this access to shared memory, where every invocation reaches it",
    targets,
    apply,
};

pub fn workgroup_barrier(editor: &mut Editor) -> Instruction {
    let scope = editor.uint(Scope::Workgroup as u32);
    let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
    Instruction::new(Op::ControlBarrier, &words![scope, scope, editor.uint(semantics.bits())])
}

fn touches_shared_memory(shader: &Shader, instruction: &Instruction) -> bool {
    let effects = instruction.effects();
    let is_shared = |&id: &_| shader.class_of(id) == Some(StorageClass::Workgroup);
    (effects.reads_memory || effects.writes_memory) && operands(instruction).iter().any(is_shared)
}

struct Placer<'a, 'm> {
    shader: &'a Shader<'m>,
    uniformity: Uniformity<'a, 'm>,
    /// The calls of each function.
    calls: IdMap<Vec<Site>>,
}

impl<'a, 'm> Placer<'a, 'm> {
    fn new(shader: &'a Shader<'m>) -> Self {
        let mut calls = IdMap::<Vec<Site>>::default();
        for (site, call) in shader.code.iter().filter(|(_, it)| it.is(Op::FunctionCall)) {
            calls.entry(call.id(0)).or_default().push(*site);
        }
        Self { shader, uniformity: Uniformity::of(shader), calls }
    }

    /// The instruction after which the barrier can stand, if its own function has one.
    fn place_in_function(&self, access: Site) -> Option<Site> {
        let blocks =
            self.uniformity.functions.get(&self.shader.module.function_at(access)?.id())?;
        let (all, offset) = (&blocks.flow.blocks, blocks.function.signature().len());
        let own = all.partition_point(|block| block.code.end + offset <= access.index as usize);
        if self.uniformity.is_uniform(all.get(own)?.label) {
            return Some(access);
        }
        let block = blocks.after(own).find(|&it| self.uniformity.is_uniform(all[it].label))?;
        let last_phi = blocks.code(block).iter().rposition(|it| it.is(Op::Phi)).unwrap_or(0);
        Some(Site { index: (offset + all[block].code.start + last_phi) as u32, ..access })
    }

    /// Where a function has no place, the barrier follows each of its calls.
    fn places(&self, access: Site) -> Vec<Site> {
        let (mut places, mut pending, mut seen) = (Vec::new(), vec![access], BTreeSet::new());
        while let Some(site) = pending.pop() {
            match self.place_in_function(site) {
                Some(place) => places.push(place),
                None if seen.insert(site.function) => {
                    let function = self.shader.module.function_at(site);
                    pending.extend(
                        function.and_then(|it| self.calls.get(&it.id())).into_iter().flatten(),
                    );
                }
                None => {}
            }
        }
        places
    }
}

fn targets(shader: &Shader) -> Vec<Target> {
    let accesses = shader.code.iter().filter(|(_, it)| touches_shared_memory(shader, it));
    let sites = Vec::from_iter(accesses.map(|&(site, _)| site));
    if sites.is_empty() {
        return Vec::new();
    }
    let (placer, names) = (Placer::new(shader), CodeRef::by_site(shader.module));
    let placeable = sites.into_iter().filter(|&site| !placer.places(site).is_empty());
    placeable.filter_map(|site| Some(Target { name: *names.get(&site)?, site })).collect()
}

fn apply(shader: &Shader, targets: &[Target]) -> Result<Module, OutOfIds> {
    let placer = Placer::new(shader);
    let places = BTreeSet::from_iter(targets.iter().flat_map(|target| placer.places(target.site)));
    let mut editor = Editor::new(shader.module);
    let barrier = workgroup_barrier(&mut editor);
    shader.rewrite(&mut editor, |_, site, instruction, code| {
        code.push(instruction.clone());
        if places.contains(&site) {
            code.push(barrier.clone());
        }
    });
    editor.finish()
}
