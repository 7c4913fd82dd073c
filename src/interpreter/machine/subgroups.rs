//! Operations across the lanes of a subgroup.

use super::state::Machine;
use super::warp::{Mask, WARP_SIZE, Warp, around, lanes};
use crate::interpreter::arithmetic::{FloatOp, IntegerOp, Operation};
use crate::interpreter::program::{LaneChoice, Op, Scan, SubgroupOp};
use crate::interpreter::value::{Reason, Value};
use crate::workload::Launch;

impl Machine<'_> {
    /// Whether every device gives each lane the same peers in this operation.
    fn knows_peers(&self, subgroup_op: SubgroupOp) -> bool {
        let formation = &self.setting.formation;
        let has_own_quads = matches!(self.setting.work.launch, Launch::Fragment { .. })
            || self.setting.program.traits.has_square_quads;
        match subgroup_op {
            SubgroupOp::Size => true,
            SubgroupOp::BuiltIn { is_size: true } => formation.doubt != Reason::SubgroupSize,
            SubgroupOp::Reduce(_, Scan::Cluster(cluster)) => cluster <= formation.known_lanes,
            _ if is_of_quad(subgroup_op) => has_own_quads || formation.known_lanes >= 4,
            _ => formation.is_known(),
        }
    }

    /// Whether every device runs the operation with the same of those peers as this run does.
    fn has_converged(&self, warp: &Warp, op: &Op, subgroup_op: SubgroupOp, lane: usize) -> bool {
        let size = self.setting.formation.lanes as usize;
        let group = around(lane, if is_of_quad(subgroup_op) { 4 } else { size });
        match subgroup_op {
            SubgroupOp::Shuffle(choice) if choice != LaneChoice::First => {
                let chosen = chosen_lane(warp, op, choice, lane, size).unwrap_or(lane);
                self.are_together(warp, group, 1 << lane | 1 << chosen)
            }
            _ => {
                self.are_together(warp, group, warp.active & group)
                    && !self.may_be_joined(warp, group)
            }
        }
    }

    /// The lanes whose first operand a lane's result is made from, on every device.
    pub(super) fn contributors(
        &self,
        warp: &Warp,
        op: &Op,
        subgroup_op: SubgroupOp,
        lane: usize,
    ) -> Mask {
        let size = self.setting.formation.lanes as usize;
        let peers = warp.active & around(lane, if is_of_quad(subgroup_op) { 4 } else { size });
        match subgroup_op {
            _ if !self.knows_peers(subgroup_op) => 0,
            SubgroupOp::Size
            | SubgroupOp::Lane
            | SubgroupOp::BuiltIn { .. }
            | SubgroupOp::Elect => 0,
            SubgroupOp::Ballot => peers,
            SubgroupOp::Reduce(_, scan) => members(scan, peers, lane, size).unwrap_or(0),
            SubgroupOp::Shuffle(choice) => {
                chosen_lane(warp, op, choice, lane, size).map_or(0, |chosen| 1 << chosen)
            }
        }
    }

    pub(super) fn subgroup(&mut self, warp: &mut Warp, op: &Op, subgroup_op: SubgroupOp) {
        let size = self.setting.formation.lanes as usize;
        let is_of_quad = is_of_quad(subgroup_op);
        let is_known = self.knows_peers(subgroup_op)
            || self.setting.formation.stays_in_warp
                && is_same_with_any_peers(warp, op, subgroup_op);
        let mut last: Option<(Mask, Value)> = None;
        for lane in lanes(warp.active) {
            let group = around(lane, if is_of_quad { 4 } else { size });
            let peers = warp.active & group;
            let result = match subgroup_op {
                SubgroupOp::Size => Value::exact(size as u64),
                SubgroupOp::Lane => Value::exact((lane % size) as u64),
                SubgroupOp::BuiltIn { .. } => *warp.get(op.operands[0], lane),
                SubgroupOp::Elect => Value::exact((lane == peers.trailing_zeros() as usize).into()),
                SubgroupOp::Ballot => ballot(warp, op, peers, lane & !(size - 1)),
                SubgroupOp::Shuffle(source) => shuffle(warp, op, source, lane, size),
                SubgroupOp::Reduce(operation, scan) => match members(scan, peers, lane, size) {
                    Some(members) => {
                        let known =
                            last.filter(|&(others, _)| others == members).map(|(_, value)| value);
                        last.insert((
                            members,
                            known.unwrap_or_else(|| reduce(warp, op, operation, members, lane)),
                        ))
                        .1
                    }
                    None => Value::because(0, Reason::OutsideDomain, op.site),
                },
            };
            let doubt = match subgroup_op {
                _ if !is_known => Some(Value::because(0, self.setting.formation.doubt, op.site)),
                SubgroupOp::Size | SubgroupOp::Lane | SubgroupOp::BuiltIn { .. } => None,
                _ if !self.has_converged(warp, op, subgroup_op, lane) => {
                    Some(Value::because(0, Reason::Reconvergence, op.site))
                }
                _ => warp.doubt_among(group),
            };
            warp.set(op.results[0], lane, doubt.map_or(result, |doubt| doubt.spread(result.bits)));
        }
    }
}

/// Whether it only picks among its operands, and all of the warp has the same one.
fn is_same_with_any_peers(warp: &Warp, op: &Op, subgroup_op: SubgroupOp) -> bool {
    use IntegerOp::*;
    let picks = matches!(
        subgroup_op,
        SubgroupOp::Shuffle(LaneChoice::First)
            | SubgroupOp::Reduce(
                Operation::Integer(And | Or | UMin | UMax | SMin | SMax, _)
                    | Operation::Float(FloatOp::Min | FloatOp::Max, _),
                Scan::Whole
            )
    );
    let operand = |lane| warp.get(op.operands[0], lane);
    picks
        && lanes(warp.active)
            .all(|lane| operand(lane) == operand(warp.active.trailing_zeros() as usize))
}

fn is_of_quad(subgroup_op: SubgroupOp) -> bool {
    matches!(
        subgroup_op,
        SubgroupOp::Shuffle(LaneChoice::QuadLane | LaneChoice::QuadSwap)
            | SubgroupOp::Reduce(_, Scan::Quad)
    )
}

/// The peers that a lane's reduction takes in; `None` if its cluster is larger than a subgroup.
fn members(scan: Scan, peers: Mask, lane: usize, size: usize) -> Option<Mask> {
    match scan {
        Scan::Whole | Scan::Quad => Some(peers),
        Scan::Inclusive => Some(peers & u64::MAX >> (WARP_SIZE - 1 - lane)),
        Scan::Exclusive => Some(peers & !(u64::MAX << lane)),
        Scan::Cluster(cluster) if cluster as usize > size => None,
        Scan::Cluster(cluster) => Some(peers & around(lane, cluster as usize)),
    }
}

fn ballot(warp: &Warp, op: &Op, peers: Mask, first: usize) -> Value {
    lanes(peers).fold(Value::ZERO, |all, peer| {
        let vote = warp.get(op.operands[0], peer);
        let bits = all.bits | (vote.bits & 1) << (peer - first);
        Value::exact(bits).depending_on(all.vaguest(vote))
    })
}

fn reduce(warp: &Warp, op: &Op, operation: Operation, members: Mask, lane: usize) -> Value {
    lanes(members)
        .map(|member| *warp.get(op.operands[0], member))
        .reduce(|all, value| operation.evaluate([&all, &value, &value], op.site))
        .unwrap_or(*warp.get(op.operands[1], lane))
}

/// The lane that a shuffle reads; `None` if that is inactive or absent.
fn chosen_lane(
    warp: &Warp,
    op: &Op,
    source: LaneChoice,
    lane: usize,
    size: usize,
) -> Option<usize> {
    let (first, own) = (lane & !(size - 1), (lane % size) as u64);
    let operand = warp.get(op.operands[1], lane);
    let (number, peers) = (operand.bits, warp.active & around(lane, size));
    let within = match source {
        LaneChoice::First => u64::from(peers.trailing_zeros()) - first as u64,
        LaneChoice::Lane | LaneChoice::Broadcast => number,
        LaneChoice::Xor => own ^ number,
        LaneChoice::Up => own.wrapping_sub(number),
        LaneChoice::Down => own.wrapping_add(number),
        LaneChoice::Rotate { cluster } => {
            let low = u64::from(cluster.unwrap_or(size as u32)) - 1;
            own & !low | own.wrapping_add(number) & low
        }
        LaneChoice::QuadLane if number < 4 => own & !3 | number,
        LaneChoice::QuadSwap if number < 3 => own ^ (number + 1),
        LaneChoice::QuadLane | LaneChoice::QuadSwap => u64::MAX,
    };
    if within >= size as u64 || peers >> (first + within as usize) & 1 == 0 {
        return None;
    }
    Some(first + within as usize)
}

fn shuffle(warp: &Warp, op: &Op, source: LaneChoice, lane: usize, size: usize) -> Value {
    let operand = warp.get(op.operands[1], lane);
    let (number, peers) = (operand.bits, warp.active & around(lane, size));
    let agreeing = match source {
        LaneChoice::Broadcast | LaneChoice::Rotate { .. } => peers,
        LaneChoice::QuadLane => peers & around(lane, 4),
        _ => 0,
    };
    let value = match chosen_lane(warp, op, source, lane, size) {
        None => Value::because(0, Reason::InactiveInvocation, op.site),
        Some(_) if lanes(agreeing).any(|peer| warp.get(op.operands[1], peer).bits != number) => {
            Value::because(0, Reason::DivergentOperand, op.site)
        }
        Some(chosen) => warp.get(op.operands[0], chosen).leaving(warp.ids[chosen]),
    };
    if operand.is_exact() { value } else { operand.spread(value.bits) }
}
