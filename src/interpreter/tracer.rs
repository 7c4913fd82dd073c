//! Watching a run, instruction by instruction.

use super::allowed::Allowed;
use super::value::{Cause, Reason, Site, Value};
use crate::ir::{Id, Instruction};
use crate::workload::{Kind, Scalar};

/// How far a float that is taken from a device may be from what that device goes on with, in ULPs.
/// A device may fuse the next operation with this one, and then use more bits than it shows.
const ADOPTED_ULPS: f64 = 4.0;

pub trait Tracer {
    /// Asked once for each instruction, before the run. Those that it does not want cost nothing.
    fn wants(&self, instruction: &Instruction) -> bool;

    fn follows(&self, invocation: [u32; 3]) -> bool;

    /// Each invocation's steps come in order, interleaved with those of others. They start with
    /// the constants that the code uses. A call comes when it has returned, after the callee's
    /// parameters and code. Merge instructions and non-semantic ones are no steps.
    fn step(&mut self, step: &mut Step<'_>);

    /// Ends the run early, with the outputs that it has so far.
    fn is_done(&self) -> bool;
}

pub struct Step<'a> {
    pub invocation: [u32; 3],
    pub site: crate::ir::Site,
    /// The result, in the order of declaration; or what is stored, returned or branched on.
    pub scalars: &'a mut [Traced],
    /// For a load, a store or an atomic, where each scalar lies.
    pub locations: &'a [Location],
    /// The tracer sets it to end this invocation, while the others go on.
    pub ends_invocation: bool,
}

/// An offset is in bytes in a buffer, and elsewhere counts scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Resource { resource: usize, offset: u32 },
    Variable { id: Id, offset: u32 },
    Nowhere,
}

#[derive(Clone, Copy, Debug)]
pub struct Traced {
    pub(super) value: Value,
    pub(super) site: Site,
}

impl Traced {
    pub fn bits(&self) -> u64 {
        self.value.bits
    }

    pub fn allowed(&self, scalar: Scalar) -> Allowed {
        Allowed { value: self.value, scalar, keeps_sign: false }
    }

    /// Makes the run go on from a value that came from outside.
    pub fn supply(&mut self, bits: u64) {
        self.value = Value::exact(bits);
    }

    /// Whether this very instruction is what left the value open or undefined.
    pub fn arose_here(&self) -> bool {
        self.value.is_unbounded() && self.value.cause().site() == self.site
    }

    /// Makes the run go on as if the instruction had made a NaN or an infinity, and nothing worse.
    pub fn take_as_not_finite(&mut self) {
        self.value = Value::because(self.value.bits, Reason::NotFinite, self.site);
    }

    /// Makes the run go on from a device's result. It has no effect on what is no result.
    pub fn adopt(&mut self, bits: u64, scalar: Scalar) {
        let number = scalar.to_float(bits);
        if self.value.is_surely(&Value::exact(bits)) {
            return;
        }
        if scalar.kind != Kind::Float || !number.is_finite() {
            self.value = Value::exact(bits);
            return;
        }
        // Its expression may still be rearranged with those that use it, so it keeps its scale.
        let scale = self.value.scale().max(number.abs());
        let epsilon = if scalar.bits == 16 { 2f64.powi(-10) } else { f32::EPSILON.into() };
        let error = ADOPTED_ULPS * epsilon * scale;
        let low = if number >= 0.0 && scale == number {
            (number - error).max(0.0)
        } else {
            number - error
        };
        self.value = Value::floats(
            bits,
            [low, number + error],
            scale,
            Cause::new(Reason::Rounding, self.site),
        );
    }
}
