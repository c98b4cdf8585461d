//! The laws of types that have no modulus.

use carry_chain::{Integer, carry_chain};
use carry_chain_testkit::Random;
use num_bigint::BigInt;
use num_integer::Integer as _;
use num_traits::{FromPrimitive, Signed, ToPrimitive, Zero};

use super::{check, plain, slow_power};

carry_chain! { struct U32 over 1 limb }
carry_chain! { struct I96 over 3 limbs, signed }
carry_chain! { struct I128 over 2 u64 limbs, signed }
carry_chain! { struct U160 over 5 limbs, constant_time }
carry_chain! { struct U256 over 4 u64 limbs }

fn value<I: Integer>(x: I) -> BigInt {
    plain(x).remove(0)
}

/// `exact`, wrapped to the range of `I`.
fn wrap<I: Integer>(exact: &BigInt) -> BigInt {
    let least = value(I::MIN);
    (exact - &least).mod_floor(&(BigInt::from(1) << I::BITS)) + least
}

/// Half are short, so that quotients and shifts are not all trivial.
fn draw<I: Integer>(random: &mut Random) -> I {
    let whole = random.number(I::BITS as usize / 32);
    let shift = random.below(2) * random.below(I::BITS as usize);
    wrap::<I>(&(whole >> shift).into())
        .to_string()
        .parse()
        .unwrap()
}

#[track_caller]
fn assert_is<I: Integer>(found: I, exact: &BigInt) {
    assert_eq!(value(found), wrap::<I>(exact));
}

fn arithmetic<I: Integer>(a: I, b: I) {
    let (x, y) = (&value(a), &value(b));
    for (overflowing, checked, exact) in [
        (a.overflowing_add(b), a.checked_add(b), x + y),
        (a.overflowing_sub(b), a.checked_sub(b), x - y),
        (a.overflowing_mul(b), a.checked_mul(b), x * y),
    ] {
        assert_is(overflowing.0, &exact);
        assert_eq!(overflowing.1, wrap::<I>(&exact) != exact);
        assert_eq!(checked, (!overflowing.1).then_some(overflowing.0));
    }
    assert_is(a * b, &(x * y));
    assert_eq!(a.div_rem(b), (a / b, a % b));
    if y.is_zero() {
        assert_eq!(a.div_rem(b), (I::ZERO, a));
    } else {
        assert_is(a / b, &(x / y));
        assert_is(a % b, &(x % y));
    }
    assert_is(a.gcd(b), &x.gcd(y));
    assert_is(a.abs(), &x.abs());
    assert_is(a.half(), &(x >> 1));
    assert_is(a.sqrt(), &x.max(&BigInt::ZERO).sqrt());
    assert_eq!(a.inv() * a, a & I::ONE);
    assert_eq!((a.cmp(&b), a < b, a >= b), (x.cmp(y), x < y, x >= y));
}

fn bits<I: Integer>(a: I, b: I, random: &mut Random) {
    let (x, y) = (&value(a), &value(b));
    assert_is(a & b, &(x & y));
    assert_is(a | b, &(x | y));
    assert_is(a ^ b, &(x ^ y));
    assert_is(!a, &!x);
    let count = random.uniform() % (I::BITS + 9);
    assert_is(a << count, &(x << count));
    assert_is(a >> count, &(x >> count));
    assert_eq!(a.bit(count), x.bit(count.into()));

    assert_eq!(
        (a << I::from(count), a >> I::from(count)),
        (a << count, a >> count)
    );
    let far = y.abs().to_u32().unwrap_or(u32::MAX);
    let (left, right) = (a << far, a >> far);
    let wanted = if y.is_negative() {
        (right, left)
    } else {
        (left, right)
    };
    assert_eq!((a << b, a >> b), wanted);

    let set = Vec::from_iter((0..I::BITS).filter(|&place| x.bit(place.into())));
    assert_eq!(a.count_ones() as usize, set.len());
    assert_eq!(a.trailing_zeros(), set.first().copied().unwrap_or(0));
    assert_eq!(u64::from(a.bit_len()), x.bits());
}

fn conversions<I: Integer>(a: I) {
    let x = &value(a);
    assert_eq!(I::from_limbs(a.to_limbs()), a);
    assert_eq!(I::from_le_bytes(a.to_le_bytes()), a);
    assert_eq!(I::from_be_bytes(a.to_be_bytes()), a);
    assert_is(a.cast::<U32>(), x);
    assert_is(a.cast::<I96>(), x);
    assert_is(a.cast::<U256>(), x);
    assert_eq!(BigInt::from(a.cast::<i128>()), wrap::<I128>(x));
    assert_is(I::from(a.cast::<i128>()), &wrap::<I128>(x));

    // The standard library rounds a decimal to the nearest double.
    let nearest: f64 = a.to_string().parse().unwrap();
    assert_eq!(a.to_f64().to_bits(), nearest.to_bits(), "{a}");
    for double in [nearest, -nearest, nearest * 1.37, nearest / 1e9] {
        let truncated = BigInt::from_f64(double).unwrap();
        let wanted = truncated.clamp(value(I::MIN), value(I::MAX));
        assert_eq!(value(I::from_f64(double)), wanted, "{double}");
    }
}

fn integer<I: Integer<Limb: From<u32>>>() {
    check(draw::<I>, |a, b, random| {
        arithmetic(a, b);
        bits(a, b, random);
        conversions(a);
    });
    for edge in [I::MIN, I::MAX, -I::ONE] {
        arithmetic(I::MIN, edge);
        conversions(edge);
    }
    let special = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.9];
    assert_eq!(special.map(I::from_f64), [I::ZERO, I::MAX, I::MIN, I::ZERO]);
    assert!((value(I::MAX) + 1u32).to_string().parse::<I>().is_err());
    assert!((value(I::MIN) - 1u32).to_string().parse::<I>().is_err());
}

#[test]
fn unsigned_integers() {
    integer::<U32>();
    integer::<U160>();
    integer::<U256>();
}

#[test]
fn signed_integers() {
    integer::<I96>();
    integer::<I128>();
}

#[test]
fn an_exponent_can_be_of_the_same_type() {
    let random = &mut Random::new(3);
    let (a, e): (U256, U256) = (draw(random), U256::MAX - 77);
    assert_eq!(a.pow(e), slow_power(a, value(e).magnitude()));
    let odd = draw::<I96>(random) | I96::ONE;
    assert_eq!(odd.pow(I96::new(77)), odd.pow(77));
    assert_eq!(odd.pow(I96::from(-77)) * odd.pow(77), I96::ONE);
}

#[test]
fn a_double_is_rounded_once() {
    let tie = (I128::ONE << 100) + (I128::ONE << 47);
    let power = 2f64.powi(100);
    assert_eq!(tie.to_f64().to_bits(), power.to_bits());
    assert_eq!((tie + 1).to_f64().to_bits(), power.next_up().to_bits());
}
