//! `run --trace`: every instruction that one invocation runs, with its value.

use std::io::Write;

use serde::Serialize;

use crate::cli::Status;
use crate::cli::console::Console;
use crate::host::text::printable;
use crate::interpreter::Undefined;
use crate::ir::spirv::Op;
use crate::ir::{Id, Module, Printer, SourceLocation, SourceMap};
use crate::run::{Limits, Runner};
use crate::trace::{self, Invocation, Recording};

/// The column at which values start.
const VALUE_COLUMN: usize = 56;

#[derive(clap::Args)]
pub struct TraceFlags {
    /// Print each instruction that one invocation runs on the interpreter, with its value
    #[arg(long, conflicts_with_all = ["reference_device", "against", "vet", "output", "validate_api", "search_inputs"])]
    pub trace: bool,
    /// Which to trace: a global id, a pixel, or a vertex and its instance [default: 0,0,0]
    #[arg(long, value_name = "X,Y,Z", requires = "trace")]
    invocation: Option<Invocation>,
}

#[derive(Serialize)]
struct TracedStep {
    id: Option<Id>,
    opcode: String,
    instruction: String,
    function: String,
    file: Option<String>,
    line: Option<u32>,
    value: Option<String>,
    #[serde(skip)]
    source: Option<String>,
}

/// A long trace is written as it is made.
struct Steps<'a>(&'a Recording);

impl Steps<'_> {
    fn iter(&self) -> impl Iterator<Item = TracedStep> {
        let (recording, module) = (self.0, &self.0.module);
        let (printer, sources) = (Printer::new(module).readable(), SourceMap::of(module));
        let locate = |function: &std::sync::Arc<_>| {
            let at = sources.locations(function);
            Vec::from_iter((0..function.code().len()).map(at))
        };
        let locations: Vec<Vec<SourceLocation>> = module.functions.iter().map(locate).collect();
        recording.span().filter_map(move |moment| {
            let site = recording.site(moment)?;
            let instruction = module.at(site).filter(|it| !it.is(Op::Branch))?;
            let SourceLocation { function, file, line, text } =
                locations[site.function? as usize][site.index as usize].clone();
            Some(TracedStep {
                id: instruction.result(),
                opcode: format!("Op{:?}", instruction.op()),
                instruction: printer.line(instruction).text,
                value: recording.reading(moment).map(|it| it.to_string()),
                source: text,
                function,
                file,
                line,
            })
        })
    }

    fn write(&self, out: &mut impl Write) -> std::io::Result<()> {
        writeln!(out, "; invocation {}", self.0.invocation)?;
        let mut shown = None;
        for step in self.iter() {
            let place = Some((step.function.clone(), step.file.clone().zip(step.line)));
            let is_placed = step.line.is_some()
                || shown.as_ref().is_none_or(|it: &(String, _)| it.0 != step.function);
            if is_placed && place != shown {
                let line = step.file.zip(step.line).map(|(file, line)| format!("{file}:{line} "));
                let text = step.source.map(|text| format!(": {text}")).unwrap_or_default();
                writeln!(
                    out,
                    "; {}in {}{text}",
                    line.unwrap_or_default(),
                    printable(&step.function)
                )?;
                shown = place;
            }
            match step.value {
                Some(value) => writeln!(out, "  {:VALUE_COLUMN$} ; {value}", step.instruction)?,
                None => writeln!(out, "  {}", step.instruction)?,
            }
        }
        Ok(())
    }
}

impl Serialize for Steps<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

#[derive(Serialize)]
struct TraceReport<'a> {
    outcome: &'static str,
    invocation: Invocation,
    trace: Steps<'a>,
    cut_short: Option<&'a str>,
    undefined: &'a [Undefined],
}

impl TraceFlags {
    pub fn print(
        &self,
        (module, runner): (&Module, &Runner),
        limits: Limits,
        is_json: bool,
        console: &Console,
    ) -> anyhow::Result<Status> {
        let invocation = self.invocation.unwrap_or_default();
        let recording = trace::record(module, runner.inputs(), invocation, limits)?;
        let (trace, cut_short) = (Steps(&recording), recording.cut_short.as_deref());
        if is_json {
            let undefined = &recording.undefined;
            console.print_json(&TraceReport {
                outcome: "ran",
                invocation,
                trace,
                cut_short,
                undefined,
            })?;
        } else {
            console.print(|out| trace.write(out))?;
            for it in &recording.undefined {
                console.warning(&it.to_string());
            }
        }
        if let Some(why) = cut_short {
            console.warning(&format!("the trace is cut short: {why}"));
        }
        Ok(Status::Done)
    }
}
