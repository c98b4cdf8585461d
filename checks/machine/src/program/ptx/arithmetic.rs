//! Sums, products, comparisons and selects.

use carry_chain_ptx::ast::Operand;
use carry_chain_sass::exact::{Effect, Formula, Relation, tables};

use super::bits::word_by_word;
use super::operands::{FLAG, Reader, Type};

const RELATIONS: [(&str, Relation); 10] = [
    ("eq", Relation::Equal),
    ("ne", Relation::NotEqual),
    ("lt", Relation::Less),
    ("le", Relation::LessOrEqual),
    ("gt", Relation::Greater),
    ("ge", Relation::GreaterOrEqual),
    ("lo", Relation::Less),
    ("ls", Relation::LessOrEqual),
    ("hi", Relation::Greater),
    ("hs", Relation::GreaterOrEqual),
];

pub const OPERATORS: [(&str, u8); 3] = [
    ("and", tables::AND),
    ("or", tables::OR),
    ("xor", tables::XOR),
];

/// What is kept of a product.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Low,
    High,
    Wide,
}

fn shifted_right(value: Formula, bits: u8) -> Formula {
    value.shifted_right(Formula::Number(bits.into()))
}

/// A part of the product of two 64-bit values, from the products of their words.
fn long_product(a: Formula, b: Formula, part: Part, is_signed: bool) -> Formula {
    let halves = |value: &Formula| [value.clone().low(32), value.clone().high()];
    let (a_words, b_words) = (halves(&a), halves(&b));
    let product = |i: usize, j: usize| a_words[i].clone().times(b_words[j].clone());
    let middle = Formula::sum([product(0, 0).high(), product(0, 1), product(1, 0)]);
    if part == Part::Low {
        return middle.low(32).above(product(0, 0).low(32));
    }
    let mut high = Formula::sum([shifted_right(middle, 32), product(1, 1)]).low(64);
    // A negative factor was taken as 2^64 too great.
    for (factor, other) in [(&b, &a), (&a, &b)].into_iter().filter(|_| is_signed) {
        let is_negative = shifted_right(factor.clone(), 63);
        let lessened = Formula::sum([high.clone(), other.clone().negated(64)]);
        high = word_by_word([lessened, high], 64, |[a, b]| {
            is_negative.clone().select(a, b)
        });
    }
    high
}

impl Reader<'_> {
    fn product(&mut self, [a, b]: [&Operand; 2], ty: Type, part: Part) -> Option<Formula> {
        let [a, b] = [self.bits(a, ty.bits)?, self.bits(b, ty.bits)?];
        if ty.bits == 64 {
            return (part != Part::Wide).then(|| long_product(a, b, part, ty.is_signed));
        }
        let is_signed = ty.is_signed && part != Part::Low;
        let [a, b] = [a, b].map(|factor| factor.signed_if(is_signed, ty.bits));
        let whole = a.times(b);
        Some(match part {
            Part::Low => whole.low(ty.bits),
            Part::High => shifted_right(whole, ty.bits).low(ty.bits),
            Part::Wide => whole.low(2 * ty.bits),
        })
    }

    /// `add`, `sub`, `mul` and `mad`, with or without a carry in and a carry out.
    pub fn sum(&mut self) -> Option<Vec<Effect>> {
        let ty = self.ty()?;
        let opcode = self.instruction.opcode.as_str();
        let (destination, sources) = self.instruction.operands.split_first()?;
        let mut terms = match (opcode, sources) {
            ("add" | "addc", [a, b]) => vec![self.bits(a, ty.bits)?, self.bits(b, ty.bits)?],
            ("sub", [a, b]) => vec![
                self.bits(a, ty.bits)?,
                self.bits(b, ty.bits)?.negated(ty.bits),
            ],
            ("subc", [a, b]) => {
                vec![
                    self.bits(a, ty.bits)?,
                    self.bits(b, ty.bits)?.complement(ty.bits),
                ]
            }
            ("mul", [a, b]) | ("mad" | "madc", [a, b, _]) => {
                let part =
                    self.choose(&[("lo", Part::Low), ("hi", Part::High), ("wide", Part::Wide)])?;
                let mut terms = vec![self.product([a, b], ty, part)?];
                if let Some(addend) = sources.get(2) {
                    terms.push(self.bits(addend, ty.bits << u8::from(part == Part::Wide))?);
                }
                terms
            }
            _ => return None,
        };
        terms.extend(opcode.ends_with('c').then_some(Formula::Read(FLAG)));

        let mut effect = self.write_to(destination.as_name()?, Formula::sum(terms))?;
        if let (true, Effect::Assign(assignment)) = (self.take("cc"), &mut effect) {
            (32 * assignment.words.len() == usize::from(ty.bits)).then_some(())?;
            assignment.carries.push(Some(FLAG));
        }
        Some(vec![effect])
    }

    /// `neg`, `abs`, `min` and `max`.
    pub fn sign_or_order(&mut self) -> Option<Vec<Effect>> {
        let ty = self.ty()?;
        let (destination, sources) = self.instruction.operands.split_first()?;
        let value = match (self.instruction.opcode.as_str(), sources) {
            ("neg", [a]) => self.bits(a, ty.bits)?.negated(ty.bits),
            ("abs", [a]) => Formula::Absolute(Box::new(self.value(a, ty)?)),
            ("min", [a, b]) => Formula::Least(Box::new([self.value(a, ty)?, self.value(b, ty)?])),
            ("max", [a, b]) => {
                Formula::Greatest(Box::new([self.value(a, ty)?, self.value(b, ty)?]))
            }
            _ => return None,
        };
        self.write(destination, value)
    }

    /// `setp` and `set`.
    pub fn compare(&mut self) -> Option<Vec<Effect>> {
        let ty = self.ty()?;
        let relation = self.choose(&RELATIONS)?;
        let [destination, a, b, rest @ ..] = &self.instruction.operands[..] else {
            return None;
        };
        let test = self.value(a, ty)?.compare(relation, self.value(b, ty)?);
        let mut outcomes = [test.clone(), test.complement(1)];
        if let [other] = rest {
            let (table, other) = (self.choose(&OPERATORS)?, self.bits(other, 1)?);
            outcomes = outcomes.map(|outcome| outcome.logic(table, other.clone()));
        }
        let [truth, opposite] = outcomes;
        match (self.instruction.opcode.as_str(), destination) {
            ("setp", Operand::Pair(first, second)) => Some(vec![
                self.write_to(first, truth)?,
                self.write_to(second, opposite)?,
            ]),
            ("setp", _) => self.write(destination, truth),
            _ => {
                let ones = Formula::Immediate(-1, self.ty()?.bits);
                self.write(destination, truth.select(ones, Formula::ZERO))
            }
        }
    }

    /// `selp` and `slct`.
    pub fn select(&mut self) -> Option<Vec<Effect>> {
        let [destination, a, b, test] = self.operands()?;
        let truth = match self.instruction.opcode.as_str() {
            "selp" => self.bits(test, 1)?,
            _ => {
                let ty = self.ty()?;
                self.value(test, ty)?
                    .compare(Relation::GreaterOrEqual, Formula::ZERO)
            }
        };
        let bits = self.ty()?.bits;
        let sides = [self.bits(a, bits)?, self.bits(b, bits)?];
        let value = word_by_word(sides, bits, |[a, b]| truth.clone().select(a, b));
        self.write(destination, value)
    }
}
