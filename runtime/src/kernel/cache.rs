//! The code that a processor has loaded for each kernel, and how it is made on first use.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use carry_chain_compiler::kernel as generate;
use carry_chain_compiler::target::Target;
use carry_chain_syntax::Spec;

use super::program::{Geometry, Layout, Program};
use super::{Definition, Kernel, Origin};
use crate::health::Health;
use crate::processor::Processor;
use crate::{Error, lock, say};

/// By the address of a kernel's definition. Code is unloaded with its device, or once its kernel has
/// gone and another is loaded.
#[derive(Default)]
pub(crate) struct Cache(Mutex<HashMap<usize, Cached>>);

struct Cached {
    /// Keeps the address from being used again.
    definition: Weak<Definition>,
    loaded: Arc<Mutex<Loaded>>,
}

/// One kernel's code on one processor.
#[derive(Default)]
pub(super) struct Loaded {
    /// The user gave it, to take the place of all generated code.
    pub supplied: Option<Arc<Program>>,
    generated: Vec<Arc<Program>>,
}

impl Kernel {
    pub(super) fn loaded(&self, processor: &Processor) -> Arc<Mutex<Loaded>> {
        let key = Arc::as_ptr(&self.0).addr();
        let mut kernels = lock(&processor.kernels.0);
        if let Some(cached) = kernels.get(&key) {
            return cached.loaded.clone();
        }
        kernels.retain(|_, cached| cached.definition.strong_count() > 0);
        let loaded = Arc::<Mutex<Loaded>>::default();
        let cached = Cached {
            definition: Arc::downgrade(&self.0),
            loaded: loaded.clone(),
        };
        kernels.insert(key, cached);
        loaded
    }

    pub(super) fn is_supplied(&self, processor: &Processor) -> bool {
        lock(&self.loaded(processor)).supplied.is_some()
    }

    /// The code for a batch of `layout`, which is compiled on its first use.
    pub(super) fn program(
        &self,
        processor: &Processor,
        layout: &Layout,
        _rows: usize,
        _plan_for: Option<usize>,
    ) -> Result<Arc<Program>, Error> {
        let loaded = self.loaded(processor);
        let mut loaded = lock(&loaded);
        let generated = || {
            loaded
                .generated
                .iter()
                .find(|program| program.layout == *layout)
        };
        if let Some(program) = loaded.supplied.as_ref().or_else(generated) {
            return Ok(program.clone());
        }
        let program = Arc::new(self.compile(processor, layout)?);
        loaded.generated.push(program.clone());
        Ok(program)
    }

    fn compile(&self, processor: &Processor, layout: &Layout) -> Result<Program, Error> {
        let load = |generated: &generate::Kernel| {
            Ok(Program {
                entry: processor
                    .compile(&generated.ptx, None)?
                    .entry(&generated.name)?,
                geometry: Geometry::of(generated),
                layout: layout.clone(),
                results: self.0.results.len(),
            })
        };
        match processor.health()? {
            Health::Sound => {}
            Health::OnlyFlagFree(_) => {
                let spec = without_the_flag(&self.0.spec);
                let generated =
                    generate::batch(&spec, &self.0.name, &layout.options(Target::default()));
                return load(&generated.map_err(|error| self.draw(error))?);
            }
            Health::Broken(message) => return Err(Error::FaultyCompiler(message.clone())),
        }
        let fastest = self.generate(layout, processor.target)?;
        if !fastest.uses_tensor_cores {
            return load(&fastest);
        }
        if processor.tensor_cores_work()? {
            match load(&fastest) {
                Err(Error::Load(refusal)) => say(format_args!(
                    "{processor} refuses a kernel for its tensor cores, so it will use the slower integer multiplier: {refusal}"
                )),
                loaded => return loaded,
            }
        }
        let target = Target {
            tensor_cores: false,
            ..processor.target
        };
        load(&self.generate(layout, target)?)
    }

    pub(super) fn generate(
        &self,
        layout: &Layout,
        target: Target,
    ) -> Result<generate::Kernel, Error> {
        let (name, options) = (&self.0.name, layout.options(target));
        let generated = match &self.0.origin {
            Origin::Declared { is_best: true, .. } if *layout == self.unshared() => {
                return self.plain();
            }
            Origin::Declared { .. } => generate::batch(&self.0.spec, name, &options),
            Origin::Checked(lowered) => lowered.batch(name, &options),
        };
        generated.map_err(|error| self.draw(error))
    }
}

impl Layout {
    fn options(&self, target: Target) -> generate::Options {
        let Self {
            shared,
            aligned,
            odd_modulus,
        } = self.clone();
        generate::Options {
            shared,
            aligned,
            odd_modulus,
            target,
        }
    }
}

/// `spec` with the item `flag_free` in place of any `split`, in its text too, which heads its module.
fn without_the_flag(spec: &Spec) -> Spec {
    let mut spec = spec.clone();
    if let Some(start) = spec.split.take().and(spec.text.rfind(", split ")) {
        let rest = spec.text[start + 1..].find(',');
        spec.text
            .drain(start..rest.map_or(spec.text.len(), |rest| start + 1 + rest));
    }
    if !std::mem::replace(&mut spec.flag_free, true) {
        spec.text = format!("{}, flag_free", spec.text.trim_end_matches(','));
    }
    spec
}

#[test]
fn a_module_without_the_flag_is_headed_by_the_spec_that_it_has() {
    for (text, wanted) in [
        ("a + b over 2 limbs", "a + b over 2 limbs, flag_free"),
        (
            "(a, split + 1) over 4 limbs, split 0x2",
            "(a, split + 1) over 4 limbs, flag_free",
        ),
        (
            "a + b over 4 limbs, split 2, carry_out",
            "a + b over 4 limbs, carry_out, flag_free",
        ),
        (
            "a + b over 2 limbs, flag_free",
            "a + b over 2 limbs, flag_free",
        ),
    ] {
        let [text, wanted] = [text, wanted].map(|text| carry_chain_syntax::parse(text).unwrap());
        let module = |spec: &Spec| generate::plain(spec, "k", None).unwrap().ptx;
        assert_eq!(module(&without_the_flag(&text)), module(&wanted));
    }
}
