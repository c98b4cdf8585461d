//! When the tensor cores are passed over.

use carry_chain::{Device, Kernel, kernel};

use crate::{marked, part, with_settings};

kernel! { fn power(a, m) = a.pow(65537) mod m over 24 limbs; }

/// Modulo 2^768 - 1, a power of two only turns: 65537 is 257 more than a multiple of 768.
fn raise() {
    let device = Device::cuda(0).unwrap();
    let bit =
        |place: usize| std::array::from_fn(|limb| u32::from(limb == place / 32) << (place % 32));
    let bases: [[u32; 24]; 1] = [bit(1)];
    // One row alone would be faster across lanes.
    let raise = || {
        let call = power::kernel().on(&device).plan_for(Some(1 << 30));
        let call = call.operand("a", &bases).shared("m", &[u32::MAX; 24]);
        call.run::<Vec<[u32; 24]>>()
    };
    assert_eq!(raise().unwrap(), [bit(257)]);
    assert_eq!(marked("again", raise).unwrap(), [bit(257)]);
}

fn assert_runs_on(engine: &str, log: &str) {
    let again = part(log, "again");
    assert!(
        again.contains(&format!("launch power on the {engine}")),
        "{log}"
    );
    assert!(!again.contains("compile"), "{log}");
}

#[test]
fn hopper_uses_them() {
    with_settings(&[], raise, |log| assert_runs_on("tensor cores", log));
}

#[test]
fn a_refused_kernel_gives_way_to_the_multiplier() {
    with_settings(&[("REFUSES", "mma")], raise, |log| {
        assert_runs_on("multiplier", log);
        assert_eq!(log.matches("carry-chain: ").count(), 1, "{log}");
    });
}

#[test]
fn another_gpu_uses_them_if_they_are_timed_as_clearly_faster() {
    let settings = [("ARCH", "80"), ("TENSOR_TIME", "0.8")];
    with_settings(&settings, raise, |log| assert_runs_on("tensor cores", log));
}

#[test]
fn another_gpu_passes_over_them_if_they_only_tie() {
    let settings = [("ARCH", "80"), ("TENSOR_TIME", "0.97")];
    with_settings(&settings, raise, |log| {
        assert_runs_on("multiplier", log);
        assert!(
            log.contains("on the tensor cores") && !log.contains("carry-chain: "),
            "{log}"
        );
    });
}

#[test]
fn another_gpu_times_convolutions_for_each_size_of_batch() {
    let multiply = || {
        let device = Device::cuda(0).unwrap();
        let kernel = Kernel::new("a * a over 256 limbs, a: 128").unwrap();
        let mut three = [0u32; 128];
        three[0] = 3;
        for (mark, rows) in [("few", 500), ("about as few", 300), ("many", 1 << 20)] {
            let call = kernel.on(&device).plan_for(Some(rows));
            let squares = marked(mark, || call.operand("a", &three).run::<Vec<u32>>());
            assert_eq!(squares.unwrap()[..2], [9, 0]);
        }
    };
    for (time, engine) in [("0.5", "tensor cores"), ("2", "multiplier")] {
        with_settings(&[("ARCH", "86"), ("TENSOR_TIME", time)], multiply, |log| {
            for (mark, is_timed) in [("few", true), ("about as few", false), ("many", true)] {
                let lines = part(log, mark).lines();
                let launches = Vec::from_iter(lines.filter(|line| line.contains(" on the ")));
                assert_eq!(launches.len() > 1, is_timed, "{mark}: {log}");
                assert!(
                    launches[launches.len() - 1].contains(engine),
                    "{mark}: {log}"
                );
            }
        });
    }
}
