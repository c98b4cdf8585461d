//! Cuts text into tokens. It knows enough C++ to step over any binding.

use crate::{Span, Token, TokenKind};

/// The tokens of a stretch of text, without comments. Marks come one character at a time.
pub struct Lexer<'a> {
    source: &'a str,
    position: usize,
}

impl<'a> Lexer<'a> {
    /// Reads the bytes `within` of `source`. Spans count from the start of `source`.
    pub fn new(source: &'a str, within: Span) -> Self {
        Self {
            source: &source[..within.end],
            position: within.start,
        }
    }
}

impl Iterator for Lexer<'_> {
    type Item = Token;

    fn next(&mut self) -> Option<Token> {
        while let Some(length) = blank(&self.source[self.position..]) {
            self.position += length;
        }
        let start = self.position;
        let rest = &self.source[self.position..];
        let first = rest.chars().next()?;
        let (kind, length) = match first {
            '(' | '[' | '{' => (TokenKind::Open, 1),
            ')' | ']' | '}' => (TokenKind::Close, 1),
            '0'..='9' => (TokenKind::Number, number(rest)),
            _ => match quoted(rest) {
                Some(length) => (TokenKind::Quoted, length),
                None if first == '_' || first.is_alphabetic() => (TokenKind::Name, name(rest)),
                None => {
                    let joint = blank(&rest[first.len_utf8()..]).is_none();
                    (TokenKind::Mark { joint }, first.len_utf8())
                }
            },
        };
        self.position += length;
        Some(Token::new(
            kind,
            &rest[..length],
            Span {
                start,
                end: self.position,
            },
        ))
    }
}

/// The length of the space, line continuation or comment that `text` starts with.
fn blank(text: &str) -> Option<usize> {
    match text.chars().next()? {
        first if first.is_whitespace() || first == '\u{feff}' => Some(first.len_utf8()),
        '\\' if text[1..].starts_with(['\n', '\r']) => Some(1),
        '/' if text.starts_with("//") => Some(line(text)),
        '/' => Some(text.strip_prefix("/*")?.find("*/")? + 4),
        _ => None,
    }
}

/// The length of the first line, and of those that a backslash joins to it.
fn line(text: &str) -> usize {
    let ends_line = |&end: &usize| {
        let before = &text[..end];
        let is_second_half = before.ends_with('\r') && text[end..].starts_with('\n');
        !before.ends_with('\\') && !is_second_half
    };
    let mut ends = text.match_indices(['\n', '\r']).map(|(end, _)| end);
    ends.find(ends_line).unwrap_or(text.len())
}

fn name(text: &str) -> usize {
    let rest = text.strip_prefix("r#").unwrap_or(text);
    text.len()
        - rest
            .trim_start_matches(|c: char| c == '_' || c.is_alphanumeric())
            .len()
}

fn number(text: &str) -> usize {
    let bytes = text.as_bytes();
    let continues = |index: usize| match (bytes[index], bytes.get(index + 1)) {
        (b'.', Some(next)) => next.is_ascii_digit(),
        (b'\'', Some(next)) => next.is_ascii_hexdigit(),
        (byte, _) => byte == b'_' || byte.is_ascii_alphanumeric(),
    };
    (0..bytes.len())
        .find(|&index| !continues(index))
        .unwrap_or(bytes.len())
}

/// The length of the string, raw string or character that `text` starts with.
fn quoted(text: &str) -> Option<usize> {
    let raw = ["R\"", "u8R\"", "uR\"", "UR\"", "LR\""];
    if let Some(rest) = raw.iter().find_map(|prefix| text.strip_prefix(prefix)) {
        let (delimiter, body) = rest.split_once('(')?;
        let (_, after) = body.split_once(&format!("){delimiter}\""))?;
        return Some(text.len() - after.len());
    }
    let mut bytes = text.bytes().enumerate();
    let (_, quote) = bytes
        .next()
        .filter(|(_, byte)| matches!(byte, b'"' | b'\''))?;
    loop {
        match bytes.next()? {
            (index, b'\\') => _ = bytes.nth(usize::from(text[index + 1..].starts_with("\r\n"))),
            (_, b'\n' | b'\r') => return None,
            (index, byte) if byte == quote => return Some(index + 1),
            _ => {}
        }
    }
}
