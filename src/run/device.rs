//! The user's choice of a device.

use std::convert::Infallible;
use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, Ordering};

use super::back_end::{BackEnd, Interpreter};
use super::limits::Limits;
use super::subject::RunSubject;
use crate::host::files::real_path;
use crate::ir::Module;
use crate::vulkan::{Selector, Vulkan};
use crate::workload::{DeviceInfo, Inputs, Outputs, Result, RunError, Work};

/// Set once Vulkan has been looked for in vain, which takes a process each time.
static LACKS_VULKAN: AtomicBool = AtomicBool::new(false);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Choice {
    /// Vulkan's first device; the interpreter if there is none, or for work that Vulkan is not given.
    #[default]
    Either,
    Vulkan,
    Interpreter,
}

/// `interpreter`, an index, part of a name, or the path of a driver's manifest.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Device {
    choice: Choice,
    vulkan: Vulkan,
}

impl Device {
    pub fn interpreter() -> Self {
        Self { choice: Choice::Interpreter, ..Self::default() }
    }

    fn of_vulkan(vulkan: Vulkan) -> Self {
        Self { choice: Choice::Vulkan, vulkan }
    }

    /// Whether to run under Khronos's validation layer, which must then be installed.
    pub fn validating_api(self, validate_api: bool) -> Self {
        Self { vulkan: Vulkan { validate_api, ..self.vulkan }, ..self }
    }

    pub fn with_environment(self, environment: Vec<(String, String)>) -> Self {
        Self { vulkan: Vulkan { environment, ..self.vulkan }, ..self }
    }

    /// Has the driver create a pipeline for the module, and runs nothing.
    pub fn compile(&self, module: &Module, inputs: &Inputs, limits: Limits<'_>) -> Result<()> {
        if self.choice == Choice::Interpreter {
            return Err(RunError::NoSuchDevice(
                "the interpreter has no compiler to try".to_owned(),
            ));
        }
        self.vulkan.compile(module, inputs, limits.timeout, limits.cancel)
    }

    pub fn manifest(&self) -> Option<&Path> {
        self.vulkan.manifest.as_deref()
    }

    /// Also gives the driver, if it came to one.
    fn with_back_end<T>(
        &self,
        work: Option<&Work>,
        ask: impl Fn(&dyn BackEnd) -> Result<T>,
    ) -> Result<(T, Option<&Vulkan>)> {
        let on_vulkan = || Ok((ask(&self.vulkan)?, Some(&self.vulkan)));
        match self.choice {
            // No driver may be given it, but a hunt through legalisation needs its result.
            _ if work.is_some_and(|it| it.needs_legalization) => {}
            Choice::Vulkan => return on_vulkan(),
            Choice::Either
                if work.is_none_or(Vulkan::takes) && !LACKS_VULKAN.load(Ordering::Relaxed) =>
            {
                match on_vulkan() {
                    Err(RunError::NoVulkan(_)) if !self.vulkan.validate_api => {
                        LACKS_VULKAN.store(true, Ordering::Relaxed)
                    }
                    answer => return answer,
                }
            }
            Choice::Either | Choice::Interpreter => {}
        }
        Ok((ask(&Interpreter)?, None))
    }

    pub(super) fn run(
        &self,
        subject: &RunSubject,
        limits: Limits<'_>,
    ) -> Result<(Outputs, Option<&Vulkan>)> {
        self.with_back_end(Some(&subject.work), |back_end| back_end.run(subject, limits))
    }

    /// The device that a run of this work takes, and whether a driver runs it.
    pub(super) fn describe(&self, work: &Work) -> Result<(Option<DeviceInfo>, bool)> {
        let (devices, driver) = self.with_back_end(Some(work), |back_end| back_end.devices())?;
        Ok((devices.into_iter().next(), driver.is_some()))
    }
}

/// Every device that a choice matches; for the default, those of Vulkan. A run takes the first.
pub fn list_devices(device: &Device) -> Result<Vec<DeviceInfo>> {
    match device.choice {
        Choice::Interpreter => Interpreter.devices(),
        Choice::Either | Choice::Vulkan => device.vulkan.devices(),
    }
}

impl FromStr for Device {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        if text.eq_ignore_ascii_case(Interpreter::NAME) {
            return Ok(Self::interpreter());
        }
        if text.ends_with(".json")
            || text.contains(std::path::is_separator) && Path::new(text).exists()
        {
            let manifest = std::path::absolute(text).unwrap_or_else(|_| text.into());
            return Ok(Self::of_vulkan(Vulkan { manifest: Some(manifest), ..Vulkan::default() }));
        }
        // A larger number is a model, as in "4090".
        let index = text.parse().ok().filter(|&index| index < 64);
        let selector = index.map_or_else(|| Selector::Name(text.to_owned()), Selector::Index);
        Ok(Self::of_vulkan(Vulkan { selector, ..Vulkan::default() }))
    }
}

/// As `--device` would take it.
impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.vulkan.manifest, &self.vulkan.selector) {
            _ if self.choice == Choice::Interpreter => write!(formatter, "{}", Interpreter::NAME),
            (Some(manifest), _) => write!(formatter, "{}", manifest.display()),
            (None, Selector::Any) => write!(formatter, "0"),
            (None, Selector::Index(index)) => write!(formatter, "{index}"),
            (None, Selector::Name(name)) => write!(formatter, "{name}"),
        }
    }
}

/// A saved manifest's path is taken as it stands, so that its reader can see what it is.
impl From<String> for Device {
    fn from(text: String) -> Self {
        let Ok(device) = text.parse::<Self>();
        let manifest = device.manifest().map(|_| text.into());
        Self { vulkan: Vulkan { manifest, ..device.vulkan }, ..device }
    }
}

impl From<Device> for String {
    fn from(device: Device) -> Self {
        let real = device.manifest().and_then(|path| real_path(path).ok());
        real.map_or_else(|| device.to_string(), |path| path.display().to_string())
    }
}
