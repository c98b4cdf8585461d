//! Cuts a file into blocks of whole rows, so that several threads can parse it.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::{memchr, memchr_iter, memrchr};

use super::records::Records;

/// The longest row, and how far into the file the header may end.
const LONGEST_ROW: usize = 4 << 20;
/// A block has about this much text, unless it is one longer row.
const BLOCK_BYTES: usize = 256 << 10;

/// Some whole rows.
pub struct Block {
    pub text: Vec<u8>,
    pub first_line: u64,
}

/// What is left of a file. Every line is made to end with one `\n`.
pub struct Text {
    file: Box<dyn Read + Send>,
    has_ended: bool,
    /// What has been read, but whose line ends are still as they were.
    raw: Vec<u8>,
    ready: Vec<u8>,
    /// The bytes of `ready` that are in blocks already.
    taken: usize,
    /// The number of the line after those.
    line: u64,
}

impl Text {
    pub fn new(file: Box<dyn Read + Send>) -> Self {
        let decoded = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(file);
        Self {
            file: Box::new(decoded),
            has_ended: false,
            raw: Vec::new(),
            ready: Vec::new(),
            taken: 0,
            line: 1,
        }
    }

    /// As much as may hold the header.
    pub fn start(&mut self) -> Result<&[u8], String> {
        self.peek(LONGEST_ROW)
    }

    /// Takes so many bytes of what has been seen.
    pub fn take(&mut self, length: usize) -> Block {
        let text = self.ready[self.taken..][..length].to_vec();
        let first_line = self.line;
        self.taken += length;
        self.line += memchr_iter(b'\n', &text).count() as u64;
        Block { text, first_line }
    }

    /// At least one row and at most `most_rows`, unless the file has ended.
    pub fn next_block(&mut self, separator: u8, most_rows: usize) -> Result<Option<Block>, String> {
        let mut seen = 0;
        for (length, most_rows) in [(BLOCK_BYTES, most_rows), (LONGEST_ROW, 1)] {
            let text = self.peek(length)?;
            seen = text.len();
            match whole_rows(text, separator, most_rows) {
                0 => {}
                end => return Ok(Some(self.take(end))),
            }
        }
        match seen {
            0 => Ok(None),
            LONGEST_ROW => Err(format!(
                "row {} is longer than {} MiB: is a quote left open?",
                self.line,
                LONGEST_ROW >> 20
            )),
            _ => Err(format!(
                "row {} opens a quote that is never closed",
                self.line
            )),
        }
    }

    /// The next `length` bytes, or all that are left.
    fn peek(&mut self, length: usize) -> Result<&[u8], String> {
        while self.ready.len() - self.taken < length && !self.has_ended {
            self.ready.drain(..self.taken);
            self.taken = 0;
            let mut more = (&mut self.file).take(BLOCK_BYTES as u64);
            let count = more.read_to_end(&mut self.raw);
            self.has_ended = count.map_err(|cause| cause.to_string())? < BLOCK_BYTES;
            self.mend_line_ends();
        }
        let rest = &self.ready[self.taken..];
        Ok(&rest[..length.min(rest.len())])
    }

    /// Moves `raw` to `ready`. A line ends with LF, CR LF or CR, or with the CR CR LF that Python
    /// writes on Windows.
    fn mend_line_ends(&mut self) {
        // What a CR means depends on the two bytes after it.
        let last_two = self.raw.iter().rev().take(2);
        let held = last_two.take_while(|&&byte| byte == b'\r' && !self.has_ended);
        let end = self.raw.len() - held.count();
        let mut rest = &self.raw[..end];
        while let Some(at) = memchr(b'\r', rest) {
            self.ready.extend_from_slice(&rest[..at]);
            rest = &rest[at + 1..];
            if !rest.starts_with(b"\n") && !rest.starts_with(b"\r\n") {
                self.ready.push(b'\n');
            }
        }
        self.ready.extend_from_slice(rest);
        self.raw.drain(..end);
        if self.has_ended && self.ready.last().is_some_and(|&last| last != b'\n') {
            self.ready.push(b'\n');
        }
    }
}

/// The length of the whole rows that `text` starts with, or of the first `most_rows` of them.
fn whole_rows(text: &[u8], separator: u8, most_rows: usize) -> usize {
    let last_break = memchr_iter(b'\n', text).nth(most_rows - 1);
    let end = last_break
        .or_else(|| memrchr(b'\n', text))
        .map_or(0, |at| at + 1);
    if memchr(b'"', &text[..end]).is_none() {
        return end;
    }
    // A line may end inside quotes.
    let mut records = Records::new(text, separator, 1);
    while records.position() < end && records.advance() {}
    records.position()
}
