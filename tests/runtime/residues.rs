//! Launches in a residue number system, against those on the integer multiplier.

use carry_chain::{Device, Kernel};
use carry_chain_compiler::schedule::System;
use carry_chain_testkit::Random;
use num_bigint::BigUint;

/// Three products and four sums in each pass, of which a wrong one shows in both results.
const LOOP: &str = "{ let mut x = a; let mut y = b; \
    for _ in 0..500 { x = x * y + b; y = (y - x) * (y - x) * a + x; } (x, y) }";

/// The columns a, b and m. Most moduli are full, but some are short or 1, and a few share a factor with
/// the system's base.
fn columns(limbs: usize, rows: usize, is_odd: bool) -> [Vec<u32>; 3] {
    let random = &mut Random::new(limbs as u64);
    let primes = System::holding(limbs).unwrap().primes();
    let mut columns = [(); 3].map(|()| Vec::new());
    for row in 0..rows {
        let uniform = BigUint::new((0..limbs).map(|_| random.uniform()).collect());
        let odd = |number: BigUint| number | BigUint::from(1u32);
        let m = match row % 16 {
            _ if row % 5000 == 1 => odd(uniform >> 32) * random.pick(&primes),
            0 => odd(random.number(limbs)),
            1 => odd(uniform >> random.below(32 * limbs + 1)),
            2 if !is_odd => odd(uniform >> 1) << 1,
            _ => odd(uniform),
        };
        let row = [random.residue(&m), random.residue(&m), m];
        for (column, number) in columns.iter_mut().zip(row) {
            let words = number.iter_u32_digits().chain(std::iter::repeat(0));
            column.extend(words.take(limbs));
        }
    }
    columns
}

/// Compares both paths on `rows` rows, for a `formula` with two results.
fn compare(device: &Device, formula: &str, limbs: usize, items: &str, rows: usize) {
    let kernel = Kernel::new(&format!("{formula} mod m over {limbs} limbs{items}")).unwrap();
    let [a, b, m] = columns(limbs, rows, items.contains("montgomery"));
    let run = |device: &Device, plan_for: usize| {
        let call = kernel.on(device).plan_for(Some(plan_for));
        let call = call.operand("a", &a).operand("b", &b).operand("m", &m);
        call.run::<(Vec<u32>, Vec<u32>)>().unwrap()
    };
    let in_residues = run(device, 1 << 30);
    let schedules = kernel.schedules_in_use(device);
    let context = device.stream().map(|stream| stream.context());
    if context.is_none_or(|context| context.compute_capability().unwrap() == (9, 0)) {
        let is_sound = |each: &String| each.contains("residue") && !each.contains("at -O");
        assert!(schedules.iter().any(is_sound), "{limbs}: {schedules:?}");
    }
    let integer = run(&device.without_tensor_cores(), rows);
    assert!(in_residues == integer, "{}", kernel.spec());
}

#[test]
fn a_large_batch_of_long_chains_is_done_in_residues() {
    let formula = LOOP.replace("500", "50");
    compare(&Device::emulator(), &formula, 32, "", 1);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_residues_agree_with_the_integer_path_on_a_billion_products() {
    let device = &crate::gpu();
    let power = "(a.pow(b), a * a)";
    let cases = [
        (LOOP, 24, "", 100_001),
        (power, 32, ", b: public", 200_001),
        (LOOP, 41, ", montgomery", 40_001),
        (power, 48, ", m: public, constant_time", 40_001),
        (power, 64, ", b: public", 100_001),
        (LOOP, 64, "", 40_001),
        (power, 80, ", montgomery", 20_001),
        (power, 96, ", b: public", 40_001),
        (LOOP, 113, "", 20_001),
        (power, 128, ", b: public, montgomery", 20_001),
    ];
    let in_a_row = |formula, limbs| if formula == LOOP { 1500 } else { 32 * limbs };
    let products = cases.map(|(formula, limbs, _, rows)| in_a_row(formula, limbs) * rows);
    assert!(products.iter().sum::<usize>() > 1_000_000_000);
    std::thread::scope(|scope| {
        for (formula, limbs, items, rows) in cases {
            scope.spawn(move || compare(device, formula, limbs, items, rows));
        }
    });
}
