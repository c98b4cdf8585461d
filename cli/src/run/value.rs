//! Numbers as people write them, and as `run` prints them.

use std::fmt::Write;

use carry_chain_syntax::Shape;
use num_bigint::BigUint;

/// A float holds any integer of this many digits exactly.
const EXACT_DIGITS: usize = 15;
/// The most characters of a value that a message repeats.
const QUOTED_LENGTH: usize = 60;

/// The values of one operand or result.
#[derive(Clone)]
pub enum Column {
    Bools(Vec<bool>),
    /// `count` numbers to a row, of `width` words each, least significant first.
    Numbers {
        words: Vec<u32>,
        width: usize,
        count: usize,
        signed: bool,
    },
}

impl Column {
    /// An empty column. It is a kernel's, so its lengths are literals.
    pub fn new(column: &carry_chain_syntax::Column) -> Self {
        match column.scalar {
            Shape::Bool => Self::Bools(Vec::new()),
            _ => Self::Numbers {
                words: Vec::new(),
                width: column.value.bits / 32,
                count: column.count(),
                signed: column.value.signed,
            },
        }
    }

    /// The bytes in a row.
    pub fn row_size(&self) -> usize {
        match self {
            Self::Bools(_) => 1,
            Self::Numbers { width, count, .. } => 4 * width * count,
        }
    }

    /// Cuts the column short, or fills it with zeros.
    pub fn resize(&mut self, rows: usize) {
        let size = self.row_size();
        match self {
            Self::Bools(values) => values.resize(rows, false),
            Self::Numbers { words, .. } => words.resize(rows * size / 4, 0),
        }
    }

    /// Appends one scalar, or says what is wrong with it.
    pub fn push(&mut self, text: &str) -> Result<(), String> {
        let text = unquote(text);
        if text.is_empty() {
            return Err("the value is missing".into());
        }
        let value = match *self {
            Self::Bools(_) => parse(text, 1),
            Self::Numbers {
                width,
                signed: true,
                ..
            } => parse_signed(text, 32 * width as u64),
            Self::Numbers { width, .. } => parse(text, 32 * width as u64),
        };
        let value = value.map_err(|fault| format!("{} {fault}", quote(text)))?;
        match self {
            Self::Bools(values) => values.push(value.bit(0)),
            Self::Numbers { words, width, .. } => {
                let end = words.len() + *width;
                words.extend(value.iter_u32_digits());
                words.resize(end, 0);
            }
        }
        Ok(())
    }

    /// The words of each number in a row.
    fn numbers(&self, row: usize) -> impl Iterator<Item = &[u32]> {
        match self {
            Self::Bools(_) => [].chunks(1),
            Self::Numbers {
                words,
                width,
                count,
                ..
            } => words[row * width * count..][..width * count].chunks(*width),
        }
    }

    /// The place of the largest scalar in a row.
    pub fn largest(&self, row: usize) -> usize {
        let numbers = self.numbers(row).map(BigUint::from_slice).enumerate();
        numbers
            .min_by(|x, y| y.1.cmp(&x.1))
            .map_or(0, |(place, _)| place)
    }

    /// Appends one row's scalars to `line`, with commas between.
    pub fn print(&self, row: usize, line: &mut String) -> std::fmt::Result {
        let signed = match self {
            Self::Bools(values) => return write!(line, "{}", values[row]),
            Self::Numbers { signed, .. } => *signed,
        };
        self.numbers(row)
            .enumerate()
            .try_for_each(|(place, words)| {
                line.extend((place > 0).then_some(','));
                if signed && words[words.len() - 1] >> 31 == 1 {
                    let radix = BigUint::from(1u32) << (32 * words.len());
                    return write!(line, "-{:#x}", radix - BigUint::from_slice(words));
                }
                let mut words = words.iter().rev().skip_while(|&&word| word == 0);
                write!(line, "{:#x}", words.next().unwrap_or(&0))?;
                words.try_for_each(|word| write!(line, "{word:08x}"))
            })
    }

    /// A row that is stored as `value`, as [`Self::print`] shows it.
    pub fn show(mut self, value: &BigUint) -> String {
        match &mut self {
            Self::Bools(_) if value.bits() > 1 => return format!("{value:#x}"),
            Self::Bools(values) => *values = vec![value.bit(0)],
            Self::Numbers { words, .. } => *words = value.to_u32_digits(),
        }
        self.resize(1);
        let mut line = String::new();
        self.print(0, &mut line).expect("a string takes any text");
        line
    }
}

/// Drops spaces and quotes, and the `'` or `="..."` that keeps a spreadsheet from rounding.
pub fn unquote(text: &str) -> &str {
    let text = text.trim();
    let text = text.strip_prefix("=\"").unwrap_or(text);
    text.trim_matches(['"', '\'', '“', '”', '‘', '’']).trim()
}

/// A user's text, made short and harmless for a message.
pub fn quote(text: &str) -> String {
    let shown: String = text.chars().take(QUOTED_LENGTH).collect();
    let rest = if shown.len() < text.len() { "..." } else { "" };
    format!("`{}{rest}`", shown.escape_debug())
}

/// The two's complement of a number that may start with a minus sign, or be in an accountant's brackets.
fn parse_signed(text: &str, bits: u64) -> Result<BigUint, String> {
    let bracketed = || text.strip_prefix('(')?.strip_suffix(')');
    let negated = text
        .strip_prefix(['-', '−'])
        .or_else(bracketed)
        .map(str::trim);
    let negated = negated.filter(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    let (magnitude, half) = (
        parse(negated.unwrap_or(text), bits)?,
        BigUint::from(1u32) << (bits - 1),
    );
    match negated {
        Some(_) if magnitude <= half && magnitude.bits() > 0 => Ok(half * 2u32 - magnitude),
        _ if magnitude < half => Ok(magnitude),
        _ => Err(format!(
            "is too wide: it does not fit in {bits} bits with a sign"
        )),
    }
}

fn parse(text: &str, bits: u64) -> Result<BigUint, String> {
    let too_wide = || match bits {
        1 => "is too wide for a bool: use true, false, 1 or 0".into(),
        _ => format!("is too wide: it does not fit in {bits} bits"),
    };
    if let Some(value) = ["false", "true"]
        .iter()
        .position(|name| text.eq_ignore_ascii_case(name))
    {
        return Ok(value.into());
    }
    let unsigned = text.strip_prefix('+').unwrap_or(text);
    let (digits, radix) = match unsigned.get(..2) {
        Some("0x" | "0X") => (&unsigned[2..], 16),
        _ => (unsigned, 10),
    };
    let values = |digits: &str| {
        let digits = digits
            .chars()
            .filter(|&c| c != '_')
            .map(|c| c.to_digit(radix).map(|digit| digit as u8));
        digits
            .collect::<Option<Vec<_>>>()
            .filter(|digits| !digits.is_empty())
    };
    let digits = values(digits)
        .or_else(|| values(&without_formatting(digits).filter(|_| radix == 10)?))
        .ok_or_else(|| diagnose(text))?;
    // Each digit is more than 3 bits, so a huge value is refused before the quadratic conversion.
    if digits.iter().skip_while(|&&digit| digit == 0).count() as u64 > bits / 3 + 1 {
        return Err(too_wide());
    }
    let value = BigUint::from_radix_be(&digits, radix).expect("the digits are below the radix");
    if value.bits() > bits {
        Err(too_wide())
    } else {
        Ok(value)
    }
}

/// The digits of a whole number in a spreadsheet's format, where that has only one reading.
fn without_formatting(text: &str) -> Option<String> {
    let fraction = [".0", ".00", ",0", ",00"]
        .iter()
        .find_map(|zeros| text.strip_suffix(zeros));
    let whole = fraction.unwrap_or(text);
    let groups: Vec<_> = match whole.chars().find(|c| !c.is_ascii_digit()) {
        None => vec![whole],
        // `1,234` and `1.234` are fractions in some countries.
        Some(mark @ (',' | '.'))
            if text.matches([',', '.']).count() > 1 && !text[whole.len()..].starts_with(mark) =>
        {
            whole.split(mark).collect()
        }
        Some(mark) if mark.is_whitespace() || mark == '\'' || mark == '’' => {
            whole.split(mark).collect()
        }
        Some(_) => return None,
    };
    let is_grouped = groups.len() == 1
        || ((1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3));
    let digits = groups.concat();
    (is_grouped && (fraction.is_none() || digits.len() <= EXACT_DIGITS)).then_some(digits)
}

/// Why `text` is not a value.
fn diagnose(text: &str) -> &'static str {
    let is_number = |text: &str| text.starts_with(|c: char| c.is_ascii_digit());
    let is_float = is_number(text) && text.replace(',', ".").parse::<f64>().is_ok();
    if text
        .strip_prefix(['-', '−', '('])
        .is_some_and(|rest| is_number(rest.trim_start()))
    {
        "is negative, and the operand is not `signed`"
    } else if is_float && (text.contains(['e', 'E']) || text.len() > EXACT_DIGITS) {
        "has been rounded by a spreadsheet: format the column as text and enter the numbers again, or use 0x hex"
    } else if is_float {
        "is not a whole number, or has a separator that could be a decimal point: write only its digits"
    } else if text.chars().all(|c| c.is_ascii_hexdigit()) {
        "is not decimal: write hex with 0x"
    } else {
        "is not a value: use decimal, 0x hex, true or false"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<String, String> {
        read_as(text, false)
    }

    fn read_as(text: &str, signed: bool) -> Result<String, String> {
        let (words, width, count, mut line) = (vec![], 2, 1, String::new());
        let mut column = Column::Numbers {
            words,
            width,
            count,
            signed,
        };
        column.push(text)?;
        column.print(0, &mut line).unwrap();
        Ok(line)
    }

    #[test]
    fn a_number_can_be_written_in_many_ways() {
        let ways = [
            "1234567",
            "+1234567",
            " 0001234567\u{a0}",
            "1_234_567",
            "0x12d687",
            "0X12_D687",
            "'1234567",
            "=\"1234567\"",
            "1,234,567",
            "1.234.567",
            "1 234 567",
            "1'234'567",
            "1234567.0",
            "1,234,567.00",
            "1.234.567,00",
        ];
        for text in ways {
            assert_eq!(read(text).as_deref(), Ok("0x12d687"), "{text}");
        }
        assert_eq!(read("0").as_deref(), Ok("0x0"));
        assert_eq!(read("TRUE").as_deref(), Ok("0x1"));
        assert_eq!(read("4294967296").as_deref(), Ok("0x100000000"));
        assert_eq!(
            read("18446744073709551615").as_deref(),
            Ok("0xffffffffffffffff")
        );
    }

    #[test]
    fn a_signed_number_has_a_sign_and_half_the_range() {
        for text in ["-3", "-0x3", "−3", "(3)", "- 3", "'-3.0"] {
            assert_eq!(read_as(text, true).as_deref(), Ok("-0x3"), "{text}");
        }
        assert_eq!(read_as("-0", true).as_deref(), Ok("0x0"));
        for end in ["-0x8000000000000000", "0x7fffffffffffffff"] {
            assert_eq!(read_as(end, true).as_deref(), Ok(end));
        }
        for text in [
            "-0x8000000000000001",
            "0x8000000000000000",
            "--3",
            "-true",
            "-",
        ] {
            assert!(read_as(text, true).is_err(), "{text}");
        }
    }

    #[test]
    fn what_is_not_surely_one_number_is_refused_with_its_cause() {
        let faults = [
            ("missing", &["", " \"\" "][..]),
            ("negative", &["-1", "−0x5", "(12)"]),
            (
                "too wide",
                &[
                    "18446744073709551616",
                    "0x1_0000_0000_0000_0000",
                    &"9".repeat(1 << 20),
                ],
            ),
            (
                "rounded",
                &["1.8E+19", "1,8E+19", "1e5", "9007199254740992.0"],
            ),
            ("not a whole number", &["1.5", "1,234", "1.000"]),
            ("write hex with 0x", &["ff"]),
            (
                "not a value",
                &[
                    "0x",
                    "_",
                    "1 2",
                    "12,34,567",
                    "1,234,00",
                    "0x1.0",
                    "n/a",
                    "NaN",
                    "é",
                ],
            ),
        ];
        for (cause, texts) in faults {
            for text in texts {
                let message = read(text).unwrap_err();
                assert!(message.contains(cause) && message.len() < 200, "{message}");
            }
        }
    }
}
