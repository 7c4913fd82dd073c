//! Syntax colours for printed instructions.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};

use crate::ir::{Line, TokenKind};

/// Only the terminal's own palette, so that light and dark themes both work.
pub fn token_style(kind: TokenKind) -> Style {
    match kind {
        TokenKind::Result => AnsiColor::Blue.on_default(),
        TokenKind::Opcode => Style::new().bold(),
        TokenKind::Type => AnsiColor::Cyan.on_default(),
        TokenKind::Number | TokenKind::Enumerant => AnsiColor::Magenta.on_default(),
        TokenKind::String => AnsiColor::Yellow.on_default(),
        TokenKind::Comment => Style::new().dimmed(),
        TokenKind::Id | TokenKind::Punctuation => Style::new(),
    }
}

pub fn write_line(out: &mut impl Write, line: &Line, coloured: bool) -> io::Result<()> {
    if !coloured {
        return out.write_all(line.text.as_bytes());
    }
    for (position, token) in line.tokens.iter().enumerate() {
        let (gap, style) = (if position == 0 { "" } else { " " }, token_style(token.kind));
        write!(out, "{gap}{style}{}{style:#}", line.text_of(token))?;
    }
    Ok(())
}
