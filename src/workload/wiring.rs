//! Where each scalar of a module's input and output variables lies among a work's resources.

use rustc_hash::FxHashMap;

use super::data::{Attribute, Rate, Role, Scalar};
use super::error::Result;
use super::reflect::{Interface, Varying};
use super::work::Work;
use crate::ir::{Id, IdMap, Module};

/// One column of a resource's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub resource: usize,
    /// In bytes, as is the stride between rows.
    pub offset: usize,
    pub stride: usize,
    pub scalar: Scalar,
}

impl Cell {
    pub fn bit(&self, row: usize) -> u64 {
        (self.offset + row * self.stride) as u64 * 8
    }
}

#[derive(Clone, Debug)]
pub struct Wire {
    pub is_output: bool,
    pub rate: Rate,
    /// One for each scalar in the order of declaration; for an array of vertices or primitives,
    /// for those of one element. An input without a cell reads 0, and an output is dropped.
    pub cells: Vec<Option<Cell>>,
}

#[derive(Clone, Debug, Default)]
pub struct Wiring {
    wires: IdMap<Wire>,
    /// See [`Attribute::Emitted`].
    pub emitted: Option<Cell>,
    /// See [`Attribute::Counts`].
    pub counts: Option<[Cell; 3]>,
}

impl Wiring {
    /// The module may be any variant of the one that the work was made for.
    pub fn of(module: &Module, work: &Work) -> Result<Self> {
        Ok(Self::between(&Interface::read(module, Some(&work.entry_point))?.varyings, work))
    }

    pub(super) fn between(varyings: &[Varying], work: &Work) -> Self {
        let mut columns = FxHashMap::default();
        for (resource, it) in work.resources.iter().enumerate() {
            let Some(port) = it.port else { continue };
            let (is_output, scalar) = (matches!(it.role, Role::Output(_)), port.scalar);
            for index in 0..port.width {
                let offset = index as usize * usize::from(scalar.bits / 8);
                let cell = Cell { resource, offset, stride: port.row_bytes(), scalar };
                columns.insert((is_output, port.rate, port.address(index)), cell);
            }
        }
        let column = |is_output, rate, address| columns.get(&(is_output, rate, address)).copied();
        let wire = |&Varying { is_output, rate, ref pieces, ref variable, .. }: &Varying| {
            let ports = pieces.iter().map(|piece| piece.port);
            let scalars = ports.flat_map(|port| (0..port.width).map(move |index| (port, index)));
            let cells = scalars.map(|(port, index)| {
                column(is_output, rate, port.address(index))
                    .filter(|cell| cell.scalar.bits == port.scalar.bits)
            });
            (variable.id, Wire { is_output, rate, cells: cells.collect() })
        };
        let own = |attribute, index| column(true, Rate::Invocation, (attribute, index));
        let count = |index| own(Attribute::Counts, index);
        Self {
            wires: varyings.iter().map(wire).collect(),
            emitted: own(Attribute::Emitted, 0),
            counts: count(0).and_then(|first| Some([first, count(1)?, count(2)?])),
        }
    }

    /// `None` for a render target, and for a built-in input that follows from the launch.
    pub fn get(&self, variable: Id) -> Option<&Wire> {
        self.wires.get(&variable)
    }
}
