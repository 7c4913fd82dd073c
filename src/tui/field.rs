//! One line of typed text.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::host::text::is_unprintable;

#[derive(Clone, Debug, Default)]
pub struct Field {
    text: String,
    /// In bytes.
    caret: usize,
    /// Typing replaces a suggestion; moving or deleting accepts it.
    pub is_suggestion: bool,
}

impl Field {
    pub fn suggesting(text: impl Into<String>) -> Self {
        let text = text.into();
        Self { caret: text.len(), text, is_suggestion: true }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn before_caret(&self) -> &str {
        &self.text[..self.caret]
    }

    pub fn paste(&mut self, pasted: &str) {
        if self.is_suggestion {
            *self = Self::default();
        }
        let pasted = pasted.trim_end_matches(['\r', '\n']).replace(is_unprintable, " ");
        self.text.insert_str(self.caret, &pasted);
        self.caret += pasted.len();
    }

    /// The usual readline keys.
    pub fn press(&mut self, key: KeyEvent) {
        let (before, after) = self.text.split_at(self.caret);
        let left = self.caret - before.chars().next_back().map_or(0, char::len_utf8);
        let right = self.caret + after.chars().next().map_or(0, char::len_utf8);
        let word = before
            .trim_end_matches([' ', '/', std::path::MAIN_SEPARATOR])
            .rfind([' ', '/', std::path::MAIN_SEPARATOR])
            .map_or(0, |at| at + 1);
        let erased = match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Char(typed), false) => return self.paste(&typed.to_string()),
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), _) => left..self.caret,
            (KeyCode::Delete, _) | (KeyCode::Char('d'), _) => self.caret..right,
            (KeyCode::Char('w'), _) => word..self.caret,
            (KeyCode::Char('u'), _) => 0..self.caret,
            (KeyCode::Char('k'), _) => self.caret..self.text.len(),
            (KeyCode::Left, _) | (KeyCode::Char('b'), _) => left..left,
            (KeyCode::Right, _) | (KeyCode::Char('f'), _) => right..right,
            (KeyCode::Home, _) | (KeyCode::Char('a'), _) => 0..0,
            (KeyCode::End, _) | (KeyCode::Char('e'), _) => self.text.len()..self.text.len(),
            _ => return,
        };
        (self.caret, self.is_suggestion) = (erased.start, false);
        self.text.drain(erased);
    }
}

/// Whether some text holds a query. A query without capitals matches either case.
pub fn matches(text: &str, query: &str) -> bool {
    find_all(text, query).next().is_some() || query.is_empty()
}

/// The bytes at which a query starts.
pub fn find_all<'a>(text: &'a str, query: &'a str) -> impl Iterator<Item = usize> + 'a {
    let is_exact = query.contains(char::is_uppercase);
    let windows = text.as_bytes().windows(query.len().max(1)).enumerate();
    let query = query.as_bytes();
    windows
        .filter(move |(_, it)| if is_exact { *it == query } else { it.eq_ignore_ascii_case(query) })
        .map(|(at, _)| at)
}
