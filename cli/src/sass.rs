//! `carry-chain sass`: explains machine code.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use carry_chain_compiler::kernel;
use carry_chain_compiler::machine::Arch;

use crate::toolkit::Toolkit;
use crate::{Failure, emit, spec};

/// Explain machine code, from a spec, a cubin or a text listing
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("input").required(true))]
pub struct Arguments {
    /// The formula, as in 'a - b over 8 limbs', or @FILE (needs ptxas and nvdisasm)
    #[arg(group = "input", allow_hyphen_values = true)]
    spec: Option<spec::Source>,
    /// A cubin, a fat binary, or a listing from cuobjdump or nvdisasm; `-` is standard input
    #[arg(long, group = "input", value_name = "FILE")]
    file: Option<PathBuf>,
    /// The target that a spec is assembled for
    #[arg(long, default_value = "sm_90", value_parser = emit::target, conflicts_with = "file")]
    arch: Arch,
}

/// Runs the subcommand.
pub fn run(arguments: Arguments) -> Result<ExitCode, Failure> {
    let functions = match (&arguments.spec, &arguments.file) {
        (_, Some(path)) => {
            let listings = Toolkit::new(None)?.listings(path);
            let listings = listings.map_err(|cause| Failure::file(path, cause))?;
            carry_chain_sass::read(&listings.concat())
                .map_err(|cause| Failure::file(path, cause))?
        }
        (text, None) => {
            let text = text.as_ref().expect("clap asks for a spec or a file");
            let arch = Arch::new(arguments.arch.number, arguments.arch.suffix)?;
            let kernel = kernel::plain(&spec::parse(text)?, "carry_chain", Some(arch))
                .map_err(|error| spec::draw(&[error], text))?;
            let listing = Toolkit::new(None)?.assemble(&kernel.ptx, &arch.to_string(), false)?;
            carry_chain_sass::read(&listing)?
        }
    };
    let mut stdout = BufWriter::new(io::stdout().lock());
    for (index, function) in functions.iter().enumerate() {
        write!(stdout, "{}{function}", if index == 0 { "" } else { "\n" })?;
    }
    stdout.flush()?;
    Ok(ExitCode::SUCCESS)
}
