//! Stops a computation at a deadline or after some work, however deep in one product of polynomials it is.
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
    /// How many more periods the work in hand may take.
    static PERIODS: Cell<Option<u64>> = const { Cell::new(None) };
}

struct Expired;
struct Spent;

/// What `work` gives, unless `deadline` comes first. It must then leave nothing that is used again.
pub fn until<T>(deadline: Instant, work: impl FnOnce() -> T) -> Option<T> {
    DEADLINE.set(Some(deadline));
    CREDIT.set(0);
    let outcome = unless::<Expired, _>(work);
    DEADLINE.set(None);
    PERIODS.set(None);
    outcome
}

/// The same, unless it computes more than `limbs` limbs. Inside another such limit, that one holds.
pub fn within<T>(limbs: u64, work: impl FnOnce() -> T) -> Option<T> {
    if PERIODS.get().is_some() {
        return Some(work());
    }
    PERIODS.set(Some(limbs / PERIOD));
    let outcome = unless::<Spent, _>(work);
    PERIODS.set(None);
    outcome
}

fn unless<Cause: 'static, T>(work: impl FnOnce() -> T) -> Option<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(value) => Some(value),
        Err(cause) if cause.is::<Cause>() => None,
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
        None if PERIODS.get() == Some(0) => resume_unwind(Box::new(Spent)),
        None => {
            PERIODS.set(PERIODS.get().map(|left| left - 1));
            CREDIT.set(PERIOD);
        }
    }
}
