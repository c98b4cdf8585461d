//! Arithmetic for the GPU. On nvptx64 each `carry_chain!` is inline PTX, and elsewhere it is plain
//! Rust, so `cargo test` checks this logic on the host.
#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(abi_ptx, asm_experimental_arch, stdarch_nvptx)
)]

#[cfg(target_arch = "nvptx64")]
mod entries;

use carry_chain::{carry_chain, slice};

/// `a - b` as one statement, split in two, and without the carry flag.
pub fn sub128(a: [u32; 4], b: [u32; 4]) -> [[u32; 4]; 3] {
    [
        carry_chain!(a - b over 4 limbs),
        carry_chain!(a - b over 4 limbs, split 2),
        carry_chain!(a - b over 4 limbs, flag_free),
    ]
}

/// Subtracts 8 limbs from 10 in two statements. An eleventh limb is all ones after a borrow.
pub fn sub_8_from_10(a: [u32; 10], b: [u32; 8]) -> [u32; 11] {
    let (difference, borrow) = carry_chain!(a - b over 10 limbs, b: 8, split 5, carry_out);
    core::array::from_fn(|limb| {
        *difference
            .get(limb)
            .unwrap_or(&u32::from(borrow).wrapping_neg())
    })
}

/// `x = b - 2 * (x - b)`, `rounds` times. Results overwrite either operand, and one operand is both.
pub fn in_place(mut x: [u32; 6], b: [u32; 6], rounds: u32) -> [u32; 6] {
    for _ in 0..rounds {
        x = carry_chain!(x - b over 6 limbs);
        x = carry_chain!(x + x over 6 limbs);
        x = carry_chain!(b - x over 6 limbs, split 2);
    }
    x
}

/// Subtracts a number that is held most significant limb first.
pub fn sub_reversed(a: [u32; 3], [x, y, z]: [u32; 3]) -> [u32; 3] {
    carry_chain!(a - b over 3 limbs, b = [z, y, x])
}

/// 1 if the numbers are equal, and 0 if not. `==` on arrays calls `memcmp`, which carry-chain supplies.
pub fn equal(a: [u32; 8], b: [u32; 8]) -> [u32; 1] {
    [u32::from(a == b)]
}

/// `a - b` and `a * b` at any width.
pub fn generic<const N: usize>(a: [u32; N], b: [u32; N]) -> [[u32; N]; 2] {
    [
        carry_chain!(a - b over N limbs),
        carry_chain!(a * b over N limbs),
    ]
}

/// `a - b` on the low `len` limbs, and `a + b` on the rest: lengths known only at run time.
pub fn slices(mut a: [u32; 21], b: [u32; 21], len: usize) -> [u32; 21] {
    let (low, high) = a.split_at_mut(len);
    slice::sub_assign(low, &b[..len]);
    slice::add_assign(high, &b[len..]);
    a
}

#[test]
fn a_borrow_crosses_the_split() {
    let mut expected = [u32::MAX; 11];
    expected[9..].fill(0);
    assert_eq!(
        sub_8_from_10([0, 0, 0, 0, 0, 0, 0, 0, 0, 1], [1, 0, 0, 0, 0, 0, 0, 0]),
        expected
    );
}
