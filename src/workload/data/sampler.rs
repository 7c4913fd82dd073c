//! The state of a sampler, as `bindings` gives it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Filter {
    Nearest,
    Linear,
}

/// What lies beyond an image's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Address {
    Repeat,
    Mirror,
    Clamp,
    Border,
    MirrorClamp,
}

/// Of the reference with the texel. In Vulkan's order, where bits 0, 1 and 2 of the number say
/// whether less, equal and greater pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Compare {
    Never,
    Less,
    Equal,
    LessOrEqual,
    Greater,
    NotEqual,
    GreaterOrEqual,
    Always,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Sampler {
    pub mag: Filter,
    pub min: Filter,
    pub mipmap: Filter,
    pub address: [Address; 3],
    pub border: [f32; 4],
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compare: Option<Compare>,
    /// The least and the greatest level of detail.
    pub lod: [f32; 2],
    pub lod_bias: f32,
    pub unnormalized: bool,
}

impl Default for Sampler {
    fn default() -> Self {
        Self::repeating(Filter::Linear, None)
    }
}

impl Sampler {
    /// Those that every device has, in Vulkan's order.
    pub const BORDERS: [[f32; 4]; 3] = [[0.0; 4], [0.0, 0.0, 0.0, 1.0], [1.0; 4]];

    pub fn repeating(filter: Filter, compare: Option<Compare>) -> Self {
        Self {
            mag: filter,
            min: filter,
            mipmap: filter,
            address: [Address::Repeat; 3],
            border: [0.0; 4],
            compare,
            lod: [0.0, 1000.0],
            lod_bias: 0.0,
            unnormalized: false,
        }
    }

    /// Why Vulkan would not take it.
    pub fn fault(&self) -> Option<&'static str> {
        let clamps =
            self.address[..2].iter().all(|it| matches!(it, Address::Clamp | Address::Border));
        let is_plain =
            self.mag == self.min && self.mipmap == Filter::Nearest && self.lod == [0.0; 2];
        if !Self::BORDERS.contains(&self.border) {
            Some("`border` must be [0, 0, 0, 0], [0, 0, 0, 1] or [1, 1, 1, 1]")
        } else if !(self.lod[0] <= self.lod[1]
            && (self.lod[0] + self.lod[1] + self.lod_bias).is_finite())
        {
            Some("`lod` and `lod_bias` need finite numbers, the lesser level first")
        } else if self.unnormalized && !(clamps && is_plain && self.compare.is_none()) {
            Some(
                "`unnormalized` needs one filter, `mipmap: nearest`, `lod: [0, 0]`, edges that clamp, and no `compare`",
            )
        } else {
            None
        }
    }
}
