//! Damaged modules.

use fastrand::Rng;

/// Changes a few words, keeping the framing so that the module gets past the reader.
pub fn mutate_module(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let words: Vec<u32> =
        bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
    let (mut instructions, mut rest) = (Vec::new(), &words[5..]);
    while let Some(first) = rest.first() {
        let (instruction, after) = rest.split_at((first >> 16) as usize);
        instructions.push(instruction.to_vec());
        rest = after;
    }
    for _ in 0..rng.u32(1..4) {
        let (at, other) = (rng.usize(..instructions.len()), rng.usize(..instructions.len()));
        let borrowed = *rng.choice(&instructions[other]).unwrap();
        let target = &mut instructions[at];
        match rng.u32(..7) {
            0 => drop(instructions.remove(at)),
            1 => instructions.swap(at, other),
            2 => instructions.insert(at, instructions[other].clone()),
            3 => target.truncate(rng.usize(1..=target.len())),
            4 => target.push(borrowed),
            _ => {
                *rng.choice(target.iter_mut()).unwrap() =
                    [borrowed, borrowed, 0, u32::MAX, rng.u32(..70), 1 << rng.u32(..32)]
                        [rng.usize(..6)]
            }
        }
    }
    instructions
        .iter_mut()
        .for_each(|words| words[0] = (words.len() as u32) << 16 | words[0] & 0xffff);
    let bound = [words[3], words[3], words[3], 0, u32::MAX][rng.usize(..5)];
    let header = [words[0], words[1], rng.u32(..), bound, 0];
    header.into_iter().chain(instructions.concat()).flat_map(u32::to_le_bytes).collect()
}
