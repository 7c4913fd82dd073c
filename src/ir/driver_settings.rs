//! Settings for the driver that travel inside the module that they are for.
//!
//! They are written as `OpSourceExtension`, which means nothing to a driver. The layer and the
//! runner read them back. So a probe, an override folder and a reproducer need no second channel.

use std::fmt;

use super::spirv::Op;
use super::{Editor, Instruction, Module, OutOfIds, string_words};

const PREFIX: &str = "spvsect driver ";

/// What is absent stays as the application has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DriverSettings {
    pub subgroup_size: Option<u32>,
    pub optimization: Option<bool>,
    /// Whether a full barrier stands before and after each command that runs the shader.
    pub serialize: Option<bool>,
}

impl DriverSettings {
    pub const KEYS: [&str; 3] = ["subgroup-size", "optimization", "serialize"];
    pub const SUBGROUP_SIZES: [u32; 8] = [1, 2, 4, 8, 16, 32, 64, 128];

    /// One setting at a time, for a driver whose subgroups have from so many to so many invocations.
    /// Only an application has commands to serialise.
    pub fn worth_trying(sizes: Option<[u32; 2]>, has_commands: bool) -> Vec<Self> {
        let (none, [least, most]) = (Self::default(), sizes.unwrap_or_default());
        let sizes = Self::SUBGROUP_SIZES
            .into_iter()
            .filter(|size| least < most && (least..=most).contains(size));
        let serializing = has_commands.then_some(Self { serialize: Some(true), ..none });
        let unoptimised = Self { optimization: Some(false), ..none };
        let sized = sizes.map(|size| Self { subgroup_size: Some(size), ..none });
        serializing.into_iter().chain([unoptimised]).chain(sized).collect()
    }

    /// A later setting overrides an earlier one.
    pub fn of(module: &Module) -> Self {
        let mut settings = Self::default();
        for mark in module.globals.instructions().iter().filter(|it| it.is(Op::SourceExtension)) {
            let text = mark.string_arg(0).0;
            match text.strip_prefix(PREFIX).and_then(|it| it.split_once(": ")) {
                Some(("subgroup-size", size)) => settings.subgroup_size = size.parse().ok(),
                Some(("optimization", flag)) => settings.optimization = flag.parse().ok(),
                Some(("serialize", flag)) => settings.serialize = flag.parse().ok(),
                _ => {}
            }
        }
        settings
    }

    /// The same for a module that has not been read. Hardly any has settings, and those are not read.
    pub fn in_binary(code: &[u8]) -> Self {
        // A string starts at a word.
        let mut starts = (0..code.len()).step_by(4);
        if !starts.any(|start| code[start..].starts_with(PREFIX.as_bytes())) {
            return Self::default();
        }
        Module::from_bytes(code).map_or_else(|_| Self::default(), |module| Self::of(&module))
    }

    /// Whether an instruction is one of those that hold a setting.
    pub fn is_held_by(instruction: &Instruction) -> bool {
        instruction.is(Op::SourceExtension) && instruction.string_arg(0).0.starts_with(PREFIX)
    }

    /// Each setting that is given, such as `serialize: true`.
    fn entries(self) -> Vec<String> {
        let values = [
            self.subgroup_size.map(|size| size.to_string()),
            self.optimization.map(|flag| flag.to_string()),
            self.serialize.map(|flag| flag.to_string()),
        ];
        let pairs = Self::KEYS.into_iter().zip(values);
        pairs.filter_map(|(key, value)| Some(format!("{key}: {}", value?))).collect()
    }

    pub fn added_to(self, module: &Module) -> Result<Module, OutOfIds> {
        let mut editor = Editor::new(module);
        for entry in self.entries() {
            let text = string_words(&format!("{PREFIX}{entry}"));
            editor.declare(Instruction::new(Op::SourceExtension, &text));
        }
        editor.finish()
    }
}

impl fmt::Display for DriverSettings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.entries().join(", "))
    }
}
