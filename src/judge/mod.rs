//! Judges say whether one candidate shows the bug. Each is one file.
//!
//! A `Judge` is given a `Candidate` and gives an `Observation`: good, bad with the signature of the
//! failure, or no verdict with the reason. `test.rs` is the shortest example. The judges that a
//! flag chooses are listed in `choice::KINDS`, and those of `--watch` in `application::KINDS`.
//!
//! A judge may keep the reference's output, so as not to run it again, but it runs the suspect at
//! every call. Repeating, remembering verdicts and searching are the hunt's work.

pub mod application;
mod candidate;
mod choice;
mod compare;
mod compile;
mod contrast;
mod error;
mod interesting;
mod interface;
mod manual;
mod observation;
mod outputs;
pub mod pipeline;
mod placeholders;
mod runner;
mod shader_fault;
mod shell;
mod test;
mod watch;

pub use candidate::{Candidate, Content, PipelineSide, Shader};
pub use choice::{JudgeChoice, KINDS};
pub use contrast::Contrast;
pub use error::{JudgeError, Result, abort};
pub use interface::{
    Answer, Attempt, Judge, JudgeOptions, Kind, ManualQuestion, Reliability, RunRecord, SavedFiles,
    SoughtFault,
};
pub use observation::{Failure, Observation, Signature, Symptom};
pub use placeholders::{Filling, LIMIT, NO_LIMIT, SWITCHES, parse_switch};
pub use shell::PASS_LOG;
pub use watch::Watch;
