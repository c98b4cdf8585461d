//! What depends on the modulus alone. All of it is emitted, and what goes unused is dead code.

use crate::analysis::{Width, power_of_two};
use crate::ir::{Builder, Word};
use crate::limbs::Parts;
use crate::limbs::bits::is_one;
use crate::limbs::fixed::{constant_of, constant_words};
use crate::limbs::modular::negated_inverse;
use crate::limbs::symbolic::prepared;
use crate::theory::division::Divisor;
use num_bigint::BigInt;

/// The parts of a prepared value, as [`prepared`] describes them, and a divisor.
pub struct Setup<L> {
    pub modulus: L,
    pub one: L,
    pub r_squared: L,
    pub reciprocal: L,
    pub factor: Word,
    pub shift: Word,
    pub divisor: Divisor<L>,
    /// 1, or 0 if that is the modulus.
    pub plain_one: L,
    /// Whether its numbers are operands, and so cost nothing.
    pub is_prepared: bool,
}

impl<L: Parts> Setup<L> {
    /// The set-up for `modulus`. For a constant it emits nothing.
    pub fn new(b: &Builder, modulus: L) -> Self {
        let divisor = Divisor::new(b, &modulus, 1);
        let width = modulus.width();
        let plain_one = plain_one(b, &modulus);
        let [one, r_squared, reciprocal] = match modulus.known().as_deref().and_then(constant_of) {
            Some(modulus) => {
                let count = width.at(0);
                let shifted: BigInt = &modulus << b.max(divisor.shift());
                let radix = power_of_two(32 * count);
                let square = power_of_two(64 * count);
                [radix % &modulus, &square % &modulus, (square - 1) / shifted]
                    .map(|value| constant_words(&value, count).into())
            }
            None => {
                let start = plain_one.shifted_up(b, divisor.shift(), &width);
                let (_, one) = divisor.bring_down(b, &start, &modulus.zeroed());
                let (_, r_squared) = divisor.bring_down(b, &one, &modulus.zeroed());
                let [one, r_squared] = [one, r_squared].map(|x| divisor.unshift(b, &x));
                [one, r_squared, divisor.long_reciprocal(b)]
            }
        };
        Self {
            factor: negated_inverse(b, modulus.lowest(b)),
            modulus,
            one,
            r_squared,
            reciprocal,
            shift: divisor.shift(),
            divisor,
            plain_one,
            is_prepared: false,
        }
    }

    /// The set-up that [`Self::words`] gave, for a modulus of `width`.
    pub fn prepared(b: &Builder, words: &L, width: &Width) -> Self {
        use prepared::{MODULUS, ONE, R_SQUARED, RECIPROCAL};
        let places = [MODULUS, ONE, R_SQUARED, RECIPROCAL];
        let [modulus, one, r_squared, reciprocal] =
            places.map(|place| words.part(b, width.index() * place, width));
        let [factor, shift] = [prepared::FACTOR, prepared::SHIFT]
            .map(|place| words.word(b, width.index() * prepared::NUMBERS + place));
        let divisor = match width.known() {
            Some(count) => {
                b.narrow(shift, 32 * count as u32 - 1);
                b.step("shift the modulus up, and find the reciprocal of its top");
                Divisor::with_leading_zeros(b, &modulus, shift)
            }
            None => Divisor::new(b, &modulus, 1),
        };
        Self {
            one,
            r_squared,
            reciprocal,
            factor,
            shift,
            divisor,
            plain_one: plain_one(b, &modulus),
            is_prepared: true,
            modulus,
        }
    }

    /// The result of `prepare`.
    pub fn words(&self, b: &Builder) -> L {
        let mut numbers = [&self.modulus; prepared::NUMBERS];
        numbers[prepared::ONE] = &self.one;
        numbers[prepared::R_SQUARED] = &self.r_squared;
        numbers[prepared::RECIPROCAL] = &self.reciprocal;
        let mut singles = vec![Word::ZERO; prepared::WORDS];
        singles[prepared::FACTOR] = self.factor;
        singles[prepared::SHIFT] = self.shift;
        (numbers.iter()).rfold(singles.into(), |above, x| x.followed_by(b, &above))
    }
}

fn plain_one<L: Parts>(b: &Builder, modulus: &L) -> L {
    vec![b.select(is_one(b, modulus), Word::ZERO, Word::ONE)].into()
}
