//! A context, a stream and buffers that belong to the user.

use carry_chain::cudarc::driver::CudaContext;
use carry_chain::{Device, kernel};

use crate::{assert_refused, batch, differences};

kernel! {
    fn sub96(a, b) = a - b over 3 limbs;
    fn sub2048(a, b) = a - b over 64 limbs;
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_takes_the_users_stream_slices_and_unaligned_views() {
    let stream = CudaContext::new(0).unwrap().new_stream().unwrap();
    let device = Device::from_stream(stream.clone()).unwrap();

    let a = batch::<3>(1, 1001);
    let (a_there, mut results) = (
        stream.clone_htod(&a).unwrap(),
        stream.alloc_zeros::<[u32; 3]>(1001).unwrap(),
    );
    sub96::launch(
        &device,
        &mut results.slice_mut(1..),
        &a_there.slice(1..),
        &a_there.slice(..1000),
    )
    .unwrap();
    assert_eq!(
        stream.clone_dtoh(&results).unwrap(),
        [vec![[0; 3]], differences(&a[1..], &a)].concat()
    );

    let (a, b) = (batch::<64>(2, 300), batch::<64>(3, 300));
    let shifted = stream
        .clone_htod(&[&[0], a.as_flattened()].concat())
        .unwrap();
    let view = shifted.slice(1..);
    assert_eq!(
        sub2048::kernel()
            .on(&device)
            .operand("a", &view)
            .operand("b", &b)
            .run(),
        Ok(differences(&a, &b))
    );
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_memory_of_another_context_is_refused() {
    let foreign = CudaContext::new_non_primary(0, 0).unwrap().default_stream();
    let buffer = foreign.clone_htod(&[[0u32; 3]]).unwrap();
    for device in [crate::gpu(), Device::emulator()] {
        assert_refused(
            sub96(&device, &[[0; 3]], &buffer),
            "operand `b` is in the memory of another context",
        );
    }
}
