//! Numbers as people write them, and as `run` prints them.

use std::fmt::Write;

use carry_chain_syntax::{Shape, Spec};
use num_bigint::BigUint;

/// A float holds any integer of this many digits exactly.
const EXACT_DIGITS: usize = 15;
/// The most characters of a value that a message repeats.
const QUOTED_LENGTH: usize = 60;

/// The values of one operand or result.
#[derive(Clone)]
pub enum Column {
    Bools(Vec<bool>),
    /// Numbers of `width` words each, least significant first.
    Numbers {
        words: Vec<u32>,
        width: usize,
    },
}

impl Column {
    /// An empty column. The spec is a kernel's, so its lengths are literals.
    pub fn new(spec: &Spec, shape: &Shape) -> Self {
        let width = match shape {
            Shape::Bool => return Self::Bools(Vec::new()),
            Shape::Limbs(length) => spec.words(length).expect("a kernel's lengths are literals"),
            Shape::Word | Shape::Prepared => 1,
        };
        Self::Numbers {
            words: Vec::new(),
            width,
        }
    }

    /// The bytes in a row.
    pub fn row_size(&self) -> usize {
        match self {
            Self::Bools(_) => 1,
            Self::Numbers { width, .. } => 4 * width,
        }
    }

    /// Cuts the column short, or fills it with zeros.
    pub fn resize(&mut self, rows: usize) {
        match self {
            Self::Bools(values) => values.resize(rows, false),
            Self::Numbers { words, width } => words.resize(rows * *width, 0),
        }
    }

    /// Appends a value, or says what is wrong with it.
    pub fn push(&mut self, text: &str) -> Result<(), String> {
        let text = unquote(text);
        if text.is_empty() {
            return Err("the value is missing".into());
        }
        let bits = match self {
            Self::Bools(_) => 1,
            Self::Numbers { width, .. } => 32 * *width as u64,
        };
        let value = parse(text, bits).map_err(|fault| format!("{} {fault}", quote(text)))?;
        match self {
            Self::Bools(values) => values.push(value.bit(0)),
            Self::Numbers { words, width } => {
                let end = words.len() + *width;
                words.extend(value.iter_u32_digits());
                words.resize(end, 0);
            }
        }
        Ok(())
    }

    /// Appends one row's value to `line`.
    pub fn print(&self, row: usize, line: &mut String) -> std::fmt::Result {
        match self {
            Self::Bools(values) => write!(line, "{}", values[row]),
            Self::Numbers { words, width } => {
                let mut words = words[row * width..][..*width]
                    .iter()
                    .rev()
                    .skip_while(|&&word| word == 0);
                write!(line, "{:#x}", words.next().unwrap_or(&0))?;
                words.try_for_each(|word| write!(line, "{word:08x}"))
            }
        }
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
        "is negative: operands are unsigned"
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
        let (mut column, mut line) = (
            Column::Numbers {
                words: vec![],
                width: 2,
            },
            String::new(),
        );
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
