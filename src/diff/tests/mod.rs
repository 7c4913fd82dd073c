//! Seeded edits of real modules, each followed by a renumbering and a shuffle.

mod cases;

use std::sync::Arc;

use fastrand::Rng;

use super::*;
use crate::ir::spirv::Op;
use crate::ir::{Instruction, OperandClass};

/// The fixtures that can be renumbered, with and without their names.
fn modules() -> Vec<(String, Module)> {
    let fixtures = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures");
    let mut modules = Vec::new();
    for entry in walkdir::WalkDir::new(fixtures).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if let Some(module) = std::fs::read(&path).ok().and_then(|it| Module::from_bytes(&it).ok())
            && is_explained(&module)
        {
            let mut nameless: Vec<_> = module.instructions().cloned().collect();
            nameless.retain(|it| !it.is(Op::Name) && !it.is(Op::MemberName));
            modules.push((format!("{path:?} without names"), module_of(&nameless)));
            modules.push((format!("{path:?}"), module_of(module.instructions())));
        }
    }
    assert!(!modules.is_empty());
    modules
}

fn is_explained(module: &Module) -> bool {
    module.instructions().all(|it| it.unknown_words().is_empty())
}

fn module_of<'a>(instructions: impl IntoIterator<Item = &'a Instruction>) -> Module {
    let mut words = vec![0x0723_0203, 0x10300, 0, 100, 0];
    for instruction in instructions {
        words.push(instruction.first_word());
        words.extend(instruction.words());
    }
    Module::from_any_instructions(&words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<_>>())
        .unwrap()
}

/// The same module with other ids, and its declarations, interfaces and functions in another order.
fn disguised(module: &Module, random: &mut Rng) -> Module {
    let mut module = module.clone();
    let mut globals = module.globals.instructions().to_vec();
    for run in globals.chunk_by_mut(|one, next| one.result().or(next.result()).is_none()) {
        random.shuffle(run);
    }
    for _ in 0..4 {
        for position in 1..globals.len() {
            let mut depends = false;
            let earlier = globals[position - 1].result();
            globals[position].for_each_use(|id| depends |= Some(id) == earlier);
            if !depends && !globals[position - 1].is_line() && random.bool() {
                globals.swap(position - 1, position);
            }
        }
    }
    // A line marker that ended up last would pass to the first function.
    globals.sort_by_key(|it| !it.is_line());
    for instruction in &mut globals {
        let start = compare::unordered_from(instruction);
        random.shuffle(&mut instruction.words_mut()[start..]);
    }
    module.globals = Arc::new(Globals::new(globals));
    random.shuffle(&mut module.functions);
    let mut ids = IdSet::default();
    for instruction in module.instructions() {
        ids.extend(instruction.result());
        instruction.for_each_use(|id| ids.extend([id]));
    }
    let mut new_ids: Vec<Id> = (1..=ids.len() as u32).map(Id).collect();
    random.shuffle(&mut new_ids);
    matching::apply(&module, &ids.into_iter().zip(new_ids).collect())
}

/// Changes one instruction, or moves one within its function.
fn mutated(module: &Module, random: &mut Rng) -> Option<Module> {
    let mut all: Vec<_> = module.instructions().cloned().collect();
    let position = random.usize(..all.len());
    let original = all[position].clone();
    let is_code = position >= module.globals.instructions().len();
    let positions_of = |wanted: &[OperandClass]| {
        let mut found = Vec::new();
        original.for_each_operand(|it| {
            found.extend(wanted.contains(&it.class).then_some(it.words.start))
        });
        found
    };
    let uses = positions_of(&[OperandClass::Id]);
    let function = all[..=position].iter().rposition(|it| it.is(Op::Function)).unwrap_or(0);
    let end = position + all[position..].iter().take_while(|it| !it.is(Op::FunctionEnd)).count();
    match random.u8(..5) {
        0 => {
            let word =
                random.choice(positions_of(&[OperandClass::Integer, OperandClass::TypedNumber]))?;
            all[position].words_mut()[word] ^= 1;
        }
        1 if is_code => {
            let operands = uses.get(usize::from(original.result_type().is_some())..)?;
            all[position].words_mut().swap(*random.choice(operands)?, *random.choice(operands)?);
        }
        2 if is_code => {
            let word = random.choice(uses)?;
            let used = all.iter().find(|it| it.result() == Some(Id(original.words()[word])))?;
            let visible = module.globals.instructions().iter().chain(&all[function..end]);
            let functions = all.iter().filter(|it| it.is(Op::Function));
            let similar = visible.chain(functions).filter(|it| {
                (it.opcode(), it.result_type()) == (used.opcode(), used.result_type())
            });
            let other = random.choice(similar.collect::<Vec<_>>())?.result()?;
            all[position].words_mut()[word] = other.word();
        }
        3 if is_code && function < position && position < end && !original.is(Op::Label) => {
            let moved = all.remove(position);
            all.insert(random.usize(function + 1..end), moved);
        }
        4 if original.is_within(Op::IAdd, Op::FMod) => {
            all[position] = Instruction::new(Op::BitwiseXor, original.words());
        }
        _ => return None,
    }
    Some(module_of(&all)).filter(|mutant| mutant != module && is_explained(mutant))
}

/// Checks what a diff claims without trusting it: undoing its renumbering must give the earlier
/// module back, every line must be in a row, and unchanged rows must hold equal words.
fn assert_truthful(diff: &Diff, before: &Module) {
    assert_eq!(&matching::apply(&diff.modules.before, &diff.original_ids), before);
    for (position, section) in diff.sections.iter().enumerate() {
        for side in Side::BOTH {
            let mut lines: Vec<_> =
                section.rows(position, 0).filter_map(|it| it.position(side)).collect();
            // Blocks that moved are shown in their later order.
            if section.subject == SectionSubject::ModuleScope || side == Side::Before {
                lines.sort_unstable();
            }
            assert!(lines.is_sorted_by(|one, next| one < next));
            let idle = markers::idle_markers(section.listing(&diff.modules, side));
            assert!((0..idle.len()).all(|line| idle[line] || lines.binary_search(&line).is_ok()));
        }
        for row in section.rows(position, 0).filter(|row| row.kind == RowKind::Same) {
            let [before, after] = Side::BOTH.map(|side| diff.instruction(row, side).unwrap());
            assert!(before == after || before.is(Op::EntryPoint));
        }
    }
}

fn text(diff: &Diff) -> String {
    diff.to_text(TextOptions::default())
}

#[test]
fn numbering_and_order_make_no_difference() {
    let mut random = Rng::with_seed(1);
    for (name, module) in modules() {
        for _ in 0..3 {
            let diff = Diff::between(&module, &disguised(&module, &mut random));
            assert!(diff.is_empty(), "{name}\n{}", text(&diff));
            assert_truthful(&diff, &module);
        }
    }
}

#[test]
fn one_changed_instruction_shows_as_one_line() {
    let mut random = Rng::with_seed(2);
    let (mut mutants, mut longer) = (0, 0);
    for (name, module) in modules().iter().filter(|(name, _)| name.contains("traps")) {
        for _ in 0..60 {
            let Some(mutant) = mutated(module, &mut random) else { continue };
            let diff = Diff::between(module, &disguised(&mutant, &mut random));
            assert_truthful(&diff, module);
            let counts = (diff.added(), diff.removed());
            assert!((1..=4).contains(&counts.0) && counts.0 == counts.1, "{name}\n{}", text(&diff));
            mutants += 1;
            longer += usize::from(counts != (1, 1));
        }
    }
    // Among identical twins, telling which one was edited is a guess.
    assert!(longer * 100 < mutants, "{longer} of {mutants} show as more than one line");
}

#[test]
fn damaged_and_unrelated_modules_are_compared_truthfully() {
    let mut random = Rng::with_seed(3);
    let modules = modules();
    for (_, module) in &modules {
        let mut damaged = |module: &Module| {
            let mut all: Vec<_> = module.instructions().cloned().collect();
            for _ in 0..6 {
                let victim = &mut all[random.usize(..module.instructions().count())];
                let mut words = victim.words().to_vec();
                match random.choice(0..words.len()) {
                    Some(word) if random.bool() => words.truncate(word),
                    Some(word) => words[word] = [0, u32::MAX, random.u32(..40)][random.usize(..3)],
                    None => continue,
                }
                *victim = victim.with_words(&words);
            }
            module_of(&all)
        };
        let (before, after) = (damaged(module), damaged(module));
        assert!(Diff::between(&before, &before).is_empty());
        for after in [&after, &modules[random.usize(..modules.len())].1] {
            let diff = Diff::between(&before, after);
            assert_truthful(&diff, &before);
            diff.of_functions(|_, _| true).to_text(TextOptions { context: 9, source: true });
        }
    }
}
