//! The one place where a schedule is chosen: by its estimated time for a count of rows.

use super::{Refusal, Schedule};
use crate::machine::Estimate;
use crate::machine::tuned::ring::LONGEST_KERNEL;
use crate::machine::tuned::rows::LARGEST_FRAME;
use crate::machine::tuned::tensor::FAVOUR;

/// The schedules that can run one spec on one GPU, with their prices. There is at least one.
#[derive(Clone, Debug)]
pub struct Choices {
    priced: Vec<(Schedule, Estimate)>,
    refused: Vec<Refusal>,
}

impl Choices {
    /// A batch so large that its last blocks, and the latency of each, are lost in its time.
    pub const LARGE_BATCH: u64 = 1 << 32;

    pub(crate) fn new(outcomes: Vec<Result<(Schedule, Estimate), Refusal>>) -> Self {
        let mut choices = Self {
            priced: Vec::new(),
            refused: Vec::new(),
        };
        for outcome in outcomes {
            match outcome {
                Ok(priced) => choices.priced.push(priced),
                Err(refusal) => choices.refused.push(refusal),
            }
        }
        let too_deep = "the driver would keep too much memory for its stack frames";
        choices.refuse_past(LARGEST_FRAME, |estimate| estimate.frame_bytes, too_deep);
        let too_long = "its code would take too long to assemble";
        choices.refuse_past(LONGEST_KERNEL, |estimate| estimate.instructions, too_long);
        assert!(
            !choices.priced.is_empty(),
            "one thread or 32 lanes can run any spec"
        );
        choices
    }

    /// Refuses those whose `size` is past `limit`, or past the least of any that needs no tensor cores.
    fn refuse_past(&mut self, limit: usize, size: impl Fn(&Estimate) -> usize, reason: &str) {
        let sure = self
            .priced
            .iter()
            .filter(|(schedule, _)| !schedule.uses_tensor_cores());
        let limit = sure
            .map(|(_, estimate)| size(estimate))
            .min()
            .unwrap_or(0)
            .max(limit);
        let past = self
            .priced
            .extract_if(.., |(_, estimate)| size(estimate) > limit);
        (self.refused).extend(past.map(|(schedule, _)| Refusal::new(schedule, reason)));
    }

    /// The fastest for `rows` rows.
    pub fn best(&self, rows: u64) -> Schedule {
        self.ranked(rows)[0]
    }

    /// All of them, from the fastest for `rows` rows to the slowest.
    pub fn ranked(&self, rows: u64) -> Vec<Schedule> {
        let mut timed = self.timed(rows);
        timed.sort_by(|x, y| x.1.total_cmp(&y.1));
        timed.into_iter().map(|(schedule, _)| schedule).collect()
    }

    /// The estimated time of a launch of `schedule`, if it is one of these.
    pub fn seconds(&self, schedule: &Schedule, rows: u64) -> Option<f64> {
        let own = self
            .timed(rows)
            .into_iter()
            .find(|each| each.0 == *schedule);
        own.map(|(_, seconds)| seconds)
    }

    /// Why each way but `chosen` is not taken for `rows` rows.
    pub fn passed_over(&self, chosen: &Schedule, rows: u64) -> Vec<Refusal> {
        let own = self.seconds(chosen, rows).unwrap_or(f64::NAN);
        let others = self
            .timed(rows)
            .into_iter()
            .filter(|each| each.0 != *chosen);
        let slower = others.map(|(schedule, seconds)| {
            Refusal::new(
                schedule,
                format!("it should take {:.2} times as long", seconds / own),
            )
        });
        slower.chain(self.refused.iter().cloned()).collect()
    }

    fn timed(&self, rows: u64) -> Vec<(Schedule, f64)> {
        let time = |(schedule, estimate): &(Schedule, Estimate)| {
            let favour = if schedule.uses_tensor_cores() {
                FAVOUR
            } else {
                1.0
            };
            (*schedule, favour * estimate.seconds(rows))
        };
        self.priced.iter().map(time).collect()
    }
}
