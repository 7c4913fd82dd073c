//! The command lines in a report, with which its reader sees the bug again.

use std::path::{Path, PathBuf};

use super::saved::{Given, INPUT_FILE, OPTIONS_FILE, REPRO_FILE, RUN_FILE, override_folder};
use super::schema::Report;
use super::summary::FolderFindings;
use crate::bisect::findings::Findings;
use crate::bisect::prober::Prober;
use crate::bisect::settings::HuntSettings;
use crate::host::shell::{COMMENT, COPY, in_subshell, shell_line, shell_path, shell_word};
use crate::ir::Module;
use crate::judge::{Filling, NO_LIMIT, PipelineSide, SavedFiles, Symptom};
use crate::session::{FunctionTable, Step, ToolSettings};

const OUTPUT: &str = "out.spv";

/// A program that the user chose, as it is found from any folder.
fn chosen(program: &Option<PathBuf>) -> Option<String> {
    let program = program.as_ref()?;
    let is_on_path = program.components().count() == 1;
    let absolute = if !is_on_path { std::path::absolute(program).ok() } else { None };
    Some(shell_path(absolute.as_ref().unwrap_or(program)))
}

fn list_flag(flag: &str, words: &[String]) -> Option<String> {
    (!words.is_empty()).then(|| format!(" {flag}={}", shell_word(&shell_line(words))))
}

/// The flags without which another command would not see the same modules.
fn tool_flags(tools: &ToolSettings) -> String {
    let programs = [("--spirv-opt", &tools.spirv_opt), ("--spirv-val", &tools.spirv_val)];
    let programs = programs.map(|(flag, program)| Some(format!(" {flag} {}", chosen(program)?)));
    programs.into_iter().chain([list_flag("--val", &tools.val_flags)]).flatten().collect()
}

/// Opens the finding in the interface, from where the hunt was started.
pub fn to_open(
    prober: &Prober,
    findings: &Findings,
    reproducer: &Module,
    folder: &FolderFindings,
) -> String {
    let (settings, table) = (prober.context.settings, FunctionTable::of(reproducer));
    let module =
        folder.guilty.first().map_or(settings.input.clone(), |(file, _)| settings.input.join(file));
    let is_another = prober.prepared.is_two_builds() || folder.is_stand_in;
    let module = if is_another { settings.output.join(INPUT_FILE) } else { module };
    let culprit = findings.culprits.first().filter(|it| table.get(it.id).is_some());
    let function =
        culprit.map(|it| format!(" --function {}", shell_word(table.selector_for(it.id).as_str())));
    let parts = [&prober.prepared.steps, &findings.reproducer.steps, &findings.reproducer.pipeline];
    format!(
        "spvsect {} --options {} --step {}{}{}{}",
        shell_path(&module),
        shell_path(&settings.output.join(OPTIONS_FILE)),
        parts.iter().map(|steps| steps.len()).sum::<usize>(),
        function.unwrap_or_default(),
        tool_flags(&prober.context.tools.settings),
        list_flag("--compiler-flags", &settings.compiler_flags).unwrap_or_default()
    )
}

/// To be run in the finding's folder. Where possible they need only the tool with the bug.
pub fn to_reproduce(
    prober: &Prober,
    findings: &Findings,
    validator_flags: &[String],
) -> Vec<String> {
    let (tools, pipeline) = (prober.context.tools, &findings.reproducer.pipeline);
    let flags_for = |steps: &[Step]| {
        let has_command =
            prober.prepared.steps.iter().chain(steps).any(|it| it.command().is_some());
        tool_flags(&tools.settings) + if has_command { " --allow-commands" } else { "" }
    };
    let mut lines = Vec::new();
    match pipeline.iter().map(Step::as_opt_pass).collect::<Option<Vec<_>>>() {
        Some(passes) if passes.is_empty() => {}
        Some(passes) => {
            let flags = [tools.opt_input_flags(prober.module()), tools.opt_flags(&passes)].concat();
            let line = |program: &str| {
                format!("{program} {} {REPRO_FILE} -o {OUTPUT}", shell_line(&flags))
            };
            match chosen(&tools.settings.spirv_opt) {
                Some(program) => lines.extend([
                    format!(
                        "{COMMENT} or with your own build: {}",
                        line("spirv-opt").replace('\n', " ")
                    ),
                    line(&program),
                ]),
                None => lines.push(line("spirv-opt")),
            }
        }
        None => lines.push(format!(
            "spvsect replay {OPTIONS_FILE} {INPUT_FILE} -o {OUTPUT}{}",
            flags_for(pipeline)
        )),
    }
    let suspect = if pipeline.is_empty() { REPRO_FILE } else { OUTPUT };
    let Some(judge) = &findings.bug.judge else {
        if findings.bug.failure.symptom == Symptom::InvalidOutput {
            let validator = chosen(&tools.settings.spirv_val).unwrap_or("spirv-val".to_owned());
            lines.push(format!("{validator} {} {suspect}", shell_line(validator_flags)));
        }
        return lines;
    };
    let run_arguments = &format!("{INPUT_FILE} --options {RUN_FILE}{}", flags_for(&[]));
    let mut files =
        SavedFiles { reference: Path::new(REPRO_FILE), suspect: Path::new(suspect), run_arguments };
    if let Some(around) = &prober.surroundings {
        (files.reference, files.suspect) =
            (override_folder(PipelineSide::Reference), override_folder(PipelineSide::Suspect));
        lines.push(format!("{COPY} {suspect} {}", shell_path(&files.suspect.join(&around.file))));
    }
    lines.extend(judge.commands(&files));
    lines
}

/// For a finding that has no module: the command as it fails, and as it is cured.
pub fn without_module(settings: &HuntSettings, report: &Report, given: Given) -> Vec<String> {
    let options = &settings.judge.options;
    if options.command.is_empty() || matches!(given, Given::EmptyFolder) {
        return Vec::new();
    }
    let line = |filling: Filling| {
        let filled = options.filled(&filling);
        filled.in_environment(&filled.command)
    };
    let limit = report.first_bad_limit.as_ref();
    let bad = line(Filling { limit: limit.map_or(NO_LIMIT, |it| it.limit), ..Filling::default() });
    let good = match (limit, &report.switches, report.workarounds.first()) {
        (Some(found), ..) => line(Filling { limit: found.last_good, ..Filling::default() }),
        (_, _, Some(cure)) => options.in_environment(&format!(
            "spvsect launch --options {} -- {}",
            cure.file,
            in_subshell(&options.command)
        )),
        (_, Some(switches), _) if options.varies() => {
            line(Filling { switches: switches.names.clone(), ..Filling::default() })
        }
        _ => return vec![bad],
    };
    vec![
        format!("{COMMENT} this is bad:"),
        format!("({bad})"),
        format!("{COMMENT} and this is good:"),
        good,
    ]
}
