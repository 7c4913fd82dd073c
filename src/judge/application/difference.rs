//! Compares what is watched of two runs of an application.

use super::starter::Start;
use crate::judge::observation::{Failure, Signature, Symptom};
use crate::judge::outputs::Tolerances;
use crate::judge::watch::Watch;
use crate::workload::Picture;

/// How far a channel may move, of its whole range. A correct optimiser moves it by 1 in 255.
const CHANNEL_TOLERANCE: f64 = 3.0 / 255.0;
/// Rounding can also move an edge, and with it single pixels by any amount. One in this many may.
const STRAY_PIXELS: usize = 5000;
const TEXEL_LIMIT: u64 = 1 << 27;

/// Why a run has nothing to be compared by.
pub fn absence(watch: &Watch, start: &Start) -> Option<String> {
    match (watch, &start.activity.frame) {
        (Watch::File(path), _) if start.file.is_none() => {
            Some(format!("it did not write {}", path.display()))
        }
        (Watch::Frame(number), None) => Some(format!("it never presented frame {number}")),
        (Watch::Frame(_), Some(Err(reason))) => Some(reason.clone()),
        _ => None,
    }
}

pub fn between(
    watch: &Watch,
    tolerance: Option<f64>,
    reference: &Start,
    suspect: &Start,
) -> Option<Failure> {
    if let Some(failure) = suspect.breakdown() {
        return Some(failure);
    } else if suspect.finished.end != reference.finished.end || absence(watch, suspect).is_some() {
        let mut failure = suspect.failure(Symptom::WrongResult, Signature::Unknown);
        failure.detail.extend(absence(watch, suspect).map(|absence| format!("\n{absence}")));
        return Some(failure);
    }
    let starts = [reference, suspect];
    let detail = match (watch, starts.map(|it| it.file.as_deref().unwrap_or_default())) {
        (Watch::Frame(_), _) => match starts.map(|it| it.activity.frame.as_ref()) {
            [Some(Ok(expected)), Some(Ok(found))] => pictures(tolerance, expected, found),
            _ => None,
        },
        (Watch::File(_), files) => match files.map(|it| Picture::from_png(it, TEXEL_LIMIT)) {
            [Ok(expected), Ok(found)] => pictures(tolerance, &expected, &found),
            _ => bytes(tolerance, files, "file"),
        },
        _ => bytes(tolerance, starts.map(|it| &it.finished.stdout[..]), "output"),
    };
    // An application mixes the work of many shaders, so the wrong places do not tell bugs apart.
    let (symptom, signature) = (Symptom::WrongResult, Signature::Unknown);
    Some(Failure::new(symptom, signature, detail?))
}

fn bytes(floats: Option<f64>, [expected, found]: [&[u8]; 2], what: &str) -> Option<String> {
    if [expected, found].iter().all(|it| str::from_utf8(it).is_ok()) {
        let failure = Tolerances { floats, hex_floats: false }.difference(expected, found)?;
        return Some(failure.detail.replacen("output", what, 1));
    }
    let first =
        (0..expected.len().max(found.len())).find(|&at| expected.get(at) != found.get(at))?;
    Some(format!("the {what} differs from byte {first} on"))
}

fn pictures(tolerance: Option<f64>, expected: &Picture, found: &Picture) -> Option<String> {
    let [size, found_size] = [expected, found].map(|it| format!("{}x{}", it.width, it.height));
    if size != found_size {
        return Some(format!("the picture is {found_size}, not {size}"));
    }
    let most = (tolerance.unwrap_or(CHANNEL_TOLERANCE) * 255.0).round() as u8;
    let differs = |&at: &usize| {
        expected.pixels[at]
            .iter()
            .zip(found.pixels[at])
            .any(|(own, other)| own.abs_diff(other) > most)
    };
    let places = Vec::from_iter((0..expected.pixels.len().min(found.pixels.len())).filter(differs));
    let strays = if tolerance.is_some() { 0 } else { expected.pixels.len() / STRAY_PIXELS };
    if places.len() <= strays {
        return None;
    }
    let (&first, width) = (places.first()?, expected.width as usize);
    Some(format!(
        "{} of the {size} pixels differ by more than {most} in 255\nthe first, at ({}, {}), is {:?} \
         and not {:?}",
        places.len(),
        first % width,
        first / width,
        found.pixels[first],
        expected.pixels[first]
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_may_move_every_pixel_a_little_and_a_few_a_lot() {
        let black = Picture::black(100, 100);
        let differs = |tolerance, count, level| {
            let mut moved = black.clone();
            moved.pixels[..count].fill([0, level, 0, 255]);
            pictures(tolerance, &black, &moved).is_some()
        };
        assert!(!differs(None, 10_000, 3) && !differs(None, 2, 255));
        assert!(differs(None, 3, 4) && differs(Some(0.0), 1, 1) && !differs(Some(0.1), 10_000, 25));
    }
}
