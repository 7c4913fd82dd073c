//! Keeps text from modules, files and tools from acting on a terminal.

use std::borrow::Cow;

/// The numbers of a list as people type it: `1 2`, `1, 2`, `(1, 2)` or `[1, 2]`.
pub fn list_words(typed: &str) -> impl Iterator<Item = &str> {
    typed.split([',', ' ', '(', ')', '[', ']']).filter(|word| !word.is_empty())
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_never_survive() {
        assert_eq!(printable("a\x1b[2Jb\u{9b}\n"), "a\\u{1b}[2Jb\\u{9b}\\n");
        assert_eq!(printable("größe"), "größe");
        assert_eq!(printable_lines("a\r\nb\x07"), "a\nb\\u{7}");
    }
}
