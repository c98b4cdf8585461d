//! The tokens of the preprocessor.

use std::rc::Rc;

use crate::Place;
use crate::finding::Site;

const OPERATORS: [&str; 26] = [
    "...", "<<=", ">>=", "##", "::", "->", "++", "--", "<<", ">>", "<=", ">=", "==", "!=", "&&",
    "||", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "/*", "//",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    String,
    Other,
    /// A parameter of a macro that is checked without any use of it.
    Hole,
}

/// A use of a macro, inside the expansion of `outer`.
pub struct Use {
    pub place: Place,
    pub outer: Option<Rc<Use>>,
    pub depth: usize,
}

#[derive(Clone)]
pub struct Token {
    pub kind: Kind,
    pub text: Rc<str>,
    pub place: Place,
    pub follows_space: bool,
    pub starts_line: bool,
    /// Set on a macro's name inside its own expansion.
    pub is_final: bool,
    pub from: Option<Rc<Use>>,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        *self.text == *text
    }

    pub fn is_asm(&self) -> bool {
        is_asm(&self.text)
    }

    /// Other text, in this one's place.
    pub fn respelled(&self, kind: Kind, text: &str) -> Self {
        Self {
            kind,
            text: text.into(),
            ..self.clone()
        }
    }

    /// The uses of macros that brought it here, outermost first.
    pub fn uses(&self) -> Vec<Place> {
        let uses = std::iter::successors(self.from.as_deref(), |inner| inner.outer.as_deref());
        let mut places: Vec<_> = uses.map(|it| it.place).collect();
        places.reverse();
        places
    }

    /// From this token to `last`, if both were written in the same place.
    pub fn site_to(&self, last: &Self) -> Site {
        let mut frames = self.uses();
        frames.push(if frames == last.uses() {
            self.place.to(last.place)
        } else {
            self.place
        });
        Site {
            frames,
            ..Site::default()
        }
    }

    pub fn site(&self) -> Site {
        self.site_to(self)
    }
}

impl AsRef<str> for Token {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

pub fn is_asm(word: &str) -> bool {
    matches!(word, "asm" | "__asm" | "__asm__")
}

/// How much a token deepens the nesting of brackets.
pub fn nesting(token: &Token) -> i32 {
    match &*token.text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}

/// The index of the bracket that closes the one at `open`, or of the last token if none does.
pub fn closing(tokens: &[Token], open: usize) -> usize {
    let mut depth = 0;
    let length = tokens[open..].iter().position(|token| {
        depth += nesting(token);
        depth <= 0
    });
    length.map_or(tokens.len() - 1, |length| open + length)
}

/// The indices of the tokens that are outside all brackets, opening brackets included.
pub fn outermost(tokens: &[Token]) -> impl Iterator<Item = usize> {
    let after =
        |&index: &usize| Some(closing(tokens, index) + 1).filter(|&next| next < tokens.len());
    std::iter::successors((!tokens.is_empty()).then_some(0), after)
}

/// Tokens, or the place of a comment or raw string that is never closed.
pub fn read(text: &str, file: usize) -> Result<Vec<Token>, Place> {
    let (mut tokens, mut start) = (Vec::new(), 0);
    let (mut follows_space, mut starts_line) = (true, true);
    while start < text.len() {
        let rest = &text[start..];
        let (kind, length) = measure(rest).ok_or(Place::new(file, start..start + 1))?;
        if let Some(kind) = kind {
            let (text, place) = (
                rest[..length].into(),
                Place::new(file, start..start + length),
            );
            tokens.push(Token {
                kind,
                text,
                place,
                follows_space,
                starts_line,
                is_final: false,
                from: None,
            });
        }
        starts_line = kind.is_none() && (starts_line || rest.starts_with('\n'));
        follows_space = kind.is_none();
        start += length;
    }
    Ok(tokens)
}

/// The kind and length of what `text` starts with. Space, comments and line splices have no kind.
pub fn measure(text: &str) -> Option<(Option<Kind>, usize)> {
    let first = text.chars().next()?;
    let is_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    // Files that were joined end to end keep their byte order marks.
    if first.is_whitespace() || first == '\u{feff}' {
        return Some((None, first.len_utf8()));
    } else if first.is_ascii_digit() {
        let end = text.find(|c| !is_word(c) && c != '.' && c != '\'');
        return Some((Some(Kind::Number), end.unwrap_or(text.len())));
    } else if is_word(first) {
        let end = text.find(|c| !is_word(c)).unwrap_or(text.len());
        if matches!(&text[..end], "R" | "u8R" | "LR" | "uR" | "UR") && text[end..].starts_with('"')
        {
            let open = text.find('(')?;
            let closer = format!("){}\"", &text[end + 1..open]);
            return Some((
                Some(Kind::String),
                open + text[open..].find(&closer)? + closer.len(),
            ));
        }
        return Some((Some(Kind::Word), end));
    }
    Some(
        match (
            first,
            OPERATORS
                .iter()
                .find(|operator| text.starts_with(**operator)),
        ) {
            (_, Some(&"/*")) => (None, text[2..].find("*/")? + 4),
            (_, Some(&"//")) => {
                let mut ends = text.match_indices('\n').map(|(end, _)| end);
                (
                    None,
                    ends.find(|&end| !text[..end].ends_with('\\'))
                        .unwrap_or(text.len()),
                )
            }
            (_, Some(operator)) => (Some(Kind::Other), operator.len()),
            ('\\', _) => match text[1..].trim_start_matches([' ', '\t']).strip_prefix('\n') {
                Some(rest) => (None, text.len() - rest.len()),
                None => (Some(Kind::Other), 1),
            },
            ('"' | '\'', _) => match quoted_length(text.as_bytes()) {
                Some(length) => (
                    Some(if first == '"' {
                        Kind::String
                    } else {
                        Kind::Other
                    }),
                    length,
                ),
                // An apostrophe in the prose of `#error` or `#if 0`.
                None => (Some(Kind::Other), 1),
            },
            _ => (Some(Kind::Other), first.len_utf8()),
        },
    )
}

fn quoted_length(bytes: &[u8]) -> Option<usize> {
    let mut end = 1;
    loop {
        end += match bytes.get(end..)? {
            [b'\\', ..] => 2,
            [] | [b'\n', ..] => return None,
            [byte, ..] if *byte == bytes[0] => return Some(end + 1),
            _ => 1,
        };
    }
}
