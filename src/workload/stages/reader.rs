//! Code that stores a vertex shader's outputs in a buffer of words, a row for each vertex.
//!
//! The rasteriser would clip and round a position, and transform feedback needs decorations in the
//! module. A geometry stage sees the outputs as they are, and leaves the module alone.

use super::assembler::Assembler;
use crate::ir::spirv::{
    BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass,
};
use crate::ir::{Id, Module, words};
use crate::workload::data::{Attribute, Kind, Scalar};
use crate::workload::error::Result;
use crate::workload::reflect::{Interface, Variable, Varying};
use crate::workload::wiring::{Cell, Wiring};
use crate::workload::work::Work;

pub struct Reader {
    pub module: Module,
    /// Whether the module is a geometry stage, or else the vertex shader with more code.
    pub is_geometry: bool,
    /// What a row holds, in order.
    cells: Vec<Cell>,
}

fn words(scalar: Scalar) -> usize {
    usize::from(scalar.bits).div_ceil(32)
}

/// The capability with which a geometry stage reads an output; `None` if it cannot.
fn capability(attribute: Attribute) -> Option<Capability> {
    let Attribute::BuiltIn { built_in } = attribute else { return Some(Capability::Geometry) };
    match BuiltIn::from_u32(built_in)? {
        BuiltIn::Position => Some(Capability::Geometry),
        BuiltIn::PointSize => Some(Capability::GeometryPointSize),
        BuiltIn::ClipDistance => Some(Capability::ClipDistance),
        BuiltIn::CullDistance => Some(Capability::CullDistance),
        _ => None,
    }
}

impl Reader {
    /// The buffer is at `binding` of set 0. Without `may_use_geometry`, or for an output that such a
    /// stage cannot read, the module gains an entry point that calls its own and then stores.
    pub fn new(module: &Module, work: &Work, binding: u32, may_use_geometry: bool) -> Result<Self> {
        let interface = Interface::read(module, Some(&work.entry_point))?;
        let wiring = Wiring::between(&interface.varyings, work);
        let outputs: Vec<_> = interface.varyings.iter().filter(|it| it.is_output).collect();
        let pieces = outputs.iter().flat_map(|it| &it.pieces).filter(|it| it.is_needed);
        let capabilities: Option<Vec<_>> = pieces.map(|it| capability(it.port.attribute)).collect();
        let (empty, globals) = (Module::empty(3), &*module.globals);
        let capabilities = if may_use_geometry { capabilities } else { None };
        let is_geometry = capabilities.is_some();
        let mut assembler = Assembler::new(if is_geometry { &empty } else { module }, globals);
        let row = if is_geometry {
            primitive_index(&mut assembler)
        } else {
            vertex_index(&mut assembler, &interface)
        };
        let mut values = Vec::new();
        for output in outputs {
            values.extend(load(&mut assembler, output, &wiring, is_geometry));
        }
        store(&mut assembler, binding, row, &values);
        match capabilities {
            Some(capabilities) => end_geometry(&mut assembler, capabilities),
            None => take_over(&mut assembler, &interface),
        }
        let cells = values.into_iter().map(|(cell, _)| cell).collect();
        Ok(Self { module: assembler.finish()?, is_geometry, cells })
    }

    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    pub fn row_bytes(&self) -> usize {
        self.cells.iter().map(|cell| words(cell.scalar) * 4).sum::<usize>().max(4)
    }

    /// Moves the rows into the outputs' tables, within all the resources' bytes.
    pub fn unpack(&self, rows: &[u8], work: &Work, memory: &mut [u8]) {
        for (row, bytes) in rows.chunks(self.row_bytes()).enumerate() {
            let mut bit = 0;
            for cell in &self.cells {
                let wide = Scalar { bits: cell.scalar.bits.max(32), ..cell.scalar };
                let mut raw = wide.load(bytes, bit);
                if wide != cell.scalar && !wide.is_integer() {
                    raw = cell.scalar.nearest(wide.to_float(raw));
                }
                cell.scalar.store(
                    &mut memory[work.resources[cell.resource].bytes.clone()],
                    cell.bit(row),
                    raw,
                );
                bit += u64::from(wide.bits);
            }
        }
    }
}

fn primitive_index(assembler: &mut Assembler<'_>) -> Id {
    let uint = assembler.scalar(Scalar::WORD);
    let variable = assembler.built_in(StorageClass::Input, uint, BuiltIn::PrimitiveId);
    assembler.compute(Op::Load, uint, &words![variable])
}

/// Also calls the shader.
fn vertex_index(assembler: &mut Assembler<'_>, interface: &Interface) -> Id {
    let (globals, uint, void) =
        (assembler.editor.globals, assembler.scalar(Scalar::WORD), assembler.void());
    assembler.compute(Op::FunctionCall, void, &words![interface.entry.function]);
    // An entry point may have each built-in only once.
    let own = Variable::all(globals).find(|it| {
        it.built_in(globals) == Some(BuiltIn::VertexIndex as u32)
            && interface.entry.interface.contains(&it.id)
    });
    let (variable, type_id) = match own {
        Some(own) => (own.id, own.type_id),
        None => (assembler.built_in(StorageClass::Input, uint, BuiltIn::VertexIndex), uint),
    };
    assembler.compute(Op::Load, type_id, &words![variable])
}

/// Each scalar that has a cell, as its words.
fn load(
    assembler: &mut Assembler<'_>,
    output: &Varying,
    wiring: &Wiring,
    is_geometry: bool,
) -> Vec<(Cell, Vec<Id>)> {
    let (class, variable, vertex): (_, _, &[u32]) = if is_geometry {
        (StorageClass::Input, assembler.counterpart(output), &[0])
    } else {
        (StorageClass::Output, output.variable.id, &[])
    };
    let is_needed = output.pieces.iter().flat_map(|it| vec![it.is_needed; it.port.width as usize]);
    let cells = wiring.get(output.variable.id).into_iter().flat_map(|wire| &wire.cells);
    let cells = cells.zip(is_needed).map(|(cell, is_needed)| if is_needed { *cell } else { None });
    let leaves = assembler.leaves(output).into_iter().zip(cells);
    let loaded = leaves.filter_map(|((path, scalar), cell)| {
        let cell = cell?;
        let (type_id, indices) =
            (assembler.scalar(scalar), assembler.indices(&[vertex, &path].concat()));
        let pointer = assembler.pointer(class, variable, &indices, type_id);
        let value = assembler.compute(Op::Load, type_id, &words![pointer]);
        Some((cell, into_words(assembler, value, scalar)))
    });
    loaded.collect()
}

fn into_words(assembler: &mut Assembler<'_>, value: Id, scalar: Scalar) -> Vec<Id> {
    let uint = assembler.scalar(Scalar::WORD);
    match (scalar.kind, scalar.bits) {
        (_, 64) => {
            let pair = assembler.editor.intern(Op::TypeVector, None, &words![uint, 2]);
            let pair = assembler.compute(Op::Bitcast, pair, &words![value]);
            [0, 1]
                .map(|half| assembler.compute(Op::CompositeExtract, uint, &words![pair, half]))
                .into()
        }
        (Kind::Unsigned, 32) => vec![value],
        (_, 32) => vec![assembler.compute(Op::Bitcast, uint, &words![value])],
        (Kind::Float, _) => {
            let float = assembler.scalar(Scalar { bits: 32, ..scalar });
            let wide = assembler.compute(Op::FConvert, float, &words![value]);
            vec![assembler.compute(Op::Bitcast, uint, &words![wide])]
        }
        _ => vec![assembler.compute(Op::UConvert, uint, &words![value])],
    }
}

fn store(assembler: &mut Assembler<'_>, binding: u32, row: Id, values: &[(Cell, Vec<Id>)]) {
    let (class, kind) = match assembler.editor.input.version() {
        (1, 0..=2) => (StorageClass::Uniform, Decoration::BufferBlock),
        _ => (StorageClass::StorageBuffer, Decoration::Block),
    };
    let uint = assembler.scalar(Scalar::WORD);
    let array = assembler.editor.intern(Op::TypeRuntimeArray, None, &words![uint]);
    let block = assembler.editor.intern(Op::TypeStruct, None, &words![array]);
    let buffer = assembler.variable(class, block);
    assembler.declare(Op::Decorate, &words![array, Decoration::ArrayStride as u32, 4]);
    assembler.declare(Op::MemberDecorate, &words![block, 0, Decoration::Offset as u32, 0]);
    assembler.declare(Op::Decorate, &words![block, kind as u32]);
    assembler.declare(Op::Decorate, &words![buffer, Decoration::DescriptorSet as u32, 0]);
    assembler.declare(Op::Decorate, &words![buffer, Decoration::Binding as u32, binding]);
    let words: Vec<Id> = values.iter().flat_map(|(_, words)| words).copied().collect();
    let (length, member) = (assembler.editor.uint(words.len() as u32), assembler.editor.uint(0));
    let start = assembler.compute(Op::IMul, uint, &words![row, length]);
    for (offset, word) in (0..).zip(words) {
        let offset = assembler.editor.uint(offset);
        let index = assembler.compute(Op::IAdd, uint, &words![start, offset]);
        let pointer = assembler.pointer(class, buffer, &[member, index], uint);
        assembler.store(pointer, word);
    }
}

fn end_geometry(assembler: &mut Assembler<'_>, capabilities: Vec<Capability>) {
    use ExecutionMode::*;
    [Capability::Geometry].into_iter().chain(capabilities).for_each(|it| assembler.require(it));
    let main = assembler.end_entry_point(ExecutionModel::Geometry);
    for (mode, count) in [
        (InputPoints, None),
        (Invocations, Some(1)),
        (OutputLineStrip, None),
        (OutputVertices, Some(2)),
    ] {
        assembler.declare(Op::ExecutionMode, &words![main, mode as u32, count]);
    }
}

/// Makes the new function the entry point. An entry point's function may not be called, so the old
/// one stops being any.
fn take_over(assembler: &mut Assembler<'_>, interface: &Interface) {
    let (old, new) = (interface.entry.function.word(), assembler.end_function().word());
    for (position, instruction) in assembler.editor.globals.instructions().iter().enumerate() {
        let mut words = instruction.words().to_vec();
        match (instruction.op(), &mut words[..]) {
            (Op::ExecutionMode | Op::ExecutionModeId, [function, ..]) if *function == old => {
                *function = new
            }
            (Op::EntryPoint, [_, function, ..]) if *function == old => {
                *function = new;
                words.extend(assembler.interface.iter().map(|id| id.word()));
            }
            _ => continue,
        }
        assembler.editor.set_global(position, vec![instruction.with_words(&words)]);
    }
}
