//! What of an application is judged.

use std::num::NonZeroU64;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Watch {
    /// Standard output, and the exit status.
    #[default]
    Output,
    /// The application's own verdict.
    Status,
    File(PathBuf),
    Frame(NonZeroU64),
}

impl std::str::FromStr for Watch {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match (text, text.split_once(':')) {
            ("output", _) => Ok(Self::Output),
            ("status", _) => Ok(Self::Status),
            (_, Some(("file", path))) if !path.is_empty() => {
                std::path::absolute(path).map(Self::File).map_err(|_| "the current folder is gone")
            }
            (_, Some(("frame", number))) => {
                number.parse().map(Self::Frame).map_err(|_| "frames count from 1, as in frame:5")
            }
            _ => Err("expected output, status, file:PATH or frame:N"),
        }
    }
}
