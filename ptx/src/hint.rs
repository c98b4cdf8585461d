//! The comments in which generated code claims a range: `// number %r1 %r2 0 %r4 in LOW..=HIGH`.

use num_bigint::BigInt;

use crate::ast::Operand;

/// The widest step that a spec can have.
const MAX_WORDS: usize = 8192;

/// A claim that some words, read as one number, lie in a range.
#[derive(Clone, Debug, PartialEq)]
pub struct Hint {
    /// Registers and literals, least significant first; two's complement if `low` is negative.
    pub limbs: Vec<Operand>,
    /// The least that the number can be.
    pub low: BigInt,
    /// The greatest, which is no less.
    pub high: BigInt,
}

impl Hint {
    /// The claim that the text of a `comment` makes, if it makes one.
    pub fn parse(comment: &str) -> Option<Self> {
        let (limbs, range) = comment.strip_prefix("number ")?.split_once(" in ")?;
        let (low, high) = range.split_once("..=")?;
        let limb = |text: &str| match integer(text).and_then(|literal| literal.try_into().ok()) {
            Some(literal) => Operand::Integer(literal),
            None => Operand::Name(text.to_owned()),
        };
        let hint = Self {
            limbs: limbs.split_whitespace().map(limb).collect(),
            low: integer(low)?,
            high: integer(high)?,
        };
        (hint.limbs.len() <= MAX_WORDS && hint.low <= hint.high).then_some(hint)
    }
}

fn integer(text: &str) -> Option<BigInt> {
    let text = Some(text.trim()).filter(|text| text.len() <= 10 * MAX_WORDS)?;
    let (sign, magnitude) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (digits, radix) = magnitude
        .strip_prefix("0x")
        .map_or((magnitude, 10), |rest| (rest, 16));
    Some(BigInt::parse_bytes(digits.as_bytes(), radix)? * sign)
}
