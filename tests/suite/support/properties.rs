//! What must hold for any bytes at all. The fuzz targets and the seeded tests share this file.

use std::collections::HashSet;
use std::path::Path;

use spvsect::{Module, Options};

const STEPS: [&str; 11] = [
    "[inline-all, remove-dead-functions]",
    "[{inline: '*'}]",
    "[{nop: '*'}, remove-dead-functions, remove-unused-globals]",
    "[{nop: {functions: '*', zero_outputs: true, value: 5}}]",
    "[fix-call-args]",
    "[hoist-variables, inline-opaque]",
    "[finalize-linkage]",
    "[strip-debug, shorten-branches, tidy]",
    "[promote-variables, remove-parameters, tidy]",
    "[{set-value: {id: '%30', value: 1}}, {return-at: '%32'}]",
    "[{dont-inline: '*'}, {inline: {callee: '*', site: 1}}]",
];

fn assert_harmless(text: &str) {
    assert!(
        !text.replace("\r\n", "").contains(|it: char| it.is_control() && it != '\n' && it != '\t')
    );
}

/// Whether no two instructions of the functions have one result. `None` if a string, which may
/// span lines, or bare words leave that open.
fn has_distinct_results(listing: &str) -> Option<bool> {
    let code = &listing[listing.find(" = OpFunction ")?..];
    let mut seen = HashSet::new();
    let mut results = code.lines().filter_map(|line| line.split_once(" = "));
    (!code.contains(['"', '!'])).then(|| results.all(|(result, _)| seen.insert(result.trim())))
}

/// The generator word, which nothing else reads, chooses the steps and the inputs.
pub fn module_holds(bytes: &[u8]) {
    let Ok(module) = Module::from_bytes(bytes) else { return };
    assert!(module.to_bytes() == bytes);
    drop(spvsect::interpret(&module, u64::from(bytes[9] % 4)));
    let listing = spvsect::disassemble(&module);
    assert_harmless(&listing);
    let steps = format!("steps: {}", STEPS[usize::from(bytes[8]) % STEPS.len()]);
    let options = Options::parse(steps.as_bytes(), Path::new("steps.yaml")).unwrap();
    if let Ok(replayed) = options.replay(&module, Path::new("module.spv")) {
        let written = replayed.module.to_bytes();
        let reread = Module::from_bytes(&written).unwrap();
        assert!(reread.to_bytes() == written);
        assert_harmless(&spvsect::diff(&module, &reread));
        if has_distinct_results(&listing) == Some(true) {
            assert_ne!(has_distinct_results(&spvsect::disassemble(&reread)), Some(false));
        }
    }
}

pub fn options_hold(bytes: &[u8]) {
    let module =
        Module::from_bytes(include_bytes!("../../fixtures/traps/linkage-program.spv")).unwrap();
    match Options::parse(bytes, Path::new("absent/options")) {
        Ok(options) => drop(options.replay(&module, Path::new("dump/a.comp"))),
        Err(error) => assert!(error.to_string().starts_with("absent/options")),
    }
}

/// The bytes are the file of an `edit` step.
pub fn function_text_holds(bytes: &[u8]) {
    let module = Module::from_bytes(include_bytes!("../../fixtures/debugging/rounds.spv")).unwrap();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("f.spvasm"), bytes).unwrap();
    let options =
        Options::parse(b"steps: [edit: f.spvasm]", &folder.path().join("steps.yaml")).unwrap();
    if let Ok(replayed) = options.replay(&module, Path::new("module.spv")) {
        let written = replayed.module.to_bytes();
        assert!(Module::from_bytes(&written).unwrap().to_bytes() == written);
    }
}
