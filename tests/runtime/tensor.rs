//! Launches that reduce on the tensor cores, against those that do not.

use carry_chain::{Device, Kernel};
use carry_chain_compiler::machine::Machine;
use carry_chain_testkit::Random;
use num_bigint::BigUint;

const BN254: &str = "21888242871839275222246405745257275088696311157297823662689037894645226208583";
const BLS12_381: &str = "4002409555221667393417789825735904156556882819939007885332058136124031650490837864442687629129015664037894272559787";

/// Each pass makes two products and a square, and a wrong one shows in both results.
fn looped(passes: usize, modulus: &str, limbs: usize, form: &str) -> Kernel {
    let pass = "x = x * y + b; y = y * y * x + a;";
    let formula =
        format!("{{ let mut x = a; let mut y = b; for _ in 0..{passes} {{ {pass} }} (x, y) }}");
    let kernel = Kernel::new(&format!("{formula} mod {modulus} over {limbs} limbs{form}")).unwrap();
    let shared: &[&str] = if modulus == "m" { &["m"] } else { &[] };
    let module = kernel.launcher_ptx(shared, Machine::new(90), None).unwrap();
    assert!(module.contains("mma"), "{}", kernel.spec());
    kernel
}

/// Compares both paths on `rows` rows, with the modulus `m` if the kernel takes one.
fn compare(device: &Device, kernel: &Kernel, m: &BigUint, limbs: usize, rows: usize) {
    let mut random = Random::new(rows as u64);
    let words = |number: &BigUint| {
        let mut words = number.to_u32_digits();
        words.resize(limbs, 0);
        words
    };
    // Coprime periods make every row another pair.
    let [a, b] = [1009, 1013].map(|period: usize| {
        let residues = (0..period.min(rows)).flat_map(|_| words(&random.residue(m)));
        residues.collect::<Vec<u32>>().repeat(rows.div_ceil(period))[..rows * limbs].to_vec()
    });
    let [tensor, integer] = [device, &device.without_tensor_cores()].map(|device| {
        let mut call = kernel
            .on(device)
            .plan_for(Some(1 << 30))
            .operand("a", &a)
            .operand("b", &b);
        if kernel.operands().any(|name| name == "m") {
            call = call.shared("m", &words(m));
        }
        call.unchecked().run::<(Vec<u32>, Vec<u32>)>().unwrap()
    });
    assert!(tensor == integer, "{} with {m:#x}", kernel.spec());
}

/// The greatest modulus of `limbs` limbs, the least, and one with no pattern.
fn moduli(limbs: usize) -> [BigUint; 3] {
    let (one, mut random) = (BigUint::from(1u32), Random::new(limbs as u64));
    let drawn = BigUint::new((0..limbs).map(|_| random.uniform()).collect());
    [
        (&one << (32 * limbs)) - 1u32,
        (&one << (32 * limbs - 32)) + 1u32,
        drawn | one,
    ]
}

#[test]
fn a_plain_shared_modulus_may_be_odd_or_even() {
    let (device, kernel) = (Device::emulator(), looped(16, "m", 16, ""));
    let [.., odd] = moduli(16);
    compare(&device, &kernel, &odd, 16, 3);
    compare(&device, &kernel, &(odd - 1u32), 16, 3);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_tensor_cores_agree_with_the_integer_path_on_a_billion_products() {
    let device = crate::gpu();
    // Each kernel makes over 10^8 products, and the first two over 10^9 each.
    let constants = [
        (BN254.to_owned(), 8, ", montgomery", 400_001),
        (BLS12_381.to_owned(), 12, ", montgomery", 400_001),
        (moduli(24)[2].to_string(), 24, "", 40_001),
    ];
    std::thread::scope(|scope| {
        let device = &device;
        for (modulus, limbs, form, rows) in &constants {
            let (kernel, m) = (
                looped(1000, modulus, *limbs, form),
                modulus.parse().unwrap(),
            );
            scope.spawn(move || compare(device, &kernel, &m, *limbs, *rows));
        }
        for (limbs, form) in [(16, ""), (32, ", montgomery"), (64, "")] {
            scope.spawn(move || {
                let kernel = looped(1000, "m", limbs, form);
                for m in moduli(limbs) {
                    compare(device, &kernel, &m, limbs, 12_345);
                }
            });
        }
    });
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_is_timed_where_the_estimates_are_not_its_own() {
    let device = carry_chain_runtime::health::posing_as(&crate::gpu(), 80);
    for (passes, limbs) in [(100, 16), (100, 64), (100_000, 16)] {
        let kernel = looped(passes, "m", limbs, ", montgomery");
        compare(&device, &kernel, &moduli(limbs)[2], limbs, 100);
        println!(
            "{passes} passes of {limbs} limbs: {:?}",
            kernel.schedules_in_use(&device)
        );
    }
}
