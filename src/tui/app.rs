//! The state of the whole interface, and the routing of events to its parts.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::cursor::{Cursor, Motion};
use super::field::Field;
use super::files::Errand;
use super::folder::FolderScreen;
use super::hunt::Hunt;
use super::jobs::{Jobs, Waker};
use super::keys::{self, Action, Scope};
use super::overlay::{Dialog, Overlay, Purpose, Question, Then, Tone, passes_matching};
use super::project::{Input, Launch, Project};
use super::shader::ShaderScreen;
use crate::isolate::JudgeChoice;
use crate::session::{PassInfo, Step};

const WHEEL_ROWS: isize = 3;
/// Until keys have waited this long, Esc is only one more of them.
const PATIENCE: Duration = Duration::from_millis(700);

/// Something that only the owner of the terminal can do.
#[derive(Debug, PartialEq, Eq)]
pub enum Handover {
    Quit,
    Redraw,
    Suspend,
    Edit(PathBuf),
}

/// There is always a folder or a shader. A folder's shader lies over it while it is open.
pub struct App {
    pub project: Project,
    pub folder: Option<FolderScreen>,
    pub shader: Option<ShaderScreen>,
    pub hunt: Option<Hunt>,
    pub dialog: Dialog,
    pub handover: Option<Handover>,
    pub(super) errands: Jobs<Errand>,
    pub(super) waker: Waker,
    /// Keys typed ahead of the job that they depend on.
    backlog: VecDeque<Event>,
    last_handled: Instant,
}

impl App {
    pub fn new(launch: Launch, input: Input, waker: Waker) -> Self {
        let toolbox = match &input {
            Input::Shader { toolbox, .. } => toolbox.clone(),
            Input::Folder(_) => launch.toolbox(),
        };
        let (project, mut dialog) = (Project::new(launch, toolbox), Dialog::default());
        let (mut folder, mut shader) = (None, None);
        match input {
            Input::Folder(found) => folder = Some(FolderScreen::new(found, &project, &waker)),
            Input::Shader { module, plan, .. } => {
                let path = project.launch.input_path.clone();
                let mut screen = ShaderScreen::new(path, module, *plan, &project, &waker);
                screen.start(&project, &mut dialog);
                shader = Some(screen);
            }
        }
        let (errands, backlog) = (Jobs::new(&waker), VecDeque::new());
        let mut app = Self {
            project,
            folder,
            shader,
            dialog,
            hunt: None,
            handover: None,
            errands,
            waker,
            backlog,
            last_handled: Instant::now(),
        };
        app.tell_warnings();
        app
    }

    pub fn scope(&self) -> Scope {
        match &self.shader {
            _ if self.hunt.is_some() => Scope::Hunt,
            Some(_) => Scope::Shader,
            None => Scope::Folder,
        }
    }

    pub fn is_dirty(&self) -> bool {
        self.shader.as_ref().is_some_and(|shader| shader.history.is_dirty())
            || self.folder.as_ref().is_some_and(FolderScreen::is_dirty)
    }

    pub fn is_working(&self) -> bool {
        self.errands.is_busy()
            || self.hunt.as_ref().is_some_and(Hunt::is_working)
            || self.shader.as_ref().is_some_and(ShaderScreen::is_working)
            || self.folder.as_ref().is_some_and(FolderScreen::is_working)
    }

    pub fn has_backlog(&self) -> bool {
        !self.backlog.is_empty()
    }

    pub fn receive(&mut self, event: Event) {
        match event {
            Event::Key(key) if key.kind == KeyEventKind::Release => return,
            // These two must get through when a tool hangs.
            Event::Key(key)
                if self.has_backlog()
                    && self.last_handled.elapsed() > PATIENCE
                    && matches!(keys::name_of(key).as_deref(), Some("Esc" | "^C")) =>
            {
                self.backlog.clear();
                self.dialog.say(Tone::Warning, "dropped the keys that were waiting");
                if !key.code.is_esc() {
                    self.act(Action::Quit);
                }
                return;
            }
            Event::Key(_) | Event::Mouse(_) | Event::Paste(_) => self.backlog.push_back(event),
            _ => return,
        }
        self.advance();
    }

    /// Takes in finished jobs, handles the events that can be handled, and starts new jobs.
    pub fn advance(&mut self) {
        loop {
            while let Some(errand) = self.errands.next() {
                self.finish(errand);
            }
            self.follow_hunt();
            if let Some(folder) = &mut self.folder {
                folder.advance();
            }
            if let Some(shader) = &mut self.shader {
                shader.advance(&self.project, &mut self.dialog);
            }
            if self.handover.is_some() || self.backlog.front().is_none_or(|it| self.must_wait(it)) {
                return;
            }
            self.last_handled = Instant::now();
            match self.backlog.pop_front() {
                Some(Event::Key(key)) => self.press(key),
                Some(Event::Mouse(mouse)) => self.point(mouse),
                Some(Event::Paste(text)) => self.type_in(|field| field.paste(&text)),
                _ => {}
            }
        }
    }

    fn must_wait(&self, event: &Event) -> bool {
        let Event::Key(key) = event else { return false };
        let action = keys::action(*key, self.scope()).filter(|_| self.dialog.overlay.is_none());
        action.is_some_and(|action| {
            !action.only_looks() && self.errands.is_busy()
                || self.shader.as_ref().is_some_and(|shader| shader.must_wait(action))
        })
    }

    fn press(&mut self, key: KeyEvent) {
        self.dialog.notice = None;
        let name = keys::name_of(key).unwrap_or_default();
        let motion = match keys::action(key, Scope::Anywhere) {
            Some(Action::Move(motion)) => Some(motion),
            _ => None,
        };
        let takes_text =
            matches!(self.dialog.overlay, Some(Overlay::Prompt { .. } | Overlay::Picker { .. }));
        match (self.dialog.overlay.is_some(), name.as_str(), motion) {
            (false, ..) => keys::action(key, self.scope()).into_iter().for_each(|it| self.act(it)),
            (_, "Esc" | "^C", _) => self.dismiss(),
            (_, "↑" | "↓" | "^N" | "^P" | "PgUp" | "PgDn", Some(motion)) => {
                self.move_overlay(motion)
            }
            (_, "Enter", _) if takes_text => self.submit(),
            (_, "Tab", _) if takes_text => {
                if let Some(Overlay::Prompt { purpose: Purpose::Write { is_final }, .. }) =
                    &mut self.dialog.overlay
                {
                    *is_final ^= true;
                }
            }
            _ if takes_text => self.type_in(|field| field.press(key)),
            (.., Some(motion)) => self.move_overlay(motion),
            _ => self.answer(&name),
        }
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Help => self.dialog.overlay = Some(Overlay::Help { top: 0 }),
            Action::Redraw => self.handover = Some(Handover::Redraw),
            Action::Suspend => self.handover = Some(Handover::Suspend),
            Action::Quit if self.is_dirty() => {
                let text = Tone::Plain.says("The steps have changed since they were last saved.");
                self.dialog.confirm(Question::Quit, vec![text]);
            }
            Action::Quit => self.handover = Some(Handover::Quit),
            _ if self.hunt.is_some() => self.act_in_hunt(action),
            Action::Bisect => self.bisect(),
            Action::ChooseJudge => self.ask_for_judge("Who tells a good candidate from a bad one?"),
            Action::Search => self.dialog.prompt(Purpose::Search, Field::default()),
            Action::Save => self.save(Then::Stay),
            Action::SaveAs => self.ask_where_to_save(Then::Stay),
            Action::Write => self.ask_where_to_write(),
            Action::Edit => self.edit(),
            Action::Reload => self.reload(),
            Action::PickPass => {
                let (field, cursor) = (Field::default(), Cursor::default());
                self.dialog.overlay = Some(Overlay::Picker { field, cursor });
            }
            _ => match (&mut self.shader, &mut self.folder) {
                (Some(shader), Some(folder)) if action == Action::Escape && shader.is_at_rest() => {
                    folder.keep(shader);
                    self.shader = None;
                }
                (Some(shader), _) => shader.act(action, &self.project, &mut self.dialog),
                (None, Some(_)) if action == Action::Open => self.open_selected(),
                (None, Some(folder)) => folder.act(action, &mut self.dialog),
                (None, None) => {}
            },
        }
    }

    fn point(&mut self, mouse: MouseEvent) {
        let position = Position::new(mouse.column, mouse.row);
        let wheel = match mouse.kind {
            MouseEventKind::ScrollDown => Some(WHEEL_ROWS),
            MouseEventKind::ScrollUp => Some(-WHEEL_ROWS),
            MouseEventKind::Down(MouseButton::Left) => None,
            _ => return,
        };
        match (&mut self.dialog.overlay, wheel) {
            (Some(_), Some(rows)) => self.move_overlay(Motion::Rows(rows.signum())),
            (Some(Overlay::Picker { cursor, .. }), None) => match cursor.row_at(position) {
                Some(row) => {
                    cursor.row = row;
                    self.submit();
                }
                None => self.dismiss(),
            },
            (Some(Overlay::Help { .. } | Overlay::Text { .. }), None) => self.dismiss(),
            (Some(_), None) => {}
            (None, _) if self.hunt.is_some() => {}
            (None, _) => {
                let opens = match (&mut self.shader, &mut self.folder) {
                    (Some(shader), _) => shader.point(position, wheel),
                    (None, folder) => folder.as_mut().is_some_and(|it| it.point(position, wheel)),
                };
                if opens && !self.errands.is_busy() {
                    self.act(Action::Open);
                }
            }
        }
    }

    fn type_in(&mut self, change: impl FnOnce(&mut Field)) {
        match &mut self.dialog.overlay {
            Some(Overlay::Prompt { purpose, field }) => {
                change(field);
                if *purpose == Purpose::Search {
                    let query = field.text().to_owned();
                    self.search(&query);
                }
            }
            Some(Overlay::Picker { field, cursor }) => {
                change(field);
                cursor.row = 0;
            }
            _ => {}
        }
    }

    fn search(&mut self, query: &str) {
        match (&mut self.shader, &mut self.folder) {
            (Some(shader), _) => shader.search(query),
            (None, folder) => folder.iter_mut().for_each(|folder| folder.search(query)),
        }
    }

    fn move_overlay(&mut self, motion: Motion) {
        match &mut self.dialog.overlay {
            Some(
                Overlay::Help { top } | Overlay::Text { top, .. } | Overlay::Confirm { top, .. },
            ) => {
                // Drawing knows where the text ends, and pulls this back.
                let area = ratatui::layout::Rect::new(0, 0, 1, 16);
                let mut cursor = Cursor { row: *top, area, ..Cursor::default() };
                cursor.go(motion, usize::MAX / 2);
                *top = cursor.row;
            }
            Some(Overlay::Picker { field, cursor }) => {
                cursor.go(motion, passes_matching(field.text()).len());
            }
            Some(Overlay::Prompt { purpose: Purpose::Search, .. }) => {
                match (&mut self.shader, &mut self.folder) {
                    (Some(shader), _) => shader.move_among_matches(motion),
                    (None, Some(folder)) => folder.act(Action::Move(motion), &mut self.dialog),
                    (None, None) => {}
                }
            }
            _ => {}
        }
    }

    fn dismiss(&mut self) {
        if let Some(Overlay::Prompt { purpose: Purpose::Search, .. }) = self.dialog.overlay.take() {
            self.search("");
        }
    }

    fn submit(&mut self) {
        match self.dialog.overlay.take() {
            Some(Overlay::Prompt { purpose: Purpose::Search, field }) => match &mut self.shader {
                Some(shader) => shader.accept_search(&mut self.dialog),
                None => self.search(field.text()),
            },
            Some(Overlay::Prompt { purpose, field }) => self.accept(purpose, field.text().trim()),
            Some(Overlay::Picker { field, .. }) if field.text().starts_with('-') => {
                self.accept(Purpose::OptFlags, field.text());
            }
            Some(Overlay::Picker { field, cursor }) => {
                match passes_matching(field.text()).get(cursor.row) {
                    Some(pass) => self.pick(pass),
                    None => self.dialog.overlay = Some(Overlay::Picker { field, cursor }),
                }
            }
            other => self.dialog.overlay = other,
        }
    }

    fn accept(&mut self, purpose: Purpose, text: &str) {
        match purpose {
            _ if text.is_empty() => {}
            Purpose::Search => {}
            Purpose::Save(then) => self.save_as(text, then),
            Purpose::Write { is_final } => self.write_as(text, is_final),
            Purpose::OptFlags => self.expand_flags(text),
            Purpose::Test => self.start_hunt(JudgeChoice::Test(text.to_owned())),
            Purpose::Compare => self.compare_with(text),
            Purpose::Command => {
                self.project.allow(text.to_owned());
                self.add(vec![Step::Command(text.to_owned())]);
            }
        }
    }

    fn pick(&mut self, pass: &PassInfo) {
        match (pass.name, &mut self.shader, &pass.bare) {
            ("spirv-opt", ..) => self.dialog.prompt(Purpose::OptFlags, Field::suggesting("-O")),
            ("command", ..) => self.dialog.prompt(Purpose::Command, Field::default()),
            (_, Some(shader), _) => shader.pick(pass, &mut self.dialog),
            (_, None, Some(step)) => self.add(vec![step.clone()]),
            ("nop", None, None) => self.act(Action::Nop),
            (name, None, None) => {
                self.dialog.say(Tone::Warning, format!("{name} needs a function: open a shader"));
            }
        }
    }

    pub(super) fn add(&mut self, steps: Vec<Step>) {
        match (&mut self.shader, &mut self.folder) {
            (Some(shader), _) => shader.insert(steps, &mut self.dialog),
            (None, Some(folder)) => folder.add(&steps, &mut self.dialog),
            (None, None) => {}
        }
    }

    fn answer(&mut self, key: &str) {
        let question = match self.dialog.overlay.take() {
            Some(Overlay::Confirm { question: Question::Judge, .. }) if self.choose_judge(key) => {
                return;
            }
            Some(Overlay::Confirm { question: Question::OpenFinding(finding), .. })
                if key == "Enter" =>
            {
                Question::OpenFinding(finding)
            }
            Some(Overlay::Confirm {
                question: Question::OpenFinding(_) | Question::Judge, ..
            }) if key == "q" => return,
            Some(Overlay::Confirm { question, .. }) if matches!(key, "y" | "Y") => question,
            Some(Overlay::Confirm { question: Question::Quit, .. }) if key == "w" => {
                return self.save(Then::Quit);
            }
            Some(Overlay::Confirm { .. }) if matches!(key, "n" | "N") => return,
            Some(confirm @ Overlay::Confirm { .. }) => return self.dialog.overlay = Some(confirm),
            _ => return,
        };
        match question {
            Question::Quit => self.handover = Some(Handover::Quit),
            Question::Save(path, then) => self.save_to(path, then),
            Question::Write { path, is_final } => self.write_to(path, is_final),
            Question::Judge => {}
            Question::OpenFinding(finding) => self.open_finding(finding),
            Question::Allow(line) => {
                self.project.allow(line);
                self.shader.iter_mut().for_each(ShaderScreen::steps_changed);
            }
        }
    }
}
