//! Runs a kernel over rows of numbers on the emulator.

use carry_chain_ptx::emulator::{Argument, Buffer, Error, Launch, Options, Program};
use num_bigint::BigUint;

/// Enough for the widest power, and still an end to a kernel that never stops.
const STEP_LIMIT: u64 = 1 << 34;

/// How to call a kernel whose parameters are result pointers, operand pointers and a u64 count.
#[derive(Clone, Debug)]
pub struct Batch {
    /// Which kernel to run, if not the module's first.
    pub entry: Option<String>,
    /// The bytes in one value of each result. A bool has 1.
    pub results: Vec<usize>,
    /// The same for each operand.
    pub operands: Vec<usize>,
    /// For each operand, whether the first row's value serves the whole batch.
    pub shared: Vec<bool>,
    /// Threads in a block.
    pub block: u32,
    /// The rows that one block works on.
    pub rows_per_block: u32,
    /// How many bytes past a multiple of 256 each array starts.
    pub misalignment: usize,
}

impl Batch {
    /// One row a thread, with columns of these sizes in bytes.
    pub fn new(results: &[usize], operands: &[usize]) -> Self {
        Self {
            entry: None,
            results: results.to_vec(),
            operands: operands.to_vec(),
            shared: vec![false; operands.len()],
            block: 128,
            rows_per_block: 128,
            misalignment: 0,
        }
    }

    /// The results of the kernel in `ptx` for each row of operands. Panics if it fails.
    pub fn run(&self, ptx: &str, rows: &[Vec<BigUint>]) -> Vec<Vec<BigUint>> {
        self.try_run(ptx, rows).unwrap_or_else(|error| {
            let line = error
                .line
                .and_then(|line| ptx.lines().nth(line as usize - 1));
            panic!("{error}\n{}", line.unwrap_or_default())
        })
    }

    /// [`Self::run`], for a kernel that may fail.
    pub fn try_run(&self, ptx: &str, rows: &[Vec<BigUint>]) -> Result<Vec<Vec<BigUint>>, Error> {
        let options = Options {
            step_limit: Some(STEP_LIMIT),
            ..Options::default()
        };
        let program = Program::load(ptx, options)?;
        let mut names = program.module().entries().map(|entry| &entry.name);
        let entry = self
            .entry
            .as_ref()
            .or(names.next())
            .expect("the module has a kernel");

        // Not zero, so that a result which is never written shows.
        let results = self
            .results
            .iter()
            .map(|size| vec![0xa5; self.misalignment + size * rows.len()]);
        let operands = (0..self.operands.len()).map(|index| self.column(index, rows));
        let buffers = results
            .chain(operands)
            .map(|bytes| Buffer::from_bytes(&bytes));
        let buffers = buffers.collect::<Result<Vec<_>, _>>()?;
        let pointers = buffers
            .iter()
            .map(|buffer| Argument::BufferAt(buffer, self.misalignment));
        let arguments: Vec<_> = pointers.chain([Argument::U64(rows.len() as u64)]).collect();
        let blocks = (rows.len() as u32).div_ceil(self.rows_per_block).max(1);
        program
            .kernel(entry)?
            .launch(Launch::linear(blocks, self.block), &arguments)?;

        let mut answers = vec![Vec::new(); rows.len()];
        for (buffer, &size) in buffers.iter().zip(&self.results) {
            let bytes = buffer.to_vec();
            for (answer, value) in answers
                .iter_mut()
                .zip(bytes[self.misalignment..].chunks(size))
            {
                answer.push(BigUint::from_bytes_le(value));
            }
        }
        Ok(answers)
    }

    fn column(&self, index: usize, rows: &[Vec<BigUint>]) -> Vec<u8> {
        let (size, mut bytes) = (self.operands[index], vec![0; self.misalignment]);
        for row in rows
            .iter()
            .take(if self.shared[index] { 1 } else { rows.len() })
        {
            let mut value = row[index].to_bytes_le();
            assert!(
                value.len() <= size,
                "{:#x} has more than {size} bytes",
                row[index]
            );
            value.resize(size, 0);
            bytes.append(&mut value);
        }
        bytes
    }
}
