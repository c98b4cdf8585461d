//! Batches of many pieces, past 2^32 bytes, and past the GPU's free memory.

use std::sync::{Mutex, MutexGuard, PoisonError};

use carry_chain::{Shared, kernel};

use crate::{batch, differences, gpu};

kernel! {
    fn sub96(a, b) = a - b over 3 limbs, carry_out;
    fn sub128(a, b) = a - b over 4 limbs;
    fn sub2048(a, b) = a - b over 64 limbs;
}

/// What the test of a full GPU leaves free, which is plenty for the small tests that run beside it.
const LEFT_FREE: usize = 2 << 30;

/// The tests that use gigabytes take turns.
fn turn() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    TURN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `rows` rows that repeat `pattern`. Its length is prime, so a row in the wrong place shows.
fn tile<T: Copy>(pattern: &[T], rows: usize) -> Vec<T> {
    let mut tiled = pattern.repeat(rows.div_ceil(pattern.len()));
    tiled.truncate(rows);
    tiled
}

fn is_tiled<T: PartialEq>(rows: &[T], pattern: &[T]) -> bool {
    rows.chunks(pattern.len())
        .all(|chunk| chunk == &pattern[..chunk.len()])
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_pieces_line_up_between_host_and_device() {
    let (device, rows) = (gpu(), 5_000_011);
    let (a, b) = (batch::<3>(1, 1009), batch::<3>(2, 1009));
    let expected_borrows: Vec<_> = a
        .iter()
        .zip(&b)
        .map(|(a, b)| a.iter().rev().lt(b.iter().rev()))
        .collect();
    let (mut on_device, mut borrows) = (device.zeros(rows).unwrap(), vec![false; rows]);
    sub96::launch(
        &device,
        &mut on_device,
        &mut borrows,
        &tile(&a, rows),
        &device.upload(&tile(&b, rows)).unwrap(),
    )
    .unwrap();
    assert!(is_tiled(&on_device.to_vec().unwrap(), &differences(&a, &b)));
    assert!(is_tiled(&borrows, &expected_borrows));
}

#[test]
#[ignore = "needs a GPU"]
fn gpu_buffers_pass_2_to_the_32_bytes() {
    let (_turn, device) = (turn(), gpu());
    let (a, b) = (batch::<64>(3, 1009), batch::<64>(4, 1)[0]);
    let on_device = device.upload(&tile(&a, (1 << 24) + 1001)).unwrap();
    let results = sub2048::on_device(&device, &on_device, Shared(b)).unwrap();
    assert!(is_tiled(
        &results.to_vec().unwrap(),
        &differences(&a, &vec![b; 1009])
    ));
}

#[test]
#[ignore = "needs a GPU on which no other process frees memory"]
fn gpu_takes_slices_past_2_to_the_32_bytes_and_its_free_memory() {
    let (_turn, device) = (turn(), gpu());
    device.synchronize().unwrap();
    let (free, _) = device.stream().unwrap().context().mem_get_info().unwrap();
    let _ballast = device.zeros::<u8>(free.saturating_sub(LEFT_FREE)).unwrap();
    let (a, b) = (batch::<4>(5, 1009), [1, 0, 0, 1]);
    let rows = tile(&a, (1 << 28) + 1001);
    assert!(matches!(
        device.upload(&rows),
        Err(carry_chain::Error::OutOfMemory(_))
    ));
    assert!(is_tiled(
        &sub128(&device, &rows, Shared(b)).unwrap(),
        &differences(&a, &[b; 1009])
    ));
}
