//! Where the members of a struct lie in a buffer.

use rspirv::spirv::Decoration;

use super::{Globals, Id};

/// What a member's decorations say about the matrices in it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MatrixLayout {
    /// In bytes; 0 if it is not stated.
    pub stride: u32,
    pub is_row_major: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemberLayout {
    /// In bytes.
    pub offset: Option<u32>,
    pub matrix: MatrixLayout,
}

impl Globals {
    /// One for each member of a struct type.
    pub fn member_layouts(&self, struct_type: Id) -> Vec<MemberLayout> {
        let count = self.definition(struct_type).map_or(0, |declaration| declaration.args().len());
        let mut layouts = vec![MemberLayout::default(); count];
        for decorated in self.decorations(struct_type) {
            let Some(layout) = decorated.member.and_then(|index| layouts.get_mut(index as usize))
            else {
                continue;
            };
            let number = decorated.parameters.first().copied();
            match Decoration::from_u32(decorated.decoration) {
                Some(Decoration::Offset) => layout.offset = number,
                Some(Decoration::MatrixStride) => layout.matrix.stride = number.unwrap_or(0),
                Some(Decoration::RowMajor) => layout.matrix.is_row_major = true,
                _ => {}
            }
        }
        layouts
    }
}
