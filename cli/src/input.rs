//! Whole files of code or of a tool's output.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The largest file that is read.
const MOST_BYTES: u64 = 1 << 30;

/// All of a file, or of standard input for `-`.
pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ => Box::new(File::open(path)?),
    };
    let mut bytes = Vec::new();
    if source.take(MOST_BYTES + 1).read_to_end(&mut bytes)? as u64 > MOST_BYTES {
        return Err(io::Error::other("it is over the limit of 1 GiB"));
    }
    Ok(bytes)
}

/// UTF-8, or the UTF-16 in which PowerShell saves a tool's output.
pub fn text(bytes: &[u8]) -> io::Result<String> {
    let mut decoded = Vec::new();
    let mut decoder = DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .utf8_passthru(true)
        .build(bytes);
    decoder.read_to_end(&mut decoded)?;
    // NVRTC hands out its PTX with the final zero of a C string.
    Ok(String::from_utf8_lossy(&decoded)
        .trim_end_matches('\0')
        .to_owned())
}
