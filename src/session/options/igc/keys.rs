//! The IGC keys that bear on isolating a shader, and their values.

use super::filter::PassRange;
use crate::ir::DriverSettings;
use crate::passes::workarounds::Workaround;
use crate::session::Selector;

macro_rules! keys {
    ($($kind:ident: $($name:ident)*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum IgcKey { $($($name,)*)* }

        pub const KEYS: &[(&str, IgcKey, Kind)] = &[$($((stringify!($name), IgcKey::$name, Kind::$kind),)*)*];
    };
}

keys! {
    FlagOrFunctions: ForceFunctionsToNop;
    Workaround: ZeroVariables ClampIndices AddBarriers NonUniform NoContraction InvariantPosition
        FullPrecision FlushNans;
    OwnFlag: DisableDriverOptimization SerializeCommands;
    SubgroupSize: SubgroupSize;
    Functions: InlineFunctions DontInlineFunctions;
    Flag: DisableInlining ShaderDisplayAllPassesNames ShaderDumpEnable
        ShaderDumpEnableAll DumpToCurrentDir ShaderOverride;
    Number: FunctionControl SelectiveFunctionControl ShaderDisableOptPassesAfter;
    Text: SelectiveFunctionControlFile PrintBefore PrintAfter DumpToCustomDir ShaderOverrideFromDir;
    PassList: ShaderPassDisable;
    PassBits: DisablePassToggles;
    Pattern: ShaderDumpRegexFilter;
}

const OWN_KEY: Option<&str> = Some("only spvsect has this key, so IGC would skip the line");

impl IgcKey {
    /// A workaround's key is its name as a step, without the hyphens.
    pub fn workaround(self) -> Option<Workaround> {
        let name = format!("{self:?}");
        Workaround::ALL.into_iter().find(|it| it.key().replace('-', "").eq_ignore_ascii_case(&name))
    }
}

/// A warning for each key that alters code and is set in the environment, where IGC would read it.
pub fn unread_variables() -> Vec<String> {
    use IgcKey::*;
    let alters_code = |key| {
        matches!(
            key,
            ForceFunctionsToNop
                | InlineFunctions
                | DontInlineFunctions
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
    FlagOrFunctions,
    /// A flag, or the functions and the ids that a workaround is narrowed to.
    Workaround,
    /// A flag that IGC lacks.
    OwnFlag,
    SubgroupSize,
    Functions,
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
    Functions(Vec<Selector>),
    Passes(Vec<PassRange>),
    Pattern(regex_lite::Regex),
}

impl Kind {
    /// The value that the writer meant, and how IGC's reading would differ.
    pub fn parse(self, text: &str) -> Result<(Value, Option<&'static str>), String> {
        let (whole, text) = (text, text.trim_end_matches([',', ';']).trim_matches('"'));
        let cut_at_comma = text
            .contains(',')
            .then_some("IGC ends a value at its first comma; separate items with `;`");
        Ok(match self {
            Self::FlagOrFunctions if is_flag(text) => Self::Flag.parse(text)?,
            Self::FlagOrFunctions => (
                Value::Functions(functions(whole)),
                Some("only spvsect takes names here; IGC's own key is 1 or 0, for all functions"),
            ),
            Self::Workaround if !is_flag(text) => (Value::Functions(functions(whole)), OWN_KEY),
            Self::Workaround | Self::OwnFlag => (Self::Flag.parse(text)?.0, OWN_KEY),
            Self::SubgroupSize => {
                let is_size = |size: &i32| DriverSettings::SUBGROUP_SIZES.contains(&(*size as u32));
                let size = number(text).filter(is_size);
                (Value::Number(size.ok_or("expected a power of two from 1 to 128")?), OWN_KEY)
            }
            Self::Functions if is_flag(text) => {
                return Err("expected the names of functions, or `*` for all".to_owned());
            }
            Self::Functions => (Value::Functions(functions(whole)), OWN_KEY),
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

fn is_flag(text: &str) -> bool {
    let words = ["true", "yes", "on", "false", "no", "off"];
    number(text).is_some() || words.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// Names are parted by `;` or `,`. glslang's own, such as `blur(vf2;f1;`, end each parameter with a
/// `;`, so in an open bracket only a `;` that ends no parameter parts two names.
fn functions(list: &str) -> Vec<Selector> {
    let (mut names, mut name, mut depth) = (Vec::new(), String::new(), 0_usize);
    for character in list.chars() {
        let is_separator = match character {
            ';' => depth == 0 || name.ends_with([';', '(']),
            ',' => depth == 0 || name.ends_with(';'),
            _ => false,
        };
        if is_separator {
            names.push(std::mem::take(&mut name));
            depth = 0;
            continue;
        }
        match character {
            '(' | '<' => depth += 1,
            ')' | '>' => depth = depth.saturating_sub(1),
            _ => {}
        }
        name.push(character);
    }
    names.push(name);
    let bare = names.iter().map(|name| name.trim().trim_matches('"'));
    bare.filter(|name| !name.is_empty()).map(Selector::new).collect()
}

fn number(text: &str) -> Option<i32> {
    match text.to_ascii_lowercase().strip_prefix("0x") {
        Some(digits) => i32::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_keeps_the_punctuation_inside_its_names() {
        let lists: [(&str, &[&str]); 4] = [
            ("noise; fbm*,tap;", &["noise", "fbm*", "tap"]),
            ("\"noise;tap\"", &["noise", "tap"]),
            ("blur(vf2;f1;;main(;twice(u1;", &["blur(vf2;f1;", "main(", "twice(u1;"]),
            ("max(int, int);sum<int, 4>", &["max(int, int)", "sum<int, 4>"]),
        ];
        for (list, names) in lists {
            assert_eq!(Vec::from_iter(functions(list).iter().map(Selector::as_str)), names);
        }
    }
}
