//! What must hold for any valid module. The fixtures and the sweep go through the same checks.

use std::fs;
use std::path::Path;

use serde_json::Value;

use super::{Workspace, run, validate, vkrun};
use crate::{command, spvsect};

pub const INLINE_ALL: &str = "[inline-all, remove-dead-functions]";

pub const WORKAROUNDS: [&str; 8] = [
    "zero-variables",
    "clamp-indices",
    "add-barriers",
    "non-uniform",
    "no-contraction",
    "invariant-position",
    "full-precision",
    "flush-nans",
];

pub fn functions(module: &Path) -> Vec<Value> {
    spvsect!["list", module, "--json"].ok().json()["functions"].as_array().unwrap().clone()
}

pub fn function_names(module: &Path) -> Vec<String> {
    functions(module).iter().map(|it| it["name"].as_str().unwrap().to_owned()).collect()
}

pub fn listing(module: &Path) -> String {
    spvsect!["show", module].ok().stdout
}

/// Every environment, of those that suit its version, in which spirv-val accepts a module.
pub fn environments(module: &Path) -> Vec<String> {
    let version =
        spvsect!["list", module, "--json"].ok().json()["version"].as_str().unwrap().to_owned();
    let vulkan = match version.as_str() {
        "1.0" => "vulkan1.0",
        "1.4" | "1.5" => "vulkan1.2",
        "1.6" => "vulkan1.3",
        _ => "vulkan1.1",
    };
    [format!("spv{version}"), vulkan.to_owned()]
        .into_iter()
        .filter(|name| validate(module, name).status == Some(0))
        .collect()
}

/// The instructions' words, whatever the byte order.
fn body(module: &Path) -> Vec<u32> {
    let bytes = fs::read(module).unwrap();
    let decode = if bytes[0] == 3 { u32::from_le_bytes } else { u32::from_be_bytes };
    bytes.as_chunks().0.iter().skip(5).map(|word| decode(*word)).collect()
}

pub fn round_trips(work: &Workspace, module: &Path) {
    assert!(
        fs::read(work.replay("[]", module).0).unwrap() == fs::read(module).unwrap(),
        "{module:?}"
    );
}

pub fn reassembles(work: &Workspace, module: &Path) {
    let exact = work.assemble(&spvsect!["show", module, "--raw-ids"].ok().stdout, "spv1.6");
    assert!(body(&exact) == body(module), "{module:?}");
    // spirv-as numbers ids by first use, so listings that differ only in names assemble alike.
    let [named, numbered] = [&["show"][..], &["show", "--raw-ids"]].map(|words| {
        let (source, binary) = (work.fresh("spvasm"), work.fresh("spv"));
        fs::write(&source, run(command![super::SPVSECT].args(words).arg(module)).ok().stdout)
            .unwrap();
        run(&mut command!["spirv-as", source, "-o", binary]).ok();
        body(&binary)
    });
    assert!(named == numbered, "{module:?}");
}

pub fn survives_every_pass(work: &Workspace, module: &Path) {
    let environments = environments(module);
    assert!(!environments.is_empty(), "{module:?} is invalid to begin with");
    let valid_after = |steps: &str| {
        let (output, ran) = work.replay(steps, module);
        for environment in environments.iter().filter(|_| body(&output) != body(module)) {
            let verdict = validate(&output, environment);
            assert_eq!(
                verdict.status,
                Some(0),
                "{module:?} after {steps} for {environment}: {}",
                verdict.stderr
            );
        }
        (output, ran)
    };
    valid_after("[{nop: '*'}]");
    valid_after(
        "[{nop: {functions: '*', zero_outputs: true, value: 3}}, remove-dead-functions, remove-unused-globals]",
    );
    valid_after(&format!("[{}]", WORKAROUNDS.join(", ")));
    let (inlined, ran) = valid_after(INLINE_ALL);
    for function in functions(&inlined).iter().filter(|it| it["call_sites"] != 0) {
        let reason = format!(" of {} in ", function["name"].as_str().unwrap());
        assert!(ran.stderr.contains(&reason), "{module:?}: a call{reason}stays without a word");
    }
    for pass in ["[finalize-linkage]", "[hoist-variables]", "[fix-call-args]", "[inline-opaque]"] {
        let once = valid_after(pass).0;
        assert!(
            body(&work.replay(pass, &once).0) == body(&once),
            "{module:?}: a second {pass} changes it"
        );
    }
}

/// Steps that inline every call one site at a time, callees before callers.
fn site_by_site(module: &Path) -> String {
    let all = functions(module);
    let (mut done, mut steps) = (Vec::new(), Vec::new());
    let is_called_by = |callee: &Value, caller: &Value| {
        callee["caller_ids"].as_array().unwrap().contains(&caller["id"])
    };
    while let Some(next) = all.iter().find(|it| {
        !done.contains(it)
            && all.iter().all(|callee| done.contains(&callee) || !is_called_by(callee, it))
    }) {
        let step = format!("{{inline: {{callee: '%{}', site: 1}}}}", next["id"]);
        steps.extend(vec![step; next["call_sites"].as_u64().unwrap() as usize]);
        done.push(next);
    }
    format!("[{}]", steps.join(", "))
}

/// Inlines a compute shader whole and site by site; both must be valid and compute the same.
pub fn inlining_keeps_the_result(work: &Workspace, module: &Path, label: &str) {
    let (expected, environments) = (vkrun(module), environments(module));
    assert!(!environments.is_empty(), "{label} is invalid to begin with");
    for steps in [INLINE_ALL, &site_by_site(module)] {
        let inlined = work.replay(steps, module).0;
        for environment in &environments {
            let verdict = validate(&inlined, environment);
            assert_eq!(verdict.status, Some(0), "{label} after {steps}: {}", verdict.stderr);
        }
        assert!(vkrun(&inlined) == expected, "{label} computes something else after {steps}");
        let stays = functions(&inlined)
            .into_iter()
            .find(|it| it["call_sites"] != 0 && it["inline_control"] != "dont_inline");
        assert_eq!(stays, None, "{label} after {steps}");
    }
}

/// The shader with values in SSA form and merged blocks, which puts calls in loop headers.
pub fn in_ssa_form(work: &Workspace, module: &Path, passes: &str) -> std::path::PathBuf {
    let output = work.fresh("spv");
    run(command!["spirv-opt", module, "-o", output].args(passes.split(' '))).ok();
    output
}

pub fn tangled_program_survives_inlining(work: &Workspace, seed: u64, debug_flags: &[&str]) {
    const SHAPES: [&str; 3] = [
        "--ssa-rewrite --eliminate-dead-code-aggressive",
        "--ssa-rewrite --eliminate-dead-branches --merge-blocks --redundancy-elimination --simplify-instructions --merge-blocks",
        "--redundancy-elimination --merge-blocks",
    ];
    let module = work.compile("comp", &super::programs::tangled(seed), debug_flags);
    // Old versions of spirv-opt leave debug info invalid.
    let module = match SHAPES.get(seed as usize % 4).filter(|_| debug_flags != ["-gVS"]) {
        Some(passes) => in_ssa_form(work, &module, passes),
        None => module,
    };
    inlining_keeps_the_result(work, &module, &format!("tangled program {seed}"));
}
