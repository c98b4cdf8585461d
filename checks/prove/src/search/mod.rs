//! Looks on the emulator for an input on which the code is wrong.

mod caller;
mod inputs;

pub use inputs::Inputs;

use crate::interface::{Column, Interface};
use crate::kernel::COLLECTIVE;
use crate::passing::Passing;
use crate::{Counterexample, flow, reliance};
use carry_chain_ptx::emulator::{
    Argument, Buffer, Error, ErrorKind, Kernel, Launch, Options, Program,
};
use carry_chain_syntax::Spec;
use num_bigint::BigUint;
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

/// Runs a kernel on the emulator beside the spec's reference.
pub struct Search<'a> {
    pub inputs: Inputs<'a>,
    spec: &'a Spec,
    interface: &'a Interface,
    /// There is none if the emulator cannot judge it.
    pub kernel: Option<Kernel>,
    /// Whether it has a grid-stride loop, and so gets fewer threads than rows. The first batch tells.
    strides: Option<bool>,
    deadline: Instant,
}

impl<'a> Search<'a> {
    /// `program` is from the text `ptx`. Fails if it is malformed.
    pub fn new(
        spec: &'a Spec,
        interface: &'a Interface,
        program: &flow::Program,
        ptx: &str,
        deadline: Instant,
    ) -> Result<Self, Error> {
        let options = Options {
            step_limit: Some(STEP_LIMIT),
            ..Options::default()
        };
        let root = &program.codes[0];
        let (module, name) = match root.function {
            entry if entry.is_entry => (program.module.clone(), entry.name.as_str()),
            function => (
                crate::parse(&(ptx.to_owned() + &caller::kernel(interface, function)))?,
                caller::NAME,
            ),
        };
        // A kernel may be right in a launch of another shape, or once the host has set its variables.
        let is_alone = program
            .instructions()
            .all(|each| !COLLECTIVE.contains(&each.opcode.as_str()))
            && reliance::variables(program).all(|variable| variable.initializer.is_some());
        // A function that is called in the wrong way is not at fault.
        let mut operands = interface.operands.iter();
        let is_callable = operands.all(|column| column.passing != Passing::Unclear);
        let kernel = match Program::new(module, options).and_then(|program| program.kernel(name)) {
            Err(error) if error.kind == ErrorKind::Invalid => return Err(error),
            loaded => loaded.ok().filter(|_| is_alone && is_callable),
        };
        let inputs = Inputs::new(interface, spec.montgomery);
        Ok(Self {
            inputs,
            spec,
            interface,
            kernel,
            strides: None,
            deadline,
        })
    }

    /// Whether one block goes on to rows beyond its threads.
    fn takes_more_rows(&self, rows: &[Vec<BigUint>]) -> bool {
        let results = self
            .kernel
            .as_ref()
            .and_then(|kernel| self.launch(kernel, rows, 1).ok());
        let is_written =
            |value: &BigUint| value.to_bytes_le().iter().any(|&byte| byte != UNWRITTEN);
        results.is_some_and(|results| results[BLOCK as usize..].iter().flatten().any(is_written))
    }

    pub fn blocks(&self, rows: usize) -> u32 {
        if self.strides == Some(true) {
            1
        } else {
            (rows as u32).div_ceil(BLOCK)
        }
    }

    /// Tries up to `batches` more batches of inputs.
    pub fn run(&mut self, batches: usize) -> Option<Counterexample> {
        for _ in 0..batches {
            let rows: Vec<Vec<BigUint>> = (0..ROWS).map(|_| self.inputs.row()).collect();
            self.strides = self.strides.or_else(|| Some(self.takes_more_rows(&rows)));
            if let Some(found) = self.first_failure(&rows) {
                // One row is what a user can run again most easily.
                let alone = self.first_failure(std::slice::from_ref(&found.operands));
                return alone.or(Some(Counterexample {
                    batch: Some((ROWS, (self.blocks(ROWS) * BLOCK) as usize)),
                    ..found
                }));
            }
            if self.kernel.is_none() || Instant::now() >= self.deadline {
                break;
            }
        }
        None
    }

    /// Tries one row, unless it is out of range.
    pub fn try_row(&mut self, row: Vec<BigUint>) -> Option<Counterexample> {
        self.interface
            .admits(&row)
            .then(|| self.first_failure(&[row]))?
    }

    fn first_failure(&mut self, rows: &[Vec<BigUint>]) -> Option<Counterexample> {
        let spec = self.spec;
        let (row, found) = match self.launch(self.kernel.as_ref()?, rows, self.blocks(rows.len())) {
            Ok(results) => {
                let in_time = rows
                    .iter()
                    .zip(results)
                    .take_while(|_| rows.len() == 1 || Instant::now() < self.deadline);
                let (row, found) = in_time
                    .into_iter()
                    .find(|(row, found)| !self.is_right(row, found))?;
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

    /// A lazy result may be any value below its limit that is congruent to the reference's.
    fn is_right(&self, operands: &[BigUint], found: &[BigUint]) -> bool {
        let modulus = self.interface.modulus(operands);
        let mut results = self
            .interface
            .results
            .iter()
            .zip(self.spec.evaluate(operands))
            .zip(found);
        results.all(|((column, expected), found)| match column.multiple {
            Some(2..) => {
                let mut pairs = column
                    .numbers(found)
                    .into_iter()
                    .zip(column.numbers(&expected));
                pairs.all(|(found, expected)| {
                    found < column.limit(modulus) && found % modulus == expected
                })
            }
            _ => expected == *found,
        })
    }

    pub fn launch(
        &self,
        kernel: &Kernel,
        rows: &[Vec<BigUint>],
        blocks: u32,
    ) -> Result<Vec<Vec<BigUint>>, Error> {
        let Interface {
            results, operands, ..
        } = self.interface;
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
        kernel.launch(Launch::linear(blocks, BLOCK), &arguments)?;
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
