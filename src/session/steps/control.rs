//! The edits that remove code, or change which code runs.

use super::arguments::{
    ID, IDS, INSTRUCTION, INSTRUCTIONS, NO_ARGUMENT, Syntax, label_pairs, read_pairs, write_pairs,
};
use super::kind::{About, EditKind, Effect};
use crate::ir::Id;
use crate::passes::code::{CodeRef, branches, calls, removal, rewrite, shortcuts};

/// Each pair is a block, and the successor that it now always takes.
pub const FORCE_BRANCH: EditKind<Vec<(Id, Id)>> = EditKind {
    about: About {
        name: "force-branch",
        summary: "Make a block always branch one way",
        example: "force-branch: {block: \"%40\", to: \"%44\"}",
        effect: Effect::ChangesResults,
    },
    syntax: Syntax::new(
        |step, list| read_pairs(step, list, ["block", "to"]),
        |pairs| Some(write_pairs(pairs, ["block", "to"])),
        |pairs| label_pairs(pairs),
    ),
    apply: |pairs, module| rewrite(module, |code| branches::force(code, pairs)),
};

pub const RUN_ONCE: EditKind<Vec<Id>> = EditKind {
    about: About {
        name: "run-once",
        summary: "Make a loop run its body once",
        example: "run-once: \"%40\"",
        effect: Effect::ChangesResults,
    },
    syntax: IDS,
    apply: |headers, module| rewrite(module, |code| branches::run_once(code, headers)),
};

pub const RETURN_AT: EditKind<CodeRef> = EditKind {
    about: About {
        name: "return-at",
        summary: "Leave a function before an instruction",
        example: "return-at: \"%61\"",
        effect: Effect::ChangesResults,
    },
    syntax: INSTRUCTION,
    apply: |&target, module| rewrite(module, |code| branches::return_at(code, target)),
};

pub const REMOVE_CODE: EditKind<Vec<CodeRef>> = EditKind {
    about: About {
        name: "remove-code",
        summary: "Remove stores, calls and other instructions",
        example: "remove-code: [\"%90+1\", \"%95\"]",
        effect: Effect::ChangesResults,
    },
    syntax: INSTRUCTIONS,
    apply: |targets, module| rewrite(module, |code| removal::remove_code(code, targets)),
};

pub const KEEP_OUTPUTS: EditKind<Vec<CodeRef>> = EditKind {
    about: About {
        name: "keep-outputs",
        summary: "Remove every other store to an output",
        example: "keep-outputs: \"%90+1\"",
        effect: Effect::ChangesResults,
    },
    syntax: INSTRUCTIONS,
    apply: |kept, module| rewrite(module, |code| removal::keep_outputs(code, kept)),
};

pub const REMOVE_OPERANDS: EditKind<Vec<CodeRef>> = EditKind {
    about: About {
        name: "remove-operands",
        summary: "Remove an instruction's optional operands",
        example: "remove-operands: \"%52\"",
        effect: Effect::ChangesResults,
    },
    syntax: INSTRUCTIONS,
    apply: |targets, module| rewrite(module, |code| removal::remove_operands(code, targets)),
};

pub const INLINE_IN_PLACE: EditKind<Id> = EditKind {
    about: About {
        name: "inline-in-place",
        summary: "Move a function to its only call, ids and all",
        example: "inline-in-place: \"%8\"",
        effect: Effect::KeepsResults,
    },
    syntax: ID,
    apply: |&function, module| rewrite(module, |code| calls::inline_in_place(code, function)),
};

pub const REMOVE_PARAMETERS: EditKind<()> = EditKind {
    about: About {
        name: "remove-parameters",
        summary: "Remove unused parameters and results",
        example: "remove-parameters",
        effect: Effect::KeepsResults,
    },
    syntax: NO_ARGUMENT,
    apply: |(), module| {
        rewrite(module, |code| {
            calls::remove_parameters(code);
            Ok(())
        })
    },
};

pub const SHORTEN_BRANCHES: EditKind<()> = EditKind {
    about: About {
        name: "shorten-branches",
        summary: "Take the same paths through fewer blocks",
        example: "shorten-branches",
        effect: Effect::KeepsResults,
    },
    syntax: NO_ARGUMENT,
    apply: |(), module| rewrite(module, shortcuts::shorten_branches),
};
