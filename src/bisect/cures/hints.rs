//! What the interpreter has seen, as a workaround to try and a place to try it.

use crate::bisect::guilty::GuiltyInstruction;
use crate::interpreter::{InstructionLocation, Reason, Undefined};
use crate::ir::spirv::Op;
use crate::ir::{Id, Module, ShaderHash, Site, SourceMap};
use crate::passes::workarounds::{Target, Workaround};

#[derive(Clone)]
pub struct Hint {
    pub shader: ShaderHash,
    /// `None` for a wrong value, which points to a shader and to no workaround.
    pub workaround: Option<Workaround>,
    /// Each instruction's id, function and line. The second is the variable that was never set, or
    /// the other side of a race.
    places: Vec<(Option<Id>, Option<String>, Option<u32>)>,
    /// The fault, if the shader is known to have it whatever a hunt has made up.
    pub fault: Option<String>,
}

fn workaround_for(reason: Reason) -> Option<Workaround> {
    use Reason::*;
    Some(match reason {
        Uninitialized | UndefinedValue | UnwrittenOutput | UnreadOutput => {
            Workaround::ZeroVariables
        }
        IndexOutOfRange | OutOfBounds => Workaround::ClampIndices,
        DataRace => Workaround::AddBarriers,
        DivergentDescriptor => Workaround::NonUniform,
        RelaxedOverflow => Workaround::FullPrecision,
        NotFinite | OutsideDomain => Workaround::FlushNans,
        _ => return None,
    })
}

impl Hint {
    pub fn of_undefined(shader: ShaderHash, undefined: &Undefined) -> Self {
        let places = [&undefined.place].into_iter().chain(&undefined.origin);
        let is_certain = undefined.inputs.is_empty() && !undefined.is_foreseen();
        Self {
            shader,
            workaround: workaround_for(undefined.kind),
            places: places.map(|it| (it.id, it.function.clone(), it.line)).collect(),
            fault: is_certain.then(|| undefined.message.clone()),
        }
    }

    /// For what a check has seen in an application. An infinity may also be the overflow of a half.
    pub fn of_finding(
        shader: ShaderHash,
        reason: Option<Reason>,
        (instruction, origin): (Option<&GuiltyInstruction>, Option<&InstructionLocation>),
        fault: Option<String>,
    ) -> Vec<Self> {
        let own = instruction.map(|it| (it.id, it.function.clone(), it.line));
        let places = own.into_iter().chain(origin.map(|it| (it.id, it.function.clone(), it.line)));
        let hint = Self {
            shader,
            workaround: reason.and_then(workaround_for),
            places: places.collect(),
            fault,
        };
        let overflow = (reason == Some(Reason::NotFinite))
            .then(|| Self { workaround: Some(Workaround::FullPrecision), ..hint.clone() });
        overflow.into_iter().chain([hint]).collect()
    }

    /// The instruction that took a target, if that is an `OpUndef`. One of those serves every unset
    /// value of its type, so its first use may have nothing to do with the fault.
    pub fn faulty_use_of(&self, module: &Module, target: &Target) -> Option<Site> {
        let [(user, ..), (Some(unset), ..)] = self.places[..] else { return None };
        if unset != target.name.id || !module.at(module.site_of(unset)?)?.is(Op::Undef) {
            return None;
        }
        module.site_of(user?)
    }

    /// Those of some targets that stand where the interpreter saw the fault. Without lines, an
    /// instruction that has no id is known only by its function.
    pub fn select(&self, module: &Module, targets: &[Target]) -> Vec<Target> {
        let sources = SourceMap::of(module);
        let mut locators = rustc_hash::FxHashMap::default();
        let is_there = |target: &&Target| {
            let Some(function) = module.function_at(target.site) else { return false };
            let locate =
                locators.entry(function.id()).or_insert_with(|| sources.locations(function));
            let location = locate(target.site.index as usize);
            let own = [Some(target.name.id), module.at(target.site).and_then(|it| it.result())];
            self.places.iter().any(|(id, function, line)| {
                let is_in_function = function.as_ref() == Some(&location.function);
                match (id, line) {
                    (Some(_), _) if own.contains(id) => true,
                    (_, Some(_)) => is_in_function && *line == location.line,
                    (Some(id), None) => uses(module, *id, target.name.id),
                    (None, None) => is_in_function,
                }
            })
        };
        targets.iter().filter(is_there).copied().collect()
    }
}

fn uses(module: &Module, user: Id, used: Id) -> bool {
    let instruction = module.site_of(user).and_then(|site| module.at(site));
    instruction.is_some_and(|it| it.is_load() && it.id(0) == used)
}
