//! What the operations mean on exact integers.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};

use crate::{Binary, Unary};

/// Past every step that the compiler accepts, so a longer left shift leaves the same low bits.
const LONGEST_SHIFT: u64 = 1 << 20;

/// The widest constant that the parser works out.
const MAX_FOLDED_BITS: u64 = 4096 * 64;

/// `op` of `x`, unless it is an operation on residues or needs N.
pub(crate) fn unary(op: Unary, x: &BigInt) -> Option<BigInt> {
    Some(match op {
        Unary::Negate => -x,
        Unary::Not => !x,
        Unary::FromBool => x.clone(),
        Unary::BitLen => x.bits().into(),
        Unary::CountOnes => x.magnitude().count_ones().into(),
        Unary::TrailingZeros => x.trailing_zeros().unwrap_or(0).into(),
        Unary::Isqrt => x.magnitude().sqrt().into(),
        _ => return None,
    })
}

/// `op` of `x` and `y`.
pub(crate) fn binary(op: Binary, x: &BigInt, y: &BigInt) -> BigInt {
    let count = || y.to_u64().unwrap_or(u64::MAX);
    match op {
        Binary::Add => x + y,
        Binary::Subtract => x - y,
        Binary::Multiply => x * y,
        Binary::Divide if y.is_zero() => BigInt::ZERO,
        Binary::Divide => x.div_floor(y),
        Binary::Remainder if y.is_zero() => x.clone(),
        Binary::Remainder => x.mod_floor(y),
        Binary::ShiftLeft => x << count().min(LONGEST_SHIFT),
        Binary::ShiftRight => x >> count().min(x.bits()),
        Binary::And => x & y,
        Binary::Or => x | y,
        Binary::Xor => x ^ y,
        Binary::Equal => (x == y).into(),
        Binary::Less => (x < y).into(),
        Binary::Min => x.min(y).clone(),
        Binary::Max => x.max(y).clone(),
        Binary::Gcd => x.gcd(y),
        Binary::Power => x.pow(y.to_u32().unwrap_or(0)),
    }
}

/// [`unary`] for constants, unless the compiler must refuse it.
pub(crate) fn fold_unary(op: Unary, x: &BigInt) -> Option<BigInt> {
    let takes_negatives = matches!(op, Unary::Negate | Unary::Not);
    unary(op, x).filter(|_| takes_negatives || !x.is_negative())
}

/// [`binary`] for constants, unless the compiler must refuse it or the value is huge.
pub(crate) fn fold_binary(op: Binary, x: &BigInt, y: &BigInt) -> Option<BigInt> {
    let bits = match op {
        Binary::Divide | Binary::Remainder | Binary::Gcd if x.is_negative() || y.is_negative() => {
            return None;
        }
        Binary::ShiftRight if y.is_negative() => return None,
        Binary::ShiftLeft => x.bits() + u64::from(y.to_u32()?),
        Binary::Power => x.bits() * u64::from(y.to_u32()?),
        Binary::Multiply => x.bits() + y.bits(),
        _ => 0,
    };
    (bits <= MAX_FOLDED_BITS).then(|| binary(op, x, y))
}
