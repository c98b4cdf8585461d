//! Residues that the checked launchers refuse.

use carry_chain::{Device, Shared, kernel};

use crate::assert_refused;

kernel! {
    fn constant(a, b) = a + b mod 0xffff_ffff_0000_0001 over 2 limbs;
    fn narrow(a, m) = a * a mod m over 2 limbs, m: 63 bits;
    fn short(s) = s[0] * s[1] over 2 limbs, s: [32 bits; 2];
    fn reducing(a, x) = a + residue(x) mod 97 over 1 limb;
}

const MODULUS: [u32; 2] = [1, u32::MAX];
const LARGEST: [u32; 2] = [0, u32::MAX];

on_each_device!(
    the_first_bad_residue_is_named,
    only_residues_are_checked,
    declared_bits_are_checked
);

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

fn declared_bits_are_checked(device: &Device) {
    let moduli = [[u32::MAX, u32::MAX >> 1], [1, 1 << 31]];
    let message = "operand `m` does not fit in 63 bits in row 1";
    assert_eq!(narrow(device, &[[3, 0]], &moduli[..1]).unwrap(), [[9, 0]]);
    assert_refused(narrow(device, &[[3, 0]; 2], &moduli), message);
    assert_refused(
        narrow(device, Shared([3, 0]), &device.upload(&moduli).unwrap()),
        message,
    );

    let pairs = device
        .upload(&[[[u32::MAX, 0], [2, 0]], [[0, 0], [0, 1]]])
        .unwrap();
    assert_eq!(
        short(device, &pairs.slice(..1).unwrap()).unwrap(),
        [[u32::MAX - 1, 1]]
    );
    assert_refused(
        short(device, &pairs),
        "`s` does not fit in 32 bits in row 1",
    );
}
