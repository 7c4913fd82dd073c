//! Finds an application's device again, for the built-in runner.

use std::path::Path;

use crate::app::protocol::OpenedDevice;
use crate::run::{Device, list_devices};
use crate::workload::DeviceInfo;

/// The plainest choice that leads to the device, so that a saved finding follows the environment as
/// any other does. `None` if spvsect cannot open it.
pub fn device_of(opened: &OpenedDevice) -> Option<(Device, DeviceInfo)> {
    let own_drivers = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"]
        .into_iter()
        .find_map(|name| std::env::var(name).ok());
    let choices = match &opened.drivers {
        // A script that starts the application has chosen its driver.
        drivers if *drivers != own_drivers => {
            let manifests = drivers.iter().flat_map(std::env::split_paths);
            let manifests = manifests.filter(|path| Path::is_absolute(path));
            let named = manifests.filter_map(|path| path.to_str()?.parse().ok());
            if drivers.is_some() { named.collect() } else { vec![opened.name.parse().ok()?] }
        }
        _ => vec![Device::default(), opened.name.parse().ok()?],
    };
    choices.into_iter().find_map(|device: Device| {
        let first = list_devices(&device).ok()?.into_iter().next()?;
        (first.name == opened.name).then_some((device, first))
    })
}
