//! The steps that take code from another file.

use std::path::PathBuf;
use std::sync::Arc;

use super::arguments::{
    FILE, Syntax, file_name, label_functions, read_functions, read_path, write_functions,
    write_mapping, write_path,
};
use super::kind::{About, Effect, StepKind};
use crate::passes::Outcome;
use crate::session::syntax::located::{Fault, Located};
use crate::session::{Selector, StepError, function_text, source};

/// Some functions, and the other build of the module that their code comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Graft {
    pub from: PathBuf,
    pub functions: Vec<Selector>,
}

pub const GRAFT: StepKind<Graft> = StepKind {
    about: About {
        name: "graft",
        summary: "Take functions from another build",
        example: "graft: {from: good.spv, functions: [tonemap]}",
        effect: Effect::Renumbers,
    },
    syntax: Syntax {
        names_functions: |_| true,
        ..Syntax::new(read_graft, write_graft, label_graft)
    },
    apply: |graft, input| input.targets().graft(&graft.from, &graft.functions),
};

pub const REPLACE: StepKind<PathBuf> = StepKind {
    about: About {
        name: "replace",
        summary: "Go on with another build of the module",
        example: "replace: bad.spv",
        effect: Effect::Renumbers,
    },
    syntax: FILE,
    apply: |file, _| {
        let module = source::open(file, &[]).map_err(|error| StepError::Host(Arc::new(error)))?;
        Ok(Outcome { module, notes: Vec::new() })
    },
};

pub const EDIT: StepKind<PathBuf> = StepKind {
    about: About {
        name: "edit",
        summary: "Replace a function by one written by hand",
        example: "edit: tonemap.spvasm",
        effect: Effect::ChangesResults,
    },
    syntax: FILE,
    apply: |file, input| function_text::apply_file(input.module, file, input.tools),
};

fn read_graft(step: &str, argument: &Located) -> Result<Graft, Fault> {
    let [from, functions] = argument.values(step, ["from", "functions"], 2)?;
    Ok(Graft { from: read_path(&from)?, functions: read_functions(&functions)? })
}

fn write_graft(Graft { from, functions }: &Graft) -> Option<String> {
    Some(write_mapping([
        ("from", Some(write_path(from))),
        ("functions", Some(write_functions(functions))),
    ]))
}

fn label_graft(Graft { from, functions }: &Graft) -> String {
    format!("{} from {}", label_functions(functions), file_name(from))
}
