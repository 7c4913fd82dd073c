//! The level of detail of a lookup, with all that a device may make of it.

use std::f64::consts::SQRT_2;

use super::filter::Span;
use super::texture::{Face, Texture};
use crate::workload::View;

/// Devices keep as few as four bits of its fraction, and take a rough logarithm.
const SLACK: f64 = 1.0 / 16.0 + 1.0 / 8.0;
/// Lower than any sampler can tell from a footprint of no size.
const LOWEST: f64 = -128.0;

/// How the coordinates change from one fragment to the next.
pub type Gradient = [Span; 3];

/// In texels.
fn scaled(texture: &Texture, direction: [f64; 3], gradient: Gradient) -> Gradient {
    let size = texture.image.size.map(f64::from);
    if texture.image.view != View::Cube {
        return [0, 1, 2].map(|axis| {
            if axis < texture.dimensions() {
                gradient[axis].map(|it| it * size[axis])
            } else {
                Span::default()
            }
        });
    }
    let face = Face::of(direction);
    let major = face.major().0;
    let [u, v] = face.minor().map(|(axis, _)| {
        let drift = gradient[major].map(|it| it * direction[axis] / direction[major]);
        gradient[axis].minus(drift).map(|it| it * 0.5 * size[0] / direction[major])
    });
    [u, v, Span::default()]
}

/// `across` and `down` each hold the gradients that a device may choose from, the nominal first.
/// Vulkan lets the length of one be anything from its largest part to √2 times their sum.
pub fn from_gradients(
    texture: &Texture,
    direction: [f64; 3],
    gradients: [&[Gradient]; 2],
    is_accurate: bool,
) -> Span {
    let lengths = gradients.map(|choices| {
        let length = |gradient: &Gradient| {
            let parts = scaled(texture, direction, *gradient);
            let (least, most) =
                (parts.map(|it| it.low.max(-it.high).max(0.0)), parts.map(Span::size));
            let norm = |parts: [f64; 3]| parts.iter().map(|it| it * it).sum::<f64>().sqrt();
            let nominal = norm(parts.map(|it| it.nominal));
            if is_accurate {
                Span { nominal, low: norm(least), high: norm(most) }
            } else {
                Span {
                    nominal,
                    low: least.into_iter().fold(0.0, f64::max),
                    high: SQRT_2 * most.iter().sum::<f64>(),
                }
            }
        };
        let lengths = choices.iter().take(if is_accurate { 1 } else { usize::MAX }).map(length);
        lengths
            .reduce(|all, it| Span { low: all.low.min(it.low), high: all.high.max(it.high), ..all })
            .unwrap_or_default()
    });
    let [across, down] = lengths;
    let longer = Span {
        nominal: across.nominal.max(down.nominal),
        low: across.low.max(down.low),
        high: across.high.max(down.high),
    };
    let detail = longer.map(|it| it.log2().max(LOWEST));
    match texture.image.view {
        _ if is_accurate => detail,
        // Devices carry a gradient onto a face in ways of their own.
        View::Cube => detail.widened(SLACK + 1.0),
        _ => detail.widened(SLACK),
    }
}

/// A level that the shader states is only cut to the device's bits, which leaves a whole one alone.
pub fn quantized(detail: Span) -> Span {
    Span {
        low: (detail.low * 16.0).floor() / 16.0,
        high: (detail.high * 16.0).ceil() / 16.0,
        ..detail
    }
}
