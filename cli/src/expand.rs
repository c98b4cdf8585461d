//! `carry-chain expand`: CUDA C++ with its `carry_chain!< >` statements written out.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use crate::Failure;

/// Print CUDA C++ source with each `carry_chain!< >` expanded
#[derive(clap::Args)]
pub struct Arguments {
    /// CUDA C++ source, or `-` for standard input
    file: PathBuf,
}

/// Runs the subcommand.
pub fn run(Arguments { file }: Arguments) -> Result<ExitCode, Failure> {
    let (bytes, path) = if file.as_os_str() == "-" {
        let mut bytes = Vec::new();
        let read = io::stdin().read_to_end(&mut bytes);
        (read.map(|_| bytes), PathBuf::from("<stdin>"))
    } else {
        (std::fs::read(&file), file)
    };
    let bytes = bytes.map_err(|cause| Failure::file(&path, cause))?;
    if bytes.contains(&0) {
        let cause = "it has a zero byte, as UTF-16 does: save it as UTF-8";
        return Err(Failure::file(&path, io::Error::other(cause)));
    }
    let expanded =
        carry_chain_compiler::cuda::expand_and_warn(&escape(&bytes), &path.to_string_lossy())
            .map_err(|errors| Failure::rendered(errors.to_string()))?;
    if let Some(warnings) = expanded.warnings {
        eprintln!("{warnings}");
    }
    let mut stdout = io::stdout().lock();
    stdout.write_all(&unescape(&expanded.text))?;
    stdout.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// The first of 256 private characters that stand for bytes.
const ESCAPES: u32 = 0x10_ff00;

/// `bytes` as text from which [`unescape`] gives them back, whatever their encoding.
fn escape(bytes: &[u8]) -> String {
    let escaped = |byte: u8| char::from_u32(ESCAPES + u32::from(byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            match u32::from(c) {
                ..ESCAPES => text.push(c),
                _ => text.extend(c.to_string().bytes().flat_map(escaped)),
            }
        }
        text.extend(chunk.invalid().iter().copied().flat_map(escaped));
    }
    text
}

fn unescape(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for c in text.chars() {
        match u32::from(c).checked_sub(ESCAPES) {
            Some(byte) => bytes.push(byte as u8),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}
