//! A module whose right answers are known, and how to run it.

use std::time::Duration;

use carry_chain_compiler::kernel as generate;
use carry_chain_compiler::machine::Machine;
use carry_chain_compiler::schedule::{Engine, candidates};
use carry_chain_syntax::Spec;

use super::chains::{self, CHAINS, Chain};
use super::negation;
use crate::batch::{Batch, Bytes, Input, Sink};
use crate::kernel::{Layout, Program, Trial};
use crate::plan::{Grid, Parameter, Plan, Step};
use crate::processor::{Code, Processor};
use crate::{Device, Error};

const FORMULA: &str = "(a + b, a - b, a * b) over 4 limbs";

/// Each way to use the tensor cores: the instruction, the lanes of a row, and its limbs.
const TENSOR_WAYS: [(Engine, u32, u32); 2] = [(Engine::Block, 1, 12), (Engine::Warp, 2, 24)];

/// Ample for every row of a trial.
const BUDGET: Duration = Duration::from_secs(60);

/// The name of every probe's kernel.
pub(super) const ENTRY: &str = "known_answers";

/// A module with known answers.
pub struct Probe(Kind);

enum Kind {
    /// Written without the generator, as a kernel for one thread.
    Written {
        ptx: String,
        questions: Vec<Question>,
    },
    Generated {
        group: &'static str,
        kernel: Box<generate::Kernel>,
        trial: Box<Trial>,
    },
}

/// A row of a written probe. Its kernel reads three `u128`s for each, and writes one.
pub(super) struct Question {
    pub group: &'static str,
    pub name: String,
    pub operands: [u128; 3],
    pub answer: u128,
}

/// What became of one row.
#[derive(Clone, Debug)]
pub struct Answer {
    /// The kind of code, which is a column of the table of `doctor`.
    pub group: &'static str,
    /// What was wrong, in words.
    pub fault: Option<String>,
}

impl Answer {
    /// Whether this is code that today's compilers are known to get wrong, and that we never emit.
    pub fn is_avoided(&self) -> bool {
        self.group == negation::AVOIDED
    }
}

impl Probe {
    /// Every probe that `device` can run.
    pub fn all(device: &Device) -> Vec<Self> {
        let mut probes = vec![Self::chains(&CHAINS)];
        probes.extend(["generated", "split 1", "flag_free"].map(Self::plain));
        probes.push(Self::written(negation::rows()));
        let machine = device.first().machine;
        probes.extend(
            TENSOR_WAYS
                .into_iter()
                .filter_map(|way| Self::tensor(machine, way)),
        );
        probes
    }

    /// The module's text.
    pub fn ptx(&self) -> &str {
        match &self.0 {
            Kind::Written { ptx, .. } => ptx,
            Kind::Generated { kernel, .. } => &kernel.ptx,
        }
    }

    pub(super) fn chains(list: &[Chain]) -> Self {
        Self::written(chains::rows(list))
    }

    /// Each row has its instructions, which read from `%in` and write to `%out`, with any of these registers.
    fn written(rows: Vec<(Question, String)>) -> Self {
        let mut ptx = format!(
            "\
.version 4.3
.target sm_50
.address_size 64

.visible .entry {ENTRY}(.param .u64 results, .param .u64 operands)
{{
    .reg .b32 %a<4>, %b<4>, %c<2>, %r<4>, %t<2>;
    .reg .b64 %in, %out, %w<5>;
    ld.param.u64 %out, [results];
    ld.param.u64 %in, [operands];
    cvta.to.global.u64 %out, %out;
    cvta.to.global.u64 %in, %in;
"
        );
        let mut questions = Vec::new();
        for (question, instructions) in rows {
            ptx += &format!("    // {}\n{instructions}", question.name);
            ptx += "    add.u64 %in, %in, 48;\n    add.u64 %out, %out, 16;\n";
            questions.push(question);
        }
        ptx += "    ret;\n}\n";
        Self(Kind::Written { ptx, questions })
    }

    /// Sums, differences and products. `group` is `generated`, or an item of the language.
    pub(super) fn plain(group: &'static str) -> Self {
        let spec = match group {
            "generated" => parse(FORMULA),
            item => parse(&format!("{FORMULA}, {item}")),
        };
        let kernel = generate::plain(&spec, ENTRY, None).expect("the formula compiles");
        Self::generated(group, &spec, kernel)
    }

    /// A product in this way, if `machine` has it.
    fn tensor(machine: Machine, (engine, lanes, limbs): (Engine, u32, u32)) -> Option<Self> {
        let modulus = format!("((1 << {}) / 7 | 1)", 32 * limbs + 2);
        let spec = parse(&format!(
            "a * b mod {modulus} over {limbs} limbs, montgomery"
        ));
        let batch = Layout::unshared(&spec).on(machine);
        let schedule = candidates(&spec, &batch).ok()?.folded(engine, lanes).ok()?;
        let kernel = generate::map(&spec, ENTRY, &batch, schedule).ok()?;
        Some(Self::generated("tensor cores", &spec, kernel))
    }

    fn generated(group: &'static str, spec: &Spec, kernel: generate::Kernel) -> Self {
        let trial = Trial::new(spec, &Layout::unshared(spec), BUDGET).expect("it has no loops");
        Self(Kind::Generated {
            group,
            kernel: Box::new(kernel),
            trial: Box::new(trial),
        })
    }

    /// `code` is this probe's PTX, however it was compiled.
    pub(super) fn run(&self, processor: &Processor, code: &Code) -> Result<Vec<Answer>, Error> {
        match &self.0 {
            Kind::Written { questions, .. } => ask(processor, code, questions),
            Kind::Generated {
                group,
                kernel,
                trial,
            } => {
                let program = Program::generated(
                    code,
                    kernel,
                    trial.spec(),
                    &Layout::unshared(trial.spec()),
                )?;
                // SAFETY: the kernel and the trial were made from one spec, for this layout.
                let faults = unsafe { trial.faults(processor, &program) }?;
                Ok(faults
                    .into_iter()
                    .map(|fault| Answer { group, fault })
                    .collect())
            }
        }
    }
}

fn parse(text: &str) -> Spec {
    carry_chain_syntax::parse(text).expect("a valid spec")
}

fn ask(processor: &Processor, code: &Code, questions: &[Question]) -> Result<Vec<Answer>, Error> {
    let entry = code.entry(ENTRY)?;
    let plan = Plan::of(Step {
        entry: &entry,
        grid: Grid::linear(1, 1)?,
        parameters: vec![Parameter::Result(0), Parameter::Operand(0)],
    });
    let operands = Vec::from_iter(questions.iter().map(|question| question.operands));
    let mut results = vec![0u128; questions.len()];
    let mut batch = Batch {
        rows: questions.len(),
        groups: None,
        operands: vec![Input::Rows(Bytes::Host(bytemuck::cast_slice(&operands)))],
        results: vec![Sink::Host(bytemuck::cast_slice_mut(&mut results))],
    };
    // SAFETY: these are the parameters and the lengths that the module was written for.
    unsafe { processor.queue().run(&plan, &mut batch) }?;
    let answer = |(question, got): (&Question, u128)| {
        let Question {
            group,
            name,
            answer,
            ..
        } = question;
        let fault = (got != *answer).then(|| format!("{name} gave {got:#x} and not {answer:#x}"));
        Answer { group, fault }
    };
    Ok(questions.iter().zip(results).map(answer).collect())
}
