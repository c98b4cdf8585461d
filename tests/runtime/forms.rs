//! Rows that are arrays, members of a tower, signed, native or lazy.

use carry_chain::{Device, Kernel, Shared, kernel};

use crate::assert_refused;

kernel! {
    fn rotate(s, m) = [s[1][0] + s[0][1], s[1][1], s[0][0]] mod m over 1 limb, s: [[_; 2]; 2];
    fn scale(a, k) = k * a * i mod 103 over 1 limb, adjoin i.pow(2) = -1, k: base;
    fn divide(a, b) = (a / b, a < b) over i128, b: i64;
    fn extend(a) = a over 2 limbs, signed, a: signed 1;
    fn loose(a, b) = a + b mod 97 over 1 limb, a: lazy;
}

on_each_device!(
    rows_have_the_shape_of_their_form,
    each_element_is_checked_against_its_own_bound
);

fn rows_have_the_shape_of_their_form(device: &Device) {
    let s = [[[[1], [2]], [[9], [4]]], [[[5], [6]], [[7], [8]]]];
    assert_eq!(
        rotate(device, &s, &[[10], [11]]),
        Ok(vec![[[1], [4], [1]], [[2], [8], [5]]])
    );
    assert_eq!(
        scale(device, &[[[3], [4]]], Shared([2])),
        Ok(vec![[[95], [6]]])
    );
    let a = [i128::MIN + 1, -7, 7];
    let wanted = (a.map(|a| a / -2).to_vec(), a.map(|a| a < -2).to_vec());
    assert_eq!(divide(device, &a, Shared(-2)), Ok(wanted));
    assert_eq!(
        extend(device, &[[u32::MAX], [1]]),
        Ok(vec![[u32::MAX; 2], [1, 0]])
    );

    let kernel = Kernel::new(scale::SPEC).unwrap();
    let call = kernel
        .on(device)
        .shared("a", &[3u32, 4])
        .operand("k", &[1u32, 2]);
    assert_eq!(call.run(), Ok(vec![99u32, 3, 95, 6]));
}

fn each_element_is_checked_against_its_own_bound(device: &Device) {
    let s = [[[[1], [2]], [[9], [4]]], [[[5], [6]], [[7], [11]]]];
    let (moduli, message) = ([[10], [11]], "`s` is not below the modulus in row 1");
    assert_refused(rotate(device, &s, &moduli), message);
    assert_refused(
        rotate(device, &device.upload(&s).unwrap(), &moduli),
        message,
    );
    assert_refused(
        rotate(device, &s, &device.upload(&moduli).unwrap()),
        message,
    );

    let a = device.upload(&[[193], [97], [194]]).unwrap();
    assert_eq!(
        loose(device, &a.slice(..2).unwrap(), Shared([2])),
        Ok(vec![[1], [2]])
    );
    assert_refused(
        loose(device, &a, Shared([2])),
        "`a` is not below the modulus in row 2",
    );
    assert_refused(
        loose(device, &a, &[[0], [97], [0]]),
        "`b` is not below the modulus in row 1",
    );
}

#[test]
fn a_missing_modulus_that_is_named_like_a_family_points_to_the_catalogue() {
    let kernel = Kernel::new("-a mod goldilocks over 2 limbs").unwrap();
    let device = Device::emulator();
    let call = kernel.on(&device).operand("a", &[1u64]);
    assert_refused(
        call.launch(),
        "`goldilocks` has no value; the catalogue has `goldilocks::Fq`",
    );
}
