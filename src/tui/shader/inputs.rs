//! Changing what the shader is given.

use std::sync::Arc;

use super::ShaderScreen;
use super::editing::Attempt;
use super::screen::Edit;
use crate::interpreter::Location;
use crate::tui::field::Field;
use crate::tui::input_place::InputPlace;
use crate::tui::overlay::{Choice, Dialog, Pick, Purpose};
use crate::workload::{RunSettings, Wiring};

impl ShaderScreen {
    /// The input behind a place that was loaded from. There are values, so the inputs are made.
    pub(super) fn input_at(&self, location: Location, scalars: usize) -> Option<InputPlace> {
        let (_, recording, _) = self.viewer.values.position()?;
        let inputs = self.progress.engine.runner().ok()?.inputs();
        let (resource, byte) = match location {
            Location::Resource { resource, offset } => (resource, offset),
            Location::Variable { id, offset } => {
                let wiring = Wiring::of(&recording.module, inputs.work()).ok()?;
                (
                    (*wiring.get(id).filter(|it| !it.is_output)?.cells.get(offset as usize)?)?
                        .resource,
                    0,
                )
            }
            Location::Nowhere => return None,
        };
        InputPlace::at(inputs.items.get(resource)?, byte, scalars)
    }

    /// What the cursor's line loads, if no store of the invocation's came before.
    pub fn loaded_location(&self) -> Option<(Location, usize)> {
        let (recording, moment) = self.viewer.values.execution(self.viewer.spot()?)?;
        Some((recording.given_location(moment)?, recording.reading(moment)?.numbers().len()))
    }

    /// Asks about the input that the cursor's line loads, or else offers all.
    pub(super) fn choose_input(&mut self, dialog: &mut Dialog) {
        if let Some(place) =
            self.loaded_location().and_then(|(at, scalars)| self.input_at(at, scalars))
        {
            return self.ask_for_input(place, dialog);
        }
        let engine = self.progress.engine.clone();
        self.edits.spawn(move |_| {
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

    pub fn ask_for_input(&mut self, place: InputPlace, dialog: &mut Dialog) {
        dialog.prompt(Purpose::Input, Field::suggesting(place.numbers.join(", ")));
        self.changing = Some(place);
    }

    /// Numbers that do not fit are refused before anything changes.
    pub fn set_input(&mut self, typed: &str, mut settings: RunSettings) -> Attempt {
        self.changing.take().ok_or("no input is chosen")?.set(typed, &mut settings)?;
        let engine = Arc::new(self.progress.engine.with_settings(settings));
        self.edits.spawn(move |_| match engine.runner() {
            Ok(_) => Edit::Inputs(engine),
            Err(error) => Edit::Refused(error.to_string()),
        });
        Ok(())
    }
}
