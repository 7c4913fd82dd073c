//! Reads a list of steps.

use super::{Entry, FilePosition, Request};
use crate::host::wording::nearest;
use crate::session::spirv_opt::normalize_flags;
use crate::session::steps::find_pass;
use crate::session::syntax::located::{Fault, Located};
use crate::session::syntax::yaml::Node;
use crate::session::{CATALOG, PassInfo};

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
        Node::Text(name) => (name, item.absent()),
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
        place: FilePosition::Path(item.path.clone()),
    })
}

fn unknown_step(name: &str) -> String {
    let hint = match name
        .split_once([':', '=', ' '])
        .and_then(|(head, rest)| Some((find_pass(head)?, rest)))
    {
        Some((pass, rest)) if pass.bare.is_none() => {
            format!("write `{}: {}`, with a colon and a space", pass.about.name, rest.trim())
        }
        _ if name.starts_with('-') => format!("for spirv-opt's flags write `spirv-opt: {name}`"),
        _ => format!(
            "did you mean `{}`? `spvsect passes` lists them",
            nearest(name, CATALOG.iter().map(|pass| pass.about.name), 1).concat()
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
    let (name, example) = (pass.about.name, pass.about.example);
    match &pass.bare {
        Some(step) if is_absent => Ok(Request::Step(step.clone())),
        None if is_absent => {
            argument.fault(format!("`{name}` needs an argument, as in `{example}`"))
        }
        _ if name == "spirv-opt" => read_flags(argument).map(Request::SpirvOpt),
        _ => (pass.read)(argument).map(Request::Step),
    }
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
