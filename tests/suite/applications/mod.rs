//! Applications under the layer. `tests/tools/vkapp.c` plays the application.

mod capturing;
mod checking;
mod cures;
mod harmlessness;
mod hunting;
mod interface;
mod launching;
mod routes;
mod variations;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use serde_json::{Value, json};
use spvsect::Module;

use crate::command;
use crate::support::{Ran, SPVSECT, Workspace, in_repository, run, variable};

const RESOURCES: &str = "#version 450
#extension GL_EXT_buffer_reference : enable
layout(binding = 0) buffer Words { uint words[]; };
layout(binding = 1) buffer Again { uint again[]; };
layout(binding = 2) uniform Uniforms { uint thousand; };
layout(binding = 3) uniform sampler2D tiles;
layout(push_constant) uniform Pushed { uint hundred; };
layout(constant_id = 0) const uint SEVEN = 1;
";

const VERTEX: &str = "layout(location = 0) in vec2 corner;
layout(location = 1) in vec4 colour;
layout(location = 0) out vec4 tint;
void main() { tint = colour * float(hundred) / 100.0; gl_Position = vec4(corner, 0, 1); }";

const FRAGMENT: &str = "layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 pixel;
vec4 shade(vec4 base) { return base + textureLod(tiles, vec2(1.3), 1.0) * 0.25; }
void main() { pixel = shade(tint); }";

fn vkapp() -> &'static Path {
    static PROGRAM: OnceLock<PathBuf> = OnceLock::new();
    PROGRAM.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
        let built = folder.join(format!("vkapp.{}", std::process::id()));
        run(&mut command!["cc", "-o", built, in_repository("tests/tools/vkapp.c"), "-lvulkan"])
            .ok();
        fs::rename(built, folder.join("vkapp")).unwrap();
        folder.join("vkapp")
    })
}

/// A folder with the application as `./app`, and its shaders.
struct Game(Workspace);

impl Game {
    /// `add.spv` adds 1107 to each word, `triple.spv` triples it, and `clear.spv` zeroes it.
    fn computing() -> Self {
        let game = Self::empty();
        game.compute("add.spv", "value + thousand + hundred + SEVEN");
        game.compute("triple.spv", "value * 3u");
        game.compute("clear.spv", "value * 0u");
        game
    }

    fn drawing() -> Self {
        let game = Self::empty();
        game.shader("v.spv", "vert", VERTEX);
        game.shader("f.spv", "frag", FRAGMENT);
        game
    }

    fn empty() -> Self {
        let game = Self(Workspace::new());
        std::os::unix::fs::symlink(vkapp(), game.0.path("app")).unwrap();
        game
    }

    fn compute(&self, name: &str, expression: &str) {
        let code = format!(
            "layout(local_size_x = 32) in;
             uint change(uint value) {{ return {expression}; }}
             void main() {{ uint at = gl_GlobalInvocationID.x; words[at] = change(again[at]); }}"
        );
        self.shader(name, "comp", &code);
    }

    fn shader(&self, name: &str, stage: &str, code: &str) {
        fs::rename(self.0.compile(stage, &format!("{RESOURCES}{code}"), &[]), self.0.path(name))
            .unwrap();
    }

    fn hash(&self, shader: &str) -> String {
        Module::from_bytes(&fs::read(self.0.path(shader)).unwrap()).unwrap().hash().to_string()
    }

    /// Writes `fault.yaml`, whose pipeline turns one opcode into another in every shader.
    fn plant(&self, from: &str, to: &str) {
        let line = format!(
            "spirv-dis --raw-id {{input}} | sed s/{from}/{to}/ | \
             spirv-as --preserve-numeric-ids --target-env spv1.5 - -o {{output}}"
        );
        self.0.write("fault.yaml", format!("pipeline:\n  - command: {line}\n"));
    }

    /// The words are split as a shell would.
    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(SPVSECT);
        command.args(shlex::split(words).unwrap()).current_dir(self.0.path(""));
        command
    }

    fn spvsect(&self, words: &str) -> Ran {
        run(&mut self.command(words))
    }

    /// The validation layer is below ours, and prints to standard output.
    fn validating(&self, words: &str) -> Command {
        let mut command = self.command(words);
        command.env("VK_LAYER_PATH", variable("RECENT_LAYERS"));
        command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");
        command
    }

    fn validated(&self, words: &str) -> Ran {
        run(&mut self.validating(words))
    }

    /// Writes `c.spv`, whose invocation `at` runs some statements.
    fn kernel(&self, declarations: &str, statements: &str) {
        let code = format!(
            "layout(local_size_x = 32) in; {declarations}
             void main() {{ uint at = gl_GlobalInvocationID.x;\n{statements}\n}}"
        );
        self.shader("c.spv", "comp", &code);
    }

    /// Checks `./app` with some arguments. Findings go to `out`.
    fn check(&self, flags: &str, application: &str) -> Ran {
        self.spvsect(&format!("check --json -o out {flags} -- ./app {application}"))
    }

    /// The words of one output of a run on captured inputs.
    fn replay(&self, shader: &str, capture: &str, device: &str, output: &str) -> Vec<u32> {
        let options = format!("dump/{}{capture}.yaml", self.hash(shader));
        self.spvsect(&format!("run {shader} --options {options} --device {device} -o out")).ok();
        let bytes = fs::read(self.0.path(&format!("out/{output}"))).unwrap();
        bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
    }
}

fn numbers(ran: &Ran) -> Vec<u32> {
    ran.stdout.lines().map(|line| line.parse().unwrap_or_else(|_| panic!("{ran:?}"))).collect()
}

fn words(word: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..64).map(word).collect()
}

/// Each finding of a check as its kind, its stage, and its operation or opcode.
fn findings(report: &Value) -> Value {
    let brief = |finding: &Value| {
        let instruction = &finding["instruction"];
        let name = instruction["operation"].as_str().or(instruction["opcode"].as_str());
        json!([finding["kind"], finding["stage"], name])
    };
    report["findings"].as_array().unwrap().iter().map(brief).collect()
}
