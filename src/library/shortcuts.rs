//! What a formula of a type with `lanes` asks before it takes its faster way.
#![cfg(target_arch = "nvptx64")]

use ::core::arch::asm;

/// Whether every GPU that this is compiled for has [`is_whole_warp`].
pub const HAS_SM_75: bool = cfg!(target_feature = "sm_75");
/// Whether every one multiplies matrices of bytes.
pub const HAS_SM_80: bool = cfg!(target_feature = "sm_80");

/// The shared memory in which warps convolve. One pool serves all the types of a kernel. A warp's piece
/// depends only on the block, so no two warps meet whatever their types.
const POOL_BYTES: u32 = 33792;

/// The x, y and z of a register that the launch sets.
macro_rules! along_each_axis {
    ($register:literal) => {{
        let [x, y, z]: [u32; 3];
        // SAFETY: it only reads registers that never change.
        unsafe {
            asm!(
                concat!("mov.u32 {}, ", $register, ".x; mov.u32 {}, ", $register, ".y; mov.u32 {}, ", $register, ".z;"),
                out(reg32) x, out(reg32) y, out(reg32) z,
                options(pure, nomem, nostack),
            );
        }
        [x, y, z]
    }};
}

/// Whether all 32 lanes are here together. The `tag` keeps a compiler from joining the tests of different formulas.
#[inline(always)]
pub fn is_whole_warp(tag: u32) -> bool {
    let active: u32;
    // SAFETY: it only reads the state of the warp.
    unsafe {
        asm!("activemask.b32 {}; /* {} */", out(reg32) active, in(reg32) tag, options(nomem, nostack));
    }
    active == u32::MAX
}

/// The size of each warp's piece: a quarter of the pool, an eighth, or in a larger block nothing.
#[inline(always)]
pub fn warp_bytes() -> u32 {
    let [x, y, z] = along_each_axis!("%ntid");
    match x * y * z {
        ..=128 => POOL_BYTES / 4,
        129..=256 => POOL_BYTES / 8,
        _ => 0,
    }
}

/// Where this warp's piece starts.
#[inline(always)]
pub fn warp_memory() -> u32 {
    let [width, height, _] = along_each_axis!("%ntid");
    let [x, y, z] = along_each_axis!("%tid");
    pool() + (x + width * (y + height * z)) / 32 * warp_bytes()
}

/// Each copy of this would have a pool of its own.
#[inline(never)]
fn pool() -> u32 {
    let start;
    // SAFETY: it only declares memory, and takes its address.
    unsafe {
        asm!(
            "{{ .shared .align 128 .u8 carry_chain_shared_pool[{bytes}]; mov.u32 {start}, carry_chain_shared_pool; }}",
            bytes = const POOL_BYTES, start = out(reg32) start,
            options(pure, nomem, nostack),
        );
    }
    start
}
