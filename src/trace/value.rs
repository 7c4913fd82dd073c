//! One scalar that an invocation computed.

use std::fmt;

use crate::interpreter::{Determinacy, Traced};
use crate::ir::ScalarKind;
use crate::workload::{Kind, Scalar};

#[derive(Clone, Copy, Debug)]
pub struct Value {
    pub kind: ScalarKind,
    /// What the interpreter itself computed, even where a device may compute something else.
    pub bits: u64,
    pub determinacy: Determinacy,
}

impl Value {
    pub(super) fn new(traced: &Traced, kind: ScalarKind) -> Self {
        Self { kind, bits: traced.bits(), determinacy: traced.allowed(Scalar::WORD).determinacy() }
    }

    /// How a number is encoded. `None` for a Boolean.
    pub(super) fn encoding(self) -> Option<Scalar> {
        let (kind, bits) = match self.kind {
            ScalarKind::Integer { width, is_signed: true } => (Kind::Signed, width),
            ScalarKind::Integer { width, is_signed: false } => (Kind::Unsigned, width),
            ScalarKind::Float { width } => (Kind::Float, width),
            ScalarKind::Bool | ScalarKind::Opaque => return None,
        };
        Some(Scalar { kind, bits })
    }

    /// `None` unless it is a float.
    pub fn float(self) -> Option<f64> {
        let encoding = self.encoding()?;
        if encoding.is_integer() { None } else { Some(encoding.to_float(self.bits)) }
    }

    pub fn is_nan(self) -> bool {
        self.float().is_some_and(f64::is_nan)
    }

    pub fn is_undefined(self) -> bool {
        self.determinacy == Determinacy::Undefined
    }

    /// The interpreter's own value, whatever else a device may give.
    pub(super) fn number(self) -> String {
        match self.encoding() {
            Some(encoding) => encoding.show(self.bits),
            None => (self.bits != 0).to_string(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        if self.is_undefined() {
            out.write_str("an undefined value")
        } else {
            out.write_str(&self.number())
        }
    }
}
