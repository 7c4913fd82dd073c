//! Options files: spvsect's YAML, and the Options.txt of IGC, the Intel Graphics Compiler.
//!
//! Either syntax is read into `Options`, whose entries remember their lines. A rule holds steps for
//! only the modules that it matches, as by hash or path. `contents` says which steps apply to one
//! module. A `Document` is the same on its way to a file.
//!
//! A file may come from anyone, so reading it runs nothing. The syntax of each step's argument is
//! declared with the step, in `session::steps`.

mod contents;
mod document;
mod entry;
mod igc;
mod mistake;
mod read;
mod rule;
mod steps;
mod write;

use std::path::Path;

pub(super) use contents::Chosen;
pub use contents::Options;
pub use document::Document;
pub use entry::{Entry, FilePosition, Request};
pub use igc::{Trace, options_txt, unread_variables};
pub use mistake::Mistake;
pub use rule::Rule;

use crate::host::files::{self, FileError};
use mistake::OptionsText;

#[derive(Debug, thiserror::Error)]
pub enum OptionsError {
    #[error(transparent)]
    File(#[from] FileError),
    #[error(transparent)]
    Mistake(#[from] Mistake),
}

impl Options {
    pub fn load(path: &Path) -> Result<Self, OptionsError> {
        Ok(Self::parse(&files::read(path, OptionsText::SIZE_LIMIT)?, path)?)
    }

    /// `file` is named in messages, and paths in the file start from its folder.
    pub fn parse(bytes: &[u8], file: &Path) -> Result<Self, Mistake> {
        let text = files::text_of(bytes);
        let mut options =
            Self { source: OptionsText { file: file.to_owned(), text }, ..Self::default() };
        if crate::ir::has_magic(bytes) {
            return Err(options.mistake(
                &FilePosition::Nowhere,
                "this is a SPIR-V module, not an options file; the options file comes first",
            ));
        }
        if igc::is_options_txt(&options.source.text) {
            (options.igc, options.warnings) = igc::read(&options.source)?;
        } else {
            read::read(&mut options)?;
        }
        Ok(options)
    }
}
