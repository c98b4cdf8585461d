//! Converts between digits and 32-bit words, least significant first.
//!
//! A table has millions of short numbers, so nothing here allocates for each, and digits are read
//! eight at a time as the bytes of a `u64`.

/// A `u64` with this in each byte.
const fn each(byte: u8) -> u64 {
    u64::from_ne_bytes([byte; 8])
}

const EIGHT_DIGITS: u64 = 100_000_000;

/// The base in which numbers are written.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Radix {
    /// As in 0xff
    Hex,
    /// As in 255
    Decimal,
}

/// Why some text was not read.
#[derive(Debug, PartialEq)]
pub enum Refusal {
    NotDigits,
    TooWide,
}

/// Reads decimal digits, or `0x` and hex digits, into `words`.
pub fn read(text: &[u8], words: &mut [u32]) -> Result<(), Refusal> {
    words.fill(0);
    match text {
        [] => Err(Refusal::NotDigits),
        [b'0', b'x' | b'X', digits @ ..] if !digits.is_empty() => read_hex(digits, words),
        digits => read_decimal(digits, words),
    }
}

/// `digits` in groups of eight, most significant first. The first is filled up with zeros.
fn groups(digits: &[u8]) -> impl DoubleEndedIterator<Item = u64> {
    let (short, whole) = digits.as_rchunks::<8>();
    let first = short
        .iter()
        .fold(each(b'0'), |group, &digit| group << 8 | u64::from(digit));
    let rest = whole.iter().map(|&group| u64::from_be_bytes(group));
    std::iter::once(first).chain(rest)
}

/// The top bit of each byte of `group` that is ASCII, and from `low` to `high`.
fn bytes_within(group: u64, low: u8, high: u8) -> u64 {
    let ascii = group & each(0x7f);
    let reaches_low = ascii + each(0x80 - low);
    let passes_high = ascii + each(0x7f - high);
    reaches_low & !passes_high & !group & each(0x80)
}

/// The number whose digits in `base` are the bytes of `values`.
fn join(values: u64, base: u64) -> u32 {
    const BYTES: u64 = 0x00ff_00ff_00ff_00ff;
    const PAIRS: u64 = 0x0000_ffff_0000_ffff;
    let pairs = (values >> 8 & BYTES) * base + (values & BYTES);
    let fours = (pairs >> 16 & PAIRS) * base.pow(2) + (pairs & PAIRS);
    ((fours >> 32) * base.pow(4)) as u32 + fours as u32
}

fn read_hex(digits: &[u8], words: &mut [u32]) -> Result<(), Refusal> {
    let mut outcome = Ok(());
    for (place, group) in groups(digits).rev().enumerate() {
        let letters = bytes_within(group | each(0x20), b'a', b'f');
        if bytes_within(group, b'0', b'9') | letters != each(0x80) {
            return Err(Refusal::NotDigits);
        }
        // The low half of `a` is 1, which is 9 short of its value.
        let value = join((group & each(0x0f)) + 9 * (letters >> 7), 16);
        match words.get_mut(place) {
            Some(word) => *word = value,
            None if value != 0 => outcome = Err(Refusal::TooWide),
            None => {}
        }
    }
    outcome
}

fn read_decimal(digits: &[u8], words: &mut [u32]) -> Result<(), Refusal> {
    if groups(digits).any(|group| bytes_within(group, b'0', b'9') != each(0x80)) {
        return Err(Refusal::NotDigits);
    }
    let mut used = 0;
    for group in groups(digits) {
        let mut carry = u64::from(join(group & each(0x0f), 10));
        for word in &mut words[..used] {
            carry += u64::from(*word) * EIGHT_DIGITS;
            *word = carry as u32;
            carry >>= 32;
        }
        if carry != 0 {
            *words.get_mut(used).ok_or(Refusal::TooWide)? = carry as u32;
            used += 1;
        }
    }
    Ok(())
}

/// Appends the number in `words` to `text`, without padding. It uses `words` up.
pub fn write(words: &mut [u32], radix: Radix, text: &mut Vec<u8>) {
    if radix == Radix::Hex {
        text.extend(b"0x");
    }
    let start = text.len();
    match radix {
        Radix::Hex => write_hex(words, text),
        Radix::Decimal => write_decimal(words, text),
    }
    let padding = text[start..].iter().take_while(|&&digit| digit == b'0');
    let end = (start + padding.count()).min(text.len() - 1);
    text.drain(start..end);
}

fn write_hex(words: &[u32], text: &mut Vec<u8>) {
    for &word in words.iter().rev() {
        let word = u64::from(word);
        let fours = (word << 16 | word) & 0x0000_ffff_0000_ffff;
        let pairs = (fours << 8 | fours) & 0x00ff_00ff_00ff_00ff;
        let values = (pairs << 4 | pairs) & each(0x0f);
        let letters = bytes_within(values, 10, 15) >> 7;
        let digits = values + each(b'0') + letters * u64::from(b'a' - b'0' - 10);
        text.extend_from_slice(&digits.to_be_bytes());
    }
}

/// Divides by 10^8 again and again, which gives the digits from the last to the first.
fn write_decimal(mut words: &mut [u32], text: &mut Vec<u8>) {
    let start = text.len();
    while !words.is_empty() {
        let mut rest = 0;
        for word in words.iter_mut().rev() {
            let dividend = rest << 32 | u64::from(*word);
            *word = (dividend / EIGHT_DIGITS) as u32;
            rest = dividend % EIGHT_DIGITS;
        }
        let digit = |place: usize| b'0' + (rest as u32 / 10u32.pow(place as u32) % 10) as u8;
        text.extend_from_slice(&std::array::from_fn::<u8, 8, _>(digit));
        while let [lower @ .., 0] = words {
            words = lower;
        }
    }
    text[start..].reverse();
}

#[cfg(test)]
mod tests {
    use super::*;
    use num_bigint::BigUint;

    #[test]
    fn both_directions_agree_with_big_integers() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let width = random.usize(1..12);
            let word = |_| [0, 0, 1, u32::MAX, 99_999_999, random.u32(..)][random.usize(..6)];
            let words = Vec::from_iter((0..width).map(word));
            let value = BigUint::from_slice(&words);
            for (radix, expected) in [
                (Radix::Hex, format!("{value:#x}")),
                (Radix::Decimal, value.to_string()),
            ] {
                let mut text = b"0,".to_vec();
                write(&mut words.clone(), radix, &mut text);
                assert_eq!(text, format!("0,{expected}").as_bytes());
            }
            for text in [
                format!("{value:#x}"),
                format!("0X{value:0130X}"),
                format!("{value}"),
                format!("{value:0130}"),
            ] {
                let mut found = vec![7; width];
                assert_eq!(read(text.as_bytes(), &mut found), Ok(()));
                assert_eq!(found, words);
                let fits = read(text.as_bytes(), &mut found[1..]).is_ok();
                assert_eq!(fits, words[width - 1] == 0, "{text}");
            }
        }
    }

    #[test]
    fn every_byte_that_is_no_digit_is_refused_in_every_place() {
        for byte in 0..=u8::MAX {
            for place in 2..13 {
                for (start, is_digit) in [
                    (b"0x", byte.is_ascii_hexdigit()),
                    (b"11", byte.is_ascii_digit()),
                ] {
                    let mut text = [start, &b"11111111111"[..]].concat();
                    text[place] = byte;
                    assert_eq!(read(&text, &mut [0; 2]).is_ok(), is_digit, "{text:?}");
                }
            }
        }
    }
}
