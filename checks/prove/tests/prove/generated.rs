//! The generator's own output is proved.

use crate::{emitted, is_proved, judge, parse};
use carry_chain_compiler::kernel;
use carry_chain_prove::{Options, Verdict, prove};
use carry_chain_syntax::{Binary, Node, Op, catalogue};
use carry_chain_testkit::{Random, formula};
use rayon::prelude::*;

const OPERATIONS: [&str; 4] = ["a + b", "a - b", "a * b", "a * a"];
const SEEDS: u64 = 150;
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
    for (index, (path, digits)) in catalogue::ALL.iter().enumerate() {
        let limbs = digits.len().div_ceil(8);
        // Sums are alike in both forms, and a square differs from a product only before it is reduced.
        let products = [["a * b", "a * a"], ["a * a", "a * b"]][index % 2];
        for (formula, form) in products
            .into_iter()
            .zip(FORMS)
            .chain([("(a + b, a - b)", "")])
        {
            texts.push(format!("{formula} mod {path} over {limbs} limbs{form}"));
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
    assert_proved((0..120).map(|index| {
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
        "a - b over 256 limbs",
        "a * b over 8 limbs, carry_out",
        "(a * b) >> 256 over 4 u64 limbs",
        "a * b + c over 16 limbs, a: 8, b: 8, c: 8",
        "a * k - b over 4 limbs, k: u32, carry_out",
        "a * b over 32 limbs, a: 16, b: 16",
        "a * a over 48 limbs, a: 24",
        "(a < b, a == b, a >= b, a != b) over 8 limbs",
        "a | c over 1 limbs, carry_out, c: 1",
        "((k << 128) != c, k - c == f, (c << 33) == 5) over 3 limbs, k: u32, f: bool, flag_free",
        "(a << 37, a >> 45, (a - b) >> 3) over 4 limbs",
        "{ let d = a - b; if d < 0 { -d } else { d } } over 8 limbs",
        "(a.min(b), a.max(b), a & b, a | b, a ^ b, !a) over 4 limbs",
        "(a / 10, a % 1000000007) over 8 limbs",
        "(a.half(), -a, a == b) mod bn254::Fq over 8 limbs",
        "if c { a } else { a * b } mod bn254::Fq over 4 u64 limbs, montgomery, c: bool",
        "(a.to_montgomery(), a.from_montgomery()) mod bn254::Fq over 8 limbs",
        "(a * 121666, b - a * 0x123456789) mod bn254::Fq over 8 limbs, montgomery",
        "(a + b) * b mod curve25519::Fq over 8 limbs, montgomery",
        "residue(a) mod bn254::Fq over 8 limbs, a: 16",
        "a * b - c * d mod bls12_381::Fr over 8 limbs, montgomery",
        "a * b mod bn254::Fq over 8 limbs, montgomery, flag_free",
    ]);
}

#[test]
fn long_division_and_truncated_quotients() {
    assert_proved([
        "a / 3 over 8 limbs",
        "a % 10000000000000000000 over 4 limbs",
        "x * z mod 0x3fc0000000000000000000 over 4 limbs, split 3",
    ]);
}

#[test]
fn shifts_by_every_count() {
    assert_proved([
        "(a << i, a >> i, a.bit(i)) over 2 limbs, i: u32",
        "a >> i over 3 limbs, signed, i: u32",
        "a >> (i & 63) over 2 limbs, i: u32",
        "a >> b over 1 u64 limb",
        "(a >> 16 * w) & 0xffff over 8 limbs, w: u32",
    ]);
}

#[test]
fn rare_branches() {
    assert_proved([
        "if rare(a == b) { a * a } else { b } over 4 limbs",
        "if rare(a < b) { b - a } else if rare(c) { a } else { a + b } over 3 limbs, c: bool",
        "if rare(a == b) { a * a } else { a * b + c } mod bn254::Fq over 8 limbs, montgomery",
    ]);
}

#[test]
fn plain_values_whole_and_in_part() {
    assert_proved([
        "integer(a * b) mod babybear::Fq over 1 limb, montgomery",
        "integer(a) < integer(b) mod bn254::Fq over 8 limbs, lazy",
        "integer(a - b).bit(0) mod secp256k1::Fq over 8 limbs",
        "(integer(s) >> 64) & 0xffff mod bn254::Fr over 8 limbs, montgomery",
        "if integer(y).bit(0) { -y } else { y } mod bn254::Fq over 8 limbs, montgomery",
        "integer(a) mod m over 4 limbs, montgomery",
    ]);
}

#[test]
fn operands_with_few_bits() {
    assert_proved([
        "(a + b, a - b) mod m over 2 limbs, m: 63 bits",
        "a * b mod m over 4 limbs, montgomery, m: 40 bits",
        "a * b + c over 4 limbs, a: 60 bits, b: 50 bits, carry_out",
    ]);
}

#[test]
fn a_modulus_that_is_an_operand() {
    assert_proved(
        [1, 2, 3, 8, 12].map(|limbs| format!("a * b mod m over {limbs} limbs, montgomery")),
    );
    assert_proved([
        "a * a mod m over 8 limbs, montgomery",
        "a * b * c - a mod m over 2 u64 limbs, montgomery",
        "(a + b, a - b, -a, a == b) mod m over 8 limbs",
    ]);
}

#[test]
fn arrays_towers_signs_loops_and_lazy_residues() {
    assert_proved([
        "a * b mod babybear::Fq over 1 limb, montgomery, adjoin u.pow(4) = 11",
        "a * b mod mersenne31::Fq over 1 limb, adjoin i.pow(2) = -1, adjoin u.pow(2) = 2 + i",
        "(a * b, a * a) mod bn254::Fq over 8 limbs, montgomery, adjoin i.pow(2) = -1",
        "(a * b, a * a) mod goldilocks::Fq over 2 limbs, adjoin x.pow(3) = x + 1",
        "a * b mod koalabear::Fq over 1 limb, montgomery, adjoin x.pow(5) = 1 - x.pow(2)",
        "a * b mod m over 4 limbs, montgomery, adjoin i.pow(2) = -1",
        "(a * b, a + b, a - b, a == b) mod goldilocks::Fq over 2 limbs, lazy",
        "(a * b, a + b, a - b) mod bn254::Fq over 8 limbs, montgomery, lazy",
        "a * b - c mod mersenne31::Fq over 1 limb, a: lazy",
        "(a * b, a < b, a >> 70, a.abs()) over i128",
        "a * b over u64, carry_out",
        "(a / 977, a % 10) over 4 limbs, signed",
        "a - b over 8 limbs, signed, b: signed 4, carry_out",
        "a.pow(5) mod bn254::Fr over 8 limbs, montgomery",
        "{ let mut x = a; for _ in 0..12 { x = x * x + b; } x } over 4 limbs",
        "{ const RC = [[3, 5], [7, 11]]; fn sbox(x) = x.pow(7); let mut s = s; \
         for r in 0..2 { for i in 0..2 { s[i] = sbox(s[i] + RC[r][i]); } s = [2 * s[0] + s[1], s[0] + 2 * s[1]]; } s } \
         mod babybear::Fq over 1 limb, montgomery, s: [_; 2]",
    ]);
}

#[test]
fn fewer_than_one_random_spec_in_a_hundred_is_undecided() {
    let outcome = |seed: u64| {
        let writer = [formula::chains, formula::products, formula::modular][seed as usize % 3];
        let text = writer(&mut Random::new(seed));
        let spec = parse(&text);
        // A shift by a run-time count takes hundreds of proofs, and has a test of its own.
        let shifts = |node: &Node| match node.op {
            Op::Binary(Binary::ShiftLeft | Binary::ShiftRight, _, count) => {
                !matches!(spec.node(count).op, Op::Literal(_))
            }
            _ => false,
        };
        if spec.nodes.iter().any(shifts) {
            return None;
        }
        let ptx = kernel::plain(&spec, "k", None).ok()?.ptx;
        let options = Options {
            search_batches: 0,
            attempts: 2,
            ..Options::default()
        };
        let verdict = prove(&spec, &ptx, options).unwrap().verdict;
        Some((!is_proved(&verdict)).then_some(text))
    };
    let outcomes: Vec<Option<String>> = (0..SEEDS).into_par_iter().filter_map(outcome).collect();
    let open = Vec::from_iter(outcomes.iter().flatten());
    assert!(
        outcomes.len() > 100 && 100 * open.len() < outcomes.len(),
        "of {}: {open:#?}",
        outcomes.len()
    );
}

#[test]
fn what_is_not_covered_is_named() {
    for (text, named) in [
        (
            "(a >> j, a >> k) over 4 limbs, j: u32, k: u32",
            "shifts by a run-time count",
        ),
        ("a / b over 2 limbs", "division by a run-time value"),
        ("a.inv() mod 13 over 1 limb", "inverses"),
        (
            "{ let mut x = a; for _ in 0..k { x = x + a; } x } over 2 limbs, k: u32",
            "loops with a run-time count",
        ),
    ] {
        let Verdict::Undecided(left) = judge(text, &emitted(text)) else {
            panic!("{text} is decided");
        };
        assert!(left.reason.contains(named), "{text}: {left:?}");
    }
}
