//! What is wrong with an expression, and where.

use std::ops::Range;

/// How many characters are quoted of a token, and on each side of it.
const CONTEXT: usize = 32;

/// Why an expression is refused. `Display` quotes the token and points at it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{place}: {problem}\n{excerpt}")]
pub struct Error {
    /// The token's bytes in the text. It is empty if the fault is at the end.
    pub span: Range<usize>,
    /// What is wrong.
    pub problem: String,
    place: String,
    excerpt: String,
}

/// An [`Error`] that has not met its text yet.
pub struct Problem {
    /// `None` for the expression as a whole.
    pub span: Option<Range<usize>>,
    pub message: String,
}

impl Problem {
    pub fn at_end(message: impl Into<String>) -> Self {
        Self { span: None, message: message.into() }
    }

    pub fn locate(self, text: &str) -> Error {
        let end = text.trim_end().len();
        let span = self.span.unwrap_or(end..end);
        let before = text[..span.start].rsplit('\n').next().unwrap_or_default();
        let after = text[span.end..].lines().next().unwrap_or_default();
        let column = before.chars().count();
        let token = shortened(text[span.clone()].chars());
        let place = match (span.is_empty(), text[..span.start].matches('\n').count()) {
            (true, _) => "at the end".into(),
            (_, 0) => format!("`{token}` at column {}", column + 1),
            (_, line) => format!("`{token}` at line {}, column {}", line + 1, column + 1),
        };
        let before: String = shortened(before.chars().rev()).chars().rev().collect();
        let excerpt = format!(
            "  {before}{token}{}\n  {}{}",
            shortened(after.chars()),
            " ".repeat(before.chars().count()),
            "^".repeat(token.chars().count().max(1))
        );
        Error { span, problem: self.message, place, excerpt }
    }
}

/// The first characters, with blanks for those that would move the pointer.
fn shortened(characters: impl Iterator<Item = char>) -> String {
    let mut printable = characters.map(|c| if c.is_control() { ' ' } else { c });
    let start: String = printable.by_ref().take(CONTEXT).collect();
    if printable.next().is_some() { start + "..." } else { start }
}
