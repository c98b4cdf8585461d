//! Multiplies the generator of secp256k1 by a secret key. No branch depends on the key.
#![no_std]
#![cfg_attr(
    target_arch = "nvptx64",
    feature(abi_ptx, asm_experimental_arch, stdarch_nvptx)
)]

use carry_chain::carry_chain;

/// 256 bits, least significant limb first.
pub type Number = [u32; 8];

/// Projective coordinates: the point is (x/z, y/z).
type Point = (Number, Number, Number);

/// The affine x and y of `key` times the generator; zeros if `key` is a multiple of its order.
pub fn public_key(mut key: Number) -> [Number; 2] {
    let generator = carry_chain!((
        0x79be667e_f9dcbbac_55a06295_ce870b07_029bfcdb_2dce28d9_59f2815b_16f81798,
        0x483ada77_26a3c465_5da4fbfc_0e1108a8_fd17b448_a6855419_9c47d08f_fb10d4b8,
        1
    ) over 8 limbs);
    let mut sum = carry_chain!((0, 1, 0) over 8 limbs);
    for _ in 0..256 {
        let bit;
        (key, bit) = carry_chain!(key + key over 8 limbs, carry_out);
        sum = add(sum, sum);
        let ((x, y, z), (u, v, w)) = (sum, add(sum, generator));
        sum = carry_chain!((if bit { u } else { x }, if bit { v } else { y }, if bit { w } else { z }) over 8 limbs, bit: bool);
    }
    let (x, y, z) = sum;
    carry_chain!({ let inverse = z.inv(); (x * inverse, y * inverse) } mod secp256k1::Fq over 8 limbs).into()
}

/// The complete addition law for y^2 = x^3 + 7: it also doubles, and takes the point at infinity.
#[inline(always)]
fn add((x1, y1, z1): Point, (x2, y2, z2): Point) -> Point {
    carry_chain!({
        let xx = x1 * x2;
        let yy = y1 * y2;
        let zz = z1 * z2;
        let xy = (x1 + y1) * (x2 + y2) - xx - yy;
        let yz = (y1 + z1) * (y2 + z2) - yy - zz;
        let xz = 21 * ((x1 + z1) * (x2 + z2) - xx - zz);
        let minus = yy - 21 * zz;
        let plus = yy + 21 * zz;
        (xy * minus - yz * xz, plus * minus + 3 * xx * xz, yz * plus + 3 * xx * xy)
    } mod secp256k1::Fq over 8 limbs)
}

#[cfg(target_arch = "nvptx64")]
mod entry {
    use core::arch::nvptx;

    use crate::Number;

    /// # Safety
    /// Each pointer is to `count` rows.
    #[unsafe(no_mangle)]
    pub unsafe extern "ptx-kernel" fn public_keys(
        points: *mut [Number; 2],
        keys: *const Number,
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
