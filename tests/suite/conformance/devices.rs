//! Devices that no test machine has, played by a layer over lavapipe.

use std::fs;
use std::process::Stdio;
use std::time::{Duration, Instant};

use super::verdicts::spvsect;
use super::{Device, report_of};
use crate::command;
use crate::support::{SPVSECT, Workspace, fixture, run};

#[test]
#[ignore = "needs glslang and Vulkan"]
fn no_way_of_forming_subgroups_is_blamed_with_recent_tools() {
    let work = Workspace::new();
    let layer = work.mock_device();
    for (name, sizes) in [("size-128", "64,128"), ("partial", "8,32"), ("tiled", "8,32")] {
        let legal = fs::read_to_string(fixture(&format!("verdicts/{name}.legal.comp"))).unwrap();
        let words = format!("run {name}.comp --reference-device interpreter --json");
        let mut trial = spvsect(&work, &words, Device::Lavapipe);
        trial
            .envs(layer.clone())
            .env("MOCK_SIZES", sizes)
            .env("MOCK_RUNS", work.compile("comp", &legal, &[]));
        let report = report_of(&mut trial);
        assert_eq!(report["verdict"], "uncertain", "{name}: {report}");
    }
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn an_older_device_gets_its_features_through_extensions_with_recent_tools() {
    let work = Workspace::new();
    let layer = work.mock_device();
    for (name, minor) in [("half.comp", "1"), ("plane.comp", "1"), ("demote.frag", "2")] {
        let mut trial = spvsect(&work, &format!("run {name}"), Device::Lavapipe);
        run(trial.envs(layer.clone()).env("MOCK_MINOR", minor))
            .ok()
            .says(&format!("Vulkan 1.{minor}."));
    }
}

#[test]
#[ignore = "needs glslang and Vulkan"]
fn a_hunt_warns_of_a_lost_device_opens_it_again_and_waits_after_four_losses() {
    let work = Workspace::new();
    let mut hunt = spvsect(&work, "bisect lost.comp", Device::Lavapipe);
    hunt.envs(work.mock_device())
        .env("MOCK_LOSSES", work.path("losses"))
        .env("MOCK_RESET", work.path("reset"));
    let hunt = hunt.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let started = Instant::now();
    while work.count_lines("losses") < 4 && started.elapsed() < Duration::from_secs(50) {
        std::thread::sleep(Duration::from_millis(100));
    }
    std::thread::sleep(Duration::from_secs(3));
    run(&mut command!["kill", hunt.id().to_string()]);
    let said = String::from_utf8(hunt.wait_with_output().unwrap().stderr).unwrap();
    assert_eq!(work.count_lines("losses"), 4, "{said}");
    assert_eq!(said.matches("warning: the device was lost").count(), 1, "{said}");
}

#[test]
#[ignore = "needs glslang and spirv-opt"]
#[cfg(target_os = "linux")]
fn running_out_of_memory_is_a_failure_and_never_becomes_a_hang() {
    let work = Workspace::new();
    let options = work.write("large.yaml", "run: {image_size: [2048, 2048]}");
    for _ in 0..4 {
        let mut hunt =
            command!["sh", "-c", "ulimit -v 300000; exec \"$@\"", "sh", SPVSECT, "bisect"];
        hunt.arg(fixture("verdicts/plain-texture.frag")).args([
            "--opt=-O",
            "--device",
            "interpreter",
        ]);
        run(hunt.arg("--options").arg(&options).arg("-o").arg(work.path("out")))
            .exits(2)
            .says("memory");
    }
}
