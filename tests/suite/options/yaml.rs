//! The YAML form, as people write and save it.

use std::fs;

use serde_json::json;

use crate::support::fixture;

use super::{hash, replay, steps_of};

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
        ("version:\u{a0}1\nsteps: []", 1, "non-breaking space"),
        ("version: 1\n\u{a0}\nsteps: []", 2, "non-breaking space"),
        ("steps:\n\u{a0}\u{a0}- inline-all", 2, "non-breaking space"),
        ("steps:\n  -\u{a0}nop: inner\n  - inline-all", 2, "non-breaking space"),
        ("steps:\n  - nop:\u{a0}inner", 2, "non-breaking space"),
        ("steps: []\nrun:\n  dispatch:\u{a0}4", 3, "non-breaking space"),
        ("steps:\n  - nop: inner\u{a0}# why: the leaf", 2, "non-breaking space"),
        ("# Note:\u{a0}x\nsteps:\n  - nop: a\u{a0}b\n  - inlin: x", 4, "did you mean `inline`?"),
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
