//! The table of operations: how each is spelled, what it takes, and what it means.

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{One, Signed, ToPrimitive, Zero};

use crate::{Binary, Tower, Unary, modular};

/// Past every step that the compiler accepts, so a longer left shift leaves the same low bits.
const LONGEST_SHIFT: u64 = 1 << 20;

/// The most bits in a constant that is worked out, or that a spec keeps as an integer.
pub(crate) const MAX_CONSTANT_BITS: u64 = 4096 * 64;

/// What an operation becomes in a spec.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Unary(Unary),
    Binary(Binary),
    /// A comparison and a select.
    Abs,
    /// A shift and a mask.
    Bit,
}

/// What an operation works on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Takes {
    /// Integers or residues, on which it means the same.
    Numbers,
    /// Integers or `bool`s.
    Bits,
    Integers,
    /// Integers that are not negative.
    Naturals,
    /// Residues under any modulus.
    Residues,
    /// Residues under an odd modulus.
    OddResidues,
    /// Residues under a prime.
    PrimeResidues,
}

/// What an operation's meaning may depend on besides its arguments.
#[derive(Default)]
pub(crate) struct Setting {
    /// With the modulus, which is 0 where there are only integers.
    pub tower: Tower,
    /// In N limbs.
    pub bits: usize,
    pub signed: bool,
}

/// A residue's meaning need not be reduced. An operation on one value ignores the second.
type Meaning = fn(&Setting, &BigInt, &BigInt) -> BigInt;

pub(crate) struct Operation {
    pub action: Action,
    /// How a message names it. A method is called by this name too.
    pub name: &'static str,
    pub takes: Takes,
    pub meaning: Meaning,
}

const fn one(op: Unary, name: &'static str, takes: Takes, meaning: Meaning) -> Operation {
    row(Action::Unary(op), name, takes, meaning)
}

const fn two(op: Binary, name: &'static str, takes: Takes, meaning: Meaning) -> Operation {
    row(Action::Binary(op), name, takes, meaning)
}

const fn row(action: Action, name: &'static str, takes: Takes, meaning: Meaning) -> Operation {
    Operation {
        action,
        name,
        takes,
        meaning,
    }
}

/// Every operation, in the order of [`Action::place`].
#[rustfmt::skip]
pub(crate) static OPERATIONS: [Operation; 36] = {
    use {Binary::*, Takes::*, Unary::*};
    [
        two(Add, "`+`", Numbers, |_, x, y| x + y),
        two(Subtract, "`-`", Numbers, |_, x, y| x - y),
        two(Multiply, "`*`", Numbers, |_, x, y| x * y),
        two(Divide, "`/`", Naturals, |_, x, y| x.checked_div(y).unwrap_or_default()),
        two(Remainder, "`%`", Naturals, |_, x, y| if y.is_zero() { x.clone() } else { x % y }),
        two(ShiftLeft, "shifting", Integers, |_, x, y| x << count(y).min(LONGEST_SHIFT)),
        two(ShiftRight, "shifting", Integers, |_, x, y| x >> count(y).min(x.bits())),
        two(And, "a bit operation", Bits, |_, x, y| x & y),
        two(Or, "a bit operation", Bits, |_, x, y| x | y),
        two(Xor, "a bit operation", Bits, |_, x, y| x ^ y),
        two(Equal, "`==`", Numbers, |_, x, y| (x == y).into()),
        two(Less, "comparing by size", Integers, |_, x, y| (x < y).into()),
        two(Min, "`.min()`", Integers, |_, x, y| x.min(y).clone()),
        two(Max, "`.max()`", Integers, |_, x, y| x.max(y).clone()),
        two(Gcd, "`.gcd()`", Naturals, |_, x, y| x.gcd(y)),
        two(WrappingPower, "a power", Integers, |s, x, y| s.wrapping_power(x, y)),
        two(Power, "`.pow()`", Numbers, |s, x, y| s.power(x, y)),
        one(Negate, "`-`", Numbers, |_, x, _| -x),
        one(Not, "`!` on a number", Bits, |_, x, _| !x),
        one(FromBool, "a `bool`", Numbers, |_, x, _| x.clone()),
        one(Wrap, "`let mut`", Numbers, |s, x, _| wrap(x, s.bits, s.signed)),
        one(Rare, "`rare()`", Bits, |_, x, _| x.clone()),
        one(BitLen, "`.bit_len()`", Naturals, |_, x, _| x.bits().into()),
        one(CountOnes, "`.count_ones()`", Naturals, |_, x, _| x.magnitude().count_ones().into()),
        one(TrailingZeros, "`.trailing_zeros()`", Naturals, |_, x, _| x.trailing_zeros().unwrap_or(0).into()),
        one(Isqrt, "`.isqrt()`", Naturals, |_, x, _| x.magnitude().sqrt().into()),
        one(Residue, "`residue()`", Residues, |_, x, _| x.clone()),
        one(Unary::Integer, "`integer()`", Residues, |_, x, _| x.clone()),
        one(Half, "`.half()`", OddResidues, |s, x, _| (x + s.modulus() * u32::from(x.is_odd())) >> 1),
        one(Inverse, "`.inv()`", Residues, |s, x, _| s.inverse(x)),
        one(Sqrt, "`.sqrt()`", PrimeResidues, |s, x, _| modular::sqrt(x.magnitude(), s.modulus().magnitude()).into()),
        one(IsSquare, "`.is_square()`", PrimeResidues, |s, x, _| modular::is_square(x.magnitude(), s.modulus().magnitude()).into()),
        one(ToMontgomery, "`.to_montgomery()`", Residues, |s, x, _| x << s.bits),
        one(FromMontgomery, "`.from_montgomery()`", OddResidues, |s, x, _| x * s.inverse(&(BigInt::one() << s.bits))),
        row(Action::Abs, "`.abs()`", Integers, |_, x, _| x.abs()),
        row(Action::Bit, "`.bit()`", Integers, |_, x, y| x.bit(count(y)).into()),
    ]
};

const _: () = {
    let mut place = 0;
    while place < OPERATIONS.len() {
        assert!(OPERATIONS[place].action.place() == place);
        place += 1;
    }
};

impl Action {
    const fn place(self) -> usize {
        match self {
            Self::Binary(op) => op as usize,
            Self::Unary(op) => Binary::Power as usize + 1 + op as usize,
            Self::Abs => Self::Unary(Unary::FromMontgomery).place() + 1,
            Self::Bit => Self::Abs.place() + 1,
        }
    }

    pub fn operation(self) -> &'static Operation {
        &OPERATIONS[self.place()]
    }

    pub fn gives_bool(self) -> bool {
        matches!(
            self,
            Self::Binary(Binary::Equal | Binary::Less) | Self::Unary(Unary::IsSquare) | Self::Bit
        )
    }

    pub fn is_commutative(self) -> bool {
        use Binary::*;
        matches!(
            self,
            Self::Binary(Add | Multiply | And | Or | Xor | Equal | Min | Max | Gcd)
        )
    }

    /// Its value on constant integers or `bool`s, unless that needs N or a modulus, is huge, or is
    /// for the compiler to refuse.
    pub fn fold(self, x: &BigInt, y: &BigInt, gives_bool: bool) -> Option<BigInt> {
        let Operation { takes, meaning, .. } = self.operation();
        let bits = match self {
            _ if takes.needs_modulus() => return None,
            _ if *takes == Takes::Naturals && (x.is_negative() || y.is_negative()) => return None,
            Self::Unary(Unary::Wrap) | Self::Binary(Binary::WrappingPower) => return None,
            Self::Binary(Binary::ShiftRight) | Self::Bit if y.is_negative() => return None,
            Self::Binary(Binary::ShiftLeft) => x.bits() + u64::from(y.to_u32()?),
            Self::Binary(Binary::Power) => x.bits() * u64::from(y.to_u32()?),
            Self::Binary(Binary::Multiply) => x.bits() + y.bits(),
            _ => 0,
        };
        let value = (bits <= MAX_CONSTANT_BITS).then(|| meaning(&Setting::default(), x, y))?;
        Some(if gives_bool {
            value.is_odd().into()
        } else {
            value
        })
    }
}

impl Operation {
    /// What follows the `.`, if it is a method.
    pub fn method(&self) -> Option<&'static str> {
        self.name.strip_prefix("`.")?.strip_suffix("()`")
    }
}

impl Takes {
    pub fn needs_modulus(self) -> bool {
        matches!(
            self,
            Self::Residues | Self::OddResidues | Self::PrimeResidues
        )
    }
}

impl Setting {
    pub fn modulus(&self) -> &BigInt {
        &self.tower.modulus
    }

    pub fn on_scalars(&self, action: Action, x: &BigInt, y: &BigInt) -> BigInt {
        (action.operation().meaning)(self, x, y)
    }

    /// The meaning of `action` on coefficients. An exponent, and what `==` gives, are one number.
    pub fn on_members(&self, action: Action, x: &[BigInt], y: &[BigInt]) -> Vec<BigInt> {
        let tower = &self.tower;
        match action {
            Action::Binary(Binary::Multiply) => tower.multiply(x, y),
            Action::Binary(Binary::Power) => tower.power(x, &y[0]),
            Action::Binary(Binary::Equal) => vec![(tower.reduced(x) == tower.reduced(y)).into()],
            Action::Unary(Unary::Inverse) => tower.inverse(x),
            _ => {
                let pairs = tower.reduced(x).into_iter().zip(tower.reduced(y));
                let each = pairs.map(|(x, y)| self.on_scalars(action, &x, &y));
                tower.reduced(&Vec::from_iter(each))
            }
        }
    }

    fn inverse(&self, x: &BigInt) -> BigInt {
        let inverse = (x % self.modulus()).modinv(self.modulus());
        inverse.unwrap_or_default()
    }

    fn wrapping_power(&self, x: &BigInt, exponent: &BigInt) -> BigInt {
        let low = x.modpow(&exponent.abs(), &(BigInt::one() << self.bits));
        wrap(&low, self.bits, self.signed)
    }

    fn power(&self, x: &BigInt, exponent: &BigInt) -> BigInt {
        if self.modulus().is_zero() {
            x.pow(exponent.to_u32().unwrap_or(0))
        } else {
            x.modpow(&exponent.abs(), self.modulus())
        }
    }
}

/// `x` to the power of `exponent`, by squaring and multiplying from its top bit down. It is `None`
/// for the power 0.
pub fn square_and_multiply<T: Clone>(
    x: &T,
    exponent: &BigUint,
    mut multiply: impl FnMut(&T, &T) -> T,
) -> Option<T> {
    let top = exponent.bits().checked_sub(1)?;
    let mut power = x.clone();
    for bit in (0..top).rev() {
        power = multiply(&power, &power);
        if exponent.bit(bit) {
            power = multiply(&power, x);
        }
    }
    Some(power)
}

/// Whether `x` and its sign fit in [`MAX_CONSTANT_BITS`].
pub(crate) fn fits(x: &BigInt) -> bool {
    x.bits() + u64::from(x.is_negative()) <= MAX_CONSTANT_BITS
}

fn count(x: &BigInt) -> u64 {
    x.to_u64().unwrap_or(u64::MAX)
}

/// The low `bits` bits of `x`, as two's complement if `signed`.
pub(crate) fn wrap(x: &BigInt, bits: usize, signed: bool) -> BigInt {
    let radix = BigInt::one() << bits;
    let low = x.mod_floor(&radix);
    if signed && low.bit(bits as u64 - 1) {
        low - radix
    } else {
        low
    }
}
