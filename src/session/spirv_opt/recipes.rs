//! The passes that `-O` and its kin stand for, as the user's spirv-opt tells them.

use super::OptPass;
use super::flags::{RECIPES, REST, settings_in};
use crate::session::{ExternalTools, StepError};

impl ExternalTools {
    pub(super) fn recipe(&self, recipe: &str) -> Result<Vec<String>, StepError> {
        let mut known = self.known_flags.recipes.lock();
        if let Some(flags) = known.get(recipe) {
            return Ok(flags.clone());
        }
        let listing = self.ask(&["--print-all".to_owned(), recipe.to_owned()])?.message();
        let names = listing.lines().filter_map(|line| line.strip_prefix("; IR before pass "));
        let mut flags: Vec<String> = names.map(|name| format!("--{}", name.trim())).collect();
        let complaint = self.ask(&flags)?.message();
        let unknown =
            flags.iter().position(|flag| complaint.contains(&format!("Unknown flag '{flag}'")));
        if let Some(first) = unknown.or(flags.is_empty().then_some(0)) {
            flags.splice(first.., [recipe.to_owned()]);
        }
        self.known_flags.accepted.lock().extend(flags.iter().cloned());
        known.insert(recipe.to_owned(), flags.clone());
        Ok(flags)
    }

    /// The flags of some passes, with each whole recipe that `wanted` accepts written as one flag.
    pub(super) fn collapse(
        &self,
        passes: &[&OptPass],
        wanted: impl Fn(&str, &[String]) -> bool,
    ) -> Vec<String> {
        // It may have been expanded elsewhere. If spirv-opt cannot be asked, running it will say
        // why.
        passes.iter().filter(|pass| pass.is_rest()).for_each(|pass| drop(self.recipe(&pass.flag)));
        let known = self.known_flags.recipes.lock();
        let all: Vec<String> = passes.iter().map(|pass| pass.flag.clone()).collect();
        let mut flags = settings_in(passes.iter().flat_map(|pass| pass.settings.iter())).to_vec();
        let mut rest = all.as_slice();
        while let Some(first) = rest.first() {
            let recipe = known.iter().find(|(recipe, expansion)| {
                rest.starts_with(expansion) && wanted(recipe, expansion)
            });
            flags.push(match recipe {
                Some((recipe, _)) => recipe.clone(),
                None if RECIPES.contains(&first.as_str()) => format!("{first}{REST}"),
                None => first.clone(),
            });
            rest = &rest[recipe.map_or(1, |(_, expansion)| expansion.len())..];
        }
        flags
    }
}

#[cfg(test)]
mod tests {

    use super::*;
    use crate::session::ToolSettings;

    #[test]
    #[cfg_attr(windows, ignore = "needs sh")]
    fn any_tools_run_the_rest_of_a_recipe_as_the_whole_recipe() {
        let program = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/tools/secret-pass-opt");
        let tools = || {
            ExternalTools::new(ToolSettings {
                spirv_opt: Some(program.into()),
                ..Default::default()
            })
        };
        let passes = tools().parse_opt_flags(&["-O".to_owned()]).unwrap();
        assert_eq!(passes.iter().map(|pass| &pass.flag).collect::<Vec<_>>(), ["--ccp", "-O"]);
        assert_eq!(tools().opt_flags(&passes.iter().collect::<Vec<_>>()), ["-O"]);
        let saved = tools().opt_flags(&[&passes[1]]);
        assert_eq!(tools().parse_opt_flags(&saved).unwrap(), passes[1..]);
    }
}
