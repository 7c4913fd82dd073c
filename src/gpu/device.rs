//! Choosing and describing a Vulkan device.

use std::convert::Infallible;
use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub(super) enum Choice {
    #[default]
    Any,
    Index(usize),
    Name(String),
}

impl Choice {
    pub fn matches(&self, device: &DeviceInfo) -> bool {
        match self {
            Self::Any => true,
            Self::Index(index) => *index == device.index,
            Self::Name(part) => [&device.name, &device.driver]
                .into_iter()
                .any(|text| text.to_lowercase().contains(&part.to_lowercase())),
        }
    }
}

/// An index, part of a name, or the path of a driver's manifest. The default is the first device.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Device {
    pub(super) selector: Choice,
    pub(super) manifest: Option<PathBuf>,
    pub(super) validate_api: bool,
}

impl Device {
    /// Whether to run under Khronos's validation layer, which must then be installed.
    pub fn validating_api(self, validate_api: bool) -> Self {
        Self { validate_api, ..self }
    }
}

impl FromStr for Device {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        if text.ends_with(".json") || text.contains('/') && Path::new(text).exists() {
            let manifest = std::path::absolute(text).unwrap_or_else(|_| text.into());
            return Ok(Self { manifest: Some(manifest), ..Self::default() });
        }
        // A larger number is a model, as in "4090".
        let index = text.parse().ok().filter(|&index| index < 64);
        let selector = index.map_or_else(|| Choice::Name(text.to_owned()), Choice::Index);
        Ok(Self { selector, ..Self::default() })
    }
}

/// As `--device` would take it.
impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.manifest, &self.selector) {
            (Some(manifest), _) => write!(formatter, "{}", manifest.display()),
            (None, Choice::Any) => write!(formatter, "0"),
            (None, Choice::Index(index)) => write!(formatter, "{index}"),
            (None, Choice::Name(name)) => write!(formatter, "{name}"),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct DeviceInfo {
    pub index: usize,
    pub name: String,
    /// Such as `discrete_gpu` or `cpu`.
    pub kind: String,
    pub driver: String,
    pub driver_version: String,
    pub vulkan_version: String,
}

impl fmt::Display for DeviceInfo {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, driver, driver_version, vulkan_version, .. } = self;
        write!(formatter, "{name}, driver {driver} {driver_version}, Vulkan {vulkan_version}")
    }
}
