//! Machine code that is built first and loaded with no JIT.

use carry_chain::{Device, Kernel, Shared, binary, kernel};
use carry_chain_testkit::tools;

use crate::{assert_refused, batch, differences, gpu};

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
    let target = carry_chain_runtime::health::target(&device).unwrap();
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
