//! The keys that move through an invocation's run, and that follow a value to where it was made.

use super::inputs::input_at;
use super::panes::Panes;
use super::scene::Spot;
use super::step_list::StepList;
use super::traces::Goal;
use super::values::Arrival;
use crate::diff::Side;
use crate::interpreter::Location;
use crate::ir::{Id, Instruction};
use crate::trace::{Moment, Origin, Recording};
use crate::tui::field::Field;
use crate::tui::keys::{Action, Pane};
use crate::tui::overlay::{Attempt, Choice, Dialog, Pick, Purpose, Tone};
use crate::tui::real_inputs::RealInputs;

/// More uses than this are no list to choose from.
const MOST_USES: usize = 5000;
/// A value that comes through more instructions without a line is followed no further.
const MOST_HIDDEN_STEPS: usize = 1000;

/// It moves the panes, and only reads the steps.
pub struct Debugger<'a> {
    pub panes: &'a mut Panes,
    pub steps: &'a StepList,
    pub real: Option<&'a RealInputs>,
}

impl Debugger<'_> {
    pub fn debug(&mut self, action: Action, dialog: &mut Dialog) -> Attempt {
        match action {
            Action::Values => {
                self.panes.viewer.values.toggle();
                self.panes.show_code();
            }
            Action::PickInvocation if self.steps.progress.engine.replayed.is_some() => {
                return Err("only this invocation was logged".to_owned());
            }
            Action::PickInvocation => {
                let typed =
                    self.panes.viewer.values.invocation.0.map(|it| it.to_string()).join(",");
                dialog.prompt(Purpose::Invocation, Field::suggesting(typed));
            }
            Action::FirstProblem => {
                let cursor = self.panes.viewer.spot();
                // After an edit it is the interpreter that says what is still wrong.
                let fault = self.real.and_then(|real| real.fault.clone());
                match fault {
                    Some(fault) if self.steps.scene_key().count == 0 => {
                        self.panes.viewer.values.seek(Goal::Fault(fault))
                    }
                    _ => self.panes.viewer.values.seek_problem(cursor),
                }
            }
            Action::Forward | Action::Backward => return self.step_run(action == Action::Forward),
            Action::NextRound | Action::PreviousRound => {
                return self.go_to_round(action == Action::NextRound);
            }
            Action::Origin if self.panes.viewer.is_source() => return self.follow_line(dialog),
            Action::Origin => return self.go_to_origin(dialog),
            _ => return self.list_uses(dialog),
        }
        Ok(())
    }

    /// Takes in the values, and moves their moment to the cursor.
    pub fn follow_values(&mut self, dialog: &mut Dialog) {
        let (Some(scene), is_current) = (self.steps.scene(), self.steps.is_current()) else {
            return;
        };
        let engine = &self.steps.progress.engine;
        let side = self.panes.viewer.nearest_spot().map_or(Side::After, |it| it.side);
        self.panes.viewer.source.advance(&scene, side, &engine.tools);
        let arrival = self.panes.viewer.values.advance(&scene, engine, is_current);
        // Values that nobody asked for, and that show nothing, would only narrow the diff.
        let was_unasked = arrival.is_some() && std::mem::take(&mut self.panes.is_seeking_unasked);
        if was_unasked && !matches!(arrival, Some(Arrival::At(_))) {
            self.panes.viewer.values.toggle();
        }
        match arrival {
            Some(Arrival::At(finding)) => {
                self.panes.viewer.remember();
                self.panes.viewer.prefer_source();
                let has_line =
                    |it: &Spot| self.panes.viewer.is_source() && scene.source_line(*it).is_some();
                let spot = finding.original.filter(has_line).unwrap_or(finding.spot);
                self.panes.go_to(spot);
                if let Some(problem) = finding.problem {
                    self.panes.viewer.values.mark(problem, spot);
                    if self.real.is_none() || scene.scene_key.count > 0 {
                        dialog.say(Tone::Warning, finding.message);
                    }
                }
            }
            Some(Arrival::Nothing(Goal::Problem { .. })) => {
                let kinds = if scene.before.is_some() { "wrong, undefined" } else { "undefined" };
                match self.panes.viewer.values.traces().and_then(|it| it.refusal.as_ref()) {
                    Some(why) => dialog.say(
                        Tone::Warning,
                        format!("nothing was compared, as the other side does not run: {why}"),
                    ),
                    None => dialog.say(
                        Tone::Good,
                        format!("with these inputs, the interpreter sees no {kinds} or NaN value"),
                    ),
                }
            }
            Some(Arrival::Nothing(_)) => self.panes.show_code(),
            Some(Arrival::Failed(error)) => dialog.say(Tone::Bad, format!("no values: {error}")),
            None => {}
        }
        self.panes.viewer.values.follow(self.panes.viewer.sites_on(self.panes.viewer.cursor.row));
        // The source has every function, so the list follows the cursor through them.
        if self.panes.focus == Pane::Code
            && self.panes.viewer.is_source()
            && let Some(spot) = self.panes.viewer.spot()
        {
            self.panes.jump(|viewer| scene.subject_of(spot).map(|it| viewer.subject = Some(it)));
        }
    }

    fn position(&self) -> Result<(Side, &Recording, Moment), String> {
        let values = &self.panes.viewer.values;
        values.position().ok_or_else(|| match values.failure() {
            Some(error) => format!("no values: {error}"),
            None => "this needs values: V shows them".to_owned(),
        })
    }

    /// The execution that the cursor's line shows.
    fn shown_execution(&self) -> Result<(Side, &Recording, Moment), String> {
        self.position()?;
        let spot = self.panes.viewer.spot().ok_or("the cursor is on no instruction")?;
        let (recording, moment) =
            self.panes.viewer.values.execution(spot).ok_or("this has not run here")?;
        Ok((spot.side, recording, moment))
    }

    fn step_run(&mut self, is_forward: bool) -> Attempt {
        let (side, recording, now) = self.position()?;

        let scene =
            if self.panes.viewer.is_source() { self.steps.progress.scene.as_deref() } else { None };
        let listing = scene.and_then(|scene| scene.listing(side));
        let added = self.steps.progress.engine.added_ids();
        let is_stop = |&moment: &Moment| {
            recording.site(moment).is_some_and(|site| match listing {
                Some(listing) => listing.statement_of(site).is_some_and(|it| it.result == site),
                None => recording
                    .module
                    .at(site)
                    .is_some_and(|it| !it.is_idle() && !it.belongs_to(&added)),
            })
        };
        let next = match (is_forward, &recording.cut_short) {
            (false, _) => (recording.span().start..now)
                .rfind(is_stop)
                .ok_or("the invocation starts here".to_owned()),
            (true, why) => (now + 1..recording.span().end).find(is_stop).ok_or_else(|| match why {
                Some(why) => format!("the trace ends here: {why}"),
                None => "the invocation ends here".to_owned(),
            }),
        }?;
        self.panes.go_to_moment(side, next);
        Ok(())
    }

    fn go_to_round(&mut self, is_forward: bool) -> Attempt {
        self.position()?;
        let Spot { side, site } =
            self.panes.viewer.spot().ok_or("the cursor is on no instruction")?;
        let (recording, now) =
            self.panes.viewer.values.moment_on(side).ok_or("this side did not run")?;
        let all = recording.moments(site);
        let next = if all.is_empty() {
            Err("this never runs in this invocation")
        } else if is_forward {
            all.get(all.partition_point(|&it| it <= now)).ok_or("this does not run again")
        } else {
            all[..all.partition_point(|&it| it < now)].last().ok_or("this has not run before")
        };
        self.panes.go_to_moment(side, *next?);
        Ok(())
    }

    fn go_to_origin(&mut self, dialog: &mut Dialog) -> Attempt {
        let (side, recording, moment) = self.shown_execution()?;
        if let Some((scene, spot)) = self.steps.scene().zip(self.panes.viewer.spot())
            && scene.is_logged(spot)
        {
            dialog.say(Tone::Plain, format!("{} was logged on the device", scene.label_of(spot)));
            return Ok(());
        }
        let chosen = if self.panes.viewer.link > 0 { self.panes.viewer.linked_id() } else { None };
        let declaration = |id: Id| recording.module.site_of(id).map(|site| Spot { side, site });
        match recording.origin(moment, chosen).ok_or("this has no operands")? {
            Origin::Step(moment) => {
                self.panes.viewer.remember();
                self.panes.go_to_moment(side, moment);
            }
            Origin::Declaration(id) => {
                let spot = declaration(id).ok_or("its operand is not defined")?;
                let text = self.steps.scene().and_then(|it| it.text_of(spot)).unwrap_or_default();
                dialog.say(Tone::Plain, format!("it comes from {text}"));
            }
            Origin::Memory(location) => {
                let place = match location {
                    Location::Variable { id, .. } => recording.module.globals.name(id),
                    _ => input_at(self.panes, &self.steps.progress.engine, location, 1)
                        .map(|it| it.label),
                };
                let place = place.filter(|it| !it.is_empty()).unwrap_or("memory".to_owned());
                let hint =
                    if input_at(self.panes, &self.steps.progress.engine, location, 1).is_some() {
                        "; a changes it"
                    } else {
                        ""
                    };
                dialog.say(
                    Tone::Plain,
                    format!("it comes from {place}, which this invocation has not stored to{hint}"),
                );
            }
        }
        Ok(())
    }

    /// Of the id that was picked on the line, or else of the line's result.
    fn list_uses(&mut self, dialog: &mut Dialog) -> Attempt {
        let (scene, Spot { side, site }) = self
            .steps
            .scene()
            .zip(self.panes.viewer.spot())
            .ok_or("put the cursor on an instruction first")?;
        let module = scene.module_on(side);
        let (linked, result) =
            (self.panes.viewer.linked_id(), module.at(site).and_then(Instruction::result));
        let id = if self.panes.viewer.link > 0 { linked.or(result) } else { result.or(linked) };
        let id = id.ok_or("this line has no id")?;
        let uses = module.uses_of(id);
        let choice = |site| {
            let holder = module.function_at(site).map(|it| module.globals.function_name(it.id()));
            let spot = Spot { side, site };
            Some(Choice {
                name: holder.unwrap_or("module scope".into()),
                detail: scene.text_of(spot)?,
                pick: Pick::Instruction(side, site),
            })
        };
        let choices: Vec<_> = uses.take(MOST_USES).filter_map(choice).collect();
        let name = if side == Side::After { scene.printer().name(id) } else { id.to_string() };
        if choices.is_empty() {
            return Err(format!("nothing uses %{name}"));
        }
        dialog.offer(format!("Uses of %{name}"), choices);
        Ok(())
    }

    /// Asks which value to follow, if the line reads several.
    pub(super) fn follow_line(&mut self, dialog: &mut Dialog) -> Attempt {
        let (side, recording, moment) = self.shown_execution()?;
        let scene = self.steps.progress.scene.as_deref().ok_or("there is no module yet")?;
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
        let scene = self.steps.scene().ok_or("there is no module yet")?;
        let listing = scene.listing(side).ok_or("this side has no source")?;
        let (recording, now) =
            self.panes.viewer.values.moment_on(side).ok_or("this side did not run")?;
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
                self.panes.viewer.remember();
                self.panes.go_to_moment(side, origin);
            }
            _ => {
                let site = recording.site(start).ok_or("this has not run")?;
                let name = scene.label_of(Spot { side, site });
                self.panes.go_to_moment(side, start);
                dialog.say(Tone::Plain, format!("{name} comes from outside this invocation"));
            }
        }
        Ok(())
    }
}
