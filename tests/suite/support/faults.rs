//! A shader with a marked function, and a spirv-opt that goes wrong on it, whatever its version.

use std::fs;
use std::path::PathBuf;

use super::Workspace;

/// The pass that the wrapper breaks. It is in every version's `-O`.
pub const BAD_PASS: &str = "ccp";

/// `guilty` alone multiplies by 77777, and `partner` by 88888. `feeder` only supplies an operand.
pub const SHADER: &str = "#version 450
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Words { uint words[]; };
uint scramble(uint x) { for (uint i = 0u; i < 3u; ++i) x = x * 5u + (x >> 3u) + words[i]; return x; }
uint rotate(uint x, uint n) { n = (n & 15u) + 1u; return (x << n) | (x >> (32u - n)); }
void split(uint x, out uint low, out uint high) { low = x & 255u; high = (x >> 8u) + low * words[9]; }
uint feeder(uint x) { return x * 3u + 1u; }
uint guilty(uint x) { return x * 77777u; }
uint partner(uint x) { return x * 88888u + 1u; }
uint clampTo(uint x) { if (x > 900u) return 900u; if (x < 4u) return words[x]; return x + words[3]; }
uint pick(uint x) { switch (x % 3u) { case 0u: return x + 7u; case 1u: return x ^ words[4]; default: return x * x; } }
uint left(uint x) { uint a, b; split(x, a, b); return scramble(a) + rotate(b, x) + pick(b); }
uint middle(uint x) { uint a, b; split(x, a, b); return guilty(feeder(words[7])) + a + b; }
uint right(uint x) { return clampTo(x) + partner(words[8]) + pick(x) + scramble(x); }
void main() { words[100] = left(words[5]) + middle(words[6]) * 3u + right(words[7]) * 5u; }
";

/// Shell tests on `$text`, the disassembly of the module that spirv-opt is given.
pub const HAS_GUILTY: &str = r#"echo "$text" | grep -q 'OpIMul.*_77777'"#;
pub const HAS_BOTH: &str =
    r#"echo "$text" | grep -q 'OpIMul.*_77777' && echo "$text" | grep -q 'OpIMul.*_88888'"#;

/// Shell lines that go wrong after spirv-opt has run.
pub const CRASH: &str = "kill -SEGV $$";
pub const HANG: &str = "sleep 600";
pub const MISCOMPILE: &str = r#"rewrite 's/\(OpConstant .*\) 77777$/\1 77778/'"#;
pub const INVALIDATE: &str = r#"rewrite 's/OpIMul/OpFMul/'"#;

impl Workspace {
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        // Another thread's fork could hold the file open for writing, so a child makes it.
        let (draft, path) = (
            self.write(
                &format!("{name}.draft"),
                format!("#!/bin/sh\ncd \"$(dirname \"$0\")\"\n{body}\n"),
            ),
            self.path(name),
        );
        super::run(&mut crate::command!["install", draft, path]).ok();
        path
    }

    /// spirv-opt, but with `fault` whenever the bad pass runs on a module for which `trigger` holds.
    /// `$passes` holds its flags. Each start adds a line to `starts`.
    pub fn faulty_optimizer(&self, trigger: &str, fault: &str) -> PathBuf {
        let body = format!(
            r#"echo >> starts
cd "$OLDPWD"
spirv-opt "$@" || exit
passes=" $* "
while [ $# -gt 3 ]; do shift; done
[ $# = 3 ] || exit 0
output=$3
text=$(spirv-dis "$1")
rewrite() {{ spirv-dis --raw-id "$output" | sed "$1" | spirv-as --preserve-numeric-ids --target-env spv1.5 -o "$output.new" - && mv "$output.new" "$output"; }}
case $passes in *" --{BAD_PASS} "*) if {trigger}; then {fault}; fi;; esac"#
        );
        self.script("faulty-opt", &body)
    }

    /// A `command` step, in YAML's flow style, that runs a sed script on the module's listing.
    pub fn rewriting_step(&self, script: &str) -> String {
        let name = self.fresh("sh").file_name().unwrap().to_string_lossy().into_owned();
        let assemble = "spirv-as --preserve-numeric-ids --target-env spv1.5 -o \"$2\" -";
        self.script(&name, &format!("spirv-dis --raw-id \"$1\" | sed -E '{script}' | {assemble}"));
        format!("{{command: './{name} {{input}} {{output}}'}}")
    }

    /// Builds `tests/tools/faulty_driver.c` around the system's lavapipe, and gives its manifest.
    pub fn faulty_driver(&self) -> PathBuf {
        self.faulty_driver_around(&super::variable("SYSTEM_ICD"))
    }

    pub fn faulty_driver_around(&self, manifest: &str) -> PathBuf {
        let (folder, manifest) =
            (PathBuf::from(manifest).with_file_name(""), fs::read_to_string(manifest).unwrap());
        let mut manifest: serde_json::Value = serde_json::from_str(&manifest).unwrap();
        let library = &mut manifest["ICD"]["library_path"];
        if let Some(beside) = library.as_str().unwrap().strip_prefix("./") {
            *library = folder.join(beside).to_str().unwrap().into();
        }
        let (source, built) =
            (super::in_repository("tests/tools/faulty_driver.c"), self.fresh("so"));
        let real = format!("-DDRIVER={library}");
        super::run(&mut crate::command![
            "cc", "-shared", "-fPIC", real, "-o", built, source, "-ldl"
        ])
        .ok();
        *library = built.to_str().unwrap().into();
        self.write("faulty-driver.json", manifest.to_string())
    }

    /// Builds `tests/tools/mock_device.c`, and gives the variables that load it.
    pub fn mock_device(&self) -> [(&'static str, PathBuf); 2] {
        let (source, built) = (super::in_repository("tests/tools/mock_device.c"), self.fresh("so"));
        super::run(&mut crate::command!["cc", "-shared", "-fPIC", "-o", built, source]).ok();
        let layer = serde_json::json!({
            "name": "VK_LAYER_mock_device", "type": "GLOBAL", "library_path": built,
            "api_version": "1.3.0", "implementation_version": "1", "description": "other devices",
        });
        let manifest = serde_json::json!({"file_format_version": "1.2.0", "layer": layer});
        self.write("layers/mock_device.json", manifest.to_string());
        [
            ("VK_ADD_LAYER_PATH", self.path("layers")),
            ("VK_INSTANCE_LAYERS", "VK_LAYER_mock_device".into()),
        ]
    }

    pub fn count_lines(&self, name: &str) -> usize {
        fs::read_to_string(self.path(name)).unwrap_or_default().lines().count()
    }
}
