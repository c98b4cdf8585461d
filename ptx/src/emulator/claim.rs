//! A [`Hint`], ready to be checked in every lane that passes it.

use num_bigint::BigInt;

use super::code::Row;
use crate::Hint;

/// That a number, less `low` and wrapped to its words, is at most `span`.
#[derive(Debug)]
pub struct Claim {
    /// Where its words are, least significant first.
    pub rows: Vec<Row>,
    low: Vec<u32>,
    span: Vec<u32>,
    /// The comment that it came from.
    pub text: String,
}

impl Claim {
    /// For a `hint` whose limbs are in `rows`.
    pub fn new(hint: &Hint, rows: Vec<Row>, text: &str) -> Self {
        let all_ones = (BigInt::from(1) << (32 * rows.len())) - 1;
        let words = |value: BigInt| {
            let (_, mut words) = value.to_u32_digits();
            words.resize(rows.len(), 0);
            words
        };
        Self {
            low: words(&hint.low & &all_ones),
            span: words((&hint.high - &hint.low).min(all_ones)),
            rows,
            text: text.to_owned(),
        }
    }

    /// Whether it holds of the number whose `word` in each row is given.
    pub fn holds(&self, word: impl Fn(Row) -> u32) -> bool {
        let mut is_below_low = false;
        let mut is_past_span = false;
        for (index, &row) in self.rows.iter().enumerate() {
            let above;
            (above, is_below_low) = word(row).borrowing_sub(self.low[index], is_below_low);
            (_, is_past_span) = self.span[index].borrowing_sub(above, is_past_span);
        }
        !is_past_span
    }
}
