//! Cooperative matrix types (SPV_KHR_cooperative_matrix).

use rspirv::spirv::{CooperativeMatrixUse, Op, Scope};

use super::{Globals, Id};

/// A matrix whose elements are spread over the invocations of a scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CooperativeMatrix {
    /// The type of an element.
    pub component: Id,
    pub scope: Scope,
    pub rows: u32,
    pub columns: u32,
    pub usage: CooperativeMatrixUse,
}

impl Globals {
    /// With specialisation constants at their defaults. `None` for any other type, and for a
    /// declaration whose operands mean nothing.
    pub fn cooperative_matrix(&self, type_id: Id) -> Option<CooperativeMatrix> {
        let declaration = self.definition(type_id)?;
        if !declaration.is(Op::TypeCooperativeMatrixKHR) {
            return None;
        }
        let number = |position| u32::try_from(self.evaluate(declaration.id(position))?).ok();
        Some(CooperativeMatrix {
            component: declaration.id(0),
            scope: Scope::from_u32(number(1)?)?,
            rows: number(2)?,
            columns: number(3)?,
            usage: CooperativeMatrixUse::from_u32(number(4)?)?,
        })
    }

    /// Whether the module declares such a type. Its workgroup must then be whole subgroups.
    pub fn has_cooperative_matrices(&self) -> bool {
        self.instructions().iter().any(|global| global.is(Op::TypeCooperativeMatrixKHR))
    }
}
