//! The language of `cmd`, and of the C runtime that splits a program's arguments after it.

use std::os::windows::process::CommandExt;
use std::process::Command;

use super::children::NOT_STARTED;

/// With its flag for a line to run.
pub const SHELL: [&str; 2] = ["cmd", "/c"];
/// Its name after the backticks of a Markdown block.
pub const MARKDOWN_NAME: &str = "bat";
pub const COMMENT: &str = "rem";
pub const COPY: &str = "copy /y";
pub const COMPARE: &str = "fc";
pub const CHANGE_FOLDER: &str = "pushd";
pub const EXEC: &str = "";
pub const SET_VARIABLE: &str = "set";
pub const EDITOR: &str = "notepad";

const BUILT_IN: &str = "assoc break call cd chdir cls color copy date del dir echo endlocal erase \
    exit for ftype goto if md mkdir mklink move path pause popd prompt pushd rd rem ren rename rmdir \
    set setlocal shift start time title type ver verify vol";

pub fn command(line: &str) -> Command {
    // cmd would exit with 1, which is a verdict.
    let ending =
        if lacks_program(line) { format!(" & exit {}", NOT_STARTED[0]) } else { String::new() };
    // cmd cannot start in a network folder, but can map a drive to it.
    let here = std::env::current_dir().unwrap_or_default().display().to_string();
    let start =
        if here.starts_with(r"\\") { format!("pushd {} && ", quote(&here)) } else { String::new() };
    let mut command = Command::new(SHELL[0]);
    // No AutoRun command, no meaning for `!`, and only the outermost quotes are removed.
    command.raw_arg(format!("/d /v:off /s {} \"{start}{line}{ending}\"", SHELL[1]));
    command
}

fn lacks_program(line: &str) -> bool {
    let line = line.trim_start();
    let first = match line.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        None => line.split([' ', '\t', '/', '&', '|', '<', '>']).next(),
    };
    first.is_some_and(|first| {
        let bare = first.trim_end_matches(['.', '\\']);
        let is_syntax = first.contains(['%', '^', '(', '@'])
            || first.ends_with(':')
            || first.chars().all(|it| it.is_ascii_digit());
        let is_built_in = BUILT_IN.split(' ').any(|name| name.eq_ignore_ascii_case(bare));
        // cmd looks in the current folder first, and opens any file that has an association.
        let is_here =
            std::path::Path::new(first).is_file() || which::which(format!(".\\{first}")).is_ok();
        !(is_syntax || is_built_in || is_here || which::which(first).is_ok())
    })
}

/// cmd cannot parse a line without running it.
pub fn syntax_check(_line: &str, _status: i32) -> Option<Command> {
    None
}

pub fn quote(word: &str) -> String {
    if !word.is_empty() && word.chars().all(|it| it.is_alphanumeric() || r"_-+.:\~".contains(it)) {
        return word.to_owned();
    }
    // Quotes do not stop `%NAME%`, and a caret works only outside them.
    word.split('%').map(in_quotes).collect::<Vec<_>>().join("^%")
}

/// A doubled quote keeps cmd inside the quotes. A line cannot hold a line break at all.
fn in_quotes(text: &str) -> String {
    let before_quote = |part: &str| format!("{part}{}", &part[part.trim_end_matches('\\').len()..]);
    let parts: Vec<_> = text.replace(['\r', '\n'], " ").split('"').map(before_quote).collect();
    format!("\"{}\"", parts.join("\"\""))
}

/// `None` if a quote is not closed. Backslashes stay, since they are in every path.
pub fn split(line: &str) -> Option<Vec<String>> {
    let mut is_quoted = false;
    let words = line.split(|character: char| {
        is_quoted ^= character == '"';
        character.is_whitespace() && !is_quoted
    });
    let words = words.filter(|word| !word.is_empty()).map(|word| word.replace('"', "")).collect();
    (!is_quoted).then_some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_means_nothing_to_cmd() {
        assert_eq!(quote(r"C:\a\b.spv"), r"C:\a\b.spv");
        assert_eq!(quote(r"a&b c\"), r#""a&b c\\""#);
        assert_eq!(quote(r#"say "hi""#), r#""say ""hi""""#);
        assert_eq!(quote("%PATH%"), r#"""^%"PATH"^%"""#);
    }

    #[test]
    fn backslashes_survive_splitting() {
        assert_eq!(split(r#"-I"C:\a b"  it's\x"#).unwrap(), [r"-IC:\a b", r"it's\x"]);
        assert_eq!(split("\"open"), None);
    }

    #[test]
    fn a_missing_program_is_told_from_a_built_in_command() {
        for line in ["no-such-program x", "./test.bat", r#""no such.exe" x"#] {
            assert!(lacks_program(line), "{line}");
        }
        for line in [
            "EXIT/b 1", "cmd /c x", "%TOOL% x", "(x) > y", "echo.", "> log x", "2>nul x",
            "C:/a/b x",
        ] {
            assert!(!lacks_program(line), "{line}");
        }
    }
}
