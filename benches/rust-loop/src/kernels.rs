use carry_chain::carry_chain;
use core::arch::nvptx;

/// Aligned as the CUDA loop's rows are.
#[repr(C, align(16))]
pub struct Row<const N: usize>([u32; N], [u32; N]);

macro_rules! kernels {
    ($($name:ident: $curve:ident :: $field:ident, $limbs:literal $(, $form:ident)?;)*) => {$(
        /// # Safety
        /// Both pointers are to a row for each thread.
        #[unsafe(no_mangle)]
        pub unsafe extern "ptx-kernel" fn $name(output: *mut Row<$limbs>, input: *const Row<$limbs>, rounds: u32) {
            // SAFETY: each thread touches only its own rows.
            unsafe {
                let thread = (nvptx::_block_idx_x() * nvptx::_block_dim_x() + nvptx::_thread_idx_x()) as usize;
                let Row(mut x, mut y) = input.add(thread).read();
                for _ in 0..rounds {
                    x = carry_chain!(x * y mod $curve::$field over $limbs limbs $(, $form)?);
                    y = carry_chain!(y * x mod $curve::$field over $limbs limbs $(, $form)?);
                }
                output.add(thread).write(Row(x, y));
            }
        }
    )*};
}

kernels! {
    bn254_fq: bn254::Fq, 8, montgomery;
    bn254_fr: bn254::Fr, 8, montgomery;
    bls12_381_fq: bls12_381::Fq, 12, montgomery;
    bls12_377_fq: bls12_377::Fq, 12, montgomery;
    bls12_381_fr: bls12_381::Fr, 8, montgomery;
    pallas_fq: pallas::Fq, 8, montgomery;
    p256_fq: p256::Fq, 8, montgomery;
    stark252_fq: stark252::Fq, 8, montgomery;
    secp256k1_fq: secp256k1::Fq, 8;
    curve25519_fq: curve25519::Fq, 8;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it ends the launch with an error.
    unsafe { nvptx::trap() }
}
