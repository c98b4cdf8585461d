//! Makes a type's values in `const fn`s, where its formulas cannot run, since they are asm on a GPU.
//!
//! It is plain code on 64-bit limbs, so the compiler also folds a literal such as the 5 of `x + 5`, and
//! the host's formulas use its product.

/// What a type's values are, for coefficients of up to `N` 64-bit limbs.
pub enum Values<const N: usize> {
    /// Integers that wrap.
    Integers {
        /// Their width.
        bits: usize,
        /// Whether they are in two's complement.
        is_signed: bool,
    },
    /// Residues that are stored as they are.
    Plain {
        /// At least 2.
        modulus: [u64; N],
    },
    /// Residues that are stored times R.
    Montgomery {
        /// It is odd.
        modulus: [u64; N],
        /// -1 / modulus, modulo 2^64.
        negated_inverse: u64,
        /// The stored form of 2^64.
        limb_radix: [u64; N],
        /// The stored form of 2^(64 N).
        whole_radix: [u64; N],
    },
}

/// Why a text is no value.
#[derive(Clone, Copy)]
pub enum Fault {
    /// A number has no digits.
    Empty,
    /// Something is there that is no digit.
    InvalidDigit,
    /// A number does not fit, or is not below the modulus.
    OutOfRange,
}

impl<const N: usize> Values<N> {
    /// The modulus, or no limbs for an integer.
    pub const fn modulus(&self) -> &[u64] {
        match self {
            Self::Integers { .. } => &[],
            Self::Plain { modulus } | Self::Montgomery { modulus, .. } => modulus,
        }
    }

    /// The product of two residues in Montgomery's form, for an R of `N` limbs.
    #[inline(always)]
    pub const fn product(&self, x: &[u64; N], y: &[u64; N]) -> [u64; N] {
        match self {
            Self::Montgomery {
                modulus,
                negated_inverse,
                ..
            } => montgomery_product(x, y, modulus, *negated_inverse),
            _ => panic!("only Montgomery's form has this product"),
        }
    }

    /// The stored coefficients of `value`, which is reduced. An integer's are not yet wrapped.
    #[inline(always)]
    pub const fn embed<const DEGREE: usize>(&self, value: u64) -> [[u64; N]; DEGREE] {
        let mut stored = [[0; N]; DEGREE];
        match self {
            Self::Plain { modulus } if bit_len(modulus) <= 64 => stored[0][0] = value % modulus[0],
            Self::Plain { .. } | Self::Integers { .. } => stored[0][0] = value,
            Self::Montgomery {
                modulus,
                negated_inverse,
                limb_radix,
                ..
            } => stored[0] = montgomery_product(limb_radix, &[value], modulus, *negated_inverse),
        }
        stored
    }

    /// The stored coefficients of a number in decimal or after `0x`, or of a list of them in brackets.
    pub const fn read<const DEGREE: usize>(&self, text: &str) -> Result<[[u64; N]; DEGREE], Fault> {
        let (mut rest, count) = match text.as_bytes() {
            [b'[', inside @ .., b']'] if DEGREE > 1 => (inside, DEGREE),
            number => (number, 1),
        };
        let mut stored = [[0; N]; DEGREE];
        let mut index = 0;
        while index < count {
            let mut number = rest;
            if index + 1 < count {
                let Some(comma) = first_comma(rest) else {
                    return Err(Fault::InvalidDigit);
                };
                number = rest.split_at(comma).0;
                rest = rest.split_at(comma + 1).1;
            }
            if count > 1 {
                number = number.trim_ascii();
            }
            stored[index] = match self.read_number(number) {
                Ok(coefficient) => coefficient,
                Err(fault) => return Err(fault),
            };
            index += 1;
        }
        Ok(stored)
    }

    /// As [`Self::read`], but a fault is a panic, and so in a constant an error of the build.
    #[track_caller]
    pub const fn parse<const DEGREE: usize>(&self, text: &str) -> [[u64; N]; DEGREE] {
        match self.read(text) {
            Ok(stored) => stored,
            Err(Fault::OutOfRange) => panic!("this number is out of the type's range"),
            Err(_) => panic!("this is not a number in decimal, or in hexadecimal after `0x`"),
        }
    }

    /// Whether `text` has a minus sign, and the number after that, which must be in range.
    pub const fn read_magnitude(&self, text: &str) -> Result<(bool, [u64; N]), Fault> {
        match read_signed(text.as_bytes()) {
            Ok((_, magnitude)) if !self.holds(&magnitude, false) => Err(Fault::OutOfRange),
            outcome => outcome,
        }
    }

    const fn read_number(&self, text: &[u8]) -> Result<[u64; N], Fault> {
        let (has_minus, magnitude) = match read_signed(text) {
            Ok(number) => number,
            Err(fault) => return Err(fault),
        };
        let is_negative = has_minus && bit_len(&magnitude) > 0;
        if !self.holds(&magnitude, is_negative) {
            return Err(Fault::OutOfRange);
        }
        let plain = match self {
            _ if !is_negative => magnitude,
            Self::Integers { .. } => subtract(&[0; N], &magnitude).0,
            Self::Plain { modulus } | Self::Montgomery { modulus, .. } => {
                subtract(modulus, &magnitude).0
            }
        };
        Ok(match self {
            Self::Montgomery {
                modulus,
                negated_inverse,
                whole_radix,
                ..
            } => montgomery_product(whole_radix, &plain, modulus, *negated_inverse),
            _ => plain,
        })
    }

    /// Whether the number is in range. A residue may be written as a negative one.
    const fn holds(&self, magnitude: &[u64; N], is_negative: bool) -> bool {
        match *self {
            Self::Integers { bits, is_signed } if is_negative => {
                let mut one = [0; N];
                one[0] = 1;
                is_signed && bit_len(&subtract(magnitude, &one).0) < bits
            }
            Self::Integers { bits, is_signed } => bit_len(magnitude) <= bits - is_signed as usize,
            Self::Plain { ref modulus } | Self::Montgomery { ref modulus, .. } => {
                subtract(magnitude, modulus).1
            }
        }
    }
}

/// Whether `text` has a minus sign, and the number after that.
const fn read_signed<const N: usize>(text: &[u8]) -> Result<(bool, [u64; N]), Fault> {
    let (has_minus, digits) = match text {
        [b'-', digits @ ..] => (true, digits),
        [b'+', digits @ ..] | digits => (false, digits),
    };
    let magnitude = match digits {
        [b'0', b'x', digits @ ..] => read_digits(digits, 16),
        _ => read_digits(digits, 10),
    };
    match magnitude {
        Ok(magnitude) => Ok((has_minus, magnitude)),
        Err(fault) => Err(fault),
    }
}

const fn first_comma(text: &[u8]) -> Option<usize> {
    let mut index = 0;
    while index < text.len() {
        if text[index] == b',' {
            return Some(index);
        }
        index += 1;
    }
    None
}

const fn read_digits<const N: usize>(mut digits: &[u8], radix: u32) -> Result<[u64; N], Fault> {
    if digits.is_empty() {
        return Err(Fault::Empty);
    }
    let mut limbs = [0; N];
    while let [first, rest @ ..] = digits {
        let Some(digit) = (*first as char).to_digit(radix) else {
            return Err(Fault::InvalidDigit);
        };
        let mut carry = digit as u64;
        let mut index = 0;
        while index < N {
            (limbs[index], carry) = multiply_add(limbs[index], radix as u64, carry, 0);
            index += 1;
        }
        if carry != 0 {
            return Err(Fault::OutOfRange);
        }
        digits = rest;
    }
    Ok(limbs)
}

#[inline(always)]
const fn bit_len<const N: usize>(limbs: &[u64; N]) -> usize {
    let mut count = N;
    while count > 1 && limbs[count - 1] == 0 {
        count -= 1;
    }
    64 * count - limbs[count - 1].leading_zeros() as usize
}

/// The wrapped difference, and whether it borrowed.
#[inline(always)]
const fn subtract<const N: usize>(x: &[u64; N], y: &[u64; N]) -> ([u64; N], bool) {
    let mut difference = [0; N];
    let mut borrow = false;
    let mut index = 0;
    while index < N {
        let (partial, first) = x[index].overflowing_sub(y[index]);
        let (limb, second) = partial.overflowing_sub(borrow as u64);
        difference[index] = limb;
        borrow = first | second;
        index += 1;
    }
    (difference, borrow)
}

/// The low and the high limb of `x * y + z + w`.
#[inline(always)]
const fn multiply_add(x: u64, y: u64, z: u64, w: u64) -> (u64, u64) {
    let wide = x as u128 * y as u128 + z as u128 + w as u128;
    (wide as u64, (wide >> 64) as u64)
}

/// `x * y / 2^(64 M)`, fully reduced, for an `x` below the modulus.
///
/// Each row of the product is followed by the multiple of the modulus that clears its lowest limb:
/// Montgomery, "Modular multiplication without trial division", 1985.
#[inline(always)]
const fn montgomery_product<const N: usize, const M: usize>(
    x: &[u64; N],
    y: &[u64; M],
    modulus: &[u64; N],
    negated_inverse: u64,
) -> [u64; N] {
    let mut sum = [0; N];
    let mut top = 0;
    let mut row = 0;
    while row < M {
        let (lowest, mut product_carry) = multiply_add(x[0], y[row], sum[0], 0);
        let quotient = lowest.wrapping_mul(negated_inverse);
        let (_, mut multiple_carry) = multiply_add(modulus[0], quotient, lowest, 0);
        let mut index = 1;
        while index < N {
            let limb;
            (limb, product_carry) = multiply_add(x[index], y[row], sum[index], product_carry);
            (sum[index - 1], multiple_carry) =
                multiply_add(modulus[index], quotient, limb, multiple_carry);
            index += 1;
        }
        (sum[N - 1], top) = multiply_add(top, 1, product_carry, multiple_carry);
        // The sum is below twice the modulus. Saying so spares the code for `top`.
        if modulus[N - 1] >> 63 == 0 {
            top = 0;
        }
        row += 1;
    }
    let (mut reduced, borrowed) = subtract(&sum, modulus);
    let keeps_sum = ((borrowed & (top == 0)) as u64).wrapping_neg();
    let mut index = 0;
    while index < N {
        reduced[index] ^= (reduced[index] ^ sum[index]) & keeps_sum;
        index += 1;
    }
    reduced
}
