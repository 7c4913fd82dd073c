//! The built-in inputs that follow from the launch.

use smallvec::SmallVec;

use super::ports::Ports;
use crate::interpreter::machine::{Formation, Machine, Warp};
use crate::interpreter::value::{Reason, Value, mask};
use crate::ir::spirv::BuiltIn;

pub type Scalars = SmallVec<[Value; 4]>;

pub fn words(words: &[u32]) -> Option<Scalars> {
    Some(words.iter().map(|&word| Value::exact(word.into())).collect())
}

/// `own` gives those of the stage, and `count` is the size of the workgroup.
pub fn fill(
    ports: &Ports<'_>,
    machine: &mut Machine<'_>,
    (warp, lane): (&mut Warp, usize),
    count: u32,
    own: impl Fn(BuiltIn, u32) -> Option<Scalars>,
) {
    let formation = machine.setting.formation;
    let index = u32::from(warp.first_invocation.unwrap_or(0)) + lane as u32;
    for input in ports.inputs.iter().filter(|it| it.wire.is_none()) {
        let site = input.port.site;
        let scalars = input.built_in.and_then(|built_in| match built_in {
            BuiltIn::DeviceIndex
            | BuiltIn::ViewIndex
            | BuiltIn::DrawIndex
            | BuiltIn::BaseVertex => words(&[0]),
            _ => of_subgroup(built_in, index, count, formation).or_else(|| own(built_in, site)),
        });
        for (scalar, domain) in input.port.domains.iter().enumerate() {
            let mut value = match scalars.as_ref().and_then(|it| it.get(scalar)) {
                Some(&value) => value,
                None => Value::because(0, Reason::DeviceChoice, site),
            };
            value.bits &= mask(domain.width());
            input.set(machine, warp, lane, scalar, value);
        }
    }
}

/// `None` for a built-in that does not tell of the subgroup.
fn of_subgroup(built_in: BuiltIn, index: u32, count: u32, formation: Formation) -> Option<Scalars> {
    let Formation { lanes, stated_size, .. } = formation;
    let own = 1u128 << (index % lanes);
    let all = u128::MAX >> (128 - stated_size.clamp(1, 128));
    let bits = match built_in {
        BuiltIn::SubgroupSize => stated_size.into(),
        BuiltIn::SubgroupLocalInvocationId => (index % lanes).into(),
        BuiltIn::NumSubgroups => count.div_ceil(lanes).into(),
        BuiltIn::SubgroupId => (index / lanes).into(),
        BuiltIn::SubgroupEqMask => own,
        BuiltIn::SubgroupLtMask => own - 1,
        BuiltIn::SubgroupLeMask => own | (own - 1),
        BuiltIn::SubgroupGeMask => all & !(own - 1),
        BuiltIn::SubgroupGtMask => all & !(own - 1) & !own,
        _ => return None,
    };
    Some(
        [bits, bits >> 32, bits >> 64, bits >> 96]
            .into_iter()
            .map(|it: u128| Value::exact(it as u64))
            .collect(),
    )
}
