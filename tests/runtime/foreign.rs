//! PTX that carry-chain did not generate.

use carry_chain::{Device, Error};

use crate::assert_refused;

/// `sums[i] += values[i] * factor`, for a row in each block of a grid in y, through shared memory.
const ACCUMULATE: &str = "
.version 4.0
.target sm_50
.address_size 64
.extern .shared .align 4 .b8 scratch[];
.visible .entry accumulate(.param .u64 sums, .param .u64 values, .param .u32 factor)
{
    .reg .u32 %r<4>;
    .reg .u64 %p<2>;
    ld.param.u64 %p0, [sums];
    ld.param.u64 %p1, [values];
    ld.param.u32 %r0, [factor];
    mov.u32 %r1, %ctaid.y;
    mad.wide.u32 %p0, %r1, 4, %p0;
    mad.wide.u32 %p1, %r1, 4, %p1;
    ld.u32 %r2, [%p1];
    st.volatile.shared.u32 [scratch+60000], %r2;
    ld.volatile.shared.u32 %r2, [scratch+60000];
    ld.u32 %r3, [%p0];
    mad.lo.u32 %r3, %r2, %r0, %r3;
    st.u32 [%p0], %r3;
    ret;
}";

on_each_device!(any_ptx_can_be_launched, what_cannot_be_loaded_is_an_error);

fn any_ptx_can_be_launched(device: &Device) {
    let module = device.load_ptx(ACCUMULATE).unwrap();
    let (mut sums, values) = ([1u32, 2, 3], device.upload(&[10u32, 20, 30]).unwrap());
    let launch = module
        .launch("accumulate")
        .output(&mut sums)
        .input(&values)
        .value(2u32)
        .shared_memory(1 << 16);
    // SAFETY: these are its parameters, with a row for each block.
    unsafe { launch.run_grid([1, 3, 1], [1; 3]) }.unwrap();
    assert_eq!(sums, [21, 42, 63]);
    // SAFETY: there is no such kernel.
    assert_refused(unsafe { module.launch("absent").run(1) }, "`absent`");
}

fn what_cannot_be_loaded_is_an_error(device: &Device) {
    assert!(matches!(
        device.load_ptx(".version 4.0\n.target sm_50\n.entry {"),
        Err(Error::Load(_))
    ));
    // SAFETY: they are refused before the driver sees them.
    unsafe {
        assert_refused(
            device.load_binary(b"text"),
            "neither a cubin nor a fat binary",
        );
        assert_refused(device.load_binary(b"\x7fELF"), "cut short");
    }
}

#[test]
fn the_emulator_names_the_line_of_a_bad_access() {
    let module = Device::emulator().load_ptx(ACCUMULATE).unwrap();
    let mut sums = [0u32; 2];
    let launch = module
        .launch("accumulate")
        .output(&mut sums)
        .input(&[0u32])
        .value(2u32)
        .shared_memory(1 << 16);
    // SAFETY: the emulator checks every access.
    assert_refused(unsafe { launch.run_grid([1, 2, 1], [1; 3]) }, "PTX line 16");
}

#[test]
fn any_byte_written_to_a_bool_gives_a_valid_one() {
    let module = Device::emulator().load_ptx(ACCUMULATE).unwrap();
    let mut flags = [false; 4];
    let launch = module
        .launch("accumulate")
        .output(&mut flags)
        .input(&[0xff00_0200u32])
        .value(1u32)
        .shared_memory(1 << 16);
    // SAFETY: these are its parameters, with one row.
    unsafe { launch.run_grid([1; 3], [1; 3]) }.unwrap();
    assert_eq!(flags.map(u8::from), [0, 1, 0, 1]);
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_says_when_ptx_is_too_new() {
    assert_refused(
        crate::gpu().load_ptx(&ACCUMULATE.replace("4.0", "99.0")),
        "too new for the driver",
    );
}
