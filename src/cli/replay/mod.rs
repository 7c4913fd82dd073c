//! `spvsect replay`: runs an options file on a module or on a folder.
//!
//! For one module, `single` runs one step at a time, so that each has a diff and a verdict from the
//! validator. For a folder, `folder` runs all the steps of each module at once, and writes only the
//! modules that changed.
//!
//! Nothing is run on a device, and nothing is judged.

mod folder;
mod report;
mod request;
mod single;

pub use request::Arguments;
use request::Request;

use super::Status;
use super::console::Console;
use super::input::load_options;
use crate::host::files;

pub fn run(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    let options = load_options(arguments.options(), console)?;
    let opt = if arguments.no_pipeline { Vec::new() } else { arguments.tools.opt_words()? };
    if let Some(output) = &arguments.output {
        crate::session::source::check_binary_name(output)?;
        anyhow::ensure!(
            !arguments.options().is_some_and(|options| files::is_same(output, options)),
            "the output {} is the options file",
            output.display()
        );
    }
    let tools = arguments.tools.external_tools(&options, arguments.input())?;
    let request = Request { arguments, options, opt, tools };
    if arguments.input().is_dir() {
        folder::run(&request, console)
    } else {
        single::run(&request, console)
    }
}
