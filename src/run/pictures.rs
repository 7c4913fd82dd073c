//! The images of two runs, side by side.

use rustc_hash::FxHashSet;

use super::comparison::{Comparison, position};
use crate::workload::{Output, Outputs, Picture};

#[derive(Clone, Debug)]
pub struct ComparedPictures {
    pub name: String,
    pub reference: Picture,
    pub suspect: Picture,
    /// Black where they agree, and from dark red to yellow as they differ more.
    pub difference: Picture,
}

/// Each image that either run wrote. Both must come from the same inputs.
pub fn compare_pictures(
    reference: &Outputs,
    suspect: &Outputs,
    comparison: Option<&Comparison>,
) -> Vec<ComparedPictures> {
    let places = comparison.into_iter().flat_map(|it| it.places.iter().chain(&it.allowed_places));
    let places = places.copied().collect();
    let pairs = reference.outputs.iter().zip(&suspect.outputs);
    let written = pairs.filter(|(before, after)| before.is_shown || after.is_shown);
    written.filter_map(|(before, after)| pictures(before, after, &places)).collect()
}

fn pictures(before: &Output, after: &Output, places: &FxHashSet<u64>) -> Option<ComparedPictures> {
    let texel_bits = before.item.pictured()?.format.texel_bits();
    let (reference, suspect) = (before.item.picture()?, after.item.picture()?);
    let mut difference = Picture::black(reference.width, reference.height);
    before.differences(after, |leaf, expected, found| {
        if !places.contains(&position(before, &leaf)) {
            return;
        }
        let distance =
            (leaf.scalar.to_float(expected) - leaf.scalar.to_float(found)).abs().min(1.0);
        let heat = [160.0 + 380.0 * distance, 255.0 * distance, 0.0, 255.0].map(|it| it as u8);
        let pixel = &mut difference.pixels[(leaf.offset / texel_bits) as usize];
        *pixel = heat.max(*pixel);
    });
    Some(ComparedPictures { name: before.item.name.clone(), reference, suspect, difference })
}
