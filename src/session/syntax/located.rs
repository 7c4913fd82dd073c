//! A YAML node that knows where it is, so that each mistake in it can name its line.

use super::yaml::Node;
use crate::host::wording::nearest;
use crate::ir::Id;

/// A mistake and the path of the node that it is about.
pub struct Fault(pub Vec<usize>, pub String);

#[derive(Clone)]
pub struct Located<'a> {
    pub node: &'a Node,
    pub path: Vec<usize>,
    /// Whether a name is that of a step. A step that is indented wrongly looks like a key.
    pub is_step: fn(&str) -> bool,
}

/// Keys and step names ignore case, and whether `-`, `_` or nothing parts their words.
pub fn find_name(
    typed: &str,
    known: impl IntoIterator<Item = &'static str>,
) -> Option<&'static str> {
    let fold = |name: &str| name.replace(['-', '_', ' ', '\u{a0}'], "").to_lowercase();
    known.into_iter().find(|name| fold(name) == fold(typed))
}

impl<'a> Located<'a> {
    pub fn fault<T>(&self, message: impl Into<String>) -> Result<T, Fault> {
        Err(Fault(self.path.clone(), message.into()))
    }

    pub fn child(&self, position: usize, node: &'a Node) -> Self {
        Self { node, path: [&self.path[..], &[position]].concat(), is_step: self.is_step }
    }

    /// A value that was left out here.
    pub fn absent(&self) -> Self {
        Self { node: &Node::Null, ..self.clone() }
    }

    pub fn is_absent(&self) -> bool {
        *self.node == Node::Null
    }

    pub fn is_mapping(&self) -> bool {
        matches!(self.node, Node::Map(_))
    }

    /// Reads each item of a list.
    pub fn each<T>(&self, read: impl Fn(&Self) -> Result<T, Fault>) -> Result<Vec<T>, Fault> {
        self.items().iter().map(read).collect()
    }

    /// The values of a step's mapping, in the order of `keys`. The first `required` must be there.
    pub fn values<const N: usize>(
        &self,
        step: &str,
        keys: [&'static str; N],
        required: usize,
    ) -> Result<[Self; N], Fault> {
        let given = self.fields(&format!("`{step}`"), &keys)?;
        let find =
            |key| given.iter().find(|(name, _)| *name == key).map(|(_, value)| value.clone());
        if let Some(key) = keys[..required].iter().find(|&&key| find(key).is_none()) {
            return self.fault(format!("`{step}` needs `{key}`"));
        }
        Ok(keys.map(|key| find(key).unwrap_or_else(|| self.absent())))
    }

    /// A list's items; a single value counts as a list of one.
    pub fn items(&self) -> Vec<Self> {
        match self.node {
            Node::Null => Vec::new(),
            Node::List(items) => items
                .iter()
                .enumerate()
                .map(|(position, item)| self.child(position, item))
                .collect(),
            _ => vec![self.clone()],
        }
    }

    pub fn text(&self, what: &str) -> Result<&'a str, Fault> {
        match self.node {
            Node::Text(text) if !text.trim().is_empty() => Ok(text),
            _ => self.fault(format!("expected {what}")),
        }
    }

    /// At least one piece of text.
    pub fn texts(&self, what: &str) -> Result<Vec<&'a str>, Fault> {
        let items = self.items();
        if items.is_empty() {
            self.fault(format!("expected {what}"))
        } else {
            items.iter().map(|item| item.text(what)).collect()
        }
    }

    pub fn parse<T: std::str::FromStr>(&self, what: &str) -> Result<T, Fault> {
        self.text(what)?.trim().parse().or_else(|_| self.fault(format!("expected {what}")))
    }

    pub fn flag(&self) -> Result<bool, Fault> {
        match self.text("true or false")?.to_ascii_lowercase().as_str() {
            "true" | "yes" | "on" | "1" => Ok(true),
            "false" | "no" | "off" | "0" => Ok(false),
            _ => self.fault("expected true or false"),
        }
    }

    pub fn id(&self, what: &str) -> Result<Id, Fault> {
        let what = format!("{what}, such as \"%52\"");
        let id = self.text(&what)?.trim().trim_start_matches('%').parse();
        id.or_else(|_| self.fault(format!("expected {what}")))
    }

    /// A mapping's entries, each under its proper name.
    pub fn fields(
        &self,
        owner: &str,
        known: &[&'static str],
    ) -> Result<Vec<(&'static str, Self)>, Fault> {
        let Node::Map(entries) = self.node else {
            return self
                .fault(format!("{owner} must be a mapping; its keys are {}", known.join(", ")));
        };
        let mut fields: Vec<(&'static str, Self)> = Vec::new();
        for (position, (key, value)) in entries.iter().enumerate() {
            let value = self.child(position, value);
            let Some(name) = find_name(key, known.iter().copied()) else {
                let nearest = nearest(key, known.iter().copied(), 1).concat();
                let hint = if (self.is_step)(key) {
                    "a step belongs in the list under `steps:`".to_owned()
                } else {
                    format!("did you mean `{nearest}`?")
                };
                return value.fault(format!(
                    "{owner} has no key `{key}`; {hint} (the keys are {})",
                    known.join(", ")
                ));
            };
            if fields.iter().any(|(other, _)| *other == name) {
                return value.fault(format!("`{name}` is given twice; join the two"));
            }
            fields.push((name, value));
        }
        Ok(fields)
    }
}
