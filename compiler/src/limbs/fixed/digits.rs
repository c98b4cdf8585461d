//! A constant factor, split into limbs that need the multiplier and limbs that do not.

use crate::analysis::words_of;
use crate::ir::Word;
use num_bigint::BigInt;
use num_traits::Zero;

/// The term 2^(32 `position` + `bits`), or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Power {
    pub position: usize,
    pub bits: u32,
    pub negative: bool,
}

/// A constant as the sum of some limbs and some signed powers of two.
#[derive(Clone, Debug, Default)]
pub struct Digits {
    /// The limbs to multiply by, with 0 in place of the others.
    pub dense: Vec<Word>,
    pub powers: Vec<Power>,
}

impl Digits {
    /// Recodes `constant` so that limbs of 0, 1, all ones or a power of two cost no product.
    pub fn sparse(constant: &BigInt) -> Self {
        Self::recode(constant, |_| true)
    }

    /// Multiplies by every limb of `constant` but those at which `may_shift` holds.
    pub fn recode(constant: &BigInt, may_shift: impl Fn(usize) -> bool) -> Self {
        let mut digits = Self::default();
        let mut rest = constant.clone();
        while !rest.is_zero() {
            let position = digits.dense.len();
            let limb = words_of(&rest, 2)[0];
            let next = words_of(&rest, 2)[1];
            // A negative constant ends in ones for ever, unless they are taken as -1.
            let shifts = may_shift(position) || rest == BigInt::from(-1);
            let positive = shifts && limb.is_power_of_two();
            // Borrowing from the next limb clears it if it is all ones.
            let negative =
                shifts && limb.wrapping_neg().is_power_of_two() && (!positive || next == u32::MAX);
            let bits = limb.trailing_zeros();
            let is_power = positive || negative;
            digits.powers.extend(is_power.then_some(Power {
                position,
                bits,
                negative,
            }));
            digits.dense.push((limb * u32::from(!is_power)).into());
            rest = (rest >> 32) + u32::from(negative);
        }
        digits
    }

    /// How many limbs need the multiplier.
    pub fn products(&self) -> usize {
        self.dense.iter().filter(|&&x| x != Word::ZERO).count()
    }
}
