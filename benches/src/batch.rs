//! Whole generated kernels over ordinary arrays, as the runtime launches them.

use carry_chain_compiler::kernel::{self, Kernel};
use carry_chain_compiler::machine::Machine;
use carry_chain_compiler::schedule::{self, Choices, Schedule};
use carry_chain_syntax::{Shape, Spec};
use cudarc::driver::sys::CUfunction_attribute;
use cudarc::driver::{CudaFunction, CudaSlice, PushKernelArg};
use num_bigint::BigUint;
use rayon::prelude::*;

use crate::gpu::{Gpu, Work, shape};
use crate::rows::pack;
use crate::toolchain::{BLOCK, Cubin, Toolchain};
use crate::{Result, parse};

/// Launches are repeated, up to [`MOST_REPEATS`] times, until they have taken this long.
const TIMED_SECONDS: f64 = 5e-3;
const MOST_REPEATS: usize = 15;

/// A spec with rows to run it on, and their answers by num-bigint.
pub struct Problem {
    spec: Spec,
    operands: Vec<Column>,
    results: Vec<Column>,
}

/// The distinct values of one operand or result.
struct Column {
    values: Vec<u32>,
    words: usize,
}

impl Column {
    fn new<'a>(spec: &Spec, shape: &Shape, values: impl Iterator<Item = &'a BigUint>) -> Self {
        let words = match shape {
            Shape::Limbs(length) => spec.words(length).expect("lengths are literals"),
            _ => 1,
        };
        let values = pack(values, words);
        Self { values, words }
    }

    fn is_shared(&self) -> bool {
        self.values.len() == self.words
    }
}

impl Problem {
    /// Each operand comes by name, with a value for each distinct row or one for the whole batch.
    pub fn new(text: &str, values: &[(&str, &[BigUint])]) -> Result<Self> {
        let spec = parse(text)?;
        let named = |name: &str| values.iter().find(|(each, _)| *each == name);
        let columns: Vec<_> = (spec.operands.iter())
            .map(|operand| named(&operand.name).expect("each operand is given").1)
            .collect();
        let period = columns.iter().map(|column| column.len()).max().unwrap_or(1);
        let evaluate = |row: usize| {
            let value = |column: &&[BigUint]| column[row % column.len()].clone();
            spec.evaluate(&columns.iter().map(value).collect::<Vec<_>>())
        };
        let answers: Vec<_> = (0..period).into_par_iter().map(evaluate).collect();
        let operands = (spec.operands.iter().zip(&columns))
            .map(|(operand, values)| Column::new(&spec, &operand.shape, values.iter()))
            .collect();
        let results = (spec.result_shapes().iter().enumerate())
            .map(|(index, shape)| Column::new(&spec, shape, answers.iter().map(|row| &row[index])))
            .collect();
        Ok(Self {
            spec,
            operands,
            results,
        })
    }

    /// The kernel that a launcher would use on a GPU without tensor cores.
    pub fn fastest(&self, toolchain: &Toolchain) -> Result<Compiled> {
        self.launched_on(Machine::default(), toolchain)
    }

    /// The kernel that a launcher would use on `machine`.
    pub fn launched_on(&self, machine: Machine, toolchain: &Toolchain) -> Result<Compiled> {
        let best = self.choices(machine)?.best(Choices::LARGE_BATCH);
        self.under(best, machine, toolchain)
    }

    /// The schedules that could run it on `machine`.
    pub fn choices(&self, machine: Machine) -> Result<Choices> {
        Ok(kernel::choices(&self.spec, &self.on(machine))?)
    }

    /// The kernel with one of those schedules.
    pub fn under(
        &self,
        schedule: Schedule,
        machine: Machine,
        toolchain: &Toolchain,
    ) -> Result<Compiled> {
        let kernel = kernel::map(&self.spec, "timed", &self.on(machine), schedule)?;
        Compiled::new(kernel, toolchain)
    }

    fn on(&self, machine: Machine) -> schedule::Batch {
        schedule::Batch {
            shared: self.operands.iter().map(Column::is_shared).collect(),
            ..schedule::Batch::on(machine)
        }
    }

    /// What a row reads and writes.
    pub fn bytes_per_row(&self) -> usize {
        let own = self.operands.iter().filter(|column| !column.is_shared());
        own.chain(&self.results)
            .map(|column| 4 * column.words)
            .sum()
    }

    /// The kernel of `emit ptx`, with a number for each thread.
    pub fn plain(&self, toolchain: &Toolchain) -> Result<Compiled> {
        Compiled::new(kernel::plain(&self.spec, "timed", None)?, toolchain)
    }

    /// The time that `kernel` takes for `rows` rows, whose answers must be right.
    pub fn seconds(&self, kernel: &Loaded, rows: usize, gpu: &Gpu) -> Result<f64> {
        let batch = self.upload(gpu, rows)?;
        let launch: Work = &|| batch.launch(kernel);
        let mut seconds = gpu.once(launch)?;
        if seconds < TIMED_SECONDS {
            let repeats = (TIMED_SECONDS / seconds) as usize;
            gpu.hold()?;
            seconds = gpu.medians(&[launch], repeats.clamp(1, MOST_REPEATS))?[0];
        }
        batch.check().map(|()| seconds)
    }

    /// Puts `rows` rows on the device.
    pub fn upload<'a>(&'a self, gpu: &'a Gpu, rows: usize) -> Result<Batch<'a>> {
        let operand = |column: &Column| {
            let rows = if column.is_shared() { 1 } else { rows };
            gpu.tiled(&column.values, rows * column.words)
        };
        let result = |column: &Column| gpu.poisoned(rows * column.words);
        Ok(Batch {
            gpu,
            problem: self,
            rows,
            operands: self.operands.iter().map(operand).collect::<Result<_>>()?,
            results: self.results.iter().map(result).collect::<Result<_>>()?,
        })
    }
}

pub struct Compiled {
    pub cubin: Cubin,
    pub uses_tensor_cores: bool,
    block: u32,
    rows_per_block: usize,
    shared_bytes: usize,
    scratch_bytes_per_block: usize,
}

impl Compiled {
    fn new(kernel: Kernel, toolchain: &Toolchain) -> Result<Self> {
        Ok(Self {
            cubin: (toolchain.suiting(&kernel.ptx)).assemble(&kernel.ptx, &kernel.name, None)?,
            uses_tensor_cores: kernel.schedule.uses_tensor_cores(),
            block: kernel.block,
            rows_per_block: kernel.rows_per_block as usize,
            shared_bytes: kernel.shared_bytes,
            scratch_bytes_per_block: kernel.scratch_bytes_per_block,
        })
    }

    /// A kernel that is written in CUDA C++ with a launcher's parameters, in which `lanes` threads share a row.
    pub fn of_cuda(cubin: Cubin, lanes: u32) -> Self {
        Self {
            cubin,
            uses_tensor_cores: false,
            block: BLOCK,
            rows_per_block: (BLOCK / lanes) as usize,
            shared_bytes: 0,
            scratch_bytes_per_block: 0,
        }
    }

    /// The threads that share a row, if each has one row.
    pub fn lanes(&self) -> usize {
        self.block as usize / self.rows_per_block
    }

    pub fn load(&self, gpu: &Gpu) -> Result<Loaded<'_>> {
        let function = gpu.load(&self.cubin)?;
        let most = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        function.set_attribute(most, self.shared_bytes.try_into()?)?;
        let resident = function.occupancy_max_active_blocks_per_multiprocessor(
            self.block,
            self.shared_bytes,
            None,
        );
        let blocks = (resident? * gpu.multiprocessors) as usize;
        let scratch = (self.scratch_bytes_per_block > 0)
            .then(|| gpu.poisoned(blocks * self.scratch_bytes_per_block / 4));
        Ok(Loaded {
            rows_per_wave: blocks * self.rows_per_block,
            scratch: scratch.transpose()?,
            compiled: self,
            function,
        })
    }
}

pub struct Loaded<'a> {
    compiled: &'a Compiled,
    pub function: CudaFunction,
    /// How many rows fill the GPU once.
    pub rows_per_wave: usize,
    /// For the blocks of one wave, if the kernel needs any.
    scratch: Option<CudaSlice<u32>>,
}

/// A problem's rows on the device, and room for their results.
pub struct Batch<'a> {
    gpu: &'a Gpu,
    problem: &'a Problem,
    rows: usize,
    operands: Vec<CudaSlice<u32>>,
    results: Vec<CudaSlice<u32>>,
}

impl Batch<'_> {
    pub fn launch(&self, kernel: &Loaded) -> Result<()> {
        let mut launch = self.gpu.stream.launch_builder(&kernel.function);
        for buffer in self.results.iter().chain(&self.operands) {
            launch.arg(buffer);
        }
        launch.arg(&self.rows);
        let mut rows_at_once = self.rows;
        if let Some(scratch) = &kernel.scratch {
            launch.arg(scratch);
            rows_at_once = rows_at_once.min(kernel.rows_per_wave);
        }
        let blocks = rows_at_once.div_ceil(kernel.compiled.rows_per_block);
        let mut shape = shape(blocks.try_into()?, kernel.compiled.block);
        shape.shared_mem_bytes = kernel.compiled.shared_bytes.try_into()?;
        // SAFETY: the kernel and the buffers come from one spec, and each buffer has `rows` rows.
        unsafe { launch.launch(shape) }?;
        Ok(())
    }

    /// Fails unless the launches so far have left the right answer in every row.
    pub fn check(&self) -> Result<()> {
        for (buffer, column) in self.results.iter().zip(&self.problem.results) {
            if !self.gpu.repeats(buffer, &column.values)? {
                return Err(format!("wrong answers from `{}`", self.problem.spec.text).into());
            }
        }
        Ok(())
    }
}
