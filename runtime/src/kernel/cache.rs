//! The kernels that a device has loaded.

use std::sync::{Arc, Mutex, Weak};

use carry_chain_compiler::kernel as generate;
use carry_chain_compiler::target::Target;
use carry_chain_syntax::Spec;

use super::{Definition, Geometry, Kernel, Origin, undrawn};
use crate::device::lock;
use crate::health::Health;
use crate::module::Code;
use crate::{Device, Error};

/// What the code may assume of its arguments.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Layout {
    /// For each operand, whether one value stands for the whole batch.
    pub shared: Vec<bool>,
    /// Every pointer is a multiple of 16.
    pub aligned: bool,
    /// The modulus is a shared operand, and is odd.
    pub odd_modulus: bool,
}

/// Code with a batch's parameters, ready to launch.
pub(super) struct Loaded {
    pub code: Code,
    pub entry: String,
    pub geometry: Geometry,
    pub layout: Layout,
    /// The user gave it, to take the place of all generated code.
    pub is_supplied: bool,
}

/// Code is unloaded with its device, or once its kernel has gone and another is loaded.
#[derive(Default)]
pub(crate) struct Cache(Mutex<Vec<(Weak<Definition>, Arc<Loaded>)>>);

impl Cache {
    /// The latest code of `kernel` that suits.
    fn find(&self, kernel: &Kernel, suits: impl Fn(&Loaded) -> bool) -> Option<Arc<Loaded>> {
        let entries = lock(&self.0);
        let mut own = entries
            .iter()
            .filter(|(owner, _)| owner.as_ptr() == Arc::as_ptr(&kernel.0));
        own.rfind(|(_, loaded)| suits(loaded))
            .map(|(_, loaded)| loaded.clone())
    }

    pub(super) fn insert(&self, kernel: &Kernel, loaded: Loaded) -> Arc<Loaded> {
        let loaded = Arc::new(loaded);
        let mut entries = lock(&self.0);
        entries.retain(|(owner, _)| owner.strong_count() > 0);
        entries.push((Arc::downgrade(&kernel.0), loaded.clone()));
        loaded
    }
}

impl Kernel {
    pub(super) fn supplied(&self, device: &Device) -> Option<Arc<Loaded>> {
        device.0.kernels.find(self, |loaded| loaded.is_supplied)
    }

    /// The generated code for `layout`, which is compiled on its first use.
    pub(super) fn generated(&self, device: &Device, layout: Layout) -> Result<Arc<Loaded>, Error> {
        if let Some(loaded) = device
            .0
            .kernels
            .find(self, |loaded| loaded.layout == layout)
        {
            return Ok(loaded);
        }
        let generated = match device.health()? {
            Health::Sound => match self.generate(&layout, device.0.target)? {
                fastest if !fastest.uses_tensor_cores || device.tensor_cores_work()? => fastest,
                _ => self.generate(
                    &layout,
                    Target {
                        tensor_cores: false,
                        ..device.0.target
                    },
                )?,
            },
            Health::OnlyFlagFree(_) => {
                let spec = without_the_flag(&self.0.spec);
                generate::batch(&spec, &self.0.name, &layout.options(Target::default()))
                    .map_err(undrawn)?
            }
            Health::Broken(message) => return Err(Error::FaultyCompiler(message.clone())),
        };
        let loaded = Loaded {
            code: device.compile(&generated.ptx, None)?,
            geometry: Geometry::of(&generated),
            entry: generated.name,
            layout,
            is_supplied: false,
        };
        Ok(device.0.kernels.insert(self, loaded))
    }

    pub(super) fn generate(
        &self,
        layout: &Layout,
        target: Target,
    ) -> Result<generate::Kernel, Error> {
        let (name, options) = (&self.0.name, layout.options(target));
        match &self.0.origin {
            Origin::Declared { is_best: true, .. } if *layout == self.unshared() => self.plain(),
            Origin::Declared { .. } => {
                generate::batch(&self.0.spec, name, &options).map_err(undrawn)
            }
            Origin::Checked(lowered) => lowered.batch(name, &options).map_err(undrawn),
        }
    }

    pub(super) fn unshared(&self) -> Layout {
        Layout {
            shared: vec![false; self.0.operands.len()],
            aligned: true,
            odd_modulus: false,
        }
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
