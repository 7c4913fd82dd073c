//! Drives the interface by keys, and looks at the screen.

mod dumps;
mod edits;
mod files;
mod folder;
mod hunting;
mod journeys;
mod picture;
mod reading;
mod robustness;
mod source;
mod steps;
mod values;
mod viewing;
mod workarounds;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};
use std::time::Duration;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use crossterm::event::{MouseEvent, MouseEventKind};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Cell;
use tempfile::TempDir;

use super::app::{App, TerminalRequest};
use super::events::EventQueue;
use super::{Input, Launch, draw};
use crate::bisect::HuntSettings;
use crate::judge::JudgeChoice;
use crate::session::folder::Folder;
use crate::session::options::Options;
use crate::session::source::open;
use crate::session::{ExternalTools, Plan, ToolSettings, apply_all};

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn blur() -> PathBuf {
    in_repository("options/blur.frag.spv")
}

fn fixture(path: &str) -> PathBuf {
    in_repository("tests/fixtures").join(path)
}

/// A loop, a call, overloads and a NaN, with four rounds to run.
fn rounds() -> User {
    let inputs =
        "run: {bindings: [{name: settings, values: {rounds: 4, scale: 2, shift: [0, 0]}}]}";
    User::launch(&fixture("debugging/rounds.spv"), Some(inputs), on_the_interpreter)
}

fn on_the_interpreter(launch: &mut Launch) {
    launch.device = crate::run::Device::interpreter();
    launch.hunt.judge.options.device = Some(launch.device.clone());
    launch.hunt.course = crate::bisect::Course::NoReduce;
}

/// What `spvsect replay` writes.
fn replay(options: &Path, module: &Path) -> Vec<u8> {
    replay_with(ToolSettings::default(), options, module)
}

fn replay_with(settings: ToolSettings, options: &Path, module: &Path) -> Vec<u8> {
    let tools = ExternalTools::new(ToolSettings { allow_commands: true, ..settings });
    let (options, input) = (Options::load(options).unwrap(), open(module, &[]).unwrap());
    let plan = Plan::new(&options, input, module, &[], &tools).unwrap();
    apply_all(&plan.steps(), &plan.input, &tools).unwrap().module.to_bytes()
}

fn plain_launch(input: &Path, home: &Path) -> Launch {
    let hunt = HuntSettings {
        output: home.join("report"),
        ..HuntSettings::new(input, JudgeChoice::default())
    };
    Launch {
        input_path: input.to_owned(),
        options_path: None,
        options: Arc::default(),
        opt: Vec::new(),
        settings: ToolSettings::default(),
        device: Default::default(),
        hunt,
        good: None,
        real: None,
        step: None,
        function: None,
    }
}

struct User {
    app: App,
    events: EventQueue,
    terminal: Terminal<TestBackend>,
    wakes: mpsc::Receiver<()>,
    home: TempDir,
    is_coloured: bool,
}

impl User {
    /// Opens an input with `steps.yaml` in a scratch folder, which holds `options` if given.
    fn open(input: &Path, options: Option<&str>) -> Self {
        Self::launch(input, options, |_| {})
    }

    /// For one who reads the IR. spirv-val is missing, unless `adjust` says otherwise.
    fn launch(input: &Path, options: Option<&str>, adjust: impl FnOnce(&mut Launch)) -> Self {
        Self::reading(true, input, options, adjust)
    }

    fn reading(
        prefers_ir: bool,
        input: &Path,
        options: Option<&str>,
        adjust: impl FnOnce(&mut Launch),
    ) -> Self {
        let home = TempDir::new().unwrap();
        let path = home.path().join("steps.yaml");
        let mut launch = plain_launch(input, home.path());
        if let Some(text) = options {
            fs::write(&path, text).unwrap();
            launch.options = Arc::new(Options::load(&path).unwrap());
        }
        launch.options_path = Some(path);
        launch.settings.spirv_val = Some("absent-validator".into());
        launch.settings.skip_unmatched = input.is_dir();
        adjust(&mut launch);
        let input = if input.is_dir() {
            Input::Folder(Folder::scan(input).unwrap())
        } else {
            let (module, tools) = (open(input, &[]).unwrap(), launch.tools());
            let plan = Box::new(launch.plan(&module, input, &tools).unwrap());
            Input::Shader { module, plan, tools }
        };
        let (bell, wakes) = mpsc::channel();
        let mut app = App::new(launch, input, Arc::new(move || bell.send(()).unwrap_or_default()));
        if let Some(shader) = &mut app.screens.shader {
            shader.panes.viewer.options.prefers_ir = prefers_ir;
        }
        let terminal = Terminal::new(TestBackend::new(120, 40)).unwrap();
        let mut user =
            Self { app, events: EventQueue::new(), terminal, wakes, home, is_coloured: true };
        user.settle();
        user
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn draw(&mut self) {
        self.terminal.draw(|frame| draw::draw(frame, &mut self.app, self.is_coloured)).unwrap();
    }

    fn settle(&mut self) -> &mut Self {
        loop {
            self.events.advance(&mut self.app);
            self.draw();
            if !self.app.is_working() {
                return self;
            }
            self.wakes.recv_timeout(Duration::from_secs(120)).expect("a job has stalled");
        }
    }

    fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.terminal.backend_mut().resize(width, height);
        self.settle()
    }

    /// Types without waiting for the screen. Control characters stand for their keys.
    fn type_ahead(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let event = match key {
                '\n' => KeyCode::Enter.into(),
                '\t' => KeyCode::Tab.into(),
                '\x1b' => KeyCode::Esc.into(),
                '\x7f' => KeyCode::Backspace.into(),
                '\x01'..='\x1a' => {
                    KeyEvent::new(KeyCode::Char((key as u8 + b'`').into()), KeyModifiers::CONTROL)
                }
                _ => KeyCode::Char(key).into(),
            };
            self.events.receive(Event::Key(event), &mut self.app);
        }
        self
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            self.type_ahead(&key.to_string()).settle();
        }
        self
    }

    /// Puts the cursor on the next line of code that holds some text.
    fn go_to(&mut self, text: &str) -> &mut Self {
        self.press(&format!("3/{text}\n\x1b"))
    }

    /// Plays the editor that the interface has asked for.
    fn edit_text(&mut self, change: impl FnOnce(String) -> String) -> &mut Self {
        let Some(TerminalRequest::Edit(path)) = self.app.terminal_request.take() else {
            panic!("no editor was asked for in\n{}", self.lines().join("\n"));
        };
        fs::write(&path, change(fs::read_to_string(&path).unwrap())).unwrap();
        self.app.edited(Ok(()));
        self.settle()
    }

    /// Checks that a replay of the saved file gives the bytes on the screen.
    fn replays_alike(&mut self) -> &mut Self {
        let (written, launch) = (self.write_module("out.spv"), &self.app.screens.project.launch);
        assert!(
            written
                == replay_with(
                    launch.settings.clone(),
                    &self.path("steps.yaml"),
                    &launch.input_path
                )
        );
        fs::remove_file(self.path("out.spv")).unwrap();
        self
    }

    fn point(&mut self, kind: MouseEventKind, (column, row): (u16, u16)) -> &mut Self {
        let modifiers = KeyModifiers::NONE;
        self.events
            .receive(Event::Mouse(MouseEvent { kind, column, row, modifiers }), &mut self.app);
        self.settle()
    }

    /// Writes the module with `W`, and returns its bytes.
    fn write_module(&mut self, name: &str) -> Vec<u8> {
        let path = self.path(name);
        self.type_ahead(&format!("W{}\n", path.display())).settle();
        fs::read(path).unwrap()
    }

    fn lines(&self) -> Vec<String> {
        let buffer = self.terminal.backend().buffer();
        let rows = buffer.content.chunks(usize::from(buffer.area.width).max(1));
        rows.map(|row| row.iter().map(Cell::symbol).collect()).collect()
    }

    /// Runs of spaces count as one.
    fn shows(&self, text: &str) -> bool {
        let squeeze = |line: &String| line.split_whitespace().collect::<Vec<_>>().join(" ");
        self.lines().iter().any(|line| squeeze(line).contains(text))
    }

    #[track_caller]
    fn sees(&mut self, text: &str) -> &mut Self {
        assert!(self.shows(text), "no {text:?} in\n{}", self.lines().join("\n"));
        self
    }

    #[track_caller]
    fn misses(&mut self, text: &str) -> &mut Self {
        assert!(!self.shows(text), "{text:?} in\n{}", self.lines().join("\n"));
        self
    }

    #[track_caller]
    fn find(&self, text: &str) -> (u16, u16) {
        let lines = self.lines();
        let column = |line: &String| Some(line[..line.find(text)?].chars().count() as u16);
        let found = lines.iter().zip(0..).find_map(|(line, row)| Some((column(line)?, row)));
        found.unwrap_or_else(|| panic!("no {text:?} in\n{}", lines.join("\n")))
    }

    /// The cell in which some text starts.
    #[track_caller]
    fn cell(&self, text: &str) -> &Cell {
        &self.terminal.backend().buffer()[self.find(text)]
    }
}
