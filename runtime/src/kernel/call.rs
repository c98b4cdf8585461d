//! Collects the arguments of one call, and checks them against the kernel.

use std::fmt;

use carry_chain_syntax::{Column, catalogue};

use super::results::{Allocator, Results};
use super::{Batch, Kernel};
use crate::argument::{Place, Sink, Source};
use crate::row::{self, RawBytes, zeroed};
use crate::{Device, Error, Operand, Output, Row};

/// One call of a [`Kernel`], from [`Kernel::on`]. Mistakes are reported when it runs.
///
/// A batch is either of whole rows, such as `[u32; 8]`, or a flat run of `u32` or `u64` limbs or of an
/// array's elements. Slices are sent to a GPU in pieces, overlapped with the work, so they may exceed
/// its memory.
#[must_use = "nothing is launched until `run` or `launch`"]
pub struct Call<'a> {
    kernel: &'a Kernel,
    device: &'a Device,
    operands: Vec<Option<Source<'a>>>,
    results: Vec<Place<'a>>,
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
    pub fn operand<T: Row>(self, name: &str, rows: impl Operand<'a, T>) -> Self {
        self.bind::<T>(name, |size| rows.source(size))
    }

    /// Gives the operand `name` one value for the whole batch, as a slice of its limbs.
    pub fn shared<T: Row>(self, name: &str, limbs: &[T]) -> Self {
        self.bind::<T>(name, |size| {
            Ok(Source::Shared(T::encode(limbs, size)?.into()))
        })
    }

    /// Makes the operand `name` the rows that are now in the place of the result with this index,
    /// as [`InPlace`](crate::InPlace) does for a launcher of `kernel!`.
    pub fn in_place(mut self, name: &str, result: usize) -> Self {
        self.status = self.status.and_then(|()| {
            let index = self.kernel.position(name)?;
            give(&mut self.operands[index], Source::Result(result), name)
        });
        self
    }

    /// Gives the next result a place, which must already have the batch's length.
    pub fn output<T: Row>(mut self, rows: impl Output<'a, T>) -> Self {
        let index = self.results.len();
        self.status = self
            .status
            .and_then(|()| self.kernel.result_column::<T>(index).map(drop));
        self.results.push(rows.place());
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
        for (index, source) in self.operands.into_iter().enumerate() {
            let name = &kernel.0.spec.operands[index].name;
            let missing = || {
                Error::Argument(format!(
                    "operand `{name}` has no value{}",
                    catalogue::hint(name)
                ))
            };
            let source = match source.ok_or_else(missing)? {
                Source::Result(result) => kernel.in_place(index, result, &self.results)?,
                source => source,
            };
            operands.push((source, kernel.0.operands[index].size()));
        }
        let rows = kernel.count_rows(device, &operands, &self.results)?;

        let next = self.results.len();
        let mut returned = R::allocate(&mut Allocator {
            kernel,
            device,
            rows,
            next,
        })?;
        let mut places: Vec<_> = self.results.iter_mut().map(Place::reborrow).collect();
        returned.lend(&mut places);
        if places.len() != kernel.0.results.len() {
            return Err(kernel.wrong_result_count(places.len()));
        }
        kernel.launch(device, places, rows, operands, self.checks_ranges)?;
        Ok(returned)
    }

    /// Runs when every result has a place. With buffers alone, it may return before the GPU finishes.
    pub fn launch(self) -> Result<(), Error> {
        self.run()
    }

    fn bind<T: Row>(
        mut self,
        name: &str,
        source: impl FnOnce(usize) -> Result<Source<'a>, usize>,
    ) -> Self {
        self.status = self.status.and_then(|()| {
            let index = self.kernel.position(name)?;
            let column = &self.kernel.0.operands[index];
            row::count_in::<T>(column, true, format_args!("operand `{name}`"))?;
            let source = source(column.scalar_size()).map_err(|at| too_wide(name, column, at))?;
            if let Source::Shared(bytes) = &source
                && bytes.len() != column.size()
            {
                let (size, width) = (bytes.len(), column.size());
                return Err(Error::Argument(format!(
                    "shared operand `{name}` has {size} bytes, and must have {width}"
                )));
            }
            give(&mut self.operands[index], source, name)
        });
        self
    }
}

fn give<'a>(operand: &mut Option<Source<'a>>, source: Source<'a>, name: &str) -> Result<(), Error> {
    match operand.replace(source) {
        Some(_) => Err(Error::Argument(format!("operand `{name}` is given twice"))),
        None => Ok(()),
    }
}

/// `scalar` counts from the start of the batch.
fn too_wide(name: &str, column: &Column, scalar: usize) -> Error {
    let (bits, row) = (column.value.bits, scalar / column.count());
    Error::Argument(format!(
        "operand `{name}` does not fit in {bits} bits in row {row}"
    ))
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
    /// The operand `index`, which is in the place of `result`. Only a GPU's memory is not copied.
    fn in_place(
        &self,
        index: usize,
        result: usize,
        places: &[Place<'_>],
    ) -> Result<Source<'static>, Error> {
        let (name, column) = (&self.0.spec.operands[index].name, &self.0.operands[index]);
        let refuse = |fault: String| {
            Error::Argument(format!(
                "operand `{name}` is in the place of result {result}, which {fault}"
            ))
        };
        let place = places
            .get(result)
            .ok_or_else(|| refuse("is given no place".into()))?;
        let (size, own) = (self.0.results[result].size(), column.size());
        let [value, own_value] =
            [&self.0.results[result], column].map(|column| carry_chain_syntax::Value {
                lazy: false,
                ..column.value.clone()
            });
        if size != own {
            return Err(refuse(format!("has rows of {size} bytes, not {own}")));
        } else if value != own_value {
            return Err(refuse(format!("holds {value}, not {own_value}")));
        }
        Ok(match place {
            Place::Direct(Sink::Gpu(_)) => Source::Result(result),
            Place::Direct(Sink::Host(raw)) => {
                let mut copy = zeroed(raw.bytes.len())?;
                copy.copy_from_slice(raw.bytes);
                Source::Host(copy.into())
            }
            Place::Converted(numbers) => {
                let bytes = numbers.encode(column.scalar_size());
                Source::Host(bytes.map_err(|at| too_wide(name, column, at))?.into())
            }
        })
    }

    /// The length that all batches share: 1 if every operand is shared and no result has a place.
    fn count_rows(
        &self,
        device: &Device,
        operands: &[(Source<'_>, usize)],
        results: &[Place<'_>],
    ) -> Result<usize, Error> {
        let operands =
            operands
                .iter()
                .zip(self.operands())
                .filter_map(|((source, width), name)| {
                    Some((
                        format!("operand `{name}`"),
                        *width,
                        source.batch_size()?,
                        source.gpu(),
                    ))
                });
        let results = results.iter().zip(&self.0.results).enumerate();
        let results = results.map(|(index, (place, column))| {
            let (size, memory) = match place {
                Place::Direct(sink) => (sink.size(), sink.gpu()),
                Place::Converted(numbers) => (numbers.count() * column.scalar_size(), None),
            };
            (format!("result {index}"), column.size(), size, memory)
        });
        let mut first = None;
        for (what, width, size, memory) in operands.chain(results) {
            device.check_owns(memory, &what)?;
            if !size.is_multiple_of(width) {
                return Err(Error::Argument(format!(
                    "{what} has {size} bytes, which is not a whole number of rows of {width}"
                )));
            }
            let rows = size / width;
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
    pub(super) fn result_column<T: Row>(&self, index: usize) -> Result<usize, Error> {
        let column = self.0.results.get(index);
        let column = column.ok_or_else(|| self.wrong_result_count(index + 1))?;
        row::count_in::<T>(column, false, format_args!("result {index}"))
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
        mut places: Vec<Place<'_>>,
        rows: usize,
        operands: Vec<(Source<'_>, usize)>,
        checks_ranges: bool,
    ) -> Result<(), Error> {
        // Big integers get their results as bytes first.
        let columns = || self.0.results.iter();
        let bytes = places
            .iter()
            .zip(columns())
            .map(|(place, column)| match place {
                Place::Direct(_) => Ok(Vec::new()),
                Place::Converted(_) => zeroed::<u8>(rows * column.size()),
            });
        let mut bytes = bytes.collect::<Result<Vec<_>, _>>()?;
        let sinks = places
            .iter_mut()
            .zip(&mut bytes)
            .map(|(place, bytes)| match place {
                Place::Direct(sink) => sink.reborrow(),
                Place::Converted(_) => Sink::Host(RawBytes::new(bytes)),
            });
        let results = sinks.zip(columns().map(Column::size)).collect();
        self.run_batch(
            device,
            Batch {
                rows,
                results,
                operands,
            },
            checks_ranges,
        )?;
        for ((place, bytes), column) in places.iter_mut().zip(bytes).zip(columns()) {
            if let Place::Converted(numbers) = place {
                numbers.decode(&bytes, column.scalar_size());
            }
        }
        Ok(())
    }

    fn run_batch(
        &self,
        device: &Device,
        mut batch: Batch<'_>,
        checks_ranges: bool,
    ) -> Result<(), Error> {
        if batch.rows == 0 {
            return Ok(());
        }
        let (layout, supplied) = (batch.layout(&self.0.spec)?, self.supplied(device));
        if checks_ranges {
            // Whoever supplies machine code wants no JIT, not even for a comparison.
            self.check_ranges(&batch, supplied.is_none().then_some(device))?;
        }
        let loaded = match supplied {
            Some(loaded) => batch
                .adapt(&loaded.layout, &layout, self.operands())
                .map(|()| loaded),
            None => self.generated(device, layout),
        }?;
        // SAFETY: the code was generated from this spec, or supplied with the promise that it acts
        // alike; the batch has the spec's widths, equal lengths and the code's layout.
        unsafe { batch.launch(device, &loaded) }
    }
}
