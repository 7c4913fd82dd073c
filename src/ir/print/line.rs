//! A printed instruction and the tokens that it is made of.

use std::ops::Range;

use crate::ir::Id;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Result,
    Punctuation,
    Opcode,
    /// The result type.
    Type,
    Id,
    Number,
    String,
    Enumerant,
    Comment,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    /// Bytes of [`Line::text`]. One space stands between tokens.
    pub span: Range<usize>,
    pub id: Option<Id>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Line {
    pub text: String,
    pub tokens: Vec<Token>,
}

impl Line {
    pub fn text_of(&self, token: &Token) -> &str {
        &self.text[token.span.clone()]
    }

    pub(super) fn clear(&mut self) {
        self.text.clear();
        self.tokens.clear();
    }

    pub(super) fn opcode_offset(&self) -> usize {
        self.tokens
            .iter()
            .find(|token| token.kind == TokenKind::Opcode)
            .map_or(0, |token| token.span.start)
    }

    pub(super) fn push(&mut self, kind: TokenKind, parts: &[&str]) {
        self.push_token(kind, None, parts);
    }

    pub(super) fn push_id(&mut self, kind: TokenKind, id: Id, name: &str) {
        self.push_token(kind, Some(id), &["%", name]);
    }

    pub(super) fn push_token(&mut self, kind: TokenKind, id: Option<Id>, parts: &[&str]) {
        if !self.text.is_empty() {
            self.text.push(' ');
        }
        let start = self.text.len();
        self.text.extend(parts.iter().copied());
        self.tokens.push(Token { kind, span: start..self.text.len(), id });
    }
}
