//! Changing what the shader is given.

use std::sync::Arc;

use super::engine::Engine;
use super::panes::Panes;
use super::step_list::{Edit, StepList};
use crate::interpreter::Location;
use crate::tui::field::Field;
use crate::tui::input_place::InputPlace;
use crate::tui::overlay::{Attempt, Choice, Dialog, Pick, Purpose};
use crate::workload::{RunSettings, Wiring};

/// The input behind a place that was loaded from. There are values, so the inputs are made.
pub fn input_at(
    panes: &Panes,
    engine: &Engine,
    location: Location,
    scalars: usize,
) -> Option<InputPlace> {
    let (_, recording, _) = panes.viewer.values.position()?;
    let inputs = engine.runner().ok()?.inputs();
    let (resource, byte) = match location {
        Location::Resource { resource, offset } => (resource, offset),
        Location::Variable { id, offset } => {
            let wiring = Wiring::of(&recording.module, inputs.work()).ok()?;
            ((*wiring.get(id).filter(|it| !it.is_output)?.cells.get(offset as usize)?)?.resource, 0)
        }
        Location::Nowhere => return None,
    };
    InputPlace::at(inputs.items.get(resource)?, byte, scalars)
}

/// What the cursor's line loads, if no store of the invocation's came before.
pub fn loaded_location(panes: &Panes) -> Option<(Location, usize)> {
    let (recording, moment) = panes.viewer.values.execution(panes.viewer.spot()?)?;
    Some((recording.given_location(moment)?, recording.reading(moment)?.numbers().len()))
}

#[derive(Default)]
pub struct InputEditor {
    /// The input that a prompt is asking about.
    pub changing: Option<InputPlace>,
}

impl InputEditor {
    /// Asks about the input that the cursor's line loads, or else offers all.
    pub fn choose(&mut self, steps: &mut StepList, panes: &Panes, dialog: &mut Dialog) {
        if let Some(place) = loaded_location(panes)
            .and_then(|(at, scalars)| input_at(panes, &steps.progress.engine, at, scalars))
        {
            return self.ask_about(place, dialog);
        }
        let engine = steps.progress.engine.clone();
        steps.edits.spawn(move |_| {
            let items = match engine.runner() {
                Ok(runner) => &runner.inputs().items,
                Err(error) => return Edit::Refused(error.to_string()),
            };
            let choice = |place: InputPlace| Choice {
                name: place.label.clone(),
                detail: place.numbers.join(", "),
                pick: Pick::Input(Box::new(place)),
            };
            match Vec::from_iter(items.iter().flat_map(InputPlace::all_in).map(choice)) {
                choices if choices.is_empty() => Edit::Refused("the shader has no inputs".into()),
                choices => Edit::Offer("Change an input", choices),
            }
        });
    }

    pub fn ask_about(&mut self, place: InputPlace, dialog: &mut Dialog) {
        dialog.prompt(Purpose::Input, Field::suggesting(place.numbers.join(", ")));
        self.changing = Some(place);
    }

    /// Numbers that do not fit are refused before anything changes.
    pub fn set(&mut self, steps: &mut StepList, typed: &str, mut settings: RunSettings) -> Attempt {
        self.changing.take().ok_or("no input is chosen")?.set(typed, &mut settings)?;
        let engine = Arc::new(steps.progress.engine.with_settings(settings));
        steps.edits.spawn(move |_| match engine.runner() {
            Ok(_) => Edit::Inputs(engine),
            Err(error) => Edit::Refused(error.to_string()),
        });
        Ok(())
    }
}
