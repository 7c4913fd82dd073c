//! The keys that move through an invocation's run.

use super::ShaderScreen;
use super::editing::Attempt;
use super::scene::Spot;
use super::traces::Goal;
use super::values::Arrival;
use crate::diff::Side;
use crate::interpreter::Location;
use crate::ir::spirv::Op;
use crate::ir::{Id, Instruction};
use crate::trace::{Moment, Origin, Recording};
use crate::tui::field::Field;
use crate::tui::keys::{Action, Pane};
use crate::tui::overlay::{Choice, Dialog, Pick, Purpose, Tone};

use super::viewer::Mode;

/// More uses than this are no list to choose from.
const MOST_USES: usize = 5000;

impl ShaderScreen {
    pub(super) fn debug(&mut self, action: Action, dialog: &mut Dialog) -> Attempt {
        match action {
            Action::Values => {
                self.viewer.values.toggle();
                self.show_code();
            }
            Action::PickInvocation if self.progress.engine.replayed.is_some() => {
                return Err("only this invocation was logged".to_owned());
            }
            Action::PickInvocation => {
                let typed = self.viewer.values.invocation.0.map(|it| it.to_string()).join(",");
                dialog.prompt(Purpose::Invocation, Field::suggesting(typed));
            }
            Action::FirstProblem => {
                let cursor = self.viewer.spot();
                // After an edit it is the interpreter that says what is still wrong.
                let fault = self.real.as_ref().and_then(|real| real.fault.clone());
                match fault {
                    Some(fault) if self.scene_key().count == 0 => {
                        self.viewer.values.seek(Goal::Fault(fault))
                    }
                    _ => self.viewer.values.seek_problem(cursor),
                }
            }
            Action::Forward | Action::Backward => return self.step_run(action == Action::Forward),
            Action::NextRound | Action::PreviousRound => {
                return self.go_to_round(action == Action::NextRound);
            }
            Action::Origin if self.viewer.is_source() => return self.follow_line(dialog),
            Action::Origin => return self.go_to_origin(dialog),
            _ => return self.list_uses(dialog),
        }
        Ok(())
    }

    pub(super) fn show_code(&mut self) {
        self.focus = Pane::Code;
        if self.viewer.mode == Mode::Output {
            self.viewer.set_mode(Mode::Diff);
        }
    }

    pub fn choose_invocation(&mut self, typed: &str) -> Attempt {
        self.viewer.values.choose(typed.parse()?);
        self.show_code();
        Ok(())
    }

    /// Takes in the values, and moves their moment to the cursor.
    pub(super) fn follow_values(&mut self, dialog: &mut Dialog) {
        let (Some(scene), is_current) = (self.scene(), self.is_current()) else { return };
        let engine = &self.progress.engine;
        let side = self.viewer.nearest_spot().map_or(Side::After, |it| it.side);
        self.viewer.source.advance(&scene, side, &engine.tools);
        let arrival = self.viewer.values.advance(&scene, engine, is_current);
        // Values that nobody asked for, and that show nothing, would only narrow the diff.
        let was_unasked = arrival.is_some() && std::mem::take(&mut self.is_seeking_unasked);
        if was_unasked && !matches!(arrival, Some(Arrival::At(_))) {
            self.viewer.values.toggle();
        }
        match arrival {
            Some(Arrival::At(finding)) => {
                self.viewer.remember();
                self.viewer.prefer_source();
                let has_line =
                    |it: &Spot| self.viewer.is_source() && scene.source_line(*it).is_some();
                let spot = finding.original.filter(has_line).unwrap_or(finding.spot);
                self.go_to(spot);
                if let Some(problem) = finding.problem {
                    self.viewer.values.mark(problem, spot);
                    if self.real.is_none() || scene.scene_key.count > 0 {
                        dialog.say(Tone::Warning, finding.message);
                    }
                }
            }
            Some(Arrival::Nothing(Goal::Problem { .. })) => {
                let kinds = if scene.before.is_some() { "wrong, undefined" } else { "undefined" };
                match self.viewer.values.traces().and_then(|it| it.refusal.as_ref()) {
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
            Some(Arrival::Nothing(_)) => self.show_code(),
            Some(Arrival::Failed(error)) => dialog.say(Tone::Bad, format!("no values: {error}")),
            None => {}
        }
        self.viewer.values.follow(self.viewer.sites_on(self.viewer.cursor.row));
        // The source has every function, so the list follows the cursor through them.
        if self.focus == Pane::Code
            && self.viewer.is_source()
            && let Some(spot) = self.viewer.spot()
        {
            self.jump(|viewer| scene.subject_of(spot).map(|it| viewer.subject = Some(it)));
        }
    }

    pub fn go_to(&mut self, spot: Spot) {
        self.focus = Pane::Code;
        self.jump(|viewer| viewer.go_to(spot));
    }

    pub(super) fn go_to_moment(&mut self, side: Side, moment: Moment) {
        self.viewer.values.set(side, moment);
        let site = self.viewer.values.position().and_then(|(_, run, moment)| run.site(moment));
        for site in site {
            self.go_to(Spot { side, site });
        }
    }

    fn position(&self) -> Result<(Side, &Recording, Moment), String> {
        let values = &self.viewer.values;
        values.position().ok_or_else(|| match values.failure() {
            Some(error) => format!("no values: {error}"),
            None => "this needs values: V shows them".to_owned(),
        })
    }

    /// The execution that the cursor's line shows.
    pub(super) fn shown_execution(&self) -> Result<(Side, &Recording, Moment), String> {
        self.position()?;
        let spot = self.viewer.spot().ok_or("the cursor is on no instruction")?;
        let (recording, moment) =
            self.viewer.values.execution(spot).ok_or("this has not run here")?;
        Ok((spot.side, recording, moment))
    }

    fn step_run(&mut self, is_forward: bool) -> Attempt {
        let (side, recording, now) = self.position()?;
        let is_idle =
            |it: &Instruction| it.is_variable() || matches!(it.op(), Op::Label | Op::Branch);
        let scene = if self.viewer.is_source() { self.progress.scene.as_deref() } else { None };
        let listing = scene.and_then(|scene| scene.listing(side));
        let added = self.progress.engine.added_ids();
        let is_stop = |&moment: &Moment| {
            recording.site(moment).is_some_and(|site| match listing {
                Some(listing) => listing.statement_of(site).is_some_and(|it| it.result == site),
                None => recording
                    .module
                    .at(site)
                    .is_some_and(|it| !is_idle(it) && !it.belongs_to(&added)),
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
        self.go_to_moment(side, next);
        Ok(())
    }

    fn go_to_round(&mut self, is_forward: bool) -> Attempt {
        self.position()?;
        let Spot { side, site } = self.viewer.spot().ok_or("the cursor is on no instruction")?;
        let (recording, now) = self.viewer.values.moment_on(side).ok_or("this side did not run")?;
        let all = recording.moments(site);
        let next = match is_forward {
            _ if all.is_empty() => Err("this never runs in this invocation"),
            true => all.get(all.partition_point(|&it| it <= now)).ok_or("this does not run again"),
            false => {
                all[..all.partition_point(|&it| it < now)].last().ok_or("this has not run before")
            }
        };
        self.go_to_moment(side, *next?);
        Ok(())
    }

    pub(super) fn go_to_origin(&mut self, dialog: &mut Dialog) -> Attempt {
        let (side, recording, moment) = self.shown_execution()?;
        if let Some((scene, spot)) = self.scene().zip(self.viewer.spot())
            && scene.is_logged(spot)
        {
            dialog.say(Tone::Plain, format!("{} was logged on the device", scene.label_of(spot)));
            return Ok(());
        }
        let chosen = if self.viewer.link > 0 { self.viewer.linked_id() } else { None };
        let declaration = |id: Id| recording.module.site_of(id).map(|site| Spot { side, site });
        match recording.origin(moment, chosen).ok_or("this has no operands")? {
            Origin::Step(moment) => {
                self.viewer.remember();
                self.go_to_moment(side, moment);
            }
            Origin::Declaration(id) => {
                let spot = declaration(id).ok_or("its operand is not defined")?;
                let text = self.scene().and_then(|it| it.text_of(spot)).unwrap_or_default();
                dialog.say(Tone::Plain, format!("it comes from {text}"));
            }
            Origin::Memory(location) => {
                let place = match location {
                    Location::Variable { id, .. } => recording.module.globals.name(id),
                    _ => self.input_at(location, 1).map(|it| it.label),
                };
                let place = place.filter(|it| !it.is_empty()).unwrap_or("memory".to_owned());
                let hint = if self.input_at(location, 1).is_some() { "; a changes it" } else { "" };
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
        let (scene, Spot { side, site }) =
            self.scene().zip(self.viewer.spot()).ok_or("put the cursor on an instruction first")?;
        let module = scene.module_on(side);
        let (linked, result) =
            (self.viewer.linked_id(), module.at(site).and_then(Instruction::result));
        let id = if self.viewer.link > 0 { linked.or(result) } else { result.or(linked) };
        let id = id.ok_or("this line has no id")?;
        let uses = module.sites().filter(|(_, it)| {
            let mut is_used = false;
            it.for_each_use(|used| is_used |= used == id);
            is_used && it.annotated_id().is_none() && !it.is_non_semantic()
        });
        let choice = |(site, _)| {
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
}
