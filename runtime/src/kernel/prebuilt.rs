//! Code that takes the place of a kernel's generated code: built ahead of time, or written by hand.

use std::sync::Arc;
use std::time::Duration;

use carry_chain_compiler::kernel as generate;
use carry_chain_compiler::machine::Machine;
use carry_chain_compiler::schedule::Choices;
use carry_chain_ptx::ast::Function;
use carry_chain_ptx::emulator::{Notice, Options};
use carry_chain_syntax::{Binary, Modulus, Op, Unary};

use super::Kernel;
use super::label::Label;
use super::program::{Geometry, Layout, Program};
use super::trial::Trial;
use crate::batch::{Batch, Input};
use crate::module::DEFAULT_BLOCK;
use crate::processor::{Backend, Code, Processor, Queue};
use crate::row::zeroed;
use crate::{Device, Error, binary, lock, say};

/// About a second of the emulator.
const LEAST_STEP_LIMIT: u64 = 1 << 25;

impl Kernel {
    /// PTX in the fastest layout, for [`binary::cubin`] or [`binary::fatbin`] and then
    /// [`Self::use_binary`]. The operands named in `shared` will be one value for the whole batch.
    pub fn ptx_for_binary(&self, shared: &[&str]) -> Result<String, Error> {
        self.check_replaceable()?;
        let layout = self.sharing(shared)?;
        Ok(self.labelled(self.fastest(&layout, Machine::default(), None)?, layout))
    }

    /// The module that a call would run on `machine`, if a shared modulus is odd. By default the batch is large.
    #[doc(hidden)]
    pub fn launcher_ptx(
        &self,
        shared: &[&str],
        machine: Machine,
        rows: Option<usize>,
    ) -> Result<String, Error> {
        Ok(self.fastest(&self.launched(shared)?, machine, rows)?.ptx)
    }

    /// The IR from which that module is printed.
    #[doc(hidden)]
    pub fn launcher_ir(
        &self,
        shared: &[&str],
        machine: Machine,
        rows: Option<usize>,
    ) -> Result<String, Error> {
        let spec = &self.0.spec;
        let batch = self.launched(shared)?.on(machine);
        let best = generate::choices(spec, &batch).map(|choices| choices.best(or_many(rows)));
        let text = best.and_then(|schedule| generate::map_ir(spec, &batch, schedule));
        text.map_err(|error| self.draw(error))
    }

    /// As [`Self::ptx_for_binary`], with the layout of [`Self::ptx`], which others can launch too.
    #[doc(hidden)]
    pub fn plain_ptx_for_binary(&self) -> Result<String, Error> {
        Ok(self.labelled(self.plain()?, Layout::unshared(&self.0.spec)))
    }

    /// Makes this kernel's calls on `device` run machine code that was built ahead of time, with no
    /// JIT. It comes from [`Self::ptx_for_binary`] or `carry-chain emit cubin|fatbin`, for the same spec.
    /// It is tested on a few rows, and refused if one is wrong.
    ///
    /// # Safety
    /// `image` is unaltered. One for another spec, or cut short, is refused.
    pub unsafe fn use_binary(&self, device: &Device, image: &[u8]) -> Result<(), Error> {
        self.check_replaceable()?;
        binary::check_whole(image)?;
        let label = Label::find(image)?;
        if label.spec != self.spec() || label.shared.len() != self.0.operands.len() {
            return Err(Error::Load(format!(
                "this machine code was built for another spec: {}",
                label.spec
            )));
        }
        let layout = Layout {
            shared: label.shared,
            ..Layout::unshared(&self.0.spec)
        };
        let spec = &self.0.spec;
        let trial = Trial::new(spec, &layout, Trial::budget(Duration::ZERO));
        self.supply(device, |processor| {
            // SAFETY: the caller's promise.
            let entry = unsafe { processor.load_binary(image) }?.entry(&label.entry)?;
            let program = Program::new(entry, label.geometry, spec, &layout)?;
            // SAFETY: by its label, the code is for this spec and layout.
            match trial.as_ref().map(|trial| unsafe { trial.run(processor, &program) }) {
                Some(Err(Error::FaultyCompiler(fault))) => Err(Error::FaultyCompiler(format!(
                    "this machine code is wrong on {processor}: {fault}. Build it again with this version of carry-chain"
                ))),
                Some(Err(error)) => Err(error),
                Some(Ok(())) | None => Ok(program),
            }
        })
    }

    /// Makes this kernel's calls on `device` run other PTX, with the parameters of [`Self::ptx`].
    /// The emulator stops it if it runs far longer than the spec could need.
    ///
    /// # Safety
    /// The PTX touches only the rows that its count gives it, and writes only results.
    #[doc(hidden)]
    pub unsafe fn use_ptx(&self, device: &Device, ptx: &str) -> Result<(), Error> {
        self.check_replaceable()?;
        let parsed = carry_chain_ptx::parse(ptx).map_err(|error| Error::Load(error.to_string()))?;
        let entry = self.pick_entry(parsed.entries().collect())?;
        let stated = |name: &str| {
            let directive = entry
                .directives
                .iter()
                .find(|directive| directive.name == name)?;
            directive
                .arguments
                .first()?
                .parse::<u32>()
                .ok()
                .filter(|&threads| threads > 0)
        };
        let block = stated("reqntid")
            .or(stated("maxntid"))
            .unwrap_or(DEFAULT_BLOCK);
        let geometry = Geometry::plain(block, block);
        let load = |processor: &Processor| match processor.backend {
            Backend::Gpu(_) => processor
                .admit(ptx)
                .and_then(|()| processor.compile(ptx, None)),
            Backend::Emulator(options) => {
                let notice = Notice {
                    steps: 1 << 27,
                    report: |place| say(format_args!("{place}")),
                };
                let watched = Options {
                    step_limit: self.most_steps(),
                    notice: Some(notice),
                    ..options
                };
                Code::emulated(ptx, watched)
            }
        };
        let spec = &self.0.spec;
        self.supply(device, |processor| {
            Program::new(
                load(processor)?.entry(&entry.name)?,
                geometry,
                spec,
                &Layout::unshared(spec),
            )
        })
    }

    /// Refuses a spec whose code is more than one kernel with a pointer for each result and operand.
    fn check_replaceable(&self) -> Result<(), Error> {
        self.0.spec.check_inline().map_err(|_| {
            Error::Argument(
                "a kernel that works across rows or reads a table is compiled when it is called, \
                 and no other code can take its place"
                    .into(),
            )
        })
    }

    /// Far more instructions than a thread needs for this spec, even if it works a bit at a time.
    /// Nothing bounds a spec with a loop.
    fn most_steps(&self) -> Option<u64> {
        let spec = &self.0.spec;
        let columns = self.0.operands.iter().chain(&self.0.results);
        let bits = columns
            .map(|column| (column.value.bits * column.value.degree()) as u64)
            .fold(32, u64::max);
        let steps = spec.nodes.iter().map(|node| match node.op {
            Op::Binary(Binary::Power | Binary::WrappingPower | Binary::Gcd, ..)
            | Op::Unary(Unary::Inverse | Unary::Sqrt | Unary::IsSquare, _) => 2 * bits.pow(3),
            _ => bits.pow(2),
        });
        spec.loops
            .is_empty()
            .then(|| steps.fold(LEAST_STEP_LIMIT, u64::saturating_add))
    }

    fn pick_entry<'a>(&self, mut entries: Vec<&'a Function>) -> Result<&'a Function, Error> {
        let (results, operands) = (self.0.results.len(), self.0.operands.len());
        entries.retain(|entry| {
            entry.parameters.len() == results + operands + 1
                && entry
                    .parameters
                    .iter()
                    .all(|parameter| parameter.size() == Some(8))
        });
        match entries[..] {
            [entry] => Ok(entry),
            [] => Err(Error::Load(format!(
                "no kernel has this spec's parameters: {results} result pointer(s), {operands} operand pointer(s), then a u64 count"
            ))),
            _ => {
                let names: Vec<_> = entries.iter().map(|entry| entry.name.as_str()).collect();
                Err(Error::Load(format!(
                    "several kernels have this spec's parameters ({}): keep one",
                    names.join(", ")
                )))
            }
        }
    }

    /// Changes nothing unless every GPU of `device` loads the code.
    fn supply(
        &self,
        device: &Device,
        load: impl Fn(&Processor) -> Result<Program, Error>,
    ) -> Result<(), Error> {
        let programs = device.processors().iter().map(|processor| load(processor));
        let programs = programs.collect::<Result<Vec<_>, _>>()?;
        for (processor, program) in device.processors().iter().zip(programs) {
            lock(&self.loaded(processor)).supplied = Some(Arc::new(program));
        }
        Ok(())
    }

    /// Makes a batch of the layout `own` suit code that is `built` for another. Gives the rows of each
    /// operand that is shared or a range, where the code wants them in memory.
    pub(super) fn spell_out(
        &self,
        queue: &Queue<'_>,
        batch: &Batch<'_>,
        own: &Layout,
        built: &Layout,
    ) -> Result<Vec<(usize, Vec<u8>)>, Error> {
        if built.aligned && !own.aligned {
            return Err(Error::Argument(
                "code built ahead of time needs views that start on a multiple of 16 bytes".into(),
            ));
        }
        let mut repeated = Vec::new();
        for (index, name) in self.operands().enumerate() {
            match (&batch.operands[index], built.shared[index]) {
                (Input::Shared(value), false) => {
                    let value = queue.fetch(value, 0..value.size())?;
                    let mut rows = zeroed(batch.rows.saturating_mul(value.len()))?;
                    for row in rows.chunks_mut(value.len()) {
                        row.copy_from_slice(&value);
                    }
                    repeated.push((index, rows));
                }
                (Input::Range(range), false) if !built.ranges[index] => {
                    let mut rows = zeroed(batch.rows.saturating_mul(4))?;
                    for (row, value) in rows.chunks_mut(4).zip(range.clone()) {
                        row.copy_from_slice(&value.to_le_bytes());
                    }
                    repeated.push((index, rows));
                }
                (Input::Rows(_) | Input::InPlace(_) | Input::Range(_), true) => {
                    return Err(Error::Argument(format!(
                        "this code was built for one `{name}` in all rows: pass it as shared"
                    )));
                }
                _ => {}
            }
        }
        Ok(repeated)
    }

    fn sharing(&self, names: &[&str]) -> Result<Layout, Error> {
        let mut layout = Layout::unshared(&self.0.spec);
        for name in names {
            layout.shared[self.position(name)?] = true;
        }
        Ok(layout)
    }

    /// As [`Self::sharing`], where a shared modulus is odd.
    fn launched(&self, names: &[&str]) -> Result<Layout, Error> {
        let mut layout = self.sharing(names)?;
        for (index, is_shared) in layout.shared.iter_mut().enumerate() {
            *is_shared |= self.0.spec.must_be_shared(index);
        }
        layout.odd_modulus =
            matches!(self.0.spec.modulus, Some(Modulus::Operand(index)) if layout.shared[index]);
        Ok(layout)
    }

    /// The fastest code for `rows` rows of `layout` on `machine`.
    fn fastest(
        &self,
        layout: &Layout,
        machine: Machine,
        rows: Option<usize>,
    ) -> Result<generate::Kernel, Error> {
        let generated = generate::launcher(
            &self.0.spec,
            &self.0.name,
            &layout.on(machine),
            or_many(rows),
        );
        generated.map_err(|error| self.draw(error))
    }

    fn labelled(&self, generated: generate::Kernel, layout: Layout) -> String {
        let label = Label {
            geometry: Geometry::of(&generated),
            entry: generated.name,
            shared: layout.shared,
            spec: self.spec().into(),
        };
        label.attach(&generated.ptx)
    }
}

fn or_many(rows: Option<usize>) -> u64 {
    rows.map_or(Choices::LARGE_BATCH, |rows| rows as u64)
}
