//! The parts of one instruction, as printed.

use std::fmt::{self, Display};

use crate::exact::Formula;

/// A general or uniform register that holds something, so not `RZ`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Register {
    pub is_uniform: bool,
    pub index: u32,
}

impl Register {
    fn parse(name: &str) -> Option<Self> {
        let digits = name.strip_prefix("UR").or(name.strip_prefix('R'))?;
        let index = digits.parse::<u8>().ok()?.into();
        Some(Self {
            is_uniform: name.starts_with('U'),
            index,
        })
    }

    /// The registers of a value of several words that starts here, least significant first.
    pub fn span(self, words: u32) -> impl DoubleEndedIterator<Item = Self> {
        (self.index..self.index + words).map(move |index| Self { index, ..self })
    }
}

impl Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}R{}",
            if self.is_uniform { "U" } else { "" },
            self.index
        )
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Register(Register),
    /// `RZ`, and as a destination sm_1x's `o[0x7f]`.
    Zero,
    Predicate,
    /// `PT`
    True,
    Integer(i128),
    /// What is in each pair of brackets, after a prefix such as `c`, `g` or `desc`.
    Indexed {
        prefix: String,
        indices: Vec<String>,
    },
    /// The address of a label or a variable, or one word of it.
    Symbol(Formula),
    /// A float or a special register.
    Other,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Operand {
    pub kind: Kind,
    /// Without sign, bars or suffixes.
    pub name: String,
    /// `-`, `~` or `!`.
    pub sign: Option<char>,
    pub is_absolute: bool,
    /// Such as `CC` and `H1`, but not the scheduling hint `reuse`.
    pub suffixes: Vec<String>,
}

pub fn integer(text: &str) -> Option<i128> {
    let magnitude = text.strip_prefix('-').unwrap_or(text);
    let (digits, radix) = magnitude
        .strip_prefix("0x")
        .map_or((magnitude, 10), |digits| (digits, 16));
    let value = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Some(if text.starts_with('-') { -value } else { value })
}

/// An address that the linker fills in, written without spaces: `` `(NAME)``, `` `((NAME+0x4))``,
/// `32@lo(NAME)` or `32@hi((FUNCTION+LABEL@srel))`.
pub fn symbol(text: &str) -> Option<Formula> {
    let (part, rest) = text.split_once('(')?;
    let inner = rest.trim_start_matches('(').trim_end_matches(')');
    let named = |name: &str| Formula::Symbol(name.to_owned());
    let address = match inner.split_once('+') {
        None => named(inner),
        Some((name, offset)) => match offset.strip_suffix("@srel") {
            Some(label) => named(label),
            None => Formula::sum([named(name), Formula::Number(integer(offset)?)]),
        },
    };
    match part {
        "`" => Some(address),
        "32@lo" => Some(address.low(32)),
        "32@hi" => Some(address.high()),
        _ => None,
    }
}

impl Operand {
    pub fn parse(text: &str) -> Self {
        let text = text
            .split_whitespace()
            .collect::<String>()
            .replace(".reuse", "");
        let plain = |kind, name: &str| Self {
            kind,
            name: name.into(),
            sign: None,
            is_absolute: false,
            suffixes: Vec::new(),
        };
        if let Some(value) = integer(&text) {
            return plain(Kind::Integer(value), &text);
        }
        if let Some(address) = symbol(&text) {
            let name = address.to_string();
            return plain(Kind::Symbol(address), &name);
        }
        if text.starts_with('.') {
            return plain(Kind::Symbol(Formula::Symbol(text.clone())), &text);
        }
        if text.parse::<f64>().is_ok() || text.starts_with('`') || text.starts_with("SR_") {
            return plain(Kind::Other, &text);
        }
        let sign = text
            .chars()
            .next()
            .filter(|first| matches!(first, '-' | '~' | '!'));
        let bare = text[usize::from(sign.is_some())..].replace('|', "");
        let end = bare
            .rfind(']')
            .map(|end| end + 1)
            .or(bare.find('.'))
            .unwrap_or(bare.len());
        let mut name = &bare[..end];
        let mut suffixes: Vec<_> = bare[end..]
            .split('.')
            .filter(|suffix| !suffix.is_empty())
            .map(String::from)
            .collect();
        // sm_1x writes the halves of R0 as R0L and R0H.
        if let Some(whole) = name
            .strip_suffix(['L', 'H'])
            .filter(|whole| Register::parse(whole).is_some())
        {
            suffixes.push(if name.ends_with('L') { "H0" } else { "H1" }.into());
            name = whole;
        }
        let number = name.strip_prefix("UP").or(name.strip_prefix('P'));
        let kind = match name {
            "RZ" | "URZ" | "SRZ" | "o[0x7f]" => Kind::Zero,
            "PT" | "pt" | "UPT" => Kind::True,
            _ if number.is_some_and(|number| number.parse::<u8>().is_ok()) => Kind::Predicate,
            _ => match (Register::parse(name), name.split_once('[')) {
                (Some(register), _) => Kind::Register(register),
                (_, Some((prefix, rest))) => Kind::Indexed {
                    prefix: prefix.into(),
                    indices: rest
                        .trim_end_matches(']')
                        .split("][")
                        .map(String::from)
                        .collect(),
                },
                _ => Kind::Other,
            },
        };
        Self {
            sign,
            is_absolute: text.contains('|'),
            suffixes,
            ..plain(kind, name)
        }
    }

    pub fn is_predicate(&self) -> bool {
        matches!(self.kind, Kind::Predicate | Kind::True)
    }

    /// The value of `PT` or `!PT`.
    pub fn truth(&self) -> Option<bool> {
        (self.kind == Kind::True).then_some(self.sign.is_none())
    }

    pub fn has(&self, suffix: &str) -> bool {
        self.suffixes.iter().any(|own| own == suffix)
    }

    pub fn register(&self) -> Option<Register> {
        match self.kind {
            Kind::Register(register) => Some(register),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Instruction {
    /// As printed, with runs of spaces made one.
    pub text: String,
    /// `@P0`
    pub guard: Option<Operand>,
    /// The `C0.NE` of sm_1x, or the `CC.EQ` of a branch up to Pascal.
    pub condition: Option<String>,
    pub opcode: String,
    pub suffixes: Vec<String>,
    pub operands: Vec<Operand>,
}

fn is_condition(text: &str) -> bool {
    matches!(
        text.split_once('.'),
        Some(("C0" | "C1" | "C2" | "C3" | "CC", _))
    )
}

impl Instruction {
    /// `None` unless it starts with something spelt like an opcode.
    pub fn parse(text: &str) -> Option<Self> {
        let all: Vec<_> = text.split_whitespace().collect();
        // `&wr=0x0` and `?trans1` are scheduling fields.
        let mut words = all
            .iter()
            .copied()
            .filter(|word| !word.starts_with(['&', '?']))
            .peekable();
        let guard = words
            .next_if(|word| word.starts_with('@'))
            .map(|word| Operand::parse(&word[1..]));
        let mut parts = words.next()?.split('.').map(String::from);
        let (opcode, suffixes): (_, Vec<_>) = (parts.next()?, parts.collect());
        let is_opcode = opcode.starts_with(|c: char| c.is_ascii_uppercase())
            && opcode
                .chars()
                .all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_');
        if !is_opcode {
            return None;
        }
        // No comma comes before the base of a return address, or before some labels.
        let gap = if opcode == "RET" { "," } else { " " };
        let rest = words.collect::<Vec<_>>().join(gap).replace(" `(", ",`(");
        let (mut operands, mut condition) = (Vec::new(), None);
        for mut text in rest
            .split(',')
            .map(str::trim)
            .filter(|text| !text.is_empty())
        {
            if let Some((operand, test)) =
                text.strip_suffix(')').and_then(|text| text.split_once('('))
                && is_condition(test)
            {
                (text, condition) = (operand, Some(test.to_owned()));
            }
            match is_condition(text) {
                true => condition = Some(text.to_owned()),
                false => operands.push(Operand::parse(text)),
            }
        }
        Some(Self {
            text: all.join(" "),
            guard,
            condition,
            opcode,
            suffixes,
            operands,
        })
    }

    pub fn has(&self, suffix: &str) -> bool {
        self.suffixes.iter().any(|own| own == suffix)
    }

    /// The first of its suffixes that `table` has.
    pub fn look_up<T: Copy>(&self, table: &[(&str, T)]) -> Option<T> {
        let find = |suffix: &String| table.iter().find(|row| row.0 == suffix).map(|row| row.1);
        self.suffixes.iter().find_map(find)
    }
}
