//! The steps that make a module legal, or remove what it does not use.

use super::arguments::{
    EXPECTED_FUNCTIONS, Keep, NO_ARGUMENT, Syntax, label_functions, write_functions, write_mapping,
};
use super::kind::{About, Effect, StepKind};
use crate::passes;
use crate::session::Selector;
use crate::session::syntax::located::{Fault, Located};

pub const FINALIZE_LINKAGE: StepKind<Keep<Selector>> = StepKind {
    about: About {
        name: "finalize-linkage",
        summary: "Leave only entry points and kept exports visible",
        example: "finalize-linkage: {keep: [tonemap]}",
        effect: Effect::KeepsResults,
    },
    syntax: Syntax {
        read: read_exports,
        write: write_exports,
        label: label_exports,
        absent: || Some(Keep(Vec::new())),
        names_functions: |Keep(exports)| !exports.is_empty(),
    },
    apply: |Keep(exports), input| input.targets().finalize_linkage(exports),
};

pub const FIX_CALL_ARGS: StepKind<()> = StepKind {
    about: About {
        name: "fix-call-args",
        summary: "Make pointer arguments legal, by a temporary or by inlining",
        example: "fix-call-args",
        effect: Effect::KeepsResults,
    },
    syntax: NO_ARGUMENT,
    apply: |(), input| Ok(passes::fix_call_args(input.module)?),
};

pub const HOIST_VARIABLES: StepKind<()> = StepKind {
    about: About {
        name: "hoist-variables",
        summary: "Move variables to the entry block; drop stack saves",
        example: "hoist-variables",
        effect: Effect::KeepsResults,
    },
    syntax: NO_ARGUMENT,
    apply: |(), input| Ok(passes::hoist_variables(input.module)?),
};

pub const REMOVE_DEAD_FUNCTIONS: StepKind<()> = StepKind {
    about: About {
        name: "remove-dead-functions",
        summary: "Remove functions that nothing reaches",
        example: "remove-dead-functions",
        effect: Effect::KeepsResults,
    },
    syntax: NO_ARGUMENT,
    apply: |(), input| Ok(passes::remove_dead_functions(input.module)?),
};

pub const REMOVE_UNUSED_GLOBALS: StepKind<()> = StepKind {
    about: About {
        name: "remove-unused-globals",
        summary: "Remove unused types, constants and private variables",
        example: "remove-unused-globals",
        effect: Effect::KeepsResults,
    },
    syntax: NO_ARGUMENT,
    apply: |(), input| Ok(passes::remove_unused_globals(input.module)?),
};

fn read_exports(step: &str, argument: &Located) -> Result<Keep<Selector>, Fault> {
    let [keep] = argument.values(step, ["keep"], 0)?;
    Ok(Keep(keep.each(|name| name.text(EXPECTED_FUNCTIONS).map(Selector::new))?))
}

fn write_exports(Keep(exports): &Keep<Selector>) -> Option<String> {
    if exports.is_empty() {
        return None;
    }
    Some(write_mapping([("keep", Some(write_functions(exports)))]))
}

fn label_exports(Keep(exports): &Keep<Selector>) -> String {
    if exports.is_empty() { String::new() } else { format!(", keep{}", label_functions(exports)) }
}
