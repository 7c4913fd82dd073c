//! What is open: a folder, a shader or an application, and the project that they belong to.

use std::path::PathBuf;
use std::sync::Arc;

use ratatui::layout::Position;

use super::application::{Application, ApplicationPane, Verdict};
use super::cursor::Motion;
use super::folder::FolderScreen;
use super::jobs::Waker;
use super::keys::Action;
use super::overlay::{Dialog, Remark, Tone};
use super::project::{Input, Launch, Project};
use super::real_inputs::Fault;
use super::shader::ShaderScreen;
use crate::bisect::SavedCheck;
use crate::check::Reproducer;
use crate::host::wording::counted;
use crate::ir::{Module, ShaderHash};
use crate::session::folder::Folder;
use crate::session::{Plan, Step, apply_all};

/// What is kept while one invocation of an application is open.
///
/// The open module then needs no application, and has a project of its own. It has the shader's own
/// ids and functions, so the steps that were tried on it go on to the shader afterwards.
struct Visit {
    /// The application's.
    project: Project,
    shader: ShaderHash,
    /// It holds the files of the inputs.
    reproducer: Arc<Reproducer>,
}

/// There is always a folder or a shader. A folder's shader lies over it while it is open.
pub struct Screens {
    pub project: Project,
    pub folder: Option<FolderScreen>,
    pub shader: Option<ShaderScreen>,
    pub application: Option<Application>,
    visit: Option<Visit>,
    pub waker: Waker,
}

impl Screens {
    pub fn new(launch: Launch, input: Input, waker: Waker, dialog: &mut Dialog) -> Self {
        let tools = match &input {
            Input::Shader { tools, .. } => tools.clone(),
            Input::Folder(_) | Input::Application(_) => launch.tools(),
        };
        let project = Project::new(launch, tools);
        let path = project.launch.input_path.clone();
        let mut screens =
            Self { project, folder: None, shader: None, application: None, visit: None, waker };
        let Self { project, waker, .. } = &screens;
        match input {
            Input::Application(invocation) => {
                let empty = Folder { root: path, files: Vec::new(), problems: Vec::new() };
                let mut folder = FolderScreen::new(empty, project, waker);
                screens.application =
                    Some(Application::start(invocation, &mut folder, project, waker));
                screens.folder = Some(folder);
            }
            Input::Folder(found) => screens.folder = Some(FolderScreen::new(found, project, waker)),
            Input::Shader { module, plan, .. } => screens.open_shader(path, module, *plan, dialog),
        }
        screens.tell_warnings(dialog);
        screens
    }

    pub fn open_shader(&mut self, path: PathBuf, module: Module, plan: Plan, dialog: &mut Dialog) {
        let mut shader = ShaderScreen::new(path, module, plan, &self.project, &self.waker);
        shader.start(&self.project, dialog);
        if let Some(folder) = &self.folder {
            folder.restore(&mut shader);
        }
        self.shader = Some(shader);
    }

    /// Whether Esc would now go back from a shader to the list that it came from.
    pub fn can_leave_shader(&self) -> bool {
        self.folder.is_some() && self.shader.as_ref().is_some_and(ShaderScreen::is_at_rest)
    }

    pub fn leave_shader(&mut self, dialog: &mut Dialog) {
        if let (Some(shader), Some(folder)) = (&mut self.shader, &mut self.folder) {
            folder.keep(shader);
            shader.give_inputs_back(&mut self.project);
        }
        self.end_visit(dialog);
        self.shader = None;
    }

    pub fn is_working(&self) -> bool {
        self.shader.as_ref().is_some_and(ShaderScreen::is_working)
            || self.folder.as_ref().is_some_and(FolderScreen::is_working)
    }

    pub fn is_searching(&self) -> bool {
        match &self.shader {
            Some(shader) => shader.panes.is_searching(),
            None => self.folder.as_ref().is_some_and(FolderScreen::is_searching),
        }
    }

    /// From the first key on, nothing moves the cursor unasked.
    pub fn note_key(&mut self) {
        if let Some(shader) = &mut self.shader {
            shader.panes.stop_seeking_unasked();
        }
        if let Some(application) = &mut self.application {
            application.is_untouched = false;
        }
    }

    /// Takes in finished jobs, and starts new ones.
    pub fn advance(&mut self, dialog: &mut Dialog) {
        if let Some(folder) = &mut self.folder {
            if let Some(application) = &mut self.application {
                let project = self.visit.as_ref().map_or(&self.project, |visit| &visit.project);
                application.advance(folder, project, dialog);
            }
            folder.advance();
        }
        self.follow_visit();
        if let Some(shader) = &mut self.shader {
            shader.advance(&mut self.project, dialog, &self.waker);
        }
    }

    pub fn move_among_matches(&mut self, motion: Motion, dialog: &mut Dialog) {
        if let Some(shader) = &mut self.shader {
            shader.panes.move_among_matches(motion);
        } else if let Some(folder) = &mut self.folder {
            folder.act(Action::Move(motion), dialog);
        }
    }

    /// A click or a turn of the wheel. Says whether it was a click on the selected row.
    pub fn point(&mut self, position: Position, wheel: Option<isize>) -> bool {
        match (&mut self.shader, &mut self.folder, &mut self.application) {
            (Some(shader), ..) => shader.point(position, wheel),
            (None, Some(folder), Some(application)) => application.point(position, wheel, folder),
            (None, Some(folder), None) => folder.point(position, wheel),
            (None, None, _) => false,
        }
    }

    pub fn is_dirty(&self) -> bool {
        self.project.has_new_inputs
            || self.shader.as_ref().is_some_and(|shader| shader.steps.history.is_dirty())
            || self.folder.as_ref().is_some_and(FolderScreen::is_dirty)
    }

    pub fn restart(&mut self, dialog: &mut Dialog) {
        self.end_visit(dialog);
        let (Some(application), Some(folder)) = (&mut self.application, &mut self.folder) else {
            return dialog.say(Tone::Warning, "this needs an application: spvsect -- APP");
        };
        if let Some(shader) = &self.shader {
            folder.keep(shader);
        }
        application.restart(folder, &self.project);
    }

    pub fn search(&mut self, query: &str) {
        match (&mut self.shader, &mut self.folder) {
            (Some(shader), _) => shader.panes.search(query),
            (None, folder) => {
                for folder in folder.iter_mut() {
                    folder.search(query);
                }
                if let Some(it) = &mut self.application {
                    it.focus = ApplicationPane::Shaders;
                }
            }
        }
    }

    pub fn add(&mut self, steps: Vec<Step>, dialog: &mut Dialog) {
        match (&mut self.shader, &mut self.folder) {
            (Some(shader), _) => shader.steps.insert(steps, dialog),
            (None, Some(folder)) => folder.add(&steps, dialog),
            (None, None) => {}
        }
    }

    /// There the application takes the place of the built-in runner.
    pub fn lists_application(&self) -> bool {
        let options = &self.project.launch.hunt.judge.options;
        let has_device = options.device.is_some() || options.reference_device.is_some();
        self.application.is_some() && self.shader.is_none() && !has_device
    }

    /// What was wrong with the options file or the folder, without stopping the user.
    pub fn tell_warnings(&mut self, dialog: &mut Dialog) {
        let warnings = self.project.launch.options.warnings.iter().map(|it| Tone::Warning.says(it));
        let mut remarks: Vec<Remark> = warnings.collect();
        if let Some(shader) = &mut self.shader {
            shader.opening_remarks.splice(..0, remarks);
            return;
        }
        remarks.extend(self.folder.iter().flat_map(|folder| folder.problems()));
        if let Some(first) = remarks.first() {
            let more = if remarks.len() > 1 { " (`spvsect list` prints the rest)" } else { "" };
            dialog.say(Tone::Warning, format!("{}{more}", first.text));
        }
    }

    pub fn begin_visit(&mut self, launch: Launch, shader: ShaderHash, reproducer: Arc<Reproducer>) {
        let own = Project::new(launch, self.project.tools.clone());
        let project = std::mem::replace(&mut self.project, own);
        self.visit = Some(Visit { project, shader, reproducer });
    }

    /// Goes back to the application's list, if an invocation is open.
    pub fn end_visit(&mut self, dialog: &mut Dialog) {
        let Some(Visit { project, shader, reproducer }) = self.visit.take() else { return };
        self.project = project;
        let (Some(screen), Some(folder)) = (self.shader.take(), &mut self.folder) else { return };
        let steps = screen.steps.history.enabled();
        if steps.is_empty() {
            return;
        }
        let own = reproducer.replayed.as_ref().map_or(&reproducer.module, |it| &it.shader);
        // An outside tool may take long, and names no id.
        let checked = steps.iter().take_while(|step| !step.is_outside()).count();
        let has_replay_code =
            steps.iter().any(|step| matches!(step, Step::Edit(_) | Step::Graft(_)));
        let refusal = if has_replay_code && reproducer.replayed.is_some() {
            Some("their code is that of the replay".to_owned())
        } else {
            apply_all(&steps[..checked], own, &self.project.tools).err().map(|it| it.to_string())
        };
        let count = counted(steps.len(), "step");
        match refusal {
            None if folder.add_to(shader, steps) => dialog.say(
                Tone::Plain,
                format!("shader {shader} now has the {count} that you tried; A starts the application so, and u undoes it"),
            ),
            None => {}
            Some(refusal) => dialog.say(
                Tone::Warning,
                format!("the shader itself cannot take the {count} that you tried: {refusal}"),
            ),
        }
    }

    /// A picked invocation can be opened before its instruction has been named.
    fn follow_visit(&mut self) {
        let (Some(visit), Some(application), Some(screen)) =
            (&self.visit, &self.application, &mut self.shader)
        else {
            return;
        };
        let entry =
            application.entries().iter().find(|it| Arc::ptr_eq(&it.reproducer, &visit.reproducer));
        if let Some(Verdict::Faulty(finding)) = entry.map(|entry| &entry.verdict)
            && screen.real.as_ref().is_some_and(|real| real.fault.is_none())
        {
            screen.learn_of(Fault::of(&SavedCheck::of(finding)));
        }
    }
}
