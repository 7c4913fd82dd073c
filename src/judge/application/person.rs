//! A person watches the application, which is started for each question and ended by its answer.

use std::sync::Arc;
use std::time::Duration;

use super::starter::Starter;
use crate::app::Launcher;
use crate::judge::candidate::{Candidate, PipelineSide};
use crate::judge::error::{JudgeError, Result};
use crate::judge::interface::{
    Answer, Attempt, Judge, Kind, ManualQuestion, Reliability, SavedFiles,
};
use crate::judge::manual::observation_of;
use crate::judge::observation::Observation;
use crate::workload::RunSettings;

/// The question waits this long, since an application that cannot start is an error instead.
const GRACE: Duration = Duration::from_secs(3);

pub static KIND: Kind = Kind {
    name: "application-manual",
    help: None,
    key: "",
    label: "application",
    prompt: Some(""),
    build: |options, run| judge(Starter::new(options), run),
};

pub fn judge(starter: Arc<Starter>, _: &RunSettings) -> Arc<dyn Judge> {
    Arc::new(Person(starter))
}

struct Person(Arc<Starter>);

impl Judge for Person {
    fn observe(&self, candidate: &Candidate, attempt: &Attempt) -> Result<Observation> {
        let question = ManualQuestion {
            instructions: "the application is started for each question, and ended by its answer; \
                           answer `bad` if the bug shows"
                .to_owned(),
            is_repeat: attempt.is_repeat,
            can_take_back: attempt.can_take_back,
        };
        let (answered, began) = (attempt.cancel.child(), std::time::Instant::now());
        let signals = [attempt.cancel, &answered];
        let (answer, start) = std::thread::scope(|scope| {
            let running = scope.spawn(|| {
                self.0.start(
                    Launcher::default(),
                    candidate,
                    PipelineSide::Suspect,
                    Duration::MAX,
                    signals,
                )
            });
            let mut answer = None;
            while !running.is_finished() && began.elapsed() < GRACE {
                std::thread::sleep(Duration::from_millis(20));
            }
            if !running.is_finished() {
                answer = Some((attempt.ask)(&question));
                answered.cancel();
            }
            (answer, running.join().unwrap_or(Err(JudgeError::Cancelled)))
        });
        let start = match answer {
            Some(Answer::Quit) => return Err(JudgeError::Cancelled),
            _ => start?,
        };
        match (answer.unwrap_or_else(|| (attempt.ask)(&question)), start.unloaded(candidate)) {
            (Answer::Good, Some(reason)) => Ok(Observation::Skip(reason)),
            (answer, _) => observation_of(answer),
        }
    }

    fn identity(&self) -> serde_json::Value {
        serde_json::json!([KIND.name, self.0.identity()])
    }

    fn reliability(&self) -> Reliability {
        Reliability::Person
    }

    fn commands(&self, files: &SavedFiles) -> Vec<String> {
        vec![self.0.launch_line(files.suspect)]
    }
}
