//! From a module and its inputs to an interpretation.

use std::collections::BTreeSet;
use std::time::Instant;

use super::config::{Config, Subgroups};
use super::formations::Shader;
use super::lower::{self, Agreed};
use super::machine::{
    Distribution, Formation, Halt, Pinning, Reach, Record, Setting, Texture, WARP_SIZE,
};
use super::memory::Allowance;
use super::stages::{Ending, Launcher};
use super::tracer::Tracer;
use super::value::{Reason, Value};
use super::verdict::{
    Coverage, Interpretation, Reporter, StopReason, Stopped, Undefined, open_where_different,
};
use crate::ir::Module;
use crate::workload::{Item, Launch, SubgroupSizes, Wiring, Work};

/// What stored values and their histories may take.
const MEMORY_BYTES: usize = 2 << 30;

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
    let config = &Config { subgroups: config.subgroups.fixed(), ..*config };
    run(module, Agreed::between(module, other), work, items, config, None, None)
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
    let config = &Config { subgroups: config.subgroups.fixed(), ..*config };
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

/// Interprets a module as one ordinary device would run it, and shows the tracer its steps.
pub fn trace(
    module: &Module,
    work: &Work,
    items: &[Item],
    config: &Config<'_>,
    tracer: &mut dyn Tracer,
) -> Result<Interpretation, Stopped> {
    run(module, Agreed::default(), work, items, &config.on_one_device(), Some(tracer), None)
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
    let shader = Shader {
        traits: program.traits,
        workgroup: launcher.workgroup(),
        has_full_subgroups: module.version() >= (1, 6) || module.globals.has_cooperative_matrices(),
    };
    let (Subgroups::Among(SubgroupSizes { stated: size, .. }) | Subgroups::Fixed(size)) =
        config.subgroups;
    let setting = Setting {
        program: &program,
        work,
        config,
        deadline,
        textures: &textures,
        allowance: Allowance::new(MEMORY_BYTES),
        formation: if agreed.subgroups { Formation::of_size(size) } else { shader.formation(size) },
        varies_flat_inputs: false,
        distribution: Distribution::Dealt,
        pinning,
    };
    let Ending { mut objects, mut record, halt, .. } = launcher.run(&setting, tracer);
    let coverage = Coverage::new(&program, &record, &reporter);
    let stopped = |halt, record: &Record| Stopped {
        reason: StopReason::halted(halt, &program, &reporter, record.steps),
        coverage: coverage.clone(),
        undefined: undefined(record, &reporter),
    };
    if let Some(halt) = halt {
        return Err(stopped(halt, &record));
    }
    // Another device's run need not end, which says nothing against this one.
    let run_again = |other: Setting<'_>| {
        let ending = launcher.run(&other, None);
        match ending.halt {
            Some(halt @ (Halt::Cancelled | Halt::TimedOut(_))) => Err(stopped(halt, &record)),
            Some(_) => Ok(None),
            None => Ok(Some(ending)),
        }
    };
    let (mut alternatives, mut foreseen) = (None, None);
    if let Subgroups::Among(sizes) = config.subgroups {
        alternatives = shader.alternatives(sizes, &objects, |formation| {
            Ok::<_, Stopped>(
                run_again(Setting { formation, ..setting.clone() })?.map(|ending| ending.objects),
            )
        })?;
        if program.traits.has_uniform_indices && matches!(work.launch, Launch::Fragment { .. }) {
            foreseen = run_again(Setting { varies_flat_inputs: true, ..setting.clone() })?;
        }
    }
    if let Some(site) = program.traits.matrix_element_site
        && !agreed.subgroups
    {
        let other = run_again(Setting { distribution: Distribution::Shuffled, ..setting.clone() })?;
        open_where_different(&mut objects, other.as_ref().map(|ending| &ending.objects[..]), site);
    }
    for (value, reach) in
        foreseen.into_iter().flat_map(|ending| ending.record.undefined.into_values())
    {
        if value.cause().reason() == Reason::DivergentDescriptor {
            record.report(value, reach);
        }
    }
    let mut remarkable = BTreeSet::new();
    for object in &objects {
        let values = object.all_stored().map(|(_, _, value)| value).chain(object.smear);
        values.filter(Value::is_unbounded).for_each(|value| {
            record.report(value, Reach::Output);
            let cause = value.cause().before_conversion();
            if matches!(cause.reason(), Reason::NotFinite | Reason::UnreadOutput) {
                remarkable.insert(cause);
            }
        });
    }
    let explained = remarkable.into_iter().map(|cause| reporter.explain(cause));
    let (not_finite, unset_outputs) = explained.partition(|it| it.reason == Reason::NotFinite);
    Ok(Interpretation {
        undefined: undefined(&record, &reporter),
        not_finite,
        unset_outputs,
        coverage,
        steps: record.steps,
        budget_needed: record.most_spent.div_ceil(WARP_SIZE as u64),
        pinned: record.pinned,
        objects,
        alternatives,
        keeps_signs: program.keeps_signs,
        reporter,
    })
}

fn undefined(record: &Record, reporter: &Reporter) -> Vec<Undefined> {
    record.undefined.values().map(|(value, reach)| reporter.undefined(value, *reach)).collect()
}
