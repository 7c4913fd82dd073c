//! The language of `sh`.

use std::process::Command;

/// With its flag for a line to run.
pub const SHELL: [&str; 2] = ["sh", "-c"];
/// Its name after the backticks of a Markdown block.
pub const MARKDOWN_NAME: &str = "sh";
pub const COMMENT: &str = "#";
pub const COPY: &str = "cp";
pub const COMPARE: &str = "diff";
pub const CHANGE_FOLDER: &str = "cd";
/// Goes before a line's last program, so that its death is seen as it was.
pub const EXEC: &str = "exec ";
pub const SET_VARIABLE: &str = "export";
pub const EDITOR: &str = "vi";

pub fn command(line: &str) -> Command {
    let mut command = Command::new(SHELL[0]);
    command.arg(SHELL[1]).arg(line);
    command
}

/// A command that only parses a line, if its status is the one that a syntax error gives.
pub fn syntax_check(line: &str, status: i32) -> Option<Command> {
    let mut command = Command::new(SHELL[0]);
    command.args(["-n", SHELL[1], line]);
    (status == 2).then_some(command)
}

pub fn quote(word: &str) -> String {
    shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or_default().into_owned()
}

/// `None` if a quote is not closed.
pub fn split(line: &str) -> Option<Vec<String>> {
    shlex::split(line)
}
