//! A template's references to its operands: `%1` and `%[name]`, or `{}`, `{1}` and `{name}`.

use std::ops::Range;

use super::{Statement, Template};
use crate::{Finding, Language, Level, Rule, expression, instruction};

/// Stands for `%=`, which the compiler turns into a number of its own in each copy of a statement.
pub const UNIQUE: &str = "$unique";

enum Piece<'a> {
    Text(&'a str),
    Numbered(usize),
    Named(&'a str),
    /// The spelling of CUDA C++ in a template of Rust.
    Foreign,
}

/// The template as PTX, in which operand N is the register `%N` or its constant.
pub fn resolve(
    statement: &Statement,
    template: &Template,
    findings: &mut Vec<Finding>,
) -> Template {
    let operands = &statement.operands;
    let mut is_used = vec![false; operands.len()];
    let (mut replacements, before) = (Vec::new(), findings.len());
    for (bytes, piece) in pieces(&template.text, statement.language) {
        let number = match piece {
            Piece::Text(text) => {
                replacements.push((bytes, text.to_owned()));
                continue;
            }
            Piece::Numbered(number) => (number < operands.len()).then_some(number),
            Piece::Named(name) => operands
                .iter()
                .position(|it| it.name.as_deref() == Some(name)),
            Piece::Foreign => None,
        };
        let Some(number) = number else {
            let written = &template.text[bytes.clone()];
            let message = match piece {
                Piece::Foreign => {
                    format!("`{written:.60}` is no operand in Rust, which writes them in braces")
                }
                _ => format!(
                    "`{written:.60}` names no operand: the statement has {}",
                    operands.len()
                ),
            };
            let site = statement.site_in(template, bytes.clone());
            findings.push(Finding::new(
                Rule::OperandNumber,
                Level::Error,
                &site,
                message,
            ));
            replacements.push((bytes, "%missing".to_owned()));
            continue;
        };
        let number = operands[number].tied_to.unwrap_or(number);
        is_used[number] = true;
        let text = match &operands[number] {
            operand if operand.class.is_some() => format!("%{number}"),
            // Only whether a constant is zero matters.
            constant => constant
                .input
                .as_deref()
                .and_then(expression::integer)
                .unwrap_or(1)
                .to_string(),
        };
        replacements.push((bytes, text));
    }
    // Elsewhere an unused input is a way to order statements. In a chain it is a limb left out.
    if findings.len() == before && instruction::mentions_flag(&template.text) {
        for (number, operand) in operands.iter().enumerate() {
            let is_limb =
                operand.class.is_some() && operand.input.is_some() && operand.tied_to.is_none();
            if is_limb && !is_used[number] {
                let message = format!(
                    "operand {number} is never used, so a number in the template may be wrong"
                );
                findings.push(Finding::new(
                    Rule::OperandNumber,
                    Level::Warning,
                    &operand.site,
                    message,
                ));
            }
        }
    }
    template.replace(&replacements)
}

fn pieces(text: &str, language: Language) -> Vec<(Range<usize>, Piece<'_>)> {
    let (mut pieces, mut at, mut next) = (Vec::new(), 0, 0..);
    while let Some(offset) = text[at..].find(['%', '{', '}']) {
        let rest = &text[at + offset..];
        let digits = rest[1..].bytes().take_while(u8::is_ascii_digit).count();
        let piece = match (language, rest.as_bytes()) {
            (Language::Rust, [b'{', b'{', ..] | [b'}', b'}', ..]) => {
                Some((2, Piece::Text(&rest[..1])))
            }
            (Language::Rust, [b'{', ..]) => rest.find('}').map(|close| {
                let piece = match rest[1..close].split(':').next().unwrap_or_default().trim() {
                    "" => Piece::Numbered(next.next().unwrap_or_default()),
                    name => name.parse().map_or(Piece::Named(name), Piece::Numbered),
                };
                (close + 1, piece)
            }),
            (Language::Rust, [b'%', ..]) if digits > 0 => Some((1 + digits, Piece::Foreign)),
            (Language::Rust, _) => None,
            (_, [b'%', b'%' | b'{' | b'}' | b'|', ..]) => Some((2, Piece::Text(&rest[1..2]))),
            (_, [b'%', b'=', ..]) => Some((2, Piece::Text(UNIQUE))),
            (_, [b'%', b'[', ..]) => rest
                .find(']')
                .map(|close| (close + 1, Piece::Named(&rest[2..close]))),
            (_, [b'%', ..]) if digits > 0 => Some((
                1 + digits,
                Piece::Numbered(rest[1..=digits].parse().unwrap_or(usize::MAX)),
            )),
            _ => None,
        };
        let start = at + offset;
        at = start + piece.as_ref().map_or(1, |piece| piece.0);
        pieces.extend(piece.map(|piece| (start..at, piece.1)));
    }
    pieces
}
