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
use crate::ir::{Entry, Program, Scope};
use crate::lower::{lanes, tensor};
use crate::target::{self, Arch, BLOCK, Target};
use carry_chain_syntax::{Error, Length, Shape, Span, Spec};
use frame::Frame;

/// The first PTX with the `.sync` forms of a warp's instructions.
const WARP_VERSION: (u32, u32) = (6, 0);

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
    pub fn new(spec: &Spec) -> Result<Self, Error> {
        let (spec, program) = (spec.clone(), lower(spec)?);
        Ok(Self { spec, program })
    }

    /// See [`plain`].
    pub fn plain(&self, name: &str, arch: Option<u32>) -> Result<Kernel, Error> {
        plain_from(&self.spec, &self.program, name, arch)
    }

    /// See [`batch`].
    pub fn batch(&self, name: &str, options: &Options) -> Result<Kernel, Error> {
        let code = Code::fastest(&self.spec, options, || Ok(self.program.clone()))?;
        code.kernel(&self.spec, name, options)
    }

    /// Whether [`Self::plain`] is as fast as any kernel, on any GPU, if no operand is shared.
    pub fn plain_is_best(&self) -> bool {
        let options = Options {
            target: Target::new(90),
            ..Options::default()
        };
        let is_alone = lanes::best_count(&self.spec).is_none();
        is_alone
            && tensor::candidate(&self.spec, &options).is_none()
            && staging(&self.program).is_none()
    }
}

/// The kernel with one row for each thread, for any block size. `arch` is a number such as 90.
pub fn plain(spec: &Spec, name: &str, arch: Option<u32>) -> Result<Kernel, Error> {
    plain_from(spec, &lower(spec)?, name, arch)
}

/// [`plain`], for an architecture that may have a suffix.
pub fn plain_for(spec: &Spec, name: &str, arch: Arch) -> Result<Kernel, Error> {
    plain_around(spec, lower(spec)?, name, arch)
}

/// [`plain`], around a program that was lowered from `spec` with literal lengths.
pub fn plain_from(
    spec: &Spec,
    program: &Program,
    name: &str,
    arch: Option<u32>,
) -> Result<Kernel, Error> {
    let arch = arch.map_or(Ok(Arch::OLDEST), |number| Arch::new(number, None));
    let arch = arch.map_err(|unknown| Error::new(Span::default(), unknown.to_string()))?;
    plain_around(spec, program.clone(), name, arch)
}

fn plain_around(spec: &Spec, program: Program, name: &str, arch: Arch) -> Result<Kernel, Error> {
    let options = Options {
        aligned: true,
        ..Options::default()
    };
    let mut frame = Frame::new(spec, program, &options);
    frame.per_thread();
    print(frame.finish(name, None, false), arch, 1, true)
}

/// The fastest kernel for `options`. It must be launched with its own block size.
pub fn batch(spec: &Spec, name: &str, options: &Options) -> Result<Kernel, Error> {
    Code::fastest(spec, options, || lower(spec))?.kernel(spec, name, options)
}

/// [`batch`] in `layout`, for tests and tuning. A layout that cannot run `spec` gives way to
/// [`Layout::PerThread`].
pub fn batch_in(
    spec: &Spec,
    name: &str,
    options: &Options,
    layout: Layout,
) -> Result<Kernel, Error> {
    let code = match layout {
        Layout::Tensor(engine, lanes)
            if let Some(shape) = tensor::shape(spec, options, engine, lanes) =>
        {
            Code::Tensor(tensor::lower(spec, shape, options)?, shape)
        }
        Layout::Spread(lanes) if lanes::widths(spec).is_some() => {
            Code::Spread(lanes::lower(spec, lanes, None, options)?, lanes)
        }
        Layout::Staged(staging) => Code::Alone(lower(spec)?, Some(staging)),
        _ => Code::Alone(lower(spec)?, None),
    };
    code.kernel(spec, name, options)
}

/// A small spec and its kernel for each way in which [`batch`] may use the tensor cores of `target`.
/// Each has the residues `a` and `b`, neither shared, and one result.
pub fn tensor_probes(target: Target) -> Vec<(Spec, Kernel)> {
    let options = Options {
        target,
        ..Options::default()
    };
    let probe = |(engine, lanes, limbs): (Engine, u32, u32)| {
        let modulus = format!("((1 << {}) / 7 | 1)", 32 * limbs + 2);
        let text = format!("a * b mod {modulus} over {limbs} limbs, montgomery");
        let spec = carry_chain_syntax::parse(&text).expect("a valid spec");
        let kernel = batch_in(
            &spec,
            "tensor_probe",
            &options,
            Layout::Tensor(engine, lanes),
        );
        Some((spec, kernel.ok().filter(|kernel| kernel.uses_tensor_cores)?))
    };
    let shapes = [(Engine::Block, 1, 12), (Engine::Warp, 2, 24)];
    shapes.into_iter().filter_map(probe).collect()
}

/// A program, with what its layout needs.
enum Code {
    Alone(Program, Option<Staging>),
    Spread(Program, u32),
    Tensor(Program, crate::ring::tensor::Shape),
}

impl Code {
    /// `alone` gives the program for one thread, if that is wanted.
    fn fastest(
        spec: &Spec,
        options: &Options,
        alone: impl FnOnce() -> Result<Program, Error>,
    ) -> Result<Self, Error> {
        let lanes = lanes::best_count(spec);
        let program = lanes.map_or_else(alone, |lanes| lanes::lower(spec, lanes, None, options))?;
        let faster = tensor::faster(spec, options, &program, lanes.unwrap_or(1));
        Ok(match (faster, lanes, staging(&program)) {
            (Some((program, shape)), ..) => Self::Tensor(program, shape),
            (None, Some(lanes), _) => Self::Spread(program, lanes),
            (None, None, staging) => Self::Alone(program, staging),
        })
    }

    fn kernel(self, spec: &Spec, name: &str, options: &Options) -> Result<Kernel, Error> {
        let frame = |program| Frame::new(spec, program, options);
        match self {
            Self::Alone(program, staging) => {
                let staged =
                    staging.and_then(|staging| Some((staging, staged::straight_line(&program)?)));
                let mut frame = frame(program);
                match &staged {
                    Some((staging, code)) => staged::lay_out(&mut frame, code, *staging),
                    None => frame.per_thread(),
                }
                print(
                    frame.finish(name, staged.map(|_| BLOCK), false),
                    Arch::OLDEST,
                    1,
                    false,
                )
            }
            Self::Spread(program, lanes) => {
                let (cost, mut frame) = (Cost::of(&program), frame(program));
                spread::lay_out(&mut frame, spec, cost, lanes, Scope::Warp);
                print(
                    frame.finish(name, Some(BLOCK), true),
                    Arch::OLDEST,
                    lanes,
                    false,
                )
            }
            Self::Tensor(program, shape) => {
                // The adder is as busy as the multiplier here, so there is no ballast.
                let (mut frame, lanes) = (frame(program), shape.lanes as u32);
                spread::lay_out(&mut frame, spec, Cost::default(), lanes, Scope::Block);
                let entry = frame.finish(
                    name,
                    Some(BLOCK),
                    shape.words > target::tensor::WIDEST_FRUGAL,
                );
                Ok(Kernel {
                    uses_tensor_cores: true,
                    ..print(entry, shape.arch(), lanes, false)?
                })
            }
        }
    }
}

/// How to stage the rows of `program`, if they are wide and it waits for memory.
fn staging(program: &Program) -> Option<Staging> {
    let operands = program
        .operands
        .iter()
        .map(|each| each.storage.words().len());
    let words = operands.chain(program.results.iter().map(|each| each.words().len()));
    let is_wide = words.clone().any(|words| words > target::NARROW_ROW);
    let moved: usize = words.sum();
    let waits_for_memory = Cost::of(program).wide <= target::PRODUCTS_PER_WORD * moved;
    (is_wide && waits_for_memory).then_some(target::STAGING)
}

/// Lowers a spec whose lengths must all be literals.
fn lower(spec: &Spec) -> Result<Program, Error> {
    let own = spec.operands.iter().filter_map(|each| match &each.shape {
        Shape::Limbs(length) => Some(length),
        _ => None,
    });
    for length in own.chain([&spec.limbs]) {
        if let Length::Symbolic(span) = length {
            return Err(Error::new(
                *span,
                "a kernel needs a number here, such as `8`",
            ));
        }
    }
    crate::lower(spec)
}

/// The kernel in which `lanes` threads share each row, unless its name cannot be an entry's.
fn print(entry: Entry, arch: Arch, lanes: u32, hints: bool) -> Result<Kernel, Error> {
    let name = &entry.name;
    let is_identifier = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if !is_identifier || name == "_" || name == "WARP_SZ" {
        let message = format!("{name:?} cannot name a kernel; use ASCII letters, digits and `_`");
        return Err(Error::new(Span::default(), message));
    }
    let version = entry.block.map_or((0, 0), |_| WARP_VERSION);
    Ok(Kernel {
        ptx: crate::ptx::module(&entry, arch, version, hints),
        name: entry.name,
        block: BLOCK,
        rows_per_block: BLOCK / lanes,
        uses_tensor_cores: false,
    })
}
