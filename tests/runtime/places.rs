//! Launches in place, and parts of a buffer.

use carry_chain::{Device, InPlace, Kernel, Shared, kernel};

use crate::{assert_refused, batch, big, differences, limbs};

kernel! {
    fn sub96(a, b) = a - b over 3 limbs;
    fn swap(a, b) = (b, a) over 128 limbs;
    fn shift(a) = a << 2100 over 128 limbs;
    fn double(a) = a + a mod 97 over 1 limb;
    fn reverse(s) = [s[1], s[0]] over 3 limbs, s: [_; 2];
    fn scale(a, k, m) = a * k mod m over 1 limb;
    fn widen(a, b) = a * b over 2 limbs, a: 1, b: 1;
}

on_each_device!(
    a_result_may_overwrite_an_operand,
    residues_in_place_are_checked,
    a_buffer_has_slices,
    a_buffer_is_cloned_and_overwritten,
    arrays_go_into_a_flat_buffer,
    a_buffer_of_one_row_is_shared
);

fn a_result_may_overwrite_an_operand(device: &Device) {
    let (a, b) = (batch::<3>(1, 300), batch::<3>(2, 300));
    let (mut here, mut there) = (a.clone(), device.upload(&b).unwrap());
    sub96::launch(device, &mut here, InPlace(0), &there).unwrap();
    assert_eq!(here, differences(&a, &b));
    sub96::launch(device, &mut there, &a, InPlace(0)).unwrap();
    assert_eq!(there.to_vec().unwrap(), here);
    sub96::launch(device, &mut there, InPlace(0), InPlace(0)).unwrap();
    assert_eq!(there.to_vec().unwrap(), [[0; 3]; 300]);

    // Rows this wide move in several tiles, and a result's first is ready before an operand's last is read.
    let (a, b) = (batch::<128>(3, 70), batch::<128>(4, 70));
    let [mut x, mut y] = [&a, &b].map(|rows| device.upload(rows).unwrap());
    swap::launch(device, &mut x, &mut y, InPlace(0), InPlace(1)).unwrap();
    assert!(x.to_vec().unwrap() == b && y.to_vec().unwrap() == a);
    shift::launch(device, &mut y, InPlace(0)).unwrap();
    assert!(y.to_vec().unwrap() == Vec::from_iter(a.iter().map(|a| limbs(&(big(a) << 2100)))));
}

fn residues_in_place_are_checked(device: &Device) {
    let mut rows = device.upload(&[[96], [97]]).unwrap();
    assert_refused(
        double::launch(device, &mut rows, InPlace(0)),
        "`a` is not below the modulus in row 1",
    );
    double::launch(device, &mut rows.slice_mut(..1).unwrap(), InPlace(0)).unwrap();
    assert_eq!(rows.to_vec().unwrap(), [[95], [97]]);
}

fn a_buffer_has_slices(device: &Device) {
    let a = batch::<3>(5, 100);
    let mut buffer = device.upload(&a).unwrap();
    let steps = sub96(
        device,
        &buffer.slice(1..).unwrap(),
        &buffer.slice(..=98).unwrap(),
    );
    assert_eq!(steps.unwrap(), differences(&a[1..], &a));
    assert_eq!(buffer.slice(7..9).unwrap().to_vec().unwrap(), a[7..9]);
    assert_eq!(
        buffer.as_chunks::<2>().unwrap().to_vec().unwrap(),
        a.as_chunks().0
    );
    assert_eq!(
        sub96(device, &buffer.slice(100..).unwrap(), Shared([0; 3])),
        Ok(vec![])
    );

    let (mut low, high) = buffer.split_at_mut(50).unwrap();
    sub96::launch(device, &mut low, InPlace(0), &high).unwrap();
    assert_eq!(
        buffer.to_vec().unwrap(),
        [&differences(&a, &a[50..]), &a[50..]].concat()
    );

    assert_refused(
        buffer.slice(1..=100),
        "a buffer of 100 rows has no rows 1..101",
    );
    assert_refused(buffer.slice_mut(101..), "no rows 101..100");
    assert_refused(buffer.split_at_mut(usize::MAX), "has no rows");
    assert_refused(buffer.as_chunks::<3>(), "not a whole number of chunks of 3");
}

fn a_buffer_is_cloned_and_overwritten(device: &Device) {
    let (a, b) = (batch::<3>(6, 100), batch::<3>(7, 10));
    let mut buffer = device.upload(&a).unwrap();
    let copy = buffer.clone();
    buffer.slice_mut(90..).unwrap().copy_from_slice(&b).unwrap();
    assert_eq!(buffer.to_vec().unwrap(), [&a[..90], &b].concat());
    assert_eq!(copy.to_vec().unwrap(), a);
    let tail = buffer.slice(90..).unwrap().try_clone().unwrap();
    assert_eq!(tail.to_vec().unwrap(), b);
    assert!(buffer.slice(5..5).unwrap().try_clone().unwrap().is_empty());
    assert_refused(
        buffer.copy_from_slice(&b),
        "10 rows cannot fill a buffer of 100",
    );
}

fn arrays_go_into_a_flat_buffer(device: &Device) {
    let a = batch::<3>(8, 100);
    let reversed = Vec::from_iter(a.chunks(2).flat_map(|pair| [pair[1], pair[0]]));
    let (rows, mut flat) = (device.upload(&a).unwrap(), device.zeros(100).unwrap());
    let pairs = rows.as_chunks::<2>().unwrap();
    reverse::launch(device, &mut flat.as_chunks_mut::<2>().unwrap(), &pairs).unwrap();
    assert_eq!(flat.to_vec().unwrap(), reversed);
    assert_refused(flat.as_chunks_mut::<3>(), "not a whole number of chunks");

    let mut arrays = reverse::on_device(device, &pairs).unwrap();
    sub96::launch(device, &mut arrays.as_flattened_mut(), InPlace(0), &rows).unwrap();
    assert_eq!(
        arrays.as_flattened().to_vec().unwrap(),
        differences(&reversed, &a)
    );
}

fn a_buffer_of_one_row_is_shared(device: &Device) {
    let values = device.upload(&[[97], [10]]).unwrap();
    let [m, k] = [0, 1].map(|row| values.slice(row..=row).unwrap());
    let rows = device.upload(&[[1], [10], [96]]).unwrap();
    assert_eq!(
        scale(device, &rows, Shared(&k), Shared(&m)).unwrap(),
        [[10], [3], [87]]
    );
    assert_eq!(
        scale(device, &[[2]], Shared(&k), Shared([11])).unwrap(),
        [[9]]
    );
    assert_refused(
        scale(device, &rows, Shared([1]), Shared(&k)),
        "`a` is not below the modulus in row 1",
    );
    assert_refused(
        scale(device, &rows, Shared(&values), Shared(&m)),
        "shared operand `k` has 8 bytes, and must have 4",
    );
}

#[test]
fn a_place_must_suit_its_operand() {
    let device = Device::emulator();
    assert_refused(
        widen::launch(&device, &mut [[0; 2]], InPlace(0), &[[1]]),
        "has rows of 8 bytes, not 4",
    );
    assert_refused(
        double::launch(&device, &mut [[0]], InPlace(1)),
        "result 1, which is given no place",
    );

    let (kernel, mut rows) = (Kernel::new("a + k over 1 limb").unwrap(), [1u32, 2]);
    let call = kernel.on(&device).in_place("a", 0).shared("k", &[5u32]);
    call.output(&mut rows).launch().unwrap();
    assert_eq!(rows, [6, 7]);
}
