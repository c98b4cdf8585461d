//! Fractions whose denominator is a power of two.

use super::integer::Integer::{self, Small};
use super::{Poly, Var, clock, operator};
use num_bigint::{BigInt, Sign};
use num_integer::Integer as _;
use std::cmp::Ordering;

/// `odd * 2^exponent`, or 0 with an exponent of 0. A limb's weight is small in this form.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dyadic {
    odd: Integer,
    exponent: i64,
}

impl<T: Into<BigInt>> From<T> for Dyadic {
    fn from(integer: T) -> Self {
        Self::new(integer.into().into(), 0)
    }
}

impl Dyadic {
    fn new(mantissa: Integer, exponent: i64) -> Self {
        clock::tick(1 + mantissa.bits() as u64 / 64);
        match mantissa.trailing_zeros() {
            None => Self::default(),
            Some(0) => Self {
                odd: mantissa,
                exponent,
            },
            Some(zeros) => Self {
                odd: mantissa.shifted(-zeros),
                exponent: exponent + zeros,
            },
        }
    }

    /// 2^exponent
    pub fn power(exponent: i64) -> Self {
        Self {
            odd: Small(1),
            exponent,
        }
    }

    /// 2^bits - 1
    pub fn ones(bits: i64) -> Self {
        Self::power(bits) - Self::power(0)
    }

    pub fn is_zero(&self) -> bool {
        self.odd == Small(0)
    }

    pub fn is_negative(&self) -> bool {
        self.odd.sign() == Sign::Minus
    }

    /// Whether this is an integer times 2^bits.
    pub fn is_multiple_of_power(&self, bits: i64) -> bool {
        self.is_zero() || self.exponent >= bits
    }

    /// The exponent of the lowest bit that is set.
    pub fn trailing_zeros(&self) -> i64 {
        self.exponent
    }

    /// The least k for which the magnitude is below 2^k.
    pub fn bits(&self) -> i64 {
        self.odd.bits() + self.exponent
    }

    /// Times 2^bits.
    pub fn shifted(&self, bits: i64) -> Self {
        Self::new(self.odd.clone(), self.exponent + bits)
    }

    pub fn negated(&self) -> Self {
        Self::new(self.odd.negated(), self.exponent)
    }

    pub fn abs(&self) -> Self {
        if self.is_negative() {
            self.negated()
        } else {
            self.clone()
        }
    }

    /// The reciprocal, if this is a power of two or its negative.
    pub fn inverse(&self) -> Option<Self> {
        let is_unit = self.odd.bits() == 1;
        is_unit.then(|| Self::new(self.odd.clone(), -self.exponent))
    }

    /// `self / divisor`: exact if that is dyadic, and otherwise close.
    pub fn approximate_ratio(&self, divisor: &Self) -> Self {
        let guard = divisor.odd.bits() + 64;
        let mantissa = (&*self.odd.big() << guard) / &*divisor.odd.big();
        Self::new(mantissa.into(), self.exponent - divisor.exponent - guard)
    }

    /// The floor of `self / divisor`, for a positive divisor.
    pub fn floor_of_ratio(&self, divisor: &Self) -> Self {
        let floor = self.shifted(-divisor.exponent).floor();
        match divisor.odd {
            Small(1) => floor,
            ref odd => floor.integer().div_floor(&odd.big()).into(),
        }
    }

    /// The power of two in this, times the greatest odd number that divides it and all of `others`.
    pub fn common_divisor<'a>(&self, mut others: impl Iterator<Item = &'a Self>) -> Self {
        let mut odd = self.odd.clone();
        while let Some(other) = others.next().filter(|_| odd != Small(1)) {
            odd = odd.gcd(&other.odd);
        }
        Self::new(odd, self.exponent)
    }

    /// `self / divisor`, which must be dyadic.
    pub fn exact_ratio(&self, divisor: &Self) -> Self {
        Self::new(
            self.odd.quotient(&divisor.odd),
            self.exponent - divisor.exponent,
        )
    }

    pub fn floor(&self) -> Self {
        match self.exponent {
            0.. => self.clone(),
            _ => Self::new(self.odd.shifted(self.exponent), 0),
        }
    }

    pub fn ceil(&self) -> Self {
        self.negated().floor().negated()
    }

    /// The floor, as an integer.
    pub fn integer(&self) -> BigInt {
        self.odd.shifted(self.exponent).big().into_owned()
    }

    /// The floor of the quotient by 2^bits, and the remainder.
    pub fn divide(&self, bits: i64) -> (Self, Self) {
        let quotient = self.shifted(-bits).floor();
        let remainder = self - quotient.shifted(bits);
        (quotient, remainder)
    }
}

operator!(Add, add, Dyadic, |x, y| {
    let (low, high) = if x.exponent < y.exponent {
        (x, y)
    } else {
        (y, x)
    };
    match (low.is_zero(), high.is_zero()) {
        (true, _) => high.clone(),
        (_, true) => low.clone(),
        _ => Dyadic::new(
            high.odd
                .shifted(high.exponent - low.exponent)
                .plus(&low.odd),
            low.exponent,
        ),
    }
});
operator!(Sub, sub, Dyadic, |x, y| std::ops::Add::add(x, y.negated()));
operator!(Mul, mul, Dyadic, |x, y| Dyadic::new(
    x.odd.times(&y.odd),
    std::ops::Add::add(x.exponent, y.exponent)
));

impl Ord for Dyadic {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_size = match (self.odd.sign(), other.odd.sign()) {
            (Sign::Plus, Sign::Plus) => self.bits().cmp(&other.bits()),
            (Sign::Minus, Sign::Minus) => other.bits().cmp(&self.bits()),
            (own, others) => own.cmp(&others),
        };
        if by_size.is_ne() || self == other {
            return by_size;
        }
        (self - other).odd.sign().cmp(&Sign::NoSign)
    }
}

impl PartialOrd for Dyadic {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// What coefficients may be changed by.
#[derive(Clone, Debug)]
pub enum Modulus {
    /// Integer multiples of 2^k. A polynomial with integer values keeps integer values.
    Power(i64),
    /// Dyadic multiples of an odd number, modulo which 2 is a unit.
    Odd(BigInt),
    /// Multiples of a variable: dyadic ones if it is odd, else integer ones.
    Operand { var: Var, is_odd: bool },
}

impl Modulus {
    /// The odd and the even part of a positive integer. Congruence modulo both is congruence modulo it.
    pub fn factors(modulus: &Dyadic) -> Vec<Self> {
        let odd = (modulus.odd != Small(1)).then(|| Self::Odd(modulus.odd.big().into_owned()));
        let even = (modulus.exponent > 0).then_some(Self::Power(modulus.exponent));
        odd.into_iter().chain(even).collect()
    }

    pub fn value(&self) -> Poly {
        match self {
            Self::Power(bits) => Poly::constant(Dyadic::power(*bits)),
            Self::Odd(odd) => Poly::constant(odd.clone()),
            Self::Operand { var, .. } => Poly::from(*var),
        }
    }

    /// A small value that is congruent to `value`, and is 0 if that is.
    pub fn reduce(&self, value: Dyadic) -> Dyadic {
        match *self {
            Self::Power(bits) if value.is_multiple_of_power(bits) => Dyadic::default(),
            Self::Power(bits) if value.bits() < bits || value.abs() == Dyadic::power(bits - 1) => {
                value
            }
            Self::Power(bits) => {
                let half = Dyadic::power(bits - 1);
                (value + &half).divide(bits).1 - half
            }
            Self::Operand { .. } => value,
            Self::Odd(ref odd) if value.odd.bits() < odd.bits() as i64 => value,
            Self::Odd(ref odd) => Dyadic::new((&*value.odd.big() % odd).into(), value.exponent),
        }
    }

    /// The least residue of `value` modulo `modulus`, which is odd unless `value` is an integer.
    pub fn least_residue(value: &Dyadic, modulus: &BigInt) -> BigInt {
        let two: BigInt = match value.exponent {
            0.. => 2.into(),
            _ => (modulus + 1) / 2,
        };
        (two.modpow(&value.exponent.abs().into(), modulus) * &*value.odd.big()).mod_floor(modulus)
    }
}
