//! The driver's limits and failures.

use carry_chain::{Device, Error};

/// Has 40,000 bytes of static shared memory. It passes a number through that and the last dynamic word.
const SHARED: &str = "
.version 4.0
.target sm_50
.address_size 64
.extern .shared .align 4 .b8 dynamic[];
.visible .entry pass(.param .u64 result, .param .u32 size)
{
    .shared .align 4 .b8 fixed[40000];
    .reg .u32 %size, %end;
    .reg .u64 %result;
    ld.param.u64 %result, [result];
    ld.param.u32 %size, [size];
    mov.u32 %end, dynamic;
    add.u32 %end, %end, %size;
    sub.u32 %end, %end, 4;
    st.volatile.shared.u32 [fixed+39996], %size;
    ld.volatile.shared.u32 %size, [fixed+39996];
    st.volatile.shared.u32 [%end], %size;
    ld.volatile.shared.u32 %size, [%end];
    st.u32 [%result], %size;
    ret;
}";

fn pass(device: &Device, size: u32, dynamic_bytes: u32) -> Result<u32, Error> {
    let (module, mut result) = (device.load_ptx(SHARED)?, [0u32]);
    let launch = module.launch("pass").output(&mut result).value(size);
    // SAFETY: these are its parameters. Only the stand-in is given too little shared memory.
    unsafe { launch.shared_memory(dynamic_bytes).run_grid([1; 3], [1; 3]) }.map(|()| result[0])
}

on_each_driver!(static_and_dynamic_shared_memory_count_together);

fn static_and_dynamic_shared_memory_count_together() {
    let device = Device::cuda(0).unwrap();
    assert_eq!(pass(&device, 20_000, 20_000), Ok(20_000));
    for size in [200_000, u32::MAX] {
        let refusal = pass(&device, size, size).unwrap_err().to_string();
        let words = format!("40000 bytes of static shared memory and {size} of dynamic");
        assert!(refusal.contains(&words), "{refusal}");
    }
}

/// On a GPU this would end every other test.
#[test]
fn after_a_fault_each_error_says_that_the_context_is_lost() {
    let work = || {
        let device = Device::cuda(0).unwrap();
        let errors = [
            pass(&device, 8000, 4).err(),
            device.zeros::<u32>(1).err(),
            device.synchronize().err(),
        ];
        for error in errors.map(|error| error.unwrap().to_string()) {
            assert!(error.contains("context is lost"), "{error}");
        }
    };
    crate::with_stand_in(work, |_| ());
}
