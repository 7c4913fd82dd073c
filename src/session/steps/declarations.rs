//! The edits that shrink types, declarations and debug info.

use std::num::NonZeroU32;

use super::arguments::{
    IDS, Keep, Syntax, label, label_ids, read_id, read_numbers, write_id, write_list, write_mapping,
};
use super::kind::{About, EditKind, Effect};
use crate::ir::Id;
use crate::passes::code::{
    DebugPart, DeclarationKind, declarations, members, narrow, rewrite, strip, tidy,
};
use crate::session::syntax::located::{Fault, Located, find_name};
use crate::session::syntax::yaml::{Node, scalar};

/// In the list that `tidy` keeps, this word stands for the shader's inputs and outputs.
const INTERFACE: &str = "interface";

/// Some vector types, and the components that they keep.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Narrowing {
    pub types: Vec<Id>,
    pub components: Vec<u32>,
}

/// What `tidy` keeps although no output depends on it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Spared {
    pub keeps_interface: bool,
    pub keep: Vec<Id>,
}

/// Such as the capability `Int64`.
pub type NamedDeclaration = (DeclarationKind, String);

pub const STRIP_DEBUG: EditKind<Keep<DebugPart>> = EditKind {
    about: About {
        name: "strip-debug",
        summary: "Remove names, lines, paths and source text",
        example: "strip-debug: {keep: [names, lines]}",
        effect: Effect::KeepsResults,
    },
    syntax: Syntax {
        absent: || Some(Keep(Vec::new())),
        ..Syntax::new(
            read_debug_parts,
            |Keep(parts)| write_kept(parts.iter().map(|part| part.name().to_owned()).collect()),
            |_| String::new(),
        )
    },
    apply: |Keep(parts), module| strip::strip(module, parts),
};

pub const TIDY: EditKind<Spared> = EditKind {
    about: About {
        name: "tidy",
        summary: "Remove all that no output depends on",
        example: "tidy: {keep: [interface]}",
        effect: Effect::KeepsResults,
    },
    syntax: Syntax {
        absent: || Some(Spared::default()),
        ..Syntax::new(read_spared, write_spared, |_| String::new())
    },
    apply: |spared, module| tidy::tidy(module, spared.keeps_interface, &spared.keep),
};

pub const REMOVE_MEMBERS: EditKind<Vec<Id>> = EditKind {
    about: About {
        name: "remove-members",
        summary: "Remove the unused parts of structures or arrays",
        example: "remove-members: \"%20\"",
        effect: Effect::ChangesResults,
    },
    syntax: IDS,
    apply: |types, module| rewrite(module, |code| members::remove_members(code, types)),
};

pub const NARROW_VECTORS: EditKind<Narrowing> = EditKind {
    about: About {
        name: "narrow-vectors",
        summary: "Keep only some components of vector types",
        example: "narrow-vectors: {types: \"%7\", components: [0, 1]}",
        effect: Effect::ChangesResults,
    },
    syntax: Syntax::new(read_narrowing, write_narrowing, |narrowing| label_ids(&narrowing.types)),
    apply: |Narrowing { types, components }, module| {
        rewrite(module, |code| narrow::narrow(code, types, components))
    },
};

pub const REMOVE_DECLARATIONS: EditKind<Vec<NamedDeclaration>> = EditKind {
    about: About {
        name: "remove-declarations",
        summary: "Remove capabilities, decorations and the like",
        example: "remove-declarations: {capabilities: Int64}",
        effect: Effect::ChangesResults,
    },
    syntax: Syntax::new(
        read_declarations,
        |named| Some(write_declarations(named)),
        |named| label(named.iter().map(|(_, name)| name.clone())),
    ),
    apply: |named, module| rewrite(module, |code| declarations::remove(code, named)),
};

pub const SET_WORKGROUP_SIZE: EditKind<[u32; 3]> = EditKind {
    about: About {
        name: "set-workgroup-size",
        summary: "Change the size of a workgroup",
        example: "set-workgroup-size: [1, 1, 1]",
        effect: Effect::ChangesResults,
    },
    syntax: Syntax::new(
        read_size,
        |size| Some(write_list(size, u32::to_string)),
        |[x, y, z]| format!(" {x}x{y}x{z}"),
    ),
    apply: |&size, module| rewrite(module, |code| declarations::set_workgroup_size(code, size)),
};

fn write_kept(items: Vec<String>) -> Option<String> {
    if items.is_empty() { None } else { Some(format!("{{keep: [{}]}}", items.join(", "))) }
}

fn read_debug_parts(step: &str, argument: &Located) -> Result<Keep<DebugPart>, Fault> {
    let [keep] = argument.values(step, ["keep"], 0)?;
    Ok(Keep(keep.each(read_debug_part)?))
}

fn read_debug_part(value: &Located) -> Result<DebugPart, Fault> {
    let names = DebugPart::ALL.map(DebugPart::name);
    let expected = format!("one of {}", names.join(", "));
    let name = find_name(value.text(&expected)?, names);
    let part = DebugPart::ALL.into_iter().find(|part| Some(part.name()) == name);
    part.map_or_else(|| value.fault(format!("expected {expected}")), Ok)
}

fn read_spared(step: &str, argument: &Located) -> Result<Spared, Fault> {
    let [keep] = argument.values(step, ["keep"], 0)?;
    let mut spared = Spared::default();
    for item in keep.items() {
        if matches!(item.node, Node::Text(text) if text == INTERFACE) {
            spared.keeps_interface = true;
        } else {
            spared.keep.push(read_id(&item)?);
        }
    }
    Ok(spared)
}

fn write_spared(spared: &Spared) -> Option<String> {
    let mut items = Vec::from_iter(spared.keep.iter().map(write_id));
    if spared.keeps_interface {
        items.insert(0, INTERFACE.to_owned());
    }
    write_kept(items)
}

fn read_narrowing(step: &str, argument: &Located) -> Result<Narrowing, Fault> {
    let [types, components] = argument.values(step, ["types", "components"], 2)?;
    Ok(Narrowing { types: types.each(read_id)?, components: read_numbers(&components)? })
}

fn write_narrowing(Narrowing { types, components }: &Narrowing) -> Option<String> {
    Some(write_mapping([
        ("types", Some(write_list(types, write_id))),
        ("components", Some(write_list(components, u32::to_string))),
    ]))
}

fn read_declarations(step: &str, argument: &Located) -> Result<Vec<NamedDeclaration>, Fault> {
    let lists = argument.values(step, DeclarationKind::ALL.map(DeclarationKind::key), 0)?;
    let mut named = Vec::new();
    for (kind, names) in DeclarationKind::ALL.into_iter().zip(lists) {
        named.extend(names.each(|name| Ok((kind, name.text("a name")?.to_owned())))?);
    }
    Ok(named)
}

fn write_declarations(named: &[NamedDeclaration]) -> String {
    write_mapping(DeclarationKind::ALL.map(|wanted| {
        let names = Vec::from_iter(named.iter().filter(|(kind, _)| *kind == wanted));
        (wanted.key(), (!names.is_empty()).then(|| write_list(&names, |(_, name)| scalar(name))))
    }))
}

fn read_size(_step: &str, list: &Located) -> Result<[u32; 3], Fault> {
    match read_numbers::<NonZeroU32>(list)?[..] {
        [x, y, z] => Ok([x, y, z].map(NonZeroU32::get)),
        _ => list.fault("expected three sizes, such as [1, 1, 1]"),
    }
}
