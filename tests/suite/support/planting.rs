//! Changes one instruction of a module, as a miscompile might, and keeps it valid.

use fastrand::Rng;
use rspirv::spirv::{GlslStd450Op, Op};

/// Operations that may stand for each other: they take and give the same types.
pub const OPERATIONS: [&[Op]; 11] = {
    use Op::*;
    [
        &[FAdd, FSub, FMul, FDiv],
        &[IAdd, ISub, IMul],
        &[BitwiseAnd, BitwiseOr, BitwiseXor],
        &[ShiftLeftLogical, ShiftRightLogical, ShiftRightArithmetic],
        &[UDiv, UMod],
        &[SDiv, SMod],
        &[LogicalAnd, LogicalOr],
        &[FOrdLessThan, FOrdGreaterThan, FOrdLessThanEqual, FOrdGreaterThanEqual, FOrdEqual],
        &[IEqual, INotEqual, ULessThan, UGreaterThan, ULessThanEqual, UGreaterThanEqual],
        &[SLessThan, SGreaterThan, SLessThanEqual, SGreaterThanEqual],
        &[DPdx, DPdy, Fwidth],
    ]
};

pub const FUNCTIONS: [&[GlslStd450Op]; 6] = {
    use GlslStd450Op::*;
    [
        &[FMin, FMax, NMin, NMax, Step, Pow, Reflect],
        &[Floor, Ceil, Fract, FAbs, Normalize, Sqrt, InverseSqrt],
        &[Sin, Cos, Exp, Exp2, Log, Log2],
        &[FMix, Fma, FClamp, SmoothStep],
        &[UMin, UMax],
        &[SMin, SMax],
    ]
};

pub struct Planted {
    pub bytes: Vec<u8>,
    pub description: String,
}

pub fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)).collect()
}

/// Each instruction's position, operation and words.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = (usize, Option<Op>, &[u32])> {
    let length = |start: usize| Some((words.get(start)? >> 16) as usize);
    let starts = std::iter::successors(Some(5), move |start| Some(start + length(*start)?));
    starts.filter_map(move |start| {
        let instruction = &words[start..start + length(start)?];
        Some((start, Op::from_u32(instruction[0] & 0xffff), instruction))
    })
}

/// A word's position, its new value, and what that means.
type Change = (usize, u32, String);

fn make_one(mut words: Vec<u32>, changes: Vec<Change>, rng: &mut Rng) -> Option<Planted> {
    let (position, word, description) = rng.choice(changes)?;
    words[position] = word;
    Some(Planted { bytes: words.into_iter().flat_map(u32::to_le_bytes).collect(), description })
}

/// `None` if the module has no operation to change.
pub fn another_operation(bytes: &[u8], rng: &mut Rng) -> Option<Planted> {
    let words = words_of(bytes);
    let (mut changes, mut glsl_set) = (Vec::new(), None);
    for (start, op, instruction) in instructions(&words) {
        let first = instruction[0];
        let mut options = Vec::new();
        let mut offer = |at: usize, word: u32, text: String| {
            options.push((start + at, word, format!("%{}: {text}", instruction[2])));
        };
        match op {
            Some(Op::ExtInstImport) if instruction[2].to_le_bytes() == *b"GLSL" => {
                glsl_set = Some(instruction[1]);
            }
            Some(Op::ExtInst) if Some(instruction[3]) == glsl_set => {
                let own = GlslStd450Op::from_u32(instruction[4])?;
                others(&FUNCTIONS, own)
                    .for_each(|it| offer(4, it as u32, format!("{own:?} to {it:?}")));
            }
            Some(Op::FNegate | Op::SNegate | Op::Not | Op::LogicalNot) => {
                offer(0, first & !0xffff | Op::CopyObject as u32, "no negation".to_owned());
            }
            Some(Op::Select) => offer(4, instruction[5], "OpSelect ignores its condition".into()),
            Some(own) => others(&OPERATIONS, own)
                .for_each(|it| offer(0, first & !0xffff | it as u32, format!("{own:?} to {it:?}"))),
            None => {}
        }
        changes.extend(rng.choice(options));
    }
    make_one(words, changes, rng)
}

/// The other members of the groups that hold something.
pub fn others<T: Copy + PartialEq>(groups: &[&[T]], own: T) -> impl Iterator<Item = T> {
    let group = groups.iter().filter(move |group| group.contains(&own));
    group.flat_map(|group| group.iter().copied()).filter(move |other| *other != own)
}
