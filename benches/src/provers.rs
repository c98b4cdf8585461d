//! sppark's own MSM and NTT, built by examples/sppark once with its field types and once with ours.
//! Each program checks its answer, and the answers of all builds must agree.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;

use crate::gpu::Gpu;
use crate::report::{Cell, Report, Table};
use crate::toolchain::{Cubin, Toolchain};
use crate::{Plan, Result, Section, expand};

struct Field {
    title: &'static str,
    /// The name of our adapter, and in capitals of sppark's feature.
    name: &'static str,
    /// sppark's own header.
    header: &'static str,
    is_curve: bool,
}

const fn field(
    title: &'static str,
    name: &'static str,
    header: &'static str,
    is_curve: bool,
) -> Field {
    Field {
        title,
        name,
        header,
        is_curve,
    }
}

static FIELDS: [Field; 5] = [
    field("BN254", "bn254", "alt_bn128", true),
    field("BLS12-381", "bls12_381", "bls12-381", true),
    field("Pallas", "pallas", "pasta", true),
    field("BabyBear", "baby_bear", "baby_bear", false),
    field("Goldilocks", "goldilocks", "goldilocks", false),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Types {
    Sppark,
    Ours,
    /// Ours, with point addition as one `fn`.
    Formula,
}

struct Job {
    /// `msm` or `ntt`.
    program: &'static str,
    field: &'static Field,
    /// In the order of [`Types`].
    builds: Vec<PathBuf>,
}

pub struct Provers(Vec<Job>);

/// The objects that a program links: sppark's list of GPUs, and its arithmetic for the host.
fn objects(toolchain: &Toolchain, options: &[&str]) -> Result<Vec<String>> {
    let sources = [
        "sppark/util/all_gpus.cpp",
        "blst/build/assembly.S",
        "semolina/assembly.S",
        "semolina/pasta.c",
    ];
    let object = |path: &&str| toolchain.object(path, options);
    sources.par_iter().map(object).collect()
}

/// The host's multiply-with-carry instructions, if it has them.
fn host_options() -> Vec<&'static str> {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("adx") {
        return vec!["-D__ADX__"];
    }
    vec![]
}

fn build(
    toolchain: &Toolchain,
    program: &str,
    field: &Field,
    types: Types,
    objects: &[String],
) -> Result<PathBuf> {
    let (mut source, mut header) = (String::new(), format!("<ff/{}.hpp>", field.header));
    if types != Types::Sppark {
        let adapter = format!("example/adapter/{}.cuh", field.name);
        source = expand(&fs::read_to_string(toolchain.sources.join(adapter))?)?;
        // The expansion is already in place, so this adds nothing.
        header = "<field.cuh>".into();
    }
    if types == Types::Formula {
        source += "#define POINT_FORMULA\n";
    }
    source += &format!("#define FIELDS {header}\n#include <{program}.cu>\n");
    let (host, objects) = match field.name {
        "pallas" => ("semolina", [&objects[..1], &objects[2..]].concat()),
        _ => ("blst/src", objects[..2].to_vec()),
    };
    let mut options = objects;
    options.extend(["sppark", host, "example", "example/adapter"].map(|x| toolchain.include(x)));
    options.push(format!("-DFEATURE_{}", field.name.to_uppercase()));
    let options = options.iter().map(String::as_str).chain(host_options());
    toolchain.program(&source, &Vec::from_iter(options))
}

/// sppark's `msm` or `ntt` with its own types, for the field that has this name.
pub fn sppark(toolchain: &Toolchain, program: &str, name: &str) -> Result<PathBuf> {
    let field = FIELDS.iter().find(|field| field.name == name);
    let field = field.expect("sppark has the field");
    let objects = objects(toolchain, &host_options())?;
    build(toolchain, program, field, Types::Sppark, &objects)
}

/// The milliseconds and the hash of the answer that a program prints.
pub fn run(program: &Path, log_size: u32, options: &[&str]) -> Result<(f64, String)> {
    let mut command = Command::new(program);
    let output = command.arg(log_size.to_string()).args(options).output()?;
    let text = String::from_utf8_lossy(&output.stdout);
    match text.trim().split_once(" ms, answer ") {
        Some((time, answer)) if output.status.success() => Ok((time.parse()?, answer.into())),
        _ => Err(format!(
            "{}: {}",
            output.status,
            String::from_utf8_lossy(&output.stderr)
        )
        .into()),
    }
}

impl Provers {
    pub fn compile(plan: &Plan) -> Result<Self> {
        let curves = FIELDS.iter().filter(|field| field.is_curve);
        let all = curves
            .map(|field| ("msm", field))
            .chain(FIELDS.iter().map(|field| ("ntt", field)));
        let name = |program, field: &Field| format!("{program}.{}", field.name);
        let wanted: Vec<_> = all
            .filter(|(program, field)| plan.wants(&name(*program, field)))
            .collect();
        if wanted.is_empty() {
            return Ok(Self(vec![]));
        }
        let objects = objects(&plan.toolchain, &host_options())?;
        let job = |(program, field): (&'static str, &'static Field)| {
            let types =
                &[Types::Sppark, Types::Ours, Types::Formula][..2 + usize::from(program == "msm")];
            let builds = types
                .par_iter()
                .map(|&types| build(&plan.toolchain, program, field, types, &objects));
            let builds = plan.or_fault(&name(program, field), builds.collect())?;
            Some(Job {
                program,
                field,
                builds,
            })
        };
        Ok(Self(
            wanted
                .into_par_iter()
                .with_max_len(1)
                .filter_map(job)
                .collect(),
        ))
    }
}

impl Section for Provers {
    fn cubins(&self) -> Vec<(String, &Cubin)> {
        vec![]
    }

    fn measure(&self, _: &Gpu, report: &mut Report) -> Result<()> {
        let columns = [
            "Job",
            "sppark ms",
            "Our type ms",
            "Over sppark",
            "With one fn ms",
            "Fn over sppark",
        ];
        let mut table = Table::new("provers", "sppark's own MSM and NTT", &columns);
        for Job {
            program,
            field,
            builds,
        } in &self.0
        {
            let log_size = if field.is_curve { 22 } else { 24 };
            let name = format!(
                "{} of 2^{log_size}, {}",
                program.to_uppercase(),
                field.title
            );
            let outcomes: Result<Vec<_>> = builds
                .iter()
                .map(|build| run(build, log_size, &[]))
                .collect();
            match outcomes {
                Ok(outcomes) if outcomes.iter().all(|(_, answer)| *answer == outcomes[0].1) => {
                    let theirs = outcomes[0].0;
                    let mut row = vec![name.into(), Cell::Number(theirs, 3)];
                    for (ours, _) in &outcomes[1..] {
                        row.extend([Cell::Number(*ours, 3), Cell::Number(theirs / ours, 3)]);
                    }
                    table.push(row);
                }
                Ok(_) => report.faults.push(format!("{name}: the answers differ")),
                Err(error) => report.faults.push(format!("{name}: {error}")),
            }
        }
        report.add(table);
        Ok(())
    }
}
