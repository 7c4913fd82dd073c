//! Takes over the terminal, and gives it back however the program ends.

use std::io::{self, BufWriter, Stdout, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossterm::event::{self, Event};
use crossterm::terminal::{self, EnterAlternateScreen, LeaveAlternateScreen};
use crossterm::{cursor, execute};
use parking_lot::Mutex;
use ratatui::backend::CrosstermBackend;
use ratatui::{Frame, Terminal};

use super::jobs::Waker;
use crate::host::process::{self, End};
use crate::host::shell::shell_path;
use crate::host::shutdown;
use crate::host::system::console::{self, Alarm};
use crate::host::system::dialect::EDITOR;

/// With no time at all, crossterm would not even look.
const GLANCE: Duration = Duration::from_micros(100);
/// The screen is drawn at least this often while keys pour in.
const FRAME: Duration = Duration::from_millis(8);
/// The exit status of a Rust program that has panicked.
const PANICKED: i32 = 101;

/// Whether the terminal is ours. Locked while drawing, so that no frame follows [`leave`].
static IS_OURS: Mutex<bool> = Mutex::new(false);

fn enter() -> io::Result<()> {
    let mut is_ours = IS_OURS.lock();
    terminal::enable_raw_mode()?;
    *is_ours = true;
    execute!(io::stdout(), EnterAlternateScreen)?;
    console::start_reports()
}

fn leave() {
    if std::mem::take(&mut *IS_OURS.lock()) {
        // If the terminal is gone there is nothing to restore.
        let _ = console::stop_reports();
        let _ = execute!(io::stdout(), LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

/// Holds a frame back until it is flushed, and drops it if the terminal was given back by then.
struct FrameWriter(Vec<u8>, BufWriter<Stdout>);

impl Write for FrameWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        let (frame, is_ours) = (std::mem::take(&mut self.0), IS_OURS.lock());
        if *is_ours { self.1.write_all(&frame).and_then(|()| self.1.flush()) } else { Ok(()) }
    }
}

pub struct Screen {
    terminal: Terminal<CrosstermBackend<FrameWriter>>,
    alarm: Arc<Alarm>,
}

impl Screen {
    pub fn open() -> io::Result<(Self, Waker)> {
        let alarm = Arc::new(Alarm::new()?);
        let bell = alarm.clone();
        shutdown::on_signal(leave);
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            leave();
            report(panic);
            shutdown::clean_up();
            std::process::exit(PANICKED);
        }));
        // Colours are taken out of each frame instead, which keeps bold and reverse video.
        crossterm::style::force_color_output(true);
        let gate = FrameWriter(Vec::new(), BufWriter::new(io::stdout()));
        let screen = Self { terminal: Terminal::new(CrosstermBackend::new(gate))?, alarm };
        enter()?;
        Ok((screen, Arc::new(move || bell.ring())))
    }

    pub fn draw(&mut self, paint: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.terminal.draw(paint).map(drop)
    }

    pub fn clear(&mut self) -> io::Result<()> {
        let size = self.terminal.size()?;
        self.terminal.resize(size.into())
    }

    /// Sleeps until there is input, a job has ended or the size has changed.
    pub fn wait(&mut self, mut receive: impl FnMut(Event)) -> io::Result<()> {
        if !event::poll(GLANCE)? {
            self.alarm.sleep()?;
        }
        let started = Instant::now();
        while started.elapsed() < FRAME && event::poll(GLANCE)? {
            console::read_event()?.map(&mut receive);
        }
        Ok(())
    }

    /// Gives the terminal back for as long as `borrower` runs.
    pub fn lend<T>(&mut self, borrower: impl FnOnce() -> T) -> io::Result<T> {
        leave();
        let result = borrower();
        enter()?;
        self.clear().map(|()| result)
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        leave();
    }
}

/// Opens a file in the user's editor. As for git, the variable holds a shell line.
pub fn edit(path: &Path) -> Result<(), String> {
    let chosen = ["VISUAL", "EDITOR"].into_iter().filter_map(|name| std::env::var(name).ok());
    let editor =
        chosen.into_iter().find(|it| !it.trim().is_empty()).unwrap_or_else(|| EDITOR.into());
    let line = format!("{editor} {}", shell_path(&Path::new(".").join(path)));
    match process::run_in_foreground(&mut process::shell(&line)).map_err(|it| it.to_string())? {
        End::Exited(0) => Ok(()),
        end => Err(format!("the editor `{editor}` {end}; set EDITOR")),
    }
}
