//! A modulus that is an operand.

use carry_chain::{Device, Kernel, Shared, kernel};
use carry_chain_testkit::{Random, formula};

use crate::{assert_refused, big, limbs};

kernel! {
    fn general(a, m) = a + a mod m over 2 limbs;
    fn odd(a, m) = a + a mod m over 2 limbs, montgomery;
}

on_each_device!(a_bad_modulus_is_named, a_modulus_can_be_made_constant);

fn a_bad_modulus_is_named(device: &Device) {
    let a = [[3, 0]; 3];
    assert_eq!(
        general(device, &a, &[[4, 0], [5, 0], [0, 1]]).unwrap(),
        [[2, 0], [1, 0], [6, 0]]
    );
    for (moduli, message) in [
        ([[5, 0], [0, 0], [5, 0]], "the modulus `m` is zero in row 1"),
        ([[5, 0], [5, 0], [0, 1]], "the modulus `m` is even in row 2"),
        (
            [[3, 0], [0, 0], [4, 0]],
            "operand `a` is not below the modulus in row 0",
        ),
    ] {
        assert_refused(odd(device, &a, &moduli), message);
        assert_refused(odd(device, &a, &device.upload(&moduli).unwrap()), message);
    }
    assert_refused(general(device, &a, Shared([0, 0])), "is zero");
}

fn a_modulus_can_be_made_constant(device: &Device) {
    let variable = Kernel::new("a * b + 1 mod m over 4 limbs").unwrap();
    let mut random = Random::new(3);
    for _ in 0..4 {
        let modulus = formula::modulus(&mut random, 4);
        let special = variable.with_modulus(&limbs::<4>(&modulus)).unwrap();
        assert!(special.operands().eq(["a", "b"]));
        let [a, b] = [(); 2].map(|()| {
            (0..40)
                .map(|_| limbs::<4>(&random.residue(&modulus)))
                .collect::<Vec<_>>()
        });
        let expected: Vec<[u32; 4]> = a
            .iter()
            .zip(&b)
            .map(|(a, b)| limbs(&((big(a) * big(b) + 1u32) % &modulus)))
            .collect();
        assert_eq!(
            special.on(device).operand("a", &a).operand("b", &b).run(),
            Ok(expected.clone())
        );
        let call = variable
            .on(device)
            .operand("a", &a)
            .operand("b", &b)
            .shared("m", &limbs::<4>(&modulus));
        assert_eq!(call.run(), Ok(expected));
    }
    assert_refused(variable.with_modulus(&[1u32]), "2");
    assert_refused(variable.with_modulus(&[1u32; 5]), "limbs");
    assert_refused(
        Kernel::new("a + a mod m over 1 limb, montgomery")
            .unwrap()
            .with_modulus(&[8u32]),
        "odd",
    );
}
