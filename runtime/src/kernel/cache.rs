//! The kernels that a device has loaded.

use std::sync::{Arc, Mutex, Weak};

use carry_chain_compiler::kernel as generate;

use super::{Definition, Geometry, Kernel, undrawn};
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
        let flag_free = match device.health()? {
            Health::Sound => false,
            Health::OnlyFlagFree(_) => true,
            Health::Broken(message) => return Err(Error::FaultyCompiler(message.clone())),
        };
        let generated = self.generate(&layout, flag_free)?;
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
        flag_free: bool,
    ) -> Result<generate::Kernel, Error> {
        let mut spec = self.0.spec.clone();
        if flag_free && !spec.flag_free {
            (spec.flag_free, spec.split) = (true, None);
        }
        let options = generate::Options {
            shared: layout.shared.clone(),
            aligned: layout.aligned,
            ..Default::default()
        };
        generate::batch(&spec, &self.0.name, &options).map_err(undrawn)
    }
}
