//! The steps that there are, for `spvsect passes`, the pass picker and the options reader.

use super::Step;

#[derive(serde::Serialize)]
pub struct PassInfo {
    pub name: &'static str,
    pub summary: &'static str,
    pub example: &'static str,
    /// The step, if it needs no argument.
    #[serde(skip)]
    pub bare: Option<Step>,
}

const fn pass(
    name: &'static str,
    summary: &'static str,
    example: &'static str,
    bare: Option<Step>,
) -> PassInfo {
    PassInfo { name, summary, example, bare }
}

pub static CATALOG: [PassInfo; 16] = [
    pass("nop", "Make functions return zero at once", "nop: [noise, \"fbm*\"]", None),
    pass(
        "inline",
        "Inline every call of a function, or one call",
        "inline: {callee: wrap, caller: main, site: 2}",
        None,
    ),
    pass(
        "inline-all",
        "Inline every call that an entry point or export reaches",
        "inline-all",
        Some(Step::InlineAll),
    ),
    pass(
        "inline-opaque",
        "Inline the calls that pass or return images and samplers",
        "inline-opaque",
        Some(Step::InlineOpaque),
    ),
    pass(
        "dont-inline",
        "Mark functions DontInline, to keep them out of line",
        "dont-inline: tap",
        None,
    ),
    pass(
        "finalize-linkage",
        "Leave only entry points and kept exports visible",
        "finalize-linkage: {keep: [tonemap]}",
        Some(Step::FinalizeLinkage { keep: Vec::new() }),
    ),
    pass(
        "fix-call-args",
        "Make pointer arguments legal, by a temporary or by inlining",
        "fix-call-args",
        Some(Step::FixCallArgs),
    ),
    pass(
        "hoist-variables",
        "Move variables to the entry block; drop stack saves",
        "hoist-variables",
        Some(Step::HoistVariables),
    ),
    pass(
        "remove-dead-functions",
        "Remove functions that nothing reaches",
        "remove-dead-functions",
        Some(Step::RemoveDeadFunctions),
    ),
    pass(
        "remove-unused-globals",
        "Remove unused types, constants and private variables",
        "remove-unused-globals",
        Some(Step::RemoveUnusedGlobals),
    ),
    pass("nop-calls", "Make single calls return zero at once", "nop-calls: [\"%52\"]", None),
    pass("define-imports", "Give imported functions a stub's body", "define-imports: weight", None),
    pass(
        "hide-result",
        "Hide what a function returns from an optimiser",
        "hide-result: wrap",
        None,
    ),
    pass(
        "graft",
        "Take functions from another build",
        "graft: {from: good.spv, functions: [tonemap]}",
        None,
    ),
    pass("spirv-opt", "Run passes of your spirv-opt, one step each", "spirv-opt: -O", None),
    pass(
        "command",
        "Run any SPIR-V to SPIR-V tool, once you allow it",
        "command: my-tool {input} -o {output}",
        None,
    ),
];
