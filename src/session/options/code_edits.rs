//! Reads and writes the arguments of the steps that edit inside functions.

use std::str::FromStr;

use super::located::{Fault, Located, find_name};
use super::yaml::{Node, scalar};
use crate::ir::Id;
use crate::passes::code::{CodeEdit, CodeRef, DebugPart, DeclarationKind, Literal};

const INTERFACE: &str = "interface";

fn id(value: &Located) -> Result<Id, Fault> {
    value.id("an id")
}

pub fn code_ref(value: &Located) -> Result<CodeRef, Fault> {
    value.parse("an id such as \"%52\", or \"%52+1\" for the instruction after it")
}

fn each<T>(list: &Located, read: impl Fn(&Located) -> Result<T, Fault>) -> Result<Vec<T>, Fault> {
    list.items().iter().map(read).collect()
}

fn numbers<T: FromStr>(list: &Located) -> Result<Vec<T>, Fault> {
    each(list, |it| it.parse("a whole number"))
}

/// Lists may nest, as the value does.
fn literals(value: &Located) -> Result<Vec<Literal>, Fault> {
    match value.node {
        Node::List(_) => Ok(each(value, literals)?.concat()),
        _ => Ok(vec![value.parse("a number, true or false, or a list of them")?]),
    }
}

/// A mapping's values in the order of `keys`. Only the first `required` must be there.
fn fields<'a, const N: usize>(
    step: &str,
    mapping: &Located<'a>,
    keys: [&'static str; N],
    required: usize,
) -> Result<[Located<'a>; N], Fault> {
    let given = mapping.fields(&format!("`{step}`"), &keys)?;
    let find = |key| given.iter().find(|(it, _)| *it == key).map(|(_, value)| value.clone());
    if let Some(key) = keys[..required].iter().find(|&&key| find(key).is_none()) {
        return mapping.fault(format!("`{step}` needs `{key}`"));
    }
    Ok(keys
        .map(|key| find(key).unwrap_or(Located { node: &Node::Null, path: mapping.path.clone() })))
}

/// `None` if the step is not one of these, or takes no argument.
pub fn read(step: &str, argument: &Located) -> Result<Option<CodeEdit>, Fault> {
    let pairs = |keys| {
        each(argument, |it| {
            let [first, second] = fields(step, it, keys, 2)?;
            Ok((id(&first)?, id(&second)?))
        })
    };
    Ok(Some(match step {
        "set-value" => CodeEdit::SetValue(each(argument, |it| {
            let [target, value] = fields(step, it, ["id", "value"], 2)?;
            Ok((id(&target)?, literals(&value)?))
        })?),
        "replace-value" => CodeEdit::ReplaceValue(pairs(["id", "with"])?),
        "force-branch" => CodeEdit::ForceBranch(pairs(["block", "to"])?),
        "load-value" => {
            let [ids, binding] = fields(step, argument, ["id", "binding"], 2)?;
            CodeEdit::LoadValue {
                ids: each(&ids, id)?,
                binding: binding.parse("a binding's number")?,
            }
        }
        "output-value" => {
            let [target, store] = fields(step, argument, ["id", "store"], 1)?;
            let store = (*store.node != Node::Null).then(|| code_ref(&store)).transpose()?;
            CodeEdit::OutputValue { id: id(&target)?, store }
        }
        "run-once" => CodeEdit::RunOnce(each(argument, id)?),
        "return-at" => CodeEdit::ReturnAt(code_ref(argument)?),
        "remove-code" => CodeEdit::RemoveCode(each(argument, code_ref)?),
        "keep-outputs" => CodeEdit::KeepOutputs(each(argument, code_ref)?),
        "remove-operands" => CodeEdit::RemoveOperands(each(argument, code_ref)?),
        "promote-variables" if matches!(argument.node, Node::List(ids) if ids.is_empty()) => {
            return argument.fault("name a variable, or write just `- promote-variables` for all");
        }
        "promote-variables" => CodeEdit::PromoteVariables(each(argument, id)?),
        "inline-in-place" => CodeEdit::InlineInPlace(id(argument)?),
        "remove-members" => CodeEdit::RemoveMembers(each(argument, id)?),
        "narrow-vectors" => {
            let [types, components] = fields(step, argument, ["types", "components"], 2)?;
            CodeEdit::NarrowVectors { types: each(&types, id)?, components: numbers(&components)? }
        }
        "remove-declarations" => {
            let lists = fields(step, argument, DeclarationKind::ALL.map(DeclarationKind::key), 0)?;
            let mut all = Vec::new();
            for (kind, names) in DeclarationKind::ALL.into_iter().zip(lists) {
                all.extend(each(&names, |it| Ok((kind, it.text("a name")?.to_owned())))?);
            }
            CodeEdit::RemoveDeclarations(all)
        }
        "set-workgroup-size" => match numbers::<std::num::NonZeroU32>(argument)?[..] {
            [x, y, z] => CodeEdit::SetWorkgroupSize([x, y, z].map(|it| it.get())),
            _ => return argument.fault("expected three sizes, such as [1, 1, 1]"),
        },
        "strip-debug" => {
            let [keep] = fields(step, argument, ["keep"], 0)?;
            CodeEdit::StripDebug { keep: each(&keep, debug_part)? }
        }
        "tidy" => {
            let [keep] = fields(step, argument, ["keep"], 0)?;
            let is_interface =
                |it: &Located| matches!(it.node, Node::Text(text) if text == INTERFACE);
            let (interface, ids): (Vec<_>, Vec<_>) =
                keep.items().into_iter().partition(is_interface);
            let keep = ids.iter().map(id).collect::<Result<_, _>>()?;
            CodeEdit::Tidy { keeps_interface: !interface.is_empty(), keep }
        }
        _ => return Ok(None),
    }))
}

fn debug_part(value: &Located) -> Result<DebugPart, Fault> {
    let names = DebugPart::ALL.map(DebugPart::name);
    let expected = format!("one of {}", names.join(", "));
    let name = find_name(value.text(&expected)?, names);
    let part = DebugPart::ALL.into_iter().find(|it| Some(it.name()) == name);
    part.map_or_else(|| value.fault(format!("expected {expected}")), Ok)
}

/// A list, or its only item.
pub fn list<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    match items {
        [only] => show(only),
        _ => format!("[{}]", Vec::from_iter(items.iter().map(show)).join(", ")),
    }
}

pub fn write(edit: &CodeEdit) -> Option<String> {
    let id = |id: &Id| format!("\"%{id}\"");
    let code_ref = |it: &CodeRef| format!("\"{it}\"");
    let keeping = |items: Vec<String>| {
        (!items.is_empty()).then(|| format!("{{keep: [{}]}}", items.join(", ")))
    };
    Some(match edit {
        CodeEdit::SetValue(all) => list(all, |(target, value)| {
            format!("{{id: {}, value: {}}}", id(target), list(value, Literal::to_string))
        }),
        CodeEdit::ReplaceValue(all) => {
            list(all, |(old, new)| format!("{{id: {}, with: {}}}", id(old), id(new)))
        }
        CodeEdit::ForceBranch(all) => {
            list(all, |(from, to)| format!("{{block: {}, to: {}}}", id(from), id(to)))
        }
        CodeEdit::LoadValue { ids, binding } => {
            format!("{{id: {}, binding: {binding}}}", list(ids, id))
        }
        CodeEdit::OutputValue { id: target, store } => {
            let store = store.map(|it| format!(", store: {}", code_ref(&it))).unwrap_or_default();
            format!("{{id: {}{store}}}", id(target))
        }
        CodeEdit::RemoveParameters | CodeEdit::ShortenBranches => return None,
        CodeEdit::PromoteVariables(all) if all.is_empty() => return None,
        CodeEdit::RunOnce(all) | CodeEdit::PromoteVariables(all) | CodeEdit::RemoveMembers(all) => {
            list(all, id)
        }
        CodeEdit::ReturnAt(target) => code_ref(target),
        CodeEdit::RemoveCode(all) | CodeEdit::KeepOutputs(all) | CodeEdit::RemoveOperands(all) => {
            list(all, code_ref)
        }
        CodeEdit::InlineInPlace(function) => id(function),
        CodeEdit::NarrowVectors { types, components } => {
            format!(
                "{{types: {}, components: {}}}",
                list(types, id),
                list(components, u32::to_string)
            )
        }
        CodeEdit::RemoveDeclarations(all) => {
            let of_kind = |kind: DeclarationKind| {
                let names = Vec::from_iter(all.iter().filter(|(it, _)| *it == kind));
                (!names.is_empty())
                    .then(|| format!("{}: {}", kind.key(), list(&names, |(_, it)| scalar(it))))
            };
            format!(
                "{{{}}}",
                Vec::from_iter(DeclarationKind::ALL.into_iter().filter_map(of_kind)).join(", ")
            )
        }
        CodeEdit::SetWorkgroupSize(size) => list(size, u32::to_string),
        CodeEdit::StripDebug { keep } => {
            keeping(keep.iter().map(|it| it.name().to_owned()).collect())?
        }
        CodeEdit::Tidy { keeps_interface, keep } => {
            let interface = keeps_interface.then(|| INTERFACE.to_owned());
            keeping(interface.into_iter().chain(keep.iter().map(id)).collect())?
        }
    })
}
