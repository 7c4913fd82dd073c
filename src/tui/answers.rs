//! Keys and clicks while an overlay is open. They edit the overlay, until one of them gives a `Reply`.

use crossterm::event::KeyEvent;
use ratatui::layout::{Position, Rect};

use super::cursor::{Cursor, Motion};
use super::field::Field;
use super::keys::{self, Action, Scope};
use super::overlay::{Dialog, Overlay, Pick, Purpose, Question, choices_matching};

/// About what an overlay shows of a long text, for the keys that turn pages.
const TEXT_PAGE: Rect = Rect::new(0, 0, 1, 16);

/// What the user has asked for through an overlay.
pub enum Reply {
    /// The text of a search has changed. It is empty once the search is given up.
    Search(String),
    AmongMatches(Motion),
    Text(Purpose, String),
    Choice(Pick),
    Yes(Question),
    /// Another key than yes or no. The question is still open.
    OtherKey(String),
}

pub fn press(dialog: &mut Dialog, key: KeyEvent) -> Option<Reply> {
    let name = keys::name_of(key).unwrap_or_default();
    let motion = match keys::action(key, Scope::Anywhere) {
        Some(Action::Move(motion)) => Some(motion),
        _ => None,
    };
    let takes_text =
        matches!(dialog.overlay, Some(Overlay::Prompt { .. } | Overlay::Choices { .. }));
    match (name.as_str(), motion) {
        ("Esc" | "^C", _) => dismiss(dialog),
        ("↑" | "↓" | "^N" | "^P" | "PgUp" | "PgDn", Some(motion)) => go(dialog, motion),
        ("Enter", _) if takes_text => submit(dialog),
        ("Tab", _) if takes_text => {
            if let Some(Overlay::Prompt { purpose: Purpose::Write { is_final }, .. }) =
                &mut dialog.overlay
            {
                *is_final ^= true;
            }
            None
        }
        _ if takes_text => type_in(dialog, |field| field.press(key)),
        (_, Some(motion)) => go(dialog, motion),
        _ => confirm(dialog, name),
    }
}

pub fn click(dialog: &mut Dialog, position: Position) -> Option<Reply> {
    match dialog.overlay.as_mut()? {
        Overlay::Choices { cursor, .. } => {
            let Some(row) = cursor.row_at(position) else { return dismiss(dialog) };
            cursor.row = row;
            submit(dialog)
        }
        Overlay::Help { .. } | Overlay::Text { .. } => dismiss(dialog),
        Overlay::Confirm { .. } | Overlay::Prompt { .. } => None,
    }
}

pub fn type_in(dialog: &mut Dialog, change: impl FnOnce(&mut Field)) -> Option<Reply> {
    match dialog.overlay.as_mut()? {
        Overlay::Prompt { purpose, field } => {
            change(field);
            if *purpose == Purpose::Search {
                return Some(Reply::Search(field.text().to_owned()));
            }
        }
        Overlay::Choices { field, cursor, .. } => {
            change(field);
            cursor.row = 0;
        }
        _ => {}
    }
    None
}

pub fn go(dialog: &mut Dialog, motion: Motion) -> Option<Reply> {
    match dialog.overlay.as_mut()? {
        Overlay::Help { top } | Overlay::Text { top, .. } | Overlay::Confirm { top, .. } => {
            // Drawing knows where the text ends, and pulls this back.
            let mut cursor = Cursor { row: *top, area: TEXT_PAGE, ..Cursor::default() };
            cursor.go(motion, usize::MAX / 2);
            *top = cursor.row;
        }
        Overlay::Choices { choices, field, cursor, .. } => {
            cursor.go(motion, choices_matching(choices, field.text()).len());
        }
        Overlay::Prompt { purpose: Purpose::Search, .. } => {
            return Some(Reply::AmongMatches(motion));
        }
        Overlay::Prompt { .. } => {}
    }
    None
}

fn dismiss(dialog: &mut Dialog) -> Option<Reply> {
    match dialog.overlay.take()? {
        Overlay::Prompt { purpose: Purpose::Search, .. } => Some(Reply::Search(String::new())),
        _ => None,
    }
}

/// A list in which nothing matches stays open.
fn submit(dialog: &mut Dialog) -> Option<Reply> {
    let reply = match dialog.overlay.as_ref()? {
        Overlay::Prompt { purpose, field } => Reply::Text(*purpose, field.text().to_owned()),
        // Among the passes, flags are for spirv-opt.
        Overlay::Choices { choices, field, .. }
            if field.text().starts_with('-')
                && choices.iter().any(|choice| matches!(choice.pick, Pick::Pass(_))) =>
        {
            Reply::Text(Purpose::OptFlags, field.text().to_owned())
        }
        Overlay::Choices { choices, field, cursor, .. } => {
            Reply::Choice(choices_matching(choices, field.text()).get(cursor.row)?.pick.clone())
        }
        _ => return None,
    };
    dialog.overlay = None;
    Some(reply)
}

/// Any key closes a text that asks nothing.
fn confirm(dialog: &mut Dialog, key: String) -> Option<Reply> {
    let Some(Overlay::Confirm { question, .. }) = &dialog.overlay else {
        dialog.overlay = None;
        return None;
    };
    let reply = match (question, key.as_str()) {
        (_, "y" | "Y")
        | (Question::OpenFinding(_), "Enter")
        | (Question::EditAgain, "E" | "Enter") => Some(Reply::Yes(question.clone())),
        (_, "n" | "N") | (Question::OpenFinding(_) | Question::Judge, "q") => None,
        _ => return Some(Reply::OtherKey(key)),
    };
    dialog.overlay = None;
    reply
}
