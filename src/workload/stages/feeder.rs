//! A vertex stage for a fragment shader: one triangle over the whole target, with an output of
//! the same type for each of the shader's inputs.

use super::assembler::Assembler;
use crate::ir::spirv::{BuiltIn, ExecutionModel, Op, StorageClass};
use crate::ir::{Globals, Id, Module, Words, words};
use crate::workload::data::{Item, Kind, Scalar};
use crate::workload::error::Result;
use crate::workload::reflect::Varying;
use crate::workload::wiring::Wiring;

const FLOAT: Scalar = Scalar { kind: Kind::Float, bits: 32 };
/// The x, y, z and w of the three corners.
const POSITIONS: [[f64; 3]; 4] =
    [[-1.0, 3.0, -1.0], [-1.0, -1.0, 3.0], [0.25, 0.75, 0.5], [1.0; 3]];

pub fn feeder(
    globals: &Globals,
    inputs: &[Varying],
    wiring: &Wiring,
    items: &[Item],
) -> Result<Module> {
    let empty = Module::empty(3);
    let mut assembler = Assembler::new(&empty, globals);
    let (uint, float) = (assembler.scalar(Scalar::WORD), assembler.scalar(FLOAT));
    let index = assembler.built_in(StorageClass::Input, uint, BuiltIn::VertexIndex);
    let index = assembler.compute(Op::Load, uint, &words![index]);
    let is_corner = [1, 2].map(|corner| {
        let (boolean, corner) =
            (assembler.editor.intern(Op::TypeBool, None, &[]), assembler.editor.uint(corner));
        assembler.compute(Op::IEqual, boolean, &words![index, corner])
    });
    let vector = assembler.editor.intern(Op::TypeVector, None, &words![float, 4]);
    let position = assembler.built_in(StorageClass::Output, vector, BuiltIn::Position);
    let parts = POSITIONS
        .map(|it| choose(&mut assembler, is_corner, FLOAT, it.map(|it| FLOAT.nearest(it))));
    let value = assembler.compute(Op::CompositeConstruct, vector, parts.as_words());
    assembler.store(position, value);
    for input in inputs {
        let output = assembler.counterpart(input);
        let cells = wiring.get(input.variable.id).into_iter().flat_map(|wire| &wire.cells);
        for ((path, scalar), cell) in assembler.leaves(input).into_iter().zip(cells) {
            let at = |row| cell.map_or(0, |it| scalar.load(&items[it.resource].bytes, it.bit(row)));
            let value = choose(&mut assembler, is_corner, scalar, [0, 1, 2].map(at));
            let (type_id, indices) = (assembler.scalar(scalar), assembler.indices(&path));
            let pointer = assembler.pointer(StorageClass::Output, output, &indices, type_id);
            assembler.store(pointer, value);
        }
    }
    assembler.end_entry_point(ExecutionModel::Vertex);
    assembler.finish()
}

/// The value of the corner that is running. A narrow type can be converted to, but has no constants.
fn choose(assembler: &mut Assembler<'_>, is_corner: [Id; 2], scalar: Scalar, raw: [u64; 3]) -> Id {
    let wide = Scalar { bits: scalar.bits.max(32), ..scalar };
    let type_id = assembler.scalar(wide);
    let [mut value, others @ ..] = raw.map(|raw| {
        let raw = if wide == scalar { raw } else { wide.nearest(scalar.to_float(raw)) };
        let words = [raw as u32, (raw >> 32) as u32];
        assembler.editor.intern(Op::Constant, Some(type_id), &words[..usize::from(wide.bits / 32)])
    });
    for (condition, other) in is_corner.into_iter().zip(others) {
        value = assembler.compute(Op::Select, type_id, &words![condition, other, value]);
    }
    if wide == scalar {
        return value;
    }
    let narrow = assembler.scalar(scalar);
    assembler.compute(
        if scalar.is_integer() { Op::SConvert } else { Op::FConvert },
        narrow,
        &words![value],
    )
}
