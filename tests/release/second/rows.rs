//! The rows that a kernel takes, and the places where they can be.

use carry_chain::{
    BufferSlice, BufferSliceMut, Device, Element, Error, InPlace, Kernel, Packed, Row, Shared,
    carry_chain, kernel,
};

carry_chain! { struct Small mod 103 over 1 limb, montgomery }
carry_chain! { struct Complex mod 103 over 1 limb, montgomery, adjoin i.pow(2) = -1 }

kernel! {
    fn subtract(a, b) = a - b over 1 limb, carry_out;
    fn ratio(a, b) = a * b / 4 over i128, b: i64;
    fn swap(s) = [s[1], s[0]] over 1 limb, s: [_; 2];
    fn power(a, e) = a.pow(e) mod 103 over 1 limb, montgomery, e: 1;
    fn scale(a, k) = a * k mod 103 over 1 limb, montgomery, adjoin i.pow(2) = -1, k: base;
    fn enter(x) = residue(x) mod 103 over 1 limb, montgomery;
}

#[test]
fn results_have_the_type_of_their_operands() -> Result<(), Error> {
    fn is_row<T: Row + Packed + Element>() {}
    is_row::<Complex>();
    let device = Device::emulator().without_tensor_cores();

    assert_eq!(ratio(&device, &[6], Shared(-3))?[0].signum(), -1);
    assert_eq!(swap(&device, &[[[1], [2]]])?, [[[2], [1]]]);
    let cubes = power(&device, &[Small::from(2u32)], Shared([3]))?;
    assert_eq!(cubes[0].to_limbs(), [8]);

    let i = Complex::from_limbs([[0], [1]]).unwrap();
    let scaled = scale::on_device(&device, &device.upload(&[i])?, &cubes)?;
    assert_eq!(scaled.to_vec()?[0].to_limbs(), [[0], [8]]);
    let limbs = scale(&device, &[i.raw()], Shared(Small::ONE.raw()))?;
    assert_eq!(limbs, [i.raw()]);

    let mut entered = [Small::ZERO];
    enter::launch(&device, &mut entered, &[[105]])?;
    assert_eq!(entered, [Small::from(2)]);
    Ok(())
}

#[test]
fn a_buffer_has_parts() -> Result<(), Error> {
    let device = Device::emulator();
    let mut buffer = device.upload(&[[10u32], [20], [3], [4]])?;
    let mut borrows = [true; 2];

    let (mut low, high): (BufferSliceMut<'_, _>, BufferSliceMut<'_, _>) = buffer.split_at_mut(2)?;
    subtract::launch(&device, &mut low, &mut borrows, InPlace(0), &high)?;
    let mut last = buffer.slice_mut(3..)?;
    subtract::launch_unchecked(&device, &mut last, &mut [true], Shared([9]), InPlace(0))?;

    let middle: BufferSlice<'_, [u32; 1]> = buffer.slice(1..=2)?;
    assert_eq!((middle.len(), middle.to_vec()?), (2, vec![[16], [3]]));
    assert_eq!(
        swap(&device, &buffer.as_chunks::<2>()?)?,
        [[[16], [7]], [[5], [3]]]
    );
    assert_eq!(borrows, [false; 2]);
    Ok(())
}

#[test]
fn a_kernel_from_a_string_takes_the_same() -> Result<(), Error> {
    let device = Device::emulator();
    let kernel = Kernel::new("[s[0] + k, s[1]] mod 103 over 1 limb, montgomery, s: [_; 2]")?;
    let mut flat = [1, 2, 3, 4].map(Small::from);
    let call = kernel.on(&device).in_place("s", 0);
    call.shared("k", &[Small::ONE]).output(&mut flat).launch()?;
    assert_eq!(flat, [2, 2, 4, 4].map(Small::from));
    Ok(())
}
