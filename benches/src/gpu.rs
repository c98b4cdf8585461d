//! Loading, launching, checking and timing on the GPU.

use std::sync::Arc;

use cudarc::driver::sys::{CUdevice_attribute, CUevent_flags};
use cudarc::driver::{
    CudaContext, CudaFunction, CudaSlice, CudaStream, LaunchConfig, PushKernelArg,
};
use cudarc::nvrtc::Ptx;

use crate::Result;
use crate::toolchain::{BLOCK, Cubin, Toolchain};

/// Something to time: it puts its work on the stream and returns at once.
pub type Work<'a> = &'a dyn Fn() -> Result<()>;

/// The kernels that fill and check batches.
pub struct Harness([Cubin; 3]);

impl Harness {
    pub fn compile(toolchain: &Toolchain) -> Result<Self> {
        let ptx = toolchain.ptx(include_str!("../kernels/harness.cu"))?;
        let kernel = |entry| toolchain.assemble(&ptx, entry, None);
        Ok(Self([
            kernel("tile")?,
            kernel("count_wrong")?,
            kernel("hold")?,
        ]))
    }
}

/// The first GPU.
pub fn open() -> Result<Arc<CudaContext>> {
    // SAFETY: this only tries to load NVIDIA's driver library, as every later call would.
    if !unsafe { cudarc::driver::sys::is_culib_present() } {
        return Err("no NVIDIA driver: `run` needs a GPU, but `compile` works without".into());
    }
    let context = CudaContext::new(0)?;
    // SAFETY: all work goes through one stream, so it is ordered without events.
    unsafe { context.disable_event_tracking() };
    Ok(context)
}

pub struct Gpu {
    pub stream: Arc<CudaStream>,
    pub multiprocessors: u32,
    tile: CudaFunction,
    count_wrong: CudaFunction,
    wait: CudaFunction,
}

impl Gpu {
    pub fn new(context: &Arc<CudaContext>, harness: &Harness) -> Result<Self> {
        let count = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
        Ok(Self {
            stream: context.default_stream(),
            multiprocessors: context.attribute(count)?.try_into()?,
            tile: load(context, &harness.0[0])?,
            count_wrong: load(context, &harness.0[1])?,
            wait: load(context, &harness.0[2])?,
        })
    }

    pub fn load(&self, cubin: &Cubin) -> Result<CudaFunction> {
        load(self.stream.context(), cubin)
    }

    /// A buffer of `words` words in which `pattern` repeats.
    pub fn tiled(&self, pattern: &[u32], words: usize) -> Result<CudaSlice<u32>> {
        // SAFETY: the launch below writes every word before anything reads one.
        let batch = unsafe { self.stream.alloc(words) }?;
        let (pattern, period) = (self.stream.clone_htod(pattern)?, pattern.len());
        let mut launch = self.stream.launch_builder(&self.tile);
        launch.arg(&batch).arg(&words).arg(&pattern).arg(&period);
        // SAFETY: these are the kernel's parameters, and it stays within both lengths.
        unsafe { launch.launch(shape(self.multiprocessors * 16, BLOCK)) }?;
        Ok(batch)
    }

    /// A buffer for results, filled so that a word left unwritten counts as wrong.
    pub fn poisoned(&self, words: usize) -> Result<CudaSlice<u32>> {
        self.tiled(&[0xdead_beef], words)
    }

    /// Whether every word of `batch` is that of `pattern`, repeated.
    pub fn repeats(&self, batch: &CudaSlice<u32>, pattern: &[u32]) -> Result<bool> {
        let wrong = self.stream.alloc_zeros::<u64>(1)?;
        let (words, period) = (batch.len(), pattern.len());
        let pattern = self.stream.clone_htod(pattern)?;
        let mut launch = self.stream.launch_builder(&self.count_wrong);
        launch.arg(&wrong).arg(batch).arg(&words);
        launch.arg(&pattern).arg(&period);
        // SAFETY: these are the kernel's parameters, and it stays within both lengths.
        unsafe { launch.launch(shape(self.multiprocessors * 16, BLOCK)) }?;
        let wrong = self.stream.clone_dtoh(&wrong)?;
        self.stream.synchronize()?;
        Ok(wrong == [0])
    }

    /// Keeps the GPU busy for a moment, so that the host queues the short launches that follow ahead of it.
    pub fn hold(&self) -> Result<()> {
        let mut launch = self.stream.launch_builder(&self.wait);
        // SAFETY: the kernel has no parameters, and touches no memory.
        unsafe { launch.launch(shape(1, 1)) }?;
        Ok(())
    }

    /// The seconds of one run of `work`, which is long enough to need no warming up.
    pub fn once(&self, work: Work) -> Result<f64> {
        let timed = Some(CUevent_flags::CU_EVENT_DEFAULT);
        let start = self.stream.record_event(timed)?;
        work()?;
        let end = self.stream.record_event(timed)?;
        self.stream.synchronize()?;
        Ok(f64::from(start.elapsed_ms(&end)?) / 1e3)
    }

    /// The median seconds of each of `works`, by device events. They take turns, so that a drifting
    /// clock treats all alike. A first, untimed turn warms up, and lets the host queue ahead.
    pub fn medians(&self, works: &[Work], repeats: usize) -> Result<Vec<f64>> {
        let timed = Some(CUevent_flags::CU_EVENT_DEFAULT);
        works.iter().try_for_each(|work| work())?;
        let mut events = vec![self.stream.record_event(timed)?];
        for work in works.iter().cycle().take(works.len() * repeats) {
            work()?;
            events.push(self.stream.record_event(timed)?);
        }
        self.stream.synchronize()?;
        let mut seconds = vec![vec![]; works.len()];
        for (index, pair) in events.windows(2).enumerate() {
            seconds[index % works.len()].push(f64::from(pair[0].elapsed_ms(&pair[1])?) / 1e3);
        }
        Ok(seconds.into_iter().map(median).collect())
    }
}

fn load(context: &Arc<CudaContext>, cubin: &Cubin) -> Result<CudaFunction> {
    let module = context.load_module(Ptx::from_binary(cubin.image.clone()))?;
    Ok(module.load_function(&cubin.entry)?)
}

pub fn shape(blocks: u32, threads: u32) -> LaunchConfig {
    LaunchConfig {
        grid_dim: (blocks, 1, 1),
        block_dim: (threads, 1, 1),
        shared_mem_bytes: 0,
    }
}

pub fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}
