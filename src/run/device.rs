//! The user's choice of a device.

use std::convert::Infallible;
use std::fmt;
use std::path::Path;
use std::str::FromStr;

use super::back_end::BackEnd;
use crate::vulkan::{Selector, Vulkan};
use crate::workload::{DeviceInfo, Result};

/// An index, part of a name, or the path of a driver's manifest. The default is the first device.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(from = "String", into = "String")]
pub struct Device(Vulkan);

impl Device {
    /// Whether to run under Khronos's validation layer, which must then be installed.
    pub fn validating_api(self, validate_api: bool) -> Self {
        Self(Vulkan { validate_api, ..self.0 })
    }

    pub fn manifest(&self) -> Option<&Path> {
        self.0.manifest.as_deref()
    }

    pub(super) fn back_end(&self) -> &dyn BackEnd {
        &self.0
    }
}

/// Every device that a choice matches. A run takes the first.
pub fn list_devices(device: &Device) -> Result<Vec<DeviceInfo>> {
    device.back_end().devices()
}

impl FromStr for Device {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        if text.ends_with(".json") || text.contains('/') && Path::new(text).exists() {
            let manifest = std::path::absolute(text).unwrap_or_else(|_| text.into());
            return Ok(Self(Vulkan { manifest: Some(manifest), ..Vulkan::default() }));
        }
        // A larger number is a model, as in "4090".
        let index = text.parse().ok().filter(|&index| index < 64);
        let selector = index.map_or_else(|| Selector::Name(text.to_owned()), Selector::Index);
        Ok(Self(Vulkan { selector, ..Vulkan::default() }))
    }
}

/// As `--device` would take it.
impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.0.manifest, &self.0.selector) {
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
        Self(Vulkan { manifest: device.manifest().map(|_| text.into()), ..device.0 })
    }
}

impl From<Device> for String {
    fn from(device: Device) -> Self {
        let real = device.manifest().and_then(|path| path.canonicalize().ok());
        real.map_or_else(|| device.to_string(), |path| path.display().to_string())
    }
}
