//! Where the scalars of a buffer or an image lie. Offsets and sizes are in bits, for the sake of
//! packed texels, and saturate, since a module may claim anything.

use std::fmt;
use std::sync::Arc;

use super::Scalar;
use crate::ir::Id;

#[derive(Debug)]
pub struct Shape {
    form: Form,
    /// Without the elements of a runtime array.
    pub bits: u64,
    /// How many parts a walk visits, with a runtime array counted as one element.
    pub parts: u64,
    pub has_addresses: bool,
}

#[derive(Debug)]
enum Form {
    Scalar(Scalar),
    /// A device address, with its pointer type.
    Address(Id),
    Array {
        element: Arc<Shape>,
        length: Option<u64>,
        stride: u64,
        of_columns: bool,
    },
    Struct(Vec<Member>),
}

#[derive(Debug)]
pub struct Member {
    pub name: String,
    pub offset: u64,
    pub shape: Arc<Shape>,
}

/// One level of the way from a buffer to a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part<'a> {
    /// Its name and its position.
    Member(&'a str, u32),
    Index(u64),
    Column(u64),
}

impl Part<'_> {
    pub fn position(&self) -> u32 {
        match *self {
            Self::Member(_, position) => position,
            Self::Index(index) | Self::Column(index) => index as u32,
        }
    }
}

impl fmt::Display for Part<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Member(name, _) => write!(formatter, ".{name}"),
            Self::Index(index) | Self::Column(index) => write!(formatter, "[{index}]"),
        }
    }
}

pub struct Leaf<'a, 'path> {
    pub path: &'path [Part<'a>],
    pub offset: u64,
    pub scalar: Scalar,
    /// The pointer type, if this is a device address.
    pub pointer: Option<Id>,
}

impl Leaf<'_, '_> {
    pub fn load(&self, bytes: &[u8]) -> u64 {
        self.scalar.load(bytes, self.offset)
    }

    pub fn store(&self, bytes: &mut [u8], raw: u64) {
        self.scalar.store(bytes, self.offset, raw);
    }
}

impl Shape {
    pub fn scalar(scalar: Scalar) -> Arc<Self> {
        Arc::new(Self {
            form: Form::Scalar(scalar),
            bits: scalar.bits.into(),
            parts: 1,
            has_addresses: false,
        })
    }

    pub fn address(pointer_type: Id) -> Arc<Self> {
        Arc::new(Self {
            form: Form::Address(pointer_type),
            bits: 64,
            parts: 1,
            has_addresses: true,
        })
    }

    /// Without a length, the array takes the rest of its buffer.
    pub fn array(element: Arc<Self>, length: Option<u64>, stride: u64) -> Arc<Self> {
        Self::sequence(element, length, stride, false)
    }

    pub fn matrix(column: Arc<Self>, columns: u64, stride: u64) -> Arc<Self> {
        Self::sequence(column, Some(columns), stride, true)
    }

    fn sequence(
        element: Arc<Self>,
        length: Option<u64>,
        stride: u64,
        of_columns: bool,
    ) -> Arc<Self> {
        let bits = match length {
            None | Some(0) => 0,
            Some(length) => stride.saturating_mul(length - 1).saturating_add(element.bits),
        };
        let parts = element.parts.saturating_mul(length.unwrap_or(1)).saturating_add(1);
        let has_addresses = element.has_addresses;
        let form = Form::Array { element, length, stride: stride.max(8), of_columns };
        Arc::new(Self { form, bits, parts, has_addresses })
    }

    pub fn structure(members: Vec<Member>) -> Arc<Self> {
        let ends = members.iter().map(|member| member.offset.saturating_add(member.shape.bits));
        let bits = ends.max().unwrap_or(0);
        let parts = members.iter().map(|member| member.shape.parts).fold(1, u64::saturating_add);
        let has_addresses = members.iter().any(|member| member.shape.has_addresses);
        Arc::new(Self { form: Form::Struct(members), bits, parts, has_addresses })
    }

    /// The stride of the runtime array that this ends in.
    pub fn open_stride(&self) -> Option<u64> {
        match &self.form {
            Form::Array { length: None, stride, .. } => Some(*stride),
            Form::Struct(members) => members.last()?.shape.open_stride(),
            _ => None,
        }
    }

    /// At most how many parts a walk visits in a buffer of so many bits.
    pub fn parts_within(&self, bits: u64) -> u64 {
        match &self.form {
            Form::Array { length: None, stride, .. } => {
                self.parts.saturating_mul((bits / stride).max(1))
            }
            Form::Struct(members) => {
                let repeated = members
                    .last()
                    .map_or(0, |last| last.shape.parts_within(bits) - last.shape.parts);
                self.parts.saturating_add(repeated)
            }
            _ => self.parts,
        }
    }

    /// The member or element at a position, with its offset, if this starts at `offset` in a
    /// buffer of `end` bits.
    pub fn part(&self, index: u64, offset: u64, end: u64) -> Option<(Part<'_>, &Self, u64)> {
        match &self.form {
            Form::Scalar(_) | Form::Address(_) => None,
            Form::Struct(members) => members.get(index as usize).map(|member| {
                (
                    Part::Member(&member.name, index as u32),
                    &*member.shape,
                    offset.saturating_add(member.offset),
                )
            }),
            Form::Array { element, length, stride, of_columns } => {
                let start = offset.saturating_add(stride.saturating_mul(index));
                let fits = start.saturating_add(element.bits) <= end;
                let step = if *of_columns { Part::Column(index) } else { Part::Index(index) };
                (fits && length.is_none_or(|length| index < length))
                    .then_some((step, &**element, start))
            }
        }
    }

    pub fn members(&self) -> &[Member] {
        match &self.form {
            Form::Struct(members) => members,
            _ => &[],
        }
    }

    /// Visits every scalar, in the order of declaration.
    pub fn walk<'a>(&'a self, offset: u64, end: u64, visit: &mut impl FnMut(Leaf<'a, '_>)) {
        self.walk_from(&mut Vec::new(), offset, end, visit);
    }

    fn walk_from<'a>(
        &'a self,
        path: &mut Vec<Part<'a>>,
        offset: u64,
        end: u64,
        visit: &mut impl FnMut(Leaf<'a, '_>),
    ) {
        match self.form {
            Form::Scalar(scalar) => visit(Leaf { path, offset, scalar, pointer: None }),
            Form::Address(pointer) => {
                let scalar = Scalar { bits: 64, ..Scalar::WORD };
                visit(Leaf { path, offset, scalar, pointer: Some(pointer) });
            }
            _ => {
                for (step, part, start) in (0..).map_while(|index| self.part(index, offset, end)) {
                    path.push(step);
                    part.walk_from(path, start, end, visit);
                    path.pop();
                }
            }
        }
    }
}
