//! Traces, the steps that the interface makes inside a function, and `show`.

use std::fs;
use std::path::Path;

use crate::spvsect;
use crate::support::{Workspace, checks, fixture, in_repository, validate};

/// Tries each kind of edit at seeded places, and counts those applied and those refused.
pub fn edit_at_random_places(work: &Workspace, module: &Path, rounds: u64) -> [usize; 2] {
    let listing = spvsect!["show", module, "--raw-ids"].ok().stdout;
    let (mut values, mut branches, mut functions) = (Vec::new(), Vec::new(), Vec::new());
    let mut block = "";
    for line in listing.lines().skip_while(|line| !line.contains("= OpFunction ")) {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [id, "=", "OpFunction", ..] => functions.push(id),
            [id, "=", "OpLabel"] => block = id,
            [id, "=", ..] => values.push(id),
            ["OpBranchConditional", _, yes, no, ..] => branches.extend([(block, yes), (block, no)]),
            ["OpSwitch", _, default, .., last] => {
                branches.extend([(block, default), (block, last)])
            }
            _ => {}
        }
    }
    let (mut steps, mut random) = (vec!["strip-debug".to_owned()], fastrand::Rng::with_seed(1));
    for _ in 0..rounds {
        for form in ["set-value: {id: 'ID', value: 1}", "return-at: 'ID'", "show-value: 'ID'"] {
            steps.extend(random.choice(&values).map(|id| form.replace("ID", id)));
        }
        let branch = random.choice(&branches);
        steps.extend(
            branch.map(|(block, to)| format!("force-branch: {{block: '{block}', to: '{to}'}}")),
        );
    }
    let (environments, mut tally) = (checks::environments(module), [0; 2]);
    for step in steps {
        let (options, output) = (work.fresh("yaml"), work.fresh("spv"));
        fs::write(&options, format!("steps:\n  - {step}\n")).unwrap();
        let ran = spvsect!["replay", options, module, "-o", output, "--no-validate"];
        if ran.status == Some(0) {
            for it in environments.iter().map(|it| validate(&output, it)) {
                assert_eq!(it.status, Some(0), "{step} on {module:?}: {}", it.stderr);
            }
        } else {
            assert!(!output.exists() && !ran.stderr.contains("panicked"), "{step}: {ran:?}");
        }
        tally[usize::from(ran.status != Some(0))] += 1;
    }
    if let Some(function) = random.choice(&functions) {
        let text = work.fresh("spvasm");
        fs::write(&text, spvsect!["show", module, "--function", function].ok().stdout).unwrap();
        let (output, _) =
            work.replay(&format!("[edit: {}]", text.file_name().unwrap().display()), module);
        assert!(fs::read(output).unwrap() == fs::read(module).unwrap(), "{function} of {module:?}");
        tally[0] += 1;
    }
    tally
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn edits_at_random_places_are_valid_or_refused() {
    let work = Workspace::new();
    for module in [fixture("debugging/alder.spv"), in_repository("options/blur.frag.spv")] {
        let [applied, refused] = edit_at_random_places(&work, &module, 3);
        assert!(applied > refused, "{applied} and {refused}");
    }
}

#[test]
#[ignore = "needs glslang and a Vulkan driver"]
fn a_driver_shows_the_value_that_the_trace_has() {
    let work = Workspace::new();
    let glsl = "#version 450\nlayout(location = 0) out vec4 colour[2];
        int late(int x) { if (x > 99) return 0; return x * 7 - 3; }
        void main() { colour[1] = vec4(late(int(gl_FragCoord.x))); if (gl_FragCoord.y < 1.0) return; colour[0] = vec4(9); }";
    let module = work.compile("frag", glsl, &[]);
    let trace = spvsect!["run", module, "--trace", "--json"].ok().json();
    let step =
        trace["trace"].as_array().unwrap().iter().find(|it| it["opcode"] == "OpISub").unwrap();
    assert_eq!((&step["value"], &step["function"]), (&"-3".into(), &"late".into()));
    let (shown, _) = work.replay(&format!("[show-value: '%{}']", step["id"]), &module);
    let outputs = spvsect!["run", shown, "--json"].ok().json();
    let first = |channel: usize| &outputs["outputs"][0]["members"][channel]["first"];
    assert_eq!([&first(0)[0], &first(2)[1], &first(3)[0]], ["-3.0", "4.0", "1.0"]);
}

#[test]
fn a_trace_has_source_lines_and_values() {
    let module = fixture("debugging/rounds.spv");
    let text = spvsect!["run", module, "--trace", "--invocation", "2"].ok().stdout;
    let lines =
        Vec::from_iter(text.lines().map(|it| Vec::from_iter(it.split_whitespace()).join(" ")));
    let at = lines.iter().position(|it| it == "; rounds.comp:11 in main: uint sum = 100u * index;");
    assert_eq!(lines[at.unwrap() + 2], "%40 = OpIMul %uint 100 %39 ; 200");
    spvsect!["run", module, "--trace", "--invocation", "0,9"].exits(2).says("the last is (3,0,0)");
    spvsect!["run", module, "--invocation", "1"].exits(2).says("--trace");
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn show_takes_source_and_steps_and_replay_needs_no_file() {
    let (work, module) = (Workspace::new(), fixture("debugging/rounds.spv"));
    let text =
        spvsect!["show", module, "--source"].ok().says("; rounds.comp:15: sum += twice").stdout;
    spvsect!["diff", module, work.write("again.spvasm", text)].ok();
    let options = work.write("steps.yaml", "steps: [inline-all]");
    assert!(!spvsect!["show", module, "--options", options].ok().stdout.contains("OpFunctionCall"));
    spvsect!["replay", module, "--opt=--ssa-rewrite"].ok().says("ssa-rewrite");
    spvsect!["replay", module].exits(2).says("MODULE");
}
