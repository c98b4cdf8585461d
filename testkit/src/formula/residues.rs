//! Modular formulas that draw on the whole language: every operation, modulus and shape of operand.

use super::writer::{Level, Writer};
use super::{declarations, modulus};
use crate::Random;

/// Primes, with their words. Between them, p - 1 has from 1 to 192 factors of two.
const PRIMES: [(&str, usize); 9] = [
    ("97", 1),
    ("babybear::Fq", 1),
    ("goldilocks::Fq", 2),
    ("(1 << 127) - 1", 4),
    ("bn254::Fr", 8),
    ("secp256k1::Fq", 8),
    ("stark252::Fq", 8),
    ("bls12_381::Fq", 12),
    ("p521::Fq", 17),
];

/// What is known of a formula's modulus.
struct Modulus {
    text: String,
    words: usize,
    is_odd: bool,
    is_prime: bool,
}

impl Modulus {
    fn draw(random: &mut Random) -> Self {
        let words = random.pick(&[1, 2, 3, 4, 5, 8, 8, 9, 12, 16, 18, 24, 32, 33, 40]);
        match random.below(5) {
            0 => {
                let (text, words) = random.pick(&PRIMES);
                Self {
                    text: text.to_owned(),
                    words,
                    is_odd: true,
                    is_prime: true,
                }
            }
            1 => {
                let constant = modulus(random, words);
                Self {
                    text: format!("{constant:#x}"),
                    words,
                    is_odd: constant.bit(0),
                    is_prime: false,
                }
            }
            _ => Self {
                text: "m".to_owned(),
                words,
                is_odd: random.below(2) == 0,
                is_prime: false,
            },
        }
    }
}

/// A formula with powers, inverses, roots or loops, modulo a constant or an operand, whose operands may
/// be words, bits, narrow, lazy, signed, public or arrays.
pub fn whole_language(random: &mut Random) -> String {
    let modulus = Modulus::draw(random);
    let montgomery = modulus.is_odd && random.below(2) == 0;
    let mut writer = Writer::new(random, Level::Products);
    writer.names.extend(["s[0]", "s[1]", "w", "residue(k)"]);
    let first = step(&mut writer, &modulus);
    writer.names.extend(["d"; 5]);
    let second = step(&mut writer, &modulus);
    let last = writer.random.pick(&[
        "d == a",
        "integer(d)",
        "[d, a * d]",
        "d * w",
        "integer(d).bit(k)",
    ]);
    let expression = format!("{{ let d = a * {first}; ({second}, {last}) }}");

    let words = modulus.words;
    let short = 1 + writer.random.below(words);
    let is_constant = modulus.text != "m";
    // Montgomery's form has no narrow residues.
    let narrow = match montgomery {
        true => words.to_string(),
        false => writer.random.pick(&["u32".to_owned(), short.to_string()]),
    };
    let exponent = writer
        .random
        .pick(&["u32", "1", "2", "public 2", "public u32"]);
    let integer = writer.random.pick(&["1", "3", "signed 2", "11"]);
    let mut declared = vec![
        ("s", "[_; 2]"),
        ("w", &narrow),
        ("n", exponent),
        ("e", integer),
        ("k", "public u32"),
        ("f", "bool"),
    ];
    declared.extend(writer.one_in(3).then_some(("b", "lazy")));
    let mut items = declarations(&expression, &declared);
    if !is_constant && writer.one_in(5) {
        items += &format!(", m: {} bits", 32 * words - writer.random.below(31));
    }
    for (item, applies) in [
        ("montgomery", montgomery),
        ("lazy", is_constant && writer.one_in(6)),
        ("constant_time", writer.one_in(6)),
    ] {
        items.extend(applies.then(|| format!(", {item}")));
    }
    let style = writer.style();
    format!(
        "{expression} mod {} over {words} limbs{items}{style}",
        modulus.text
    )
}

/// One of the costly operations, on short expressions.
fn step(writer: &mut Writer, modulus: &Modulus) -> String {
    let x = format!("(a + {})", writer.residue(1, modulus.is_odd));
    let y = writer.residue(1, modulus.is_odd);
    match writer.random.below(if modulus.is_prime { 12 } else { 9 }) {
        0 | 1 => format!("{x}.pow(n)"),
        2 => format!(
            "{x}.pow({})",
            writer.random.pick(&["k & 63", "n >> 20", "n * 3 + k"])
        ),
        3 => format!(
            "{x}.pow({})",
            writer
                .random
                .pick(&["0", "2", "5", "7", "65537", "0xb7e15163"])
        ),
        4 | 5 => format!("({x}.inv() - {y})"),
        6 => format!("({{ let mut x = {x}; for _ in 0..k & 3 {{ x = x * x + {y}; }} x }})"),
        7 => format!("({{ let mut x = {x}; for i in 0..3 {{ x = x * {y} - s[i % 2]; }} x }})"),
        8 => format!("({x} * {y} - w * residue(e))"),
        9 | 10 => format!("{x}.sqrt()"),
        _ => format!("(if {x}.is_square() {{ {x} }} else {{ {y} }})"),
    }
}
