//! The code that a processor has loaded for each kernel, and how it is made on first use.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use carry_chain_compiler::kernel as generate;
use carry_chain_compiler::machine::Machine;
use carry_chain_compiler::schedule::{Batch, Choices, Schedule};

use super::program::{Geometry, Layout, Program};
use super::{Definition, Kernel};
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
    menus: Vec<Menu>,
}

/// The schedules for batches of one layout.
struct Menu {
    layout: Layout,
    machine: Machine,
    choices: Choices,
    /// Those that have been tried, with their code unless it was refused.
    programs: HashMap<Schedule, Option<Arc<Program>>>,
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

    /// The code for `rows` rows of `layout`, which is compiled on its first use.
    pub(super) fn program(
        &self,
        processor: &Processor,
        layout: &Layout,
        rows: usize,
        plan_for: Option<usize>,
    ) -> Result<Arc<Program>, Error> {
        let loaded = self.loaded(processor);
        let mut loaded = lock(&loaded);
        if let Some(program) = &loaded.supplied {
            return Ok(program.clone());
        }
        let known = loaded.menus.iter().position(|menu| menu.layout == *layout);
        let index = match known {
            Some(index) => index,
            None => {
                loaded.menus.push(self.menu(processor, layout)?);
                loaded.menus.len() - 1
            }
        };
        let menu = &mut loaded.menus[index];
        for schedule in menu.choices.ranked(plan_for.unwrap_or(rows) as u64) {
            if !menu.programs.contains_key(&schedule) {
                let program = self.compile(processor, menu, schedule)?;
                menu.programs.insert(schedule, program.map(Arc::new));
            }
            if let Some(program) = &menu.programs[&schedule] {
                return Ok(program.clone());
            }
        }
        unreachable!("some schedule has no need of tensor cores")
    }

    fn menu(&self, processor: &Processor, layout: &Layout) -> Result<Menu, Error> {
        let machine = match processor.health()? {
            Health::Sound => processor.machine,
            Health::OnlyFlagFree(_) => Machine {
                carry_flag: false,
                tensor_cores: false,
                ..processor.machine
            },
            Health::Broken(message) => return Err(Error::FaultyCompiler(message.clone())),
        };
        let choices = generate::choices(&self.0.spec, &layout.on(machine));
        Ok(Menu {
            layout: layout.clone(),
            machine,
            choices: choices.map_err(|error| self.draw(error))?,
            programs: HashMap::new(),
        })
    }

    /// Gives nothing if `schedule` needs tensor cores that cannot be used after all.
    fn compile(
        &self,
        processor: &Processor,
        menu: &Menu,
        schedule: Schedule,
    ) -> Result<Option<Program>, Error> {
        if schedule.uses_tensor_cores() && !processor.tensor_cores_work()? {
            return Ok(None);
        }
        let batch = menu.layout.on(menu.machine);
        let generated = generate::map(&self.0.spec, &self.0.name, &batch, schedule);
        let generated = generated.map_err(|error| self.draw(error))?;
        let code = match processor.compile(&generated.ptx, None) {
            Err(Error::Load(refusal)) if schedule.uses_tensor_cores() => {
                say(format_args!(
                    "{processor} refuses a kernel for its tensor cores, so it will use the slower integer multiplier: {refusal}"
                ));
                return Ok(None);
            }
            code => code?,
        };
        let entry = code.entry(&generated.name)?;
        let geometry = Geometry::of(&generated);
        Program::new(entry, geometry, menu.layout.clone(), self.0.results.len()).map(Some)
    }

    /// The fastest code for a large batch of `layout` on `machine`.
    pub(super) fn generate(
        &self,
        layout: &Layout,
        machine: Machine,
    ) -> Result<generate::Kernel, Error> {
        let batch = layout.on(machine);
        let generated =
            generate::launcher(&self.0.spec, &self.0.name, &batch, Choices::LARGE_BATCH);
        generated.map_err(|error| self.draw(error))
    }
}

impl Layout {
    fn on(&self, machine: Machine) -> Batch {
        Batch {
            shared: self.shared.clone(),
            aligned: self.aligned,
            odd_modulus: self.odd_modulus,
            machine,
        }
    }
}
