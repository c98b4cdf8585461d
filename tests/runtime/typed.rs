//! The launchers that `kernel!` writes.

use carry_chain::{Device, Shared, kernel};

use crate::{assert_refused, batch, big, differences, limbs};

kernel! {
    pub fn sub256(a, b) = a - b over 8 limbs;
    fn reversed(b, a) = a - b over 3 limbs;
    fn mixed(a, k, c) = (a + k + c, a < k) over 2 u64 limbs, k: u32, c: bool;
    fn many(a) = (a, a + 1, a + 2, a + 3, a + 4, a + 5, a + 6, a + 7, a + 8, a + 9) over 1 limb;
    fn constant() = 1 << 40 over 2 limbs;
    /// Its operands are spelled like the expansion's own names.
    fn awkward(device, kernel, result_0, r#type, X) = device + 2 * kernel + 4 * result_0 + 8 * r#type + 16 * X over 1 limb;
    #[cfg(any())]
    fn sub256(a) = a over 1 limb;
}

macro_rules! at_widths {
    ($($name:ident $limbs:literal),*) => {
        $(kernel! { fn $name(a, b) = a - b over $limbs limbs })*

        fn every_width_and_length_is_right(device: &Device) {
            for rows in [0, 1, 31, 33, 257, 1000] {$(
                let (a, b) = (batch::<$limbs>(1, rows), batch(2, rows));
                assert_eq!($name(device, &a, &b).unwrap(), differences(&a, &b));
            )*}
        }
    };
}

at_widths!(sub32 1, sub96 3, sub192 6, sub384 12, sub1056 33, sub2048 64);

on_each_device!(
    every_width_and_length_is_right,
    operands_follow_the_parameter_list,
    any_operand_can_be_shared,
    rows_have_the_declared_types,
    buffers_stay_on_the_device,
    unequal_lengths_are_an_error_and_write_nothing,
    threads_can_share_a_device,
);

fn operands_follow_the_parameter_list(device: &Device) {
    assert_eq!(
        reversed(device, &[[1, 0, 0]], &[[0, 0, 1]]).unwrap(),
        [[u32::MAX, u32::MAX, 0]]
    );
    assert_eq!(
        awkward(device, &[[1]], &[[0]], &[[1]], &[[1]], &[[2]]).unwrap(),
        [[45]]
    );
}

fn any_operand_can_be_shared(device: &Device) {
    let (rows, one) = (batch::<64>(3, 300), batch::<64>(5, 1)[0]);
    assert_eq!(
        sub2048(device, &rows, Shared(one)).unwrap(),
        differences(&rows, &vec![one; 300])
    );
    assert_eq!(
        sub2048(device, Shared(one), &rows[..]).unwrap(),
        differences(&vec![one; 300], &rows)
    );
    assert_eq!(sub32(device, Shared([5]), Shared([3])).unwrap(), [[2]]);
    assert_eq!(constant(device).unwrap(), [[0, 1 << 8]]);
    let mut filled = [[0]; 3];
    sub32::launch(device, &mut filled, Shared([5]), Shared([3])).unwrap();
    assert_eq!(filled, [[2]; 3]);
}

fn rows_have_the_declared_types(device: &Device) {
    let (sums, are_less) =
        mixed(device, &[[u64::MAX, 0], [3, 0]], &[0, 4], &[true, false]).unwrap();
    assert_eq!((sums, are_less), (vec![[0, 1], [7, 0]], vec![false, true]));
    let results = many(device, &[[10]]).unwrap();
    assert_eq!((results.0, results.9), (vec![[10]], vec![[19]]));
}

fn buffers_stay_on_the_device(device: &Device) {
    let (a, b) = (batch::<8>(6, 500), batch::<8>(7, 500));
    let step = device.upload(&b).unwrap();
    let mut current = sub256::on_device(device, &a, &step).unwrap();
    let mut next = device.zeros(500).unwrap();
    for _ in 1..10 {
        sub256::launch(device, &mut next, &current, &step).unwrap();
        std::mem::swap(&mut current, &mut next);
    }
    let ten_steps: Vec<_> = b.iter().map(|b| limbs(&(big(b) * 10u32))).collect();
    assert_eq!(current.to_vec().unwrap(), differences(&a, &ten_steps));

    let empty = device.upload::<[u32; 8]>(&[]).unwrap();
    assert!(
        sub256::on_device(device, &empty, Shared([0; 8]))
            .unwrap()
            .is_empty()
    );
    assert_refused(device.zeros::<[u32; 8]>(1 << 42), "room");
    assert_refused(device.zeros::<[u32; 8]>(usize::MAX), "room");
}

fn unequal_lengths_are_an_error_and_write_nothing(device: &Device) {
    assert_refused(
        sub32(device, &[[1], [2]], &[[1]]),
        "operand `a` has 2 rows, and operand `b` has 1",
    );
    let mut short = [[9]];
    assert_refused(
        sub32::launch(device, &mut short, &[[1], [2]], Shared([0])),
        "result 0 has 1",
    );
    assert_eq!(short, [[9]]);
}

fn threads_can_share_a_device(device: &Device) {
    std::thread::scope(|scope| {
        for seed in 0..4 {
            scope.spawn(move || {
                let (a, b) = (batch::<8>(seed, 2000), batch::<8>(seed + 9, 2000));
                assert_eq!(
                    sub256(device, &a, &device.upload(&b).unwrap()).unwrap(),
                    differences(&a, &b)
                );
            });
        }
    });
}

#[test]
fn a_kernel_keeps_its_spec_and_its_module() {
    assert_eq!(sub256::SPEC, "a - b over 8 limbs");
    assert_eq!(sub256::PTX, sub256::kernel().ptx().unwrap());
    let module = carry_chain_ptx::parse(sub256::PTX).unwrap();
    assert_eq!(
        (module.version, &module.target[..]),
        (Some((4, 0)), &["sm_50".to_owned()][..]),
        "any driver must take it"
    );
}

#[test]
fn misuse_is_one_compile_error() {
    trybuild::TestCases::new().compile_fail("tests/runtime/misuse/*.rs");
}
