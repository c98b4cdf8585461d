//! Whole kernels that run a spec over a batch, built as IR around its program.
//!
//! Every kernel takes the results' pointers, the operands' pointers and a `u64` count of rows. A
//! result may be the same array as an operand whose rows have its size.

mod ballast;
mod frame;
mod spread;
mod staged;
mod tile;

pub use crate::lower::Options;
pub use crate::ring::tensor::Engine;
pub use crate::target::Staging;

use crate::cost::Cost;
use crate::ir::{Program, Scope};
use crate::lower::{Tuning, lanes, lower_tuned, tensor};
use crate::ring::tensor::Shape;
use crate::target::{self, Arch, BLOCK, Target};
use crate::tower::in_coefficients;
use carry_chain_syntax::{Error, Span, Spec};
use frame::Frame;

/// A module with one entry, and how to launch it.
#[derive(Clone, Debug)]
pub struct Kernel {
    /// The module's text.
    pub ptx: String,
    /// The entry's name.
    pub name: String,
    /// Threads in a block.
    pub block: u32,
    /// Rows that one block computes.
    pub rows_per_block: u32,
    /// Whether it reduces on the tensor cores.
    pub uses_tensor_cores: bool,
}

/// How rows are given to threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Each thread loads, computes and stores one row.
    PerThread,
    /// Each thread computes one row, but a warp loads and stores its rows together.
    Staged(Staging),
    /// This many lanes, a power of two up to 32, share each row of a modular formula.
    Spread(u32),
    /// The same over 1, 2 or 4 lanes, with its products reduced on the tensor cores.
    Tensor(Engine, u32),
}

/// A spec with its program for one thread, which all of its kernels that can share.
#[derive(Clone, Debug)]
pub struct Lowered {
    spec: Spec,
    program: Program,
}

impl Lowered {
    /// Fails unless the spec compiles, with literal lengths.
    pub fn new(spec: &Spec, tuning: Tuning) -> Result<Self, Error> {
        let spec = in_coefficients(spec)?.into_owned();
        let program = lower(&spec, tuning)?;
        Ok(Self { spec, program })
    }

    /// See [`plain`].
    pub fn plain(&self, name: &str, arch: Option<Arch>) -> Result<Kernel, Error> {
        let options = Options {
            aligned: true,
            ..Options::default()
        };
        let rows = Rows::Plain(arch.unwrap_or(Arch::OLDEST));
        kernel(&self.spec, name, &options, (self.program.clone(), rows))
    }

    /// See [`batch`].
    pub fn batch(&self, name: &str, options: &Options) -> Result<Kernel, Error> {
        let code = fastest(&self.spec, options, || Ok(self.program.clone()))?;
        kernel(&self.spec, name, options, code)
    }

    /// Whether [`Self::plain`] is as fast as any kernel, on any GPU, if no operand is shared.
    pub fn plain_is_best(&self) -> bool {
        let may_use_tensor_cores = tensor::candidate(&self.spec, &Target::new(90).into()).is_some();
        let is_alone = lanes::best_count(&self.spec).is_none();
        is_alone && !may_use_tensor_cores && staging(&self.program).is_none()
    }
}

/// The kernel with one row for each thread, for any block size, and by default for any GPU.
pub fn plain(spec: &Spec, name: &str, arch: Option<Arch>) -> Result<Kernel, Error> {
    Lowered::new(spec, Tuning::default())?.plain(name, arch)
}

/// The fastest kernel for `options`. It must be launched with its own block size.
pub fn batch(spec: &Spec, name: &str, options: &Options) -> Result<Kernel, Error> {
    let spec = &*in_coefficients(spec)?;
    let code = fastest(spec, options, || lower(spec, Tuning::default()))?;
    kernel(spec, name, options, code)
}

/// [`batch`] in `layout`, for tests and tuning. A layout that cannot run `spec` gives way to
/// [`Layout::PerThread`].
pub fn batch_in(
    spec: &Spec,
    name: &str,
    options: &Options,
    layout: Layout,
) -> Result<Kernel, Error> {
    let spec = &*in_coefficients(spec)?;
    let code = match layout {
        Layout::Tensor(engine, lanes)
            if let Some(shape) = tensor::shape(spec, options, engine, lanes) =>
        {
            (tensor::lower(spec, shape, options)?, Rows::Tensor(shape))
        }
        Layout::Spread(lanes) if lanes::widths(spec).is_some() => (
            lanes::lower(spec, lanes, None, options)?,
            Rows::Spread(lanes),
        ),
        Layout::Staged(staging) => (lower(spec, Tuning::default())?, Rows::Alone(Some(staging))),
        _ => (lower(spec, Tuning::default())?, Rows::Alone(None)),
    };
    kernel(spec, name, options, code)
}

/// A small spec and its kernel for each way in which [`batch`] may use the tensor cores of `target`.
/// Each has the residues `a` and `b`, neither shared, and one result.
pub fn tensor_probes(target: Target) -> Vec<(Spec, Kernel)> {
    let probe = |(layout, limbs): (Layout, u32)| {
        let modulus = format!("((1 << {}) / 7 | 1)", 32 * limbs + 2);
        let text = format!("a * b mod {modulus} over {limbs} limbs, montgomery");
        let spec = carry_chain_syntax::parse(&text).expect("a valid spec");
        let kernel = batch_in(&spec, "tensor_probe", &target.into(), layout);
        Some((spec, kernel.ok().filter(|kernel| kernel.uses_tensor_cores)?))
    };
    let layouts = [
        Layout::Tensor(Engine::Block, 1),
        Layout::Tensor(Engine::Warp, 2),
    ];
    layouts
        .into_iter()
        .zip([12, 24])
        .filter_map(probe)
        .collect()
}

/// A [`Layout`] that can run its program, with what it needs for that.
#[derive(Clone, Copy)]
enum Rows {
    /// One to a thread, for this architecture and with the prover's hints.
    Plain(Arch),
    Alone(Option<Staging>),
    Spread(u32),
    Tensor(Shape),
}

type Code = (Program, Rows);

/// `alone` gives the program for one thread, if that is wanted.
fn fastest(
    spec: &Spec,
    options: &Options,
    alone: impl FnOnce() -> Result<Program, Error>,
) -> Result<Code, Error> {
    let lanes = lanes::best_count(spec);
    let program = lanes.map_or_else(alone, |lanes| lanes::lower(spec, lanes, None, options))?;
    let rows = lanes.map_or_else(|| Rows::Alone(staging(&program)), Rows::Spread);
    let faster = tensor::faster(spec, options, &program, lanes.unwrap_or(1));
    Ok(faster.map_or((program, rows), |x| (x.0, Rows::Tensor(x.1))))
}

fn kernel(spec: &Spec, name: &str, options: &Options, code: Code) -> Result<Kernel, Error> {
    let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_identifier || name == "_" || name == "WARP_SZ" {
        let message = format!("{name:?} cannot name a kernel; use ASCII letters, digits and `_`");
        return Err(Error::new(Span::default(), message));
    }
    let (mut frame, rows) = (Frame::new(spec, code.0, options), code.1);
    let (mut arch, mut lanes, mut block, mut is_greedy) = (Arch::OLDEST, 1, Some(BLOCK), false);
    match rows {
        Rows::Alone(Some(staging)) if let Some(code) = staged::straight_line(&frame.body) => {
            staged::lay_out(&frame, &code, staging)
        }
        Rows::Plain(_) | Rows::Alone(_) => {
            block = None;
            frame.per_thread();
        }
        Rows::Spread(count) => {
            (lanes, is_greedy) = (count, true);
            let cost = Cost::of_body(&frame.body);
            spread::lay_out(&mut frame, spec, cost, lanes, Scope::Warp);
        }
        Rows::Tensor(shape) => {
            (arch, lanes) = (shape.arch(), shape.lanes as u32);
            is_greedy = shape.words > target::tensor::WIDEST_FRUGAL;
            // The adder is as busy as the multiplier here, so there is no ballast.
            spread::lay_out(&mut frame, spec, Cost::default(), lanes, Scope::Block);
        }
    }
    let entry = frame.finish(name, block, is_greedy);
    Ok(Kernel {
        ptx: match rows {
            Rows::Plain(arch) => crate::ptx::module(&entry, arch, true),
            _ => crate::ptx::module(&entry, arch, false),
        },
        name: entry.name,
        block: BLOCK,
        rows_per_block: BLOCK / lanes,
        uses_tensor_cores: matches!(rows, Rows::Tensor(_)),
    })
}

/// How to stage the rows of `program`, if they are wide and it waits for memory.
fn staging(program: &Program) -> Option<Staging> {
    let operands = program.operands.iter().map(|x| x.storage.words().len());
    let words = operands.chain(program.results.iter().map(|each| each.words().len()));
    let is_wide = words.clone().any(|words| words > target::NARROW_ROW);
    let moved: usize = words.sum();
    let waits_for_memory = Cost::of_body(&program.body).wide <= target::PRODUCTS_PER_WORD * moved;
    (is_wide && waits_for_memory).then_some(target::STAGING)
}

/// Lowers a spec whose lengths must all be literals.
fn lower(spec: &Spec, tuning: Tuning) -> Result<Program, Error> {
    match spec.symbols.first() {
        Some(&(span, _)) => Err(Error::new(
            span,
            "a kernel needs a number here, such as `8`",
        )),
        None => lower_tuned(spec, tuning),
    }
}
