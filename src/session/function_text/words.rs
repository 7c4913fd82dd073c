//! Just enough of SPIR-V assembly to find its ids. The rest is spirv-as's business.

use std::ops::Range;

/// A `%name` in the text.
pub struct IdWord<'a> {
    /// Without the `%`.
    pub name: &'a str,
    pub bytes: Range<usize>,
    /// From 1.
    pub line: usize,
    pub is_result: bool,
    /// Whether it is the result of `OpFunction`.
    pub is_function: bool,
}

pub fn id_words(text: &str) -> Vec<IdWord<'_>> {
    let (mut words, mut line) = (Vec::new(), 1);
    let (mut in_string, mut in_comment, mut is_escaped) = (false, false, false);
    for (at, character) in text.char_indices() {
        match character {
            '\n' => (line, in_comment, is_escaped) = (line + 1, false, false),
            _ if in_comment || std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '"' => in_string ^= true,
            _ if in_string => {}
            ';' => in_comment = true,
            '%' if text[..at].chars().next_back().is_none_or(char::is_whitespace) => {
                let rest = &text[at + 1..];
                let end =
                    rest.find(|it: char| it.is_whitespace() || it == ';').unwrap_or(rest.len());
                let mut following = rest[end..].split_whitespace();
                let is_result = following.next() == Some("=");
                let is_function = is_result && following.next() == Some("OpFunction");
                words.push(IdWord {
                    name: &rest[..end],
                    bytes: at..at + 1 + end,
                    line,
                    is_result,
                    is_function,
                });
            }
            _ => {}
        }
    }
    words
}

/// The type's name and the literal of a name such as `uint_7` or `float_n0_5`, as the printer makes
/// them.
pub fn constant_named(name: &str) -> Option<(&str, String)> {
    let (type_name, value) = name.split_once('_')?;
    let literal = value.replace('_', ".").replace('n', "-");
    let is_numeral = literal.trim_start_matches('-').starts_with(|it: char| it.is_ascii_digit());
    (is_numeral && literal.parse::<f64>().is_ok()).then_some((type_name, literal))
}
