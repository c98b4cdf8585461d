//! Reductions on the tensor cores, on the emulator, against the spec's meaning.

use crate::oracle::parse;
use carry_chain_compiler::kernel;
use carry_chain_compiler::machine::Machine;
use carry_chain_compiler::schedule::{Batch, Choices, Engine, Refusal, Schedule, candidates};
use carry_chain_syntax::{Modulus, Spec};
use carry_chain_testkit::sweep::Case;
use carry_chain_testkit::{Random, formula, operands, tools};
use num_bigint::BigUint;

const ENGINES: [Engine; 2] = [Engine::Warp, Engine::Block];

/// For an odd modulus that all rows share.
fn batch(spec: &Spec, arch: u32) -> Batch {
    let is_modulus = |index| spec.modulus == Some(Modulus::Operand(index));
    let shared = Vec::from_iter((0..spec.operands.len()).map(is_modulus));
    Batch {
        odd_modulus: shared.contains(&true),
        shared,
        ..Batch::on(Machine::new(arch))
    }
}

fn folded(spec: &Spec, batch: &Batch, engine: Engine, lanes: u32) -> Result<Schedule, Refusal> {
    candidates(spec, batch).unwrap().folded(engine, lanes)
}

/// `count` rows modulo `modulus`. The first few have the greatest residues, and those whose product
/// has a low half of all ones.
fn rows(spec: &Spec, modulus: &BigUint, count: usize, random: &mut Random) -> Vec<Vec<BigUint>> {
    let half = BigUint::from(1u32) << (16 * spec.words(&spec.limbs).unwrap());
    let extremes = [
        [modulus - 1u32, modulus - 1u32],
        [&half - 1u32, &half + 1u32],
    ];
    let mut rows: Vec<_> = (0..count).map(|_| operands::row(spec, random)).collect();
    for (number, row) in rows.iter_mut().enumerate() {
        for (index, operand) in spec.operands.iter().enumerate() {
            if spec.modulus == Some(Modulus::Operand(index)) {
                row[index] = modulus.clone();
            } else if operand.is_residue && operand.count() == 1 {
                let drawn = extremes
                    .get(number)
                    .map_or(&row[index], |pair| &pair[index % 2]);
                row[index] = drawn % modulus;
            }
        }
    }
    rows
}

/// Checks `formula` modulo `modulus`, as a constant and as an operand, on `count` rows.
fn check(
    formula: &str,
    modulus: &BigUint,
    tail: &str,
    (engine, lanes): (Engine, u32),
    count: usize,
) {
    for name in [modulus.to_string(), "m".to_owned()] {
        let spec = parse(&format!("{formula} mod {name} {tail}"));
        let batch = batch(&spec, 90);
        let schedule = folded(&spec, &batch, engine, lanes).unwrap();
        let rows = rows(&spec, modulus, count, &mut Random::new(count as u64));
        Case::new(spec, &batch, schedule, rows).check_on_the_emulator();
    }
}

/// The greatest, the least of the full width, the least of all, and one with no pattern.
fn moduli(limbs: usize, random: &mut Random) -> [BigUint; 4] {
    let one = BigUint::from(1u32);
    let drawn = BigUint::new((0..limbs).map(|_| random.uniform()).collect());
    let least = (&one << (32 * limbs - 32)) + 2u32;
    [
        (&one << (32 * limbs)) - 1u32,
        least | &one,
        3u32.into(),
        drawn | one,
    ]
}

#[test]
fn products_are_right_at_the_extremes_of_each_width() {
    let mut random = Random::new(1);
    for engine in ENGINES {
        for (limbs, lanes) in [(8, 1), (11, 1), (32, 1), (39, 2)] {
            for modulus in moduli(limbs, &mut random) {
                let tail = format!("over {limbs} limbs, montgomery");
                check("(a * b, a * a)", &modulus, &tail, (engine, lanes), 33);
            }
        }
    }
}

#[test]
fn rows_that_branch_apart_stay_in_step() {
    let mut random = Random::new(3);
    let looped = "{ let mut x = a; for _ in 0..k & 3 { x = x * x - b * a + 1; } (x, x == a) }";
    for engine in ENGINES {
        for (formula, lanes, form, count) in [
            (looped, 1, ", montgomery", 130),
            (looped, 2, "", 1),
            ("a.pow(k & 255) - (a * b).half()", 1, "", 97),
            (
                "(residue(k) * a.pow(11)).to_montgomery()",
                2,
                ", montgomery, flag_free",
                65,
            ),
            (
                "a.from_montgomery().pow(k & 15)",
                1,
                ", constant_time, split 3",
                31,
            ),
        ] {
            let [.., modulus] = moduli(7, &mut random);
            let modulus = modulus >> random.pick(&[0, 3]) | BigUint::from(1u32);
            let tail = format!("over 7 limbs, k: u32{form}");
            check(formula, &modulus, &tail, (engine, lanes), count);
        }
    }
}

#[test]
fn random_formulas_are_right() {
    let (mut random, mut served) = (Random::new(4), 0);
    for _ in 0..40 {
        let draw = random.pick(&[formula::modular, formula::arrays, formula::towers]);
        let spec = parse(&draw(&mut random));
        let batch = batch(&spec, 90);
        let schedule = folded(&spec, &batch, random.pick(&ENGINES), 1);
        if let (Some(Modulus::Constant(modulus)), Ok(schedule)) = (&spec.modulus, schedule) {
            let rows = rows(&spec, modulus, 20, &mut random);
            Case::new(spec, &batch, schedule, rows).check_on_the_emulator();
            served += 1;
        }
    }
    assert!(served >= 10, "only {served} could use the tensor cores");
}

const PRODUCTS: &str = "{ let mut x = a; for _ in 0..128 { x = x * b; } x }";
const SQUARES: &str = "{ let mut x = a; for _ in 0..128 { x = x * x; } x }";

/// Each of these was timed both ways on Hopper, or cannot use the tensor cores.
#[test]
fn launchers_choose_the_tensor_cores_where_they_are_faster() {
    let chosen = |text: &str, change: fn(&mut Batch)| {
        let spec = parse(text);
        let mut batch = batch(&spec, 90);
        change(&mut batch);
        let choices = kernel::choices(&spec, &batch).unwrap();
        choices.best(Choices::LARGE_BATCH).uses_tensor_cores()
    };
    let poseidon = include_str!("../../../examples/specs/poseidon2-bn254.spec");
    assert!(chosen(poseidon, |_| {}));
    for (formula, modulus, limbs, is_faster) in [
        (PRODUCTS, "bn254::Fq", 8, true),
        (SQUARES, "bn254::Fq", 8, true),
        (PRODUCTS, "bls12_381::Fq", 12, true),
        (SQUARES, "bls12_381::Fq", 12, true),
        (PRODUCTS, "m", 32, true),
        ("a.pow(e)", "m", 64, true),
        ("a * b", "bn254::Fq", 8, false),
        ("a * b * a * b * a", "bn254::Fq", 8, false),
        ("a.sqrt()", "bn254::Fq", 8, false),
        (PRODUCTS, "pallas::Fq", 8, false),
        (PRODUCTS, "m", 6, false),
    ] {
        let text = format!("{formula} mod {modulus} over {limbs} limbs, montgomery");
        assert_eq!(chosen(&text, |_| {}), is_faster, "{text}");
    }
    let power = "a.pow(e) mod m over 16 limbs";
    assert!(chosen(power, |_| {}) && chosen(power, |batch| batch.machine = Machine::new(120)));
    assert!(!chosen(power, |batch| batch.machine.arch = 75));
    assert!(!chosen(power, |batch| batch.machine.tensor_cores = false));
    assert!(!chosen(power, |batch| batch.odd_modulus = false));
    assert!(!chosen(&format!("{power}, montgomery"), |batch| batch
        .shared
        .clear()));
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_tensor_kernels_assemble_for_their_targets() {
    for (arch, target, instruction) in [
        (80, "sm_80", "IMMA"),
        (90, "sm_90a", "IGMMA"),
        (120, "sm_120", "IMMA"),
    ] {
        let spec = parse(&format!(
            "{SQUARES} mod bls12_381::Fq over 12 limbs, montgomery"
        ));
        let kernel =
            kernel::launcher(&spec, "k", &batch(&spec, arch), Choices::LARGE_BATCH).unwrap();
        let assembled = tools::assemble(&kernel.ptx, target);
        assert!(!assembled.uses_local_memory(), "{}", assembled.report);
        assert!(
            assembled
                .sass()
                .iter()
                .any(|line| line.starts_with(instruction))
        );
    }
}

#[test]
fn a_shared_factor_gets_a_matrix_of_its_own() {
    let mut random = Random::new(6);
    let horner = "{ let mut x = a; for _ in 0..3 { x = (x + a) * b - c * x * x; } (x, b * b) }";
    for (engine, limbs, form) in [(Engine::Warp, 8, ""), (Engine::Block, 11, ", montgomery")] {
        let [greatest, least, _, drawn] = moduli(limbs, &mut random);
        for modulus in [greatest, least, drawn >> 2 | BigUint::from(1u32)] {
            let spec = parse(&format!("{horner} mod {modulus} over {limbs} limbs{form}"));
            let batch = Batch {
                shared: vec![false, true, true],
                ..batch(&spec, 90)
            };
            let schedule = folded(&spec, &batch, engine, 1).unwrap();
            let mut rows = rows(&spec, &modulus, 9, &mut random);
            let shared = [&modulus - 1u32, random.residue(&modulus)];
            rows.iter_mut()
                .for_each(|row| row[1..].clone_from_slice(&shared));
            let case = Case::new(spec, &batch, schedule, rows);
            assert!(case.kernel.ptx.contains("a product with a shared operand"));
            case.check_on_the_emulator();
        }
    }
}

#[test]
fn short_numbers_under_a_key_stay_on_the_multiplier() {
    let is_offered = |modulus: &str, limbs: usize, key: &str| {
        let spec = parse(&format!(
            "sum(a.pow(e)) mod {modulus} over {limbs} limbs, montgomery, e: public{key}"
        ));
        let choices = kernel::choices(&spec, &batch(&spec, 90)).unwrap();
        let ranked = choices.ranked(Choices::LARGE_BATCH);
        ranked.iter().any(Schedule::uses_tensor_cores)
    };
    assert!(is_offered("bn254::Fq", 8, ""));
    assert!(!is_offered("bn254::Fq", 8, ", by k"));
    assert!(is_offered("(1 << 511) + 0x1234567", 16, ", by k"));
}
