//! Refuses a residue that is not below the modulus, and a modulus that is zero or wrongly even.
//!
//! The host checks rows that it holds. Rows on a GPU are compared there by a generated kernel, and
//! only the first bad row comes back, for the host to say what is wrong with it.

use std::borrow::Cow;

use carry_chain_syntax::{Modulus, Shape};
use rayon::prelude::*;

use super::{Batch, Kernel};
use crate::argument::{Argument, Source};
use crate::module::Grid;
use crate::{Buffer, Device, Error, Operand, Output};

/// Fewer rows are not worth another thread.
const ROWS_PER_THREAD: usize = 1 << 14;
/// The most rows that are fetched from a GPU at once, to be checked on the host.
const ROWS_PER_FETCH: usize = 1 << 16;

/// Little-endian numbers on the host; the stride of a shared one is 0.
struct Numbers<'a> {
    name: &'a str,
    bytes: Cow<'a, [u8]>,
    width: usize,
    stride: usize,
}

impl Numbers<'_> {
    fn row(&self, row: usize) -> &[u8] {
        &self.bytes[row * self.stride..][..self.width]
    }
}

impl Kernel {
    /// Without a `device`, nothing is compiled or launched.
    pub(super) fn check_ranges(
        &self,
        batch: &Batch<'_>,
        device: Option<&Device>,
    ) -> Result<(), Error> {
        if self.0.spec.modulus.is_none() {
            return Ok(());
        }
        if self
            .checked_operands()
            .all(|index| batch.operands[index].0.gpu().is_none())
        {
            return self.check_on_host(batch, 0, batch.rows);
        }
        let Some(device) = device else {
            let fetch = |first: usize| {
                self.check_on_host(batch, first, ROWS_PER_FETCH.min(batch.rows - first))
            };
            return (0..batch.rows).step_by(ROWS_PER_FETCH).try_for_each(fetch);
        };
        match self.first_bad_row(batch, device)? {
            Some(row) => self.check_on_host(batch, row, 1).and(Err(Error::FaultyCompiler(format!(
                "{device} and the host disagree on whether row {row} is in range: run `carry-chain doctor`"
            )))),
            None => Ok(()),
        }
    }

    /// The modulus, if it is an operand, and then the residues.
    fn checked_operands(&self) -> impl Iterator<Item = usize> {
        let spec = &self.0.spec;
        let modulus = match spec.modulus {
            Some(Modulus::Operand(index)) => Some(index),
            _ => None,
        };
        modulus
            .into_iter()
            .chain((0..spec.operands.len()).filter(|&index| spec.operands[index].is_residue))
    }

    fn check_on_host(&self, batch: &Batch<'_>, first: usize, count: usize) -> Result<(), Error> {
        let spec = &self.0.spec;
        let mut numbers = Vec::new();
        if let Some(Modulus::Constant(modulus)) = &spec.modulus {
            let bytes = modulus.to_bytes_le();
            numbers.push(Numbers {
                name: "",
                width: bytes.len(),
                stride: 0,
                bytes: bytes.into(),
            });
        }
        for index in self.checked_operands() {
            let (ref source, width) = batch.operands[index];
            let stride = if source.is_shared() { 0 } else { width };
            numbers.push(Numbers {
                name: &spec.operands[index].name,
                bytes: source.rows(first, count, width)?,
                width,
                stride,
            });
        }
        let fault = |offset| {
            let (modulus, row) = (numbers[0].row(offset), first + offset);
            if modulus.iter().all(|&byte| byte == 0) {
                return Some(Error::ZeroModulus {
                    operand: numbers[0].name.into(),
                    row,
                });
            } else if spec.montgomery && modulus[0] % 2 == 0 {
                return Some(Error::EvenModulus {
                    operand: numbers[0].name.into(),
                    row,
                });
            }
            let residue = numbers[1..]
                .iter()
                .find(|residue| !is_below(residue.row(offset), modulus))?;
            Some(Error::NotReduced {
                operand: residue.name.into(),
                row,
            })
        };
        let found = if count <= ROWS_PER_THREAD {
            (0..count).find_map(fault)
        } else {
            (0..count)
                .into_par_iter()
                .with_min_len(ROWS_PER_THREAD)
                .find_map_first(fault)
        };
        found.map_or(Ok(()), Err)
    }

    fn first_bad_row(&self, batch: &Batch<'_>, device: &Device) -> Result<Option<usize>, Error> {
        let comparison = self
            .0
            .comparison
            .get_or_init(|| Self::named(&self.comparison_spec(), "check_ranges"))
            .clone()?;
        let operand = |name: &str| {
            let (source, width) = &batch.operands[name[1..]
                .parse::<usize>()
                .expect("it is named after its index")];
            (Source::reborrow(source), *width)
        };
        let mut is_bad = device.zeros::<bool>(batch.rows)?;
        let results = vec![(is_bad.sink(), 1)];
        let compared = Batch {
            rows: batch.rows,
            results,
            operands: comparison.operands().map(operand).collect(),
        };
        let loaded = comparison.generated(device, compared.layout()?)?;
        // SAFETY: the code was generated for these widths and this layout.
        unsafe { compared.launch(device, &loaded) }?;
        first_flag(device, &is_bad)
    }

    /// A spec that is true for a bad row. Operand `i` is called `xi`.
    fn comparison_spec(&self) -> String {
        let spec = &self.0.spec;
        let (modulus, mut tests) = match spec
            .modulus
            .as_ref()
            .expect("only a spec with `mod` is checked")
        {
            Modulus::Constant(modulus) => (format!("{modulus:#x}"), vec![]),
            Modulus::Operand(index) if spec.montgomery => {
                (format!("x{index}"), vec![format!("(x{index} & 1) == 0")])
            }
            Modulus::Operand(index) => (format!("x{index}"), vec![format!("x{index} == 0")]),
        };
        let mut items = String::new();
        for index in self.checked_operands() {
            if spec.operands[index].is_residue {
                tests.push(format!("x{index} >= {modulus}"));
            }
            items += &match spec.operands[index].shape {
                Shape::Bool => format!(", x{index}: bool"),
                Shape::Word => format!(", x{index}: u32"),
                _ => format!(
                    ", x{index}: {}",
                    self.0.operands[index].width * 8 / spec.limb_bits as usize
                ),
            };
        }
        let limbs = spec.words(&spec.limbs).unwrap_or(1) * 32 / spec.limb_bits as usize;
        let limb = if spec.limb_bits == 64 {
            "u64 limbs"
        } else {
            "limbs"
        };
        format!("{} over {limbs} {limb}{items}", tests.join(" || "))
    }
}

/// The index of the first `true`, found on the device so that only the answer is copied.
fn first_flag(device: &Device, flags: &Buffer<bool>) -> Result<Option<usize>, Error> {
    const BLOCK: u32 = 1024;
    let code = match device.0.first_flag.get() {
        Some(code) => code,
        None => {
            let code = device.compile(include_str!("first_flag.ptx"), None)?;
            device.0.first_flag.get_or_init(|| code)
        }
    };
    let (mut first, count) = ([u64::MAX], flags.len() as u64);
    let grid = Grid::linear(flags.len().div_ceil(BLOCK as usize), BLOCK)?;
    // SAFETY: these are the kernel's parameters.
    unsafe {
        let count = Argument::Value(count.to_le_bytes().to_vec());
        device.launch(
            code,
            "first_flag",
            grid,
            &mut [
                Argument::Write(first.sink()),
                Argument::Read(flags.source()),
                count,
            ],
        )?;
    }
    Ok((first[0] < count).then_some(first[0] as usize))
}

/// Compares little-endian numbers of any two lengths, from the top.
fn is_below(number: &[u8], bound: &[u8]) -> bool {
    let byte = |bytes: &[u8], index: usize| bytes.get(index).copied().unwrap_or(0);
    let mut pairs = (0..number.len().max(bound.len()))
        .rev()
        .map(|index| (byte(number, index), byte(bound, index)));
    pairs
        .find(|(left, right)| left != right)
        .is_some_and(|(left, right)| left < right)
}

#[cfg(test)]
mod tests {
    use carry_chain_testkit::Random;

    use super::*;

    /// The comparison kernel is otherwise reached only on a GPU.
    #[test]
    fn the_comparison_kernel_finds_the_row_that_the_host_finds() {
        let (device, mut random) = (Device::emulator(), Random::new(1));
        let specs = [
            "a + b mod (1 << 96) - 17 over 3 limbs",
            "a + b mod 0xffff_ffff over 2 u64 limbs, a: u32, b: 1",
            "if c { a } else { b } mod m over 2 limbs, c: bool",
            "a - b mod m over 2 limbs, montgomery, b: 1",
        ];
        for spec in specs {
            let kernel = Kernel::declared(spec, "unused");
            for _ in 0..60 {
                let mut column = |column: &crate::kernel::Column| {
                    let mut bytes =
                        bytemuck::cast_slice::<u32, u8>(&random.words(column.width)).to_vec();
                    bytes
                        .iter_mut()
                        .filter(|_| column.is_bool)
                        .for_each(|byte| *byte &= 1);
                    (Source::Host(bytes.into()), column.width)
                };
                let batch = Batch {
                    rows: 4,
                    results: vec![],
                    operands: kernel.0.operands.iter().map(&mut column).collect(),
                };
                let on_host = (0..4).find(|&row| kernel.check_on_host(&batch, row, 1).is_err());
                assert_eq!(
                    kernel.first_bad_row(&batch, &device).unwrap(),
                    on_host,
                    "{spec}"
                );
            }
        }
    }
}
