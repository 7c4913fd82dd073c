//! Says where in an options file something is wrong.

use std::fmt;
use std::path::{Path, PathBuf};

use super::FilePosition;
use crate::session::syntax::yaml;

/// How many characters of the line are quoted.
const SHOWN: usize = 160;

/// A mistake in an options file, with its line and, in the message, the likely fix.
#[derive(Debug, thiserror::Error)]
pub struct Mistake {
    pub file: PathBuf,
    pub line: Option<(usize, String)>,
    pub message: String,
}

impl fmt::Display for Mistake {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.line {
            Some((number, text)) => write!(
                out,
                "{}, line {number}: {}\n{number:>5} | {text}",
                self.file.display(),
                self.message
            ),
            None if self.file.as_os_str().is_empty() => out.write_str(&self.message),
            None => write!(out, "{}: {}", self.file.display(), self.message),
        }
    }
}

/// An options file as it was read.
#[derive(Clone, Debug, Default)]
pub struct OptionsText {
    pub file: PathBuf,
    pub text: String,
}

impl OptionsText {
    /// The largest file that is read, in bytes.
    pub const SIZE_LIMIT: u64 = 16 << 20;

    /// Where the file's relative paths start from.
    pub fn folder(&self) -> &Path {
        self.file.parent().unwrap_or(Path::new(""))
    }

    pub fn mistake(&self, place: &FilePosition, message: impl Into<String>) -> Mistake {
        let number = match place {
            FilePosition::Nowhere => None,
            FilePosition::Line(number) => Some(*number),
            FilePosition::Path(path) => yaml::line_of(&self.text, path),
        };
        let text_of = |number: usize| {
            self.text
                .lines()
                .nth(number.wrapping_sub(1))
                .unwrap_or("")
                .chars()
                .take(SHOWN)
                .collect()
        };
        Mistake {
            file: self.file.clone(),
            line: number.map(|number| (number, text_of(number))),
            message: message.into(),
        }
    }
}
