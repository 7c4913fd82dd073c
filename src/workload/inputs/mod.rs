//! Everything that a run is given, made once so that every variant of a module gets the same.
//!
//! `plan` lists the resources that the entry point uses. Each is filled from the user's `run:`
//! section if that speaks of it, and is made up from a seed if not.
//!
//! Made-up values are only plausible. They know nothing of what the application would pass, so a
//! report must say when it rests on them.

mod descriptors;
mod given;
mod made_up;
mod plan;
mod planner;
mod pointees;
mod ports;
mod selectors;
mod sizes;
mod stage;

use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

pub use self::given::ITEM_BYTE_LIMIT;
pub use self::planner::TOTAL_BYTE_LIMIT;
use super::data::{Attribute, Item, ItemSummary, Role};
use super::error::{Result, refused};
use super::reflect::{Binding, Interface, Stage, Varying};
use super::settings::RunSettings;
use super::stages::feeder;
use super::wiring::Wiring;
use super::work::{Launch, Work};
use crate::host::files::{self, FileError};
use crate::ir::{Id, Module};

#[derive(Clone, Debug)]
pub struct Inputs {
    pub seed: u64,
    /// The function of the entry point, in the module that they were made for.
    pub entry: Id,
    stage: Stage,
    work: Work,
    /// One for each of the work's resources.
    pub items: Vec<Item>,
    /// The vertex stage that feeds a fragment shader.
    pub vertex_shader: Option<Vec<u8>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct InputsSummary {
    pub entry_point: String,
    #[serde(flatten)]
    launch: Launch,
    pub seed: u64,
    pub items: Vec<ItemSummary>,
}

impl Inputs {
    /// Make them from the whole module, after [`super::specialize`] and before any step.
    /// `seed` takes the place of the settings' own.
    pub fn new(module: &Module, settings: &RunSettings, seed: u64) -> Result<Self> {
        let interface = Interface::read(module, settings.entry_point.as_deref())?;
        let (work, items) = plan::plan(module, &interface, settings, seed)?;
        let feeding = || {
            let wiring = Wiring::between(&interface.varyings, &work);
            feeder(&module.globals, &interface.varyings, &wiring, &items).map(|it| it.to_bytes())
        };
        let vertex_shader = (interface.stage == Stage::Fragment).then(feeding).transpose()?;
        Ok(Self {
            seed,
            entry: interface.entry.function,
            stage: interface.stage,
            work,
            items,
            vertex_shader,
        })
    }

    pub fn work(&self) -> &Work {
        &self.work
    }

    /// For each item, whether the settings give all of it. One that changes with the seed is made up.
    pub fn given_items(&self, module: &Module, settings: &RunSettings) -> Vec<bool> {
        let has_data = settings.bindings.iter().any(|it| it.file.is_some() || it.values.is_some());
        let mut is_given = vec![has_data; self.items.len()];
        if has_data {
            for seed in [1, 2, 3] {
                let items =
                    Self::new(module, settings, seed).map(|it| it.items).unwrap_or_default();
                for (position, item) in self.items.iter().enumerate() {
                    is_given[position] &=
                        items.get(position).is_some_and(|other| other.bytes == item.bytes);
                }
            }
        }
        is_given
    }

    /// Such as `main, 1x1x1 workgroups of 64x1x1, seed 0`.
    pub fn describe(&self) -> String {
        format!("{}, {}, seed {}", self.work.entry_point, self.work.launch, self.seed)
    }

    /// Render targets and outputs start blank, so they are left out.
    fn given(&self) -> impl Iterator<Item = &Item> {
        self.items
            .iter()
            .filter(|item| !matches!(item.role, Role::Color { .. } | Role::Depth | Role::Output(_)))
    }

    pub fn summary(&self) -> InputsSummary {
        InputsSummary {
            entry_point: self.work.entry_point.clone(),
            launch: self.work.launch,
            seed: self.seed,
            items: Vec::from_iter(self.given()).into_par_iter().map(Item::summary).collect(),
        }
    }

    /// Writes the files that the summary names, and the vertex stage if there is one.
    pub fn write(&self, folder: &Path) -> Result<(), FileError> {
        files::create_folder(folder)?;
        if let Some(vertex_shader) = &self.vertex_shader {
            files::write_atomically(&folder.join("vertex.spv"), vertex_shader)?;
        }
        self.given().try_for_each(|item| item.write(folder))
    }

    /// The work for a variant, which may use less than the original did but nothing else.
    pub fn work_for(&self, variant: &Module) -> Result<Work> {
        let mut work = self.work.clone();
        let interface = Interface::read(variant, Some(&work.entry_point))?;
        work.shared_bytes = interface.shared_bytes;
        work.forges_addresses = interface.forges_addresses;
        work.needs_legalization = interface.needs_legalization;
        match (&mut work.launch, interface.stage) {
            (Launch::GLCompute { workgroup, .. }, Stage::Compute { workgroup: own }) => {
                *workgroup = own
            }
            _ if interface.stage == self.stage => {}
            _ => {
                return Err(refused(
                    "its inputs were made for another stage, or other execution modes",
                ));
            }
        }
        if let Some(binding) = interface.bindings.values().find(|it| !self.serves(it)) {
            let Binding { set, binding: number, .. } = binding;
            return Err(refused(format!(
                "it uses `{}` at set {set} binding {number} in a way that the original does not",
                binding.name()
            )));
        }
        let pushes = work.resources.iter().any(|it| it.role == Role::PushConstants);
        if interface.push_constants.is_some() && !pushes {
            return Err(refused("it uses push constants, which the original does not"));
        }
        let wiring = Wiring::between(&interface.varyings, &work);
        // A fragment shader may list an input that nothing feeds, as long as it does not read it.
        let is_fed = |input: &Varying| {
            let cells = wiring.get(input.variable.id).into_iter().flat_map(|wire| &wire.cells);
            let is_read = input.is_used || self.stage == Stage::Vertex;
            !is_read || cells.copied().all(|cell| cell.is_some())
        };
        let is_located = |it: &&Varying| {
            it.pieces.iter().all(|it| matches!(it.port.attribute, Attribute::Location { .. }))
        };
        if let Some(input) =
            interface.varyings.iter().filter(is_located).find(|it| !it.is_output && !is_fed(it))
        {
            let name = input.variable.name();
            return Err(refused(format!("it has the input `{name}`, which the original does not")));
        }
        // An attachment that no output feeds would take undefined values.
        for resource in &mut work.resources {
            if let (Role::Color { location }, Some(image)) = (resource.role, &mut resource.image) {
                image.channels &= interface.targets.get(&location).map_or(0, |it| it.channels);
            }
        }
        Ok(work)
    }

    fn serves(&self, wanted: &Binding) -> bool {
        let slots = &self.work.slots;
        let key = (wanted.set, wanted.binding);
        slots.binary_search_by_key(&key, |slot| (slot.set, slot.binding)).is_ok_and(|position| {
            let slot = &slots[position];
            slot.descriptor.serves(wanted.descriptor)
                && (slot.open || wanted.count.is_none_or(|count| count <= slot.count))
        })
    }
}
