//! The emulator beside the real thing.

use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use cudarc::nvrtc::Ptx;

use carry_chain_ptx::emulator::Launch;

use crate::instructions::{self, OUTCOME_BYTES, THREADS};
use crate::kernels::{CASES, DECLARATIONS, LAUNCH};
use crate::matrices;

/// Runs kernel `k`, which takes an output of `size` bytes and perhaps an input.
fn on_gpu(ptx: &str, launch: Launch, size: usize, input: Option<&[u8]>) -> Vec<u8> {
    let context = CudaContext::new(0).unwrap();
    let stream = context.default_stream();
    let module = context.load_module(Ptx::from_src(ptx)).unwrap();
    let kernel = module.load_function("k").unwrap();
    let mut output = stream.alloc_zeros::<u8>(size).unwrap();
    let input = input.map(|bytes| stream.clone_htod(bytes).unwrap());
    let mut builder = stream.launch_builder(&kernel);
    builder.arg(&mut output);
    if let Some(input) = &input {
        builder.arg(input);
    }
    let configuration = LaunchConfig {
        grid_dim: launch.grid.into(),
        block_dim: launch.block.into(),
        shared_mem_bytes: launch.shared_bytes,
    };
    // SAFETY: other tests run the same kernels on the emulator, which checks their parameters
    // and every access against buffers of these sizes.
    unsafe { builder.launch(configuration) }.unwrap();
    stream.clone_dtoh(&output).unwrap()
}

fn can_run(context: &CudaContext, text: &str) -> bool {
    let (major, minor) = context.compute_capability().unwrap();
    10 * major + minor >= crate::least_target(text)
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees_on_every_instruction() {
    let context = CudaContext::new(0).unwrap();
    let mut all = instructions::all();
    all.retain(|instruction| can_run(&context, instruction));
    let (inputs, mut differences) = (instructions::inputs(), Vec::new());
    let launch = Launch::linear(THREADS as u32 / 128, 128);
    for group in all.chunks(64) {
        let emulated = instructions::emulate(group);
        let real = on_gpu(
            &instructions::module(group),
            launch,
            emulated.len(),
            Some(&instructions::input_bytes()),
        );
        let pairs: Vec<_> = emulated
            .chunks(OUTCOME_BYTES)
            .zip(real.chunks(OUTCOME_BYTES))
            .collect();
        for (instruction, pairs) in group.iter().zip(pairs.chunks(THREADS)) {
            let wrong = pairs
                .iter()
                .zip(&inputs)
                .filter(|((emulated, real), _)| emulated != real);
            differences.extend(wrong.take(3).map(|((emulated, real), input)| {
                format!("{instruction} of {input:x?}\n  emulator {emulated:02x?}\n  GPU      {real:02x?}")
            }));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees_on_control_flow_and_cooperation() {
    let context = CudaContext::new(0).unwrap();
    let differs = |(body, answer): &&crate::kernels::Case| {
        let expected: Vec<_> = (0..288).map(answer).flat_map(u32::to_le_bytes).collect();
        on_gpu(
            &crate::module(DECLARATIONS, body),
            LAUNCH,
            expected.len(),
            None,
        ) != expected
    };
    let cases = CASES.iter().filter(|case| can_run(&context, case.0));
    let wrong: Vec<_> = cases.filter(differs).map(|case| case.0).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_agrees_on_matrix_instructions() {
    let context = CudaContext::new(0).unwrap();
    let capability = context.compute_capability().unwrap();
    let (inputs, mut differences) = (matrices::Input::all(), Vec::new());
    let launch = Launch::linear(1, matrices::THREADS as u32);
    for case in matrices::cases() {
        let Some(ptx) = case.module_for(capability) else {
            eprintln!("this GPU cannot run {}", case.body);
            continue;
        };
        for (index, input) in inputs.iter().enumerate() {
            let emulated = case.emulate(input);
            let real = on_gpu(&ptx, launch, emulated.len(), Some(&input.0));
            let words = |bytes: &[u8]| -> Vec<u32> {
                bytes
                    .as_chunks()
                    .0
                    .iter()
                    .copied()
                    .map(u32::from_le_bytes)
                    .collect()
            };
            let pairs = words(&emulated).into_iter().zip(words(&real)).enumerate();
            let wrong: Vec<_> = pairs
                .filter(|(_, (emulated, real))| emulated != real)
                .collect();
            if let Some((word, (emulated, real))) = wrong.first() {
                differences.push(format!(
                    "{}\n  input {index}: {} words differ, first word {word}: emulator {emulated:#x}, GPU {real:#x}",
                    case.body,
                    wrong.len()
                ));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
