//! Replays on one module, step by step.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use super::report::{
    Failure, ReplayReport, StepReport, write_module, write_pass_names, write_step,
};
use super::{Arguments, Request};
use crate::cli::console::{Console, Out};
use crate::cli::{Status, diff_text};
use crate::host::files;
use crate::ir::Module;
use crate::passes::{Note, NoteKind};
use crate::session::options::Trace;
use crate::session::{ExternalTools, Plan, Snapshots, Step, StepError, Validator, Validity};

struct Replay<'a> {
    arguments: &'a Arguments,
    console: &'a Console,
    input: &'a Module,
    trace: &'a Trace,
    step_count: usize,
    validator: Option<Validator>,
    validity: Option<Validity>,
    steps: Vec<StepReport>,
    first_invalid_step: Option<usize>,
}

pub fn run(request: &Request, console: &Console) -> anyhow::Result<Status> {
    let Request { arguments, options, tools, .. } = request;
    let plan = request.plan(arguments.tools.source.open(arguments.input())?, arguments.input())?;
    for note in &plan.notes {
        console.tell(note);
    }
    let entries = arguments.chosen(&plan);
    let steps: Vec<Step> = entries.iter().map(|entry| entry.step.clone()).collect();
    tools
        .check_allowed(&steps)
        .map_err(|failure| options.mistake(&entries[failure.index].place, failure.to_string()))?;
    let mut replay = Replay::start(arguments, console, &plan, steps.len(), tools)?;
    let input_validity = replay.validity.clone();

    let snapshots = Snapshots::new(plan.input.clone(), tools.clone());
    let (mut module, mut failure) = (plan.input.clone(), None);
    for (position, entry) in entries.iter().enumerate() {
        let message =
            |error: &StepError| format!("step {} ({}): {error}", position + 1, entry.step);
        match snapshots.after(&steps[..=position]).map_err(|failure| failure.error) {
            Ok(outcome) => {
                replay.record(&entry.step, &module, &outcome.module, &outcome.notes)?;
                module = outcome.module.clone();
            }
            Err(error @ StepError::Tool(_)) => {
                console.error(&message(&error));
                failure = Some(Failure {
                    index: position + 1,
                    name: entry.step.pass_name().to_owned(),
                    message: error.to_string(),
                });
                break;
            }
            Err(error) => return Err(options.mistake(&entry.place, message(&error)).into()),
        }
    }
    if failure.is_none()
        && let Some(output) = arguments.output.as_ref()
    {
        files::write_atomically(output, &module.to_bytes())?;
    }
    let Replay { steps, first_invalid_step, .. } = replay;
    let status = if failure.is_some() || first_invalid_step.is_some() {
        Status::Negative
    } else {
        Status::Done
    };
    if arguments.json {
        let output_hash = failure.is_none().then(|| module.hash());
        console.print_json(&ReplayReport {
            input_hash: plan.input.hash(),
            input_validity,
            steps,
            first_invalid_step,
            failure,
            output_hash,
        })?;
    }
    Ok(status)
}

impl<'a> Replay<'a> {
    fn start(
        arguments: &'a Arguments,
        console: &'a Console,
        plan: &'a Plan,
        step_count: usize,
        tools: &Arc<ExternalTools>,
    ) -> anyhow::Result<Self> {
        let validator =
            (!arguments.no_validate).then(|| Validator::new(&plan.input, tools.clone()));
        let validity = validator.as_ref().map(|it| it.input_validity().clone());
        match &validity {
            Some(Validity::Invalid { message }) => console.warning(&format!(
                "the input is already invalid, so no step is blamed for that:\n{message}"
            )),
            Some(Validity::Unchecked { reason }) => {
                console.warning(&format!("nothing is validated: {reason}"))
            }
            _ => {}
        }
        if plan.trace.wants_dump && arguments.dump.is_none() {
            console.warning(
                "the options file asks for dumps, but cannot choose where they go; pass --dump DIR",
            );
        }
        let replay = Self {
            arguments,
            console,
            input: &plan.input,
            trace: &plan.trace,
            step_count,
            validator,
            validity,
            steps: Vec::new(),
            first_invalid_step: None,
        };
        if plan.trace.lists_passes {
            replay.print(|out| write_pass_names(out, plan))?;
        }
        replay.dump(0, "input", &plan.input)?;
        Ok(replay)
    }

    /// Standard output is left to the JSON, or to the module if that is where it goes.
    fn print(&self, write: impl FnOnce(&mut Out) -> io::Result<()>) -> anyhow::Result<()> {
        let is_taken = self.arguments.json
            || self.arguments.output.as_deref() == Some(Path::new("/dev/stdout"));
        if is_taken { Ok(()) } else { self.console.print(write) }
    }

    fn dump(&self, index: usize, name: &str, module: &Module) -> anyhow::Result<()> {
        let Some(folder) = &self.arguments.dump else { return Ok(()) };
        let name: String = name
            .chars()
            .take(60)
            .map(|it| if it.is_ascii_alphanumeric() { it } else { '-' })
            .collect();
        let file =
            format!("{index:0width$}-{name}.spv", width = self.step_count.to_string().len().max(3));
        if self.trace.dumps(&file, index == 0 || index == self.step_count) {
            let path = folder.join(file);
            anyhow::ensure!(
                !files::is_same(&path, self.arguments.input()),
                "dumping would overwrite the input, {}; choose another folder",
                path.display()
            );
            files::create_folder(folder)?;
            files::write_atomically(&path, &module.to_bytes())?;
        }
        Ok(())
    }

    fn record(
        &mut self,
        step: &Step,
        before: &Module,
        after: &Module,
        notes: &[Note],
    ) -> anyhow::Result<()> {
        let index = self.steps.len() + 1;
        let diff = (self.arguments.diff || self.arguments.json)
            .then(|| step.diff(before, after).with_input(self.input));
        let changed = !before.has_same_instructions(after);
        let validity = match &self.validator {
            Some(validator) if changed => Some(validator.describe(after)),
            _ => self.validity.clone(),
        };
        let report = StepReport {
            index,
            name: step.pass_name().to_owned(),
            step: step.to_string(),
            changed,
            instructions: after.instruction_count(),
            added: diff.as_ref().map(|it| it.added()),
            removed: diff.as_ref().map(|it| it.removed()),
            validity: validity.clone(),
            notes: notes.to_vec(),
        };
        let coloured = self.console.is_coloured();
        self.print(|out| {
            if self.trace.prints_before(step) {
                write_module(out, &format!("before {step}"), before, coloured)?;
            }
            if changed || !self.arguments.hide_unchanged {
                write_step(out, &report, before.instruction_count(), self.console)?;
            }
            if let Some(diff) = diff.filter(|it| !it.is_empty()) {
                diff_text::write_diff(out, &diff, self.arguments.text_options(), coloured)?;
                writeln!(out)?;
            }
            if self.trace.prints_after(step) {
                write_module(out, &format!("after {step}"), after, coloured)
            } else {
                Ok(())
            }
        })?;
        notes
            .iter()
            .filter(|note| note.kind != NoteKind::Changed)
            .for_each(|note| self.console.tell(note));
        if self.validity.as_ref().is_some_and(Validity::is_valid)
            && let Some(message) = validity.as_ref().and_then(Validity::error)
        {
            self.console
                .error(&format!("step {index} ({step}) made a valid module invalid:\n{message}"));
            self.first_invalid_step.get_or_insert(index);
        }
        self.validity = validity;
        self.steps.push(report);
        self.dump(index, step.pass_name(), after)
    }
}
