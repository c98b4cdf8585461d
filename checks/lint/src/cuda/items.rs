//! A file as text, directives and conditionals, before any macro is expanded.

use super::token::{self, Kind, Token};
use crate::{Finding, Place};

const MAX_NESTING: usize = 256;

pub enum Item {
    Text(Vec<Token>),
    /// What follows the `#`.
    Directive(Vec<Token>),
    Choice(Vec<Branch>),
}

pub struct Branch {
    pub place: Place,
    pub condition: Vec<Token>,
    pub items: Vec<Item>,
    pub has_asm: bool,
}

/// A file as a tree of its conditionals.
pub fn read(text: &str, file: usize) -> Result<Vec<Item>, Box<Finding>> {
    let refusal =
        |place: Place, message: &str| Box::new(Finding::not_analysed(&place.into(), message));
    let tokens = token::read(text, file)
        .map_err(|place| refusal(place, "this comment or string is never closed"))?;
    // For each `#if` that is open, the items before it and its branches so far.
    let mut open: Vec<(Vec<Item>, Vec<Branch>)> = Vec::new();
    let mut items = Vec::new();
    for line in tokens.chunk_by(|_, next| !next.starts_line) {
        if line.iter().any(Token::is_asm) {
            let branches = open.iter_mut().filter_map(|choice| choice.1.last_mut());
            branches.for_each(|branch| branch.has_asm = true);
        }
        let (name, rest) = match (line, items.last_mut()) {
            ([hash, name, rest @ ..], _) if hash.is("#") => (name, rest),
            ([hash], _) if hash.is("#") => continue,
            (_, Some(Item::Text(text))) => {
                text.extend_from_slice(line);
                continue;
            }
            _ => {
                items.push(Item::Text(line.to_vec()));
                continue;
            }
        };
        let place = line[0].place.to(line[line.len() - 1].place);
        let word = |kind, text| name.respelled(kind, text);
        let mut condition = match &*name.text {
            "if" | "elif" | "endif" => vec![],
            "ifdef" | "elifdef" => vec![word(Kind::Word, "defined")],
            "ifndef" | "elifndef" => vec![word(Kind::Other, "!"), word(Kind::Word, "defined")],
            "else" => vec![word(Kind::Number, "1")],
            _ => {
                items.push(Item::Directive(line[1..].to_vec()));
                continue;
            }
        };
        condition.extend_from_slice(rest);
        let (before, mut branches) = match name.text.starts_with("if") {
            true if open.len() == MAX_NESTING => {
                return Err(refusal(
                    place,
                    &format!("`#if` is nested more than {MAX_NESTING} deep"),
                ));
            }
            true => (std::mem::take(&mut items), Vec::new()),
            false => open
                .pop()
                .ok_or_else(|| refusal(place, "this has no `#if`"))?,
        };
        if let Some(last) = branches.last_mut() {
            last.items = std::mem::take(&mut items);
        }
        if name.is("endif") {
            items = before;
            items.push(Item::Choice(branches));
        } else {
            branches.push(Branch {
                place,
                condition,
                items: Vec::new(),
                has_asm: false,
            });
            open.push((before, branches));
        }
    }
    match open.last() {
        Some((_, branches)) => Err(refusal(branches[0].place, "this has no `#endif`")),
        None => Ok(items),
    }
}
