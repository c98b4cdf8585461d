//! The NTT of examples/ntt beside sppark's. Each program checks its own answer.

use std::path::PathBuf;

use rayon::prelude::*;

use crate::gpu::Gpu;
use crate::report::{Cell, Report, Table};
use crate::toolchain::{Cubin, Toolchain};
use crate::{Plan, Result, Section, expand, provers};

const HEADER: &str = include_str!("../../../examples/ntt/ntt.cuh");
const PROGRAM: &str = include_str!("../../../examples/ntt/main.cu");

/// Each field's name for sppark, its type in our program, and the logarithm of its length.
const FIELDS: [(&str, &str, u32); 3] = [
    ("bn254", "Bn254", 22),
    ("baby_bear", "BabyBear", 24),
    ("goldilocks", "Goldilocks", 24),
];

pub struct Ntts(Vec<Case>);

struct Case {
    name: String,
    log_size: u32,
    ours: PathBuf,
    sppark: PathBuf,
}

impl Ntts {
    pub fn compile(plan: &Plan) -> Self {
        let case = |(field, own_type, log_size): (&str, &str, u32)| {
            let name = format!("ntt.{field}.{log_size}");
            if !plan.wants(&name) {
                return None;
            }
            let (ours, sppark) = rayon::join(
                || build(&plan.toolchain, own_type, log_size),
                || provers::sppark(&plan.toolchain, "ntt", field),
            );
            Some(Case {
                ours: plan.or_fault(&name, ours)?,
                sppark: plan.or_fault(&name, sppark)?,
                name,
                log_size,
            })
        };
        Self(FIELDS.into_par_iter().filter_map(case).collect())
    }
}

fn build(toolchain: &Toolchain, field: &str, log_size: u32) -> Result<PathBuf> {
    let source = expand(PROGRAM)?.replace("#include \"ntt.cuh\"", HEADER);
    let field = format!("-DFIELD={field}");
    let log_size = format!("-DLOG_SIZE={log_size}");
    toolchain.program(&source, &[&field, &log_size])
}

impl Case {
    fn row(&self) -> Result<[Cell; 4]> {
        let (ours, _) = provers::run(&self.ours, self.log_size, &[])?;
        let (theirs, _) = provers::run(&self.sppark, self.log_size, &[])?;
        Ok([
            self.name.as_str().into(),
            Cell::Number(ours, 3),
            Cell::Number(theirs, 3),
            Cell::Number(theirs / ours, 2),
        ])
    }
}

impl Section for Ntts {
    fn cubins(&self) -> Vec<(String, &Cubin)> {
        vec![]
    }

    fn measure(&self, _: &Gpu, report: &mut Report) -> Result<()> {
        let columns = ["Case", "Ours ms", "sppark ms", "Over sppark"];
        let title = "The mean of a forward and an inverse NTT";
        let mut table = Table::new("ntt", title, &columns);
        for case in &self.0 {
            match case.row() {
                Ok(row) => table.push(row),
                Err(error) => report.faults.push(format!("{}: {error}", case.name)),
            }
        }
        report.add(table);
        Ok(())
    }
}
