//! What lets a finding's folder stand alone: listings, the optimised side, and Amber scripts.

use std::process::Command;

use crate::amber::{self, Scripted};
use crate::bisect::findings::Findings;
use crate::bisect::prober::Prober;
use crate::host::scratch::Scratch;
use crate::host::shell::{COMMENT, MARKDOWN_NAME};
use crate::host::wording::counted;
use crate::host::{process, tools};
use crate::ir::{Module, Printer};
use crate::judge::{Result, RunRecord};
use crate::workload::Tolerance;

pub const LISTING_FILE: &str = "repro.spvasm";
pub const SCRIPT_FILE: &str = "repro.amber";
const GOOD_SCRIPT_FILE: &str = "repro.good.amber";
const OUTPUT_FILE: &str = "repro.opt.spv";
const OUTPUT_LISTING_FILE: &str = "repro.opt.spvasm";
pub const FILES: [&str; 5] =
    [LISTING_FILE, SCRIPT_FILE, GOOD_SCRIPT_FILE, OUTPUT_FILE, OUTPUT_LISTING_FILE];

/// A tracker's page has its limits, and a longer reproducer is only in its file.
const MOST_LINES: usize = 1000;

/// A listing for the report.
pub struct Listing {
    pub title: String,
    pub language: &'static str,
    pub text: String,
}

#[derive(Default)]
pub struct Reproducer {
    pub files: Vec<(&'static str, Vec<u8>)>,
    pub listings: Vec<Listing>,
    pub notes: Vec<String>,
}

fn assembly(module: &Module) -> String {
    let mut text = Vec::new();
    // Writing to memory cannot fail.
    _ = Printer::new(module)
        .write_module(&mut text, |out, line| std::io::Write::write_all(out, line.text.as_bytes()));
    String::from_utf8_lossy(&text).into_owned()
}

/// `None` if spirv-cross is not installed, or cannot express the module.
fn glsl(prober: &Prober, module: &Module) -> Option<String> {
    let (program, scratch) = (tools::SPIRV_CROSS.find(None).ok()?, Scratch::new().ok()?);
    let mut command = Command::new(program);
    command.arg("--vulkan-semantics").arg(scratch.write("repro.spv", &module.to_bytes()).ok()?);
    let limits = prober.context.limits();
    let finished = process::run(&mut command, limits.timeout, limits.cancel).ok()?;
    finished.succeeded().then(|| String::from_utf8_lossy(&finished.stdout).into_owned())
}

impl Reproducer {
    pub fn of(
        prober: &Prober,
        findings: &Findings,
        module: &Module,
        run: Option<&RunRecord>,
    ) -> Result<Self> {
        let (mut this, listing) = (Self::default(), assembly(module));
        let is_two_builds = prober.prepared.is_two_builds();
        let what = if is_two_builds { "The good build's reproducer" } else { "The reproducer" };
        this.show_module(prober, what, LISTING_FILE, module, &listing);
        this.files.push((LISTING_FILE, listing.into()));
        let has_pipeline = !findings.reproducer.pipeline.is_empty();
        let output = if has_pipeline { prober.output(&findings.reproducer)?.ok() } else { None };
        if let Some(output) = &output {
            let listing = assembly(output);
            if is_two_builds {
                let what = "The bad build's reproducer";
                this.show_module(prober, what, OUTPUT_LISTING_FILE, output, &listing);
            }
            this.files
                .extend([(OUTPUT_FILE, output.to_bytes()), (OUTPUT_LISTING_FILE, listing.into())]);
        }
        match run {
            _ if findings.bug.judge.is_none() => {}
            Some(run) => this.add_scripts(prober, module, output.as_ref(), run),
            None => this.notes.push(format!(
                "there is no {SCRIPT_FILE}, since only the judge knows what the shader was given"
            )),
        }
        Ok(this)
    }

    fn show(&mut self, title: String, language: &'static str, text: String) {
        self.listings.push(Listing { title, language, text });
    }

    fn show_module(
        &mut self,
        prober: &Prober,
        what: &str,
        file: &str,
        module: &Module,
        listing: &str,
    ) {
        if listing.lines().count() > MOST_LINES {
            return;
        }
        self.show(format!("{what} ({file})"), "llvm", listing.to_owned());
        if let Some(text) = glsl(prober, module) {
            self.show(format!("{what} as GLSL, from spirv-cross"), "glsl", text);
        }
    }

    fn add_scripts(
        &mut self,
        prober: &Prober,
        module: &Module,
        output: Option<&Module>,
        run: &RunRecord,
    ) {
        let tolerance = run.settings.tolerance.unwrap_or(Tolerance::NONE);
        let script =
            |shader| amber::script(shader, module, &run.inputs, tolerance, prober.context.limits());
        let Scripted { text, flags, shortcoming, omitted } = match script(output.unwrap_or(module))
        {
            Ok(scripted) => scripted,
            Err(reason) => {
                return self.notes.push(format!(
                    "there is no {SCRIPT_FILE}, since Amber cannot express this run: {reason}"
                ));
            }
        };
        self.files.push((SCRIPT_FILE, text.into()));
        self.notes.extend(shortcoming);
        if omitted > 0 {
            self.notes.push(format!(
                "{SCRIPT_FILE} does not check {}, whose range Amber cannot state, and passes if nothing else is wrong",
                counted(omitted, "value")
            ));
        }
        let fails = if omitted > 0 { "may fail" } else { "fails" };
        let mut commands = match output {
            Some(_) => {
                format!("{COMMENT} The bad module, which {fails}:\namber {flags} {SCRIPT_FILE}")
            }
            None if run.options.fault.is_some() => {
                format!(
                    "{COMMENT} It runs the shader on the same inputs:\namber {flags} {SCRIPT_FILE}"
                )
            }
            None => format!(
                "{COMMENT} It {fails} on the bad driver, and passes on a good one:\namber {flags} {SCRIPT_FILE}"
            ),
        };
        if let Some(Ok(Scripted { text, flags, .. })) = output.map(|_| script(module)) {
            self.files.push((GOOD_SCRIPT_FILE, text.into()));
            commands += &format!(
                "\n{COMMENT} The good module, which passes:\namber {flags} {GOOD_SCRIPT_FILE}"
            );
        }
        self.show("With Amber".to_owned(), MARKDOWN_NAME, commands);
    }
}
