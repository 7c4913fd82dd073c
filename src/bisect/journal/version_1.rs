//! The keys under which version 1 of the journal holds its verdicts.
//!
//! The built-in runner's are not looked for: it is cheap to ask again, and judges more soundly now.

use std::time::Duration;

use crate::host::digest::Digest;
use crate::host::shell::programs_in;
use crate::host::tools::{FileStamp, file_stamp};
use crate::judge::JudgeChoice;
use crate::workload::{RunSettings, Tolerance};

/// `sides` are the digests of a candidate's reference and suspect.
pub fn key(
    judge: &JudgeChoice,
    run: &RunSettings,
    timeout: Duration,
    sides: &[Digest; 2],
) -> Option<Digest> {
    let (line, hex_floats) = (&judge.options.command, judge.options.hex_floats);
    let stamp = |FileStamp { path, length, modified }| format!("{path} {length:?} {modified:?};");
    let programs: String = programs_in(line).iter().map(|path| stamp(file_stamp(path))).collect();
    let floats = run.tolerance.map(Tolerance::value);
    let identity = match judge.kind.name {
        "manual" => "manual".to_owned(),
        "test" => format!("Test({line:?}) {programs}"),
        "compare" => format!(
            "Compare({line:?}, Tolerances {{ floats: {floats:?}, hex_floats: {hex_floats} }}) \
             {programs}"
        ),
        _ => return None,
    };
    let [reference, suspect] = sides.each_ref().map(|side| side.as_str().as_bytes());
    Some(Digest::of(&[format!("{identity} {timeout:?}").as_bytes(), b"", reference, suspect]))
}
