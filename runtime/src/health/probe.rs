//! A module whose right answers are known, and how to run it.

use super::chains::{self, CHAINS, Chain, Operands};
use super::tensor::Product;
use crate::kernel::Geometry;
use crate::module::Module;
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

    /// `module` is this probe's PTX, however it was compiled.
    pub(super) fn run(&self, module: &Module) -> Result<Vec<Answer>, Error> {
        match self.kind {
            Kind::Written(ref rows) => run_written(module, rows),
            Kind::Generated(group, geometry) => run_generated(module, group, geometry),
            Kind::Tensor(ref product) => product.run(module),
        }
    }
}

fn run_written(module: &Module, rows: &[(&Chain, Operands)]) -> Result<Vec<Answer>, Error> {
    let operands: Vec<_> = rows.iter().map(|(chain, _)| chain.operands).collect();
    let mut results = vec![0u128; rows.len()];
    // SAFETY: these are the parameters and the lengths that `chains::module` was written for.
    unsafe {
        module
            .launch(chains::ENTRY)
            .output(&mut results)
            .input(&operands)
            .run_grid([1; 3], [1; 3])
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
    module: &Module,
    group: &'static str,
    geometry: Geometry,
) -> Result<Vec<Answer>, Error> {
    let [a, b] = [0, 1].map(|index| CHAINS.map(|chain| chain.operands[index]));
    let [mut sums, mut differences, mut products] = [[0u128; CHAINS.len()]; 3];
    let launch = module
        .launch(chains::ENTRY)
        .output(&mut sums)
        .output(&mut differences)
        .output(&mut products);
    let grid = geometry.grid(CHAINS.len())?;
    // SAFETY: these are the parameters of the kernel of `FORMULA`, and all have the stated length.
    unsafe {
        launch
            .input(&a)
            .input(&b)
            .value(CHAINS.len() as u64)
            .run_grid(grid.blocks, grid.threads)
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
