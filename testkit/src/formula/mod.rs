//! Random valid specs, as text, and moduli of every shape.

mod residues;
mod writer;

pub use residues::whole_language;

use num_bigint::BigUint;

use crate::Random;
use writer::{Level, Writer};

/// The counts of limbs that most formulas have.
const SHORT: [usize; 9] = [1, 2, 2, 3, 4, 4, 5, 8, 9];

/// Sums, differences, comparisons, shifts, bit operations, selects, tuples and `let`.
pub fn chains(random: &mut Random) -> String {
    integer_spec(random, Level::Chains, &SHORT)
}

/// As [`chains`], with products, squares, and `/` and `%` by constants.
pub fn products(random: &mut Random) -> String {
    integer_spec(random, Level::Products, &SHORT)
}

/// As [`products`], with run-time division, the number-theory methods, `let mut` and `for`.
pub fn number_theory(random: &mut Random) -> String {
    integer_spec(random, Level::NumberTheory, &SHORT)
}

/// As [`number_theory`], on numbers that lanes would share.
pub fn wide_integers(random: &mut Random) -> String {
    integer_spec(random, Level::NumberTheory, &[13, 16, 17, 20, 24, 32, 35])
}

/// As [`number_theory`], with signs, `.abs()` and `.pow()`, and often the host's own integers.
pub fn signed(random: &mut Random) -> String {
    let mut writer = Writer::new(random, Level::Signed);
    let (expression, can_carry) = writer.integers();
    let (width, declared) = writer.random.pick(&[
        ("1 limb, signed", "2"),
        ("3 limbs, signed", "1"),
        ("2 u64 limbs, signed", "3"),
        ("2 limbs", "signed 3"),
        ("5 limbs", "signed _"),
        ("i64", "u128"),
        ("i128", "i64"),
        ("u128", "i128"),
    ]);
    let carry = if can_carry && writer.one_in(2) {
        ", carry_out"
    } else {
        ""
    };
    let items = declarations(&expression, &[("a", declared), ("k", "u32"), ("f", "bool")]);
    format!("{expression} over {width}{items}{carry}{}", writer.style())
}

/// Rounds on an array, with a table, a function and loop indices, of integers or of residues.
pub fn arrays(random: &mut Random) -> String {
    let words = random.pick(&[1, 1, 2, 3, 8]);
    let modulus = (random.below(3) > 0).then(|| modulus(random, words));
    let mut writer = Writer::new(random, Level::Products);
    let expression = writer.rounds(modulus.is_some());
    let (clause, form) = match modulus {
        Some(modulus) if modulus.bit(0) => {
            let form = writer
                .random
                .pick(&["", ", montgomery", ", montgomery, a: lazy"]);
            (format!(" mod {modulus:#x}"), form)
        }
        Some(modulus) => (format!(" mod {modulus:#x}"), ""),
        None => (String::new(), writer.random.pick(&["", ", signed"])),
    };
    let items = declarations(&expression, &[("f", "bool"), ("k", "u32")]);
    format!(
        "{expression}{clause} over {words} limbs, s: [_; 3]{items}{form}{}",
        writer.style()
    )
}

/// A formula in an extension, which need not be a field, of a constant from [`modulus`].
pub fn towers(random: &mut Random) -> String {
    let words = random.pick(&[1, 1, 1, 2, 4, 5]);
    let modulus = modulus(random, words) | BigUint::from(1u32);
    let mut writer = Writer::new(random, Level::Products);
    writer.names.extend(["u", "a[1]"]);
    if writer.one_in(4) {
        writer.names.extend(["(a.pow(n))", "(a.pow(3))"]);
    }
    let expression = writer.residues(true);
    let value = writer.literal();
    let tower = writer.random.pick(&[
        "u.pow(2) = -1",
        "u.pow(2) = V",
        "u.pow(3) = V",
        "u.pow(4) = -V",
        "i.pow(2) = -1, adjoin u.pow(2) = V + i",
        "i.pow(3) = V, adjoin u.pow(2) = i",
        "u.pow(3) = u + 1",
        "u.pow(4) = V * u * u - 1",
        "i.pow(2) = V - i, adjoin u.pow(2) = i * u + 1",
    ]);
    let (tower, form) = (
        tower.replace('V', &value),
        writer.random.pick(&["", ", montgomery"]),
    );
    let exponent = writer.random.pick(&["u32", "public 2"]);
    let declared = [("c", "base"), ("b", "lazy"), ("f", "bool"), ("n", exponent)];
    let items = declarations(&expression, &declared);
    format!("{expression} mod {modulus:#x} over {words} limbs, adjoin {tower}{items}{form}")
}

/// A formula on residues, in plain or Montgomery form, with a constant from [`modulus`].
pub fn modular(random: &mut Random) -> String {
    let words = random.pick(&[1, 1, 2, 2, 3, 4, 5, 6, 7, 8, 8, 12]);
    let modulus = modulus(random, words);
    let is_odd = modulus.bit(0);
    let mut writer = Writer::new(random, Level::Products);
    let expression = writer.residues(is_odd);
    let words = words + usize::from(writer.one_in(8));
    let over = match words.is_multiple_of(2) && writer.one_in(5) {
        true => format!("{} u64 limbs", words / 2),
        false => format!("{words} limbs"),
    };
    let form = if is_odd && writer.one_in(2) {
        ", montgomery"
    } else {
        ""
    };
    let bit = if mentions(&expression, "f") {
        ", f: bool"
    } else {
        ""
    };
    format!(
        "{expression} mod {modulus:#x} over {over}{bit}{form}{}",
        writer.style()
    )
}

/// A modulus of at most `words` 32-bit limbs: dense or sparse, odd or even, with or without spare
/// top bits, near a power of two, or with limbs of 0, 1 and all ones.
pub fn modulus(random: &mut Random, words: usize) -> BigUint {
    let bits = 32 * words - random.pick(&[0, 0, 0, 1, 1, 2, 3, 7, 23, 30]);
    let power = |exponent: usize| BigUint::from(1u32) << exponent;
    let top = power(bits - 1);
    let dense = BigUint::new((0..words).map(|_| random.uniform()).collect()) % &top;
    let small =
        BigUint::from(random.pick(&[1u64, 3, 19, 189, 977, (1 << 32) + 977, u64::MAX])) % &top;
    let modulus = match random.below(10) {
        0 | 1 => top + (dense | power(0)),
        2 => top + (dense >> 1 << 1),
        3 => power(bits) - small.max(power(0)),
        4 => top + small * random.below(2),
        5 => {
            let terms = (1..words).map(|word| (power(32 * word), random.below(4)));
            let fits = terms.filter(|(term, _)| *term < top);
            fits.fold(power(bits) - 1u32, |sum, (term, choice)| {
                if choice == 0 { sum - term } else { sum }
            }) + 2 * random.below(2)
        }
        6 => {
            let zeros = random.below(bits);
            top + ((dense >> zeros << zeros) | power(0))
        }
        7 => top + (dense | (power(random.below(bits)) - 1u32)),
        _ => (random.number(words) % &top + top) | BigUint::from(random.below(4).min(1)),
    };
    modulus.clamp(power(1), power(32 * words) - 1u32)
}

fn mentions(expression: &str, name: &str) -> bool {
    expression
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .any(|word| word == name)
}

/// An item for each of these names that `expression` mentions.
fn declarations(expression: &str, widths: &[(&str, &str)]) -> String {
    let used = widths.iter().filter(|(name, _)| mentions(expression, name));
    used.map(|(name, width)| format!(", {name}: {width}"))
        .collect()
}

fn integer_spec(random: &mut Random, level: Level, limbs: &[usize]) -> String {
    let mut writer = Writer::new(random, level);
    let (expression, can_carry) = writer.integers();
    let mut spec = format!("{expression} over {} ", writer.random.pick(limbs));
    spec += if writer.one_in(6) {
        "u64 limbs"
    } else {
        "limbs"
    };
    for name in ["a", "b", "c"] {
        if mentions(&expression, name) && writer.one_in(3) {
            spec += &format!(
                ", {name}: {}",
                1 + writer.random.below(limbs[limbs.len() - 1] - 2)
            );
        }
    }
    spec += &declarations(&expression, &[("k", "u32"), ("f", "bool")]);
    if can_carry && writer.one_in(2) {
        spec += ", carry_out";
    }
    spec + &writer.style()
}
