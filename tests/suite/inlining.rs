//! The inliner, judged by spirv-val and a Vulkan driver.

use std::fs;

use crate::spvsect;
use crate::support::checks::{self, INLINE_ALL, function_names, listing};
use crate::support::{Workspace, files_in, fixture, shapes, stem, traps, validate};

#[test]
#[ignore = "needs spirv-val and a Vulkan driver"]
fn every_runnable_trap_computes_the_same() {
    let work = Workspace::new();
    let skipped = ["inline-id-bound", "inline-recursion"];
    let runnable = traps("inline-")
        .into_iter()
        .filter(|trap| trap.words.is_some() && !skipped.contains(&stem(&trap.path)));
    assert!(
        runnable
            .inspect(|trap| checks::inlining_keeps_the_result(&work, &trap.path, stem(&trap.path)))
            .count()
            > 10
    );
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn random_programs_compute_the_same() {
    let work = Workspace::new();
    for seed in 0..8 {
        checks::tangled_program_survives_inlining(
            &work,
            seed,
            if seed % 3 == 1 { &["-g"] } else { &[] },
        );
    }
    for (seed, flags) in [(1, &[][..]), (2, &["-gVS"])] {
        checks::inlining_keeps_the_result(
            &work,
            &work.generate(10, seed, flags),
            &format!("generated shader {seed}"),
        );
    }
}

/// glslang 12 crashes on some of these programs when asked for debug info.
#[test]
#[ignore = "needs a recent glslang, SPIRV-Tools and a Vulkan driver"]
fn with_recent_tools_random_programs_with_debug_info_compute_the_same() {
    (8..10).for_each(|seed| {
        checks::tangled_program_survives_inlining(&Workspace::new(), seed, &["-gVS"])
    });
}

#[test]
fn one_site_changes_only_its_caller() {
    let (work, module) = (Workspace::new(), fixture("traps/inline-debug-info.spv"));
    let inlined = work.replay("[{inline: {callee: inner, caller: outer, site: 2}}]", &module).0;
    let show = |path, name| spvsect!["show", path, "--raw-ids", "--function", name].ok().stdout;
    assert_eq!(show(&inlined, "main"), show(&module, "main"));
    assert_eq!(show(&inlined, "inner"), show(&module, "inner"));
    let outer = show(&inlined, "outer");
    let original = show(&module, "outer");
    let calls: Vec<_> = original.lines().filter(|line| line.contains("OpFunctionCall")).collect();
    assert!(outer.contains(calls[0]), "{outer}");
    // The call's id lives on as the result.
    assert!(outer.contains(&format!("{}OpPhi", calls[1].split_once("Op").unwrap().0)), "{outer}");
}

#[test]
fn a_whole_function_equals_its_sites_in_turn() {
    let work = Workspace::new();
    for (trap, callee, sites) in [
        ("debug-info", "inner", 2),
        ("return-breaks-dominance", "walk", 2),
        ("return-in-nested-loop", "*", 2),
    ] {
        let module = fixture(&format!("traps/inline-{trap}.spv"));
        let whole = work.replay(&format!("[{{inline: '{callee}'}}]"), &module).0;
        let in_turn = work
            .replay(
                &format!(
                    "[{}]",
                    vec![format!("{{inline: {{callee: '{callee}', site: 1}}}}"); sites].join(", ")
                ),
                &module,
            )
            .0;
        assert!(fs::read(whole).unwrap() == fs::read(in_turn).unwrap(), "{trap}");
    }
}

#[test]
fn each_refusal_gives_its_reason() {
    let work = Workspace::new();
    for (trap, reason) in [
        ("inline-kill-in-continue", "left 1 call of guard in main: it can end the invocation"),
        ("inline-recursion", "it is recursive"),
        ("inline-dontinline", "it is marked DontInline"),
        ("linkage-library", "left 1 call of outside in api: it is an import"),
    ] {
        work.replay(INLINE_ALL, &fixture(&format!("traps/{trap}.spv"))).1.says(reason);
    }
}

#[test]
fn an_explicit_request_overrides_dont_inline() {
    let inlined = Workspace::new();
    let output = inlined
        .replay("[{inline: '*'}, remove-dead-functions]", &fixture("traps/inline-dontinline.spv"))
        .0;
    assert_eq!(function_names(&output), ["main"]);
}

#[test]
fn running_out_of_ids_is_an_error_that_writes_nothing() {
    let work = Workspace::new();
    let (options, output) = (work.write("all.yaml", "steps: [inline-all]"), work.path("out.spv"));
    spvsect![
        "replay",
        options,
        fixture("traps/inline-id-bound.spv"),
        "-o",
        output,
        "--no-validate"
    ]
    .exits(2)
    .says("--compact-ids");
    assert!(!output.exists());
}

#[test]
fn decorations_follow_the_copies() {
    let work = Workspace::new();
    let text = listing(&work.replay(INLINE_ALL, &fixture("traps/inline-decorations.spv")).0);
    // Two copies and the emptied group; the copied division and the call's result.
    assert_eq!(
        (text.matches("NoContraction").count(), text.matches("RelaxedPrecision").count()),
        (3, 2),
        "{text}"
    );
    let text = listing(&work.replay(INLINE_ALL, &fixture("traps/inline-nonuniform-result.spv")).0);
    let copy = text
        .lines()
        .find(|line| line.contains("OpCopyObject"))
        .unwrap()
        .split_whitespace()
        .next()
        .unwrap();
    assert!(text.contains(&format!("OpDecorate {copy} NonUniform")), "{text}");
}

#[test]
fn debug_scopes_record_each_call() {
    let text =
        listing(&Workspace::new().replay(INLINE_ALL, &fixture("traps/inline-debug-info.spv")).0);
    let chains: Vec<_> = text
        .lines()
        .filter_map(|line| line.split_once("DebugInlinedAt "))
        .map(|(_, operands)| operands.split(' ').collect::<Vec<_>>())
        .collect();
    assert_eq!(
        chains.iter().map(|it| (it[0], it.len())).collect::<Vec<_>>(),
        [("%uint_10", 2), ("%uint_9", 3), ("%uint_9", 3)]
    );
    assert_eq!(text.matches("DebugFunctionDefinition").count(), 1);
}

#[test]
fn the_callers_line_resumes_after_the_copy() {
    let text =
        listing(&Workspace::new().replay(INLINE_ALL, &fixture("traps/inline-line-info.spv")).0);
    assert!(
        text.lines().rfind(|line| line.contains("OpLine")).unwrap().ends_with(" 10 0"),
        "{text}"
    );
}

#[test]
fn a_by_value_parameter_is_copied() {
    assert!(
        listing(&Workspace::new().replay(INLINE_ALL, &fixture("traps/inline-kernel-byval.spv")).0)
            .contains("OpCopyMemory")
    );
}

#[test]
fn a_doubling_call_graph_is_refused_before_it_is_expanded() {
    let work = Workspace::new();
    let (options, module) = (
        work.write("all.yaml", "steps: [inline-all]"),
        work.write("doubling.spv", shapes::call_chain(40, 2)),
    );
    spvsect!["replay", options, module, "--no-validate"].exits(2).says("more than the limit");
}

#[test]
fn deep_chains_and_long_blocks_inline() {
    let work = Workspace::new();
    for (depth, calls) in [(10_000, 1), (1, 10_000)] {
        let (output, ran) =
            work.replay(INLINE_ALL, &work.write("shape.spv", shapes::call_chain(depth, calls)));
        ran.says("inlined 10000 calls");
        assert_eq!(function_names(&output), ["main"]);
    }
    work.replay("[{inline: '*'}]", &work.write("deep.spv", shapes::call_chain(10_000, 1)))
        .1
        .says("inlined 10000 calls");
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn hard_cases_stay_valid() {
    let work = Workspace::new();
    for source in files_in(&fixture("inlining"), "spvasm") {
        let text = fs::read_to_string(&source).unwrap();
        let prelude = fs::read_to_string(fixture("inlining/prelude.txt")).unwrap();
        let module = work.assemble(&(prelude + &text), "spv1.3");
        checks::survives_every_pass(&work, &module);
        let expected = text.lines().find_map(|line| line.strip_prefix("; expect: ")).unwrap();
        let (output, ran) = work.replay(INLINE_ALL, &module);
        ran.says(expected);
        validate(&output, "spv1.3").ok();
        // A caller that has had code inlined into it must be as good a callee as any.
        validate(
            &work.replay("[{inline: '*'}, {inline: '*'}, {inline: '*'}]", &module).0,
            "spv1.3",
        )
        .ok();
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn a_kernels_debug_info_stays_true() {
    let work = Workspace::new();
    let module = work.assemble(
        &fs::read_to_string(fixture("sources/kernel-debug-info.spvasm")).unwrap(),
        "spv1.2",
    );
    checks::reassembles(&work, &module);
    checks::survives_every_pass(&work, &module);
    let text = listing(&work.replay(INLINE_ALL, &module).0);
    assert!(
        text.contains("DebugInlinedAt 7 ")
            && text.contains("DebugInfoNone")
            && !text.contains("DebugDeclare"),
        "{text}"
    );
}

#[test]
fn a_bound_that_leaves_no_id_is_refused() {
    let work = Workspace::new();
    let options = work.write("steps.yaml", "steps: [inline-all]");
    let mut bytes = std::fs::read(fixture("traps/inline-early-return.spv")).unwrap();
    for bound in [1 << 31, u32::MAX - 1, u32::MAX] {
        bytes[12..16].copy_from_slice(&bound.to_le_bytes());
        let module = work.write("module.spv", &bytes);
        spvsect!["replay", options, module, "--no-validate"].exits(2).says("--compact-ids");
    }
}
