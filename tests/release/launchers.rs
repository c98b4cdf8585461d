//! What `kernel!` declares, called in each way that leans on type inference.

use carry_chain::cudarc::driver::{CudaSlice, DeviceRepr, ValidAsZeroBits};
use carry_chain::{Buffer, Device, Element, Error, Kernel, Operand, Output, Shared, kernel};

kernel! {
    /// Attributes and visibility are kept.
    pub(crate) fn sub64(a, b) = a - b over 2 limbs;
    #[inline]
    fn mixed(c, k, a) = (a + k + c, a.count_ones(), a < k) over 1 u64 limb, k: u32, c: bool;
    fn square(a) = a * a mod 97 over 1 limb;
    fn constant() = 7 over 1 limb
}

type Rows = Vec<[u32; 2]>;

#[test]
fn the_module_has_its_items() {
    const SPEC: &str = sub64::SPEC;
    const PTX: &str = sub64::PTX;
    let kernel: &'static Kernel = sub64::kernel();
    assert_eq!((SPEC, kernel.spec()), ("a - b over 2 limbs", SPEC));
    assert!(PTX.contains(".entry sub64("));
    assert_eq!(kernel.ptx().unwrap(), PTX);
}

#[test]
fn results_need_no_annotation() -> Result<(), Error> {
    let device = Device::emulator();
    assert_eq!(sub64(&device, &[[5, 0]], &[[3, 0]])?[0].len(), 2);
    assert_eq!(constant(&device)?[0][0].pow(2), 49);
    let (sums, ones, are_less) = mixed(&device, &[true], Shared(2), &[[7]])?;
    assert_eq!(sums[0][0].leading_zeros(), 60);
    assert_eq!((ones[0].leading_zeros(), !are_less[0]), (30, true));
    let there = sub64::on_device(&device, Shared([5, 0]), Shared([3, 0]))?;
    assert_eq!(there.to_vec()?[0][0].pow(2), 4);
    Ok(())
}

#[test]
fn operands_and_places_need_no_annotation() -> Result<(), Error> {
    let device = Device::emulator();
    // With these features, something in a call must say what its rows are.
    #[cfg(not(any(feature = "num-bigint", feature = "ruint")))]
    assert!(sub64(&device, &[], &Vec::new())?.is_empty());
    let counted: Vec<_> = (0..3).map(|row| std::array::from_fn(|_| row)).collect();
    let zeros = device.zeros(3)?;
    assert_eq!(sub64(&device, &counted[..], &zeros)?, counted);
    assert_eq!(
        sub64(&device, Shared(std::array::from_fn(|_| 0)), &zeros)?,
        [[0; 2]; 3]
    );

    let (mut place, mut there) = (vec![Default::default(); 3], device.zeros(3)?);
    sub64::launch(&device, &mut place, &counted, Shared([0, 0]))?;
    sub64::launch_unchecked(&device, &mut there, &device.upload(&place)?, &zeros)?;
    assert_eq!(there.to_vec()?, counted);

    let mut array = [[0]; 2];
    square::launch(&device, &mut array, &[[10], [96]])?;
    square::launch(&device, &mut array[1..], &[[5]])?;
    assert_eq!(array, [[3], [25]]);
    Ok(())
}

fn through_bounds<'a>(
    device: &'a Device,
    place: impl Output<'a, [u32; 2]>,
    a: impl Operand<'a, [u32; 2]>,
    b: impl Operand<'a, [u32; 2]>,
) -> Result<(), Error> {
    sub64::launch(device, place, a, b)
}

/// `Element` is all that generic code has to ask for.
fn round_trip<T: Element>(device: &Device, values: &[T]) -> Vec<T> {
    fn implied<T: Copy + Send + Sync + DeviceRepr + ValidAsZeroBits + 'static>() {}
    implied::<T>();
    let buffer: Buffer<T> = device.upload(values).unwrap();
    buffer.to_vec().unwrap()
}

#[test]
fn the_traits_can_be_named() {
    let (device, mut place) = (Device::emulator(), [[0; 2]]);
    through_bounds(&device, &mut place, &[[3, 1]], Shared([1, 1])).unwrap();
    assert_eq!(place, [[2, 0]]);

    let as_pointer: for<'a> fn(&'a Device, &'a Rows, &'a Rows) -> Result<Rows, Error> =
        |device, a, b| sub64(device, a, b);
    assert_eq!(as_pointer(&device, &vec![], &vec![]), Ok(vec![]));

    macro_rules! elements {
        ($($value:expr),*) => {$(assert_eq!(round_trip(&device, &[$value]), [$value]);)*};
    }
    elements!(
        true, 1u8, 1u16, 1u32, 1u64, 1u128, -1i8, -1i16, -1i32, -1i64, -1i128
    );
    elements!(0.5f32, 0.5f64, [[1u32; 3]; 2], [true; 2]);
}

/// It is enough that this compiles.
fn _cudarc_memory(device: &Device, d: &mut CudaSlice<[u32; 2]>, a: &mut CudaSlice<[u32; 2]>) {
    let _ = sub64::launch(device, &mut *d, &*a, &a.slice(..));
    let _ = sub64::launch(
        device,
        &mut d.slice_mut(..),
        &a.slice_mut(..),
        Shared([0; 2]),
    );
}
