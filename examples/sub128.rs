//! Subtracts 128-bit numbers in three ways, and checks each against `u128`.
//!
//! `cargo run --example sub128` uses a GPU if there is one, and the emulator if not.

use carry_chain::{Device, Error, kernel};

kernel! {
    /// One chain: the borrow stays in the carry flag.
    fn whole(a, b) = a - b over 4 limbs, carry_out;
    /// Two chains: the borrow crosses between them in a register.
    fn split(a, b) = a - b over 4 limbs, carry_out, split 2;
    /// No chain: the borrow comes from comparisons.
    fn flag_free(a, b) = a - b over 4 limbs, carry_out, flag_free;
}

fn main() -> Result<(), Error> {
    let device = Device::auto();

    // Every pair of numbers whose limbs are 0, 1, 2^31 or all ones, so every pattern of borrows.
    let limb = |digits: usize| [0, 1, 1 << 31, u32::MAX][digits % 4];
    let number = |index: usize| [0, 2, 4, 6].map(|shift| limb(index >> shift));
    let (a, b): (Vec<_>, Vec<_>) = (0..1 << 16)
        .map(|pair| (number(pair), number(pair >> 8)))
        .unzip();

    for (spec, ptx, (differences, borrows)) in [
        (whole::SPEC, whole::PTX, whole(&device, &a, &b)?),
        (split::SPEC, split::PTX, split(&device, &a, &b)?),
        (flag_free::SPEC, flag_free::PTX, flag_free(&device, &a, &b)?),
    ] {
        for row in 0..a.len() {
            let expected = to_u128(a[row]).overflowing_sub(to_u128(b[row]));
            assert_eq!(
                (to_u128(differences[row]), borrows[row]),
                expected,
                "{spec}, row {row}"
            );
        }
        println!("{spec}");
        let chain = ptx
            .lines()
            .filter(|line| line.contains(".cc.") || line.contains("subc."));
        chain.for_each(|line| println!("    {}", line.trim()));
        println!("    all {} differences agree with u128\n", a.len());
    }
    Ok(())
}

/// Limbs are least significant first.
fn to_u128(limbs: [u32; 4]) -> u128 {
    limbs
        .iter()
        .rev()
        .fold(0, |number, &limb| number << 32 | u128::from(limb))
}

#[test]
fn agrees_with_u128() {
    main().unwrap();
}
