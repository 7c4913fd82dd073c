//! Names for the places outside an invocation, which are the same in every build.

use crate::interpreter::Location;
use crate::ir::spirv::{Decoration, Op, StorageClass};
use crate::ir::{Globals, IdMap, Instruction};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Resource {
        resource: usize,
        offset: u32,
    },
    /// An input or an output, by its location, component and built-in.
    Interface {
        is_output: bool,
        decorations: [Option<u32>; 3],
        offset: u32,
    },
    /// Variables of a workgroup have no names that a pass must keep, so they share one space.
    Shared {
        offset: u32,
    },
    /// An operand of an instruction that others can see, such as an image write or a derivative.
    Operand {
        opcode: u16,
        position: u16,
    },
}

pub struct Places(IdMap<Place>);

impl Places {
    pub fn of(globals: &Globals) -> Self {
        let place = |variable: &Instruction| {
            let id = variable.result()?;
            let decorations = [Decoration::Location, Decoration::Component, Decoration::BuiltIn]
                .map(|decoration| globals.decoration(id, decoration)?.first().copied());
            let interface = |is_output| Place::Interface { is_output, decorations, offset: 0 };
            let place = match StorageClass::from_u32(variable.arg(0))? {
                StorageClass::Input => interface(false),
                StorageClass::Output => interface(true),
                StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT => {
                    Place::Shared { offset: 0 }
                }
                _ => return None,
            };
            Some((id, place))
        };
        Self(
            globals.instructions().iter().filter(|it| it.is_variable()).filter_map(place).collect(),
        )
    }

    /// `None` for an invocation's own variables.
    pub fn outside(&self, location: Location) -> Option<Place> {
        match location {
            Location::Resource { resource, offset } => Some(Place::Resource { resource, offset }),
            Location::Variable { id, offset } => Some(match *self.0.get(&id)? {
                Place::Interface { is_output, decorations, .. } => {
                    Place::Interface { is_output, decorations, offset }
                }
                _ => Place::Shared { offset },
            }),
            Location::Nowhere => None,
        }
    }

    /// Whether an instruction's operands, or its mere execution, reach other invocations or outputs.
    pub fn shows_operands(instruction: &Instruction) -> bool {
        use Op::*;
        let is_between = |first, last| instruction.is_within(first, last);
        is_between(DPdx, FwidthCoarse)
            || is_between(AtomicStore, AtomicXor)
            || is_between(GroupNonUniformAll, GroupNonUniformQuadSwap)
            || matches!(
                instruction.op(),
                ImageWrite
                    | AtomicFAddEXT
                    | AtomicFMinEXT
                    | AtomicFMaxEXT
                    | Kill
                    | TerminateInvocation
                    | DemoteToHelperInvocation
                    | EmitVertex
                    | EndPrimitive
                    | SetMeshOutputsEXT
                    | EmitMeshTasksEXT
            )
    }
}
