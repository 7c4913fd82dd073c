//! Answers the layer's questions about stages, dispatches and submissions.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::inspector::{Inspector, Interest, SubmittedUse};
use super::sampling::{Sampler, share_out};
use super::stepper::Stepper;
use super::variant::Variant;
use crate::app::log::instrumented;
use crate::app::protocol::log_layout::ENTRY_COUNT;
use crate::app::protocol::{
    CaptureRequest, CopyOrder, OpenedDevice, Sampling, Stage, Use, UseReport,
};
use crate::ir::ShaderHash;
use crate::workload::resource_needs;

struct Followed {
    variant: Arc<Variant>,
    sampler: Option<Sampler>,
    recorded_dispatches: u64,
}

#[derive(Default)]
struct State {
    /// By number.
    variants: BTreeMap<u32, Followed>,
    /// The variants of each shader, each with the number of its device.
    by_shader: HashMap<u64, Vec<(u32, u32)>>,
    /// By shader and stage.
    shader_uses: HashMap<(u64, u32), u64>,
    all_uses: u64,
}

pub struct Tracker<'a> {
    inspector: &'a dyn Inspector,
    stepper: Option<&'a Stepper>,
    state: Mutex<State>,
}

impl<'a> Tracker<'a> {
    pub fn new(inspector: &'a dyn Inspector, stepper: Option<&'a Stepper>) -> Self {
        Self { inspector, stepper, state: Mutex::default() }
    }

    /// `file` holds the stage's code. `device` comes with its number.
    pub fn variant(
        &self,
        (device_number, device): (u32, Arc<OpenedDevice>),
        stage: Stage,
        file: PathBuf,
    ) -> Arc<Variant> {
        let State { variants, by_shader, .. } = &mut *self.state.lock();
        let known = by_shader.entry(stage.shader).or_default();
        let is_same = |&&(on, number): &&(u32, u32)| {
            on == device_number && variants[&number].variant.stage == stage
        };
        if let Some((_, number)) = known.iter().find(is_same) {
            return variants[number].variant.clone();
        }
        // The number is a constant in the code. It must not depend on the order in which threads
        // create pipelines, or the driver would not find that code in its cache.
        let constants = Vec::from_iter(stage.constants.iter().map(|it| (it.id, &it.bytes)));
        let hash = rustc_hash::FxBuildHasher.hash_one((
            stage.shader,
            stage.stage,
            &stage.entry_point,
            constants,
        ));
        let mut number = hash as u32 % ENTRY_COUNT;
        while variants.contains_key(&number) {
            number += 1;
        }
        known.push((device_number, number));
        let log_failure = Default::default();
        let variant = Arc::new(Variant { number, stage, device, file, log_failure });
        let followed = Followed { variant: variant.clone(), sampler: None, recorded_dispatches: 0 };
        variants.insert(number, followed);
        variant
    }

    /// The variant's code with a log at an address, if that is wanted and possible.
    pub fn logging_code(&self, variant: &Variant, address: Option<u64>) -> Option<Vec<u8>> {
        if !self.inspector.wants_log(variant) {
            return None;
        }
        let attempt = || {
            if let Some(missing) = variant.missing_support() {
                return Err(missing);
            }
            let Some(address) = address else { return Ok(None) };
            let boundary = variant.boundary()?;
            let code = instrumented(&boundary, variant.number, address)?.to_bytes();
            let sampler = Sampler::new(&boundary);
            if let Some(followed) = self.state.lock().variants.get_mut(&variant.number) {
                followed.sampler.get_or_insert(sampler);
            }
            Ok(Some(code))
        };
        attempt().unwrap_or_else(|reason| {
            variant.log_failure.get_or_init(|| reason);
            None
        })
    }

    /// The variants that were created for some shaders.
    pub fn variants_of(&self, shaders: &BTreeSet<ShaderHash>) -> Vec<Arc<Variant>> {
        let state = self.state.lock();
        let all = state.variants.values().map(|followed| &followed.variant);
        all.filter(|variant| shaders.contains(&variant.shader())).cloned().collect()
    }

    pub fn dispatching(&self, variant: u32, frame: u64) -> CopyOrder {
        let mut state = self.state.lock();
        let Some(followed) = state.variants.get_mut(&variant) else {
            return CopyOrder { capture_request: None, skipped: u32::MAX };
        };
        let variant = followed.variant.clone();
        let choice = self.inspector.copy_choice(&variant, followed.recorded_dispatches + 1, frame);
        followed.recorded_dispatches += 1 + u64::from(choice.skipped);
        drop(state);
        let capture_request = choice.byte_limit.and_then(|byte_limit| {
            let (bindings, follows_addresses) =
                resource_needs(&variant.module().ok()?, &variant.stage.entry_point);
            Some(CaptureRequest { byte_limit, bindings, follows_addresses })
        });
        CopyOrder { capture_request, skipped: choice.skipped }
    }

    fn interest(&self, variant: &Arc<Variant>, submitted: &SubmittedUse) -> Option<Interest> {
        match self.stepper.and_then(|it| it.submit(variant, submitted.about, submitted.frame)) {
            None => self.inspector.interest(variant, submitted),
            picked => Some(Interest { picked, ..Interest::default() }),
        }
    }

    pub fn submitted(&self, frame: u64, uses: &[Use], free_words: u32) -> Vec<Option<Sampling>> {
        let State { variants, shader_uses, all_uses, .. } = &mut *self.state.lock();
        let mut siblings = HashMap::<u32, u32>::new();
        for about in uses.iter() {
            *siblings.entry(about.variant).or_default() += 1;
        }
        let mut wishes = Vec::new();
        for about in uses {
            *all_uses += 1;
            wishes.push(variants.get(&about.variant).and_then(|followed| {
                let Stage { shader, stage, .. } = followed.variant.stage;
                let number = shader_uses.entry((shader, stage)).or_default();
                *number += 1;
                let siblings = siblings[&about.variant];
                let submitted = SubmittedUse { about, frame, siblings };
                Some((self.interest(&followed.variant, &submitted)?, *all_uses, *number))
            }));
        }
        let sampler = |about: &Use| {
            let followed = variants.get(&about.variant)?;
            if about.has_log { followed.sampler.as_ref() } else { None }
        };
        let wanted = uses.iter().zip(&wishes).map(|(about, capture_request)| {
            match (sampler(about), capture_request) {
                (Some(sampler), Some((interest, ..))) => sampler.wanted_words(about, interest),
                _ => 0,
            }
        });
        // The rest is left for the submissions that follow before this one has finished.
        let shares = share_out(&Vec::from_iter(wanted), u64::from(free_words) / 2);
        let answer = |((about, capture_request), room): ((&Use, Option<_>), u32)| {
            let (interest, order, number) = capture_request?;
            let sampling = sampler(about).map(|sampler| sampler.sampling(about, &interest, room));
            // The seed need only differ between uses, and this way a run can be repeated.
            let seed = fastrand::Rng::with_seed(order).u32(..);
            let Interest { wants_copy, picked, .. } = interest;
            Some(Sampling {
                order,
                number,
                seed,
                wants_copy,
                picked,
                ..sampling.unwrap_or_default()
            })
        };
        uses.iter().zip(wishes).zip(shares).map(answer).collect()
    }

    pub fn finished(&self, reports: Vec<UseReport>) {
        for report in reports {
            let mut state = self.state.lock();
            let Some(followed) = state.variants.get_mut(&report.about.variant) else {
                continue;
            };
            if let Some(sampler) = &mut followed.sampler {
                sampler.learn(&report);
            }
            let variant = followed.variant.clone();
            drop(state);
            match self.stepper {
                Some(stepper) if report.sampling.picked.is_some() => {
                    stepper.receive(variant, report)
                }
                _ => self.inspector.receive(&variant, report),
            }
        }
    }
}
