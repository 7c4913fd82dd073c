//! Compares what a command printed for the reference and for the suspect.

use super::observation::{Failure, Signature, Symptom};

/// Without a tolerance, outputs must be the same bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tolerances {
    /// Absolute up to a magnitude of 1, and relative above it.
    pub floats: Option<f64>,
    /// Whether a word of eight hexadecimal digits holds the bits of a float.
    pub hex_floats: bool,
}

const SHOWN_WIDTH: usize = 100;

impl Tolerances {
    /// The wrong result, if there are differences that count.
    pub fn difference(&self, reference: &[u8], suspect: &[u8]) -> Option<Failure> {
        let [expected, found] = [reference, suspect]
            .map(|output| output.split(|&byte| byte == b'\n').collect::<Vec<_>>());
        let differing = (0..expected.len().max(found.len())).filter(|&at| {
            match (expected.get(at), found.get(at)) {
                (Some(expected), Some(found)) => {
                    expected != found && !self.is_close(expected, found)
                }
                _ => true,
            }
        });
        let places: Vec<u64> = differing.map(|line| line as u64).collect();
        let first = *places.first()? as usize;
        let shown = |lines: &[&[u8]]| {
            lines.get(first).map_or("nothing".to_owned(), |line| {
                String::from_utf8_lossy(&line[..line.len().min(SHOWN_WIDTH)]).into_owned()
            })
        };
        let others = match places.len() - 1 {
            0 => String::new(),
            count => format!(", and {count} more"),
        };
        let detail = format!(
            "line {} of the output differs{others}\nreference: {}\nsuspect:   {}",
            first + 1,
            shown(&expected),
            shown(&found)
        );
        let signature = Signature::wrong_at(&places);
        Some(Failure::new(Symptom::WrongResult, signature, detail))
    }

    fn is_close(&self, expected: &[u8], found: &[u8]) -> bool {
        let (Some(tolerance), Ok(expected), Ok(found)) =
            (self.floats, str::from_utf8(expected), str::from_utf8(found))
        else {
            return false;
        };
        let [expected, found] = [expected, found].map(tokens);
        expected.len() == found.len()
            && expected.iter().zip(found).all(|(expected, found)| {
                *expected == found
                    || self.floats_in(expected, found).is_some_and(|[a, b]| {
                        a.is_nan() && b.is_nan()
                            || (a - b).is_finite()
                                && (a - b).abs() <= tolerance * a.abs().max(b.abs()).max(1.0)
                    })
            })
    }

    /// Integers must stay exact, so one of the two has to be written as only a float is.
    fn floats_in(&self, first: &str, second: &str) -> Option<[f64; 2]> {
        let bits = |token: &str| {
            let digits = token.strip_prefix("0x").unwrap_or(token);
            if !self.hex_floats || digits.len() != 8 {
                return None;
            }
            u32::from_str_radix(digits, 16).ok().map(|bits| f64::from(f32::from_bits(bits)))
        };
        if let Some(pair) = bits(first).zip(bits(second)) {
            return Some(pair.into());
        }
        let is_float = |token: &str| {
            [".", "e-", "e+", "nan"].iter().any(|mark| token.to_ascii_lowercase().contains(mark))
        };
        if !is_float(first) && !is_float(second) {
            return None;
        }
        first.parse().ok().zip(second.parse().ok()).map(Into::into)
    }
}

/// Words and numbers, and each punctuation mark by itself.
fn tokens(line: &str) -> Vec<&str> {
    let is_mark = |it: char| !it.is_alphanumeric() && !"+-._".contains(it);
    let parts = line
        .split_inclusive(is_mark)
        .flat_map(|part| <[&str; 2]>::from(part.split_at(part.trim_end_matches(is_mark).len())));
    parts.filter(|token| !token.trim().is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_may_drift_and_integers_may_not() {
        let differs = |hex_floats, a: &str, b: &str| {
            Tolerances { floats: Some(1e-3), hex_floats }
                .difference(a.as_bytes(), b.as_bytes())
                .is_some()
        };
        assert!(!differs(false, "x[1] = (1, 2000.5) nan", "x[1] = (0.99999, 2000.6)  -nan"));
        assert!(
            differs(false, "1.0", "1.1")
                && differs(false, "100000", "100001")
                && differs(false, "1.0", "inf")
        );
        assert!(differs(false, "3f800000", "3f800001") && differs(false, "1e000005", "10e00004"));
        assert!(!differs(true, "3f800000", "3f800001") && differs(true, "3f800000", "40000000"));
        assert!(differs(false, "1.0\n", "1.0\n2.0\n"));
        assert!(Tolerances::default().difference(b"1.0", b"1.00001").is_some());
    }
}
