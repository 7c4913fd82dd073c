//! Follows a value one step back: to an operand, a store, a phi's block, a call or a return.

use std::collections::BTreeSet;

use super::recording::{Moment, Recording};
use crate::interpreter::Location;
use crate::ir::spirv::Op;
use crate::ir::{Id, Site};

pub enum Origin {
    Step(Moment),
    /// Memory that the invocation did not store to: an input, an initialiser, or another's store.
    Memory(Location),
    /// A constant, or something else that no step in a function gives.
    Declaration(Id),
}

impl Recording {
    /// Where several operands lead back, `chosen` decides; else one that is undefined or NaN, else
    /// the first that was computed.
    pub fn origin(&self, moment: Moment, chosen: Option<Id>) -> Option<Origin> {
        let instruction = self.instruction(moment)?;
        if let Some(id) = chosen {
            return Some(self.definition(id, moment));
        }
        if instruction.is_load() || instruction.is_atomic() {
            if let Some(write) = self.write_behind(moment) {
                return Some(Origin::Step(write));
            }
            if let Some(location) = self.given_location(moment) {
                return Some(Origin::Memory(location));
            }
        }
        let operands = self.operands(moment);
        let operand = match (instruction.op(), operands) {
            (Op::Store, [.., value]) | (Op::CooperativeMatrixStoreKHR, [_, value, ..]) => {
                Some(*value)
            }
            (Op::Select, &[condition, if_true, if_false])
                if self.cells(condition).len() == 1
                    && !self.value(self.cells(condition).start).is_undefined() =>
            {
                let is_true = self.value(self.cells(condition).start).bits != 0;
                Some(if is_true { if_true } else { if_false })
            }
            _ => operands.iter().copied().min_by_key(|&operand| self.interest_in(operand)),
        };
        self.as_origin(operand?)
    }

    /// The values that a step takes from beyond its line of source, which `is_on_line` tells.
    /// Those that are undefined or NaN come first. A step that `is_given` is not looked behind.
    pub fn ingredients(
        &self,
        moment: Moment,
        is_on_line: impl Fn(Site) -> bool,
        is_given: impl Fn(Site) -> bool,
    ) -> Vec<Moment> {
        let (mut ingredients, mut pending) = (Vec::new(), BTreeSet::from([moment]));
        let stays = |step: Moment| self.site(step).is_some_and(&is_on_line);
        while let Some(step) = pending.pop_last() {
            let Some(instruction) = self.instruction(step) else { continue };
            let mut parts = if instruction.is_load() {
                Vec::from_iter(self.write_behind(step))
            } else {
                self.operands(step).to_vec()
            };
            parts.retain(|&part| part >= self.span().start && !self.cells(part).is_empty());
            let only_fetches = instruction.is_load() || instruction.is(Op::FunctionCall);
            if !stays(step)
                || self.site(step).is_some_and(&is_given)
                || only_fetches && !parts.iter().any(|&part| stays(part))
            {
                ingredients.push(step);
            } else {
                pending.extend(parts);
            }
        }
        ingredients.sort_by_key(|&step| (self.interest_in(step), step));
        ingredients
    }

    /// A step, its origin, the origin of that, and so on.
    pub fn trail(&self, moment: Moment) -> impl Iterator<Item = Moment> {
        std::iter::successors(Some(moment), |&moment| match self.origin(moment, None)? {
            Origin::Step(earlier) => Some(earlier),
            Origin::Memory(_) | Origin::Declaration(_) => None,
        })
    }

    /// For a load of what the invocation has not stored.
    pub fn given_location(&self, moment: Moment) -> Option<Location> {
        if self.instruction(moment)?.result().is_none() || self.write_behind(moment).is_some() {
            return None;
        }
        self.location(self.cells(moment).next()?)
    }

    /// Several stores may have put a loaded value together. The one that is asked about is the one
    /// with an undefined part, or else the latest.
    fn write_behind(&self, load: Moment) -> Option<Moment> {
        let sources = self.cells(load).filter_map(|cell| self.source(cell));
        if let Some(stored) = sources.max_by_key(|&cell| (self.value(cell).is_undefined(), cell)) {
            return Some(self.moment_of(stored));
        }
        let last = *self.operands(load).last()?;
        let uses_result =
            self.instruction(load)?.ids().contains(&self.result(last).unwrap_or(Id::INVALID));
        if self.instruction(last)?.is_atomic() && !uses_result { Some(last) } else { None }
    }

    fn result(&self, moment: Moment) -> Option<Id> {
        self.instruction(moment)?.result()
    }

    /// Lower is more likely to be what a person is after.
    fn interest_in(&self, operand: Moment) -> u8 {
        match self.reading(operand) {
            _ if operand < self.span().start => 3,
            Some(value) if value.is_undefined() || value.has_nan() => 0,
            Some(_) => 1,
            None => 2,
        }
    }

    fn as_origin(&self, moment: Moment) -> Option<Origin> {
        if moment < self.span().start {
            self.result(moment).map(Origin::Declaration)
        } else {
            Some(Origin::Step(moment))
        }
    }

    /// The latest execution before a moment of what defines an id.
    fn definition(&self, id: Id, before: Moment) -> Origin {
        let executions = self.module.site_of(id).map_or(&[][..], |site| self.moments(site));
        let earlier = &executions[..executions.partition_point(|&moment| moment < before)];
        earlier.last().and_then(|&latest| self.as_origin(latest)).unwrap_or(Origin::Declaration(id))
    }
}
