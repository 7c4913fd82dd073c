//! `EXPECT` lines for the values that the specification determines.

use super::resources::{float, is_denormal_half, number};
use crate::interpreter::{Allowed, Determinacy};
use crate::workload::{Kind, Scalar, Tolerance};

/// Starts the line that stands for a value which is determined, but which no `EXPECT` can state.
pub const OMISSION: &str = "# Amber cannot state the range of";

pub fn omission_at(name: &str, byte: u64) -> String {
    format!("{OMISSION} {name} at byte {byte}.")
}

/// One scalar of a buffer, as the interpreter left it.
pub struct Expected {
    pub byte: u64,
    pub scalar: Scalar,
    pub raw: u64,
    pub allowed: Allowed,
}

impl Expected {
    /// The least and the greatest float that the runner would accept.
    pub fn bounds(&self, tolerance: Tolerance) -> Option<[f64; 2]> {
        let [mut low, mut high] = self.allowed.float_range()?;
        // Amber reads a denormal half as 0.
        if is_denormal_half(self.scalar, low) || is_denormal_half(self.scalar, high) {
            (low, high) = (low.min(0.0), high.max(0.0));
        }
        let slack = tolerance.value() * low.abs().max(high.abs()).max(1.0);
        Some([low - slack, high + slack]).filter(|it| it.iter().all(|end| end.is_finite()))
    }

    /// The same for a normalised scalar, which Amber reads as an integer. A device may round the
    /// last step either way.
    pub fn steps(&self, tolerance: Tolerance) -> Option<[i64; 2]> {
        let scalar = self.scalar;
        let [low, high] = self.bounds(tolerance)?.map(|end| scalar.nearest(end));
        Some(match scalar.kind {
            Kind::Snorm => {
                let most = (1 << (scalar.bits - 1)) - 1;
                [scalar.sign_extended(low) - 1, (scalar.sign_extended(high) + 1).min(most)]
            }
            _ => [(low as i64 - 1).max(0), (high as i64 + 1).min((1 << scalar.bits) - 1)],
        })
    }

    pub fn omission(&self, name: &str) -> Option<String> {
        let is_determined =
            matches!(self.allowed.determinacy(), Determinacy::Exact | Determinacy::Range);
        is_determined.then(|| omission_at(name, self.byte))
    }

    /// The conditions on it, in a buffer that Amber reads as a list of `element`.
    pub fn conditions(&self, element: Scalar, tolerance: Tolerance) -> Option<Vec<(u64, String)>> {
        let is_exact = self.allowed.determinacy() == Determinacy::Exact;
        // An integer that was cast from a float has that float's range.
        let is_cast = !is_exact && self.allowed.float_range().is_some();
        let scalar = if is_cast { self.allowed.meaning() } else { self.scalar };
        let conditions = match (scalar.is_integer(), scalar.bits) {
            (true, 64) if is_exact && element == Scalar::WORD => {
                let [low, high] = [self.raw as u32, (self.raw >> 32) as u32];
                vec![format!("EQ {low} {high}")]
            }
            (true, bits) if is_exact && bits == element.bits => {
                vec![format!("EQ {}", number(element, self.raw)?)]
            }
            (true, bits) if bits == element.bits && bits <= 32 => {
                let [low, high] = self.allowed.whole_integer_ends()?;
                // Such a range wraps round.
                if element.to_float(low) > element.to_float(high) {
                    return None;
                }
                vec![
                    format!("GE {}", number(element, low)?),
                    format!("LE {}", number(element, high)?),
                ]
            }
            (false, 16 | 32) if scalar == element && element.kind == Kind::Float => {
                let ([low, high], value) =
                    (self.bounds(tolerance)?, self.scalar.to_float(self.raw));
                // Amber reads decimals, which may miss the value by one step.
                let step = if element.bits == 16 { 1.0 / 1024.0 } else { f64::from(f32::EPSILON) };
                let slack = ((high - value).max(value - low) + value.abs() * step) as f32;
                let equal = format!("EQ {}", number(element, self.raw)?);
                vec![if slack > 0.0 {
                    format!("TOLERANCE {} {equal}", float(slack.into()))
                } else {
                    equal
                }]
            }
            // Floats of one sign are ordered as their bits are. Of a double, the high word will do.
            (false, 32 | 64) if element == Scalar::WORD => {
                let ends = self.bounds(tolerance).filter(|[low, high]| low * high > 0.0)?;
                let above = u64::from(scalar.bits - 32);
                let [first, second] = ends.map(|it| scalar.nearest(it) >> above);
                let at = self.byte + above / 8;
                return Some(vec![
                    (at, format!("GE {}", first.min(second))),
                    (at, format!("LE {}", first.max(second))),
                ]);
            }
            (false, bits) if scalar == element && bits <= 16 => {
                let [low, high] = self.steps(tolerance)?;
                vec![format!("GE {low}"), format!("LE {high}")]
            }
            _ => return None,
        };
        Some(conditions.into_iter().map(|it| (self.byte, it)).collect())
    }
}

/// `bytes` is the whole buffer. Its narrow scalars are checked by the word, where all are exact.
pub fn lines(
    name: &str,
    element: Scalar,
    all: &[Expected],
    bytes: &[u8],
    tolerance: Tolerance,
) -> Vec<String> {
    let (mut conditions, mut omissions) = (Vec::new(), Vec::new());
    for word in
        all.chunk_by(|first, next| element == Scalar::WORD && first.byte / 4 == next.byte / 4)
    {
        let start = word[0].byte / 4 * 4;
        if word[0].scalar.bits >= element.bits {
            match word[0].conditions(element, tolerance) {
                Some(own) => conditions.extend(own),
                None => omissions.extend(word[0].omission(name)),
            }
        } else if word.iter().all(|it| it.allowed.determinacy() == Determinacy::Exact) {
            let mut padded = bytes.iter().skip(start as usize).copied();
            let value = u32::from_le_bytes([(); 4].map(|()| padded.next().unwrap_or(0)));
            conditions.push((start, format!("EQ {value}")));
        } else {
            omissions.extend(word.iter().filter_map(|it| it.omission(name)));
        }
    }
    // Words that follow one another share a line.
    let follows = |(at, first): &(u64, String), (next, second): &(u64, String)| {
        element.bits == 32
            && at + 4 == *next
            && next % 32 != 0
            && first.starts_with("EQ")
            && second.starts_with("EQ")
    };
    let line = |run: &[(u64, String)]| {
        let more = String::from_iter(run[1..].iter().map(|(_, it)| it.trim_start_matches("EQ")));
        format!("EXPECT {name} IDX {} {}{more}", run[0].0, run[0].1)
    };
    conditions.chunk_by(follows).map(line).chain(omissions).collect()
}
