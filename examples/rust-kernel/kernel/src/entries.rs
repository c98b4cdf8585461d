//! The kernels: each gives one row to each thread.

use core::arch::nvptx;

/// This thread's row, unless it is past the end of the batch.
fn row(count: usize) -> Option<usize> {
    // SAFETY: these only read the thread's own position.
    let row = unsafe {
        nvptx::_block_idx_x() as usize * nvptx::_block_dim_x() as usize
            + nvptx::_thread_idx_x() as usize
    };
    (row < count).then_some(row)
}

macro_rules! entries {
    ($($name:ident($a:ty, $b:ty) -> $result:ty = $function:expr;)*) => {$(
        /// # Safety
        /// Each pointer is to `count` rows.
        #[unsafe(no_mangle)]
        pub unsafe extern "ptx-kernel" fn $name(results: *mut $result, a: *const $a, b: *const $b, count: usize) {
            if let Some(row) = row(count) {
                // SAFETY: the row is in the batch, and no other thread has it.
                unsafe { *results.add(row) = $function(*a.add(row), *b.add(row)) }
            }
        }
    )*};
}

entries! {
    sub128([u32; 4], [u32; 4]) -> [[u32; 4]; 3] = crate::sub128;
    sub_8_from_10([u32; 10], [u32; 8]) -> [u32; 11] = crate::sub_8_from_10;
    in_place([u32; 6], [u32; 6]) -> [u32; 6] = |a, b: [u32; 6]| crate::in_place(a, b, b[0] % 4);
    sub_reversed([u32; 3], [u32; 3]) -> [u32; 3] = crate::sub_reversed;
    slices([u32; 21], [u32; 21]) -> [u32; 21] = |a, b: [u32; 21]| crate::slices(a, b, b[0] as usize % 22);
    equal([u32; 8], [u32; 8]) -> [u32; 1] = crate::equal;
    generic_3([u32; 3], [u32; 3]) -> [[u32; 3]; 2] = crate::generic;
    generic_19([u32; 19], [u32; 19]) -> [[u32; 19]; 2] = crate::generic;
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    // SAFETY: it ends the launch with an error.
    unsafe { nvptx::trap() }
}
