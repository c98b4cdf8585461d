//! Expands a string of CUDA C++, compiles it with cudarc's NVRTC, and checks the kernel against `u128`.
//!
//! `cargo run -p nvrtc` needs NVRTC's library. Without a GPU the kernel runs on the emulator.

use carry_chain::cudarc::nvrtc;
use carry_chain::{Device, expand_cuda};

const SOURCE: &str = r#"
carry_chain!< struct U128 over 4 limbs >;

extern "C" __global__ void sub128(U128* d, const U128* a, const U128* b, unsigned long long count) {
    const unsigned row = blockIdx.x * blockDim.x + threadIdx.x;
    if (row < count) d[row] = a[row] - b[row];
}
"#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // SAFETY: this only tries to load NVIDIA's library, as the compilation would.
    if !unsafe { nvrtc::sys::is_culib_present() } {
        return Err("NVRTC is missing: install the CUDA toolkit, or add its library's folder to LD_LIBRARY_PATH".into());
    }
    let ptx = nvrtc::compile_ptx(expand_cuda(SOURCE, "sub128.cu")?)?;
    let module = Device::auto().load_ptx(&ptx.to_src())?;

    let pairs = (0..128).flat_map(|x| (0..128).map(move |y| (1u128 << x, u128::MAX >> y)));
    let (a, b): (Vec<_>, Vec<_>) = pairs.clone().unzip();
    let mut d = vec![0u128; a.len()];
    let launch = module.launch("sub128").output(&mut d).input(&a).input(&b);
    // SAFETY: these are the kernel's parameters, and each batch has that many rows.
    unsafe { launch.value(a.len() as u64).run(a.len()) }?;

    assert!(d.into_iter().eq(pairs.map(|(a, b)| a.wrapping_sub(b))));
    println!("{} differences agree with u128", a.len());
    Ok(())
}
