//! The steps that inline calls, or forbid that.

use std::num::NonZeroUsize;

use super::arguments::{
    FUNCTIONS, NO_ARGUMENT, Syntax, label_functions, read_functions, write_functions, write_id,
    write_mapping,
};
use super::kind::{About, Effect, StepKind};
use crate::passes;
use crate::session::Selector;
use crate::session::syntax::located::{Fault, Located};
use crate::session::syntax::yaml::scalar;
use crate::session::targets::InlineTarget;

pub const INLINE: StepKind<InlineTarget> = StepKind {
    about: About {
        name: "inline",
        summary: "Inline every call of a function, or one call",
        example: "inline: {callee: wrap, caller: main, site: 2}",
        effect: Effect::KeepsResults,
    },
    syntax: Syntax { names_functions: |_| true, ..Syntax::new(read, write, label) },
    apply: |target, input| input.targets().inline(target),
};

pub const INLINE_ALL: StepKind<()> = StepKind {
    about: About {
        name: "inline-all",
        summary: "Inline every call that an entry point or export reaches",
        example: "inline-all",
        effect: Effect::KeepsResults,
    },
    syntax: NO_ARGUMENT,
    apply: |(), input| Ok(passes::inline_all(input.module)?),
};

pub const INLINE_OPAQUE: StepKind<()> = StepKind {
    about: About {
        name: "inline-opaque",
        summary: "Inline the calls that pass or return images and samplers",
        example: "inline-opaque",
        effect: Effect::KeepsResults,
    },
    syntax: NO_ARGUMENT,
    apply: |(), input| Ok(passes::inline_opaque(input.module)?),
};

pub const DONT_INLINE: StepKind<Vec<Selector>> = StepKind {
    about: About {
        name: "dont-inline",
        summary: "Mark functions DontInline, to keep them out of line",
        example: "dont-inline: tap",
        effect: Effect::KeepsResults,
    },
    syntax: FUNCTIONS,
    apply: |functions, input| input.targets().dont_inline(functions),
};

fn read(_step: &str, argument: &Located) -> Result<InlineTarget, Fault> {
    let mut target = InlineTarget::default();
    if !argument.is_mapping() {
        return Ok(InlineTarget { callees: read_functions(argument)?, ..target });
    }
    for (key, value) in argument.fields("`inline`", &["callee", "caller", "site", "call"])? {
        match key {
            "callee" => target.callees = read_functions(&value)?,
            "caller" => {
                target.caller = Some(Selector::new(value.text("one function's name, glob or id")?));
            }
            "site" => {
                let site: NonZeroUsize = value.parse("a site's number; sites count from 1")?;
                target.site = Some(site.get());
            }
            _ => target.call = Some(value.id("a call's id")?),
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

fn write(target: &InlineTarget) -> Option<String> {
    if let InlineTarget { callees, caller: None, site: None, call: None } = target {
        return Some(write_functions(callees));
    }
    Some(write_mapping([
        ("callee", Some(write_functions(&target.callees))),
        ("caller", target.caller.as_ref().map(|caller| scalar(caller.as_str()))),
        ("site", target.site.map(|site| site.to_string())),
        ("call", target.call.as_ref().map(write_id)),
    ]))
}

fn label(target: &InlineTarget) -> String {
    let mut text = label_functions(&target.callees);
    if let Some(caller) = &target.caller {
        text += &format!(" → {}", caller.as_str());
    }
    if let Some(call) = target.call {
        text += &format!(" %{call}");
    } else if let Some(site) = target.site {
        text += &format!(" #{site}");
    }
    text
}
