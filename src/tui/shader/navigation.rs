//! The keys and the mouse that change what is looked at.

use std::cmp::Reverse;

use ratatui::layout::Position;

use super::traces::Goal;
use super::{Mode, ShaderScreen, Spot, Viewer};
use crate::ir::Site;
use crate::tui::cursor::Motion;
use crate::tui::keys::{Action, Pane};
use crate::tui::overlay::{Dialog, Tone};
use crate::tui::project::Project;
use crate::workload::Picture;

const PANES: [Pane; 3] = [Pane::Functions, Pane::Steps, Pane::Code];

impl ShaderScreen {
    pub fn act(&mut self, action: Action, project: &Project, dialog: &mut Dialog) {
        match action {
            Action::Move(motion) => self.go(self.focus, motion),
            Action::Left => self.go_sideways(-1),
            Action::Right => self.go_sideways(1),
            Action::NextPane => self.focus_on(PANES[(self.focus as usize + 1) % PANES.len()]),
            Action::PreviousPane => self.focus_on(PANES[(self.focus as usize + 2) % PANES.len()]),
            Action::Focus(pane) => self.focus_on(pane),
            Action::Zoom if self.is_zoomed => self.is_zoomed = false,
            Action::Zoom => (self.is_zoomed, self.focus) = (true, Pane::Code),
            Action::NextStep => self.go(Pane::Steps, Motion::Rows(1)),
            Action::PreviousStep => self.go(Pane::Steps, Motion::Rows(-1)),
            Action::HideUnchanged => self.hides_unchanged ^= true,
            Action::Sort => {
                (self.functions.order, self.functions.is_tree) =
                    (self.functions.order.next(), false);
                self.relist();
            }
            Action::Tree => {
                self.functions.is_tree ^= true;
                self.relist();
            }
            Action::Open => self.open(project, dialog),
            Action::Back => self.jump(Viewer::back),
            Action::Escape => self.escape(),
            Action::Listing => {
                let is_listing = self.viewer.mode == Mode::Listing;
                self.jump(|viewer| {
                    viewer.set_mode(if is_listing { Mode::Diff } else { Mode::Listing });
                    Some(())
                });
            }
            Action::Fold if self.viewer.fold().is_none() => dialog
                .say(Tone::Quiet, "nothing folds here; in the IR, constructs and variables do"),
            Action::Fold => {}
            Action::DebugInstructions => self.viewer.adjust(|it| it.options.shows_debug ^= true),
            Action::SourcePane => self.viewer.source.is_open ^= true,
            Action::ChangeInput => self.choose_input(dialog),
            Action::Values
            | Action::PickInvocation
            | Action::FirstProblem
            | Action::Origin
            | Action::Uses
            | Action::Forward
            | Action::Backward
            | Action::NextRound
            | Action::PreviousRound => {
                let attempt = self.debug(action, dialog);
                dialog.refuse(attempt);
            }
            Action::Run if self.viewer.mode == Mode::Output => self.viewer.set_mode(Mode::Diff),
            Action::Run => {
                self.progress.run_all();
                self.viewer.set_mode(Mode::Output);
            }
            Action::Total => self.viewer.is_total ^= true,
            Action::SideBySide => {
                self.viewer.adjust(Viewer::toggle_layout);
                if self.viewer.is_side_by_side() && !self.is_zoomed {
                    dialog.say(Tone::Quiet, "side by side; f gives the diff the whole screen");
                }
            }
            Action::Folds => self.viewer.adjust(Viewer::toggle_folds),
            Action::Source => self.toggle_source(dialog),
            Action::NextHunk | Action::PreviousHunk => {
                self.go_to_stop(action == Action::NextHunk, dialog)
            }
            Action::NextMatch | Action::PreviousMatch => {
                self.go_to_match(action == Action::NextMatch, dialog)
            }
            Action::SourceOrIr if self.viewer.toggle_source().is_none() => dialog.say(
                Tone::Warning,
                "the module holds no source; compile it with -g, or press P for decompiled GLSL",
            ),
            Action::SourceOrIr => {}
            _ => self.edit(action, project, dialog),
        }
    }

    fn go_to_match(&mut self, is_forward: bool, dialog: &mut Dialog) {
        match self.scene() {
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

    fn go(&mut self, pane: Pane, motion: Motion) {
        match (pane, self.scene()) {
            (Pane::Steps, _) => {
                self.step_cursor.go(motion, self.step_rows.len());
                self.history.select(self.step_rows.get(self.step_cursor.row).map_or(0, |&it| it));
            }
            (Pane::Code, _) if self.viewer.mode == Mode::Output => {
                self.viewer.output_text.go(motion, usize::MAX / 2)
            }
            (Pane::Code, _) => self.viewer.go(motion),
            (Pane::Functions, Some(scene)) => {
                self.functions.go(motion, &scene);
                self.follow_function();
            }
            (Pane::Functions, None) => {}
        }
    }

    fn go_sideways(&mut self, by: isize) {
        match self.scene() {
            Some(scene) if self.focus == Pane::Functions && self.functions.is_tree => {
                self.functions.set_open(by > 0, &scene);
                self.follow_function();
            }
            _ => self.viewer.go_sideways(by),
        }
    }

    fn go_to_stop(&mut self, is_forward: bool, dialog: &mut Dialog) {
        if self.viewer.mode == Mode::Output {
            let count = self.progress.run.as_ref().map_or(0, |(_, run)| run.pictures.len()).max(1);
            self.viewer.picture =
                (self.viewer.picture + if is_forward { 1 } else { count - 1 }) % count;
        } else if !self.viewer.go_to_stop(is_forward) {
            dialog.say(Tone::Quiet, if is_forward { "no more below" } else { "no more above" });
        }
    }

    fn follow_function(&mut self) {
        let Some((row, scene)) = self.functions.selected().zip(self.scene()) else { return };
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
        let Some(scene) = self.scene() else { return };
        if self.functions.query.is_empty() {
            self.functions.choose(&scene);
        }
        self.functions.rebuild(&scene);
        self.follow_function();
    }

    fn open(&mut self, project: &Project, dialog: &mut Dialog) {
        match self.focus {
            Pane::Functions => {
                self.functions.found.clear();
                if let Some(row) = self.functions.selected() {
                    self.viewer.list(row.function);
                }
                self.follow_function();
                self.focus = Pane::Code;
                let site = self.functions.selected().and_then(|row| row.site);
                for site in site {
                    self.jump(|viewer| viewer.go_to_definition(site.call));
                }
            }
            Pane::Steps => self.open_step(project, dialog),
            Pane::Code if self.viewer.mode == Mode::Output => {}
            Pane::Code => self.jump(Viewer::open),
        }
    }

    /// The function list follows a jump, so that the keys act on the function in sight.
    pub(super) fn jump(&mut self, jump: impl FnOnce(&mut Viewer) -> Option<()>) {
        if let Some((function, scene)) =
            jump(&mut self.viewer).and(self.viewer.subject).zip(self.scene())
            && !self.functions.is_tree
            && self.functions.selected().is_none_or(|row| row.function != function)
        {
            self.functions.select(function, &scene);
        }
    }

    /// Whether Esc has nothing left to close on this screen.
    pub fn is_at_rest(&self) -> bool {
        // A logged invocation opens in the code, so that is where it is left from.
        if self.real.is_some() {
            return !self.is_searching() && !self.is_zoomed && self.viewer.mode != Mode::Output;
        }
        !self.viewer.search.is_active()
            && self.functions.found.is_empty()
            && self.focus != Pane::Code
            && self.viewer.mode == Mode::Diff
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
        let Some(scene) = self.scene() else {
            return self.viewer.search.look_for(query);
        };
        if self.functions.query.is_empty() {
            self.functions.choose(&scene);
        }
        (self.focus, self.functions.query) = (Pane::Functions, query.to_owned());
        self.functions.rebuild(&scene);
        self.follow_function();
    }

    pub fn move_among_matches(&mut self, motion: Motion) {
        match self.focus {
            Pane::Code => self
                .viewer
                .go_to_match(matches!(motion, Motion::Rows(1..) | Motion::HalfPages(1..))),
            _ => self.go(Pane::Functions, motion),
        }
    }

    pub fn accept_search(&mut self, dialog: &mut Dialog) {
        if self.functions.query.is_empty() {
            return;
        }
        let Some(scene) = self.scene() else { return };
        if self.functions.rows.is_empty() {
            dialog.say(Tone::Warning, format!("no function matches `{}`", self.functions.query));
        }
        self.functions.choose(&scene);
        self.functions.found = self.functions.query.clone();
        self.search("");
    }

    /// Of the pixels in a cell of a picture, the one that differs most.
    fn pixel_at(&self, position: Position) -> Option<Goal> {
        let canvas = self.viewer.canvases.iter().find(|it| it.contains(position))?;
        let all = &self.progress.run.as_ref()?.1.pictures;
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

    /// A click or a turn of the wheel. Says whether it was a click on the selected row.
    pub fn point(&mut self, position: Position, wheel: Option<isize>) -> bool {
        let Some(&(pane, _)) = self.panes.iter().find(|(_, area)| area.contains(position)) else {
            return false;
        };
        let cursor = match pane {
            Pane::Functions => self.functions.cursor,
            Pane::Steps => self.step_cursor,
            Pane::Code => self.viewer.cursor,
        };
        match wheel {
            Some(rows) if pane == Pane::Code && self.viewer.mode != Mode::Output => {
                self.viewer.cursor.scroll(rows, self.viewer.len())
            }
            Some(rows) => self.go(pane, Motion::Rows(rows.signum())),
            None if pane == Pane::Code && self.viewer.mode == Mode::Output => {
                self.focus = pane;
                for pixel in self.pixel_at(position) {
                    self.viewer.values.seek(pixel);
                }
            }
            None => {
                let had_focus = std::mem::replace(&mut self.focus, pane) == pane;
                let row = cursor.row_at(position).and_then(|row| match pane {
                    Pane::Code => {
                        Some(self.viewer.placed.iter().find(|it| it.1.contains(position))?.0)
                    }
                    _ => Some(row),
                });
                let Some(row) = row else { return false };
                self.go(pane, Motion::Rows(row as isize - cursor.row as isize));
                if pane == Pane::Code {
                    self.viewer.point_at(usize::from(position.x - cursor.area.x));
                }
                return had_focus && row == cursor.row;
            }
        }
        false
    }
}
