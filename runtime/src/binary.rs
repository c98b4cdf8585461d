//! Machine code built ahead of time, which loads with no JIT.
//!
//! ptxas and fatbinary are looked for in `PATH`, `CUDA_HOME`, `CUDA_PATH` and `/usr/local/cuda`.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{Error, tools};

const CUBIN_MAGIC: &[u8] = b"\x7fELF";
const FATBIN_MAGIC: &[u8] = &0xba55_ed50_u32.to_le_bytes();

/// Assembles `ptx` for one target, such as `sm_90`.
pub fn cubin(ptx: &str, target: &str) -> Result<Vec<u8>, Error> {
    cubin_at_level(ptx, target, 3)
}

/// Assembles `ptx` for each target, into one file from which the driver picks. It holds no PTX.
pub fn fatbin(ptx: &str, targets: &[&str]) -> Result<Vec<u8>, Error> {
    if targets.is_empty() {
        return Err(Error::Argument(
            "a fat binary needs at least one target, such as sm_90".into(),
        ));
    }
    let mut arguments = ["--64", "--compress=false", "--create=output"]
        .map(String::from)
        .to_vec();
    let mut files = Vec::new();
    for (index, &target) in targets.iter().enumerate() {
        if !targets[..index].contains(&target) {
            files.push((target, cubin(ptx, target)?));
            arguments.push(format!(
                "--image3=kind=elf,sm={},file={target}",
                &target["sm_".len()..]
            ));
        }
    }
    run_tool("fatbinary", &arguments, &files)
}

pub(crate) fn cubin_at_level(ptx: &str, target: &str, level: u32) -> Result<Vec<u8>, Error> {
    check_target(target)?;
    let arguments = [
        format!("-arch={target}"),
        format!("-O{level}"),
        "module.ptx".into(),
        "-o=output".into(),
    ];
    run_tool("ptxas", &arguments, &[("module.ptx", ptx.into())])
}

/// A target goes into file names and command lines.
pub(crate) fn check_target(target: &str) -> Result<(), Error> {
    let number = target
        .strip_prefix("sm_")
        .map(|rest| rest.strip_suffix(['a', 'f']).unwrap_or(rest));
    match number {
        Some(digits)
            if (2..=3).contains(&digits.len())
                && digits.bytes().all(|byte| byte.is_ascii_digit()) =>
        {
            Ok(())
        }
        _ => Err(Error::Argument(format!(
            "`{target}` is not a target: write it as in sm_90"
        ))),
    }
}

/// Runs a tool among `files` in a temporary folder, and gives the file `output` that it writes.
fn run_tool(name: &str, arguments: &[String], files: &[(&str, Vec<u8>)]) -> Result<Vec<u8>, Error> {
    let tool = tools::find(name).ok_or_else(|| {
        Error::Tool(format!(
            "{name} is not in {}: install the CUDA toolkit, or set CUDA_HOME",
            tools::SEARCHED
        ))
    })?;
    let run = |folder: &Path| {
        for (name, contents) in files {
            fs::write(folder.join(name), contents)?;
        }
        let done = Command::new(std::path::absolute(&tool)?)
            .args(arguments)
            .current_dir(folder)
            .output()?;
        if !done.status.success() {
            let said = String::from_utf8_lossy(&done.stderr);
            return Err(std::io::Error::other(format!(
                "{}\n{}",
                done.status,
                said.trim_end()
            )));
        }
        fs::read(folder.join("output"))
    };
    let output = tempfile::tempdir().and_then(|folder| run(folder.path()));
    output.map_err(|cause| Error::Tool(format!("{} failed: {cause}", tool.display())))
}

/// Whether these bytes begin like a cubin or a fat binary.
#[doc(hidden)]
pub fn is_machine_code(bytes: &[u8]) -> bool {
    bytes.starts_with(CUBIN_MAGIC) || bytes.starts_with(FATBIN_MAGIC)
}

/// Catches the wrong file and one cut short, since the driver is given no length.
pub(crate) fn check_whole(image: &[u8]) -> Result<(), Error> {
    if !is_machine_code(image) {
        return Err(Error::Load(
            "this is neither a cubin nor a fat binary".into(),
        ));
    }
    let field = |at: usize, size: usize| {
        Some(
            image
                .get(at..at + size)?
                .iter()
                .rev()
                .fold(0, |value, &byte| value << 8 | u128::from(byte)),
        )
    };
    let stated_size = || {
        if image.starts_with(FATBIN_MAGIC) {
            return Some(field(6, 2)? + field(8, 8)?);
        }
        // The tables of segments and of sections, each an offset, an entry's size and a count.
        let table_end =
            |offset, size| Some(field(offset, 8)? + field(size, 2)? * field(size + 2, 2)?);
        Some(table_end(0x20, 0x36)?.max(table_end(0x28, 0x3a)?))
    };
    match stated_size() {
        Some(size) if size <= image.len() as u128 => Ok(()),
        _ => Err(Error::Load(
            "this machine code is cut short: build or copy it again".into(),
        )),
    }
}
