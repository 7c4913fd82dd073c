//! Carries out what the user has asked for, by a key or through an overlay.

use std::path::PathBuf;

use super::answers::Reply;
use super::drafts::FunctionEditor;
use super::field::Field;
use super::file_jobs::{FileJobs, FileResult};
use super::hunt::Hunt;
use super::invocations::open_in_application;
use super::jobs::Waker;
use super::keys::{self, Action, Binding, Scope};
use super::overlay::{Choice, Dialog, Overlay, Pick, Purpose, Question, Then, Tone};
use super::project::{Input, Launch};
use super::saving::{Saving, typed_path};
use super::screens::Screens;
use super::shader::Spot;
use super::{hunt_result, judges, workarounds};
use crate::judge::JudgeChoice;
use crate::session::{CATALOG, PassInfo, Step};

/// Something that only the owner of the terminal can do.
#[derive(Debug, PartialEq, Eq)]
pub enum TerminalRequest {
    Quit,
    Redraw,
    Suspend,
    Edit(PathBuf),
}

/// The parts of the interface. Each owns its state, and this only passes work among them.
pub struct App {
    pub screens: Screens,
    pub dialog: Dialog,
    pub hunt: Option<Hunt>,
    pub files: FileJobs,
    editor: FunctionEditor,
    pub terminal_request: Option<TerminalRequest>,
    /// It comes before the next key, and waits for jobs as a key does.
    pub chosen_action: Option<Action>,
    /// Whether keys were typed ahead, and still wait for a job.
    pub has_waiting_keys: bool,
}

impl App {
    pub fn new(launch: Launch, input: Input, waker: Waker) -> Self {
        let (files, mut dialog) = (FileJobs::new(&waker), Dialog::default());
        Self {
            screens: Screens::new(launch, input, waker, &mut dialog),
            dialog,
            hunt: None,
            files,
            editor: FunctionEditor::default(),
            terminal_request: None,
            chosen_action: None,
            has_waiting_keys: false,
        }
    }

    pub fn scope(&self) -> Scope {
        match &self.screens.shader {
            _ if self.hunt.is_some() => Scope::Hunt,
            Some(_) => Scope::Shader,
            None if self.screens.application.is_some() => Scope::Application,
            None => Scope::Folder,
        }
    }

    pub fn is_working(&self) -> bool {
        self.files.is_busy()
            || self.hunt.as_ref().is_some_and(Hunt::is_working)
            || self.screens.is_working()
    }

    /// Takes in the results of finished jobs, and starts new jobs.
    pub fn follow_jobs(&mut self) {
        while let Some(result) = self.files.next() {
            self.finish(result);
        }
        if let Some(end) = self.hunt.as_mut().and_then(|hunt| hunt.follow(&mut self.screens))
            && let Some(hunt) = self.hunt.take()
        {
            hunt_result::conclude(end, &hunt.settings, &mut self.screens, &mut self.dialog);
        }
        self.screens.advance(&mut self.dialog);
    }

    fn saving(&mut self) -> Saving<'_> {
        Saving { screens: &mut self.screens, jobs: &mut self.files, dialog: &mut self.dialog }
    }

    fn add(&mut self, steps: Vec<Step>) {
        self.screens.add(steps, &mut self.dialog);
    }

    fn open_draft(&mut self) {
        self.terminal_request = self.editor.open().map(TerminalRequest::Edit);
    }

    fn reload(&mut self) {
        self.screens.end_visit(&mut self.dialog);
        let Screens { project, shader, .. } = &self.screens;
        match project.launch.options_path.clone() {
            Some(path) => self.files.reload(path, project, shader.as_ref()),
            None => self.dialog.say(Tone::Warning, "there is no options file yet; w saves one"),
        }
    }

    fn start_hunt(&mut self, judge: JudgeChoice) {
        self.hunt = Hunt::start(judge, &mut self.screens, &mut self.dialog);
    }

    fn bisect(&mut self) {
        if !self.screens.shader.as_ref().is_some_and(|shader| shader.steps.offers_to_strip()) {
            return self.bisect_as_it_is();
        }
        let text =
            "The module is invalid, so tools may refuse it, but only its debug info is at fault.";
        self.dialog.confirm(Question::StripDebug, vec![Tone::Plain.says(text)]);
    }

    fn bisect_as_it_is(&mut self) {
        match judges::given(&self.screens) {
            Some(judge) => self.start_hunt(judge),
            None => judges::ask(
                "No pipeline is on trial (p adds spirv-opt's passes), so the bisect looks for the \
                 function behind a bug in a driver.",
                &mut self.dialog,
            ),
        }
    }

    pub fn take_reply(&mut self, reply: Reply) {
        match reply {
            Reply::Search(query) => self.screens.search(&query),
            Reply::AmongMatches(motion) => {
                self.screens.move_among_matches(motion, &mut self.dialog)
            }
            Reply::Text(Purpose::Search, query) => match &mut self.screens.shader {
                Some(shader) => shader.panes.accept_search(&mut self.dialog),
                None => self.screens.search(&query),
            },
            Reply::Text(purpose, text) => self.accept(purpose, text.trim()),
            Reply::Choice(pick) => self.choose(pick),
            Reply::Yes(question) => self.agree(question),
            Reply::OtherKey(key) => self.answer_otherwise(&key),
        }
    }

    fn agree(&mut self, question: Question) {
        match question {
            Question::Quit => self.terminal_request = Some(TerminalRequest::Quit),
            Question::Save(path, then) => self.saving().save_to(path, then),
            Question::Write { path, is_final } => self.saving().write_to(path, is_final),
            Question::Judge => {}
            Question::Reload => self.reload(),
            Question::EditAgain => self.open_draft(),
            Question::StripDebug => {
                self.act(Action::StripDebug);
                self.chosen_action = Some(Action::Bisect);
            }
            Question::OpenFinding(finding) => {
                self.files.open_finding(
                    finding,
                    &self.screens.project,
                    self.screens.shader.as_ref(),
                );
            }
            Question::Allow(line) => {
                self.screens.project.allow(line);
                if let Some(shader) = &mut self.screens.shader {
                    shader.steps.note_change();
                }
            }
        }
    }

    /// Some questions have more answers than yes and no.
    fn answer_otherwise(&mut self, key: &str) {
        let Some(Overlay::Confirm { question, .. }) = &self.dialog.overlay else { return };
        match (question, key, judges::with_key(&self.screens, key)) {
            (Question::Judge, _, Some(kind)) => {
                self.dialog.overlay = None;
                if let Some(judge) = judges::choose(&self.screens, kind, &mut self.dialog) {
                    self.start_hunt(judge);
                }
            }
            (Question::StripDebug, "b", _) => {
                self.dialog.overlay = None;
                self.bisect_as_it_is();
            }
            (Question::Quit, "w", _) => {
                self.dialog.overlay = None;
                self.saving().save(Then::Quit);
            }
            _ => {}
        }
    }

    pub fn act(&mut self, action: Action) {
        match action {
            Action::Help => self.dialog.overlay = Some(Overlay::Help { top: 0 }),
            Action::Actions => self.offer_actions(),
            Action::Redraw => self.terminal_request = Some(TerminalRequest::Redraw),
            Action::Suspend => self.terminal_request = Some(TerminalRequest::Suspend),
            Action::Quit if self.screens.is_dirty() => {
                let text = Tone::Plain
                    .says("The steps or the inputs have changed since they were last saved.");
                self.dialog.confirm(Question::Quit, vec![text]);
            }
            Action::Quit => self.terminal_request = Some(TerminalRequest::Quit),
            _ if self.hunt.is_some() => {
                if let Some(hunt) = &mut self.hunt {
                    hunt.act(action, &mut self.screens, &mut self.dialog);
                }
            }
            Action::Bisect => self.bisect(),
            Action::ChooseJudge => {
                judges::ask("Who tells a good candidate from a bad one?", &mut self.dialog)
            }
            Action::Search => self.dialog.prompt(Purpose::Search, Field::default()),
            Action::Save => self.saving().save(Then::Stay),
            Action::SaveAs => self.saving().ask_where_to_save(Then::Stay),
            Action::Write => self.saving().ask_where_to_write(),
            Action::Edit => self.edit(),
            Action::EditFunction => match self.editor.begin(&self.screens, &mut self.files) {
                Ok(file) => self.terminal_request = file.map(TerminalRequest::Edit),
                Err(refusal) => self.dialog.say(Tone::Warning, refusal),
            },
            Action::Reload if self.screens.project.has_new_inputs => {
                let text = Tone::Plain.says(
                    "Your changes to the inputs are not saved, and u cannot bring them back.",
                );
                self.dialog.confirm(Question::Reload, vec![text]);
            }
            Action::Reload => self.reload(),
            Action::Restart => self.screens.restart(&mut self.dialog),
            Action::WorkAround => {
                let sight = self.screens.shader.as_ref().and_then(|shader| shader.panes.sight());
                self.dialog.offer("Workaround", workarounds::choices(sight));
            }
            Action::PickPass => self.offer_passes(),
            Action::Escape if self.screens.can_leave_shader() => {
                self.screens.leave_shader(&mut self.dialog)
            }
            _ => match &mut self.screens.shader {
                Some(shader) => shader.act(action, &self.screens.project, &mut self.dialog),
                None => self.act_on_list(action),
            },
        }
    }

    fn act_on_list(&mut self, action: Action) {
        let opens = matches!(action, Action::Open | Action::FirstProblem);
        let wants_finding = action == Action::FirstProblem;
        if opens
            && open_in_application(&self.screens, wants_finding, &mut self.files, &mut self.dialog)
        {
            return;
        }
        let Some(folder) = &mut self.screens.folder else { return };
        let left = match &mut self.screens.application {
            Some(application) => application.act(action, folder, &mut self.dialog),
            None => Some(action),
        };
        match left {
            Some(Action::Open) => {
                if let Some(path) = folder.selected_path() {
                    self.files.open(path, &self.screens.project);
                }
            }
            Some(action) => folder.act(action, &mut self.dialog),
            None => {}
        }
    }

    fn offer_actions(&mut self) {
        let choice = |it: &Binding| Choice {
            name: it.keys.split(' ').next().unwrap_or_default().to_owned(),
            detail: it.help.to_owned(),
            pick: Pick::Action(it.action),
        };
        let bindings = keys::bindings(self.scope()).filter(|it| it.action != Action::Actions);
        self.dialog.offer("Actions", bindings.map(choice).collect());
    }

    fn offer_passes(&mut self) {
        let choice = |pass: &PassInfo| Choice {
            name: pass.about.name.to_owned(),
            detail: pass.about.summary.to_owned(),
            pick: Pick::Pass(pass.about.name),
        };
        let title = "Pick a pass, or type spirv-opt flags such as -O";
        self.dialog.offer(title, CATALOG.iter().map(choice).collect());
    }

    fn choose(&mut self, pick: Pick) {
        match (pick, &mut self.screens.shader) {
            (Pick::Action(action), _) => self.chosen_action = Some(action),
            (Pick::Pass(name), _) => {
                if let Some(pass) = CATALOG.iter().find(|pass| pass.about.name == name) {
                    self.pick(pass);
                }
            }
            (Pick::NewStep(step), _) => self.add(vec![step]),
            (Pick::Step(step), Some(shader)) => {
                self.dialog.refuse(shader.code_steps().edit_at_cursor(step))
            }
            (Pick::Input(place), Some(shader)) => shader.inputs.ask_about(*place, &mut self.dialog),
            (Pick::Ingredient(side, moment), Some(shader)) => {
                let attempt = shader.debugger().follow_ingredient(side, moment, &mut self.dialog);
                self.dialog.refuse(attempt);
            }
            (Pick::Instruction(side, site), Some(shader)) => {
                shader.panes.viewer.remember();
                shader.panes.go_to(Spot { side, site });
            }
            (_, None) => {}
        }
    }

    fn accept_for_shader(&mut self, purpose: Purpose, text: &str) {
        let Some(shader) = &mut self.screens.shader else { return };
        let attempt = match purpose {
            Purpose::SetValue(id) => shader.code_steps().set_value(id, text),
            Purpose::Input => shader.inputs.set(
                &mut shader.steps,
                text,
                self.screens.project.launch.run_settings(),
            ),
            Purpose::GoodBuild => shader.code_steps().graft(&typed_path(text)),
            _ => shader.panes.choose_invocation(text),
        };
        self.dialog.refuse(attempt);
    }

    fn accept(&mut self, purpose: Purpose, text: &str) {
        match purpose {
            _ if text.is_empty() => {}
            Purpose::Search => {}
            Purpose::Save(then) => self.saving().save_as(text, then),
            Purpose::Write { is_final } => self.saving().write_as(text, is_final),
            Purpose::OptFlags => self.files.expand_flags(text, &self.screens.project),
            Purpose::Judge(kind) => {
                self.start_hunt(judges::with_command(&self.screens, kind, text))
            }
            Purpose::Invocation | Purpose::SetValue(_) | Purpose::Input | Purpose::GoodBuild => {
                self.accept_for_shader(purpose, text)
            }
            Purpose::Pick(_) | Purpose::HoldAt => {
                let (Some(application), Some(folder)) =
                    (&mut self.screens.application, &mut self.screens.folder)
                else {
                    return;
                };
                let attempt = match purpose {
                    Purpose::Pick(shader) => application.pick_typed(shader, text),
                    _ => application.restart_until(text, folder, &self.screens.project),
                };
                self.dialog.refuse(attempt);
            }
            Purpose::Command => {
                self.screens.project.allow(text.to_owned());
                self.add(vec![Step::Command(text.to_owned())]);
            }
        }
    }

    fn pick(&mut self, pass: &PassInfo) {
        match (pass.about.name, &mut self.screens.shader, &pass.bare) {
            ("spirv-opt", ..) => self.dialog.prompt(Purpose::OptFlags, Field::suggesting("-O")),
            ("command", ..) => self.dialog.prompt(Purpose::Command, Field::default()),
            ("driver", ..) => {
                let mut choices = workarounds::choices(None);
                choices.retain(|choice| choice.name == pass.about.name);
                self.dialog.offer("Driver setting", choices);
            }
            ("set-value", Some(_), _) => self.act(Action::SetValue),
            ("force-branch", Some(_), _) => self.act(Action::ForceBranch),
            ("return-at", Some(_), _) => self.act(Action::ReturnHere),
            ("show-value", Some(_), _) => self.act(Action::ShowValue),
            ("graft", Some(_), _) => self.act(Action::Graft),
            ("edit", Some(_), _) => self.act(Action::EditFunction),
            (_, Some(shader), _) => shader.function_steps().pick(pass, &mut self.dialog),
            (_, None, Some(step)) => self.add(vec![step.clone()]),
            ("nop", None, None) => self.act(Action::Nop),
            (name, None, None) => {
                self.dialog.say(Tone::Warning, format!("{name} needs a function: open a shader"));
            }
        }
    }

    pub fn finish(&mut self, result: FileResult) {
        match result {
            FileResult::Saved { path, options, then } => {
                self.terminal_request = match then {
                    Then::Stay => None,
                    Then::Edit => Some(TerminalRequest::Edit(path.clone())),
                    Then::Quit => Some(TerminalRequest::Quit),
                };
                self.saving().saved(path, options);
            }
            FileResult::Written(message) => self.dialog.say(Tone::Good, message),
            FileResult::Expanded(steps) if steps.is_empty() => {
                self.dialog.say(Tone::Warning, "those flags name no pass");
            }
            FileResult::Expanded(steps) => self.add(steps),
            FileResult::Drafted(draft) => {
                self.editor.draft = Some(draft);
                self.open_draft();
            }
            FileResult::DraftAccepted(step, count) => {
                self.editor.draft = None;
                if let Some(it) = &mut self.screens.shader {
                    it.steps.try_step(step.clone(), count, None);
                }
            }
            FileResult::Ask(question, remarks) => self.dialog.confirm(question, remarks),
            FileResult::Failed { title, message } => {
                self.dialog.show(title, vec![Tone::Bad.says(message)]);
            }
            FileResult::Opened { path, module, plan } => {
                self.screens.open_shader(path, module, *plan, &mut self.dialog)
            }
            FileResult::Invocation { launch, plan, shader, reproducer } => {
                let (path, module) = (launch.input_path.clone(), reproducer.module.clone());
                self.screens.begin_visit(*launch, shader, reproducer);
                self.finish(FileResult::Opened { path, module, plan });
            }
            FileResult::Found { plan, run, finding } => {
                let culprit = finding.culprit.clone();
                if let Some(shader) = &mut self.screens.shader {
                    shader.open_finding(
                        (*plan, *run),
                        culprit,
                        &mut self.screens.project,
                        &self.screens.waker,
                    );
                }
                let effect = if finding.is_cure { "cure" } else { "reproduce" };
                self.dialog
                    .say(Tone::Plain, format!("these steps {effect} the bug; u brings yours back"));
            }
            FileResult::Reloaded { launch, tools, plan } => {
                self.screens.project.reloaded(*launch, tools);
                if let Some(folder) = &mut self.screens.folder {
                    folder.reload(&self.screens.project);
                }
                if let Some((shader, plan)) = self.screens.shader.as_mut().zip(plan) {
                    shader.reload(*plan, &self.screens.project, &self.screens.waker);
                }
                self.dialog.say(Tone::Good, "reloaded; u brings the earlier steps back");
                self.screens.tell_warnings(&mut self.dialog);
            }
        }
    }

    /// Unsaved steps go into the file first, so that reloading it loses nothing.
    fn edit(&mut self) {
        self.screens.end_visit(&mut self.dialog);
        match self.screens.project.launch.options_path.clone().filter(|path| path.exists()) {
            Some(path) if !self.screens.is_dirty() => {
                self.terminal_request = Some(TerminalRequest::Edit(path))
            }
            _ => self.saving().save(Then::Edit),
        }
    }

    pub fn edited(&mut self, result: Result<(), String>) {
        let was_draft = self.editor.close();
        match result {
            Ok(()) if was_draft => self.editor.check(&self.screens, &mut self.files),
            Ok(()) => self.reload(),
            Err(message) if was_draft => {
                self.dialog.say(Tone::Bad, format!("{message}. E opens your text again"))
            }
            Err(message) => {
                self.dialog.say(Tone::Bad, format!("{message}, or press R to reload anyway"))
            }
        }
    }
}
