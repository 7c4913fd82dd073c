//! The interpreter, judged from outside: by vkrun, by two drivers that share no code, and by
//! shaders whose undefined lines are known.

mod cooperative;
mod damaged;
#[cfg(unix)]
mod devices;
mod families;
mod innocent;
mod rewrites;
mod sweep;
mod verdicts;
mod words;

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::command;
use crate::support::{Ran, SPVSECT, Workspace, run, variable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Device {
    Interpreter,
    Lavapipe,
    SwiftShader,
}

impl Device {
    fn argument(self) -> String {
        match self {
            Self::Interpreter => "interpreter".to_owned(),
            Self::Lavapipe => variable("VK_ICD_FILENAMES"),
            Self::SwiftShader => variable("SWIFTSHADER_ICD"),
        }
    }

    fn run(self, module: &Path) -> Command {
        command![SPVSECT, "run", module, "--json", "--device", self.argument()]
    }

    /// Tries this device against the interpreter.
    fn trial(self, module: &Path) -> Command {
        let mut command = self.run(module);
        command.args(["--reference-device", "interpreter"]);
        command
    }
}

/// Flags for images of 16 by 16, which keep a debug build quick.
fn small_images(work: &Workspace) -> [std::ffi::OsString; 2] {
    let options = work.fresh("yaml");
    std::fs::write(&options, "run: {image_size: 16}").unwrap();
    ["--options".into(), options.into()]
}

/// What a run printed. A panic or a mistake prints no JSON, and is given as the `message`.
fn report_of(command: &mut Command) -> Value {
    let Ran { stdout, stderr, .. } = run(command);
    serde_json::from_str(&stdout).unwrap_or_else(|_| serde_json::json!({"message": stderr}))
}

/// One line on why a trial did not pass, if it did not.
fn objection(report: &Value) -> Option<String> {
    match (report["outcome"].as_str(), report["verdict"].as_str()) {
        (Some("ran"), Some("differs")) => {
            let comparison = &report["comparison"];
            Some(format!("{} differences: {}", comparison["count"], comparison["first"][0]))
        }
        (Some("ran"), _) => None,
        _ => Some(format!("{}: {}", report["outcome"], report["message"])),
    }
}

/// Fails with every complaint at once, since a fault's pattern says more than its first case.
#[track_caller]
fn assert_none(complaints: Vec<String>) {
    assert!(complaints.is_empty(), "{} complaints:\n{}", complaints.len(), complaints.join("\n"));
}
