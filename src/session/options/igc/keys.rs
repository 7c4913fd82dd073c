//! The IGC keys that bear on isolating a shader, and their values.

use super::filter::PassRange;

macro_rules! keys {
    ($($kind:ident: $($name:ident)*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum IgcKey { $($($name,)*)* }

        pub const KEYS: &[(&str, IgcKey, Kind)] = &[$($((stringify!($name), IgcKey::$name, Kind::$kind),)*)*];
    };
}

keys! {
    Flag: ForceFunctionsToNop DisableInlining ShaderDisplayAllPassesNames ShaderDumpEnable
        ShaderDumpEnableAll DumpToCurrentDir ShaderOverride;
    Number: FunctionControl SelectiveFunctionControl ShaderDisableOptPassesAfter;
    Text: SelectiveFunctionControlFile PrintBefore PrintAfter DumpToCustomDir ShaderOverrideFromDir;
    PassList: ShaderPassDisable;
    PassBits: DisablePassToggles;
    Pattern: ShaderDumpRegexFilter;
}

/// A warning for each key that alters code and is set in the environment, where IGC would read it.
pub fn unread_variables() -> Vec<String> {
    use IgcKey::*;
    let alters_code = |key| {
        matches!(
            key,
            ForceFunctionsToNop
                | DisableInlining
                | FunctionControl
                | SelectiveFunctionControl
                | SelectiveFunctionControlFile
                | ShaderDisableOptPassesAfter
                | ShaderPassDisable
                | DisablePassToggles
        )
    };
    let names = KEYS.iter().filter(|(_, key, _)| alters_code(*key)).map(|(name, ..)| name);
    let set = names.filter(|name| std::env::var_os(format!("IGC_{name}")).is_some());
    set.map(|name| format!("IGC_{name} is set, but spvsect reads {name} only from an Options.txt"))
        .collect()
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Flag,
    Number,
    Text,
    PassList,
    PassBits,
    Pattern,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// A flag is 0 or 1.
    Number(i32),
    Text(String),
    Passes(Vec<PassRange>),
    Pattern(regex_lite::Regex),
}

impl Kind {
    /// The value that the writer meant, and how IGC's reading would differ.
    pub fn parse(self, text: &str) -> Result<(Value, Option<&'static str>), String> {
        let cut_at_comma = text
            .contains(',')
            .then_some("IGC ends a value at its first comma; separate items with `;`");
        Ok(match self {
            Self::Flag => match text.to_ascii_lowercase().as_str() {
                single if single.len() == 1 => (Value::Number((single != "0").into()), None),
                "true" | "yes" | "on" => {
                    (Value::Number(1), Some("IGC ignores this line; it takes only 1 or 0"))
                }
                "false" | "no" | "off" => {
                    (Value::Number(0), Some("IGC ignores this line; it takes only 1 or 0"))
                }
                other => (
                    Value::Number((number(other).ok_or("expected 1 or 0")? != 0).into()),
                    Some("IGC ignores this line; it takes only 1 or 0"),
                ),
            },
            Self::Number => (
                Value::Number(
                    number(text).ok_or("expected a decimal or 0x number of at most 31 bits")?,
                ),
                None,
            ),
            Self::Text => (Value::Text(text.to_owned()), cut_at_comma),
            Self::PassList => {
                let items = text.split([';', ',']).map(str::trim).filter(|item| !item.is_empty());
                (
                    Value::Passes(items.map(PassRange::parse).collect::<Result<_, _>>()?),
                    cut_at_comma,
                )
            }
            Self::PassBits => (
                Value::Passes(PassRange::of_bits(text).ok_or("expected hexadecimal digits")?),
                None,
            ),
            Self::Pattern => (
                Value::Pattern(
                    regex_lite::Regex::new(text)
                        .map_err(|error| format!("not a regular expression: {error}"))?,
                ),
                cut_at_comma,
            ),
        })
    }
}

fn number(text: &str) -> Option<i32> {
    match text.to_ascii_lowercase().strip_prefix("0x") {
        Some(digits) => i32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}
