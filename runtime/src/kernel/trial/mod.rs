//! Tests a kernel where it runs, against the spec's meaning on big integers.
//!
//! No proof reaches a driver's compiler, and those compilers have had faults that only some formulas
//! meet. So each kernel first runs a few dozen awkward rows, as many as its budget of time allows.

pub(super) mod emulated;
mod rows;

use std::time::{Duration, Instant};

use carry_chain_syntax::{Column, Spec};
use num_bigint::BigUint;

pub(super) use rows::Draw;

use super::program::{Layout, Program};
use crate::Error;
use crate::batch::{Batch, Bytes, Input, Sink};
use crate::processor::Processor;

const ROWS: usize = 48;
/// Rows that have the same shared values, where others differ.
const ROWS_PER_GROUP: usize = 4;
/// The most passes of a loop whose count is an operand.
const MOST_PASSES: u32 = 5;

/// A test may take this share of what the first call takes anyway, or the least budget if that is more.
const SHARE_OF_A_CALL: f64 = 0.1;
const LEAST_BUDGET: Duration = Duration::from_millis(20);

/// Rows with their right results.
pub(crate) struct Trial {
    spec: Spec,
    shared: Vec<bool>,
    /// Each is one launch, since its rows have the same shared values.
    groups: Vec<Vec<Case>>,
}

/// A number for each operand, and for each result.
struct Case {
    operands: Vec<BigUint>,
    results: Vec<BigUint>,
}

/// Operands as a kernel reads them.
pub(super) struct Packed {
    pub rows: usize,
    pub operands: Vec<Vec<u8>>,
    shared: Vec<bool>,
}

/// Counts time against a budget, but for the longest step: that may have waited for something else.
struct Clock {
    budget: Duration,
    spent: Duration,
    longest: Duration,
    step_start: Instant,
}

impl Trial {
    /// The budget of a test, where the call would otherwise take this long.
    pub fn budget(call: Duration) -> Duration {
        call.mul_f64(SHARE_OF_A_CALL).max(LEAST_BUDGET)
    }

    /// `None` if not even one row gets through the spec's loops in time.
    pub fn new(spec: &Spec, layout: &Layout, budget: Duration) -> Option<Self> {
        // The rest is for the device, and for what the clock forgives.
        let mut clock = Clock::new(budget / 3);
        let mut draw = Draw::new(spec, layout, MOST_PASSES);
        let group_rows = match (
            layout.shared.contains(&true),
            layout.shared.contains(&false),
        ) {
            (_, false) => 1,
            (true, true) => ROWS_PER_GROUP,
            (false, true) => ROWS,
        };
        let mut groups = Vec::new();
        while groups.len() < ROWS / group_rows && clock.has_time() {
            let mut group = Vec::new();
            for operands in draw.group(group_rows) {
                let Some(results) = spec.evaluate_while(&operands, &mut || clock.step_has_time())
                else {
                    break;
                };
                group.push(Case { operands, results });
                if !clock.has_time() {
                    break;
                }
            }
            if group.is_empty() {
                break;
            }
            groups.push(group);
        }
        (!groups.is_empty()).then(|| Self {
            spec: spec.clone(),
            shared: layout.shared.clone(),
            groups,
        })
    }

    pub fn spec(&self) -> &Spec {
        &self.spec
    }

    /// Fails with [`Error::FaultyCompiler`] if `program` gets a row wrong.
    ///
    /// # Safety
    /// As for [`Self::faults`].
    pub unsafe fn run(&self, processor: &Processor, program: &Program) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        let faults = unsafe { self.faults(processor, program) }?;
        faults
            .into_iter()
            .flatten()
            .next()
            .map_or(Ok(()), |fault| Err(Error::FaultyCompiler(fault)))
    }

    /// For each row, what was wrong with it. All are run, however long that takes: on a busy GPU a limit
    /// would let other code pass without the row on which the first failed.
    ///
    /// # Safety
    /// `processor` has loaded `program`, which is for this trial's spec and layout.
    pub unsafe fn faults(
        &self,
        processor: &Processor,
        program: &Program,
    ) -> Result<Vec<Option<String>>, Error> {
        let columns = self.spec.result_columns();
        let mut faults = Vec::new();
        for (index, group) in self.groups.iter().enumerate() {
            // The first group is repeated through every warp of a block, and a little way into the next.
            let least = if index == 0 {
                program.geometry.rows_per_block as usize + 5
            } else {
                0
            };
            let cases = Vec::from_iter(group.iter().cycle().take(group.len().max(least)));
            let operands = cases.iter().map(|case| &case.operands[..]);
            let packed = Packed::new(&self.spec, &self.shared, operands);
            // Not zero, so that a result which is never written shows.
            let room = |column: &Column| vec![0xa5; packed.rows * column.size()];
            let mut results = Vec::from_iter(columns.iter().map(room));
            let mut batch =
                packed.batch(results.iter_mut().map(|bytes| Sink::Host(bytes)).collect());
            // SAFETY: the caller's promise, and the batch has the spec's widths.
            unsafe { processor.queue().run(&program.plan(&batch)?, &mut batch) }?;

            let rows_of = |case: usize| (case..cases.len()).step_by(group.len());
            let fault = |row: usize| self.fault(cases[row], &columns, &results, row);
            faults.extend((0..group.len()).map(|case| rows_of(case).find_map(fault)));
        }
        Ok(faults)
    }

    fn fault(
        &self,
        case: &Case,
        columns: &[Column],
        results: &[Vec<u8>],
        row: usize,
    ) -> Option<String> {
        for (index, (column, wanted)) in columns.iter().zip(&case.results).enumerate() {
            let found = &results[index][row * column.size()..][..column.size()];
            let right = to_bytes(wanted, column.size());
            let mut pairs = found
                .chunks(column.scalar_size())
                .zip(right.chunks(column.scalar_size()));
            if pairs.all(|(found, right)| found == right || is_lazy_form_of(found, right, column)) {
                continue;
            }
            let named = self.spec.operands.iter().zip(&case.operands);
            let named = Vec::from_iter(
                named.map(|(operand, value)| format!("{}={}", operand.name, brief(value))),
            );
            return Some(format!(
                "for {}, result {index} was {} and not {}",
                named.join(" "),
                brief(&BigUint::from_bytes_le(found)),
                brief(wanted)
            ));
        }
        None
    }
}

/// A lazy result may be the modulus more than the reduced one.
fn is_lazy_form_of(found: &[u8], right: &[u8], column: &Column) -> bool {
    let modulus = column.value.modulus.as_ref().filter(|_| column.value.lazy);
    modulus.is_some_and(|modulus| {
        BigUint::from_bytes_le(found) == BigUint::from_bytes_le(right) + modulus
    })
}

/// In hex, without the middle of a long number.
fn brief(number: &BigUint) -> String {
    let digits = format!("{number:x}");
    match digits.len() {
        ..=64 => format!("0x{digits}"),
        length => format!("0x{}...{}", &digits[..16], &digits[length - 16..]),
    }
}

fn to_bytes(number: &BigUint, size: usize) -> Vec<u8> {
    let mut bytes = number.to_bytes_le();
    bytes.resize(size, 0);
    bytes
}

impl Packed {
    /// There is at least one row, and a shared operand has its value in the first.
    pub fn new<'a>(
        spec: &Spec,
        shared: &[bool],
        rows: impl Iterator<Item = &'a [BigUint]> + Clone,
    ) -> Self {
        let pack = |(index, column): (usize, &Column)| {
            let rows = rows
                .clone()
                .take(if shared[index] { 1 } else { usize::MAX });
            rows.map(|row| to_bytes(&row[index], column.size()))
                .collect::<Vec<_>>()
                .concat()
        };
        Self {
            operands: spec
                .operand_columns()
                .iter()
                .enumerate()
                .map(pack)
                .collect(),
            rows: rows.count(),
            shared: shared.into(),
        }
    }

    pub fn batch<'a>(&'a self, results: Vec<Sink<'a>>) -> Batch<'a> {
        let operands = self.operands.iter().zip(&self.shared);
        Batch {
            rows: self.rows,
            groups: None,
            operands: operands
                .map(|(bytes, &is_shared)| Input::new(Bytes::Host(bytes), is_shared))
                .collect(),
            results,
        }
    }
}

impl Clock {
    fn new(budget: Duration) -> Self {
        Self {
            budget,
            spent: Duration::ZERO,
            longest: Duration::ZERO,
            step_start: Instant::now(),
        }
    }

    /// Ends a step, and says whether another may start.
    fn has_time(&mut self) -> bool {
        let step = self.step_start.elapsed();
        self.step_start += step;
        self.spent += step;
        self.longest = self.longest.max(step);
        self.spent - self.longest < self.budget
    }

    /// Whether the step may go on.
    fn step_has_time(&self) -> bool {
        self.step_start.elapsed() < self.budget
    }
}
