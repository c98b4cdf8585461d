//! Random specs with signs, arrays and extensions, on the emulator.

use carry_chain_compiler::kernel;
use carry_chain_testkit::{Random, formula};
use num_bigint::BigUint;

use crate::oracle::{batch, check, check_rows, parse, row, wide_products};

fn check_many(write: fn(&mut Random) -> String, count: usize) {
    let random = &mut Random::new(21);
    for _ in 0..count {
        check(&write(random), 12, random);
    }
}

#[test]
fn signed_integers() {
    check_many(formula::signed, 120);
}

#[test]
fn arrays_tables_and_functions() {
    check_many(formula::arrays, 60);
}

#[test]
fn extensions() {
    check_many(formula::towers, 40);
}

#[test]
fn operands_with_a_count_of_bits() {
    let random = &mut Random::new(22);
    for _ in 0..40 {
        let text = formula::number_theory(random);
        if !text.contains(", a: ") {
            check(
                &format!("{text}, a: {} bits", 1 + random.below(32)),
                12,
                random,
            );
        }
    }
    for text in [
        "(a * b + a.half()) * residue(m >> 1) mod m over 2 limbs, m: 63 bits, montgomery",
        "a.pow(e) - b mod m over 5 limbs, m: 70 bits, e: 33 bits, b: 3 bits",
        "s[0] * s[1] / b over 4 limbs, s: [97 bits; 2], b: 65 bits, carry_out",
    ] {
        check(text, 24, random);
    }
    assert_eq!(
        wide_products("a * b over 8 limbs, a: 63 bits, b: 90 bits"),
        6
    );
}

#[test]
fn plain_values_and_bits() {
    let random = &mut Random::new(23);
    for words in [1, 1, 2, 3, 8, 40] {
        let odd = format!(
            "{:#x}",
            formula::modulus(random, words) | BigUint::from(1u32)
        );
        for (modulus, items) in [
            (&*odd, ""),
            (&odd, ", montgomery, lazy"),
            ("m", ""),
            ("m", ", montgomery"),
        ] {
            let formula = "(integer(a * b + a), integer(a) < integer(-b), integer(b).bit(i), integer(a) * 3 >> 2)";
            let limbs = words + random.below(2);
            check(
                &format!("{formula} mod {modulus} over {limbs} limbs, i: u32{items}"),
                6,
                random,
            );
        }
    }
    check(
        "(a.bit(i), (a - b).bit(i), (a * b).bit(70), a.bit(b)) over 3 limbs, i: u32",
        40,
        random,
    );
}

#[test]
fn the_formulas_of_a_state_compile_as_any_other() {
    let random = &mut Random::new(24);
    for text in [
        "sum(a * b - c) over 2 limbs, carry_out",
        "running_sum(a) over i128, carry_out",
        "(sum([a, b * b]), product(a + 1), sum(integer(b))) mod m over 2 limbs, montgomery, by k",
        "(running_product(a * k), a) mod babybear::Fq over 1 limb, adjoin u.pow(4) = 11, k: base",
        "{ fn join(x, y) = (x.0.max(y.0), x.1 && y.1); reduce((a / 3, a < b), join, (0, true)) } over 3 limbs",
    ] {
        let across = parse(text).across.unwrap();
        for formula in [
            across.identity,
            across.start,
            across.absorb,
            across.combine,
            across.finish,
        ] {
            let rows = Vec::from_iter((0..12).map(|_| row(&formula, random)));
            let ptx = kernel::plain(&formula, "k", None).unwrap().ptx;
            check_rows(&formula, &ptx, &batch(&formula), &rows);
        }
    }
}

#[test]
fn wrapping_powers() {
    let random = &mut Random::new(25);
    for text in [
        "a.pow(e) over 8 limbs",
        "a.pow(e) over 1 limb, e: public",
        "(a - b).pow(e) * 3 + 2.pow(e) over 3 limbs, a: 5, e: u32, constant_time",
        "(a.pow(e) & (1 << 100) - 1) >> 50 over 2 limbs, signed, e: u32",
        "(a.pow(e) & 0xff, a.pow(e + 1) << 64) over 2 limbs, e: 1",
        "a.pow((1 << 70) + 3) over 40 limbs",
        "{ let mut unit = 10.pow(k & 31); a / unit } over i128, k: u32",
        "a.pow(integer(a).pow(k) & 0xffff) mod 1000003 over 1 limb, k: u32",
    ] {
        check(text, 8, random);
    }
}
