use std::ffi::OsString;
use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anstyle::{AnsiColor, Style};

use super::Status;
use super::console::{Console, Out};
use super::input::ToolFlags;
use super::launch::{shader_hash, steps};
use crate::app::{Activity, Event, Launcher, Rewriter, never_reported};
use crate::bisect::{Check, CheckOutcome, CheckReport, Finding};
use crate::check::Focus;
use crate::host::shell::shell_path;
use crate::host::text::printable;
use crate::host::{files, process, shutdown};
use crate::ir::ShaderHash;

/// Run a Vulkan application once, and find a wrong value, a NaN or undefined behaviour in its shaders
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spvsect check -- ./game
  spvsect check --frame 200-210 -- ./game --level 3
  spvsect check --shader 26cb21b545a10874 --json -- python simulate.py

Exit status: 0 all that was checked is right; 1 there are findings; 3 nothing could be checked.")]
pub struct Arguments {
    /// Check only these frames, and more of them; where nothing is presented, a frame is a submission
    #[arg(long, value_name = "N|A-B", value_parser = frames)]
    frame: Option<RangeInclusive<u64>>,
    /// Check only this shader, and more of it
    #[arg(long, value_name = "HASH", value_parser = shader_hash)]
    shader: Vec<ShaderHash>,
    /// Steps to apply to the shaders first: spvsect's YAML, or IGC's Options.txt
    #[arg(long, value_name = "FILE")]
    options: Option<PathBuf>,
    /// The folder in which each finding gets one of its own [default: NAME.check]
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,
    /// Print JSON, and send the application's standard output to standard error
    #[arg(long)]
    json: bool,
    /// The application and its arguments
    #[arg(value_name = "APP", last = true, required = true)]
    application: Vec<OsString>,
    #[command(flatten)]
    tools: ToolFlags,
}

fn frames(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.trim().parse(), last.trim().parse()) {
        (Ok(0), Ok(_)) => Err("frames are counted from 1"),
        (Ok(first), Ok(last)) if first <= last => Ok(first..=last),
        (Ok(_), Ok(_)) => Err("the first frame comes after the last"),
        _ => Err("expected a frame's number, or a range such as 200-210"),
    }
}

/// Where and how the results are shown.
#[derive(Clone)]
struct Printer {
    console: Console,
    output: PathBuf,
    json: bool,
}

pub fn run(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    let (steps, tools) = steps(arguments.options.as_deref(), &arguments.tools, console)?;
    let output = arguments.output.clone().unwrap_or_else(|| {
        let program = arguments.application.first().map(Path::new).and_then(Path::file_name);
        format!("{}.check", program.unwrap_or_default().display()).into()
    });
    // It is made now, so that a long run is not wasted on a folder that cannot be written.
    let is_new = !output.exists();
    files::create_folder(&output)?;
    let focus = Focus {
        frames: arguments.frame.clone(),
        shaders: arguments.shader.iter().copied().collect(),
    };
    let printer = Printer { console: *console, output: output.clone(), json: arguments.json };
    let at_once = printer.clone();
    let check = Arc::new(Check::new(focus, output.clone(), tools, move |it| at_once.announce(it)));
    let (interrupted, at_signal) = (check.clone(), printer.clone());
    shutdown::on_signal(move || {
        let mut report = interrupted.report(&[]);
        report.notes.push("the check was interrupted".to_owned());
        let _ = at_signal.summarize(&report);
    });
    let on_event = |event| {
        if let Event::Problem(problem) = event {
            console.warning(&problem);
        }
    };
    let launcher = Launcher {
        rewriter: steps.as_ref().map(|it| it as &dyn Rewriter),
        inspector: Some(check.inspector()),
        on_event: Some(&on_event),
        ..Launcher::default()
    };
    let mut command = process::program(&arguments.application);
    if arguments.json {
        command.stdout(io::stderr());
    }
    let launched = launcher.run(&mut command, process::run_in_foreground);
    if is_new {
        // This fails, as it should, unless the folder is still empty.
        let _ = std::fs::remove_dir(&output);
    }
    let (end, activity) = launched?;
    let (end, mut report) = (end?, check.report(&activity.bound));
    let failure = end.failure();
    if activity.devices.is_empty() {
        report.notes.push(never_reported(failure.as_deref()));
    } else {
        report.notes.extend(failure.map(|failure| format!("the application {failure}")));
        report.notes.extend(missing(arguments, &activity, &report));
    }
    printer.summarize(&report)?;
    Ok(match report.outcome {
        CheckOutcome::Clean => Status::Done,
        CheckOutcome::Found => Status::Negative,
        CheckOutcome::Unchecked => Status::Uncertain,
    })
}

/// What was to be checked, and never came.
fn missing(arguments: &Arguments, activity: &Activity, report: &CheckReport) -> Vec<String> {
    let unknown = arguments.shader.iter().filter(|hash| !activity.shaders.contains_key(hash));
    let mut notes = Vec::from_iter(unknown.map(|hash| format!("shader {hash} was never created")));
    if notes.is_empty() && report.coverage.shaders == 0 {
        let when = if arguments.frame.is_some() { " in those frames" } else { "" };
        notes.push(format!("the application submitted no draw or dispatch to check{when}"));
    }
    notes
}

impl Printer {
    fn write_facts(
        &self,
        out: &mut Out,
        headline: &str,
        colour: AnsiColor,
        facts: Vec<(&str, String)>,
    ) -> io::Result<()> {
        let bold = self.console.style(Style::new().bold());
        let colour = self.console.style(colour.on_default().bold());
        writeln!(out, "{colour}{headline}{colour:#}")?;
        for (label, value) in facts {
            writeln!(out, "  {bold}{label:19}{bold:#}{}", printable(&value))?;
        }
        Ok(())
    }

    fn folder_of(&self, finding: &Finding) -> Option<String> {
        Some(shell_path(&self.output.join(finding.folder.as_ref()?)))
    }

    fn announce(&self, finding: &Finding) {
        if self.json {
            return self.console.note(&finding.sentence());
        }
        let mut facts = finding.facts();
        facts.extend(self.folder_of(finding).map(|folder| ("Folder", folder)));
        let printed = self.console.print(|out| {
            self.write_facts(out, &finding.headline(), AnsiColor::Red, facts)?;
            writeln!(out)
        });
        if let Err(error) = printed {
            self.console.warning(&format!("{error:#}"));
        }
    }

    fn summarize(&self, report: &CheckReport) -> anyhow::Result<()> {
        if self.json {
            return self.console.print_json(report);
        }
        let colour = match report.outcome {
            CheckOutcome::Found => AnsiColor::Red,
            CheckOutcome::Clean => AnsiColor::Green,
            CheckOutcome::Unchecked => AnsiColor::Yellow,
        };
        let mut facts = Vec::new();
        if report.findings.len() > 1 {
            facts.push(("The earliest", report.findings[0].sentence()));
        }
        facts.extend(report.facts());
        facts.extend(report.notes.iter().map(|note| ("Note", note.clone())));
        let shown = report.findings.iter().find(|finding| finding.shown_by.is_some());
        self.console.print(|out| {
            self.write_facts(out, &report.headline(), colour, facts)?;
            match shown.and_then(|finding| self.folder_of(finding)) {
                Some(folder) => writeln!(
                    out,
                    "\nTo cut a finding down to a reproducer:\n  spvsect reduce {}",
                    printable(&folder)
                ),
                None => Ok(()),
            }
        })
    }
}
