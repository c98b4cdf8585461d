//! The random sweep: on the emulator, on a GPU, and through the launchers.
//!
//! `CARRY_CHAIN_SWEEP=5000..9000` runs those seeds in place of the usual ones.

use std::ops::Range;
use std::panic;

use carry_chain::{Device, Error, Kernel};
use carry_chain_testkit::sweep::{Case, any_schedule, in_residues};
use carry_chain_testkit::{Random, formula};
use num_bigint::BigUint;
use rayon::prelude::*;

type Answers = Vec<Vec<BigUint>>;

/// Formulas that once had a wrong answer in some layout, and wide ones that the sweep seldom draws.
const CHOSEN: [&str; 17] = [
    "k.pow(e) mod m over 8 limbs, k: u32",
    "(k * a + k).pow(e) mod m over 40 limbs, k: u32, e: 1",
    "if (a == b) ^ c { a + 1 } else { b } over 2 limbs, c: bool",
    "((-a) << 1) + b over 1 limb",
    "a - b + c over 7 limbs, c: bool, carry_out",
    "(a + b, a < b) over 33 limbs, b: 20",
    "(a - b) >> 45 over 130 limbs, split 9",
    "(a * b, a - b, a == b) mod m over 40 limbs",
    "(a * b - a * a, (a + 5).half()) mod m over 64 limbs, montgomery",
    "a * b * a mod m over 100 limbs, montgomery, flag_free",
    "a.pow(k) + residue(k) mod m over 36 limbs, k: u32",
    "{ let mut x = a; for _ in 0..k & 7 { x = x * x - b; } x } mod m over 48 limbs, k: u32, montgomery",
    "a * b + 3 mod (1 << 1279) - 1 over 40 limbs",
    // So many products that each is a call.
    "(a * b - a, a * a) mod bn254::Fq over 8 limbs, montgomery, \
     adjoin i.pow(2) = -1, adjoin v.pow(3) = 9 + i, adjoin w.pow(2) = v",
    "a * b + b * b * k mod bls12_381::Fq over 12 limbs, k: base, adjoin i.pow(2) = -1, adjoin v.pow(3) = 1 + i",
    "{ let mut s = [a, b]; for i in 0..20 { s[i % 2] = s[0] * s[1] - a * s[0] * residue(k) - 7 * b; } s } \
     mod secp256k1::Fq over 8 limbs, k: u32",
    "{ let mut s = [a, b]; for i in 0..20 { s[i % 2] = (s[0] - b) * (s[1] + a) - s[0] * s[0] * 3.inv(); } s } \
     mod p256::Fq over 8 limbs, montgomery, lazy",
];

/// Fails with the first few of the seeds that have a `fault`, once all have been tried.
fn sweep(usual: Range<u64>, fault: impl Fn(u64) -> Option<String> + Sync) {
    let seeds = std::env::var("CARRY_CHAIN_SWEEP").map_or(usual, |seeds| {
        let (start, end) = seeds.split_once("..").expect("a range");
        start.parse().unwrap()..end.parse().unwrap()
    });
    let try_seed = |seed| {
        let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| fault(seed)));
        let fault = outcome.unwrap_or_else(|_| Some("a panic".to_owned()))?;
        Some(format!("seed {seed}: {fault:.1500}"))
    };
    let faults: Vec<_> = seeds.clone().into_par_iter().filter_map(try_seed).collect();
    let first = faults[..faults.len().min(20)].join("\n\n");
    assert!(
        faults.is_empty(),
        "{} of {seeds:?} failed:\n{first}",
        faults.len()
    );
}

/// Runs the case's own kernel, in the schedule that was drawn for it.
fn run_its_kernel(case: &Case, device: &Device) -> Result<Answers, Error> {
    let (batch, count) = (&case.launch, case.rows.len());
    let arrays = batch.arrays(&case.rows);
    let uploads = arrays.iter().map(|bytes| device.upload(bytes));
    let mut buffers = uploads.collect::<Result<Vec<_>, _>>()?;
    let (results, operands) = buffers.split_at_mut(batch.results.len());
    let results = results
        .iter_mut()
        .map(|buffer| buffer.slice_mut(batch.misalignment..));
    let mut results = results.collect::<Result<Vec<_>, _>>()?;
    let operands = operands
        .iter()
        .map(|buffer| buffer.slice(batch.misalignment..));
    let operands = operands.collect::<Result<Vec<_>, _>>()?;
    let blocks = batch.blocks(count);
    let mut scratch = vec![0xa5u8; blocks as usize * batch.scratch_bytes];

    let module = device.load_ptx(&case.kernel.ptx)?;
    let mut launch = module.launch(&case.kernel.name);
    for result in &mut results {
        launch = launch.output(result);
    }
    for operand in &operands {
        launch = launch.input(operand);
    }
    launch = launch.value(count as u64);
    if !scratch.is_empty() {
        launch = launch.output(&mut scratch);
    }
    let launch = launch.shared_memory(batch.shared_bytes as u32);
    // SAFETY: these are the parameters and the grid that the compiler gave for the kernel.
    unsafe { launch.run_grid([blocks, 1, 1], [batch.block, 1, 1]) }?;
    drop((results, operands));
    let arrays = buffers.iter().map(|buffer| buffer.to_vec());
    Ok(batch.answers(arrays.collect::<Result<Vec<_>, _>>()?, count))
}

/// Runs the case's spec as a user would, in the schedule that suits `planned` rows.
fn launch(case: &Case, planned: usize, device: &Device) -> Result<Answers, Error> {
    let mut batch = case.launch.clone();
    batch.misalignment = 0;
    let kernel = Kernel::new(&case.spec.text)?;
    crate::launch(&kernel, device, &batch, &case.rows, planned)
}

#[test]
fn every_schedule_is_right_on_the_emulator() {
    sweep(0..360, |seed| Case::draw(seed).fault_on_the_emulator());
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_runs_every_schedule_rightly() {
    let gpu = crate::gpu();
    sweep(0..1200, |seed| {
        let case = Case::draw(seed);
        case.fault(run_its_kernel(&case, &gpu))
    });
}

on_each_device!(chosen_formulas_are_right_in_any_schedule);

fn chosen_formulas_are_right_in_any_schedule(device: &Device) {
    sweep(0..4 * CHOSEN.len() as u64, |seed| {
        let text = CHOSEN[seed as usize % CHOSEN.len()];
        let case = Case::of(text, 37, &mut Random::new(seed), any_schedule);
        case.fault(run_its_kernel(&case, device))
    });
}

on_each_device!(formulas_with_a_modulus_are_right_in_a_residue_number_system);

fn formulas_with_a_modulus_are_right_in_a_residue_number_system(device: &Device) {
    const FAMILIES: [fn(&mut Random) -> String; 4] = [
        formula::modular,
        formula::whole_language,
        formula::arrays,
        formula::towers,
    ];
    let count = if device.is_gpu() { 200 } else { 20 };
    sweep(0..count, |seed| {
        let random = &mut Random::new(seed);
        let draw = |_| {
            let text = FAMILIES[seed as usize % FAMILIES.len()](random);
            Case::try_of(&text, 70, random, in_residues)
        };
        let case = (0..100).find_map(draw).expect("many have a modulus");
        case.fault(run_its_kernel(&case, device))
    });
}

on_each_device!(launchers_are_right_for_small_and_large_batches);

fn launchers_are_right_for_small_and_large_batches(device: &Device) {
    let count = if device.is_gpu() { 400 } else { 60 };
    sweep(10_000..10_000 + count, |seed| {
        let case = Case::draw(seed);
        let planned = [1, 5000, 1 << 30][seed as usize / 12 % 3];
        case.fault(launch(&case, planned, device))
    });
}
