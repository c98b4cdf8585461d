//! Runs a kernel over rows of numbers on the emulator.

use carry_chain_compiler::kernel::Kernel;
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
    /// The dynamic shared memory of a block.
    pub shared_bytes: usize,
    /// The scratch memory of a block. A kernel that has any is given fewer blocks than its rows fill.
    pub scratch_bytes: usize,
    /// Whether the kernel's hints must hold, as they do when every operand is in range.
    pub checks_hints: bool,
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
            shared_bytes: 0,
            scratch_bytes: 0,
            checks_hints: false,
        }
    }

    /// The same columns, launched as `kernel` asks.
    pub fn of_kernel(self, kernel: &Kernel) -> Self {
        Self {
            block: kernel.block,
            rows_per_block: kernel.rows_per_block,
            shared_bytes: kernel.shared_bytes,
            scratch_bytes: kernel.scratch_bytes_per_block,
            ..self
        }
    }

    /// How many blocks it launches for `rows` rows.
    pub fn blocks(&self, rows: usize) -> u32 {
        let filled = (rows as u32).div_ceil(self.rows_per_block).max(1);
        if self.scratch_bytes > 0 {
            filled.div_ceil(2)
        } else {
            filled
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
            checks_hints: self.checks_hints,
            ..Options::default()
        };
        let program = Program::load(ptx, options)?;
        let mut names = program.module().entries().map(|entry| &entry.name);
        let entry = self
            .entry
            .as_ref()
            .or(names.next())
            .expect("the module has a kernel");

        let arrays = self.arrays(rows);
        let buffers = arrays.iter().map(|bytes| Buffer::from_bytes(bytes));
        let buffers = buffers.collect::<Result<Vec<_>, _>>()?;
        let pointers = buffers
            .iter()
            .map(|buffer| Argument::BufferAt(buffer, self.misalignment));
        let mut arguments: Vec<_> = pointers.chain([Argument::U64(rows.len() as u64)]).collect();
        let blocks = self.blocks(rows.len());
        let scratch = Buffer::from_bytes(&vec![0xa5; blocks as usize * self.scratch_bytes])?;
        arguments.extend((self.scratch_bytes > 0).then_some(Argument::Buffer(&scratch)));
        let launch = Launch {
            shared_bytes: self.shared_bytes as u32,
            ..Launch::linear(blocks, self.block)
        };
        program.kernel(entry)?.launch(launch, &arguments)?;

        Ok(self.answers(buffers.iter().map(Buffer::to_vec), rows.len()))
    }

    /// The bytes of each result and then of each operand, which start after the misalignment.
    pub fn arrays(&self, rows: &[Vec<BigUint>]) -> Vec<Vec<u8>> {
        // Not zero, so that a result which is never written shows.
        let result = |size| vec![0xa5; self.misalignment + size * rows.len()];
        let operands = (0..self.operands.len()).map(|index| self.column(index, rows));
        self.results.iter().map(result).chain(operands).collect()
    }

    /// The results of each of `count` rows, from those `arrays` after a launch.
    pub fn answers(
        &self,
        arrays: impl IntoIterator<Item = Vec<u8>>,
        count: usize,
    ) -> Vec<Vec<BigUint>> {
        let mut answers = vec![Vec::new(); count];
        for (bytes, &size) in arrays.into_iter().zip(&self.results) {
            for (answer, value) in answers
                .iter_mut()
                .zip(bytes[self.misalignment..].chunks(size))
            {
                answer.push(BigUint::from_bytes_le(value));
            }
        }
        answers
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
