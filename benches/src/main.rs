//! The GPU benchmark: one binary that checks every answer. It needs a driver and nvcc, and GMP for `jobs`.

mod across;
mod bandwidth;
mod batch;
mod breadth;
mod ceiling;
mod chart;
mod fields;
mod gmp;
mod gpu;
mod jobs;
mod looped;
mod operations;
mod own_kernels;
mod provers;
mod report;
mod rows;
mod tensor;
mod toolchain;
mod types;
mod wide;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;
use std::time::Instant;

use carry_chain_compiler::machine::Machine;
use carry_chain_syntax::Spec;
use clap::{Parser, ValueEnum};
use rayon::prelude::*;

use batch::Compiled;
use gpu::{Gpu, Harness};
use report::Report;
use toolchain::{Cubin, Toolchain};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Times carry-chain on a GPU, and checks every answer against num-bigint
#[derive(Parser)]
enum Command {
    /// Measures, and prints Markdown tables
    Run {
        #[command(flatten)]
        selection: Selection,
        /// Also saves the figures as JSON, which `chart` reads
        #[arg(long, value_name = "FILE")]
        json: Option<PathBuf>,
        /// Also saves the figures as CSV
        #[arg(long, value_name = "FILE")]
        csv: Option<PathBuf>,
    },
    /// Only builds the kernels, which needs no GPU, and lists their cubins
    #[command(mut_arg("cubins", |cubins| cubins.required(true)))]
    Compile {
        #[command(flatten)]
        selection: Selection,
        /// The GPU to build for
        #[arg(long, default_value = "sm_90")]
        arch: String,
    },
    /// Lists each FIELD.OPERATION of `fields` with its spec
    Specs,
    /// Prints the SVG chart of figures saved by `run --json`
    Chart { figures: PathBuf },
}

#[derive(clap::Args)]
struct Selection {
    /// All of them if none is named
    sections: Vec<SectionName>,
    /// Only cases whose name contains TEXT, such as `bn254` or `power.2048`; can be repeated
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Keeps compiled kernels in FOLDER, and reuses those it has
    #[arg(long, value_name = "FOLDER")]
    cubins: Option<PathBuf>,
    /// In `fields`, also times each FIELD.OPERATION.LABEL.cu, which holds an `emit cuda` function
    #[arg(long, value_name = "FOLDER")]
    candidates: Option<PathBuf>,
    /// In `breadth` and `own-kernels`, also times another library's BITS.LANES.cubin, which has a kernel named after each
    /// operation, with our parameters and blocks of 128 threads. In `msm`, also times msm.FIELD, a program
    /// with the arguments and the output of examples/sppark/msm.cu
    #[arg(long, value_name = "FOLDER")]
    peers: Option<PathBuf>,
    /// In `breadth`, times every schedule beside its estimate, and not only the one that is chosen
    #[arg(long)]
    all_schedules: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum SectionName {
    /// The rate of the multiplier
    Ceiling,
    /// Sums and differences against a device copy
    Bandwidth,
    /// Field and curve arithmetic against sppark
    Fields,
    /// Small fields, extensions and hashes against sppark and plain C++
    Operations,
    /// The operators of declared types, on the GPU and on the host
    Types,
    /// sppark's own MSM and NTT, with its types and with ours
    Provers,
    /// Sums, scans, keys, shared inverses and a sumcheck, against the GPU's limits and CUB
    Across,
    /// The MSM of examples/msm, against sppark
    Msm,
    /// The NTT of examples/ntt, against sppark
    Ntt,
    /// Wide products, powers and inverses
    Wide,
    /// Every operation at many widths, in small and large batches
    Breadth,
    /// Powers and an ECM ladder in CUDA kernels that are written with a type, at each count of lanes
    OwnKernels,
    /// One modulus, with and without the tensor cores
    Tensor,
    /// Whole jobs with their transfers, against GMP
    Jobs,
}

/// A part of the benchmark, compiled and with its answers worked out.
trait Section: Send {
    /// Its main kernels by name.
    fn cubins(&self) -> Vec<(String, &Cubin)>;

    fn measure(&self, gpu: &Gpu, report: &mut Report) -> Result<()>;
}

/// What a section needs while it compiles.
struct Plan {
    toolchain: Toolchain,
    only: Vec<String>,
    candidates: Option<PathBuf>,
    peers: Option<PathBuf>,
    all_schedules: bool,
    faults: Mutex<Vec<String>>,
}

impl Plan {
    /// The GPU as a launcher sees it.
    fn machine(&self) -> Result<Machine> {
        Ok(Machine {
            tensor_cores: carry_chain_runtime::allows_tensor_cores(),
            ..self.toolchain.machine()?
        })
    }

    fn wants(&self, case: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|text| case.contains(text))
    }

    /// The kernels called `entry` among the files `BITS.LANES.cubin` in the folder of `--peers`.
    fn peers_for(&self, entry: &str, bits: usize) -> Result<Vec<Compiled>> {
        let Some(folder) = &self.peers else {
            return Ok(Vec::new());
        };
        let section = format!(".text.{entry}\0");
        let mut peers = Vec::new();
        for lanes in [1, 2, 4, 8, 16, 32] {
            let path = folder.join(format!("{bits}.{lanes}.cubin"));
            if !path.exists() {
                continue;
            }
            let image = fs::read(&path).map_err(at(&path))?;
            if image
                .windows(section.len())
                .any(|name| name == section.as_bytes())
            {
                let entry = entry.to_owned();
                peers.push(Compiled::of_cuda(Cubin { image, entry, path }, lanes));
            }
        }
        Ok(peers)
    }

    /// Notes a failure and goes on, so that one bad case does not cost the figures of the rest.
    fn or_fault<T>(&self, case: &str, outcome: Result<T>) -> Option<T> {
        let mut faults = self.faults.lock().expect("no holder panics");
        let note = |error| faults.push(format!("{case}: {error}"));
        outcome.map_err(note).ok()
    }
}

struct Built {
    harness: Harness,
    sections: Vec<Box<dyn Section>>,
    faults: Vec<String>,
    /// Holds the programs that sections run, unless `--cubins` does.
    _scratch: tempfile::TempDir,
}

impl Selection {
    /// Does all the host's work, on all cores, before anything is timed.
    fn build(self, arch: &str) -> Result<Built> {
        let scratch = tempfile::tempdir()?;
        let plan = &Plan {
            toolchain: Toolchain::new(arch, self.cubins.as_deref().unwrap_or(scratch.path()))?,
            only: self.only,
            candidates: self.candidates,
            peers: self.peers,
            all_schedules: self.all_schedules,
            faults: Mutex::default(),
        };
        let section = |name: &SectionName| -> Result<Box<dyn Section>> {
            Ok(match name {
                SectionName::Ceiling => Box::new(ceiling::Ceiling::compile(plan)?),
                SectionName::Bandwidth => Box::new(bandwidth::Bandwidth::compile(plan)),
                SectionName::Fields => Box::new(fields::Fields::compile(plan)?),
                SectionName::Operations => Box::new(operations::Operations::compile(plan)),
                SectionName::Types => Box::new(types::Types::compile(plan)),
                SectionName::Provers => Box::new(provers::Provers::compile(plan)?),
                SectionName::Across => Box::new(across::Rows::compile(plan)?),
                SectionName::Msm => Box::new(across::Msms::compile(plan)),
                SectionName::Ntt => Box::new(across::Ntts::compile(plan)),
                SectionName::Wide => Box::new(wide::Wide::compile(plan)?),
                SectionName::Breadth => Box::new(breadth::Breadth::compile(plan)?),
                SectionName::OwnKernels => Box::new(own_kernels::OwnKernels::compile(plan)),
                SectionName::Tensor => Box::new(tensor::Tensor::compile(plan)),
                SectionName::Jobs => Box::new(jobs::Jobs::prepare(plan)?),
            })
        };
        let names = match &self.sections[..] {
            [] => SectionName::value_variants(),
            names => names,
        };
        let (harness, sections) = rayon::join(
            || Harness::compile(&plan.toolchain),
            || names.par_iter().map(section).collect::<Result<_>>(),
        );
        Ok(Built {
            harness: harness?,
            sections: sections?,
            faults: plan.faults.lock().expect("no holder panics").clone(),
            _scratch: scratch,
        })
    }
}

fn parse(text: &str) -> Result<Spec> {
    let render = |errors: Vec<_>| carry_chain_syntax::render(&errors, text, "spec").into();
    carry_chain_syntax::parse(text).map_err(render)
}

/// `source`, with its `carry_chain!` statements expanded.
fn expand(source: &str) -> Result<String> {
    Ok(carry_chain_compiler::cuda::expand(source, "source")?)
}

fn run(selection: Selection) -> Result<Report> {
    let (start, context) = (Instant::now(), gpu::open()?);
    let (major, minor) = context.compute_capability()?;
    let built = selection.build(&format!("sm_{major}{minor}"))?;
    eprintln!("compiled after {:.1?}", start.elapsed());
    let gpu = Gpu::new(&context, &built.harness)?;
    println!("## {}\n", context.name()?);
    let mut report = Report::new(context.name()?);
    report.faults = built.faults;
    for section in built.sections {
        if let Err(error) = section.measure(&gpu, &mut report) {
            report.faults.push(error.to_string());
        }
    }
    eprintln!("finished after {:.1?}", start.elapsed());
    Ok(report)
}

fn at(path: &Path) -> impl Fn(std::io::Error) -> String {
    move |error| format!("{}: {error}", path.display())
}

/// Gives the faults that it found.
fn execute(command: Command) -> Result<Vec<String>> {
    match command {
        Command::Run {
            selection,
            json,
            csv,
        } => {
            let report = run(selection)?;
            if let Some(path) = json {
                fs::write(&path, format!("{:#}\n", report.json())).map_err(at(&path))?;
            }
            if let Some(path) = csv {
                fs::write(&path, report.csv()?).map_err(at(&path))?;
            }
            return Ok(report.faults);
        }
        Command::Compile { selection, arch } => {
            let built = selection.build(&arch)?;
            for (name, cubin) in built.sections.iter().flat_map(|section| section.cubins()) {
                println!("{}\t{name}", cubin.path.display());
            }
            return Ok(built.faults);
        }
        Command::Specs => {
            for workload in fields::Workload::all() {
                println!("{}\t{}", workload.name(), workload.spec());
            }
        }
        Command::Chart { figures } => {
            let text = fs::read(&figures).map_err(at(&figures))?;
            print!("{}", chart::draw(&serde_json::from_slice(&text)?)?);
        }
    }
    Ok(vec![])
}

fn main() -> ExitCode {
    match execute(Command::parse()) {
        Ok(faults) if faults.is_empty() => ExitCode::SUCCESS,
        Ok(faults) => {
            faults.iter().for_each(|fault| eprintln!("fault: {fault}"));
            ExitCode::FAILURE
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
