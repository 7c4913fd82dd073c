//! Loads, stores and atomics through computed pointers.

use super::record::{Halt, Reach};
use super::state::Machine;
use super::warp::{Warp, lanes};
use crate::interpreter::program::{Atomic, Op, Part, Register, Target, pointer_parts};
use crate::interpreter::value::{Cause, Reason, Site, Value};

/// A pointer with more places than this counts as pointing anywhere in its target.
const TRIED_PLACES: u64 = 64;

/// The offsets besides the nominal one that an inexact pointer may have, if they are few.
fn other_offsets(pointer: &Value) -> Option<impl Iterator<Item = u32> + use<>> {
    let ([first, last], step) = pointer.places().filter(|&(_, step)| step != 0)?;
    let nominal = pointer.bits as u32;
    let offsets =
        (first as u32..=last as u32).step_by(step as usize).filter(move |&it| it != nominal);
    (last.wrapping_sub(first) / u64::from(step) < TRIED_PLACES).then_some(offsets)
}

/// What an inexact pointer leads to, given a way to read at an offset.
fn gather(pointer: &Value, part: Part, mut read: impl FnMut(u32) -> Value) -> Value {
    let nominal = read(pointer.bits as u32);
    match other_offsets(pointer) {
        Some(offsets) => offsets
            .fold(nominal, |all, offset| all.join(&read(offset), part.domain, pointer.cause())),
        None => pointer.spread(nominal.bits),
    }
}

impl Machine<'_> {
    #[inline]
    pub(super) fn register_at(&self, variable: usize, offset: u32, part: Part) -> Option<Register> {
        let registers = &self.setting.program.variables.get(variable)?.registers;
        let register = registers.start.checked_add(offset)?.checked_add(part.offset)?;
        (register < registers.end).then_some(register)
    }

    pub(super) fn load_local(&mut self, warp: &mut Warp, op: &Op, parts: &[Part]) {
        for lane in lanes(warp.active) {
            let pointer = *warp.get(op.operands[0], lane);
            let (variable, offset) = pointer_parts(pointer.bits);
            for (&part, &result) in parts.iter().zip(&op.results) {
                let read = |offset| match self.register_at(variable, offset, part) {
                    Some(register) => warp.get(register, lane).loaded(op.site),
                    None => Value::because(0, Reason::OutOfBounds, op.site),
                };
                let value =
                    if pointer.is_exact() { read(offset) } else { gather(&pointer, part, read) };
                warp.set(result, lane, value);
            }
        }
    }

    pub(super) fn store_local(&mut self, warp: &mut Warp, op: &Op, parts: &[Part]) {
        for lane in lanes(warp.active) {
            let pointer = *warp.get(op.operands[0], lane);
            let (variable, offset) = pointer_parts(pointer.bits);
            for (&part, &operand) in parts.iter().zip(&op.operands[1..]) {
                let value = *warp.get(operand, lane);
                let Some(register) = self.register_at(variable, offset, part) else { continue };
                if pointer.is_exact() {
                    warp.set(register, lane, value);
                    continue;
                }
                warp.set(
                    register,
                    lane,
                    value.join(warp.get(register, lane), part.domain, pointer.cause()),
                );
                let others = other_offsets(&pointer).into_iter().flatten();
                for register in others.filter_map(|offset| self.register_at(variable, offset, part))
                {
                    warp.set(
                        register,
                        lane,
                        warp.get(register, lane).join(&value, part.domain, pointer.cause()),
                    );
                }
            }
            if !pointer.is_exact() && other_offsets(&pointer).is_none() {
                self.report(warp, lane, pointer, Reach::Address);
                let variable = self.setting.program.variables.get(variable);
                for register in variable.into_iter().flat_map(|it| it.registers.clone()) {
                    warp.set(register, lane, warp.get(register, lane).depending_on(&pointer));
                }
            }
        }
    }

    /// The object that a pointer leads to. A device would fault on an address that has none.
    #[inline]
    fn target(
        &self,
        pointer: &Value,
        is_physical: bool,
        site: Site,
    ) -> Result<Option<usize>, Halt> {
        let (object, program) = (pointer_parts(pointer.bits).0, self.setting.program);
        if is_physical && program.pointees.binary_search(&object).is_err() {
            return Err(Halt::WildAddress(site, pointer.bits));
        }
        Ok((object < self.memory.objects.len()).then_some(object))
    }

    pub(super) fn load(
        &mut self,
        warp: &mut Warp,
        op: &Op,
        parts: &[Part],
        is_physical: bool,
    ) -> Result<(), Halt> {
        // Most loads are of uniforms, which the lane before has just read.
        let mut last_read: Option<(u64, usize)> = None;
        for lane in lanes(warp.active) {
            let pointer = *warp.get(op.operands[0], lane);
            if let Some((_, other)) =
                last_read.filter(|it| it.0 == pointer.bits && pointer.is_exact())
            {
                for &result in &op.results {
                    warp.set(result, lane, *warp.get(result, other));
                }
                continue;
            }
            let Some(object) = self.target(&pointer, is_physical, op.site)? else {
                let nothing =
                    Value::because(0, Reason::OutOfBounds, op.site).depending_on(&pointer);
                for &result in &op.results {
                    warp.set(result, lane, nothing);
                }
                continue;
            };
            let is_constant = pointer.is_exact() && !self.memory.objects[object].is_mutable;
            last_read = is_constant.then_some((pointer.bits, lane));
            let moment = self.moment(warp, lane, object);
            for (&part, &result) in parts.iter().zip(&op.results) {
                let mut read = |offset: u32| {
                    self.memory.load(
                        object,
                        offset.saturating_add(part.offset),
                        part.size,
                        moment,
                        op.site,
                    )
                };
                let value = if pointer.is_exact() {
                    read(pointer.bits as u32)
                } else {
                    gather(&pointer, part, read)
                };
                warp.set(result, lane, value);
            }
            if self.overruns(object, &pointer, parts) {
                self.bound_load((warp, lane), op, parts, object, pointer.bits as u32);
            }
        }
        Ok(())
    }

    /// Where a store of one scalar goes.
    #[inline]
    fn destination(
        &mut self,
        (warp, lane): (&Warp, usize),
        pointer: &Value,
        part: Part,
        is_physical: bool,
        site: Site,
    ) -> Result<Option<(usize, u32)>, Halt> {
        let offset = (pointer.bits as u32).saturating_add(part.offset);
        let object = self.target(pointer, is_physical, site)?;
        let fault = object.map_or(Some(Reason::OutOfBounds), |it| {
            self.memory.objects[it].fault(offset, part.size)
        });
        if pointer.is_exact() && fault.is_none() {
            return Ok(object.map(|object| (object, offset)));
        }
        let is_past_end = fault == Some(Reason::OutOfBounds);
        if is_past_end && pointer.is_exact() && object.is_some_and(|it| self.is_robust_buffer(it)) {
            return Ok(None);
        }
        let doubt = match fault {
            Some(reason) if !pointer.is_unbounded() => Value::because(0, reason, site),
            _ => *pointer,
        };
        self.report(warp, lane, doubt, Reach::Address);
        let is_dropped = is_past_end
            && !is_physical
            && object.is_some_and(|object| self.drops_stray_store(object, pointer));
        if is_physical && doubt.is_unbounded() {
            self.smear(warp, lane, &self.setting.program.objects_of(Target::AnyPointee), doubt);
        } else if !is_dropped && (fault.is_some() || other_offsets(pointer).is_none()) {
            self.smear(warp, lane, object.as_slice(), doubt.spread(0));
        }
        Ok(if fault.is_none() { object.map(|object| (object, offset)) } else { None })
    }

    /// The place must be in bounds.
    #[inline]
    pub(super) fn put(
        &mut self,
        (warp, lane): (&Warp, usize),
        object: usize,
        place: (u32, u8),
        value: Value,
        site: Site,
    ) {
        if let Some(fork) = warp.fork_of(lane) {
            return self.put_perhaps((warp, lane), object, place, value, fork);
        }
        let moment = self.moment(warp, lane, object);
        let stored = self.memory.store(object, place, value, moment, site);
        self.memory.objects[object].set(place.0, place.1, stored, warp.ids[lane]);
    }

    pub(super) fn store(
        &mut self,
        warp: &Warp,
        op: &Op,
        parts: &[Part],
        is_physical: bool,
    ) -> Result<(), Halt> {
        for lane in lanes(warp.effective()) {
            let pointer = warp.get(op.operands[0], lane);
            let overruns = self.overruns(pointer_parts(pointer.bits).0, pointer, parts);
            for (&part, &operand) in parts.iter().zip(&op.operands[1..]) {
                let mut value = *warp.get(operand, lane);
                let Some((object, offset)) =
                    self.destination((warp, lane), pointer, part, is_physical, op.site)?
                else {
                    continue;
                };
                if overruns {
                    // A device may drop all of a store that is partly out of bounds.
                    let old = self.memory.objects[object].get(offset, part.size);
                    value =
                        value.join(&old, part.domain, Cause::new(Reason::DeviceChoice, op.site));
                }
                if pointer.is_exact() {
                    self.put((warp, lane), object, (offset, part.size), value, op.site);
                    continue;
                }
                let old = self.memory.objects[object].get(offset, part.size);
                let either = value.join(&old, part.domain, pointer.cause());
                self.put_perhaps((warp, lane), object, (offset, part.size), either, pointer);
                for offset in other_offsets(pointer).into_iter().flatten() {
                    let (own, offset) =
                        (&self.memory.objects[object], offset.saturating_add(part.offset));
                    if own.fault(offset, part.size).is_none() {
                        let either =
                            own.get(offset, part.size).join(&value, part.domain, pointer.cause());
                        self.put_perhaps(
                            (warp, lane),
                            object,
                            (offset, part.size),
                            either,
                            pointer,
                        );
                    }
                }
            }
        }
        Ok(())
    }

    /// A store that may go elsewhere, or not happen, is no certain race.
    pub(super) fn put_perhaps(
        &mut self,
        (warp, lane): (&Warp, usize),
        object: usize,
        place: (u32, u8),
        mut value: Value,
        doubt: &Value,
    ) {
        let mut cause = doubt.cause();
        if let Some(speculation) = &self.speculation {
            let old = self.memory.objects[object].get(place.0, place.1);
            (value, cause) = (old.depending_on(&speculation.doubt), speculation.doubt.cause());
        } else if let Some(fork) = warp.fork_of(lane) {
            value = value.depending_on(fork);
        }
        let moment = self.moment(warp, lane, object);
        self.memory.store_perhaps(object, place, moment, cause);
        self.memory.objects[object].set(place.0, place.1, value, warp.ids[lane]);
    }

    pub(super) fn atomic(
        &mut self,
        warp: &mut Warp,
        op: &Op,
        atomic: Atomic,
        part: Part,
        is_physical: bool,
    ) -> Result<(), Halt> {
        for lane in lanes(warp.active) {
            let [mut pointer, value, comparator] =
                [0, 1, 2].map(|it| *warp.get(op.operands[it], lane));
            if !pointer.is_exact() {
                pointer = pointer.spread(pointer.bits);
            }
            let place = match warp.helpers >> lane & 1 {
                0 => self.destination((warp, lane), &pointer, part, is_physical, op.site)?,
                _ => None,
            };
            let mut old = Value::because(
                0,
                if warp.helpers >> lane & 1 == 0 {
                    Reason::OutOfBounds
                } else {
                    Reason::DeviceChoice
                },
                op.site,
            );
            if let (Some((object, offset)), Some(speculation)) = (place, &self.speculation) {
                old = speculation.doubt;
                if atomic != Atomic::Load {
                    self.put_perhaps((warp, lane), object, (offset, part.size), old, &old);
                }
            } else if let Some((object, offset)) = place {
                let moment = self.moment(warp, lane, object);
                let new;
                (old, new) = self.memory.atomic(
                    (object, offset, part),
                    atomic,
                    [&value, &comparator],
                    moment,
                    op.site,
                );
                if let Some(new) =
                    new.map(|new| warp.fork_of(lane).map_or(new, |fork| new.depending_on(fork)))
                {
                    self.memory.objects[object].set(offset, part.size, new, warp.ids[lane]);
                }
            }
            warp.set(
                op.results[0],
                lane,
                if pointer.is_exact() { old } else { pointer.spread(old.bits) },
            );
        }
        Ok(())
    }
}
