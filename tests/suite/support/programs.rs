//! Random, well-defined compute shaders whose control flow is as hard on an inliner as GLSL allows.

use fastrand::Rng;

const FUNCTIONS: usize = 5;

struct Writer {
    rng: Rng,
    /// The function being written, which may call those before it.
    function: usize,
    calls_left: u32,
    names: u32,
}

pub fn tangled(seed: u64) -> String {
    let mut writer = Writer { rng: Rng::with_seed(seed), function: 0, calls_left: 0, names: 0 };
    let mut glsl = "#version 450\nlayout(local_size_x = 32) in;\nlayout(std430, binding = 0) buffer Words { uint words[]; };\nuint trace = 1u;\n".to_owned();
    for function in 0..FUNCTIONS {
        (writer.function, writer.calls_left) = (function, 2);
        let body = writer.block(3, false, false);
        glsl += &format!(
            "uint f{function}(uint x, uint y) {{\nuint slot = gl_LocalInvocationIndex + 64u;\n{body}return x + y;\n}}\n"
        );
    }
    let calls: String = (1..FUNCTIONS)
        .map(|function| format!("x = f{function}(x, x * 7u + {function}u) + x * 3u;\n"))
        .collect();
    glsl + &format!(
        "void main() {{\nuint i = gl_LocalInvocationIndex, x = words[i];\n{calls}words[i] = x;\nwords[i + 32u] = trace;\n}}\n"
    )
}

impl Writer {
    fn value(&mut self) -> String {
        if self.function > 0 && self.calls_left > 0 && self.rng.u32(..5) == 0 {
            self.calls_left -= 1;
            return format!("f{}(y, x + {}u)", self.rng.usize(..self.function), self.rng.u32(..9));
        }
        let constant = self.rng.u32(1..99) * 2 + 1;
        [
            format!("(x * {constant}u + y)"),
            format!("(y ^ (x >> 2u) ^ {constant}u)"),
            format!("(words[slot] + {constant}u)"),
        ][self.rng.usize(..3)]
        .clone()
    }

    fn condition(&mut self) -> String {
        format!("({} % 7u) < {}u", self.value(), self.rng.u32(1..5))
    }

    fn block(&mut self, depth: u32, in_loop: bool, in_switch: bool) -> String {
        (0..self.rng.u32(1..4)).map(|_| self.statement(depth, in_loop, in_switch) + "\n").collect()
    }

    fn jump(&mut self, in_loop: bool, in_switch: bool) -> String {
        match self.rng.u32(..4) {
            0 if in_loop => "continue;".to_owned(),
            1 if in_loop || in_switch => "break;".to_owned(),
            _ => format!("return {};", self.value()),
        }
    }

    fn statement(&mut self, depth: u32, in_loop: bool, in_switch: bool) -> String {
        self.names += 1;
        let (i, below) = (format!("i{}", self.names), depth.saturating_sub(1));
        match self.rng.u32(..if depth == 0 { 5 } else { 13 }) {
            0 => format!("x = {};", self.value()),
            1 => format!("y += {}; trace = trace * 31u + y;", self.value()),
            2 => "words[slot] += x;".to_owned(),
            3 | 4 => format!("if ({}) {}", self.condition(), self.jump(in_loop, in_switch)),
            5 => format!(
                "if ({}) {{\n{}}} else {{\n{}}}",
                self.condition(),
                self.block(below, in_loop, in_switch),
                self.block(below, in_loop, in_switch)
            ),
            6 => format!(
                "for (uint {i} = 0u; {i} < 1u + ({} & 1u); {i} += 1u + ({} & 1u)) {{\n{}}}",
                self.value(),
                self.value(),
                self.block(below, true, false)
            ),
            7 => format!(
                "{{ uint {i} = 0u; do {{\n{}}} while (++{i} < 1u + ({} & 1u)); }}",
                self.block(below, true, false),
                self.value()
            ),
            8 => format!(
                "for (uint {i} = 0u;; ++{i}) {{\nif ({i} > 1u) return y;\n{}}}",
                self.block(below, true, false)
            ),
            9 => format!(
                "for (uint {i} = 0u;; ++{i}) {{\nif ({}) return x;\ny = {};\nwords[slot] ^= y;\nif ({i} > 0u) break;\n}}\nwords[slot] += y;",
                self.condition(),
                self.value()
            ),
            10 => format!(
                "if ({}) {{ if ({}) return x; else return y; }}",
                self.condition(),
                self.condition()
            ),
            11 => {
                format!("{{ uint {i} = 0u; do {{ x += {}; }} while (++{i} < 2u); }}", self.value())
            }
            _ => {
                let [first, second, other] = [(); 3].map(|()| self.block(below, in_loop, true));
                format!(
                    "switch ({} % 3u) {{\ncase 0u: {{\n{first}}}\ncase 1u: {{\n{second}}} break;\ndefault: {{\n{other}}}\n}}",
                    self.value()
                )
            }
        }
    }
}
