//! Runs what a compiler made. Each function gives the output words of all rows, in order.

use carry_chain_testkit::emulate::Batch;
use carry_chain_testkit::tools;
use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;
use num_bigint::BigUint;
use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

pub fn emulator(ptx: &str, words: usize, rows: &[Vec<u32>]) -> Vec<u32> {
    emulator_in_blocks(128, ptx, words, rows)
}

pub fn emulator_in_blocks(block: u32, ptx: &str, words: usize, rows: &[Vec<u32>]) -> Vec<u32> {
    let batch = Batch {
        block,
        rows_per_block: block,
        ..Batch::new(&[4 * words], &[4 * rows[0].len()])
    };
    let rows = Vec::from_iter(rows.iter().map(|row| vec![BigUint::from_slice(row)]));
    let results = batch.run(ptx, &rows);
    let padded = |result: &Vec<BigUint>| {
        let digits = result[0].to_u32_digits().into_iter();
        digits.chain(std::iter::repeat(0)).take(words)
    };
    results.iter().flat_map(padded).collect()
}

pub fn gpu(ptx: &str, words: usize, rows: &[Vec<u32>]) -> Vec<u32> {
    gpu_in_blocks([128, 1, 1], ptx.into(), words, rows)
}

/// The machine code of `ptx` for the GPU. The driver would compile only one module at a time.
pub fn assemble(ptx: &str) -> Ptx {
    let (major, minor) = CudaContext::new(0).unwrap().compute_capability().unwrap();
    let assembled = tools::assemble(ptx, &format!("sm_{major}{minor}"));
    Ptx::from_binary(fs::read(assembled.cubin()).unwrap())
}

pub fn gpu_in_blocks(block: [u32; 3], module: Ptx, words: usize, rows: &[Vec<u32>]) -> Vec<u32> {
    let context = CudaContext::new(0).unwrap();
    let (stream, module) = (context.default_stream(), context.load_module(module));
    let kernel = module.unwrap().load_function("kernel").unwrap();
    let input = stream.clone_htod(&rows.concat()).unwrap();
    let mut output = stream.alloc_zeros::<u32>(words * rows.len()).unwrap();
    let count = rows.len() as u64;
    let configuration = LaunchConfig {
        grid_dim: ((count as u32).div_ceil(block.iter().product()), 1, 1),
        block_dim: block.into(),
        shared_mem_bytes: 0,
    };
    let mut launch = stream.launch_builder(&kernel);
    launch.arg(&mut output).arg(&input).arg(&count);
    // SAFETY: the kernel has these parameters, and touches only the first `count` rows of each.
    unsafe { launch.launch(configuration) }.unwrap();
    stream.clone_dtoh(&output).unwrap()
}

/// `program` reads and writes words in decimal.
pub fn host(program: &Path, rows: &[Vec<u32>]) -> Vec<u32> {
    let input = program.with_extension("rows");
    let words = Vec::from_iter(rows.iter().flatten().map(u32::to_string));
    fs::write(&input, words.join(" ")).unwrap();
    let (output, _) = tools::run(Command::new(program).stdin(File::open(input).unwrap()));
    output.lines().map(|word| word.parse().unwrap()).collect()
}
