//! Collects the arguments of one call, and checks them against the kernel.

use std::fmt;

use super::results::{Allocator, Results};
use super::{Batch, Kernel};
use crate::argument::{Sink, Source};
use crate::element::bytes_of;
use crate::{Device, Element, Error, Operand, Output};

/// One call of a [`Kernel`], from [`Kernel::on`]. Mistakes are reported when it runs.
///
/// A batch is either of whole rows, such as `[u32; 8]`, or a flat run of `u32` or `u64` limbs.
/// Slices are sent to a GPU in pieces, overlapped with the work, so they may exceed its memory.
#[must_use = "nothing is launched until `run` or `launch`"]
pub struct Call<'a> {
    kernel: &'a Kernel,
    device: &'a Device,
    operands: Vec<Option<Source<'a>>>,
    results: Vec<Sink<'a>>,
    checks_ranges: bool,
    /// The first mistake.
    status: Result<(), Error>,
}

impl<'a> Call<'a> {
    pub(super) fn new(kernel: &'a Kernel, device: &'a Device) -> Self {
        let operands = vec![None; kernel.0.operands.len()];
        Self {
            kernel,
            device,
            operands,
            results: Vec::new(),
            checks_ranges: true,
            status: Ok(()),
        }
    }

    /// Gives the operand `name` its rows.
    pub fn operand<T: Element>(self, name: &str, rows: impl Operand<'a, T>) -> Self {
        self.bind::<T>(name, rows.source())
    }

    /// Gives the operand `name` one value for the whole batch, as a slice of its limbs.
    pub fn shared<T: Element>(self, name: &str, limbs: &[T]) -> Self {
        self.bind::<T>(name, Source::Shared(bytes_of(limbs).to_vec()))
    }

    /// Gives the next result a place, which must already have the batch's length.
    pub fn output<T: Element>(mut self, rows: impl Output<'a, T>) -> Self {
        let index = self.results.len();
        self.status = self
            .status
            .and_then(|()| self.kernel.result_column::<T>(index).map(drop));
        self.results.push(rows.sink());
        self
    }

    /// Skips the checks that residues are below the modulus and that the modulus is valid.
    ///
    /// For buffers on a GPU those checks are a kernel of their own and a wait. A row that would
    /// have been refused gets unspecified limbs, but there is no hang or undefined behaviour.
    pub fn unchecked(mut self) -> Self {
        self.checks_ranges = false;
        self
    }

    /// Runs, and returns the results that have no place yet: a `Vec`, a `Buffer`, or a tuple of them.
    pub fn run<R: Results>(mut self) -> Result<R, Error> {
        let Self { kernel, device, .. } = self;
        self.status?;
        let mut operands = Vec::new();
        for ((source, column), name) in self
            .operands
            .into_iter()
            .zip(&kernel.0.operands)
            .zip(kernel.operands())
        {
            let source =
                source.ok_or_else(|| Error::Argument(format!("operand `{name}` has no value")))?;
            operands.push((source, column.width));
        }
        let rows = kernel.count_rows(device, &operands, &self.results)?;

        let mut returned = R::allocate(&mut Allocator {
            kernel,
            device,
            rows,
            next: self.results.len(),
        })?;
        let mut sinks: Vec<_> = self.results.iter_mut().map(Sink::reborrow).collect();
        returned.lend(&mut sinks);
        if sinks.len() != kernel.0.results.len() {
            return Err(kernel.wrong_result_count(sinks.len()));
        }
        let results = sinks
            .into_iter()
            .zip(kernel.0.results.iter().map(|column| column.width))
            .collect();
        kernel.launch(
            device,
            Batch {
                rows,
                results,
                operands,
            },
            self.checks_ranges,
        )?;
        Ok(returned)
    }

    /// Runs when every result has a place. With buffers alone, it may return before the GPU finishes.
    pub fn launch(self) -> Result<(), Error> {
        self.run()
    }

    fn bind<T: Element>(mut self, name: &str, source: Source<'a>) -> Self {
        self.status = self.status.and_then(|()| {
            let index = self.kernel.position(name)?;
            let (column, what) = (
                self.kernel.0.operands[index],
                format_args!("operand `{name}`"),
            );
            column.check_holds::<T>(what)?;
            if source.is_shared() && source.size() != column.width {
                let (size, width) = (source.size(), column.width);
                return Err(Error::Argument(format!(
                    "shared {what} has {size} bytes, and must have {width}"
                )));
            }
            match self.operands[index].replace(source) {
                Some(_) => Err(Error::Argument(format!("{what} is given twice"))),
                None => Ok(()),
            }
        });
        self
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "Call({:?} on {})",
            self.kernel.spec(),
            self.device
        )
    }
}

impl Kernel {
    /// The length that all batches share: 1 if every operand is shared and no result has a place.
    fn count_rows(
        &self,
        device: &Device,
        operands: &[(Source<'_>, usize)],
        results: &[Sink<'_>],
    ) -> Result<usize, Error> {
        let operands = operands.iter().zip(&self.0.operands).zip(self.operands());
        let operands = operands
            .filter(|(((source, _), _), _)| !source.is_shared())
            .map(|(((source, _), column), name)| {
                (
                    format!("operand `{name}`"),
                    column,
                    source.size(),
                    source.gpu(),
                )
            });
        let results = results.iter().zip(&self.0.results).enumerate();
        let results = results.map(|(index, (sink, column))| {
            (format!("result {index}"), column, sink.size(), sink.gpu())
        });
        let mut first = None;
        for (what, column, size, memory) in operands.chain(results) {
            device.check_owns(memory, &what)?;
            let rows = column.rows_in(size, &what)?;
            let (other, expected) = first.get_or_insert_with(|| (what.clone(), rows));
            if rows != *expected {
                return Err(Error::Argument(format!(
                    "batches differ in length: {other} has {expected} rows, and {what} has {rows}"
                )));
            }
        }
        Ok(first.map_or(1, |(_, rows)| rows))
    }

    /// The count of `T`s in a row of the result `index`.
    pub(super) fn result_column<T: Element>(&self, index: usize) -> Result<usize, Error> {
        let column = self
            .0
            .results
            .get(index)
            .ok_or_else(|| self.wrong_result_count(index + 1))?;
        column.check_holds::<T>(format_args!("result {index}"))?;
        Ok(column.width / size_of::<T>())
    }

    fn wrong_result_count(&self, given: usize) -> Error {
        let count = self.0.results.len();
        Error::Argument(format!(
            "this kernel has {count} result(s), and the call takes {given}"
        ))
    }

    fn launch(
        &self,
        device: &Device,
        mut batch: Batch<'_>,
        checks_ranges: bool,
    ) -> Result<(), Error> {
        if batch.rows == 0 {
            return Ok(());
        }
        let supplied = self.supplied(device);
        if checks_ranges {
            // Whoever supplies machine code wants no JIT, not even for a comparison.
            self.check_ranges(&batch, supplied.is_none().then_some(device))?;
        }
        let loaded = match supplied {
            Some(loaded) => batch
                .adapt(&loaded.layout, self.operands())
                .map(|()| loaded),
            None => self.generated(device, batch.layout()?),
        }?;
        // SAFETY: the code was generated from this spec, or supplied with the promise that it acts
        // alike; the batch has the spec's widths, equal lengths and the code's layout.
        unsafe { batch.launch(device, &loaded) }
    }
}
