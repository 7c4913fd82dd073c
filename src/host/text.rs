//! Keeps text from modules, files and tools from acting on a terminal or a shell.

use std::borrow::Cow;
use std::path::Path;

/// Control characters, and the marks that reorder the text around them.
pub fn is_unprintable(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text on one line, with anything unprintable spelled as an escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let escape = |it: char| {
        if is_unprintable(it) { it.escape_default().to_string() } else { it.to_string() }
    };
    Cow::Owned(text.chars().map(escape).collect())
}

/// Like [`printable`], but line breaks stay.
pub fn printable_lines(text: &str) -> String {
    text.lines().map(printable).collect::<Vec<_>>().join("\n")
}

/// Indented JSON with a final newline. JSON itself only demands that ASCII controls be escaped.
pub fn json(value: &impl serde::Serialize) -> serde_json::Result<String> {
    let mut safe = String::new();
    for character in serde_json::to_string_pretty(value)?.chars().chain(['\n']) {
        if character != '\n' && is_unprintable(character) {
            safe.push_str(&format!("\\u{:04x}", u32::from(character)));
        } else {
            safe.push(character);
        }
    }
    Ok(safe)
}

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

/// The known words that a mistyped one most resembles, best first.
pub fn nearest<'a>(
    typed: &str,
    known: impl IntoIterator<Item = &'a str>,
    most: usize,
) -> Vec<&'a str> {
    let fold = |text: &str| text.chars().take(80).collect::<String>().to_lowercase();
    let typed = fold(typed);
    let mut ranked: Vec<_> =
        known.into_iter().map(|word| (strsim::jaro_winkler(&typed, &fold(word)), word)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    ranked.dedup_by_key(|(_, word)| *word);
    ranked.into_iter().take(most).map(|(_, word)| word).collect()
}

/// `1 call`, `2 calls`.
pub fn counted(count: usize, noun: &str) -> String {
    let suffix = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{count} {noun}{suffix}")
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

    #[test]
    fn escapes_never_survive() {
        assert_eq!(printable("a\x1b[2Jb\u{9b}\n"), "a\\u{1b}[2Jb\\u{9b}\\n");
        assert_eq!(printable("größe"), "größe");
        assert_eq!(printable_lines("a\r\nb\x07"), "a\nb\\u{7}");
    }
}
