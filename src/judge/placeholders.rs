//! `{limit}` and `{switches}` in a judge's command or environment.
//!
//! A probe of another compiler's passes is the same judge, built again with these filled in. So the
//! journal, the confirmations and `recheck` need to know nothing of them.

use super::interface::JudgeOptions;

pub const LIMIT: &str = "{limit}";
pub const SWITCHES: &str = "{switches}";
/// The largest number that every compiler takes.
pub const NO_LIMIT: u32 = i32::MAX as u32;

/// The default lets every pass run, and sets no switch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filling {
    pub limit: u32,
    pub switches: Vec<String>,
}

impl Default for Filling {
    fn default() -> Self {
        Self { limit: NO_LIMIT, switches: Vec::new() }
    }
}

/// A switch goes into a shell line as it is, so it may hold nothing that a shell acts on.
pub fn parse_switch(text: &str) -> Result<String, String> {
    let switch = text.trim();
    if switch.is_empty()
        || !switch.chars().all(|it| it.is_ascii_alphanumeric() || "_-+=.:/@".contains(it))
    {
        return Err("a switch is made of letters, digits and _-+=.:/@".to_owned());
    }
    Ok(switch.to_owned())
}

impl JudgeOptions {
    pub fn has_placeholder(&self, placeholder: &str) -> bool {
        let values = self.environment.iter().map(|(_, value)| value);
        values.chain([&self.command]).any(|text| text.contains(placeholder))
    }

    pub fn varies(&self) -> bool {
        self.has_placeholder(LIMIT) || self.has_placeholder(SWITCHES)
    }

    /// A variable that holds nothing but `{switches}` is not set while there are none.
    pub fn filled(&self, filling: &Filling) -> Self {
        let fill = |text: &String| {
            text.replace(LIMIT, &filling.limit.to_string())
                .replace(SWITCHES, &filling.switches.join(","))
        };
        let set = self
            .environment
            .iter()
            .filter(|(_, value)| value != SWITCHES || !filling.switches.is_empty());
        let environment = set.map(|(name, value)| (name.clone(), fill(value))).collect();
        Self { command: fill(&self.command), environment, ..self.clone() }
    }
}
