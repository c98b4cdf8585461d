//! Montgomery's reduction (REDC, 1985) in registers: word by word, add the multiple of the modulus
//! that clears the lowest word, and drop that word. Constant and run-time moduli differ only in their
//! [`Step`]s.

use super::columns::{Columns, Product};
use super::looped::{self, Accumulator, Blocks};
use super::product::{row, square_rows};
use super::{Digits, padded};
use crate::ir::{Builder, Word};
use crate::limbs::Whole;
use crate::machine::tuned::ring::WIDEST_UNROLLED;

/// An odd multiple of the modulus, ready to be added.
#[derive(Clone)]
pub struct Step {
    pub digits: Digits,
    /// -1 / multiple, modulo 2^32.
    pub factor: Word,
    /// Whether the word's complement stands in for its negation, which the caller makes up for.
    pub complements: bool,
}

impl Step {
    /// A step that multiplies by every limb.
    pub fn dense(limbs: &[Word], factor: Word) -> Self {
        let dense = limbs.to_vec();
        let powers = Vec::new();
        Self {
            digits: Digits { dense, powers },
            factor,
            complements: false,
        }
    }
}

/// The rows of `x * y`, one for each word of `y`.
pub fn product_rows(b: &Builder, x: &[Word], y: &[Word]) -> Vec<Vec<Product>> {
    if x == y {
        return square_rows(b, x);
    }
    let plain = |(index, &factor)| row(index, x, factor).collect();
    y.iter().enumerate().map(plain).collect()
}

/// Clears a word of `columns` with each of `steps`, adding the rows of `products` in between.
/// Gives the steps' factors. The modulus has `words` words.
pub fn clear_words(
    b: &Builder,
    columns: &mut Columns,
    products: &[Vec<Vec<Product>>],
    steps: &[&Step],
    words: usize,
) -> Vec<Word> {
    let mut added = 0;
    let mut factors = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        // A step that reaches a word higher than the rows follows the next row, to end beside it.
        let is_longer = (step.digits.dense.iter().skip(words)).any(|&x| x != Word::ZERO);
        while added <= index + usize::from(is_longer) {
            for row in products.iter().filter_map(|rows| rows.get(added)) {
                columns.add_row(b, row.iter().copied());
            }
            added += 1;
        }
        clear_word(b, columns, step, &mut factors);
    }
    factors
}

/// Adds the multiple that clears the next word, and notes its factor.
fn clear_word(b: &Builder, columns: &mut Columns, step: &Step, factors: &mut Vec<Word>) {
    let position = factors.len();
    let word = columns.take(b, position);
    let factor = match step.complements {
        true => b.not(word),
        false => b.wrapping_multiply(word, step.factor),
    };
    b.name(factor, "quotient", position);
    let lowest = (step.digits.powers.first()).filter(|power| power.position == 0);
    if lowest.is_none() {
        columns.restore(position, word);
    }
    columns.add_row(b, row(position, &step.digits.dense, factor));
    match lowest {
        None => _ = columns.take(b, position),
        // The word less itself, or the word and its complement.
        Some(power) if power.negative || step.complements => {}
        // The word and its negation, which carry unless they are 0.
        Some(_) => columns.add_carry(position + 1, b.add(word, factor, None).1),
    }
    let previous = factors.last().copied().unwrap_or(Word::ZERO);
    for power in step.digits.powers.iter().filter(|power| power.position > 0) {
        let shifted = b.funnel_left(previous, factor, power.bits);
        columns.add(position + power.position, &[shifted], power.negative);
    }
    factors.push(factor);
}

/// [`crate::limbs::Whole::montgomery`], in a word more than `modulus` has.
pub fn by_any(
    b: &Builder,
    modulus: &[Word],
    factor: Word,
    x: &[Word],
    y: Option<&[Word]>,
) -> Vec<Word> {
    let count = modulus.len();
    let step = Step::dense(modulus, factor);
    if let Some(y) = y {
        let rows = product_rows(b, x, y);
        let mut columns = Columns::new(2 * count + 1);
        clear_words(b, &mut columns, &[rows], &vec![&step; count], count);
        return columns.finish(b, count);
    }
    let x = padded(x, 2 * count);
    if count > WIDEST_UNROLLED {
        return by_blocks(b, modulus, factor, &x);
    }
    let (_, low) = clear_low(b, &x[..count], count, &step);
    b.add_limbs(&padded(&low, count + 1), &x[count..], None).0
}

/// The factors that clear `count` words of `x`, and what is left above those words. That fits in as
/// many words as `x` has, if the step has no more.
pub fn clear_low(b: &Builder, x: &[Word], count: usize, step: &Step) -> (Vec<Word>, Vec<Word>) {
    let mut columns = Columns::new(count + x.len());
    columns.add(0, x, false);
    let factors = clear_words(b, &mut columns, &[], &vec![step; count], x.len());
    (factors, columns.finish(b, count))
}

/// Scans the product of the factors and the modulus by columns, finding a block of factors in each
/// of the lower ones.
fn by_blocks(b: &Builder, modulus: &[Word], factor: Word, x: &[Word]) -> Vec<Word> {
    let words = modulus.len();
    let size = looped::block_size(words);
    let modulus = Blocks::of(b, modulus, size);
    let count = modulus.count;
    // Whole blocks divide by more than R, so the number is shifted up by as much.
    let shifted = [&padded(&[], count * size - words), x].concat();
    // The factors take the places of the words that they clear.
    let total = Blocks::empty(b, 2 * count, size);
    total.store(b, 0, &padded(&shifted, 2 * count * size));
    let factors = Blocks { count, ..total };
    let sum = Accumulator::new(b, size);
    b.repeat(2 * count, |pass| {
        sum.add_column(b, [factors, modulus], &pass.into(), &pass.into());
        let (after, _) = b.add_limbs(&Vec::read(b, &sum.0), &total.load(b, pass), None);
        after.write(b, &sum.0);
        b.if_less(pass, count, || {
            let step = Step::dense(&modulus.load(b, 0), factor);
            let (factors, carried) = clear_low(b, &after[..size], size, &step);
            let (above, _) = b.add_limbs(&after[size..], &carried, None);
            [factors, above].concat().write(b, &sum.0);
        });
        total.store(b, pass, &sum.take(b));
    });
    let mut limbs = b.load_all(total.array, count * size, count * size);
    limbs.push(b.read(sum.0[0]));
    padded(&limbs, words + 1)
}
