//! Kernels from specs that are known only at run time.

use carry_chain::{Buffer, Device, Error, Kernel};

use crate::{assert_refused, batch, big, differences};

on_each_device!(rows_may_be_arrays_or_flat);

fn rows_may_be_arrays_or_flat(device: &Device) {
    let kernel = Kernel::new("a - b over 4 limbs, carry_out").unwrap();
    let (a, b) = (batch::<4>(1, 70), batch::<4>(2, 1)[0]);
    let call = kernel
        .on(device)
        .shared("b", &b)
        .operand("a", a.as_flattened());
    let (flat, borrows): (Vec<u32>, Buffer<bool>) = call.run().unwrap();
    assert_eq!(flat, differences(&a, &[b; 70]).concat());
    assert_eq!(
        borrows.to_vec().unwrap(),
        a.iter().map(|a| big(a) < big(&b)).collect::<Vec<_>>()
    );

    let mut wide = [0u128];
    let call = kernel
        .on(device)
        .operand("a", &[1u128 << 100])
        .operand("b", &[1u64, 0])
        .output(&mut wide);
    assert_eq!(call.run::<Vec<bool>>().unwrap(), [false]);
    assert_eq!(wide, [(1 << 100) - 1]);
}

#[test]
fn a_call_that_does_not_fit_names_the_cause() {
    let (device, kernel) = (
        Device::emulator(),
        Kernel::new("a + c over 2 limbs, c: bool").unwrap(),
    );
    let call = || kernel.on(&device).operand("c", &[true]);
    let whole = || call().operand("a", &[[1u32, 2]]);
    assert_refused(call().launch(), "operand `a` has no value");
    assert_refused(
        call().operand("b", &[0u32]).launch(),
        "`b` is not an operand of this kernel, which has: a, c",
    );
    assert_refused(call().operand("c", &[true]).launch(), "given twice");
    assert_refused(
        call().operand("a", &[[0u32; 1]; 2]).launch(),
        "rows of `[u32; 2]`, not `[u32; 1]`",
    );
    assert_refused(
        call().operand("a", &[0u32; 3]).launch(),
        "not a whole number of rows",
    );
    assert_refused(
        call().shared("a", &[0u32; 4]).launch(),
        "has 16 bytes, and must have 8",
    );
    assert_refused(
        kernel.on(&device).operand("c", &[2u8]).launch(),
        "rows of `bool`",
    );
    assert_refused(whole().launch(), "has 1 result(s), and the call takes 0");
    assert_refused(whole().run::<(Vec<u32>, Vec<u32>)>(), "the call takes 2");
    assert_refused(whole().run::<Vec<[bool; 8]>>(), "result 0 has rows of");
}

#[test]
fn a_bad_spec_is_drawn() {
    assert!(
        matches!(Kernel::new("a - over 2 limbs"), Err(Error::Spec(drawn)) if drawn.contains("| a - over 2 limbs"))
    );
    assert_refused(Kernel::new("a - b over N limbs"), "needs a number");
    assert_refused(Kernel::new("a - b over 1 limb, b = [1]"), "no bindings");
    assert_refused(
        Kernel::new("prepare m over 2 limbs"),
        "prepares its modulus itself",
    );
}

#[test]
fn a_gpu_that_was_asked_for_never_falls_back() {
    assert!(matches!(
        "cuda:4096".parse::<Device>(),
        Err(Error::NoGpu(_))
    ));
    assert_refused(
        "cuda:x".parse::<Device>(),
        "use auto, cuda, cuda:N or emulator",
    );
    assert_eq!(Device::auto().is_gpu(), Device::cuda(0).is_ok());
}
