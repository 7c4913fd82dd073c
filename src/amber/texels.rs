//! `EXPECT` lines for an image whose texels have several channels.
//!
//! Amber starts a comparison only at a whole texel, and holds all its values to the first tolerance.
//! So each channel gets its own bounds from a pair of `GE` and `LE` lines.

use super::expectations::Expected;
use super::resources::{float, number};
use crate::interpreter::Determinacy;
use crate::workload::{Format, Kind, Scalar, Tolerance};

/// Amber narrows this to an infinite float.
const BEYOND_FLOATS: f64 = 1e39;

pub fn lines(name: &str, format: Format, all: &[Expected], tolerance: Tolerance) -> Vec<String> {
    let size = format.texel_bits() / 8;
    let mut lines = Vec::new();
    for texel in all.chunk_by(|first, next| first.byte / size == next.byte / size) {
        let (start, scalar) = (texel[0].byte / size * size, texel[0].scalar);
        let mut channels = Vec::from_iter(format.channels().map(|(_, bit)| {
            let channel = texel.iter().find(|it| it.byte == start + bit / 8)?;
            let stated = Channel::of(channel, tolerance);
            if stated.is_none() {
                lines.extend(channel.omission(name));
            }
            stated
        }));
        // A line may end before the texel does.
        while channels.pop_if(|last| last.is_none()).is_some() {}
        let conditions = conditions(&channels, scalar);
        lines.extend(conditions.iter().map(|it| format!("EXPECT {name} IDX {start} {it}")));
    }
    lines
}

/// A channel that is determined, as Amber spells its numbers.
struct Channel {
    value: String,
    bounds: [String; 2],
    /// How far a float may lie from its value.
    slack: f64,
}

impl Channel {
    fn of(expected: &Expected, tolerance: Tolerance) -> Option<Self> {
        let (scalar, value) = (expected.scalar, number(expected.scalar, expected.raw)?);
        if scalar.is_integer() {
            let is_exact = expected.allowed.determinacy() == Determinacy::Exact;
            return is_exact.then(|| Self {
                bounds: [value.clone(), value.clone()],
                value,
                slack: 0.0,
            });
        }
        if scalar.kind != Kind::Float {
            let bounds = expected.steps(tolerance)?.map(|step| step.to_string());
            return Some(Self { value, bounds, slack: 0.0 });
        }
        let [low, high] = expected.bounds(tolerance)?;
        let bounds = [low, high].map(|end| float((end as f32).into()));
        Some(Self { value, bounds, slack: high - low })
    }
}

/// The bounds of a channel that may hold anything.
fn widest(scalar: Scalar) -> [String; 2] {
    let half: i128 = 1 << (scalar.bits - 1);
    match scalar.kind {
        Kind::Float => [-BEYOND_FLOATS, BEYOND_FLOATS].map(float),
        Kind::Signed | Kind::Snorm => [-half, half - 1].map(|end| end.to_string()),
        Kind::Unsigned | Kind::Unorm => [0, 2 * half - 1].map(|end| end.to_string()),
    }
}

fn conditions(channels: &[Option<Channel>], scalar: Scalar) -> Vec<String> {
    if channels.is_empty() {
        return Vec::new();
    }
    let widest = widest(scalar);
    let [lows, highs] = [0, 1].map(|end| {
        let bounds = channels.iter().map(|it| it.as_ref().map_or(&widest, |it| &it.bounds));
        Vec::from_iter(bounds.map(|bounds| bounds[end].as_str())).join(" ")
    });
    if lows == highs {
        return vec![format!("EQ {lows}")];
    }
    let mut conditions = vec![format!("GE {lows}"), format!("LE {highs}")];
    // A NaN passes both of those, and fails only a test for equality.
    let leading = Vec::from_iter(channels.iter().map_while(Option::as_ref));
    if scalar.kind == Kind::Float && !leading.is_empty() {
        let slack = leading.iter().map(|it| it.slack).fold(0.5, f64::max) * 2.0;
        let values = Vec::from_iter(leading.iter().map(|it| it.value.as_str())).join(" ");
        conditions.push(format!("TOLERANCE {} EQ {values}", float(slack.ceil())));
    }
    conditions
}
