use super::Status;
use super::bisect;
use super::console::Console;

const ABOUT: &str = "Cut a module down to a few instructions that show the same bug";
const EXAMPLES: &str = "Examples:
  spvsect reduce shader.spv --opt=-O
  spvsect reduce shader.spv --device nvidia
  spvsect reduce game.check/1
  spvsect reduce shader.spv --interesting ./script-for-spirv-reduce.sh

Exit status: 0 reduced; 1 the bug does not reproduce; 3 the answer is uncertain.
The best result so far is always in the output folder, and the same command resumes.";

#[derive(clap::Args)]
#[group(id = "reducing")]
#[command(about = ABOUT, after_help = EXAMPLES)]
#[command(mut_arg("input", |it| it.value_name("MODULE|FINDING")), mut_arg("no_reduce", |it| it.hide(true)))]
pub struct Arguments {
    #[command(flatten)]
    hunt: bisect::Arguments,
}

pub fn run(arguments: Arguments, console: &Console) -> anyhow::Result<Status> {
    bisect::reduce(&arguments.hunt.knowing_devices(), console)
}
