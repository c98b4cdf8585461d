//! What a declared type has.

use std::collections::HashSet;
use std::fmt::{Debug, Display, LowerHex};
use std::hash::Hash;
use std::iter::{Product, Sum};
use std::str::FromStr;

use carry_chain::carry_chain;

carry_chain! {
    /// Attributes and visibility are kept.
    pub(crate) struct Gold mod goldilocks::Fq over 2 limbs, montgomery {
        fn cross(a, b, c, d) = a * b - c * d;
    }
}
carry_chain! { struct Loose mod goldilocks::Fq over 1 u64 limb, lazy }
carry_chain! {
    struct Complex mod 103 over 1 limb, adjoin i.pow(2) = -1 {
        const WEIGHTS = [2, 3];
        fn butterfly(a, b, w) = (a + b * w, a - b * w);
        fn scale(a, k: base) = a * k;
        fn weigh(s: [_; 2]) = s[0] * WEIGHTS[0] + s[1] * WEIGHTS[1];
    }
}
carry_chain! { struct U96 over 3 limbs }
carry_chain! { struct I128 over 2 u64 limbs, signed }
carry_chain! {
    struct Own mod 97 over 1 limb, constant_time {
        fn new(a) = a + 1;
        fn double(a) = a + a + 1;
        fn is_zero(a) = a == 1;
        fn factor(a, b) = a * b;
    }
}

#[test]
fn a_value_is_its_limbs() {
    fn value<T>() -> (usize, usize)
    where
        T: Copy + Default + Ord + Hash + Send + Sync + 'static,
        T: Debug + Display + LowerHex + FromStr + Sum + Product,
        T: From<u32> + From<u64> + From<i32> + From<i64>,
    {
        (size_of::<T>(), align_of::<T>())
    }
    assert_eq!(value::<Gold>(), (8, 8));
    assert_eq!(value::<Complex>(), (8, 8));
    assert_eq!(value::<U96>(), (12, 4));
    assert_eq!(value::<I128>(), (16, 16));
}

#[test]
fn a_field() {
    const CONSTANTS: (Gold, Gold, u32, [u32; 2]) =
        (Gold::ZERO, Gold::ONE, Gold::BITS, Gold::MODULUS);
    const STORED: [u32; 2] = Gold::from_raw([u32::MAX, 0]).raw();
    assert_eq!(CONSTANTS, (0.into(), 1.into(), 64, [1, u32::MAX]));
    assert_eq!(STORED, Gold::ONE.raw());

    let mut x = Gold::from_limbs([6, 0]).unwrap();
    x += Gold::from(4u32);
    x -= Gold::from(-2i64);
    x *= Gold::from(3u64);
    assert_eq!((x.to_limbs(), x.half().to_limbs()), ([36, 0], [18, 0]));
    assert_eq!(Gold::from_limbs(Gold::MODULUS), None);
    assert_eq!(x.sqrt().square() * x.inv(), Gold::ONE);
    assert_eq!(Gold::cross(x, x, x, -x), x * x + x * x);
    assert_eq!(format!("{x} {x:?} {x:x} {x:#06x}"), "36 36 24 0x0024");
    assert_eq!(("36".parse(), "0x24".parse()), (Ok(x), Ok(x)));
    assert_eq!([x, x].into_iter().sum::<Gold>(), Gold::from(72));
    assert!(Gold::ONE < x && x < -x);
}

#[test]
fn an_exponent_is_an_integer_or_limbs() {
    let (x, cube) = (Gold::from(5), Gold::from(125));
    assert_eq!([x.pow(3), x.pow(3u32), x.pow(3u64)], [cube; 3]);
    assert_eq!([x.pow(3u128), x.pow(3usize)], [cube; 2]);
    assert_eq!([x.pow([3, 0, 0]), x.pow(U96::from(3))], [cube; 2]);
    assert_eq!(Own::from(5).pow(3), Own::from(125));
}

#[test]
fn lazy_values_compare_as_residues() {
    let unreduced = Loose::from_raw([u64::MAX]);
    assert_eq!(unreduced.to_limbs(), [u64::from(u32::MAX) - 1]);
    let set = HashSet::from([unreduced, Loose::from(u32::MAX - 1)]);
    assert_eq!(set.len(), 1);
}

#[test]
fn an_extension() {
    let i = Complex::from_limbs([[0], [1]]).unwrap();
    let one = Complex::ONE;
    assert_eq!((i * i, i.inv(), i.pow(4)), (-one, -i, one));
    assert_eq!(Complex::butterfly(one, i, i), (0.into(), 2.into()));
    assert_eq!(Complex::scale(i, [5]).raw(), [[0], [5]]);
    assert_eq!(Complex::weigh([one, i]).to_string(), "[2, 3]");
    assert_eq!("[0, 1]".parse(), Ok(i));
}

#[test]
fn integers() {
    let x = U96::from_limbs([100, 0, 0]);
    let seven = U96::from(7u128);
    assert_eq!((x / seven, x % seven), (14.into(), 2.into()));
    assert_eq!((x / U96::ZERO, x % U96::ZERO), (U96::ZERO, x));
    assert_eq!(((x << 64).to_limbs(), x >> 96), ([0, 0, 100], U96::MIN));
    assert_eq!(x << 2u32 >> 1u32, 200.into());
    assert_eq!((x & seven | x ^ !x, U96::BITS), (U96::MAX, 96));
    assert_eq!((x.sqrt(), seven.half()), (10.into(), 3.into()));
    assert_eq!((seven.inv() * seven, seven.pow(2)), (U96::ONE, 49.into()));
    assert_eq!(U96::MAX.overflowing_add(U96::ONE), (U96::ZERO, true));
    assert_eq!(x.overflowing_sub(seven), (93.into(), false));
    assert_eq!(x.overflowing_mul(seven), (700.into(), false));
    assert_eq!(x.checked_add(seven), Some(107.into()));
    assert_eq!((seven.checked_sub(x), x.checked_mul(-x)), (None, None));

    let y = I128::from(-7i128);
    assert_eq!((y / I128::from(2), y.half()), ((-3).into(), (-4).into()));
    assert_eq!((y.abs(), y >> 200), (7.into(), -I128::ONE));
    assert_eq!(I128::MIN.to_string(), i128::MIN.to_string());
    assert!(I128::MIN < y && y < I128::MAX);
}

#[test]
fn a_function_may_have_the_name_of_a_later_method() {
    let one = Own::new(Own::ZERO);
    assert!(Own::is_zero(one));
    assert_eq!(Own::factor(Own::double(one), 2.into()), 6.into());
}

#[test]
fn values_are_operands() {
    let (x, e) = (Gold::from(3), U96::from(2));
    let limbs: [u32; 2] =
        carry_chain!(x.pow(e) + 1 mod goldilocks::Fq over 2 limbs, montgomery, e: 3);
    assert_eq!(Gold::from_raw(limbs), 10.into());
    assert_eq!(
        carry_chain!(e * e mod m over 3 limbs, m = U96::from(3)),
        [1, 0, 0]
    );
}
