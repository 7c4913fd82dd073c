//! What takes the place of an application's shaders.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::activity::file_name;
use super::protocol::Constant;
use super::specialization::{needs_constants, numbers, specialized};
use crate::host::files;
use crate::ir::{DriverSettings, MODULE_SIZE_LIMIT, Module, ShaderHash};
use crate::session::options::Options;
use crate::session::{ExternalTools, Plan, Validator};

/// The code for the driver, if it is not the application's own; or why that stays.
pub type Rewritten = Result<Option<Vec<u8>>, String>;

/// Called from several threads.
pub trait Rewriter: Sync {
    fn rewrite(&self, hash: ShaderHash, code: &[u8]) -> Rewritten;

    /// For a pipeline that sets constants. `None` keeps what [`Self::rewrite`] gave.
    fn rewrite_for(&self, code: &[u8], constants: &[Constant]) -> Rewritten;

    /// Whether some of its code may hold settings for the driver.
    fn sets_driver(&self) -> bool;
}

/// A folder of `HASH.spv`. A pipeline's constants may have a file of their own, under the hash
/// that the module has with them as its defaults.
pub struct Overrides<'a>(pub &'a Path);

impl Rewriter for Overrides<'_> {
    fn rewrite(&self, hash: ShaderHash, _: &[u8]) -> Rewritten {
        let path = self.0.join(file_name(hash));
        if !path.exists() {
            return Ok(None);
        }
        let code = files::read(&path, MODULE_SIZE_LIMIT).map_err(|error| error.to_string())?;
        let module = Module::from_bytes(&code).map_err(|it| format!("{}: {it}", path.display()))?;
        Ok(Some(module.to_bytes()))
    }

    fn rewrite_for(&self, code: &[u8], constants: &[Constant]) -> Rewritten {
        let module = Module::from_bytes(code).ok().and_then(|it| specialized(&it, constants));
        module.map_or(Ok(None), |module| self.rewrite(module.hash(), code))
    }

    fn sets_driver(&self) -> bool {
        let mut files = std::fs::read_dir(self.0).into_iter().flatten().flatten();
        files.any(|file| {
            let code = files::read(&file.path(), MODULE_SIZE_LIMIT).unwrap_or_default();
            DriverSettings::in_binary(&code) != DriverSettings::default()
        })
    }
}

/// An options file, and the words of `--opt`.
pub struct Steps {
    options: Arc<Options>,
    opt: Vec<String>,
    tools: Arc<ExternalTools>,
    /// An application may create one module many times, and on several threads at once.
    done: Mutex<BTreeMap<ShaderHash, Arc<OnceLock<Rewritten>>>>,
}

impl Steps {
    pub fn new(options: Arc<Options>, opt: Vec<String>, tools: Arc<ExternalTools>) -> Self {
        Self { options, opt, tools, done: Mutex::default() }
    }

    fn plan(&self, options: &Options, module: &Module) -> Result<Plan, String> {
        let file: PathBuf = file_name(module.hash());
        Plan::new(options, module.clone(), &file, &self.opt, &self.tools)
            .map_err(|it| it.to_string())
    }

    /// A driver may do anything with an invalid module, so none is handed on.
    fn apply(&self, plan: &Plan) -> Result<Module, String> {
        let output = plan.run(&self.options, &self.tools).map_err(|it| it.to_string())?.module;
        let complaint = (output != plan.input)
            .then(|| Validator::new(&plan.input, self.tools.clone()).regression(&output));
        match complaint.flatten() {
            Some(complaint) => Err(format!("the steps made it invalid: {complaint}")),
            None => Ok(output),
        }
    }

    fn once(&self, key: ShaderHash, work: impl FnOnce() -> Rewritten) -> Rewritten {
        let slot = self.done.lock().entry(key).or_default().clone();
        slot.get_or_init(work).clone()
    }
}

impl Rewriter for Steps {
    fn rewrite(&self, hash: ShaderHash, code: &[u8]) -> Rewritten {
        self.once(hash, || {
            let module = Module::from_bytes(code).map_err(|error| error.to_string())?;
            let output = self.apply(&self.plan(&self.options, &module)?)?;
            Ok((output != module).then(|| output.to_bytes()))
        })
    }

    fn rewrite_for(&self, code: &[u8], constants: &[Constant]) -> Rewritten {
        let Ok(module) = Module::from_bytes(code) else { return Ok(None) };
        let is_needed =
            self.plan(&self.options, &module).is_ok_and(|it| needs_constants(&it.steps()));
        let Some(key) = is_needed.then(|| specialized(&module, constants)).flatten() else {
            return Ok(None);
        };
        self.once(key.hash(), || {
            let mut options = Options::clone(&self.options);
            options.run.spec_constants.extend(numbers(&module, constants));
            Ok(Some(self.apply(&self.plan(&options, &module)?)?.to_bytes()))
        })
    }

    fn sets_driver(&self) -> bool {
        self.options.sets_driver()
    }
}
