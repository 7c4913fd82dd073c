//! Tells spirv-opt's passes from its settings and recipes, and from words that are neither.

use std::sync::Arc;

use crate::session::external_tools::BEFORE_LEGALIZATION;

const LEGALIZE: &str = "--legalize-hlsl";

/// Flags that stand for a list of passes, which differs between versions.
pub const RECIPES: [&str; 3] = ["-O", "-Os", LEGALIZE];

/// Flags that configure a run instead of adding a pass to it.
const SETTINGS: [&str; 16] = [
    BEFORE_LEGALIZATION,
    "--loop-peeling-threshold",
    "--max-id-bound",
    "--preserve-bindings",
    "--preserve-interface",
    "--preserve-spec-constants",
    "--relax-block-layout",
    "--relax-logical-pointer",
    "--relax-struct-store",
    "--scalar-block-layout",
    "--skip-block-layout",
    "--skip-validation",
    "--target-env",
    "--uniform-buffer-standard-layout",
    "--validate-after-all",
    "--workgroup-scalar-block-layout",
];

/// Follows a recipe's flag to mean only its last passes, which have no flags of their own.
pub const REST: &str = "=rest";

pub fn rest_of_recipe(flag: &str) -> Option<&str> {
    flag.strip_suffix(REST).filter(|recipe| RECIPES.contains(recipe))
}

pub fn without_value(flag: &str) -> &str {
    flag.split('=').next().unwrap_or(flag)
}

pub fn is_setting(flag: &str) -> bool {
    SETTINGS.contains(&without_value(flag))
}

/// spirv-opt ignores a value that a pass does not take, so a pass without its dashes must not be one.
fn is_value_of(flag: &str, word: &str) -> bool {
    let takes_a_word = ["--target-env", "--modify-maximal-reconvergence"].contains(&flag);
    let is_figures = word.parse::<f64>().is_ok() || word.contains(':');
    flag.starts_with("--")
        && !flag.contains('=')
        && !word.starts_with('-')
        && (takes_a_word || is_figures)
}

/// Joins values to their flags, and refuses all that could name a file or replace the result.
pub fn normalize_flags(words: &[String]) -> Result<Vec<String>, String> {
    let mut flags: Vec<String> = Vec::new();
    for word in words {
        let name = without_value(word);
        match flags.last_mut() {
            _ if ["--help", "--version", "--print-all", "--time-report"].contains(&name) => {
                return Err(format!("`{word}` is not a pass; leave it out"));
            }
            _ if RECIPES.contains(&word.trim_end_matches(REST))
                || name.starts_with("--") && name.len() > 2 =>
            {
                flags.push(word.clone())
            }
            _ if name == "-Oconfig" => {
                return Err("-Oconfig works only with --opt on the command line; list the file's \
                            flags here instead"
                    .to_owned());
            }
            Some(flag) if is_value_of(flag, word) => *flag = format!("{flag}={word}"),
            _ if name.starts_with("-o") || word.ends_with(".spv") => {
                return Err(format!(
                    "`{word}`: spvsect chooses spirv-opt's input and output itself; give only \
                     passes"
                ));
            }
            _ if word.trim_start_matches('-').starts_with('O') => {
                return Err(format!(
                    "`{word}` is not a spirv-opt flag. It has no levels: write -O for speed, or -Os \
                     for size"
                ));
            }
            _ => {
                return Err(format!(
                    "`{word}` is not a spirv-opt flag; write -O, -Os, or a pass such as --{}",
                    word.trim_start_matches('-')
                ));
            }
        }
    }
    Ok(flags)
}

/// The settings among some flags, with those that a recipe's single passes need.
pub fn settings_in<'a>(flags: impl IntoIterator<Item = &'a String>) -> Arc<[String]> {
    let mut settings = Vec::new();
    for flag in flags {
        let setting = if without_value(flag) == LEGALIZE { BEFORE_LEGALIZATION } else { flag };
        if is_setting(setting) && !settings.iter().any(|known| known == setting) {
            settings.push(setting.to_owned());
        }
    }
    settings.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normalize(line: &str) -> Result<Vec<String>, String> {
        normalize_flags(&shlex::split(line).unwrap())
    }

    #[test]
    fn no_word_can_reach_spirv_opt_as_a_path() {
        for line in [
            "-o out.spv",
            "-O -o /tmp/x",
            "-O in.spv",
            "-Oconfig=flags",
            "-",
            "-O --",
            "--ccp -oout",
            "--ccp in.spv",
            "--merge-return inline-entry-points-exhaustive",
        ] {
            assert!(normalize(line).is_err(), "{line}");
        }
        assert_eq!(
            normalize("--set-spec-const-default-value '1:2 3:4'").unwrap(),
            ["--set-spec-const-default-value=1:2 3:4"]
        );
    }

    #[test]
    fn settings_are_told_from_passes() {
        let flags = normalize("--preserve-bindings --relax-float-ops --max-id-bound=9").unwrap();
        assert_eq!(*settings_in(&flags), ["--preserve-bindings", "--max-id-bound=9"]);
    }
}
