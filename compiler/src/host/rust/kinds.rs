//! A kind as types of the facade's module `kinds`, which rustc compares and shows in its messages.

use crate::host::kind::{Encoding, Kind, Reduction};
use num_bigint::BigInt;
use num_integer::Integer;

const KINDS: &str = "$crate::kinds";

/// The most decimal digits that an `i128` always holds.
const DIGITS: u32 = 38;

/// The type that stands for the modulus and the tower.
pub fn modulus_type(kind: &Kind) -> String {
    let modulus = kind.modulus.clone().map(BigInt::from);
    let mut name = match (kind.path(), &modulus) {
        (Some(path), _) => format!("{KINDS}::{path}"),
        (None, Some(modulus)) => format!("{KINDS}::Modulus<{}>", number_type(modulus)),
        (None, None) => format!("{KINDS}::NoModulus"),
    };
    // A coefficient such as -1 is shown as it was written.
    let nearest_zero = |coefficient: &BigInt| match &modulus {
        Some(modulus) if coefficient * 2 > *modulus => coefficient - modulus,
        _ => coefficient.clone(),
    };
    for (degree, power) in &kind.tower {
        let coefficients = power.iter().map(|x| number_type(&nearest_zero(x)) + ",");
        let power = String::from_iter(coefficients);
        name = format!("{KINDS}::Adjoin<{name}, {degree}, ({power})>");
    }
    name
}

/// The type that stands for how it is stored, and how far it is reduced.
pub fn form_type(kind: &Kind) -> String {
    let encoding = match kind.encoding {
        Encoding::Unsigned => "Unsigned",
        Encoding::Signed => "Signed",
        Encoding::Plain => "Plain",
        Encoding::Montgomery => "Montgomery",
        Encoding::OtherRadix => "OtherRadix",
    };
    match kind.reduction {
        Reduction::Full => format!("{KINDS}::{encoding}"),
        Reduction::Lazy => format!("{KINDS}::Lazy<{KINDS}::{encoding}>"),
        Reduction::Either => format!("{KINDS}::MaybeLazy<{KINDS}::{encoding}>"),
    }
}

/// An `Int`, or for a long number a tuple of them that has its digits.
fn number_type(number: &BigInt) -> String {
    let radix = BigInt::from(10).pow(DIGITS);
    let mut rest = number.clone();
    let mut groups = Vec::new();
    while rest.magnitude() >= radix.magnitude() {
        let group;
        (rest, group) = rest.div_rem(&radix);
        groups.insert(0, format!("{KINDS}::Int<{group}>"));
    }
    groups.insert(0, format!("{KINDS}::Int<{rest}>"));
    match &groups[..] {
        [only] => only.clone(),
        _ => format!("({})", groups.join(", ")),
    }
}
