//! The steps that edit inside functions, as a user writes them.

use std::path::PathBuf;

use crate::spvsect;
use crate::support::{Ran, Workspace, checks, programs, validate, vkrun};

/// `words[0] = 10 + (words[1] < 5 ? 100 : 200)`, and `words[2]` counts four rounds of a loop.
const SHADER: &str = r#"
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %1 "main" %11
OpExecutionMode %1 LocalSize 1 1 1
%2 = OpString "/home/studio/secret.comp"
OpSource GLSL 450 %2 "// secret text"
OpName %1 "main"
OpDecorate %7 ArrayStride 4
OpMemberDecorate %8 0 Offset 0
OpDecorate %8 Block
OpDecorate %11 DescriptorSet 0
OpDecorate %11 Binding 0
%3 = OpTypeVoid
%4 = OpTypeFunction %3
%5 = OpTypeInt 32 0
%6 = OpTypeBool
%7 = OpTypeRuntimeArray %5
%8 = OpTypeStruct %7
%9 = OpTypePointer StorageBuffer %8
%10 = OpTypePointer StorageBuffer %5
%11 = OpVariable %9 StorageBuffer
%20 = OpConstant %5 0
%21 = OpConstant %5 1
%22 = OpConstant %5 2
%24 = OpConstant %5 4
%25 = OpConstant %5 5
%26 = OpConstant %5 10
%27 = OpConstant %5 100
%28 = OpConstant %5 200
%1 = OpFunction %3 None %4
%30 = OpLabel
OpLine %2 7 0
%31 = OpAccessChain %10 %11 %20 %21
%32 = OpLoad %5 %31
%33 = OpULessThan %6 %32 %25
OpSelectionMerge %42 None
OpBranchConditional %33 %40 %41
%40 = OpLabel
OpBranch %42
%41 = OpLabel
OpBranch %42
%42 = OpLabel
%43 = OpPhi %5 %27 %40 %28 %41
%44 = OpIAdd %5 %43 %26
%45 = OpAccessChain %10 %11 %20 %20
OpStore %45 %44
OpBranch %50
%50 = OpLabel
%51 = OpPhi %5 %20 %42 %55 %54
%52 = OpULessThan %6 %51 %24
OpLoopMerge %60 %54 None
OpBranchConditional %52 %53 %60
%53 = OpLabel
%55 = OpIAdd %5 %51 %21
%56 = OpAccessChain %10 %11 %20 %22
OpStore %56 %55
OpBranch %54
%54 = OpLabel
%57 = OpIAdd %5 %55 %21
OpBranch %50
%60 = OpLabel
OpReturn
OpFunctionEnd
"#;

fn edited(work: &Workspace, steps: &str) -> PathBuf {
    let (module, _) = work.replay(steps, &work.assemble(SHADER, "vulkan1.2"));
    validate(&module, "vulkan1.2").ok();
    module
}

fn attempt(work: &Workspace, steps: &str, module: &PathBuf) -> (Ran, PathBuf) {
    let (options, output) =
        (work.write("steps.yaml", format!("steps: {steps}")), work.fresh("spv"));
    (spvsect!["replay", options, module, "-o", output, "--no-validate"], output)
}

#[test]
#[ignore = "needs SPIRV-Tools and a Vulkan driver"]
fn each_edit_computes_what_it_says() {
    let work = Workspace::new();
    for (steps, expected) in [
        ("[tidy]", [110, 1, 4]),
        (r#"[set-value: {id: "%43", value: 7}]"#, [17, 1, 4]),
        (r#"[replace-value: {id: "%44", with: "%32"}]"#, [1, 1, 4]),
        (r#"[force-branch: {block: "%30", to: "%41"}]"#, [210, 1, 4]),
        (r#"[force-branch: {block: "%50", to: "%60"}, tidy]"#, [110, 1, 2]),
        (r#"[run-once: "%50", tidy]"#, [110, 1, 1]),
        (r#"[return-at: "%44"]"#, [0, 1, 2]),
        (r#"[return-at: "%56+2"]"#, [110, 1, 1]),
        (r#"[keep-outputs: "%56+1", tidy]"#, [0, 1, 4]),
        (r#"[output-value: {id: "%33", store: "%45+1"}]"#, [1, 1, 4]),
    ] {
        assert_eq!(vkrun(&edited(&work, steps))[..3], expected, "{steps}");
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn an_edit_that_cannot_be_made_is_refused_with_the_reason() {
    let work = Workspace::new();
    let module = work.assemble(SHADER, "vulkan1.2");
    for (steps, reason) in [
        (r#"[set-value: {id: "%99", value: 1}]"#, "there is no %99"),
        (r#"[set-value: {id: "%31", value: 1}]"#, "can have no constant"),
        (r#"[set-value: {id: "%32", value: [1, 2]}]"#, "it has 1 scalar, but 2 are given"),
        (r#"[set-value: {id: "%32", value: 0.5}]"#, "0.5 is not a value of its type"),
        (r#"[set-value: {id: "%32"}]"#, "needs `value`"),
        (r#"[force-branch: {block: "%30", to: "%60"}]"#, "its targets: %40, %41"),
        (r#"[return-at: "%57"]"#, "continue construct"),
        (r#"[replace-value: {id: "%32", with: "%44"}]"#, "not always computed before"),
        ("[strip-debug: {keep: [colours]}]", "expected one of names, lines"),
    ] {
        attempt(&work, steps, &module).0.exits(2).says(reason);
    }
}

#[test]
#[ignore = "needs SPIRV-Tools"]
fn stripping_keeps_only_what_is_asked_for() {
    let work = Workspace::new();
    let listing = |steps| checks::listing(&edited(&work, steps));
    let kept = listing("[strip-debug: {keep: [names, lines]}]");
    assert!(kept.contains("OpName") && kept.contains(" 7 0") && !kept.contains("secret"), "{kept}");
    let bare = listing("[strip-debug]");
    assert!(
        ["OpName", "OpLine", "OpString", "OpSource"].iter().all(|it| !bare.contains(it)),
        "{bare}"
    );
    assert!(listing("[strip-debug: {keep: [lines, paths]}]").contains("/home/studio/secret.comp"));
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn any_branch_can_be_forced_and_any_block_left() {
    let work = Workspace::new();
    let source = work.compile("comp", &programs::tangled(3), &["-g"]);
    let (module, _) = work.replay("[promote-variables, remove-parameters, tidy]", &source);
    assert_eq!(vkrun(&module), vkrun(&source));
    let listing =
        crate::support::run(&mut crate::command!["spirv-dis", "--raw-id", module]).ok().stdout;
    let (mut block, mut edits) = ("", Vec::new());
    for line in listing.lines() {
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            [label, "=", "OpLabel"] => block = label,
            ["OpBranchConditional", _, first, second] | ["OpSwitch", _, first, .., second] => {
                edits.extend(
                    [first, second]
                        .map(|to| format!(r#"force-branch: {{block: "{block}", to: "{to}"}}"#)),
                );
                edits.push(format!(r#"return-at: "{first}""#));
            }
            _ => {}
        }
    }
    let mut made = 0;
    for edit in edits.iter().step_by(edits.len() / 30 + 1) {
        for steps in [format!("[{edit}]"), format!("[{edit}, tidy]")] {
            let (ran, output) = attempt(&work, &steps, &module);
            if ran.status == Some(0) {
                assert_eq!(validate(&output, "vulkan1.2").stderr, "", "{steps}");
                made += 1;
            } else {
                assert!(
                    ran.stderr.contains("continue construct") || ran.stderr.contains("no way back"),
                    "{ran:?}"
                );
            }
        }
    }
    assert!(made >= 20, "{made} of {}", edits.len());
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and a Vulkan driver"]
fn shorter_branches_keep_the_result() {
    let work = Workspace::new();
    let source = "#version 450
        layout(binding = 0) buffer Words { uint words[]; };
        void main() {
            for (uint i = 0u; ; ++i) {
                if (words[i] > 20u) return;
                else if (words[i] == 9u) break;
                else if (words[i] == 3u) continue;
                else words[100] += words[i] > 4u ? words[i + 1u] : i;
            }
            words[101] = 0u;
        }";
    let module = work.compile("comp", source, &["-g"]);
    let [tidied, shortened] = ["", "shorten-branches,"]
        .map(|step| work.replay(&format!("[promote-variables, tidy, {step} tidy]"), &module).0);
    crate::support::validate(&shortened, "vulkan1.2").ok();
    assert_eq!(crate::support::vkrun(&shortened), crate::support::vkrun(&module));
    let blocks = |module| checks::listing(module).matches("OpLabel").count();
    assert!(blocks(&shortened) + 4 <= blocks(&tidied));
}
