//! Checks this machine's compilers on carry chains with known answers: in short before the first
//! JIT on each GPU, and in full for `carry-chain doctor`.

mod chains;
mod probe;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use carry_chain_ptx::ast::StatementKind;
pub use carry_chain_ptx::emulator::Fault;
use carry_chain_ptx::emulator::Options;
pub use probe::{Answer, Probe};

use crate::device::{Backend, lock, say};
use crate::module::Module;
use crate::{Device, Error, binary};

/// What the self-check found. A fault has the message that reports it.
#[derive(Clone)]
pub(crate) enum Health {
    Sound,
    OnlyFlagFree(String),
    Broken(String),
}

impl Device {
    /// Runs the self-check, once for each GPU in the process.
    pub(crate) fn health(&self) -> Result<&Health, Error> {
        static OF_GPUS: Mutex<BTreeMap<usize, Health>> = Mutex::new(BTreeMap::new());
        if let Some(health) = self.0.health.get() {
            return Ok(health);
        }
        let mut of_gpus = lock(&OF_GPUS);
        let ordinal = self.stream().map(|stream| stream.context().ordinal());
        let known = ordinal
            .and_then(|ordinal| of_gpus.get(&ordinal))
            .or(self.0.health.get());
        let health = match known {
            Some(health) => health.clone(),
            None => self.self_check()?,
        };
        of_gpus.extend(ordinal.map(|ordinal| (ordinal, health.clone())));
        Ok(self.0.health.get_or_init(|| health))
    }

    fn self_check(&self) -> Result<Health, Error> {
        let first_fault = |probe: Probe| {
            let answers = Compiler::Driver(None).run(self, &probe)?;
            Ok::<_, Error>(answers.into_iter().find(|answer| !answer.is_right()))
        };
        let Some(fault) = first_fault(Probe::written(&chains::CHAINS[..chains::SHORT_LIST]))?
        else {
            return Ok(Health::Sound);
        };
        let report = format!("the compiler of {self} gets carry chains wrong: {fault}");
        let advice = "Update the driver, or run `carry-chain doctor` to see whether code built ahead of time is right";
        Ok(match first_fault(Probe::generated("flag_free")?)? {
            None => {
                say(format_args!(
                    "{report}. Generated kernels will use slower `flag_free` code, which passes. {advice}."
                ));
                Health::OnlyFlagFree(report)
            }
            Some(fault) => Health::Broken(format!(
                "{report}. It fails without the flag too: {fault}. {advice}"
            )),
        })
    }
}

impl Health {
    /// Refuses foreign PTX that the compiler may get wrong, since it cannot be generated again.
    pub(crate) fn admit(&self, ptx: &str) -> Result<(), Error> {
        match self {
            Self::Broken(message) => Err(Error::FaultyCompiler(message.clone())),
            Self::OnlyFlagFree(report) if may_use_the_flag(ptx) => {
                Err(Error::FaultyCompiler(format!(
                    "{report}. This PTX uses the carry flag: build it with `flag_free`, or update the driver"
                )))
            }
            _ => Ok(()),
        }
    }
}

fn may_use_the_flag(ptx: &str) -> bool {
    let Ok(module) = carry_chain_ptx::parse(ptx) else {
        return true;
    };
    let mut statements = module
        .functions
        .iter()
        .flat_map(|function| function.body.iter().flatten());
    statements.any(|statement| {
        matches!(&statement.kind, StatementKind::Instruction(instruction) if ["addc", "subc", "madc"].contains(&&*instruction.opcode))
    })
}

/// A way from PTX to something that runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Compiler {
    /// The driver's JIT, at its default optimisation level or at this one; or the emulator.
    Driver(Option<u32>),
    /// ptxas, at this optimisation level.
    Ptxas(u32),
}

impl Compiler {
    /// Compiles the probe and runs it on `device`, whatever the self-check found.
    pub fn run(self, device: &Device, probe: &Probe) -> Result<Vec<Answer>, Error> {
        probe.run(&match self {
            Self::Driver(level) => Module(device.clone(), device.compile(&probe.ptx, level)?),
            Self::Ptxas(level) => {
                let cubin = binary::cubin_at_level(&probe.ptx, &target(device)?, level)?;
                // SAFETY: ptxas has just written it.
                unsafe { device.load_binary(&cubin) }?
            }
        })
    }
}

impl fmt::Display for Compiler {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Driver(None) => formatter.write_str("default"),
            Self::Driver(Some(level)) => write!(formatter, "driver JIT -O{level}"),
            Self::Ptxas(level) => write!(formatter, "ptxas -O{level}"),
        }
    }
}

/// How long the JIT takes to start, which the first kernel pays in any case, and then the self-check.
pub fn time_self_check(device: &Device) -> Result<[Duration; 2], Error> {
    let start = Instant::now();
    device.compile(
        ".version 4.0\n.target sm_50\n.address_size 64\n.visible .entry k() { ret; }",
        None,
    )?;
    let started = start.elapsed();
    device.self_check()?;
    Ok([started, start.elapsed() - started])
}

/// A GPU's target, such as `sm_90`.
pub fn target(device: &Device) -> Result<String, Error> {
    let gpu = device
        .gpu()
        .ok_or_else(|| Error::Argument("the emulator has no target".into()))?;
    Ok(format!("sm_{}", gpu.arch))
}

/// An emulator that stands for a faulty compiler in tests.
pub fn faulty_emulator(fault: Fault) -> Device {
    Device::new(Backend::Emulator(Options {
        fault: Some(fault),
        ..Options::default()
    }))
}
