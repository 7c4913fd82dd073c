//! Small modules, built for one behaviour each.

use super::*;
use crate::ir::{Function, Id, string_words, words};

fn op(op: Op, words: &[u32]) -> Instruction {
    Instruction::new(op, words)
}

fn with_text(operation: Op, words: &[u32], text: &str) -> Instruction {
    op(operation, &[words, &string_words(text)].concat())
}

/// A module of `%uint` (1), the constants 5 (3) and 6 (4), and functions numbered from 10.
fn program(globals: &[Instruction], bodies: &[Vec<Instruction>]) -> Module {
    let mut all = globals.to_vec();
    all.extend([op(Op::TypeInt, &[1, 32, 0]), op(Op::TypeFunction, &[2, 1])]);
    all.extend([op(Op::Constant, &[1, 3, 5]), op(Op::Constant, &[1, 4, 6])]);
    for (id, body) in (10..).zip(bodies) {
        all.extend([op(Op::Function, &[1, id, 0, 2]), op(Op::Label, &[id + 1_000_000])]);
        all.extend(
            body.iter().cloned().chain([op(Op::Unreachable, &[]), op(Op::FunctionEnd, &[])]),
        );
    }
    module_of(&all)
}

/// Additions of which each uses the one before, so that all look alike.
fn chain(length: u32) -> Vec<Instruction> {
    let add = |id| op(Op::IAdd, &[1, id, if id == 100 { 3 } else { id - 1 }, 3]);
    (100..100 + length).map(add).collect()
}

#[test]
fn edits_far_apart_in_a_long_repetitive_function_stay_apart() {
    let mut body = chain(20_000);
    let before = program(&[], &[body.clone()]);
    (50..body.len()).step_by(1000).for_each(|line| body[line].set_arg(1, 4));
    let diff = Diff::between(&before, &disguised(&program(&[], &[body]), &mut Rng::with_seed(4)));
    assert_eq!((diff.added(), diff.removed()), (20, 20));
    assert_eq!(diff.view(&ViewOptions::default()).hunks.len(), 20);
}

#[test]
fn a_deep_chain_of_nameless_functions_is_followed() {
    let call = |n: u32| vec![op(Op::FunctionCall, &[1, 100_000 + n, 11 + n])];
    let mut bodies: Vec<_> = (0..10_000).map(call).chain([vec![]]).collect();
    let before = program(&[], &bodies);
    bodies[9000].push(op(Op::Nop, &[]));
    let diff = Diff::between(&before, &disguised(&program(&[], &bodies), &mut Rng::with_seed(5)));
    assert_eq!((diff.added(), diff.removed()), (1, 0));
}

#[test]
fn an_added_line_does_not_take_the_name_of_what_had_its_id() {
    let [product, sum] = [Op::IMul, Op::IAdd].map(|it| vec![op(it, &[1, 20, 3, 4])]);
    let before = program(&[with_text(Op::Name, &[20], "area")], std::slice::from_ref(&product));
    let names = |body: Vec<Instruction>| crate::ir::Names::of_both(&before, &program(&[], &[body]));
    assert_eq!(names(sum)[1].get(Id(20)), None);
    assert_eq!(names(product)[1].get(Id(20)), Some("area"));
}

#[test]
fn swapped_operands_are_both_marked() {
    let [before, after] =
        [[1, 20, 3, 4], [1, 20, 4, 3]].map(|words| program(&[], &[vec![op(Op::ISub, &words)]]));
    let diff = Diff::between(&before, &after);
    let view = diff.view(&ViewOptions { layout: Layout::SideBySide, ..ViewOptions::default() });
    let Entry::Pair(row) = view.entries[view.hunks[0]] else { panic!("{view:?}") };
    let marked = diff.marked_line(row, Side::After);
    assert_eq!(marked.line.text, "%20 = OpISub %uint %uint_6 %uint_5");
    assert_eq!((0..6).filter(|&token| marked.is_changed(token)).collect::<Vec<_>>(), [4, 5]);
}

#[test]
fn an_id_inside_an_unknown_instruction_cannot_change_its_meaning_unseen() {
    let unknown = with_text(Op::ExtInstImport, &[9], "Vendor.private");
    let body = |five, six| {
        let negations = [[1, five, 3], [1, six, 4]].map(|words| op(Op::SNegate, &words));
        negations.into_iter().chain([op(Op::ExtInst, &[1, 30, 9, 1, 20])]).collect()
    };
    let [before, after] =
        [body(20, 21), body(21, 20)].map(|body| program(std::slice::from_ref(&unknown), &[body]));
    assert!(!Diff::between(&before, &after).is_empty());
}

#[test]
fn a_fold_opens() {
    let (before, after) = (program(&[], &[chain(20)]), program(&[], &[chain(21)]));
    let diff = Diff::of_edit(&before, &after);
    let mut options = ViewOptions::default();
    let Entry::Fold(fold) = diff.view(&options).entries[1] else { panic!() };
    assert_eq!(fold.len, 19);
    options.opened.insert(fold);
    assert_eq!(diff.view(&options).entries.len(), 26);
}

#[test]
fn inlined_code_names_a_function_that_only_the_input_has() {
    let input = program(&[with_text(Op::Name, &[11], "tap(f1;")], &[vec![], vec![]]);
    let before = program(&[], &[vec![]]);
    let mut after = before.clone();
    let mut code = before.functions[0].code().to_vec();
    code.insert(2, op(Op::SNegate, &[1, 20, 3]).inlined_from(Id(11)));
    after.functions[0] = Arc::new(Function::new(Vec::new(), code));
    let diff = Diff::of_edit(&before, &after).with_input(&input);
    assert!(text(&diff).contains("+ %20 = OpSNegate %uint %uint_5  ; from tap\n"));
    fn is_shareable(_: impl Send + Sync + 'static) {}
    is_shareable(diff);
}

#[test]
fn source_lines_follow_line_directives() {
    let globals = [
        with_text(Op::String, &[7], "a.comp"),
        with_text(Op::String, &[8], "b.h"),
        with_text(Op::Source, &[2, 450, 7], "// OpModuleProcessed\n#line 1\nfir"),
        with_text(Op::SourceContinued, &[], "st\r\n\tx\x1b\n#line 2\ny\n#line 9 \"b.h\"\nz\x1b"),
    ];
    let lines = [[7, 1, 0], [7, 2, 0], [8, 9, 0]].map(|words| op(Op::Line, &words));
    let module = program(&globals, &[lines.to_vec()]);
    let map = SourceMap::of(&module);
    let positions = map.positions(&module.functions[0]).into_iter();
    let shown: Vec<_> = positions
        .map(|it| it.and_then(|it| map.line(it)).map(|it| it.to_string()).unwrap_or_default())
        .collect();
    let last = "b.h:9: z\\u{1b}";
    assert_eq!(shown, ["", "", "a.comp:1: first", "a.comp:2", last, last, ""]);
}

#[test]
fn only_a_marker_without_effect_may_come_or_go_unseen() {
    let (line, nop) = (op(Op::Line, &[7, 1, 0]), op(Op::Nop, &[]));
    let module = |body: &[&Instruction]| program(&[], &[body.iter().copied().cloned().collect()]);
    let repeated = module(&[&line, &nop, &line, &nop]);
    assert!(Diff::between(&repeated, &module(&[&line, &nop, &nop])).is_empty());
    assert_eq!(Diff::between(&repeated, &module(&[&nop, &line, &nop])).removed(), 1);
}

/// A switch whose cases look alike, with its blocks in some order.
fn switch(order: [u32; 3], edited: Id) -> Module {
    let mut body =
        vec![op(Op::SelectionMerge, &[90, 0]), op(Op::Switch, &[3, 90, 0, 20, 1, 30, 2, 40])];
    for label in order {
        body.extend([op(Op::Label, &[label]), op(Op::IAdd, &[1, label + 1, 3, 3])]);
        let operand = if label == 30 { edited } else { Id(3) };
        body.extend([
            op(Op::IMul, &words![1, label + 2, label + 1, operand]),
            op(Op::Branch, &[90]),
        ]);
    }
    body.extend([
        op(Op::Label, &[90]),
        op(Op::Phi, &[1, 91, 3, 1_000_010, 22, 20, 32, 30, 42, 40]),
    ]);
    program(&[], &[body])
}

#[test]
fn blocks_that_only_moved_are_no_difference() {
    let (before, mut random) = (switch([20, 30, 40], Id(3)), Rng::with_seed(1));
    for order in [[40, 30, 20], [30, 40, 20], [20, 40, 30]] {
        assert!(Diff::of_edit(&before, &switch(order, Id(3))).is_empty());
        assert!(Diff::between(&before, &disguised(&switch(order, Id(3)), &mut random)).is_empty());
        let edited = Diff::between(&before, &switch(order, Id(4)));
        assert_eq!((edited.added(), edited.removed()), (1, 1), "{order:?}");
    }
}
