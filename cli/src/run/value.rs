//! Numbers as people and their programs write them.

use super::digits::{self, Refusal};

/// A spreadsheet keeps this many digits of a number, and a float holds any integer of so many.
const EXACT_DIGITS: usize = 15;
/// The shortest spelling of a float has at most this many digits, and then zeros.
const FLOAT_DIGITS: usize = 17;
/// The most characters of a value that a message repeats.
const QUOTED_LENGTH: usize = 60;

const ROUNDED: &str = "has been rounded by a spreadsheet, or may have been as a float: format the column as text and enter the numbers again, or use 0x hex";
const FRACTION: &str = "is not a whole number, or has a separator that could be a decimal point: write only its digits";
const NOT_A_VALUE: &str = "is not a value: use decimal, 0x hex, true or false";

/// What a value must fit in.
#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Bool,
    Unsigned,
    Signed,
}

/// Reads `text` into `words`, in two's complement, or says what is wrong with it.
pub fn read(text: &[u8], ty: Type, words: &mut [u32]) -> Result<(), String> {
    // Nearly every value is plain digits already.
    let plain = text.trim_ascii();
    let digits = plain.strip_prefix(b"-").filter(|_| ty == Type::Signed);
    if store(digits.unwrap_or(plain), digits.is_some(), ty, words).is_ok() {
        return Ok(());
    }
    let text = String::from_utf8_lossy(text);
    match unquote(&text) {
        "" => Err("the value is missing".into()),
        text => read_formatted(text, ty, words).map_err(|fault| format!("{} {fault}", quote(text))),
    }
}

fn read_formatted(text: &str, ty: Type, words: &mut [u32]) -> Result<(), String> {
    let negated = after_minus(text);
    if negated.is_some() && ty != Type::Signed {
        return Err("is negative, and the operand is not `signed`".into());
    }
    let digits = plain_digits(negated.unwrap_or(text))?;
    let bits = 32 * words.len();
    store(digits.as_bytes(), negated.is_some(), ty, words).map_err(|refusal| match (refusal, ty) {
        (Refusal::NotDigits, _) => NOT_A_VALUE.into(),
        (_, Type::Bool) => "is too wide for a bool: use true, false, 1 or 0".into(),
        (_, Type::Unsigned) => format!("is too wide: it does not fit in {bits} bits"),
        (_, Type::Signed) => format!("is too wide: it does not fit in {bits} bits with a sign"),
    })
}

fn store(digits: &[u8], has_minus: bool, ty: Type, words: &mut [u32]) -> Result<(), Refusal> {
    digits::read(digits, words)?;
    if has_minus {
        negate(words);
    }
    let fits = match ty {
        Type::Bool => words[0] <= 1,
        Type::Unsigned => true,
        Type::Signed => is_negative(words) == has_minus || words.iter().all(|&word| word == 0),
    };
    fits.then_some(()).ok_or(Refusal::TooWide)
}

pub fn is_negative(words: &[u32]) -> bool {
    words.last().is_some_and(|top| top >> 31 == 1)
}

pub fn negate(words: &mut [u32]) {
    let mut carry = true;
    for word in words {
        (*word, carry) = (!*word).overflowing_add(carry.into());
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

/// The magnitude of a number that has a minus sign, or is in an accountant's brackets.
fn after_minus(text: &str) -> Option<&str> {
    let bracketed = || text.strip_prefix('(')?.strip_suffix(')');
    let rest = text.strip_prefix(['-', '−']).or_else(bracketed)?.trim();
    rest.starts_with(|c: char| c.is_ascii_digit())
        .then_some(rest)
}

/// `text` without its formatting, where that has only one reading.
fn plain_digits(text: &str) -> Result<String, &'static str> {
    let is_named = |name: &&str| text.eq_ignore_ascii_case(name);
    if let Some(value) = ["false", "true"].iter().position(is_named) {
        return Ok(value.to_string());
    }
    let text = text.strip_prefix('+').unwrap_or(text).replace('_', "");
    if text.starts_with("0x") || text.starts_with("0X") {
        return Ok(text);
    }
    match Decimal::of(&text) {
        Some(decimal) => decimal.integer(),
        None if !text.is_empty() && text.chars().all(|c| c.is_ascii_hexdigit()) => {
            Err("is not decimal: write hex with 0x")
        }
        None => Err(NOT_A_VALUE),
    }
}

/// A number in the form `1,234.50E+3`.
struct Decimal<'a> {
    /// Without the marks between its groups.
    whole: String,
    fraction: Option<&'a str>,
    exponent: Option<i32>,
}

impl<'a> Decimal<'a> {
    fn of(text: &'a str) -> Option<Self> {
        let (mantissa, exponent) = match text.split_once(['e', 'E']) {
            Some((mantissa, exponent)) => (mantissa, Some(exponent.parse().ok()?)),
            None => (text, None),
        };
        // The last mark is a decimal point, unless it occurs twice and so is between groups.
        let point = mantissa.rmatch_indices(['.', ',']).next();
        let (whole, fraction) = match point {
            Some((at, mark)) if !mantissa[..at].contains(mark) => {
                (&mantissa[..at], Some(&mantissa[at + 1..]))
            }
            _ => (mantissa, None),
        };
        let whole = without_group_marks(whole)?;
        let is_valid = !whole.is_empty() && is_digits(&whole) && fraction.is_none_or(is_digits);
        is_valid.then_some(Self {
            whole,
            fraction,
            exponent,
        })
    }

    /// Its digits, if it is surely a whole number and they are surely all there.
    fn integer(self) -> Result<String, &'static str> {
        if self.fraction.is_none() && self.exponent.is_none() {
            return Ok(self.whole);
        }
        let fraction = self.fraction.unwrap_or_default();
        let digits = self.whole.clone() + fraction;
        let digits = digits.trim_start_matches('0');
        if digits.is_empty() {
            return Ok("0".into());
        }
        // `1.000` is a thousand in some countries.
        if self.exponent.is_none() && self.whole.len() <= 3 && fraction.len() == 3 {
            return Err(FRACTION);
        }
        let places = fraction.len() as i64 - i64::from(self.exponent.unwrap_or(0));
        let places = usize::try_from(places).map_err(|_| ROUNDED)?;
        let (integer, below_point) = digits.split_at(digits.len().saturating_sub(places));
        if below_point.bytes().any(|digit| digit != b'0') {
            Err(FRACTION)
        } else if may_be_rounded(integer) {
            Err(ROUNDED)
        } else {
            Ok(integer.to_owned())
        }
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// `text` without one kind of mark between groups of three.
fn without_group_marks(text: &str) -> Option<String> {
    let is_mark = |&c: &char| c.is_whitespace() || ['.', ',', '\'', '’'].contains(&c);
    let Some(mark) = text.chars().find(is_mark) else {
        return Some(text.to_owned());
    };
    let (first, rest) = text.split_once(mark)?;
    let is_grouped =
        (1..=3).contains(&first.len()) && rest.split(mark).all(|group| group.len() == 3);
    is_grouped.then(|| text.replace(mark, ""))
}

/// Whether a float that has lost digits could be printed as `integer`: in short, or in full.
fn may_be_rounded(integer: &str) -> bool {
    let is_float = |float: f64| format!("{float:.0}") == integer;
    integer.len() > EXACT_DIGITS
        && (integer.trim_end_matches('0').len() <= FLOAT_DIGITS
            || integer.parse().is_ok_and(is_float))
}

#[cfg(test)]
mod tests {
    use crate::run::column::{Column, print};
    use crate::run::digits::Radix;

    fn read(text: &str) -> Result<String, String> {
        read_as(text, false)
    }

    fn read_as(text: &str, signed: bool) -> Result<String, String> {
        let mut column = Column::Numbers {
            words: Vec::new(),
            width: 2,
            count: 1,
            signed,
        };
        column.push(text.as_bytes())?;
        let line = String::from_utf8(print(&[column], 0..1, Radix::Hex)).unwrap();
        Ok(line.trim_end().to_owned())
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
            "1234567.",
            "1234567.000",
            "1234567,0000",
            "1,234,567.000",
            "1234567.000000000000000000",
            "1.234567000000000000e+06",
            "1,234567E6",
            "123456700E-2",
        ];
        for text in ways {
            assert_eq!(read(text).as_deref(), Ok("0x12d687"), "{text}");
        }
        for text in ["0", "0.000", "0E-18", "0.000000000000000000e+00"] {
            assert_eq!(read(text).as_deref(), Ok("0x0"), "{text}");
        }
        // No float is printed with these digits.
        assert_eq!(
            read("18446744073709551615.000000000000000000").as_deref(),
            Ok("0xffffffffffffffff")
        );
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
                &[
                    "1.8E+19",
                    "1,8E+19",
                    "1e5",
                    "9007199254740992.0",
                    "1234567890123450000.00",
                    "9.223372036854775808e+18",
                ],
            ),
            (
                "not a whole number",
                &[
                    "1.5",
                    "1,234",
                    "1.000",
                    "12.500000000000000000",
                    "1.25E+1",
                    "5E-18",
                ],
            ),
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
                    "1.234.0",
                    "1.0.0",
                ],
            ),
        ];
        for (cause, texts) in faults {
            for text in texts {
                let message = read(text).unwrap_err();
                assert!(message.contains(cause) && message.len() < 250, "{message}");
            }
        }
    }
}
