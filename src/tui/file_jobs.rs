//! Work on files that later keys wait for. Each piece runs as a job, and ends in a `FileResult`.

use std::path::PathBuf;
use std::sync::Arc;

use super::jobs::{Jobs, Waker};
use super::overlay::{Finding, Question, Remark, Then};
use super::project::{Launch, Project};
use super::shader::ShaderScreen;
use crate::check::Reproducer;
use crate::ir::{Id, Module, ShaderHash};
use crate::session::options::Options;
use crate::session::{ExternalTools, Plan, Step, source};
use crate::workload::RunSettings;

/// A function's text, which the user is editing.
#[derive(Clone)]
pub struct FunctionDraft {
    pub path: PathBuf,
    /// As it was first written.
    pub text: String,
    pub shader: PathBuf,
    pub function: Id,
    /// The steps that gave its module.
    pub steps: u64,
    pub is_open: bool,
}

/// How a job on files has ended.
pub enum FileResult {
    Saved {
        path: PathBuf,
        options: Arc<Options>,
        then: Then,
    },
    Written(String),
    Reloaded {
        launch: Box<Launch>,
        tools: Arc<ExternalTools>,
        plan: Option<Box<Plan>>,
    },
    Opened {
        path: PathBuf,
        module: Module,
        plan: Box<Plan>,
    },
    Invocation {
        launch: Box<Launch>,
        plan: Box<Plan>,
        shader: ShaderHash,
        reproducer: Arc<Reproducer>,
    },
    Found {
        plan: Box<Plan>,
        run: Box<RunSettings>,
        finding: Arc<Finding>,
    },
    Expanded(Vec<Step>),
    Drafted(FunctionDraft),
    /// For the module after so many steps.
    DraftAccepted(Step, usize),
    Ask(Question, Vec<Remark>),
    Failed {
        title: &'static str,
        message: String,
    },
}

fn failed(title: &'static str) -> impl FnOnce(anyhow::Error) -> FileResult {
    move |error| FileResult::Failed { title, message: format!("{error:#}") }
}

fn open(path: PathBuf, launch: &Launch, tools: &ExternalTools) -> anyhow::Result<FileResult> {
    let module = source::open(&path, &[])?;
    let plan = Box::new(launch.plan(&module, &path, tools)?);
    Ok(FileResult::Opened { path, module, plan })
}

pub struct FileJobs(Jobs<FileResult>);

impl FileJobs {
    pub fn new(waker: &Waker) -> Self {
        Self(Jobs::new(waker))
    }

    pub fn is_busy(&self) -> bool {
        self.0.is_busy()
    }

    pub fn next(&mut self) -> Option<FileResult> {
        self.0.next()
    }

    /// If the work fails, its error is shown under `title`.
    pub fn spawn(
        &mut self,
        title: &'static str,
        work: impl FnOnce() -> anyhow::Result<FileResult> + Send + 'static,
    ) {
        self.0.spawn(move |_| work().unwrap_or_else(failed(title)));
    }

    pub fn open(&mut self, path: PathBuf, project: &Project) {
        let (launch, tools) = (project.launch.clone(), project.tools.clone());
        self.spawn("Not opened", move || open(path, &launch, &tools));
    }

    /// Reads the options file at `path` again.
    pub fn reload(&mut self, path: PathBuf, project: &Project, shader: Option<&ShaderScreen>) {
        let mut launch = project.launch.clone();
        let shader = shader.map(|shader| (shader.original.clone(), shader.path.clone()));
        self.spawn("Not reloaded: e edits the file again", move || {
            launch.options = Arc::new(Options::load(&path)?);
            let tools = launch.tools();
            let plan = shader.map(|(module, file)| launch.plan(&module, &file, &tools));
            let plan = plan.transpose()?.map(Box::new);
            Ok(FileResult::Reloaded { launch: Box::new(launch), tools, plan })
        });
    }

    /// Loads a bisect's reproducer, from a folder's list by way of its guilty shader.
    pub fn open_finding(
        &mut self,
        finding: Arc<Finding>,
        project: &Project,
        shader: Option<&ShaderScreen>,
    ) {
        let (launch, tools) = (project.launch.clone(), project.tools.clone());
        let known = shader.map(|shader| shader.original.clone());
        self.0.spawn(move |reporter| {
            let attempt = || {
                let module = match known {
                    Some(module) => module,
                    None => {
                        reporter.send(open(finding.module.clone(), &launch, &tools)?);
                        source::open(&finding.module, &[])?
                    }
                };
                let options = Options::load(&finding.options)?;
                let plan = Box::new(Plan::new(&options, module, &finding.module, &[], &tools)?);
                Ok(FileResult::Found { plan, run: Box::new(options.run), finding: finding.clone() })
            };
            attempt().unwrap_or_else(failed("Not opened"))
        });
    }

    pub fn expand_flags(&mut self, typed: &str, project: &Project) {
        let (words, tools) = (crate::host::shell::split(typed), project.tools.clone());
        self.spawn("spirv-opt", move || {
            let words = words.ok_or_else(|| anyhow::anyhow!("a quote is not closed"))?;
            let passes = tools.parse_opt_flags(&words)?;
            Ok(FileResult::Expanded(passes.into_iter().map(Step::SpirvOpt).collect()))
        });
    }
}
