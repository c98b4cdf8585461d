//! Random expressions.

use crate::Random;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Level {
    Chains,
    Products,
    NumberTheory,
    Signed,
}

pub struct Writer<'a> {
    pub random: &'a mut Random,
    level: Level,
    /// The names that an expression may use.
    pub names: Vec<&'static str>,
}

impl<'a> Writer<'a> {
    pub fn new(random: &'a mut Random, level: Level) -> Self {
        Self {
            random,
            level,
            names: vec!["a", "a", "b", "b", "c"],
        }
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.random.below(chances) == 0
    }

    pub fn style(&mut self) -> String {
        match self.random.below(6) {
            0 => ", flag_free".into(),
            1 | 2 => format!(", split {}", 1 + self.random.below(4)),
            _ => String::new(),
        }
    }

    pub fn literal(&mut self) -> String {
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
    pub fn integers(&mut self) -> (String, bool) {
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
            7 if self.level >= Level::NumberTheory => {
                let exponent =
                    self.random
                        .pick(&["k", "k & 7", "k * k + 1", "b & 0xffff_ffff_ffff"]);
                let place = self.random.pick(&["k", "k & 127", "0", "37"]);
                let bit = format!("{}.bit({place})", self.integer(1));
                (
                    format!("({first}.pow({exponent}) - {}, {bit})", self.integer(1)),
                    false,
                )
            }
            5 if self.level >= Level::NumberTheory => {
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
    pub fn integer(&mut self, depth: usize) -> String {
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
            Level::Signed => 37,
        };
        match self.random.below(choices) {
            0 | 1 => format!("({x} + {y})"),
            2 | 3 => format!("({x} - {y})"),
            // Without the brackets, `10 ^ 3` is refused as a likely power.
            4 => format!("(({x}) {} {y})", self.random.pick(&["&", "|", "^"])),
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
            27..=32 => format!("({x} {} {y})", self.random.pick(&["/", "%"])),
            33 | 34 => format!("({x}.abs())"),
            35 | 36 => format!("({x}.pow({}))", self.random.below(4)),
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

    /// A block that uses `a` and the array `s` of 3.
    pub fn rounds(&mut self, has_modulus: bool) -> String {
        let rows = (0..4).map(|_| format!("[{}, -{}, 5]", self.literal(), self.literal()));
        let table = rows.collect::<Vec<_>>().join(", ");
        let mut term = |names: &[&'static str]| {
            self.names = names.to_vec();
            if has_modulus {
                self.residue(1, false)
            } else {
                self.integer(1)
            }
        };
        let mix = term(&["x", "y"]);
        let step = term(&[
            "s[i]",
            "s[(i + 1) % 3]",
            "T[r][i]",
            "T[3 - r][0]",
            "r",
            "i",
            "t",
        ]);
        let total = term(&["t", "T[r][j]", "T[j][r % 3]", "j", "s[2]"]);
        let skipped = self.random.below(8);
        let (start, end) = self.random.pick(&[(0, 4), (1, 3), (2, 3), (3, 3)]);
        format!(
            "{{ const T = [{table}]; fn mix(x, y, f, k, e) = x + {mix}; let (mut s, mut t) = (s, a); \
             for r in {start}..{end} {{ for i in 0..3 {{ s[i] = mix(s[i], {step}, r == 2, r, i); }} \
             for j in 0..2 {{ if r != {skipped} {{ t += {total}; }} }} }} (s, t + mix(s[0], a, f, k, 1)) }}"
        )
    }

    /// A whole expression on residues that uses `a`.
    pub fn residues(&mut self, is_odd: bool) -> String {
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

    pub fn residue(&mut self, depth: usize, is_odd: bool) -> String {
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
