//! Residues that the checked launchers refuse.

use carry_chain::{Device, Shared, kernel};

use crate::assert_refused;

kernel! {
    fn constant(a, b) = a + b mod 0xffff_ffff_0000_0001 over 2 limbs;
    fn reducing(a, x) = a + residue(x) mod 97 over 1 limb;
}

const MODULUS: [u32; 2] = [1, u32::MAX];
const LARGEST: [u32; 2] = [0, u32::MAX];

on_each_device!(the_first_bad_residue_is_named, only_residues_are_checked);

fn the_first_bad_residue_is_named(device: &Device) {
    let (mut a, mut b) = (vec![LARGEST; 40_000], vec![[u32::MAX, 0]; 40_000]);
    assert_eq!(constant(device, &a, &b).unwrap()[39_999], [u32::MAX - 1, 0]);
    (a[39_000], b[20_001]) = ([u32::MAX; 2], MODULUS);
    let message = "operand `b` is not below the modulus in row 20001";
    assert_refused(constant(device, &a, &b), message);
    let (a_there, b_there) = (device.upload(&a).unwrap(), device.upload(&b).unwrap());
    assert_refused(constant(device, &a_there, &b_there), message);
    assert_refused(constant(device, &a_there, &b), message);
    assert_refused(
        constant(device, &a_there, Shared(MODULUS)),
        "`b` is not below the modulus in row 0",
    );

    let mut sums = device.zeros(40_000).unwrap();
    assert_refused(
        constant::launch(device, &mut sums, &a_there, &b_there),
        message,
    );
    assert_eq!(
        sums.to_vec().unwrap()[0],
        [0, 0],
        "a refused batch is not written"
    );
    constant::launch_unchecked(device, &mut sums, &a_there, &b_there).unwrap();
    assert_eq!(sums.to_vec().unwrap()[0], [u32::MAX - 1, 0]);
}

fn only_residues_are_checked(device: &Device) {
    let x = device.upload(&[[u32::MAX]]).unwrap();
    assert_eq!(
        reducing(device, &[[96]], &x).unwrap(),
        [[(u32::MAX % 97 + 96) % 97]]
    );
}
