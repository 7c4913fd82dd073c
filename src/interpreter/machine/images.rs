//! Reading and writing texels, and asking about images.

use super::record::Reach;
use super::state::Machine;
use super::texture::Texture;
use super::warp::{Warp, lanes};
use crate::interpreter::memory::{CHANNELS, from_channel, to_channel};
use crate::interpreter::program::{ImageOp, Op, pointer, pointer_parts};
use crate::interpreter::value::{Domain, Reason, Site, Value, encode};
use crate::workload::{Image, SAMPLES, View};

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
struct TexelAccess<'a> {
    object: usize,
    image: &'a Image,
    nominal: Option<u32>,
    /// Whether every operand is exact.
    is_exact: bool,
    has_level_and_sample: bool,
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
            let levels = self.setting.textures.get(object).map_or(&[][..], |levels| levels);
            let results = match image_op {
                _ if levels.is_empty() => [Value::because(0, Reason::UndefinedValue, op.site); 4],
                ImageOp::Sample(lookup) => self.sample((warp, lane), op, levels, lookup),
                ImageOp::Size => size(levels, warp.get(op.operands[1], lane), op.site),
                ImageOp::Levels => [Value::exact(levels.len() as u64); 4],
                ImageOp::Read { width, is_attachment } => {
                    let place = place(warp, op, lane, object, levels, is_attachment);
                    self.read_texel((warp, lane), &place, width, op.site)
                }
                ImageOp::Write { width } => {
                    self.write_texel(
                        warp,
                        op,
                        lane,
                        &place(warp, op, lane, object, levels, false),
                        width,
                    );
                    continue;
                }
                ImageOp::Pointer => {
                    let place = place(warp, op, lane, object, levels, false);
                    let bits =
                        pointer(object, place.nominal.map_or(u32::MAX, |texel| texel * CHANNELS));
                    [Value::exact(bits).depending_on(&place.doubt); 4]
                }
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
        place: &TexelAccess<'_>,
        width: u8,
        site: Site,
    ) -> [Value; 4] {
        let (format, moment) = (place.image.format, self.moment(warp, lane, place.object));
        let is_integer = format.kind.is_integer();
        let robustness = self.robustness();
        let is_robust = place.has_level_and_sample
            && if place.image.view == View::Buffer {
                robustness.buffers
            } else {
                robustness.images
            };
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
                if texel.is_some() || is_robust {
                    it
                } else {
                    Value::because(it.bits, Reason::TexelOutOfRange, site)
                }
            })
        };
        let nominal = read(place.nominal);
        let domain = if is_integer { Domain::Integer(width) } else { Domain::Float(32) };
        match &place.candidates {
            _ if place.doubt.is_exact() || is_robust && place.is_exact => nominal,
            Some(candidates) => candidates.iter().fold(nominal, |all, &texel| {
                let other = read(texel);
                [0, 1, 2, 3].map(|at| all[at].join(&other[at], domain, place.doubt.cause()))
            }),
            None => nominal.map(|channel| place.doubt.spread(channel.bits)),
        }
    }

    /// Vulkan drops a write to a texel that the image lacks.
    fn write_texel(
        &mut self,
        warp: &Warp,
        op: &Op,
        lane: usize,
        place: &TexelAccess<'_>,
        width: u8,
    ) {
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
            if doubt.is_exact()
                && let Some(texel) = place.nominal
            {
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
}

fn size(levels: &[Texture], level: &Value, site: Site) -> [Value; 4] {
    let own = levels.get(level.bits as usize);
    let image = &own.unwrap_or(&levels[0]).image;
    let [width, height, slices] = image.size;
    let sizes = match image.view {
        View::Line | View::Buffer => [width, slices, 0, 0],
        View::Cube => [width, height, slices / 6, 0],
        View::Plane | View::Volume => [width, height, slices, 0],
    };
    sizes.map(|size| match own {
        None if !level.is_unbounded() => Value::because(0, Reason::TexelOutOfRange, site),
        _ => Value::exact(size.into()).depending_on(level),
    })
}

fn place<'a>(
    warp: &Warp,
    op: &Op,
    lane: usize,
    object: usize,
    levels: &'a [Texture],
    is_attachment: bool,
) -> TexelAccess<'a> {
    let [x, y, z, level, sample] =
        [1, 2, 3, 4, 5].map(|position| warp.get(op.operands[position], lane));
    let own = levels.get(level.bits as usize);
    let Texture { image, start, .. } = own.unwrap_or(&levels[0]);
    let origin = if is_attachment { warp.ids[lane].map(i128::from) } else { [0; 3] };
    let texel = |at: [i128; 3]| {
        let number = texel_number(image, [at[0] + origin[0], at[1] + origin[1], at[2]])?;
        Some(image.holder_of_sample(number, sample.bits as u32) + start)
    };
    let nominal = texel([x, y, z].map(|it| i128::from(it.bits as i32)));
    let mut doubt = *x.vaguest(y).vaguest(z).vaguest(level).vaguest(sample);
    let samples = if image.multisampled { SAMPLES.into() } else { 1 };
    let (is_exact, has_level_and_sample) =
        (doubt.is_exact(), own.is_some() && sample.bits < samples);
    if !doubt.is_unbounded() && sample.bits >= samples {
        doubt = Value::because(0, Reason::SampleOutOfRange, op.site);
    } else if !doubt.is_unbounded() && own.is_none() || doubt.is_exact() && nominal.is_none() {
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
    let candidates = if is_narrow { candidates() } else { None };
    TexelAccess { object, image, nominal, is_exact, has_level_and_sample, doubt, candidates }
}
