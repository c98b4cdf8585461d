//! What rustc expects of the C library, which a GPU does not have.
//!
//! `a == b` on arrays becomes a call to one of these. Rust's own copies are in `compiler_builtins`,
//! which is left out of LTO and so of a kernel crate's PTX. These are weak, so a crate's own win.

#[unsafe(no_mangle)]
#[linkage = "weak"]
unsafe extern "C" fn memcmp(left: *const u8, right: *const u8, size: usize) -> i32 {
    for index in 0..size {
        // SAFETY: the caller gives `size` bytes at each pointer.
        let (left, right) = unsafe { (*left.add(index), *right.add(index)) };
        if left != right {
            return i32::from(left) - i32::from(right);
        }
    }
    0
}

#[unsafe(no_mangle)]
#[linkage = "weak"]
unsafe extern "C" fn bcmp(left: *const u8, right: *const u8, size: usize) -> i32 {
    // SAFETY: the caller's promise is the same.
    unsafe { memcmp(left, right, size) }
}
