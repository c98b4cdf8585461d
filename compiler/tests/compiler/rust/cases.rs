//! Specs to compile, with values for their symbolic lengths.

use carry_chain_syntax::{Shape, Spec};
use carry_chain_testkit::Random;

use crate::oracle::parse;

/// A spec that may have the lengths `N` and `M`, and what they are.
#[derive(Clone)]
pub struct Case {
    pub text: String,
    pub n: usize,
    pub m: usize,
}

impl Case {
    pub fn new(text: &str, n: usize, m: usize) -> Self {
        Self {
            text: text.to_owned(),
            n,
            m,
        }
    }

    /// The same formula with literal lengths, and a plain modulus in place of a prepared one.
    pub fn reference(&self) -> Spec {
        let text = self
            .text
            .replace('N', &self.n.to_string())
            .replace('M', &self.m.to_string());
        parse(&text.replace(", p: prepared", ""))
    }

    /// The arguments of the const parameters, in the order in which the spec has them.
    pub fn lengths(&self) -> Vec<String> {
        let value = |symbol: &str| if symbol == "N" { self.n } else { self.m };
        parse(&self.text)
            .symbols
            .iter()
            .map(|symbol| value(&symbol.1).to_string())
            .collect()
    }
}

/// The Rust type of `shape` in a spec whose lengths are literal.
pub fn type_of(spec: &Spec, shape: &Shape) -> String {
    match shape {
        Shape::Bool => "bool".to_owned(),
        Shape::Word => "u32".to_owned(),
        Shape::Limbs(length) => format!("[u{}; {}]", spec.limb_bits, spec.spelling(length)),
        Shape::Prepared => panic!("the reference has no prepared value"),
    }
}

/// Each operation that a symbolic length allows, in each way that it is lowered.
pub const GENERIC: [&str; 23] = [
    "a + b + c over N limbs, c: bool, carry_out",
    "a - b - c over N limbs, b: M, c: bool, carry_out, split 3",
    "a - b over N u64 limbs, a: M, carry_out, flag_free",
    "(-a, a + k - 0x1_0000_0005, b, b, 7) over N limbs, k: u32, b: 3",
    "(a < b, a + a >= b - 1, a == b, a - a != 0) over N limbs, b: M",
    "a + b over 5 limbs, b: M, carry_out, split 1",
    "{ let d = a - b; if d < 0 { -d } else { d } } over N limbs, b: M",
    "a * b over N limbs",
    "a * b + c over N limbs, a: M, b: M, carry_out",
    "(a - b) * (c - 5) over N limbs, b: M, c: 2, carry_out, split 4",
    "(a * b, a * -3 < b * b) over N u64 limbs, b: M",
    "a * b over N limbs, b: M, split 1",
    "{ let mut x = a - b; x * x } over N limbs, carry_out, flag_free",
    "a * b mod m over N limbs, montgomery",
    "(a + b, a - b, -a, a == b) mod m over N limbs, montgomery, split 2",
    "a * a * 5 - 1000 * b + 1 + c mod m over N u64 limbs, c: bool, montgomery",
    "if c { a * b + 3 } else { 0x1_2345_6789 } mod p over N limbs, c: bool, p: prepared, montgomery",
    "a * b - 1 mod p over N u64 limbs, p: prepared, montgomery, flag_free",
    "a * b + 2 mod 0xffff_fffb over N limbs, montgomery, b: M",
    "a * b - 9 mod m over N limbs, m: u32, montgomery",
    "(a - 1).pow(e) + a.pow(k) over N limbs, e: M, k: public u32",
    "(integer(a * b), integer(a).bit(k)) mod m over N limbs, k: u32, montgomery",
    "(integer(a) + e, e.bit(3)) mod 0xffff_fffb over N limbs, e: 31 bits, montgomery",
];

/// A random exact formula in `+ - *` on operands of unequal symbolic widths.
pub fn random_generic(random: &mut Random) -> String {
    fn term(random: &mut Random, depth: usize) -> String {
        if depth == 0 {
            return random
                .pick(&["a", "b", "a", "b", "k", "3", "0xffff_ffff_ffff_ffff"])
                .to_owned();
        }
        let (x, y) = (term(random, depth - 1), term(random, depth - 1));
        match random.below(7) {
            0 => format!("(if {x} < {y} {{ {y} }} else {{ -{x} }})"),
            choice => format!("({x} {} {y})", ["+", "-", "*"][choice % 3]),
        }
    }
    let flag = random.pick(&["", ", carry_out"]);
    format!(
        "{} + a - b - k over N limbs, b: M, k: u32{flag}",
        term(random, 2)
    )
}
