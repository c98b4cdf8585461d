//! The code that a processor has loaded for each kernel.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use super::menu::{Menu, Rows};
use super::program::{Layout, Program};
use super::range::{Comparisons, IndexChecks};
use super::{Definition, Kernel};
use crate::processor::Processor;
use crate::{Device, Error, lock};

/// By the address of a kernel's definition. Code is unloaded with its device, or once its kernel has
/// gone and another is loaded.
#[derive(Default)]
pub(crate) struct Cache(Mutex<HashMap<usize, Cached>>);

struct Cached {
    /// Keeps the address from being used again.
    definition: Weak<Definition>,
    loaded: Arc<Mutex<Loaded>>,
}

/// One kernel's code on one processor. It stays locked during a compilation, so that each happens once.
#[derive(Default)]
pub(super) struct Loaded {
    /// The user gave it, to take the place of all generated code.
    pub supplied: Option<Arc<Program>>,
    pub comparisons: Comparisons,
    pub index_checks: IndexChecks,
    menus: Vec<Menu>,
}

impl Kernel {
    pub(super) fn loaded(&self, processor: &Processor) -> Arc<Mutex<Loaded>> {
        let key = Arc::as_ptr(&self.0).addr();
        let mut kernels = lock(&processor.kernels.0);
        if let Some(cached) = kernels.get(&key) {
            return cached.loaded.clone();
        }
        kernels.retain(|_, cached| cached.definition.strong_count() > 0);
        let cached = Cached {
            definition: Arc::downgrade(&self.0),
            loaded: Arc::default(),
        };
        kernels.entry(key).or_insert(cached).loaded.clone()
    }

    /// The code for `rows` rows of `layout`, which is compiled on its first use.
    pub(super) fn program(
        &self,
        processor: &Processor,
        layout: &Layout,
        rows: Rows,
    ) -> Result<Arc<Program>, Error> {
        let loaded = self.loaded(processor);
        let mut loaded = lock(&loaded);
        if let Some(program) = &loaded.supplied {
            return Ok(program.clone());
        }
        let menu = match loaded.menus.iter().position(|menu| menu.layout == *layout) {
            Some(index) => &mut loaded.menus[index],
            None => loaded.menus.push_mut(Menu::new(self, processor, layout)?),
        };
        menu.program(self, processor, rows)
    }

    /// How each piece of code runs that calls on `device` have used, in words.
    #[doc(hidden)]
    pub fn schedules_in_use(&self, device: &Device) -> Vec<String> {
        let loaded = self.loaded(device.first());
        let loaded = lock(&loaded);
        let programs = loaded.menus.iter().flat_map(Menu::in_use);
        let mut descriptions = Vec::from_iter(programs.map(|program| program.description.clone()));
        descriptions.sort();
        descriptions.dedup();
        descriptions
    }
}
