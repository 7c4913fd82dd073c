//! The descriptors that an entry point uses.

use serde::{Deserialize, Serialize};

use super::usage::Usage;
use super::{NESTING_LIMIT, Variable, array_type, scalar_type, stated_size};
use crate::ir::spirv::{Decoration, Dim, Op, StorageClass};
use crate::ir::{Globals, Id};
use crate::workload::data::{Compare, Filter, Format, Image, Sampler, Scalar, View};
use crate::workload::error::{Result, refused};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub enum Descriptor {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    InputAttachment { index: u32 },
    AccelerationStructure,
}

impl Descriptor {
    pub fn is_storage(self) -> bool {
        matches!(self, Self::StorageBuffer | Self::StorageImage | Self::StorageTexelBuffer)
    }

    /// Whether a shader that asks for `wanted` can be given this.
    pub fn serves(self, wanted: Self) -> bool {
        self == wanted
            || self == Self::CombinedImageSampler
                && matches!(wanted, Self::Sampler | Self::SampledImage)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub enum Sampling {
    Linear,
    Nearest,
    Compare,
}

impl Sampling {
    pub fn sampler(self) -> Sampler {
        match self {
            Self::Linear => Sampler::repeating(Filter::Linear, None),
            Self::Nearest => Sampler::repeating(Filter::Nearest, None),
            Self::Compare => Sampler::repeating(Filter::Nearest, Some(Compare::LessOrEqual)),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    /// Several can share a binding. One that is written comes first; its type has no array.
    pub variables: Vec<Variable>,
    pub descriptor: Descriptor,
    pub is_array: bool,
    /// `None` for an array that the module leaves open.
    pub count: Option<u32>,
    /// With its size still to be chosen.
    pub image: Option<Image>,
    /// Whether it is a storage image or texel buffer whose type states a format.
    pub has_fixed_format: bool,
    pub sampling: Sampling,
    pub written: bool,
    /// Whether the code tells its mip levels apart.
    pub is_leveled: bool,
}

impl Binding {
    pub(super) fn read(globals: &Globals, usage: &Usage, mut variable: Variable) -> Result<Self> {
        let (id, name) = (variable.id, variable.name());
        let (Some(set), Some(binding)) = (variable.set, variable.binding) else {
            return Err(refused(format!("`{name}` has no DescriptorSet and Binding")));
        };
        let (mut count, mut is_array) = (Some(1u32), false);
        for _ in 0..NESTING_LIMIT {
            let Some(array) = array_type(globals, variable.type_id) else { break };
            let length = array.ids().get(1).map(|&id| stated_size(globals, id)).transpose()?;
            let length = length.map(|length| u32::try_from(length).unwrap_or(u32::MAX).max(1));
            count = count.zip(length).map(|(count, length)| count.saturating_mul(length));
            (variable.type_id, is_array) = (array.id(0), true);
        }
        let compared = usage.compared.contains(&id);
        let (descriptor, image) = classify(globals, &variable, compared).ok_or_else(|| {
            let kind = globals.op_of(variable.type_id);
            refused(format!("the runner cannot make up `{name}`, an Op{kind:?}"))
        })?;
        let is_integer = |image: Image| image.format.kind.is_integer();
        // An image alone says nothing of a sampler that shares its binding.
        let sampling = if compared && descriptor != Descriptor::SampledImage {
            Sampling::Compare
        } else if usage.unfiltered.contains(&id) || image.is_some_and(is_integer) {
            Sampling::Nearest
        } else {
            Sampling::Linear
        };
        let written = descriptor.is_storage() && usage.written.contains(&id);
        let is_leveled = !descriptor.is_storage() && usage.leveled.contains(&id);
        let image_type = globals.definition(variable.type_id).filter(|it| it.is(Op::TypeImage));
        let stated = image_type.and_then(|it| Format::declared(it.arg(6)));
        let has_fixed_format = descriptor.is_storage() && stated.is_some();
        let variables = vec![variable];
        Ok(Self {
            set,
            binding,
            variables,
            descriptor,
            is_array,
            count,
            image,
            has_fixed_format,
            sampling,
            written,
            is_leveled,
        })
    }

    /// Takes in another variable of the same binding.
    pub(super) fn merge(&mut self, other: Self) -> Result<()> {
        let combined = Descriptor::CombinedImageSampler;
        let shared = [self.descriptor, combined]
            .into_iter()
            .find(|shared| shared.serves(self.descriptor) && shared.serves(other.descriptor));
        let same_image = self.image.zip(other.image).is_none_or(|(one, other)| one == other);
        let fitting = if same_image { shared } else { None };
        self.descriptor = fitting.ok_or_else(|| {
            refused(format!(
                "`{}` and `{}` share set {} binding {}, and no one descriptor fits both; give HLSL's \
                 registers shifts, such as dxc's -fvk-t-shift",
                self.name(),
                other.name(),
                self.set,
                self.binding
            ))
        })?;
        self.count = self.count.zip(other.count).map(|(one, other)| one.max(other));
        self.is_array |= other.is_array;
        self.image = self.image.or(other.image);
        self.sampling = self.sampling.max(other.sampling);
        let position = if other.written && !self.written { 0 } else { self.variables.len() };
        self.variables.splice(position..position, other.variables);
        self.has_fixed_format |= other.has_fixed_format;
        self.written |= other.written;
        self.is_leveled |= other.is_leveled;
        Ok(())
    }

    pub fn name(&self) -> String {
        self.variables.first().map(Variable::name).unwrap_or_default()
    }
}

fn classify(
    globals: &Globals,
    variable: &Variable,
    compared: bool,
) -> Option<(Descriptor, Option<Image>)> {
    let definition = globals.definition(variable.type_id)?;
    let is_storage = variable.class == StorageClass::StorageBuffer
        || globals.decoration(variable.type_id, Decoration::BufferBlock).is_some();
    let image_type = match definition.op() {
        Op::TypeStruct | Op::TypeBufferEXT if is_storage => {
            return Some((Descriptor::StorageBuffer, None));
        }
        Op::TypeStruct | Op::TypeBufferEXT if variable.class == StorageClass::Uniform => {
            return Some((Descriptor::UniformBuffer, None));
        }
        Op::TypeSampler => return Some((Descriptor::Sampler, None)),
        Op::TypeAccelerationStructureKHR => return Some((Descriptor::AccelerationStructure, None)),
        Op::TypeSampledImage => globals.definition(definition.id(0))?,
        Op::TypeImage => definition,
        _ => return None,
    };
    let &[texel_type, dim, _, arrayed, multisampled, sampled, format, ..] = image_type.args()
    else {
        return None;
    };
    let dim = Dim::from_u32(dim)?;
    let descriptor = match (dim, sampled) {
        (Dim::DimSubpassData, _) => {
            let index = globals.decoration(variable.id, Decoration::InputAttachmentIndex)?;
            Descriptor::InputAttachment { index: *index.first()? }
        }
        (Dim::DimBuffer, 2) => Descriptor::StorageTexelBuffer,
        (Dim::DimBuffer, _) => Descriptor::UniformTexelBuffer,
        (_, 2) => Descriptor::StorageImage,
        _ if definition.is(Op::TypeSampledImage) => Descriptor::CombinedImageSampler,
        _ => Descriptor::SampledImage,
    };
    let view = match dim {
        Dim::Dim1D => View::Line,
        Dim::Dim2D | Dim::DimSubpassData => View::Plane,
        Dim::Dim3D => View::Volume,
        Dim::DimCube => View::Cube,
        Dim::DimBuffer => View::Buffer,
        _ => return None,
    };
    let texel = scalar_type(globals, Id(texel_type))?;
    let format = match Format::declared(format) {
        _ if compared => Format::DEPTH,
        Some(declared) if descriptor.is_storage() || texel.is_integer() || view == View::Buffer => {
            declared
        }
        // Every device can filter halves, and does so more finely than it filters bytes.
        _ if !descriptor.is_storage() && !texel.is_integer() => {
            Format::holding(Scalar { bits: 16, ..texel })?
        }
        _ => Format::holding(texel)?,
    };
    let (arrayed, multisampled) = (arrayed != 0, multisampled != 0);
    let image = Image {
        format,
        view,
        arrayed,
        multisampled,
        sample_shift: 0,
        size: [1; 3],
        levels: 1,
        channels: 0b1111,
    };
    Some((descriptor, Some(image)))
}
