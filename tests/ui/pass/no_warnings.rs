#![forbid(unsafe_code, unused, nonstandard_style, warnings)]

use carry_chain::carry_chain;

fn product<const N: usize>(a: [u32; N]) -> [u32; N] {
    carry_chain!(a * a over N limbs)
}

fn main() {
    let a = [3, 1];
    assert_eq!(carry_chain!(A + 0 * b over 1 limb, A: 2 = a, b = [1]), [3]);
    assert_eq!(product(a), [9, 6]);
}
