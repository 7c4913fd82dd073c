//! Reads a list of steps.

use super::located::{FUNCTIONS, Fault, Located, find_pass, selectors};
use super::yaml::Node;
use super::{Entry, Place, Request, code_edits, workarounds};
use crate::host::wording::nearest;
use crate::ir::Id;
use crate::passes::Stub;
use crate::session::spirv_opt::normalize_flags;
use crate::session::{CATALOG, InlineTarget, PassInfo, Selector, Step};

/// Wraps a step that is kept in the list but does not run.
pub const OFF: &str = "skip";

pub fn read_list(list: &Located) -> Result<Vec<Entry<Request>>, Fault> {
    list.items().iter().filter(|item| *item.node != Node::Null).map(read_entry).collect()
}

pub fn read_pipeline(list: &Located) -> Result<Vec<Entry<Request>>, Fault> {
    for item in list.items().iter().filter(|item| *item.node != Node::Null) {
        if let Request::Step(step) = read_entry(item)?.step
            && step.changes_behaviour()
        {
            return item.fault(format!(
                "`{}` changes what a shader computes, so it cannot be on trial in `pipeline`; move \
                 it to `steps`",
                step.key()
            ));
        }
    }
    read_list(list)
}

fn read_entry(item: &Located) -> Result<Entry<Request>, Fault> {
    let (name, argument) = match item.node {
        Node::Text(name) => (name, Located { node: &Node::Null, path: item.path.clone() }),
        Node::Map(entries) => match entries.as_slice() {
            [(name, argument)] => (name, item.child(0, argument)),
            _ => {
                return item.fault(
                    "a step has one name; start each step with `- `, and indent a step's own keys \
                     further than its name",
                );
            }
        },
        _ => return item.fault("expected a step, such as `- inline-all` or `- nop: noise`"),
    };
    if name.eq_ignore_ascii_case(OFF) {
        return Ok(Entry { is_on: false, ..read_entry(&argument)? });
    }
    let Some(pass) = find_pass(name) else { return item.fault(unknown_step(name)) };
    Ok(Entry {
        step: read_request(pass, &argument)?,
        is_on: true,
        place: Place::Path(item.path.clone()),
    })
}

fn unknown_step(name: &str) -> String {
    let hint = match name
        .split_once([':', '=', ' '])
        .and_then(|(head, rest)| Some((find_pass(head)?, rest)))
    {
        Some((pass, rest)) if pass.bare.is_none() => {
            format!("write `{}: {}`, with a colon and a space", pass.name, rest.trim())
        }
        _ if name.starts_with('-') => format!("for spirv-opt's flags write `spirv-opt: {name}`"),
        _ => format!(
            "did you mean `{}`? `spvsect passes` lists them",
            nearest(name, CATALOG.iter().map(|pass| pass.name), 1).concat()
        ),
    };
    format!("there is no step `{name}`; {hint}")
}

fn read_request(pass: &PassInfo, argument: &Located) -> Result<Request, Fault> {
    let is_absent = match argument.node {
        Node::Null => true,
        Node::Map(entries) => entries.is_empty(),
        Node::Text(text) => pass.bare.is_some() && text.eq_ignore_ascii_case("true"),
        Node::List(_) => false,
    };
    Ok(Request::Step(match (pass.name, &pass.bare) {
        (_, Some(step)) if is_absent => step.clone(),
        (name, None) if is_absent => {
            return argument.fault(format!("`{name}` needs an argument, as in `{}`", pass.example));
        }
        (_, Some(Step::Workaround { kind, .. })) => workarounds::read(*kind, argument)?,
        ("driver", _) => workarounds::read_driver(argument)?,
        ("nop", _) => {
            read_stub("`nop`", argument).map(|(functions, stub)| Step::Nop { functions, stub })?
        }
        ("define-imports", _) => {
            let (functions, stub) = read_stub("`define-imports`", argument)?;
            Step::DefineImports { functions, stub }
        }
        ("nop-calls", _) => {
            Step::NopCalls(argument.items().iter().map(read_call).collect::<Result<_, _>>()?)
        }
        ("hide-result", _) => Step::HideResult(selectors(argument)?),
        ("replace", _) => Step::Replace(argument.text("the path of a module")?.into()),
        ("show-value", _) => Step::ShowValue(argument.id("a value's id")?),
        ("edit", _) => Step::Edit(argument.text("the path of a function's assembly")?.into()),
        ("graft", _) => read_graft(argument)?,
        ("inline", _) => Step::Inline(read_inline(argument)?),
        ("dont-inline", _) => Step::DontInline(selectors(argument)?),
        ("finalize-linkage", _) => {
            let fields = argument.fields("`finalize-linkage`", &["keep"])?;
            let keep = fields
                .iter()
                .flat_map(|(_, names)| names.items())
                .map(|name| name.text(FUNCTIONS).map(Selector::new));
            Step::FinalizeLinkage { keep: keep.collect::<Result<_, _>>()? }
        }
        ("command", _) => Step::Command(
            argument.text("a shell line; quote it if it starts with a brace")?.to_owned(),
        ),
        ("spirv-opt", _) => return read_flags(argument).map(Request::SpirvOpt),
        (name, _) => match code_edits::read(name, argument)? {
            Some(edit) => Step::Code(edit),
            None => {
                return argument
                    .fault(format!("`{name}` takes no argument; write just `- {name}`"));
            }
        },
    }))
}

fn read_stub(step: &str, argument: &Located) -> Result<(Vec<Selector>, Stub), Fault> {
    if !matches!(argument.node, Node::Map(_)) {
        return Ok((selectors(argument)?, Stub::default()));
    }
    let (mut functions, mut stub) = (Vec::new(), Stub::default());
    for (key, value) in argument.fields(step, &["functions", "zero_outputs", "value"])? {
        match key {
            "functions" => functions = selectors(&value)?,
            "value" => {
                stub.value = value.parse("a number that a double can hold, such as 3 or 0.5")?
            }
            _ => stub.zero_outputs = value.flag()?,
        }
    }
    if functions.is_empty() {
        argument.fault(format!("{step} needs `functions`"))
    } else {
        Ok((functions, stub))
    }
}

fn read_graft(argument: &Located) -> Result<Step, Fault> {
    let (mut from, mut functions) = (None, None);
    for (key, value) in argument.fields("`graft`", &["from", "functions"])? {
        match key {
            "from" => from = Some(value.text("the path of a module")?.into()),
            _ => functions = Some(selectors(&value)?),
        }
    }
    let step = from.zip(functions).map(|(from, functions)| Step::Graft { from, functions });
    step.map_or_else(|| argument.fault("`graft` needs `from` and `functions`"), Ok)
}

fn read_call(value: &Located) -> Result<Id, Fault> {
    value.id("a call's id")
}

fn read_inline(argument: &Located) -> Result<InlineTarget, Fault> {
    if !matches!(argument.node, Node::Map(_)) {
        return Ok(InlineTarget { callees: selectors(argument)?, ..InlineTarget::default() });
    }
    let mut target = InlineTarget::default();
    for (key, value) in argument.fields("`inline`", &["callee", "caller", "site", "call"])? {
        match key {
            "callee" => target.callees = selectors(&value)?,
            "caller" => {
                target.caller = Some(Selector::new(value.text("one function's name, glob or id")?))
            }
            "site" => {
                target.site = Some(
                    value
                        .parse::<std::num::NonZeroUsize>("a site's number; sites count from 1")?
                        .get(),
                )
            }
            _ => target.call = Some(read_call(&value)?),
        }
    }
    if target.callees.is_empty() {
        if target.call.is_none() && target.caller.is_none() {
            return argument.fault("`inline` needs a `callee`, a `caller` or a `call`");
        }
        target.callees.push(Selector::everything());
    }
    Ok(target)
}

fn read_flags(argument: &Located) -> Result<Vec<String>, Fault> {
    let mut words = Vec::new();
    for line in argument.texts("spirv-opt's flags, such as -O")? {
        words.extend(
            shlex::split(line).map_or_else(|| argument.fault("a quote is not closed"), Ok)?,
        );
    }
    normalize_flags(&words).or_else(|message| argument.fault(message))
}
