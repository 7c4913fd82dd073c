//! The function list and the code beside it: what they show, which has the focus, and how each
//! follows the other.

use std::cmp::Reverse;
use std::sync::Arc;

use ratatui::layout::{Position, Rect};

use super::engine::StepOutput;
use super::functions::FunctionList;
use super::scene::{Scene, Spot};
use super::traces::Goal;
use super::viewer::{Mode, Viewer};
use crate::diff::Side;
use crate::ir::{Id, Site};
use crate::session::Selector;
use crate::trace::Moment;
use crate::tui::cursor::Motion;
use crate::tui::jobs::Waker;
use crate::tui::keys::{Action, Pane};
use crate::tui::overlay::{Attempt, Dialog, Tone};
use crate::tui::workarounds::Sight;
use crate::workload::Picture;

const PANES: [Pane; 3] = [Pane::Functions, Pane::Steps, Pane::Code];

pub enum WantedFunction {
    Typed(Selector),
    /// Reducing may have inlined it away.
    Culprit(Selector),
}

pub struct Panes {
    pub functions: FunctionList,
    pub viewer: Viewer,
    pub focus: Pane,
    pub is_zoomed: bool,
    /// Where each pane was last drawn.
    pub areas: [(Pane, Rect); 3],
    /// To be selected as soon as the selected step can be shown.
    pub wanted_function: Option<WantedFunction>,
    pub wanted_instruction: Option<Id>,
    /// Whether the search for the first wrong value began on opening, and no key has come since.
    pub is_seeking_unasked: bool,
    pub scene: Option<Arc<Scene>>,
}

impl Panes {
    pub fn new(waker: &Waker) -> Self {
        Self {
            functions: FunctionList::default(),
            viewer: Viewer::new(waker),
            focus: Pane::Functions,
            is_zoomed: false,
            areas: Default::default(),
            wanted_function: None,
            wanted_instruction: None,
            is_seeking_unasked: false,
            scene: None,
        }
    }

    /// Turns to a scene that has just been made. A logged invocation opens on its entry point.
    pub fn show_scene(&mut self, is_logged: bool) {
        let Some(scene) = self.scene.clone() else { return };
        self.functions.rebuild(&scene);
        if is_logged
            && self.viewer.subject.is_none()
            && let Some(entry) = scene.module.globals.entry_points().first()
        {
            self.functions.select(entry.function, &scene);
        }
        self.viewer.show(&scene, self.functions.selected().map(|row| row.function));
    }

    /// Turns to the view that shows what a new step has changed.
    pub fn show_result(&mut self) {
        self.functions.found.clear();
        // With values, the source shows that.
        if self.viewer.is_source() && self.viewer.values.is_on {
            self.viewer.mode = Mode::Listing;
        } else if self.viewer.mode == Mode::Listing {
            self.viewer.mode = Mode::Diff;
        }
    }

    pub fn select_wanted(&mut self, dialog: &mut Dialog) {
        self.select_wanted_function(dialog);
        self.select_wanted_instruction();
    }

    /// Does what a key asks, if that only changes these panes. Says whether it did.
    pub fn act(
        &mut self,
        action: Action,
        output: Option<&StepOutput>,
        dialog: &mut Dialog,
    ) -> bool {
        match action {
            Action::Left => self.go_sideways(-1),
            Action::Right => self.go_sideways(1),
            Action::NextPane => self.focus_on(PANES[(self.focus as usize + 1) % PANES.len()]),
            Action::PreviousPane => self.focus_on(PANES[(self.focus as usize + 2) % PANES.len()]),
            Action::Focus(pane) => self.focus_on(pane),
            Action::Zoom if self.is_zoomed => self.is_zoomed = false,
            Action::Zoom => (self.is_zoomed, self.focus) = (true, Pane::Code),
            Action::Sort => {
                self.functions.order = self.functions.order.next();
                self.functions.is_tree = false;
                self.relist();
            }
            Action::Tree => {
                self.functions.is_tree ^= true;
                self.relist();
            }
            Action::Back => self.jump(Viewer::back),
            Action::Escape => self.escape(),
            Action::Listing => {
                let is_listing = self.viewer.mode == Mode::Listing;
                self.jump(|viewer| {
                    viewer.set_mode(if is_listing { Mode::Diff } else { Mode::Listing });
                    Some(())
                });
            }
            Action::Fold => {
                if self.viewer.fold().is_none() {
                    dialog.say(
                        Tone::Quiet,
                        "nothing folds here; in the IR, constructs and variables do",
                    );
                }
            }
            Action::DebugInstructions => {
                self.viewer.adjust(|viewer| viewer.options.shows_debug ^= true)
            }
            Action::SourcePane => self.viewer.source.is_open ^= true,
            Action::SideBySide => {
                self.viewer.adjust(Viewer::toggle_layout);
                if self.viewer.is_side_by_side() && !self.is_zoomed {
                    dialog.say(Tone::Quiet, "side by side; f gives the diff the whole screen");
                }
            }
            Action::Folds => self.viewer.adjust(Viewer::toggle_folds),
            Action::Source => self.toggle_source(dialog),
            Action::NextHunk | Action::PreviousHunk => {
                self.go_to_stop(action == Action::NextHunk, output, dialog);
            }
            Action::NextMatch | Action::PreviousMatch => {
                self.go_to_match(action == Action::NextMatch, dialog);
            }
            Action::SourceOrIr => {
                if self.viewer.toggle_source().is_none() {
                    dialog.say(
                        Tone::Warning,
                        "the module holds no source; compile it with -g, or press P for decompiled GLSL",
                    );
                }
            }
            _ => return false,
        }
        true
    }

    pub fn go_among_functions(&mut self, motion: Motion) {
        if let Some(scene) = self.scene.clone() {
            self.functions.go(motion, &scene);
            self.follow_function();
        }
    }

    pub fn go_in_code(&mut self, motion: Motion) {
        if self.viewer.mode == Mode::Output {
            self.viewer.output_text.go(motion, usize::MAX / 2);
        } else {
            self.viewer.go(motion);
        }
    }

    pub fn move_among_matches(&mut self, motion: Motion) {
        if self.focus == Pane::Code {
            self.viewer.go_to_match(matches!(motion, Motion::Rows(1..) | Motion::HalfPages(1..)));
        } else {
            self.go_among_functions(motion);
        }
    }

    /// Shows the code of the selected function, or of the selected call.
    pub fn open_function(&mut self) {
        self.functions.found.clear();
        if let Some(row) = self.functions.selected() {
            self.viewer.list(row.function);
        }
        self.follow_function();
        self.focus = Pane::Code;
        if let Some(site) = self.functions.selected().and_then(|row| row.site) {
            self.jump(|viewer| viewer.go_to_definition(site.call));
        }
    }

    fn go_to_stop(&mut self, is_forward: bool, output: Option<&StepOutput>, dialog: &mut Dialog) {
        if self.viewer.mode == Mode::Output {
            let count = output.map_or(0, |output| output.pictures.len()).max(1);
            self.viewer.picture =
                (self.viewer.picture + if is_forward { 1 } else { count - 1 }) % count;
        } else if !self.viewer.go_to_stop(is_forward) {
            dialog.say(Tone::Quiet, if is_forward { "no more below" } else { "no more above" });
        }
    }

    /// Of the pixels in a cell of a picture, the one that differs most.
    pub fn pixel_at(&self, position: Position, output: &StepOutput) -> Option<Goal> {
        let canvas = self.viewer.canvases.iter().find(|it| it.contains(position))?;
        let all = &output.pictures;
        let pictures = all.get(self.viewer.picture).or(all.first())?;
        let Picture { width, height, pixels } = &pictures.difference;
        let covered = |cell: u16, cells: u16, pixels: u32| {
            let edge = |cell: u16| u32::from(cell) * pixels / u32::from(cells);
            edge(cell)..edge(cell + 1).max(edge(cell) + 1)
        };
        let columns = covered(position.x - canvas.x, canvas.width, *width);
        let rows = covered(position.y - canvas.y, canvas.height, *height);
        let inside = rows.flat_map(|y| columns.clone().map(move |x| [x, y]));
        let at = inside.min_by_key(|[x, y]| Reverse(pixels.get((y * width + x) as usize)))?;
        Some(Goal::Pixel { image: pictures.name.clone(), at })
    }

    /// Whether Esc has nothing left to close on this screen.
    pub fn is_at_rest(&self, is_logged: bool) -> bool {
        // A logged invocation opens in the code, so that is where it is left from.
        if is_logged {
            return !self.is_searching() && !self.is_zoomed && self.viewer.mode != Mode::Output;
        }
        !self.viewer.search.is_active()
            && self.functions.found.is_empty()
            && self.focus != Pane::Code
            && self.viewer.mode == Mode::Diff
    }

    fn go_to_match(&mut self, is_forward: bool, dialog: &mut Dialog) {
        match self.scene.clone() {
            Some(scene) if self.focus != Pane::Code && self.is_searching() => {
                self.functions.go_to_match(is_forward, &scene);
                self.follow_function();
                dialog.say(Tone::Plain, "n goes to the next match; after Esc it stubs a function");
            }
            _ => self.viewer.go_to_match(is_forward),
        }
    }

    fn focus_on(&mut self, pane: Pane) {
        self.functions.found.clear();
        self.is_zoomed &= pane == Pane::Code;
        self.focus = pane;
    }

    fn toggle_source(&mut self, dialog: &mut Dialog) {
        let lines = self.viewer.len();
        self.viewer.adjust(|viewer| viewer.options.has_source ^= true);
        if self.viewer.options.has_source
            && self.viewer.page.is_some()
            && self.viewer.len() == lines
        {
            dialog.say(
                Tone::Warning,
                "source lines are on, but this code has none; compile it with -g",
            );
        }
    }

    fn go_sideways(&mut self, by: isize) {
        match self.scene.clone() {
            Some(scene) if self.focus == Pane::Functions && self.functions.is_tree => {
                self.functions.set_open(by > 0, &scene);
                self.follow_function();
            }
            _ => self.viewer.go_sideways(by),
        }
    }

    fn follow_function(&mut self) {
        let Some((row, scene)) = self.functions.selected().zip(self.scene.clone()) else { return };
        self.viewer.follow(row.function);
        let start = row.inlined.and_then(|at| {
            let function = scene.module.functions.iter().position(|it| it.id() == row.function)?;
            Some(Site {
                function: Some(function as u32),
                index: scene.inlined[&row.function][at].first as u32,
            })
        });
        if self.viewer.is_listing()
            && let Some(site) = start
        {
            self.viewer.go_to(Spot::after(site));
        }
    }

    fn relist(&mut self) {
        let Some(scene) = self.scene.clone() else { return };
        if self.functions.query.is_empty() {
            self.functions.choose(&scene);
        }
        self.functions.rebuild(&scene);
        self.follow_function();
    }

    /// The function list follows a jump, so that the keys act on the function in sight.
    pub fn jump(&mut self, jump: impl FnOnce(&mut Viewer) -> Option<()>) {
        if let Some((function, scene)) =
            jump(&mut self.viewer).and(self.viewer.subject).zip(self.scene.clone())
            && !self.functions.is_tree
            && self.functions.selected().is_none_or(|row| row.function != function)
        {
            self.functions.select(function, &scene);
        }
    }

    fn escape(&mut self) {
        if !self.functions.found.is_empty() {
            self.functions.found.clear();
        } else if self.viewer.search.is_active() {
            self.viewer.search.look_for("");
        } else if self.is_zoomed {
            self.is_zoomed = false;
        } else {
            self.focus = if self.focus == Pane::Code { Pane::Functions } else { self.focus };
            self.viewer.set_mode(Mode::Diff);
        }
    }

    /// From either list, a search is for a function.
    pub fn search(&mut self, query: &str) {
        if self.focus == Pane::Code {
            return self.viewer.search.look_for(query);
        }
        let Some(scene) = self.scene.clone() else {
            return self.viewer.search.look_for(query);
        };
        if self.functions.query.is_empty() {
            self.functions.choose(&scene);
        }
        (self.focus, self.functions.query) = (Pane::Functions, query.to_owned());
        self.functions.rebuild(&scene);
        self.follow_function();
    }

    pub fn accept_search(&mut self, dialog: &mut Dialog) {
        if self.functions.query.is_empty() {
            return;
        }
        let Some(scene) = self.scene.clone() else { return };
        if self.functions.rows.is_empty() {
            dialog.say(Tone::Warning, format!("no function matches `{}`", self.functions.query));
        }
        self.functions.choose(&scene);
        self.functions.found = self.functions.query.clone();
        self.search("");
    }

    pub fn show_code(&mut self) {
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

    pub fn go_to(&mut self, spot: Spot) {
        self.focus = Pane::Code;
        self.jump(|viewer| viewer.go_to(spot));
    }

    pub fn go_to_moment(&mut self, side: Side, moment: Moment) {
        self.viewer.values.set(side, moment);
        let site = self.viewer.values.position().and_then(|(_, run, moment)| run.site(moment));
        if let Some(site) = site {
            self.go_to(Spot { side, site });
        }
    }

    pub fn is_searching(&self) -> bool {
        match self.focus {
            Pane::Code => self.viewer.search.is_active(),
            Pane::Functions | Pane::Steps => !self.functions.found.is_empty(),
        }
    }

    fn select_wanted_function(&mut self, dialog: &mut Dialog) {
        let Some((wanted, scene)) = self.wanted_function.take().zip(self.scene.clone()) else {
            return;
        };
        let (WantedFunction::Typed(selector) | WantedFunction::Culprit(selector)) = &wanted;
        match scene.table.require(selector).map(|found| found.ids.first().copied()) {
            Ok(Some(function)) => {
                self.functions.select(function, &scene);
                self.viewer.follow(function);
            }
            Err(error) if matches!(wanted, WantedFunction::Typed(_)) => {
                dialog.say(Tone::Warning, format!("at this step, {error}"))
            }
            _ => {}
        }
    }

    fn select_wanted_instruction(&mut self) {
        let Some((id, scene)) = self.wanted_instruction.take().zip(self.scene.clone()) else {
            return;
        };
        let before = || scene.before.as_ref()?.0.site_of(id).map(Spot::before);
        let spot = scene.module.site_of(id).map(Spot::after).or_else(before);
        if let Some(spot) = spot {
            self.go_to(spot);
        }
    }

    /// The user has begun to look around, and would be torn away by a late answer.
    pub fn stop_seeking_unasked(&mut self) {
        if std::mem::take(&mut self.is_seeking_unasked) {
            self.viewer.values.toggle();
        }
    }

    /// The function that the cursor is in, or else the selected one.
    pub fn function_in_sight(&self) -> Result<Id, String> {
        let scene = self.scene.as_deref().ok_or("there is no module yet")?;
        let at_cursor = if self.focus == Pane::Code { self.viewer.nearest_spot() } else { None };
        let id = at_cursor
            .and_then(|it| scene.subject_of(it))
            .or(self.functions.selected().map(|it| it.function));
        let function = id.and_then(|id| scene.table.get(id)).ok_or("no function is selected")?;
        function.has_body.then_some(function.id).ok_or(format!("{} is an import", function.name))
    }

    pub fn sight(&self) -> Option<Sight<'_>> {
        let scene = self.scene.as_deref()?;
        let cursor =
            self.viewer.spot().filter(|it| self.focus == Pane::Code && it.side == Side::After);
        let function = self.function_in_sight().ok().and_then(|id| {
            Some((
                scene.module.functions.iter().position(|it| it.id() == id)?,
                scene.table.selector_for(id),
            ))
        });
        Some(Sight { module: &scene.module, cursor: cursor.map(|it| it.site), function })
    }
}
