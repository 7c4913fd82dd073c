//! Loading, listing and printing.

use std::path::PathBuf;

use serde_json::json;

use crate::support::checks::{self, functions, listing};
use crate::support::{SPVSECT, Workspace, files_in, fixture, run, stem};
use crate::{command, spvsect};

/// The edge cases that are valid SPIR-V.
pub fn valid_edge_cases() -> Vec<PathBuf> {
    let is_valid = |path: &PathBuf| {
        !stem(path).starts_with("invalid_") && !stem(path).starts_with("truncated_")
    };
    files_in(&fixture("edge"), "spv").into_iter().filter(is_valid).collect()
}

#[test]
fn no_steps_give_the_same_bytes() {
    let work = Workspace::new();
    let invalid = ["invalid_constant_untyped", "invalid_specop_opcode"]
        .map(|name| fixture(&format!("edge/{name}.spv")));
    valid_edge_cases()
        .iter()
        .chain(&invalid)
        .chain(&files_in(&fixture("traps"), "spv"))
        .for_each(|module| checks::round_trips(&work, module));
}

#[test]
#[ignore = "needs spirv-as"]
fn listings_reassemble() {
    let work = Workspace::new();
    let debug_build = work.generate(6, 1, &["-gVS"]);
    files_in(&fixture("traps"), "spv")
        .iter()
        .filter(|it| stem(it) != "inline-debug-info")
        .chain([&debug_build])
        .for_each(|module| checks::reassembles(&work, module));
}

#[test]
#[ignore = "needs a recent SPIRV-Tools"]
fn with_recent_tools_edge_cases_reassemble_and_survive_every_pass() {
    let work = Workspace::new();
    for module in valid_edge_cases().iter().chain([&fixture("traps/inline-debug-info.spv")]) {
        checks::reassembles(&work, module);
        checks::survives_every_pass(&work, module);
    }
}

#[test]
#[ignore = "needs spirv-as"]
fn an_unknown_opcode_reassembles_and_blocks_only_its_own_copying() {
    let work = Workspace::new();
    let text = listing(&fixture("traps/inline-successor-phis.spv"));
    let (before, after) = text.rsplit_once("OpReturnValue").unwrap();
    let module =
        work.assemble(&format!("{before}OpNop\n!0x3ea60 !7 !9\nOpReturnValue{after}"), "spv1.3");
    let reassembled = work.assemble(&listing(&module), "spv1.3");
    assert_eq!(listing(&reassembled).matches("!0x0003ea60 !0x7 !0x9").count(), 1);
    work.replay("[inline-all]", &module).1.says("opcode 60000");
}

#[test]
fn constants_and_enumerants_read_as_what_they_are() {
    for (module, expected) in [
        (
            "float_print",
            &[
                "OpConstant %float 0x1.8p+128",
                "OpConstant %float -0",
                "OpSpecConstant %float 1.5",
                "OpSpecConstant %int -1",
            ][..],
        ),
        ("extinst_literal", &[" vloadn %uint_1 "]),
        ("mask_print", &["MatrixASignedComponentsKHR"]),
        ("string_latin1", &["; \"\\xa9 2020\""]),
    ] {
        let text = listing(&fixture(&format!("edge/{module}.spv")));
        expected.iter().for_each(|line| assert!(text.contains(line), "no {line} in {text}"));
    }
}

#[test]
fn list_describes_each_function() {
    let listed = functions(&fixture("traps/linkage-program.spv"));
    let column = |key: &str| json!(listed.iter().map(|it| it[key].clone()).collect::<Vec<_>>());
    assert_eq!(column("name"), json!(["outside", "main", "step", "unused", "shared"]));
    assert_eq!(
        column("linkage"),
        json!(["import", "internal", "export", "export", "linkonce_odr"])
    );
    assert_eq!(column("callers"), json!([["unused"], [], ["main"], [], []]));
    assert_eq!(column("instructions"), json!([3, 8, 14, 6, 5]));
    assert_eq!(listed[1]["entry_points"], json!([{"name": "main", "stage": "GLCompute"}]));

    let flagged = |trap: &str, key: &str| -> Vec<_> {
        functions(&fixture(&format!("traps/{trap}.spv")))
            .into_iter()
            .filter(|it| it[key] == true)
            .map(|it| it["name"].clone())
            .collect()
    };
    assert_eq!(flagged("opaque-returned-image", "opaque"), ["get_tex", "outer", "shade"]);
    assert_eq!(flagged("dead-address-taken", "dead").len(), 0);
    assert!(flagged("dead-cycle", "dead").len() >= 2);
}

#[test]
fn a_damaged_file_is_named_with_its_cause() {
    spvsect!["list", fixture("edge/truncated_in_string.spv")]
        .exits(2)
        .says("truncated_in_string.spv: damaged module")
        .says("byte 40");
    spvsect!["show", "no such file.spv"].exits(2).says("cannot read no such file.spv");
}

#[test]
fn a_mistyped_function_gets_the_nearest_names() {
    spvsect!["show", fixture("traps/linkage-program.spv"), "--function", "stpe"]
        .exits(2)
        .says("the nearest are step");
}

#[test]
fn names_never_reach_the_terminal_as_controls() {
    let work = Workspace::new();
    let mut bytes = std::fs::read(fixture("traps/inline-early-return.spv")).unwrap();
    while let Some(at) = bytes.windows(4).position(|name| name == b"main") {
        bytes[at..at + 4].copy_from_slice(b"\x1b\xc2\x9bJ");
    }
    let (module, options) = (
        work.write("hostile.spv", bytes),
        work.write("nop.yaml", "steps: [inline-all, {nop: '*'}, {nop: none}]"),
    );
    for ran in [
        spvsect!["list", module],
        spvsect!["list", module, "--json"],
        spvsect!["show", module],
        spvsect!["replay", options, module, "--diff"],
    ] {
        let text = ran.stdout + &ran.stderr;
        assert!(text.contains('J') && !text.contains(['\x1b', '\u{9b}']), "{text:?}");
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(
        run(command![SPVSECT, "show", fixture("traps/inline-debug-info.spv")].stdout(writer))
            .ok()
            .stderr,
        ""
    );
}

#[test]
fn colour_follows_the_flag_wherever_it_stands() {
    let module = fixture("edge/control.spv");
    assert!(spvsect!["--color", "always", "show", module].ok().stdout.contains('\x1b'));
    assert!(spvsect!["show", module, "--color=always"].ok().stdout.contains('\x1b'));
    assert!(!listing(&module).contains('\x1b'));
    spvsect!["--opt=-O", "show", module].exits(2).says("the command comes first");
}

#[test]
fn completions_and_the_man_page_know_the_commands() {
    spvsect!["completions", "bash"].ok().says("--stop-after");
    spvsect!["man"].ok().says("replay");
}
