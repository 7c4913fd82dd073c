//! Sampling, reading and writing images.

use super::filter::{self, Estimate, Filter, Request, Span};
use super::record::Reach;
use super::state::Machine;
use super::texture::Texture;
use super::warp::{Warp, lanes};
use crate::interpreter::memory::{CHANNELS, from_channel, to_channel};
use crate::interpreter::program::{ImageOp, Lookup, Op, SAMPLES, pointer, pointer_parts};
use crate::interpreter::value::{Cause, Domain, Reason, Site, Value, decode, encode, mask};
use crate::workload::{Image, Kind, Sampling, View};

/// The least `subTexelPrecisionBits` that Vulkan allows.
const SUB_TEXEL_BITS: u32 = 4;
/// A read whose coordinates may name more texels than this may give anything.
const TRIED_TEXELS: i128 = 16;

/// The texel that integer coordinates name, if the image has it.
fn texel_number(image: &Image, [x, y, z]: [i128; 3]) -> Option<u32> {
    let place = match (image.view, image.arrayed) {
        (View::Line | View::Buffer, true) => [x, 0, y],
        (View::Line | View::Buffer, false) => [x, 0, 0],
        (View::Plane, false) => [x, y, 0],
        _ => [x, y, z],
    };
    let size = image.size.map(i128::from);
    let is_within = place.iter().zip(size).all(|(at, size)| (0..size).contains(at));
    is_within.then(|| ((place[2] * size[1] + place[1]) * size[0] + place[0]) as u32)
}

/// The operands of a read or a write.
struct Place<'a> {
    object: usize,
    image: &'a Image,
    nominal: Option<u32>,
    /// Why the texel may be another, or is none.
    doubt: Value,
    /// The texels that it may be, if they are few.
    candidates: Option<Vec<Option<u32>>>,
}

impl<'a> Machine<'a> {
    pub(super) fn image(&mut self, warp: &mut Warp, op: &Op, image_op: ImageOp) {
        let writes = matches!(image_op, ImageOp::Write { .. });
        for lane in lanes(if writes { warp.effective() } else { warp.active }) {
            let handle = *warp.get(op.operands[0], lane);
            let object = pointer_parts(handle.bits).0;
            let results = match (self.setting.textures.get(object), image_op) {
                (Some(Some(texture)), ImageOp::Sample(lookup)) => {
                    self.sample(warp, op, lane, texture, lookup)
                }
                (Some(Some(texture)), ImageOp::Size) => {
                    size(&texture.image, warp.get(op.operands[1], lane), op.site)
                }
                (Some(Some(texture)), ImageOp::Read { width, is_attachment }) => {
                    let place = place(warp, op, lane, object, &texture.image, is_attachment);
                    self.read_texel((warp, lane), &place, width, op.site)
                }
                (Some(Some(texture)), ImageOp::Write { width }) => {
                    self.write_texel(
                        warp,
                        op,
                        lane,
                        &place(warp, op, lane, object, &texture.image, false),
                        width,
                    );
                    continue;
                }
                (Some(Some(texture)), ImageOp::Pointer) => {
                    let place = place(warp, op, lane, object, &texture.image, false);
                    let bits =
                        pointer(object, place.nominal.map_or(u32::MAX, |texel| texel * CHANNELS));
                    [Value::exact(bits).depending_on(&place.doubt); 4]
                }
                _ => [Value::because(0, Reason::UndefinedValue, op.site); 4],
            };
            for (&register, result) in op.results.iter().zip(results) {
                warp.set(
                    register,
                    lane,
                    if handle.is_exact() { result } else { handle.spread(result.bits) },
                );
            }
        }
    }

    fn read_texel(
        &mut self,
        (warp, lane): (&Warp, usize),
        place: &Place<'_>,
        width: u8,
        site: Site,
    ) -> [Value; 4] {
        let (format, moment) = (place.image.format, self.moment(warp, lane, place.object));
        let is_integer = format.kind.is_integer();
        let mut read = |texel: Option<u32>| {
            let mut channels =
                [0, 0, 0, if is_integer { 1 } else { encode(32, 1.0) }].map(Value::exact);
            for ((channel, (scalar, _)), number) in
                channels.iter_mut().zip(format.channels()).zip(0..)
            {
                *channel = texel.map_or(Value::ZERO, |texel| {
                    let stored =
                        self.memory.load(place.object, texel * CHANNELS + number, 1, moment, site);
                    from_channel(&stored, scalar, width, site)
                });
            }
            channels.map(|it| {
                if texel.is_some() {
                    it
                } else {
                    Value::because(it.bits, Reason::TexelOutOfRange, site)
                }
            })
        };
        let nominal = read(place.nominal);
        let domain = if is_integer { Domain::Integer(width) } else { Domain::Float(32) };
        match &place.candidates {
            _ if place.doubt.is_exact() => nominal,
            Some(candidates) => candidates.iter().fold(nominal, |all, &texel| {
                let other = read(texel);
                [0, 1, 2, 3].map(|at| all[at].join(&other[at], domain, place.doubt.cause()))
            }),
            None => nominal.map(|channel| place.doubt.spread(channel.bits)),
        }
    }

    /// Vulkan drops a write to a texel that the image lacks.
    fn write_texel(&mut self, warp: &Warp, op: &Op, lane: usize, place: &Place<'_>, width: u8) {
        let (doubt, handle) = (place.doubt, warp.get(op.operands[0], lane));
        let is_dropped = doubt.is_undefined() && doubt.cause().site() == op.site;
        if !doubt.is_exact() && !is_dropped && place.candidates.is_none() || !handle.is_exact() {
            let doubt = doubt.vaguest(handle).spread(0);
            self.report(warp, lane, doubt, Reach::Address);
            self.smear(warp, lane, &[place.object], doubt);
        }
        for ((scalar, _), number) in place.image.format.channels().zip(0..) {
            let mut value = to_channel(
                warp.get(op.operands[6 + number as usize], lane),
                width,
                scalar,
                op.site,
            );
            // A texel's samples are kept as one, and read back resolved.
            if place.image.multisampled {
                value = value.depending_on(&Value::because(0, Reason::DeviceChoice, op.site));
            }
            let cell = |texel: u32| (texel * CHANNELS + number, 1);
            if let Some(texel) = place.nominal.filter(|_| doubt.is_exact()) {
                self.put((warp, lane), place.object, cell(texel), value, op.site);
            } else if !is_dropped {
                let others = place
                    .candidates
                    .iter()
                    .flatten()
                    .flatten()
                    .filter(|&&it| Some(it) != place.nominal);
                for &texel in place.nominal.iter().chain(others) {
                    let old = self.memory.objects[place.object].get(cell(texel).0, 1);
                    let kept = if Some(texel) == place.nominal { value } else { old };
                    self.put_perhaps(
                        (warp, lane),
                        place.object,
                        cell(texel),
                        kept.depending_on(&doubt),
                        &doubt,
                    );
                }
            }
        }
    }

    fn sample(
        &self,
        warp: &Warp,
        op: &Op,
        lane: usize,
        texture: &Texture,
        lookup: Lookup,
    ) -> [Value; 4] {
        let operand = |position: usize| warp.get(op.operands[position], lane);
        let (image, sampler) = (&texture.image, operand(1));
        let used = texture.dimensions()
            + usize::from(image.view == View::Cube)
            + usize::from(image.arrayed);
        let (mut doubt, mut inherited) = (*sampler, Value::ZERO);
        let mut span = |value: &Value| {
            let nominal = decode(32, value.bits);
            let range = value.float_range(32).filter(|_| nominal.is_finite());
            if range.is_none() {
                let own = if value.is_unbounded() {
                    *value
                } else {
                    Value::because(0, Reason::NotFinite, op.site)
                };
                doubt = *doubt.vaguest(&own);
            }
            let nominal = if nominal.is_finite() { nominal } else { 0.0 };
            let [low, high] = range.unwrap_or([nominal; 2]);
            if (high - low) * f64::from(image.size[0]) > 0.25 {
                inherited = *value;
            }
            Span { nominal, low: low.min(nominal), high: high.max(nominal) }
        };
        let coordinates = [0, 1, 2, 3]
            .map(|axis| if axis < used { span(operand(2 + axis)) } else { Span::default() });
        let reference = lookup.compares.then(|| span(operand(6)));
        let offset = [7, 8, 9].map(|position| {
            doubt = *doubt.vaguest(operand(position));
            i64::from(operand(position).bits as i32)
        });
        if lookup.compares != (sampler.bits as u32 == Sampling::Compare as u32) {
            doubt = *doubt.vaguest(&Value::because(0, Reason::DeviceChoice, op.site));
        }
        let filter = match lookup.gather {
            Some(channel) => Filter::Gather(channel.into()),
            None if sampler.bits as u32 == Sampling::Linear as u32
                && !image.format.kind.is_integer() =>
            {
                Filter::Linear
            }
            None => Filter::Nearest,
        };
        let bits = self.setting.config.sub_texel_bits.unwrap_or(SUB_TEXEL_BITS).min(32);
        // Some devices hold a coordinate in 16 bits before they scale it.
        let own_slack =
            0.5f64.powi(bits as i32) + f64::from(image.size[0].max(image.size[1])) / 65536.0;
        let slack = if lookup.is_accurate { 0.0 } else { own_slack };
        let estimate = filter::estimate(texture, &Request { filter, coordinates, offset, slack });
        let cause = if inherited.is_exact() {
            Cause::new(Reason::Filtering, op.site)
        } else {
            inherited.cause()
        };
        [0, 1, 2, 3].map(|channel| {
            let value = match reference {
                Some(reference) => compared(&estimate, channel, reference, cause),
                None => sampled(
                    image,
                    &estimate,
                    channel,
                    filter == Filter::Linear && !lookup.is_accurate,
                    cause,
                ),
            };
            value.depending_on(&doubt)
        })
    }
}

/// A run's comparing samplers pass a reference that is at most the texel.
fn compared(estimate: &Estimate, channel: usize, reference: Span, cause: Cause) -> Value {
    let bits = encode(32, f64::from(reference.nominal <= estimate.nominal[channel]));
    if reference.high <= estimate.low[channel] || reference.low > estimate.high[channel] {
        return Value::exact(bits);
    }
    Value::floats(bits, [0.0, 1.0], 0.0, cause)
}

fn sampled(
    image: &Image,
    estimate: &Estimate,
    channel: usize,
    is_blended: bool,
    cause: Cause,
) -> Value {
    let (nominal, low, high) =
        (estimate.nominal[channel], estimate.low[channel], estimate.high[channel]);
    let kind = image.format.kind;
    let bits =
        if kind.is_integer() { nominal as i64 as u64 & mask(32) } else { encode(32, nominal) };
    if !(low.is_finite() && high.is_finite()) {
        return Value::anything(bits, cause);
    }
    if kind.is_integer() {
        return Value::between(bits, [low as i128, high as i128], 32, cause);
    }
    // A device may filter in the precision of the format.
    let width = image.format.channels().map(|(scalar, _)| scalar.bits).min().unwrap_or(32);
    let size = high.max(-low);
    let error = match (kind, width) {
        _ if !is_blended && low == high && decode(32, bits) == nominal => {
            return Value::exact(bits);
        }
        (Kind::Float, ..=16) if is_blended => {
            (size + 2f64.powi(-4)) * 0.5f64.powi(i32::from(width.min(15)) - 5)
        }
        (Kind::Unorm | Kind::Snorm, _) if is_blended => {
            2.0 / mask(width - u8::from(kind == Kind::Snorm)) as f64
        }
        _ => size * 8.0 * f64::from(f32::EPSILON),
    };
    Value::floats(
        bits,
        [if low >= 0.0 { (low - error).max(0.0) } else { low - error }, high + error],
        0.0,
        cause,
    )
}

fn size(image: &Image, level: &Value, site: Site) -> [Value; 4] {
    let [width, height, slices] = image.size;
    let sizes = match image.view {
        View::Line | View::Buffer => [width, slices, 0, 0],
        View::Cube => [width, height, slices / 6, 0],
        View::Plane | View::Volume => [width, height, slices, 0],
    };
    sizes.map(|size| match level.bits {
        1.. if !level.is_unbounded() => Value::because(0, Reason::TexelOutOfRange, site),
        _ => Value::exact(size.into()).depending_on(level),
    })
}

fn place<'a>(
    warp: &Warp,
    op: &Op,
    lane: usize,
    object: usize,
    image: &'a Image,
    is_attachment: bool,
) -> Place<'a> {
    let [x, y, z, level, sample] =
        [1, 2, 3, 4, 5].map(|position| warp.get(op.operands[position], lane));
    let origin = if is_attachment { warp.ids[lane].map(i128::from) } else { [0; 3] };
    let texel = |at: [i128; 3]| texel_number(image, [at[0] + origin[0], at[1] + origin[1], at[2]]);
    let nominal = texel([x, y, z].map(|it| i128::from(it.bits as i32)));
    let mut doubt = *x.vaguest(y).vaguest(z).vaguest(level).vaguest(sample);
    let samples = if image.multisampled { SAMPLES } else { 1 };
    if !doubt.is_unbounded() && sample.bits >= samples {
        doubt = Value::because(0, Reason::SampleOutOfRange, op.site);
    } else if !doubt.is_unbounded() && level.bits != 0 || doubt.is_exact() && nominal.is_none() {
        doubt = Value::because(0, Reason::TexelOutOfRange, op.site);
    }
    let candidates = || {
        let [xs, ys, zs] = [x.bounds(32, true)?, y.bounds(32, true)?, z.bounds(32, true)?];
        let count: i128 = [xs, ys, zs].map(|[low, high]| high - low + 1).iter().product();
        let rows = (zs[0]..=zs[1]).flat_map(|z| (ys[0]..=ys[1]).map(move |y| (y, z)));
        (count <= TRIED_TEXELS).then(|| {
            rows.flat_map(|(y, z)| (xs[0]..=xs[1]).map(move |x| texel([x, y, z]))).collect()
        })
    };
    let is_narrow =
        !doubt.is_exact() && !doubt.is_unbounded() && level.is_exact() && sample.is_exact();
    Place { object, image, nominal, doubt, candidates: is_narrow.then(candidates).flatten() }
}
