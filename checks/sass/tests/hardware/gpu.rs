//! Runs one instruction on a GPU, in a kernel that is written over one that ptxas made.

use std::fmt::Write;

use carry_chain_testkit::tools;
use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;

use crate::{Answer, ROWS, answers, digest, forms, hex, rows};

/// The encodings and texts that load a row, and those that store an answer over it.
pub fn harness() -> [Vec<(u128, &'static str)>; 2] {
    let (before, after) = include_str!("harness.txt").split_once("\n\n").unwrap();
    [before, after].map(|part| {
        let lines = part.lines().map(|line| line.split_once(' ').unwrap());
        lines
            .map(|(encoding, text)| (hex(encoding), text))
            .collect()
    })
}

/// A kernel with more instructions and more registers than the harness.
fn host() -> Vec<u8> {
    let mut ptx = ".version 7.8 .target sm_90 .address_size 64 .entry k(.param .u64 rows) {
        .reg .u64 p; .reg .u32 r<40>; ld.param.u64 p, [rows];"
        .to_owned();
    for access in [
        "ld.volatile.global.u32 rN, [p+4*N];",
        "st.volatile.global.u32 [p], rN;",
    ] {
        for index in 0..40 {
            writeln!(ptx, "{}", access.replace('N', &index.to_string())).unwrap();
        }
    }
    std::fs::read(tools::assemble(&(ptx + "}"), "sm_90").cubin()).unwrap()
}

fn cubin(host: &[u8], instruction: u128) -> Vec<u8> {
    let [before, after] = harness().map(|part| part.into_iter().map(|line| line.0));
    let encodings = before.chain([instruction]).chain(after);
    let code = Vec::from_iter(encodings.flat_map(u128::to_le_bytes));
    // Every kernel starts as the harness does, by loading the stack pointer.
    let start = host
        .windows(8)
        .position(|bytes| bytes == &code[..8])
        .unwrap();
    let mut cubin = host.to_vec();
    cubin[start..][..code.len()].copy_from_slice(&code);
    cubin
}

/// To add a form, give it any digest: this prints the right one.
#[test]
#[ignore = "needs a GPU"]
fn gpu_gives_the_answers_that_are_kept() {
    let context = CudaContext::new(0).unwrap();
    if context.compute_capability().unwrap() != (9, 0) {
        return eprintln!("the encodings are for sm_90, which this GPU is not");
    }
    let (stream, host, rows) = (context.default_stream(), host(), rows());
    let mut differences = Vec::new();
    for form in forms() {
        let image = Ptx::from_binary(cubin(&host, form.encoding));
        let kernel = context
            .load_module(image)
            .unwrap()
            .load_function("k")
            .unwrap();
        let mut buffer = stream.clone_htod(rows.as_flattened()).unwrap();
        // With one thread in a warp, a uniform register can hold anything.
        let configuration = LaunchConfig {
            grid_dim: (ROWS as u32, 1, 1),
            block_dim: (1, 1, 1),
            shared_mem_bytes: 0,
        };
        let mut builder = stream.launch_builder(&kernel);
        // SAFETY: each block reads and writes its own row, and no form touches memory.
        unsafe { builder.arg(&mut buffer).launch(configuration) }.unwrap();
        let words: Vec<u32> = stream.clone_dtoh(&buffer).unwrap();
        let real = words.chunks(12).map(|row| *row.first_chunk().unwrap());
        let real: Vec<Answer> = real.collect();

        let meant = answers(form.text, &rows);
        let row = (0..ROWS).find(|&row| real[row] != meant[row]);
        if row.is_some() || digest(&real) != form.digest {
            let example = row.map(|row| (rows[row], real[row], meant[row]));
            let (text, digest) = (form.text, digest(&real));
            differences.push(format!(
                "{digest:016x} {text}: row, GPU, table {example:x?}"
            ));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
