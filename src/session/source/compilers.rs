//! The command line of each compiler: unoptimised, and with names kept.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::error::OpenError;
use super::language::{Language, Stage, stage_of};
use crate::host::process::{self, Cancel};
use crate::host::scratch::Scratch;
use crate::host::{files, tools};
use crate::ir::MODULE_SIZE_LIMIT;

const COMPILE_TIMEOUT: Duration = Duration::from_secs(600);
/// A kind of HLSL register, glslang's name for it, and the binding of its first. `b` stays at 0.
const SHIFTS: [(&str, &str, &str); 3] =
    [("t", "texture", "1000"), ("s", "sampler", "2000"), ("u", "UAV", "3000")];

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub path: &'a Path,
    pub text: &'a str,
    /// Compilers misread a byte-order mark, and do not end a line at a lone carriage return.
    pub needs_copy: bool,
    pub flags: &'a [String],
    pub shifts_registers: bool,
    pub is_for_vulkan_1_1: bool,
}

impl Source<'_> {
    pub fn compile(&self, language: Language) -> Result<Vec<u8>, OpenError> {
        let scratch = Scratch::new()?;
        let output = scratch.path().join("module.spv");
        let (mut command, output_flag) = match language {
            Language::Assembly => (self.assembler()?, "-o"),
            Language::LlvmIr => (self.llc()?, "-o"),
            Language::Slang => (self.slangc()?, "-o"),
            Language::Glsl => (self.glslang(language)?, "-o"),
            // `-S` is glslang's flag, so with it the user has chosen.
            Language::Hlsl => match tools::DXC.find(None) {
                Ok(program) if !self.has_flag("-S") => (self.dxc(&program)?, "-Fo"),
                _ => (self.glslang(language)?, "-o"),
            },
        };
        command.arg(output_flag).arg(&output);
        if self.needs_copy {
            self.pass_copy(&mut command, language, &scratch)?;
        } else {
            command.args(self.flags).arg(path_argument(self.path));
        }
        let finished = process::run(&mut command, COMPILE_TIMEOUT, &Cancel::default())?;
        if !finished.succeeded() || !output.exists() {
            // Bitcode does not show its target as text, but llc names one that it lacks.
            if language == Language::LlvmIr
                && !self.has_triple()
                && let Some(triple) = spirv_triple_for(&finished.message())
            {
                let flags = [self.flags, &[format!("-mtriple={triple}")]].concat();
                return Source { flags: &flags, ..*self }.compile(language);
            }
            let mut message = format!("{}\n(it {})", finished.message(), finished.end);
            if language == Language::Glsl
                && let Some(other) = Language::suspected_in(self.text)
            {
                message += &format!("\nit does not look like GLSL; try --language {other}");
            }
            return Err(OpenError::Compile {
                path: self.path.to_owned(),
                compiler: command.get_program().into(),
                message,
            });
        }
        Ok(files::read(&output, MODULE_SIZE_LIMIT)?)
    }

    /// Compiles a clean copy in the scratch folder, so that debug info names no temporary path.
    fn pass_copy(
        &self,
        command: &mut Command,
        language: Language,
        scratch: &Scratch,
    ) -> Result<(), OpenError> {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        scratch.write(&*name, self.text.as_bytes())?;
        let here = std::env::current_dir().unwrap_or_default();
        let include =
            |folder: &Path| ["-I".as_ref(), here.join(folder).as_os_str()].join(OsStr::new(""));
        if matches!(language, Language::Glsl | Language::Hlsl | Language::Slang) {
            command.arg(include(self.path.parent().unwrap_or(self.path)));
        }
        let mut flags = self.flags.iter();
        while let Some(flag) = flags.next() {
            command.arg(match flag.strip_prefix("-I") {
                Some("") => include(flags.next().map_or("", String::as_str).as_ref()),
                Some(folder) => include(folder.as_ref()),
                None => flag.into(),
            });
        }
        command.current_dir(scratch.path()).arg(path_argument(Path::new(&*name)));
        Ok(())
    }

    fn has_flag(&self, prefix: &str) -> bool {
        self.flags.iter().any(|flag| flag.starts_with(prefix))
    }

    fn stage(&self, extension: &'static str, example: &'static str) -> Result<Stage, OpenError> {
        let unknown = || OpenError::UnknownStage { path: self.path.to_owned(), extension, example };
        stage_of(self.path, self.text).ok_or_else(unknown)
    }

    /// For dxc and slangc, which spell them alike.
    fn add_shifts(&self, command: &mut Command) {
        if self.shifts_registers {
            for (register, _, first) in SHIFTS {
                command.args([&format!("-fvk-{register}-shift"), first, "all"]);
            }
        }
    }

    fn target_env(&self) -> &'static str {
        if self.is_for_vulkan_1_1 { "vulkan1.1" } else { "vulkan1.2" }
    }

    fn assembler(&self) -> Result<Command, OpenError> {
        let mut command = Command::new(tools::SPIRV_AS.find(None)?);
        command.arg("--preserve-numeric-ids");
        // Disassemblers state the version in a comment, which spirv-as ignores.
        let stated =
            self.text.lines().take(8).find_map(|line| line.trim().strip_prefix("; Version: 1."));
        if !self.has_flag("--target-env")
            && let Some(minor @ ("0" | "1" | "2" | "3" | "4" | "5" | "6")) = stated
        {
            command.args(["--target-env", &format!("spv1.{minor}")]);
        }
        Ok(command)
    }

    fn glslang(&self, language: Language) -> Result<Command, OpenError> {
        let mut command = Command::new(tools::GLSLANG.find(None)?);
        command.args(["-V", "-Od"]);
        if !self.has_flag("--target-env") {
            command.args(["--target-env", self.target_env()]);
        }
        if !self.has_flag("-S") {
            let extension = if language == Language::Hlsl { "hlsl" } else { "glsl" };
            command.args(["-S", self.stage(extension, "-S frag")?.0]);
        }
        if language == Language::Hlsl {
            command.args(["-D", "--auto-map-bindings", "--auto-map-locations"]);
            if !self.has_flag("-e") {
                command.args(["-e", "main"]);
            }
            if self.shifts_registers {
                for (_, kind, first) in SHIFTS {
                    command.args([&format!("--shift-{kind}-binding"), first, "--hlsl-iomap"]);
                }
            }
        } else if self
            .text
            .lines()
            .any(|line| line.replace([' ', '\t'], "").starts_with("#include"))
            && !["GL_GOOGLE_include_directive", "GL_ARB_shading_language_include"]
                .iter()
                .any(|it| self.text.contains(it))
        {
            // glslc and engines have it on, so their shaders do not ask for it.
            command.arg("-P#extension GL_GOOGLE_include_directive : enable");
        }
        Ok(command)
    }

    fn dxc(&self, program: &Path) -> Result<Command, OpenError> {
        let mut command = Command::new(program);
        // `-fcgl` stops before legalisation, which would inline every function.
        command.args(["-spirv", "-fcgl"]);
        self.add_shifts(&mut command);
        // Its own default of 1.0 has no wave operations.
        if !self.has_flag("-fspv-target-env") {
            command.arg(format!("-fspv-target-env={}", self.target_env()));
        }
        if !self.has_flag("-T") {
            command.args(["-T", self.stage("hlsl", "-T ps_6_0")?.1]);
        }
        Ok(command)
    }

    fn slangc(&self) -> Result<Command, OpenError> {
        let mut command = Command::new(tools::SLANGC.find(None)?);
        command.args(["-target", "spirv", "-fvk-use-entrypoint-name", "-lang", "slang"]);
        if !self.has_flag("-O") {
            command.arg("-O0");
        }
        if self.is_for_vulkan_1_1 && !self.has_flag("-profile") {
            command.args(["-profile", "spirv_1_3"]);
        }
        self.add_shifts(&mut command);
        // Without one, it compiles the functions that say `[shader(...)]`.
        if !self.has_flag("-entry") && !self.text.contains("[shader(") {
            command.args(["-entry", "main"]);
            if !self.has_flag("-stage") {
                command.args(["-stage", self.stage("slang", "-entry main -stage fragment")?.2]);
            }
        }
        Ok(command)
    }

    fn has_triple(&self) -> bool {
        self.has_flag("-mtriple") || self.has_flag("--mtriple")
    }

    fn llc(&self) -> Result<Command, OpenError> {
        let mut command = Command::new(tools::LLC.find(None)?);
        command.arg("-filetype=obj");
        if !self.has_flag("-O") {
            command.arg("-O0");
        }
        let is_bitcode = self.text.starts_with("BC");
        if !is_bitcode && !self.text.contains("target triple = \"spirv") && !self.has_triple() {
            let is_narrow = self.text.contains("target triple = \"spir-");
            command.arg(if is_narrow {
                "-mtriple=spirv32-unknown-unknown"
            } else {
                "-mtriple=spirv64-unknown-unknown"
            });
        }
        Ok(command)
    }
}

/// The SPIR-V target to use, if llc has complained of one of Clang's two SPIR targets.
fn spirv_triple_for(complaint: &str) -> Option<&'static str> {
    let target = complaint.split_once("target for '")?.1.split(['-', '\'']).next()?;
    match target {
        "spir" => Some("spirv32-unknown-unknown"),
        "spir64" => Some("spirv64-unknown-unknown"),
        _ => None,
    }
}

/// The path as typed, since debug info records it, unless it would read as a flag.
fn path_argument(path: &Path) -> PathBuf {
    let is_flag = matches!(path.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
    if is_flag { Path::new(".").join(path) } else { path.to_owned() }
}
