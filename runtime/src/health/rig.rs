//! Devices that misbehave on purpose, for tests of what survives that.

use std::sync::Arc;

use carry_chain_ptx::emulator::{Fault, Options};

use crate::Device;
use crate::processor::{Backend, Processor};

/// Gives the PTX that is compiled in place of this, at this level of optimisation.
pub type Tamper = fn(&str, Option<u32>) -> String;

/// An emulator that stands for a faulty compiler.
pub fn faulty_emulator(fault: Fault) -> Device {
    Device::new(Backend::Emulator(Options {
        fault: Some(fault),
        ..Options::default()
    }))
}

/// The same GPU or emulator, which changes each module before it compiles it, and tests every kernel.
pub fn tampered(device: &Device, tamper: Tamper) -> Device {
    changed(device, |processor| processor.tamper = Some(tamper))
}

/// The same GPU, which is given the code of an older architecture.
pub fn posing_as(device: &Device, arch: u32) -> Device {
    changed(device, |processor| processor.machine.arch = arch)
}

fn changed(device: &Device, change: impl FnOnce(&mut Processor)) -> Device {
    let original = device.first();
    let mut processor = Processor::new(original.backend.clone(), original.machine.tensor_cores);
    processor.findings = Arc::default();
    change(&mut processor);
    Device::of(processor)
}
