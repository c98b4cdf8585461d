//! Inputs: a few that guide a proof, and many that may show a kernel to be wrong.

use crate::Counterexample;
use crate::interface::{Column, Interface};
use crate::kernel::COLLECTIVE;
use carry_chain_ptx::Module;
use carry_chain_ptx::ast::{Function, StatementKind};
use carry_chain_ptx::emulator::{
    Argument, Buffer, Error, ErrorKind, Kernel, Launch, Options, Program,
};
use carry_chain_syntax::Spec;
use num_bigint::BigUint;
use num_traits::One;
use std::time::Instant;

/// Not a multiple of the block, so that the last block has threads without a row.
const ROWS: usize = 200;
const BLOCK: u32 = 64;
const STEP_LIMIT: u64 = 5_000_000;
/// What a result holds before the kernel stores it.
const UNWRITTEN: u8 = 0xa5;
/// The errors that are the kernel's own. Any other says only that the emulator cannot judge it.
const FAULTS: [ErrorKind; 5] = [
    ErrorKind::UnsetFlag,
    ErrorKind::UnsetRegister,
    ErrorKind::OutOfBounds,
    ErrorKind::Misaligned,
    ErrorKind::Trap,
];

/// A seeded source of operands that favours those on which carries go wrong.
pub struct Inputs<'a> {
    random: fastrand::Rng,
    spec: &'a Spec,
    columns: &'a [Column],
}

impl<'a> Inputs<'a> {
    pub fn new(spec: &'a Spec, interface: &'a Interface) -> Self {
        Self {
            random: fastrand::Rng::with_seed(0),
            spec,
            columns: &interface.operands,
        }
    }

    /// Rows to guide a proof: the least and the greatest, some without bias, and some near edges.
    pub fn guides(&mut self, count: usize) -> Vec<Vec<BigUint>> {
        let columns = self.columns;
        let row = |index: usize| match index {
            0 | 3 | 4 => columns
                .iter()
                .map(|column| self.words(column.cells() + 1, false) % &column.limit)
                .collect(),
            1 => columns.iter().map(|column| &column.limit - 1u32).collect(),
            2 => vec![BigUint::ZERO; columns.len()],
            _ => self.row(),
        };
        (0..count).map(row).collect()
    }

    fn row(&mut self) -> Vec<BigUint> {
        let columns = self.columns;
        let mut row: Vec<BigUint> = columns
            .iter()
            .map(|column| self.below(&column.limit))
            .collect();
        if let (Some(last), [first, .., second]) = (columns.last(), &mut row[..]) {
            // Faults at the end of a computation show when its result is near an edge.
            let (limit, edge) = (&last.limit, self.below(&last.limit));
            let radix = BigUint::one()
                << if self.spec.montgomery {
                    8 * last.bytes
                } else {
                    0
                };
            match self.random.u32(..8) {
                0 => *second = (&*first + edge) % limit,
                1 => *second = (edge + limit - &*first % limit) % limit,
                2 => *second = &*first % limit,
                3 | 4 if last.bytes <= 128 => {
                    *second = edge * radix * first.modinv(limit).unwrap_or_default() % limit
                }
                _ => {}
            }
        }
        row
    }

    fn below(&mut self, limit: &BigUint) -> BigUint {
        let count = (limit - 1u32).bits().div_ceil(32) as usize;
        let short = self.random.usize(..=count.min(3));
        match self.random.u32(..8) {
            0 => self.words(short, true) % limit,
            1 | 2 => limit - 1u32 - self.words(short, true) % limit,
            3 => self.words(count + 1, false) % limit,
            _ => {
                let (low, top) = (
                    self.words(count, true),
                    (BigUint::one() << limit.bits()) - 1u32,
                );
                (low & top) % limit
            }
        }
    }

    fn words(&mut self, count: usize, is_biased: bool) -> BigUint {
        let edges = [
            0,
            0,
            1,
            2,
            1 << 31,
            u32::MAX >> 1,
            u32::MAX - 1,
            u32::MAX,
            u32::MAX,
            u32::MAX,
        ];
        let word = |_| match edges.get(self.random.usize(..13)) {
            Some(&edge) if is_biased => edge,
            _ => self.random.u32(..),
        };
        BigUint::new((0..count).map(word).collect())
    }
}

/// Runs a kernel on the emulator beside the spec's reference.
pub struct Search<'a> {
    inputs: Inputs<'a>,
    interface: &'a Interface,
    /// There is none if the emulator cannot judge it.
    kernel: Option<Kernel>,
    deadline: Instant,
}

impl<'a> Search<'a> {
    /// Fails if the kernel is malformed.
    pub fn new(
        spec: &'a Spec,
        interface: &'a Interface,
        module: &Module,
        entry: &Function,
        deadline: Instant,
    ) -> Result<Self, Error> {
        let options = Options {
            step_limit: Some(STEP_LIMIT),
            ..Options::default()
        };
        let kernel = match Program::new(module.clone(), options)
            .and_then(|program| program.kernel(&entry.name))
        {
            Err(error) if error.kind == ErrorKind::Invalid => return Err(error),
            // A kernel whose threads work together may be right in a launch of another shape.
            loaded => loaded.ok().filter(|_| !joins_threads(module)),
        };
        Ok(Self {
            inputs: Inputs::new(spec, interface),
            interface,
            kernel,
            deadline,
        })
    }

    /// Tries up to `batches` more batches of inputs.
    pub fn run(&mut self, batches: usize) -> Option<Counterexample> {
        for _ in 0..batches {
            let rows: Vec<Vec<BigUint>> = (0..ROWS).map(|_| self.inputs.row()).collect();
            if let Some(found) = self.first_failure(&rows) {
                // One row is what a user can run again most easily.
                let alone = self.first_failure(std::slice::from_ref(&found.operands));
                return alone.or(Some(Counterexample {
                    batch: Some(ROWS),
                    ..found
                }));
            }
            if self.kernel.is_none() || Instant::now() >= self.deadline {
                break;
            }
        }
        None
    }

    fn first_failure(&mut self, rows: &[Vec<BigUint>]) -> Option<Counterexample> {
        let spec = self.inputs.spec;
        let (row, found) = match self.launch(self.kernel.as_ref()?, rows) {
            Ok(results) => {
                let in_time = rows
                    .iter()
                    .zip(results)
                    .take_while(|_| rows.len() == 1 || Instant::now() < self.deadline);
                let (row, found) = in_time
                    .into_iter()
                    .find(|(row, found)| spec.evaluate(row) != *found)?;
                (row, Ok(found))
            }
            Err(error) if FAULTS.contains(&error.kind) => {
                let row = error.thread.map_or(0, |(block, thread)| {
                    block as usize * BLOCK as usize + thread as usize
                });
                (rows.get(row).unwrap_or(&rows[0]), Err(error.to_string()))
            }
            Err(_) => {
                self.kernel = None;
                return None;
            }
        };
        Some(Counterexample {
            operands: row.clone(),
            expected: spec.evaluate(row),
            found,
            batch: None,
        })
    }

    fn launch(&self, kernel: &Kernel, rows: &[Vec<BigUint>]) -> Result<Vec<Vec<BigUint>>, Error> {
        let Interface { results, operands } = self.interface;
        let outputs = results
            .iter()
            .map(|column| vec![UNWRITTEN; column.bytes * rows.len()]);
        let inputs = operands.iter().enumerate().map(|(index, column)| {
            let bytes = |row: &Vec<BigUint>| {
                row[index]
                    .to_bytes_le()
                    .into_iter()
                    .chain(std::iter::repeat(0))
                    .take(column.bytes)
            };
            rows.iter().flat_map(bytes).collect()
        });
        let buffers = outputs
            .chain(inputs)
            .map(|bytes: Vec<u8>| Buffer::from_bytes(&bytes));
        let buffers: Vec<Buffer> = buffers.collect::<Result<_, _>>()?;
        let arguments: Vec<Argument> = buffers
            .iter()
            .map(Argument::Buffer)
            .chain([Argument::U64(rows.len() as u64)])
            .collect();
        kernel.launch(
            Launch::linear((rows.len() as u32).div_ceil(BLOCK), BLOCK),
            &arguments,
        )?;
        let stored: Vec<Vec<u8>> = buffers.iter().map(Buffer::to_vec).collect();
        let value = |row: usize, column: &Column, bytes: &[u8]| {
            BigUint::from_bytes_le(&bytes[row * column.bytes..][..column.bytes])
        };
        Ok((0..rows.len())
            .map(|row| {
                results
                    .iter()
                    .zip(&stored)
                    .map(|(column, bytes)| value(row, column, bytes))
                    .collect()
            })
            .collect())
    }
}

fn joins_threads(module: &Module) -> bool {
    let mut statements = module
        .functions
        .iter()
        .flat_map(|function| function.body.iter().flatten());
    statements.any(|statement| matches!(&statement.kind, StatementKind::Instruction(instruction) if COLLECTIVE.contains(&instruction.opcode.as_str())))
}
