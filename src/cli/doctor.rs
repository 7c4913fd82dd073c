use std::io::{self, Write};

use anstyle::Style;
use serde::Serialize;

use super::Status;
use super::console::{Console, Out};
use crate::host::text::{printable, printable_lines};
use crate::host::tools::{self, Tool};
use crate::run::{Device, Interpreter, list_devices};
use crate::workload::DeviceInfo;

/// List the Vulkan devices and the outside tools that spvsect finds
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  spvsect doctor\n  spvsect doctor --device ./lvp_icd.json")]
pub struct Arguments {
    /// List only what this matches: `interpreter`, an index, part of a name, or the path of a driver's manifest
    #[arg(long, value_name = "DEVICE")]
    device: Option<Device>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct DoctorReport {
    version: &'static str,
    devices: Vec<DeviceInfo>,
    /// Why there is no device.
    vulkan_error: Option<String>,
    /// The device that is always there.
    interpreter: DeviceInfo,
    tools: Vec<ToolReport>,
}

#[derive(Serialize)]
struct ToolReport {
    name: &'static str,
    path: Option<String>,
    version: Option<String>,
    /// Why that version will not do.
    warning: Option<String>,
    purpose: &'static str,
    install: &'static str,
}

fn look_for(tool: Tool) -> ToolReport {
    let path = tool.find(None).ok();
    let version = path.as_deref().and_then(tools::version);
    ToolReport {
        name: tool.name(),
        warning: version.as_deref().and_then(|version| tools::version_warning(tool, version)),
        version,
        path: path.map(|path| path.display().to_string()),
        purpose: tool.purpose,
        install: tool.package,
    }
}

/// What is missing is the answer, not a failure: spvsect works without any of it.
pub fn run(arguments: &Arguments, console: &Console) -> anyhow::Result<Status> {
    let devices = list_devices(&arguments.device.clone().unwrap_or_default());
    let report = DoctorReport {
        version: env!("CARGO_PKG_VERSION"),
        vulkan_error: devices.as_ref().err().map(ToString::to_string),
        devices: devices.unwrap_or_default(),
        interpreter: Interpreter::info(),
        tools: tools::ALL.map(look_for).into(),
    };
    if arguments.json {
        console.print_json(&report)?;
    } else {
        let bold = console.style(Style::new().bold());
        console.print(|out| write_report(out, &report, bold))?;
    }
    Ok(Status::Done)
}

fn write_report(out: &mut Out, report: &DoctorReport, bold: Style) -> io::Result<()> {
    writeln!(out, "spvsect {}\n\n{bold}Vulkan devices{bold:#}", report.version)?;
    for device in report.devices.iter().filter(|it| **it != report.interpreter) {
        writeln!(out, "  {}  {} ({})", device.index, printable(&device.to_string()), device.kind)?;
    }
    if let Some(error) = &report.vulkan_error {
        writeln!(out, "  none: {}", printable_lines(error))?;
    }
    let is_default = if report.vulkan_error.is_some() { ", and is the default" } else { "" };
    writeln!(
        out,
        "\n{bold}Built in{bold:#}\n  interpreter  runs shaders with no driver{is_default}"
    )?;
    writeln!(out, "\n{bold}Tools{bold:#}")?;
    for ToolReport { name, path, version, warning, purpose, install } in &report.tools {
        let found = match path {
            Some(path) => format!("{}, {path}", version.as_deref().unwrap_or("unknown version")),
            None => format!("missing; to {purpose}, install {install}"),
        };
        writeln!(out, "  {name:<11} {}", printable(&found))?;
        if let Some(warning) = warning {
            writeln!(out, "  {:<11} warning: {warning}", "")?;
        }
    }
    Ok(())
}
