//! Machine code that is built first and loaded with no JIT.

use carry_chain::{Buffer, Device, Kernel, Shared, binary, kernel};
use carry_chain_runtime::health;
use carry_chain_testkit::tools;

use crate::{assert_refused, batch, big, differences, gpu, limbs};

kernel! {
    fn sub2048(a, b) = a - b over 64 limbs;
    fn double(a) = a + a mod 97 over 1 limb;
}

#[test]
#[ignore = "needs NVIDIA's tools"]
fn tools_machine_code_says_what_it_was_built_for() {
    let ptx = sub2048::kernel().ptx_for_binary(&["b"]).unwrap();
    let read = |ptx| std::fs::read(tools::assemble(ptx, "sm_90").cubin()).unwrap();
    let (cubin, unlabelled, device) = (read(&ptx), read(sub2048::PTX), Device::emulator());
    // SAFETY: the emulator loads no machine code.
    unsafe {
        assert_refused(
            sub2048::kernel().use_binary(&device, &cubin),
            "the emulator runs PTX",
        );
        assert_refused(
            double::kernel().use_binary(&device, &cubin),
            "another spec: a - b over 64 limbs",
        );
        assert_refused(
            sub2048::kernel().use_binary(&device, &unlabelled),
            "no label",
        );
        assert_refused(
            sub2048::kernel().use_binary(&device, &cubin[..cubin.len() - 1]),
            "cut short",
        );
    }
}

#[test]
fn a_target_cannot_be_an_option_or_a_path() {
    assert_refused(binary::cubin(double::PTX, "--help"), "is not a target");
    assert_refused(
        binary::fatbin(double::PTX, &["sm_90/.."]),
        "is not a target",
    );
    assert_refused(binary::fatbin(double::PTX, &[]), "at least one target");
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_runs_cubins_and_fat_binaries() {
    let device = gpu();
    let target = health::target(&device).unwrap();
    let other = if target == "sm_75" { "sm_90" } else { "sm_75" };
    let (a, b) = (batch::<64>(1, 300), batch::<64>(2, 1)[0]);
    let expected = differences(&a, &vec![b; 300]);
    let load = |kernel: &Kernel, image: Vec<u8>| {
        // SAFETY: NVIDIA's tools have just written it.
        unsafe { kernel.use_binary(&device, &image) }
    };

    let ptx = sub2048::kernel().ptx_for_binary(&["b"]).unwrap();
    assert_refused(
        load(sub2048::kernel(), binary::cubin(&ptx, other).unwrap()),
        "no code for this GPU",
    );
    load(
        sub2048::kernel(),
        binary::fatbin(&ptx, &[other, &target]).unwrap(),
    )
    .unwrap();
    assert_eq!(sub2048(&device, &a, Shared(b)).unwrap(), expected);
    assert_refused(sub2048(&device, &a, &a), "built for one `b`");

    let ptx = sub2048::kernel().ptx_for_binary(&[]).unwrap();
    load(sub2048::kernel(), binary::cubin(&ptx, &target).unwrap()).unwrap();
    assert_eq!(sub2048(&device, &a, Shared(b)).unwrap(), expected);

    let ptx = double::kernel().ptx_for_binary(&[]).unwrap();
    load(double::kernel(), binary::cubin(&ptx, &target).unwrap()).unwrap();
    assert_eq!(
        double(&device, &device.upload(&[[96]]).unwrap()).unwrap(),
        [[95]]
    );
    assert_refused(
        double(&device, &device.upload(&[[96], [97]]).unwrap()),
        "in row 1",
    );
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_runs_machine_code_that_needs_scratch_memory() {
    let (device, kernel) = (gpu(), Kernel::new("a.pow(e) mod m over 64 limbs").unwrap());
    let ptx = kernel.ptx_for_binary(&["e", "m"]).unwrap();
    assert!(
        ptx.contains("bytes of scratch"),
        "the test needs such a kernel"
    );
    let cubin = binary::cubin(&ptx, &health::target(&device).unwrap()).unwrap();
    // SAFETY: ptxas has just written it.
    unsafe { kernel.use_binary(&device, &cubin) }.unwrap();

    // There are more rows than the GPU holds at once.
    let (a, e, m) = (
        batch::<64>(3, 101),
        limbs::<64>(&77u32.into()),
        [u32::MAX; 64],
    );
    let a = Vec::from_iter(a.iter().map(|a| limbs::<64>(&(big(a) % big(&m)))));
    let powers = Vec::from_iter(
        a.iter()
            .map(|a| limbs::<64>(&big(a).modpow(&big(&e), &big(&m)))),
    );
    let rows = device.upload(&a.repeat(2000)).unwrap();
    let call = kernel
        .on(&device)
        .operand("a", &rows)
        .shared("e", &e)
        .shared("m", &m);
    assert!(call.run::<Buffer<[u32; 64]>>().unwrap().to_vec().unwrap() == powers.repeat(2000));
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_refuses_machine_code_that_is_wrong() {
    let (device, kernel) = (gpu(), Kernel::new("a + b over 4 limbs").unwrap());
    let ptx = kernel
        .ptx_for_binary(&[])
        .unwrap()
        .replace("addc.cc", "add.cc");
    let cubin = binary::cubin(&ptx, &health::target(&device).unwrap()).unwrap();
    // SAFETY: ptxas has just written it, and it touches the same memory as the right code.
    assert_refused(
        unsafe { kernel.use_binary(&device, &cubin) },
        "this machine code is wrong",
    );
}
