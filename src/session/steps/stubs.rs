//! The steps that replace a function's body, or hide its result.

use super::arguments::{
    FUNCTIONS, IDS, Syntax, label_functions, read_functions, write_functions, write_mapping,
};
use super::kind::{About, Effect, StepKind};
use crate::ir::Id;
use crate::passes::{Stub, StubValue};
use crate::session::Selector;
use crate::session::syntax::located::{Fault, Located};

/// Some functions, and the body that they get.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Stubs {
    pub functions: Vec<Selector>,
    pub stub: Stub,
}

pub const NOP: StepKind<Stubs> = StepKind {
    about: About {
        name: "nop",
        summary: "Make functions return zero at once",
        example: "nop: [noise, \"fbm*\"]",
        effect: Effect::ChangesResults,
    },
    syntax: STUBS,
    apply: |stubs, input| input.targets().nop(&stubs.functions, stubs.stub),
};

pub const NOP_CALLS: StepKind<Vec<Id>> = StepKind {
    about: About {
        name: "nop-calls",
        summary: "Make single calls return zero at once",
        example: "nop-calls: [\"%52\"]",
        effect: Effect::ChangesResults,
    },
    syntax: IDS,
    apply: |calls, input| input.targets().nop_calls(calls),
};

pub const DEFINE_IMPORTS: StepKind<Stubs> = StepKind {
    about: About {
        name: "define-imports",
        summary: "Give imported functions a stub's body",
        example: "define-imports: weight",
        effect: Effect::ChangesResults,
    },
    syntax: STUBS,
    apply: |stubs, input| input.targets().define_imports(&stubs.functions, stubs.stub),
};

pub const HIDE_RESULT: StepKind<Vec<Selector>> = StepKind {
    about: About {
        name: "hide-result",
        summary: "Hide what a function returns from an optimiser",
        example: "hide-result: wrap",
        effect: Effect::KeepsResults,
    },
    syntax: FUNCTIONS,
    apply: |functions, input| input.targets().hide_result(functions),
};

const STUBS: Syntax<Stubs> =
    Syntax { names_functions: |_| true, ..Syntax::new(read, write, label) };

fn read(step: &str, argument: &Located) -> Result<Stubs, Fault> {
    let mut stub = Stub::default();
    if !argument.is_mapping() {
        return Ok(Stubs { functions: read_functions(argument)?, stub });
    }
    let [functions, zero_outputs, value] =
        argument.values(step, ["functions", "zero_outputs", "value"], 1)?;
    if !zero_outputs.is_absent() {
        stub.zero_outputs = zero_outputs.flag()?;
    }
    if !value.is_absent() {
        stub.value = value.parse("a number that a double can hold, such as 3 or 0.5")?;
    }
    Ok(Stubs { functions: read_functions(&functions)?, stub })
}

fn write(Stubs { functions, stub }: &Stubs) -> Option<String> {
    if *stub == Stub::default() {
        return Some(write_functions(functions));
    }
    Some(write_mapping([
        ("functions", Some(write_functions(functions))),
        ("zero_outputs", stub.zero_outputs.then(|| "true".to_owned())),
        ("value", (stub.value != StubValue::ZERO).then(|| stub.value.to_string())),
    ]))
}

fn label(Stubs { functions, stub }: &Stubs) -> String {
    let names = label_functions(functions);
    if stub.value == StubValue::ZERO { names } else { format!("{names} = {}", stub.value) }
}
