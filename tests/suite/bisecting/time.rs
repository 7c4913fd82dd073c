//! How long probes may take, and what a hunt leaves running.

use std::time::{Duration, Instant};

use serde_json::json;

use super::{bad_if_it_has, counting, scene};

#[test]
fn an_endless_stub_costs_seconds_and_the_hunt_is_never_silent() {
    let has_stand_in = bad_if_it_has("OpConstant.* 40503");
    let started = Instant::now();
    let ran = scene().bisect(&["--test", &counting(&format!("{has_stand_in} || sleep 600"))]).ok();
    assert!(started.elapsed() < Duration::from_secs(100), "the default timeout is 120 s");
    let ran = ran.says("telling the culprit apart: ").says("stopped early");
    assert_eq!(ran.json()["culprits"], json!(["inner"]));
}

#[test]
fn a_test_s_background_children_end_with_it() {
    let scene = scene();
    let test =
        "for how in '' setsid 'timeout 600'; do $how sleep 600 & echo $! >> children; done #";
    scene.bisect(&["--test", test]).exits(1);
    let children = std::fs::read_to_string(scene.work.path("children")).unwrap();
    assert_eq!(children.lines().count(), 3);
    let is_running = |pid| {
        let status = std::fs::read_to_string(format!("/proc/{pid}/stat"));
        status.is_ok_and(|status| !status.contains(") Z"))
    };
    let deadline = Instant::now() + Duration::from_secs(10);
    while children.lines().any(is_running) {
        assert!(Instant::now() < deadline, "some of these still run: {children}");
        std::thread::sleep(Duration::from_millis(20));
    }
}
