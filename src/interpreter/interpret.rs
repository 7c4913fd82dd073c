//! From a module and its inputs to an interpretation.

use std::time::Instant;

use super::config::Config;
use super::lower::{self, Agreed};
use super::machine::{Distribution, Halt, Pinning, Reach, Record, Setting, Texture, WARP_SIZE};
use super::memory::Allowance;
use super::stages::{Ending, Launcher};
use super::tracer::Tracer;
use super::value::{Cause, Reason};
use super::verdict::{
    Coverage, Interpretation, Reporter, StopReason, Stopped, Undefined, open_where_different,
};
use crate::ir::Module;
use crate::workload::{Item, Wiring, Work};

/// What stored values and their histories may take.
const MEMORY_BYTES: usize = 2 << 30;
/// The interpreter's own size comes first.
const SUBGROUP_SIZES: [u32; 5] = [32, 4, 8, 16, 64];

/// `items` hold what each of the work's resources starts with.
pub fn interpret(
    module: &Module,
    work: &Work,
    items: &[Item],
    config: &Config<'_>,
) -> Result<Interpretation, Stopped> {
    run(module, Agreed::default(), work, items, config, None, None)
}

/// Interprets a module as the measure of another that the interpreter also runs. What both leave to
/// the device is then done in one way, and so gives them no room to differ.
pub fn interpret_beside(
    module: &Module,
    other: &Module,
    work: &Work,
    items: &[Item],
    config: &Config<'_>,
) -> Result<Interpretation, Stopped> {
    let subgroup_size = config.subgroup_size.or(Some(SUBGROUP_SIZES[0]));
    run(
        module,
        Agreed::between(module, other),
        work,
        items,
        &Config { subgroup_size, ..*config },
        None,
        None,
    )
}

/// Interprets two modules with the undefined results that they share pinned to the same values.
/// A result is shared if the suspect computes it at least as often as the reference does, in the
/// same invocation and from the same operands. The reference's other results stay undefined, so
/// its run says what the suspect's may give however those turn out. `None` if nothing is shared.
pub fn interpret_pinned(
    [reference, suspect]: [(&Module, &Work); 2],
    items: &[Item],
    config: &Config<'_>,
    stand_in: f64,
) -> Result<Option<[Interpretation; 2]>, Stopped> {
    let subgroup_size = config.subgroup_size.or(Some(SUBGROUP_SIZES[0]));
    let config = &Config { subgroup_size, ..*config };
    let agreed = Agreed::between(reference.0, suspect.0);
    let pinning_all = Some(Pinning { only: None, stand_in });
    let mut allowed = run(reference.0, agreed, reference.1, items, config, None, pinning_all)?;
    if allowed.pinned.is_empty() {
        return Ok(None);
    }
    let found = run(suspect.0, agreed, suspect.1, items, config, None, pinning_all)?;
    let mut shared = allowed.pinned.clone();
    shared.retain(|key, count| found.pinned.get(key).is_some_and(|theirs| theirs >= count));
    if shared.is_empty() {
        return Ok(None);
    }
    if shared.len() < allowed.pinned.len() {
        let pinning = Some(Pinning { only: Some(&shared), stand_in });
        allowed = run(reference.0, agreed, reference.1, items, config, None, pinning)?;
    }
    Ok(Some([allowed, found]))
}

/// Interprets a module with one size of subgroup, and shows the tracer its steps.
pub fn trace(
    module: &Module,
    work: &Work,
    items: &[Item],
    config: &Config<'_>,
    tracer: &mut dyn Tracer,
) -> Result<Interpretation, Stopped> {
    let subgroup_size = config.subgroup_size.or(Some(SUBGROUP_SIZES[0]));
    run(
        module,
        Agreed::default(),
        work,
        items,
        &Config { subgroup_size, ..*config },
        Some(tracer),
        None,
    )
}

fn run(
    module: &Module,
    agreed: Agreed,
    work: &Work,
    items: &[Item],
    config: &Config<'_>,
    tracer: Option<&mut dyn Tracer>,
    pinning: Option<Pinning<'_>>,
) -> Result<Interpretation, Stopped> {
    let deadline = Instant::now().checked_add(config.timeout);
    let wiring =
        Wiring::of(module, work).map_err(|error| StopReason::Refused(error.to_string()))?;
    let mut program = lower::lower(module, work, agreed, tracer.as_deref())
        .map_err(|it| StopReason::refused(module, it))?;
    let reporter = Reporter::new(module, std::mem::take(&mut program.positions));
    let textures: Vec<_> = items.iter().map(Texture::levels).collect();
    let launcher = Launcher::new(&module.globals, &program, work, items, &wiring);
    let stated = config
        .subgroup_size
        .filter(|size| size.is_power_of_two() && (4..=WARP_SIZE as u32).contains(size));
    let is_beyond = config.subgroup_size.is_some() && stated.is_none();
    let allowance = Allowance::new(MEMORY_BYTES);
    let run_with = |subgroup_size, distribution, tracer: Option<&mut dyn Tracer>| {
        let (program, textures, allowance) = (&program, &textures[..], allowance.clone());
        let knows_subgroups = agreed.subgroups || launcher.knows_subgroups(subgroup_size);
        launcher.run(
            &Setting {
                program,
                work,
                config,
                deadline,
                textures,
                allowance,
                subgroup_size,
                knows_subgroups,
                distribution,
                pinning,
            },
            tracer,
        )
    };
    let own_size = stated.unwrap_or(SUBGROUP_SIZES[0]);
    let Ending { mut objects, mut record, halt, .. } =
        run_with(own_size, Distribution::Dealt, tracer);
    let coverage = Coverage::new(&program, &record, &reporter);
    let stopped = |halt, record: &Record| Stopped {
        reason: StopReason::halted(halt, &program, &reporter, record.steps),
        coverage: coverage.clone(),
        undefined: undefined(record, &reporter),
    };
    if let Some(halt) = halt {
        return Err(stopped(halt, &record));
    }
    let (mut alternatives, subgroup_site) = (Vec::new(), launcher.subgroup_site());
    if subgroup_site.is_some() && is_beyond {
        alternatives.push(None);
    } else if subgroup_site.is_some() && stated.is_none() {
        for ending in
            SUBGROUP_SIZES[1..].iter().map(|&size| run_with(size, Distribution::Dealt, None))
        {
            if let Some(halt @ (Halt::Cancelled | Halt::TimedOut(_))) = ending.halt {
                return Err(stopped(halt, &record));
            }
            alternatives.push(ending.halt.is_none().then_some(ending.objects));
        }
    }
    if let Some(site) = program.traits.matrix_element_site
        && !agreed.subgroups
    {
        let other = run_with(own_size, Distribution::Shuffled, None);
        if let Some(halt @ (Halt::Cancelled | Halt::TimedOut(_))) = other.halt {
            return Err(stopped(halt, &record));
        }
        open_where_different(&mut objects, other.halt.is_none().then_some(&other.objects), site);
    }
    for object in &objects {
        object
            .all_stored()
            .map(|it| it.2)
            .chain(&object.smear)
            .for_each(|&value| record.report(value, Reach::Output));
    }
    Ok(Interpretation {
        undefined: undefined(&record, &reporter),
        coverage,
        steps: record.steps,
        budget_needed: record.most_spent.div_ceil(WARP_SIZE as u64),
        pinned: record.pinned,
        objects,
        alternatives,
        subgroup_cause: Cause::new(Reason::Subgroup, subgroup_site.unwrap_or(0)),
        keeps_signs: program.keeps_signs,
        reporter,
    })
}

fn undefined(record: &Record, reporter: &Reporter) -> Vec<Undefined> {
    record.undefined.values().map(|(value, reach)| reporter.undefined(value, *reach)).collect()
}
