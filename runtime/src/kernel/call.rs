//! Collects the arguments of one call as Rust's types, and lends their bytes to the untyped core.

use std::any::TypeId;
use std::fmt;
use std::sync::OnceLock;

use carry_chain_syntax::Column;

use super::results::{Allocator, Results};
use super::{Kernel, Settings};
use crate::argument::{Place, Source};
use crate::batch::{Input, Sink};
use crate::row::{self, zeroed};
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
    is_unchecked: bool,
    plan_for: Option<usize>,
    /// The first mistake.
    status: Result<(), Error>,
}

impl<'a> Call<'a> {
    pub(super) fn new(kernel: &'a Kernel, device: &'a Device) -> Self {
        Self {
            kernel,
            device,
            operands: kernel.operands().map(|_| None).collect(),
            results: Vec::new(),
            is_unchecked: false,
            plan_for: None,
            status: Ok(()),
        }
    }

    /// Gives the operand `name` its rows, or a table its entries. Under `by`, the keys are [`Keys`](crate::Keys).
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
        let source = Source::Borrowed(Input::InPlace(result));
        self.status = self
            .status
            .and_then(|()| self.kernel.give(&mut self.operands, name, source));
        self
    }

    /// Gives the next result a place, which must already have its length.
    pub fn output<T: Row>(mut self, rows: impl Output<'a, T>) -> Self {
        let index = self.results.len();
        self.status = self
            .status
            .and_then(|()| self.kernel.count_in_result::<T>(index).map(drop));
        self.results.push(rows.place());
        self
    }

    /// Skips the checks that residues are below the modulus and that the modulus is valid.
    ///
    /// For rows on a GPU that are not yet known to pass, those checks are a kernel of their own and
    /// a wait. A row that would have been refused gets unspecified limbs, but there is no hang or
    /// undefined behaviour.
    pub fn unchecked(mut self) -> Self {
        self.is_unchecked = true;
        self
    }

    /// Runs the schedule that is best for this many rows, however many there are.
    #[doc(hidden)]
    pub fn plan_for(mut self, rows: Option<usize>) -> Self {
        self.plan_for = rows;
        self
    }

    /// Runs, and returns the results that have no place yet: a `Vec`, a `Buffer`, or a tuple of them.
    pub fn run<R: Results>(mut self) -> Result<R, Error> {
        let Self { kernel, device, .. } = self;
        self.status?;
        let sources = kernel.all_given(self.operands)?;
        let operands = Vec::from_iter(sources.iter().map(Source::input));

        let mut given = Staged::new(kernel, &mut self.results, 0, &operands)?;
        let next = given.places.len();
        let mut sinks = given.sinks();
        let rows = kernel.count_rows(&operands, &sinks)?;
        let groups = kernel.count_groups(rows, kernel.stated_groups(&sources)?, &sinks)?;
        let processor = &kernel.processors_for(device, &operands, &sinks)?[0];
        let mut returned = R::allocate(&mut Allocator {
            kernel,
            processor,
            rows: kernel.result_rows(rows, groups)?,
            next,
        })?;
        let mut places = Vec::new();
        returned.lend(&mut places);
        let mut new = Staged::new(kernel, &mut places, next, &[])?;
        sinks.extend(new.sinks());

        let settings = Settings {
            is_unchecked: self.is_unchecked,
            plan_for: self.plan_for,
            ..Settings::default()
        };
        kernel.run_untyped(device, operands, sinks, &settings)?;
        given.finish();
        new.finish();
        drop(places);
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
            self.kernel.0.operand_types[index].count::<T>(|| {
                row::count_in::<T>(column, true, format_args!("operand `{name}`"))
            })?;
            let source = source(column.scalar_size()).map_err(|at| too_wide(name, column, at))?;
            self.kernel.give(&mut self.operands, name, source)
        });
        self
    }
}

/// `scalar` counts from the start of the batch.
fn too_wide(name: &str, column: &Column, scalar: usize) -> Error {
    let bits = column.value.bits;
    let row = scalar / column.count();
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

/// Places of results, with the bytes in which big integers get theirs first.
struct Staged<'s, 'a> {
    places: &'s mut [Place<'a>],
    columns: &'s [Column],
    bytes: Vec<Vec<u8>>,
}

impl<'s, 'a> Staged<'s, 'a> {
    /// `places` are those of the results from `first` on, and `operands` may be in some of them.
    fn new(
        kernel: &'s Kernel,
        places: &'s mut [Place<'a>],
        first: usize,
        operands: &[Input<'_>],
    ) -> Result<Self, Error> {
        let columns = &kernel.0.results[first..];
        let mut bytes = Vec::new();
        for (result, (place, column)) in (first..).zip(places.iter().zip(columns)) {
            let Place::Converted(numbers) = place else {
                continue;
            };
            let size = column.scalar_size();
            let is_here = |input: &Input<'_>| matches!(input, Input::InPlace(at) if *at == result);
            bytes.push(
                match kernel
                    .operands()
                    .zip(operands)
                    .find(|(_, input)| is_here(input))
                {
                    Some((name, _)) => numbers
                        .encode(size)
                        .map_err(|at| too_wide(name, column, at))?,
                    None => zeroed(numbers.count() * size)?,
                },
            );
        }
        Ok(Self {
            places,
            columns,
            bytes,
        })
    }

    fn sinks(&mut self) -> Vec<Sink<'_>> {
        let mut bytes = self.bytes.iter_mut();
        let sinks = self.places.iter_mut().map(|place| match place {
            Place::Host(raw) => Sink::Host(raw.bytes),
            Place::Gpu(region) => Sink::Gpu(region.clone()),
            Place::Converted(_) => Sink::Host(bytes.next().expect("`new` made them")),
        });
        sinks.collect()
    }

    fn finish(self) {
        let mut bytes = self.bytes.iter();
        for (place, column) in self.places.iter_mut().zip(self.columns) {
            if let Place::Converted(numbers) = place {
                numbers.decode(bytes.next().expect("`new` made them"), column.scalar_size());
            }
        }
    }
}

/// The first type that suited a column, and how many of it make a row. Comparing a field with a
/// type's takes longer than a launch.
#[derive(Default)]
pub(super) struct UsualType(OnceLock<(TypeId, usize)>);

impl UsualType {
    fn count<T: Row>(
        &self,
        compare: impl FnOnce() -> Result<usize, Error>,
    ) -> Result<usize, Error> {
        match self.0.get() {
            Some(&(usual, count)) if usual == TypeId::of::<T>() => Ok(count),
            _ => {
                let count = compare()?;
                self.0.get_or_init(|| (TypeId::of::<T>(), count));
                Ok(count)
            }
        }
    }
}

impl Kernel {
    /// The count of groups that came with the keys.
    fn stated_groups(&self, sources: &[Source<'_>]) -> Result<Option<usize>, Error> {
        let mut stated = None;
        for (index, (source, name)) in sources.iter().zip(self.operands()).enumerate() {
            match source {
                Source::Keys(_, groups) if self.0.spec.key() == Some(index) => {
                    stated = Some(*groups)
                }
                Source::Keys(..) => {
                    return Err(Error::Argument(format!(
                        "operand `{name}` is given as `Keys`, but the spec has no `by {name}`"
                    )));
                }
                _ => {}
            }
        }
        Ok(stated)
    }

    /// The count of `T`s in a row of the result `index`.
    pub(super) fn count_in_result<T: Row>(&self, index: usize) -> Result<usize, Error> {
        let column = self.0.results.get(index);
        let column = column.ok_or_else(|| self.wrong_result_count(index + 1))?;
        self.0.result_types[index]
            .count::<T>(|| row::count_in::<T>(column, false, format_args!("result {index}")))
    }
}
