//! Lookups through a sampler.

use super::detail::{self, Gradient};
use super::filter::{self, Estimate, Kernel, Request, Span};
use super::state::Machine;
use super::texture::Texture;
use super::warp::Warp;
use crate::interpreter::program::{Detail, Lookup, Op};
use crate::interpreter::value::{Cause, Reason, Site, Value, decode, encode, mask};
use crate::workload::{Compare, Filter, Image, Kind, Sampler, View};

/// The least `subTexelPrecisionBits` that Vulkan allows.
const SUB_TEXEL_BITS: u32 = 4;

// Where each group of operands starts.
const SAMPLER: usize = 1;
const COORDINATES: usize = 2;
const REFERENCE: usize = 6;
const OFFSET: usize = 7;
const LEVEL_OR_BIAS: usize = 10;
const LEAST_LEVEL: usize = 11;
const GRADIENTS: usize = 12;

/// Reads a lookup's operands, and keeps the greatest doubt that a range cannot express.
struct Operands<'a> {
    warp: &'a Warp,
    op: &'a Op,
    lane: usize,
    doubt: Value,
}

impl Operands<'_> {
    fn value(&self, position: usize) -> &Value {
        self.warp.get(self.op.operands[position], self.lane)
    }

    fn weaken(&mut self, doubt: Value) {
        self.doubt = *self.doubt.vaguest(&doubt);
    }

    fn span(&mut self, position: usize) -> Span {
        self.span_in(position, self.lane)
    }

    #[inline(always)]
    fn span_in(&mut self, position: usize, lane: usize) -> Span {
        let value = self.warp.get(self.op.operands[position], lane);
        let nominal = decode(32, value.bits);
        let range = if nominal.is_finite() { value.float_range(32) } else { None };
        if range.is_none() {
            self.weaken(if value.is_unbounded() {
                *value
            } else {
                Value::because(0, Reason::NotFiniteOperand, self.op.site)
            });
        }
        let nominal = if nominal.is_finite() { nominal } else { 0.0 };
        let [low, high] = range.unwrap_or([nominal; 2]);
        Span { nominal, low: low.min(nominal), high: high.max(nominal) }
    }

    /// Before the sampler's bias and limits.
    fn detail(&mut self, texture: &Texture, lookup: Lookup, direction: [f64; 3]) -> Span {
        let count = texture.dimensions() + usize::from(texture.image.view == View::Cube);
        let level_or_bias = self.span(LEVEL_OR_BIAS);
        let detail = match lookup.detail {
            Detail::Stated => return level_or_bias,
            Detail::Gradients => {
                let [across, down]: [Gradient; 2] =
                    [0, 3].map(|start| [0, 1, 2].map(|axis| self.span(GRADIENTS + start + axis)));
                detail::from_gradients(texture, direction, [&[across], &[down]], lookup.is_accurate)
            }
            Detail::Implicit => {
                let (lane, quad) = (self.lane, 15 << (self.lane & !3));
                let doubt = self.warp.doubt_among(quad);
                if let Some(doubt) = doubt {
                    self.weaken(doubt);
                }
                if self.warp.active & quad != quad {
                    self.weaken(doubt.unwrap_or(Value::because(
                        0,
                        Reason::DivergentDerivative,
                        self.op.site,
                    )));
                    return Span::default();
                }
                let [across, down] = [1, 2].map(|along| {
                    [lane, lane ^ 3].map(|lane| {
                        [0, 1, 2].map(|axis| {
                            if axis < count {
                                self.span_in(COORDINATES + axis, lane | along)
                                    .minus(self.span_in(COORDINATES + axis, lane & !along))
                            } else {
                                Span::default()
                            }
                        })
                    })
                });
                detail::from_gradients(texture, direction, [&across, &down], lookup.is_accurate)
            }
        };
        detail.minus(level_or_bias.map(|it| -it))
    }
}

impl Machine<'_> {
    pub(super) fn sample(
        &self,
        (warp, lane): (&Warp, usize),
        op: &Op,
        levels: &[Texture],
        lookup: Lookup,
    ) -> [Value; 4] {
        let handle = *warp.get(op.operands[SAMPLER], lane);
        let slot = self.setting.work.slots.get(handle.bits as usize >> 16 & 0xffff);
        let sampler =
            &slot.map(|slot| slot.sampler(handle.bits as u32 & 0xffff)).unwrap_or_default();
        let (base, image) = (&levels[0], &levels[0].image);
        let mut operands = Operands { warp, op, lane, doubt: handle };
        let used = base.dimensions()
            + usize::from(image.view == View::Cube)
            + usize::from(image.arrayed && !lookup.only_asks);
        let mut coordinates = [Span::default(); 4];
        for (axis, coordinate) in coordinates.iter_mut().enumerate().take(used) {
            *coordinate = operands.span(COORDINATES + axis);
        }
        let reference = lookup.compares.then(|| operands.span(REFERENCE));
        let mut offset = [0; 3];
        for (position, offset) in (OFFSET..).zip(&mut offset) {
            let value = warp.get(op.operands[position], lane);
            if !value.is_exact() {
                operands.weaken(*value);
            }
            *offset = i64::from(value.bits as i32);
        }
        // With one level and one filter, nothing depends on the level of detail.
        let mut detail = Span::default();
        if lookup.only_asks
            || lookup.gather.is_none() && (levels.len() > 1 || sampler.mag != sampler.min)
        {
            let direction = [0, 1, 2].map(|axis| coordinates[axis].nominal);
            let (own, least) =
                (operands.detail(base, lookup, direction), operands.span(LEAST_LEVEL));
            let biased = own.map(|it| it + f64::from(sampler.lod_bias));
            let raised = Span {
                nominal: biased.nominal.max(least.nominal),
                low: biased.low.max(least.low),
                high: biased.high.max(least.high),
            };
            let limited = raised.map(|it| it.max(sampler.lod[0].into()).min(sampler.lod[1].into()));
            detail = if lookup.is_accurate { limited } else { detail::quantized(limited) };
            if lookup.only_asks {
                return asked(sampler, biased, detail, levels.len(), &operands.doubt, op.site);
            }
        }
        let is_blended = [sampler.mag, sampler.min].contains(&Filter::Linear)
            && lookup.gather.is_none()
            || levels.len() > 1 && sampler.mipmap == Filter::Linear;
        // Vulkan does not let a sampler be used so.
        if lookup.compares != sampler.compare.is_some()
            || is_blended && image.format.kind.is_integer()
        {
            operands.weaken(Value::because(0, Reason::DeviceChoice, op.site));
        }
        let bits = self.setting.config.sub_texel_bits.unwrap_or(SUB_TEXEL_BITS).min(32);
        // Some devices hold a coordinate in 16 bits before they scale it.
        let own_slack =
            1.0 / (1u64 << bits) as f64 + f64::from(image.size[0].max(image.size[1])) / 65536.0;
        let slack = if lookup.is_accurate { 0.0 } else { own_slack };
        let compare = sampler.compare.zip(reference);
        let kernel = Kernel::Gather(lookup.gather.unwrap_or(0).into());
        let request = Request {
            kernel,
            sampler,
            coordinates,
            offset,
            slack,
            compare: compare.map(|it| (it.0, it.1.nominal)),
        };
        let estimate = match lookup.gather {
            Some(_) => filter::estimate(base, &request),
            None => filter::across_levels(levels, request, detail),
        };
        let texels = if sampler.unnormalized { 1.0 } else { image.size[0].into() };
        let vague = (0..used)
            .find(|&axis| (coordinates[axis].high - coordinates[axis].low) * texels > 0.25);
        let cause = vague.map_or(Cause::new(Reason::Filtering, op.site), |axis| {
            operands.value(COORDINATES + axis).cause()
        });
        let mut channels = [Value::ZERO; 4];
        for (channel, result) in channels.iter_mut().enumerate() {
            *result = match (compare, lookup.gather) {
                (Some(compare), Some(_)) => compared(
                    estimate.nominal[channel],
                    [estimate.low[channel], estimate.high[channel]],
                    compare,
                    cause,
                ),
                (Some(compare), None) => {
                    compared(estimate.nominal[0], estimate.depths, compare, cause)
                }
                (None, _) => {
                    sampled(image, &estimate, channel, is_blended && !lookup.is_accurate, cause)
                }
            };
        }
        if !operands.doubt.is_exact() {
            channels = channels.map(|value| value.depending_on(&operands.doubt));
        }
        channels
    }
}

/// The level that would be read, and the level of detail before any limit.
fn asked(
    sampler: &Sampler,
    biased: Span,
    limited: Span,
    levels: usize,
    doubt: &Value,
    site: Site,
) -> [Value; 4] {
    let level = limited.map(|it| it.clamp(0.0, (levels - 1) as f64));
    let own = if sampler.mipmap == Filter::Nearest {
        (level.nominal - 0.5).ceil().abs()
    } else {
        level.nominal
    };
    let cause = Cause::new(Reason::DeviceChoice, site);
    let level = match levels {
        1 => Value::ZERO,
        _ => Value::floats(encode(32, own), [level.low.floor(), level.high.ceil()], 0.0, cause)
            .depending_on(doubt),
    };
    [
        level,
        Value::anything(encode(32, biased.nominal), cause).depending_on(doubt),
        Value::ZERO,
        Value::ZERO,
    ]
}

/// Where the texels' answers differ, Vulkan asks only for something from 0 to 1.
fn compared(
    nominal: f64,
    [low, high]: [f64; 2],
    (compare, reference): (Compare, Span),
    cause: Cause,
) -> Value {
    let is_possible = [
        reference.low < high,
        reference.low <= high && reference.high >= low,
        reference.high > low,
    ];
    let mut answers =
        (0..3).filter(|&order| is_possible[order]).map(|order| compare as u8 >> order & 1);
    match answers.next() {
        Some(first) if answers.all(|it| it == first) => Value::exact(encode(32, first.into())),
        _ => Value::floats(encode(32, nominal), [0.0, 1.0], 0.0, cause),
    }
}

#[inline(always)]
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
            (size + 1.0 / 16.0) / f64::from(1u32 << (width.min(15) - 5))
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
