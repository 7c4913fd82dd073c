//! Two stages that copy a buffer of four words a pixel to a render target.

use super::assembler::Assembler;
use super::feeder::feeder;
use crate::ir::spirv::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, Op, StorageClass};
use crate::ir::{Module, words};
use crate::workload::data::{Image, Kind, Scalar};
use crate::workload::error::Result;
use crate::workload::wiring::Wiring;

/// The vertex stage and the fragment stage. The buffer is at set 0, binding 0.
pub fn painter(target: &Image) -> Result<[Module; 2]> {
    let empty = Module::empty(3);
    let mut assembler = Assembler::new(&empty, &empty.globals);
    let kind = if target.format.kind.is_integer() { target.format.kind } else { Kind::Float };
    let [words, floats, colour] = [Kind::Unsigned, Kind::Float, kind].map(|kind| {
        let scalar = assembler.scalar(Scalar { kind, bits: 32 });
        assembler.editor.intern(Op::TypeVector, None, &words![scalar, 4])
    });
    let (word, array) = (
        assembler.scalar(Scalar::WORD),
        assembler.editor.intern(Op::TypeRuntimeArray, None, &words![words]),
    );
    let block = assembler.editor.intern(Op::TypeStruct, None, &words![array]);
    let buffer = assembler.variable(StorageClass::StorageBuffer, block);
    let output = assembler.variable(StorageClass::Output, colour);
    for (id, decoration, value) in [
        (array, Decoration::ArrayStride, Some(16)),
        (block, Decoration::Block, None),
        (buffer, Decoration::DescriptorSet, Some(0)),
        (buffer, Decoration::Binding, Some(0)),
        (output, Decoration::Location, Some(0)),
    ] {
        assembler.declare(Op::Decorate, &words![id, decoration as u32, value]);
    }
    assembler.declare(Op::MemberDecorate, &words![block, 0, Decoration::Offset as u32, 0]);
    assembler.declare(Op::MemberDecorate, &words![block, 0, Decoration::NonWritable as u32]);

    let position = assembler.built_in(StorageClass::Input, floats, BuiltIn::FragCoord);
    let position = assembler.compute(Op::Load, floats, &words![position]);
    let pixel = assembler.compute(Op::ConvertFToU, words, &words![position]);
    let [x, y] =
        [0, 1].map(|axis| assembler.compute(Op::CompositeExtract, word, &words![pixel, axis]));
    let [zero, width] = [0, target.size[0]].map(|it| assembler.editor.uint(it));
    let row = assembler.compute(Op::IMul, word, &words![y, width]);
    let index = assembler.compute(Op::IAdd, word, &words![row, x]);
    let texel = assembler.pointer(StorageClass::StorageBuffer, buffer, &[zero, index], words);
    let texel = assembler.compute(Op::Load, words, &words![texel]);
    let value = if colour == words {
        texel
    } else {
        assembler.compute(Op::Bitcast, colour, &words![texel])
    };
    assembler.store(output, value);
    let main = assembler.end_entry_point(ExecutionModel::Fragment);
    assembler.declare(Op::ExecutionMode, &words![main, ExecutionMode::OriginUpperLeft as u32]);
    Ok([feeder(&empty.globals, &[], &Wiring::default(), &[])?, assembler.finish()?])
}
