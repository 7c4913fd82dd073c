//! Decides which resources a run has.

use super::planner::Planner;
use super::{selectors, sizes};
use crate::ir::Module;
use crate::workload::data::Item;
use crate::workload::error::Result;
use crate::workload::reflect::{FloatBits, Interface, Layouts};
use crate::workload::settings::{RunSettings, SlotName};
use crate::workload::work::Work;

pub fn plan(
    module: &Module,
    interface: &Interface,
    settings: &RunSettings,
    seed: u64,
) -> Result<(Work, Vec<Item>)> {
    selectors::check_entries(&settings.bindings)?;
    let launch = sizes::of_launch(settings, interface);
    let entry_point = interface.entry.name.clone();
    let work = Work {
        entry_point,
        launch,
        shared_bytes: interface.shared_bytes,
        slots: vec![],
        resources: vec![],
        links: vec![],
        forges_addresses: interface.forges_addresses,
        needs_legalization: interface.needs_legalization,
        is_robust: settings.robustness.unwrap_or(true),
        sampled_through: Vec::from_iter(
            interface
                .sampled_through
                .iter()
                .map(|pair| pair.map(|(set, binding)| SlotName { set, binding })),
        ),
    };
    let globals = &module.globals;
    let layouts = Layouts::new(globals);
    let float_bits = FloatBits::of(module);
    let mut planner =
        Planner { settings, seed, layouts, float_bits, work, items: vec![], bytes: 0, pointees: 0 };
    let targets = planner.targets(interface)?;
    planner.add_bindings(interface.bindings.values())?;
    interface
        .push_constants
        .iter()
        .try_for_each(|variable| planner.add_push_constants(variable))?;
    (0..planner.items.len()).try_for_each(|holder| planner.add_pointees(holder, 0))?;
    if !settings.skip_unmatched {
        selectors::check_selectors(globals, interface, planner.pointees, &settings.bindings)?;
    }
    for target in targets {
        planner.push(target, None, true);
    }
    for varying in &interface.varyings {
        planner.add_varying(globals, interface.stage, varying)?;
    }
    planner.add_emissions()?;
    Ok((planner.work, planner.items))
}
