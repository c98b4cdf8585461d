//! The test of each kernel, and the self-check, on devices that stand for a faulty compiler.

use carry_chain::{Device, Error, Kernel, Shared, kernel};
use carry_chain_runtime::health::{Compiler, Fault, Probe, faulty_emulator, posing_as, tampered};
use carry_chain_testkit::{Random, operands, sweep};
use num_bigint::BigUint;

use crate::{assert_refused, batch, big, limbs};

kernel! {
    fn add(a, b) = a + b + 5 over 4 limbs, split 3;
    fn add_without_flag(a, b) = a + b over 4 limbs, flag_free;
}

/// Runs `text` on `rows`, as for a batch of `planned`, and says how. Panics if a row is wrong.
fn run(
    device: &Device,
    text: &str,
    shared: &[&str],
    planned: usize,
    rows: &[Vec<BigUint>],
) -> Result<String, Error> {
    let kernel = Kernel::new(text)?;
    let spec = carry_chain_syntax::parse(text).unwrap();
    let mut columns = sweep::columns(&spec);
    columns.shared = kernel
        .operands()
        .map(|name| shared.contains(&name))
        .collect();
    let answers = crate::launch(&kernel, device, &columns, rows, planned)?;
    assert_eq!(sweep::first_fault(&spec, rows, answers), None, "{text}");
    Ok(kernel.schedules_in_use(device).concat())
}

/// The same on a few random rows.
fn run_any(device: &Device, text: &str, shared: &[&str], planned: usize) -> Result<String, Error> {
    let spec = carry_chain_syntax::parse(text).unwrap();
    let flags = Vec::from_iter(
        spec.operands
            .iter()
            .map(|operand| shared.contains(&&*operand.name)),
    );
    let rows = operands::rows(&spec, &flags, 9, &mut Random::new(1));
    run(device, text, shared, planned, &rows)
}

fn drop_carries(ptx: &str) -> String {
    ptx.replace("addc.cc.u32", "add.cc.u32")
}

#[test]
fn a_lower_level_of_optimisation_is_tried_first() {
    let above_0 = tampered(&Device::emulator(), |ptx, level| match level {
        Some(0) => ptx.into(),
        _ => drop_carries(ptx),
    });
    let sound = tampered(&Device::emulator(), |ptx, _| ptx.into());
    for shared in [&[][..], &["b"], &["a", "b"]] {
        let [usual, lower] = [&sound, &above_0]
            .map(|device| run_any(device, "a + b over 8 limbs", shared, 9).unwrap());
        assert_eq!(lower, format!("{usual}; at -O0"));
    }
}

#[test]
fn then_a_plainer_layout() {
    let device = tampered(&Device::emulator(), |ptx, _| {
        match ptx.contains("lanes, each with") {
            true => drop_carries(ptx),
            false => ptx.into(),
        }
    });
    let text = "a * b mod m over 40 limbs";
    assert!(
        run_any(&Device::emulator(), text, &[], 9)
            .unwrap()
            .contains("lanes")
    );
    assert_eq!(run_any(&device, text, &[], 9).unwrap(), "a row a thread");
}

#[test]
fn a_faulty_addc_is_avoided_with_flag_free_code() {
    let (a, b) = (batch::<4>(1, 200), batch::<4>(2, 200));
    let sums: Vec<[u32; 4]> = a
        .iter()
        .zip(&b)
        .map(|(a, b)| limbs(&(big(a) + big(b) + 5u32)))
        .collect();
    for fault in [Fault::DroppedCarry, Fault::DroppedCarryWithConstants] {
        let device = faulty_emulator(fault);
        assert_eq!(add(&device, &a, &b).unwrap(), sums);
        assert!(add::kernel().schedules_in_use(&device)[0].contains("without the carry flag"));
        assert_refused(device.load_ptx(add::PTX), "This PTX uses the carry flag");
        device.load_ptx(add_without_flag::PTX).unwrap();
    }
}

#[test]
fn a_compiler_that_fails_without_the_flag_too_is_refused() {
    let device = faulty_emulator(Fault::BrokenAdder);
    let mut sums = [[7; 4]];
    for _ in 0..2 {
        let refusal = add::launch(&device, &mut sums, &[[0; 4]], Shared([0; 4]));
        assert!(matches!(refusal, Err(Error::FaultyCompiler(_))));
        assert_refused(
            refusal,
            "computes `a + b + 5 over 4 limbs, split 3` wrongly: for a=0x",
        );
    }
    assert_eq!(sums, [[7; 4]]);
    assert_refused(
        device.load_ptx(add_without_flag::PTX),
        "fails without the flag too",
    );
}

#[test]
fn faulty_tensor_cores_give_way_to_the_multiplier() {
    let text = "a.pow(65537) mod m over 24 limbs, montgomery";
    let run = |device: &Device| run_any(device, text, &["m"], 1 << 30).unwrap();
    assert!(run(&Device::emulator()).contains("tensor cores"));
    let faulty = faulty_emulator(Fault::BrokenMatrix);
    assert_eq!(
        run(&faulty),
        run(&Device::emulator().without_tensor_cores())
    );

    let answers = Probe::all(&faulty).into_iter();
    let answers = answers.flat_map(|probe| Compiler::Driver(None).run(&faulty, &probe).unwrap());
    let wrong = Vec::from_iter(answers.filter(|answer| answer.fault.is_some()));
    assert!(!wrong.is_empty() && wrong.iter().all(|answer| answer.group == "tensor cores"));
}

/// Left as they are, the counts of these would keep a test busy for hours.
#[test]
fn long_loops_are_tested_as_short_ones() {
    let device = tampered(&Device::emulator(), |ptx, level| match level {
        None => drop_carries(ptx),
        Some(_) => ptx.into(),
    });
    let looped = |count| {
        format!("{{ let mut x = a; for _ in 0..{count} {{ x = x + x + a; }} x }} over 4 limbs")
    };
    let row = [vec![BigUint::from(u128::MAX / 3), 9u32.into()]];
    let counted = run(&device, &format!("{}, n: u32", looped("n")), &[], 1, &row);
    assert!(counted.unwrap().ends_with("at -O1"));

    // No code is right here, so the loop itself is never run.
    let refuses_all = tampered(&Device::emulator(), |ptx, _| {
        drop_carries(ptx).replace("add.u32", "sub.u32")
    });
    let endless = Kernel::new(&looped("4_000_000_000")).unwrap();
    let call = endless.on(&refuses_all).operand("a", &[1u128]);
    assert!(matches!(
        call.run::<Vec<u128>>(),
        Err(Error::FaultyCompiler(_))
    ));
}

/// Each has a row on which ptxas 13.0 and driver 580 are wrong, unless subtractions are spelled as signed.
#[test]
#[ignore = "needs a GPU"]
fn gpu_catches_the_negation_faults_without_their_cure() {
    let uncured = tampered(&crate::gpu(), |ptx, _| {
        let line = |line: &str| match line.split_once("neg.s32") {
            Some((indent, rest)) => format!("{indent}sub.u32{}\n", rest.replacen(", ", ", 0, ", 1)),
            None => {
                line.replace("sub.cc.s32", "sub.cc.u32")
                    .replace("sub.s32", "sub.u32")
                    + "\n"
            }
        };
        ptx.lines().map(line).collect()
    });
    let cases: [(&str, &[u64]); 5] = [
        (
            "if (a == b) ^ c { a + 1 } else { b } over 8 limbs, c: bool",
            &[5, 5, 0],
        ),
        ("((-a) << 1) + b over 2 limbs", &[0, 0]),
        ("b + (-a) * 8 over 2 limbs", &[9, 0]),
        ("((-a) >> 1) + b over 1 limb", &[6, 9]),
        (
            "a.from_montgomery() mod pallas::Fq over 8 limbs, flag_free",
            &[0x2_0000_0000],
        ),
    ];
    for (text, row) in cases {
        let rows = [Vec::from_iter(row.iter().copied().map(BigUint::from))];
        for shared in [&[][..], &["a", "b", "c"]] {
            let [cured, caught] = [&crate::gpu(), &uncured]
                .map(|device| run(device, text, shared, 1, &rows).unwrap());
            assert!(!cured.contains("at -O"), "{text}: {cured}");
            println!("{text}, sharing {shared:?}: {caught}");
        }
    }
}

#[test]
fn the_probes_cover_each_instruction_of_the_tensor_cores() {
    for (arch, wanted) in [
        (75, [false, false]),
        (80, [true, false]),
        (90, [true, true]),
    ] {
        let probes = Probe::all(&posing_as(&Device::emulator(), arch));
        let has = |opcode| probes.iter().any(|probe| probe.ptx().contains(opcode));
        assert_eq!(
            [" mma.sync", " wgmma.mma_async"].map(has),
            wanted,
            "sm_{arch}"
        );
    }
}

on_each_device!(a_sound_compiler_passes_every_probe);

fn a_sound_compiler_passes_every_probe(device: &Device) {
    device.load_ptx(add::PTX).unwrap();
    for probe in Probe::all(device) {
        let answers = Compiler::Driver(None).run(device, &probe).unwrap();
        let is_sound = answers
            .iter()
            .all(|answer| answer.fault.is_none() || answer.is_avoided());
        assert!(answers.len() >= 12 && is_sound, "{answers:?}");
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_assemble_every_probe() {
    use carry_chain_testkit::tools;
    for probe in Probe::all(&Device::emulator().without_tensor_cores()) {
        tools::TARGETS
            .iter()
            .for_each(|target| drop(tools::assemble(probe.ptx(), target)));
    }
}
