//! The hash by which IGC names a shader in its dumps and in Options.txt.

use std::fmt;

/// IGC's 64-bit hash of a module's words. It prints as 16 hexadecimal digits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ShaderHash(pub u64);

impl ShaderHash {
    /// Hashes a whole binary, header included, read as little-endian words.
    pub fn of(bytes: &[u8]) -> Self {
        // Bob Jenkins' 96-bit mix, fed one word a round.
        const SHIFTS: [[u32; 3]; 3] = [[13, 8, 13], [12, 16, 5], [3, 10, 15]];
        let (mut a, mut b, mut c) = (0x428a_2f98_u32, 0x7137_4491_u32, 0xb5c0_fbcf_u32);
        for word in bytes.as_chunks().0 {
            a ^= u32::from_le_bytes(*word);
            for [first, second, third] in SHIFTS {
                a = a.wrapping_sub(b).wrapping_sub(c) ^ (c >> first);
                b = b.wrapping_sub(c).wrapping_sub(a) ^ (a << second);
                c = c.wrapping_sub(a).wrapping_sub(b) ^ (b >> third);
            }
        }
        Self((u64::from(b) << 32) | u64::from(c))
    }
}

impl fmt::Display for ShaderHash {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", self.0)
    }
}

impl serde::Serialize for ShaderHash {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_names_of_real_igc_dumps() {
        let hash = |words: &[u32]| {
            let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            ShaderHash::of(&bytes).to_string()
        };
        assert_eq!(hash(&[0x0723_0203, 0x10000, 0, 1, 0]), "aafc2dbebe889efd");
        assert_eq!(
            hash(&[0x0723_0203, 0x10000, 0, 1, 0, 0x20011, 1, 0x20011, 5, 0x3000e, 0, 1]),
            "6bab62b1209eb3f7"
        );
    }
}
