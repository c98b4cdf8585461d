//! `carry-chain expand`: CUDA C++ with its `carry_chain!< >` statements written out.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use crate::Failure;

/// Print CUDA C++ source with each `carry_chain!< >` expanded
#[derive(clap::Args)]
pub struct Arguments {
    /// CUDA C++ source in UTF-8, or `-` for standard input
    file: PathBuf,
}

/// Runs the subcommand.
pub fn run(Arguments { file }: Arguments) -> Result<ExitCode, Failure> {
    let (source, path) = if file.as_os_str() == "-" {
        (io::read_to_string(io::stdin()), PathBuf::from("<stdin>"))
    } else {
        (std::fs::read_to_string(&file), file)
    };
    let source = source.map_err(|cause| Failure::file(&path, cause))?;
    let expanded = carry_chain_compiler::cuda::expand(&source, &path.to_string_lossy())
        .map_err(|errors| Failure::rendered(errors.to_string()))?;
    let mut stdout = io::stdout().lock();
    stdout.write_all(expanded.as_bytes())?;
    stdout.flush()?;
    Ok(ExitCode::SUCCESS)
}
