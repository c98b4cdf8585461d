//! Text to tokens, with comments set aside.

use crate::Error;

/// A template is a fragment that a compiler has yet to fill in, so less can be asked of it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Module,
    Template,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `add`, `%r1`, `$L__BB0_1`
    Word,
    /// `.u32`, `.L1::no_allocate`
    Dotted,
    Number,
    /// With its quotes.
    Quoted,
    Punctuation,
    Comment,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub line: u32,
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')
}

/// The tokens of `text`, and then its comments.
pub fn tokens(text: &str, dialect: Dialect) -> Result<(Vec<Token<'_>>, Vec<Token<'_>>), Error> {
    let (mut tokens, mut comments) = (Vec::new(), Vec::new());
    let mut start = text.len() - text.trim_start_matches('\u{feff}').len();
    let mut line = 1;
    // NVRTC hands out its PTX with the final zero of a C string.
    let text = text.trim_end_matches('\0');
    while let Some(&first) = text.as_bytes().get(start) {
        let rest = &text[start..];
        if first.is_ascii_whitespace() {
            line += u32::from(first == b'\n');
            start += 1;
        } else if dialect == Dialect::Template && rest.starts_with("%%") {
            // Its way to write one `%`.
            start += 1;
        } else {
            let (kind, length) = measure(rest).map_err(|message| Error::new(line, message))?;
            let text = &rest[..length];
            if matches!(kind, Kind::Comment | Kind::Quoted) && text.contains('\0') {
                let message = "a zero byte here would end the text for the driver";
                return Err(Error::new(line, message));
            }
            let token = Token {
                kind,
                text,
                line,
                start,
            };
            if kind == Kind::Comment {
                line += text.matches('\n').count() as u32;
                comments.push(token);
            } else {
                tokens.push(token);
            }
            start += length;
        }
    }
    Ok((tokens, comments))
}

/// The kind and length of the token that `text` starts with.
fn measure(text: &str) -> Result<(Kind, usize), String> {
    let bytes = text.as_bytes();
    let at = |index: usize| bytes.get(index).copied().unwrap_or(0);
    let word_end = |from: usize| from + bytes[from..].iter().take_while(|&&b| is_word(b)).count();
    Ok(match (at(0), at(1)) {
        (b'/', b'/') => {
            let end = text.find('\n').unwrap_or(text.len());
            if text[..end].trim_end().contains('\r') {
                return Err(
                    "a carriage return does not end a comment in PTX, so ptxas would \
                    skip what follows it: save the file with LF or CRLF line ends"
                        .into(),
                );
            }
            (Kind::Comment, end)
        }
        (b'/', b'*') => {
            let end = text[2..].find("*/").ok_or("this comment is never closed")?;
            (Kind::Comment, end + 4)
        }
        (b'"', _) => {
            // A backslash escapes nothing.
            let end = text[1..]
                .find(['"', '\n'])
                .filter(|&end| at(end + 1) == b'"');
            (Kind::Quoted, end.ok_or("this string is never closed")? + 2)
        }
        (b'0'..=b'9', _) => {
            let mut end = word_end(0);
            if at(end) == b'.' {
                end = word_end(end + 1);
            }
            let is_decimal = !matches!(at(1) | 0x20, b'x' | b'f' | b'd');
            if is_decimal && at(end - 1) | 0x20 == b'e' && matches!(at(end), b'+' | b'-') {
                end = word_end(end + 1);
            }
            (Kind::Number, end)
        }
        (b'.', next) if is_word(next) => {
            let mut end = word_end(1);
            while text[end..].starts_with("::") {
                end = word_end(end + 2);
            }
            (Kind::Dotted, end)
        }
        (b'%', next) if is_word(next) => (Kind::Word, word_end(1)),
        (first, _) if is_word(first) => (Kind::Word, word_end(0)),
        (b'<', b'<') | (b'>', b'>') | (b'&', b'&') | (b'|', b'|') => (Kind::Punctuation, 2),
        (b'<' | b'>' | b'=' | b'!', b'=') => (Kind::Punctuation, 2),
        (first, _) if b"{}[]()<>,;:@!|+-*/%&^~=?".contains(&first) => (Kind::Punctuation, 1),
        _ => {
            let character = text.chars().next().unwrap_or_default();
            return Err(format!("{character:?} has no meaning in PTX"));
        }
    })
}
