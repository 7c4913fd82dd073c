//! Where the scalars of a buffer or an image lie. Offsets and sizes are in bits, for the sake of
//! packed texels, and saturate, since a module may claim anything.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::Scalar;
use crate::ir::Id;

/// An array of larger elements is not repeated as a whole; the arrays within them are.
const REPEATED_PARTS: u64 = 256;

#[derive(Debug)]
pub struct Shape {
    form: Form,
    /// Without the elements of a runtime array.
    pub bits: u64,
    /// How many parts a walk visits, with a runtime array counted as one element.
    pub parts: u64,
    pub has_addresses: bool,
    /// How many scalars it has, with each array counted as one element.
    columns: usize,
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
    /// The same for the scalars whose paths differ only in their indices.
    pub column: usize,
}

/// Scalars that come again so many times, each time `stride` bits further on.
pub struct Repeat<'a> {
    pub leaves: Vec<RepeatedLeaf<'a>>,
    pub count: u64,
    pub stride: u64,
}

/// A [`Leaf`] as it comes the first time.
pub struct RepeatedLeaf<'a> {
    pub path: Vec<Part<'a>>,
    pub offset: u64,
    pub scalar: Scalar,
    pub is_address: bool,
    pub column: usize,
}

impl Leaf<'_, '_> {
    #[inline]
    pub fn load(&self, bytes: &[u8]) -> u64 {
        self.scalar.load(bytes, self.offset)
    }

    #[inline]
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
            columns: 1,
        })
    }

    pub fn address(pointer_type: Id) -> Arc<Self> {
        Arc::new(Self {
            form: Form::Address(pointer_type),
            bits: 64,
            parts: 1,
            has_addresses: true,
            columns: 1,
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
        let (has_addresses, columns) = (element.has_addresses, element.columns);
        let form = Form::Array { element, length, stride: stride.max(8), of_columns };
        Arc::new(Self { form, bits, parts, has_addresses, columns })
    }

    pub fn structure(members: Vec<Member>) -> Arc<Self> {
        let ends = members.iter().map(|member| member.offset.saturating_add(member.shape.bits));
        let bits = ends.max().unwrap_or(0);
        let parts = members.iter().map(|member| member.shape.parts).fold(1, u64::saturating_add);
        let has_addresses = members.iter().any(|member| member.shape.has_addresses);
        let columns =
            members.iter().map(|member| member.shape.columns).fold(0, usize::saturating_add);
        Arc::new(Self { form: Form::Struct(members), bits, parts, has_addresses, columns })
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

    /// How many elements of an array that starts at `offset` lie whole in a buffer of `end` bits.
    fn fitting(&self, offset: u64, end: u64) -> u64 {
        let Form::Array { element, length, stride, .. } = &self.form else { return 0 };
        if offset.saturating_add(self.bits) <= end
            && let Some(length) = length
        {
            return *length;
        }
        let room = end.checked_sub(offset.saturating_add(element.bits));
        room.map_or(0, |room| room / stride + 1).min(length.unwrap_or(u64::MAX))
    }

    /// How many scalars a walk visits, besides device addresses.
    pub fn scalar_count(&self, offset: u64, end: u64) -> u64 {
        match &self.form {
            Form::Scalar(_) => 1,
            Form::Address(_) => 0,
            Form::Array { element, .. } => {
                self.fitting(offset, end).saturating_mul(element.scalar_count(0, element.bits))
            }
            Form::Struct(members) => members
                .iter()
                .map(|it| it.shape.scalar_count(offset.saturating_add(it.offset), end))
                .sum(),
        }
    }

    /// Visits every scalar, in the order of declaration.
    pub fn walk<'a>(&'a self, offset: u64, end: u64, visit: &mut impl FnMut(Leaf<'a, '_>)) {
        Walk { path: Vec::new(), end, window: 0..u64::MAX, visit }.enter(self, offset, 0);
    }

    /// Visits the same scalars in the same order, but each long array only once, with the scalars of
    /// its first element. It is for work on all of a large buffer, which needs a tight loop.
    pub fn walk_repeats<'a>(&'a self, end: u64, visit: &mut impl FnMut(Repeat<'a>)) {
        self.repeats_from(&mut Vec::new(), 0, 0, end, visit);
    }

    fn repeats_from<'a>(
        &'a self,
        path: &mut Vec<Part<'a>>,
        offset: u64,
        mut column: usize,
        end: u64,
        visit: &mut impl FnMut(Repeat<'a>),
    ) {
        let mut repeat = |shape: &'a Self, path: Vec<Part<'a>>, count, stride| {
            let mut leaves = Vec::new();
            let keep = |leaf: Leaf<'a, '_>| {
                let Leaf { offset, scalar, pointer, column, .. } = leaf;
                leaves.push(RepeatedLeaf {
                    path: leaf.path.to_vec(),
                    offset,
                    scalar,
                    is_address: pointer.is_some(),
                    column,
                });
            };
            Walk { path, end, window: 0..u64::MAX, visit: keep }.enter(shape, offset, column);
            visit(Repeat { leaves, count, stride });
        };
        match &self.form {
            Form::Array { element, stride, of_columns: false, .. }
                if element.parts <= REPEATED_PARTS =>
            {
                let count = self.fitting(offset, end);
                if count > 0 {
                    repeat(element, [&path[..], &[Part::Index(0)]].concat(), count, *stride);
                }
            }
            Form::Array { of_columns: false, .. } | Form::Struct(_) => {
                for (step, part, start) in (0..).map_while(|index| self.part(index, offset, end)) {
                    path.push(step);
                    part.repeats_from(path, start, column, end, visit);
                    path.pop();
                    if matches!(step, Part::Member(..)) {
                        column = column.saturating_add(part.columns);
                    }
                }
            }
            _ => repeat(self, path.clone(), 1, 0),
        }
    }

    /// Like [`Self::walk`], but passes over the elements of arrays that lie outside a window.
    pub fn walk_near<'a>(
        &'a self,
        window: Range<u64>,
        end: u64,
        visit: &mut impl FnMut(Leaf<'a, '_>),
    ) {
        Walk { path: Vec::new(), end, window, visit }.enter(self, 0, 0);
    }
}

struct Walk<'a, Visit> {
    path: Vec<Part<'a>>,
    end: u64,
    window: Range<u64>,
    visit: Visit,
}

impl<'a, Visit: FnMut(Leaf<'a, '_>)> Walk<'a, Visit> {
    #[inline(always)]
    fn enter(&mut self, shape: &'a Shape, offset: u64, column: usize) {
        let (scalar, pointer) = match shape.form {
            Form::Scalar(scalar) => (scalar, None),
            Form::Address(pointer) => (Scalar { bits: 64, ..Scalar::WORD }, Some(pointer)),
            _ => return self.enter_composite(shape, offset, column),
        };
        (self.visit)(Leaf { path: &self.path, offset, scalar, pointer, column });
    }

    fn enter_composite(&mut self, shape: &'a Shape, offset: u64, mut column: usize) {
        let depth = self.path.len();
        self.path.push(Part::Index(0));
        if let Form::Array { element, stride, of_columns, .. } = &shape.form {
            let mut indices = 0..shape.fitting(offset, self.end);
            if self.window != (0..u64::MAX) {
                indices.start =
                    self.window.start.saturating_sub(offset.saturating_add(element.bits)) / stride;
                indices.end =
                    indices.end.min(self.window.end.saturating_sub(offset).div_ceil(*stride));
            }
            for index in indices {
                self.path[depth] =
                    if *of_columns { Part::Column(index) } else { Part::Index(index) };
                self.enter(element, offset.saturating_add(stride.saturating_mul(index)), column);
            }
        }
        for (position, member) in (0..).zip(shape.members()) {
            self.path[depth] = Part::Member(&member.name, position);
            self.enter(&member.shape, offset.saturating_add(member.offset), column);
            column = column.saturating_add(member.shape.columns);
        }
        self.path.pop();
    }
}
