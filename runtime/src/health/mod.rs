//! Checks this machine's compilers on carry chains with known answers: in short before the first
//! JIT on each GPU, and in full for `carry-chain doctor`. The tensor cores are checked before their first use.

mod chains;
mod negation;
mod probe;
mod tensor;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use carry_chain_ptx::ast::StatementKind;
pub use carry_chain_ptx::emulator::Fault;
use carry_chain_ptx::emulator::Options;
pub use probe::{Answer, Probe};

use crate::processor::{Backend, Processor};
use crate::{Device, Error, binary, lock, say};

/// What the self-check found. A fault has the message that reports it.
pub(crate) enum Health {
    Sound,
    OnlyFlagFree(String),
    Broken(String),
}

/// What has been found of one GPU, or of one emulator.
#[derive(Default)]
pub(crate) struct Findings {
    chains: OnceLock<Health>,
    tensor_cores_work: OnceLock<bool>,
    /// Held during a check, so that each runs and warns once.
    checking: Mutex<()>,
}

impl Findings {
    /// All devices on one GPU share theirs.
    pub fn of(backend: &Backend) -> Arc<Self> {
        static OF_GPUS: Mutex<BTreeMap<usize, Arc<Findings>>> = Mutex::new(BTreeMap::new());
        match backend {
            Backend::Gpu(gpu) => lock(&OF_GPUS).entry(gpu.ordinal()).or_default().clone(),
            Backend::Emulator(_) => Arc::default(),
        }
    }

    /// A check that could not run is tried again the next time.
    fn once<'a, T>(
        &self,
        found: &'a OnceLock<T>,
        check: impl FnOnce() -> Result<T, Error>,
    ) -> Result<&'a T, Error> {
        let _checking = found.get().is_none().then(|| lock(&self.checking));
        match found.get() {
            Some(found) => Ok(found),
            None => check().map(|result| found.get_or_init(|| result)),
        }
    }
}

impl Processor {
    /// Runs the self-check, once for each GPU in the process.
    pub(crate) fn health(&self) -> Result<&Health, Error> {
        let findings = &self.findings;
        findings.once(&findings.chains, || self.self_check())
    }

    /// The same for the tensor cores, with a warning if they cannot be used.
    pub(crate) fn tensor_cores_work(&self) -> Result<bool, Error> {
        let findings = &self.findings;
        let check = || {
            for probe in Probe::tensor_on(self) {
                let fault = match self.first_fault(&probe) {
                    Ok(None) => continue,
                    Ok(Some(answer)) => answer.to_string(),
                    Err(Error::Load(refusal)) => refusal,
                    Err(error) => return Err(error),
                };
                say(format_args!(
                    "the tensor cores of {self} fail their self-check: {fault}. Kernels will use the slower integer multiplier. Update the driver, or set CARRY_CHAIN_TENSOR_CORES=off."
                ));
                return Ok(false);
            }
            Ok(true)
        };
        findings.once(&findings.tensor_cores_work, check).copied()
    }

    fn first_fault(&self, probe: &Probe) -> Result<Option<Answer>, Error> {
        let answers = Compiler::Driver(None).run_on(self, probe)?;
        Ok(answers.into_iter().find(|answer| !answer.is_right()))
    }

    fn self_check(&self) -> Result<Health, Error> {
        let Some(fault) =
            self.first_fault(&Probe::written(&chains::CHAINS[..chains::SHORT_LIST]))?
        else {
            return Ok(Health::Sound);
        };
        let report = format!("the compiler of {self} gets carry chains wrong: {fault}");
        let advice = "Update the driver, or run `carry-chain doctor` to see whether code built ahead of time is right";
        Ok(match self.first_fault(&Probe::generated("flag_free")?)? {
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

    /// Refuses foreign PTX that the compiler may get wrong, since it cannot be generated again.
    pub(crate) fn admit(&self, ptx: &str) -> Result<(), Error> {
        match self.health()? {
            Health::Broken(message) => Err(Error::FaultyCompiler(message.clone())),
            Health::OnlyFlagFree(report) if may_use_the_flag(ptx) => {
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
        self.run_on(device.first(), probe)
    }

    fn run_on(self, processor: &Processor, probe: &Probe) -> Result<Vec<Answer>, Error> {
        let code = match self {
            Self::Driver(level) => processor.compile(&probe.ptx, level)?,
            Self::Ptxas(level) => {
                // Code for one architecture alone must be assembled for that.
                let own = format!("sm_{}", processor.machine.arch);
                let specific = Some(format!("{own}a"))
                    .filter(|name| probe.ptx.contains(&format!(".target {name}")));
                let cubin = binary::cubin_at_level(&probe.ptx, &specific.unwrap_or(own), level)?;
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

/// An emulator that stands for a faulty compiler in tests.
pub fn faulty_emulator(fault: Fault) -> Device {
    Device::new(Backend::Emulator(Options {
        fault: Some(fault),
        ..Options::default()
    }))
}
