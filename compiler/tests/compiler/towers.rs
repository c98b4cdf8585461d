//! The methods for extensions, against the reference, which multiplies polynomials out.

use carry_chain_testkit::Random;

use crate::oracle::check;

#[test]
fn every_shape_of_tower_multiplies_and_inverts() {
    let fields = [
        "babybear::Fq over 1 limb, adjoin u.pow(4) = 11",
        "babybear::Fq over 1 limb, adjoin u.pow(5) = 2",
        "babybear::Fq over 1 limb, adjoin u.pow(12) = 31",
        "mersenne31::Fq over 1 limb, adjoin i.pow(2) = -1, adjoin u.pow(2) = 2 + i",
        "mersenne31::Fq over 1 limb, adjoin u.pow(11) = 7",
        "19 over 1 limb, adjoin i.pow(2) = -1, adjoin u.pow(5) = 3 + i",
        "goldilocks::Fq over 2 limbs, adjoin u.pow(2) = 7",
        "bn254::Fr over 8 limbs, adjoin u.pow(4) = 5",
        "bls12_381::Fq over 12 limbs, adjoin i.pow(2) = -1, adjoin v.pow(3) = 1 + i",
        "goldilocks::Fq over 2 limbs, adjoin x.pow(3) = x + 1",
        "koalabear::Fq over 1 limb, montgomery, adjoin x.pow(5) = 1 - x.pow(2)",
        "2 over 1 limb, adjoin x.pow(8) = x.pow(4) + x.pow(3) + x + 1",
        "2 over 1 limb, adjoin x.pow(2) = x + 1, adjoin y.pow(2) = x * y + 1, adjoin z.pow(3) = z + 1",
        "2 over 1 limb, adjoin x.pow(2) = x + 1, adjoin y.pow(5) = y * y + 1",
        "2 over 1 limb, adjoin x.pow(6) = x.pow(3) + 1",
        "bn254::Fq over 8 limbs, adjoin x.pow(2) = 18 * x - 82",
        "bn254::Fq over 8 limbs, adjoin w.pow(6) = 18 * w.pow(3) - 82",
    ];
    let random = &mut Random::new(12);
    for field in fields {
        let formula = "(a * b, a * a, a.inv(), k * b, a.pow(3))";
        check(&format!("{formula} mod {field}, k: base"), 6, random);
    }
}

#[test]
fn a_ring_needs_no_constant_modulus() {
    let random = &mut Random::new(13);
    for (limbs, tower) in [
        (1, "x.pow(5) = 1 - x * x"),
        (8, "x.pow(3) = 2 * x * x - x - 7"),
    ] {
        let text = format!("(a * b, a * a) mod m over {limbs} limbs, adjoin {tower}");
        check(&text, 6, random);
    }
}

#[test]
fn powers_take_any_exponent() {
    let random = &mut Random::new(14);
    let field = "mod goldilocks::Fq over 2 limbs, adjoin x.pow(3) = x + 1";
    for (formula, items) in [
        ("a.pow((1 << 400) * 48 + 7)", ""),
        ("a.pow(e)", ", e: u32"),
        ("a.pow(e >> 1)", ", e: 2, constant_time"),
        (
            "(a.pow(0), (k + x).pow(e), k.pow(e))",
            ", k: base, lazy, montgomery",
        ),
        (
            "{ let mut y = a; for i in 0..3 { y = y.pow(e + i) + x.pow(e); } y }",
            ", e: public 1",
        ),
    ] {
        check(&format!("{formula} {field}{items}"), 6, random);
    }
    for field in [
        "babybear::Fq over 1 limb, montgomery, adjoin u.pow(4) = 11",
        "bn254::Fq over 8 limbs, montgomery, adjoin i.pow(2) = -1, adjoin v.pow(3) = 9 + i",
        "m over 3 limbs, adjoin u.pow(2) = u - 3",
    ] {
        check(
            &format!("(a.pow(e), a.pow(0xb7e1_5163_0001)) mod {field}, e: 2"),
            4,
            random,
        );
    }
}
