//! The layer's private folder, and the variables that lead a Vulkan loader to it.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::protocol::transport::FOLDER_VARIABLE;
use crate::host::files::{self, FileError};
use crate::host::scratch::Scratch;
use crate::host::system::disk::{LIST_SEPARATOR, TEMPORARY_VARIABLE};
use crate::vulkan::CACHES_OFF;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/layer.bin"));
const LIBRARY_MESSAGES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/layer.messages"));
const OWN_MESSAGES: &[u8] = include_bytes!("../layer/protocol/messages.rs");
// Cargo takes a git checkout never to change, so a reused target folder can keep an older layer.
const _: () = assert!(
    matches!(LIBRARY_MESSAGES, OWN_MESSAGES),
    "the target folder holds the Vulkan layer of another version of spvsect; use an empty one"
);
/// These would keep altered shaders, and give them to the application in a later run.
const RECORDERS_OFF: [(&str, &str); 2] =
    [("VKD3D_SHADER_CACHE_PATH", "0"), ("DISABLE_VK_LAYER_VALVE_steam_fossilize_1", "1")];
const NAME: &str = "VK_LAYER_SPVSECT_shaders";

const WHAT_THE_LAYER_NEEDS: &str = "that the application uses Vulkan through the loader (1.3.207 or \
    later), and not a driver that it opens itself; that it starts anew, and passes its environment \
    on; that it has spvsect's word size, and is not setuid, elevated or in a sandbox; that Vulkan \
    Configurator is not overriding the layers; and that the temporary folder is not mounted noexec. \
    VK_LOADER_DEBUG=layer shows what the loader does";

/// What to tell the user of a run in which the layer saw no device. `failure` says how the
/// application ended, if that was not well.
pub fn never_reported(failure: Option<&str>) -> String {
    match failure {
        Some(failure) => format!(
            "the application ended before the layer saw a Vulkan device. Check first that it runs \
             without spvsect. It {failure}\nIf it does run by itself, check {WHAT_THE_LAYER_NEEDS}"
        ),
        None => format!("the layer never reported a Vulkan device. Check {WHAT_THE_LAYER_NEEDS}"),
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LayerError {
    #[error("this spvsect was built without its Vulkan layer; the build's warnings say why")]
    NotBuilt,
    #[error(
        "a Vulkan loader cannot be given the folder {0}; set {TEMPORARY_VARIABLE} to one with a plainer name"
    )]
    UnfitFolder(PathBuf),
    #[error(transparent)]
    File(#[from] FileError),
}

pub struct Installation(Scratch);

impl Installation {
    pub fn new() -> Result<Self, LayerError> {
        if LIBRARY.is_empty() {
            return Err(LayerError::NotBuilt);
        }
        let scratch = Scratch::new()?;
        files::make_private(scratch.path())?;
        if env::join_paths([scratch.path()]).is_err() {
            return Err(LayerError::UnfitFolder(scratch.path().to_owned()));
        }
        let library = format!("spvsect_layer{}", env::consts::DLL_SUFFIX);
        let manifest = serde_json::json!({
            "file_format_version": "1.2.0",
            "layer": {
                "name": NAME,
                "type": "GLOBAL",
                "library_path": Path::new(".").join(&library),
                "api_version": "1.4.0",
                "implementation_version": "1",
                "description": "spvsect's shader substitution",
            },
        });
        scratch.write(library, LIBRARY)?;
        scratch.write("spvsect_layer.json", manifest.to_string().as_bytes())?;
        Ok(Self(scratch))
    }

    pub fn folder(&self) -> &Path {
        self.0.path()
    }

    /// The user's own layers stay, and come after this one, so that they see the altered shaders.
    pub fn enable(
        &self,
        command: &mut Command,
        alters_shaders: bool,
        disables_driver_caches: bool,
    ) {
        let (folder, list) = (self.folder().as_os_str(), LIST_SEPARATOR);
        let mut prepend = |variable: &str, first: &OsStr, separator: &str| {
            let mut value = OsString::from(first);
            if let Some(others) = env::var_os(variable).filter(|others| !others.is_empty()) {
                value.extend([separator.as_ref(), others.as_os_str()]);
            }
            command.env(variable, value);
        };
        // With the first variable set, loaders ignore the second.
        let has_own_path = env::var_os("VK_LAYER_PATH").is_some();
        prepend(if has_own_path { "VK_LAYER_PATH" } else { "VK_ADD_LAYER_PATH" }, folder, list);
        prepend("VK_INSTANCE_LAYERS", NAME.as_ref(), list);
        // Only this one outweighs VK_LOADER_LAYERS_DISABLE.
        prepend("VK_LOADER_LAYERS_ENABLE", NAME.as_ref(), ",");
        // Steam's container.
        prepend("PRESSURE_VESSEL_FILESYSTEMS_RW", folder, list);
        command.env(FOLDER_VARIABLE, folder);
        if alters_shaders {
            command.envs(RECORDERS_OFF);
        }
        if disables_driver_caches {
            command.envs(CACHES_OFF);
        }
    }
}
