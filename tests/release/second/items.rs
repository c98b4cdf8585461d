//! Signed and native integers, arrays, functions, extensions and the other new items.

use carry_chain::carry_chain;

const MAX: u32 = u32::MAX;

#[test]
fn integers_may_be_signed_or_native() {
    let minus_seven = [MAX - 6, MAX];
    let divided: ([u32; 2], [u32; 2]) =
        carry_chain!((a / 2, a % 2) over 2 limbs, signed, a = minus_seven);
    assert_eq!(divided, ([MAX - 2, MAX], [MAX, MAX]));
    assert_eq!(
        carry_chain!(a.abs() + b over 2 limbs, a: signed _ = minus_seven, b: signed 1 = [MAX]),
        [6, 0]
    );

    let (a, b, c) = (i128::MAX, -6i64, 12i128);
    let ratio: i128 = carry_chain!(a * b / c over i128, b: i64);
    assert_eq!(ratio, -(i128::MAX / 2));
    let sum: (u64, bool) = carry_chain!(x + 2 over u64, x = u64::MAX, carry_out);
    assert_eq!(sum, (1, true));
}

#[test]
fn arrays_are_nested_with_the_limbs_innermost() {
    let s = [[1], [2]];
    let permuted: [[u32; 1]; 2] = carry_chain!({
        const RC = [[3, 5], [7, 11]];
        fn sbox(x) = x.pow(3);
        fn mix(s: [_; 2]) { [2 * s[0] + s[1], s[0] + 2 * s[1]] }
        let mut s = s;
        for r in 0..=1 {
            for i in 0..s.len() { s[i] = sbox(s[i] + RC[r][i]); }
            s = mix(s);
        }
        s
    } mod 97 over 1 limb, s: [_; 2]);
    assert_eq!(permuted, [[13], [85]]);

    let m = [[[1], [2]], [[3], [4]]];
    let e = [[5, 0], [0, 1]];
    assert_eq!(
        carry_chain!({ let [x, y] = m[1]; x * y + e[0] + (e[1] >> 32) } over 1 limb, m: [[_; 2]; 2], e: [2; 2]),
        [18]
    );
}

#[test]
fn the_first_generator_varies_fastest() {
    let (a, k) = ([[1], [2], [3], [4]], [10]);
    let product: [[u32; 1]; 4] = carry_chain!(a * u + k mod 103 over 1 limb,
        adjoin i.pow(2) = -1, adjoin u.pow(2) = 2 + i, k: base);
    assert_eq!(product, [[12], [11], [1], [2]]);
    assert_eq!(
        carry_chain!(z[0] - z[1] * i mod 103 over 1 limb, adjoin i.pow(2) = -1, z = [[1], [2]]),
        [[1], [101]]
    );
}

#[test]
fn operands_may_be_lazy_or_public() {
    assert_eq!(
        carry_chain!(a + t[0] mod 97 over 1 limb, a: lazy = [100], t: [lazy; 1] = [[193]]),
        [2]
    );
    let [lazy] = carry_chain!(a * a mod 97 over 1 limb, lazy, a = [100]);
    assert!(lazy == 9 || lazy == 106);
    assert_eq!(
        carry_chain!(a.pow(e) * a.pow(d) mod m over 2 limbs, constant_time,
            a = [2, 0], m: public = [1000, 0], e: public 1 = [3], d = [7, 0]),
        [24, 0]
    );
}

#[test]
fn later_words_of_the_language_can_name_operands_and_functions() {
    let [integer, rare, sum, product, reduce, scan, by, bits] = [[1]; 8];
    assert_eq!(
        carry_chain!(integer + rare + sum + product + reduce + scan + by + bits over 1 limb,
            by: 1, bits: 1),
        [8]
    );
    assert_eq!(
        carry_chain!({
            fn sum(s) = s[0] + s[1];
            fn reduce(x) = x % 7;
            fn integer(x) = x + 1;
            fn rare(x) = x > 9;
            if rare(a) { sum([reduce(a), integer(a)]) } else { 0 }
        } over 1 limb, a = [10]),
        [14]
    );
}
