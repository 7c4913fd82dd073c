//! A run's buffers, images and samplers, as Amber declares and binds them.

use crate::workload::{Descriptor, Image, Item, Kind, Resource, Sampling, Scalar, Slot, View};

pub const FLOAT: Scalar = Scalar { kind: Kind::Float, bits: 32 };
const VALUES_PER_LINE: usize = 8;

pub fn name(resource: usize) -> String {
    format!("data{resource}")
}

/// Amber reads a number as a float only if it has a point.
pub fn float(value: f64) -> String {
    let short = value as f32;
    let text = if f64::from(short) == value { format!("{short}") } else { format!("{value}") };
    if text.contains('.') { text } else { text + ".0" }
}

/// A scalar as a script spells it. Normalised ones go by their bits.
pub fn number(scalar: Scalar, raw: u64) -> Option<String> {
    match scalar.kind {
        Kind::Float => Some(scalar.to_float(raw)).filter(|it| it.is_finite()).map(float),
        Kind::Signed | Kind::Snorm => Some(scalar.sign_extended(raw).to_string()),
        Kind::Unsigned | Kind::Unorm => Some(raw.to_string()),
    }
}

pub fn is_denormal_half(scalar: Scalar, value: f64) -> bool {
    let least_normal = half::f16::MIN_POSITIVE.to_f64();
    scalar == Scalar { kind: Kind::Float, bits: 16 } && value != 0.0 && value.abs() < least_normal
}

pub fn data(scalar: Scalar, bytes: &[u8]) -> Result<String, String> {
    let offsets = (0..bytes.len() as u64 * 8).step_by(scalar.bits.into());
    if offsets.clone().any(|bit| is_denormal_half(scalar, scalar.to_float(scalar.load(bytes, bit))))
    {
        return Err("it cannot store an input that is a denormal half".to_owned());
    }
    let values: Option<Vec<String>> =
        offsets.map(|bit| number(scalar, scalar.load(bytes, bit))).collect();
    let values = values.ok_or("an input is infinite or not a number")?;
    let lines = values.chunks(VALUES_PER_LINE).map(|it| format!("  {}\n", it.join(" ")));
    Ok(format!("DATA\n{}END", String::from_iter(lines)))
}

/// The one type that Amber sees in a resource. A buffer of anything but floats is a list of words.
pub fn element(item: &Item) -> Scalar {
    if let Some((scalar, _)) = item.image.and_then(|it| it.format.channels().next()) {
        return scalar;
    }
    let words = (0..item.bytes.len() as u64 * 8).step_by(32);
    let mut has_only_floats =
        words.map(|bit| FLOAT.load(&item.bytes, bit)).all(|it| number(FLOAT, it).is_some());
    item.walk(|leaf| has_only_floats &= leaf.scalar == FLOAT);
    if has_only_floats { FLOAT } else { Scalar::WORD }
}

pub fn buffer(resource: usize, item: &Item) -> Result<String, String> {
    let scalar = element(item);
    let mut bytes = item.bytes.to_vec();
    bytes.resize(bytes.len().next_multiple_of(4).max(4), 0);
    let type_name = if scalar == FLOAT { "float" } else { "uint32" };
    Ok(format!("BUFFER {} DATA_TYPE {type_name} {}", name(resource), data(scalar, &bytes)?))
}

pub fn check_format(image: &Image) -> Result<(), String> {
    let format = image.format.to_string();
    if format.ends_with("PACK32") || format.starts_with('D') {
        Err(format!("a script cannot list texels of {format}"))
    } else {
        Ok(())
    }
}

fn image(resource: usize, item: &Item, image: &Image) -> Result<String, String> {
    check_format(image)?;
    let ([width, height, depth], name, format) = (image.size, name(resource), image.format);
    if image.levels > 1 {
        return Err("it cannot fill mip levels".to_owned());
    }
    let texels = data(element(item), &item.bytes)?;
    let size = match image.view {
        _ if image.arrayed || image.multisampled => None,
        View::Buffer => return Ok(format!("BUFFER {name} DATA_TYPE {format} {texels}")),
        View::Line => Some(format!("DIM_1D WIDTH {width}")),
        View::Plane => Some(format!("DIM_2D WIDTH {width} HEIGHT {height}")),
        View::Volume => Some(format!("DIM_3D WIDTH {width} HEIGHT {height} DEPTH {depth}")),
        View::Cube => None,
    };
    let size = size.ok_or("it cannot fill a cube, an array of layers or a multisampled image")?;
    Ok(format!("IMAGE {name} FORMAT {format} {size} {texels}"))
}

/// A binding's declarations, and the line of the pipeline that binds them.
pub fn slot(
    slot: &Slot,
    resources: &[Resource],
    items: &[Item],
) -> Result<(Vec<String>, String), String> {
    let Slot { set, binding, .. } = *slot;
    let (mut declarations, sampler) = (Vec::new(), format!("sampler{set}_{binding}"));
    let place = format!("DESCRIPTOR_SET {set} BINDING {binding}");
    if matches!(slot.descriptor, Descriptor::Sampler | Descriptor::CombinedImageSampler) {
        let filter = match slot.sampling {
            _ if !slot.samplers.is_empty() => {
                return Err("it has no samplers like the given ones".to_owned());
            }
            Sampling::Linear => "linear",
            Sampling::Nearest => "nearest",
            Sampling::Compare => return Err("it cannot fill a depth image".to_owned()),
        };
        declarations.push(format!("SAMPLER {sampler} MAG_FILTER {filter} MIN_FILTER {filter}"));
    }
    let kind = match slot.descriptor {
        Descriptor::Sampler if slot.count == 1 => {
            return Ok((declarations, format!("BIND SAMPLER {sampler} {place}")));
        }
        Descriptor::CombinedImageSampler => format!("combined_image_sampler SAMPLER {sampler}"),
        Descriptor::SampledImage => "sampled_image".to_owned(),
        Descriptor::StorageImage => "storage_image".to_owned(),
        Descriptor::UniformTexelBuffer => "uniform_texel_buffer".to_owned(),
        Descriptor::StorageTexelBuffer => "storage_texel_buffer".to_owned(),
        Descriptor::UniformBuffer => "uniform".to_owned(),
        Descriptor::StorageBuffer => "storage".to_owned(),
        _ => {
            return Err(
                "it has no input attachments, scenes or arrays of samplers like the runner's"
                    .to_owned(),
            );
        }
    };
    for resource in slot.resources.clone() {
        declarations.push(match &resources[resource].image {
            Some(described) => image(resource, &items[resource], described)?,
            None => buffer(resource, &items[resource])?,
        });
    }
    let names = Vec::from_iter(slot.resources.clone().cycle().take(slot.count as usize).map(name));
    let keyword = if names.len() > 1 { "BUFFER_ARRAY" } else { "BUFFER" };
    Ok((declarations, format!("BIND {keyword} {} AS {kind} {place}", names.join(" "))))
}
