//! Code that takes the place of a kernel's generated code: built ahead of time, or written by hand.
//!
//! Machine code carries a label, as a global array of text, that says which spec it computes and
//! how to launch it. So the wrong file is refused, and a file outlives the version that built it.

use std::sync::Arc;

use carry_chain_compiler::kernel as generate;
use carry_chain_compiler::machine::Machine;
use carry_chain_ptx::ast::Function;
use carry_chain_ptx::emulator::{Notice, Options};
use carry_chain_syntax::{Binary, Modulus, Op, Unary};

use super::Kernel;
use super::program::{Geometry, Layout, Program};
use crate::batch::{Batch, Input};
use crate::module::DEFAULT_BLOCK;
use crate::processor::{Backend, Code, Processor, Queue};
use crate::row::zeroed;
use crate::{Device, Error, binary, lock, say};

/// After this come lines with the format, the entry, the threads and the rows of a block, a digit for
/// each operand that says whether it is shared, and the spec. Format 2 has two more: the dynamic shared
/// memory and the scratch memory of a block, in bytes.
const LABEL_START: &str = "carry-chain kernel, format ";

/// About a second of the emulator.
const LEAST_STEP_LIMIT: u64 = 1 << 25;

struct Label {
    entry: String,
    geometry: Geometry,
    shared: Vec<bool>,
    spec: String,
}

impl Kernel {
    /// PTX in the fastest layout, for [`binary::cubin`] or [`binary::fatbin`] and then
    /// [`Self::use_binary`]. The operands named in `shared` will be one value for the whole batch.
    pub fn ptx_for_binary(&self, shared: &[&str]) -> Result<String, Error> {
        let layout = self.sharing(shared)?;
        Ok(self.labelled(self.generate(&layout, Machine::default())?, layout))
    }

    /// The module that a call would run on `machine`, if a shared modulus is odd.
    #[doc(hidden)]
    pub fn launcher_ptx(&self, shared: &[&str], machine: Machine) -> Result<String, Error> {
        let mut layout = self.sharing(shared)?;
        layout.odd_modulus =
            matches!(self.0.spec.modulus, Some(Modulus::Operand(index)) if layout.shared[index]);
        Ok(self.generate(&layout, machine)?.ptx)
    }

    /// As [`Self::ptx_for_binary`], with the layout of [`Self::ptx`], which others can launch too.
    #[doc(hidden)]
    pub fn plain_ptx_for_binary(&self) -> Result<String, Error> {
        Ok(self.labelled(self.plain()?, self.unshared()))
    }

    /// Makes this kernel's calls on `device` run machine code that was built ahead of time, with no
    /// JIT. It comes from [`Self::ptx_for_binary`] or `carry-chain emit cubin|fatbin`, for the same spec.
    ///
    /// # Safety
    /// `image` is unaltered. One for another spec, or cut short, is refused.
    pub unsafe fn use_binary(&self, device: &Device, image: &[u8]) -> Result<(), Error> {
        binary::check_whole(image)?;
        let label = Label::find(image).ok_or_else(|| {
            Error::Load("this machine code has no label: build it with `carry-chain emit` or `ptx_for_binary`".into())
        })?;
        if label.spec != self.spec() || label.shared.len() != self.0.operands.len() {
            return Err(Error::Load(format!(
                "this machine code was built for another spec: {}",
                label.spec
            )));
        }
        let layout = Layout {
            shared: label.shared,
            ..self.unshared()
        };
        // SAFETY: the caller's promise.
        let load = |processor: &Processor| unsafe { processor.load_binary(image) };
        self.supply(device, load, &label.entry, label.geometry, &layout)
    }

    /// Makes this kernel's calls on `device` run other PTX, with the parameters of [`Self::ptx`].
    /// The emulator stops it if it runs far longer than the spec could need.
    ///
    /// # Safety
    /// The PTX touches only the rows that its count gives it, and writes only results.
    #[doc(hidden)]
    pub unsafe fn use_ptx(&self, device: &Device, ptx: &str) -> Result<(), Error> {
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
        self.supply(device, load, &entry.name, geometry, &self.unshared())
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
            Op::Binary(Binary::Power | Binary::Gcd, ..)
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
        load: impl Fn(&Processor) -> Result<Code, Error>,
        entry: &str,
        geometry: Geometry,
        layout: &Layout,
    ) -> Result<(), Error> {
        let mut programs = Vec::new();
        for processor in device.processors() {
            let entry = load(processor)?.entry(entry)?;
            programs.push(Program::new(
                entry,
                geometry,
                layout.clone(),
                self.0.results.len(),
            )?);
        }
        for (processor, program) in device.processors().iter().zip(programs) {
            lock(&self.loaded(processor)).supplied = Some(Arc::new(program));
        }
        Ok(())
    }

    /// Makes a batch of the layout `own` suit code that was `built` before it was known. Gives the
    /// rows of each operand that is shared, where the code wants a value for each row.
    pub(super) fn repeat_shared(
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
                (Input::Rows(_) | Input::InPlace(_), true) => {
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
        let mut layout = self.unshared();
        for name in names {
            layout.shared[self.position(name)?] = true;
        }
        Ok(layout)
    }

    fn labelled(&self, generated: generate::Kernel, layout: Layout) -> String {
        let generate::Kernel {
            ptx,
            name,
            block,
            rows_per_block,
            shared_bytes,
            scratch_bytes_per_block,
            ..
        } = generated;
        let shared: String = layout
            .shared
            .iter()
            .map(|&shared| if shared { '1' } else { '0' })
            .collect();
        let label = format!(
            "{LABEL_START}2\n{name}\n{block}\n{rows_per_block}\n{shared}\n{}\n{shared_bytes}\n{scratch_bytes_per_block}\0",
            self.spec()
        );
        let bytes: Vec<_> = label.bytes().map(|byte| byte.to_string()).collect();
        format!(
            "{ptx}\n.visible .global .b8 {name}$label[{}] = {{{}}};\n",
            bytes.len(),
            bytes.join(",")
        )
    }
}

impl Label {
    fn find(image: &[u8]) -> Option<Self> {
        let start = image
            .windows(LABEL_START.len())
            .position(|window| window == LABEL_START.as_bytes())?;
        let text = image[start + LABEL_START.len()..]
            .split(|&byte| byte == 0)
            .next()?;
        let mut lines = str::from_utf8(text).ok()?.split('\n');
        let format = lines.next()?;
        let entry = lines.next()?.to_owned();
        let mut count = || lines.next()?.parse().ok().filter(|&count| count > 0);
        let mut geometry = Geometry::plain(count()?, count()?);
        let shared = lines.next()?.chars().map(|flag| flag == '1').collect();
        let spec = lines.next()?.to_owned();
        match format {
            "1" => {}
            "2" => {
                geometry.shared_bytes = lines.next()?.parse().ok()?;
                geometry.scratch_bytes_per_block = lines.next()?.parse().ok()?;
            }
            _ => return None,
        }
        Some(Self {
            entry,
            geometry,
            shared,
            spec,
        })
    }
}
