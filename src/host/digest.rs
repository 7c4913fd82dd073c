//! A short name for some content.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Digest(String);

impl Digest {
    /// Saved journals hold these, so the method must not change.
    pub fn of(parts: &[&[u8]]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
        Self(hasher.finalize().to_hex()[..32].to_owned())
    }

    pub fn of_json(value: &serde_json::Value) -> Self {
        Self::of(&[value.to_string().as_bytes()])
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
