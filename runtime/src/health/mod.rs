//! Checks this machine's compilers on carry chains with known answers: in full for `carry-chain doctor`,
//! and in short before a GPU first loads PTX that is not ours. Our own kernels are each tested instead.

mod chains;
mod negation;
mod probe;
mod rig;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use carry_chain_ptx::ast::StatementKind;
pub use carry_chain_ptx::emulator::Fault;
pub use probe::{Answer, Probe};
pub use rig::{Tamper, faulty_emulator, posing_as, tampered};

use crate::processor::{Backend, Processor};
use crate::{Device, Error, binary, lock};

/// What the self-check found. A fault has the message that reports it.
#[derive(Clone)]
enum Health {
    Sound,
    OnlyFlagFree(String),
    Broken(String),
}

/// What has been found of one GPU, or of one emulator, if its self-check has been able to run.
#[derive(Default)]
pub(crate) struct Findings(Mutex<Option<Health>>);

impl Findings {
    /// All devices on one GPU share theirs.
    pub fn of(backend: &Backend) -> Arc<Self> {
        static OF_GPUS: Mutex<BTreeMap<usize, Arc<Findings>>> = Mutex::new(BTreeMap::new());
        match backend {
            Backend::Gpu(gpu) => lock(&OF_GPUS).entry(gpu.ordinal()).or_default().clone(),
            Backend::Emulator(_) => Arc::default(),
        }
    }
}

impl Processor {
    /// Refuses foreign PTX that the compiler may get wrong, since there is no spec to test it against.
    pub(crate) fn admit(&self, ptx: &str) -> Result<(), Error> {
        match self.health()? {
            Health::Broken(message) => Err(Error::FaultyCompiler(message)),
            Health::OnlyFlagFree(report) if may_use_the_flag(ptx) => {
                Err(Error::FaultyCompiler(format!(
                    "{report}. This PTX uses the carry flag: build it with `flag_free`, or update the driver"
                )))
            }
            _ => Ok(()),
        }
    }

    fn health(&self) -> Result<Health, Error> {
        let mut found = lock(&self.findings.0);
        match &*found {
            Some(health) => Ok(health.clone()),
            None => Ok(found.insert(self.self_check()?).clone()),
        }
    }

    fn first_fault(&self, probe: &Probe) -> Result<Option<String>, Error> {
        let answers = Compiler::Driver(None).run_on(self, probe)?;
        Ok(answers.into_iter().find_map(|answer| answer.fault))
    }

    fn self_check(&self) -> Result<Health, Error> {
        let chains = Probe::chains(&chains::CHAINS[..chains::SHORT_LIST]);
        let Some(fault) = self.first_fault(&chains)? else {
            return Ok(Health::Sound);
        };
        let report = format!("the compiler of {self} gets carry chains wrong: {fault}");
        Ok(match self.first_fault(&Probe::plain("flag_free"))? {
            None => Health::OnlyFlagFree(report),
            Some(fault) => Health::Broken(format!(
                "{report}. It fails without the flag too: {fault}. Update the driver, \
                 or run `carry-chain doctor` to see whether code built ahead of time is right"
            )),
        })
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
        self.run_on(device.first(), probe)
    }

    fn run_on(self, processor: &Processor, probe: &Probe) -> Result<Vec<Answer>, Error> {
        let code = match self {
            Self::Driver(level) => processor.compile(probe.ptx(), level)?,
            Self::Ptxas(level) => {
                // Code for one architecture alone must be assembled for that.
                let own = format!("sm_{}", processor.machine.arch);
                let specific = Some(format!("{own}a"))
                    .filter(|name| probe.ptx().contains(&format!(".target {name}")));
                let cubin = binary::cubin_at_level(probe.ptx(), &specific.unwrap_or(own), level)?;
                // SAFETY: ptxas has just written it.
                unsafe { processor.load_binary(&cubin) }?
            }
        };
        probe.run(processor, &code)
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
    device.first().compile(
        ".version 4.0\n.target sm_50\n.address_size 64\n.visible .entry k() { ret; }",
        None,
    )?;
    let started = start.elapsed();
    device.first().self_check()?;
    Ok([started, start.elapsed() - started])
}

/// A GPU's target, such as `sm_90`.
pub fn target(device: &Device) -> Result<String, Error> {
    let gpu = device
        .first()
        .gpu()
        .ok_or_else(|| Error::Argument("the emulator has no target".into()))?;
    Ok(format!("sm_{}", gpu.arch))
}
