//! Prints a value, and words the faults of reading one.

use ::core::fmt;
use ::core::num::ParseIntError;

use super::constant::Fault;
use super::formulas::Formulas;
use super::integer::is_negative;
use super::limbs::{Array, Limb};
use super::number::Number;

/// Writes the plain value, or an extension's coefficients in brackets. `room` holds any one's digits.
pub fn write<T: Number>(
    value: T,
    radix: u32,
    room: &mut [u8],
    formatter: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let is_negative = is_negative(value);
    let mut limbs = if is_negative { -value } else { value }.to_limbs();
    if T::Formulas::DEGREE == 1 {
        return write_number(is_negative, limbs.flat_mut(), radix, room, formatter);
    }
    let length = limbs.flat().len() / T::Formulas::DEGREE;
    for (index, coefficient) in limbs.flat_mut().chunks_mut(length).enumerate() {
        formatter.write_str(if index == 0 { "[" } else { ", " })?;
        write_number(false, coefficient, radix, room, formatter)?;
    }
    formatter.write_str("]")
}

/// Writes the number with this sign and `magnitude`, which becomes 0.
pub fn write_number<L: Limb>(
    is_negative: bool,
    magnitude: &mut [L],
    radix: u32,
    room: &mut [u8],
    formatter: &mut fmt::Formatter<'_>,
) -> fmt::Result {
    let prefix = if radix == 16 { "0x" } else { "" };
    formatter.pad_integral(!is_negative, prefix, digits(magnitude, radix, room))
}

/// The digits of `limbs`, which become 0, at the end of `room`.
fn digits<'a, L: Limb>(limbs: &mut [L], radix: u32, room: &'a mut [u8]) -> &'a str {
    let mut start = room.len();
    loop {
        let mut remainder = 0;
        for limb in limbs.iter_mut().rev() {
            let whole: u64 = (*limb).into();
            let mut quotient = 0;
            for shift in (0..L::BITS).step_by(32).rev() {
                let dividend = remainder << 32 | u64::from((whole >> shift) as u32);
                quotient |= (dividend / u64::from(radix)) << shift;
                remainder = dividend % u64::from(radix);
            }
            *limb = L::wrapping_from(quotient);
        }
        start -= 1;
        room[start] = b"0123456789abcdef"[remainder as usize];
        if limbs.iter().all(|&limb| limb == L::ZERO) {
            return ::core::str::from_utf8(&room[start..]).unwrap_or_default();
        }
    }
}

/// The standard error of the same kind. The only way to make one is to fail to parse something.
pub fn error(fault: Fault) -> ParseIntError {
    let example = match fault {
        Fault::Empty => "",
        Fault::InvalidDigit => "?",
        Fault::OutOfRange => "256",
    };
    example.parse::<u8>().unwrap_err()
}
