//! Opens a binary, or compiles a source file with the user's own compilers.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::host::files::{self, FileError};
use crate::host::process::{self, Cancel, ProcessError};
use crate::host::scratch::Scratch;
use crate::host::tools::{self, MissingTool};
use crate::ir::{MODULE_SIZE_LIMIT, Module, ReadError};

const BITCODE: &[u8] = b"BC\xc0\xde";
const COMPILE_TIMEOUT: Duration = Duration::from_secs(600);

/// glslang's name for each stage, which is also its file extension, and DXC's profile.
const STAGES: [(&str, &str); 14] = [
    ("vert", "vs_6_0"),
    ("tesc", "hs_6_0"),
    ("tese", "ds_6_0"),
    ("geom", "gs_6_0"),
    ("frag", "ps_6_0"),
    ("comp", "cs_6_0"),
    ("mesh", "ms_6_5"),
    ("task", "as_6_5"),
    ("rgen", "lib_6_3"),
    ("rint", "lib_6_3"),
    ("rahit", "lib_6_3"),
    ("rchit", "lib_6_3"),
    ("rmiss", "lib_6_3"),
    ("rcall", "lib_6_3"),
];

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error("{}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: ReadError },
    #[error(transparent)]
    MissingTool(#[from] MissingTool),
    #[error(transparent)]
    Process(#[from] ProcessError),
    #[error(
        "{}: the name does not give the shader's stage; rename it like blur.frag.{extension}, or \
         pass --compiler-flags='{example}'",
        path.display()
    )]
    UnknownStage { path: PathBuf, extension: &'static str, example: &'static str },
    #[error("{} does not compile with {}:\n{message}", path.display(), compiler.display())]
    Compile { path: PathBuf, compiler: PathBuf, message: String },
}

#[derive(Clone, Copy, PartialEq)]
enum Language {
    Assembly,
    Glsl,
    Hlsl,
    LlvmIr,
}

fn language_of(path: &Path) -> Option<Language> {
    match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "spvasm" | "spvas" | "spvtxt" => Some(Language::Assembly),
        "hlsl" | "fx" => Some(Language::Hlsl),
        "ll" | "bc" => Some(Language::LlvmIr),
        other => (other == "glsl" || STAGES.iter().any(|(stage, _)| *stage == other))
            .then_some(Language::Glsl),
    }
}

/// A binary is known by its magic number; anything else by its extension.
pub fn open(path: &Path, compiler_flags: &[String]) -> Result<Module, OpenError> {
    let unreadable = |cause| OpenError::Unreadable { path: path.to_owned(), cause };
    let bytes = files::read(path, MODULE_SIZE_LIMIT)?;
    match (Module::from_bytes(&bytes), language_of(path)) {
        (Err(ReadError::NoMagic), Some(language))
        | (Err(ReadError::OtherFormat(..)), Some(language @ Language::LlvmIr)) => {
            let text = files::text_of(&bytes);
            let needs_copy = !bytes.starts_with(BITCODE) && text != String::from_utf8_lossy(&bytes);
            let source = Source { path, text: &text, needs_copy, flags: compiler_flags };
            Module::from_bytes(&source.compile(language)?).map_err(unreadable)
        }
        (result, _) => result.map_err(unreadable),
    }
}

struct Source<'a> {
    path: &'a Path,
    text: &'a str,
    /// Compilers misread a byte-order mark, and do not end a line at a lone carriage return.
    needs_copy: bool,
    flags: &'a [String],
}

impl Source<'_> {
    fn compile(&self, language: Language) -> Result<Vec<u8>, OpenError> {
        let scratch = Scratch::new()?;
        let output = scratch.path().join("module.spv");
        let (mut command, output_flag) = match language {
            Language::Assembly => (self.assembler()?, "-o"),
            Language::LlvmIr => (self.llc()?, "-o"),
            Language::Glsl => (self.glslang(language)?, "-o"),
            // `-S` is glslang's flag, so with it the user has chosen.
            Language::Hlsl => match tools::DXC.find(None).ok().filter(|_| !self.has_flag("-S")) {
                Some(program) => (self.dxc(&program)?, "-Fo"),
                None => (self.glslang(language)?, "-o"),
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
            let message = format!("{}\n(it {})", finished.message(), finished.end);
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
        if matches!(language, Language::Glsl | Language::Hlsl) {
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

    fn stage(&self) -> Option<(&'static str, &'static str)> {
        let name = self.path.file_name()?.to_string_lossy().to_ascii_lowercase();
        let named = name
            .rsplit('.')
            .take(2)
            .find_map(|part| STAGES.into_iter().find(|(stage, _)| *stage == part));
        let is_compute = self.text.contains("[numthreads") || self.text.contains("local_size_x");
        named.or(is_compute.then_some(("comp", "cs_6_0")))
    }

    fn unknown_stage(&self, extension: &'static str, example: &'static str) -> OpenError {
        OpenError::UnknownStage { path: self.path.to_owned(), extension, example }
    }

    fn assembler(&self) -> Result<Command, OpenError> {
        let mut command = Command::new(tools::SPIRV_AS.find(None)?);
        command.arg("--preserve-numeric-ids");
        // Disassemblers state the version in a comment, which spirv-as ignores.
        let stated =
            self.text.lines().take(8).find_map(|line| line.trim().strip_prefix("; Version: 1."));
        if let Some(minor @ ("0" | "1" | "2" | "3" | "4" | "5" | "6")) =
            stated.filter(|_| !self.has_flag("--target-env"))
        {
            command.args(["--target-env", &format!("spv1.{minor}")]);
        }
        Ok(command)
    }

    fn glslang(&self, language: Language) -> Result<Command, OpenError> {
        let mut command = Command::new(tools::GLSLANG.find(None)?);
        command.args(["-V", "-Od"]);
        if !self.has_flag("--target-env") {
            command.args(["--target-env", "vulkan1.2"]);
        }
        if !self.has_flag("-S") {
            let extension = if language == Language::Hlsl { "hlsl" } else { "glsl" };
            command.args([
                "-S",
                self.stage().ok_or_else(|| self.unknown_stage(extension, "-S frag"))?.0,
            ]);
        }
        if language == Language::Hlsl {
            command.args(["-D", "--auto-map-bindings", "--auto-map-locations"]);
            if !self.has_flag("-e") {
                command.args(["-e", "main"]);
            }
        }
        Ok(command)
    }

    fn dxc(&self, program: &Path) -> Result<Command, OpenError> {
        let mut command = Command::new(program);
        // `-fcgl` stops before legalisation, which would inline every function.
        command.args(["-spirv", "-fcgl"]);
        if !self.has_flag("-T") {
            command.args([
                "-T",
                self.stage().ok_or_else(|| self.unknown_stage("hlsl", "-T ps_6_0"))?.1,
            ]);
        }
        Ok(command)
    }

    fn llc(&self) -> Result<Command, OpenError> {
        let mut command = Command::new(tools::LLC.find(None)?);
        command.arg("-filetype=obj");
        if !self.has_flag("-O") {
            command.arg("-O0");
        }
        let is_bitcode = self.text.starts_with("BC");
        if !is_bitcode
            && !self.text.contains("target triple = \"spirv")
            && !self.has_flag("-mtriple")
            && !self.has_flag("--mtriple")
        {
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

/// The path as typed, since debug info records it, unless it would read as a flag.
fn path_argument(path: &Path) -> PathBuf {
    let is_flag = matches!(path.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
    if is_flag { Path::new(".").join(path) } else { path.to_owned() }
}
