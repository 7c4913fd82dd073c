//! Passes keys and clicks on to the interface, each once the jobs that it depends on have ended.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::answers;
use super::app::App;
use super::cursor::Motion;
use super::keys::{self, Action};
use super::overlay::Tone;

const WHEEL_ROWS: isize = 3;
/// Until keys have waited this long, Esc is only one more of them.
const TYPE_AHEAD_GRACE: Duration = Duration::from_millis(700);

pub struct EventQueue {
    /// Events that were typed ahead of the job that they depend on.
    backlog: VecDeque<Event>,
    last_handled: Instant,
}

impl EventQueue {
    pub fn new() -> Self {
        Self { backlog: VecDeque::new(), last_handled: Instant::now() }
    }

    fn has_backlog(&self) -> bool {
        !self.backlog.is_empty()
    }

    pub fn receive(&mut self, event: Event, app: &mut App) {
        match event {
            Event::Key(key) if key.kind == KeyEventKind::Release => return,
            // These two must get through when a tool hangs.
            Event::Key(key)
                if self.has_backlog()
                    && self.last_handled.elapsed() > TYPE_AHEAD_GRACE
                    && matches!(keys::name_of(key).as_deref(), Some("Esc" | "^C")) =>
            {
                self.backlog.clear();
                app.chosen_action = None;
                app.dialog.say(Tone::Warning, "dropped the keys that were waiting");
                if !key.code.is_esc() {
                    app.act(Action::Quit);
                }
                return;
            }
            Event::Key(_) => {
                app.screens.note_key();
                self.backlog.push_back(event);
            }
            Event::Mouse(_) | Event::Paste(_) => self.backlog.push_back(event),
            _ => return,
        }
        self.advance(app);
    }

    /// Takes in finished jobs, and handles the events that can be handled.
    pub fn advance(&mut self, app: &mut App) {
        self.handle_all(app);
        app.has_waiting_keys = self.has_backlog();
    }

    fn handle_all(&mut self, app: &mut App) {
        loop {
            app.follow_jobs();
            if let Some(action) = app.chosen_action {
                if must_wait_for(action, app) {
                    return;
                }
                app.chosen_action = None;
                app.act(action);
                continue;
            }
            if app.terminal_request.is_some()
                || self.backlog.front().is_none_or(|event| must_wait(event, app))
            {
                return;
            }
            self.last_handled = Instant::now();
            match self.backlog.pop_front() {
                Some(Event::Key(key)) => press(key, app),
                Some(Event::Mouse(mouse)) => point(mouse, app),
                Some(Event::Paste(text)) => paste(&text, app),
                _ => {}
            }
        }
    }
}

fn must_wait(event: &Event, app: &App) -> bool {
    let Event::Key(key) = event else { return false };
    app.dialog.overlay.is_none()
        && action_of(*key, app).is_some_and(|action| must_wait_for(action, app))
}

fn must_wait_for(action: Action, app: &App) -> bool {
    // Leaving a folder's shader would lose the step that is on its way, or give it to another.
    let leaves = action == Action::Escape && app.screens.can_leave_shader();
    if app.files.is_busy() && (leaves || !action.only_looks()) {
        return true;
    }
    let Some(shader) = &app.screens.shader else { return false };
    (leaves && shader.steps.is_editing()) || shader.must_wait(action)
}

/// During any search, `n` and `N` mean what they do in a pager.
fn action_of(key: KeyEvent, app: &App) -> Option<Action> {
    Some(match keys::action(key, app.scope())? {
        Action::Nop if app.screens.is_searching() => Action::NextMatch,
        Action::NopZeroing if app.screens.is_searching() => Action::PreviousMatch,
        action => action,
    })
}

fn press(key: KeyEvent, app: &mut App) {
    app.dialog.notice = None;
    if app.dialog.overlay.is_some() {
        if let Some(reply) = answers::press(&mut app.dialog, key) {
            app.take_reply(reply);
        }
    } else if let Some(action) = action_of(key, app) {
        app.act(action);
    }
}

fn paste(text: &str, app: &mut App) {
    if let Some(reply) = answers::type_in(&mut app.dialog, |field| field.paste(text)) {
        app.take_reply(reply);
    }
}

fn point(mouse: MouseEvent, app: &mut App) {
    let position = Position::new(mouse.column, mouse.row);
    let wheel = match mouse.kind {
        MouseEventKind::ScrollDown => Some(WHEEL_ROWS),
        MouseEventKind::ScrollUp => Some(-WHEEL_ROWS),
        MouseEventKind::Down(MouseButton::Left) => None,
        _ => return,
    };
    if app.dialog.overlay.is_some() {
        let reply = match wheel {
            Some(rows) => answers::go(&mut app.dialog, Motion::Rows(rows.signum())),
            None => answers::click(&mut app.dialog, position),
        };
        if let Some(reply) = reply {
            app.take_reply(reply);
        }
    } else if app.hunt.is_none() && app.screens.point(position, wheel) && !app.files.is_busy() {
        app.act(Action::Open);
    }
}
