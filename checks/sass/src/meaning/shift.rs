//! Shifts, and what is made of them.

use super::{Explainer, Shape};
use crate::exact::{Formula, tables};
use crate::instruction::Kind;

/// `SHF`, which shifts a pair and keeps one word.
pub fn funnel(e: &mut Explainer) -> Option<String> {
    let (d, sources) = e.instruction.operands.split_first()?;
    let [low, count, high] = e.sources(sources)?;
    let is_left = e.instruction.look_up(&[("L", true), ("R", false)])?;
    let is_signed = e.has("S32") || e.has("S64");
    let count = count.as_count(32 * e.words() as u8, e.has("W"));
    // Before Volta a left shift gave the high word without saying so.
    let value = match (is_left, e.has("HI") || is_left && e.is_old) {
        (true, true) => high.above(low).shifted_left(count).high(),
        (true, false) => low.shifted_left(count),
        (false, true) => high.signed_if(is_signed, 32).shifted_right(count),
        (false, false) => {
            let pair = high.signed_if(is_signed, 32).above(low);
            pair.shifted_right(count)
        }
    };
    Some(e.set(d, 1, value) + &e.carries_out(&[]))
}

/// `LEA` and `ISCADD`. A sign on the first source applies to the word that the shift gives.
pub fn shift_and_add(e: &mut Explainer) -> Option<String> {
    // Maxwell and Pascal may put a predicate first, which a later `LD` or `ST` takes.
    let operands = &e.instruction.operands[..];
    let (space, operands) = operands.split_at(operands.first()?.is_predicate().into());
    for predicate in space
        .iter()
        .filter(|operand| operand.kind == Kind::Predicate)
    {
        e.is_approximate = true;
        e.meaning.flags_written.push(predicate.name.clone());
        e.meaning.note(format!(
            "{} is a second output, for a generic access at this address",
            predicate.name
        ));
    }
    let shape = Shape::of(operands)?;
    let has_top = e.has("HI") && !e.has("SX32");
    let (values, count) = shape.values.split_at_checked(2 + usize::from(has_top))?;
    let count = match count {
        [] => Formula::ZERO,
        [count] => e.source(count, 1).as_count(32, true),
        _ => return None,
    };
    let low = e.unsigned_source(&values[0], 1);
    let shifted = match values.get(2) {
        Some(high) => e.source(high, 1).above(low).shifted_left(count).high(),
        None if e.has("HI") => low.signed(32).shifted_left(count).high(),
        None => low.shifted_left(count).low(32),
    };
    let terms = vec![e.with_sign(shifted, &values[0], 1), e.term(&values[1], 1)];
    Some(e.add_up(&shape, 1, terms, false))
}

/// `SGXT`, which extends the low bits of a word with their sign, or with zeros.
pub fn extend(e: &mut Explainer) -> Option<String> {
    let (d, sources) = e.instruction.operands.split_first()?;
    let [a, bits] = e.sources(sources)?;
    let bits = bits.as_count(32, e.has("W"));
    let value = match bits.constant() {
        Some(0) => Formula::ZERO,
        Some(bits) => a.low(bits as u8).signed_if(!e.has("U32"), bits as u8),
        None if e.has("U32") => a.bitwise(tables::AND, Formula::mask(bits)),
        None => {
            let spare = Formula::sum([Formula::Number(32), bits.negated(32)]).low(32);
            let at_top = a.shifted_left(spare.clone()).low(32);
            at_top.signed(32).shifted_right(spare)
        }
    };
    Some(e.set(d, 1, value))
}

/// `BMSK`
pub fn mask(e: &mut Explainer) -> Option<String> {
    let (d, sources) = e.instruction.operands.split_first()?;
    let [position, width] = e
        .sources(sources)?
        .map(|count| count.as_count(32, e.has("W")));
    Some(e.set(d, 1, Formula::mask(width).shifted_left(position)))
}
