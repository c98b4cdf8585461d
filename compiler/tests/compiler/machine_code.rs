//! What ptxas makes of the compiler's PTX, so that a slowdown shows without a GPU.

use crate::oracle::{parse, ptx};
use carry_chain_compiler::{Tuning, kernel};
use carry_chain_testkit::tools::{Assembled, TARGETS, assemble};
use carry_chain_testkit::{Random, formula};
use num_bigint::BigUint;

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_random_modules_assemble_for_every_target() {
    let random = &mut Random::new(10);
    for generate in [formula::chains, formula::products, formula::modular] {
        for _ in 0..8 {
            let ptx = ptx(&generate(random));
            for target in TARGETS {
                assemble(&ptx, target);
            }
        }
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_a_subtraction_is_one_add_a_limb_and_a_split_two_more() {
    let arithmetic = |text: &str| {
        let sass = assemble(&ptx(text), "sm_90").sass();
        let opcodes = [
            "IADD",
            "IMAD.X",
            "IMAD.IADD",
            "VIADD",
            "SEL",
            "ISETP",
            "LOP3",
        ];
        sass.iter()
            .filter(|line| opcodes.iter().any(|opcode| line.starts_with(opcode)))
            .count()
    };
    for limbs in [4, 8, 24] {
        // The same loads, stores and addresses, with one instruction a limb between them.
        let one_a_limb = arithmetic(&format!("a ^ b over {limbs} limbs"));
        assert_eq!(arithmetic(&format!("a - b over {limbs} limbs")), one_a_limb);
        let split = arithmetic(&format!("a - b over {limbs} limbs, split 2"));
        assert!(
            split <= one_a_limb + 2 * (limbs / 2 - 1),
            "{limbs} limbs: {split}"
        );
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_no_negation_is_folded_into_a_shift() {
    let is_folded = |ptx: &str| {
        let is_negated_shift = |line: &String| line.starts_with("LEA") && line.contains(", -R");
        assemble(ptx, "sm_90").sass().iter().any(is_negated_shift)
    };
    for text in [
        "((-a) << 1) + b over 2 limbs",
        "b + (-a) * 8 over 2 limbs",
        "((-a) >> 1) + b over 1 limb",
    ] {
        let cured = ptx(text);
        assert!(!is_folded(&cured), "{text}");
        assert!(
            is_folded(&cured.replace("sub.cc.s32", "sub.cc.u32")),
            "{text}"
        );
    }
}

/// The multiplier's slots that `formula` takes in `field`, where an `IMAD.WIDE` takes two, less
/// those that a kernel spends on addresses.
fn multiplier_slots(formula: &str, field: &str) -> usize {
    let slots = |line: &String| match line.split_whitespace().find(|word| !word.starts_with('@')) {
        Some(opcode) if opcode.starts_with("IMAD.WIDE") || opcode.starts_with("IMAD.HI") => 2,
        Some(opcode) => usize::from(opcode.starts_with("IMAD")),
        None => 0,
    };
    let total = |passes: usize| -> usize {
        let body = format!("let a = {formula}; ").repeat(passes);
        let kernel = assemble(&ptx(&format!("{{ {body} (a, b) }} mod {field}")), "sm_90");
        assert!(!kernel.uses_local_memory(), "{field}: {}", kernel.report);
        kernel.sass().iter().map(slots).sum()
    };
    total(1) - total(0)
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_the_benchmarked_fields_stay_within_their_multiplier_budgets() {
    // Schoolbook Montgomery takes 264 slots at 8 limbs and 588 at 12.
    let budgets = [
        ("bn254::Fq over 8 limbs, montgomery", 237, 203),
        ("bn254::Fr over 8 limbs, montgomery", 237, 203),
        ("bls12_381::Fq over 12 limbs, montgomery", 510, 448),
        ("bls12_377::Fq over 12 limbs, montgomery", 491, 422),
        ("bls12_381::Fr over 8 limbs, montgomery", 226, 175),
        ("pallas::Fq over 8 limbs, montgomery", 177, 139),
        ("p256::Fq over 8 limbs, montgomery", 145, 96),
        ("stark252::Fq over 8 limbs, montgomery", 147, 115),
        ("secp256k1::Fq over 8 limbs", 153, 106),
        ("curve25519::Fq over 8 limbs", 151, 103),
    ];
    for (field, product, square) in budgets {
        let slots = (
            multiplier_slots("a * b", field),
            multiplier_slots("a * a", field),
        );
        assert!(
            slots.0 <= product && slots.1 <= square,
            "{field}: {slots:?}"
        );
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_a_product_of_24_limbs_needs_no_local_memory() {
    let random = &mut Random::new(11);
    let mut modulus = BigUint::new((0..24).map(|_| random.uniform()).collect());
    modulus.set_bit(0, true);
    for form in ["", ", montgomery"] {
        let kernel = assemble(
            &ptx(&format!("a * b mod {modulus} over 24 limbs{form}")),
            "sm_90",
        );
        assert!(!kernel.uses_local_memory(), "{}", kernel.report);
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_sums_folds_and_literal_factors_stay_within_their_instruction_budgets() {
    // These count whole kernels, with their loads and stores.
    for (text, most) in [
        ("a + b mod secp256k1::Fq over 8 limbs", 57),
        ("a * b mod p256::Fq over 8 limbs", 221),
        ("a * b - c * d mod p256::Fq over 8 limbs", 376),
        ("a * 17 mod bn254::Fq over 8 limbs", 83),
        ("a * 121666 mod bn254::Fq over 8 limbs, montgomery", 83),
        ("a.to_montgomery() mod bls12_381::Fq over 12 limbs", 367),
        (
            "(a + b) * b mod curve25519::Fq over 8 limbs, montgomery",
            181,
        ),
        ("a * a + 1 mod bls12_381::Fr over 8 limbs, montgomery", 199),
        ("a * 121666 mod m over 8 limbs, montgomery", 284),
    ] {
        let sass = assemble(&ptx(text), "sm_90").sass();
        let count = sass.iter().filter(|line| !line.starts_with("NOP")).count();
        assert!(count <= most, "{text}: {count}");
    }
}

/// The one-thread kernel for `text`, lowered as a type's `fn` is.
fn as_a_type(text: &str) -> Assembled {
    let (spec, shares_registers) = (parse(text), true);
    let tuning = Tuning {
        shares_registers,
        ..Tuning::default()
    };
    let kernel = kernel::plain_tuned(&spec, "k", None, tuning);
    assemble(&kernel.unwrap().ptx, "sm_90")
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_small_fields_keep_their_instruction_counts() {
    let is_arithmetic = |line: &&String| {
        let opcodes = [
            "IADD3", "IMAD", "VI", "SEL", "ISETP", "LOP3", "SHF", "LEA", "@",
        ];
        opcodes.iter().any(|opcode| line.starts_with(opcode))
    };
    let count = |text: String| as_a_type(&text).sass().iter().filter(is_arithmetic).count();
    let quartic = ", adjoin u.pow(4) = 11";
    let qm31 = ", adjoin i.pow(2) = -1, adjoin u.pow(2) = 2 + i";
    // An addition, a product, a butterfly, and a product in the extension, with any moves of ptxas.
    for (field, tower, budgets) in [
        (
            "babybear::Fq over 1 limb, montgomery",
            quartic,
            [2, 5, 10, 44],
        ),
        (
            "koalabear::Fq over 1 limb, montgomery",
            ", adjoin u.pow(4) = 3",
            [2, 5, 10, 44],
        ),
        ("mersenne31::Fq over 1 limb", qm31, [2, 5, 9, 52]),
        (
            "goldilocks::Fq over 2 limbs",
            ", adjoin u.pow(2) = 7",
            [9, 17, 32, 66],
        ),
    ] {
        let formulas = [
            "(a + b, a, w)",
            "(a * b, a, w)",
            "(a + w * b, a - w * b, a)",
            "(a * b, a, w)",
        ];
        let counts = std::array::from_fn::<_, 4, _>(|index| {
            let items = format!("mod {field}{}", if index == 3 { tower } else { "" });
            // The same loads, stores and addresses, with nothing between them.
            count(format!("{} {items}", formulas[index])) - count(format!("(b, a, w) {items}"))
        });
        let is_within = counts
            .iter()
            .zip(budgets)
            .all(|(&count, most)| count <= most);
        assert!(is_within, "{field}: {counts:?}");
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_the_point_addition_leaves_registers_for_a_kernel() {
    // sppark's MSM has 168 for each thread.
    for (adapter, field, most) in [
        (
            include_str!("../../../examples/sppark/adapter/bn254.cuh"),
            "bn254::Fq over 8",
            92,
        ),
        (
            include_str!("../../../examples/sppark/adapter/bls12_381.cuh"),
            "bls12_381::Fq over 12",
            146,
        ),
    ] {
        let (_, rest) = adapter.split_once("dy) = ").unwrap();
        let (formula, _) = rest.split_once(";\n} >").unwrap();
        let kernel = as_a_type(&format!("{formula} mod {field} limbs, montgomery"));
        let (_, rest) = kernel.report.split_once("Used ").unwrap();
        let registers: usize = rest.split_once(' ').unwrap().0.parse().unwrap();
        assert!(
            registers <= most && !kernel.uses_local_memory(),
            "{field}: {}",
            kernel.report
        );
    }
}
