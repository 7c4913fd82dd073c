//! Keeps paths and words from acting as syntax in a POSIX shell line.

use std::borrow::Cow;
use std::path::Path;

/// One word of a POSIX shell line.
pub fn shell_word(text: &str) -> String {
    // shlex would quote this too, for fear of an assignment in the place of a command.
    if text.starts_with("--")
        && text.chars().all(|it| it.is_ascii_alphanumeric() || "-=.".contains(it))
    {
        return text.to_owned();
    }
    shlex::Quoter::new().allow_nul(true).quote(text).map(Cow::into_owned).unwrap_or_default()
}

/// Words joined into a shell line.
pub fn shell_line(words: &[impl AsRef<str>]) -> String {
    words.iter().map(|word| shell_word(word.as_ref())).collect::<Vec<_>>().join(" ")
}

pub fn shell_path(path: &Path) -> String {
    shell_word(&path.to_string_lossy())
}

/// Replaces each placeholder in a shell line with a quoted path, in one sweep,
/// so that a path that holds a placeholder stays as it is.
pub fn fill_placeholders(line: &str, paths: &[(&str, &Path)]) -> String {
    let mut filled = String::new();
    let mut rest = line;
    while let Some(character) = rest.chars().next() {
        // Quotes that the user put around a placeholder would undo ours.
        let found = paths.iter().find_map(|(name, path)| {
            let after = ["'", "\"", ""].into_iter().find_map(|quote| {
                rest.strip_prefix(quote)?.strip_prefix(name)?.strip_prefix(quote)
            })?;
            Some((shell_path(path), after))
        });
        let (text, after) =
            found.unwrap_or_else(|| (character.to_string(), &rest[character.len_utf8()..]));
        filled.push_str(&text);
        rest = after;
    }
    filled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_reach_the_shell_as_one_word() {
        let paths = [("{}", Path::new("a b/{reference}")), ("{reference}", Path::new("it's"))];
        let line = fill_placeholders("run {} '{}' \"{reference}\"", &paths);
        assert_eq!(
            shlex::split(&line).unwrap(),
            ["run", "a b/{reference}", "a b/{reference}", "it's"]
        );
    }
}
