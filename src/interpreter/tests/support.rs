use std::fs;
use std::process::Command;
use std::time::Duration;

use crate::host::process::Cancel;
use crate::interpreter::{
    Allowed, Config, Determinacy, Interpretation, Reason, Stopped, interpret,
};
use crate::ir::Module;
use crate::workload::{Inputs, RunSettings};

/// Under seed 0, `w[i]` starts as `i`. The first line of a body is line 10.
const COMPUTE: &str = "#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = SIZE) in;
layout(binding = 0) buffer Words { uint w[]; };
DECLARATIONS
void main() {
uint i = gl_GlobalInvocationID.x;
BODY
}";

pub fn compile(stage: &str, source: &str) -> Module {
    let folder = tempfile::tempdir().unwrap();
    let name = format!("a.{stage}");
    fs::write(folder.path().join(&name), source).unwrap();
    let arguments = ["-V", "-g", "--target-env", "spirv1.5", &name, "-o", "a.spv"];
    let output =
        Command::new("glslangValidator").args(arguments).current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    Module::from_bytes(&fs::read(folder.path().join("a.spv")).unwrap()).unwrap()
}

pub fn compute(size: u32, declarations: &str, body: &str) -> Module {
    let source = COMPUTE.replace("SIZE", &size.to_string()).replace("DECLARATIONS", declarations);
    compile("comp", &source.replace("BODY", body))
}

pub fn inputs(module: &Module, settings: &str) -> Inputs {
    let settings: RunSettings = serde_json::from_str(&format!("{{{settings}}}")).unwrap();
    Inputs::new(module, &settings, 0).unwrap()
}

pub fn config(cancel: &Cancel) -> Config<'_> {
    Config::new(Duration::from_secs(600), cancel)
}

pub struct TestRun {
    pub inputs: Inputs,
    pub result: Interpretation,
}

impl TestRun {
    pub fn of(module: &Module) -> Self {
        Self::with(module, "", |_| {}).unwrap()
    }

    /// `settings` are the members of a `run:` section, in JSON.
    pub fn with(
        module: &Module,
        settings: &str,
        adjust: impl Fn(&mut Config<'_>),
    ) -> Result<Self, Stopped> {
        let (inputs, cancel) = (inputs(module, settings), Cancel::default());
        let mut config = config(&cancel);
        adjust(&mut config);
        let result = interpret(module, inputs.work(), &inputs.items, &config)?;
        Ok(Self { inputs, result })
    }

    /// The scalar whose name ends so, with its nominal bits.
    fn find(&self, place: &str) -> (u64, Allowed) {
        let (mut found, mut names) = (Vec::new(), Vec::new());
        for (resource, item) in self.inputs.items.iter().enumerate() {
            let bytes = self.result.bytes(resource).unwrap_or_else(|| item.bytes.to_vec());
            item.walk(|leaf| {
                let name = item.place(leaf.path);
                if name.ends_with(place) {
                    found.push((
                        leaf.load(&bytes),
                        self.result.allowed(resource, leaf.offset, leaf.scalar),
                    ));
                }
                if leaf.offset == 0 {
                    names.push(name);
                }
            });
        }
        assert_eq!(found.len(), 1, "{place} among {names:?}");
        found[0]
    }

    pub fn allowed(&self, place: &str) -> Allowed {
        self.find(place).1
    }

    pub fn nominal(&self, place: &str) -> f32 {
        f32::from_bits(self.find(place).0 as u32)
    }

    pub fn shown(&self, place: &str) -> String {
        self.allowed(place).to_string()
    }

    pub fn permits(&self, place: &str, number: f32) -> bool {
        self.allowed(place).permits(number.to_bits().into())
    }

    pub fn words<const COUNT: usize>(&self, first: usize) -> [String; COUNT] {
        std::array::from_fn(|at| self.shown(&format!(".w[{}]", first + at)))
    }

    pub fn doubt(&self, place: &str) -> (Determinacy, Option<Reason>) {
        let allowed = self.allowed(place);
        (allowed.determinacy(), allowed.cause().map(|cause| cause.reason()))
    }

    pub fn undefined(&self) -> Vec<(Reason, Option<u32>)> {
        self.result.undefined.iter().map(|it| (it.kind, it.place.line)).collect()
    }
}
