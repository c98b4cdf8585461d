//! Products as convolutions of bytes, on the emulator, against the spec's meaning.

use crate::oracle::parse;
use carry_chain_compiler::kernel;
use carry_chain_compiler::machine::Machine;
use carry_chain_compiler::schedule::{Batch, Choices, MultiplierKind, Schedule, candidates};
use carry_chain_syntax::Spec;
use carry_chain_testkit::sweep::Case;
use carry_chain_testkit::{Random, carries, operands};
use num_bigint::BigUint;

fn hopper() -> Batch {
    Batch::on(Machine::new(90))
}

/// The schedule with parts of `words` words.
fn convolved(spec: &Spec, words: usize) -> Schedule {
    let batch = hopper();
    candidates(spec, &batch).unwrap().convolved(words).unwrap()
}

/// The words in a part, if a block just holds `limbs`.
fn part_for(limbs: usize) -> usize {
    limbs.div_ceil(32).next_multiple_of(2)
}

/// Checks `text` on `count` random rows, and then on one whose operands are as great as they can be.
fn check(text: &str, words: usize, count: usize) {
    let spec = parse(text);
    let random = &mut Random::new(text.len() as u64);
    let mut rows = Vec::from_iter((0..count).map(|_| operands::row(&spec, random)));
    if spec.modulus.is_none() && !spec.signed {
        let ones = |size: usize| (BigUint::from(1u32) << (8 * size)) - 1u32;
        rows.push(
            spec.operand_columns()
                .iter()
                .map(|x| ones(x.size()))
                .collect(),
        );
    }
    let schedule = convolved(&spec, words);
    let case = Case::new(spec, &hopper(), schedule, rows);
    assert!(case.kernel.ptx.contains("mma.sync"), "{text}");
    case.check_on_the_emulator();
}

#[test]
fn whole_and_low_products_are_right() {
    for limbs in [33, 64, 96, 128, 150, 256, 290] {
        let words = part_for(limbs);
        let whole = format!("over {} limbs, a: {limbs}, b: {limbs}", 2 * limbs);
        check(&format!("(a * b, a * a) {whole}"), words, 6);
        check(
            &format!("a * b over {limbs} limbs, constant_time"),
            words,
            6,
        );
    }
    check("a * b >> 32768 over 1024 limbs", 32, 2);
}

#[test]
fn factors_of_other_lengths_and_signs_are_right() {
    for (text, words) in [
        ("a * b over 300 limbs, a: 250, b: 50", 2),
        ("a * b + a over 330 limbs, a: 130, b: 197", 2),
        ("(a * b, b * b) over 200 limbs, a: 7, b: 128", 4),
        (
            "(a + b) * (a - b) * b over 140 limbs, signed, a: signed 64, b: signed 40",
            2,
        ),
        ("a * b % (a + 1) over 64 limbs, flag_free", 2),
    ] {
        check(text, words, 9);
    }
}

#[test]
fn karatsubas_method_is_right_for_either_sign_of_each_difference() {
    check("(a * b, a * a) over 768 limbs, a: 384, b: 384", 6, 12);
    check("a * b over 800 limbs, a: 512, b: 300, constant_time", 8, 8);
}

#[test]
fn division_in_wide_digits_is_right() {
    let constant = "((1 << 4200) / 7)";
    for (text, words) in [
        ("(a / b, a % b) over 256 limbs, b: 128", 4),
        ("(a / b, a % b) over 300 limbs, b: 161, constant_time", 6),
        ("(a / b, a % b) over 700 limbs, b: 257", 8),
        (
            "(a / (b | 1 << 4095), a % (1 << 4095 | b & 1)) over 290 limbs, b: 128",
            2,
        ),
        (
            &format!("(a / {constant}, a % {constant}) over 280 limbs"),
            6,
        ),
        ("a * b mod m over 256 limbs", 8),
    ] {
        check(text, words, 40);
    }
}

#[test]
fn montgomery_products_are_right_where_carries_run_far() {
    let random = &mut Random::new(1);
    for (limbs, tail) in [
        (32, ""),
        (64, ""),
        (64, ", constant_time"),
        (96, ""),
        (96, ", constant_time"),
        (128, ""),
        (224, ""),
        (256, ""),
        (288, ""),
        (320, ", constant_time"),
    ] {
        let spec = parse(&format!(
            "(a * b, a * a) mod m over {limbs} limbs, montgomery{tail}"
        ));
        let rows = carries::montgomery_rows(limbs, random);
        let schedule = convolved(&spec, part_for(limbs));
        let rows = rows.into_iter().map(Vec::from).collect();
        Case::new(spec, &hopper(), schedule, rows).check_on_the_emulator();
    }
}

/// Those rows need each of the three branches that pass a carry between lanes.
#[test]
fn a_product_without_one_of_its_rare_branches_is_wrong() {
    let spec = parse("a * b mod m over 64 limbs, montgomery");
    let rows = carries::montgomery_rows(64, &mut Random::new(2));
    let schedule = convolved(&spec, 2);
    let rows = rows.into_iter().map(Vec::from).collect();
    let mut case = Case::new(spec, &hopper(), schedule, rows);
    let right = Vec::from_iter(case.kernel.ptx.lines().map(str::to_owned));
    let starts =
        (0..right.len()).filter(|&at| right[at].contains("pass a carry from lane to lane"));
    let starts = Vec::from_iter(starts);
    // Those before them invert the modulus.
    for &start in &starts[starts.len() - 3..] {
        let mut lines = right.clone();
        let (_, label) = right[start - 1]
            .split_once("bra")
            .expect("a branch comes first");
        lines[start - 1] = format!("bra {label}");
        case.kernel.ptx = lines.join("\n");
        let fault = case.fault_on_the_emulator().expect("a carry is lost");
        assert!(fault.contains("gave"), "{fault}");
    }
}

#[test]
fn the_widest_modulus_is_right() {
    check("a * b mod m over 1024 limbs, montgomery", 32, 2);
}

#[test]
fn formulas_are_right_with_any_modulus_and_in_either_form() {
    let ladder = "{ let mut x = a; let mut z = b; for _ in 0..k & 3 { \
        let s = (x + z) * (x + z); let d = (x - z) * (x - z); x = s * d; z = (s - d) * (d + 5 * s); } \
        (x, z, x == z) }";
    let constant = "((1 << 2000) / 7 | 1)";
    for (formula, modulus, limbs, tail) in [
        ("a.pow(e)", "m", 47, ", e: public 1"),
        ("a.pow(e)", "m", 64, ", e: 1"),
        ("a.pow(e)", "m", 70, ", e: 1, constant_time"),
        ("a.pow(e)", "m", 100, ", e: 1, montgomery"),
        ("a.pow(65537)", "m", 128, ""),
        (
            "{ let mut x = a; for _ in 0..2 { x = x * x * b; } x }",
            "m",
            260,
            "",
        ),
        ("a.pow(65537)", constant, 64, ""),
        ("a.pow(65537)", "(1 << 2000) - 2", 64, ""),
        ("a * b", "m", 64, ""),
        ("(a * b).inv().from_montgomery()", "m", 50, ", montgomery"),
        (ladder, "m", 64, ", k: u32"),
        (ladder, constant, 63, ", k: u32, montgomery"),
    ] {
        let text = format!("{formula} mod {modulus} over {limbs} limbs{tail}");
        check(&text, part_for(limbs), 13);
    }
}

/// Each of these was timed both ways on Hopper.
#[test]
fn launchers_convolve_where_that_is_faster() {
    let is_chosen = |text: &str, batch: &Batch, rows: u64| {
        let choices = kernel::choices(&parse(text), batch).unwrap();
        choices.best(rows).multiplier == MultiplierKind::Convolution
    };
    let many = Choices::LARGE_BATCH;
    let product = "a * b over 256 limbs, a: 128, b: 128";
    for (text, rows, is_faster) in [
        (product, many, true),
        ("a * b over 64 limbs, a: 32, b: 32", many, false),
        ("a * b mod m over 128 limbs, montgomery", many, false),
        // A residue number system is faster still.
        ("a.pow(65537) mod m over 128 limbs", many, false),
        ("a.pow(e) mod m over 256 limbs", many, true),
        ("a.pow(e) mod m over 64 limbs, e: public", 256, true),
        ("a.pow(e) mod m over 32 limbs, e: public", many, false),
    ] {
        assert_eq!(is_chosen(text, &hopper(), rows), is_faster, "{text}");
    }
    assert!(!is_chosen(product, &Batch::on(Machine::new(75)), many));
}
