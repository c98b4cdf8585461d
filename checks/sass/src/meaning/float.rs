//! Floating-point arithmetic and conversions.

use super::Explainer;
use super::text::sum;
use crate::exact::Formula;
use crate::instruction::{Kind, Operand};

pub const FUNCTIONS: [(&str, &str); 10] = [
    ("RCP", "1 / $"),
    ("RSQ", "1 / sqrt($)"),
    ("SQRT", "sqrt($)"),
    ("EX2", "exp2($)"),
    ("LG2", "log2($)"),
    ("SIN", "sin($)"),
    ("COS", "cos($)"),
    ("TANH", "tanh($)"),
    (
        "RCP64H",
        "the high word of 1 / (the double whose high word is $)",
    ),
    (
        "RSQ64H",
        "the high word of 1 / sqrt(the double whose high word is $)",
    ),
];

impl Explainer<'_> {
    /// A source of the opcode's own type. Old listings print a float's bits in hex.
    pub(super) fn number(&mut self, operand: &Operand) -> String {
        if self.opcode.name.starts_with('D') {
            self.meaning.doubles.extend(operand.register());
        }
        match operand.kind {
            Kind::Integer(bits @ 0x10_0000..)
                if self.opcode.name.starts_with('F') && operand.name.starts_with("0x") =>
            {
                format!("{:?}", f32::from_bits(bits as u32))
            }
            _ => self.value(operand, self.words()),
        }
    }

    /// The same for several. An immediate for two halves is printed as two numbers.
    pub(super) fn numbers(&mut self, mut operands: &[Operand]) -> Vec<String> {
        let is_literal = |operand: &Operand| matches!(operand.kind, Kind::Integer(_) | Kind::Other);
        let mut texts = Vec::new();
        while let Some(first) = operands.split_off_first() {
            let mut text = self.number(first);
            if self.opcode.name.starts_with('H')
                && is_literal(first)
                && let Some(low) = operands.first().filter(|next| is_literal(next))
            {
                text = format!("({text}, {})", self.number(low));
                operands = &operands[1..];
            }
            texts.push(text);
        }
        texts
    }
}

pub fn arithmetic(e: &mut Explainer) -> Option<String> {
    let (d, sources) = e.instruction.operands.split_first()?;
    let sources = e.numbers(sources);
    let value = match (&e.opcode.name[1..4], &sources[..]) {
        ("ADD", [_, _]) => sum(sources),
        ("MUL", [a, b]) => format!("{a} * {b}"),
        ("FMA" | "MAD", [a, b, c]) => sum([format!("{a} * {b}"), c.clone()]),
        _ => return None,
    };
    e.meaning.note(e.opcode.title);
    e.is_approximate = true;
    Some(e.assign(d, e.words(), &value))
}

/// The bits of a number that half precision holds exactly.
fn half_bits(text: &str) -> Option<u64> {
    let is_held = |value: &f64| value.abs() <= 65504.0 || value.is_infinite();
    let value: f64 = text.parse().ok().filter(is_held)?;
    // Infinity has the bits that 2^16 would.
    let value = value.clamp(-65536.0, 65536.0);
    let exponent = value.abs().log2().floor().max(-14.0);
    let magnitude = (exponent + 14.0) * 1024.0 + (value.abs() / exponent.exp2() * 1024.0).round();
    Some(u64::from(value.is_sign_negative()) << 15 | magnitude as u64)
}

/// ptxas also uses `HFMA2` to load a constant, since its pipe is otherwise idle.
pub fn half_multiply_add(e: &mut Explainer) -> Option<String> {
    let (d, a, b, high, low) = match &e.instruction.operands[..] {
        [d, a, b, high, low] if a.kind == Kind::Zero && b.kind == Kind::Zero => {
            (d, a, b, high, low)
        }
        _ => return arithmetic(e),
    };
    let bits = half_bits(&high.name)? << 16 | half_bits(&low.name)?;
    e.meaning.constant = Some(bits);
    e.meaning
        .note("a constant, loaded as two half-precision numbers");
    // The product of zeros is added: only if it is -0 does it leave a half of -0 as it is.
    e.is_approximate |= (a.sign, b.sign) != (Some('-'), None);
    Some(e.set(d, 1, Formula::Number(bits.into())))
}

/// `MUFU`, and the opcodes of sm_1x that are named after their function.
pub fn function(e: &mut Explainer) -> Option<String> {
    let [d, a] = &e.instruction.operands[..] else {
        return None;
    };
    let own = FUNCTIONS
        .iter()
        .find(|row| row.0 == e.opcode.name)
        .map(|row| row.1);
    let value = own
        .or(e.instruction.look_up(&FUNCTIONS))?
        .replace('$', &e.value(a, 1));
    Some(e.assign(d, 1, &value) + ", approximately")
}

/// A type such as `U64`, as its letter and bits.
pub fn type_of(suffix: &str) -> Option<(char, u32)> {
    let bits = suffix.strip_prefix(['U', 'S', 'F'])?.parse().ok()?;
    suffix
        .chars()
        .next()
        .zip(matches!(bits, 8 | 16 | 24 | 32 | 64).then_some(bits))
}

/// `I2F`, `F2I`, `F2F` and `I2I`. A type that is not given is `F32` or `S32`.
pub fn convert(e: &mut Explainer) -> Option<String> {
    let [d, a] = &e.instruction.operands[..] else {
        return None;
    };
    let mut types: Vec<_> = e
        .instruction
        .suffixes
        .iter()
        .filter_map(|suffix| type_of(suffix))
        .collect();
    let [to, from] = [2, 0].map(|place| {
        let is_float = e.opcode.name[place..].starts_with('F');
        let given = types.iter().position(|ty| (ty.0 == 'F') == is_float);
        given.map_or((if is_float { 'F' } else { 'S' }, 32), |index| {
            types.remove(index)
        })
    });
    let name = |(letter, bits): (char, u32)| format!("{}{bits}", letter.to_ascii_lowercase());
    let value = format!(
        "{} converted from {} to {}",
        e.value(a, from.1.div_ceil(32)),
        name(from),
        name(to)
    );
    Some(e.assign(d, to.1.div_ceil(32), &value) + &e.carries_out(&[]))
}

/// `F2FP`, which converts two floats at once.
pub fn pack(e: &mut Explainer) -> Option<String> {
    let (d, sources) = e.instruction.operands.split_first()?;
    let [high, low] = e.values(sources).filter(|_| e.has("PACK_AB"))?;
    let format = if e.has("BF16") { "bf16" } else { "f16" };
    Some(e.assign(
        d,
        1,
        &format!("{high} and {low} as {format}, in its high and low half"),
    ))
}
