//! A template's text, each byte of which knows where it was written.

use std::ops::Range;

use crate::{Language, Place};

/// Where a run of a template's bytes came from.
#[derive(Clone, Copy)]
struct Origin {
    place: Place,
    /// Into [`Template::uses`].
    uses: usize,
}

#[derive(Clone, Default)]
pub struct Template {
    pub text: String,
    /// One for each byte.
    origins: Vec<Origin>,
    /// For each literal, the macro uses that brought it here, outermost first.
    uses: Vec<Vec<Place>>,
}

impl Template {
    /// Adds text that was not written as a literal.
    pub fn push_text(&mut self, text: &str, place: Place, uses: Vec<Place>) {
        self.uses.push(uses);
        self.push(
            text,
            Origin {
                place,
                uses: self.uses.len() - 1,
            },
        );
    }

    fn push(&mut self, text: &str, origin: Origin) {
        self.text.push_str(text);
        self.origins.resize(self.text.len(), origin);
    }

    /// Adds a string literal, given with its prefix and quotes.
    pub fn push_literal(
        &mut self,
        literal: &str,
        place: Place,
        uses: Vec<Place>,
        language: Language,
    ) {
        self.uses.push(uses);
        let (content, is_raw) = content(literal, language);
        // A literal that a macro made has no bytes of its own in the source.
        let is_verbatim = literal.len() == place.end - place.start;
        let mut at = content.start;
        while let Some(first) = literal
            .get(at..content.end)
            .and_then(|rest| rest.chars().next())
        {
            let (character, length) = match first {
                '\\' if !is_raw => unescape(&literal[at..content.end], language),
                _ => (Some(first), first.len_utf8()),
            };
            let own = Place::new(place.file, place.start + at..place.start + at + length);
            let origin = Origin {
                place: if is_verbatim { own } else { place },
                uses: self.uses.len() - 1,
            };
            self.push(&String::from_iter(character), origin);
            at += length;
        }
    }

    /// A copy in which each of some ranges, in order, is replaced.
    pub fn replace(&self, replacements: &[(Range<usize>, String)]) -> Self {
        let mut copy = Self {
            uses: self.uses.clone(),
            ..Self::default()
        };
        let (mut done, end) = (0, self.text.len());
        for (range, text) in replacements.iter().chain(&[(end..end, String::new())]) {
            copy.text.push_str(&self.text[done..range.start]);
            copy.origins.extend(&self.origins[done..range.start]);
            if !range.is_empty() {
                copy.push(text, self.origin(range.clone()));
            }
            done = range.end;
        }
        copy
    }

    fn origin(&self, bytes: Range<usize>) -> Origin {
        let (first, last) = (self.origins[bytes.start], self.origins[bytes.end - 1]);
        match first.uses == last.uses {
            true => Origin {
                place: first.place.to(last.place),
                ..first
            },
            // The rest is in another literal, which may be far away.
            false => {
                let in_first = self.origins[bytes]
                    .iter()
                    .take_while(|it| it.uses == first.uses);
                Origin {
                    place: first.place.to(in_first.last().unwrap_or(&first).place),
                    ..first
                }
            }
        }
    }

    /// The way to some bytes, of which there must be at least one.
    pub fn frames(&self, bytes: Range<usize>) -> Vec<Place> {
        let origin = self.origin(bytes);
        self.uses[origin.uses]
            .iter()
            .copied()
            .chain([origin.place])
            .collect()
    }
}

/// The bytes between a literal's delimiters, and whether it is raw.
fn content(literal: &str, language: Language) -> (Range<usize>, bool) {
    let open = literal.find('"').unwrap_or(0);
    let close = literal
        .rfind('"')
        .filter(|&close| close > open)
        .unwrap_or(literal.len());
    let is_raw = literal[..open].contains(['r', 'R']);
    let delimiter = match language {
        Language::Cuda if is_raw => literal[open..].find('(').unwrap_or(0),
        _ => 0,
    };
    (
        open + 1 + delimiter..close.saturating_sub(delimiter),
        is_raw,
    )
}

/// What the escape at the start of `text` stands for, and its length.
fn unescape(text: &str, language: Language) -> (Option<char>, usize) {
    let number = |start: usize, radix: u32, most: usize| {
        let length = text[start..]
            .chars()
            .take(most)
            .take_while(|c| c.is_digit(radix))
            .count();
        let value = u32::from_str_radix(&text[start..start + length], radix);
        (value.ok().and_then(char::from_u32), start + length)
    };
    match text[1..].chars().next() {
        Some('\r' | '\n') if language == Language::Rust => {
            (None, text.len() - text[1..].trim_start().len())
        }
        Some('\r' | '\n') => (None, text.find('\n').map_or(2, |newline| newline + 1)),
        Some('n') => (Some('\n'), 2),
        Some('t' | 'r' | 'f' | 'v') => (Some(' '), 2),
        Some('x') => number(2, 16, 2),
        Some('0'..='7') => number(1, 8, 3),
        other => (other, 1 + other.map_or(0, char::len_utf8)),
    }
}
