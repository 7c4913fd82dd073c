//! One set of inputs, as the few changes that make it from the user's `run:` section.

use std::collections::BTreeMap;

use crate::workload::{BindingSettings, Extent, Key, Number, Role, RunSettings, Values};

/// One scalar of a resource, by the position of each member or element on the way to it.
pub type InputScalar = (Role, Vec<u32>);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    pub seed: u64,
    pub integers: BTreeMap<Role, [i64; 2]>,
    pub floats: BTreeMap<Role, [f64; 2]>,
    pub values: BTreeMap<InputScalar, Number>,
    pub buffer_words: Option<u32>,
    /// The number of workgroups along each of x and y.
    pub dispatch: Option<u32>,
    pub image_side: Option<u32>,
}

impl Recipe {
    pub fn of_seed(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    pub fn with(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut changed = self.clone();
        change(&mut changed);
        changed
    }

    /// Whatever the user set stands.
    pub fn settings(&self, user: &RunSettings) -> RunSettings {
        let mut entries = BTreeMap::<Role, BindingSettings>::new();
        let roles = self
            .integers
            .keys()
            .chain(self.floats.keys())
            .chain(self.values.keys().map(|(role, _)| role));
        for &role in roles {
            let Some(entry) = BindingSettings::selecting(role) else { continue };
            let (integers, floats) =
                (self.integers.get(&role).copied(), self.floats.get(&role).copied());
            entries.insert(role, BindingSettings { integers, floats, ..entry });
        }
        for ((role, path), &number) in &self.values {
            if let Some(entry) = entries.get_mut(role) {
                set(entry.values.get_or_insert(Values::All(number)), path, number);
            }
        }
        let square = |side: Option<u32>| side.and_then(|side| Extent::of(&[side; 2]));
        RunSettings {
            seed: Some(self.seed),
            buffer_words: user.buffer_words.or(self.buffer_words),
            dispatch: user.dispatch.clone().or(square(self.dispatch)),
            image_size: user.image_size.clone().or(square(self.image_side)),
            bindings: entries.into_values().chain(user.bindings.iter().cloned()).collect(),
            ..user.clone()
        }
    }
}

fn set(values: &mut Values, path: &[u32], number: Number) {
    match (path.split_first(), &mut *values) {
        (None, _) => *values = Values::All(number),
        (Some((&index, rest)), Values::Members(members)) => {
            set(members.entry(Key::Index(index)).or_insert(Values::All(number)), rest, number);
        }
        _ => {
            *values = Values::Members(BTreeMap::new());
            set(values, path, number);
        }
    }
}
