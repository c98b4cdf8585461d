//! Launches a kernel over arguments that have been checked against it.

use carry_chain_compiler::kernel as generate;
use carry_chain_syntax::{Modulus, Spec};

use super::cache::{Layout, Loaded};
use crate::argument::{Argument, Sink, Source};
use crate::gpu::Memory;
use crate::module::{Code, Grid};
use crate::row::zeroed;
use crate::{Device, Error};

/// How rows are dealt to blocks.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Geometry {
    pub block: u32,
    pub rows_per_block: u32,
}

impl Geometry {
    pub fn of(kernel: &generate::Kernel) -> Self {
        Self {
            block: kernel.block,
            rows_per_block: kernel.rows_per_block,
        }
    }

    pub fn grid(self, rows: usize) -> Result<Grid, Error> {
        Grid::linear(rows.div_ceil(self.rows_per_block as usize), self.block)
    }
}

/// A kernel's arguments, each with the bytes in its row. All but the shared ones have `rows` rows.
pub(crate) struct Batch<'a> {
    pub rows: usize,
    pub results: Vec<(Sink<'a>, usize)>,
    pub operands: Vec<(Source<'a>, usize)>,
}

impl Batch<'_> {
    /// The rows of an operand, which may be in a result's place.
    pub(super) fn operand(&self, index: usize) -> Source<'_> {
        match &self.operands[index].0 {
            Source::Result(result) => Source::Gpu(
                self.results[*result]
                    .0
                    .gpu()
                    .expect("other places were copied"),
            ),
            source => source.reborrow(),
        }
    }

    fn on_gpu(&self) -> impl Iterator<Item = (&dyn Memory, usize)> {
        let results = self
            .results
            .iter()
            .filter_map(|(sink, width)| Some((sink.gpu()?, *width)));
        results.chain(
            self.operands
                .iter()
                .filter_map(|(source, width)| Some((source.gpu()?, *width))),
        )
    }

    /// What code may assume of these arguments.
    pub(super) fn layout(&self, spec: &Spec) -> Result<Layout, Error> {
        let is_odd = |index: usize| matches!(&self.operands[index].0, Source::Shared(bytes) if bytes[0] % 2 == 1);
        let odd_modulus = matches!(spec.modulus, Some(Modulus::Operand(index)) if is_odd(index));
        let mut aligned = true;
        for (memory, width) in self.on_gpu() {
            let address = memory.address();
            if width > 1 && !address.is_multiple_of(4) {
                return Err(Error::Argument(
                    "limbs in a view of GPU memory must start on a multiple of 4 bytes".into(),
                ));
            }
            aligned &= address.is_multiple_of(16);
        }
        let shared = self
            .operands
            .iter()
            .map(|(source, _)| source.is_shared())
            .collect();
        Ok(Layout {
            shared,
            aligned,
            odd_modulus,
        })
    }

    /// Makes the arguments suit code that was built before they were known.
    pub(super) fn adapt<'n>(
        &mut self,
        built: &Layout,
        own: &Layout,
        names: impl Iterator<Item = &'n str>,
    ) -> Result<(), Error> {
        if built.aligned && !own.aligned {
            return Err(Error::Argument(
                "code built ahead of time needs views that start on a multiple of 16 bytes".into(),
            ));
        }
        for (((source, width), &shared), name) in
            self.operands.iter_mut().zip(&built.shared).zip(names)
        {
            match source {
                Source::Shared(row) if !shared => {
                    let mut rows = zeroed(self.rows.saturating_mul(*width))?;
                    rows.chunks_mut(*width)
                        .for_each(|each| each.copy_from_slice(row));
                    *source = Source::Host(rows.into());
                }
                Source::Host(_) | Source::Gpu(_) | Source::Result(_) if shared => {
                    return Err(Error::Argument(format!(
                        "this code was built for one `{name}` in all rows: pass it as shared"
                    )));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// # Safety
    /// `loaded` is on `device`, and was made for these widths and this layout.
    pub(super) unsafe fn launch(mut self, device: &Device, loaded: &Loaded) -> Result<(), Error> {
        let is_on_host = self
            .results
            .iter()
            .any(|(sink, _)| matches!(sink, Sink::Host(_)))
            || self
                .operands
                .iter()
                .any(|(source, _)| matches!(source, Source::Host(_)));
        if let (Some(gpu), Code::Gpu(code), true) = (device.gpu(), &loaded.code, is_on_host) {
            // SAFETY: the caller's promise.
            return unsafe {
                gpu.run_in_pieces(&code.function(&loaded.entry)?, loaded.geometry, &mut self)
            };
        }
        let results = self
            .results
            .into_iter()
            .map(|(sink, _)| Argument::Write(sink));
        let operands = self
            .operands
            .into_iter()
            .map(|(source, _)| Argument::Read(source));
        let count = Argument::value(self.rows as u64);
        let mut arguments: Vec<_> = results.chain(operands).chain([count]).collect();
        // SAFETY: the caller's promise.
        unsafe {
            device.launch(
                &loaded.code,
                &loaded.entry,
                loaded.geometry.grid(self.rows)?,
                &mut arguments,
            )
        }
    }
}
