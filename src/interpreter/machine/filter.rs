//! What a sampler may return for coordinates that lie within a range.

use smallvec::SmallVec;

use super::texture::{Face, Texel, Texture};
use crate::workload::View;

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
    fn map(self, function: impl Fn(f64) -> f64) -> Self {
        let (first, last) = (function(self.low), function(self.high));
        Self { nominal: function(self.nominal), low: first.min(last), high: first.max(last) }
    }

    fn size(self) -> f64 {
        self.high.max(-self.low)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Filter {
    Nearest,
    Linear,
    /// One channel of the four texels that a linear filter would weigh.
    Gather(usize),
}

pub struct Request {
    pub filter: Filter,
    pub coordinates: [Span; 4],
    pub offset: [i64; 3],
    /// How far a device may misplace a coordinate, in texels.
    pub slack: f64,
}

/// Infinite ends allow anything.
pub struct Estimate {
    pub nominal: Texel,
    pub low: Texel,
    pub high: Texel,
}

impl Estimate {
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

pub fn estimate(texture: &Texture, request: &Request) -> Estimate {
    let (image, dimensions) = (&texture.image, texture.dimensions());
    let is_cube = image.view == View::Cube;
    let faces = if is_cube { 6 } else { 1 };
    let last_layer = f64::from((image.size[2] / faces).max(1) - 1);
    let layer = match image.arrayed {
        true => request.coordinates[dimensions + usize::from(is_cube)],
        false => Span::default(),
    };
    // A half may be rounded either way.
    let [own_layer, first, last] =
        [layer.nominal.round_ties_even(), (layer.low - 0.5).ceil(), (layer.high + 0.5).floor()]
            .map(|it| it.clamp(0.0, last_layer) as usize);
    let [x, y, z, _] = request.coordinates;
    let own_face = if is_cube { Face::of([x, y, z].map(|it| it.nominal)).0 } else { 0 };
    let mut estimate = Estimate { nominal: [0.0; 4], low: [f64::MAX; 4], high: [f64::MIN; 4] };
    for face in 0..faces as usize {
        let place = if is_cube { on_face(Face(face), [x, y, z]) } else { Some([x, y, z]) };
        let Some(place) = place else { continue };
        let place = [0, 1, 2].map(|axis| {
            let size = f64::from(image.size[axis]);
            let own = place[axis].map(|it| it * size + request.offset[axis] as f64);
            let slack = request.slack + own.size() * 4.0 * f64::from(f32::EPSILON);
            if axis < dimensions {
                Span { low: own.low - slack, high: own.high + slack, ..own }
            } else {
                Span::default()
            }
        });
        let look =
            |at, layer: usize| look(texture, request.filter, at, layer * faces as usize + face);
        if face == own_face {
            let texel = look(place.map(|it| it.nominal), own_layer);
            estimate.nominal = texel.unwrap_or_else(|| {
                texture
                    .fetch(place.map(|it| it.nominal as i64), own_layer * 6 + face, false)
                    .unwrap_or_default()
            });
            estimate.allow(texel);
        }
        if place.iter().any(|it| it.high - it.low > WIDEST_SPAN) || last - first > 8 {
            let channel = |texel: Texel| {
                if let Filter::Gather(channel) = request.filter {
                    [texel[channel]; 4]
                } else {
                    texel
                }
            };
            texture.extremes().into_iter().for_each(|texel| estimate.allow(Some(channel(texel))));
            continue;
        }
        let [xs, ys, zs] = place.map(|span| turning_points(request.filter, span));
        for layer in first..=last {
            for (&z, &y) in zs.iter().flat_map(|z| ys.iter().map(move |y| (z, y))) {
                xs.iter().for_each(|&x| estimate.allow(look([x, y, z], layer)));
            }
        }
    }
    if estimate.low[0] > estimate.high[0] {
        estimate.allow(None);
    }
    estimate
}

/// The places along an axis among which the filter has its extremes.
fn turning_points(filter: Filter, span: Span) -> SmallVec<[f64; 8]> {
    let shift = if filter == Filter::Nearest { 0.0 } else { 0.5 };
    let first = (span.low - shift).floor();
    let crossed = ((span.high - shift).floor() - first) as usize;
    let mut points = SmallVec::new();
    points.push(span.low);
    points.extend((1..=crossed).map(|step| first + step as f64 + shift));
    points.extend((filter == Filter::Linear && span.high > span.low).then_some(span.high));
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
fn look(texture: &Texture, filter: Filter, at: [f64; 3], slice: usize) -> Option<Texel> {
    let whole = |at: f64| at.floor().clamp(-1e15, 1e15) as i64;
    if filter == Filter::Nearest {
        return texture.fetch(at.map(whole), slice, false);
    }
    let first = at.map(|it| whole(it - 0.5));
    let corner = |number: usize| {
        texture.fetch([0, 1, 2].map(|axis| first[axis] + (number >> axis & 1) as i64), slice, true)
    };
    if let Filter::Gather(channel) = filter {
        return Some([
            corner(2)?[channel],
            corner(3)?[channel],
            corner(1)?[channel],
            corner(0)?[channel],
        ]);
    }
    let fractions = [0, 1, 2].map(|axis| (at[axis] - 0.5 - first[axis] as f64).clamp(0.0, 1.0));
    let (mut sum, dimensions) = ([0.0; 4], texture.dimensions());
    for number in 0..1 << dimensions {
        let share = |axis: usize| {
            if number >> axis & 1 == 0 { 1.0 - fractions[axis] } else { fractions[axis] }
        };
        let (weight, texel): (f64, _) = ((0..dimensions).map(share).product(), corner(number)?);
        (0..4).for_each(|channel| sum[channel] += weight * texel[channel]);
    }
    Some(sum)
}
