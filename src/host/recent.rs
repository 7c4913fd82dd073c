//! The last few results of some costly work.

use std::hash::Hash;
use std::num::NonZeroUsize;

use lru::LruCache;
use parking_lot::Mutex;

/// Each may be as large as a module, or as all that a shader wrote.
const CAPACITY: NonZeroUsize = NonZeroUsize::MIN.saturating_add(15);

/// Shared between threads.
pub struct Recent<K, V>(Mutex<LruCache<K, V>>);

impl<K: Hash + Eq, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Mutex::new(LruCache::new(CAPACITY)))
    }
}

impl<K: Hash + Eq + Clone, V: Clone> Recent<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        self.0.lock().get(key).cloned()
    }

    pub fn insert(&self, key: K, value: V) {
        self.0.lock().put(key, value);
    }

    /// The lock is not held during the work, and an error is not kept.
    pub fn get_or<E>(&self, key: &K, work: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        match self.get(key) {
            Some(known) => Ok(known),
            None => work().inspect(|value| self.insert(key.clone(), value.clone())),
        }
    }
}
