//! The self-check, against an emulator that imitates a faulty compiler.

use carry_chain::{Device, Error, Shared, kernel};
use carry_chain_compiler::machine::Machine;
use carry_chain_runtime::health::{Compiler, Fault, Probe, faulty_emulator};

use crate::{assert_refused, batch, big, limbs};

kernel! {
    fn add(a, b) = a + b + 5 over 4 limbs, split 3;
    fn add_without_flag(a, b) = a + b over 4 limbs, flag_free;
    fn power(a, m) = a.pow(65537) mod m over 24 limbs;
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
        assert_refused(device.load_ptx(add::PTX), "This PTX uses the carry flag");
        device.load_ptx(add_without_flag::PTX).unwrap();
    }
}

#[test]
fn a_compiler_that_fails_without_the_flag_too_is_refused() {
    let device = faulty_emulator(Fault::BrokenAdder);
    assert!(matches!(
        add(&device, &[[0; 4]], &[[0; 4]]),
        Err(Error::FaultyCompiler(_))
    ));
    assert_refused(
        device.load_ptx(add_without_flag::PTX),
        "fails without the flag too",
    );
}

#[test]
fn faulty_tensor_cores_are_avoided() {
    let mut m = batch::<24>(3, 1)[0];
    (m[0], m[23]) = (m[0] | 1, 1 << 31);
    let a = Vec::from_iter(batch::<24>(4, 5).iter().map(|a| limbs(&(big(a) % big(&m)))));
    let powers = Vec::from_iter(
        a.iter()
            .map(|a| limbs(&big(a).modpow(&65537u32.into(), &big(&m)))),
    );
    let module = power::kernel()
        .launcher_ptx(&["m"], Machine::new(90))
        .unwrap();
    assert!(
        module.contains("mma"),
        "the test needs a kernel that would use them"
    );

    let faulty = faulty_emulator(Fault::BrokenMatrix);
    for probe in Probe::tensor(&faulty) {
        let answers = Compiler::Driver(None).run(&faulty, &probe).unwrap();
        assert!(answers.iter().any(|answer| !answer.is_right()));
    }
    assert!(Probe::tensor(&faulty.without_tensor_cores()).is_empty());
    for device in [faulty.without_tensor_cores(), faulty, Device::emulator()] {
        assert_eq!(power(&device, &a, Shared(m)).unwrap(), powers);
    }
}

on_each_device!(a_sound_compiler_passes_every_probe);

fn a_sound_compiler_passes_every_probe(device: &Device) {
    device.load_ptx(add::PTX).unwrap();
    for probe in Probe::all()
        .unwrap()
        .into_iter()
        .chain(Probe::tensor(device))
    {
        let answers = Compiler::Driver(None).run(device, &probe).unwrap();
        assert!(
            answers.len() > 30 && answers.iter().all(|answer| answer.is_right()),
            "{answers:x?}"
        );
    }
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_assemble_every_probe() {
    use carry_chain_testkit::tools;
    for probe in Probe::all().unwrap() {
        tools::TARGETS
            .iter()
            .for_each(|target| drop(tools::assemble(&probe.ptx, target)));
    }
}
