//! Random valid specs, as text, and moduli of every shape.

use num_bigint::BigUint;

use crate::Random;

/// Sums, differences, comparisons, shifts, bit operations, selects, tuples and `let`.
pub fn chains(random: &mut Random) -> String {
    integer_spec(random, Level::Chains)
}

/// As [`chains`], with products, squares, and `/` and `%` by constants.
pub fn products(random: &mut Random) -> String {
    integer_spec(random, Level::Products)
}

/// As [`products`], with run-time division, the number-theory methods, `let mut` and `for`.
pub fn number_theory(random: &mut Random) -> String {
    integer_spec(random, Level::NumberTheory)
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

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Chains,
    Products,
    NumberTheory,
}

fn mentions(expression: &str, name: &str) -> bool {
    expression
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .any(|word| word == name)
}

fn integer_spec(random: &mut Random, level: Level) -> String {
    let mut writer = Writer::new(random, level);
    let (expression, can_carry) = writer.integers();
    let mut spec = format!(
        "{expression} over {} ",
        writer.random.pick(&[1, 2, 2, 3, 4, 4, 5, 8, 9])
    );
    spec += if writer.one_in(6) {
        "u64 limbs"
    } else {
        "limbs"
    };
    for name in ["a", "b", "c"] {
        if mentions(&expression, name) && writer.one_in(3) {
            spec += &format!(", {name}: {}", 1 + writer.random.below(7));
        }
    }
    for (name, shape) in [("k", "u32"), ("f", "bool")] {
        if mentions(&expression, name) {
            spec += &format!(", {name}: {shape}");
        }
    }
    if can_carry && writer.one_in(2) {
        spec += ", carry_out";
    }
    spec + &writer.style()
}

struct Writer<'a> {
    random: &'a mut Random,
    level: Level,
    /// The names that an expression may use.
    names: Vec<&'static str>,
}

impl<'a> Writer<'a> {
    fn new(random: &'a mut Random, level: Level) -> Self {
        Self {
            random,
            level,
            names: vec!["a", "a", "b", "b", "c"],
        }
    }

    fn one_in(&mut self, chances: usize) -> bool {
        self.random.below(chances) == 0
    }

    fn style(&mut self) -> String {
        match self.random.below(6) {
            0 => ", flag_free".into(),
            1 | 2 => format!(", split {}", 1 + self.random.below(4)),
            _ => String::new(),
        }
    }

    fn literal(&mut self) -> String {
        let words = self.random.pick(&[1, 1, 2, 3, 5]);
        match self.one_in(2) {
            true => self.random.pick(&[0, 1, 2, 3, 4, 8, 10, 977]).to_string(),
            false => format!("{:#x}", self.random.number(words)),
        }
    }

    fn leaf(&mut self) -> String {
        match self.random.below(10) {
            0 => self.literal(),
            1 => "f".into(),
            _ => self.random.pick(&self.names).into(),
        }
    }

    /// A whole expression that uses `a`, and whether `carry_out` can go with it.
    fn integers(&mut self) -> (String, bool) {
        let depth = self.random.below(3);
        let op = self.random.pick(if self.level == Level::Chains {
            &["+", "-"][..]
        } else {
            &["*", "*", "-"]
        });
        let first = format!("(a {op} {})", self.integer(depth));
        match self.random.below(9) {
            0 => (format!("({first}, {})", self.integer(2)), false),
            1 => (format!("({}, {first})", self.condition(1)), false),
            2 => (format!("({first} << k) ^ {}", self.integer(1)), false),
            3 | 4 => {
                self.names.extend(["d"; 4]);
                (
                    format!("{{ let d = {first}; {} + d }}", self.integer(2)),
                    true,
                )
            }
            5 if self.level == Level::NumberTheory => {
                self.names.extend(["x", "x", "y", "y"]);
                let count = self.random.pick(&["0", "1", "5", "k & 7"]);
                let (x, y, condition) = (self.integer(1), self.integer(1), self.condition(0));
                let body = format!("(x, y) = ({x}, x); if {condition} {{ y += {y}; }}");
                (
                    format!(
                        "{{ let mut x = {first}; let mut y = 1; for _ in 0..{count} {{ {body} }} x - y }}"
                    ),
                    true,
                )
            }
            6 => (first, true),
            _ => (
                format!(
                    "{first} {} {}",
                    self.random.pick(&["+", "-"]),
                    self.integer(depth)
                ),
                true,
            ),
        }
    }

    /// Either one token or bracketed, so that it can go anywhere.
    fn integer(&mut self, depth: usize) -> String {
        if depth == 0 {
            return if self.one_in(12) {
                "k".into()
            } else {
                self.leaf()
            };
        }
        let (x, y) = (self.integer(depth - 1), self.integer(depth - 1));
        let count = self.random.pick(&[0, 1, 5, 31, 32, 33, 64, 77, 128, 300]);
        let choices = match self.level {
            Level::Chains => 12,
            Level::Products => 19,
            Level::NumberTheory => 27,
        };
        match self.random.below(choices) {
            0 | 1 => format!("({x} + {y})"),
            2 | 3 => format!("({x} - {y})"),
            4 => format!("({x} {} {y})", self.random.pick(&["&", "|", "^"])),
            5 => format!("({}{x})", self.random.pick(&["-", "!"])),
            6 => format!("({x} << {count})"),
            7 => format!("({x} >> {count})"),
            8 => format!("({x} >> {})", self.random.pick(&["k", "(k & 127)"])),
            9 => format!("({x}.{}({y}))", self.random.pick(&["min", "max"])),
            10 => format!(
                "(if {} {{ {x} }} else {{ {y} }})",
                self.condition(depth - 1)
            ),
            11 => self.condition(depth - 1),
            12..=15 => format!("({x} * {y})"),
            16 => format!("({x} * {x})"),
            17 | 18 => format!(
                "({x}.max(0) {} {})",
                self.random.pick(&["/", "%"]),
                self.literal()
            ),
            19..=22 => format!("({x}.max(0) {} {y}.max(0))", self.random.pick(&["/", "%"])),
            23 => format!("({x}.max(0).gcd({y}.max(0)))"),
            _ => format!(
                "({x}.max(0).{}())",
                self.random
                    .pick(&["isqrt", "bit_len", "count_ones", "trailing_zeros"])
            ),
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        let op = self.random.pick(&["<", "<=", ">", ">=", "==", "!="]);
        let comparison = format!("({} {op} {})", self.integer(depth), self.integer(0));
        match self.random.below(8) {
            0 => "f".into(),
            1 => format!(
                "(!{comparison} {} {})",
                self.random.pick(&["&&", "||", "^"]),
                self.condition(0)
            ),
            _ => comparison,
        }
    }

    /// A whole expression on residues that uses `a`.
    fn residues(&mut self, is_odd: bool) -> String {
        let depth = self.random.below(3);
        let first = format!(
            "(a {} {})",
            self.random.pick(&["*", "*", "+", "-"]),
            self.residue(depth, is_odd)
        );
        match self.random.below(6) {
            0 => format!(
                "({first}, {} == {})",
                self.residue(1, is_odd),
                self.residue(0, is_odd)
            ),
            1 | 2 => {
                self.names.extend(["d"; 4]);
                format!(
                    "{{ let d = {first}; ({}, d * {}) }}",
                    self.residue(2, is_odd),
                    self.residue(1, is_odd)
                )
            }
            _ => first,
        }
    }

    fn residue(&mut self, depth: usize, is_odd: bool) -> String {
        if depth == 0 {
            return self.leaf();
        }
        let (x, y) = (
            self.residue(depth - 1, is_odd),
            self.residue(depth - 1, is_odd),
        );
        match self.random.below(if is_odd { 15 } else { 13 }) {
            0 | 1 => format!("({x} + {y})"),
            2 | 3 => format!("({x} - {y})"),
            4..=6 => format!("({x} * {y})"),
            7 => format!("({x} * {x})"),
            8 => format!("(-{x})"),
            9 => format!("(if f {{ {x} }} else {{ {y} }})"),
            10 => format!("(if {x} != {} {{ {x} }} else {{ {y} }})", self.leaf()),
            11 => format!(
                "({x} + residue({}))",
                self.random.pick(&["e", "-e", "e * e + 1", "e >> 7"])
            ),
            12 => format!("({x}.to_montgomery())"),
            13 => format!("({x}.from_montgomery())"),
            _ => format!("({x}.half())"),
        }
    }
}
