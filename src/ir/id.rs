//! SPIR-V ids, as a type that cannot be mixed up with a literal, a count or a position.

use std::fmt;
use std::str::FromStr;

/// A SPIR-V `<id>`. It is printed, parsed and serialised as its bare number.
#[derive(
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    serde::Serialize,
    serde::Deserialize,
    bytemuck::Pod,
    bytemuck::Zeroable,
)]
#[serde(transparent)]
#[repr(transparent)]
pub struct Id(pub u32);

/// Ids are sparse and the header's bound is only a claim, so tables are hashed, never indexed.
pub type IdMap<T> = rustc_hash::FxHashMap<Id, T>;
pub type IdSet = rustc_hash::FxHashSet<Id>;

impl Id {
    /// What a malformed instruction has in the place of an id that it lacks. SPIR-V never uses the
    /// number 0, so this has no definition, and a lookup of it finds nothing. It is also the default.
    pub const INVALID: Self = Self(0);

    /// The word that encodes it.
    pub const fn word(self) -> u32 {
        self.0
    }

    /// The id that is so many numbers higher.
    pub const fn plus(self, count: usize) -> Self {
        Self(self.0 + count as u32)
    }

    /// Some words, read as ids.
    pub fn slice(words: &[u32]) -> &[Self] {
        bytemuck::cast_slice(words)
    }
}

/// What an instruction's words can be given as: a literal, an id, or a list of either.
pub trait Words {
    fn as_words(&self) -> &[u32];
}

impl Words for u32 {
    fn as_words(&self) -> &[u32] {
        std::slice::from_ref(self)
    }
}

impl Words for Id {
    fn as_words(&self) -> &[u32] {
        self.0.as_words()
    }
}

/// A literal or an id.
pub trait Word: bytemuck::Pod {}

impl Word for u32 {}
impl Word for Id {}

impl<W: Word> Words for [W] {
    fn as_words(&self) -> &[u32] {
        bytemuck::cast_slice(self)
    }
}

impl<W: Word, const N: usize> Words for [W; N] {
    fn as_words(&self) -> &[u32] {
        self[..].as_words()
    }
}

impl<W: Word> Words for Vec<W> {
    fn as_words(&self) -> &[u32] {
        self[..].as_words()
    }
}

impl<const N: usize> Words for smallvec::SmallVec<[u32; N]>
where
    [u32; N]: smallvec::Array<Item = u32>,
{
    fn as_words(&self) -> &[u32] {
        self
    }
}

impl<W: Word> Words for Option<W> {
    fn as_words(&self) -> &[u32] {
        self.as_slice().as_words()
    }
}

impl<T: Words + ?Sized> Words for &T {
    fn as_words(&self) -> &[u32] {
        (**self).as_words()
    }
}

/// Joins ids, literals and lists of them into the words of an instruction.
macro_rules! words {
    ($($part:expr),* $(,)?) => {{
        #[allow(unused_mut, reason = "there may be no parts")]
        let mut words = ::smallvec::SmallVec::<[u32; 8]>::new();
        $(words.extend_from_slice($crate::ir::Words::as_words(&$part));)*
        words
    }};
}

pub(crate) use words;

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

impl From<Id> for u32 {
    fn from(id: Id) -> Self {
        id.word()
    }
}

impl FromStr for Id {
    type Err = std::num::ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self)
    }
}
