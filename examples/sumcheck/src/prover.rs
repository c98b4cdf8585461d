//! The prover of the sumcheck protocol (Lund, Fortnow, Karloff and Nisan, 1992), for the sum of
//! a(x) b(x) over all x in {0, 1}^n. Both are multilinear, and are given by their 2^n values.

use carry_chain::{Buffer, Device, Error, OverField, Shared, kernel};

kernel! {
    /// The sum with its first variable left free is quadratic in it. These are its values at 0, 1 and 2.
    fn message<F: Field>(a, b) =
        sum([a[0] * b[0], a[1] * b[1], (2 * a[1] - a[0]) * (2 * b[1] - b[0])])
        over F, a: [_; 2], b: [_; 2];

    /// Fixes the first variable at r, which halves both lists of values.
    fn fix<F: Field>(a, b, r) =
        (a[0] + r * (a[1] - a[0]), b[0] + r * (b[1] - b[0]))
        over F, a: [_; 2], b: [_; 2];
}

/// Sends a message for each variable to `verifier`, which answers with a challenge. Gives the values
/// of a and b at the point that those make. The first variable is the lowest bit of a row's number.
pub fn prove<F: OverField>(
    device: &Device,
    mut a: Buffer<F>,
    mut b: Buffer<F>,
    mut verifier: impl FnMut([F; 3]) -> F,
) -> Result<[F; 2], Error> {
    assert!(a.len().is_power_of_two(), "`a` must have 2^n values");
    assert_eq!(a.len(), b.len(), "`b` must have as many as `a`");
    while a.len() > 1 {
        let a_pairs = a.as_chunks::<2>()?;
        let b_pairs = b.as_chunks::<2>()?;
        let challenge = verifier(message(device, &a_pairs, &b_pairs)?);
        (a, b) = fix::on_device(device, &a_pairs, &b_pairs, Shared(challenge))?;
    }
    Ok([a.to_vec()?[0], b.to_vec()?[0]])
}
