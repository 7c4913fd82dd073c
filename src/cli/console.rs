//! Results go to standard output; progress, warnings and errors to standard error.

use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Context;
use clap::ColorChoice;
use indicatif::{ProgressBar, ProgressStyle};

use crate::host::text;
use crate::passes::{Note, NoteKind};

pub type Out = BufWriter<StdoutLock<'static>>;

#[derive(Clone, Copy)]
pub struct Console {
    choice: ColorChoice,
}

impl Console {
    pub fn new(choice: ColorChoice) -> Self {
        crate::host::system::console::enable_escape_codes();
        Self { choice }
    }

    fn colours(&self, stream: &impl IsTerminal) -> bool {
        match self.choice {
            ColorChoice::Always => true,
            ColorChoice::Never => false,
            ColorChoice::Auto => {
                stream.is_terminal()
                    && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
            }
        }
    }

    pub fn is_coloured(&self) -> bool {
        self.colours(&io::stdout())
    }

    /// The style for standard output; with colour off it prints as nothing.
    pub fn style(&self, style: Style) -> Style {
        if self.is_coloured() { style } else { Style::new() }
    }

    /// Writes a result. A reader that has gone away, as `head` does, must not stop the work.
    pub fn print(&self, write: impl FnOnce(&mut Out) -> io::Result<()>) -> anyhow::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        match write(&mut out).and_then(|()| out.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result.context("cannot write to standard output"),
        }
    }

    pub fn print_json(&self, value: &impl serde::Serialize) -> anyhow::Result<()> {
        let json = text::json(value)?;
        self.print(|out| out.write_all(json.as_bytes()))
    }

    pub fn error(&self, message: &str) {
        self.report("error", AnsiColor::Red, message);
    }

    pub fn warning(&self, message: &str) {
        self.report("warning", AnsiColor::Yellow, message);
    }

    pub fn note(&self, message: &str) {
        self.report("note", AnsiColor::Cyan, message);
    }

    pub fn tell(&self, note: &Note) {
        if note.kind == NoteKind::Warning {
            self.warning(&note.text)
        } else {
            self.note(&note.text)
        }
    }

    /// Drawn only when standard error is a terminal.
    pub fn progress_bar(&self, length: usize, message: &'static str) -> ProgressBar {
        let style = ProgressStyle::with_template("{bar:24} {pos}/{len} {elapsed} {wide_msg}");
        ProgressBar::new(length as u64)
            .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
            .with_message(message)
    }

    /// For work whose length is a guess, which its message gives in words.
    pub fn guessing_bar(&self) -> ProgressBar {
        let style = ProgressStyle::with_template("{bar:24} {wide_msg}");
        ProgressBar::new(1).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
    }

    fn report(&self, label: &str, colour: AnsiColor, message: &str) {
        let style =
            if self.colours(&io::stderr()) { colour.on_default().bold() } else { Style::new() };
        // With standard error closed there is nobody left to tell.
        let _ =
            writeln!(io::stderr(), "{style}{label}:{style:#} {}", text::printable_lines(message));
    }
}
