//! A part of a shader's inputs that can be given other numbers, in the `run:` section.

use crate::host::text::list_words;
use crate::passes::code::Literal;
use crate::workload::{BindingSettings, Item, Key, Leaf, Number, Part, Role, RunSettings, Values};

/// An array of structures could fill any list.
const MOST_PLACES_PER_ITEM: usize = 256;
const MOST_NUMBERS_SHOWN: usize = 4;

#[derive(Clone, Debug)]
pub struct InputPlace {
    pub label: String,
    /// The first of its numbers.
    pub numbers: Vec<String>,
    /// Selects the item, and sets nothing.
    entry: BindingSettings,
    path: Vec<Key>,
}

/// The vector or the array of scalars that a scalar is in, or else the scalar.
fn group_of<'a, 'p>(path: &'p [Part<'a>]) -> &'p [Part<'a>] {
    match path {
        [group @ .., Part::Index(_)] => group,
        _ => path,
    }
}

impl InputPlace {
    /// A list of numbers repeats over an image or a stage's input, so each is one place.
    fn new(item: &Item, path: &[Part]) -> Option<Self> {
        let is_whole = item.image.is_some() || matches!(item.role, Role::Input(_));
        let mut entry = BindingSettings::selecting(item.role)?;
        if let Role::Descriptor { element, .. } = item.role {
            entry.element = element;
        }
        let key = |part: &Part| match *part {
            Part::Member(name, _) if !name.is_empty() => Key::Name(name.to_owned()),
            Part::Member(_, position) => Key::Index(position),
            Part::Index(index) | Part::Column(index) => Key::Index(index as u32),
        };
        let (label, path) = if is_whole {
            (item.name.clone(), Vec::new())
        } else {
            (item.place(path), path.iter().map(key).collect())
        };
        Some(Self { label, numbers: Vec::new(), entry, path })
    }

    fn add(&mut self, item: &Item, leaf: &Leaf, most: usize) {
        if self.numbers.len() < most {
            self.numbers.push(leaf.scalar.show(leaf.load(&item.bytes)));
        }
    }

    pub fn all_in(item: &Item) -> Vec<Self> {
        let mut places: Vec<Self> = Vec::new();
        item.shape.walk(0, (item.bytes.len() as u64 * 8).min(1 << 17), &mut |leaf| {
            if leaf.pointer.is_some() {
                return;
            }
            let Some(place) = Self::new(item, group_of(leaf.path)) else {
                return;
            };
            if places.last().is_none_or(|last| last.path != place.path) {
                places.push(place);
            }
            if let Some(it) = places.last_mut() {
                it.add(item, &leaf, MOST_NUMBERS_SHOWN);
            }
        });
        places.truncate(MOST_PLACES_PER_ITEM);
        places
    }

    /// What a load of so many scalars reads, from a byte on.
    pub fn at(item: &Item, byte: u32, scalars: usize) -> Option<Self> {
        let (start, mut found) = (u64::from(byte) * 8, None::<Self>);
        let end = (start + 64 * 8 * scalars as u64).min(item.bytes.len() as u64 * 8);
        item.shape.walk(0, end, &mut |leaf| {
            if leaf.offset == start && leaf.pointer.is_none() {
                found = Self::new(item, if scalars > 1 { group_of(leaf.path) } else { leaf.path });
            }
            for it in found.iter_mut() {
                it.add(item, &leaf, scalars.min(MOST_NUMBERS_SHOWN));
            }
        });
        found
    }

    /// One number fills the whole place, and several are its first.
    pub fn set(&self, typed: &str, settings: &mut RunSettings) -> Result<(), String> {
        let words = list_words(typed);
        let number = |word: &str| {
            let number = match word.parse() {
                Ok(Literal::Bool(truth)) => Some(Number::Bool(truth)),
                Ok(Literal::Float(bits)) => Some(Number::Float(f64::from_bits(bits))),
                Ok(Literal::Integer(whole)) => (whole.try_into().ok().map(Number::Unsigned))
                    .or(whole.try_into().ok().map(Number::Signed))
                    .or(Some(Number::Float(whole as f64))),
                Err(()) => None,
            };
            number
                .map(Values::All)
                .ok_or_else(|| format!("`{word}` is not a number, true or false"))
        };
        let mut numbers = words.map(number).collect::<Result<Vec<_>, _>>()?;
        let own = if numbers.len() == 1 { numbers.remove(0) } else { Values::List(numbers) };
        let nest = |values, key: &Key| Values::Members([(key.clone(), values)].into());
        let values = self.path.iter().rev().fold(own, nest);
        // A later entry wins, so an earlier one for the same place would only be clutter.
        settings.bindings.retain(|it| {
            BindingSettings { values: None, ..it.clone() } != self.entry
                || !self.is_set_by(it.values.as_ref())
        });
        settings.bindings.push(BindingSettings { values: Some(values), ..self.entry.clone() });
        Ok(())
    }

    /// Whether some values set one number of this place, and nothing else.
    fn is_set_by(&self, values: Option<&Values>) -> bool {
        let inner = self.path.iter().try_fold(values, |values, key| match values? {
            Values::Members(members) if members.len() == 1 => Some(members.get(key)),
            _ => None,
        });
        matches!(inner, Some(Some(Values::All(_)))) && self.numbers.len() == 1
    }
}
