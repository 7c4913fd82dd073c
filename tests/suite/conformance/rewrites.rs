//! Random arithmetic, rewritten in the ways that Vulkan allows a compiler, on inputs of every
//! magnitude and sign. No rewrite may be blamed.

use fastrand::Rng;
use rayon::prelude::*;

use super::{Device, assert_none, objection, report_of};
use crate::support::{Workspace, seeds};

const INPUTS: usize = 8;
const RESULTS: usize = 6;
const INVOCATIONS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Width {
    Half,
    Relaxed,
    Single,
    Double,
}

impl Width {
    /// The power of two at which it overflows.
    fn exponents(self) -> i32 {
        match self {
            Self::Half | Self::Relaxed => 16,
            Self::Single => 128,
            Self::Double => 1024,
        }
    }

    fn round(self, number: f64) -> f64 {
        match self {
            Self::Half | Self::Relaxed => half::f16::from_f64(number).into(),
            Self::Single => (number as f32).into(),
            Self::Double => number,
        }
    }

    /// `spread` is the share of the exponents that it is drawn from.
    fn random(self, rng: &mut Rng, spread: f64) -> f64 {
        let most = (f64::from(self.exponents() - 1) * spread) as i32;
        let significand =
            if rng.bool() { 1.0 + rng.f64() * 0.99 } else { f64::from(rng.u8(8..16)) / 8.0 };
        let sign = if rng.u8(..3) == 0 { -1.0 } else { 1.0 };
        self.round(sign * significand * 2f64.powi(rng.i32(-most - 2..=most)))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Half => "float16_t",
            Self::Relaxed => "mediump float",
            Self::Single => "float",
            Self::Double => "double",
        }
    }

    fn literal(self, number: f64) -> String {
        let suffix = match self {
            Self::Half => "hf",
            Self::Double => "lf",
            _ => "",
        };
        if number.is_finite() {
            format!("({number:e}{suffix})")
        } else {
            format!("({:e}{suffix} / 0.0{suffix})", number.signum())
        }
    }
}

#[derive(Clone)]
enum Tree {
    Input(usize),
    Constant(f64),
    Negation(Box<Tree>),
    Sum(Vec<Tree>),
    Product(Vec<Tree>),
    Quotient(Box<Tree>, Box<Tree>),
    /// Of two vectors of four inputs.
    Dot([[usize; 2]; 4]),
}

impl Tree {
    fn random(rng: &mut Rng, width: Width, depth: u32) -> Self {
        let several = |rng: &mut Rng, most| {
            (0..rng.usize(2..=most))
                .map(|_| Self::random(rng, width, depth - 1))
                .collect::<Vec<_>>()
        };
        match if depth == 0 { rng.u8(..4) } else { rng.u8(3..12) } {
            0..3 => Self::Input(rng.usize(..INPUTS)),
            3 if depth == 0 => {
                let spread = [0.1, 0.7][rng.usize(..2)];
                Self::Constant(width.random(rng, spread))
            }
            3 => Self::Dot([(); 4].map(|()| [(); 2].map(|()| rng.usize(..INPUTS)))),
            4 => Self::Negation(Self::random(rng, width, depth - 1).into()),
            5 => Self::Quotient(
                Self::random(rng, width, depth).into(),
                Self::Input(rng.usize(..INPUTS)).into(),
            ),
            // Each starts with an input, or else glslang would fold it in a precision of its own.
            6..9 => Self::Sum([vec![Self::Input(rng.usize(..INPUTS))], several(rng, 6)].concat()),
            _ => Self::Product([vec![Self::Input(rng.usize(..INPUTS))], several(rng, 3)].concat()),
        }
    }

    fn as_written(&self, width: Width) -> String {
        let joined = |parts: &[Self], operator| {
            format!(
                "({})",
                Vec::from_iter(parts.iter().map(|it| it.as_written(width))).join(operator)
            )
        };
        match self {
            Self::Input(number) => format!("x{number}"),
            Self::Constant(number) => width.literal(*number),
            Self::Negation(operand) => format!("(-{})", operand.as_written(width)),
            Self::Sum(terms) => joined(terms, " + "),
            Self::Product(factors) => joined(factors, " * "),
            Self::Quotient(top, bottom) => {
                format!("({} / {})", top.as_written(width), bottom.as_written(width))
            }
            Self::Dot(pairs) => {
                let vector = |side: usize| {
                    let name = match width {
                        Width::Half => "f16vec4",
                        Width::Double => "dvec4",
                        _ => "vec4",
                    };
                    format!("{name}({})", pairs.map(|pair| format!("x{}", pair[side])).join(", "))
                };
                format!("dot({}, {})", vector(0), vector(1))
            }
        }
    }
}

/// Writes a tree as some compiler might have left it.
struct Rewriter {
    rng: Rng,
    width: Width,
}

impl Rewriter {
    fn write(&mut self, tree: &Tree) -> String {
        let text = match tree {
            Tree::Input(_) | Tree::Constant(_) => tree.as_written(self.width),
            Tree::Negation(operand) => format!("(-{})", self.write(operand)),
            Tree::Dot(pairs) => {
                self.sum(pairs.map(|pair| Tree::Product(pair.map(Tree::Input).into())).into())
            }
            Tree::Sum(terms) => self.sum(terms.clone()),
            Tree::Product(factors) => self.product(factors.clone()),
            Tree::Quotient(top, bottom) => match (&**top, self.rng.bool()) {
                (Tree::Quotient(top, first), true) => {
                    let divisor = self.product(vec![(**first).clone(), (**bottom).clone()]);
                    format!("({} / {divisor})", self.write(top))
                }
                (_, true) => self.product(vec![
                    (**top).clone(),
                    Tree::Quotient(Tree::Constant(1.0).into(), bottom.clone()),
                ]),
                (_, false) => format!("({} / {})", self.write(top), self.write(bottom)),
            },
        };
        format!("flush({text})")
    }

    /// Takes nested operations of one kind together, folds their constants, and shuffles the rest.
    fn flatten(&mut self, mut pending: Vec<Tree>, is_sum: bool) -> Vec<Tree> {
        let (mut parts, mut constant) = (Vec::new(), None::<f64>);
        while let Some(part) = pending.pop() {
            match part {
                Tree::Sum(inner) if is_sum => pending.extend(inner),
                Tree::Product(inner) if !is_sum => pending.extend(inner),
                Tree::Constant(number) => {
                    let folded = constant
                        .map_or(number, |it| if is_sum { it + number } else { it * number });
                    constant = Some(self.width.round(folded));
                }
                other => parts.push(other),
            }
        }
        parts.extend(constant.map(Tree::Constant));
        self.rng.shuffle(&mut parts);
        parts
    }

    fn sum(&mut self, terms: Vec<Tree>) -> String {
        let mut terms = self.flatten(terms, true);
        if terms.len() == 1 {
            return self.write(&terms[0]);
        }
        let rest =
            terms.split_off(if self.rng.bool() { 1 } else { self.rng.usize(1..terms.len()) });
        match &terms[..] {
            [Tree::Product(factors)] if self.width != Width::Double && self.rng.bool() => {
                let (first, others) =
                    (self.write(&factors[0]), self.product(factors[1..].to_vec()));
                format!("flush(fuse({first}, {others}, {}))", self.sum(rest))
            }
            _ => format!("flush({} + {})", self.sum(terms), self.sum(rest)),
        }
    }

    fn product(&mut self, factors: Vec<Tree>) -> String {
        let mut factors = self.flatten(factors, false);
        if factors.len() == 1 {
            return self.write(&factors[0]);
        }
        let rest = factors.split_off(self.rng.usize(1..factors.len()));
        match (&factors[..], &rest[..]) {
            ([Tree::Sum(terms)], [factor @ (Tree::Input(_) | Tree::Constant(_))])
                if self.rng.bool() =>
            {
                self.sum(
                    terms
                        .iter()
                        .map(|term| Tree::Product(vec![term.clone(), factor.clone()]))
                        .collect(),
                )
            }
            _ => format!("flush({} * {})", self.product(factors), self.product(rest)),
        }
    }
}

fn shader(width: Width, functions: &str, expressions: &[String]) -> String {
    let stored = if width == Width::Double { "double" } else { "float" };
    let (name, cast) = (width.name(), width.name().trim_start_matches("mediump "));
    let inputs = (0..INPUTS).map(|at| format!("{name} x{at} = {cast}(inputs[i][{at}]);\n"));
    let results = expressions
        .iter()
        .enumerate()
        .map(|(at, it)| format!("results[i][{at}] = {stored}({it});\n"));
    format!(
        "#version 460
         #extension GL_EXT_shader_explicit_arithmetic_types : require
         layout(local_size_x = {INVOCATIONS}) in;
         layout(binding = 0) readonly buffer In {{ {stored} inputs[{INVOCATIONS}][{INPUTS}]; }};
         layout(binding = 1) writeonly buffer Out {{ {stored} results[{INVOCATIONS}][{RESULTS}]; }};
         {functions}
         void main() {{ uint i = gl_LocalInvocationIndex; {} }}",
        String::from_iter(inputs.chain(results))
    )
}

/// What is wrong, how many values had bounds, and whether the rewrite changed any bits.
fn try_seed(work: &Workspace, seed: u64) -> (Option<String>, u64, bool) {
    let mut rng = Rng::with_seed(seed);
    let width = [Width::Single, Width::Half, Width::Relaxed, Width::Double][seed as usize % 4];
    let trees = [(); RESULTS].map(|()| {
        let depth = rng.u32(1..=2);
        Tree::random(&mut rng, width, depth)
    });
    let mut bytes = Vec::new();
    for position in 0..INVOCATIONS * INPUTS {
        let number = width.random(&mut rng, [0.0, 0.1, 0.4, 1.0][position / INPUTS % 4]);
        let number = if rng.u8(..32) == 0 { 0.0 } else { number };
        match width {
            Width::Double => bytes.extend(number.to_le_bytes()),
            _ => bytes.extend((number as f32).to_le_bytes()),
        }
    }
    let file = work.write(&format!("{seed}.bin"), bytes);
    let settings = serde_json::json!({"run": {"tolerance": 0, "bindings": [{"set": 0, "binding": 0, "file": file}]}});
    let options = work.write(&format!("{seed}.yaml"), settings.to_string());

    let own = if width == Width::Relaxed { Width::Half } else { width };
    let (name, least) = (own.name(), if rng.bool() { 2f64.powi(2 - own.exponents()) } else { 0.0 });
    let functions = format!(
        "{name} flush({name} x) {{ return abs(x) < {} ? {name}(0) : x; }}
         {name} fuse({name} a, {name} b, {name} c) {{ return {name}(double(a) * double(b) + double(c)); }}",
        own.literal(least)
    );
    let mut rewriter = Rewriter { rng, width: own };
    let original = work.compile(
        "comp",
        &shader(width, "", &trees.each_ref().map(|it| it.as_written(width))),
        &["-g"],
    );
    let rewritten = work.compile(
        "comp",
        &shader(own, &functions, &trees.each_ref().map(|it| rewriter.write(it))),
        &[],
    );
    let run = |module| {
        let mut run = Device::Interpreter.run(module);
        run.arg("--options").arg(&options);
        run
    };
    let report = report_of(run(&original).arg("--against").arg(&rewritten));
    let count = |key: &str| report["determined"][key].as_u64().unwrap_or(0);
    let complaint = objection(&report).map(|text| {
        let place = report["comparison"]["first"][0]["place"].as_str().unwrap_or_default();
        let tree = place.chars().nth_back(1).and_then(|it| trees.get(it.to_digit(10)? as usize));
        format!("seed {seed}, {width:?}: {text} in {:?}", tree.map(|it| it.as_written(width)))
    });
    (complaint, count("exact") + count("range"), report["verdict"] != "same")
}

#[test]
#[ignore = "needs glslang"]
fn no_legal_rewrite_is_blamed() {
    let work = Workspace::new();
    let trials: Vec<_> = seeds(32).into_par_iter().map(|seed| try_seed(&work, seed)).collect();
    let bounded = trials.iter().map(|it| it.1).sum::<u64>() as usize * 100
        / (trials.len() * INVOCATIONS * RESULTS);
    let changed = trials.iter().filter(|it| it.2).count();
    println!("of {} shaders, {changed} changed; {bounded}% of the values had bounds", trials.len());
    assert_none(trials.iter().filter_map(|it| it.0.clone()).collect());
    assert!(bounded >= 70 && changed * 10 >= trials.len() * 9);
}
