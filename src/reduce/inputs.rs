//! The `run:` section of a candidate whose interface has changed. Its buffers keep their contents.

use std::num::NonZeroU32;

use crate::ir::Module;
use crate::passes::code::{Binding, Literal};
use crate::workload::{
    BindingSettings, Extent, Inputs, Item, Kind, Launch, Number, Role, RunSettings, Scalar, Values,
};

/// More values than this are not spelled out. The judge then says whether made-up ones will do.
const MOST_VALUES: usize = 256;

/// The numbers for the last members of a buffer that `load-value` reads.
#[derive(Clone)]
pub struct Loaded {
    pub binding: Binding,
    pub values: Vec<Literal>,
}

pub struct CandidateInputs {
    /// Without the values that were carried over.
    pub base: RunSettings,
    pub settings: RunSettings,
    pub inputs: Inputs,
}

fn make(module: &Module, settings: &RunSettings) -> Option<Inputs> {
    Inputs::new(module, settings, settings.seed.unwrap_or(0)).ok()
}

impl CandidateInputs {
    /// `None` if the module cannot be run.
    pub fn of(
        module: &Module,
        mut base: RunSettings,
        earlier: Option<&Inputs>,
        loaded: Option<&Loaded>,
    ) -> Option<Self> {
        let made = make(module, &base).or_else(|| {
            // An entry is for a resource or a member that has gone.
            let mut entries = std::mem::take(&mut base.bindings);
            let alone =
                |it: &BindingSettings| RunSettings { bindings: vec![it.clone()], ..base.clone() };
            entries.retain(|entry| make(module, &alone(entry)).is_some());
            base.bindings = entries;
            make(module, &base)
        })?;
        let mut settings = base.clone();
        for item in made.items.iter().filter(|it| it.image.is_none()) {
            let old = earlier.and_then(|it| it.items.iter().find(|old| old.role == item.role));
            settings.bindings.extend(carried_over(item, old, loaded));
        }
        let inputs = if settings == base { made } else { make(module, &settings)? };
        Some(Self { base, settings, inputs })
    }
}

/// An entry that gives a buffer the values that it had, unless it is made up with those.
fn carried_over(
    item: &Item,
    old: Option<&Item>,
    loaded: Option<&Loaded>,
) -> Option<BindingSettings> {
    let (element, loaded) = match item.role {
        Role::Descriptor { set, binding, element } => {
            (element, loaded.filter(|it| (0, it.binding) == (set, binding)))
        }
        Role::PushConstants => (None, None),
        _ => return None,
    };
    if loaded.is_none() && old.is_none_or(|old| old.bytes == item.bytes) {
        return None;
    }
    // Each scalar, with its made-up value and the one that it should have.
    let mut scalars = Vec::new();
    item.walk(|leaf| {
        let end = leaf.offset + u64::from(leaf.scalar.bits);
        let old = old.filter(|old| end <= old.bytes.len() as u64 * 8).unwrap_or(item);
        scalars.push((leaf.scalar, leaf.load(&item.bytes), leaf.load(&old.bytes)));
    });
    let given = loaded.into_iter().flat_map(|it| it.values.iter().rev());
    for ((scalar, _, wanted), literal) in scalars.iter_mut().rev().zip(given) {
        *wanted = scalar.encode(number_of(*literal)).ok()?;
    }
    let last = scalars.iter().rposition(|(_, made_up, wanted)| made_up != wanted)?;
    let numbers = scalars[..=last].iter().map(|&(scalar, _, raw)| Values::All(number(scalar, raw)));
    let values = Some(Values::List(numbers.collect()));
    if last >= MOST_VALUES {
        return None;
    }
    BindingSettings::selecting(item.role).map(|entry| BindingSettings { element, values, ..entry })
}

fn number_of(literal: Literal) -> Number {
    match literal {
        Literal::Bool(value) => Number::Bool(value),
        Literal::Integer(value) => {
            u64::try_from(value).map_or(Number::Signed(value as i64), Number::Unsigned)
        }
        Literal::Float(bits) => Number::Float(f64::from_bits(bits)),
    }
}

fn number(scalar: Scalar, raw: u64) -> Number {
    match scalar.kind {
        Kind::Signed if scalar.sign_extended(raw) < 0 => Number::Signed(scalar.sign_extended(raw)),
        Kind::Signed | Kind::Unsigned => Number::Unsigned(raw),
        _ => Number::Float(scalar.to_float(raw)),
    }
}

/// Settings for the least that can be launched, or a square of pixels, with images as they were.
pub fn least_launch(settings: &RunSettings, inputs: &Inputs, side: u32) -> RunSettings {
    let (mut least, count) =
        (RunSettings { dispatch: None, ..settings.clone() }, NonZeroU32::new(side));
    match inputs.work().launch {
        Launch::Fragment { .. } => {
            least.image_size = Extent::of(&[side]);
            let sized = inputs.items.iter().filter_map(|item| {
                let size = Extent::of(&item.pictured()?.size[..2]);
                Some(BindingSettings { size, ..BindingSettings::selecting(item.role)? })
            });
            let mut sizes: Vec<_> = sized.collect();
            sizes.dedup();
            sizes.retain(|it| !least.bindings.contains(it));
            least.bindings.splice(..0, sizes);
        }
        Launch::Vertex { .. } => (least.vertices, least.instances) = (count, NonZeroU32::new(1)),
        Launch::TessellationEvaluation { .. } => {
            (least.vertices, least.primitives) = (count, count)
        }
        Launch::TessellationControl { .. } | Launch::Geometry { .. } => least.primitives = count,
        Launch::GLCompute { .. } | Launch::Mesh { .. } | Launch::Task { .. } => {}
    }
    least
}
