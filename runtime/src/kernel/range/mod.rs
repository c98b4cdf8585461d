//! Refuses a residue that is not below the modulus, a modulus that is zero or wrongly even, a number
//! that has more bits than it is declared with, and a key that has no group.
//!
//! A rule that a buffer is [known](crate::known) to meet is skipped. Others are checked where the
//! rows are. From a GPU only the first bad row comes back, for the host to say what is wrong with it.

mod device;
mod host;
mod indices;

use std::ops::Range;

use carry_chain_syntax::{Column, Kind, Modulus, Spec};
use num_bigint::BigUint;

pub(super) use device::Comparisons;
pub(super) use indices::IndexChecks;

use super::Kernel;
use super::program::Layout;
use crate::Error;
use crate::batch::{Batch, Bytes, Input};
use crate::gpu::Region;
use crate::known::{Claim, Fact, Known, Pairing};
use crate::processor::Queue;

/// What a kernel asks of its operands, and promises of its results.
pub(super) struct Rules {
    /// In the order in which faults of one row are reported.
    of_operands: Vec<Rule>,
    /// The results that are residues, each with the modulus.
    of_results: Vec<(usize, Bound)>,
}

struct Rule {
    operand: usize,
    test: Test,
    /// What the operand is compared with. For a test of the modulus, that is itself.
    bound: Bound,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Test {
    NonZero,
    Odd,
    /// Each number is below the modulus, or twice that if it is lazy.
    Reduced,
    /// Each number fits in this many bits.
    Narrow(u32),
    /// It is a key, and is below the count of groups.
    Grouped,
}

#[derive(Clone)]
enum Bound {
    /// In whole words.
    Constant(Vec<u8>),
    Operand(usize),
    Groups,
}

/// The rules, applied to one batch.
pub(super) struct Check<'c, 'a> {
    kernel: &'c Kernel,
    batch: &'c Batch<'a>,
    /// Those of the operands that it checks.
    rules: Vec<&'c Rule>,
    groups: [u8; 4],
}

/// The rows of an operand, a result or a constant.
#[derive(Clone)]
struct Numbers<'a> {
    bytes: Bytes<'a>,
    /// Bytes in a number.
    size: usize,
    /// Bytes in a row.
    width: usize,
    is_shared: bool,
    is_lazy: bool,
}

impl Rules {
    pub fn of(spec: &Spec) -> Self {
        let constant = |bound: &BigUint| {
            Bound::Constant(bytemuck::cast_slice(&bound.to_u32_digits()).to_vec())
        };
        let modulus = spec.modulus.as_ref().map(|modulus| match modulus {
            Modulus::Constant(modulus) => constant(modulus),
            Modulus::Operand(index) => Bound::Operand(*index),
        });
        let mut of_operands = Vec::new();
        let mut require = |operand, test, bound| {
            of_operands.push(Rule {
                operand,
                test,
                bound,
            })
        };
        if let Some(Bound::Operand(index)) = modulus {
            let test = if spec.needs_odd_modulus() {
                Test::Odd
            } else {
                Test::NonZero
            };
            require(index, test, Bound::Operand(index));
        }
        for (index, operand) in spec.operands.iter().enumerate() {
            if let Some(bits) = operand.bits {
                require(
                    index,
                    Test::Narrow(bits),
                    constant(&(BigUint::from(1u32) << bits)),
                );
            }
            if let Some(modulus) = modulus.as_ref().filter(|_| operand.is_residue) {
                require(index, Test::Reduced, modulus.clone());
            }
        }
        if let Some(key) = spec.key() {
            require(key, Test::Grouped, Bound::Groups);
        }
        let is_residue = |&index: &usize| {
            let first = spec.results[spec.outputs[index].results.start];
            spec.node(first).kind == Kind::Residue
        };
        let residues = (0..spec.outputs.len()).filter(is_residue);
        let of_results = residues.filter_map(|index| Some((index, modulus.clone()?)));
        Self {
            of_operands,
            of_results: of_results.collect(),
        }
    }

    /// The operands that have a rule.
    pub fn operands(&self) -> impl Iterator<Item = usize> {
        self.of_operands.iter().map(|rule| rule.operand)
    }
}

impl Kernel {
    /// Applies every rule to `batch`. The entries of a table are checked as rows of their own.
    pub(super) fn check_ranges(
        &self,
        queue: &Queue<'_>,
        batch: &Batch<'_>,
        layout: &Layout,
    ) -> Result<(), Error> {
        let spec = &self.0.spec;
        let is_table = |index: usize| spec.operands[index].is_table;
        if batch.rows > 0 {
            Check::of(self, batch)
                .only(|index| !is_table(index))
                .run(queue, layout)?;
        } else {
            // A sum of no rows still has a modulus.
            let one = Batch {
                rows: 1,
                ..batch.operands_only()
            };
            let is_there = |index: usize| layout.shared[index] && !is_table(index);
            Check::of(self, &one).only(is_there).run(queue, layout)?;
        }
        for table in spec.table_operands() {
            let bytes = batch.operand(table);
            let mut entries = batch.operands_only();
            entries.rows = bytes.size() / self.0.operands[table].size();
            entries.operands[table] = Input::Rows(bytes);
            let mut layout = layout.clone();
            layout.shared[table] = false;
            if entries.rows > 0 {
                Check::of(self, &entries)
                    .only(|index| index == table)
                    .run(queue, &layout)?;
            }
        }
        Ok(())
    }
}

impl<'a> Numbers<'a> {
    fn of(column: &Column, bytes: Bytes<'a>, is_shared: bool) -> Self {
        Self {
            bytes,
            size: column.scalar_size(),
            width: column.size(),
            is_shared,
            is_lazy: column.value.lazy,
        }
    }

    fn stride(&self) -> usize {
        if self.is_shared { 0 } else { self.width }
    }

    /// The bytes of `rows`, or of the one that they share.
    fn part(&self, rows: &Range<usize>) -> Range<usize> {
        rows.start * self.stride()..(rows.end - 1) * self.stride() + self.width
    }

    fn has_rows_on_the_host(&self) -> bool {
        matches!(self.bytes, Bytes::Host(_)) && !self.is_shared
    }

    /// The one row, if it is shared and on the host.
    fn shared_value(&self) -> Option<&'a [u8]> {
        match self.bytes {
            Bytes::Host(bytes) if self.is_shared => Some(bytes),
            _ => None,
        }
    }

    /// `claim`, about each number, if they are in a buffer.
    fn fact(&self, claim: impl FnOnce(&Region<'a>) -> Option<Claim>) -> Option<(&'a Known, Fact)> {
        let region = self.bytes.region()?;
        let known = region.known()?;
        let fact = Fact {
            addresses: region.addresses(),
            size: self.size as u64,
            claim: claim(region)?,
        };
        Some((known, fact))
    }

    /// The fact that these are below `moduli`, or twice them if lazy, if it can be stated.
    fn below(&self, moduli: &Numbers<'_>) -> Option<(&'a Known, Fact)> {
        self.fact(|region| {
            if let Some(modulus) = moduli.shared_value() {
                return Some(Claim::Below(
                    BigUint::from_bytes_le(modulus) << u8::from(self.is_lazy),
                ));
            }
            let of_moduli = moduli.bytes.region()?;
            let pairing = Pairing {
                first_row: region.address(),
                stride: self.stride(),
                first_modulus: of_moduli.address(),
                moduli_size: of_moduli.size(),
                modulus_size: moduli.size,
                version: of_moduli.known()?.version(),
            };
            Some(Claim::Reduced {
                pairing,
                is_lazy: self.is_lazy,
            })
        })
    }
}

impl<'c, 'a> Check<'c, 'a> {
    pub fn of(kernel: &'c Kernel, batch: &'c Batch<'a>) -> Self {
        Self {
            kernel,
            batch,
            rules: kernel.0.rules.of_operands.iter().collect(),
            groups: (batch.groups.unwrap_or(0) as u32).to_le_bytes(),
        }
    }

    /// The same for the operands that are `chosen`.
    fn only(mut self, chosen: impl Fn(usize) -> bool) -> Self {
        self.rules.retain(|rule| chosen(rule.operand));
        self
    }

    fn run(&self, queue: &Queue<'_>, layout: &Layout) -> Result<(), Error> {
        let mut open = Vec::new();
        let mut learnt = Vec::new();
        for &rule in &self.rules {
            let fact = self.fact_of(rule);
            if !fact
                .as_ref()
                .is_some_and(|(known, fact)| known.implies(fact))
            {
                open.push(rule);
                learnt.extend(fact);
            }
        }
        let mut on_device = vec![false; self.batch.operands.len()];
        for rule in &open {
            on_device[rule.operand] = self.suits_the_device(rule.operand);
        }
        let mut first_bad = None;
        if on_device.contains(&true)
            && let Some(comparison) =
                self.kernel
                    .comparison(queue.processor, layout, on_device.clone())?
        {
            first_bad = comparison.first_bad(queue, self)?;
            open.retain(|rule| !on_device[rule.operand]);
        }
        let rows = first_bad.unwrap_or(self.batch.rows);
        let first_bad = self.first_bad_on_host(queue, &open, rows)?.or(first_bad);
        if let Some(row) = first_bad {
            return Err(self.fault_in(queue, row)?);
        }
        for (known, fact) in learnt {
            known.learn(fact);
        }
        Ok(())
    }

    /// What will be true of the results that are buffers, once this check has passed and the call has run.
    pub fn facts_of_results(&self) -> Vec<(&'a Known, Fact)> {
        let fact = |(index, modulus): &'c (usize, Bound)| {
            let bytes = Bytes::Gpu(self.batch.results[*index].region()?.clone());
            Numbers::of(&self.kernel.0.results[*index], bytes, false).below(&self.bound(modulus))
        };
        self.kernel
            .0
            .rules
            .of_results
            .iter()
            .filter_map(fact)
            .collect()
    }

    fn operand(&self, index: usize) -> Numbers<'c> {
        let is_shared = self.batch.operands[index].is_shared();
        Numbers::of(
            &self.kernel.0.operands[index],
            self.batch.operand(index),
            is_shared,
        )
    }

    fn bound<'s>(&'s self, bound: &'s Bound) -> Numbers<'s> {
        let bytes = match bound {
            Bound::Operand(index) => return self.operand(*index),
            Bound::Constant(bytes) => &bytes[..],
            Bound::Groups => &self.groups,
        };
        Numbers {
            bytes: Bytes::Host(bytes),
            size: bytes.len(),
            width: bytes.len(),
            is_shared: true,
            is_lazy: false,
        }
    }

    /// What `rule` tests, and what it compares that with.
    fn sides(&self, rule: &'c Rule) -> [Numbers<'_>; 2] {
        let mut numbers = self.operand(rule.operand);
        numbers.is_lazy &= rule.test == Test::Reduced;
        [numbers, self.bound(&rule.bound)]
    }

    /// The fact about a buffer that would settle `rule`.
    fn fact_of(&self, rule: &'c Rule) -> Option<(&Known, Fact)> {
        let [numbers, bounds] = self.sides(rule);
        match (rule.test, numbers.shared_value()) {
            (Test::Odd, _) => numbers.fact(|_| Some(Claim::Odd)),
            (Test::NonZero, _) => numbers.fact(|_| Some(Claim::Above(BigUint::ZERO))),
            (Test::Reduced | Test::Narrow(_) | Test::Grouped, None) => numbers.below(&bounds),
            (Test::Reduced | Test::Narrow(_) | Test::Grouped, Some(row)) => bounds.fact(|_| {
                let largest = row.chunks(numbers.size).map(BigUint::from_bytes_le).max()?;
                Some(Claim::Above(largest >> u8::from(numbers.is_lazy)))
            }),
        }
    }

    /// Whether the rules of `operand` read memory on a GPU, and no rows on the host.
    fn suits_the_device(&self, operand: usize) -> bool {
        let rules = self.kernel.0.rules.of_operands.iter();
        let mut read = rules
            .filter(|rule| rule.operand == operand)
            .flat_map(|rule| self.sides(rule));
        read.clone().any(|numbers| numbers.bytes.region().is_some())
            && !read.any(|numbers| numbers.has_rows_on_the_host())
    }

    /// The error for `row`, which was found to be bad.
    fn fault_in(&self, queue: &Queue<'_>, row: usize) -> Result<Error, Error> {
        let rows = row..row + 1;
        for &rule in &self.rules {
            if self.first_breach(queue, rule, rows.clone())?.is_none() {
                continue;
            }
            let operand = self.kernel.0.spec.operands[rule.operand].name.clone();
            let numbers = self.operand(rule.operand);
            let is_zero = host::is_zero(&queue.fetch(&numbers.bytes, numbers.part(&rows))?);
            return Ok(match rule.test {
                Test::Odd if !is_zero => Error::EvenModulus { operand, row },
                Test::Odd | Test::NonZero => Error::ZeroModulus { operand, row },
                Test::Reduced => Error::NotReduced { operand, row },
                Test::Grouped => Error::NoSuchGroup { operand, row },
                Test::Narrow(bits) => Error::TooWide { operand, bits, row },
            });
        }
        Ok(Error::FaultyCompiler(format!(
            "{} and the host disagree on whether row {row} is in range: run `carry-chain doctor`",
            queue.processor
        )))
    }
}
