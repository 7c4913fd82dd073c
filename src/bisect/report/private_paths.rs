//! Takes this machine's folders out of a text that is meant for a public tracker.

use std::env;
use std::path::{Path, PathBuf};

use regex_lite::{Captures, Regex};

use super::markdown::prose;

const HIDDEN: &str = "...";

/// Each absolute path keeps only its file's name, or its way from the working folder.
pub fn without_private_paths(text: &str) -> String {
    // These may hold spaces, which end a path for the pattern below.
    let known = [env::current_dir().ok(), env::home_dir()];
    let mut text = text.to_owned();
    for folder in known.into_iter().flatten().filter(|folder| folder.components().count() > 2) {
        let folder = folder.display().to_string();
        text = text.replace(&folder, HIDDEN).replace(&prose(&folder), HIDDEN);
    }
    let Ok(pattern) = Regex::new(r#"(^|[\s"'`=(])(/[^\s/"`]+)(?:/[^\s/"`]+)*/"#) else {
        return text;
    };
    let hide = |found: &Captures| {
        // A shader may well divide by a variable called `usr`, but hardly with a second slash.
        if PathBuf::from(&found[2]).is_dir() && Path::new(&found[2]) != Path::new("/dev") {
            format!("{}{HIDDEN}/", &found[1])
        } else {
            found[0].to_owned()
        }
    };
    pattern.replace_all(&text, hide).into_owned()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn folders_go_and_code_stays() {
        let cases = [
            ("/usr/local/bin/spirv-opt -O a.spv", ".../spirv-opt -O a.spv"),
            (
                "ICD=/usr/share/lvp.json '/tmp/x/app' >/dev/null",
                "ICD=.../lvp.json '.../app' >/dev/null",
            ),
            ("x = a /b/ c; // see inputs/a.bin", "x = a /b/ c; // see inputs/a.bin"),
        ];
        for (text, public) in cases {
            assert_eq!(without_private_paths(text), public);
        }
    }
}
