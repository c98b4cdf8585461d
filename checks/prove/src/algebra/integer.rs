//! Integers of any size. Nearly all that a proof meets fit in 128 bits, and need no allocation.

use num_bigint::{BigInt, Sign};
use num_integer::Integer as _;
use num_traits::ToPrimitive;
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Integer {
    Small(i128),
    /// It does not fit in the other, so that each value has one form.
    Large(BigInt),
}

use Integer::{Large, Small};

impl Default for Integer {
    fn default() -> Self {
        Small(0)
    }
}

impl From<BigInt> for Integer {
    fn from(value: BigInt) -> Self {
        value.to_i128().map_or(Large(value), Small)
    }
}

impl Integer {
    pub fn big(&self) -> Cow<'_, BigInt> {
        match self {
            Small(value) => Cow::Owned((*value).into()),
            Large(value) => Cow::Borrowed(value),
        }
    }

    pub fn sign(&self) -> Sign {
        match self {
            Small(0) => Sign::NoSign,
            Small(1..) => Sign::Plus,
            Small(_) => Sign::Minus,
            Large(value) => value.sign(),
        }
    }

    /// Of the magnitude.
    pub fn bits(&self) -> i64 {
        match self {
            Small(value) => (128 - value.unsigned_abs().leading_zeros()).into(),
            Large(value) => value.bits() as i64,
        }
    }

    /// 0 has none.
    pub fn trailing_zeros(&self) -> Option<i64> {
        match self {
            Small(value) => (*value != 0).then(|| value.trailing_zeros().into()),
            Large(value) => value.trailing_zeros().map(|zeros| zeros as i64),
        }
    }

    /// The floor of this times 2^bits.
    pub fn shifted(&self, bits: i64) -> Self {
        match (self, bits) {
            (Small(value), ..=0) => Small(value >> (-bits).min(127)),
            (Small(value), _) if self.bits() + bits < 128 => Small(value << bits),
            (_, ..=0) => (&*self.big() >> -bits).into(),
            _ => (&*self.big() << bits).into(),
        }
    }

    pub fn negated(&self) -> Self {
        self.times(&Small(-1))
    }

    pub fn plus(self, other: &Self) -> Self {
        match (self, other) {
            (Small(x), &Small(y)) => x
                .checked_add(y)
                .map_or_else(|| Large(BigInt::from(x) + y), Small),
            (Small(x), Large(y)) => (y + x).into(),
            (Large(x), &Small(y)) => (x + y).into(),
            (Large(x), Large(y)) => (x + y).into(),
        }
    }

    pub fn gcd(&self, other: &Self) -> Self {
        match (self, other) {
            (Small(x), Small(y))
                if let Ok(gcd) = x.unsigned_abs().gcd(&y.unsigned_abs()).try_into() =>
            {
                Small(gcd)
            }
            // One division first, since the binary method is slow on numbers of unlike size.
            _ if self.bits() < other.bits() && self.bits() > 0 => {
                self.gcd(&(&*other.big() % &*self.big()).into())
            }
            _ => self.big().gcd(&other.big()).into(),
        }
    }

    /// Rounded towards 0.
    pub fn quotient(&self, divisor: &Self) -> Self {
        match (self, divisor) {
            (_, Small(1)) => self.clone(),
            (Small(x), Small(y)) if let Some(quotient) = x.checked_div(*y) => Small(quotient),
            _ => (&*self.big() / &*divisor.big()).into(),
        }
    }

    pub fn times(&self, other: &Self) -> Self {
        match (self, other) {
            (&Small(x), &Small(y)) => x
                .checked_mul(y)
                .map_or_else(|| Large(BigInt::from(x) * y), Small),
            (Small(1), large) | (large, Small(1)) => large.clone(),
            (&Small(x), Large(y)) | (Large(y), &Small(x)) => (y * x).into(),
            (Large(x), Large(y)) => Large(x * y),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_agree_with_big_integers() {
        let near = |bits: u32| [-1, 0, 1].map(|offset| (BigInt::from(1) << bits) + offset);
        let magnitudes = [0, 1, 63, 64, 126, 127, 128, 200]
            .into_iter()
            .flat_map(near);
        let values = Vec::from_iter(magnitudes.flat_map(|value: BigInt| [-&value, value]));
        for x in &values {
            let own = Integer::from(x.clone());
            assert_eq!((own.sign(), own.bits()), (x.sign(), x.bits() as i64));
            assert_eq!(
                own.trailing_zeros(),
                x.trailing_zeros().map(|zeros| zeros as i64)
            );
            assert_eq!(own.negated(), (-x).into());
            for bits in [0, 1, 63, 64, 126, 127, 128, 300] {
                assert_eq!(own.shifted(bits), (x << bits).into());
                assert_eq!(own.shifted(-bits), (x >> bits).into());
            }
            for y in &values {
                assert_eq!(own.clone().plus(&y.clone().into()), (x + y).into());
                assert_eq!(own.times(&y.clone().into()), (x * y).into());
                assert_eq!(own.gcd(&y.clone().into()), x.gcd(y).into());
                if y.bits() > 0 {
                    assert_eq!(own.quotient(&y.clone().into()), (x / y).into());
                }
            }
        }
    }
}
