//! The generator's own output is proved.

use crate::{emitted, is_proved, judge};
use carry_chain_prove::Verdict;
use carry_chain_syntax::catalogue;
use carry_chain_testkit::{Random, formula};
use rayon::prelude::*;

const OPERATIONS: [&str; 4] = ["a + b", "a - b", "a * b", "a * a"];
const FORMS: [&str; 2] = ["", ", montgomery"];

fn assert_proved(texts: impl IntoIterator<Item = impl ToString>) {
    let texts = Vec::from_iter(texts.into_iter().map(|text| text.to_string()));
    texts.par_iter().for_each(|text| {
        let verdict = judge(text, &emitted(text));
        assert!(is_proved(&verdict), "{text}: {verdict:?}");
    });
}

#[test]
fn the_whole_catalogue_in_both_forms() {
    let mut texts = Vec::new();
    for (path, digits) in catalogue::ALL {
        let limbs = digits.len().div_ceil(8);
        for operation in OPERATIONS {
            texts.extend(
                FORMS.map(|form| format!("{operation} mod {path} over {limbs} limbs{form}")),
            );
        }
    }
    assert_proved(texts);
}

#[test]
fn point_addition() {
    let formula = "{ let p = x2 * zz - x; let r = y2 * zzz - y; let pp = p * p; let ppp = p * pp; \
                   let q = x * pp; let x3 = r * r - ppp - q - q; \
                   (x3, r * (q - x3) - y * ppp, zz * pp, zzz * ppp) }";
    let fields = [
        "bn254::Fq over 8 limbs, montgomery",
        "bls12_381::Fq over 12 limbs, montgomery",
        "secp256k1::Fq over 8 limbs",
    ];
    assert_proved(fields.map(|field| format!("{formula} mod {field}")));
}

#[test]
fn random_moduli_of_every_shape() {
    let mut random = Random::new(1);
    assert_proved((0..400).map(|index| {
        let limbs = random.pick(&[1, 2, 3, 4, 5, 6, 8, 8, 12]);
        let modulus = formula::modulus(&mut random, limbs);
        let form = if modulus.bit(0) {
            random.pick(&FORMS)
        } else {
            ""
        };
        let style = random.pick(&["", "", ", split 2", ", flag_free"]);
        let operation = OPERATIONS[index % 4];
        format!("{operation} mod {modulus:#x} over {limbs} limbs{form}{style}")
    }));
}

#[test]
fn each_kind_of_operation() {
    assert_proved([
        "a - b over 10 limbs, b: 8, carry_out, split 5",
        "a + b + c over 8 limbs, c: bool, carry_out, flag_free",
        "a - b over 1024 limbs",
        "a * b over 8 limbs, carry_out",
        "(a * b) >> 256 over 4 u64 limbs",
        "a * b + c over 16 limbs, a: 8, b: 8, c: 8",
        "a * k - b over 4 limbs, k: u32, carry_out",
        "a * b over 64 limbs, a: 32, b: 32",
        "a * a over 48 limbs, a: 24",
        "(a < b, a == b, a >= b, a != b) over 8 limbs",
        "(a << 37, a >> 45, (a - b) >> 3) over 4 limbs",
        "{ let d = a - b; if d < 0 { -d } else { d } } over 8 limbs",
        "(a.min(b), a.max(b), a & b, a | b, a ^ b, !a) over 4 limbs",
        "(a / 10, a % 1000000007) over 8 limbs",
        "(a.half(), -a, a == b) mod bn254::Fq over 8 limbs",
        "if c { a } else { a * b } mod bn254::Fq over 4 u64 limbs, montgomery, c: bool",
        "(a.to_montgomery(), a.from_montgomery()) mod bn254::Fq over 8 limbs",
        "residue(a) mod bn254::Fq over 8 limbs, a: 16",
        "a * b - c * d mod bls12_381::Fr over 8 limbs, montgomery",
        "a * b mod bn254::Fq over 8 limbs, montgomery, flag_free",
    ]);
}

#[test]
fn what_is_not_covered_is_named() {
    for (text, named) in [
        ("a << k over 4 limbs, k: u32", "shifts by a run-time count"),
        ("a / b over 2 limbs", "division by a run-time value"),
        ("a.inv() mod 13 over 1 limb", "inverses"),
        (
            "{ let mut x = a; for _ in 0..k { x = x + a; } x } over 2 limbs, k: u32",
            "loops",
        ),
    ] {
        let Verdict::Undecided(left) = judge(text, &emitted(text)) else {
            panic!("{text} is decided");
        };
        assert!(left.reason.contains(named), "{text}: {left:?}");
    }
}
