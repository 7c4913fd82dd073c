//! `spvsect run` and `spvsect doctor`. Every run that should work is made under Khronos's
//! validation layer, whose errors fail it.

mod comparing;
mod compute;
mod fragment;
mod output_checker;
mod requirements;
mod samplers;
mod searching;
mod settings;
mod stages;
mod verdicts;
mod vertex;

use std::fs;
use std::path::{Path, PathBuf};

use crate::command;
use crate::support::{self, Ran, SPVSECT, Workspace};

/// A compiled shader, and the folder that its runs write to.
struct Shader {
    workspace: Workspace,
    module: PathBuf,
}

impl Shader {
    #[track_caller]
    fn new(stage: &str, glsl: &str) -> Self {
        let workspace = Workspace::new();
        let module = workspace.compile(stage, &format!("#version 460\n{glsl}"), &[]);
        Self { workspace, module }
    }

    /// With a buffer of words `w` at binding 0.
    #[track_caller]
    fn compute(glsl: &str) -> Self {
        let buffer = "layout(binding = 0) buffer Data { uint w[]; } ;";
        Self::new("comp", &glsl.replacen("void main", &format!("{buffer}\nvoid main"), 1))
    }

    fn run(&self, flags: &[&str]) -> Ran {
        let results = self.workspace.path("results");
        let mut command = command![SPVSECT, "run", self.module, "--validate-api", "-o", results];
        support::run(command.arg("--save-inputs").arg(results.join("inputs")).args(flags))
    }

    /// Runs with a `run:` section, written in YAML's flow style.
    fn run_with(&self, section: &str, flags: &[&str]) -> Ran {
        let options = self.workspace.write("options.yaml", format!("run: {{{section}}}"));
        self.run(&[&["--options", text(&options)], flags].concat())
    }

    fn against(&self, other: &Self, flags: &[&str]) -> Ran {
        self.run(&[&["--against", text(&other.module)], flags].concat())
    }

    #[track_caller]
    fn bytes(&self, file: &str) -> Vec<u8> {
        fs::read(self.workspace.path("results").join(file)).unwrap()
    }

    #[track_caller]
    fn words(&self, file: &str) -> Vec<u32> {
        self.bytes(file).as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
    }

    #[track_caller]
    fn floats(&self, file: &str) -> Vec<f32> {
        self.words(file).into_iter().map(f32::from_bits).collect()
    }
}

/// The file of the buffer that [`Shader::compute`] declares.
const DATA: &str = "set-0-binding-0.bin";

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}
