//! The interpreter on the sweep's material; see docs/testing.md.

use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::Value;

use super::innocent::{self, Case};
use super::{Device, assert_none, objection, report_of, small_images};
use crate::command;
use crate::support::checks::WORKAROUNDS;
use crate::support::material::{application_shaders, corpus, material};
use crate::support::planting::another_operation;
use crate::support::{SPVSECT, Workspace, count_from, variable};

fn name(module: &Path) -> String {
    let parts: Vec<_> = module.iter().map(|it| it.to_string_lossy()).collect();
    parts[parts.len() - 2..].join("/")
}

#[test]
#[ignore = "part of the sweep"]
fn the_corpus_runs_with_no_vulkan() {
    let work = Workspace::new();
    let shaders = application_shaders(&work);
    let failure = |module: &PathBuf| {
        let mut run = command![SPVSECT, "run", module, "--json"];
        let report = report_of(run.env("VK_ICD_FILENAMES", work.path("absent.json")));
        objection(&report).map(|text| format!("{}: {text}", name(module)))
    };
    let failures: Vec<String> = shaders.par_iter().filter_map(failure).collect();
    println!(
        "{} of {} ran\n{}",
        shaders.len() - failures.len(),
        shaders.len(),
        failures.join("\n")
    );
    assert!(failures.len() * 20 <= shaders.len());
}

/// The settings for one set of inputs. After the first, their floats have either sign and one of
/// several magnitudes.
fn wide_inputs(work: &Workspace, module: &Path, seed: u64) -> PathBuf {
    let size = [300.0, 1e-4, 6e4, 1e-20, 1e18, 2.0][(seed as usize + 5) % 6];
    let report =
        if seed == 0 { Value::Null } else { report_of(&mut Device::Interpreter.run(module)) };
    let binding = |item: &Value| {
        let mut binding = match item["role"].as_str()? {
            "descriptor" => serde_json::json!({"set": item["set"], "binding": item["binding"]}),
            "push_constants" => serde_json::json!({"name": "push_constants"}),
            _ => serde_json::json!({"location": item.get("location")?}),
        };
        binding["floats"] = serde_json::json!([-size, size]);
        Some(binding)
    };
    let mut bindings: Vec<_> =
        report["inputs"]["items"].as_array().into_iter().flatten().filter_map(binding).collect();
    bindings.dedup();
    let options = work.fresh("yaml");
    fs::write(
        &options,
        serde_json::json!({"run": {"seed": seed, "bindings": bindings}}).to_string(),
    )
    .unwrap();
    options
}

#[test]
#[ignore = "part of the sweep"]
fn few_hunts_end_in_doubt_about_rounding() {
    let work = Workspace::new();
    let hunt = |module: &PathBuf| {
        let mut bisect =
            command![SPVSECT, "bisect", module, "--json", "--no-reduce", "--timeout", "10", "-o"];
        let report = report_of(
            bisect.arg(work.fresh("out")).args(["--device", &Device::Lavapipe.argument()]),
        );
        report["outcome"].as_str()?;
        let doubt = report["doubts"][0].as_str().unwrap_or_default();
        let is_rounding = ["rounding errors", "the device filters", "may overflow or underflow"]
            .iter()
            .any(|it| doubt.contains(it));
        if report["outcome"] != "not-reproduced" {
            println!("{}: {} {doubt}", name(module), report["outcome"]);
        }
        Some(is_rounding)
    };
    let hunts: Vec<bool> = application_shaders(&work).par_iter().filter_map(hunt).collect();
    let doubted = hunts.iter().filter(|&&it| it).count();
    println!("{doubted} of {} hunts on lavapipe are uncertain for rounding", hunts.len());
    assert!(doubted * 20 <= hunts.len());
}

#[test]
#[ignore = "part of the sweep"]
fn the_corpus_blames_no_driver() {
    let work = Workspace::new();
    let (shaders, mut complaints) = (application_shaders(&work), Vec::new());
    for device in [Device::Lavapipe, Device::SwiftShader] {
        let seeds = 0..count_from("SPVSECT_INPUTS", 1);
        let trials: Vec<_> =
            shaders.iter().flat_map(|it| seeds.clone().map(move |s| (it, s))).collect();
        let try_one = |&(module, seed): &(&PathBuf, u64)| {
            (
                name(module),
                seed,
                report_of(
                    device
                        .trial(module)
                        .args(["--timeout", "10", "--options"])
                        .arg(wide_inputs(&work, module, seed)),
                ),
            )
        };
        let mut compared = 0;
        for (name, seed, report) in trials.par_iter().map(try_one).collect::<Vec<_>>() {
            compared += usize::from(report["outcome"] == "ran");
            // A shader that never ends on the interpreter blames nobody.
            let is_endless = report["outcome"] == "hung"
                && report["message"].as_str().is_some_and(|it| it.contains("reference device"));
            // A real fault, which docs/interpreter.md lists.
            let is_known = device == Device::Lavapipe
                && report["outcome"] == "crashed"
                && name.contains("deferredmultisampling");
            let text = objection(&report)
                .filter(|_| report["outcome"] != "refused" && !is_endless && !is_known);
            complaints.extend(text.map(|text| format!("{device:?}, {name}, seed {seed}: {text}")));
        }
        println!("{device:?}: {compared} of {} runs were compared", trials.len());
        assert!(compared * 2 > trials.len());
    }
    assert_none(complaints);
}

#[test]
#[ignore = "part of the sweep"]
fn the_corpus_runs_with_no_validation_error() {
    let work = Workspace::new();
    let shaders = application_shaders(&work);
    let runs = [Device::Lavapipe, Device::SwiftShader]
        .map(|device| shaders.iter().map(move |it| (device, it)));
    let check = |(device, module): (Device, &PathBuf)| {
        let mut run = device.run(module);
        let report = report_of(
            run.args(["--validate-api", "--timeout", "10"])
                .env("VK_LAYER_PATH", variable("RECENT_LAYERS")),
        );
        let errors = report["api_errors"].as_array()?;
        // A module that breaks Vulkan's rules by itself is no fault of the runner's.
        let mut validate = command!["spirv-val", "--target-env", "vulkan1.3", module];
        let is_valid = crate::support::run(validate.arg("--scalar-block-layout")).status == Some(0);
        let is_ours =
            |error: &&Value| is_valid || !error.to_string().contains("spirv-val produced");
        Some(
            errors
                .iter()
                .find(is_ours)
                .map(|error| format!("{device:?}, {}: {error}", name(module))),
        )
    };
    let outcomes: Vec<_> =
        Vec::from_iter(runs.into_iter().flatten()).into_par_iter().filter_map(check).collect();
    println!("{} of {} runs were validated", outcomes.len(), 2 * shaders.len());
    assert!(outcomes.len() > shaders.len());
    assert_none(outcomes.into_iter().flatten().collect());
}

/// The words that lavapipe writes, read without the help of spvsect's comparison.
fn output_words(work: &Workspace, module: &Path) -> Option<Vec<u32>> {
    let folder = work.fresh("results");
    let mut run = Device::Lavapipe.run(module);
    (report_of(run.args(["--timeout", "10", "-o"]).arg(&folder))["outcome"] == "ran")
        .then_some(())?;
    let mut files: Vec<_> = fs::read_dir(&folder).ok()?.map(|it| it.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|it| it != "png"));
    files.sort();
    let bytes: Vec<u8> = files.iter().flat_map(|file| fs::read(file).unwrap()).collect();
    fs::remove_dir_all(folder).unwrap();
    Some(bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect())
}

/// Words that look like floats must differ by more than a thousandth, and any others at all.
fn is_visible((&before, &after): (&u32, &u32)) -> bool {
    let [a, b] = [before, after].map(f32::from_bits);
    let are_floats = [a, b].iter().all(|it| *it == 0.0 || it.is_normal());
    if are_floats { (a - b).abs() > 1e-3 * a.abs().max(b.abs()).max(1.0) } else { before != after }
}

#[test]
#[ignore = "part of the sweep"]
fn planted_changes_are_blamed() {
    let work = Workspace::new();
    let wanted = count_from("SPVSECT_PLANTED", 40) as usize;
    let steady = |module: PathBuf| {
        let words = output_words(&work, &module)?;
        (output_words(&work, &module)? == words).then_some((module, words))
    };
    let shaders: Vec<_> = application_shaders(&work).into_par_iter().filter_map(steady).collect();
    let try_change = |attempt: usize| {
        let (module, before) = &shaders[attempt % shaders.len()];
        let rng = &mut fastrand::Rng::with_seed(attempt as u64);
        let planted = another_operation(&fs::read(module).unwrap(), rng)?;
        let changed = work.write(&format!("planted/{attempt}.spv"), planted.bytes);
        before.iter().zip(&output_words(&work, &changed)?).any(is_visible).then_some(())?;
        let blames = [Device::Lavapipe, Device::Interpreter].map(|device| {
            report_of(device.trial(module).arg("--against").arg(&changed))["verdict"] == "differs"
        });
        if blames != [true; 2] {
            println!("{blames:?}: change {attempt}, {}, {}", name(module), planted.description);
        }
        Some(blames)
    };
    let mut verdicts = Vec::new();
    for round in 0..wanted {
        let attempts = round * shaders.len()..(round + 1) * shaders.len();
        verdicts.par_extend(attempts.into_par_iter().filter_map(try_change));
        if verdicts.len() >= wanted {
            break;
        }
    }
    let [driver, pass] =
        [0, 1].map(|side| verdicts.iter().take(wanted).filter(|it| it[side]).count());
    println!("of {wanted} changes, {driver} are blamed on lavapipe and {pass} on the interpreter");
    assert!(driver.min(pass) * 10 >= wanted * 9);
}

/// The material's own innocent shaders, compiled, with the line that each index row gives.
fn listed_cases(work: &Workspace) -> Vec<Case> {
    let folder = material().join("innocent");
    let case = |row: &str| {
        let cells: Vec<&str> = row.split('\t').collect();
        let glsl = fs::read_to_string(folder.join(cells[0])).unwrap();
        Case {
            name: cells[0].to_owned(),
            module: work.compile(cells[0].rsplit('.').next().unwrap(), &glsl, &["-g"]),
            opt_flags: cells[3].to_owned(),
            line: cells[2].parse().ok(),
        }
    };
    fs::read_to_string(folder.join("INDEX.tsv")).unwrap().lines().skip(1).map(case).collect()
}

/// A hunt also tries other inputs than a run does.
#[test]
#[ignore = "part of the sweep"]
fn no_hunt_finds_a_bug_in_an_innocent_shader() {
    let work = Workspace::new();
    let mut cases = listed_cases(&work);
    let with_line = cases.iter().filter(|case| case.line.is_some());
    let mut complaints: Vec<_> = with_line.filter_map(|case| case.misreport(&work)).collect();
    if std::env::var_os("SPVSECT_ALL_INNOCENT").is_some() {
        cases.extend(["undefined", "legal"].iter().flat_map(|file| innocent::cases(&work, file)));
    }
    let [interpreter, lavapipe, swiftshader] =
        [Device::Interpreter, Device::Lavapipe, Device::SwiftShader].map(Device::argument);
    let hunts = |case: &Case| {
        let opt = format!("--opt={}", case.opt_flags);
        let settings: [&[&str]; 5] = [
            &["--device", &interpreter, &opt],
            &["--device", &lavapipe, &opt],
            &["--device", &lavapipe],
            &["--device", &swiftshader],
            &["--device", &swiftshader, "--reference-device", &lavapipe],
        ];
        let hunt = |flags: &[&str]| {
            let mut bisect = command![SPVSECT, "bisect", case.module, "--json", "-o"];
            let report = report_of(bisect.arg(work.fresh("out")).args(flags));
            let is_unsupported = report["message"].as_str().is_some_and(|it| it.contains("lacks"));
            // A real fault, which docs/interpreter.md lists.
            let is_known = case.name == "level-of-detail.frag" && flags.contains(&&*swiftshader);
            let is_fair = is_known
                || is_unsupported
                || report["outcome"].as_str().is_some_and(|it| it != "found");
            let cause = [&report["symptom"], &report["detail"], &report["message"]];
            (!is_fair).then(|| format!("{} {flags:?}: {cause:?}", case.name))
        };
        settings.into_iter().filter_map(hunt).collect::<Vec<_>>()
    };
    complaints.par_extend(cases.par_iter().flat_map(hunts));
    assert_none(complaints);
}

#[test]
#[ignore = "part of the sweep"]
fn no_innocent_shader_gets_a_driver_blamed() {
    let drivers = [Device::Lavapipe, Device::SwiftShader];
    innocent::check_all(|case, work| drivers.map(|device| case.blame(work, device)).to_vec());
}

#[test]
#[ignore = "part of the sweep"]
fn no_workaround_changes_the_result_of_a_defined_shader() {
    let work = Workspace::new();
    let small = small_images(&work);
    let verdicts = |module: &PathBuf| {
        let changed = WORKAROUNDS.map(|step| (step, work.replay(&format!("[{step}]"), module).0));
        let changed =
            changed.into_iter().filter(|(_, it)| fs::read(it).ok() != fs::read(module).ok());
        Vec::from_iter(changed.map(|(step, output)| {
            let mut run = Device::Interpreter.run(module);
            let report =
                report_of(run.args(&small).args(["--timeout", "5", "--against"]).arg(output));
            (format!("{}, {step}", name(module)), report)
        }))
    };
    let all: Vec<_> = corpus(&work).par_iter().flat_map(verdicts).collect();
    let compared = all.iter().filter(|(_, report)| report["outcome"] == "ran");
    println!("{} of {} changed shaders were compared", compared.clone().count(), all.len());
    assert!(compared.clone().count() * 2 > all.len());
    assert_none(
        compared
            .filter_map(|(name, report)| Some(format!("{name}: {}", objection(report)?)))
            .collect(),
    );
}
