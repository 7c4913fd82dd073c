use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};

use super::Status;
use super::console::{Console, Out};
use super::finding_folder::{FindingFolder, saved_judge};
use super::hunt_flags::{HuntFlags, check_placeholders};
use super::input::{ToolFlags, load_options, scan_folder};
use super::watcher::Watcher;
use crate::bisect::{
    self, Conclusion, Course, HuntSettings, Report, SHADER_FILE, SavedCheck, SavedFinding,
};
use crate::check::FindingKind;
use crate::host::shell::{shell_line, shell_path};
use crate::host::text::{printable, printable_lines};
use crate::ir::Module;
use crate::judge::{Filling, JudgeOptions, Reliability, SoughtFault, Watch};
use crate::session::{Step, source};
use crate::workload::{specialize_builds, unify_defaults};

/// Find the shader, the pass and the line behind a bug, and write a small reproducer
#[derive(clap::Args)]
#[command(after_help = "Examples:
  spvsect bisect shader.spv --opt=-O
  spvsect bisect shader.spv --opt=-O --compare './run-shader {}'
  spvsect bisect bad.spv --good good.spv
  spvsect bisect shader.spv --device nvidia --reference-device llvmpipe
  spvsect bisect dump/ --test 'MESA_SPIRV_READ_PATH={} ./app'
  spvsect bisect --opt=-O --watch frame:100 -- ./game
  spvsect bisect --watch status -- ./game
  spvsect bisect --test './test.sh -opt-bisect-limit={limit}'
  spvsect bisect shader.spv --compile --env RADV_FORCE_FAMILY=navi21 --env 'ACO_DEBUG={switches}'

Exit status: 0 found; 1 the bug does not reproduce; 3 the answer is uncertain.
After an interruption, the same command resumes.")]
pub struct Arguments {
    #[arg(value_name = "MODULE|DIR", required_unless_present_any = ["application", "test", "interesting", "manual"])]
    input: Option<PathBuf>,
    /// A Vulkan application and its arguments, in place of a module
    #[arg(value_name = "APP", last = true)]
    #[arg(conflicts_with_all = ["input", "test", "compare", "interesting", "compile", "device", "reference_device"])]
    application: Vec<String>,
    /// What to judge of the application: output (the default), status, file:PATH or frame:N
    #[arg(long, value_name = "WHAT", conflicts_with_all = ["input", "manual"])]
    watch: Option<Watch>,
    /// A build of the same shader that works, to try MODULE against
    #[arg(long, value_name = "MODULE", conflicts_with = "application")]
    good: Option<PathBuf>,
    /// Steps that prepare the module, and a pipeline to put on trial
    #[arg(long, value_name = "FILE")]
    options: Option<PathBuf>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    hunt: HuntFlags,
    #[command(flatten)]
    tools: ToolFlags,
}

impl Arguments {
    /// A source file is compiled for the devices that are to run it.
    pub fn knowing_devices(mut self) -> Self {
        self.tools.source.devices = self.hunt.devices();
        self
    }
}

pub fn run(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    hunt(arguments, None, console)
}

pub fn reduce(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    anyhow::ensure!(!arguments.hunt.no_reduce, "--no-reduce leaves `reduce` nothing to do");
    anyhow::ensure!(
        arguments.input.as_ref().is_some_and(|it| !it.is_dir() || FindingFolder::at(it).is_some()),
        "`reduce` takes one module or a finding's folder; `bisect` finds the guilty one of a folder or an application"
    );
    hunt(arguments, Some(Course::ReduceOnly), console)
}

fn hunt(
    arguments: &Arguments,
    course: Option<Course>,
    console: &Console,
) -> anyhow::Result<Status> {
    let program = arguments.application.first().map(Path::new);
    let named = arguments.input.as_deref().or(program).unwrap_or(Path::new("test"));
    let finding = arguments.input.as_deref().and_then(FindingFolder::at);
    let options_file = arguments.options.as_deref().or(finding.as_ref().map(|it| &*it.options));
    let options = load_options(options_file, console)?;
    let mut settings = arguments.hunt.settings(named, options_file, &options, &arguments.tools);
    let input = finding.as_ref().map_or(named, |finding| &finding.input);
    input.clone_into(&mut settings.input);
    if finding.is_some() && settings.judge.kind.help.is_none() && SavedFinding::is_in(named) {
        let saved = SavedFinding::load(named)?;
        anyhow::ensure!(
            saved.overrides.is_empty(),
            "this finding is judged among other shaders; bisect their folder or application again"
        );
        let given = &settings.judge.options.clone();
        let allow_commands = arguments.tools.settings(&options)?.allow_commands;
        settings.judge =
            saved_judge(&saved, named, [&given.device, &given.reference_device], allow_commands)?;
        settings.judge.options.environment.extend_from_slice(&given.environment);
        // The finding does not keep the list, so its switches are not searched again.
        if settings.switches.is_empty() {
            settings.judge.options = settings.judge.options.filled(&Filling::default());
        }
    }
    settings.course = course.unwrap_or(settings.course);
    if let Some(check) = finding.as_ref().map(|_| SavedCheck::load(named)).transpose()?.flatten() {
        // Its name is only a number, which the findings of another application have too.
        if arguments.hunt.output.is_none() {
            settings.output = named.with_file_name(&settings.output);
        }
        if check.kind == FindingKind::WrongValue {
            settings.notes.push(format!("the application showed this on {}", check.device));
            if settings.course == Course::ReduceOnly {
                settings.course = Course::LocateAndReduce;
            }
        }
        if let Some(SoughtFault::Overrun | SoughtFault::TakesUndefined(_)) =
            settings.judge.options.fault
        {
            let shader = source::open(&named.join(SHADER_FILE), &[])?;
            settings.real_fault = Some(check.real_fault(&shader));
        }
    }
    if program.is_some() {
        let watch = arguments.watch.clone().unwrap_or_default();
        settings = bisect::settings_for(settings, &arguments.application, watch)?;
    }
    check_placeholders(&settings.judge.options, &settings.switches)?;
    let watcher = Watcher::new(console);
    let result = if program.is_some() {
        let (opt, tools) = (arguments.tools.opt_words()?, arguments.tools.tools(&options, true)?);
        bisect::bisect_application(&options, &opt, &settings, &tools, &watcher)
    } else if arguments.input.is_none() {
        let JudgeOptions { command, .. } = &settings.judge.options;
        anyhow::ensure!(
            settings.judge.options.varies() && !command.contains("{}") && arguments.good.is_none(),
            "name a module, a folder or an application; only a test that has {{limit}} or {{switches}}, and no {{}}, needs none"
        );
        bisect::bisect_command(&settings, &arguments.tools.tools(&options, true)?, &watcher)
    } else if input.is_dir() {
        anyhow::ensure!(arguments.good.is_none(), "--good needs one module, not a folder");
        let folder = scan_folder(input, console)?;
        let tools = arguments.tools.external_tools(&options, input)?;
        bisect::bisect_folder(
            &folder,
            &options,
            &arguments.tools.opt_words()?,
            &settings,
            &tools,
            &watcher,
        )
    } else if let Some(path) = &arguments.good {
        let (mut bad, tools) = arguments.tools.unspecialized_plan(&options, input, console)?;
        let (mut good, _) = arguments.tools.unspecialized_plan(&options, path, console)?;
        [good.input, bad.input] = specialize_builds([&good.input, &bad.input], &options.run)?;
        settle_defaults(&mut [&mut good.input, &mut bad.input], &mut settings)?;
        bisect::bisect_builds([&good, &bad], &settings, &tools, &watcher)
    } else {
        let (mut plan, tools) = arguments.tools.plan(&options, input, console)?;
        settle_defaults(&mut [&mut plan.input], &mut settings)?;
        bisect::bisect_module(&plan, &settings, &tools, &watcher)
    };
    drop(watcher);
    let report = result?;
    if arguments.json {
        console.print_json(&report)?;
    } else {
        console.print(|out| {
            write_report(out, &report, &settings.output, &arguments.application, console)
        })?;
    }
    Ok(match report.outcome {
        Conclusion::Found => Status::Done,
        Conclusion::NotReproduced => Status::Negative,
        Conclusion::Uncertain => Status::Uncertain,
    })
}

/// The built-in runner stands in for the application, which would give each SpecId one value. Any
/// other judge gives its own.
fn settle_defaults(builds: &mut [&mut Module], settings: &mut HuntSettings) -> anyhow::Result<()> {
    if settings.judge.build(&settings.run).reliability() == Reliability::BuiltIn {
        settings.notes.extend(unify_defaults(builds)?);
    }
    Ok(())
}

fn write_report(
    out: &mut Out,
    report: &Report,
    folder: &Path,
    application: &[String],
    console: &Console,
) -> io::Result<()> {
    let colour = match report.outcome {
        Conclusion::Found => AnsiColor::Green,
        Conclusion::Uncertain => AnsiColor::Yellow,
        Conclusion::NotReproduced => AnsiColor::Cyan,
    };
    let (bold, colour) =
        (console.style(Style::new().bold()), console.style(colour.on_default().bold()));
    writeln!(out, "{colour}{}{colour:#}", report.headline())?;
    for (label, value) in report.facts() {
        writeln!(out, "  {bold}{label:19}{bold:#}{}", printable(&value))?;
    }
    let groups: Vec<String> = report
        .groups
        .iter()
        .flatten()
        .map(|group| {
            format!("{group}, such as {}", group.modules.first().map_or("", String::as_str))
        })
        .collect();
    let sections = [
        ("Source", &report.source_lines()[..]),
        ("Code", report.code_lines()),
        ("Why it is uncertain", &report.doubts[..]),
        ("Undefined behaviour in the shader", &report.undefined_lines()),
        ("Code that never ran", &report.never_ran_lines()),
        ("Failing shaders", &groups),
        ("What goes wrong", report.detail.as_slice()),
        ("Evidence", &report.evidence),
        ("Notes", &report.notes),
    ];
    for (title, lines) in sections.into_iter().filter(|(_, lines)| !lines.is_empty()) {
        writeln!(out, "\n{bold}{title}{bold:#}")?;
        lines.iter().try_for_each(|line| {
            writeln!(out, "  {}", printable_lines(line).replace('\n', "\n    "))
        })?;
    }
    writeln!(out, "\nThe report is {}", printable(&shell_path(&folder.join("report.md"))))?;
    if let Some(cure) = report.workarounds.first()
        && cure.cure.is_among_others
        && !application.is_empty()
    {
        let (file, application) = (shell_path(&folder.join(&cure.file)), shell_line(application));
        let command = format!("spvsect launch --options {file} -- {application}");
        writeln!(out, "To run the application with the cure:\n  {}", printable(&command))?;
        if !matches!(cure.cure.step, Step::Driver(_)) {
            let shaders = shell_path(&folder.join(bisect::SHADERS));
            let command = format!("spvsect replay {file} {shaders} -o fixed");
            writeln!(out, "To write the changed shader:\n  {}", printable(&command))?;
        }
    }
    report
        .open_command
        .iter()
        .try_for_each(|command| writeln!(out, "To look at the finding:\n  {}", printable(command)))
}
