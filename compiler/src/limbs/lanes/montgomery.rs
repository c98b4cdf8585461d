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
use super::group::Group;
use crate::ir::Builder;
use crate::ir::{Flag, Word};
use crate::limbs::fixed::bits::padded;
use crate::limbs::fixed::digits::shifted_left;
use crate::limbs::fixed::product::{Method, whole};
use crate::limbs::modular::{negated_inverse, reduce_once};
use crate::target::lanes::WHOLE_PARTS;

/// An odd modulus, ready for Montgomery's reduction by R = 2^(32 x the group's capacity).
pub struct Montgomery {
    group: Group,
    modulus: Part,
    /// In the first lane, -1 / modulus modulo 2^32.
    factor: Word,
    /// The next lane up, or the first lane for the last.
    above: Word,
    /// A 0 that ptxas cannot see through. It adds two carries to a register at once, but spends an
    /// instruction on turning the first into a word if the count starts from a literal.
    zero: Word,
}

/// A lane's share of the running sum, in two layers that are added only at the end, since ptxas
/// fuses the halves of a product only into an aligned pair of registers.
struct Layers {
    /// L words, whose pairs start at even positions.
    even: Vec<Word>,
    /// L + 1 words, whose pairs start at odd positions. The top one counts a few carries.
    odd: Vec<Word>,
}

/// What one step multiplies its word by.
struct Row {
    /// The position of the first of `factors`, which end at position L.
    start: usize,
    factors: Vec<Word>,
    /// All ones if there is a further factor of 1 at position L.
    top: Word,
}

impl Montgomery {
    pub fn new(b: &mut Builder, modulus: &Part) -> Self {
        let lowest = b.or(modulus.words[0], 1.into());
        let factor = negated_inverse(b, lowest);
        Self {
            group: modulus.group,
            zero: b.wrapping_multiply_add(lowest, factor, 1.into()),
            modulus: modulus.clone(),
            factor,
            above: b.wrapping_add(modulus.group.index, 1.into()),
        }
    }

    /// `x y / R`, fully reduced if `x` is.
    pub fn multiply(&self, b: &mut Builder, x: &[Word], y: &[Word]) -> Vec<Word> {
        b.step("multiply and reduce across lanes");
        if WHOLE_PARTS.contains(&self.group.words) {
            return self.by_parts(b, x, y);
        }
        self.accumulate(b, y, |_, _| Row {
            start: 0,
            factors: x.to_vec(),
            top: Word::ZERO,
        })
    }

    /// `x x / R`, fully reduced if `x` is.
    pub fn square(&self, b: &mut Builder, x: &[Word]) -> Vec<Word> {
        b.step("square and reduce across lanes");
        let doubled = shifted_left(b, x, 1);
        let top = b.sign_mask(x[x.len() - 1]);
        self.accumulate(b, x, |b, start| {
            let mut factors = vec![x[start]];
            let has_more = start + 1 < x.len();
            if has_more {
                // The bit that came up from this word is no part of the words above it.
                factors.push(b.and(doubled[start + 1], Word::Constant(!1)));
                factors.extend(&doubled[start + 2..x.len()]);
            }
            let top = if has_more { top } else { Word::ZERO };
            Row {
                start,
                factors,
                top,
            }
        })
    }

    /// A step for each word of `y`, with the `row` for that word's place in its part.
    fn accumulate(
        &self,
        b: &mut Builder,
        y: &[Word],
        row: impl Fn(&mut Builder, usize) -> Row,
    ) -> Vec<Word> {
        let (group, words) = (self.group, self.group.words);
        let even = b.variables(&vec![Word::ZERO; words]);
        let odd = b.variables(&vec![Word::ZERO; words + 1]);
        let read = |b: &mut Builder| Layers {
            even: b.read_all(&even),
            odd: b.read_all(&odd),
        };
        b.repeat(group.lanes as usize, |b, lane| {
            let mut layers = read(b);
            for (index, &word) in y.iter().enumerate() {
                let (word, row) = (group.shuffle(b, word, lane), row(b, index));
                layers = self.step(b, layers, &row, word);
            }
            b.write_all(&even, &layers.even);
            b.write_all(&odd, &layers.odd);
        });
        let layers = read(b);
        let (sum, _) = b.add_limbs(&layers.even, &layers.odd, None);
        self.finish(b, &sum)
    }

    /// A pass for each part of `y`, which adds its whole product with `x` and then reduces.
    fn by_parts(&self, b: &mut Builder, x: &[Word], y: &[Word]) -> Vec<Word> {
        let (group, words) = (self.group, self.group.words);
        let method = Method {
            karatsuba: 1,
            ..Method::default()
        };
        let nothing = Row {
            start: 0,
            factors: vec![Word::ZERO; words],
            top: Word::ZERO,
        };
        let sum = b.variables(&vec![Word::ZERO; words + 1]);
        b.repeat(group.lanes as usize, |b, lane| {
            let part: Vec<Word> = y.iter().map(|&word| group.shuffle(b, word, lane)).collect();
            let product = padded(&whole(b, x, &part, method), 2 * words);
            let (low, high) = product.split_at(words);
            let mut layers = Layers {
                even: low.to_vec(),
                odd: b.read_all(&sum),
            };
            for _ in 0..words {
                layers = self.step(b, layers, &nothing, Word::ZERO);
            }
            let (reduced, _) = b.add_limbs(&layers.even, &layers.odd, None);
            let (next, _) = b.add_limbs(&reduced, high, None);
            b.write_all(&sum, &next);
        });
        let sum = b.read_all(&sum);
        self.finish(b, &sum)
    }

    /// The residue of the number of which each lane holds L + 1 words. It is below twice the modulus.
    fn finish(&self, b: &mut Builder, sum: &[Word]) -> Vec<Word> {
        let total = self.modulus.settle(b, sum);
        reduce_once(b, total, &self.modulus).words
    }

    /// `(layers + row x word + a multiple of the modulus) / 2^32`
    fn step(&self, b: &mut Builder, layers: Layers, row: &Row, word: Word) -> Layers {
        let Layers { mut even, mut odd } = layers;
        let top = self.group.words;

        // Counts of carries stay far below 2^32, so they are added without a carry of their own.
        let count = |b: &mut Builder, count, carry| b.add(count, Word::ZERO, carry).0;
        let (to_even, to_odd) = (row.start % 2, 1 - row.start % 2);
        let layer = &mut even[row.start + to_even..];
        let carry = chain(b, layer, &row.factors[to_even..], word, None);
        odd[top] = count(b, odd[top], carry);

        let lowest = b.wrapping_add(even[0], odd[0]);
        let quotient = b.wrapping_multiply(lowest, self.factor);
        let quotient = self.group.shuffle(b, quotient, Word::ZERO);
        let extra = b.and(word, row.top);
        let carry = chain(b, &mut even, &self.modulus.words, quotient, None);
        let (sum, carry) = b.add(odd[top], extra, carry);
        odd[top] = sum;
        let mut beyond = count(b, self.zero, carry.filter(|_| extra != Word::ZERO));

        let layer = &mut odd[row.start + to_odd..];
        let carry = chain(b, layer, &row.factors[to_odd..], word, None);
        beyond = count(b, beyond, carry);

        let (lowest, carry) = b.add(even[0], odd[0], None);
        let carry = chain(b, &mut odd[1..], &self.modulus.words[1..], quotient, carry);
        beyond = count(b, beyond, carry);

        // The last lane gets the word of the first, which is now 0.
        let received = self.group.shuffle(b, lowest, self.above);
        Layers {
            even: odd[1..].to_vec(),
            odd: [&even[1..], &[received, beyond]].concat(),
        }
    }
}

/// Adds `word` times every other one of `factors` to the pairs of `layer`. Gives the carry out.
fn chain(
    b: &mut Builder,
    layer: &mut [Word],
    factors: &[Word],
    word: Word,
    mut carry: Option<Flag>,
) -> Option<Flag> {
    for (pair, &factor) in layer.chunks_mut(2).zip(factors.iter().step_by(2)) {
        let sum;
        (sum, carry) = b.multiply_add(factor, word, [pair[0], pair[1]], carry);
        pair.copy_from_slice(&sum);
    }
    carry
}
