//! spvsect in a pseudo-terminal, with the time at which each thing appears.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize};

const ROWS: u16 = 40;
const COLUMNS: u16 = 120;
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Terminal {
    pub started: Instant,
    child: Box<dyn Child + Send + Sync>,
    keyboard: Box<dyn Write + Send>,
    output: Receiver<(Instant, Vec<u8>)>,
    screen: vt100::Parser,
    _master: Box<dyn MasterPty + Send>,
}

impl Terminal {
    pub fn open(program: &Path, input: &Path, flags: &[&str]) -> Self {
        let size = PtySize { rows: ROWS, cols: COLUMNS, ..PtySize::default() };
        let pair = portable_pty::native_pty_system().openpty(size).unwrap();
        let mut command = CommandBuilder::new(program);
        command.arg(input);
        command.args(flags);
        let (mut reader, (sender, output)) =
            (pair.master.try_clone_reader().unwrap(), mpsc::channel());
        // Output is stamped as it arrives, so that parsing it does not count.
        std::thread::spawn(move || {
            let mut bytes = [0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                let _ = sender.send((Instant::now(), bytes[..count].to_vec()));
            }
        });
        Self {
            started: Instant::now(),
            child: pair.slave.spawn_command(command).unwrap(),
            keyboard: pair.master.take_writer().unwrap(),
            output,
            screen: vt100::Parser::new(ROWS.try_into().unwrap(), COLUMNS.try_into().unwrap(), 0),
            _master: pair.master,
        }
    }

    /// Returns when the keys were typed.
    pub fn press(&mut self, keys: &str) -> Instant {
        let now = Instant::now();
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        now
    }

    /// Returns when the output arrived that made the screen's text pass a test.
    pub fn until(&mut self, holds: impl Fn(&str) -> bool) -> Instant {
        loop {
            let received = self.output.recv_timeout(PATIENCE);
            let (at, bytes) = received.unwrap_or_else(|_| panic!("stalled at\n{}", self.text()));
            self.screen.process(&bytes);
            if holds(&self.text()) {
                return at;
            }
        }
    }

    pub fn text(&self) -> String {
        self.screen.screen().contents()
    }

    /// Waits until no job runs and nothing is drawn any more.
    pub fn settle(&mut self) {
        loop {
            match self.output.recv_timeout(Duration::from_millis(50)) {
                Ok((_, bytes)) => self.screen.process(&bytes),
                Err(_) if self.text().contains("working…") => drop(self.until(|_| true)),
                Err(_) => return,
            }
        }
    }

    fn process_file(&self, name: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{name}", self.child.process_id().unwrap())).unwrap()
    }

    pub fn peak_megabytes(&self) -> u64 {
        let status = self.process_file("status");
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        peak.trim_end_matches("kB").trim().parse::<u64>().unwrap() / 1024
    }

    /// User and system time of all threads, in clock ticks.
    pub fn cpu_ticks(&self) -> u64 {
        let stat = self.process_file("stat");
        stat.split(' ').skip(13).take(2).map(|ticks| ticks.parse::<u64>().unwrap()).sum()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}
