//! All use of serde_yaml: a tree whose scalars are the text that was typed, and line numbers.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use crate::host::text;
use crate::workload::RunSettings;

/// Aliases can make a small file stand for a huge tree.
const NODE_LIMIT: usize = 1_000_000;
/// The scanner's time grows with the square of the depth of brackets.
const BRACKET_LIMIT: usize = 100;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Null,
    Text(String),
    List(Vec<Node>),
    Map(Vec<(String, Node)>),
}

pub struct SyntaxError {
    pub line: Option<usize>,
    pub message: String,
}

impl From<serde_yaml::Error> for SyntaxError {
    fn from(error: serde_yaml::Error) -> Self {
        let message = error.to_string();
        let message = message
            .split(" at line ")
            .next()
            .unwrap_or("")
            .replace("repetition limit exceeded", "its aliases expand too far");
        Self { line: error.location().map(|it| it.line()), message: in_plain_words(&message) }
    }
}

/// serde says `invalid type: string "2", expected u64`. This puts that in the words of a YAML file.
fn in_plain_words(message: &str) -> String {
    let parts =
        message.split_once("invalid type: ").or_else(|| message.split_once("invalid value: "));
    let Some((key, (found, expected))) =
        parts.and_then(|(key, rest)| Some((key, rest.rsplit_once(", expected ")?)))
    else {
        return message.to_owned();
    };
    let expected = match expected {
        "u8" | "u16" | "u32" | "u64" | "usize" => "a whole number that is not negative",
        "i8" | "i16" | "i32" | "i64" => "a whole number",
        "f32" | "f64" => "a number",
        "a boolean" => "true or false",
        "a sequence" => "a list",
        "a string" | "path string" => "text",
        _ if expected.starts_with("a nonzero") => "a whole number above 0",
        _ if expected.starts_with("struct ") || expected == "a map" => "keys with values",
        _ => expected,
    };
    let found = match found.split_once(' ') {
        Some(("string", quoted)) if is_number_or_flag(quoted.trim_matches('"')) => {
            return format!("{key}expected {expected}; write {quoted} without the quotes");
        }
        Some(("string" | "integer" | "boolean", value)) => value,
        Some(("floating", value)) => value.trim_start_matches("point "),
        _ if found == "sequence" => "a list",
        _ if found == "map" => "keys with values",
        _ => "nothing",
    };
    format!("{key}expected {expected}, but found {found}")
}

fn is_number_or_flag(text: &str) -> bool {
    text.parse::<f64>().is_ok() || text.parse::<bool>().is_ok()
}

/// YAML would read the hash `12e4` as a float. Scalars can be asked for as text only once it is
/// known that they are scalars, so a first reading finds the shape and a second the text.
pub fn parse(text: &str) -> Result<Node, SyntaxError> {
    check_brackets(text)?;
    let read = |shape| {
        Reader { shape, budget: &mut NODE_LIMIT.clone() }
            .deserialize(serde_yaml::Deserializer::from_str(text))
    };
    let shape = read(None)?;
    Ok(read(Some(&shape))?)
}

fn check_brackets(text: &str) -> Result<(), SyntaxError> {
    let mut depth = 0_usize;
    for (number, line) in
        (1..).zip(text.lines()).filter(|(_, line)| !line.trim_start().starts_with('#'))
    {
        // Names such as `f(f1[4];` hold brackets too, but not at the start of a value.
        for word in line.split([' ', ',']) {
            depth += word.len() - word.trim_start_matches(['[', '{']).len();
            if depth > BRACKET_LIMIT {
                return Err(SyntaxError {
                    line: Some(number),
                    message: "brackets nest too deeply".to_owned(),
                });
            }
            depth = depth.saturating_sub(word.len() - word.trim_end_matches([']', '}']).len());
        }
    }
    Ok(())
}

struct Reader<'a> {
    shape: Option<&'a Node>,
    budget: &'a mut usize,
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Node;

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<Node, D::Error> {
        *self.budget = self
            .budget
            .checked_sub(1)
            .ok_or_else(|| de::Error::custom("it is too large, or its aliases expand too far"))?;
        match self.shape {
            Some(Node::Text(_)) => source.deserialize_str(self),
            _ => source.deserialize_any(self),
        }
    }
}

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {
        $(fn $method<E>(self, _: $type) -> Result<Node, E> {
            Ok(Node::Text(String::new()))
        })*
    };
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Node;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("plain YAML without `!` tags")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64);

    fn visit_str<E>(self, text: &str) -> Result<Node, E> {
        *self.budget = self.budget.saturating_sub(text.len() / 32);
        Ok(Node::Text(text.to_owned()))
    }

    fn visit_unit<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_none<E>(self) -> Result<Node, E> {
        Ok(Node::Null)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<Node, A::Error> {
        let shape_of = |position| {
            if let Some(Node::List(shapes)) = self.shape {
                shapes.get::<usize>(position)
            } else {
                None
            }
        };
        let mut items = Vec::new();
        while let Some(item) = source
            .next_element_seed(Reader { shape: shape_of(items.len()), budget: self.budget })?
        {
            items.push(item);
        }
        Ok(Node::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<Node, A::Error> {
        let shape_of = |position| {
            if let Some(Node::Map(shapes)) = self.shape {
                shapes.get::<usize>(position).map(|(_, it)| it)
            } else {
                None
            }
        };
        let mut entries = Vec::new();
        while let Some(key) = source.next_key::<String>()? {
            *self.budget = self.budget.saturating_sub(key.len() / 32);
            let value = source
                .next_value_seed(Reader { shape: shape_of(entries.len()), budget: self.budget })?;
            entries.push((key, value));
        }
        Ok(Node::Map(entries))
    }
}

/// serde_yaml gives a line only with an error, so this fails on purpose at the end of the path.
pub fn line_of(text: &str, path: &[usize]) -> Option<usize> {
    Some(
        Seeker(path)
            .deserialize(serde_yaml::Deserializer::from_str(text))
            .err()?
            .location()?
            .line(),
    )
}

struct Seeker<'a>(&'a [usize]);

impl<'de> DeserializeSeed<'de> for Seeker<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, source: D) -> Result<(), D::Error> {
        source.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seeker<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("nothing")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut source: A) -> Result<(), A::Error> {
        let (&position, rest) = self.0.split_first().ok_or_else(|| de::Error::custom("here"))?;
        for _ in 0..position {
            source.next_element::<IgnoredAny>()?;
        }
        source.next_element_seed(Seeker(rest)).map(drop)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut source: A) -> Result<(), A::Error> {
        let (&position, rest) = self.0.split_first().ok_or_else(|| de::Error::custom("here"))?;
        for _ in 0..position {
            source.next_entry::<IgnoredAny, IgnoredAny>()?;
        }
        if rest.is_empty() {
            return source.next_key_seed(Seeker(rest)).map(drop);
        }
        source.next_key::<IgnoredAny>()?;
        source.next_value_seed(Seeker(rest))
    }
}

pub fn run_section(text: &str) -> Result<RunSettings, SyntaxError> {
    #[derive(serde::Deserialize)]
    struct File {
        #[serde(alias = "Run", alias = "RUN")]
        run: Option<RunSettings>,
    }
    Ok(serde_yaml::from_str::<File>(text)?.run.unwrap_or_default())
}

pub fn write_run_section(run: &RunSettings) -> Result<String, serde_yaml::Error> {
    serde_yaml::to_string(&std::collections::BTreeMap::from([("run", run)]))
}

/// A scalar that reads back as this text, in a block or between brackets.
pub fn scalar(text: &str) -> String {
    let is_word = text.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
        && text.chars().all(|it| it.is_ascii_alphanumeric() || "_-.".contains(it))
        && !["null", "true", "false", "yes", "no", "on", "off", "y", "n"]
            .contains(&text.to_ascii_lowercase().as_str());
    if is_word {
        return text.to_owned();
    }
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        _ if text::is_unprintable(character)
            || matches!(character, '\u{feff}' | '\u{fffe}' | '\u{ffff}') =>
        {
            format!("\\u{:04x}", u32::from(character))
        }
        _ => character.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        parse(text).err().unwrap().message
    }

    #[test]
    fn scalars_keep_their_spelling() {
        let items = ["0123456789012345", "12e4", "0x1F", "true", "1_0"];
        let expected = Node::List(items.map(|it| Node::Text(it.to_owned())).to_vec());
        assert_eq!(parse(&format!("[{}]", items.join(", "))).ok(), Some(expected));
    }

    #[test]
    fn any_text_survives_being_written() {
        for text in [
            "main",
            "null",
            "%42",
            "*",
            "a\"b\\c",
            "x\n- nop: y",
            "\u{1b}[2J\u{85}\u{2028}",
            "f(f1[4];",
            "",
        ] {
            assert_eq!(
                parse(&format!("[{}]", scalar(text))).ok(),
                Some(Node::List(vec![Node::Text(text.to_owned())]))
            );
        }
    }

    #[test]
    fn bombs_are_refused() {
        let levels: String =
            (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
        assert!(error(&format!("a0: &a0 x\n{levels}")).contains("aliases"));
        assert!(error(&"[".repeat(1 << 20)).contains("nest"));
    }

    #[test]
    fn finds_the_line_of_a_node() {
        let text = "version: 1\nsteps:\n  - a\n\n  - b:\n      c: 1\n      d: 2\n";
        assert_eq!(
            [&[1][..], &[1, 0], &[1, 1], &[1, 1, 0, 1]].map(|path| line_of(text, path)),
            [2, 3, 5, 7].map(Some)
        );
    }
}
