//! A thread's rows: one, or in a grid-stride loop any number, by induction.
//!
//! The first row is run from the start, and the second from where that ended. Between the two ends,
//! each index has grown by some step. The hypothesis is that after row k it has grown by k such
//! steps, that constants have stayed, and that nothing else is known. A third run starts from that,
//! with k a variable, and must end in it with k + 1.

use super::control::Stop;
use super::regions::Regions;
use super::registers::{Slot, Slots};
use super::{Frame, Landmarks, Step, Thread, Value, place};
use crate::Launch;
use crate::algebra::Poly;
use crate::core::Facts;
use crate::flow::Program;
use crate::interface::Interface;
use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};

const NOT_A_LOOP: &str = "this is not a grid-stride loop that takes one row in each pass and moves each \
                          index by a fixed step; put `#pragma unroll 1` before it";

/// A thread that is about to start a further row.
#[derive(Clone)]
struct Between {
    position: usize,
    row: Poly,
    /// Only indices, addresses and constants.
    values: BTreeMap<Slot, Value>,
}

enum Stage {
    First,
    Second(Between),
    Any(Between),
    Done { strides: bool },
}

/// The runs that together cover every row of every thread.
pub struct Walk<'a> {
    program: &'a Program<'a>,
    interface: &'a Interface,
    line: &'a Cell<u32>,
    regions: Regions,
    stage: Stage,
    frame_count: usize,
    thread_bits: u32,
}

impl<'a> Walk<'a> {
    /// `line` follows the run, and after an error is its place.
    pub fn new(program: &'a Program<'a>, interface: &'a Interface, line: &'a Cell<u32>) -> Self {
        Self {
            program,
            interface,
            line,
            regions: Regions::new(interface, program.codes[0].function.is_entry),
            stage: Stage::First,
            frame_count: 0,
            thread_bits: place::MAX_THREAD_BITS,
        }
    }

    /// The launches that are covered, once no run is left.
    pub fn launch(&self) -> Option<Launch> {
        let bits = self.thread_bits;
        match self.stage {
            Stage::Done { .. } if !self.program.codes[0].function.is_entry => {
                Some(Launch::Function)
            }
            Stage::Done { strides: true } => Some(Launch::GridStride { bits }),
            Stage::Done { strides: false } => Some(Launch::RowPerThread { bits }),
            _ => None,
        }
    }

    /// Runs one row on the cells of `operands`. Gives each result's cells, and the line of its last store.
    pub fn run(
        &mut self,
        facts: &mut Facts,
        landmarks: Landmarks,
        operands: &[Vec<Poly>],
    ) -> Step<Vec<(Vec<Poly>, u32)>> {
        let code = &self.program.codes[0];
        let mut thread = Thread {
            facts,
            program: self.program,
            regions: &mut self.regions,
            landmarks,
            frame: Frame {
                code,
                number: 0,
                position: 0,
            },
            frame_count: self.frame_count,
            slots: Slots::default(),
            row: None,
            open: Vec::new(),
            branches: Vec::new(),
            path: Vec::new(),
            store_lines: HashMap::new(),
            steps: 0,
            rounds: 0,
            last_round: None,
            thread_bits: self.thread_bits,
            line: self.line,
        };
        if let Stage::Second(start) | Stage::Any(start) = &self.stage {
            let Between {
                position,
                row,
                values,
            } = start.clone();
            (thread.frame.position, thread.row, thread.slots.values) =
                (position, Some(row), values);
        }
        thread.take_arguments(self.interface, operands)?;
        let stop = thread.run_to(code.end())?;
        let results = thread.results(self.interface)?;
        (self.frame_count, self.thread_bits) = (thread.frame_count, thread.thread_bits);
        let end = (stop == Stop::NextRow).then(|| thread.between());
        self.stage = match (&self.stage, end) {
            (Stage::First, None) => Stage::Done { strides: false },
            (Stage::First, Some(end)) => Stage::Second(end),
            (Stage::Second(start), Some(end)) => Stage::Any(start.continued(&end)),
            (Stage::Any(start), Some(end)) if start.is_followed_by(&end) => {
                Stage::Done { strides: true }
            }
            _ => return Err(NOT_A_LOOP.to_owned()),
        };
        Ok(results)
    }
}

impl Thread<'_> {
    fn between(self) -> Between {
        let mut values = Slots::without_data(&self.slots.values);
        values.retain(
            |slot, _| !matches!(slot, Slot::Cell { region, .. } if self.regions.is_column(*region)),
        );
        let row = self.row.unwrap_or_default();
        Between {
            position: self.frame.position,
            row,
            values,
        }
    }
}

impl Between {
    /// The hypothesis, which for k = 0 says no more than `self`.
    fn continued(&self, next: &Self) -> Self {
        let grown = |first: &Poly, second: &Poly| first + (second - first) * place::passes();
        let values = self.values.iter().filter_map(|(slot, first)| {
            let value = match (first, next.values.get(slot)?) {
                (Value::Place(first), Value::Place(second)) => Value::Place(grown(first, second)),
                (first, second) if first == second => first.clone(),
                _ => return None,
            };
            Some((slot.clone(), value))
        });
        Self {
            position: self.position,
            row: grown(&self.row, &next.row),
            values: values.collect(),
        }
    }

    /// Whether `next` is this hypothesis for k + 1.
    fn is_followed_by(&self, next: &Self) -> bool {
        let holds = |(slot, value): (&Slot, &Value)| match (value, next.values.get(slot)) {
            (Value::Place(place), Some(Value::Place(after))) => {
                place::one_pass_later(place) == *after
            }
            (value, after) => matches!(value, Value::Data(_)) && Some(value) == after,
        };
        self.position == next.position
            && place::one_pass_later(&self.row) == next.row
            && self.values.iter().all(holds)
    }
}
