//! Finds the operands that are given to asm before they have a value.
//!
//! nvcc treats such a `"+r"` as it does `"=r"`. An operand is unset if its declaration gives it no
//! value, and nothing from there to the statement names it or the array that it is in.

use std::collections::HashMap;
use std::ops::Range;

use super::token::{Kind, Token};

/// No more earlier uses of one array are looked at.
const MAX_MENTIONS: usize = 512;

pub struct Unset {
    /// Where each word of the body stands.
    mentions: HashMap<String, Vec<usize>>,
    /// For each name, its declarations so far.
    declarations: HashMap<String, Vec<Declaration>>,
}

pub struct Declaration {
    /// The tokens after it that can see it.
    pub scope: Range<usize>,
    /// How many indices lead to an element that has no value, or `None` if it has one.
    pub bare_dimensions: Option<usize>,
    /// Whether it is like `uint2`, which has fields and no constructor.
    pub is_vector: bool,
}

impl Unset {
    pub fn new(body: &[Token]) -> Self {
        let mut mentions: HashMap<_, Vec<_>> = HashMap::new();
        for (index, token) in body.iter().enumerate() {
            if token.kind == Kind::Word {
                let places = mentions.entry(token.text.to_string()).or_default();
                places.push(index);
            }
        }
        Self {
            mentions,
            declarations: HashMap::new(),
        }
    }

    pub fn declare(&mut self, name: &str, declaration: Declaration) {
        let known = self.declarations.entry(name.to_owned()).or_default();
        known.push(declaration);
    }

    /// If `operand` has no value at the token `at` of `body`: the token after its declaration.
    pub fn since(&self, operand: &str, at: usize, body: &[Token]) -> Option<usize> {
        let path = Vec::from_iter(operand.split(' '));
        let mut declarations = self.declarations.get(path[0])?.iter();
        let declaration = declarations.rfind(|each| each.scope.contains(&at))?;
        let count = |word| path.iter().filter(|&&each| each == word).count();
        let is_element = Some(count("[")) == declaration.bare_dimensions
            && count(".") == usize::from(declaration.is_vector);

        let mentions = self.mentions.get(path[0])?;
        let before = |end: usize| mentions.partition_point(|&mention| mention < end);
        let between = &mentions[before(declaration.scope.start)..before(at)];
        let is_elsewhere =
            |&mention: &usize| !body[mention - 1].is("&") && are_apart(&path, &body[mention..]);
        (is_element && between.len() <= MAX_MENTIONS && between.iter().all(is_elsewhere))
            .then_some(declaration.scope.start)
    }
}

/// Whether `path` and the start of `other` differ in a literal index or in a field.
fn are_apart(path: &[&str], other: &[Token]) -> bool {
    let pairs = path.iter().zip(other);
    let place = pairs.take_while(|(own, token)| token.is(own)).count();
    match (path.get(place - 1..), other.get(place..)) {
        (Some([".", _]), _) => true,
        (Some(["[", own, "]", ..]), Some([index, close, ..])) => {
            own.parse::<u64>().is_ok() && index.text.parse::<u64>().is_ok() && close.is("]")
        }
        _ => false,
    }
}
