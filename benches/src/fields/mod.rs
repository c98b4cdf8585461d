//! Field arithmetic: the same loop around our function and around sppark's.

mod contender;
mod workload;

use rayon::prelude::*;

use crate::gpu::Gpu;
use crate::looped::Looped;
use crate::report::{Cell, Report, Table};
use crate::rows::pack;
use crate::toolchain::Cubin;
use crate::{Plan, Result, Section};
use contender::Contender;
use workload::Form;
pub use workload::{Operation, Workload};

pub struct Fields(Vec<Race>);

struct Race {
    workload: Workload,
    inputs: Vec<u32>,
    /// The answers in each form that a contender uses.
    expected: Vec<(Form, Vec<u32>)>,
    /// Each with its kernel at every occupancy.
    contenders: Vec<(Contender, Vec<Cubin>)>,
}

/// A contender at its best occupancy.
struct Finish<'a> {
    contender: &'a Contender,
    /// In G/s.
    rate: f64,
    is_right: bool,
    registers: i32,
    local_bytes: i32,
}

impl Fields {
    pub fn compile(plan: &Plan) -> Result<Self> {
        let candidates = plan.candidates.as_deref().map(contender::read_candidates);
        let candidates = candidates.transpose()?.unwrap_or_default();
        let wanted = Workload::all().filter(|workload| plan.wants(&workload.name()));
        let workloads: Vec<_> = wanted.collect();
        let race = |workload| Race::compile(workload, &candidates, plan);
        let races: Result<_> = workloads.into_par_iter().map(race).collect();
        Ok(Self(races?))
    }
}

/// sppark on one workload, for other sections to compare with.
pub struct Peer(Race);

impl Peer {
    /// For the workload of this `name`, if there is one.
    pub fn compile(name: &str, plan: &Plan) -> Result<Option<Self>> {
        let workload = Workload::all().find(|workload| workload.name() == name);
        let race = workload.map(|workload| Race::compile(workload, &[], plan));
        Ok(race.transpose()?.map(Self))
    }

    /// In G/s.
    pub fn rate(&self, gpu: &Gpu) -> Result<f64> {
        let finishes = self.0.run(gpu)?.into_iter();
        let peers = finishes.filter(|finish| finish.contender.is_peer() && finish.is_right);
        let rate = peers.map(|finish| finish.rate).reduce(f64::max);
        Ok(rate.ok_or("sppark gave no right answers")?)
    }
}

impl Race {
    fn compile(workload: Workload, candidates: &[(String, String)], plan: &Plan) -> Result<Self> {
        let kernels = |contender: &Contender| {
            let (ptx, entry) = contender.ptx(&workload, &plan.toolchain)?;
            let assemble = |&resident| plan.toolchain.assemble(&ptx, &entry, resident);
            let occupancies = workload.operation.occupancies();
            occupancies.par_iter().map(assemble).collect()
        };
        let enter = |contender: Contender| {
            let name = format!("{} {}", workload.name(), contender.label());
            let kernels = plan.or_fault(&name, kernels(&contender))?;
            Some((contender, kernels))
        };
        let contenders = Contender::all(&workload, candidates).into_par_iter();
        let (modulus, rounds) = (workload.modulus()?, workload.operation.rounds());
        let mut forms = vec![Form::Montgomery, workload.field.form];
        forms.dedup();
        let answers = |form| (form, workload.expected(&modulus, form, rounds));
        Ok(Self {
            workload,
            inputs: pack(&workload.inputs(&modulus), workload.field.limbs),
            expected: forms.into_iter().map(answers).collect(),
            contenders: contenders.filter_map(enter).collect(),
        })
    }

    fn run(&self, gpu: &Gpu) -> Result<Vec<Finish<'_>>> {
        let Workload { field, operation } = self.workload;
        let output_words = operation.numbers().1 * field.limbs;
        let batch = Looped::new(gpu, &self.inputs, output_words, operation.rounds())?;
        let fastest = self
            .contenders
            .iter()
            .map(|(_, cubins)| batch.fastest(cubins));
        let fastest = fastest.collect::<Result<Vec<_>>>()?;
        let seconds = batch.time(&Vec::from_iter(&fastest), 5)?;
        let finish = |(index, (contender, _)): (usize, &'_ (Contender, _))| {
            let form = contender.form(&self.workload);
            let expected = self.expected.iter().find(|answers| answers.0 == form);
            let (kernel, (_, expected)) = (&fastest[index], expected.expect("it was computed"));
            Ok(Finish {
                contender: &self.contenders[index].0,
                rate: batch.rounds() * operation.per_round() / seconds[index] / 1e9,
                is_right: batch.is_right(kernel, expected)?,
                registers: kernel.num_regs()?,
                local_bytes: kernel.local_size_bytes()?,
            })
        };
        self.contenders.iter().enumerate().map(finish).collect()
    }
}

impl Section for Fields {
    fn cubins(&self) -> Vec<(String, &Cubin)> {
        let mut all = vec![];
        for race in &self.0 {
            for (contender, cubins) in &race.contenders {
                let name = format!("{} {}", race.workload.name(), contender.label());
                all.push((name, &cubins[0]));
            }
        }
        all
    }

    fn measure(&self, gpu: &Gpu, report: &mut Report) -> Result<()> {
        let columns = [
            "Kernel",
            "G/s",
            "Over sppark",
            "Registers",
            "Local bytes",
            "Answers",
        ];
        let mut details = Table::new("kernels", "Each kernel at its best occupancy", &columns);
        for operation in Operation::ALL {
            let mut summary = Summary::new(operation);
            for race in &self.0 {
                if race.workload.operation != operation {
                    continue;
                }
                let finishes = race.run(gpu)?;
                let peers = finishes.iter().filter(|finish| finish.contender.is_peer());
                let peer = peers.map(|finish| finish.rate).reduce(f64::max);
                for finish in &finishes {
                    let name = format!("{} {}", race.workload.name(), finish.contender.label());
                    // sppark's template is wrong for some fields that it does not ship.
                    let is_excused =
                        finish.contender.is_peer() && !race.workload.field.is_shipped();
                    if !finish.is_right && !is_excused {
                        report.faults.push(format!("{name}: wrong answers"));
                    }
                    details.push([
                        name.into(),
                        Cell::Number(finish.rate, 2),
                        Cell::maybe(peer.map(|peer| finish.rate / peer), 3),
                        Cell::Number(finish.registers.into(), 0),
                        Cell::Number(finish.local_bytes.into(), 0),
                        if finish.is_right { "right" } else { "wrong" }.into(),
                    ]);
                }
                summary.push(&race.workload, &finishes, peer);
            }
            report.add(summary.finish());
        }
        report.add(details);
        Ok(())
    }
}

/// The headline table of one operation. A wrong answer of ours gets no figure in it.
struct Summary {
    table: Table,
    ratios: Vec<f64>,
    has_rust: bool,
}

impl Summary {
    fn new(operation: Operation) -> Self {
        let title = match operation {
            Operation::Multiply => "Field multiplication",
            Operation::Square => "Field squaring",
            Operation::AddPoint => "Mixed point addition (XYZZ)",
        };
        let has_rust = operation == Operation::Multiply;
        let mut columns = vec!["Field", "sppark G/s", "carry-chain G/s", "Over sppark"];
        columns.extend(has_rust.then_some("Rust over CUDA"));
        Self {
            table: Table::new(operation.name(), title, &columns),
            ratios: vec![],
            has_rust,
        }
    }

    fn push(&mut self, workload: &Workload, finishes: &[Finish], peer: Option<f64>) {
        let rate = |contender: Contender| {
            let is_it = |finish: &&Finish| *finish.contender == contender && finish.is_right;
            finishes.iter().find(is_it).map(|finish| finish.rate)
        };
        let ours = rate(Contender::Ours);
        let ratio = ours.zip(peer).map(|(ours, peer)| ours / peer);
        self.ratios.extend(ratio);
        let rust = rate(Contender::Rust)
            .zip(ours)
            .map(|(rust, ours)| rust / ours);
        let mut row = vec![
            workload.field.title.into(),
            Cell::maybe(peer, 2),
            Cell::maybe(ours, 2),
            Cell::maybe(ratio, 3),
        ];
        row.extend(self.has_rust.then(|| Cell::maybe(rust, 3)));
        self.table.push(row);
    }

    fn finish(mut self) -> Table {
        if self.ratios.len() == workload::FIELDS.len() {
            let logarithms = self.ratios.iter().map(|ratio| ratio.ln());
            let mean = (logarithms.sum::<f64>() / self.ratios.len() as f64).exp();
            let name = "Geometric mean".into();
            (self.table).push([name, Cell::Empty, Cell::Empty, Cell::Number(mean, 3)]);
        }
        self.table
    }
}
