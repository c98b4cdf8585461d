//! Work across rows, and the provers' examples that are built on it or beside it.

mod msm;
mod ntt;
mod rows;

use std::time::Instant;

pub use msm::Msms;
pub use ntt::Ntts;
pub use rows::Rows;

use crate::Result;
use crate::gpu::median;

/// Distinct rows. A prime, so that no slip in indexing lands on an equal row.
const PERIOD: usize = 4093;

/// `rows` rows in which `pattern` repeats.
fn repeated<T: Copy>(pattern: &[T], rows: usize) -> Vec<T> {
    pattern.iter().copied().cycle().take(rows).collect()
}

/// The median milliseconds of `work` by the host's clock, as the peers' programs take it. `prepare`
/// makes the input of each run, and is not timed. The first runs only warm up.
fn host_milliseconds<T>(
    mut prepare: impl FnMut() -> Result<T>,
    mut work: impl FnMut(T) -> Result<()>,
) -> Result<f64> {
    let mut times = Vec::new();
    for _ in 0..3 + 11 {
        let input = prepare()?;
        let start = Instant::now();
        work(input)?;
        times.push(1e3 * start.elapsed().as_secs_f64());
    }
    Ok(median(times.split_off(3)))
}

fn check(is_right: bool) -> Result<()> {
    match is_right {
        true => Ok(()),
        false => Err("the answer is wrong".into()),
    }
}
