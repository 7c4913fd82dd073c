//! Bugs with no pipeline, judged by a test or a person.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::{Scene, bad_if_it_has};
use crate::spvsect;
use crate::support::{Workspace, checks, fixture, generated_glsl};

#[test]
fn a_test_alone_finds_the_function() {
    let scene = Scene::of(&fixture("traps/inline-debug-info.spv"));
    let report = scene.bisect(&["--test", &bad_if_it_has("OpUGreaterThan")]).ok().json();
    let expected = json!(["test-failed", null, ["inner"], ["main", "outer", "inner"]]);
    assert_eq!(
        json!([report["symptom"], report["first_bad_pass"], report["culprits"], report["needed"]]),
        expected
    );
}

#[test]
fn inlining_is_offered_when_it_cures() {
    let scene = Scene::of(&fixture("traps/inline-debug-info.spv"));
    let test = format!(
        "{} || {}",
        bad_if_it_has("OpUGreaterThan"),
        bad_if_it_has("OpFunctionCall.*inner")
    );
    assert_eq!(
        scene.bisect(&["--test", &test]).ok().json()["workaround"]["description"],
        "inline inner"
    );
    let cured = scene.work.fresh("spv");
    spvsect![
        "replay",
        scene.work.path("out/workaround.yaml"),
        scene.module,
        "-o",
        cured,
        "--no-validate"
    ]
    .ok();
    assert_eq!(checks::function_names(&cured), ["main", "outer"]);
}

#[test]
fn a_dead_function_can_be_guilty() {
    let scene = Scene::of(&fixture("traps/dead-cycle.spv"));
    let dead = checks::functions(&scene.module)
        .into_iter()
        .find(|it| it["dead"] == true && it["call_sites"] != 0)
        .unwrap();
    let report = scene
        .bisect(&[
            "--test",
            &bad_if_it_has(&format!("OpFunctionCall .* %{}", dead["name"].as_str().unwrap())),
        ])
        .ok()
        .json();
    assert_eq!(report["culprits"].as_array().unwrap().len(), 1);
    assert!(dead["callers"].as_array().unwrap().contains(&report["culprits"][0]), "{report:#}");
}

#[test]
#[ignore = "needs glslang"]
fn one_function_among_hundreds_takes_few_probes() {
    let work = Workspace::new();
    let glsl = generated_glsl(200, 1);
    let (before, after) = glsl.split_at(glsl.find(" f170(").unwrap());
    let planted = before.to_owned() + &after.replacen(";\n", "; x *= 77777u;\n", 1);
    let scene = Scene { module: work.compile("comp", &planted, &[]), work };
    let report = scene
        .bisect(&["--test", &format!("{} || kill -SEGV $$", bad_if_it_has("OpIMul.*_77777"))])
        .ok()
        .json();
    assert_eq!(report["culprits"], json!(["f170"]));
    assert!(report["probes"].as_u64().unwrap() <= 26, "{report:#}");
}

#[test]
fn a_person_can_answer_and_take_an_answer_back() {
    let scene = Scene::of(&fixture("traps/inline-debug-info.spv"));
    let mut child = scene
        .command(&["--manual"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut answers, prompts) =
        (child.stdin.take().unwrap(), BufReader::new(child.stderr.take().unwrap()));
    let prompts = prompts.split(b'?').map(Result::unwrap).filter(|prompt| prompt.ends_with(b"uit"));
    for (number, _) in prompts.enumerate() {
        let is_bad = checks::listing(&scene.work.path("out/manual/candidate.spv"))
            .contains("OpUGreaterThan");
        // The third answer is wrong, and the fourth takes it back.
        writeln!(
            answers,
            "{}",
            if number == 3 {
                "u"
            } else if is_bad != (number == 2) {
                "bad"
            } else {
                "g"
            }
        )
        .unwrap();
    }
    let report: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(json!([report["outcome"], report["culprits"]]), json!(["found", ["inner"]]));
}

#[test]
fn comparing_needs_a_pipeline() {
    let scene = Scene::of(&fixture("traps/dead-cycle.spv"));
    scene.bisect(&["--compare", "cat"]).exits(2).says("needs a pipeline");
}
