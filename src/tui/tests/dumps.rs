//! Another compiler's passes.

use std::sync::{Arc, mpsc};

use crossterm::event::{Event, KeyCode};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::style::Color;

use crate::session::pass_dumps;
use crate::tui::draw::draw_dumps;
use crate::tui::dumps::DumpScreen;

fn module(operation: &str, metadata: u32) -> String {
    format!(
        "target triple = \"spir64\"\ndefine void @k() {{\nentry:\n  br label %loop\nloop:\n  \
         %x = {operation} float %a, %b, !dbg !{metadata}\n  ret void\n}}\n!{metadata} = !{{}}\n"
    )
}

#[test]
fn a_dump_opens_on_the_passes_that_change_the_code_and_a_search_finds_who_added_a_line() {
    let folder = tempfile::tempdir().unwrap();
    let passes = [
        ("0000_Unify_after_Start", module("fdiv", 1)),
        ("0001_OPT_after_Renumber", module("fdiv", 2)),
        (
            "0002_OPT_after_LoopPass",
            "; Loop:\nloop:\n  %x = fdiv float %a, %b\n  ret void\n".to_owned(),
        ),
        ("0003_OPT_after_Combine", module("fmul\x1b[2J", 2)),
    ];
    for (name, text) in passes {
        std::fs::write(folder.path().join(format!("OCL_asm1f_{name}.ll")), text).unwrap();
    }
    let ((bell, wakes), dumps) = (mpsc::channel(), pass_dumps::scan(folder.path()).unwrap());
    let waker = Arc::new(move || bell.send(()).unwrap_or_default());
    let mut screen = DumpScreen::new(folder.path().to_owned(), dumps, false, waker);
    let mut after = |keys: &str, width| {
        for key in keys.chars() {
            screen.receive(Event::Key(
                if key == '\n' { KeyCode::Enter } else { KeyCode::Char(key) }.into(),
            ));
        }
        while screen.is_working() {
            wakes.recv().unwrap();
            screen.advance();
        }
        let mut terminal = Terminal::new(TestBackend::new(width, 24)).unwrap();
        terminal.draw(|frame| draw_dumps(frame, &mut screen, true)).unwrap();
        let cells = terminal.backend().buffer().content.clone();
        let of = |colour: Option<Color>| {
            String::from_iter(
                cells
                    .iter()
                    .filter(|it| colour.is_none_or(|own| it.fg == own))
                    .map(|it| it.symbol()),
            )
        };
        (of(None), of(Some(Color::Green)))
    };
    let (text, _) = after("", 120);
    assert!(
        text.contains("4 passes, 1 with a change")
            && !text.contains("Renumber")
            && !text.contains("LoopPass")
    );
    let (text, added) = after("/%x = fm\n", 80);
    assert!(
        added.contains("ul\\u{1b}[2J float %a, %b") && text.contains("all that changed since 1"),
        "{text}"
    );
    assert!(after("H", 120).0.contains("OPT Renumber"));
    assert!(after("HD", 120).0.contains("OPT Renumber"));
}
