//! Moves, sums and products.

use super::text::sum;
use super::{Class, Explainer, Half, Shape};
use crate::instruction::{Kind, Operand};

pub fn mov(e: &mut Explainer) -> Option<String> {
    // A third operand is a mask of byte lanes, which is all of them in compiled code.
    let ([d, a]
    | [
        d,
        a,
        Operand {
            kind: Kind::Integer(0xf),
            ..
        },
    ]) = &e.instruction.operands[..]
    else {
        return None;
    };
    let words = if e.opcode.name == "CS2R" && !e.has("32") && !e.is_old {
        2
    } else {
        e.words()
    };
    e.meaning.constant = constant(a);
    let a = e.value(a, words);
    Some(e.assign(d, words, &a))
}

fn constant(operand: &Operand) -> Option<u64> {
    match operand.kind {
        Kind::Integer(value) => Some(value as u64),
        Kind::Zero if operand.sign.is_none() => Some(0),
        _ => None,
    }
}

impl Explainer<'_> {
    /// One term of a sum. With a carry in, the hardware takes a minus as the complement.
    fn term(&mut self, operand: &Operand, words: u32) -> String {
        let mut operand = operand.clone();
        if operand.sign == Some('-') && self.has("X") {
            operand.sign = Some('~');
        }
        if operand.sign == Some('~') {
            self.meaning
                .note("~ is the complement, so this subtracts with a borrow");
        }
        self.value(&operand, words)
    }

    /// `d = terms + carries`, and where the carry goes.
    fn add_up(
        &mut self,
        shape: &Shape,
        words: u32,
        mut terms: Vec<String>,
        wrap: fn(String) -> String,
    ) -> String {
        terms.extend(self.carries_in(shape.read));
        terms.extend(self.has("PO").then(|| "1".into()));
        self.assign(shape.d, words, &wrap(sum(terms))) + &self.carries_out(shape.written)
    }
}

pub fn add(e: &mut Explainer) -> Option<String> {
    let (shape, words) = (e.shape()?, e.words());
    if shape.values.len() != if e.opcode.name == "IADD3" { 3 } else { 2 } {
        return None;
    }
    let mut terms: Vec<_> = shape
        .values
        .iter()
        .map(|operand| e.term(operand, words))
        .collect();
    if let Some(shift) = e.instruction.look_up(&[("RS", ">>"), ("LS", "<<")]) {
        let first = format!("(({}) {shift} 16)", sum(terms.drain(..2)));
        terms.insert(0, first);
    }
    Some(e.add_up(&shape, words, terms, |sum| sum))
}

pub fn multiply(e: &mut Explainer) -> Option<String> {
    let (is_wide, is_high) = (e.has("WIDE"), e.has("HI"));
    if is_wide || is_high {
        e.meaning.class = Class::WideMultiply;
    }
    let shape = e.shape()?;
    let (a, b, c) = match shape.values {
        [a, b] if e.opcode.name == "IMUL" => (a, b, None),
        [a, b, c] if e.opcode.name == "IMAD" => (a, b, Some(c)),
        _ => return None,
    };
    let product = match (e.value(a, 1), e.value(b, 1)) {
        (a, b) if a == "0" || b == "0" => "0".into(),
        (a, b) if b == "1" => a,
        (a, b) => {
            e.meaning.half = (!is_wide).then(|| Half {
                factors: [shape.values[0].clone(), shape.values[1].clone()],
                is_high,
            });
            format!("{a} * {b}")
        }
    };
    if product == "0" && !e.has("X") && !is_high {
        e.meaning.constant = c.and_then(constant);
    }
    // From Volta the high form adds a register pair before it drops the low word.
    let is_odd = c
        .and_then(Operand::register)
        .is_some_and(|register| register.index % 2 == 1);
    let adds_pair = is_high && !e.is_old && !is_odd && e.meaning.carries_in.is_empty();
    let addend = c.map(|c| e.term(c, 1 + u32::from(is_wide || adds_pair)));
    let product = if is_high && !adds_pair {
        format!("high32({product})")
    } else {
        product
    };
    let terms = [product].into_iter().chain(addend).collect();
    let wrap = if adds_pair {
        |sum| format!("high32({sum})")
    } else {
        |sum| sum
    };
    Some(e.add_up(&shape, 1 + u32::from(is_wide), terms, wrap))
}

/// Maxwell and Pascal build every product from these 16-bit ones.
pub fn short_multiply(e: &mut Explainer) -> Option<String> {
    let shape = e.shape()?;
    let [a, b, c] = shape.values else { return None };
    let whole_b = e.value(
        &Operand {
            suffixes: Vec::new(),
            ..b.clone()
        },
        1,
    );
    let [a, b] = [a, b].map(|factor| match (e.value(factor, 1), &factor.kind) {
        (text, Kind::Integer(_) | Kind::Zero) => text,
        (text, _) if factor.has("H1") => text,
        (text, _) => format!("low16({text})"),
    });
    let product = if e.has("PSL") {
        format!("({a} * {b} << 16)")
    } else {
        format!("{a} * {b}")
    };
    let c = e.value(c, 1);
    let mut terms = vec![
        product,
        e.instruction
            .look_up(&[("CHI", "high16"), ("CLO", "low16")])
            .map_or(c.clone(), |half| format!("{half}({c})")),
    ];
    terms.extend(e.has("CBCC").then(|| format!("({whole_b} << 16)")));
    let merge = if e.has("MRG") {
        format!(", with low16({whole_b}) as its top half")
    } else {
        String::new()
    };
    Some(e.add_up(&shape, 1, terms, |sum| sum) + &merge)
}

/// `IDP`, whose suffixes give the types of the parts.
pub fn dot_product(e: &mut Explainer) -> Option<String> {
    let (d, sources) = e.instruction.operands.split_first()?;
    let [a, b, c] = e.values(sources)?;
    let product = match e.instruction.look_up(&[("LO", "low"), ("HI", "high")]) {
        Some(half) => format!("(the halves of {a}, dotted with the two {half} bytes of {b})"),
        None => format!("(the bytes of {a}, dotted with those of {b})"),
    };
    Some(e.assign(d, 1, &sum([product, c])))
}

/// `LEA` and `ISCADD`.
pub fn shift_and_add(e: &mut Explainer) -> Option<String> {
    // Maxwell and Pascal may put a predicate first, which a later `LD` or `ST` takes.
    let operands = &e.instruction.operands[..];
    let (space, operands) = operands.split_at(operands.first()?.is_predicate().into());
    for predicate in space
        .iter()
        .filter(|operand| operand.kind == Kind::Predicate)
    {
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
        [] => "0".into(),
        [count] => e.value(count, 1),
        _ => return None,
    };
    let low = e.value(&values[0], 1);
    let shifted = match values.get(2) {
        Some(high) => format!("high32({}:{low} << {count})", e.value(high, 1)),
        None if e.has("HI") => format!("high32(sign_extend({low}) << {count})"),
        None => format!("({low} << {count})"),
    };
    let terms = vec![shifted, e.term(&values[1], 1)];
    Some(e.add_up(&shape, 1, terms, |sum| sum))
}
