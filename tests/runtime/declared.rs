//! Rows of the types that `carry_chain!` declares.

use carry_chain::{Device, Element, InPlace, Kernel, Shared, carry_chain, kernel};

use crate::{assert_refused, batch};

carry_chain! { struct Gold mod goldilocks::Fq over 1 u64 limb, montgomery }
carry_chain! { struct Gold2 mod goldilocks::Fq over 1 u64 limb, montgomery, adjoin u.pow(2) = 7 }
carry_chain! { struct I96 over 3 limbs, signed }

kernel! {
    fn dot(s, t) = s[0] * t[0] + s[1] * t[1] mod goldilocks::Fq over 2 limbs, montgomery, s: [_; 2], t: [_; 2];
    fn scale(a, k) = a * a * k mod goldilocks::Fq over 2 limbs, montgomery, adjoin u.pow(2) = 7, k: base;
    fn enter(x) = residue(x) mod goldilocks::Fq over 2 limbs, montgomery, x: 1;
    fn distance(a, b) = ((a - b).abs(), a < b) over 3 limbs, signed;
}

on_each_device!(results_have_the_type_of_their_operands);

fn results_have_the_type_of_their_operands(device: &Device) {
    let values = Vec::from_iter(
        batch::<2>(1, 64)
            .iter()
            .map(|&[low, high]| Gold::from(u64::from(high) << 32 | u64::from(low))),
    );
    let (there, t) = (device.upload(&values).unwrap(), [values[5], values[9]]);
    let wanted = Vec::from_iter(values.chunks(2).map(|s| s[0] * t[0] + s[1] * t[1]));
    assert_eq!(
        dot(device, &there.as_chunks().unwrap(), Shared(t)),
        Ok(wanted)
    );

    let a = Gold2::from_limbs([[3], [5]]).unwrap();
    let mut rows = [a];
    scale::launch(device, &mut rows, InPlace(0), Shared(Gold::from(2u32))).unwrap();
    assert_eq!(rows, [a * a + a * a]);

    let mut entered = [Gold::ZERO];
    enter::launch(device, &mut entered, &[[77]]).unwrap();
    assert_eq!(entered[0].to_string(), "77");

    let found = distance(device, &[I96::from(-5), I96::from(9)], Shared(I96::from(2)));
    assert_eq!(found, Ok((vec![I96::from(7); 2], vec![true, false])));
}

#[test]
fn a_string_refuses_a_type_that_is_not_its_own() {
    fn is_element<T: Element>() {}
    is_element::<Gold2>();
    let device = Device::emulator();
    for (spec, words) in [
        (
            "-a mod goldilocks::Fq over 2 limbs",
            "rows of 64-bit residues mod 0xffffffff00000001, not",
        ),
        (
            "-a mod (1 << 61) - 1 over 2 limbs, montgomery",
            "mod 0x1fffffffffffffff",
        ),
        (
            "-a over 2 limbs",
            "which holds 64-bit residues mod 0xffffffff00000001 in Montgomery form",
        ),
        (
            "-a mod goldilocks::Fq over 2 limbs, montgomery, lazy",
            "result 0 has rows of lazy",
        ),
    ] {
        let kernel = Kernel::new(spec).unwrap();
        assert_refused(
            kernel
                .on(&device)
                .operand("a", &[Gold::ONE])
                .run::<Vec<Gold>>(),
            words,
        );
    }
}
