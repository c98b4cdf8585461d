//! Launches whose products are convolutions of bytes, against those on the integer multiplier.

use carry_chain::{Device, Kernel};
use carry_chain_testkit::{Random, carries};
use num_bigint::BigUint;

/// So few rows that a warp for each is the fastest way.
const SMALL_BATCH: usize = 256;

/// Each pass makes two products and a square, and a wrong one shows in both results. The first is that
/// of the operands, as they were built.
fn looped(passes: usize, limbs: usize, items: &str) -> Kernel {
    let pass = "x = x * y + b; y = y * y * x + a;";
    let formula =
        format!("{{ let mut x = a; let mut y = b; for _ in 0..{passes} {{ {pass} }} (x, y) }}");
    Kernel::new(&format!("{formula} mod m over {limbs} limbs{items}")).unwrap()
}

/// The columns a, b and m: first the rows that are built to be hard, and then rows that all differ.
fn columns(limbs: usize, rows: usize, has_even_moduli: bool) -> [Vec<u32>; 3] {
    let random = &mut Random::new(limbs as u64);
    let mut hard = carries::montgomery_rows(limbs, random).into_iter();
    let mut columns = [(); 3].map(|()| Vec::new());
    for _ in 0..rows {
        let row = hard.next().unwrap_or_else(|| {
            let is_odd = !has_even_moduli || random.below(8) > 0;
            let m = random.number(limbs) | BigUint::from(if is_odd { 1u32 } else { 2 });
            [random.residue(&m), random.residue(&m), m]
        });
        for (column, number) in columns.iter_mut().zip(row) {
            let words = number.iter_u32_digits().chain(std::iter::repeat(0));
            column.extend(words.take(limbs));
        }
    }
    columns
}

/// Compares both paths on `rows` rows.
fn compare(device: &Device, kernel: &Kernel, limbs: usize, rows: usize) {
    let [a, b, m] = columns(limbs, rows, !kernel.spec().contains("montgomery"));
    let run = |device: &Device, plan_for: usize| {
        let call = kernel.on(device).plan_for(Some(plan_for));
        let call = call.operand("a", &a).operand("b", &b).operand("m", &m);
        call.run::<(Vec<u32>, Vec<u32>)>().unwrap()
    };
    let convolved = run(device, SMALL_BATCH);
    let schedules = kernel.schedules_in_use(device);
    // A GPU whose tensor cores are slow may have passed them over.
    let capability = device
        .stream()
        .map(|stream| stream.context().compute_capability().unwrap());
    if capability.is_none_or(|capability| capability == (9, 0)) {
        assert!(
            schedules.iter().any(|each| each.contains("convolutions")),
            "{schedules:?}"
        );
    }
    let integer = run(&device.without_tensor_cores(), rows);
    assert!(convolved == integer, "{}", kernel.spec());
}

#[test]
fn a_small_batch_of_wide_products_is_convolved() {
    compare(&Device::emulator(), &looped(8, 64, ""), 64, 101);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_convolutions_agree_with_the_integer_path_on_a_billion_products() {
    let device = &crate::gpu();
    let cases = [
        (64, ", montgomery", 4000, 50_001),
        (47, "", 2000, 20_001),
        (96, ", montgomery", 1000, 20_001),
        (128, ", montgomery", 2000, 20_001),
        (128, ", montgomery, constant_time", 1000, 20_001),
        (64, ", constant_time", 1000, 20_001),
        (200, "", 200, 5_001),
        (256, ", montgomery", 1000, 5_001),
        (500, ", montgomery", 100, 2_001),
        (1024, ", montgomery", 50, 1_001),
    ];
    let products: usize = cases.iter().map(|case| 3 * case.2 * case.3).sum();
    assert!(products > 1_000_000_000);
    std::thread::scope(|scope| {
        for (limbs, items, passes, rows) in cases {
            scope.spawn(move || compare(device, &looped(passes, limbs, items), limbs, rows));
        }
    });
}
