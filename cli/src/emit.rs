//! `carry-chain emit`: prints code, or builds machine code.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use carry_chain::__private::library::SOURCES;
use carry_chain_compiler as compiler;
use carry_chain_compiler::machine::{Arch, Machine};
use carry_chain_runtime::{Error, Kernel, allows_tensor_cores, binary};
use carry_chain_syntax::{Parsed, parse_any};

use crate::output::save;
use crate::{Failure, spec};

/// The targets from Maxwell on, with room for those to come.
const TARGETS: std::ops::Range<u32> = 50..1000;

/// Print code for a spec, or build machine code ahead of time
#[derive(clap::Args)]
pub struct Arguments {
    /// What to write
    #[arg(value_enum)]
    form: Form,
    /// The formula, as in 'a - b over 8 limbs', or a type, as in 'struct U256 over 8 limbs', or @FILE
    #[arg(allow_hyphen_values = true)]
    spec: spec::Source,
    /// The name of the function or kernel
    #[arg(long, default_value = "carry_chain", value_parser = identifier)]
    name: String,
    /// The target, as in sm_90; for cubin and fatbin, a list [default for ptx: the oldest possible]
    #[arg(long, value_delimiter = ',', value_parser = target)]
    arch: Vec<Arch>,
    /// For ptx: the module that a launcher would run on the GPU of --arch [default: sm_90]
    #[arg(long)]
    launcher: bool,
    /// With --launcher, or for ir: this operand is one value for all rows
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    shared: Vec<String>,
    /// With --launcher, or for ir: the module for a batch of this many rows [default: a large one]
    #[arg(long, value_name = "ROWS", value_parser = rows)]
    plan_for: Option<usize>,
    /// Write to this file; several cubins become FILE.sm_90.cubin and so on
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Form {
    /// A Rust function: `asm!` on nvptx64, and plain `no_std` code elsewhere
    Rust,
    /// A CUDA C++ function for device and host: results first, then operands
    Cuda,
    /// A kernel with one number a thread: result pointers, operand pointers, a u64 count
    Ptx,
    /// The compiler's own form of the kernel of `ptx --launcher`, for reading
    Ir,
    /// The kernel of `ptx` as machine code, one file for each target (needs ptxas)
    Cubin,
    /// The same, with all targets in one file (needs ptxas and fatbinary)
    Fatbin,
}

/// Runs the subcommand.
pub fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    let Arguments {
        form,
        spec: text,
        name,
        arch,
        launcher,
        shared,
        plan_for,
        output,
    } = &arguments;
    let is_launched = *launcher || *form == Form::Ir;
    if !is_launched && (!shared.is_empty() || plan_for.is_some()) {
        return Err(Failure::input("--shared and --plan-for need --launcher"));
    }
    let spec = match parse_any(text).map_err(|errors| spec::draw(&errors, text))? {
        Parsed::Formula(spec) => spec,
        Parsed::Type(declaration) => {
            let code = match form {
                Form::Rust => compiler::rust::declaration(&declaration, SOURCES),
                Form::Cuda => compiler::cuda::declaration(&declaration),
                _ => {
                    return Err(Failure::input(
                        "a type is no kernel: emit it as `rust` or `cuda`",
                    ));
                }
            };
            let code = code.map_err(|error| spec::draw(&[error], text))?;
            spec::warn(compiler::warning::of_type(&declaration), text);
            return write(&code, output);
        }
    };
    let code = match form {
        _ if *launcher && !matches!(form, Form::Ptx | Form::Ir) => {
            return Err(Failure::input("--launcher is only for `emit ptx`"));
        }
        Form::Cubin | Form::Fatbin => return build(&arguments),
        Form::Rust => compiler::rust::function(&spec, name, SOURCES),
        Form::Cuda => compiler::cuda::function(&spec, name),
        Form::Ptx | Form::Ir if arch.len() > 1 => {
            return Err(Failure::input(
                "PTX has one target, and runs on later ones too: give --arch the oldest",
            ));
        }
        Form::Ir => return write(&launched(&arguments, Kernel::launcher_ir)?, output),
        Form::Ptx if *launcher => {
            return write(&launched(&arguments, Kernel::launcher_ptx)?, output);
        }
        Form::Ptx => {
            let arch = arch.first().copied().unwrap_or(Arch::OLDEST);
            let arch = Arch::new(arch.number, arch.suffix)?;
            compiler::kernel::plain(&spec, name, Some(arch)).map(|kernel| kernel.ptx)
        }
    };
    let code = code.map_err(|error| spec::draw(&[error], text))?;
    if matches!(form, Form::Rust | Form::Cuda) {
        spec::warn(compiler::warning::of_formula(&spec), text);
    }
    write(&code, output)
}

/// What `print` makes of the kernel that a launcher would run.
fn launched(
    arguments: &Arguments,
    print: impl Fn(&Kernel, &[&str], Machine, Option<usize>) -> Result<String, Error>,
) -> Result<String, Error> {
    let arch = arguments.arch.first().map_or(90, |arch| arch.number);
    let machine = Machine {
        tensor_cores: allows_tensor_cores(),
        ..Machine::new(arch)
    };
    let shared = Vec::from_iter(arguments.shared.iter().map(String::as_str));
    let kernel = Kernel::named(&arguments.spec, &arguments.name)?;
    print(&kernel, &shared, machine, arguments.plan_for)
}

fn write(code: &str, output: &Option<PathBuf>) -> Result<ExitCode, Failure> {
    match output {
        Some(path) => save(path, code.as_bytes())?,
        None => io::stdout()
            .write_all(code.as_bytes())
            .and_then(|()| io::stdout().flush())?,
    }
    Ok(ExitCode::SUCCESS)
}

fn build(arguments: &Arguments) -> Result<ExitCode, Failure> {
    let (Some(output), [_, ..]) = (&arguments.output, &arguments.arch[..]) else {
        return Err(Failure::input(
            "machine code needs targets and a file, as in --arch sm_80,sm_90 --output FILE",
        ));
    };
    let ptx = Kernel::named(&arguments.spec, &arguments.name)?.plain_ptx_for_binary()?;
    let targets: Vec<_> = arguments.arch.iter().map(Arch::to_string).collect();
    let targets: Vec<_> = targets.iter().map(String::as_str).collect();
    // Everything is built before anything is written.
    let files = match targets[..] {
        _ if arguments.form == Form::Fatbin => {
            vec![(output.clone(), binary::fatbin(&ptx, &targets)?)]
        }
        [target] => vec![(output.clone(), binary::cubin(&ptx, target)?)],
        _ => {
            let file = |target: &&str| {
                Ok((
                    output.with_extension(format!("{target}.cubin")),
                    binary::cubin(&ptx, target)?,
                ))
            };
            targets.iter().map(file).collect::<Result<_, Failure>>()?
        }
    };
    files
        .iter()
        .try_for_each(|(path, bytes)| save(path, bytes))?;
    Ok(ExitCode::SUCCESS)
}

fn identifier(name: &str) -> Result<String, &'static str> {
    let is_identifier = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        && name.starts_with(|c: char| !c.is_ascii_digit())
        && name != "_";
    is_identifier
        .then(|| name.to_owned())
        .ok_or("use ASCII letters, digits and `_`, and do not start with a digit")
}

/// Reads a count of rows, such as `4096` or `1_000_000`.
pub fn rows(text: &str) -> Result<usize, &'static str> {
    let count = text.trim().replace('_', "").parse().ok();
    count
        .filter(|&count| count > 0)
        .ok_or("write a count of rows from 1 on, as in 4096")
}

/// Reads a target such as `sm_90` or `sm_90a`. It may be one that only a newer ptxas knows.
pub fn target(name: &str) -> Result<Arch, &'static str> {
    let name = name.trim();
    let suffix = name.chars().last().filter(|last| matches!(last, 'a' | 'f'));
    let digits = name[..name.len() - usize::from(suffix.is_some())].strip_prefix("sm_");
    let number = digits
        .and_then(|digits| digits.parse().ok())
        .filter(|number| TARGETS.contains(number));
    number
        .map(|number| Arch { number, suffix })
        .ok_or("write a target from sm_50 on, as in sm_90")
}
