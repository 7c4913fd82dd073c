//! The state of the whole interface, and the routing of events to its parts.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::event::{Event, KeyEvent, KeyEventKind, MouseButton, MouseEvent, MouseEventKind};
use ratatui::layout::Position;

use super::application::Application;
use super::cursor::{Cursor, Motion};
use super::field::Field;
use super::folder::FolderScreen;
use super::hunt::Hunt;
use super::jobs::{Jobs, Waker};
use super::keys::{self, Action, Scope};
use super::overlay::{Dialog, Finding, Overlay, Purpose, Question, Remark, Then, Tone};
use super::project::{Input, Launch, Project};
use super::shader::ShaderScreen;
use super::workarounds;
use crate::check::Reproducer;
use crate::ir::{Id, Module, ShaderHash};
use crate::session::folder::Folder;
use crate::session::options::Options;
use crate::session::{ExternalTools, Plan, Step};
use crate::workload::RunSettings;

const WHEEL_ROWS: isize = 3;
/// Until keys have waited this long, Esc is only one more of them.
const TYPE_AHEAD_GRACE: Duration = Duration::from_millis(700);

/// Something that only the owner of the terminal can do.
#[derive(Debug, PartialEq, Eq)]
pub enum TerminalRequest {
    Quit,
    Redraw,
    Suspend,
    Edit(PathBuf),
}

/// A function's text, which the user is editing.
#[derive(Clone)]
pub struct FunctionDraft {
    pub path: PathBuf,
    /// As it was first written.
    pub text: String,
    pub shader: PathBuf,
    pub function: Id,
    /// The steps that gave its module.
    pub steps: u64,
    pub is_open: bool,
}

/// What is kept while one invocation of an application is open.
pub struct Visit {
    /// The application's.
    pub project: Project,
    pub shader: ShaderHash,
    /// It holds the files of the inputs.
    pub reproducer: Arc<Reproducer>,
}

/// How a job on files has ended.
pub enum FileResult {
    Saved {
        path: PathBuf,
        options: Arc<Options>,
        then: Then,
    },
    Written(String),
    Reloaded {
        launch: Box<Launch>,
        tools: Arc<ExternalTools>,
        plan: Option<Box<Plan>>,
    },
    Opened {
        path: PathBuf,
        module: Module,
        plan: Box<Plan>,
    },
    Invocation {
        launch: Box<Launch>,
        plan: Box<Plan>,
        shader: ShaderHash,
        reproducer: Arc<Reproducer>,
    },
    Found {
        plan: Box<Plan>,
        run: Box<RunSettings>,
        finding: Arc<Finding>,
    },
    Expanded(Vec<Step>),
    Drafted(FunctionDraft),
    /// For the module after so many steps.
    DraftAccepted(Step, usize),
    Ask(Question, Vec<Remark>),
    Failed {
        title: &'static str,
        message: String,
    },
}

/// There is always a folder or a shader. A folder's shader lies over it while it is open.
pub struct App {
    pub project: Project,
    pub folder: Option<FolderScreen>,
    pub shader: Option<ShaderScreen>,
    pub hunt: Option<Hunt>,
    pub application: Option<Application>,
    pub(super) visit: Option<Visit>,
    pub dialog: Dialog,
    pub terminal_request: Option<TerminalRequest>,
    pub(super) file_jobs: Jobs<FileResult>,
    pub(super) waker: Waker,
    pub(super) draft: Option<FunctionDraft>,
    /// Comes before the next key, and waits for jobs as a key does.
    pub(super) chosen_action: Option<Action>,
    /// Keys typed ahead of the job that they depend on.
    backlog: VecDeque<Event>,
    last_handled: Instant,
}

impl App {
    pub fn new(launch: Launch, input: Input, waker: Waker) -> Self {
        let tools = match &input {
            Input::Shader { tools, .. } => tools.clone(),
            Input::Folder(_) | Input::Application(_) => launch.tools(),
        };
        let (project, mut dialog) = (Project::new(launch, tools), Dialog::default());
        let (mut folder, mut shader, mut application) = (None, None, None);
        match input {
            Input::Application(invocation) => {
                let root = project.launch.input_path.clone();
                let empty = Folder { root, files: Vec::new(), problems: Vec::new() };
                let screen = folder.insert(FolderScreen::new(empty, &project, &waker));
                application = Some(Application::start(invocation, screen, &project, &waker));
            }
            Input::Folder(found) => folder = Some(FolderScreen::new(found, &project, &waker)),
            Input::Shader { module, plan, .. } => {
                let path = project.launch.input_path.clone();
                let mut screen = ShaderScreen::new(path, module, *plan, &project, &waker);
                screen.start(&project, &mut dialog);
                shader = Some(screen);
            }
        }
        let (file_jobs, backlog) = (Jobs::new(&waker), VecDeque::new());
        let mut app = Self {
            project,
            folder,
            shader,
            dialog,
            hunt: None,
            application,
            visit: None,
            terminal_request: None,
            file_jobs,
            waker,
            draft: None,
            chosen_action: None,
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
            None if self.application.is_some() => Scope::Application,
            None => Scope::Folder,
        }
    }

    pub fn is_dirty(&self) -> bool {
        self.project.has_new_inputs
            || self.shader.as_ref().is_some_and(|shader| shader.history.is_dirty())
            || self.folder.as_ref().is_some_and(FolderScreen::is_dirty)
    }

    pub fn is_working(&self) -> bool {
        self.file_jobs.is_busy()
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
                    && self.last_handled.elapsed() > TYPE_AHEAD_GRACE
                    && matches!(keys::name_of(key).as_deref(), Some("Esc" | "^C")) =>
            {
                self.backlog.clear();
                self.chosen_action = None;
                self.dialog.say(Tone::Warning, "dropped the keys that were waiting");
                if !key.code.is_esc() {
                    self.act(Action::Quit);
                }
                return;
            }
            Event::Key(_) => {
                self.shader.iter_mut().for_each(ShaderScreen::stop_seeking_unasked);
                for it in &mut self.application {
                    it.is_untouched = false;
                }
                self.backlog.push_back(event);
            }
            Event::Mouse(_) | Event::Paste(_) => self.backlog.push_back(event),
            _ => return,
        }
        self.advance();
    }

    /// Takes in finished jobs, handles the events that can be handled, and starts new jobs.
    pub fn advance(&mut self) {
        loop {
            while let Some(result) = self.file_jobs.next() {
                self.finish(result);
            }
            self.follow_hunt();
            if let Some(folder) = &mut self.folder {
                if let Some(application) = &mut self.application {
                    let project = Self::lasting_project(&self.visit, &self.project);
                    application.advance(folder, project, &mut self.dialog);
                }
                folder.advance();
            }
            self.follow_visit();
            if let Some(shader) = &mut self.shader {
                shader.follow_steps_with_inputs(&mut self.project, &self.waker);
                shader.advance(&self.project, &mut self.dialog);
                if let Some(bindings) = shader.new_bindings.take() {
                    Arc::make_mut(&mut self.project.launch.options).run.bindings = bindings;
                    self.project.has_new_inputs = true;
                }
            }
            match self.chosen_action {
                Some(action) if self.must_wait_for(action) => return,
                Some(action) => {
                    self.chosen_action = None;
                    self.act(action);
                    continue;
                }
                None => {}
            }
            if self.terminal_request.is_some()
                || self.backlog.front().is_none_or(|it| self.must_wait(it))
            {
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
        let action = if self.dialog.overlay.is_none() { self.action_of(*key) } else { None };
        action.is_some_and(|action| self.must_wait_for(action))
    }

    fn must_wait_for(&self, action: Action) -> bool {
        // Leaving a folder's shader would lose the step that is on its way, or give it to another.
        let left = self
            .shader
            .as_ref()
            .filter(|it| action == Action::Escape && self.folder.is_some() && it.is_at_rest());
        (!action.only_looks() || left.is_some()) && self.file_jobs.is_busy()
            || left.is_some_and(ShaderScreen::is_editing)
            || self.shader.as_ref().is_some_and(|shader| shader.must_wait(action))
    }

    /// During any search, `n` and `N` mean what they do in a pager.
    fn action_of(&self, key: KeyEvent) -> Option<Action> {
        let is_searching = match &self.shader {
            Some(shader) => shader.is_searching(),
            None => self.folder.as_ref().is_some_and(FolderScreen::is_searching),
        };
        Some(match keys::action(key, self.scope())? {
            Action::Nop if is_searching => Action::NextMatch,
            Action::NopZeroing if is_searching => Action::PreviousMatch,
            action => action,
        })
    }

    fn press(&mut self, key: KeyEvent) {
        self.dialog.notice = None;
        let name = keys::name_of(key).unwrap_or_default();
        let motion = match keys::action(key, Scope::Anywhere) {
            Some(Action::Move(motion)) => Some(motion),
            _ => None,
        };
        let takes_text = matches!(
            self.dialog.overlay,
            Some(Overlay::Prompt { .. } | Overlay::Picker { .. } | Overlay::Choices { .. })
        );
        match (self.dialog.overlay.is_some(), name.as_str(), motion) {
            (false, ..) => self.action_of(key).into_iter().for_each(|it| self.act(it)),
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

    pub(super) fn act(&mut self, action: Action) {
        match action {
            Action::Help => self.dialog.overlay = Some(Overlay::Help { top: 0 }),
            Action::Actions => self.offer_actions(),
            Action::Redraw => self.terminal_request = Some(TerminalRequest::Redraw),
            Action::Suspend => self.terminal_request = Some(TerminalRequest::Suspend),
            Action::Quit if self.is_dirty() => {
                let text = Tone::Plain
                    .says("The steps or the inputs have changed since they were last saved.");
                self.dialog.confirm(Question::Quit, vec![text]);
            }
            Action::Quit => self.terminal_request = Some(TerminalRequest::Quit),
            _ if self.hunt.is_some() => self.act_in_hunt(action),
            Action::Bisect => self.bisect(),
            Action::ChooseJudge => self.ask_for_judge("Who tells a good candidate from a bad one?"),
            Action::Search => self.dialog.prompt(Purpose::Search, Field::default()),
            Action::Save => self.save(Then::Stay),
            Action::SaveAs => self.ask_where_to_save(Then::Stay),
            Action::Write => self.ask_where_to_write(),
            Action::Edit => self.edit(),
            Action::EditFunction => {
                let attempt = self.edit_function();
                self.dialog.refuse(attempt);
            }
            Action::Reload if self.project.has_new_inputs => {
                let text = Tone::Plain.says(
                    "Your changes to the inputs are not saved, and u cannot bring them back.",
                );
                self.dialog.confirm(Question::Reload, vec![text]);
            }
            Action::Reload => self.reload(),
            Action::Restart => self.restart(),
            Action::WorkAround => {
                let sight = self.shader.as_ref().and_then(ShaderScreen::sight);
                self.dialog.offer("Workaround", workarounds::choices(sight));
            }
            Action::PickPass => {
                let (field, cursor) = (Field::default(), Cursor::default());
                self.dialog.overlay = Some(Overlay::Picker { field, cursor });
            }
            _ => match (&mut self.shader, &mut self.folder) {
                (Some(shader), Some(folder)) if action == Action::Escape && shader.is_at_rest() => {
                    folder.keep(shader);
                    shader.give_inputs_back(&mut self.project);
                    self.end_visit();
                    self.shader = None;
                }
                (Some(shader), _) => shader.act(action, &self.project, &mut self.dialog),
                (None, _) => self.act_on_list(action),
            },
        }
    }

    fn act_on_list(&mut self, action: Action) {
        let opens = matches!(action, Action::Open | Action::FirstProblem);
        if opens && self.open_in_application(action == Action::FirstProblem) {
            return;
        }
        let Some(folder) = &mut self.folder else { return };
        let left = match &mut self.application {
            Some(application) => application.act(action, folder, &mut self.dialog),
            None => Some(action),
        };
        match left {
            Some(Action::Open) => self.open_selected(),
            Some(action) => folder.act(action, &mut self.dialog),
            None => {}
        }
    }

    fn restart(&mut self) {
        self.end_visit();
        let (Some(application), Some(folder)) = (&mut self.application, &mut self.folder) else {
            return self.dialog.say(Tone::Warning, "this needs an application: spvsect -- APP");
        };
        for shader in &self.shader {
            folder.keep(shader);
        }
        application.restart(folder, &self.project);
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
            (Some(Overlay::Picker { cursor, .. } | Overlay::Choices { cursor, .. }), None) => {
                match cursor.row_at(position) {
                    Some(row) => {
                        cursor.row = row;
                        self.submit();
                    }
                    None => self.dismiss(),
                }
            }
            (Some(Overlay::Help { .. } | Overlay::Text { .. }), None) => self.dismiss(),
            (Some(_), None) => {}
            (None, _) if self.hunt.is_some() => {}
            (None, _) => {
                let opens = match (&mut self.shader, &mut self.folder) {
                    (Some(shader), _) => shader.point(position, wheel),
                    (None, Some(folder)) => match &mut self.application {
                        Some(application) => application.point(position, wheel, folder),
                        None => folder.point(position, wheel),
                    },
                    (None, None) => false,
                };
                if opens && !self.file_jobs.is_busy() {
                    self.act(Action::Open);
                }
            }
        }
    }
}
