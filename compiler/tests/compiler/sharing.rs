//! When a formula's values are reduced, and the work that its products share.

use crate::oracle::{check, parse, ptx, wide_products};
use carry_chain_compiler::machine::Cost;
use carry_chain_compiler::{Tuning, lower_tuned};
use carry_chain_testkit::{Random, formula};

const ONE_WORD: [&str; 10] = [
    "babybear::Fq",
    "koalabear::Fq",
    "mersenne31::Fq",
    "3",
    "127",
    "3329",
    "8380417",
    "(1 << 30) + 3",
    "(1 << 30) - 35",
    "1431655765",
];

/// A block of random steps, and each of its steps as a formula of its own.
fn steps(random: &mut Random, literals: &[&str]) -> (String, Vec<String>) {
    let mut names = Vec::from(["a", "b", "c"].map(String::from));
    let (mut text, mut alone, mut unused) = (String::new(), Vec::new(), Vec::new());
    for index in 0..2 + random.below(14) {
        let [x, y] =
            [3, 16].map(|recent| random.pick(&names[names.len().saturating_sub(recent)..]));
        let literal = random.pick(literals);
        let form = random.pick(&[
            "X + Y", "X + Y", "X - Y", "X * Y", "X * Y", "X * X", "-X", "X * K", "X + K",
            "X.pow(5)",
        ]);
        let form = if x == y && form == "X - Y" {
            "-X"
        } else {
            form
        }
        .replace('K', literal);
        text += &format!(
            "let v{index} = {}; ",
            form.replace('X', &x).replace('Y', &y)
        );
        match &form[..] {
            "X.pow(5)" => alone.extend(["a * a", "a * a", "a * b"].map(String::from)),
            _ => alone.push(
                form.replace('X', "a")
                    .replace('Y', if x == y { "a" } else { "b" }),
            ),
        }
        unused.retain(|name| *name != x && (*name != y || !form.contains('Y')));
        names.push(format!("v{index}"));
        unused.push(format!("v{index}"));
    }
    (format!("{{ {text}({}, a) }}", unused.join(", ")), alone)
}

fn items(random: &mut Random) -> String {
    let form = random.pick(&["", ", montgomery"]);
    format!(
        "{form}{}",
        random.pick(&[
            "",
            "",
            "",
            ", lazy",
            ", a: lazy",
            ", flag_free",
            ", split 1"
        ])
    )
}

#[test]
fn formulas_in_one_word_are_right() {
    let random = &mut Random::new(21);
    let literals = [
        "2",
        "3",
        "4",
        "11",
        "15",
        "(-16)",
        "2.inv()",
        "2.inv().pow(8)",
        "2.inv().pow(27)",
        "0x12345678",
    ];
    for round in 0..400 {
        let any = (random.word() >> (1 + random.below(4).pow(2)) | 1)
            .max(3)
            .to_string();
        let modulus = if round % 4 == 0 {
            &any
        } else {
            random.pick(&ONE_WORD)
        };
        let formula = steps(random, &literals).0;
        check(
            &format!("{formula} mod {modulus} over 1 limb{}", items(random)),
            64,
            random,
        );
    }
}

#[test]
fn long_sums_in_one_word_are_right() {
    let random = &mut Random::new(22);
    for modulus in ONE_WORD.iter().chain(&["goldilocks::Fq"]) {
        for terms in [2, 3, 4, 5, 7, 9, 16, 20] {
            let term = |index| {
                let form = random.pick(
                    &[
                        "+ X * Y",
                        "+ X * Y",
                        "- X * Y",
                        "+ X",
                        "- X",
                        "+ (X - Y) * (X + Y)",
                    ][terms % 2 * 3..][..3],
                );
                format!(
                    " {}",
                    form.replace('X', &format!("s[{index}]"))
                        .replace('Y', &format!("s[{}]", 19 - index))
                )
            };
            let sum = String::from_iter((0..terms).map(term));
            let limbs = 1 + usize::from(modulus.starts_with("gold"));
            check(
                &format!(
                    "a{sum} mod {modulus} over {limbs} limbs, s: [_; 20]{}",
                    items(random)
                ),
                96,
                random,
            );
        }
    }
}

#[test]
fn formulas_that_share_work_are_right() {
    let random = &mut Random::new(23);
    let shared = [
        "(a * b, c - a * c, a * (b + c))",
        "{ let (x, y) = (a * c, b * d); (x - y, (a + b) * (c + d) - x - y) }",
        "{ let mut x = a * b; for _ in 0..2 { x = x * a + x * c * a; } (x, a * c, x * a) }",
    ];
    for round in 0..150 {
        let words = random.pick(&[2, 2, 3, 4, 5, 8]);
        let modulus = match round % 5 {
            0 if words == 2 => "goldilocks::Fq".into(),
            _ => (formula::modulus(random, words) | num_bigint::BigUint::from(1u32)).to_string(),
        };
        let text = shared.get(round % 5).map_or_else(
            || steps(random, &["2", "3", "7", "(-12)", "16"]).0,
            |text| text.to_string(),
        );
        let limbs = words + random.pick(&[0, 0, 0, 1]);
        check(
            &format!("{text} mod {modulus} over {limbs} limbs{}", items(random)),
            48,
            random,
        );
    }
}

#[test]
fn shared_work_saves_products() {
    let products = |formula: &str| {
        wide_products(&format!(
            "{formula} mod bls12_381::Fq over 12 limbs, montgomery"
        ))
    };
    // Three products, and four halves of a reduction.
    assert_eq!(products("(a * b, a * c, a * d)"), 5 * 144);
    // Three products and two reductions.
    assert!(
        products("{ let (x, y) = (a * c, b * d); (x - y, (a + b) * (c + d) - x - y) }") <= 5 * 144
    );
}

#[test]
fn a_formula_costs_no_more_than_its_steps_alone() {
    let random = &mut Random::new(24);
    for field in [
        "babybear::Fq over 1 limb, montgomery",
        "mersenne31::Fq over 1 limb",
        "goldilocks::Fq over 2 limbs",
        "bn254::Fr over 8 limbs, montgomery",
        "bls12_381::Fr over 8 limbs, montgomery",
        "secp256k1::Fq over 8 limbs",
    ] {
        let mut known = std::collections::HashMap::new();
        let mut slots = |formula: String| {
            *known.entry(formula).or_insert_with_key(|formula| {
                let tuning = Tuning {
                    shares_registers: true,
                    plan: None,
                };
                let cost = Cost::of(
                    &lower_tuned(&parse(&format!("{formula} mod {field}")), tuning).unwrap(),
                );
                cost.slots()
            })
        };
        for _ in 0..12 {
            let (whole, alone) = steps(random, &["2", "3", "8"]);
            let (together, apart) = (
                slots(whole.clone()),
                alone.into_iter().map(&mut slots).sum::<usize>(),
            );
            assert!(
                together <= apart,
                "{together} > {apart}: {whole} mod {field}"
            );
        }
    }
}

#[test]
fn the_header_prices_a_short_factor_as_it_is() {
    let text = "a * k mod secp256k1::Fq over 8 limbs, k: u32";
    let wanted = format!("; {} wide multiplies", wide_products(text));
    let header = ptx(text).lines().nth(1).unwrap().to_owned();
    assert!(header.contains(&wanted), "{header}");
}
