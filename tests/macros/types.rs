//! Declared types as a user meets them. `tests/catalogue` compares the fields with arkworks.

use std::collections::HashSet;
use std::num::IntErrorKind;

use carry_chain::carry_chain;
use carry_chain_testkit::Random;
use num_bigint::{BigInt, BigUint};

carry_chain! {
    /// A documented type.
    pub(crate) struct U96 over 3 limbs {
        /// The whole product.
        pub fn widening(a, b) = (a * b, (a * b) >> 96);
        fn shifted(k: u32, a) = (a >> k).bit_len();
    }
}
carry_chain! { struct I128 over 2 u64 limbs, signed }
carry_chain! {
    struct Bear mod babybear::Fq over 1 limb, montgomery {
        fn mix(s: [_; 2], flip: bool) = if flip { [s[1], s[0]] } else { [s[0] + s[1], s[0] * s[1]] };
        fn power(a, e: 3) = a.pow(e);
    }
}
carry_chain! { struct Lazy mod goldilocks::Fq over 2 limbs, lazy }
carry_chain! { struct Secret mod 1_000_003 over 1 limb, constant_time }
carry_chain! { #[cfg(false)] struct U96 over 1 limb }

#[test]
fn signed_integers_are_those_of_rust() {
    let mut random = Random::new(1);
    for _ in 0..300 {
        let [x, y] = [(); 2].map(|()| u128::try_from(random.number(4)).unwrap().cast_signed());
        let (a, b, count) = (I128::from(x), I128::from(y), random.uniform() % 140);
        for (found, wanted) in [
            (a + b, x.wrapping_add(y)),
            (a - b, x.wrapping_sub(y)),
            (a * b, x.wrapping_mul(y)),
            (a / b, if y == 0 { 0 } else { x.wrapping_div(y) }),
            (a % b, if y == 0 { x } else { x.wrapping_rem(y) }),
            (-a, x.wrapping_neg()),
            (a.abs(), x.wrapping_abs()),
            (!a, !x),
            (a & b, x & y),
            (a | b, x | y),
            (a ^ b, x ^ y),
            (a << count, x.unbounded_shl(count)),
            (a >> count, x.unbounded_shr(count)),
            (a.half(), x >> 1),
            (a.square(), x.wrapping_mul(x)),
            (a.pow(count), x.wrapping_pow(count)),
            (a.sqrt(), x.max(0).isqrt()),
            (a.inv() * a, x & 1),
            (x.to_string().parse().unwrap(), x),
        ] {
            assert_eq!(found.to_string(), wanted.to_string(), "{x}, {y}, {count}");
        }
        assert_eq!((a.cmp(&b), a < b, a >= b), (x.cmp(&y), x < y, x >= y));
        assert_eq!(a.checked_add(b), x.checked_add(y).map(I128::from));
        assert_eq!(a.checked_sub(b), x.checked_sub(y).map(I128::from));
        assert_eq!(a.checked_mul(b), x.checked_mul(y).map(I128::from));
    }
    assert_eq!(
        [I128::MIN, I128::MAX],
        [i128::MIN, i128::MAX].map(I128::from)
    );
}

#[test]
fn unsigned_integers_wrap() {
    let (mut random, radix) = (Random::new(2), BigUint::from(1u32) << 96u32);
    for _ in 0..200 {
        let [a, b] = [(); 2].map(|()| U96::from_limbs(random.limbs()));
        let [x, y] = [a, b].map(|value| crate::number(&value.to_limbs()));
        let wrapped = |exact: BigInt| (exact & BigInt::from(&radix - 1u32)).to_string();
        let (difference, borrowed) = a.overflowing_sub(b);
        assert_eq!(
            difference.to_string(),
            wrapped(BigInt::from(x.clone()) - BigInt::from(y.clone()))
        );
        assert_eq!((borrowed, a < b), (x < y, x < y));
        let (low, high) = U96::widening(a, b);
        assert_eq!(crate::number(&[low.raw(), high.raw()].concat()), &x * &y);
        assert_eq!(
            format!("{:#x}", a.pow(b)),
            format!("{:#x}", x.modpow(&y, &radix))
        );
        assert_eq!(
            (a / (b | U96::ONE)).to_string(),
            (x / (y | BigUint::from(1u32))).to_string()
        );
    }
    assert_eq!((U96::from(-1), U96::MIN), (U96::MAX, U96::default()));
    assert_eq!(U96::shifted(5, U96::MAX), 91);
}

#[test]
fn what_is_out_of_range_is_refused() {
    fn kind<T: std::str::FromStr<Err = std::num::ParseIntError>>(
        text: &str,
    ) -> Option<IntErrorKind> {
        text.parse::<T>().err().map(|error| *error.kind())
    }
    let too_large = Some(IntErrorKind::PosOverflow);
    assert_eq!(Bear::from_limbs(Bear::MODULUS), None);
    assert_eq!(kind::<Bear>("2013265921"), too_large);
    assert_eq!(kind::<U96>("0x1000000000000000000000000"), too_large);
    assert_eq!(kind::<U96>("-1"), too_large);
    assert_eq!(
        kind::<I128>("0x80000000000000000000000000000000"),
        too_large
    );
    assert_eq!("-0x80000000000000000000000000000000".parse(), Ok(I128::MIN));
    assert_eq!(kind::<Bear>("1f"), Some(IntErrorKind::InvalidDigit));
    assert_eq!(kind::<Bear>("-"), Some(IntErrorKind::Empty));
    assert_eq!(
        format!("{:>4}|{:?}", Bear::from(12), Bear::from(-1)),
        "  12|2013265920"
    );
}

#[test]
fn values_are_operands_of_formulas() {
    let (x, s, e) = (Bear::from(3), [Bear::from(4), Bear::from(5)], U96::from(4));
    let y = carry_chain!(x.pow(e) + s[0] * s[1] mod babybear::Fq over 1 limb, montgomery, s: [_; 2], e: 3);
    assert_eq!(Bear::from_raw(y), Bear::from(101));
    assert_eq!(Bear::power(x, e), Bear::power(x, [4, 0, 0]));
    assert_eq!(Bear::mix(s, false), [9, 20].map(Bear::from));
    assert_eq!(carry_chain!(e + e over 4 limbs, e: 3), [8, 0, 0, 0]);
}

#[test]
fn a_lazy_value_compares_and_hashes_as_its_residue() {
    let (reduced, unreduced) = (Lazy::from(5), Lazy::from_raw([6, u32::MAX]));
    assert_eq!(HashSet::from([reduced, unreduced]).len(), 1);
    assert_eq!((unreduced * unreduced).to_limbs(), [25, 0]);
    assert_eq!(unreduced.half() + unreduced.half(), reduced);
}

#[test]
fn a_type_can_be_constant_time_or_local() {
    carry_chain! { struct Odd mod 15 over 1 limb }
    assert_eq!(Secret::from(3).pow(13), Secret::from(594_320));
    assert_eq!(
        (Odd::from(2).inv(), Odd::from(3).inv()),
        (Odd::from(8), Odd::ZERO)
    );
}

#[allow(dead_code, non_camel_case_types, non_upper_case_globals)]
mod crowded {
    struct u32;
    struct Option;
    const limbs: () = ();
    mod core {}
    mod formulas {}

    macro_rules! field {
        ($visibility:vis $name:ident, $modulus:expr) => {
            ::carry_chain::carry_chain! {
                $visibility struct $name mod $modulus over 1 limb { fn add(a, Small) = a + 2 * Small; }
            }
        };
    }
    field!(pub(crate) Small, 8 - 1);
    field!(T, 8);

    #[test]
    fn a_type_depends_on_no_name_in_scope() {
        assert_eq!((-Small::ONE + Small::ONE.half()).raw(), [3]);
        assert_eq!(T::add(T::ONE + T::ONE, T::ONE).raw(), [4]);
    }
}

#[test]
fn a_function_can_name_its_type_or_be_a_method() {
    carry_chain! {
        struct Fq mod 97 over 1 limb, montgomery {
            fn sum(a: Fq, s: [Self; 2]) = a + s[0] + s[1];
            fn double(self) = self + self + 1;
            fn times(self, k: u32) = self * residue(k);
        }
    }
    let three = Fq::new(3);
    assert_eq!(Fq::sum(three, [three; 2]), Fq::new(9));
    assert_eq!((three.double(), three.times(5)), (Fq::new(7), Fq::new(15)));
    assert_eq!(carry_chain::Number::double(three), Fq::new(6));
}

#[test]
fn a_word_can_stand_on_either_side() {
    let x = Bear::new(10);
    assert_eq!((2 * x + 1).square(), Bear::new(441));
    assert_eq!((3 - x, 3 + x), (Bear::from(-7), Bear::new(13)));
    assert_eq!((U96::new(7) * 10 - 1).to_string(), "69");
}

#[test]
fn an_alignment_that_adds_no_padding_is_kept() {
    carry_chain! { #[repr(align(32))] struct Aligned over 8 limbs }
    assert_eq!((size_of::<Aligned>(), align_of::<Aligned>()), (32, 32));
}
