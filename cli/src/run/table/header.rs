//! Finds a table's header.
//!
//! It is the first row that names every wanted column, under whichever separator makes it do so.
//! Whatever is above it is a title.

use super::records::Records;
use crate::run::value::unquote;

const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];
/// The header is on this line at the latest.
const LAST_HEADER_ROW: u64 = 1000;

/// A row that names some operands.
pub struct Header {
    pub separator: u8,
    row: u64,
    /// The bytes of the file up to its end.
    pub end: usize,
    pub cells: Vec<String>,
    /// The count of wanted columns that it lacks.
    missing: usize,
}

impl Header {
    /// Finds the header that has the most of the columns `wanted` in `start`, the start of a file.
    pub fn find(start: &[u8], wanted: &[&str], given: &[&str]) -> Result<Self, String> {
        let operands = [wanted, given].concat();
        let found =
            SEPARATORS.map(|separator| Self::find_with(separator, start, wanted, &operands));
        let best = found.into_iter().flatten().min_by_key(Self::rank);
        best.ok_or_else(|| {
            format!(
                "no header in the first {LAST_HEADER_ROW} rows names the operands: start with a row such as `{}`",
                wanted.join(",")
            )
        })
    }

    fn find_with(separator: u8, start: &[u8], wanted: &[&str], operands: &[&str]) -> Option<Self> {
        let mut records = Records::new(start, separator, 1);
        let mut best = None::<Self>;
        while best.as_ref().is_none_or(|best| best.missing > 0)
            && records.advance()
            && records.line() <= LAST_HEADER_ROW
        {
            let name = |cell| unquote(&String::from_utf8_lossy(cell)).to_owned();
            let mut header = Self {
                separator,
                row: records.line(),
                end: records.position(),
                cells: records.cells().map(name).collect(),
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

    /// The position of each wanted column. No other column may stand for one of `given`.
    pub fn positions(&self, wanted: &[&str], given: &[&str]) -> Result<Vec<usize>, String> {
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
