//! What the user types into an overlay, and what comes of it.

use ratatui::layout::Rect;

use super::app::{App, TerminalRequest};
use super::application::ApplicationPane;
use super::cursor::{Cursor, Motion};
use super::field::Field;
use super::keys::{self, Action, Binding};
use super::overlay::{
    Choice, Overlay, Pick, Purpose, Question, Then, Tone, choices_matching, passes_matching,
};
use super::saving::typed_path;
use super::shader::{ShaderScreen, Spot};
use super::workarounds;
use crate::session::{PassInfo, Step};

/// About what an overlay shows of a long text, for the keys that turn pages.
const TEXT_PAGE: Rect = Rect::new(0, 0, 1, 16);

impl App {
    pub(super) fn type_in(&mut self, change: impl FnOnce(&mut Field)) {
        match &mut self.dialog.overlay {
            Some(Overlay::Prompt { purpose, field }) => {
                change(field);
                if *purpose == Purpose::Search {
                    let query = field.text().to_owned();
                    self.search(&query);
                }
            }
            Some(Overlay::Picker { field, cursor } | Overlay::Choices { field, cursor, .. }) => {
                change(field);
                cursor.row = 0;
            }
            _ => {}
        }
    }

    fn search(&mut self, query: &str) {
        match (&mut self.shader, &mut self.folder) {
            (Some(shader), _) => shader.search(query),
            (None, folder) => {
                for folder in folder.iter_mut() {
                    folder.search(query);
                }
                for it in &mut self.application {
                    it.focus = ApplicationPane::Shaders;
                }
            }
        }
    }

    pub(super) fn move_overlay(&mut self, motion: Motion) {
        match &mut self.dialog.overlay {
            Some(
                Overlay::Help { top } | Overlay::Text { top, .. } | Overlay::Confirm { top, .. },
            ) => {
                // Drawing knows where the text ends, and pulls this back.

                let mut cursor = Cursor { row: *top, area: TEXT_PAGE, ..Cursor::default() };
                cursor.go(motion, usize::MAX / 2);
                *top = cursor.row;
            }
            Some(Overlay::Picker { field, cursor }) => {
                cursor.go(motion, passes_matching(field.text()).len());
            }
            Some(Overlay::Choices { choices, field, cursor, .. }) => {
                cursor.go(motion, choices_matching(choices, field.text()).len());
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

    pub(super) fn dismiss(&mut self) {
        if let Some(Overlay::Prompt { purpose: Purpose::Search, .. }) = self.dialog.overlay.take() {
            self.search("");
        }
    }

    pub(super) fn submit(&mut self) {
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
            Some(Overlay::Choices { title, choices, field, cursor }) => {
                match choices_matching(&choices, field.text()).get(cursor.row) {
                    Some(choice) => self.choose(choice.pick.clone()),
                    None => {
                        self.dialog.overlay =
                            Some(Overlay::Choices { title, choices, field, cursor })
                    }
                }
            }
            other => self.dialog.overlay = other,
        }
    }

    pub(super) fn offer_actions(&mut self) {
        let choice = |it: &Binding| Choice {
            name: it.keys.split(' ').next().unwrap_or_default().to_owned(),
            detail: it.help.to_owned(),
            pick: Pick::Action(it.action),
        };
        let bindings = keys::bindings(self.scope()).filter(|it| it.action != Action::Actions);
        self.dialog.offer("Actions", bindings.map(choice).collect());
    }

    fn choose(&mut self, pick: Pick) {
        match (pick, &mut self.shader) {
            (Pick::Action(action), _) => self.chosen_action = Some(action),
            (Pick::NewStep(step), _) => self.add(vec![step]),
            (Pick::Step(step), Some(shader)) => self.dialog.refuse(shader.edit_at_cursor(step)),
            (Pick::Input(place), Some(shader)) => shader.ask_for_input(*place, &mut self.dialog),
            (Pick::Ingredient(side, moment), Some(shader)) => {
                let attempt = shader.follow_ingredient(side, moment, &mut self.dialog);
                self.dialog.refuse(attempt);
            }
            (Pick::Instruction(side, site), Some(shader)) => {
                shader.viewer.remember();
                shader.go_to(Spot { side, site });
            }
            (_, None) => {}
        }
    }

    fn accept_for_shader(&mut self, purpose: Purpose, text: &str) {
        let Some(shader) = &mut self.shader else { return };
        let attempt = match purpose {
            Purpose::SetValue(id) => shader.set_value(id, text),
            Purpose::Input => shader.set_input(text, self.project.launch.run_settings()),
            Purpose::GoodBuild => shader.graft(&typed_path(text)),
            _ => shader.choose_invocation(text),
        };
        self.dialog.refuse(attempt);
    }

    fn accept(&mut self, purpose: Purpose, text: &str) {
        match purpose {
            _ if text.is_empty() => {}
            Purpose::Search => {}
            Purpose::Save(then) => self.save_as(text, then),
            Purpose::Write { is_final } => self.write_as(text, is_final),
            Purpose::OptFlags => self.expand_flags(text),
            Purpose::Judge(kind) => self.start_hunt_with(kind, text.to_owned()),
            Purpose::Invocation | Purpose::SetValue(_) | Purpose::Input | Purpose::GoodBuild => {
                self.accept_for_shader(purpose, text)
            }
            Purpose::Pick(_) | Purpose::HoldAt => {
                let (Some(application), Some(folder)) = (&mut self.application, &mut self.folder)
                else {
                    return;
                };
                let attempt = match purpose {
                    Purpose::Pick(shader) => application.pick_typed(shader, text),
                    _ => application.restart_until(text, folder, &self.project),
                };
                self.dialog.refuse(attempt);
            }
            Purpose::Command => {
                self.project.allow(text.to_owned());
                self.add(vec![Step::Command(text.to_owned())]);
            }
        }
    }

    fn pick(&mut self, pass: &PassInfo) {
        match (pass.about.name, &mut self.shader, &pass.bare) {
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

    pub(super) fn answer(&mut self, key: &str) {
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
            Some(Overlay::Confirm { question: Question::EditAgain, .. })
                if matches!(key, "E" | "Enter") =>
            {
                Question::EditAgain
            }
            Some(Overlay::Confirm { question: Question::StripDebug, .. }) if key == "b" => {
                return self.bisect_as_it_is();
            }
            Some(Overlay::Confirm { question: Question::Quit, .. }) if key == "w" => {
                return self.save(Then::Quit);
            }
            Some(Overlay::Confirm { .. }) if matches!(key, "n" | "N") => return,
            Some(confirm @ Overlay::Confirm { .. }) => return self.dialog.overlay = Some(confirm),
            _ => return,
        };
        match question {
            Question::Quit => self.terminal_request = Some(TerminalRequest::Quit),
            Question::Save(path, then) => self.save_to(path, then),
            Question::Write { path, is_final } => self.write_to(path, is_final),
            Question::Judge => {}
            Question::Reload => self.reload(),
            Question::EditAgain => self.open_draft(),
            Question::StripDebug => {
                self.act(Action::StripDebug);
                self.chosen_action = Some(Action::Bisect);
            }
            Question::OpenFinding(finding) => self.open_finding(finding),
            Question::Allow(line) => {
                self.project.allow(line);
                self.shader.iter_mut().for_each(ShaderScreen::steps_changed);
            }
        }
    }
}
