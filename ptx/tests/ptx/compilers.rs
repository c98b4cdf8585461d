//! What real compilers emit.

use std::process::Command;

use carry_chain_testkit::emulate::Batch;
use carry_chain_testkit::{Random, tools};
use num_bigint::BigUint;

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/ptx/sample.cu");

fn mix(a: u64, b: u64) -> u64 {
    let digit =
        |value: u64, place: u64| i64::from((value / 1000_u64.pow(place as u32) % 1000) as i8);
    let (wide_a, wide_b) = (u128::from(a), u128::from(b));
    match a % 7 {
        0 => (wide_a * wide_b % (wide_b | 1)).wrapping_add((wide_a << 64 | wide_b) / (wide_a | 3))
            as u64,
        1 => (a as i64 >> (b & 63)) as u64,
        2 => a.rotate_left(13),
        3 => (a as u32 % [3, 5, 7, 11][b as usize % 4]).into(),
        4 => digit(a, b % 6) as u64,
        5 => (0..6).map(|place| digit(b, place)).sum::<i64>() as u64,
        _ if (a as i32) < (b as i16).into() => a,
        _ => !b,
    }
}

fn check(compiler: &mut Command) {
    let (ptx, _) = tools::run(compiler.args([SAMPLE, "-o", "-"]));
    let mut random = Random::new(3);
    let rows: Vec<_> = (0..512)
        .map(|_| vec![random.number(2), random.number(2)])
        .collect();
    for (index, results) in Batch::new(&[8], &[8, 8])
        .run(&ptx, &rows)
        .into_iter()
        .enumerate()
    {
        let operand = |column: usize| u64::try_from(&rows[index ^ 127][column]).unwrap();
        assert_eq!(
            results,
            [BigUint::from(mix(operand(0), operand(1)))],
            "{compiler:?}"
        );
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_runs_what_nvcc_emits() {
    for flags in [
        ["-arch=sm_75", "-G"],
        ["-arch=sm_90", "-lineinfo"],
        ["-arch=sm_120", "-O3"],
    ] {
        check(
            Command::new(tools::path("cuda/bin/nvcc"))
                .arg("-ptx")
                .args(flags),
        );
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_runs_what_clang_emits() {
    for level in ["-O0", "-O3"] {
        let mut clang = Command::new(tools::path("bin/clang++"));
        clang.args([
            "-x",
            "cuda",
            "--cuda-device-only",
            "-nocudainc",
            "-nocudalib",
            "-S",
            "-g",
            level,
        ]);
        clang.args([
            "--cuda-gpu-arch=sm_90",
            "-include",
            "__clang_cuda_builtin_vars.h",
        ]);
        let attributes = ["device", "global", "constant", "shared"];
        check(clang.args(attributes.map(|name| format!("-D__{name}__=__attribute__(({name}))"))));
    }
}
