//! `carry-chain sass`: explains machine code.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use carry_chain_compiler::kernel;
use carry_chain_compiler::machine::Arch;
use carry_chain_runtime::{binary, tools};

use crate::{Failure, emit, input, spec};

/// Where an ELF file says what it runs on, and what a cubin says there.
const ELF_MACHINE: (usize, u8) = (18, 190);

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
            let listing = listing_of(path).map_err(|cause| Failure::file(path, cause))?;
            carry_chain_sass::read(&listing).map_err(|cause| Failure::file(path, cause))?
        }
        (text, None) => {
            let text = text.as_ref().expect("clap asks for a spec or a file");
            let arch = Arch::new(arguments.arch.number, arguments.arch.suffix)?;
            let kernel = kernel::plain(&spec::parse(text)?, "carry_chain", Some(arch))
                .map_err(|error| spec::draw(&[error], text))?;
            let cubin = binary::cubin(&kernel.ptx, &arch.to_string())?;
            carry_chain_sass::read(&disassemble(&cubin)?)?
        }
    };
    let mut stdout = BufWriter::new(io::stdout().lock());
    for (index, function) in functions.iter().enumerate() {
        write!(stdout, "{}{function}", if index == 0 { "" } else { "\n" })?;
    }
    stdout.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn listing_of(path: &Path) -> io::Result<String> {
    let bytes = input::read(path)?;
    if binary::is_machine_code(&bytes) {
        return disassemble(&bytes);
    }
    input::text(&bytes)
}

/// nvdisasm states a cubin's registers. Only cuobjdump finds the cubins inside another file.
fn disassemble(image: &[u8]) -> io::Result<String> {
    let is_cubin =
        image.starts_with(b"\x7fELF") && image.get(ELF_MACHINE.0) == Some(&ELF_MACHINE.1);
    let find = |name| {
        let advice = "install the CUDA toolkit, or set CUDA_HOME";
        let missing =
            || io::Error::other(format!("{name} is not in {}: {advice}", tools::SEARCHED));
        std::path::absolute(tools::find(name).ok_or_else(missing)?)
    };
    let nvdisasm = find("nvdisasm")?;
    let mut command = Command::new(if is_cubin {
        nvdisasm.clone()
    } else {
        find("cuobjdump")?
    });
    if !is_cubin {
        command
            .arg("-sass")
            .env("NVDISASM_PATH", nvdisasm.parent().unwrap_or(&nvdisasm));
    }
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("input"), image)?;
    let output = command.arg("input").current_dir(folder.path()).output()?;
    if !output.status.success() {
        let (tool, said) = (
            Path::new(command.get_program()).display(),
            String::from_utf8_lossy(&output.stderr),
        );
        return Err(io::Error::other(format!("{tool} failed: {}", said.trim())));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
