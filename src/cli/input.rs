//! Flags that several commands share.

use std::path::Path;

use crate::ir::Module;
use crate::session::source;

/// Several flags given as one argument, split as a shell would.
#[derive(Clone, Debug, Default)]
pub struct Flags(pub Vec<String>);

impl std::str::FromStr for Flags {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        shlex::split(text).map(Self).ok_or("a quote is not closed")
    }
}

pub fn flatten(flags: &[Flags]) -> Vec<String> {
    flags.iter().flat_map(|flags| flags.0.clone()).collect()
}

#[derive(clap::Args, Clone, Default)]
pub struct SourceFlags {
    /// Extra flags for the compiler, when the input is GLSL, HLSL, LLVM IR or assembly
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    compiler_flags: Vec<Flags>,
}

impl SourceFlags {
    pub fn open(&self, path: &Path) -> anyhow::Result<Module> {
        Ok(source::open(path, &flatten(&self.compiler_flags))?)
    }
}
