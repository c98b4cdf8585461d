//! A module whose right answers are known, and how to run it.

use bytemuck::{cast_slice, cast_slice_mut};

use super::chains::{self, CHAINS, Chain, Operands};
use super::negation;
use super::tensor::Product;
use crate::batch::{Batch, Bytes, Input, Sink};
use crate::kernel::Geometry;
use crate::plan::{Parameter, Plan, Step};
use crate::processor::{Code, Processor};
use crate::{Error, Kernel};

/// A module with known answers.
pub struct Probe {
    /// The module's text.
    pub ptx: String,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    Written(Vec<(&'static Chain, Operands)>),
    /// The generator's code for [`FORMULA`], with these items, on the operands of every chain.
    Generated(&'static str, Geometry),
    Tensor(Box<Product>),
    Negation,
}

const FORMULA: &str = "(a + b, a - b, a * b) over 4 limbs";

/// One chain's result.
#[derive(Clone, Debug)]
pub struct Answer {
    /// The kind of code, which is a column of the table of `doctor`.
    pub group: &'static str,
    /// The chain.
    pub chain: String,
    /// What the device gave.
    pub got: u128,
    /// What is right.
    pub want: u128,
}

impl Answer {
    /// Whether this is code that today's compilers are known to get wrong, and that we never emit.
    pub fn is_avoided(&self) -> bool {
        self.group == negation::AVOIDED
    }

    /// Whether the device was right.
    pub fn is_right(&self) -> bool {
        self.got == self.want
    }
}

impl std::fmt::Display for Answer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self {
            group,
            chain,
            got,
            want,
        } = self;
        write!(
            formatter,
            "{chain}, {group}, gave {got:#x} and not {want:#x}"
        )
    }
}

impl Probe {
    /// Every probe of carry chains.
    pub fn all() -> Result<Vec<Self>, Error> {
        let generated = ["generated", "split 1", "flag_free"]
            .into_iter()
            .map(Self::generated);
        std::iter::once(Ok(Self::written(&CHAINS)))
            .chain(generated)
            .collect()
    }

    pub(super) fn written(chains: &'static [Chain]) -> Self {
        let kinds = [
            Operands::RunTime,
            Operands::SecondConstant,
            Operands::Constant,
        ];
        let rows: Vec<_> = kinds
            .into_iter()
            .flat_map(|kind| chains.iter().map(move |chain| (chain, kind)))
            .collect();
        Self {
            ptx: chains::module(&rows),
            kind: Kind::Written(rows),
        }
    }

    /// `group` is `generated`, or an item of the language.
    pub(super) fn generated(group: &'static str) -> Result<Self, Error> {
        let spec = if group == "generated" {
            FORMULA.into()
        } else {
            format!("{FORMULA}, {group}")
        };
        let generated = Kernel::named(&spec, chains::ENTRY)?.plain()?;
        let kind = Kind::Generated(group, Geometry::of(&generated));
        Ok(Self {
            ptx: generated.ptx,
            kind,
        })
    }

    /// A negation followed by a shift or an xor, in the spelling that ptxas gets wrong and in ours.
    pub fn negation() -> Self {
        Self {
            ptx: negation::module(),
            kind: Kind::Negation,
        }
    }

    /// `code` is this probe's PTX, however it was compiled.
    pub(super) fn run(&self, processor: &Processor, code: &Code) -> Result<Vec<Answer>, Error> {
        let loaded = Loaded { processor, code };
        match self.kind {
            Kind::Written(ref rows) => run_written(loaded, rows),
            Kind::Generated(group, geometry) => run_generated(loaded, group, geometry),
            Kind::Tensor(ref product) => product.run(loaded),
            Kind::Negation => negation::run(loaded),
        }
    }
}

/// A probe that has been compiled.
#[derive(Clone, Copy)]
pub(super) struct Loaded<'a> {
    processor: &'a Processor,
    code: &'a Code,
}

impl Loaded<'_> {
    /// Launches a kernel with a batch's parameters: the results, the operands and a count of `rows`.
    ///
    /// # Safety
    /// It has those parameters, and each array has as many rows as it reads or writes.
    pub unsafe fn launch(
        self,
        entry: &str,
        geometry: Geometry,
        rows: usize,
        results: Vec<&mut [u8]>,
        operands: &[&[u8]],
    ) -> Result<(), Error> {
        let parameters = (0..results.len())
            .map(Parameter::Result)
            .chain((0..operands.len()).map(Parameter::Operand))
            .chain([Parameter::Number(rows as u64)]);
        let entry = self.code.entry(entry)?;
        let plan = Plan::of(Step {
            entry: &entry,
            grid: geometry.grid(rows.div_ceil(geometry.rows_per_block as usize))?,
            parameters: parameters.collect(),
        });
        let mut batch = Batch {
            rows,
            operands: operands
                .iter()
                .map(|bytes| Input::Rows(Bytes::Host(bytes)))
                .collect(),
            results: results.into_iter().map(Sink::Host).collect(),
        };
        // SAFETY: the caller's promise.
        unsafe { self.processor.queue().run(&plan, &mut batch) }
    }

    /// The same with one thread, one result and one operand.
    pub unsafe fn launch_once(
        self,
        entry: &str,
        result: &mut [u8],
        operand: &[u8],
    ) -> Result<(), Error> {
        let geometry = Geometry::plain(1, 1);
        // SAFETY: the caller's promise.
        unsafe { self.launch(entry, geometry, 1, vec![result], &[operand]) }
    }
}

fn run_written(loaded: Loaded<'_>, rows: &[(&Chain, Operands)]) -> Result<Vec<Answer>, Error> {
    let operands: Vec<_> = rows.iter().map(|(chain, _)| chain.operands).collect();
    let mut results = vec![0u128; rows.len()];
    // SAFETY: these are the parameters and the lengths that `chains::module` was written for.
    unsafe {
        loaded.launch_once(
            chains::ENTRY,
            cast_slice_mut(&mut results),
            cast_slice(&operands),
        )
    }?;
    let answer = |(&(chain, operands), got): (&(&Chain, Operands), u128)| {
        let group = match operands {
            Operands::RunTime => "run-time",
            Operands::SecondConstant => "one constant",
            Operands::Constant => "constants",
        };
        Answer {
            group,
            chain: chain.name.into(),
            got,
            want: chain.answer(),
        }
    };
    Ok(rows.iter().zip(results).map(answer).collect())
}

fn run_generated(
    loaded: Loaded<'_>,
    group: &'static str,
    geometry: Geometry,
) -> Result<Vec<Answer>, Error> {
    let [a, b] = [0, 1].map(|index| CHAINS.map(|chain| chain.operands[index]));
    let [mut sums, mut differences, mut products] = [[0u128; CHAINS.len()]; 3];
    let results = [&mut sums, &mut differences, &mut products].map(|each| cast_slice_mut(each));
    let operands = [cast_slice(&a), cast_slice(&b)];
    // SAFETY: these are the parameters of the kernel of `FORMULA`, and all have the stated length.
    unsafe {
        loaded.launch(
            chains::ENTRY,
            geometry,
            CHAINS.len(),
            results.into(),
            &operands,
        )
    }?;
    let answers = |row: usize| {
        let (a, b) = (a[row], b[row]);
        [
            ('+', sums[row], a.wrapping_add(b)),
            ('-', differences[row], a.wrapping_sub(b)),
            ('*', products[row], a.wrapping_mul(b)),
        ]
        .map(|(sign, got, want)| Answer {
            group,
            chain: format!("{a:#x} {sign} {b:#x}"),
            got,
            want,
        })
    };
    Ok((0..CHAINS.len()).flat_map(answers).collect())
}
