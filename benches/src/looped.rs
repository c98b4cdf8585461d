//! Kernels in which each thread loops on its own row: `timed(out, in, rounds)`.

use cudarc::driver::{CudaFunction, CudaSlice, PushKernelArg};

use crate::Result;
use crate::gpu::{Gpu, shape};
use crate::toolchain::{BLOCK, Cubin};

/// Distinct rows in a batch. A prime, so that no slip in indexing lands on an equal row.
pub const PERIOD: usize = 61;

/// Nearly every occupancy divides this, so the last wave of blocks is as full as the others.
const BLOCKS_PER_MULTIPROCESSOR: u32 = 48;

/// Input for such kernels, on the device.
pub struct Looped<'a> {
    gpu: &'a Gpu,
    input: CudaSlice<u32>,
    output_words: usize,
    /// How often each thread loops. It may be lowered.
    pub rounds: u32,
}

impl<'a> Looped<'a> {
    /// `rows` holds [`PERIOD`] rows. A thread may also read the `rounds` rows after its own, and
    /// writes `output_words` words.
    pub fn new(gpu: &'a Gpu, rows: &[u32], output_words: usize, rounds: u32) -> Result<Self> {
        let words = (threads(gpu) + rounds as usize) * (rows.len() / PERIOD);
        Ok(Self {
            gpu,
            input: gpu.tiled(rows, words)?,
            output_words: threads(gpu) * output_words,
            rounds,
        })
    }

    /// Rounds in one launch, over all threads.
    pub fn rounds(&self) -> f64 {
        threads(self.gpu) as f64 * f64::from(self.rounds)
    }

    /// Whether every thread of `kernel` gives its row of `expected`.
    pub fn is_right(&self, kernel: &CudaFunction, expected: &[u32]) -> Result<bool> {
        let output = self.gpu.poisoned(self.output_words)?;
        self.launch(kernel, &output)?;
        self.gpu.repeats(&output, expected)
    }

    /// Whichever of `cubins` is fastest in a trial. Time it afresh, so that luck does not become the figure.
    pub fn fastest(&self, cubins: &[Cubin]) -> Result<CudaFunction> {
        let kernels = cubins.iter().map(|cubin| self.gpu.load(cubin));
        let kernels = kernels.collect::<Result<Vec<_>>>()?;
        let trial = self.time(&Vec::from_iter(&kernels), 1)?.into_iter();
        let best = trial.zip(kernels).min_by(|a, b| a.0.total_cmp(&b.0));
        Ok(best.ok_or("a contender has no kernel")?.1)
    }

    /// The median seconds of each kernel.
    pub fn time(&self, kernels: &[&CudaFunction], repeats: usize) -> Result<Vec<f64>> {
        let output = &self.gpu.poisoned(self.output_words)?;
        let launch = |kernel| move || self.launch(kernel, output);
        let works: Vec<_> = kernels.iter().copied().map(launch).collect();
        let works: Vec<_> = works.iter().map(|work| work as _).collect();
        self.gpu.medians(&works, repeats)
    }

    fn launch(&self, kernel: &CudaFunction, output: &CudaSlice<u32>) -> Result<()> {
        let blocks = self.gpu.multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
        let mut launch = self.gpu.stream.launch_builder(kernel);
        launch.arg(output).arg(&self.input).arg(&self.rounds);
        // SAFETY: these are the kernel's parameters, and both buffers have a row for each thread.
        unsafe { launch.launch(shape(blocks, BLOCK)) }?;
        Ok(())
    }
}

fn threads(gpu: &Gpu) -> usize {
    (gpu.multiprocessors * BLOCKS_PER_MULTIPROCESSOR * BLOCK) as usize
}
