//! One start of the application, under a check. It runs as a job, and sends news as they come.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::app::{
    Activity, Event, Launcher, Pick, Rewriter, Stepper, Steps, Stop, Timeline, never_reported,
};
use crate::bisect::{Check, Finding};
use crate::check::{Coverage, Focus, Occasion, Reproducer, examine_picked};
use crate::host::process::{self, Cancel, Finished};
use crate::host::wording::counted;
use crate::session::ExternalTools;
use crate::session::options::Document;
use crate::tui::jobs::Reporter;
use crate::tui::overlay::{Remark, Tone};
use crate::workload::Picture;

/// How often the list hears what the application is doing.
const PULSE: Duration = Duration::from_millis(200);

/// It stands beside the dump, which is named after a program.
const FINDINGS_FOLDER: &str = ".findings";

/// What became of a picked invocation.
pub enum Verdict {
    Allowed,
    /// The interpreter could not follow its log to the end.
    Unjudged,
    /// It is being tried again without the application.
    Suspected,
    /// What was suspected did not show again.
    Unconfirmed,
    Faulty(Box<Finding>),
}

pub struct PickedEntry {
    pub occasion: Occasion,
    pub reproducer: Arc<Reproducer>,
    pub verdict: Verdict,
}

pub enum News {
    Layer(Event),
    /// The steps of every shader, ready for the next start.
    Rules(Result<Box<Document>, String>),
    Started(Arc<Stepper>),
    Pulse(Box<(Timeline, Coverage)>),
    Found(Box<Finding>),
    Held {
        frame: u64,
        picture: Option<Result<Picture, String>>,
    },
    Picked {
        pick: Pick,
        entries: Vec<PickedEntry>,
        notes: Vec<String>,
    },
    /// For one of the entries that came last, by its reproducer.
    Settled(Arc<Reproducer>, Verdict),
    Ended(Remark),
    /// It was ended to be started again.
    Stopped,
}

pub struct Start {
    pub line: String,
    pub steps: Option<Steps>,
    /// Gets the shaders, and the findings get folders beside it.
    pub dump: PathBuf,
    pub hold_after: Option<u64>,
    /// Cancelling them ends the application.
    pub tools: Arc<ExternalTools>,
}

fn tell_stop(stop: Stop, check: &Check, cancel: &Cancel, reporter: &Reporter<News>) {
    let picked = match stop {
        Stop::Held { frame, picture } => {
            reporter.send(News::Held { frame, picture });
            return;
        }
        Stop::Picked(picked) => picked,
    };
    let pick = picked.pick;
    let (invocations, notes) = examine_picked(picked, cancel);
    let (mut entries, mut suspicions) = (Vec::new(), Vec::new());
    for invocation in invocations {
        let reproducer = Arc::new(invocation.reproducer);
        let verdict = match invocation.suspicion {
            Some(suspicion) => {
                suspicions.push((reproducer.clone(), suspicion));
                Verdict::Suspected
            }
            None if invocation.is_whole => Verdict::Allowed,
            None => Verdict::Unjudged,
        };
        entries.push(PickedEntry { occasion: invocation.occasion, reproducer, verdict });
    }
    // The values are shown at once. Naming an instruction takes several runs of the driver.
    reporter.send(News::Picked { pick, entries, notes });
    for (reproducer, suspicion) in suspicions {
        let finding = check.settle(suspicion).map(Box::new);
        reporter
            .send(News::Settled(reproducer, finding.map_or(Verdict::Unconfirmed, Verdict::Faulty)));
    }
}

fn ending(finished: &Finished, activity: &Activity) -> Remark {
    if activity.devices.is_empty() && finished.succeeded() {
        return Tone::Bad.says(never_reported(None));
    }
    let (tone, stream) = if finished.succeeded() {
        (Tone::Plain, String::from_utf8_lossy(&finished.stdout).into_owned())
    } else {
        (Tone::Warning, finished.message())
    };
    let changed = match activity.count(|it| it.is_replaced) {
        0 => String::new(),
        count => format!("with {} changed, ", counted(count, "shader")),
    };
    let last = stream.lines().next_back().map(|line| format!(": {line}")).unwrap_or_default();
    tone.says(format!("{changed}the application {}{last}", finished.end))
}

impl Start {
    pub fn supervise(self, reporter: &Reporter<News>) -> News {
        let (cancel, own) = (self.tools.cancel.clone(), reporter.clone());
        let on_finding = move |it: &Finding| _ = own.send(News::Found(Box::new(it.clone())));
        let output = self.dump.with_file_name(FINDINGS_FOLDER);
        let check = Arc::new(Check::new(Focus::default(), output, self.tools.clone(), on_finding));
        let shared = (check.clone(), cancel.clone(), reporter.clone());
        let stepper =
            Arc::new(Stepper::new(move |stop| tell_stop(stop, &shared.0, &shared.1, &shared.2)));
        if let Some(frame) = self.hold_after {
            stepper.hold_after(frame);
        }
        reporter.send(News::Started(stepper.clone()));
        let launcher = Launcher {
            rewriter: self.steps.as_ref().map(|steps| steps as &dyn Rewriter),
            dump: Some(&self.dump),
            inspector: Some(check.inspector()),
            stepper: Some(&stepper),
            on_event: Some(&|event| _ = reporter.send(News::Layer(event))),
            disables_driver_caches: self.steps.is_some(),
            ..Launcher::default()
        };
        let pulse = |bound: &[_]| {
            reporter.send(News::Pulse(Box::new((stepper.timeline(), check.coverage(bound)))));
        };
        let (running, ended) = mpsc::channel::<()>();
        let launched = std::thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(PULSE) == Err(RecvTimeoutError::Timeout) {
                    pulse(&[]);
                }
            });
            let _running = running;
            launcher
                .run(&mut process::shell(&self.line), |it| process::run(it, Duration::MAX, &cancel))
        });
        match launched {
            _ if cancel.is_cancelled() => News::Stopped,
            Err(error) => News::Ended(Tone::Bad.says(error)),
            Ok((Err(error), _)) => News::Ended(Tone::Bad.says(error)),
            Ok((Ok(finished), activity)) => {
                pulse(&activity.bound);
                News::Ended(ending(&finished, &activity))
            }
        }
    }
}
