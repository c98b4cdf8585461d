//! Sums, scans and keys that take several pieces, and several GPUs.

use carry_chain::{Device, InPlace, Keys, kernel};

use crate::{marked, part, with_settings};

kernel! {
    fn digits(a) = {
        fn compose(f, g) = [f[0] * g[0], f[1] * g[0] + g[1]];
        reduce([31, a], compose, [1, 0])[1]
    } over u64;
    fn running(a) = running_sum(a) over u64;
    fn tally(a, k) = sum(a) over u64, by k;
}

/// The rows take more than one GPU's memory, and the stand-in refuses more than that.
#[test]
fn a_batch_on_the_host_may_exceed_the_memory_of_all_gpus() {
    let work = || {
        let all: Device = "cuda:all".parse().unwrap();
        let rows = Vec::from_iter((0..150_000u64).map(|row| row * row));
        let value =
            (rows.iter()).fold(0u64, |value, &row| value.wrapping_mul(31).wrapping_add(row));
        assert_eq!(marked("sum", || digits(&all, &rows)).unwrap(), value);

        let mut sums = rows.clone();
        marked("scan", || running::launch(&all, &mut sums, InPlace(0))).unwrap();
        let steps = sums.windows(2).map(|pair| pair[1] - pair[0]);
        assert!(sums[0] == rows[0] && steps.eq(rows[1..].iter().copied()));

        let keys = Vec::from_iter((0..rows.len() as u32).map(|row| row % 3));
        let wanted = [0, 1, 2].map(|key| rows[key..].iter().step_by(3).sum::<u64>());
        assert_eq!(
            marked("keys", || tally(&all, &rows, Keys(&keys, 3))).unwrap(),
            wanted
        );
    };
    with_settings(&[("MEMORY", "1100000")], work, |log| {
        for name in ["sum", "scan", "keys"] {
            let on = |gpu| {
                part(log, name)
                    .matches(&format!("_rows on the multiplier of GPU {gpu}"))
                    .count()
            };
            assert!(on(0) > 3 && on(1) > 3, "{name}: {log}");
        }
        assert!(!log.contains("RACE"), "{log}");
    });
}

#[test]
fn a_sum_on_a_gpu_is_two_launches_and_no_wait() {
    let work = || {
        let device = Device::cuda(0).unwrap();
        let rows = device.upload(&[1u64; 20_000]).unwrap();
        let mut result = digits::on_device(&device, &rows).unwrap();
        marked("sum", || digits::launch(&device, &mut result, &rows)).unwrap();
    };
    with_settings(&[], work, |log| {
        let log = part(log, "sum");
        assert_eq!(log.matches("launch digits_").count(), 2, "{log}");
        assert!(!log.to_lowercase().contains("synchronize"), "{log}");
    });
}
