//! The steps that run an outside tool.

use super::arguments::Syntax;
use super::kind::{About, Effect, Input, StepKind};
use crate::ir::Module;
use crate::passes::{Note, Outcome};
use crate::session::syntax::yaml::scalar;
use crate::session::{OptPass, StepError};

/// One flag such as `-O` stands for many of these steps, and only spirv-opt knows which. So an
/// options file reads and writes whole runs of them by itself, and does not use this syntax.
pub const SPIRV_OPT: StepKind<OptPass> = StepKind {
    about: About {
        name: "spirv-opt",
        summary: "Run passes of your spirv-opt, one step each",
        example: "spirv-opt: -O",
        effect: Effect::KeepsResults,
    },
    syntax: Syntax::new(
        |_, flags| flags.fault("spirv-opt's flags must be expanded into passes first"),
        |_| None,
        |pass| if pass.is_rest() { " (the rest)".to_owned() } else { String::new() },
    ),
    apply: |pass, input| optimize(&[pass], input),
};

pub const COMMAND: StepKind<String> = StepKind {
    about: About {
        name: "command",
        summary: "Run any SPIR-V to SPIR-V tool, once you allow it",
        example: "command: my-tool {input} -o {output}",
        effect: Effect::Renumbers,
    },
    syntax: Syntax::new(
        |_, line| Ok(line.text("a shell line; quote it if it starts with a brace")?.to_owned()),
        |line| Some(scalar(line)),
        |line| format!(" {line}"),
    ),
    apply: |line, input| input.tools.run_command(line, input.module).map(with_warnings),
};

/// Runs some passes in one process of spirv-opt.
pub fn optimize(passes: &[&OptPass], input: Input) -> Result<Outcome, StepError> {
    input.tools.optimize(passes, input.module).map(with_warnings)
}

fn with_warnings((module, printed): (Module, String)) -> Outcome {
    Outcome { module, notes: printed.lines().map(Note::warning).collect() }
}
