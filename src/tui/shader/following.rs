//! Follows a value through the source, from the line that reads it to the line that made it.

use super::ShaderScreen;
use super::editing::Attempt;
use super::scene::Spot;
use crate::diff::Side;
use crate::trace::Moment;
use crate::tui::overlay::{Choice, Dialog, Pick, Tone};

/// A value that comes through more instructions without a line is followed no further.
const MOST_HIDDEN_STEPS: usize = 1000;

impl ShaderScreen {
    /// Asks which value to follow, if the line reads several.
    pub(super) fn follow_line(&mut self, dialog: &mut Dialog) -> Attempt {
        let (side, recording, moment) = self.shown_execution()?;
        let scene = self.progress.scene.as_deref().ok_or("there is no module yet")?;
        let Some(listing) = scene.listing(side) else { return self.go_to_origin(dialog) };
        let line = recording.site(moment).and_then(|site| listing.own_line(site));
        let is_on_line = |site| listing.own_line(site) == line;
        let is_logged = |site| scene.is_logged(Spot { side, site });
        let mut choices = Vec::<Choice>::new();
        for ingredient in recording.ingredients(moment, is_on_line, is_logged) {
            let Some(site) = recording.site(ingredient) else { continue };
            let name = scene.label_of(Spot { side, site });
            let detail = recording.reading(ingredient).map(|it| it.to_string()).unwrap_or_default();
            if !choices.iter().any(|known| known.name == name && known.detail == detail) {
                choices.push(Choice { name, detail, pick: Pick::Ingredient(side, ingredient) });
            }
        }
        match &choices[..] {
            [] => Err("this line reads only constants".to_owned()),
            &[Choice { pick: Pick::Ingredient(side, moment), .. }] => {
                self.follow_ingredient(side, moment, dialog)
            }
            _ => {
                dialog.offer("Follow which value?", choices);
                Ok(())
            }
        }
    }

    pub fn follow_ingredient(&mut self, side: Side, start: Moment, dialog: &mut Dialog) -> Attempt {
        let scene = self.scene().ok_or("there is no module yet")?;
        let listing = scene.listing(side).ok_or("this side has no source")?;
        let (recording, now) = self.viewer.values.moment_on(side).ok_or("this side did not run")?;
        let line_at = |moment| recording.site(moment).and_then(|site| listing.own_line(site));
        let is_elsewhere = |&moment: &Moment| {
            line_at(moment) != line_at(now)
                && recording.site(moment).is_some_and(|site| listing.statement_of(site).is_some())
        };
        let origin = recording.trail(start).take(MOST_HIDDEN_STEPS).find(is_elsewhere);
        let is_logged =
            recording.site(start).is_some_and(|site| scene.is_logged(Spot { side, site }));
        match origin {
            Some(origin) if !is_logged => {
                self.viewer.remember();
                self.go_to_moment(side, origin);
            }
            _ => {
                let site = recording.site(start).ok_or("this has not run")?;
                let name = scene.label_of(Spot { side, site });
                self.go_to_moment(side, start);
                dialog.say(Tone::Plain, format!("{name} comes from outside this invocation"));
            }
        }
        Ok(())
    }
}
