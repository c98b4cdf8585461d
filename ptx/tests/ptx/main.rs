//! Tests of the reader and the emulator.

mod compilers;
mod errors;
mod flag;
mod gpu;
mod instructions;
mod kernels;
mod matrices;
mod mutations;
mod read;
mod subset;

use carry_chain_ptx::emulator::{Argument, Buffer, Error, Launch, Options, Program};

/// The oldest architecture on which the tests run `text`.
fn least_target(text: &str) -> i32 {
    if text.contains("redux") { 80 } else { 75 }
}

/// A kernel around `body`, which starts on line 2 and leaves each thread's answer in `d`.
/// It has the thread's index in `t`, and `out` points to its word of the output.
fn module(declarations: &str, body: &str) -> String {
    let target = least_target(body);
    format!(
        ".version 7.0 .target sm_{target} .address_size 64 {declarations} .entry k(.param .u64 output) {{ \
         .reg .u32 a, b, c, d, t; .reg .u64 out, x, y; .reg .pred p, q; \
         mov.u32 a, %ctaid.x; mov.u32 b, %ntid.x; mov.u32 t, %tid.x; mad.lo.u32 t, a, b, t; \
         ld.param.u64 out, [output]; mad.wide.u32 out, t, 4, out;\n{body}\nst.global.u32 [out], d; }}"
    )
}

/// Each thread's answer.
fn run_with(ptx: &str, launch: Launch, options: Options) -> Result<Vec<u32>, Error> {
    let output = Buffer::zeroed(4 * (launch.grid[0] * launch.block[0]) as usize)?;
    Program::load(ptx, options)?
        .kernel("k")?
        .launch(launch, &[Argument::Buffer(&output)])?;
    Ok(output
        .to_vec()
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(u32::from_le_bytes)
        .collect())
}

/// Each thread's answer, in one block.
fn run(threads: u32, body: &str) -> Result<Vec<u32>, Error> {
    run_with(
        &module("", body),
        Launch::linear(1, threads),
        Options::default(),
    )
}
