//! Narrows a workaround to some functions or instructions.

use super::resolver::Targets;
use crate::passes::Outcome;
use crate::passes::code::CodeRef;
use crate::passes::workarounds::Workaround;
use crate::session::{Selector, StepError};

impl Targets<'_> {
    pub fn work_around(
        mut self,
        kind: Workaround,
        selectors: &[Selector],
        ids: &[CodeRef],
    ) -> Result<Outcome, StepError> {
        let (module, mut functions) = (self.module, self.select(selectors)?);
        let mut targets = kind.targets(module);
        // The id of a function stands for all of it.
        functions.extend(ids.iter().map(|it| it.id).filter(|&id| module.function(id).is_some()));
        let stray = ids.iter().find(|&&id| {
            !functions.contains(&id.id) && !targets.iter().any(|target| target.name == id)
        });
        if !self.tools.settings.skip_unmatched
            && let Some(id) = stray
        {
            return Err(StepError::BadTarget(format!(
                "{id} is no {} that `{}` can act on",
                kind.noun(),
                kind.key()
            )));
        }
        if !selectors.is_empty() || !ids.is_empty() {
            let is_chosen =
                |&position: &usize| functions.contains(&module.functions[position].id());
            let positions = Vec::from_iter((0..module.functions.len()).filter(is_chosen));
            targets.retain(|target| {
                ids.contains(&target.name)
                    || positions.iter().any(|&it| target.belongs_to(module, it))
            });
        }
        let outcome = kind.apply(module, &targets)?;
        Ok(self.with_notes(outcome))
    }
}
