//! Reads a table as people save it, one row at a time.
//!
//! The header is the first row that names every wanted column, under whichever separator makes it
//! do so. Whatever is above it is a title.

use std::io::{self, BufRead, BufReader, Chain, Cursor, Read, Take};

use csv::ByteRecord;
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::value::{quote, unquote};

const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];
/// The longest row, and how far into the file the header may end.
const LONGEST_ROW: u64 = 4 << 20;
/// The header is on this line at the latest.
const LAST_HEADER_ROW: u64 = 1000;

/// A table whose header has been read. Errors are messages without the file's name.
pub struct Table {
    rows: Rows<Chain<Cursor<Vec<u8>>, Lines>>,
    header: Vec<String>,
    /// The position of each wanted column.
    positions: Vec<usize>,
}

impl Table {
    /// Finds the header that has the columns `wanted`. No other column may stand for one of `given`.
    pub fn open(
        file: impl Read + 'static,
        wanted: &[&str],
        given: &[&str],
    ) -> Result<Self, String> {
        let text = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(file);
        let mut lines = Lines {
            text: BufReader::new(Box::new(text)),
            last: b'\n',
        };
        let mut start = Vec::new();
        (&mut lines)
            .take(LONGEST_ROW)
            .read_to_end(&mut start)
            .map_err(|cause| cause.to_string())?;

        let operands = [wanted, given].concat();
        let found = SEPARATORS.map(|separator| Header::find(&start, separator, wanted, &operands));
        let best = found.into_iter().flatten().min_by_key(Header::rank);
        let header = best.ok_or_else(|| {
            format!(
                "no header in the first {LAST_HEADER_ROW} rows names the operands: start with a row such as `{}`",
                wanted.join(",")
            )
        })?;
        let positions = header.check(wanted, given)?;

        let mut rows = Rows::new(Cursor::new(start).chain(lines), header.separator);
        while rows.advance()? && rows.number < header.row {}
        Ok(Self {
            rows,
            header: header.cells,
            positions,
        })
    }

    /// Moves to the next row that is not blank, and gives its number in the file, counted from 1.
    pub fn next_row(&mut self) -> Result<Option<u64>, String> {
        if !self.rows.advance()? {
            return Ok(None);
        }
        let row = self.rows.number;
        // The cells may have shifted, as they do when `1,000` is not quoted.
        if let Some(extra) = self
            .rows
            .record
            .iter()
            .skip(self.header.len())
            .find(|cell| !is_blank(cell))
        {
            let extra = quote(&String::from_utf8_lossy(extra));
            return Err(format!(
                "row {row} has more cells than the header: {extra} is in no column; is a separator inside a value?"
            ));
        }
        Ok(Some(row))
    }

    /// This row's cell in the wanted column `index`; empty if the row is short.
    pub fn cell(&self, index: usize) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(
            self.rows
                .record
                .get(self.positions[index])
                .unwrap_or_default(),
        )
    }
}

/// A row that names some operands.
struct Header {
    separator: u8,
    row: u64,
    cells: Vec<String>,
    /// The count of wanted columns that it lacks.
    missing: usize,
}

impl Header {
    fn find(start: &[u8], separator: u8, wanted: &[&str], operands: &[&str]) -> Option<Self> {
        let (mut rows, mut best) = (Rows::new(start, separator), None::<Self>);
        while best.as_ref().is_none_or(|best| best.missing > 0)
            && rows.advance() == Ok(true)
            && rows.number <= LAST_HEADER_ROW
        {
            let cell = |cell| unquote(&String::from_utf8_lossy(cell)).to_owned();
            let mut header = Self {
                separator,
                row: rows.number,
                cells: rows.record.iter().map(cell).collect(),
                missing: 0,
            };
            header.missing = wanted
                .iter()
                .filter(|name| header.columns(name, operands).is_empty())
                .count();
            if header.missing < best.as_ref().map_or(wanted.len(), |best| best.missing) {
                best = Some(header);
            }
        }
        best
    }

    fn rank(&self) -> (usize, u64) {
        (self.missing, self.row)
    }

    /// The columns that could be `name`: those spelled exactly so, or else those in another case.
    fn columns(&self, name: &str, operands: &[&str]) -> Vec<usize> {
        let matching = |is_match: &dyn Fn(&str) -> bool| {
            (0..self.cells.len())
                .filter(|&at| is_match(&self.cells[at]))
                .collect::<Vec<_>>()
        };
        let exact = matching(&|cell| cell == name);
        if exact.is_empty() {
            matching(&|cell| same_letters(cell, name) && !operands.contains(&cell))
        } else {
            exact
        }
    }

    /// The position of each wanted column.
    fn check(&self, wanted: &[&str], given: &[&str]) -> Result<Vec<usize>, String> {
        let (row, operands) = (self.row, [wanted, given].concat());
        if let Some(name) = given
            .iter()
            .find(|name| !self.columns(name, &operands).is_empty())
        {
            return Err(format!(
                "`{name}` is both a column in row {row} and an argument: remove one"
            ));
        }
        let position = |name: &&str| match self.columns(name, &operands)[..] {
            [position] => Ok(position),
            [] => Err(format!(
                "the header in row {row} has no column `{name}`: add it, or pass {name}=VALUE"
            )),
            _ => Err(format!(
                "the header in row {row} has more than one column `{name}`: rename the others"
            )),
        };
        wanted.iter().map(position).collect()
    }
}

/// Whether two names differ at most in case.
pub fn same_letters(left: &str, right: &str) -> bool {
    left.chars()
        .flat_map(char::to_lowercase)
        .eq(right.chars().flat_map(char::to_lowercase))
}

fn is_blank(cell: &[u8]) -> bool {
    str::from_utf8(cell).is_ok_and(|cell| unquote(cell).is_empty())
}

/// The records of a text in which every line ends with `\n`.
struct Rows<R> {
    reader: csv::Reader<Watched<R>>,
    record: ByteRecord,
    /// The line on which `record` starts.
    number: u64,
}

/// A whole record ends with its line, so one that meets the end of this has a quote left open.
struct Watched<R> {
    text: Take<R>,
    has_ended: bool,
}

impl<R: Read> Rows<R> {
    fn new(text: R, separator: u8) -> Self {
        let text = Watched {
            text: text.take(0),
            has_ended: false,
        };
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(separator)
            .from_reader(text);
        Self {
            reader,
            record: ByteRecord::new(),
            number: 0,
        }
    }

    /// Reads the next record that is not blank, if there is one.
    fn advance(&mut self) -> Result<bool, String> {
        loop {
            self.reader.get_mut().text.set_limit(LONGEST_ROW);
            let is_read = self
                .reader
                .read_byte_record(&mut self.record)
                .map_err(|cause| cause.to_string())?;
            let Watched { text, has_ended } = self.reader.get_ref();
            let breaks = self
                .record
                .as_slice()
                .iter()
                .filter(|&&byte| byte == b'\n')
                .count() as u64;
            self.number = self.reader.position().line() - breaks - u64::from(!has_ended);
            if *has_ended && text.limit() == 0 {
                return Err(format!(
                    "row {} is longer than {} MiB: is a quote left open?",
                    self.number,
                    LONGEST_ROW >> 20
                ));
            } else if *has_ended && is_read {
                return Err(format!(
                    "row {} opens a quote that is never closed",
                    self.number
                ));
            } else if !is_read || !self.record.iter().all(is_blank) {
                return Ok(is_read);
            }
        }
    }
}

impl<R: Read> Read for Watched<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.text.read(buffer)?;
        self.has_ended |= count == 0;
        Ok(count)
    }
}

/// Ends every line with one `\n`, so that rows are numbered as an editor numbers them.
struct Lines {
    text: BufReader<Box<dyn Read>>,
    last: u8,
}

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut count = 0;
        while count == 0 && !buffer.is_empty() {
            let available = self.text.fill_buf()?;
            if available.is_empty() {
                buffer[0] = b'\n';
                return Ok(usize::from(!matches!(
                    std::mem::replace(&mut self.last, b'\n'),
                    b'\n' | b'\r'
                )));
            }
            let taken = available.len().min(buffer.len());
            for &byte in &available[..taken] {
                if (self.last, byte) != (b'\r', b'\n') {
                    buffer[count] = if byte == b'\r' { b'\n' } else { byte };
                    count += 1;
                }
                self.last = byte;
            }
            self.text.consume(taken);
        }
        Ok(count)
    }
}
