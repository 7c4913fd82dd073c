//! What a sampler may return for coordinates that lie within a range.

use smallvec::SmallVec;

use super::texture::{Face, Texel, Texture};
use crate::interpreter::arithmetic::{greatest, least};
use crate::workload::{Address, Compare, Filter, Sampler, View};

/// A range of more texels than this along an axis may give any value of the image.
const WIDEST_SPAN: f64 = 6.0;

/// A number, with the least and the greatest that a device may have in its place.
#[derive(Clone, Copy, Default)]
pub struct Span {
    pub nominal: f64,
    pub low: f64,
    pub high: f64,
}

impl Span {
    pub fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let (first, last) = (function(self.low), function(self.high));
        Self { nominal: function(self.nominal), low: first.min(last), high: first.max(last) }
    }

    pub fn minus(self, other: Self) -> Self {
        Self {
            nominal: self.nominal - other.nominal,
            low: self.low - other.high,
            high: self.high - other.low,
        }
    }

    pub fn widened(self, slack: f64) -> Self {
        Self { low: self.low - slack, high: self.high + slack, ..self }
    }

    pub fn size(self) -> f64 {
        self.high.max(-self.low)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kernel {
    Nearest,
    Linear,
    /// One channel of the four texels that a linear filter would weigh.
    Gather(usize),
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub sampler: &'a Sampler,
    /// With the nominal reference. It applies to the nominal result alone.
    pub compare: Option<(Compare, f64)>,
    pub kernel: Kernel,
    pub coordinates: [Span; 4],
    pub offset: [i64; 3],
    /// How far a device may misplace a coordinate, in texels.
    pub slack: f64,
}

/// Infinite ends allow anything.
#[derive(Clone, Copy)]
pub struct Estimate {
    pub nominal: Texel,
    pub low: Texel,
    pub high: Texel,
    /// For a comparison, the least and the greatest first channel of all texels that may be read.
    pub depths: [f64; 2],
}

impl Estimate {
    const NOTHING: Self = Self {
        nominal: [0.0; 4],
        low: [f64::MAX; 4],
        high: [f64::MIN; 4],
        depths: [f64::MAX, f64::MIN],
    };

    fn blend(&self, other: &Self, share: f64) -> Self {
        let mix = |own: Texel, others: Texel| {
            [0, 1, 2, 3].map(|at| own[at] * (1.0 - share) + others[at] * share)
        };
        let depths = [self.depths[0].min(other.depths[0]), self.depths[1].max(other.depths[1])];
        Self {
            nominal: mix(self.nominal, other.nominal),
            low: mix(self.low, other.low),
            high: mix(self.high, other.high),
            depths,
        }
    }

    fn take_in(&mut self, other: &Self) {
        self.allow(Some(other.low));
        self.allow(Some(other.high));
        self.depths = [self.depths[0].min(other.depths[0]), self.depths[1].max(other.depths[1])];
    }

    #[inline]
    fn allow(&mut self, texel: Option<Texel>) {
        for at in 0..4 {
            let number = texel.map_or(f64::NAN, |texel| texel[at]);
            if number.is_nan() {
                (self.low[at], self.high[at]) = (f64::NEG_INFINITY, f64::INFINITY);
            }
            self.low[at] = self.low[at].min(number);
            self.high[at] = self.high[at].max(number);
        }
    }
}

/// For a level of detail within a range. The sampler chooses the kernel.
pub fn across_levels(levels: &[Texture], request: Request<'_>, detail: Span) -> Estimate {
    let (sampler, last) = (request.sampler, (levels.len() - 1) as f64);
    let of = |level: f64, filter| {
        let kernel = if filter == Filter::Linear { Kernel::Linear } else { Kernel::Nearest };
        estimate(&levels[level as usize], &Request { kernel, ..request })
    };
    let minified = |detail: f64| match (detail.clamp(0.0, last), sampler.mipmap) {
        (level, Filter::Linear) if level.fract() > 0.0 => {
            of(level.floor(), sampler.min).blend(&of(level.ceil(), sampler.min), level.fract())
        }
        (level, _) => of((level - 0.5).ceil().abs(), sampler.min),
    };
    let mut all =
        if detail.nominal > 0.0 { minified(detail.nominal) } else { of(0.0, sampler.mag) };
    if detail.low <= 0.0 && detail.nominal > 0.0 {
        all.take_in(&of(0.0, sampler.mag));
    }
    let is_at_half = sampler.mipmap == Filter::Nearest && detail.high.fract() == 0.5;
    if detail.high > 0.0 && (detail.low < detail.high || is_at_half) {
        // The result is linear between whole levels, and a half may be rounded either way.
        let high = if is_at_half { detail.high.ceil() } else { detail.high };
        let (low, high) = (detail.low.clamp(0.0, last), high.min(last));
        let between =
            (low.ceil() as u32..=high as u32).map(f64::from).filter(|&it| it != low && it != high);
        between.chain([low, high]).for_each(|level| all.take_in(&minified(level)));
    }
    all
}

pub fn estimate(texture: &Texture, request: &Request<'_>) -> Estimate {
    let (image, dimensions) = (&texture.image, texture.dimensions());
    let is_cube = image.view == View::Cube;
    let faces = if is_cube { 6 } else { 1 };
    let (mut own_layer, mut first, mut last) = (0, 0, 0);
    if image.arrayed {
        let layer = request.coordinates[dimensions + usize::from(is_cube)];
        let last_layer = f64::from((image.size[2] / faces).max(1) - 1);
        // A half may be rounded either way.
        [own_layer, first, last] =
            [layer.nominal.round_ties_even(), (layer.low - 0.5).ceil(), (layer.high + 0.5).floor()]
                .map(|it| it.clamp(0.0, last_layer) as usize);
    }
    let [x, y, z, _] = request.coordinates;
    if dimensions == 2 && !is_cube && first == last {
        let place = [in_texels(texture, request, x, 0), in_texels(texture, request, y, 1)];
        if let Some(estimate) = bilinear(texture, request, place, own_layer) {
            return estimate;
        }
    }
    let own_face = if is_cube { Face::of([x, y, z].map(|it| it.nominal)).0 } else { 0 };
    let mut estimate = Estimate::NOTHING;
    for face in 0..faces as usize {
        let place = if is_cube { on_face(Face(face), [x, y, z]) } else { Some([x, y, z]) };
        let Some(place) = place else { continue };
        let place = [0, 1, 2].map(|axis| {
            if axis < dimensions {
                in_texels(texture, request, place[axis], axis)
            } else {
                Span::default()
            }
        });
        let mut depths = estimate.depths;
        let mut fetch = |at, layer: usize, is_seamless| {
            let texel =
                texture.fetch(request.sampler, at, layer * faces as usize + face, is_seamless);
            depths = texel
                .map_or([f64::MIN, f64::MAX], |it| [depths[0].min(it[0]), depths[1].max(it[0])]);
            texel
        };
        if face == own_face {
            let nominal = |at, is_seamless| {
                let texel =
                    fetch(at, own_layer, is_seamless).or_else(|| fetch(at, own_layer, false))?;
                Some(request.compare.map_or(texel, |(compare, reference)| {
                    [passes(compare, reference, texel[0]); 4]
                }))
            };
            estimate.nominal =
                look(request.kernel, dimensions, place.map(|it| it.nominal), nominal)
                    .unwrap_or_default();
        }
        if place.iter().any(|it| it.high - it.low > WIDEST_SPAN) || last - first > 8 {
            let channel = |texel: Texel| {
                if let Kernel::Gather(channel) = request.kernel {
                    [texel[channel]; 4]
                } else {
                    texel
                }
            };
            let border = request
                .sampler
                .address
                .contains(&Address::Border)
                .then(|| texture.border(request.sampler));
            texture
                .extremes()
                .into_iter()
                .chain(border)
                .for_each(|texel| estimate.allow(Some(channel(texel))));
            estimate.depths = [estimate.low[0], estimate.high[0]];
            continue;
        }
        let [xs, ys, zs] = place.map(|span| turning_points(request.kernel, span));
        for layer in first..=last {
            for (&z, &y) in zs.iter().flat_map(|z| ys.iter().map(move |y| (z, y))) {
                for &x in &xs {
                    estimate.allow(look(
                        request.kernel,
                        dimensions,
                        [x, y, z],
                        |at, is_seamless| fetch(at, layer, is_seamless),
                    ));
                }
            }
        }
        estimate.depths = depths;
    }
    if estimate.low[0] > estimate.high[0] {
        estimate.allow(None);
    }
    estimate
}

/// A coordinate, with how far a device may misplace it.
#[inline(always)]
fn in_texels(texture: &Texture, request: &Request<'_>, coordinate: Span, axis: usize) -> Span {
    let size = if request.sampler.unnormalized { 1.0 } else { texture.image.size[axis].into() };
    let own = coordinate.map(|it| it * size + request.offset[axis] as f64);
    own.widened(request.slack + own.size() * 4.0 * f64::from(f32::EPSILON))
}

/// The commonest lookup, with each texel read only once. `None` unless it is a plain linear one whose
/// coordinates stay among three texels each way.
#[inline]
fn bilinear(
    texture: &Texture,
    request: &Request<'_>,
    [x, y]: [Span; 2],
    layer: usize,
) -> Option<Estimate> {
    let [left, top] = [(x.low - 0.5).floor(), (y.low - 0.5).floor()];
    let [x, y] = [x.map(|at| at - 0.5 - left), y.map(|at| at - 0.5 - top)];
    let is_plain = request.kernel == Kernel::Linear && request.compare.is_none();
    if !(is_plain && x.high < 2.0 && y.high < 2.0 && left.abs().max(top.abs()) < 1e15) {
        return None;
    }
    // The result has its extremes at the ends of a span, or at the texel between them.
    let [across, down] = [x, y].map(|span| 2 + usize::from(span.high > 1.0));
    let mut texels = [[[0.0; 4]; 3]; 3];
    for (row, texels) in (top as i64..).zip(&mut texels[..down]) {
        for (column, texel) in (left as i64..).zip(&mut texels[..across]) {
            *texel = texture.fetch(request.sampler, [column, row, 0], layer, true)?;
        }
    }
    if !texels.as_flattened().as_flattened().iter().sum::<f64>().is_finite() {
        return None;
    }
    let mix = |three: &[Texel; 3], at: f64| {
        let (first, share) = if at > 1.0 { (1, at - 1.0) } else { (0, at) };
        std::array::from_fn(|channel| {
            three[first][channel] * (1.0 - share) + three[first + 1][channel] * share
        })
    };
    let column_at = |x: f64| [mix(&texels[0], x), mix(&texels[1], x), mix(&texels[2], x)];
    let mut estimate =
        Estimate { nominal: mix(&column_at(x.nominal), y.nominal), ..Estimate::NOTHING };
    for column in [x.low, x.high, 1.0][..across].iter().map(|&x| column_at(x)) {
        for texel in [y.low, y.high, 1.0][..down].iter().map(|&y| mix(&column, y)) {
            for (channel, number) in texel.into_iter().enumerate() {
                estimate.low[channel] = least(estimate.low[channel], number);
                estimate.high[channel] = greatest(estimate.high[channel], number);
            }
        }
    }
    Some(estimate)
}

fn passes(compare: Compare, reference: f64, texel: f64) -> f64 {
    let order = u8::from(reference >= texel) + u8::from(reference > texel);
    (compare as u8 >> order & 1).into()
}

/// The places along an axis among which the filter has its extremes.
fn turning_points(kernel: Kernel, span: Span) -> SmallVec<[f64; 8]> {
    let shift = if kernel == Kernel::Nearest { 0.0 } else { 0.5 };
    let first = (span.low - shift).floor();
    let crossed = ((span.high - shift).floor() - first) as usize;
    let mut points = SmallVec::new();
    points.push(span.low);
    points.extend((1..=crossed).map(|step| first + step as f64 + shift));
    if kernel == Kernel::Linear && span.high > span.low {
        points.push(span.high);
    }
    points
}

/// The coordinates on a face, if the direction may point to it.
fn on_face(face: Face, direction: [Span; 3]) -> Option<[Span; 3]> {
    let (axis, sign) = face.major();
    let major = direction[axis].map(|it| it * sign);
    let minor = face.minor().map(|(axis, sign)| direction[axis].map(|it| it * sign));
    if major.high <= 0.0 || minor.iter().any(|it| it.low.max(-it.high) > major.high) {
        return None;
    }
    let [u, v] = minor.map(|minor| {
        let quotients =
            [major.low.max(f64::MIN_POSITIVE), major.high].map(|major| minor.map(|it| it / major));
        let (low, high) =
            (quotients[0].low.min(quotients[1].low), quotients[0].high.max(quotients[1].high));
        Span { nominal: minor.nominal / major.nominal, low, high }
            .map(|it| 0.5 * it.clamp(-1.0, 1.0) + 0.5)
    });
    Some([u, v, Span::default()])
}

/// At one place, in texels.
#[inline]
fn look(
    kernel: Kernel,
    dimensions: usize,
    at: [f64; 3],
    mut fetch: impl FnMut([i64; 3], bool) -> Option<Texel>,
) -> Option<Texel> {
    let whole = |at: f64| at.floor().clamp(-1e15, 1e15) as i64;
    if kernel == Kernel::Nearest {
        return fetch(at.map(whole), false);
    }
    let first = at.map(|it| whole(it - 0.5));
    let mut corner = |number: usize| {
        fetch([0, 1, 2].map(|axis| first[axis] + (number >> axis & 1) as i64), true)
    };
    if let Kernel::Gather(channel) = kernel {
        return Some([
            corner(2)?[channel],
            corner(3)?[channel],
            corner(1)?[channel],
            corner(0)?[channel],
        ]);
    }
    let fractions = [0, 1, 2].map(|axis| (at[axis] - 0.5 - first[axis] as f64).clamp(0.0, 1.0));
    let mut sum = [0.0; 4];
    for number in 0..1 << dimensions {
        let share = |axis: usize| {
            if number >> axis & 1 == 0 { 1.0 - fractions[axis] } else { fractions[axis] }
        };
        let (weight, texel): (f64, _) = ((0..dimensions).map(share).product(), corner(number)?);
        (0..4).for_each(|channel| sum[channel] += weight * texel[channel]);
    }
    Some(sum)
}
