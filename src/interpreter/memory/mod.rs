//! What invocations share: resources and workgroup memory, with every access checked for races.
//!
//! An `object` holds the first contents of a resource, and pages of what has been stored since.
//! Each access is noted in `races`. Two accesses race if one writes and `visibility` does not order
//! them, and the value that is read is then undefined.
//!
//! Only the accesses of this run are seen. A race on a path that no invocation took is missed.

mod allowance;
mod causality;
mod object;
mod pages;
mod races;
mod texels;
mod visibility;

pub use allowance::Allowance;
pub use causality::{Causality, LoadId, Loads};
pub use object::{CHANNELS, Contents, Object};
pub use races::{Hazards, Moment};
pub use texels::{from_channel, to_channel};

use self::races::{Access, Commuting, SharedCell, Smear, Touch};
use self::visibility::Visibility;
use super::arithmetic::{FloatOp, Operation};
use super::program::{Atomic, MemoryClass, Part, Traits};
use super::value::{Cause, Reason, Site, Value};

pub struct Memory<'a> {
    pub objects: Vec<Object>,
    pub visibility: Visibility,
    traits: Traits,
    /// From earlier runs.
    known: &'a Hazards,
    pub found: Hazards,
    /// `None` unless loads are followed.
    pub causality: Option<Causality>,
}

/// The worst that an access is unordered with.
#[derive(Default)]
struct Conflicts {
    /// A change, where one of the two is not atomic.
    race: Option<Site>,
    /// The same, for a store that comes after one which changed nothing.
    overwritten: Option<Site>,
    /// A store that may or may not have hit the place.
    perhaps: Option<Cause>,
    is_contended: bool,
    is_order_kept: bool,
}

impl Conflicts {
    fn add(&mut self, own: Touch, other: &Access) {
        match other.touch {
            Touch::Read | Touch::AtomicRead => {}
            Touch::Rewrite => self.overwritten = Some(other.site),
            Touch::PerhapsWrite(reason) => self.perhaps = Some(Cause::new(reason, other.site)),
            Touch::AtomicWrite(operation) if own.is_atomic() => {
                self.is_contended = true;
                self.is_order_kept |= operation.is_none() || other.touch != own;
            }
            Touch::Write | Touch::AtomicWrite(_) => self.race = Some(other.site),
        }
    }

    #[inline]
    fn weaken(&self, value: Value) -> Value {
        self.perhaps.map_or(value, |cause| value.depending_on(&Value::anything(0, cause)))
    }
}

impl<'a> Memory<'a> {
    pub fn new(objects: Vec<Object>, traits: Traits, known: &'a Hazards, found: Hazards) -> Self {
        let causality = known.follows_loads.then(Causality::default);
        Self { objects, visibility: Visibility::default(), traits, known, found, causality }
    }

    /// For a store that an earlier read is unordered with.
    #[cold]
    fn note_awaited(&mut self, place: SharedCell, moment: Moment) {
        match &self.causality {
            Some(causality) => {
                let loads = causality.awaited.get(causality.lane(moment.group, moment.invocation));
                self.found.add_awaited((place, moment), loads.cloned().unwrap_or_default());
            }
            None => self.found.follows_loads |= self.traits.subgroup_site.is_some(),
        }
    }

    /// Whether a later store cannot happen until the load that is running has its value.
    fn is_awaited_by(&self, place: SharedCell, reader: Moment, store: &Access) -> bool {
        let Some(causality) = &self.causality else { return false };
        let lane = causality.lane(reader.group, reader.invocation);
        let awaited = self.known.awaited_by((place, store.moment));
        causality.is_load
            && store.touch == Touch::Write
            && awaited.is_some_and(|loads| loads.contains(causality.load, lane))
    }

    fn key(&self, object: usize, moment: Moment) -> (u32, u32) {
        (object as u32, if self.objects[object].is_shared() { moment.group } else { 0 })
    }

    /// Records an access to a scalar, and finds what it is unordered with.
    #[inline]
    fn touch(&mut self, object: usize, offset: u32, size: u8, access: Access) -> Conflicts {
        let mut conflicts = Conflicts::default();
        for cell in self.objects[object].cells_of(offset, size) {
            let class = self.objects[object].class;
            let place_at = |moment| place(object, class, cell, moment);
            let is_ordered = |earlier| self.visibility.orders(class, earlier, access.moment);
            let history = self.objects[object].history(cell);
            let mut after_read = None;
            for earlier in history.conflicts(access, is_ordered) {
                conflicts.add(access.touch, earlier);
                if access.touch.changes() && earlier.touch != Touch::Write {
                    let moment = access.moment.brought_back_to(earlier.moment);
                    self.found.add(place_at(moment), Access { moment, ..access });
                    if earlier.touch == Touch::Read {
                        after_read = Some(moment);
                    }
                }
            }
            history.note(access, is_ordered);
            if access.touch == Touch::Write
                && let Some(moment) = after_read
            {
                self.note_awaited(place_at(moment), moment);
            }
            let place = place_at(access.moment);
            if !self.known.is_empty() && access.touch != Touch::Write {
                for later in self.known.against(place, access.moment) {
                    if !self.is_awaited_by(place, access.moment, &later) {
                        conflicts.add(access.touch, &later);
                    }
                }
            }
        }
        conflicts
    }

    fn racing(&self, object: usize, value: Value, site: Site, other: Site) -> Value {
        let Traits { has_atomics, fences_resources, fences_shared, .. } = self.traits;
        // Releases and acquires are not followed, so where there are any, a race is not certain.
        let fences =
            if self.objects[object].is_shared() { fences_shared } else { fences_resources };
        if has_atomics && fences {
            return value.depending_on(&Value::because(0, Reason::AtomicOrder, site));
        }
        Value::because(value.bits, Reason::DataRace, site).with_origin(other)
    }

    /// The scalar as it stands, with the doubt of any store that may have hit it.
    #[inline]
    fn current(
        &mut self,
        object: usize,
        offset: u32,
        size: u8,
        moment: Moment,
        site: Site,
    ) -> Value {
        let key = self.key(object, moment);
        let object = &mut self.objects[object];
        object.was_read = true;
        let value = object.get(offset, size);
        let later = || (!self.known.is_empty()).then(|| self.known.smear_against(key, moment))?;
        match object.smear.as_ref().or_else(later) {
            Some(doubt) => value.depending_on(doubt),
            None => value.loaded(site),
        }
    }

    #[inline]
    pub fn load(
        &mut self,
        object: usize,
        offset: u32,
        size: u8,
        moment: Moment,
        site: Site,
    ) -> Value {
        let own = &self.objects[object];
        if let Some(reason) = own.fault(offset, size) {
            return Value::because(0, reason, site);
        }
        if !own.is_mutable {
            return located(own.initial(offset, size), site);
        }
        let value = located(self.current(object, offset, size, moment, site), site);
        let conflicts =
            self.touch(object, offset, size, Access { moment, touch: Touch::Read, site });
        match conflicts.race {
            Some(other) => self.racing(object, value, site, other),
            None => conflicts.weaken(value),
        }
    }

    /// The place must have no [`Object::fault`]. Returns what the place then holds.
    #[inline]
    pub fn store(
        &mut self,
        object: usize,
        (offset, size): (u32, u8),
        value: Value,
        moment: Moment,
        site: Site,
    ) -> Value {
        let old = self.objects[object].get(offset, size);
        let is_same = old.is_surely(&value) || old == value && !value.is_unbounded();
        let touch = if is_same { Touch::Rewrite } else { Touch::Write };
        let conflicts = self.touch(object, offset, size, Access { moment, touch, site });
        match conflicts.race.or(conflicts.overwritten) {
            Some(other) if !is_same => self.racing(object, value, site, other),
            _ => conflicts.weaken(value),
        }
    }

    /// Notes a store that may go elsewhere, and why it may.
    pub fn store_perhaps(
        &mut self,
        object: usize,
        (offset, size): (u32, u8),
        moment: Moment,
        cause: Cause,
    ) {
        let access =
            Access { moment, touch: Touch::PerhapsWrite(cause.reason()), site: cause.site() };
        self.touch(object, offset, size, access);
    }

    /// The place must have no [`Object::fault`]. Returns the old value, and the new one if any.
    pub fn atomic(
        &mut self,
        (object, offset, part): (usize, u32, Part),
        atomic: Atomic,
        [value, comparator]: [&Value; 2],
        moment: Moment,
        site: Site,
    ) -> (Value, Option<Value>) {
        let old = self.current(object, offset, part.size, moment, site);
        let new = match atomic {
            Atomic::Load => None,
            Atomic::Exchange => Some(*value),
            Atomic::CompareExchange => {
                let new = if old.bits == comparator.bits { *value } else { old };
                Some(new.depending_on(old.vaguest(comparator)))
            }
            Atomic::Update(operation) => Some(operation.evaluate([&old, value, value], site)),
        };
        let touch = match atomic {
            Atomic::Load => Touch::AtomicRead,
            Atomic::Update(operation) => Touch::AtomicWrite(Some(Commuting::of(operation))),
            _ => Touch::AtomicWrite(None),
        };
        let conflicts = self.touch(object, offset, part.size, Access { moment, touch, site });
        if let Some(other) = conflicts.race.or(conflicts.overwritten) {
            let racing = |value| self.racing(object, value, site, other);
            return (racing(old), new.map(racing));
        }
        let order = Value::because(0, Reason::AtomicOrder, site);
        let new = new.map(|new| match atomic {
            // A sum that rounds at all rounds differently in each order.
            Atomic::Update(Operation::Float(FloatOp::Add, _))
                if conflicts.is_contended && !new.is_exact() =>
            {
                new.depending_on(&order)
            }
            _ if !conflicts.is_order_kept => new,
            // Stores alone leave one of their values, and the first to run finds none before it.
            Atomic::Exchange if self.only_exchanged(object, offset, part.size, moment) => {
                let is_first = self.objects[object].first_stored(offset, part.size).is_none();
                if is_first {
                    new
                } else {
                    new.join(&old, part.domain, Cause::new(Reason::AtomicOrder, site))
                }
            }
            _ => new.depending_on(&order),
        });
        let old = if conflicts.is_contended { old.depending_on(&order) } else { old };
        (conflicts.weaken(old), new.map(|new| conflicts.weaken(new)))
    }

    fn only_exchanged(&self, object: usize, offset: u32, size: u8, moment: Moment) -> bool {
        let cell = self.objects[object].cells_of(offset, size).start;
        self.known
            .against(place(object, self.objects[object].class, cell, moment), moment)
            .all(|it| it.touch == Touch::AtomicWrite(None))
    }

    /// Notes a store that may have gone anywhere in an object.
    pub fn smear(&mut self, object: usize, doubt: Value, moment: Moment) {
        let key = self.key(object, moment);
        let object = &mut self.objects[object];
        object.smear = Some(*object.smear.as_ref().map_or(&doubt, |old| old.vaguest(&doubt)));
        if object.was_read {
            self.found.add_smear(key, Smear { moment, doubt });
        }
    }
}

#[inline]
fn place(object: usize, class: MemoryClass, cell: usize, moment: Moment) -> SharedCell {
    let [group, epoch] =
        if class >= MemoryClass::Workgroup { [moment.group, moment.epoch] } else { [0; 2] };
    [object as u32, cell as u32, group, epoch]
}

/// Blames a device address from a buffer on the instruction that loads it.
#[inline]
fn located(value: Value, site: Site) -> Value {
    if !value.is_exact() && value.cause() == Cause::new(Reason::DeviceAddress, 0) {
        return Value::because(value.bits, Reason::DeviceAddress, site);
    }
    value
}
