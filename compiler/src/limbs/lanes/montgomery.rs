//! Montgomery's product and square across lanes, by coarsely integrated operand scanning (CIOS: Koç,
//! Acar and Kaliski, 1996).
//!
//! Each step takes one word of a factor from the lane that holds it. Every lane adds that word times
//! its part of the other factor, and the multiple of its part of the modulus that clears the first
//! lane's lowest word. Then each lane hands its lowest word to the lane below. A square needs only half
//! of the first kind of product, as in [`super::product`].
//!
//! Where registers allow, a product takes a whole part of the factor at once, so that Karatsuba's
//! method applies. Its steps then only reduce.

use super::Part;
use super::row::Row;
use crate::ir::{Builder, Flag, Word};
use crate::limbs::fixed::product::{Method, whole};
use crate::limbs::fixed::{padded, shifted_left};
use crate::limbs::{Limbs, Parts, Whole};
use crate::machine::tuned::lanes::WHOLE_PARTS;

/// [`Whole::montgomery`], for a `modulus` of one block.
pub fn of_rows(b: &Builder, modulus: &Row, factor: Word, x: &Row, y: Option<&Row>) -> (Row, Word) {
    let group = b.group();
    let reduction = Reduction::new(b, Part::new(group, modulus.part_of(b)), factor);
    // The steps divide by a whole block, so for a shorter modulus the product is moved up.
    let spare = group.capacity() - modulus.width;
    let sum = match y {
        Some(y) if x == y && spare == 0 => reduction.square(b, &x.part_of(b)),
        Some(y) => reduction.multiply(b, &x.part_of(b), &y.raised(b, spare).part_of(b)),
        None => {
            let raised = x.raised(b, spare);
            reduction.reduce(b, [0, 1].map(|index| raised.block(b, index)))
        }
    };
    let (part, top) = reduction.modulus.settle(b, &sum);
    let total = Row {
        width: group.capacity() + 1,
        blocks: vec![part.words],
        common: vec![top],
    };
    (
        total.window(b, 0, modulus.width),
        total.word_at(b, modulus.width),
    )
}

/// An odd modulus, ready for Montgomery's reduction by R = 2^(32 x the words in a block).
///
/// Its results are below twice the modulus. Each lane holds L + 1 words of them.
struct Reduction {
    modulus: Part,
    /// -1 / modulus, modulo 2^32.
    factor: Word,
    /// The next lane up, or the first lane for the last.
    above: Word,
    /// A 0 that ptxas cannot see through. It adds two carries to a register at once, but spends an
    /// instruction on turning the first into a word if the count starts from a literal.
    zero: Word,
}

/// What one step multiplies its word by.
struct Factors {
    /// They end at position L.
    words: Vec<Word>,
    /// A mask that says whether there is a further factor of 1 there.
    has_top: Word,
}

impl Factors {
    fn of(words: Vec<Word>) -> Self {
        let has_top = Word::ZERO;
        Self { words, has_top }
    }
}

impl Reduction {
    fn new(b: &Builder, modulus: Part, factor: Word) -> Self {
        let index = modulus.group.index;
        Self {
            zero: b.and(b.wrapping_multiply_add(index, index, index), Word::ONE),
            modulus,
            factor,
            above: b.wrapping_add(index, Word::ONE),
        }
    }

    /// `x y / R`
    fn multiply(&self, b: &Builder, x: &[Word], y: &[Word]) -> Vec<Word> {
        b.step("multiply and reduce across lanes");
        match WHOLE_PARTS.contains(&x.len()) {
            true => self.by_parts(b, x, y),
            false => self.accumulate(b, &[], y, |_| Factors::of(x.to_vec())),
        }
    }

    /// `x x / R`
    fn square(&self, b: &Builder, x: &[Word]) -> Vec<Word> {
        b.step("square and reduce across lanes");
        let doubled = shifted_left(b, x, 1);
        let has_top = b.sign_mask(x[x.len() - 1]);
        let factors = |at: usize| match &doubled[at + 1..x.len()] {
            [] => Factors::of(vec![x[at]]),
            [next, rest @ ..] => {
                // The bit that came up from this word is no part of the words above it.
                let words = [&[x[at], b.and(*next, (!1).into())], rest].concat();
                Factors { words, has_top }
            }
        };
        self.accumulate(b, &[], x, factors)
    }

    /// `high:low / R`
    fn reduce(&self, b: &Builder, [low, high]: [Vec<Word>; 2]) -> Vec<Word> {
        b.step("reduce across lanes");
        let zeros = low.zeroed();
        let reduced = self.accumulate(b, &low, &zeros, |_| Factors::of(zeros.clone()));
        b.add_limbs(&reduced, &high, None).0
    }

    /// From the sum `start`, a step for each word of `y`, with the `factors` for that word's place in
    /// its part.
    fn accumulate(
        &self,
        b: &Builder,
        start: &[Word],
        y: &[Word],
        factors: impl Fn(usize) -> Factors,
    ) -> Vec<Word> {
        let group = self.modulus.group;
        let start = padded(start, 2 * y.len() + 1);
        let layers = group.for_each_lane(b, start, |lane, layers| {
            (0..y.len()).fold(layers, |layers, at| {
                self.step(b, layers, group.shuffle(b, y[at], lane), &factors(at))
            })
        });
        b.add_limbs(&layers[..y.len()], &layers[y.len()..], None).0
    }

    /// A pass for each part of `y`, which adds its whole product with `x` and then reduces.
    fn by_parts(&self, b: &Builder, x: &[Word], y: &[Word]) -> Vec<Word> {
        let group = self.modulus.group;
        let words = x.len();
        let method = Method {
            karatsuba: 1,
            ..Method::default()
        };
        let nothing = Factors::of(padded(&[], words));
        padded(&[], words + 1).iterate(b, (group.lanes as usize).into(), |lane, sum| {
            let product = whole(b, x, &group.shuffle_all(b, y, lane), method);
            let layers = [&product[..words], &sum].concat();
            let layers = (0..words).fold(layers, |all, _| self.step(b, all, Word::ZERO, &nothing));
            let (reduced, _) = b.add_limbs(&layers[..words], &layers[words..], None);
            b.add_limbs(&reduced, &product[words..], None).0
        })
    }

    /// `(layers + row x word + a multiple of the modulus) / 2^32`
    ///
    /// A lane's share of the running sum is in two layers that are added only at the end, since
    /// ptxas fuses the halves of a product only into an aligned pair of registers. The first has L
    /// words, whose pairs start at even positions. The second has a word more, which counts carries.
    fn step(&self, b: &Builder, mut layers: Vec<Word>, word: Word, row: &Factors) -> Vec<Word> {
        let Part { group, words } = &self.modulus;
        let top = words.len();
        let start = top - row.words.len();
        let (even, odd) = layers.split_at_mut(top);

        // Counts of carries stay far below 2^32, so they are added without a carry of their own.
        let count = |count, carry| b.add(count, Word::ZERO, carry).0;
        let add_row = |layer: &mut [Word], skipped| {
            let pairs = &mut layer[start + skipped..];
            chain(b, pairs, &row.words[skipped..], word, None)
        };
        odd[top] = count(odd[top], add_row(even, start % 2));

        let quotient = b.wrapping_multiply(b.wrapping_add(even[0], odd[0]), self.factor);
        let quotient = group.shuffle(b, quotient, Word::ZERO);
        let extra = b.and(word, row.has_top);
        let (sum, carry) = b.add(odd[top], extra, chain(b, even, words, quotient, None));
        odd[top] = sum;
        let beyond = count(self.zero, carry.filter(|_| extra != Word::ZERO));
        let beyond = count(beyond, add_row(odd, 1 - start % 2));

        let (lowest, carry) = b.add(even[0], odd[0], None);
        let carry = chain(b, &mut odd[1..], &words[1..], quotient, carry);
        let beyond = count(beyond, carry);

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
