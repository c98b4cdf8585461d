//! Multiplies the generator of secp256k1 by a secret key. No branch depends on the key.
#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(abi_ptx, asm_experimental_arch, stdarch_nvptx)
)]

use carry_chain::carry_chain;

carry_chain! { pub struct U256 over 8 limbs }

carry_chain! {
    /// A coordinate. A point is `[x, y, z]`, which stands for (x/z, y/z).
    pub struct Fq mod secp256k1::Base over 8 limbs {
        /// The complete addition law for y^2 = x^3 + 7: it also doubles, and takes the point at infinity.
        fn add_points(p: [_; 3], q: [_; 3]) = {
            let (x1, y1, z1) = (p[0], p[1], p[2]);
            let (x2, y2, z2) = (q[0], q[1], q[2]);
            let xx = x1 * x2;
            let yy = y1 * y2;
            let zz = z1 * z2;
            let xy = (x1 + y1) * (x2 + y2) - xx - yy;
            let yz = (y1 + z1) * (y2 + z2) - yy - zz;
            let xz = 21 * ((x1 + z1) * (x2 + z2) - xx - zz);
            let minus = yy - 21 * zz;
            let plus = yy + 21 * zz;
            [xy * minus - yz * xz, plus * minus + 3 * xx * xz, yz * plus + 3 * xx * xy]
        };
        /// Chooses without a branch.
        fn choose(bit: bool, p: [_; 3], q: [_; 3]) = if bit { p } else { q };
        /// The generator of the group.
        const GENERATOR = [
            0x79be667e_f9dcbbac_55a06295_ce870b07_029bfcdb_2dce28d9_59f2815b_16f81798,
            0x483ada77_26a3c465_5da4fbfc_0e1108a8_fd17b448_a6855419_9c47d08f_fb10d4b8,
            1,
        ];
    }
}

/// The affine x and y of `key` times the generator; zeros if `key` is a multiple of its order.
pub fn public_key(key: U256) -> [Fq; 2] {
    let mut sum = [Fq::ZERO, Fq::ONE, Fq::ZERO];
    for place in (0..256).rev() {
        sum = Fq::add_points(sum, sum);
        sum = Fq::choose(key.bit(place), Fq::add_points(sum, Fq::GENERATOR), sum);
    }
    let ([x, y, _], inverse) = (sum, sum[2].inv());
    [x * inverse, y * inverse]
}

#[cfg(target_arch = "nvptx64")]
mod entry {
    use core::arch::nvptx;

    use crate::{Fq, U256};

    /// # Safety
    /// Each pointer is to `count` rows.
    #[unsafe(no_mangle)]
    pub unsafe extern "ptx-kernel" fn public_keys(
        points: *mut [Fq; 2],
        keys: *const U256,
        count: usize,
    ) {
        // SAFETY: each thread touches only its own row, and only if that is in the batch.
        unsafe {
            let row = nvptx::_block_idx_x() as usize * nvptx::_block_dim_x() as usize
                + nvptx::_thread_idx_x() as usize;
            if row < count {
                *points.add(row) = crate::public_key(*keys.add(row));
            }
        }
    }

    #[panic_handler]
    fn panic(_: &core::panic::PanicInfo) -> ! {
        // SAFETY: it ends the launch with an error.
        unsafe { nvptx::trap() }
    }
}
