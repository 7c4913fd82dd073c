//! Styles. Only the terminal's own palette is used, so light and dark themes both work, and
//! nothing is told by colour alone.

use ratatui::style::{Color, Style};

use crate::diff::Side;
use crate::ir::TokenKind;
use crate::tui::overlay::Tone;

pub const PLAIN: Style = Style::new();
pub const QUIET: Style = Style::new().dim();
pub const STRONG: Style = Style::new().bold();
pub const ACCENT: Style = Style::new().cyan();
pub const KEY: Style = Style::new().cyan().bold();
pub const GOOD: Style = Style::new().green();
pub const WARNING: Style = Style::new().yellow();
pub const BAD: Style = Style::new().red();
pub const SPECIAL: Style = Style::new().magenta();
pub const HEADING: Style = Style::new().blue().bold();
pub const SOURCE: Style = Style::new().yellow().italic();
pub const SELECTED: Style = Style::new().fg(Color::Reset).reversed().not_dim();
pub const MATCH: Style = Style::new().yellow().reversed().underlined().not_dim();

pub fn tone(tone: Tone) -> Style {
    match tone {
        Tone::Plain => PLAIN,
        Tone::Quiet => QUIET,
        Tone::Good => GOOD,
        Tone::Warning => WARNING,
        Tone::Bad => BAD,
    }
}

pub fn side(side: Side) -> Style {
    if side == Side::Before { BAD } else { GOOD }
}

pub fn token(kind: TokenKind) -> Style {
    match kind {
        TokenKind::Result => Style::new().blue(),
        TokenKind::Opcode => STRONG,
        TokenKind::Type => ACCENT,
        TokenKind::Number | TokenKind::Enumerant => SPECIAL,
        TokenKind::String => WARNING,
        TokenKind::Comment => QUIET,
        TokenKind::Id | TokenKind::Punctuation => PLAIN,
    }
}
