//! What `spvsect check` finds, what it must not find, and what becomes of a finding.

use std::fs;

use serde_json::json;

use super::{Game, findings};
use crate::support::{run, variable};

const PIXEL: &str = "layout(location = 0) in vec4 tint; layout(location = 0) out vec4 pixel;";

impl Game {
    fn fragment(&self, statements: &str) {
        self.shader("f.spv", "frag", &format!("{PIXEL} void main() {{ {statements} }}"));
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_driver_s_wrong_value_is_named_and_its_folder_needs_no_application() {
    let game = Game::drawing();
    game.fragment("pixel = floor(tint * 3.0 + 0.1) / 4.0 + texture(tiles, tint.xy);");
    let driver = game.0.faulty_driver();
    let faulty = |words: &str| run(game.command(words).env("VK_ICD_FILENAMES", &driver));
    let report = faulty("check --json -o out -- ./app draw v.spv f.spv").exits(1).json();
    assert_eq!(findings(&report), json!([["wrong-value", "fragment", "Floor"]]), "{report:#}");
    let first = &report["findings"][0];
    let number = |key: &str| first["instruction"][key].as_str().unwrap().parse::<f32>().unwrap();
    assert_eq!(number("got"), number("expected") + 1.0);
    let expected = json!([game.hash("f.spv"), 1, 1, true, "1"]);
    assert_eq!(
        json!([first["shader"], first["frame"], first["use"], first["decided"], first["folder"]]),
        expected
    );

    fs::remove_file(game.0.path("app")).unwrap();
    faulty("recheck out/1").exits(1);
    game.spvsect("recheck out/1").ok();
    let reduced = faulty("reduce out/1 -o small --json").ok().json();
    assert!(reduced["repro_instructions"].as_u64().unwrap() <= 60, "{reduced:#}");
    assert!(game.0.path("small/repro.amber").exists());
    let named = json!([reduced["instructions"][0]["operation"], reduced["instruction_decided"]]);
    assert_eq!(named, json!(["Floor", true]), "{reduced:#}");
}

#[track_caller]
fn blames_floor_only_on_the_faulty_driver(statements: &str) {
    let game = Game::empty();
    game.kernel("", statements);
    game.check("", "module c.spv").ok();
    let mut command = game.command("check --json -o out -- ./app module c.spv");
    let report = run(command.env("VK_ICD_FILENAMES", game.0.faulty_driver())).exits(1).json();
    assert_eq!(findings(&report)[0], json!(["wrong-value", "compute", "Floor"]), "{report:#}");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_wrong_value_is_found_behind_a_branch_that_rounding_decides() {
    let statements = "float third = float(thousand) / 3.0;
        words[at] = third * 3.0 >= 1000.0 ? uint(floor(third + float(at))) : uint(floor(third));";
    blames_floor_only_on_the_faulty_driver(statements);
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_wrong_branch_is_traced_although_the_log_lacks_the_inputs_of_the_right_way() {
    let statements = "uint kept = 0u;
        if (floor(float(hundred) / 200.0) < 0.75) kept = thousand;
        words[at] = kept;";
    blames_floor_only_on_the_faulty_driver(statements);
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn the_report_of_an_overrun_names_the_shader_s_own_access() {
    let game = Game::empty();
    game.kernel(
        "shared uint row[32];",
        "row[at % 32u] = at; barrier(); words[at] = row[at % 32u + 1u];",
    );
    game.check("", "module c.spv").exits(1);
    let saved = fs::read_to_string(game.0.path("out/1/report.json")).unwrap();
    let reduced = game.spvsect("reduce out/1 -o small --json").ok().json();
    for report in [serde_json::from_str(&saved).unwrap(), reduced] {
        let first: &serde_json::Value = &report["instructions"][0];
        assert_eq!(
            json!([first["opcode"], first["got"], report["detail"]]),
            json!(["OpLoad", "32", "OpLoad uses the index 32 in an array of 32"]),
            "{report:#}"
        );
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_shader_whose_values_may_be_anything_is_only_partly_checked() {
    let game = Game::empty();
    game.kernel("", "words[at] = floatBitsToUint(tan(float(at + 1u) * 1000.0));");
    let report = game.check("", "module c.spv").ok().json();
    let partly = &report["coverage"]["partly_checked"][0];
    assert_eq!(partly["shader"], json!(game.hash("c.spv")), "{report:#}");
    assert!(partly["reason"].as_str().unwrap().contains("Tan"), "{report:#}");
    game.spvsect("check -- ./app module c.spv").ok().says("Partly checked");

    game.kernel("", "words[at] = at * 3u;");
    assert_eq!(game.check("", "module c.spv").ok().json()["coverage"]["partly_checked"], json!([]));
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn the_first_infinity_is_named_in_its_own_frame_and_what_spreads_it_is_not() {
    let game = Game::empty();
    game.compute(
        "spread.spv",
        "floatBitsToUint(uintBitsToFloat(value) * 0.0 + sqrt(-uintBitsToFloat(value) * 0.0))",
    );
    game.kernel("", "words[at] = floatBitsToUint(2.0 * (1.0 / float(thousand + (at ^ 37u))));");
    let report = game.check("", "module+reused c.spv spread.spv").exits(1).json();
    assert_eq!(findings(&report), json!([["not-finite", "compute", "OpFDiv"]]), "{report:#}");
    let first = &report["findings"][0];
    let seen = json!([
        first["frame"],
        first["use"],
        first["instruction"]["invocation"],
        first["operands"]
    ]);
    assert_eq!(seen, json!([6, 6, [37, 0, 0], ["1.0", "0.0"]]));
    game.spvsect("recheck out/1").exits(1);
    let reduced = game.spvsect("reduce out/1 -o small --json").ok().json();
    assert!(reduced["repro_instructions"].as_u64().unwrap() <= 60, "{reduced:#}");
    game.spvsect("recheck small").exits(1);

    game.check("--frame 2-5", "module+reused c.spv").ok();
    game.check("--frame 6", "module+reused c.spv").exits(1);
    game.check(&format!("--shader {}", game.hash("spread.spv")), "module+reused c.spv spread.spv")
        .ok();
    game.check("--frame 7", "module+reused c.spv").exits(3).says("in those frames");
    assert!(game.0.path("out/2/check.json").exists(), "an earlier finding's folder stays");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn one_invocation_among_many_notices_its_own_nan() {
    let game = Game::empty();
    let statements = "float x = float(thousand) / float(at ^ 70001u);
        if (at == 70001u || at == 5u) words[at == 5u ? 0 : 1] = floatBitsToUint(x);";
    game.kernel("", statements);
    // With only one use, no later one can be watched, so the instruction is a guess.
    for (route, is_decided) in [("module+large", false), ("module+large+reused", true)] {
        let report = game.check("", &format!("{route} c.spv")).exits(1).json();
        assert_eq!(findings(&report), json!([["not-finite", "compute", "OpFDiv"]]), "{report:#}");
        let first = &report["findings"][0];
        assert_eq!(
            json!([first["invocation"], first["decided"]]),
            json!([[70001, 0, 0], is_decided])
        );
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn undefined_behaviour_is_named_where_it_reaches_an_output_an_address_or_a_branch() {
    let shared = "shared uint both[32];";
    for (statements, opcode, words) in [
        ("words[at] = 1u << (at + hundred);", "OpShiftLeftLogical", "reaches an output"),
        ("uint x; if (at > 3u) x = 1u; words[at] = x;", "OpLoad", "where it is not set"),
        ("if (pow(-float(hundred), 1.5) > 1.0) words[at] = 1u;", "Pow", "decides a branch"),
        (
            "words[at] = uint(texelFetch(tiles, ivec2(hundred / (at * 0u)), 0).r);",
            "OpUDiv",
            "an address",
        ),
        ("if (at == 63u) words[0] = words[at + 1u];", "OpLoad", "the index 64 in an array of 64"),
        ("both[at % 32u] = at; words[at] = both[(at + 1u) % 32u];", "OpLoad", "races"),
        ("words[at / 2u] = at;", "OpStore", "races"),
    ] {
        let game = Game::empty();
        game.kernel(shared, statements);
        let report = game.check("", "module c.spv").exits(1).json();
        assert_eq!(
            findings(&report),
            json!([["undefined", "compute", opcode]]),
            "{statements}: {report:#}"
        );
        assert!(report["findings"][0]["message"].as_str().unwrap().contains(words), "{report:#}");
        game.spvsect("recheck out/1").exits(1);
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn the_instruction_that_takes_an_op_undef_is_named_even_if_it_has_no_result() {
    let no_return = "uint partial(uint at) { if (at > 3u) return at; }";
    for (statements, passes, opcode) in [
        ("words[at] = partial(at);", "--strip-nonsemantic", "OpReturnValue"),
        ("uint x; if (at > 3u) x = 1u; words[at] = x;", "--ssa-rewrite", "OpPhi"),
        ("bool b; if (b) words[at] = 1u;", "--ssa-rewrite", "OpBranchConditional"),
    ] {
        let game = Game::empty();
        game.kernel(no_return, statements);
        let module = game.0.path("c.spv");
        run(&mut crate::command!["spirv-opt", passes, module, "-o", module]).ok();
        let report = game.check("", "module c.spv").exits(1).json();
        assert_eq!(findings(&report), json!([["undefined", "compute", opcode]]), "{report:#}");
        let message = report["findings"][0]["message"].as_str().unwrap();
        assert!(message.contains(&format!("{opcode} takes an undefined value")), "{message}");
        game.spvsect("recheck out/1").exits(1);
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_nan_that_is_stored_as_an_integer_is_named_where_it_is_made() {
    for (statements, expected) in [
        ("words[at] = uint(8.0 - p * log2(p));", json!([["not-finite", "compute", "Log2"]])),
        ("words[at] = uint(p / p * 255.0) << 8;", json!([["not-finite", "compute", "OpFDiv"]])),
        ("words[at] = uint(exp2(8.0 * log2(p)));", json!([])),
        ("uint level = uint(p / p); words[at] = p > 0.0 ? level : 0u;", json!([])),
    ] {
        let game = Game::empty();
        game.kernel("", &format!("float p = float(at % 3u) * 0.5; {statements}"));
        let report = game.check("", "module c.spv").json();
        assert_eq!(findings(&report), expected, "{statements}: {report:#}");
    }
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_race_is_found_in_a_large_dispatch() {
    let game = Game::empty();
    game.kernel("", "if (at >= 131008u) words[at % 32u] = at;");
    let report = game.check("", "module+large c.spv").exits(1).json();
    assert_eq!(findings(&report), json!([["undefined", "compute", "OpStore"]]), "{report:#}");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn what_a_shader_asks_for_or_throws_away_is_no_finding() {
    let game = Game::drawing();
    for statements in [
        "pixel = vec4(-1.0 / 0.0, uintBitsToFloat(0x7f800000u), float(hundred) / 0.0, 1.0);",
        "float zero = float(hundred - 100u); pixel = vec4(atan(zero, zero)); pixel = tint;",
        "pixel = vec4(exp2(8.0 * log2(float(hundred - 100u))));",
        "vec3 n = normalize(vec3(hundred - 100u)); pixel = hundred > 0u ? tint : n.xyzz;",
        "pixel = vec4(sqrt(-float(hundred))); if (hundred > 0u) discard;",
        "vec4 padded; padded.xy = tint.xy; pixel = padded;",
        "if (hundred == 0u) pixel = tint;",
        "pixel = vec4(fract(float(thousand) / 3.0 * 3.0) > 0.5 ? texture(tiles, tint.xy) : tint);",
    ] {
        game.fragment(statements);
        let report = game.check("", "draw v.spv f.spv").json();
        let seen = json!([
            report["outcome"],
            report["coverage"]["shaders"],
            report["coverage"]["checked"]
        ]);
        assert_eq!(seen, json!(["clean", 2, 2]), "{statements}: {report:#}");
    }
    assert!(!game.0.path("out").exists());
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_value_that_the_driver_leaves_undefined_does_not_spoil_the_log() {
    let game = Game::drawing();
    game.fragment("float unset; pixel = vec4(unset);");
    // Debian's lavapipe hands an unset value to LLVM as `undef`.
    let mut command = game.command("check --json -o out -- ./app draw v.spv f.spv");
    let report = run(command.env("VK_ICD_FILENAMES", variable("SYSTEM_ICD"))).exits(1).json();
    assert_eq!(report["findings"][0]["kind"], "undefined", "{report:#}");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_finding_has_its_line_its_pixel_and_the_application_s_names_as_plain_text() {
    let game = Game::drawing();
    let source = format!(
        "#version 450\n{PIXEL}\nvoid main() {{\n  pixel = normalize(vec4(gl_FragCoord.xy - vec2(5.5, 2.5), 0, 0));\n}}"
    );
    fs::rename(game.0.compile("frag", &source, &["-g"]), game.0.path("f.spv")).unwrap();
    let ran = game.spvsect("check -o out -- ./app draw+pass+named v.spv f.spv").exits(1);
    assert!(!ran.stdout.contains('\u{1b}'), "{ran:?}");
    ran.says(":4  pixel = normalize(")
        .says("frame 1, use 1, pixel (5, 2)")
        .says("(0.0, 0.0, 0.0, 0.0)")
        .says("label `lake`, render pass `lighting`, pipeline `water")
        .says("shader `f.spv`")
        .says("2 checked, of 2 that ran");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn steps_apply_before_the_check_and_a_run_without_shaders_is_never_clean() {
    let game = Game::empty();
    game.compute("c.spv", "value << (hundred + 1u)");
    game.check("", "module c.spv").exits(1);
    game.0.write("stub.yaml", "steps: [{nop: change}]");
    game.check("--options stub.yaml", "module c.spv").ok();
    let report = game.check("", "module -c.spv").exits(3).json();
    assert_eq!(json!([report["outcome"], report["coverage"]["shaders"]]), json!(["unchecked", 0]));
    game.spvsect("check -- true").exits(3).says("never reported");
    game.spvsect("check -- ./absent").exits(2).says("absent");
    game.spvsect("check --frame 5-2 -- true").exits(2).says("comes after the last");
}

#[test]
#[ignore = "needs glslang, SPIRV-Tools and Vulkan"]
fn a_hunt_names_the_wrong_value_and_not_the_shader_whose_stub_hides_it() {
    let game = Game::computing();
    game.compute("half.spv", "uint(floor(float(value) * 0.5))");
    let hunt = "bisect --json --fresh --watch status -o out -- sh -c \
                './app module add.spv half.spv triple.spv | head -n 1 | grep -qx -e 1659 -e 0'";
    let report =
        run(game.command(hunt).env("VK_ICD_FILENAMES", game.0.faulty_driver())).ok().json();
    let seen = json!([report["modules"], report["instructions"][0]["operation"]]);
    assert_eq!(seen, json!([[format!("{}.spv", game.hash("half.spv"))], "Floor"]), "{report:#}");
    // Two starts name the instruction, and the others look for a workaround.
    assert!(report["starts"].as_u64().unwrap() <= 12, "{report:#}");

    // Here every shader is right, and the test expects what only a stub gives.
    let report = game.spvsect(&hunt.replace("1659", "1")).exits(3).says("may only hide").json();
    assert_eq!(report["outcome"], "uncertain");
}
