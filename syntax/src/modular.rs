//! Primes and square roots, for checking moduli and for the reference.

use num_bigint::BigUint;
use num_traits::{One, Zero};

/// The Baillie-PSW test, which no composite is known to pass.
pub fn is_prime(n: &BigUint) -> bool {
    match (2..64u32).find(|&factor| (n % factor).is_zero()) {
        Some(factor) => *n == factor.into(),
        None => !n.is_one() && passes_miller_rabin(n) && n.sqrt().pow(2) != *n && passes_lucas(n),
    }
}

/// `n` as an odd number and the exponent of a power of two.
fn odd_part(n: &BigUint) -> (BigUint, u64) {
    let twos = n.trailing_zeros().unwrap_or(0);
    (n >> twos, twos)
}

fn passes_miller_rabin(n: &BigUint) -> bool {
    let minus_one = n - 1u32;
    let (odd, twos) = odd_part(&minus_one);
    let x = BigUint::from(2u32).modpow(&odd, n);
    let squares = std::iter::successors(Some(x.clone()), |x| Some(x * x % n));
    x.is_one() || squares.take(twos as usize).any(|x| x == minus_one)
}

/// The extra strong Lucas test, with Q = 1. `n` is odd and not a square.
fn passes_lucas(n: &BigUint) -> bool {
    let has_no_root = |p: &u64| jacobi((p * p - 4).into(), n.clone()) == -1;
    let p = BigUint::from((3..u64::MAX).find(has_no_root).expect("n is not a square"));
    let two = BigUint::from(2u32);
    let (odd, twos) = odd_part(&(n + 1u32));
    let double = |v: &BigUint| (v * v + n - 2u32) % n;
    let mut v = two.clone();
    let mut next = p.clone();
    for bit in (0..odd.bits()).rev() {
        let between = (&v * &next + n - &p) % n;
        (v, next) = if odd.bit(bit) {
            (between, double(&next))
        } else {
            (double(&v), between)
        };
    }
    // D U(k) = 2 V(k + 1) - P V(k)
    let u_is_zero = &next * 2u32 % n == &p * &v % n;
    let doubles = std::iter::successors(Some(v.clone()), |v| Some(double(v)));
    (u_is_zero && (v == two || v == n - 2u32))
        || doubles.take(twos as usize - 1).any(|v| v.is_zero())
}

/// The Jacobi symbol of `a` over the odd number `n`.
fn jacobi(mut a: BigUint, mut n: BigUint) -> i32 {
    let mut sign = 1;
    loop {
        let (odd, twos) = odd_part(&(a % &n));
        if odd.is_zero() {
            return if n.is_one() { sign } else { 0 };
        }
        if (twos % 2 == 1 && n.bit(1) != n.bit(2)) != (odd.bit(1) && n.bit(1)) {
            sign = -sign;
        }
        (a, n) = (n, odd);
    }
}

/// Euler's criterion, and true for 0.
pub fn is_square(x: &BigUint, modulus: &BigUint) -> bool {
    x.is_zero() || x.modpow(&((modulus - 1u32) >> 1), modulus).is_one()
}

/// The smaller square root of `x` modulo `prime`, by Tonelli and Shanks, or 0 if there is none.
pub fn sqrt(x: &BigUint, prime: &BigUint) -> BigUint {
    if x.is_one() {
        return BigUint::one();
    }
    if x.is_zero() || !is_square(x, prime) {
        return BigUint::ZERO;
    }
    let (odd, twos) = odd_part(&(prime - 1u32));
    let non_square = (2..u32::MAX)
        .map(BigUint::from)
        .find(|z| !is_square(z, prime));
    let mut unity = non_square
        .expect("half of all residues")
        .modpow(&odd, prime);
    // root^2 = x * error, and each step halves the most that the order of `error` can be.
    let mut root = x.modpow(&((&odd + 1u32) >> 1), prime);
    let mut error = x.modpow(&odd, prime);
    for step in (0..twos - 1).rev() {
        let square = &unity * &unity % prime;
        if !error.modpow(&(BigUint::one() << step), prime).is_one() {
            (root, error) = (root * &unity % prime, error * &square % prime);
        }
        unity = square;
    }
    (prime - &root).min(root)
}
