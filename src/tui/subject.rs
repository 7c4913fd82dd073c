//! What a bisect from the interface searches.

use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;

use super::project::{Invocation, Launch};
use crate::bisect::{self, HuntSettings, Observer, Report};
use crate::host::files;
use crate::ir::{MODULE_SIZE_LIMIT, Module};
use crate::judge::JudgeError;
use crate::session::folder::Folder;
use crate::session::{ExternalTools, Plan, Step};

pub enum HuntSubject {
    Shader {
        plan: Box<Plan>,
        good: Option<Module>,
    },
    Folder(Arc<Folder>),
    Application {
        invocation: Invocation,
        /// Free once the interface's own run of it has ended.
        turn: Arc<Mutex<()>>,
        /// The folder on the screen, which gets the guilty shader.
        dump: PathBuf,
    },
}

impl HuntSubject {
    pub fn bisect(
        self,
        launch: &Launch,
        settings: &HuntSettings,
        tools: &Arc<ExternalTools>,
        observer: &dyn Observer,
    ) -> Result<Report, JudgeError> {
        let Launch { options, opt, .. } = launch;
        match self {
            Self::Shader { plan, good: None } => {
                bisect::bisect_module(&plan, settings, tools, observer)
            }
            Self::Shader { plan, good: Some(good) } => {
                let builds = [&for_good_build(&plan, good), &plan];
                bisect::bisect_builds(builds, settings, tools, observer)
            }
            Self::Folder(folder) => {
                bisect::bisect_folder(&folder, options, opt, settings, tools, observer)
            }
            Self::Application { invocation: Invocation { words, watch }, turn, dump } => {
                let _turn = turn.lock();
                let settings = bisect::settings_for(settings.clone(), &words, watch)?;
                let report = bisect::bisect_application(options, opt, &settings, tools, observer)?;
                if let Some(file) = report.modules.first() {
                    let code = files::read(&settings.input.join(file), MODULE_SIZE_LIMIT)?;
                    files::write_atomically(&dump.join(file), &code)?;
                }
                Ok(report)
            }
        }
    }
}

/// Steps that name functions suit both builds. Those that name ids, or mend the bad one, do not.
fn for_good_build(bad: &Plan, good: Module) -> Plan {
    let suits =
        |step: &Step| step.has_targets() && !matches!(step, Step::Graft(_) | Step::Inline(_));
    let prepare = bad.prepare.iter().filter(|entry| suits(&entry.step)).cloned().collect();
    Plan { input: good, prepare, ..bad.clone() }
}
