//! Image instructions.

use super::pointer::Space;
use super::shape::TypeShape;
use super::{Lowering, Result, malformed, refuse};
use crate::interpreter::arithmetic::{IntegerOp, Operation, Precision};
use crate::interpreter::program::{Action, Detail, ImageOp, Lookup, Register, Registers};
use crate::interpreter::value::{Domain, Reason, Value};
use crate::ir::spirv::{Dim, ImageOperands, Op, StorageClass};
use crate::ir::{Id, Instruction};
use crate::workload::SAMPLES;

/// The optional operands.
#[derive(Default)]
struct Extras {
    bias: Option<Id>,
    level: Option<Id>,
    gradients: [Option<Id>; 2],
    least_level: Option<Id>,
    offset: Option<Id>,
    offsets: Option<Id>,
    sample: Option<Id>,
}

impl Extras {
    /// `words` start with the mask.
    fn read(words: &[u32]) -> Self {
        let mask = ImageOperands::from_bits_retain(words.first().copied().unwrap_or(0));
        let mut ids = words.iter().copied().skip(1).map(Id);
        let mut take = |flag| mask.contains(flag).then(|| ids.next()).flatten();
        let bias = take(ImageOperands::BIAS);
        let level = take(ImageOperands::LOD);
        let gradients = [(); 2].map(|()| take(ImageOperands::GRAD));
        let offset = take(ImageOperands::CONST_OFFSET).or(take(ImageOperands::OFFSET));
        let offsets = take(ImageOperands::CONST_OFFSETS);
        let sample = take(ImageOperands::SAMPLE);
        let least_level = take(ImageOperands::MIN_LOD);
        for skipped in [ImageOperands::MAKE_TEXEL_AVAILABLE, ImageOperands::MAKE_TEXEL_VISIBLE] {
            take(skipped);
        }
        Self {
            bias,
            level,
            gradients,
            least_level,
            offset,
            offsets: offsets.or(take(ImageOperands::OFFSETS)),
            sample,
        }
    }
}

/// The instruction that a sparse one is a form of.
fn without_sparse(op: Op) -> Option<Op> {
    let distance = Op::ImageSparseSampleImplicitLod as u32 - Op::ImageSampleImplicitLod as u32;
    match op {
        Op::ImageSparseRead => Some(Op::ImageRead),
        _ if (Op::ImageSparseSampleImplicitLod as u32..=Op::ImageSparseDrefGather as u32)
            .contains(&(op as u32)) =>
        {
            Op::from_u32(op as u32 - distance)
        }
        _ => None,
    }
}

impl Lowering<'_> {
    pub(super) fn image(&mut self, instruction: &Instruction) -> Result<()> {
        let first = instruction.id(0);
        let results: Registers = match instruction.op() {
            Op::SampledImage => [self.value(first)?, self.value(instruction.id(1))?]
                .iter()
                .filter_map(|it| it.last().copied())
                .collect(),
            Op::Image => {
                self.inherit_roots(instruction, first);
                self.sized(first, 2)?[..1].into()
            }
            Op::ImageWrite => return self.write_texel(instruction),
            Op::ImageTexelPointer | Op::UntypedImageTexelPointerEXT => {
                let skipped = usize::from(instruction.is(Op::UntypedImageTexelPointerEXT));
                let first = instruction.id(skipped);
                let pointer = self.pointer(first)?;
                let image = self.bind(pointer, self.non_uniform.contains(&first));
                let extras =
                    Extras { sample: Some(instruction.id(skipped + 2)), ..Extras::default() };
                let operands = self.texel_operands(image, instruction.id(skipped + 1), &extras)?;
                self.inherit_roots(instruction, first);
                self.emit(Action::Image(ImageOp::Pointer), 1, &operands)
            }
            // Every texel of a run is resident.
            Op::ImageSparseTexelsResident => [self.bits(1)][..].into(),
            Op::ImageQuerySize
            | Op::ImageQuerySizeLod
            | Op::ImageQueryLevels
            | Op::ImageQuerySamples => self.query(instruction)?,
            _ => self.texels(instruction)?,
        };
        self.define(instruction, &results)
    }

    /// The declaration of the image type of an image or a sampled image.
    fn image_type(&self, id: Id) -> Result<&Instruction> {
        let own = self.globals.definition(self.type_of_value(id)?);
        let own = own.and_then(|it| {
            if it.is(Op::TypeSampledImage) { self.globals.definition(it.id(0)) } else { Some(it) }
        });
        own.filter(|it| it.is(Op::TypeImage)).ok_or_else(|| malformed("it needs an image"))
    }

    /// A value's scalars as 32-bit ones, with zeros added up to `count`.
    fn padded(&mut self, id: Option<Id>, count: usize) -> Result<Registers> {
        let mut registers = Registers::new();
        if let Some(id) = id {
            let type_id = self.type_of_value(id)?;
            for (&register, domain) in
                self.value(id)?.iter().zip(self.domains(type_id)?).take(count)
            {
                registers.push(self.convert_channel(register, domain, 32, true));
            }
        }
        registers.resize(count, self.bits(0));
        Ok(registers)
    }

    fn convert_channel(
        &mut self,
        register: Register,
        from: Domain,
        to: u8,
        signed: bool,
    ) -> Register {
        match from {
            Domain::Float(from) if from != to => {
                self.compute(Operation::FloatToFloat { from, to: Precision::of(to) }, &[register])
            }
            _ => self.resize(register, from.width(), to, signed),
        }
    }

    fn texel_operands(
        &mut self,
        image: Register,
        coordinate: Id,
        extras: &Extras,
    ) -> Result<Registers> {
        let mut operands = self.padded(Some(coordinate), 3)?;
        if extras.offset.is_some() {
            let offset = self.padded(extras.offset, 3)?;
            operands =
                self.componentwise(&[operands, offset], |it, x| it.integer(IntegerOp::Add, 32, x))?;
        }
        operands.insert(0, image);
        operands.extend(self.padded(extras.level, 1)?);
        operands.extend(self.padded(extras.sample, 1)?);
        Ok(operands)
    }

    fn write_texel(&mut self, instruction: &Instruction) -> Result<()> {
        let (image, texel) = (self.scalar(instruction.id(0))?, instruction.id(2));
        let mut operands =
            self.texel_operands(image, instruction.id(1), &Extras::read(instruction.args_from(3)))?;
        let (domain, signed) = self.component(self.type_of_value(texel)?)?;
        let width = channel_width(domain);
        for &channel in self.value(texel)?.iter().take(4) {
            operands.push(self.convert_channel(channel, domain, width, signed));
        }
        operands.resize(10, self.constant(Value::because(0, Reason::UndefinedValue, self.site)));
        self.note_write(instruction.id(0), StorageClass::Image, Space::Cells);
        self.push(Action::Image(ImageOp::Write { width }), &[], &operands);
        Ok(())
    }

    fn texels(&mut self, instruction: &Instruction) -> Result<Registers> {
        let sparse = without_sparse(instruction.op());
        let op = sparse.unwrap_or(instruction.op());
        let type_id = match self.shape(instruction.type_id())? {
            TypeShape::Struct(members) if sparse.is_some() && members.len() == 2 => {
                members[1].type_id
            }
            _ => instruction.type_id(),
        };
        let ((domain, signed), count) = (self.component(type_id)?, self.scalars(type_id)?);
        let width = channel_width(domain);
        let channels = match op {
            Op::ImageFetch | Op::ImageRead => {
                let image = self.scalar(instruction.id(0))?;
                let is_attachment =
                    self.image_type(instruction.id(0))?.arg(1) == Dim::DimSubpassData as u32;
                let operands = self.texel_operands(
                    image,
                    instruction.id(1),
                    &Extras::read(instruction.args_from(2)),
                )?;
                self.emit(Action::Image(ImageOp::Read { width, is_attachment }), 4, &operands)
            }
            Op::ImageQueryFormat | Op::ImageQueryOrder => return Err(refuse(instruction.name())),
            _ => self.sample(instruction, op)?,
        };
        let own =
            if let Domain::Float(_) = domain { Domain::Float(32) } else { Domain::Integer(width) };
        let channels = channels.into_iter().take(count);
        let mut results: Registers =
            channels.map(|it| self.convert_channel(it, own, domain.width(), signed)).collect();
        if sparse.is_some() {
            results.insert(0, self.constant(Value::because(0, Reason::DeviceChoice, self.site)));
        }
        Ok(results)
    }

    fn sample(&mut self, instruction: &Instruction, op: Op) -> Result<Registers> {
        use Op::*;
        let projects = (ImageSampleProjImplicitLod as u32..=ImageSampleProjDrefExplicitLod as u32)
            .contains(&(op as u32));
        let compares = matches!(
            op,
            ImageSampleDrefImplicitLod
                | ImageSampleDrefExplicitLod
                | ImageSampleProjDrefImplicitLod
                | ImageSampleProjDrefExplicitLod
                | ImageDrefGather
        );
        let gather = match op {
            ImageGather => Some(self.literal(instruction.id(2))?.min(3) as u8),
            ImageDrefGather => Some(0),
            _ => None,
        };
        let extras =
            Extras::read(instruction.args_from(2 + usize::from(compares || gather.is_some())));
        let mut place = self.padded(Some(instruction.id(1)), 4)?;
        place.extend(self.padded(compares.then(|| instruction.id(2)), 1)?);
        if projects {
            let dimensions = (self.image_type(instruction.id(0))?.arg(1) as usize + 1).min(3);
            self.precision = Precision::of(32);
            for position in (0..dimensions).chain(compares.then_some(4)) {
                place[position] = self.divide(place[position], place[dimensions]);
            }
        }
        let handles = self.sized(instruction.id(0), 2)?;
        let detail = match (extras.level, extras.gradients[0]) {
            (Some(_), _) => Detail::Stated,
            (_, Some(_)) => Detail::Gradients,
            _ => Detail::Implicit,
        };
        let (only_asks, is_accurate) = (op == ImageQueryLod, self.modes.agreed.filtering);
        let action = Action::Image(ImageOp::Sample(Lookup {
            detail,
            only_asks,
            gather,
            compares,
            is_accurate,
        }));
        let mut levels = self.padded(extras.level.or(extras.bias), 1)?;
        levels.extend(self.padded(extras.least_level, 1)?);
        for gradient in extras.gradients {
            levels.extend(self.padded(gradient, 3)?);
        }
        let Some(offsets) = extras.offsets else {
            let offset = self.padded(extras.offset, 3)?;
            return Ok(self.emit(action, 4, &[&handles, &place[..], &offset, &levels].concat()));
        };
        // Each offset gives the texel that a gather returns last.
        let (offsets, zero) = (self.padded(Some(offsets), 8)?, self.bits(0));
        let gathered = offsets.chunks(2).map(|offset| {
            self.emit(action.clone(), 4, &[&handles, &place[..], offset, &[zero], &levels].concat())
                [3]
        });
        Ok(gathered.collect())
    }

    fn query(&mut self, instruction: &Instruction) -> Result<Registers> {
        let type_id = instruction.type_id();
        let (width, count) = (self.component(type_id)?.0.width(), self.scalars(type_id)?);
        Ok(match instruction.op() {
            Op::ImageQueryLevels => {
                let image = self.scalar(instruction.id(0))?;
                let levels = self.emit_one(Action::Image(ImageOp::Levels), &[image]);
                [self.resize(levels, 32, width, false)][..].into()
            }
            Op::ImageQuerySamples => [self.bits(SAMPLES.into())][..].into(),
            _ => {
                let mut operands = self.padded(instruction.ids().get(1).copied(), 1)?;
                operands.insert(0, self.scalar(instruction.id(0))?);
                let sizes = self.emit(Action::Image(ImageOp::Size), 3, &operands);
                sizes.into_iter().take(count).map(|it| self.resize(it, 32, width, false)).collect()
            }
        })
    }
}

/// The width in which the machine takes and gives the channels of a type.
fn channel_width(domain: Domain) -> u8 {
    if domain == Domain::Integer(64) { 64 } else { 32 }
}
