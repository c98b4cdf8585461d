//! Moves, sums and products.

use super::text::sum;
use super::{Class, Explainer, Half, Shape};
use crate::exact::Formula;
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
    let value = e.source(a, words);
    e.meaning.constant = value.constant().map(|bits| bits as u64);
    Some(e.set(d, words, value))
}

impl Explainer<'_> {
    /// `d = terms + carries`, or with `is_high` the second word of that, and where the carry goes.
    pub(super) fn add_up(
        &mut self,
        shape: &Shape,
        words: u32,
        mut terms: Vec<Formula>,
        is_high: bool,
    ) -> String {
        // No GPU runs an instruction in which both of the first two sources have a sign.
        self.is_approximate |= shape
            .values
            .iter()
            .take(2)
            .all(|value| value.sign.is_some());
        terms.extend(self.carries_in(shape.read));
        terms.extend(self.has("PO").then_some(Formula::Number(1)));
        let total = Formula::sum(terms);
        self.set_sum((shape.d, words), shape.written, total, is_high)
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
    if e.has("RS") || e.has("LS") {
        let first_two = Formula::sum(terms.drain(..2));
        let shifted = match e.has("LS") {
            true => first_two.shifted_left(Formula::Number(16)),
            false => first_two.shifted_right(Formula::Number(16)),
        };
        terms.insert(0, shifted);
    }
    Some(e.add_up(&shape, words, terms, false))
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
    // The low word is the same either way, and older listings give each factor a type.
    let is_signed = (is_wide || is_high) && !e.has("U32") && !e.is_old;
    let [first, second] = [a, b].map(|factor| e.source(factor, 1).signed_if(is_signed, 32));
    let mut product = first.times(second);
    if matches!(product, Formula::Product(_)) && !is_wide {
        let factors = [a.clone(), b.clone()];
        e.meaning.half = Some(Half { factors, is_high });
    }
    if is_signed {
        product = product.low(64);
    }

    // From Volta the high form adds a register pair before it drops the low word.
    let is_odd = c
        .and_then(Operand::register)
        .is_some_and(|register| register.index % 2 == 1);
    let adds_pair = is_high && !e.is_old && !is_odd && e.meaning.carries_in.is_empty();
    if is_high && !adds_pair {
        product = product.high();
        e.is_approximate = true;
    }
    let addend = c.map(|c| e.term(c, 1 + u32::from(is_wide || adds_pair)));
    if product == Formula::ZERO && !e.has("X") && !is_high {
        let constant = addend.as_ref().and_then(Formula::constant);
        e.meaning.constant = constant.map(|bits| bits as u64);
    }
    let terms = [product].into_iter().chain(addend).collect();
    Some(e.add_up(&shape, 1 + u32::from(is_wide), terms, adds_pair))
}

pub fn absolute(e: &mut Explainer) -> Option<String> {
    let (d, sources) = e.instruction.operands.split_first()?;
    let [a] = e.sources(sources)?;
    Some(e.set(d, 1, Formula::Absolute(Box::new(a.signed(32)))))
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
        format!("{a} * {b} << 16")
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
    terms.extend(e.has("CBCC").then(|| format!("{whole_b} << 16")));
    let merge = if e.has("MRG") {
        format!(", with low16({whole_b}) as its top half")
    } else {
        String::new()
    };
    terms.retain(|term| term != "0");
    let terms = terms.into_iter().map(Formula::Words).collect();
    Some(e.add_up(&shape, 1, terms, false) + &merge)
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
