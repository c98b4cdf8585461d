//! What needs no feature: `carry_chain!`, `Prepared` and `slice`.

use carry_chain::{Prepared, carry_chain, slice};

const MAX: u32 = u32::MAX;

#[test]
fn results_have_their_types() {
    let (a, b, k, c) = ([0u32, 1], [1u32], 3u32, true);
    let difference: [u32; 2] = carry_chain!(a - b over 2 limbs, b: 1);
    let with_borrow: ([u32; 2], bool) = carry_chain!(b - a over 2 limbs, b: 1, carry_out);
    let several: ([u32; 2], u32, bool) =
        carry_chain!((a * k + c, a.bit_len(), a < k) over 2 limbs, k: u32, c: bool);
    let wide: [u64; 2] = carry_chain!(x * x over 2 u64 limbs, x: 1 = [1 << 32]);
    assert_eq!(difference, [MAX, 0]);
    assert_eq!(with_borrow, ([1, MAX], true));
    assert_eq!(several, ([1, 3], 33, false));
    assert_eq!(wide, [0, 1]);
}

#[test]
fn operands_have_their_types_inferred() {
    let (a, b) = ([1, 2], Default::default());
    let _: [u32; 2] = b;
    let (by_reference, mut place) = (&&a, [5, 0]);
    let unique = &mut place;
    *unique = carry_chain!(by_reference + unique + b + k over 2 limbs, k: u32 = 1);
    assert_eq!(place, [7, 2]);
    let x = std::array::from_fn::<_, 2, _>(|index| index.try_into().unwrap());
    assert_eq!(carry_chain!(x + 1 over 2 limbs), [1, 1]);
}

#[test]
fn every_item_is_taken() {
    let (a, b) = ([0, 0, 1], [1, 0, 0]);
    for difference in [
        carry_chain!(a - b over 3 limbs, split 1),
        carry_chain![a - b over 3 limbs, flag_free,],
        carry_chain! { x - y over 3 limbs, x = a, y: 1 = [b[0]] },
    ] {
        assert_eq!(difference, [MAX, MAX, 0]);
    }
    // 2^32 is 1 modulo 2^32 - 1, so there the two forms agree.
    let x = [7];
    assert_eq!(
        carry_chain!(x * x mod 0xffff_ffff over 1 limb, montgomery),
        [49]
    );
    assert_eq!(carry_chain!(x * x mod m over 1 limb, m = [10]), [9]);
    assert_eq!(
        carry_chain!(-x mod mersenne31::Fp over 1 limb),
        [0x7fff_fff8]
    );
}

#[test]
fn words_of_the_language_can_name_operands() {
    let [signed, lazy, base, adjoin, public, constant_time, u128, abs] = [[1]; 8];
    let (r#struct, r#fn, r#const) = ([2], [2], [2]);
    assert_eq!(
        carry_chain!(signed + lazy + base + adjoin + public + constant_time + u128 + abs
            + r#struct + r#fn + r#const over 2 limbs, signed: 1, lazy: 1, base: 1, adjoin: 1, public: 1,
            constant_time: 1, u128: 1, abs: 1, r#struct: 1, r#fn: 1, r#const: 1),
        [14, 0]
    );
}

#[test]
#[allow(non_upper_case_globals)]
fn words_of_the_language_can_name_lengths() {
    const signed: usize = 1;
    const lazy: usize = 2;
    const base: usize = 3;
    let (a, b) = ([1], [1, 1]);
    assert_eq!(
        carry_chain!(a + b over base limbs, a: (signed), b: (lazy)),
        [2, 1, 0]
    );
}

#[test]
fn lengths_may_be_generic() {
    fn distance<const N: usize, const M: usize>(a: &[u32; N], b: [u32; M]) -> [u32; N] {
        carry_chain!(if a < b { b - a } else { a - b } over N limbs, b: M)
    }
    fn cube<const N: usize>(x: [u64; N], m: [u64; N]) -> [u64; N] {
        let p: Prepared<N, u64> = carry_chain!(prepare m over N u64 limbs);
        carry_chain!(x * x * x mod p over N u64 limbs, p: prepared, montgomery)
    }
    assert_eq!(distance(&[0, 1], [1]), [MAX, 0]);
    assert_eq!(cube([5], [u64::MAX]), [125]);
}

#[test]
fn a_prepared_modulus_is_plain_data() {
    fn is_plain<T: Copy + Send + Sync + std::fmt::Debug + 'static>(_: T) -> usize {
        size_of::<T>()
    }
    let p: Prepared<2> = carry_chain!(prepare m over 2 limbs, m = [10, 0]);
    // C++ declares it as 4w + 2 words.
    assert_eq!(is_plain(p), 4 * (4 * 2 + 2));
    let x = [7, 0];
    assert_eq!(carry_chain!(x * x mod p over 2 limbs, p: prepared), [9, 0]);
}

#[test]
fn the_macro_works_inside_macros_and_under_another_name() {
    use ::carry_chain as renamed;
    macro_rules! twice {
        ($value:expr, $limbs:literal) => {
            renamed::carry_chain!(x + x over $limbs limbs, x = $value)
        };
    }
    assert_eq!(twice!([MAX, 0], 2), [MAX - 1, 1]);
}

#[test]
#[allow(clippy::type_complexity)]
fn slices() {
    let [add, sub]: [fn(&mut [u32], &[u32]) -> bool; 2] = [slice::add_assign, slice::sub_assign];
    let mut a = [MAX; 9];
    assert_eq!((add(&mut a, &[1]), a), (true, [0; 9]));
    assert_eq!((sub(&mut a, &[1]), a), (true, [MAX; 9]));
}
