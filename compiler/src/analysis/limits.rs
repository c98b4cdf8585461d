//! The widths past which number theory is refused, since its code would take too long to assemble.

use super::{Analysis, Range, words_in};
use carry_chain_syntax::{Binary, Error, Modulus, Op, Unary};

/// The widest modulus of a power, an inverse or a root, in bits.
const WIDEST_MODULUS: usize = 8192;

/// The widest divisor, and argument of `.gcd()` or `.isqrt()`: the product of two such numbers.
const WIDEST_INTEGER: usize = 2 * WIDEST_MODULUS;

/// How many times as wide all of those may be in a type with `lanes`, which share the code's work.
const WITH_LANES: usize = 4;

/// The most words in a square root's table of roots of unity.
pub const LARGEST_ROOT_TABLE: usize = 1 << 16;

/// Refuses the first operation that is too wide. A symbolic length is not held to these, since its code
/// is loops.
pub fn check(analysis: &Analysis) -> Result<(), Error> {
    let spec = analysis.spec;
    let residue_words = match &spec.modulus {
        Some(Modulus::Constant(modulus)) => words_in(modulus),
        _ => analysis.width.known().unwrap_or(0),
    };
    let bits = |id| analysis.own_range(id).map_or(0, Range::magnitude_bits);
    let modulus = |name| (name, "a modulus", 32 * residue_words, WIDEST_MODULUS);
    for node in &spec.nodes {
        let (name, what, width, widest) = match node.op {
            Op::Binary(Binary::Power, ..) => modulus("`.pow()`"),
            Op::Binary(Binary::WrappingPower, ..) => {
                let bits = 32 * spec.words(&spec.limbs).unwrap_or(0);
                (
                    "`.pow()` by a run-time exponent",
                    "numbers",
                    bits,
                    WIDEST_MODULUS,
                )
            }
            Op::Unary(Unary::Inverse, _) => modulus("`.inv()`"),
            Op::Unary(Unary::Sqrt, _) => modulus("`.sqrt()`"),
            Op::Unary(Unary::IsSquare, _) => modulus("`.is_square()`"),
            Op::Unary(Unary::Isqrt, x) => ("`.isqrt()`", "a value", bits(x), WIDEST_INTEGER),
            Op::Binary(Binary::Gcd, x, y) => {
                ("`.gcd()`", "values", bits(x).max(bits(y)), WIDEST_INTEGER)
            }
            Op::Binary(Binary::Divide | Binary::Remainder, _, y)
                if analysis.constant(y).is_none() =>
            {
                ("division", "a run-time divisor", bits(y), WIDEST_INTEGER)
            }
            _ => continue,
        };
        let widest = widest * spec.lanes.map_or(1, |_| WITH_LANES);
        if width > widest {
            let message =
                format!("{name} takes {what} of up to {widest} bits, not {width}; use fewer limbs");
            return Err(Error::new(node.span, message));
        }
        if let (Op::Unary(Unary::Sqrt, _), Some(Modulus::Constant(prime))) =
            (&node.op, &spec.modulus)
        {
            let twos = (prime - 1u32).trailing_zeros().unwrap_or(0) as usize;
            let most = LARGEST_ROOT_TABLE / (4 * residue_words) * 2;
            if twos > most {
                let message = format!(
                    "`.sqrt()` takes a prime p of this width only if p - 1 has up to {most} \
                     factors of two, and it has {twos}"
                );
                return Err(Error::new(node.span, message));
            }
        }
    }
    Ok(())
}
