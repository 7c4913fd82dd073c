//! Where a value came from: an operand, a store, the block before a phi, a call or a return.

use super::recording::{Loaded, Moment, Recording};
use crate::interpreter::Location;
use crate::ir::spirv::Op;
use crate::ir::{Id, Site};

pub enum Origin {
    Step(Moment),
    /// Memory that the invocation did not store to: an input, an initialiser, or another's store.
    Memory(Location),
    /// A constant, or something else that no step gives.
    Declaration(Id),
}

impl Recording {
    /// Where several operands lead back, `chosen` decides; else one that is undefined or NaN, else
    /// the first that was computed.
    pub fn origin(&self, moment: Moment, chosen: Option<Id>) -> Option<Origin> {
        let site = self.site(moment)?;
        let instruction = self.module.at(site)?;
        if let Some(id) = chosen {
            return Some(self.definition(id, moment));
        }
        if let Ok(at) = self.loads.binary_search_by_key(&moment, |it| it.0) {
            return Some(match self.loads[at].1 {
                Loaded::Stored(store) => Origin::Step(store),
                Loaded::Given(location) => Origin::Memory(location),
            });
        }
        match instruction.op() {
            Op::Store => Some(self.definition(instruction.arg(1), moment)),
            Op::Phi => self.incoming(site, moment),
            Op::FunctionCall => moment.checked_sub(1).map(Origin::Step),
            Op::FunctionParameter => self.argument(site, moment),
            Op::Select => {
                let Origin::Step(condition) = self.definition(instruction.arg(0), moment) else {
                    return self.likeliest_operand(site, moment);
                };
                match self.reading(condition).as_ref().map(|it| &it.scalars[..]) {
                    Some([only]) if !only.is_undefined() => {
                        Some(self.definition(
                            instruction.arg(if only.bits != 0 { 1 } else { 2 }),
                            moment,
                        ))
                    }
                    _ => self.likeliest_operand(site, moment),
                }
            }
            _ => self.likeliest_operand(site, moment),
        }
    }

    /// For a load of what the invocation has not stored.
    pub fn given_location(&self, moment: Moment) -> Option<Location> {
        match self.loads[self.loads.binary_search_by_key(&moment, |it| it.0).ok()?].1 {
            Loaded::Given(location) => Some(location),
            Loaded::Stored(_) => None,
        }
    }

    /// The latest execution before a moment of what defines an id.
    fn definition(&self, id: Id, before: Moment) -> Origin {
        let latest = self.site(before).and_then(|user| {
            let code = self.module.function_at(user)?.code();
            let index = code.iter().position(|it| it.result() == Some(id))? as u32;
            let all = self.moments(Site { index, ..user });
            all[..all.partition_point(|&it| it < before)].last().copied()
        });
        latest.map_or(Origin::Declaration(id), Origin::Step)
    }

    fn likeliest_operand(&self, site: Site, moment: Moment) -> Option<Origin> {
        let (instruction, mut operands) = (self.module.at(site)?, Vec::new());
        instruction.for_each_use(|id| operands.push(id));
        operands.retain(|&id| {
            self.module.globals.definition(id).is_none_or(|it| it.result_type().is_some())
        });
        let rank = |origin: &Origin| match origin {
            Origin::Step(step) => match self.reading(*step) {
                Some(value) if value.is_undefined() || value.has_nan() => 0,
                Some(_) => 1,
                None => 2,
            },
            _ => 3,
        };
        operands.into_iter().map(|id| self.definition(id, moment)).min_by_key(rank)
    }

    /// The step before a block's label is the branch that led to it.
    fn incoming(&self, phi: Site, moment: Moment) -> Option<Origin> {
        let outline = self.outline(phi)?;
        let label_of =
            |site: Site| Some(Site { index: outline.label(site.index as usize)? as u32, ..site });
        let entries = self.moments(label_of(phi)?);
        let entered = *entries[..entries.partition_point(|&it| it < moment)].last()?;
        let parent = self.module.at(label_of(self.site(entered.checked_sub(1)?)?)?)?.result()?;
        let pair = self.module.at(phi)?.args().chunks_exact(2).find(|pair| pair[1] == parent)?;
        Some(self.definition(pair[0], entered))
    }

    /// A call is a step once it has returned, so it is the next one of this function.
    fn argument(&self, parameter: Site, moment: Moment) -> Option<Origin> {
        let (callee, own) = (self.module.function_at(parameter)?, self.module.at(parameter)?);
        let position = callee.parameters().position(|it| it.result() == own.result())?;
        let mut later =
            (moment..self.span().end).filter_map(|it| Some((it, self.module.at(self.site(it)?)?)));
        let (returned, call) =
            later.find(|(_, it)| it.is(Op::FunctionCall) && it.arg(0) == callee.id())?;
        Some(self.definition(call.arg(1 + position), returned))
    }
}
