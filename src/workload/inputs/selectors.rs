//! Which resource an entry of `bindings` speaks of.

use crate::ir::Globals;
use crate::ir::spirv::StorageClass;
use crate::workload::data::{Attribute, Role};
use crate::workload::error::{Result, RunError};
use crate::workload::reflect::{Interface, Variable};
use crate::workload::settings::BindingSettings;

/// A resource, as an entry may name it.
pub struct Identity<'a> {
    pub role: Role,
    pub names: Vec<&'a str>,
}

impl<'a> Identity<'a> {
    /// `None` unless it is bound or pushed.
    pub fn of(variable: &'a Variable) -> Option<Self> {
        let mut names: Vec<_> = variable.names.iter().map(String::as_str).collect();
        let role = if variable.class == StorageClass::PushConstant {
            names.insert(0, "push_constants");
            Role::PushConstants
        } else {
            Role::Descriptor { set: variable.set?, binding: variable.binding?, element: None }
        };
        Some(Self { role, names })
    }

    pub fn of_input(variable: &'a Variable, name: &'a str, attribute: Attribute) -> Self {
        let names = [name].into_iter().chain(variable.names.iter().map(String::as_str));
        Self { role: Role::Input(attribute), names: names.collect() }
    }

    pub fn is_selected_by(&self, entry: &BindingSettings) -> bool {
        let (mut slot, mut location, mut pointee) = (None, None, None);
        match self.role {
            Role::Descriptor { set, binding, .. } => slot = Some((set, binding)),
            Role::Input(Attribute::Location { location: own, .. }) => location = Some(own),
            Role::Pointee { number } => pointee = Some(number),
            _ => {}
        }
        entry.name.as_deref().is_none_or(|name| self.names.contains(&name))
            && entry.binding.is_none_or(|binding| slot == Some((entry.set.unwrap_or(0), binding)))
            && entry.location.is_none_or(|wanted| location == Some(wanted))
            && entry.pointee.is_none_or(|wanted| pointee == Some(wanted))
    }
}

impl BindingSettings {
    /// One role for all the resources that [`Self::selecting`] takes together.
    pub fn selected_with(role: Role) -> Option<Role> {
        Self::selecting(role).map(|_| match role {
            Role::Descriptor { set, binding, .. } => {
                Role::Descriptor { set, binding, element: None }
            }
            Role::Input(Attribute::Location { location, .. }) => {
                Role::Input(Attribute::Location { location, component: 0 })
            }
            other => other,
        })
    }

    /// An entry that selects a resource without its name, and sets nothing yet.
    pub fn selecting(role: Role) -> Option<Self> {
        let none = Self::default();
        Some(match role {
            Role::Descriptor { set, binding, .. } => {
                Self { set: Some(set), binding: Some(binding), ..none }
            }
            Role::PushConstants => Self { name: Some("push_constants".to_owned()), ..none },
            Role::Pointee { number } => Self { pointee: Some(number), ..none },
            Role::Input(Attribute::Location { location, .. }) => {
                Self { location: Some(location), ..none }
            }
            _ => return None,
        })
    }
}

/// Call it before planning.
pub fn check_entries(entries: &[BindingSettings]) -> Result<()> {
    for (number, entry) in (1..).zip(entries) {
        if entry.name.is_none() && entry.binding.or(entry.location).or(entry.pointee).is_none() {
            return failed(
                number,
                "needs a `name` or a `binding`, or else a `location` or a `pointee`",
            );
        }
        let is_range = |[low, high]: [f64; 2]| low <= high && (high - low).is_finite();
        if entry.integers.is_some_and(|[low, high]| low > high)
            || !entry.floats.is_none_or(is_range)
        {
            return failed(number, "needs a range of two finite numbers, the lesser first");
        }
    }
    Ok(())
}

/// An entry may name a resource that the entry point leaves unused, but not an absent one.
pub fn check_selectors(
    globals: &Globals,
    interface: &Interface,
    pointees: u32,
    entries: &[BindingSettings],
) -> Result<()> {
    let variables: Vec<_> = Variable::all(globals).collect();
    let heaps = interface.bindings.values().flat_map(|binding| &binding.variables);
    let mut known: Vec<_> = variables.iter().chain(heaps).filter_map(Identity::of).collect();
    for input in interface.varyings.iter().filter(|it| !it.is_output) {
        let pieces = input.pieces.iter();
        known.extend(
            pieces.map(|it| Identity::of_input(&input.variable, &it.name, it.port.attribute)),
        );
    }
    known.extend(
        (0..pointees).map(|number| Identity { role: Role::Pointee { number }, names: vec![] }),
    );
    let is_known = |entry: &BindingSettings| known.iter().any(|it| it.is_selected_by(entry));
    let Some(position) = entries.iter().position(|entry| !is_known(entry)) else { return Ok(()) };
    let mut listed = Vec::new();
    for Identity { role, names } in &known {
        let described = match (role, names.first()) {
            (Role::PushConstants, _) => "push_constants".to_owned(),
            (_, Some(name)) => format!("{name} ({role})"),
            (_, None) => role.to_string(),
        };
        if !listed.contains(&described) {
            listed.push(described);
        }
    }
    let listed = if listed.is_empty() { "none".to_owned() } else { listed.join(", ") };
    failed(position + 1, &format!("matches no resource; the module has {listed}"))
}

fn failed(number: usize, cause: &str) -> Result<()> {
    Err(RunError::Settings(format!("bindings: entry {number} {cause}")))
}
