//! Turns the steps of a folder's shaders into rules, scoped by hash.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use rayon::prelude::*;

use crate::ir::ShaderHash;
use crate::session::folder::Folder;
use crate::session::options::{Document, Entry, Options, Rule};
use crate::session::{ExternalTools, History, Selector, Step, Stubs};
use crate::tui::project::Launch;

/// What the user has done to one shader.
#[derive(Clone, Default)]
pub struct Change {
    /// If the shader was opened and edited, this replaces what the options file says.
    pub history: Option<History>,
    /// What was added from the list since, one group for each key.
    pub added: Vec<Vec<Step>>,
}

/// By the file's position in the folder.
pub type Changes = BTreeMap<usize, Arc<Change>>;

/// The steps that prepare a module, and its pipeline.
type Parts = (Vec<Entry<Step>>, Vec<Entry<Step>>);

pub fn stub() -> Step {
    Step::Nop(Stubs { functions: vec![Selector::everything()], stub: Default::default() })
}

impl Change {
    pub fn applied_to(&self, from_file: History) -> History {
        let mut history = self.history.clone().unwrap_or(from_file);
        for steps in &self.added {
            history.run_until(history.slots().len());
            history.insert(steps.clone());
        }
        history
    }
}

pub struct Rules {
    pub folder: Arc<Folder>,
    pub changes: Changes,
}

impl Rules {
    /// What the file says for all shaders stays so, as far as every shader still starts with it.
    pub fn document(&self, launch: &Launch, tools: &ExternalTools) -> anyhow::Result<Document> {
        let has_file = launch.options_path.is_some() || !launch.opt.is_empty();
        let files = (0..self.folder.files.len()).into_par_iter();
        let files = files.filter(|file| has_file || self.changes.contains_key(file));
        let shaders = files.filter_map(|file| self.parts_of(file, launch, tools).transpose());
        let groups = shaders.try_fold(Groups::default, |mut groups, shader| {
            let (hash, is_edited, parts) = shader?;
            groups.add(parts, [(hash, is_edited)]);
            anyhow::Ok(groups)
        });
        let groups = groups.try_reduce(Groups::default, |mut all, more| {
            for (parts, hashes) in more.0 {
                all.add(parts, hashes);
            }
            Ok(all)
        })?;
        let (mut steps, mut pipeline) = self.for_all(launch, tools)?;
        for ((own_steps, own_pipeline), _) in &groups.0 {
            steps.truncate(steps.iter().zip(own_steps).take_while(|(a, b)| a == b).count());
            pipeline
                .truncate(pipeline.iter().zip(own_pipeline).take_while(|(a, b)| a == b).count());
        }
        let mut rules = Vec::new();
        for ((own_steps, own_pipeline), hashes) in groups.settled() {
            let mut rule = Rule::for_hashes(hashes, own_steps[steps.len()..].to_vec());
            rule.pipeline =
                Some(own_pipeline[pipeline.len()..].to_vec()).filter(|it| !it.is_empty());
            let is_needed =
                !rule.hashes.is_empty() && (!rule.steps.is_empty() || rule.pipeline.is_some());
            if is_needed {
                rules.push(rule);
            }
        }
        Ok(Document { steps, pipeline, rules, ..Document::default() })
    }

    /// An unreadable module has no hash, so no rule can name it.
    fn parts_of(
        &self,
        file: usize,
        launch: &Launch,
        tools: &ExternalTools,
    ) -> anyhow::Result<Option<(ShaderHash, bool, Parts)>> {
        let name = &self.folder.files[file];
        let Ok(module) = self.folder.open(name) else { return Ok(None) };
        let history = History::new(&launch.plan(&module, &self.folder.root.join(name), tools)?);
        let change = self.changes.get(&file);
        let parts =
            change.map_or_else(|| history.parts(), |it| it.applied_to(history.clone()).parts());
        Ok(Some((module.hash(), change.is_some(), parts)))
    }

    fn for_all(&self, launch: &Launch, tools: &ExternalTools) -> anyhow::Result<Parts> {
        let mut options = Options::default();
        (options.steps, options.pipeline) =
            (launch.options.steps.clone(), launch.options.pipeline.clone());
        let mut modules = self.folder.files.iter().filter_map(|file| self.folder.open(file).ok());
        let any = modules.next().context("no module of the folder can be read")?;
        let launch = Launch { options: Arc::new(options), ..launch.clone() };
        Ok(History::new(&launch.plan(&any, Path::new(""), tools)?).parts())
    }
}

/// The shaders that have the same steps, each with whether the user has edited it.
#[derive(Default)]
struct Groups(Vec<(Parts, Vec<(ShaderHash, bool)>)>);

impl Groups {
    fn add(&mut self, parts: Parts, shaders: impl IntoIterator<Item = (ShaderHash, bool)>) {
        match self.0.iter_mut().find(|(known, _)| *known == parts) {
            Some((_, known)) => known.extend(shaders),
            None => self.0.push((parts, shaders.into_iter().collect())),
        }
    }

    /// Copies of a shader share its hash, which must stand in one rule only. An edited copy wins.
    fn settled(self) -> impl Iterator<Item = (Parts, BTreeSet<ShaderHash>)> {
        let mut homes = BTreeMap::new();
        for (group, (_, shaders)) in self.0.iter().enumerate() {
            for &(hash, is_edited) in shaders {
                let home = homes.entry(hash).or_insert((is_edited, group));
                *home = (is_edited, group).max(*home);
            }
        }
        self.0.into_iter().enumerate().map(move |(group, (parts, shaders))| {
            let hashes = shaders.into_iter().map(|(hash, _)| hash);
            (parts, hashes.filter(|hash| homes[hash].1 == group).collect())
        })
    }
}
