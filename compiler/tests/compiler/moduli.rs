//! Formulas on residues of a constant.

use crate::oracle::{
    assert_no_value_steers, batch, check, check_rows, parse, ptx, row, wide_products,
};
use carry_chain_compiler::{Tuning, kernel, plans};
use carry_chain_syntax::catalogue;
use carry_chain_testkit::{Random, formula};
use num_bigint::BigUint;

/// Checks every plan that the compiler would consider, not only the one that it picks.
fn check_each_plan(modulus: &str, words: usize, form: &str, random: &mut Random) {
    for (formula, is_square) in [("(a * b, a * b - c * a + b)", false), ("a * a", true)] {
        let spec = parse(&format!("{formula} mod {modulus} over {words} limbs{form}"));
        let rows: Vec<_> = (0..40).map(|_| row(&spec, random)).collect();
        for plan in plans(&spec, is_square) {
            let tuning = Tuning {
                plan: Some(plan),
                ..Tuning::default()
            };
            let kernel = kernel::plain_tuned(&spec, "k", None, tuning).unwrap();
            check_rows(&spec, &kernel.ptx, &batch(&spec), &rows);
        }
    }
}

#[test]
fn random_formulas_on_random_moduli_are_right() {
    let random = &mut Random::new(5);
    for _ in 0..300 {
        let text = formula::modular(random);
        check(&text, 48, random);
        assert_no_value_steers(&ptx(&text));
    }
}

#[test]
fn every_plan_is_right_on_the_catalogue() {
    let random = &mut Random::new(6);
    for (path, _) in catalogue::ALL {
        let words = catalogue::find(path).unwrap().to_u32_digits().len();
        check_each_plan(path, words, "", random);
        check_each_plan(path, words, ", montgomery", random);
    }
}

#[test]
fn every_plan_is_right_on_random_moduli() {
    let random = &mut Random::new(7);
    for _ in 0..60 {
        let words = 1 + random.below(8);
        let modulus = formula::modulus(random, words);
        let limbs = words + random.pick(&[0, 0, 0, 1, 3]);
        check_each_plan(&modulus.to_string(), limbs, "", random);
        if modulus.bit(0) {
            check_each_plan(&modulus.to_string(), limbs, ", montgomery", random);
        }
    }
}

#[test]
fn the_smallest_moduli_work() {
    let random = &mut Random::new(8);
    for modulus in 2..40 {
        let formula = "(a * b - 3 * a, residue(k - 5 * k * k), -a == b, a.to_montgomery())";
        check(
            &format!("{formula} mod {modulus} over 2 limbs, k: 9"),
            40,
            random,
        );
        if modulus % 2 == 1 {
            check(
                &format!("{formula} mod {modulus} over 1 limb, k: 9, montgomery"),
                40,
                random,
            );
        }
    }
}

#[test]
fn the_shape_of_a_modulus_picks_its_reduction() {
    let shapes = [
        ("(1 << 255) - 19", "", "folding"),
        ("(1 << 256) - 189", "", "folding"),
        ("p256::Fq", "", "folding by additions alone"),
        ("bn254::Fq", "", "Barrett"),
        (
            "stark252::Fq",
            ", montgomery",
            "no multiply for sparse limbs",
        ),
    ];
    for (modulus, form, wanted) in shapes {
        let ptx = ptx(&format!("a * b mod {modulus} over 8 limbs{form}"));
        let choice = ptx.lines().nth(1).unwrap();
        assert!(
            choice.contains(wanted) && choice.contains("wide multiplies"),
            "{choice}"
        );
    }
}

#[test]
fn a_block_shares_terms_and_reduces_a_sum_of_products_once() {
    let products =
        |formula: &str| wide_products(&format!("{formula} mod bn254::Fq over 8 limbs, montgomery"));
    assert!(products("(a * b, b * a + c)") <= 2 * 64);
    assert!(products("a * b - c * d") <= 3 * 64);
}

#[test]
fn a_literal_of_any_size_is_a_right_factor() {
    let random = &mut Random::new(9);
    let factors = "(a * 9, 17 * a - b, a * b + 121666 * b, a * 0xffffffff, 0x100000001 * a + 1000)";
    for field in ["bn254::Fq", "p256::Fq", "secp256k1::Fq", "(1 << 65) + 131"] {
        for form in ["", ", montgomery"] {
            let text = format!("{factors} mod {field} over 8 limbs{form}");
            check(&text, 60, random);
        }
    }
}

#[test]
fn a_dense_constant_is_right_along_montgomerys_rows() {
    let random = &mut Random::new(10);
    for _ in 0..40 {
        let words = 2 + random.below(7);
        let modulus = formula::modulus(random, words) | BigUint::from(1u8);
        let limbs = words + random.pick(&[0, 0, 0, 1]);
        // A literal is multiplied in Montgomery's form, so these become dense limbs of any count.
        let inverse = (BigUint::from(1u8) << (32 * limbs))
            .modinv(&modulus)
            .unwrap();
        let [k, l] = [(); 2].map(|()| {
            let dense = (0..=random.below(words)).map(|_| random.uniform());
            BigUint::new(dense.collect()) * &inverse % &modulus
        });
        let formula = format!("(a * {k}, b - {l} * a, b * {k} - c * {l}, a * b + c * {k})");
        let style = random.pick(&["", "", ", lazy", ", split 2"]);
        let text = format!("{formula} mod {modulus} over {limbs} limbs, montgomery{style}");
        check(&text, 24, random);
    }
}
