//! A folder of shaders.

use std::fs;

use super::{User, blur, in_repository, replay};

fn hash_of(name: &str) -> String {
    let module = crate::session::source::open(&in_repository("options").join(name), &[]);
    module.unwrap().hash().to_string()
}

#[test]
fn marked_and_opened_shaders_are_saved_as_rules() {
    let mut user = User::open(&in_repository("options"), None);
    user.sees(&format!("blur.frag.spv {} Fragment main", hash_of("blur.frag.spv")));
    user.press("/glcompute libr\n").sees("Shaders 1").press("a").sees("1 marked");
    user.press(&format!("\x1b/{}\n\n", &hash_of("blur.frag.spv")[..6])).sees("Functions 6");
    user.press("/tap\nI\x1b").sees("new").press("\n").sees("1/1 inline tap");
    let written = user.write_module("out.spv");
    user.press("w").sees("saved").press("\x1b\x1b").misses("new").misses("[modified]");

    let saved = user.path("steps.yaml");
    let text = fs::read_to_string(&saved).unwrap();
    assert!(text.contains(&hash_of("library.spv")) && text.contains("nop: "), "{text}");
    assert_eq!(replay(&saved, &blur()), written);
}

#[test]
fn saving_keeps_what_the_file_did_to_other_shaders() {
    let particles = in_repository("options/particles.comp.spv");
    for rules in [
        "steps: [hoist-variables]\nrules: [{entry_point: main, steps: [inline-all]}]",
        "hash:0-ffffffffffffffff\nFunctionControl=1\n",
    ] {
        let mut user = User::open(&in_repository("options"), Some(rules));
        let (old, new) = (user.path("steps.yaml"), user.path("new.yaml"));
        user.press("premove-dead\n").type_ahead(&format!("w{}\n", new.display())).settle();
        assert_eq!(replay(&new, &particles), replay(&old, &particles));
        assert!(replay(&new, &blur()).len() < replay(&old, &blur()).len());
    }
}

/// Two modules whose `main` has one id.
fn twins() -> (tempfile::TempDir, User) {
    let home = tempfile::tempdir().unwrap();
    fs::copy(super::fixture("debugging/rounds.spv"), home.path().join("a.spv")).unwrap();
    fs::copy(blur(), home.path().join("b.spv")).unwrap();
    let user = User::launch(home.path(), None, super::on_the_interpreter);
    (home, user)
}

#[test]
fn leaving_a_shader_waits_for_the_edit_that_is_on_its_way() {
    let (_home, mut user) = twins();
    user.press("\ny").go_to("%40 =").press("1=7").type_ahead("\n\x1b").settle();
    user.sees("Shaders").sees("[modified]");
}

#[test]
fn one_shader_s_draft_does_not_open_for_another() {
    let (_home, mut user) = twins();
    user.press("\n/main\n1E").app.edited(Err("the editor failed".to_owned()));
    user.app.terminal_request = None;
    user.press("\x1bj\n/main\n1E").edit_text(|text| {
        assert!(!text.contains("%settings"), "{text}");
        text
    });
}

#[test]
fn an_input_that_one_shader_was_given_does_not_stop_another() {
    let (_home, mut user) = twins();
    user.press("\narounds\n2\n\x1bj\nV").misses("no values").sees("invocation (0,0,0)");
}
