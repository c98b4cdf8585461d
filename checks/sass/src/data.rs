//! The sections of data that nvdisasm prints.

use crate::instruction::integer;
use crate::listing::strip_comments;

/// More than a bank of constants holds, or than any table of a kernel.
const MOST_BYTES: usize = 1 << 24;

/// A bank of constants, or the module's global variables.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Data {
    /// The number of the bank. Global variables have none.
    pub bank: Option<u8>,
    /// The routine that it belongs to, unless all share it.
    pub owner: Option<String>,
    /// What it starts with, as far as that is understood.
    pub bytes: Vec<u8>,
    /// Each name, and its offset.
    pub labels: Vec<(String, usize)>,
    /// The offsets at which the loader puts the 8-byte address of a name.
    pub addresses: Vec<(String, usize)>,
}

impl Data {
    /// An empty section, if `name` is one that holds data. Bank 0 is filled in by each launch.
    fn named(name: &str) -> Option<Self> {
        if name == ".nv.global.init" {
            return Some(Self::default());
        }
        let rest = name.strip_prefix(".nv.constant")?;
        let (bank, owner) = match rest.split_once('.') {
            Some((bank, owner)) => (bank, Some(owner.to_owned())),
            None => (rest, None),
        };
        Some(Self {
            bank: Some(bank.parse().ok().filter(|&bank| bank != 0)?),
            owner,
            ..Self::default()
        })
    }

    /// Takes in one line. `None` if it is not understood, so that later offsets cannot be known.
    fn add(&mut self, directive: &str, values: &str) -> Option<()> {
        let size = match directive {
            ".byte" => 1,
            ".short" => 2,
            ".word" => 4,
            ".dword" => 8,
            ".zero" => return self.pad_to(self.bytes.len().checked_add(values.parse().ok()?)?),
            ".align" => {
                let aligned = self
                    .bytes
                    .len()
                    .checked_next_multiple_of(values.parse().ok()?);
                return self.pad_to(aligned?);
            }
            ".type" | ".size" | ".global" | ".weak" | ".other" | ".sectionflags" => return Some(()),
            _ => {
                let label = directive.strip_suffix(':')?;
                self.labels.push((label.to_owned(), self.bytes.len()));
                return Some(());
            }
        };
        for value in values.split(',').map(str::trim) {
            let number = integer(value);
            if number.is_none() {
                (size == 8).then_some(())?;
                self.addresses.push((value.to_owned(), self.bytes.len()));
            }
            self.bytes
                .extend(&number.unwrap_or(0).to_le_bytes()[..size]);
        }
        Some(())
    }

    fn pad_to(&mut self, length: usize) -> Option<()> {
        (length <= MOST_BYTES).then(|| self.bytes.resize(length, 0))
    }
}

pub fn sections(text: &str) -> Vec<Data> {
    let mut sections = Vec::new();
    let mut is_open = false;
    for line in text.lines().map(str::trim) {
        if !is_open && !line.starts_with(".section") {
            continue;
        }
        let code = strip_comments(line).0;
        let code = code.trim();
        let (directive, values) = code.split_once(char::is_whitespace).unwrap_or((code, ""));
        let values = values.trim();
        if directive == ".section" {
            let section = values.split(',').next().and_then(Data::named);
            is_open = section.is_some();
            sections.extend(section);
        } else if let Some(section) = sections.last_mut().filter(|_| is_open && !code.is_empty()) {
            is_open = section.add(directive, values).is_some();
        }
    }
    sections
}
