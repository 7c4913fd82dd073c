//! One flag for each judge.

use clap::{Arg, ArgAction, ArgGroup, ArgMatches, Command, Error, FromArgMatches};

use crate::judge::{JudgeChoice, KINDS};

/// The judge that was named, or the default one.
#[derive(Clone)]
pub struct JudgeFlag(pub JudgeChoice);

fn command_line(text: &str) -> Result<String, &'static str> {
    if text.trim().is_empty() { Err("the command is empty") } else { Ok(text.to_owned()) }
}

impl clap::Args for JudgeFlag {
    fn augment_args(command: Command) -> Command {
        let flags = KINDS.iter().filter_map(|kind| {
            let flag = Arg::new(kind.name).long(kind.name).help(kind.help?).group("judge");
            Some(match kind.prompt {
                Some(_) => flag.value_name("CMD").value_parser(command_line),
                None => flag.action(ArgAction::SetTrue),
            })
        });
        command.group(ArgGroup::new("judge")).args(flags)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for JudgeFlag {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, Error> {
        let mut choice = JudgeChoice::default();
        let name = matches.get_one::<clap::Id>("judge").map(clap::Id::as_str);
        if let Some(kind) = KINDS.iter().find(|kind| Some(kind.name) == name) {
            let command = kind.prompt.and_then(|_| matches.get_one::<String>(kind.name));
            (choice.kind, choice.options.command) = (kind, command.cloned().unwrap_or_default());
        }
        Ok(Self(choice))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        Self::from_arg_matches(matches).map(|flag| *self = flag)
    }
}
