//! Stops a computation at a deadline, however deep in one product of polynomials it is.
//!
//! It unwinds, so no half-made value is ever seen, and no caller has to ask for the time.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Instant;

/// How many limbs are computed between two looks at the time.
const PERIOD: u64 = 4096;

thread_local! {
    static DEADLINE: Cell<Option<Instant>> = const { Cell::new(None) };
    static CREDIT: Cell<u64> = const { Cell::new(0) };
}

struct Expired;

/// What `work` gives, unless `deadline` comes first. It must then leave nothing that is used again.
pub fn until<T>(deadline: Instant, work: impl FnOnce() -> T) -> Option<T> {
    DEADLINE.set(Some(deadline));
    CREDIT.set(0);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    DEADLINE.set(None);
    match outcome {
        Ok(value) => Some(value),
        Err(cause) if cause.is::<Expired>() => None,
        Err(cause) => resume_unwind(cause),
    }
}

/// Accounts for the work on `limbs` limbs.
#[inline]
pub fn tick(limbs: u64) {
    match CREDIT.get().checked_sub(limbs) {
        Some(left) => CREDIT.set(left),
        None if DEADLINE.get().is_some_and(|end| Instant::now() >= end) => {
            resume_unwind(Box::new(Expired))
        }
        None => CREDIT.set(PERIOD),
    }
}
