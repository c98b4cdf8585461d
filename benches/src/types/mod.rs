//! The operators of declared types: on the GPU beside each other, and on the host beside arkworks.

mod device;
mod host;

use rayon::prelude::*;

use crate::gpu::Gpu;
use crate::report::Report;
use crate::toolchain::Cubin;
use crate::{Plan, Result, Section};

pub struct Types {
    on_device: Vec<device::Loops>,
    on_host: Vec<host::Race>,
}

impl Types {
    pub fn compile(plan: &Plan) -> Self {
        let fields = device::FIELDS
            .par_iter()
            .filter(|field| plan.wants(field.title));
        let loops = |field: &'static device::Field| {
            plan.or_fault(field.title, device::Loops::compile(field, plan))
        };
        let on_device = fields.filter_map(loops).collect();

        let fields = host::FIELDS
            .par_iter()
            .filter(|field| plan.wants(field.title));
        let race = |field: &'static host::Field| {
            plan.or_fault(field.title, host::Race::compile(field, plan))
        };
        let on_host = fields.filter_map(race).collect();
        Self { on_device, on_host }
    }
}

impl Section for Types {
    fn cubins(&self) -> Vec<(String, &Cubin)> {
        self.on_device
            .iter()
            .flat_map(device::Loops::cubins)
            .collect()
    }

    fn measure(&self, gpu: &Gpu, report: &mut Report) -> Result<()> {
        device::measure(&self.on_device, gpu, report)?;
        host::measure(&self.on_host, report)
    }
}
