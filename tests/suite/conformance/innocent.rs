//! Shaders whose results may differ through no fault of a compiler. No compiler may be blamed for them.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::{Device, assert_none, objection, report_of, small_images};
use crate::command;
use crate::support::{Workspace, fixture, run};

const EXTENSIONS: &str = "#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_EXT_terminate_invocation : enable
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
#extension GL_KHR_shader_subgroup_shuffle_relative : enable";

/// What each case of a stage may use: declarations, and the start of `main`.
fn surroundings(stage: &str) -> (&'static str, &'static str) {
    match stage {
        "comp" => (
            "layout(local_size_x = 16) in;
             layout(binding = 0) buffer Words { uint w[]; };
             layout(binding = 1) buffer Signed { int s[]; };
             layout(binding = 2) buffer Floats { float f[]; };",
            "uint i = gl_LocalInvocationIndex;",
        ),
        "frag" => (
            "layout(location = 0) in vec4 place;
             layout(location = 0) out vec4 colour;
             layout(binding = 0) uniform sampler2D picture;",
            "ivec2 pixel = ivec2(gl_FragCoord.xy);",
        ),
        _ => ("layout(location = 0) in vec4 place;", ""),
    }
}

pub struct Case {
    pub name: String,
    pub module: PathBuf,
    pub opt_flags: String,
    /// The line with undefined behaviour. `None` if the shader has none.
    pub line: Option<usize>,
}

/// Compiles the cases of a file. In each, `--` parts its own declarations from the body of `main`.
pub fn cases(work: &Workspace, file: &str) -> Vec<Case> {
    let text = fs::read_to_string(fixture(&format!("innocent/{file}.txt"))).unwrap();
    let compile = |case: &str| {
        let (heading, code) = case.split_once('\n').unwrap();
        let (name, opt_flags) = heading.split_once(' ').unwrap_or((heading, "-O"));
        let stage = name.rsplit('.').next().unwrap();
        let (declarations, start) = surroundings(stage);
        let (own, body) = code.split_once("\n--\n").unwrap_or(("", code));
        let glsl =
            format!("{EXTENSIONS}\n{declarations}\n{own}\nvoid main() {{ {start}\n{body}\n}}\n");
        Case {
            name: name.to_owned(),
            module: work.compile(stage, &glsl, &["-g"]),
            opt_flags: opt_flags.to_owned(),
            line: glsl.lines().position(|line| line.ends_with("// here")).map(|index| index + 1),
        }
    };
    text.split("\n== ").skip(1).collect::<Vec<_>>().into_par_iter().map(compile).collect()
}

impl Case {
    /// What is wrong with the lines that the interpreter calls undefined.
    pub fn misreport(&self, work: &Workspace) -> Option<String> {
        let report = report_of(Device::Interpreter.run(&self.module).args(small_images(work)));
        let Some(undefined) = report["undefined"].as_array() else {
            return Some(format!("{}: {}", self.name, report["message"]));
        };
        let is_right = match self.line {
            Some(line) => undefined.iter().any(|it| it["line"] == line),
            None => undefined.is_empty(),
        };
        (!is_right).then(|| format!("{}: line {:?}, not {undefined:?}", self.name, self.line))
    }

    /// Tries the optimised shader on a device, against the interpreter on the shader as written.
    pub fn blame(&self, work: &Workspace, device: Device) -> Option<String> {
        let optimized = work.fresh("spv");
        run(command!["spirv-opt", self.module, "-o", optimized].args(self.opt_flags.split(' ')))
            .ok();
        let blames = |variant: &Path| {
            let mut trial = device.trial(&self.module);
            let report = report_of(trial.arg("--against").arg(variant).args(small_images(work)));
            let is_unsupported = report["message"].as_str().is_some_and(|it| it.contains("lacks"));
            // Undefined behaviour may well crash a driver. The sweep checks what a hunt makes of it.
            let is_own_crash = self.line.is_some() && report["cause"] == "running";
            let is_excused = is_own_crash || device == Device::SwiftShader && is_unsupported;
            objection(&report).filter(|_| !is_excused)
        };
        blames(&optimized).map(|text| format!("{} on {device:?}: {text}", self.name))
    }
}

pub fn check_all(check: impl Fn(&Case, &Workspace) -> Vec<Option<String>> + Sync) {
    let work = Workspace::new();
    let all: Vec<Case> = ["undefined", "legal"].iter().flat_map(|it| cases(&work, it)).collect();
    assert_none(all.par_iter().flat_map(|case| check(case, &work)).flatten().collect());
}

#[test]
#[ignore = "needs glslang and spirv-opt"]
fn each_undefined_line_is_named_and_the_optimiser_is_not_blamed_with_recent_tools() {
    check_all(|case, work| vec![case.misreport(work), case.blame(work, Device::Interpreter)]);
}
