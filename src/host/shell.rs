//! Keeps paths and words from acting as syntax in a line for this system's shell.

use std::path::{Component, Path, PathBuf};

use super::system::dialect::{self, CHANGE_FOLDER, EXEC, SET_VARIABLE, SHELL};
pub use super::system::dialect::{COMMENT, COMPARE, COPY, MARKDOWN_NAME, split};

/// A flag that needs no quotes, though a quoter would take it for an assignment.
pub fn is_plain_flag(text: &str) -> bool {
    text.starts_with("--")
        && text.chars().all(|it| it.is_ascii_alphanumeric() || "-=.".contains(it))
}

/// One word of a shell line.
pub fn shell_word(text: &str) -> String {
    if is_plain_flag(text) { text.to_owned() } else { dialect::quote(text) }
}

/// Words joined into a shell line.
pub fn shell_line(words: &[impl AsRef<str>]) -> String {
    words.iter().map(|word| shell_word(word.as_ref())).collect::<Vec<_>>().join(" ")
}

pub fn shell_path(path: &Path) -> String {
    shell_word(&path.to_string_lossy())
}

/// A line that starts a program with its arguments, perhaps in another folder.
pub fn starting(words: &[String], folder: Option<&Path>) -> String {
    let change = folder.map(|it| format!("{CHANGE_FOLDER} {} && ", shell_path(it)));
    format!("{}{EXEC}{}", change.unwrap_or_default(), shell_line(words))
}

/// A line that runs another with some variables set.
pub fn with_variables(variables: &[(String, String)], line: &str) -> String {
    if variables.is_empty() {
        return line.to_owned();
    }
    let words = Vec::from_iter(variables.iter().map(|(name, value)| format!("{name}={value}")));
    let settings = words.iter().map(|word| format!("{SET_VARIABLE} {}&& ", shell_word(word)));
    format!("({}{line})", String::from_iter(settings))
}

/// The words that hand a line to a shell of its own.
pub fn in_subshell(line: &str) -> String {
    format!("{} {}", SHELL.join(" "), shell_word(line))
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

/// The programs and scripts that a shell line names. Other files may be its logs, which change.
pub fn programs_in(line: &str) -> Vec<PathBuf> {
    let is_script = |path: &Path| {
        path.extension().is_some_and(|it| {
            ["sh", "py", "pl", "js", "rb", "bash", "bat", "cmd", "ps1"]
                .iter()
                .any(|known| it == *known)
        })
    };
    let find = |word: String| {
        if is_script(Path::new(&word)) { Some(word.into()) } else { which::which(word).ok() }
    };
    split(line).into_iter().flatten().filter_map(find).collect()
}

/// The files below the current folder that a shell line names, other than to write to them.
pub fn local_files_in(line: &str) -> Vec<PathBuf> {
    let words = split(line).unwrap_or_default();
    let is_written = |at: usize| words[at].contains('>') || at > 0 && words[at - 1].ends_with('>');
    let read = (0..words.len()).filter(|&at| !is_written(at)).map(|at| &words[at]);
    let paths = read.flat_map(|word| word.split(['=', ';', '(', ')', '<', '|', '&', ' ']));
    let plain = paths.map(Path::new).map(|path| path.strip_prefix(".").unwrap_or(path));
    let is_below = |path: &Path| path.components().all(|it| matches!(it, Component::Normal(_)));
    plain.filter(|path| is_below(path) && path.is_file()).map(Path::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_reach_the_shell_as_one_word() {
        let paths = [("{}", Path::new("a b/{reference}")), ("{reference}", Path::new("it's"))];
        let line = fill_placeholders("run {} '{}' \"{reference}\"", &paths);
        assert_eq!(split(&line).unwrap(), ["run", "a b/{reference}", "a b/{reference}", "it's"]);
    }
}
