//! Languages and stages, as a file's name gives them.

use std::path::Path;

use clap::ValueEnum;

/// Among the compiler's flags, it names the language and is not passed on.
pub const LANGUAGE_FLAG: &str = "--language=";

/// glslang's name, which is also a file's extension; DXC's profile; and Slang's name.
pub type Stage = (&'static str, &'static str, &'static str);

const STAGES: [Stage; 14] = [
    ("vert", "vs_6_0", "vertex"),
    ("tesc", "hs_6_0", "hull"),
    ("tese", "ds_6_0", "domain"),
    ("geom", "gs_6_0", "geometry"),
    ("frag", "ps_6_0", "fragment"),
    ("comp", "cs_6_0", "compute"),
    ("mesh", "ms_6_5", "mesh"),
    ("task", "as_6_5", "amplification"),
    ("rgen", "lib_6_3", "raygeneration"),
    ("rint", "lib_6_3", "intersection"),
    ("rahit", "lib_6_3", "anyhit"),
    ("rchit", "lib_6_3", "closesthit"),
    ("rmiss", "lib_6_3", "miss"),
    ("rcall", "lib_6_3", "callable"),
];

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Language {
    Glsl,
    Hlsl,
    Slang,
    #[value(name = "spvasm")]
    Assembly,
    #[value(name = "llvm")]
    LlvmIr,
}

fn extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_str()?.to_ascii_lowercase())
}

impl Language {
    pub(super) fn of(path: &Path) -> Option<Self> {
        match extension(path)?.as_str() {
            "spvasm" | "spvas" | "spvtxt" => Some(Self::Assembly),
            "hlsl" | "fx" => Some(Self::Hlsl),
            "slang" => Some(Self::Slang),
            "ll" | "bc" => Some(Self::LlvmIr),
            other => {
                (other == "glsl" || STAGES.iter().any(|it| it.0 == other)).then_some(Self::Glsl)
            }
        }
    }

    /// The one that a text which is no GLSL seems to be in.
    pub(super) fn suspected_in(text: &str) -> Option<&'static str> {
        let has = |marks: &[&str]| marks.iter().any(|mark| text.contains(mark));
        let is_hlsl = has(&["SV_", "cbuffer", "[numthreads", "register(", "float4", "Texture2D"]);
        (is_hlsl && !has(&["#version"])).then_some(if has(&["\nimport "]) {
            "slang"
        } else {
            "hlsl"
        })
    }

    pub fn flag(self) -> String {
        let value = self.to_possible_value();
        format!("{LANGUAGE_FLAG}{}", value.as_ref().map_or("", |it| it.get_name()))
    }
}

/// The name of a language that does not open, and what to do with it.
pub fn other_language(path: &Path) -> Option<(&'static str, &'static str)> {
    Some(match extension(path)?.as_str() {
        "wgsl" => ("WGSL", "open what `naga IN.wgsl OUT.spv` or tint makes of it"),
        "metal" | "msl" => (
            "Metal",
            "Apple's `metal` makes no SPIR-V, so open the module that it was translated from",
        ),
        "cl" | "clcpp" => ("OpenCL C", "open what clspv or `clang --target=spirv64` makes of it"),
        "cu" | "hip" => ("CUDA or HIP", "open what chipStar's hipcc makes of it"),
        "rs" => ("Rust", "open what Rust-GPU's `cargo gpu build` makes of it"),
        "cg" | "cginc" | "shader" | "compute" => (
            "Cg or Unity's ShaderLab",
            "dump what Unity makes of it with `spvsect launch --dump`, or pass --language hlsl",
        ),
        "usf" | "ush" => (
            "Unreal's HLSL",
            "dump what its ShaderCompileWorker makes of it with `spvsect launch --dump`",
        ),
        "gdshader" => {
            ("Godot's shading language", "dump what Godot makes of it with `spvsect launch --dump`")
        }
        "vs" | "fs" | "ps" | "gs" | "cs" | "vsh" | "fsh" | "psh" | "hlsli" | "fxh" => (
            "a shader of no certain language",
            "pass --language glsl for glslang, or --language hlsl for dxc",
        ),
        _ => return None,
    })
}

/// From the last two parts of the name, or else from a workgroup size in the text.
pub fn stage_of(path: &Path, text: &str) -> Option<Stage> {
    let name = path.file_name()?.to_string_lossy().to_ascii_lowercase();
    let is_compute = text.contains("[numthreads") || text.contains("local_size_x");
    let parts = name.rsplit('.').take(2).map(|part| match part {
        "vs" | "vsh" => "vert",
        "ps" | "psh" | "fs" | "fsh" => "frag",
        "gs" => "geom",
        other => other,
    });
    parts
        .chain(is_compute.then_some("comp"))
        .find_map(|part| STAGES.into_iter().find(|it| it.0 == part))
}
