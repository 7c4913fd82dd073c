//! The built-in inputs that follow from the launch.

use smallvec::{SmallVec, smallvec};

use super::ports::Ports;
use crate::interpreter::machine::{Machine, Warp};
use crate::interpreter::value::{Reason, Value, mask};
use crate::ir::spirv::BuiltIn;

pub type Scalars = SmallVec<[Value; 4]>;

pub fn words(words: &[u32]) -> Option<Scalars> {
    Some(words.iter().map(|&word| Value::exact(word.into())).collect())
}

/// Whether it tells an invocation about its subgroup.
pub fn is_of_subgroup(built_in: BuiltIn) -> bool {
    use BuiltIn::*;
    matches!(
        built_in,
        SubgroupSize
            | SubgroupLocalInvocationId
            | NumSubgroups
            | SubgroupId
            | SubgroupEqMask
            | SubgroupGeMask
            | SubgroupGtMask
            | SubgroupLeMask
            | SubgroupLtMask
    )
}

/// `own` gives those of the stage, and `count` is the size of the workgroup.
pub fn fill(
    ports: &Ports<'_>,
    machine: &mut Machine<'_>,
    (warp, lane): (&mut Warp, usize),
    count: u32,
    own: impl Fn(BuiltIn, u32) -> Option<Scalars>,
) {
    let (size, index) = (
        machine.setting.subgroup_size,
        u32::from(warp.first_invocation.unwrap_or(0)) + lane as u32,
    );
    for input in ports.inputs.iter().filter(|it| it.wire.is_none()) {
        let site = input.port.site;
        let scalars = input.built_in.and_then(|built_in| match built_in {
            BuiltIn::SubgroupSize => words(&[size]),
            _ if is_of_subgroup(built_in) => {
                let mut scalars = of_subgroup(built_in, index, count, size);
                if !machine.setting.knows_subgroups {
                    scalars
                        .iter_mut()
                        .for_each(|it| *it = Value::because(it.bits, Reason::Subgroup, site));
                }
                Some(scalars)
            }
            BuiltIn::DeviceIndex
            | BuiltIn::ViewIndex
            | BuiltIn::DrawIndex
            | BuiltIn::BaseVertex => words(&[0]),
            _ => own(built_in, site),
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

fn of_subgroup(built_in: BuiltIn, index: u32, count: u32, size: u32) -> Scalars {
    let (own, all) = (1u64 << (index % size), mask(size as u8));
    let bits = match built_in {
        BuiltIn::SubgroupLocalInvocationId => (index % size).into(),
        BuiltIn::NumSubgroups => count.div_ceil(size).into(),
        BuiltIn::SubgroupId => (index / size).into(),
        BuiltIn::SubgroupEqMask => own,
        BuiltIn::SubgroupLtMask => own - 1,
        BuiltIn::SubgroupLeMask => own | (own - 1),
        BuiltIn::SubgroupGeMask => all & !(own - 1),
        _ => all & !(own - 1) & !own,
    };
    smallvec![Value::exact(bits), Value::exact(bits >> 32), Value::ZERO, Value::ZERO]
}
