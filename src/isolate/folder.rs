//! Finds the guilty shaders of a dump folder, through an override folder, then hunts inside one.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::court::Court;
use super::dump::Dump;
use super::exhibit::{Exhibit, Override, Side, Stored};
use super::hunt::{Finding, check_judge};
use super::prober::verdict;
use super::report::Report;
use super::variants::{Tidying, Variants};
use super::writing::{self, Guilty};
use super::{HuntSettings, JudgeChoice, Observer, Phase, Result, abort, survey};
use crate::host::scratch::Scratch;
use crate::host::wording::counted;
use crate::ir::Module;
use crate::judge::{self, Failure, Observation, Processed};
use crate::search::{Question, Reduction, Verdict};
use crate::session::folder::Folder;
use crate::session::options::Options;
use crate::session::{ExternalTools, Validator};

/// More shaders than this failing only together points to the judge, not to them.
const MOST_GUILTY: usize = 16;

/// One shader, stored in each form that a probe may need.
struct Shader {
    /// Its override while it is not chosen, if the preparing steps change it.
    resting: Option<Override>,
    /// Its override while it is chosen: processed, or without a pipeline, stubbed.
    chosen: Option<Override>,
    /// The pipeline fails on it, so it has no processed form.
    is_broken: bool,
}

pub fn bisect_folder(
    folder: &Folder,
    options: &Options,
    opt: &[String],
    settings: &HuntSettings,
    tools: &Arc<ExternalTools>,
    observer: &dyn Observer,
) -> Result<Report> {
    let has_pipeline = !opt.is_empty() || options.has_pipeline();
    check_judge(settings, has_pipeline).or_else(|error| match settings.judge {
        JudgeChoice::Runner { .. } => abort(
            "a folder needs a pipeline (--opt=-O), or --test or --manual to find the shader whose \
             stubbing cures the bug",
        ),
        _ => Err(error),
    })?;
    writing::check_output(settings)?;
    let court = Court::open(settings, tools, observer)?;
    let dump = Dump { folder, options, opt, court: &court };
    let (finding, guilty) = if matches!(settings.judge, JudgeChoice::Runner { .. }) {
        court.hear(|| survey::survey(&dump))?
    } else {
        let store = Scratch::new()?;
        let (shaders, problems) = dump.for_each(rayon::current_num_threads(), |file| {
            dump.store(file, has_pipeline, &store)
        })?;
        let (mut finding, guilty) =
            court.hear(|| FolderHunt { dump: &dump, shaders: &shaders, has_pipeline }.run())?;
        finding.report.notes.extend(problems);
        (finding, guilty)
    };
    writing::write(finding, &court, guilty.as_ref())
}

impl Dump<'_> {
    fn store(&self, file: &Path, has_pipeline: bool, store: &Scratch) -> Result<Shader> {
        let ((original, case), tools) = (self.case(file)?, self.court.tools);
        let changed = if has_pipeline {
            match judge::process(&case.module, &case.pipeline, tools)? {
                Processed::Module(output) => {
                    judge::validate(&output, &Validator::new(&case.module, tools.clone()))
                        .is_none()
                        .then_some(output)
                }
                Processed::Failed(_) => None,
                Processed::Inapplicable(reason) => return abort(reason),
            }
        } else {
            Some(Variants::new(&case.module, Tidying::DeadFunctions, tools).keeping(&[])?)
        };
        let keep = |module: &Module| Stored::new(&module.to_bytes(), store);
        let pair = |reference: &Module, candidate: &Module| -> Result<Override> {
            Ok(Override {
                file: file.to_owned(),
                reference: keep(reference)?,
                candidate: keep(candidate)?,
            })
        };
        let differing =
            changed.as_ref().filter(|changed| !changed.has_same_instructions(&case.module));
        Ok(Shader {
            resting: (case.module != original)
                .then(|| pair(&case.module, &case.module))
                .transpose()?,
            chosen: differing
                .map(|changed| pair(if has_pipeline { &case.module } else { changed }, changed))
                .transpose()?,
            is_broken: changed.is_none(),
        })
    }
}

struct FolderHunt<'a> {
    dump: &'a Dump<'a>,
    shaders: &'a [(&'a PathBuf, Shader)],
    has_pipeline: bool,
}

impl FolderHunt<'_> {
    /// `chosen` holds sorted positions among the shaders.
    fn overrides(&self, chosen: &[usize]) -> impl Iterator<Item = &Override> {
        self.shaders.iter().enumerate().filter_map(|(at, (_, shader))| {
            if chosen.binary_search(&at).is_ok() {
                shader.chosen.as_ref()
            } else {
                shader.resting.as_ref()
            }
        })
    }

    fn observe(&self, chosen: &[usize]) -> Result<Observation> {
        let (court, exhibit) =
            (self.dump.court, Exhibit { files: self.overrides(chosen).collect(), is_folder: true });
        court.judge(
            &court.verdict_key("", [&exhibit.key(Side::Reference), &exhibit.key(Side::Candidate)]),
            || court.present(&exhibit),
        )
    }

    fn run(&self) -> Result<(Finding, Option<Guilty>)> {
        let court = self.dump.court;
        court.show(|progress| (progress.phase, progress.left) = (Phase::Shaders, 18));
        let all: Vec<usize> =
            (0..self.shaders.len()).filter(|&at| self.shaders[at].1.chosen.is_some()).collect();
        let broken: Vec<&PathBuf> = self
            .shaders
            .iter()
            .filter(|(_, shader)| shader.is_broken)
            .map(|(file, _)| *file)
            .collect();
        let (faulty, sound) =
            if self.has_pipeline { (&all[..], &[][..]) } else { (&[][..], &all[..]) };
        let end = |report| Ok((Finding::nothing(report), None));
        let mut report = Report::default();
        let bug = match self.observe(faulty)? {
            Observation::Bad(bug) => bug,
            Observation::Good if !broken.is_empty() => {
                let others = without(self.overrides(&[]).cloned().collect(), broken[0]);
                return self.dump.go_inside(&broken, Some(others));
            }
            Observation::Good => {
                let note = "the judge finds the whole folder good; check that the application \
                            reads the overrides, and that its shader cache is off";
                return end(Report { notes: vec![note.to_owned()], ..report });
            }
            Observation::Skip(reason) => {
                return abort(format!(
                    "the first probe, the whole folder, cannot be judged: {reason}"
                ));
            }
            Observation::Unsteady(reason) => {
                report.doubt(format!("nothing can be blamed while {reason}"));
                return end(report);
            }
        };
        report.symptom = Some(bug.symptom);
        if !matches!(court.settings.judge, JudgeChoice::Compare(..))
            && verdict(&self.observe(sound)?, &bug) == Verdict::Bad
        {
            let state = if self.has_pipeline {
                "with no shader processed; leave out the pipeline to look for the shader by \
                 stubbing"
            } else {
                "with every shader stubbed; check that the application reads the overrides"
            };
            report.doubt(format!("no shader can be named: the bug shows even {state}"));
            return end(report);
        }
        let Some((guilty, is_sure)) = self.reduce(&all, &bug)? else {
            report.doubt(format!(
                "no shader can be named: more than {MOST_GUILTY} are needed, or most probes were \
                 skipped"
            ));
            return end(report);
        };
        let files: Vec<&PathBuf> = guilty.iter().map(|&at| self.shaders[at].0).collect();
        let others = without(self.overrides(&guilty).cloned().collect(), files[0]);
        let (mut finding, guilty) = self.dump.go_inside(&files, Some(others))?;
        if !is_sure {
            finding.report.doubt(
                "some of the shaders may be innocent: without them the folder could not be judged"
                    .to_owned(),
            );
        }
        if let Some(first) = broken.first() {
            finding.report.notes.push(format!(
                "the pipeline itself fails on {}, such as {}, which stayed unprocessed; bisect \
                 without a judge lists them",
                counted(broken.len(), "shader"),
                first.display()
            ));
        }
        Ok((finding, guilty))
    }

    /// The shaders whose processing brings the bug, or whose stubbing takes it away.
    fn reduce(&self, all: &[usize], bug: &Failure) -> Result<Option<(Vec<usize>, bool)>> {
        let court = self.dump.court;
        let positions = |items: &[usize]| items.iter().map(|&item| all[item]).collect::<Vec<_>>();
        let show = |question: &Question<Vec<usize>>| {
            court.show(|progress| {
                progress.left = question.remaining + Phase::Shaders.probes_after(self.has_pipeline)
            })
        };
        let needed = court.search(Reduction::of(all.len(), MOST_GUILTY), show, |items| {
            Ok(match (items.is_empty(), self.has_pipeline) {
                (true, _) => Verdict::Good,
                (_, true) => verdict(&self.observe(&positions(items))?, bug),
                (_, false) => match verdict(&self.observe(&positions(items))?, bug) {
                    Verdict::Good => Verdict::Bad,
                    Verdict::Bad => Verdict::Good,
                    Verdict::Skip => Verdict::Skip,
                },
            })
        })?;
        Ok((needed.is_minimal && !needed.items.is_empty())
            .then(|| (positions(&needed.items), needed.unsure.is_empty())))
    }
}

fn without(mut overrides: Vec<Override>, file: &Path) -> Vec<Override> {
    overrides.retain(|it| it.file != file);
    overrides
}
