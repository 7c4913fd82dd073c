//! Names a suspect in the terms of the user's own module.

use crate::bisect::findings::Findings;
use crate::bisect::guilty::{GuiltyInstruction, MOST_INSTRUCTIONS, code_around, marked};
use crate::bisect::origins::Origins;
use crate::bisect::probe::Probe;
use crate::bisect::prober::Prober;
use crate::blame::{Builds, Grounds, Suspect, without_result};
use crate::ir::spirv::Op;
use crate::ir::{Module, Printer, Site};
use crate::judge::Result;
use crate::session::Step;

/// The modules on each side of the bad pass, and the passes that lead to them.
pub struct Comparison {
    pub builds: Builds,
    passes: Vec<Step>,
    /// How many of the passes make the good side.
    sound: usize,
}

impl Comparison {
    pub fn across_bad_pass(prober: &Prober, findings: &Findings) -> Result<Option<Self>> {
        let passes = findings.passes.clone();
        let range = findings.bad_pass.as_ref().and_then(|pass| pass.range);
        let Some(sound) = range.map_or(passes.len(), |[first, _]| first).checked_sub(1) else {
            return Ok(None);
        };
        let output = |passes| prober.output(&Probe::new(&[], passes));
        let (Ok(good), Ok(bad)) = (output(&passes[..sound])?, output(&passes)?) else {
            return Ok(None);
        };
        let keeps_ids = !passes[sound..].iter().any(Step::may_renumber);
        let builds =
            if keeps_ids { Builds::across_pass(good, bad) } else { Builds::unrelated(good, bad) };
        Ok(Some(Self { builds, passes, sound }))
    }

    /// For a driver's fault, where the pipeline's output is right.
    pub fn of_one_module(module: Module, passes: &[Step]) -> Self {
        Self {
            builds: Builds::across_pass(module.clone(), module),
            passes: passes.to_vec(),
            sound: passes.len(),
        }
    }

    /// Those that give the good side and the bad.
    pub fn probes(&self) -> [Probe; 2] {
        [&self.passes[..self.sound], &self.passes].map(|passes| Probe::new(&[], passes))
    }

    pub fn name(&self, prober: &Prober, suspects: &[Suspect]) -> Result<Vec<GuiltyInstruction>> {
        let (Builds { good, bad, .. }, module) = (&self.builds, prober.module());
        let from_good = Origins::new(prober, module, &self.passes[..self.sound], good);
        let from_bad = Origins::new(prober, module, &self.passes, bad);
        let mut named: Vec<GuiltyInstruction> = Vec::new();
        let mut seen = Vec::new();
        for suspect in suspects {
            let is_two_builds = prober.prepared.is_two_builds();
            let origin = match (suspect.good, suspect.bad) {
                (Some(site), _) => from_good.of(site)?,
                (None, Some(site)) if !is_two_builds => from_bad.of(site)?,
                (None, _) => None,
            };
            // Inlining and unrolling make many copies of one instruction.
            if named.len() == MOST_INSTRUCTIONS || origin.is_some() && seen.contains(&origin) {
                continue;
            }
            seen.push(origin);
            let entry = if is_two_builds {
                self.in_bad_build(suspect)
            } else {
                self.at_origin(module, origin, suspect)
            };
            named.extend(entry.map(|entry| self.with_change(entry, suspect)));
        }
        Ok(named)
    }

    /// Without an origin it has no id that its user would know, but it may still have a line.
    fn at_origin(
        &self,
        module: &Module,
        origin: Option<Site>,
        suspect: &Suspect,
    ) -> Option<GuiltyInstruction> {
        if let Some(site) = origin {
            return GuiltyInstruction::at(module, site, suspect.grounds);
        }
        let sides = [(&self.builds.good, suspect.good), (&self.builds.bad, suspect.bad)];
        let entry = sides
            .into_iter()
            .find_map(|(module, site)| GuiltyInstruction::at(module, site?, suspect.grounds))?;
        Some(GuiltyInstruction { id: None, holder: None, ..entry })
    }

    /// The bad build is the user's own, but the good one may know better where the code is from.
    fn in_bad_build(&self, suspect: &Suspect) -> Option<GuiltyInstruction> {
        let [good, bad] = [(&self.builds.good, suspect.good), (&self.builds.bad, suspect.bad)]
            .map(|(module, site)| GuiltyInstruction::at(module, site?, suspect.grounds));
        let (good_id, holder) = good.as_ref().map_or((None, None), |it| (it.id, it.holder));
        let (id, opcode) =
            (bad.as_ref().and_then(|it| it.id), bad.as_ref().or(good.as_ref())?.opcode.clone());
        let located = match (good, bad) {
            (Some(good), Some(bad)) if knows_more(&bad, &good) => bad,
            (good, bad) => good.or(bad)?,
        };
        Some(GuiltyInstruction { id, good_id, opcode, holder, ..located })
    }

    /// Adds the values that were seen, and the few lines in which the two sides differ.
    fn with_change(&self, mut entry: GuiltyInstruction, suspect: &Suspect) -> GuiltyInstruction {
        let Builds { good, bad, .. } = &self.builds;
        if let Some(sighting) = &suspect.sighting {
            entry.invocation = Some(sighting.invocation);
            (entry.expected, entry.got) = sighting.values().unzip();
        }
        let printer = Printer::new(bad);
        let after = Vec::from_iter(
            [suspect.constant, suspect.bad]
                .into_iter()
                .filter_map(|it| Some(printer.line(bad.at(it?)?).text)),
        );
        let before = suspect.good.map(|site| code_around(good, site)).unwrap_or_default();
        let is_changed = before.last().map(|it| &it.1) != after.first();
        if is_changed && !after.is_empty() && suspect.grounds != Grounds::Declaration {
            entry.was = before.last().map(|(_, line)| without_result(line));
        }
        entry.became = match after.first() {
            Some(line) => is_changed.then(|| without_result(line)),
            None => match &suspect.acts_as {
                Some(change) => Some(format!("code that acts as {change}")),
                None if suspect.grounds.is_loss() => Some("nothing".to_owned()),
                None => None,
            },
        };
        if suspect.grounds == Grounds::Declaration {
            self.describe_declaration(&mut entry, suspect);
        }
        let mark = if is_changed { '-' } else { '>' };
        entry.code_around = before
            .iter()
            .map(|(site, line)| marked(Some(*site) == suspect.good, mark, line))
            .collect();
        if is_changed {
            entry.code_around.extend(after.iter().map(|line| marked(true, '+', line)));
        }
        entry
    }

    /// A declaration has no line, so it gets that of the first value which it changes.
    fn describe_declaration(&self, entry: &mut GuiltyInstruction, suspect: &Suspect) {
        let Builds { good, bad, .. } = &self.builds;
        let lost = suspect.good.and_then(|site| setting_at(good, site));
        if let Some(setting) = suspect.bad.and_then(|site| setting_at(bad, site)) {
            entry.became = Some(setting);
        } else if let (Some(setting), None) = (lost, suspect.bad) {
            entry.became = Some(format!("no {setting}"));
        }
        let affected = suspect.first_affected;
        if let Some(user) =
            affected.and_then(|site| GuiltyInstruction::at(good, site, entry.grounds))
        {
            entry.function = user.function;
            entry.file = user.file;
            entry.line = user.line;
            entry.source = user.source;
            entry.source_around = user.source_around;
        }
    }
}

/// Whether the first has a line that the other lacks, or the text of the line that both have.
fn knows_more(first: &GuiltyInstruction, other: &GuiltyInstruction) -> bool {
    match other.line {
        None => first.line.is_some(),
        Some(_) => first.line == other.line && first.source.is_some() && other.source.is_none(),
    }
}

/// What a decoration or an execution mode says, such as `ArrayStride 16`.
fn setting_at(module: &Module, site: Site) -> Option<String> {
    let declaration = module.at(site)?;
    // The opcode and the target come first.
    let leading_words = match declaration.op() {
        Op::Decorate | Op::ExecutionMode => 2,
        Op::MemberDecorate => 3,
        _ => return None,
    };
    let line = Printer::new(module).line(declaration).text;
    Some(Vec::from_iter(line.split_whitespace().skip(leading_words)).join(" "))
}
