//! Buffers and memory that must outlive the application's use of them.
//!
//! The layer copies from buffers that a shader only might read. The application may destroy those,
//! and still submit the command buffer, as often as it likes.

use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    Buffer(u64),
    Memory(u64),
}

#[derive(Default)]
pub struct Holds {
    /// By command buffer.
    held: HashMap<usize, HashSet<Object>>,
    /// The application has destroyed these, and the driver has not been told.
    pub abandoned: Vec<Object>,
}

impl Holds {
    pub fn hold(&mut self, commands: usize, objects: &[Object]) {
        self.held.entry(commands).or_default().extend(objects);
    }

    /// Returns the object if it can be destroyed at once.
    pub fn abandon(&mut self, object: Object) -> Option<Object> {
        let is_held = self.held.values().any(|it| it.contains(&object));
        if is_held {
            self.abandoned.push(object);
        }
        (!is_held).then_some(object)
    }

    /// For a command buffer whose commands are gone. Returns what can now be destroyed.
    pub fn release(&mut self, commands: usize) -> Vec<Object> {
        if self.held.remove(&commands).is_none() {
            return Vec::new();
        }
        let abandoned = std::mem::take(&mut self.abandoned);
        abandoned.into_iter().filter_map(|it| self.abandon(it)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_object_lasts_until_its_last_holder_lets_go() {
        let (mut holds, buffer, memory) = (Holds::default(), Object::Buffer(7), Object::Memory(7));
        holds.hold(1, &[buffer]);
        holds.hold(2, &[buffer]);
        assert_eq!([buffer, memory].map(|it| holds.abandon(it)), [None, Some(memory)]);
        assert_eq!([1, 2, 2].map(|it| holds.release(it)), [vec![], vec![buffer], vec![]]);
    }
}
