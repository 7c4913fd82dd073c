//! A whole module, cheap to clone because clones share their unchanged parts.

use std::sync::Arc;

use rspirv::spirv::MAGIC_NUMBER;

use super::{Function, Globals, Id, Instruction, ShaderHash};

/// The largest id bound that every consumer must accept (SPIR-V, "Universal Limits").
pub const ID_BOUND_LIMIT: u32 = 4_194_303;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub version: u32,
    pub generator: u32,
    pub bound: u32,
    pub schema: u32,
    pub big_endian: bool,
}

/// A SPIR-V module, valid or not. Writing it back gives the bytes that were read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Module {
    pub(crate) header: Header,
    /// Everything before the first function.
    pub(crate) globals: Arc<Globals>,
    pub(crate) functions: Vec<Arc<Function>>,
    /// Everything after the last function.
    pub(crate) trailer: Arc<Vec<Instruction>>,
}

impl Module {
    /// SPIR-V 1.`minor` with no instructions yet, for an editor to fill.
    pub(crate) fn empty(minor: u8) -> Self {
        let version = u32::from_be_bytes([0, 1, minor, 0]);
        Self {
            header: Header { version, generator: 0, bound: 1, schema: 0, big_endian: false },
            globals: Arc::new(Globals::new(Vec::new())),
            functions: Vec::new(),
            trailer: Arc::default(),
        }
    }

    /// The SPIR-V version, as major and minor.
    pub fn version(&self) -> (u8, u8) {
        let [_, major, minor, _] = self.header.version.to_be_bytes();
        (major, minor)
    }

    /// The hash by which IGC and the `hash` rule of an options file know this module.
    pub fn hash(&self) -> ShaderHash {
        ShaderHash::of(&self.to_bytes())
    }

    /// The binary, in the byte order that it was read in.
    pub fn to_bytes(&self) -> Vec<u8> {
        let is_big_endian = self.header.big_endian;
        let bytes: Vec<_> = self
            .to_words()
            .into_iter()
            .map(|word| if is_big_endian { word.to_be_bytes() } else { word.to_le_bytes() })
            .collect();
        bytes.into_flattened()
    }

    /// The words, as a driver takes them.
    pub fn to_words(&self) -> Vec<u32> {
        let Header { version, generator, bound, schema, .. } = self.header;
        let mut words = vec![MAGIC_NUMBER, version, generator, bound, schema];
        words.reserve_exact(self.instructions().map(|it| it.words().len() + 1).sum());
        self.instructions().for_each(|instruction| {
            words.push(instruction.first_word());
            words.extend_from_slice(instruction.words());
        });
        words
    }

    /// Every instruction, in file order.
    pub(crate) fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        let functions = self
            .functions
            .iter()
            .flat_map(|function| function.preamble().iter().chain(function.code()));
        self.globals.instructions().iter().chain(functions).chain(self.trailer.iter())
    }

    pub(crate) fn instruction_count(&self) -> usize {
        let in_functions: usize =
            self.functions.iter().map(|it| it.preamble().len() + it.code().len()).sum();
        self.globals.instructions().len() + in_functions + self.trailer.len()
    }

    /// Equality without the id bound and the generator, which tools rewrite as they please.
    pub(crate) fn has_same_instructions(&self, other: &Self) -> bool {
        self.header.version == other.header.version && self.instructions().eq(other.instructions())
    }

    /// Scans the functions; use a [`super::CallGraph`] to look up many.
    pub(crate) fn function(&self, id: Id) -> Option<&Arc<Function>> {
        self.functions.iter().find(|function| function.id() == id)
    }
}
