//! One instruction of a small shader is changed, and the change must be found again.

use std::time::Duration;

use super::alignment::Alignment;
use super::experiment::Experiment;
use super::normal_form::NormalForm;
use super::{Builds, Grounds, Suspects, divergence_in, first_divergence};
use crate::host::process::Cancel;
use crate::interpreter::Config;
use crate::ir::spirv::{GlslStd450Op, Op};
use crate::ir::{Editor, Instruction, Module, Site, words};
use crate::run::Limits;
use crate::session::CodeEdit;
use crate::trace::{self, Invocation};
use crate::workload::{Inputs, RunSettings};

const TIMEOUT: Duration = Duration::from_secs(600);

/// `rounds.comp` adds `twice(turn + 10)` to `100 * index` in the odd ones of its rounds.
fn rounds() -> Module {
    Module::from_bytes(include_bytes!("../../tests/fixtures/debugging/rounds.spv")).unwrap()
}

fn inputs_for(module: &Module) -> Inputs {
    let settings: RunSettings =
        serde_json::from_str(r#"{"bindings": [{"name": "settings", "values": {"rounds": 5}}]}"#)
            .unwrap();
    Inputs::new(module, &settings, 0).unwrap()
}

fn nth(module: &Module, op: Op, count: usize) -> Site {
    module.sites().filter(|(_, own)| own.is(op)).nth(count).unwrap().0
}

fn edited(
    module: &Module,
    site: Site,
    change: impl Fn(&Instruction) -> Vec<Instruction>,
) -> Module {
    let mut code = module.function_at(site).unwrap().code().to_vec();
    let index = site.index as usize;
    code.splice(index..=index, change(module.at(site).unwrap()));
    let mut editor = Editor::new(module);
    editor.set_code(site.function.unwrap() as usize, code);
    editor.finish().unwrap()
}

fn with_op(module: &Module, site: Site, op: Op) -> Module {
    edited(module, site, |own| vec![Instruction::new(op, own.words())])
}

/// Variables become values and phis, so that the bad build has another form than the good one.
fn optimized(module: &Module) -> Module {
    CodeEdit::PromoteVariables(Vec::new()).edited(module).unwrap()
}

fn blame(good: &Module, bad: &Module) -> Suspects {
    let limits = Limits { timeout: TIMEOUT, cancel: &Cancel::default() };
    first_divergence(&Builds::unrelated(good.clone(), optimized(bad)), &inputs_for(good), limits)
        .unwrap()
}

fn answer(suspects: &Suspects) -> (Option<Site>, Grounds, bool) {
    (suspects.list[0].good, suspects.list[0].grounds, suspects.is_decided)
}

#[test]
fn another_form_of_the_same_shader_has_no_departure_and_no_suspect() {
    let (good, limits) = (rounds(), Limits { timeout: TIMEOUT, cancel: &Cancel::default() });
    let record =
        |module| trace::record(module, &inputs_for(&good), Invocation([2, 0, 0]), limits).unwrap();
    let other = optimized(&good);
    assert!(other.instruction_count() < good.instruction_count());
    assert!(Alignment::of(&record(&good), &record(&other)).departures().is_empty());
    assert!(blame(&good, &good).list.is_empty());
}

#[test]
fn a_changed_operation_is_decided_with_the_values_of_its_first_round() {
    let good = rounds();
    let site = nth(&good, Op::IAdd, 0);
    let suspects = blame(&good, &with_op(&good, site, Op::IMul));
    assert_eq!(answer(&suspects), (Some(site), Grounds::WrongValue, true));
    let seen = suspects.list[0].sighting.as_ref().unwrap();
    assert_eq!([&seen.expected, &seen.got], ["11", "10"]);
    assert_eq!(suspects.list[0].rounds, [Some(0); 2]);
}

#[test]
fn a_loop_s_bound_is_seen_in_the_round_in_which_it_matters() {
    let good = rounds();
    let site = nth(&good, Op::ULessThan, 0);
    let suspects = blame(&good, &with_op(&good, site, Op::ULessThanEqual));
    assert_eq!(answer(&suspects), (Some(site), Grounds::LoopBound, true));
    assert_eq!(suspects.list[0].rounds[0], Some(5));
}

#[test]
fn a_lost_output_is_blamed_on_its_store() {
    let good = rounds();
    let main = nth(&good, Op::LoopMerge, 0).function;
    let stores = good.sites().filter(|(site, own)| own.is(Op::Store) && site.function == main);
    let site = stores.last().unwrap().0;
    let suspects = blame(&good, &edited(&good, site, |_| Vec::new()));
    // A build that writes nothing shows too little to rule other faults out.
    assert_eq!(answer(&suspects), (Some(site), Grounds::LostStore, false));
}

#[test]
fn two_faults_at_once_give_only_a_guess() {
    let good = rounds();
    let sites = [nth(&good, Op::IMul, 0), nth(&good, Op::IAdd, 0)];
    let suspects = blame(&good, &with_op(&with_op(&good, sites[0], Op::IAdd), sites[1], Op::IMul));
    assert!(!suspects.is_decided);
    assert!(sites.contains(&suspects.list[0].good.unwrap()));
}

#[test]
fn an_invocation_that_does_not_go_wrong_has_no_suspect() {
    let good = rounds();
    let builds = Builds::unrelated(
        good.clone(),
        with_op(&good, nth(&good, Op::IEqual, 1), Op::UGreaterThan),
    );
    let limits = Limits { timeout: TIMEOUT, cancel: &Cancel::default() };
    let count = |x| {
        divergence_in(&builds, &inputs_for(&good), Invocation([x, 0, 0]), limits)
            .unwrap()
            .list
            .len()
    };
    assert_eq!([count(1), count(3)], [0, 1]);
}

#[test]
fn an_experiment_holds_only_for_the_bad_build_s_own_outputs() {
    let (good, cancel) = (rounds(), Cancel::default());
    let site = nth(&good, Op::IAdd, 0);
    let (bad, inputs) = (with_op(&good, site, Op::IMul), inputs_for(&good));
    let config = Config::new(TIMEOUT, &cancel);
    assert!(Experiment::new([&good, &good], &inputs, config).unwrap().is_none());
    let experiment = Experiment::new([&good, &bad], &inputs, config).unwrap().unwrap();
    let holds = |module: &Module| experiment.try_out(module).unwrap().is_upheld;
    assert!(holds(&optimized(&bad)));
    assert!(!holds(&good));
    assert!(!holds(&with_op(&good, site, Op::ISub)));
}

#[test]
fn both_halves_of_a_fused_multiply_add_lead_back_to_it() {
    let module = rounds();
    let site = nth(&module, Op::FSub, 0);
    let set = module.at(nth(&module, Op::ExtInstImport, 0)).unwrap().result().unwrap();
    let fused = edited(&module, site, |own| {
        let &[type_id, id, left, right] = own.words() else { unreachable!() };
        vec![Instruction::new(
            Op::ExtInst,
            &words![type_id, id, set, GlslStd450Op::Fma as u32, left, right, left],
        )]
    });
    let form = NormalForm::of(&Module::from_bytes(&fused.to_bytes()).unwrap());
    let halves = [0, 1].map(|offset| Site { index: site.index + offset, ..site });
    assert_eq!(halves.map(|half| form.module.at(half).unwrap().op()), [Op::FMul, Op::FAdd]);
    assert_eq!(halves.map(|half| form.original(half)), [site; 2]);
}
