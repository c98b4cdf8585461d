//! What a buffer remembers of its range checks, and when it forgets.

use carry_chain::{Buffer, Device, Error, InPlace, Shared, kernel};
use carry_chain_runtime::health::tampered;

use crate::{marked, part, with_stand_in};

kernel! {
    fn add97(a, b) = a + b mod 97 over 1 limb;
    fn add89(a, b) = a + b mod 89 over 1 limb;
    fn loose(a) = a + a mod 97 over 1 limb, lazy;
    fn add(a, b, m) = a + b mod m over 1 limb;
    fn square(a, m) = a * a mod m over 1 limb, montgomery;
    fn copy(a) = a over 1 limb;
}

type Rows = Buffer<[u32; 1]>;

fn upload(device: &Device, values: &[u32]) -> Rows {
    device.upload(values.as_chunks().0).unwrap()
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, words: &str) {
    let message = result.err().expect("a refusal").to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn buffers_that_were_checked_or_written_need_no_wait() {
    let work = || {
        let device = Device::cuda(0).unwrap();
        let moduli = upload(&device, &[97, 99, 101, 103]);
        let [a, mut b, mut c, mut d] = [(); 4].map(|()| upload(&device, &[1, 2, 3, 96]));
        let mut chain = || {
            add97::launch(&device, &mut b, &a, &a)?;
            add97::launch(&device, &mut b, InPlace(0), &a)?;
            add::launch(&device, &mut b, InPlace(0), &a, Shared([101]))?;
            add::launch(&device, &mut c, &a, Shared([5]), &moduli)?;
            square::launch(&device, &mut c, InPlace(0), &moduli)?;
            add97::launch(&device, &mut d, &a, &a)?;
            let (mut low, high) = d.split_at_mut(2)?;
            add97::launch(&device, &mut low, &high, &high)?;
            add97::launch(&device, &mut d, InPlace(0), &a)
        };
        marked("first", &mut chain).unwrap();
        marked("again", &mut chain).unwrap();
    };
    with_stand_in(work, |log| {
        assert!(part(log, "first").contains("host: wait"));
        let again = part(log, "again");
        assert!(
            again.trim().lines().all(|line| line.contains("launch")),
            "{again}"
        );
        assert_eq!(again.trim().lines().count(), 8, "{again}");
    });
}

#[test]
fn a_comparison_that_is_miscompiled_gives_way_to_the_host() {
    let work = || {
        let device = tampered(&Device::cuda(0).unwrap(), |ptx, _| {
            ptx.replace("global.min", "global.max")
        });
        let rows = upload(&device, &[1, 97]);
        assert_refused(add97(&device, &rows, &rows), "in row 1");
    };
    with_stand_in(work, |log| {
        assert!(log.contains("so the host will do it"), "{log}")
    });
}

on_each_driver!(
    every_kind_of_write_is_checked_again,
    another_modulus_is_checked_again,
);

fn every_kind_of_write_is_checked_again() {
    let device = Device::cuda(0).unwrap();
    let stream = device.stream().unwrap();
    let bad = [[1], [2], [97], [4]];
    let writes: [&dyn Fn(&mut Rows); 6] = [
        &|rows| rows.copy_from_slice(&bad).unwrap(),
        &|rows| {
            rows.slice_mut(2..3)
                .unwrap()
                .copy_from_slice(&[[97]])
                .unwrap()
        },
        &|rows| copy::launch(&device, rows, &bad).unwrap(),
        &|rows| add::launch(&device, rows, &bad, Shared([0]), Shared([98])).unwrap(),
        &|rows| {
            rows.lend_mut(stream, |view| stream.memcpy_htod(&bad, view))
                .unwrap()
                .unwrap()
        },
        &|rows| {
            let module = device.load_ptx(copy::PTX).unwrap();
            let launch = module.launch("copy").output(rows).input(&bad).value(4u64);
            // SAFETY: these are its parameters, with four rows.
            unsafe { launch.run(4) }.unwrap();
        },
    ];
    for write in writes {
        let mut rows = upload(&device, &[1, 2, 3, 4]);
        add97(&device, &rows, &rows).unwrap();
        write(&mut rows);
        for _ in 0..2 {
            assert_refused(
                add97(&device, &rows, &rows),
                "`a` is not below the modulus in row 2",
            );
        }
    }

    // What comes of bad operands is not known to be reduced.
    let mut rows = upload(&device, &[1]);
    add97(&device, &rows, &rows).unwrap();
    add97::launch_unchecked(&device, &mut rows, &[[1000]], &[[0]]).unwrap();
    assert!(
        rows.to_vec().unwrap()[0][0] >= 97,
        "the test needs a result that is not reduced"
    );
    assert_refused(add97(&device, &rows, &rows), "in row 0");
}

fn another_modulus_is_checked_again() {
    let device = Device::cuda(0).unwrap();
    let rows = upload(&device, &[1, 45, 3]);
    let sums = add97::on_device(&device, &rows, &rows).unwrap();
    assert_refused(
        add89(&device, &sums, &rows),
        "`a` is not below the modulus in row 1",
    );
    assert_refused(add(&device, &rows, &rows, Shared([45])), "in row 1");

    let mut moduli = upload(&device, &[2, 46, 4, 4]);
    let sum = |moduli: &Rows, first: usize| {
        add(
            &device,
            &rows,
            Shared([1]),
            &moduli.slice(first..first + 3)?,
        )
    };
    sum(&moduli, 0).unwrap();
    assert_refused(sum(&moduli, 1), "`a` is not below the modulus in row 1");
    let first = moduli.slice(..3).unwrap();
    assert_refused(
        add(&device, &rows, Shared([2]), &first),
        "`b` is not below the modulus in row 0",
    );
    assert_refused(square(&device, &rows, &first), "is even in row 0");
    assert_refused(
        add(&device, &rows, &rows, Shared(&moduli.slice(..1).unwrap())),
        "in row 1",
    );
    moduli
        .slice_mut(2..3)
        .unwrap()
        .copy_from_slice(&[[3]])
        .unwrap();
    assert_refused(sum(&moduli, 0), "`a` is not below the modulus in row 2");
    moduli
        .slice_mut(..1)
        .unwrap()
        .copy_from_slice(&[[0]])
        .unwrap();
    assert_refused(sum(&moduli, 0), "is zero in row 0");

    // A lazy result is only below twice the modulus, so it is looked at.
    let all = upload(&device, &Vec::from_iter(0..97));
    let doubled = loose::on_device(&device, &all).unwrap();
    let first_bad = doubled.to_vec().unwrap().iter().position(|&[x]| x >= 97);
    let first_bad = first_bad.expect("the test needs a result that is not reduced");
    assert_refused(
        add97(&device, &doubled, &all),
        &format!("in row {first_bad}"),
    );
}
