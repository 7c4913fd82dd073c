//! Dump folders: listing, replaying into an override folder, and finding the guilty shader.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;

use crate::support::faults::{self, CRASH, HAS_GUILTY, MISCOMPILE};
use crate::support::{Ran, SPVSECT, Workspace, checks, fixture, run, vkrun_program};
use crate::{command, spvsect};

/// Modules under driver-like names, among other files.
fn dump(work: &Workspace) -> PathBuf {
    for (name, trap) in [
        ("0xaa11.comp", "inline-debug-info"),
        ("0xbb22.comp", "inline-early-return"),
        ("level 2/0xcc33.frag", "opaque-returned-image"),
    ] {
        work.write(
            &format!("dump/{name}"),
            fs::read(fixture(&format!("traps/{trap}.spv"))).unwrap(),
        );
    }
    work.write("dump/0xaa11.dxil", "DXBC");
    work.path("dump")
}

fn visible_files(folder: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .map(Result::unwrap)
        .filter(|it| it.file_type().is_file());
    entries
        .map(|it| it.path().strip_prefix(folder).unwrap().display().to_string().replace('\\', "/"))
        .filter(|name| !name.starts_with('.'))
        .collect()
}

fn replay(work: &Workspace, options: &str) -> Ran {
    spvsect![
        "replay",
        work.write("rules.yaml", options),
        work.path("dump"),
        "-o",
        work.path("out"),
        "--no-validate"
    ]
}

#[test]
fn modules_are_known_by_their_magic_number() {
    let work = Workspace::new();
    let listing = spvsect!["list", dump(&work), "--json"].ok().json();
    let files: Vec<_> = listing["modules"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["file"].as_str().unwrap().replace('\\', "/"))
        .collect();
    assert_eq!(files, ["0xaa11.comp", "0xbb22.comp", "level 2/0xcc33.frag"]);
    assert_eq!(listing["modules"][0]["functions"][1]["name"], "inner");
}

#[test]
fn replay_writes_changed_modules_and_clears_only_its_own_stale_ones() {
    let work = Workspace::new();
    dump(&work);
    work.write("out/notes.txt", "mine");
    replay(&work, "steps: [{nop: [inner, shade]}]").ok().says("2 changed, 1 unchanged");
    assert_eq!(
        visible_files(&work.path("out")),
        ["0xaa11.comp", "level 2/0xcc33.frag", "notes.txt"]
    );
    work.write("out/0xaa11.comp", "edited by hand");
    replay(&work, "rules: [{file: '*bb22*', steps: [{nop: '*'}]}]")
        .ok()
        .says("has been edited since")
        .says("1 stale override removed");
    assert_eq!(visible_files(&work.path("out")), ["0xaa11.comp", "0xbb22.comp", "notes.txt"]);
    replay(&work, "steps: [{nop: inner}]").exits(2).says("is in the way");
    assert_eq!(fs::read(work.path("out/0xaa11.comp")).unwrap(), b"edited by hand");
}

#[test]
fn one_bad_file_is_reported_and_the_rest_go_on() {
    let work = Workspace::new();
    dump(&work);
    work.write("dump/0x00.comp", fs::read(fixture("edge/truncated_in_string.spv")).unwrap());
    replay(&work, "steps: [{nop: '*'}]")
        .exits(2)
        .says("0x00.comp: damaged module")
        .says("3 changed");
    assert_eq!(visible_files(&work.path("out")).len(), 3);
}

#[test]
fn a_selector_must_match_in_some_module_and_the_dump_is_never_the_output() {
    let work = Workspace::new();
    let folder = dump(&work);
    replay(&work, "steps: [{nop: nowhere}]")
        .exits(2)
        .says("no function in any module matches `nowhere`");
    spvsect!["replay", work.path("rules.yaml"), folder, "-o", folder]
        .exits(2)
        .says("is the input folder");
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn stubbing_finds_the_shader_and_then_the_function() {
    let work = Workspace::new();
    let folder = dump(&work);
    let test = format!(
        "f={{}}/0xaa11.comp; [ -e \"$f\" ] || f=dump/0xaa11.comp; ! '{SPVSECT}' show \"$f\" | grep -q OpUGreaterThan"
    );
    let report =
        run(command![SPVSECT, "bisect", "dump", "--test", test, "-o", "dump/found", "--json"]
            .current_dir(work.path("")))
        .ok()
        .json();
    assert_eq!(json!([report["modules"], report["culprits"]]), json!([["0xaa11.comp"], ["inner"]]));

    spvsect![
        "replay",
        folder.join("found/Options.txt"),
        folder,
        "-o",
        work.path("out"),
        "--no-validate"
    ]
    .ok()
    .says("3 modules: 1 changed");
    assert_eq!(visible_files(&work.path("out")), ["0xaa11.comp"]);
    let rebuilt = work.fresh("spv");
    spvsect![
        "replay",
        folder.join("found/options.yaml"),
        folder.join("0xaa11.comp"),
        "--no-pipeline",
        "--no-validate",
        "-o",
        rebuilt
    ]
    .ok();
    assert!(fs::read(rebuilt).unwrap() == fs::read(folder.join("found/repro.spv")).unwrap());
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn shaders_that_fail_only_together_are_both_named() {
    let work = Workspace::new();
    dump(&work);
    work.write("steps.yaml", "pipeline: [inline-all]");
    let test = "cd {}; ! [ -e 0xaa11.comp -a -e 'level 2/0xcc33.frag' ]";
    let ran = run(command![
        SPVSECT,
        "bisect",
        "dump",
        "--options",
        "steps.yaml",
        "--test",
        test,
        "--json"
    ]
    .current_dir(work.path("")));
    assert_eq!(ran.ok().json()["modules"], json!(["0xaa11.comp", "level 2/0xcc33.frag"]));
}

#[test]
fn a_manual_hunt_prints_the_drivers_variables() {
    let work = Workspace::new();
    spvsect!["bisect", dump(&work), "--manual", "-o", work.path("out")]
        .exits(2)
        .says("MESA_SPIRV_READ_PATH=")
        .says("VKD3D_SHADER_OVERRIDE=")
        .says("resumes");
}

/// Innocent shaders, and one with the marked function.
fn application(work: &Workspace, count: u64) {
    for seed in 0..count {
        let module = if seed == 2 {
            work.compile("comp", faults::SHADER, &[])
        } else {
            work.generate(2, seed, &[])
        };
        work.write(&format!("shaders/{seed}.spv"), fs::read(module).unwrap());
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn without_a_judge_failures_are_grouped_by_pass() {
    let work = Workspace::new();
    application(&work, 4);
    work.write(
        "shaders/twin.spv",
        fs::read(work.compile("comp", &faults::SHADER.replace("words[100]", "words[99]"), &[]))
            .unwrap(),
    );
    let optimizer = work.faulty_optimizer(HAS_GUILTY, CRASH);
    let report = spvsect![
        "bisect",
        work.path("shaders"),
        "--opt=--ssa-rewrite --ccp",
        "--spirv-opt",
        optimizer,
        "-o",
        work.path("out"),
        "-j",
        "2",
        "--json"
    ]
    .ok()
    .json();
    assert_eq!(
        report["groups"],
        json!([{"symptom": "crash", "first_bad_pass": {"index": 2, "name": "ccp"}, "modules": ["2.spv", "twin.spv"]}])
    );
    assert!(report["notes"].to_string().contains("3 shaders ran with no difference"), "{report:#}");
}

#[test]
#[ignore = "needs a recent Mesa, glslang and SPIRV-Tools"]
fn with_recent_tools_mesa_s_overrides_lead_to_the_function() {
    let work = Workspace::new();
    application(&work, 4);
    work.script("app", &format!("export MESA_SHADER_CACHE_DISABLE=1\nfor shader in shaders/*; do '{}' \"$shader\" || exit; done", vkrun_program().display()));
    fs::create_dir(work.path("dump")).unwrap();
    run(command![work.path("app")].env("MESA_SPIRV_DUMP_PATH", work.path("dump"))).ok();
    let mut bisect = command![
        SPVSECT,
        "bisect",
        "dump",
        "--opt=--ssa-rewrite --ccp",
        "--compare",
        "MESA_SPIRV_READ_PATH={} ./app",
        "--json",
        "--spirv-opt"
    ];
    let report =
        run(bisect.arg(work.faulty_optimizer(HAS_GUILTY, MISCOMPILE)).current_dir(work.path("")))
            .ok()
            .json();
    assert_eq!(
        json!([report["first_bad_pass"]["name"], report["culprits"]]),
        json!(["ccp", ["guilty"]]),
        "{report:#}"
    );
    assert!(
        checks::function_names(&work.path("dump").join(report["modules"][0].as_str().unwrap()))
            .contains(&"guilty".to_owned())
    );
}

#[test]
fn a_name_that_no_module_has_stops_a_survey() {
    let work = Workspace::new();
    work.write("dump/a.spv", fs::read(fixture("traps/linkage-library.spv")).unwrap());
    let options = work.write("steps.yaml", "pipeline: [hoist-variables, {inline: absent}]");
    spvsect!["bisect", work.path("dump"), "--options", options, "-o", work.path("out")]
        .exits(2)
        .says("no function in any module matches `absent`");
}

#[test]
#[ignore = "needs glslang"]
fn each_shader_takes_the_specialisation_constants_that_it_has() {
    let work = Workspace::new();
    for (file, name) in [("a.spv", "WIDTH"), ("b.spv", "HEIGHT")] {
        let glsl = format!(
            "#version 450\nlayout(constant_id = 0) const uint {name} = 1u;\nlayout(binding = 0) buffer B {{ uint w; }};\nvoid main() {{ w = {name}; }}"
        );
        work.write(&format!("dump/{file}"), fs::read(work.compile("comp", &glsl, &[])).unwrap());
    }
    replay(&work, "run: {spec_constants: {WIDTH: 640, HEIGHT: 480}}").ok();
    spvsect!["show", work.path("out/a.spv")].says("%WIDTH = OpSpecConstant %uint 640");
    spvsect!["show", work.path("out/b.spv")].says("%HEIGHT = OpSpecConstant %uint 480");
    replay(&work, "run: {spec_constants: {WIDTH: 0.5}}").exits(2).says("not a value of type u32");
}

#[test]
#[ignore = "needs glslang and SPIRV-Tools"]
fn sound_shaders_cost_the_guilty_one_no_probes_and_undefined_ones_are_named() {
    let work = Workspace::new();
    let add = |name: &str, body: &str| {
        let glsl = format!(
            "#version 450\nlayout(binding = 0) buffer B {{ uint v; }};\nvoid main() {{ {body} }}"
        );
        work.write(
            &format!("dump/{name}.spv"),
            fs::read(work.compile("comp", &glsl, &["-g"])).unwrap(),
        );
    };
    add("guilty", "v = bitfieldReverse(v) + 1u;");
    add("careless", "uint x; v = x;");
    (0..12).for_each(|number| add(&format!("sound-{number}"), &format!("v = {number}u + 2000u;")));
    let crash = "spirv-dis \"$1\" | grep -q '= OpBitReverse' && kill -SEGV $$; spirv-opt --strip-debug \"$1\" -o \"$2\"";
    work.script("pass", crash);
    work.write("bug.yaml", "pipeline: [command: './pass {input} {output}']");
    let mut bisect =
        command![SPVSECT, "bisect", "dump", "--options", "bug.yaml", "--allow-commands"];
    bisect.args(["--device", "interpreter", "--no-reduce", "--json"]).current_dir(work.path(""));
    let report =
        run(&mut bisect).ok().says("1 shader showed undefined behaviour: careless.spv").json();
    assert!(report["instructions"].to_string().contains("OpBitReverse"), "{report:#}");
}
