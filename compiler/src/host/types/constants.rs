//! The numbers that the libraries need of a type.

use super::Type;
use num_bigint::BigUint;
use num_traits::{One, Zero};

/// A generator is tested against the prime factors of p - 1 below this.
const SMALL_FACTORS: u32 = 1 << 12;

/// One of the greatest order that is a power of two.
pub struct RootOfUnity {
    pub log_order: u64,
    pub stored: BigUint,
}

impl Type<'_> {
    /// What stores the plain value 2^`exponent`, as a coefficient.
    pub fn stored_power_of_two(&self, exponent: usize) -> BigUint {
        self.stored(BigUint::one() << exponent)
    }

    fn stored(&self, plain: BigUint) -> BigUint {
        match self.modulus() {
            Some(modulus) if self.declaration.value.montgomery => (plain << self.width()) % modulus,
            Some(modulus) => plain % modulus,
            None => plain,
        }
    }

    /// The least and the greatest integer, as they are stored.
    pub fn bounds(&self) -> [BigUint; 2] {
        let radix = BigUint::one() << self.width();
        if self.declaration.value.signed {
            [&radix >> 1, (&radix >> 1) - 1u32]
        } else {
            [BigUint::ZERO, radix - 1u32]
        }
    }

    /// -1 / modulus, modulo 2^64, under `montgomery`.
    pub fn negated_inverse(&self) -> Option<u64> {
        let modulus = self
            .modulus()
            .filter(|_| self.declaration.value.montgomery)?;
        let inverse = modulus.modinv(&(BigUint::one() << 64))?;
        Some(u64::try_from(inverse).ok()?.wrapping_neg())
    }

    pub(super) fn find_root_of_unity(&self) -> Option<RootOfUnity> {
        let prime = self.modulus()?;
        // These formulas are refused for any other modulus.
        let is_prime = match self.degree() {
            1 => self.has("sqrt"),
            _ => self.has("inv"),
        };
        if !is_prime {
            return None;
        }
        let order = prime - 1u32;
        let log_order = order.trailing_zeros()?;
        let root = match log_order {
            0 | 1 => order,
            _ => least_generator(prime).modpow(&(order >> log_order), prime),
        };
        Some(RootOfUnity {
            log_order,
            stored: self.stored(root),
        })
    }
}

/// The least number that is no q-th power for any small prime q that divides `prime - 1`.
///
/// Other libraries take their roots from the least generator. This is almost surely the same number,
/// and needs no factoring. Its roots have the right orders in any case, since it is no square.
fn least_generator(prime: &BigUint) -> BigUint {
    let order = prime - 1u32;
    let mut rest = order.clone();
    let mut exponents = Vec::new();
    for factor in 2..SMALL_FACTORS {
        if (&rest % factor).is_zero() {
            exponents.push(&order / factor);
        }
        while (&rest % factor).is_zero() {
            rest /= factor;
        }
    }
    let generates = |candidate: &BigUint| {
        let mut powers = exponents.iter().map(|x| candidate.modpow(x, prime));
        powers.all(|power| !power.is_one())
    };
    let least = (2u32..).map(BigUint::from).find(generates);
    least.expect("a prime has a generator")
}
