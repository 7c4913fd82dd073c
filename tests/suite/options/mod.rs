//! Options files of both kinds, each replayed on one small module.

mod igc;
mod replaying;
mod yaml;

use std::path::PathBuf;

use crate::spvsect;
use crate::support::{Ran, Workspace, fixture};

fn module() -> PathBuf {
    fixture("traps/inline-debug-info.spv")
}

fn hash() -> String {
    spvsect!["list", module(), "--json"].ok().json()["hash"].as_str().unwrap().to_owned()
}

fn replay(options: impl AsRef<[u8]>) -> Ran {
    let work = Workspace::new();
    spvsect!["replay", work.write("options", options), module(), "--no-validate", "--json"]
}

fn steps_of(ran: &Ran) -> Vec<String> {
    ran.json()["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["step"].as_str().unwrap().to_owned())
        .collect()
}
