//! Big integers on the host, which are converted to and from a spec's limbs.

use num_bigint::{BigInt, BigUint};

/// A batch's scalars, where results go.
#[cfg_attr(not(feature = "num-bigint"), allow(dead_code))]
pub enum Numbers<'a> {
    Unsigned(&'a mut [BigUint]),
    Signed(&'a mut [BigInt]),
}

impl Numbers<'_> {
    pub(crate) fn reborrow(&mut self) -> Numbers<'_> {
        match self {
            Self::Unsigned(numbers) => Numbers::Unsigned(numbers),
            Self::Signed(numbers) => Numbers::Signed(numbers),
        }
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Unsigned(numbers) => numbers.len(),
            Self::Signed(numbers) => numbers.len(),
        }
    }

    /// As [`super::Row::encode`].
    pub(crate) fn encode(&self, size: usize) -> Result<Vec<u8>, usize> {
        match self {
            Self::Unsigned(numbers) => encode(numbers, size, unsigned),
            Self::Signed(numbers) => encode(numbers, size, signed),
        }
    }

    /// Sets each number from its `size` bytes.
    pub(crate) fn decode(&mut self, bytes: &[u8], size: usize) {
        for (index, bytes) in bytes.chunks(size).enumerate() {
            match self {
                Self::Unsigned(numbers) => numbers[index] = BigUint::from_bytes_le(bytes),
                Self::Signed(numbers) => numbers[index] = BigInt::from_signed_bytes_le(bytes),
            }
        }
    }
}

/// A number's fewest bytes, and the byte that extends them.
type Digits = (Vec<u8>, u8);

pub(super) fn unsigned(number: &BigUint) -> Digits {
    (number.to_bytes_le(), 0)
}

pub(super) fn signed(number: &BigInt) -> Digits {
    (
        number.to_signed_bytes_le(),
        if *number < BigInt::ZERO { 0xff } else { 0 },
    )
}

pub(super) fn encode<T>(
    numbers: &[T],
    size: usize,
    digits: fn(&T) -> Digits,
) -> Result<Vec<u8>, usize> {
    let mut bytes = Vec::with_capacity(numbers.len() * size);
    for (index, (digits, fill)) in numbers.iter().map(digits).enumerate() {
        if digits.len() > size {
            return Err(index);
        }
        bytes.extend(digits);
        bytes.resize((index + 1) * size, fill);
    }
    Ok(bytes)
}
