//! The steps that there are, for `spvsect passes`, the pass picker and the options reader.

use super::Step;
use crate::passes::code::CodeEdit;
use crate::passes::workarounds::Workaround;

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

const fn workaround(kind: Workaround, summary: &'static str, example: &'static str) -> PassInfo {
    pass(kind.key(), summary, example, Some(Step::everywhere(kind)))
}

pub static CATALOG: [PassInfo; 48] = [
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
    workaround(Workaround::ZeroVariables, "Start unset variables at zero", "zero-variables"),
    workaround(
        Workaround::ClampIndices,
        "Keep dynamic indices inside their arrays",
        "clamp-indices: {functions: toneMap}",
    ),
    workaround(
        Workaround::AddBarriers,
        "Put a barrier after each access to shared memory",
        "add-barriers",
    ),
    workaround(Workaround::NonUniform, "Mark descriptor indices NonUniform", "non-uniform"),
    workaround(
        Workaround::NoContraction,
        "Forbid fusing and reordering arithmetic",
        "no-contraction: {ids: [\"%52\"]}",
    ),
    workaround(Workaround::InvariantPosition, "Mark the position Invariant", "invariant-position"),
    workaround(
        Workaround::FullPrecision,
        "Compute mediump values and halves with 32 bits",
        "full-precision",
    ),
    workaround(Workaround::FlushNans, "Turn the NaNs of arithmetic into zeros", "flush-nans"),
    pass(
        "driver",
        "Set the subgroup size, stop optimising, or serialise",
        "driver: {subgroup-size: 32, optimization: false, serialize: true}",
        None,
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
    pass(
        "set-value",
        "Give the later uses of a value a constant",
        "set-value: {id: \"%52\", value: [1, 0, 0.5]}",
        None,
    ),
    pass(
        "force-branch",
        "Make a block always branch one way",
        "force-branch: {block: \"%40\", to: \"%44\"}",
        None,
    ),
    pass("return-at", "Leave a function before an instruction", "return-at: \"%61\"", None),
    pass(
        "strip-debug",
        "Remove names, lines, paths and source text",
        "strip-debug: {keep: [names, lines]}",
        Some(Step::Code(CodeEdit::StripDebug { keep: Vec::new() })),
    ),
    pass(
        "tidy",
        "Remove all that no output depends on",
        "tidy: {keep: [interface]}",
        Some(Step::Code(CodeEdit::Tidy { keeps_interface: false, keep: Vec::new() })),
    ),
    pass(
        "replace-value",
        "Give the uses of a value an earlier one",
        "replace-value: {id: \"%52\", with: \"%48\"}",
        None,
    ),
    pass(
        "load-value",
        "Read a value from a new uniform buffer",
        "load-value: {id: \"%52\", binding: 3}",
        None,
    ),
    pass(
        "output-value",
        "Send a value straight to an output",
        "output-value: {id: \"%52\", store: \"%90+1\"}",
        None,
    ),
    pass("keep-outputs", "Remove every other store to an output", "keep-outputs: \"%90+1\"", None),
    pass(
        "remove-code",
        "Remove stores, calls and other instructions",
        "remove-code: [\"%90+1\", \"%95\"]",
        None,
    ),
    pass(
        "remove-operands",
        "Remove an instruction's optional operands",
        "remove-operands: \"%52\"",
        None,
    ),
    pass("run-once", "Make a loop run its body once", "run-once: \"%40\"", None),
    pass(
        "promote-variables",
        "Turn variables into plain values",
        "promote-variables: [\"%12\"]",
        Some(Step::Code(CodeEdit::PromoteVariables(Vec::new()))),
    ),
    pass(
        "inline-in-place",
        "Move a function to its only call, ids and all",
        "inline-in-place: \"%8\"",
        None,
    ),
    pass(
        "remove-parameters",
        "Remove unused parameters and results",
        "remove-parameters",
        Some(Step::Code(CodeEdit::RemoveParameters)),
    ),
    pass(
        "shorten-branches",
        "Take the same paths through fewer blocks",
        "shorten-branches",
        Some(Step::Code(CodeEdit::ShortenBranches)),
    ),
    pass(
        "remove-members",
        "Remove the unused parts of structures or arrays",
        "remove-members: \"%20\"",
        None,
    ),
    pass(
        "narrow-vectors",
        "Keep only some components of vector types",
        "narrow-vectors: {types: \"%7\", components: [0, 1]}",
        None,
    ),
    pass(
        "remove-declarations",
        "Remove capabilities, decorations and the like",
        "remove-declarations: {capabilities: Int64}",
        None,
    ),
    pass(
        "set-workgroup-size",
        "Change the size of a workgroup",
        "set-workgroup-size: [1, 1, 1]",
        None,
    ),
    pass("replace", "Go on with another build of the module", "replace: bad.spv", None),
    pass("show-value", "Send a value to the first colour output", "show-value: \"%52\"", None),
    pass("edit", "Replace a function by one written by hand", "edit: tonemap.spvasm", None),
    pass("spirv-opt", "Run passes of your spirv-opt, one step each", "spirv-opt: -O", None),
    pass(
        "command",
        "Run any SPIR-V to SPIR-V tool, once you allow it",
        "command: my-tool {input} -o {output}",
        None,
    ),
];
