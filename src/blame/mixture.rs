//! Modules that are part good build and part bad. Both should compute the same, so the data stays
//! alive and one fixed expectation serves, as it does not with stubs.

use super::builds::Builds;
use super::hunks::{Change, Hunks};
use super::suspect::{Grounds, Suspect};
use crate::ir::spirv::Op;
use crate::ir::{Editor, Function, Id, IdMap, Instruction, Module, Site};
use crate::passes::graft;

/// Copies in a damaged module can form a circle.
const LONGEST_CHAIN: usize = 64;

pub struct Mixer<'a> {
    good: &'a Module,
    /// The bad build, in which no id means something other than in the good one.
    donor: Module,
}

impl<'a> Mixer<'a> {
    pub fn new(builds: &'a Builds) -> Self {
        Self { good: &builds.good, donor: set_apart(&builds.good, &builds.renumbered) }
    }

    /// The functions of both builds whose code differs, in the good one's order and by its ids.
    pub fn changed_functions(&self) -> Vec<Id> {
        let semantic = |it: &Function| {
            Vec::from_iter(it.body().iter().filter(|it| !it.is_non_semantic()).cloned())
        };
        let is_changed = |own: &&Function| {
            self.donor.function(own.id()).is_some_and(|other| semantic(own) != semantic(other))
        };
        self.good.functions.iter().map(|it| &**it).filter(is_changed).map(Function::id).collect()
    }

    pub fn hunks(&self, function: Id) -> Option<Hunks<'_>> {
        Some(Hunks::between(self.good.function(function)?, self.donor.function(function)?))
    }

    /// The site of each side's version of a changed instruction.
    pub fn sites(&self, function: Id, change: Change) -> [Option<Site>; 2] {
        [(self.good, change.good), (&self.donor, change.bad)].map(|(module, index)| {
            let position = module.functions.iter().position(|it| it.id() == function)?;
            Some(Site { function: Some(position as u32), index: index? })
        })
    }

    /// A value that was folded away leaves no change of its own but its users' new operand.
    pub fn suspect(&self, function: Id, change: Change) -> Suspect {
        let [good, bad] = self.sites(function, change);
        let mut suspect = Suspect { good, bad, ..Suspect::on(Grounds::Changed) };
        let pair = good.zip(bad).and_then(|(good, bad)| self.good.at(good).zip(self.donor.at(bad)));
        let Some((old, new)) = pair.and_then(|(good, bad)| only_changed_operand(good, bad)) else {
            return suspect;
        };
        let is_constant =
            |site: &Site| self.donor.at(*site).is_some_and(|it| it.op().is_constant());
        suspect.constant = self.donor.site_of(new).filter(is_constant);
        let sites = std::iter::successors(self.good.site_of(old), |&site| {
            self.good.site_of(self.good.at(site).filter(|it| it.is(Op::CopyObject))?.id(0))
        });
        let is_gone = |site: &Site| {
            let id = self.good.at(*site).and_then(Instruction::result);
            site.function.is_some()
                && (suspect.constant.is_some()
                    || id.and_then(|id| self.donor.site_of(id)).is_none())
        };
        suspect.good = sites.take(LONGEST_CHAIN).last().filter(is_gone).or(good);
        suspect
    }

    /// The good build with some functions of the bad one, of which one may be a mixture itself.
    pub fn module(&self, functions: &[Id], mixed: Option<Vec<Instruction>>) -> Option<Module> {
        if functions.is_empty() {
            return Some(self.good.clone());
        }
        let mut editor = Editor::new(&self.donor);
        if let Some(code) = mixed {
            let id = code.first()?.result()?;
            editor.set_code(self.donor.functions.iter().position(|it| it.id() == id)?, code);
        }
        graft(self.good, &editor.finish().ok()?, functions).ok()?
    }
}

fn only_changed_operand(good: &Instruction, bad: &Instruction) -> Option<(Id, Id)> {
    let [old, new] = [good, bad].map(|instruction| {
        let mut ids = Vec::new();
        instruction.for_each_use(|id| ids.push(id));
        ids
    });
    let is_alike = good.opcode() == bad.opcode() && old.len() == new.len() && !good.is(Op::Phi);
    match Vec::from_iter(old.into_iter().zip(new).filter(|(old, new)| old != new))[..] {
        [only] if is_alike => Some(only),
        _ => None,
    }
}

/// Gives a new id to each declaration that has changed, so that its uses are what differs.
fn set_apart(good: &Module, bad: &Module) -> Module {
    let mut next = good.header.bound.max(bad.header.bound);
    let mut renamed = IdMap::<Id>::default();
    for declaration in bad.globals.instructions().iter().filter(|it| !it.is_non_semantic()) {
        let Some((id, own)) =
            declaration.result().and_then(|id| Some((id, good.globals.definition(id)?)))
        else {
            continue;
        };
        let mut translated = declaration.clone();
        translated.map_ids(|id| renamed.get(&id).copied().unwrap_or(id));
        let is_same_variable =
            own.is_variable() && own.words().get(..3) == translated.words().get(..3);
        if *own != translated && !is_same_variable {
            renamed.insert(id, Id(next));
            next = next.saturating_add(1);
        }
    }
    let mut module = crate::diff::with_ids(bad, &renamed);
    module.header.bound = next;
    module
}
