//! The names of GPU architectures, as PTX knows them.

use std::fmt;
use std::str::FromStr;

/// Each architecture from the oldest that we support, with the first PTX version that knows it.
const KNOWN: [(u32, (u32, u32)); 22] = [
    (50, (4, 0)),
    (52, (4, 1)),
    (53, (4, 2)),
    (60, (5, 0)),
    (61, (5, 0)),
    (62, (5, 0)),
    (70, (6, 0)),
    (72, (6, 1)),
    (75, (6, 3)),
    (80, (7, 0)),
    (86, (7, 1)),
    (87, (7, 4)),
    (88, (9, 0)),
    (89, (7, 8)),
    (90, (7, 8)),
    (100, (8, 6)),
    (101, (8, 6)),
    (103, (8, 8)),
    (107, (9, 4)),
    (110, (9, 0)),
    (120, (8, 7)),
    (121, (8, 8)),
];

/// What a module's `.target` names, such as `sm_90a`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arch {
    /// 90 for `sm_90a`.
    pub number: u32,
    /// `a` for the features of this architecture alone, or `f` for those of its family.
    pub suffix: Option<char>,
}

/// A name that is no [`Arch`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownArch(String);

impl Arch {
    /// The one that every driver takes.
    pub const OLDEST: Self = Self {
        number: KNOWN[0].0,
        suffix: None,
    };

    /// The oldest that multiplies 16 x 32 matrices of bytes.
    pub const FIRST_WITH_MMA: Self = Self {
        number: 80,
        suffix: None,
    };

    /// The only one with `wgmma`.
    pub const HOPPER: Self = Self {
        number: 90,
        suffix: Some('a'),
    };

    /// The architecture, if PTX has it.
    pub fn new(number: u32, suffix: Option<char>) -> Result<Self, UnknownArch> {
        let arch = Self { number, suffix };
        let has_suffix = matches!(
            (suffix, number),
            (None, _) | (Some('a'), 90..) | (Some('f'), 100..)
        );
        match has_suffix && KNOWN.iter().any(|known| known.0 == number) {
            true => Ok(arch),
            false => Err(UnknownArch(arch.to_string())),
        }
    }

    /// The first PTX version that knows it.
    pub fn version(self) -> (u32, u32) {
        let suffix = match self.suffix {
            None => (0, 0),
            Some('a') => (8, 0),
            Some(_) => (8, 8),
        };
        let known = KNOWN.iter().filter(|known| known.0 == self.number);
        known.map(|known| known.1).fold(suffix, Ord::max)
    }
}

impl FromStr for Arch {
    type Err = UnknownArch;

    fn from_str(name: &str) -> Result<Self, UnknownArch> {
        let suffix = name.chars().last().filter(char::is_ascii_lowercase);
        let digits = name[..name.len() - usize::from(suffix.is_some())].strip_prefix("sm_");
        let number = digits.and_then(|digits| digits.parse().ok());
        Self::new(number.ok_or_else(|| UnknownArch(name.to_owned()))?, suffix)
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sm_{}{}", self.number, String::from_iter(self.suffix))
    }
}

impl fmt::Display for UnknownArch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known = KNOWN.map(|known| format!("sm_{}", known.0)).join(", ");
        write!(f, "{} is not a known target; choose one of {known}", self.0)
    }
}

impl std::error::Error for UnknownArch {}
