//! The operations and widths that `breadth` times.

use carry_chain_syntax::Modulus;
use carry_chain_testkit::Random;
use num_bigint::BigUint;

use crate::batch::Problem;
use crate::rows::{odd, uniform};
use crate::wide::PERIOD;
use crate::{Result, parse};

/// In bits. Half are not powers of two, and 544 and 1312 fill no count of lanes.
const WIDTHS: [usize; 10] = [96, 256, 544, 1024, 1312, 2048, 3072, 4096, 6144, 8192];

/// Each operation with its spec, where N is the count of limbs, D twice that and H half; and the
/// products of words that the schoolbook method needs for it, in units of N squared.
const AT_EACH_WIDTH: [(&str, &str, Products); 25] = [
    ("sum", "a + b over N limbs", Fixed(0.0)),
    ("minimum", "a.min(b) over N limbs", Fixed(0.0)),
    ("bitwise", "a & b ^ !a over N limbs", Fixed(0.0)),
    ("fixed_shift", "a >> 77 over N limbs", Fixed(0.0)),
    (
        "shift",
        "a << k % (32 * N) over N limbs, k: u32",
        Fixed(0.0),
    ),
    (
        "counts",
        "a.bit_len() + a.count_ones() + a.trailing_zeros() over 1 limb, a: N",
        Fixed(0.0),
    ),
    ("times_word", "a * k over N limbs, k: u32", Fixed(0.0)),
    ("over_word", "a / k over N limbs, k: u32", Fixed(0.0)),
    (
        "over_constant",
        "a / 10000000000000000000 over N limbs",
        Fixed(0.0),
    ),
    ("low_product", "a * b over N limbs", Fixed(0.5)),
    ("square", "a * a over D limbs, a: N", Fixed(0.5)),
    ("product", "a * b over D limbs, a: N, b: N", Fixed(1.0)),
    ("quotient", "a / b over N limbs, b: H", Fixed(0.25)),
    ("remainder", "t % m over N limbs, t: D", Fixed(1.0)),
    ("isqrt", "a.isqrt() over N limbs", Fixed(0.125)),
    // About 2.1 division steps a bit, 30 to a matrix: 4 products a word of the shrinking pair, and 6
    // a word of the cofactors.
    ("gcd", "a.gcd(b) over N limbs", Fixed(4.5)),
    ("inverse", "a.inv() mod m over N limbs", Fixed(18.0)),
    ("addmod", "a + b mod m over N limbs", Fixed(0.0)),
    ("mulmod", "a * b mod m over N limbs", Fixed(2.0)),
    (
        "montgomery",
        "a * b mod m over N limbs, montgomery",
        Fixed(2.0),
    ),
    (
        "word_factor",
        "a * residue(k) mod m over N limbs, montgomery, k: u32",
        Fixed(0.0),
    ),
    (
        "to_montgomery",
        "a.to_montgomery() mod m over N limbs",
        Fixed(1.0),
    ),
    (
        "power_65537",
        "a.pow(65537) mod m over N limbs",
        Fixed(26.0),
    ),
    (
        "power",
        "a.pow(e) mod m over N limbs, e: public",
        ForEachBit(1.8),
    ),
    (
        "secret_power",
        "a.pow(e) mod m over N limbs",
        ForEachBit(1.8),
    ),
];

/// The same for constant moduli, with their limbs.
const IN_FIELDS: [(&str, &str, usize, Products); 9] = [
    (
        "babybear_sum",
        "a + b mod babybear::Fq over 1 limb",
        1,
        Fixed(0.0),
    ),
    (
        "babybear_product",
        "a * b mod babybear::Fq over 1 limb, montgomery",
        1,
        Fixed(2.0),
    ),
    (
        "goldilocks_product",
        "a * b mod goldilocks::Fq over 2 limbs",
        2,
        Fixed(1.0),
    ),
    (
        "bn254_product",
        "a * b mod bn254::Fq over 8 limbs, montgomery",
        8,
        Fixed(2.0),
    ),
    (
        "bn254_literal_factor",
        "a * 4000000007 mod bn254::Fq over 8 limbs, montgomery",
        8,
        Fixed(0.25),
    ),
    (
        "bn254_word_factor",
        "a * residue(k) mod bn254::Fq over 8 limbs, montgomery, k: u32",
        8,
        Fixed(0.25),
    ),
    (
        "bn254_inverse",
        "a.inv() mod bn254::Fq over 8 limbs, montgomery",
        8,
        Fixed(22.0),
    ),
    (
        "bn254_root",
        "a.sqrt() mod bn254::Fq over 8 limbs, montgomery",
        8,
        ForEachBit(1.8),
    ),
    (
        "bls12_381_legendre",
        "if a.is_square() { a } else { -a } mod bls12_381::Fq over 12 limbs, montgomery",
        12,
        Fixed(4.5),
    ),
];

#[derive(Clone, Copy)]
enum Products {
    Fixed(f64),
    ForEachBit(f64),
}
use Products::{Fixed, ForEachBit};

pub struct Case {
    pub operation: &'static str,
    pub bits: usize,
    text: String,
    products: Products,
}

impl Case {
    pub fn all() -> Vec<Self> {
        let mut all = Vec::new();
        for (operation, text, products) in AT_EACH_WIDTH {
            for bits in WIDTHS {
                let limbs = bits / 32;
                let lengths = [('N', limbs), ('D', 2 * limbs), ('H', limbs / 2)];
                let fill = |text: String, (letter, length): (char, usize)| {
                    text.replace(letter, &length.to_string())
                };
                all.push(Self {
                    operation,
                    bits,
                    text: lengths.into_iter().fold(text.to_owned(), fill),
                    products,
                });
            }
        }
        all.extend(IN_FIELDS.map(|(operation, text, limbs, products)| Self {
            operation,
            bits: 32 * limbs,
            text: text.to_owned(),
            products,
        }));
        all
    }

    /// With a dot at each end, so that `--only .product.` leaves out the other products.
    pub fn name(&self) -> String {
        format!("breadth.{}.{}.", self.operation, self.bits)
    }

    /// The products of words in one row, by the schoolbook method.
    pub fn products(&self) -> f64 {
        let square = (self.bits as f64 / 32.0).powi(2);
        match self.products {
            Fixed(count) => count * square,
            ForEachBit(count) => count * square * self.bits as f64,
        }
    }

    /// Uniform rows, each with an odd modulus of its own that has all its bits.
    pub fn problem(&self) -> Result<Problem> {
        let spec = parse(&self.text)?;
        let random = &mut Random::new(self.bits as u64);
        let modulus = |_| match &spec.modulus {
            Some(Modulus::Constant(modulus)) => modulus.clone(),
            _ => odd(random, self.bits),
        };
        let moduli = Vec::from_iter((0..PERIOD).map(modulus));
        let mut columns = Vec::new();
        for operand in &spec.operands {
            let words = spec.shape_words(&operand.shape).expect("a literal length");
            let value = |m: &BigUint| match operand.name.as_str() {
                "m" => m.clone(),
                // Other libraries need the high half of a dividend to be below the divisor.
                "t" => uniform(random, words) % (m << self.bits),
                _ if operand.is_residue => uniform(random, words + 2) % m,
                _ => uniform(random, words),
            };
            columns.push((
                operand.name.as_str(),
                Vec::from_iter(moduli.iter().map(value)),
            ));
        }
        let columns = Vec::from_iter(columns.iter().map(|(name, values)| (*name, &values[..])));
        Problem::new(&self.text, &columns)
    }
}
