//! The interface in a real terminal. Its screens are tested in `src/tui/tests`.

use std::fs;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::support::{Ran, SPVSECT, Workspace, in_repository, run};
use crate::{command, spvsect};

/// A tmux server of its own, in which a script runs spvsect and then looks at the terminal.
pub struct Terminal {
    workspace: Workspace,
}

const SCRIPT: &str = r#"stty -g > before
sh -c 'echo $$ > pid; exec "$@"' sh "$@"
status=$?
stty -g | cmp -s - before && echo "restored, status $status"
exec sleep 300
"#;

impl Terminal {
    fn open(example: &str, editor: &str) -> Self {
        let shader = in_repository("options").join(example);
        Self::with(&[shader.to_str().unwrap()], editor, "Functions")
    }

    /// Waits until the screen shows `first`.
    pub fn with(arguments: &[&str], editor: &str, first: &str) -> Self {
        let terminal = Self { workspace: Workspace::new() };
        let (script, editor) =
            (terminal.workspace.write("script", SCRIPT), format!("VISUAL={editor}"));
        let [script, home] =
            [&script, &terminal.workspace.path("")].map(|it| it.to_str().unwrap().to_owned());
        let size = ["-x", "100", "-y", "30"];
        let line = ["env", &editor, "sh", &script, SPVSECT];
        terminal
            .tmux(&[&["new-session", "-d", "-c", &home][..], &size, &line, arguments].concat())
            .ok();
        terminal.sees(first);
        terminal
    }

    fn tmux(&self, arguments: &[&str]) -> Ran {
        run(command!["tmux", "-u", "-f", "/dev/null", "-S", self.workspace.path("socket")]
            .args(arguments))
    }

    pub fn press(&self, keys: &str) -> &Self {
        self.tmux(&["send-keys", "-l", keys]).ok();
        self
    }

    #[track_caller]
    pub fn sees(&self, text: &str) -> &Self {
        let started = Instant::now();
        loop {
            let screen = self.tmux(&["capture-pane", "-p"]).ok().stdout;
            if screen.contains(text) {
                return self;
            }
            assert!(started.elapsed() < Duration::from_secs(90), "no {text:?} in\n{screen}");
            sleep(Duration::from_millis(50));
        }
    }

    /// Presses the key that the footer gives for a label.
    #[track_caller]
    pub fn takes(&self, label: &str) -> &Self {
        self.sees(&format!(" {label}  "));
        let screen = self.tmux(&["capture-pane", "-p"]).ok().stdout;
        let mut hints = screen.lines().next_back().unwrap().split("  ");
        let key = hints.find_map(|hint| hint.trim().strip_suffix(label)?.strip_suffix(' '));
        match key.unwrap_or_else(|| panic!("no hint {label:?} in\n{screen}")) {
            "Esc" => self.tmux(&["send-keys", "Escape"]),
            key => self.tmux(&["send-keys", key]),
        }
        .ok();
        self
    }

    #[track_caller]
    pub fn is_restored(&self, status: i32) {
        self.sees(&format!("restored, status {status}"));
        let modes = "#{alternate_on}#{mouse_any_flag}#{cursor_flag}";
        assert_eq!(self.tmux(&["display-message", "-p", modes]).ok().stdout.trim(), "001");
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.tmux(&["kill-server"]);
    }
}

fn blur() -> std::path::PathBuf {
    in_repository("options/blur.frag.spv")
}

#[test]
fn without_a_terminal_other_commands_are_suggested() {
    spvsect![blur()].exits(2).says("needs a terminal").says("spvsect replay");
}

#[test]
fn a_finding_that_is_not_there_is_an_error() {
    spvsect![blur(), "--step", "1"].exits(2).says("the last step is 0");
    spvsect![blur(), "--function", "noize"].exits(2).says("noise");
    spvsect![Path::new("absent.spv")].exits(2).says("absent.spv");
}

#[test]
#[ignore = "needs tmux"]
fn a_session_is_edited_saved_and_replayed() {
    let terminal = Terminal::open("blur.frag.spv", "echo '  - remove-dead-functions' >>");
    terminal.press("/noise\r1n/tap\riiue").sees("pending");
    terminal.tmux(&["resize-window", "-x", "80", "-y", "24"]).ok();
    terminal.press("s").sees("3/3 remove-dead-functions").sees("q quit");
    terminal.press("Wout.spv\rwq").is_restored(0);
    let path = |name| terminal.workspace.path(name);
    spvsect!["replay", path("blur.frag.yaml"), blur(), "-o", path("again.spv")].ok();
    assert_eq!(fs::read(path("again.spv")).unwrap(), fs::read(path("out.spv")).unwrap());
}

#[test]
#[ignore = "needs tmux"]
fn a_signal_restores_the_terminal() {
    for (signal, status) in [("TERM", 143), ("HUP", 129)] {
        let terminal = Terminal::open("blur.frag.spv", "true");
        let pid = fs::read_to_string(terminal.workspace.path("pid")).unwrap();
        run(&mut command!["sh", "-c", format!("kill -{signal} {pid}")]).ok();
        terminal.is_restored(status);
    }
}

#[test]
#[ignore = "needs tmux and lavapipe"]
fn running_shows_where_the_output_first_changes() {
    let terminal = Terminal::open("blur.frag.spv", "true");
    terminal.press("/tap\rI/glow\r1nr").sees("output first changes at 2").sees("difference");
    terminal.sees("▀▀▀").press("{").sees("The output is the same");

    let terminal = Terminal::open("particles.comp.spv", "true");
    terminal.press("/force\r1nr").sees("words[0]").sees("became");
}
