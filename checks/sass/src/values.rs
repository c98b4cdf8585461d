//! Follows values through registers, in the order of the listing, to say what constants mean and
//! to find products whose halves are computed apart.

use std::collections::HashMap;

use crate::instruction::{Operand, Register};
use crate::meaning::{Half, Meaning};

/// Whether a number is short enough in decimal that someone probably wrote it.
fn is_round(scientific: &str, most_digits: usize) -> bool {
    scientific
        .split_once('e')
        .is_some_and(|(digits, exponent)| {
            digits.bytes().filter(u8::is_ascii_digit).count() <= most_digits
                && exponent
                    .parse::<i32>()
                    .is_ok_and(|exponent| exponent.abs() <= 12)
                && digits.trim_start_matches('-') != "0"
        })
}

/// Notes the floats and doubles that registers are known to hold.
pub fn note_constants(meanings: &mut [Meaning]) {
    let mut known = HashMap::<Register, u32>::new();
    let double = |known: &HashMap<Register, u32>, low: Register| {
        let high = low.span(2).next_back()?;
        let value =
            f64::from_bits(u64::from(*known.get(&high)?) << 32 | u64::from(*known.get(&low)?));
        Some((format!("{high}:{low}"), value))
    };
    for meaning in meanings {
        for (pair, value) in meaning
            .doubles
            .clone()
            .into_iter()
            .filter_map(|low| double(&known, low))
        {
            meaning.note(format!("{pair} is the double {value:?}"));
        }
        let constant = meaning.constant.filter(|_| !meaning.is_guarded);
        for (register, shift) in meaning.writes.iter().zip((0..).step_by(32)) {
            match constant {
                Some(bits) => known.insert(*register, bits.unbounded_shr(shift) as u32),
                None => known.remove(register),
            };
        }
        let (Some(bits), Some(&written)) = (constant, meaning.writes.first()) else {
            continue;
        };
        let (low, float) = (
            Register {
                index: written.index & !1,
                ..written
            },
            f32::from_bits(bits as u32),
        );
        match double(&known, low) {
            Some((pair, value)) if is_round(&format!("{value:e}"), 8) => {
                meaning.note(format!("{pair} is now the double {value:?}"))
            }
            _ if is_round(&format!("{float:e}"), 3) => {
                meaning.note(format!("as a float, {float:?}"))
            }
            _ => {}
        }
    }
}

/// The pairs of instructions that compute the low and the high half of one product.
pub fn unfused_products(meanings: &[Meaning]) -> Vec<[usize; 2]> {
    let mut writers = HashMap::<Register, usize>::new();
    let (mut waiting, mut pairs) = (HashMap::new(), Vec::new());
    for (index, meaning) in meanings.iter().enumerate() {
        if let Some(Half { factors, is_high }) = &meaning.half {
            let identify = |factor: &Operand| {
                let writer = factor
                    .register()
                    .and_then(|register| writers.get(&register).copied());
                (
                    factor.name.clone(),
                    factor.suffixes.clone(),
                    factor.sign,
                    writer,
                )
            };
            let mut product = factors.each_ref().map(identify);
            product.sort();
            match waiting.remove(&(product.clone(), !is_high)) {
                Some(other) => pairs.push([other, index]),
                None => drop(waiting.insert((product, *is_high), index)),
            }
        }
        writers.extend(meaning.writes.iter().map(|&register| (register, index)));
    }
    pairs
}
