//! What the tests share: running spvsect and the outside tools that judge it.

pub mod checks;
pub mod damage;
pub mod faults;
pub mod grammar;
pub mod material;
pub mod planting;
pub mod programs;
pub mod properties;
pub mod shapes;
pub mod slips;

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use tempfile::TempDir;

pub const SPVSECT: &str = env!("CARGO_BIN_EXE_spvsect");

/// Builds a command from words and paths: `command![SPVSECT, "show", path]`.
#[macro_export]
macro_rules! command {
    ($program:expr $(, $argument:expr)* $(,)?) => {{
        #[allow(unused_mut)]
        let mut command = std::process::Command::new(&$program);
        $(command.arg(&$argument);)*
        command
    }};
}

/// Runs spvsect: `spvsect!["show", path].ok()`.
#[macro_export]
macro_rules! spvsect {
    ($($argument:expr),* $(,)?) => {
        $crate::support::run(&mut $crate::command![$crate::support::SPVSECT $(, $argument)*])
    };
}

#[derive(Debug)]
pub struct Ran {
    command: String,
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}\n{}\n{}", self.command, self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Asserts that standard output or standard error holds some text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} from {}\n{}\n{}",
            self.command,
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

#[track_caller]
pub fn run(command: &mut Command) -> Ran {
    let output = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?}: {error}; tests/run installs the tools"));
    Ran {
        command: format!("{command:?}"),
        status: output.status.code(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

pub fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("{name} is not set; source tests/tools/install"))
}

/// A number that the environment may raise, for a longer run.
pub fn count_from(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |count| count.parse().unwrap())
}

pub fn seeds(default: u64) -> std::ops::Range<u64> {
    0..count_from("SPVSECT_SEEDS", default)
}

pub fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn fixture(path: &str) -> PathBuf {
    in_repository("tests/fixtures").join(path)
}

/// The files of a folder with some extension, sorted. There is at least one.
pub fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let all = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let files: Vec<_> =
        all.filter(|path| path.extension() == Some(OsStr::new(extension))).collect();
    assert!(!files.is_empty(), "no .{extension} in {folder:?}");
    files
}

pub fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

/// A temporary folder. Its name has a space and a quote, which every path must survive.
pub struct Workspace {
    folder: TempDir,
    made: AtomicUsize,
}

impl Workspace {
    pub fn new() -> Self {
        Self { folder: TempDir::with_prefix("it's a test ").unwrap(), made: AtomicUsize::new(0) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A path that no other call returns.
    pub fn fresh(&self, extension: &str) -> PathBuf {
        self.path(&format!("{}.{extension}", self.made.fetch_add(1, Ordering::Relaxed)))
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Compiles GLSL for Vulkan 1.2; `stage` is `comp`, `frag` and so on.
    #[track_caller]
    pub fn compile(&self, stage: &str, glsl: &str, flags: &[&str]) -> PathBuf {
        let (source, binary) = (self.fresh(stage), self.fresh("spv"));
        fs::write(&source, glsl).unwrap();
        run(command!["glslangValidator", "-V", "--target-env", "vulkan1.2", source, "-o", binary]
            .args(flags))
        .ok();
        binary
    }

    #[track_caller]
    pub fn assemble(&self, assembly: &str, environment: &str) -> PathBuf {
        let (source, binary) = (self.fresh("spvasm"), self.fresh("spv"));
        fs::write(&source, assembly).unwrap();
        run(&mut command![
            "spirv-as",
            "--preserve-numeric-ids",
            "--target-env",
            environment,
            source,
            "-o",
            binary
        ])
        .ok();
        binary
    }

    /// Runs a YAML list of steps, which must succeed, and returns the output's path.
    #[track_caller]
    pub fn replay(&self, steps: &str, module: &Path) -> (PathBuf, Ran) {
        let (options, output) = (self.fresh("yaml"), self.fresh("spv"));
        fs::write(&options, format!("steps: {steps}\n")).unwrap();
        let ran = crate::spvsect!["replay", options, module, "-o", output, "--no-validate"].ok();
        (output, ran)
    }

    /// A well-defined compute shader of many functions.
    pub fn generate(&self, functions: usize, seed: u64, flags: &[&str]) -> PathBuf {
        self.compile("comp", &generated_glsl(functions, seed), flags)
    }
}

pub fn generated_glsl(functions: usize, seed: u64) -> String {
    let script = in_repository("tests/tools/gen_large.py");
    run(&mut command!["python3", script, functions.to_string(), seed.to_string()]).ok().stdout
}

pub fn validate(module: &Path, environment: &str) -> Ran {
    run(&mut command!["spirv-val", "--target-env", environment, module])
}

/// The independent runner in `tests/tools`, built on first use.
pub fn vkrun_program() -> &'static Path {
    static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
    PROGRAM.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let (built, program) =
            (folder.join(format!("vkrun.{}", std::process::id())), folder.join("vkrun"));
        run(&mut command![
            "cc",
            "-O1",
            "-o",
            built,
            in_repository("tests/tools/vkrun.c"),
            "-lvulkan"
        ])
        .ok();
        fs::rename(built, &program).unwrap();
        program
    })
}

/// The storage buffer after one dispatch, having started as `word[i] = i`.
#[track_caller]
pub fn vkrun(module: &Path) -> Vec<u32> {
    let output = run(&mut command![vkrun_program(), module]).ok().stdout;
    output.lines().map(|line| u32::from_str_radix(line, 16).unwrap()).collect()
}

/// A row of `traps/INDEX.tsv`.
pub struct Trap {
    pub path: PathBuf,
    /// The buffer after a run, if the module can run.
    pub words: Option<Vec<u32>>,
}

pub fn traps(prefix: &str) -> Vec<Trap> {
    let index = fs::read_to_string(fixture("traps/INDEX.tsv")).unwrap();
    let read = |row: &str| {
        let cells: Vec<_> = row.split('\t').collect();
        let mut words: Vec<u32> = (0..1024).collect();
        for (at, value) in cells[3].split(' ').filter_map(|change| change.split_once('=')) {
            words[at.parse::<usize>().unwrap()] = value.parse().unwrap();
        }
        Trap {
            path: fixture(&format!("traps/{}.spv", cells[0])),
            words: (cells[3] != "-").then_some(words),
        }
    };
    let rows: Vec<_> =
        index.lines().skip(1).filter(|row| row.starts_with(prefix)).map(read).collect();
    assert!(!rows.is_empty(), "no trap starts with {prefix}");
    rows
}

/// A real library of 2,166 functions, from Debian's `libclc-15`.
pub fn libclc() -> PathBuf {
    format!("{}/usr/lib/clc/spirv64-mesa3d-.spv", variable("DEBIAN_ROOT")).into()
}
