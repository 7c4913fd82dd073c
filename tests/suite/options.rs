//! Options files of both kinds, as people write and save them, and what replay does with them.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use crate::spvsect;
use crate::support::{Ran, Workspace, checks, fixture};

fn module() -> PathBuf {
    fixture("traps/inline-debug-info.spv")
}

fn hash() -> String {
    spvsect!["list", module(), "--json"].ok().json()["hash"].as_str().unwrap().to_owned()
}

fn replay(options: impl AsRef<[u8]>) -> Ran {
    let work = Workspace::new();
    spvsect!["replay", work.write("options", options), module(), "--no-validate", "--json"]
}

fn steps_of(ran: &Ran) -> Vec<String> {
    ran.json()["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["step"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn a_version_1_file_opens_whole() {
    let ran = replay(fs::read(fixture("options/version-1.yaml")).unwrap()).ok();
    let expected = [
        "finalize-linkage, keep main",
        "inline inner → outer #2",
        "nop inner = 2",
        "dont-inline outer",
        "inline-opaque",
        "fix-call-args",
        "nop out*",
        "hoist-variables",
        "inline-all",
    ];
    assert_eq!(
        steps_of(&ran),
        [&expected[..], &["remove-dead-functions", "remove-unused-globals"]].concat()
    );
}

#[test]
fn files_as_people_save_them_give_the_same_result() {
    let clean = "steps:\n  - nop: inner\n  - inline-all\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        format!("\u{feff}{clean}"),
        format!("---\n{clean}\n\n  -\n"),
        clean.replace("nop", "NOP").replace("inline-all", "inline_all").replace("steps", "Steps"),
        clean
            .replace(": inner", ":\t\"inner(u1;\"  # the leaf")
            .replace("inline-all", "InlineAll:"),
        r#"{"version": "1", "steps": [{"nop": ["inn?r"]}, "inline-all"]}"#.to_owned(),
    ];
    let expected = replay(clean).ok().json()["output_hash"].clone();
    for variant in variants
        .into_iter()
        .map(String::into_bytes)
        .chain([utf16, [b"# caf\xe9\n", clean.as_bytes()].concat()])
    {
        assert_eq!(
            replay(&variant).ok().json()["output_hash"],
            expected,
            "{}",
            String::from_utf8_lossy(&variant)
        );
    }
}

#[test]
fn a_mistake_comes_with_its_line_and_its_fix() {
    for (options, line, fix) in [
        ("steps:\n  - inline-all\n  - inlin: x", 3, "did you mean `inline`?"),
        ("steps:\n  - inline-all\n\n  - nop: iner", 4, "the nearest are inner"),
        ("steps:\n\t- inline-all", 2, "indent with spaces"),
        ("steps:\n  - nop: %42", 2, "as in \"%42\""),
        ("steps:\n  - nop: *", 2, "as in \"*\""),
        ("steps:\n  - nop:inner", 2, "`nop: inner`, with a colon and a space"),
        ("```yaml\nsteps: []\n```", 1, "Markdown fence"),
        ("steps:\n  - nop", 2, "needs an argument"),
        ("version: 1\nstep:\n  - inline-all", 2, "did you mean `steps`?"),
        ("- inline-all", 1, "needs the line `steps:`"),
        ("steps: []\nsteps: []", 2, "given twice"),
        ("version: 2\nnovelty: 1", 1, "needs a newer spvsect"),
        ("steps:\n  - inline:\n      callee: inner\n      site: 0", 4, "count from 1"),
        ("steps:\n  - inline: {callee: inner, site: 3}", 2, "has 2 calls of inner"),
        (
            "steps:\n  - inline: {callee: inner, site: 1, call: '%9999'}",
            2,
            "the call %9999 is gone",
        ),
        ("pipeline:\n  - nop: inner", 2, "move it to `steps`"),
        ("steps:\n  - spirv-opt: -O -o /tmp/x", 2, "chooses spirv-opt's input and output itself"),
        ("steps:\n  - command: touch x", 2, "--allow-commands"),
        ("rules:\n  - hash: xyz\n    steps: []", 2, "is not a hash"),
        ("rules:\n  - hash: ff-0\n    steps: []", 2, "reversed"),
        ("steps: []\nrun:\n  sede: 1", 3, "unknown field `sede`"),
        ("hash:0-g\nForceFunctionsToNop=1", 1, "is not a hash"),
    ] {
        replay(options).exits(2).says(&format!("line {line}: ")).says(fix);
    }
}

#[test]
fn every_matching_rule_applies_in_order() {
    let rules = format!(
        "rules:
  - {{hash: [12e4, 0123456789012345], steps: [fix-call-args]}}
  - {{hash: 0x{}, entry_point: main, steps: [{{nop: inner}}]}}
  - {{hash: 0-ffffffffffffffff, entry_point: other, steps: [hoist-variables]}}
  - {{file: 'traps/*debug*', steps: [inline-all]}}",
        hash().to_uppercase()
    );
    assert_eq!(steps_of(&replay(rules).ok()), ["nop inner", "inline-all"]);
    let unmatched =
        replay("rules: [{hash: 1, steps: [inline-all]}]").ok().says("passes through unchanged");
    assert_eq!(unmatched.json()["output_hash"], json!(hash()));
}

#[test]
fn igc_scopes_work_as_igc_has_them() {
    let is_stubbed = |text: String| {
        let ran = replay(text).ok();
        assert!(!ran.stderr.contains("warning: /"), "{}", ran.stderr);
        steps_of(&ran) == ["nop *"]
    };
    let hash = hash();
    assert!(is_stubbed(format!("# note\nasmhash:1,0x{hash}\nForceFunctionsToNop=1\n")));
    assert!(!is_stubbed("hash:1-2\nForceFunctionsToNop=1\n".to_owned()));
    // Either list may match; the first range wins; a hash outranks an entry point.
    assert!(is_stubbed("hash:1\nentry_point:other,main\nForceFunctionsToNop=1\n".to_owned()));
    assert!(!is_stubbed(format!(
        "hash:{hash}\nForceFunctionsToNop=0\nhash:0-ffffffffffffffff\nForceFunctionsToNop=1\n"
    )));
    assert!(!is_stubbed(format!(
        "entry_point:main\nForceFunctionsToNop=1\nhash:{hash}\nForceFunctionsToNop=0\n"
    )));
}

#[test]
fn lines_that_igc_would_drop_work_with_a_warning() {
    for (text, warning) in [
        ("hash:0-ffffffffffffffff\r\nForceFunctionsToNop=1\r\n", "CRLF"),
        ("hash: 0-ffffffffffffffff\nForceFunctionsToNop=1", "line 1: IGC would misread"),
        ("entry_point:main\nForceFunctionsToNop = 1", "line 2: IGC would ignore"),
        ("entry_point:main\nForceFunctionsToNop=true", "takes only 1 or 0"),
        ("# all\rForceFunctionsToNop=1\r", "before any scope"),
        (
            "entry_point:main\nEnableZEBinary=1,ForceFunctionsToNop=1 # all",
            "`EnableZEBinary` means nothing",
        ),
        (
            "entry_point:main\nForceFunctionsToNop=1\nDumpToCustomDir=/tmp/x",
            "cannot choose where to write",
        ),
    ] {
        assert_eq!(steps_of(&replay(text).ok().says(warning)), ["nop *"], "{text}");
    }
}

#[test]
fn igc_function_control_maps_onto_inlining() {
    assert_eq!(steps_of(&replay("entry_point:main\nFunctionControl=1").ok()), ["inline-all"]);
    assert_eq!(steps_of(&replay("entry_point:main\nFunctionControl=3").ok()), ["dont-inline *"]);
    assert!(
        steps_of(&replay("entry_point:main\nFunctionControl=1\nDisableInlining=1").ok()).is_empty()
    );
    let work = Workspace::new();
    work.write("FunctionDebug.txt", "// list\nmain\nFLAG_FCALL_FORCE_INLINE:\ninner(u1;\nmissing\nFLAG_FCALL_FORCE_STACKCALL:\nouter\n");
    let ran = spvsect![
        "replay",
        work.write("Options.txt", "entry_point:main\nSelectiveFunctionControl=1\n"),
        module(),
        "--no-validate",
        "--json"
    ]
    .ok();
    assert_eq!(steps_of(&ran), ["dont-inline outer", "inline inner(u1;"]);
}

#[test]
fn igc_can_substitute_print_and_filter_dumps() {
    let work = Workspace::new();
    work.write(
        &format!("ShaderOverride/OCL_asm{}.spv", hash()),
        fs::read(fixture("traps/inline-dontinline.spv")).unwrap(),
    );
    let options = work.write("Options.txt", "entry_point:main\nShaderOverride=1\nForceFunctionsToNop=1\nPrintAfter=NOP\nShaderDumpRegexFilter=n.p\\.\n");
    let ran = spvsect!["replay", options, module(), "--no-validate", "--dump", work.path("dump")]
        .ok()
        .says("; after nop *");
    assert!(ran.stdout.contains("DontInline"));
    assert_eq!(
        crate::support::files_in(&work.path("dump"), "spv"),
        [work.path("dump/001-nop.spv")]
    );
}

#[test]
fn replay_can_diff_dump_and_stop() {
    let work = Workspace::new();
    let options = work.write(
        "steps.yaml",
        "steps: [{nop: inner}, inline-all]\npipeline: [remove-dead-functions]",
    );
    let ran = spvsect![
        "replay",
        options,
        module(),
        "--no-validate",
        "--dump",
        work.path("dump"),
        "--diff",
        "--color=always"
    ]
    .ok();
    assert!(
        ran.stdout.contains("@@ inner")
            && ran.stdout.contains("\x1b[31m-")
            && ran.stdout.contains("\x1b[32m+")
    );
    assert_eq!(checks::function_names(&work.path("dump/003-remove-dead-functions.spv")), ["main"]);
    for (flags, dumped) in [
        (["--stop-after=0", "--json"], "000-input"),
        (["--stop-after=1", "--json"], "001-nop"),
        (["--no-pipeline", "--json"], "002-inline-all"),
    ] {
        spvsect![
            "replay",
            options,
            module(),
            "--no-validate",
            "-o",
            work.path("out.spv"),
            flags[0],
            flags[1]
        ]
        .ok();
        assert!(
            fs::read(work.path("out.spv")).unwrap()
                == fs::read(work.path(&format!("dump/{dumped}.spv"))).unwrap()
        );
    }
    spvsect![
        "replay",
        options,
        work.path("dump/000-input.spv"),
        "--no-validate",
        "--dump",
        work.path("dump")
    ]
    .exits(2)
    .says("would overwrite the input");
}

#[test]
fn a_failed_write_is_an_error_and_a_failed_step_leaves_the_output() {
    let work = Workspace::new();
    let (options, output) =
        (work.write("steps.yaml", "steps: [inline-all]"), work.write("out.spv", "precious"));
    spvsect!["replay", options, module(), "--no-validate", "-o", "/dev/full"]
        .exits(2)
        .says("No space left");
    spvsect!["replay", options, module(), "--no-validate", "-o", options]
        .exits(2)
        .says("is the options file");
    spvsect![
        "replay",
        work.write("bad.yaml", "steps: [{nop: none}]"),
        module(),
        "--no-validate",
        "-o",
        output
    ]
    .exits(2);
    assert_eq!(fs::read(output).unwrap(), b"precious");
}

#[test]
fn without_a_validator_nothing_is_called_valid() {
    let work = Workspace::new();
    let mut replay = crate::command![
        crate::support::SPVSECT,
        "replay",
        work.write("steps.yaml", "steps: [inline-all]"),
        module()
    ];
    let ran = crate::support::run(replay.env("PATH", ""))
        .ok()
        .says("unchecked")
        .says("install SPIRV-Tools");
    assert!(!ran.stdout.contains("valid"));
}

#[test]
fn a_command_runs_once_it_is_allowed() {
    let work = Workspace::new();
    for (line, status, message) in [
        ("cp {input} {output}", 0, "no change"),
        ("cat", 0, "no change"),
        ("echo junk > {output} #", 1, "unreadable module"),
        ("kill -SEGV $$", 1, "SIGSEGV"),
        ("sleep 60 #", 1, "hung"),
    ] {
        let options = work.write("command.yaml", format!("steps: [{{command: '{line}'}}]"));
        spvsect![
            "replay",
            options,
            module(),
            "--no-validate",
            "--allow-commands",
            "--timeout",
            if message == "hung" { "0.2" } else { "60" }
        ]
        .exits(status)
        .says(message);
    }
}
