//! The value that one execution of an instruction gave, stored or branched on.

use std::fmt;

use smallvec::SmallVec;

use crate::interpreter::Determinacy;
use crate::ir::spirv::Op;
use crate::ir::{Globals, IdMap};
use crate::workload::{Kind, Scalar, Tolerance, scalar_type};

/// Of a larger value, only the start is kept.
pub const MOST_SCALARS: usize = 16;

#[derive(Clone, Copy, Debug)]
pub enum Component {
    Bool,
    Number(Scalar),
}

/// The scalars of each type that is made of numbers, up to one more than [`MOST_SCALARS`].
pub fn components_by_type(globals: &Globals) -> IdMap<Vec<Component>> {
    let mut types = IdMap::<Vec<Component>>::default();
    for definition in globals.instructions() {
        let Some(id) = definition.result() else { continue };
        let repeated = |count: u64| {
            let part = types.get(&definition.arg(0))?;
            let all = (count as usize).saturating_mul(part.len());
            Some(part.iter().copied().cycle().take(all.min(MOST_SCALARS + 1)).collect())
        };
        let components = match definition.op() {
            Op::TypeBool => Some(vec![Component::Bool]),
            Op::TypeVector | Op::TypeMatrix => repeated(definition.arg(1).into()),
            Op::TypeArray => globals.integer_value(definition.arg(1)).and_then(repeated),
            Op::TypeStruct => {
                let members: Option<Vec<_>> =
                    definition.args().iter().map(|member| types.get(member)).collect();
                members.map(|it| it.into_iter().flatten().copied().take(MOST_SCALARS + 1).collect())
            }
            _ => scalar_type(globals, id).map(|scalar| vec![Component::Number(scalar)]),
        };
        types.extend(components.map(|components| (id, components)));
    }
    types
}

#[derive(Clone, Copy, Debug)]
pub struct ScalarReading {
    pub component: Component,
    pub bits: u64,
    pub determinacy: Determinacy,
}

impl ScalarReading {
    fn float(self) -> Option<f64> {
        match self.component {
            Component::Number(it) if it.kind == Kind::Float => Some(it.to_float(self.bits)),
            _ => None,
        }
    }

    pub(super) fn is_nan(self) -> bool {
        self.float().is_some_and(f64::is_nan)
    }

    pub(super) fn is_undefined(self) -> bool {
        self.determinacy == Determinacy::Undefined
    }

    /// The interpreter's own value, whatever else a device may give.
    fn number(self) -> String {
        match self.component {
            Component::Bool => (self.bits != 0).to_string(),
            Component::Number(scalar) => scalar.show(self.bits),
        }
    }

    /// A float gets so many digits, if any number is given.
    fn text(self, digits: Option<usize>) -> String {
        let rounded =
            self.float().filter(|it| it.is_finite()).zip(digits).and_then(|(it, digits)| {
                format!("{it:.*e}", digits - 1).parse::<f64>().ok().map(|it| format!("{it:?}"))
            });
        let number = rounded.unwrap_or_else(|| self.number());
        match self.determinacy {
            Determinacy::Undefined => "undefined".to_owned(),
            Determinacy::Open => number + "?",
            Determinacy::Exact | Determinacy::Range => number,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Reading {
    pub(super) scalars: SmallVec<[ScalarReading; 4]>,
    pub(super) has_more: bool,
}

impl Reading {
    pub fn is_undefined(&self) -> bool {
        self.scalars.iter().any(|it| it.is_undefined())
    }

    pub fn has_nan(&self) -> bool {
        self.scalars.iter().any(|it| it.is_nan())
    }

    pub fn agrees_with(&self, other: &Self, tolerance: Tolerance) -> bool {
        let agree = |(own, other): (&ScalarReading, &ScalarReading)| match own.component {
            _ if own.is_undefined() || other.is_undefined() => own.determinacy == other.determinacy,
            Component::Bool => (own.bits != 0) == (other.bits != 0),
            Component::Number(scalar) => scalar.agree(own.bits, other.bits, tolerance),
        };
        self.scalars.len() == other.scalars.len()
            && self.scalars.iter().zip(&other.scalars).all(agree)
    }

    /// Each scalar in full, as a step or an options file takes it.
    pub fn numbers(&self) -> Vec<String> {
        self.scalars.iter().map(|it| it.number()).collect()
    }

    /// With floats rounded, to fit beside the code.
    pub fn brief(&self) -> String {
        self.text(Some(if self.scalars.len() > 1 { 3 } else { 6 }))
    }

    fn text(&self, digits: Option<usize>) -> String {
        let mut parts: Vec<_> = self.scalars.iter().map(|it| it.text(digits)).collect();
        parts.extend(self.has_more.then(|| "…".to_owned()));
        if parts.len() == 1 || self.scalars.iter().all(|it| it.is_undefined()) {
            return parts.swap_remove(0);
        }
        format!("({})", parts.join(", "))
    }
}

/// `12`, `(1.0, 0.5)`, `undefined`, or `7?` where a device may give any value.
impl fmt::Display for Reading {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text(None))
    }
}
