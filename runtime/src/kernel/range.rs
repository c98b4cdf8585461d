//! Refuses a residue that is not below the modulus, and a modulus that is zero or wrongly even.
//!
//! The host checks rows that it holds. Rows on a GPU are compared there, and only the first bad row
//! comes back, for the host to say what is wrong with it.

use std::borrow::Cow;
use std::ops::Range;

use carry_chain_syntax::Modulus;
use rayon::prelude::*;

use super::{Batch, Kernel};
use crate::argument::{Argument, Sink, Source};
use crate::module::Grid;
use crate::row::{RawBytes, bytes_of};
use crate::{Device, Error};

/// Fewer rows are not worth another thread.
const ROWS_PER_THREAD: usize = 1 << 14;
/// The most bytes of an operand that are fetched from a GPU at once, to be checked on the host.
const BYTES_PER_FETCH: usize = 1 << 24;

/// An operand that is checked, or a constant.
struct Numbers<'a> {
    name: &'a str,
    source: Source<'a>,
    /// Bytes in a number.
    size: usize,
    per_row: usize,
    /// It need only be below twice the modulus.
    is_lazy: bool,
}

/// What a call must satisfy.
struct Check<'a> {
    modulus: Numbers<'a>,
    needs_odd: bool,
    residues: Vec<Numbers<'a>>,
    rows: usize,
}

impl Kernel {
    /// Without a `device`, nothing is compiled or launched.
    pub(super) fn check_ranges(
        &self,
        batch: &Batch<'_>,
        device: Option<&Device>,
    ) -> Result<(), Error> {
        let Some(check) = self.check(batch) else {
            return Ok(());
        };
        let all = || check.residues.iter().chain([&check.modulus]);
        if all().all(|numbers| numbers.source.gpu().is_none()) {
            return check.on_host(0..check.rows, |_| true);
        }
        let Some(device) = device.filter(|_| check.modulus.size >= 4) else {
            let step = (BYTES_PER_FETCH / all().map(Numbers::stride).fold(1, usize::max)).max(1);
            let mut firsts = (0..check.rows).step_by(step);
            return firsts.try_for_each(|first| {
                check.on_host(first..check.rows.min(first + step), |_| true)
            });
        };
        let is_here = |numbers: &Numbers<'_>| {
            numbers
                .source
                .gpu()
                .or(check.modulus.source.gpu())
                .is_none()
        };
        let bad = check.first_bad_row(device, |numbers| !is_here(numbers))?;
        if is_here(&check.modulus) {
            check.on_host(0..bad.unwrap_or(check.rows), is_here)?;
        }
        let Some(row) = bad else { return Ok(()) };
        check.on_host(row..row + 1, |_| true)?;
        Err(Error::FaultyCompiler(format!(
            "{device} and the host disagree on whether row {row} is in range: run `carry-chain doctor`"
        )))
    }

    fn check<'a>(&'a self, batch: &'a Batch<'_>) -> Option<Check<'a>> {
        let spec = &self.0.spec;
        let operand = |index: usize| Numbers {
            name: &spec.operands[index].name,
            source: batch.operand(index),
            size: self.0.operands[index].scalar_size(),
            per_row: self.0.operands[index].count(),
            is_lazy: self.0.operands[index].value.lazy,
        };
        let residues = (0..spec.operands.len()).filter(|&index| spec.operands[index].is_residue);
        Some(Check {
            modulus: match spec.modulus.as_ref()? {
                Modulus::Constant(modulus) => Numbers::constant(&modulus.to_u32_digits()),
                Modulus::Operand(index) => operand(*index),
            },
            needs_odd: spec.needs_odd_modulus(),
            residues: residues.map(operand).collect(),
            rows: batch.rows,
        })
    }
}

impl Numbers<'_> {
    fn constant(words: &[u32]) -> Self {
        let (source, size) = (Source::Shared(bytes_of(words).to_vec()), size_of_val(words));
        Self {
            name: "",
            source,
            size,
            per_row: 1,
            is_lazy: false,
        }
    }

    fn stride(&self) -> usize {
        if self.source.is_shared() {
            0
        } else {
            self.size * self.per_row
        }
    }

    fn fetch(&self, rows: &Range<usize>) -> Result<Fetched<'_>, Error> {
        let bytes = self
            .source
            .rows(rows.start, rows.len(), self.size * self.per_row)?;
        Ok(Fetched(self, bytes))
    }
}

/// Some rows on the host.
struct Fetched<'a>(&'a Numbers<'a>, Cow<'a, [u8]>);

impl Fetched<'_> {
    fn row(&self, row: usize) -> &[u8] {
        &self.1[row * self.0.stride()..][..self.0.size * self.0.per_row]
    }

    fn is_in_range(&self, row: usize, modulus: &[u8]) -> bool {
        let mut numbers = self.row(row).chunks(self.0.size);
        numbers.all(|number| is_below(number, self.0.is_lazy.into(), modulus))
    }
}

impl Check<'_> {
    /// Checks the modulus and the residues that are `wanted`.
    fn on_host(
        &self,
        rows: Range<usize>,
        wanted: impl Fn(&Numbers<'_>) -> bool,
    ) -> Result<(), Error> {
        let moduli = self.modulus.fetch(&rows)?;
        let residues = self.residues.iter().filter(|numbers| wanted(numbers));
        let residues = residues.map(|numbers| numbers.fetch(&rows));
        let residues = residues.collect::<Result<Vec<_>, _>>()?;
        let fault = |offset| {
            let (modulus, row) = (moduli.row(offset), rows.start + offset);
            let name = || self.modulus.name.into();
            if modulus.iter().all(|&byte| byte == 0) {
                return Some(Error::ZeroModulus {
                    operand: name(),
                    row,
                });
            } else if self.needs_odd && modulus[0] % 2 == 0 {
                return Some(Error::EvenModulus {
                    operand: name(),
                    row,
                });
            }
            let residue = residues
                .iter()
                .find(|residue| !residue.is_in_range(offset, modulus))?;
            Some(Error::NotReduced {
                operand: residue.0.name.into(),
                row,
            })
        };
        let mut offsets = 0..rows.len();
        let found = if rows.len() <= ROWS_PER_THREAD {
            offsets.find_map(fault)
        } else {
            offsets
                .into_par_iter()
                .with_min_len(ROWS_PER_THREAD)
                .find_map_first(fault)
        };
        found.map_or(Ok(()), Err)
    }

    /// As [`Self::on_host`], on `device`, from which only the answer is copied.
    fn first_bad_row(
        &self,
        device: &Device,
        wanted: impl Fn(&Numbers<'_>) -> bool,
    ) -> Result<Option<usize>, Error> {
        const BLOCK: u32 = 256;
        let code = match device.0.first_bad.get() {
            Some(code) => code,
            None => {
                let code = device.compile(include_str!("first_bad.ptx"), None)?;
                device.0.first_bad.get_or_init(|| code)
            }
        };
        // With no residue, it remains to see that the modulus is above zero.
        let zero = Numbers::constant(&[0]);
        let all = self
            .residues
            .iter()
            .chain(self.residues.is_empty().then_some(&zero));
        let (mut first, modulus) = ([u64::MAX], &self.modulus);
        for numbers in all.filter(|numbers| wanted(numbers)) {
            let count = self.rows * numbers.per_row;
            let sizes = [
                numbers.per_row,
                numbers.size,
                numbers.stride(),
                modulus.size,
                modulus.stride(),
            ];
            let words = sizes
                .into_iter()
                .chain([numbers.is_lazy.into(), self.needs_odd.into()]);
            let mut arguments = vec![
                Argument::Write(Sink::Host(RawBytes::new(&mut first))),
                Argument::Read(numbers.source.reborrow()),
                Argument::Read(modulus.source.reborrow()),
                Argument::value(count as u64),
            ];
            arguments.extend(words.map(|word| Argument::value(word as u32)));
            let grid = Grid::linear(count.div_ceil(BLOCK as usize), BLOCK)?;
            // SAFETY: these are the kernel's parameters, and the memory has those sizes and strides.
            unsafe { device.launch(code, "first_bad", grid, &mut arguments) }?;
        }
        Ok((first[0] != u64::MAX).then_some(first[0] as usize))
    }
}

/// Whether `number >> shift` is below `bound`. They are little-endian, of any two lengths.
fn is_below(number: &[u8], shift: u32, bound: &[u8]) -> bool {
    let byte = |bytes: &[u8], index: usize| bytes.get(index).copied().unwrap_or(0);
    let shifted =
        |index| (u16::from_le_bytes([byte(number, index), byte(number, index + 1)]) >> shift) as u8;
    let mut pairs = (0..number.len().max(bound.len()))
        .rev()
        .map(|index| (shifted(index), byte(bound, index)));
    pairs
        .find(|(left, right)| left != right)
        .is_some_and(|(left, right)| left < right)
}

#[cfg(test)]
mod tests {
    use carry_chain_testkit::{Random, tools};
    use num_bigint::BigUint;

    use super::*;

    #[test]
    #[ignore = "needs NVIDIA's tools"]
    fn tools_assemble_the_comparison() {
        for target in tools::TARGETS {
            assert!(!tools::assemble(include_str!("first_bad.ptx"), target).uses_local_memory());
        }
    }

    #[test]
    fn the_device_and_the_host_find_the_row_that_big_integers_find() {
        const ROWS: usize = 3;
        let (device, random) = (Device::emulator(), &mut Random::new(1));
        let mut outcomes = [0; ROWS + 1];
        for _ in 0..1500 {
            let (size, modulus_size) = (random.pick(&[1, 4, 8, 12]), random.pick(&[4, 8, 12]));
            let (per_row, [is_lazy, needs_odd, shares_modulus]) =
                (1 + random.below(2), [(); 3].map(|()| random.below(2) == 0));
            let mut moduli = [(); ROWS]
                .map(|()| random.number(modulus_size / 4) | BigUint::from(random.below(8).min(1)));
            if shares_modulus {
                moduli = [(); ROWS].map(|()| moduli[0].clone());
            }
            let bound = |row: usize| &moduli[row] << u32::from(is_lazy);
            let residues = Vec::from_iter((0..ROWS * per_row).map(|index| {
                let (bound, excess) = (bound(index / per_row), random.pick(&[0u32, 0, 0, 1, 2]));
                random.residue(&(bound + excess).max(1u32.into()))
                    % (BigUint::from(1u32) << (8 * size))
            }));
            let is_bad = |&row: &usize| {
                needs_odd && !moduli[row].bit(0)
                    || residues[row * per_row..][..per_row]
                        .iter()
                        .any(|x| *x >= bound(row))
            };
            let wanted = (0..ROWS).find(is_bad);
            outcomes[wanted.unwrap_or(ROWS)] += 1;

            let bytes = |numbers: &[BigUint], size: usize| {
                Vec::from_iter(
                    numbers
                        .iter()
                        .flat_map(|x| x.to_bytes_le().into_iter().chain([0; 12]).take(size)),
                )
            };
            let source = match shares_modulus {
                true => Source::Shared(bytes(&moduli[..1], modulus_size)),
                false => Source::Host(bytes(&moduli, modulus_size).into()),
            };
            let modulus = Numbers {
                source,
                size: modulus_size,
                ..Numbers::constant(&[])
            };
            let source = Source::Host(bytes(&residues, size).into());
            let residues = vec![Numbers {
                name: "a",
                source,
                size,
                per_row,
                is_lazy,
            }];
            let check = Check {
                modulus,
                needs_odd,
                residues,
                rows: ROWS,
            };
            assert_eq!(check.first_bad_row(&device, |_| true).unwrap(), wanted);
            assert_eq!(
                (0..ROWS).find(|&row| check.on_host(row..row + 1, |_| true).is_err()),
                wanted
            );
        }
        assert!(outcomes.iter().all(|&count| count > 20), "{outcomes:?}");
    }
}
