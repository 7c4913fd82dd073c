//! The dependence graph of a small shader with a loop, a branch and a call.

use std::time::Duration;

use super::{Invocation, Moment, Origin, Recording, record, record_with};
use crate::host::process::Cancel;
use crate::interpreter::{Config, Location};
use crate::ir::Module;
use crate::ir::spirv::Op;
use crate::run::Limits;
use crate::workload::{Inputs, RunSettings};

const TIMEOUT: Duration = Duration::from_secs(600);

/// `rounds.comp` adds `twice(turn + 10)` to `100 * index` in the odd ones of its five rounds.
fn rounds() -> (Module, Inputs) {
    let bytes = include_bytes!("../../tests/fixtures/debugging/rounds.spv");
    let module = Module::from_bytes(bytes).unwrap();
    let settings =
        r#"{"dispatch": [3, 1, 1], "bindings": [{"name": "settings", "values": {"rounds": 5}}]}"#;
    let settings: RunSettings = serde_json::from_str(settings).unwrap();
    let inputs = Inputs::new(&module, &settings, 0).unwrap();
    (module, inputs)
}

fn recording() -> Recording {
    let (module, inputs) = rounds();
    let limits = Limits { timeout: TIMEOUT, cancel: &Cancel::default() };
    record(&module, &inputs, Invocation([6, 0, 0]), limits).unwrap()
}

fn steps_of(recording: &Recording, op: Op) -> Vec<Moment> {
    recording.span().filter(|&step| recording.instruction(step).unwrap().is(op)).collect()
}

fn bits(recording: &Recording, step: Moment) -> u64 {
    recording.value(recording.cells(step).start).bits
}

/// The multiplications in `twice`, which come after that of `100 * index`.
fn doublings(recording: &Recording) -> Vec<Moment> {
    steps_of(recording, Op::IMul).split_off(1)
}

#[test]
fn a_scalar_is_followed_through_a_parameter_to_the_sum_that_gave_it() {
    let recording = recording();
    let doublings = doublings(&recording);
    assert_eq!(Vec::from_iter(doublings.iter().map(|&step| bits(&recording, step))), [22, 26]);
    let argument = recording.cells(recording.operands(doublings[1])[0]).start;
    let steps = Vec::from_iter(recording.copies(argument).map(|cell| recording.moment_of(cell)));
    let ops = Vec::from_iter(steps.iter().map(|&step| recording.instruction(step).unwrap().op()));
    assert_eq!(ops, [Op::Load, Op::Store, Op::IAdd]);
    assert_eq!(bits(&recording, steps[2]), 13);
    assert_eq!(recording.round(steps[2]), (1, 2));
}

#[test]
fn a_call_is_a_copy_of_what_its_callee_returned() {
    let recording = recording();
    let call = steps_of(&recording, Op::FunctionCall)[0];
    let origin = recording.copies(recording.cells(call).start).last().unwrap();
    assert_eq!(recording.moment_of(origin), doublings(&recording)[0]);
}

#[test]
fn a_step_in_a_callee_is_guarded_by_the_branch_and_then_by_each_round_so_far() {
    let recording = recording();
    let guards =
        std::iter::successors(Some(doublings(&recording)[0]), |&step| recording.guard(step));
    let condition =
        |guard: Moment| recording.instruction(recording.operands(guard)[0]).unwrap().op();
    let conditions = Vec::from_iter(guards.skip(1).map(condition));
    assert_eq!(conditions, [Op::IEqual, Op::ULessThan, Op::ULessThan]);
    let last_store = *steps_of(&recording, Op::Store).last().unwrap();
    assert_eq!(recording.guard(last_store), None, "every path leads to it");
}

#[test]
fn what_the_invocation_did_not_store_comes_from_memory() {
    let recording = recording();
    let test = steps_of(&recording, Op::ULessThan)[0];
    let bound = recording.operands(test)[1];
    assert_eq!(recording.source(recording.cells(bound).start), None);
    let origin = recording.origin(bound, None);
    assert!(matches!(origin, Some(Origin::Memory(Location::Resource { offset: 0, .. }))));
}

#[test]
fn running_only_its_workgroup_gives_an_invocation_the_same_steps() {
    let (whole, (module, inputs), cancel) = (recording(), rounds(), Cancel::default());
    let in_group_of = |neighbour: u32| {
        let config =
            Config { only_around: Some([neighbour, 0, 0]), ..Config::new(TIMEOUT, &cancel) };
        record_with(&module, &inputs, whole.invocation, &config).unwrap()
    };
    let values =
        |own: &Recording| Vec::from_iter((0..own.cell_count()).map(|cell| own.value(cell).bits));
    assert_eq!(values(&in_group_of(5)), values(&whole));
    assert!(in_group_of(8).span().is_empty());
}
