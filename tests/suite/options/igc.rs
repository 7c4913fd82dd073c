//! IGC's Options.txt.

use std::fs;

use crate::spvsect;
use crate::support::{Workspace, files_in, fixture};

use super::{hash, module, replay, steps_of};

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
    assert_eq!(files_in(&work.path("dump"), "spv"), [work.path("dump/001-nop.spv")]);
}

#[test]
fn named_functions_give_the_bytes_of_the_same_steps_in_yaml() {
    let work = Workspace::new();
    let bytes = |name: &str, text: &str| {
        let out = work.path("out.spv");
        spvsect!["replay", work.write(name, text), module(), "--no-validate", "-o", out].ok();
        fs::read(out).unwrap()
    };
    let yaml = bytes("a.yaml", "steps: [{nop: inner}, {inline: 'out*'}]");
    assert_ne!(yaml, fs::read(module()).unwrap());
    for lines in [
        "ForceFunctionsToNop=inner\nInlineFunctions=out*",
        "ForceFunctionsToNop = \"inner(u1;\"\r\nInlineFunctions=outer;\r\n",
    ] {
        assert_eq!(bytes("Options.txt", &format!("hash:{}\n{lines}", hash())), yaml, "{lines}");
    }
}

#[test]
fn names_come_with_a_note_and_only_from_the_scope_that_wins() {
    let text = format!(
        "hash:{}\nForceFunctionsToNop=inner;outer\nentry_point:main\nForceFunctionsToNop=1",
        hash()
    );
    assert_eq!(steps_of(&replay(text).ok().says("only spvsect takes names")), ["nop inner, outer"]);
    replay("entry_point:main\nInlineFunctions=iner").exits(2).says("line 2").says("inner");
    replay("entry_point:main\nInlineFunctions=1").exits(2).says("the names of functions");
}

#[test]
fn a_key_that_is_nearly_known_is_an_error_that_offers_it() {
    for key in ["ForceFunctionToNop", "ForceFunctionsToNops", "forcefucntionstonop"] {
        replay(format!("entry_point:main\n{key}=1")).exits(2).says("`ForceFunctionsToNop`?");
    }
    replay("entry_point:main\nShaderDumpEnableG9=1").ok().says("means nothing");
}
