//! Montgomery's product and square of spread numbers.
//!
//! Each step takes one word of a factor from the lane that holds it. Every lane adds that word times
//! its part of the other factor, and the multiple of its part of the modulus that clears the first
//! lane's lowest word. Then each lane hands its lowest word to the lane below.
//!
//! A square needs only half of the first kind of product. With `x[j][i]` for word `i` of lane `j`,
//! the step of `x[k][i]` multiplies it by `x[j][l]` twice if `l > i`, once if `l = i` and not at all
//! if `l < i`. Over all `j` and `k` that counts each pair rightly, and all lanes do the same work.
//!
//! Where registers allow, a product takes a whole part of the factor at once, so that Karatsuba's
//! method applies. Its steps then only reduce.

use super::Part;
use crate::ir::{Builder, Flag, Word};
use crate::limbs::Whole;
use crate::limbs::fixed::product::{Method, whole};
use crate::limbs::fixed::{padded, shifted_left};
use crate::limbs::modular::{negated_inverse, reduce_once};
use crate::target::lanes::WHOLE_PARTS;

/// An odd modulus, ready for Montgomery's reduction by R = 2^(32 x the group's capacity).
pub struct Montgomery {
    modulus: Part,
    /// In the first lane, -1 / modulus modulo 2^32.
    factor: Word,
    /// The next lane up, or the first lane for the last.
    above: Word,
    /// A 0 that ptxas cannot see through. It adds two carries to a register at once, but spends an
    /// instruction on turning the first into a word if the count starts from a literal.
    zero: Word,
}

/// What one step multiplies its word by: factors that end at position L, and a mask that says
/// whether there is a further factor of 1 there.
type Row = (Vec<Word>, Word);

impl Montgomery {
    pub fn new(b: &Builder, modulus: &Part) -> Self {
        let lowest = b.or(modulus.words[0], 1.into());
        let factor = negated_inverse(b, lowest);
        Self {
            zero: b.wrapping_multiply_add(lowest, factor, 1.into()),
            modulus: modulus.clone(),
            factor,
            above: b.wrapping_add(modulus.group.index, 1.into()),
        }
    }

    /// `x y / R`, fully reduced if `x` is.
    pub fn multiply(&self, b: &Builder, x: &[Word], y: &[Word]) -> Vec<Word> {
        b.step("multiply and reduce across lanes");
        let sum = match WHOLE_PARTS.contains(&x.len()) {
            true => self.by_parts(b, x, y),
            false => self.accumulate(b, y, |_| (x.to_vec(), Word::ZERO)),
        };
        self.finish(b, &sum)
    }

    /// `x x / R`, fully reduced if `x` is.
    pub fn square(&self, b: &Builder, x: &[Word]) -> Vec<Word> {
        b.step("square and reduce across lanes");
        let (doubled, top) = (shifted_left(b, x, 1), b.sign_mask(x[x.len() - 1]));
        let row = |at: usize| match &doubled[at + 1..x.len()] {
            [] => (vec![x[at]], Word::ZERO),
            // The bit that came up from this word is no part of the words above it.
            [next, rest @ ..] => ([&[x[at], b.and(*next, (!1).into())], rest].concat(), top),
        };
        self.finish(b, &self.accumulate(b, x, row))
    }

    /// A step for each word of `y`, with the `row` for that word's place in its part.
    fn accumulate(&self, b: &Builder, y: &[Word], row: impl Fn(usize) -> Row) -> Vec<Word> {
        let (group, zeros) = (self.modulus.group, padded(&[], 2 * y.len() + 1));
        let layers = zeros.iterate(b, (group.lanes as usize).into(), |lane, layers| {
            (0..y.len()).fold(layers, |layers, at| {
                self.step(b, layers, group.shuffle(b, y[at], lane), &row(at))
            })
        });
        b.add_limbs(&layers[..y.len()], &layers[y.len()..], None).0
    }

    /// A pass for each part of `y`, which adds its whole product with `x` and then reduces.
    fn by_parts(&self, b: &Builder, x: &[Word], y: &[Word]) -> Vec<Word> {
        let (group, words, mut method) = (self.modulus.group, x.len(), Method::default());
        method.karatsuba = 1;
        let (sum, nothing) = (
            padded(&[], words + 1).cell(b),
            (padded(&[], words), Word::ZERO),
        );
        b.repeat(group.lanes as usize, |lane| {
            let product = whole(b, x, &group.shuffle_all(b, y, lane), method);
            let layers = [&product[..words], &Vec::read(b, &sum)].concat();
            let layers = (0..words).fold(layers, |all, _| self.step(b, all, Word::ZERO, &nothing));
            let (reduced, _) = b.add_limbs(&layers[..words], &layers[words..], None);
            (b.add_limbs(&reduced, &product[words..], None).0).write(b, &sum);
        });
        Vec::read(b, &sum)
    }

    /// The residue of the number of which each lane holds L + 1 words. It is below twice the modulus.
    fn finish(&self, b: &Builder, sum: &[Word]) -> Vec<Word> {
        reduce_once(b, self.modulus.settle(b, sum), &self.modulus).words
    }

    /// `(layers + row x word + a multiple of the modulus) / 2^32`
    ///
    /// A lane's share of the running sum is in two layers that are added only at the end, since
    /// ptxas fuses the halves of a product only into an aligned pair of registers. The first has L
    /// words, whose pairs start at even positions. The second has a word more, which counts carries.
    fn step(&self, b: &Builder, mut layers: Vec<Word>, word: Word, row: &Row) -> Vec<Word> {
        let (Part { group, words }, (factors, has_top)) = (&self.modulus, row);
        let (top, start) = (words.len(), words.len() - factors.len());
        let (even, odd) = layers.split_at_mut(top);

        // Counts of carries stay far below 2^32, so they are added without a carry of their own.
        let count = |count, carry| b.add(count, Word::ZERO, carry).0;
        let add_row = |layer: &mut [Word], skipped| {
            chain(
                b,
                &mut layer[start + skipped..],
                &factors[skipped..],
                word,
                None,
            )
        };
        odd[top] = count(odd[top], add_row(even, start % 2));

        let quotient = b.wrapping_multiply(b.wrapping_add(even[0], odd[0]), self.factor);
        let (quotient, extra) = (
            group.shuffle(b, quotient, Word::ZERO),
            b.and(word, *has_top),
        );
        let (sum, carry) = b.add(odd[top], extra, chain(b, even, words, quotient, None));
        odd[top] = sum;
        let beyond = count(self.zero, carry.filter(|_| extra != Word::ZERO));
        let beyond = count(beyond, add_row(odd, 1 - start % 2));

        let (lowest, carry) = b.add(even[0], odd[0], None);
        let beyond = count(
            beyond,
            chain(b, &mut odd[1..], &words[1..], quotient, carry),
        );

        // The last lane gets the word of the first, which is now 0.
        let received = group.shuffle(b, lowest, self.above);
        [&odd[1..], &even[1..], &[received, beyond]].concat()
    }
}

/// Adds `word` times every other one of `factors` to the pairs of `layer`. Gives the carry out.
fn chain(
    b: &Builder,
    layer: &mut [Word],
    factors: &[Word],
    word: Word,
    mut carry: Option<Flag>,
) -> Option<Flag> {
    for (pair, &factor) in layer.chunks_mut(2).zip(factors.iter().step_by(2)) {
        ([pair[0], pair[1]], carry) = b.multiply_add(factor, word, [pair[0], pair[1]], carry);
    }
    carry
}
