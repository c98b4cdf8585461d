//! Types with `lanes 32` on the tensor cores, in blocks that leave a warp much shared memory, little and none.

use super::Trial;
use super::laws::{CONVOLVED, CONVOLVED_ON_GPU, Case, PRODUCTS};
use crate::cuda::compilers::Compiler;
use crate::cuda::machine::{assemble, emulator_in_blocks, gpu_in_blocks};
use crate::rust::gpu;
use carry_chain_compiler::cuda;
use rayon::prelude::*;

fn nvcc(trial: &Trial) -> String {
    let ptx = trial.ptx("sm_80");
    assert!(ptx.contains("mma.sync"), "{}", trial.declared.text);
    ptx
}

fn check_on_emulator(trial: &Trial, ptx: &str, block: u32) {
    let found = emulator_in_blocks(block, ptx, trial.outputs(), &trial.rows_for(32));
    trial.check_groups(&found, &format!("blocks of {block}"));
}

fn pools(ptx: &str) -> usize {
    ptx.matches(".shared .align").count()
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_cpp_is_right_with_and_without_room() {
    for (trial, block) in CONVOLVED
        .iter()
        .map(Trial::new)
        .zip([128, 256].into_iter().cycle())
    {
        let ptx = nvcc(&trial);
        check_on_emulator(&trial, &ptx, block);
        if trial.declared.name == "Full" {
            check_on_emulator(&trial, &ptx, 288);
        }
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_rust_is_right_with_and_without_room() {
    let trial = Trial::new(&CONVOLVED[0]);
    let ptx = gpu::compile_for("sm_80", "convolved", &trial.rust_kernel());
    assert!(ptx.contains("mma.sync"));
    assert_eq!(pools(&ptx), 1);
    for block in [256, 288] {
        check_on_emulator(&trial, &ptx, block);
    }
    let older = gpu::compile("not_convolved", &trial.rust_kernel());
    assert!(!older.contains("mma.sync") && pools(&older) == 0);
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_a_kernel_has_one_pool_and_only_if_it_convolves() {
    let source = |body: &str| {
        let text = format!(
            "carry_chain!< struct A over 32 limbs, lanes 32 >;
            namespace other {{ carry_chain!< struct B over 64 limbs, lanes 32 >; }}
            __global__ void kernel(unsigned* x, unsigned* y) {{ {body} }}"
        );
        cuda::expand(&text, "pool.cu").unwrap()
    };
    let products = source("A::load(x).square().store(x); other::B::load(y).square().store(y);");
    let sums = source("A::load(x).doubled().store(y);");
    let nvcc = |source, arch| pools(&Compiler::NvccDevice.ptx_with(source, &[arch]));
    assert_eq!(nvcc(&products, "-arch=sm_80"), 1);
    assert_eq!(nvcc(&products, "-arch=sm_75"), 0);
    assert_eq!(nvcc(&sums, "-arch=sm_80"), 0);
    let newer = [
        "--no-cuda-gpu-arch=sm_75",
        "--cuda-gpu-arch=sm_80",
        "--cuda-feature=+ptx70",
    ];
    assert_eq!(pools(&Compiler::ClangDevice.ptx_with(&products, &newer)), 1);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_cpp_is_right_in_blocks_of_any_shape() {
    check_on_gpu(CONVOLVED.iter().chain(&CONVOLVED_ON_GPU).collect());
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_cpp_is_right_beside_the_ends_of_tiles() {
    let mut cases = Vec::new();
    for limbs in [33, 63, 65, 95, 97, 129, 160, 191, 192, 255] {
        for (modulus, form) in [("", ""), ("mod n", ""), ("mod n", ", montgomery")] {
            let declaration = format!("struct Edge {modulus} over {limbs} limbs{form}, lanes 32");
            cases.push(Case {
                declaration: declaration.leak(),
                laws: &[PRODUCTS],
            });
        }
    }
    check_on_gpu(cases.iter().collect());
}

fn check_on_gpu(cases: Vec<&Case>) {
    cases.into_par_iter().map(Trial::new).for_each(|trial| {
        let module = assemble(&nvcc(&trial));
        for block in [[32, 1, 1], [128, 1, 1], [16, 4, 4], [96, 3, 1]] {
            let found = gpu_in_blocks(block, module.clone(), trial.outputs(), &trial.rows_for(32));
            trial.check_groups(&found, &format!("blocks of {block:?}"));
        }
    });
}
