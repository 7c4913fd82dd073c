//! The outside programs that spvsect can use, found at run time.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

use super::process::{self, Cancel};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tool {
    /// The names that it goes by on `PATH`, preferred first.
    pub names: &'static [&'static str],
    /// Completes "It is needed to ...".
    pub purpose: &'static str,
    pub package: &'static str,
}

const SPIRV_TOOLS: &str = "SPIRV-Tools (the package spirv-tools, or the Vulkan SDK)";

pub const SPIRV_VAL: Tool =
    Tool { names: &["spirv-val"], purpose: "check that modules are valid", package: SPIRV_TOOLS };
pub const SPIRV_OPT: Tool =
    Tool { names: &["spirv-opt"], purpose: "run optimiser passes", package: SPIRV_TOOLS };
pub const SPIRV_AS: Tool =
    Tool { names: &["spirv-as"], purpose: "open SPIR-V assembly", package: SPIRV_TOOLS };
pub const GLSLANG: Tool = Tool {
    names: &["glslang", "glslangValidator"],
    purpose: "open GLSL and HLSL",
    package: "glslang (the package glslang-tools, or the Vulkan SDK)",
};
pub const DXC: Tool = Tool {
    names: &["dxc"],
    purpose: "open HLSL as DXC compiles it",
    package: "DXC (in the Vulkan SDK)",
};
pub const SLANGC: Tool =
    Tool { names: &["slangc"], purpose: "open Slang", package: "Slang (in the Vulkan SDK)" };
pub const LLC: Tool = Tool {
    names: &["llc-23", "llc-22", "llc-21", "llc-20", "llc"],
    purpose: "open LLVM IR",
    package: "LLVM 20 or later (the package llvm-22)",
};

/// The first release of LLVM in which SPIR-V is an official target.
const OLDEST_LLVM: u32 = 20;

/// Why a tool that prints this version cannot do its job, if that is so.
pub fn version_warning(tool: Tool, version: &str) -> Option<String> {
    let major: u32 = version.split_once("LLVM version ")?.1.split('.').next()?.parse().ok()?;
    (tool == LLC && major < OLDEST_LLVM)
        .then(|| format!("this is too old to {}; install {}", tool.purpose, tool.package))
}

pub const SPIRV_CROSS: Tool = Tool {
    names: &["spirv-cross"],
    purpose: "show a reproducer, or a module without source, as GLSL",
    package: "SPIRV-Cross (the package spirv-cross, or the Vulkan SDK)",
};

pub const ALL: [Tool; 8] = [SPIRV_VAL, SPIRV_OPT, SPIRV_AS, GLSLANG, DXC, SLANGC, LLC, SPIRV_CROSS];

#[derive(Clone, Debug, thiserror::Error)]
pub enum MissingTool {
    #[error("{} is not on PATH. It is needed to {}; install {}", .0.name(), .0.purpose, .0.package)]
    NotOnPath(Tool),
    #[error("{} is not a program that can be run, but was given as {}", .1.display(), .0.name())]
    NotAProgram(Tool, PathBuf),
}

impl Tool {
    pub fn name(&self) -> &'static str {
        self.names.iter().min_by_key(|name| name.len()).unwrap_or(&"")
    }

    /// The program that the user chose, else the one on `PATH`.
    pub fn find(self, chosen: Option<&Path>) -> Result<PathBuf, MissingTool> {
        match chosen {
            Some(path) => {
                which::which(path).map_err(|_| MissingTool::NotAProgram(self, path.to_owned()))
            }
            None => self
                .names
                .iter()
                .find_map(|name| which::which(name).ok())
                .ok_or(MissingTool::NotOnPath(self)),
        }
    }
}

/// The first line of `--version` that holds a number. Some tools print it on standard error.
pub fn version(program: &Path) -> Option<String> {
    let flag = match program.file_stem().and_then(|name| name.to_str()) {
        Some("slangc") => "-v",
        Some("spirv-cross") => "--revision",
        _ => "--version",
    };
    let finished =
        process::run(Command::new(program).arg(flag), Duration::from_secs(20), &Cancel::default())
            .ok()?;
    let output = finished.message();
    output
        .lines()
        .find(|line| line.contains(|it: char| it.is_ascii_digit()))
        .map(|line| line.trim().to_owned())
}

/// Changes when a program is rebuilt or a script is edited.
#[derive(serde::Serialize)]
pub struct FileStamp {
    pub path: String,
    pub length: Option<u64>,
    pub modified: Option<Duration>,
}

pub fn file_stamp(path: &Path) -> FileStamp {
    let metadata = std::fs::metadata(path).ok();
    FileStamp {
        path: path.display().to_string(),
        modified: metadata
            .as_ref()
            .and_then(|it| it.modified().ok()?.duration_since(UNIX_EPOCH).ok()),
        length: metadata.map(|it| it.len()),
    }
}
