//! Ray queries, traced through the run's scene of a few opaque triangles.
//!
//! No triangle ever needs the shader's consent, so the whole traversal is done as the query is
//! initialised, in ordinary arithmetic, and a ray near an edge both hits and misses.

use super::shape::RAY_QUERY;
use super::{Lowering, Result, refuse};
use crate::interpreter::arithmetic::{FloatOp, IntegerOp, Operation, Precision, Relation};
use crate::interpreter::program::{Register, Registers};
use crate::interpreter::value::Reason;
use crate::ir::Instruction;
use crate::ir::spirv::{Op, RayFlags};
use crate::workload::SCENE;

/// Vulkan states no precision for an intersection. This allows a device a few hundred ULPs.
const TOLERANCE: f64 = 1.0 / 16384.0;

// Positions in a query's state, which starts with what is known of the closest hit.
const HAS_HIT: usize = 0;
const DISTANCE: usize = 1;
const BARYCENTRICS: usize = 2;
const PRIMITIVE: usize = 4;
const IS_FRONT: usize = 5;
const FLAGS: usize = 6;
const NEAREST: usize = 7;
const ORIGIN: usize = 8;
const DIRECTION: usize = 11;
/// Nothing is committed before the first `OpRayQueryProceedKHR`.
const WILL_HIT: usize = 14;

impl Lowering<'_> {
    pub(super) fn ray_query(&mut self, instruction: &Instruction) -> Result<()> {
        use Op::*;
        let (op, query) = (instruction.op(), instruction.id(0));
        let type_id = self.pointer(query)?.pointee;
        if self.scalars(type_id)? != RAY_QUERY.len() {
            return Err(super::malformed("it needs a ray query"));
        }
        self.precision = Precision::of(32);
        match op {
            RayQueryInitializeKHR => {
                let state = self.traverse(instruction)?;
                return self.store(query, type_id, &state);
            }
            RayQueryTerminateKHR
            | RayQueryGenerateIntersectionKHR
            | RayQueryConfirmIntersectionKHR => return Ok(()),
            _ => {}
        }
        let (mut state, zero) = (self.load(query, type_id)?, self.bits(0));
        if op == RayQueryProceedKHR {
            state[HAS_HIT] = state[WILL_HIT];
            self.store(query, type_id, &state)?;
        }
        let mut results: Registers = match op {
            RayQueryProceedKHR | RayQueryGetIntersectionCandidateAABBOpaqueKHR => [zero][..].into(),
            RayQueryGetIntersectionTypeKHR => {
                [self.resize(state[HAS_HIT], 1, 32, false)][..].into()
            }
            RayQueryGetRayTMinKHR => state[NEAREST..][..1].into(),
            RayQueryGetRayFlagsKHR => state[FLAGS..][..1].into(),
            RayQueryGetIntersectionTKHR => state[DISTANCE..][..1].into(),
            RayQueryGetIntersectionPrimitiveIndexKHR => state[PRIMITIVE..][..1].into(),
            RayQueryGetIntersectionBarycentricsKHR => state[BARYCENTRICS..][..2].into(),
            RayQueryGetIntersectionFrontFaceKHR => state[IS_FRONT..][..1].into(),
            RayQueryGetWorldRayOriginKHR | RayQueryGetIntersectionObjectRayOriginKHR => {
                state[ORIGIN..][..3].into()
            }
            RayQueryGetWorldRayDirectionKHR | RayQueryGetIntersectionObjectRayDirectionKHR => {
                state[DIRECTION..][..3].into()
            }
            RayQueryGetIntersectionObjectToWorldKHR | RayQueryGetIntersectionWorldToObjectKHR => {
                (0..12).map(|cell| self.number(f64::from(cell % 4 == 0))).collect()
            }
            RayQueryGetIntersectionInstanceCustomIndexKHR
            | RayQueryGetIntersectionInstanceIdKHR
            | RayQueryGetIntersectionInstanceShaderBindingTableRecordOffsetKHR
            | RayQueryGetIntersectionGeometryIndexKHR => [zero][..].into(),
            _ => return Err(refuse(instruction.name())),
        };
        // These ask about an intersection, which only a committed hit can be.
        if instruction.args().len() == 2 && op != RayQueryGetIntersectionTypeKHR {
            let exists = if self.literal(instruction.id(1))? == 1 { state[HAS_HIT] } else { zero };
            results =
                results.iter().map(|&it| self.require(Reason::OutsideDomain, exists, it)).collect();
        }
        self.define(instruction, &results)
    }

    fn all(&mut self, conditions: &[Register]) -> Register {
        conditions[1..]
            .iter()
            .fold(conditions[0], |all, &it| self.integer(IntegerOp::And, 1, &[all, it]))
    }

    fn lacks_flags(&mut self, flags: Register, unwanted: RayFlags) -> Register {
        let set = self.integer_with(IntegerOp::And, 32, flags, unwanted.bits().into());
        self.integer_with(IntegerOp::Equal, 32, set, 0)
    }

    fn traverse(&mut self, instruction: &Instruction) -> Result<Registers> {
        let [flags, cull_mask, nearest, farthest] =
            [2, 3, 5, 7].map(|position| self.scalar(instruction.id(position)));
        let (flags, cull_mask, nearest, farthest) = (flags?, cull_mask?, nearest?, farthest?);
        let (origin, direction) =
            (self.sized(instruction.id(4), 3)?, self.sized(instruction.id(6), 3)?);
        if self
            .exact_value(flags)
            .is_some_and(|flags| flags as u32 & RayFlags::NO_OPAQUE_KHR.bits() != 0)
        {
            return Err(refuse("ray queries with the flag NoOpaque"));
        }
        let low_byte = self.integer_with(IntegerOp::And, 32, cull_mask, 0xff);
        let sees_instance = self.integer_with(IntegerOp::NotEqual, 32, low_byte, 0);
        let sees_opaque =
            self.lacks_flags(flags, RayFlags::CULL_OPAQUE_KHR | RayFlags::SKIP_TRIANGLES_KHR);
        let sees =
            [RayFlags::CULL_FRONT_FACING_TRIANGLES_KHR, RayFlags::CULL_BACK_FACING_TRIANGLES_KHR]
                .map(|it| self.lacks_flags(flags, it));
        let takes_closest = self.lacks_flags(flags, RayFlags::TERMINATE_ON_FIRST_HIT_KHR);
        let (zero, one) = (self.bits(0), self.number(1.0));
        let mut best = [zero, farthest, zero, zero, zero, zero];
        let mut has_two = zero;
        for (number, triangle) in (0..).zip(SCENE) {
            let ([distance, u, v], [is_front, is_near]) =
                self.intersect(triangle, &origin, &direction);
            let sum = self.add(u, v);
            let is_seen =
                self.compute(Operation::Select(RAY_QUERY[HAS_HIT]), &[is_front, sees[0], sees[1]]);
            let tests =
                [(zero, u), (zero, v), (sum, one), (nearest, distance), (distance, farthest)];
            let tests = tests.map(|(below, above)| self.relate(below, Relation::Less, above));
            let hits =
                self.all(&[&tests[..], &[sees_instance, sees_opaque, is_seen, is_near]].concat());
            let is_second = self.all(&[hits, best[HAS_HIT]]);
            has_two = self.integer(IntegerOp::Or, 1, &[has_two, is_second]);
            let is_closer = self.relate(distance, Relation::Less, best[DISTANCE]);
            let wins = self.all(&[hits, is_closer]);
            let own = [hits, distance, u, v, self.bits(number), is_front];
            for (at, own) in own.into_iter().enumerate() {
                best[at] = self.compute(Operation::Select(RAY_QUERY[at]), &[wins, own, best[at]]);
            }
        }
        let has_one = self.integer_with(IntegerOp::Xor, 1, has_two, 1);
        let is_settled = self.integer(IntegerOp::Or, 1, &[takes_closest, has_one]);
        let stays_opaque = self.lacks_flags(flags, RayFlags::NO_OPAQUE_KHR);
        let mut state = Registers::new();
        for (at, register) in best.into_iter().enumerate() {
            let is_known =
                if at == HAS_HIT { stays_opaque } else { self.all(&[stays_opaque, is_settled]) };
            state.push(self.require(Reason::DeviceChoice, is_known, register));
        }
        state.extend(
            [flags, nearest].into_iter().chain(origin.iter().chain(direction.iter()).copied()),
        );
        let will_hit = std::mem::replace(&mut state[HAS_HIT], zero);
        state.push(will_hit);
        Ok(state)
    }

    /// By Möller and Trumbore's method: the distance and the barycentrics, then whether it meets the
    /// front, and whether it passes near at all.
    fn intersect(
        &mut self,
        triangle: [[f32; 3]; 3],
        origin: &[Register],
        direction: &[Register],
    ) -> ([Register; 3], [Register; 2]) {
        let [first, second] = [1, 2].map(|corner| {
            [0, 1, 2].map(|axis| self.number((triangle[corner][axis] - triangle[0][axis]).into()))
        });
        let from_corner = [0, 1, 2].map(|axis| {
            let corner = self.number(triangle[0][axis].into());
            self.subtract(origin[axis], corner)
        });
        let (p, q) = (self.cross(direction, &second), self.cross(&from_corner, &first));
        let determinant = self.dot(&first, &p);
        let [zero, tolerance] = [0.0, TOLERANCE].map(|it| self.number(it));
        let numerators =
            [self.dot(&second, &q), self.dot(&from_corner, &p), self.dot(direction, &q)];
        let place = numerators.map(|numerator| {
            let quotient = self.divide(numerator, determinant);
            self.float(FloatOp::Widen(Reason::Approximation), &[quotient, tolerance])
        });
        // A ray along the triangle's plane divides by zero, and is then ruled out without dividing.
        let [size, u, v] =
            [determinant, numerators[1], numerators[2]].map(|it| self.float(FloatOp::Abs, &[it]));
        let (sum, twice) = (self.add(u, v), self.add(size, size));
        (
            place,
            [
                self.relate(zero, Relation::Less, determinant),
                self.relate(sum, Relation::LessOrEqual, twice),
            ],
        )
    }
}
