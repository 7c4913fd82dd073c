//! The keys and the mouse that hold an application, aim at a pixel, and move among its panes.

use ratatui::layout::Position;

use super::{Application, ApplicationPane, PickedEntry, Snapshot, State};
use crate::app::Pick;
use crate::ir::ShaderHash;
use crate::trace::Invocation;
use crate::tui::cursor::Motion;
use crate::tui::field::Field;
use crate::tui::folder::FolderScreen;
use crate::tui::keys::Action;
use crate::tui::overlay::{Dialog, Purpose, Tone};
use crate::tui::project::Project;

const HAS_ENDED: &str = "the application has ended; H starts it again, and holds it at a frame";
/// A page is so many cells of the picture.
const CELLS_PER_HALF_PAGE: isize = 4;

impl Snapshot {
    /// Moves by cells of the screen, or by pixels where those are larger.
    fn shift_aim(&mut self, axis: usize, cells: isize) {
        let length = [self.picture.width, self.picture.height][axis];
        let shown = [self.canvas.width, self.canvas.height][axis].max(1);
        let pixels = cells.saturating_mul(length.div_ceil(shown.into()) as isize);
        let moved = (self.aim[axis] as usize).saturating_add_signed(pixels);
        self.aim[axis] = moved.min(length.saturating_sub(1) as usize) as u32;
    }

    /// The middle of the pixels that a cell shows.
    fn pixel_at(&self, position: Position) -> Option<[u32; 2]> {
        let (canvas, picture) = (self.canvas, &self.picture);
        let middle = |cell: u16, cells: u16, pixels: u32| {
            (2 * u32::from(cell) + 1) * pixels / (2 * u32::from(cells))
        };
        canvas.contains(position).then(|| {
            let x = middle(position.x - canvas.x, canvas.width, picture.width);
            [x, middle(position.y - canvas.y, canvas.height, picture.height)]
        })
    }
}

impl Application {
    /// Those that have something to show.
    pub fn panes(&self) -> Vec<ApplicationPane> {
        let all = [
            (ApplicationPane::Findings, !self.findings.is_empty()),
            (ApplicationPane::Picked, self.picked.is_some()),
            (ApplicationPane::Shaders, true),
            (ApplicationPane::Picture, self.snapshot.is_some()),
        ];
        all.into_iter().filter(|(_, is_shown)| *is_shown).map(|(pane, _)| pane).collect()
    }

    pub fn entries(&self) -> &[PickedEntry] {
        self.picked.as_ref().map_or(&[], |(_, entries)| entries)
    }

    /// Gives an action back if it is for the list of shaders.
    pub fn act(
        &mut self,
        action: Action,
        folder: &FolderScreen,
        dialog: &mut Dialog,
    ) -> Option<Action> {
        match (action, self.focus, &mut self.snapshot) {
            (Action::Hold, ..) => self.hold(dialog),
            (Action::GoOn, ..) => match &self.stepper {
                Some(stepper) => {
                    stepper.go_on();
                    self.state = State::Running;
                }
                None => dialog.say(Tone::Warning, "the application has ended; A starts it again"),
            },
            (Action::NextPane | Action::PreviousPane, ..) => {
                let panes = self.panes();
                let position = panes.iter().position(|&pane| pane == self.focus).unwrap_or(0);
                let step = if action == Action::NextPane { 1 } else { panes.len() - 1 };
                self.focus = panes[(position + step) % panes.len()];
            }
            (
                Action::PickInvocation,
                ApplicationPane::Picture,
                Some(Snapshot { aim: [x, y], .. }),
            ) => {
                dialog.prompt(Purpose::Pick(None), Field::suggesting(format!("{x},{y}")));
            }
            (Action::PickInvocation, ..) => match folder.selected().and_then(|it| folder.known(it))
            {
                Some(shader) => {
                    dialog.prompt(Purpose::Pick(Some(shader.hash)), Field::suggesting("0,0,0"))
                }
                None => dialog.say(Tone::Warning, "select a shader first"),
            },
            (Action::Open, ApplicationPane::Picture, &mut Some(Snapshot { aim: [x, y], .. })) => {
                dialog.refuse(self.pick(Pick { shader: None, invocation: [x, y, 0] }));
            }
            (Action::Left, ApplicationPane::Picture, Some(snapshot)) => snapshot.shift_aim(0, -1),
            (Action::Right, ApplicationPane::Picture, Some(snapshot)) => snapshot.shift_aim(0, 1),
            (Action::Move(motion), ApplicationPane::Picture, Some(snapshot)) => {
                let cells = match motion {
                    Motion::Rows(rows) => rows,
                    Motion::HalfPages(halves) => halves * CELLS_PER_HALF_PAGE,
                    Motion::First => isize::MIN,
                    Motion::Last => isize::MAX,
                };
                snapshot.shift_aim(1, cells);
            }
            (Action::Move(motion), ApplicationPane::Findings, _) => {
                self.finding_cursor.go(motion, self.findings.len())
            }
            (Action::Move(motion), ApplicationPane::Picked, _) => {
                self.picked_cursor.go(motion, self.entries().len())
            }
            (_, ApplicationPane::Shaders, _) | (Action::Undo | Action::Redo, ..) => {
                return Some(action);
            }
            (Action::Escape, ..) => self.focus = ApplicationPane::Shaders,
            _ => dialog.say(Tone::Warning, "that key is for the list of shaders; Esc goes there"),
        }
        None
    }

    fn hold(&mut self, dialog: &mut Dialog) {
        match &self.stepper {
            Some(stepper) => {
                stepper.hold_after(if self.is_held() { self.frame + 1 } else { 0 });
                self.state = State::Stopping;
            }
            None => {
                let frame = self.findings.get(self.finding_cursor.row).map_or(1, |it| it.frame);
                dialog.prompt(Purpose::HoldAt, Field::suggesting(frame.to_string()));
            }
        }
    }

    pub fn restart_until(
        &mut self,
        typed: &str,
        folder: &mut FolderScreen,
        project: &Project,
    ) -> Result<(), String> {
        let frame = typed.parse().ok().filter(|&frame| frame > 0);
        self.hold_after = Some(frame.ok_or("a frame is a whole number, counted from 1")?);
        self.restart(folder, project);
        Ok(())
    }

    fn pick(&mut self, pick: Pick) -> Result<(), String> {
        self.stepper.as_ref().ok_or(HAS_ENDED)?.pick(pick);
        self.state = State::Picking;
        Ok(())
    }

    pub fn pick_typed(&mut self, shader: Option<ShaderHash>, typed: &str) -> Result<(), String> {
        let Invocation(invocation @ [x, y, _]) = typed.parse()?;
        if shader.is_none()
            && let Some(Snapshot { picture, aim, .. }) = self.snapshot.as_mut()
        {
            if x >= picture.width || y >= picture.height {
                return Err(format!(
                    "the picture has {} by {} pixels",
                    picture.width, picture.height
                ));
            }
            *aim = [x, y];
        }
        self.pick(Pick { shader, invocation })
    }

    /// A click or a turn of the wheel. Says whether it opens what is selected.
    pub fn point(
        &mut self,
        position: Position,
        wheel: Option<isize>,
        folder: &mut FolderScreen,
    ) -> bool {
        self.is_untouched = false;
        if wheel.is_none()
            && let Some(snapshot) = self.snapshot.as_mut()
            && let Some(pixel) = snapshot.pixel_at(position)
        {
            (snapshot.aim, self.focus) = (pixel, ApplicationPane::Picture);
            return true;
        }
        let counts = [self.findings.len(), self.entries().len()];
        let lists = [
            (ApplicationPane::Findings, &mut self.finding_cursor),
            (ApplicationPane::Picked, &mut self.picked_cursor),
        ];
        for ((pane, cursor), count) in lists.into_iter().zip(counts) {
            if count > 0 && cursor.area.contains(position) {
                let had_focus = std::mem::replace(&mut self.focus, pane) == pane;
                return cursor.point(position, wheel, count) && had_focus;
            }
        }
        let is_on_list = folder.cursor.area.contains(position);
        let had_focus = is_on_list
            && std::mem::replace(&mut self.focus, ApplicationPane::Shaders)
                == ApplicationPane::Shaders;
        is_on_list && folder.point(position, wheel) && had_focus
    }
}
