//! One suite of laws for every declared type, through the traits alone, against num-bigint.
#![allow(clippy::eq_op, clippy::from_iter_instead_of_collect)]

mod field;
mod integer;

use std::hash::{BuildHasher, RandomState};

use carry_chain::Number;
use carry_chain_testkit::Random;
use num_bigint::{BigInt, BigUint};

/// How many random values each law is tried on.
const ROUNDS: usize = 24;

/// The plain value of each coefficient, by way of its text.
fn plain<T: Number>(value: T) -> Vec<BigInt> {
    let text = value.to_string();
    let numbers = text.trim_matches(['[', ']']).split(", ");
    numbers.map(|number| number.parse().unwrap()).collect()
}

/// The bytes of a value of any type that is only bytes or limbs.
fn bytes_of(array: impl std::fmt::Debug, width: usize) -> Vec<u8> {
    let text = format!("{array:?}").replace(['[', ']'], "");
    let bytes = |limb: &str| limb.parse::<u64>().unwrap().to_le_bytes()[..width].to_vec();
    text.split(", ").flat_map(bytes).collect()
}

/// By squaring and multiplying, which shares nothing with `pow`.
fn slow_power<T: Number>(base: T, exponent: &BigUint) -> T {
    let step = |power: T, bit| {
        if exponent.bit(bit) {
            power * power * base
        } else {
            power * power
        }
    };
    (0..exponent.bits()).rev().fold(T::ONE, step)
}

/// What holds in any commutative ring.
#[allow(clippy::op_ref, clippy::many_single_char_names)]
fn ring<T: Number>([a, b, c]: [T; 3], random: &mut Random) {
    assert_eq!((a + b) + c, a + (b + c));
    assert_eq!((a * b) * c, a * (b * c));
    assert_eq!(a * (b + c), b * a + c * a);
    assert_eq!((a - b + b, a + -a), (a, T::ZERO));
    assert_eq!((a * T::ONE, a + T::default()), (a, a));
    assert_eq!((a.double(), a.square()), (a + a, a * a));
    assert_eq!((a.is_zero(), (a - a).is_zero()), (a == T::ZERO, true));
    assert_eq!([a, b, c].iter().sum::<T>(), a + &b + &c);
    assert_eq!([a, b, c].into_iter().product::<T>(), a * &b * &c);

    let k = random.word();
    let as_value = T::from(k);
    assert_eq!(
        (a + k, a - k, a * k),
        (a + as_value, a - as_value, a * as_value),
        "{k}"
    );
    let mut changed = a;
    changed *= k;
    changed += b;
    changed -= &c;
    assert_eq!(changed, a * as_value + b - c);

    let wide = u64::from(random.word()) << 32 | u64::from(k);
    let halves = T::from(1u32 << 16).square() * T::from((wide >> 32) as u32) + as_value;
    assert_eq!((T::from(wide), T::new(wide)), (halves, halves));
    assert_eq!(T::from(i64::MIN), -T::new(1 << 63));
    assert_eq!(T::from(-7) + 7, T::ZERO);
}

/// Text, limbs and bytes all show the same plain value.
fn forms<T: Number>(a: T) {
    assert_eq!(a.to_string().parse(), Ok(a));
    assert_eq!(format!("{a:#x}").parse(), Ok(a));
    assert_eq!(T::from_raw(a.raw()), a);
    let hasher = RandomState::new();
    assert_eq!(hasher.hash_one(a + T::ONE - T::ONE), hasher.hash_one(a));

    let coefficients = plain(a);
    let size = size_of::<T>() / coefficients.len();
    let wrapped = |number: &BigInt| {
        let mut bytes = (number + (BigInt::from(1) << (8 * size + 8)))
            .to_bytes_le()
            .1;
        bytes.truncate(size);
        bytes
    };
    let mut wanted = Vec::from_iter(coefficients.iter().map(wrapped));
    assert_eq!(bytes_of(a.to_le_bytes(), 1), wanted.concat());
    assert_eq!(
        bytes_of(a.to_limbs(), size_of::<T::Limb>()),
        wanted.concat()
    );
    for bytes in &mut wanted {
        bytes.reverse();
    }
    assert_eq!(bytes_of(a.to_be_bytes(), 1), wanted.concat());
}

/// Exponents of every sort, and shorter and longer than a value.
fn powers<T: Number<Limb: From<u32>>>(a: T, random: &mut Random) {
    let word = random.word();
    let long = u128::try_from(random.number(4)).unwrap();
    assert_eq!(
        (a.pow(0), a.pow(1), a.pow(5)),
        (T::ONE, a, a.square().square() * a)
    );
    assert_eq!(a.pow(word), slow_power(a, &word.into()));
    assert_eq!(a.pow_vartime(word), a.pow(u64::from(word)));
    assert_eq!(a.pow(long), slow_power(a, &long.into()), "{long}");
    assert_eq!(a.pow_vartime(long), a.pow(long));

    let length = random.below(size_of::<T>() / size_of::<T::Limb>() + 4);
    let words = Vec::from_iter((0..length).map(|_| random.word()));
    let limbs = Vec::from_iter(words.iter().map(|&word| T::Limb::from(word)));
    let shift = 8 * size_of::<T::Limb>();
    let exponent = words
        .iter()
        .rfold(BigUint::ZERO, |high, &word| (high << shift) + word);
    assert_eq!(a.pow(&limbs), slow_power(a, &exponent), "{limbs:?}");
    assert_eq!(a.pow_vartime(&limbs[..]), a.pow(limbs));
}

/// Checks every law that needs no model, and hands the same values to `particular`.
fn check<T: Number<Limb: From<u32>>>(
    draw: impl Fn(&mut Random) -> T,
    particular: impl Fn(T, T, &mut Random),
) {
    let random = &mut Random::new(1);
    for round in 0..ROUNDS {
        let [a, b, c] = [(); 3].map(|()| draw(random));
        ring([a, b, c], random);
        forms(a);
        if round % 4 == 0 {
            powers(a, random);
        }
        particular(a, b, random);
    }
}
