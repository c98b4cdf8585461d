//! Addition and subtraction of numbers whose length is known only at run time.
//!
//! Limbs come least significant first. The carry goes from one pass of the loop to the next in a
//! variable, never in the carry flag. The time taken depends on the lengths alone.

use crate::carry_chain;

/// The limbs in one pass, and so in one `asm!` statement.
const CHUNK: usize = 8;

/// `a += b`, and whether the sum did not fit.
///
/// ```
/// let mut a = [u32::MAX, u32::MAX, 7];
/// assert!(!carry_chain::slice::add_assign(&mut a, &[1]));
/// assert_eq!(a, [0, 0, 8]);
/// ```
///
/// # Panics
///
/// If `b` is longer than `a`.
#[inline]
#[track_caller]
pub fn add_assign(a: &mut [u32], b: &[u32]) -> bool {
    chain(
        a,
        b,
        |a, b, c| carry_chain!(a + b + c over 8 limbs, c: bool, carry_out),
        |a, b, c| carry_chain!(a + b + c over 1 limb, c: bool, carry_out),
    )
}

/// `a -= b`, and whether the difference was negative.
///
/// ```
/// let mut a = [0, 0];
/// assert!(carry_chain::slice::sub_assign(&mut a, &[1]));
/// assert_eq!(a, [u32::MAX, u32::MAX]);
/// ```
///
/// # Panics
///
/// If `b` is longer than `a`.
#[inline]
#[track_caller]
pub fn sub_assign(a: &mut [u32], b: &[u32]) -> bool {
    chain(
        a,
        b,
        |a, b, c| carry_chain!(a - b - c over 8 limbs, c: bool, carry_out),
        |a, b, c| carry_chain!(a - b - c over 1 limb, c: bool, carry_out),
    )
}

#[inline(always)]
#[track_caller]
fn chain(
    a: &mut [u32],
    b: &[u32],
    chunk: impl Fn([u32; CHUNK], [u32; CHUNK], bool) -> ([u32; CHUNK], bool),
    limb: impl Fn([u32; 1], [u32; 1], bool) -> ([u32; 1], bool),
) -> bool {
    assert!(b.len() <= a.len(), "`b` has more limbs than `a`");
    let (whole, rest) = b.as_chunks();
    let (low, high) = a.split_at_mut(whole.len() * CHUNK);
    let mut carry = false;
    for (x, y) in low.as_chunks_mut().0.iter_mut().zip(whole) {
        (*x, carry) = chunk(*x, *y, carry);
    }
    for (index, x) in high.iter_mut().enumerate() {
        ([*x], carry) = limb([*x], [rest.get(index).copied().unwrap_or(0)], carry);
    }
    carry
}
