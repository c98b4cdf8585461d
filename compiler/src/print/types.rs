//! What a declared type is made of, in either language: formulas, constants and a template.

use super::form::Form;
use super::interface::{Interface, is_among};
use super::spell::Language;
use crate::ir::Program;
use crate::lower::{Tuning, lower_tuned};
use carry_chain_syntax::{Error, Length, Modulus, Spec, TypeSpec, parse};
use num_bigint::BigUint;

/// Each is a name, a formula and its items.
type Row = (&'static str, &'static str, &'static str);

const COMMON: [Row; 6] = [
    ("add", "a + b", ""),
    ("sub", "a - b", ""),
    ("mul", "a * b", ""),
    ("neg", "-a", ""),
    ("square", "a * a", ""),
    ("equal", "a == b", ""),
];
const FIELD: [Row; 2] = [("inv", "a.inv()", ""), ("sqrt", "a.sqrt()", "")];
const INTEGER: [Row; 14] = [
    ("div", "a / b", ""),
    ("rem", "a % b", ""),
    ("shl", "a << b", "b: u32"),
    ("shr", "a >> b", "b: u32"),
    ("bit_and", "a & b", ""),
    ("bit_or", "a | b", ""),
    ("bit_xor", "a ^ b", ""),
    ("invert_bits", "!a", ""),
    ("less", "a < b", ""),
    ("abs", "a.abs()", ""),
    ("sqrt", "a.max(0).isqrt()", ""),
    ("overflowing_add", "a + b", "carry_out"),
    ("overflowing_sub", "a - b", "carry_out"),
    ("overflowing_mul", "a * b", "carry_out"),
];

/// What the templates define, which a `fn` therefore cannot.
const MEMBERS: &str = "abs bits checked_add checked_mul checked_sub digits formulas from_limbs from_raw half \
    inv limb_type limbs one overflowing_add overflowing_mul overflowing_sub pow raw raw_type sqrt square \
    to_decimal to_limbs word zero BITS MAX MIN MODULUS ONE ZERO";

pub struct Formula {
    pub name: String,
    pub spec: Spec,
    pub program: Program,
    /// Whether it takes and gives values of the type, rather than one coefficient's limbs.
    pub is_typed: bool,
}

pub struct Type<'a> {
    pub declaration: &'a TypeSpec,
    pub forms: [Form; 2],
    /// What the operators call. One that this type cannot have, such as a root modulo 15, is absent.
    pub builtins: Vec<Formula>,
    pub functions: Vec<Formula>,
    language: Language,
    limbs: usize,
    modulus: Option<&'a BigUint>,
}

impl<'a> Type<'a> {
    pub fn new(declaration: &'a TypeSpec, language: Language) -> Result<Self, Error> {
        let value = &declaration.value;
        let (Length::Literal(limbs), false) = (&value.limbs, value.native) else {
            let message = "a type has a literal count of limbs, as in `over 8 limbs`";
            return Err(Error::new(value.limbs_span, message));
        };
        let modulus = match &value.modulus {
            Some(Modulus::Constant(modulus)) => Some(modulus),
            _ => None,
        };
        let mut this = Self {
            declaration,
            language,
            forms: Form::of_type(value),
            builtins: Vec::new(),
            functions: Vec::new(),
            limbs: *limbs as usize,
            modulus,
        };
        let check = |name: &str, what, span| {
            if is_among(MEMBERS, name) || what == "function" && name == declaration.name {
                let message = format!("a type has its own `{name}`: give this another name");
                return Err(Error::new(span, message));
            }
            language.check_name(name, what, span)
        };
        check(&declaration.name, "type", declaration.name_span)?;
        for function in &declaration.functions {
            check(&function.name, "function", function.span)?;
            (this.functions).push(lower(&function.name, function.spec.clone(), true)?);
        }
        let choose = [("choose", "if c { a } else { b }", "c: bool")];
        let more: &[Row] = match modulus {
            None => &INTEGER,
            Some(_) if value.tower.is_empty() => &FIELD,
            Some(_) => &FIELD[..1],
        };
        let choose = choose.iter().filter(|_| value.constant_time);
        for &(name, formula, items) in COMMON.iter().chain(more).chain(choose) {
            let spec = declaration.formula(formula, items);
            match spec.and_then(|spec| lower(name, spec, true)) {
                Err(_) if ["div", "rem", "inv", "sqrt"].contains(&name) => {}
                formula => this.builtins.push(formula?),
            }
        }
        this.builtins.extend(this.conversions()?);
        Ok(this)
    }

    pub fn interface(&'a self, formula: &'a Formula) -> Interface<'a> {
        let own = (formula.is_typed).then_some((&*self.declaration.name, &self.forms));
        Interface::new((&formula.spec, &formula.program), self.language, own)
    }

    /// The formulas on bare limbs: all of a value's for `copy`, and one coefficient's for the rest.
    fn conversions(&self) -> Result<Vec<Formula>, Error> {
        let value = &self.declaration.value;
        let over = format!("over {} u{} limbs", self.limbs, value.limb_bits);
        let when = |holds: bool, text: &'static str| if holds { text } else { "" };
        let mut texts = vec![match value.degree() {
            1 => ("copy", format!("a {over}")),
            degree => ("copy", format!("a {over}, a: [_; {degree}]")),
        }];
        if let Some(modulus) = self.modulus {
            let scaled = |text| when(value.montgomery, text);
            let field = format!("mod {modulus:#x} {over}{}", scaled(", montgomery"));
            let lazy = when(value.lazy, ", a: lazy");
            let (plain, word) = (scaled(".from_montgomery()"), 64 / value.limb_bits);
            let reduce = format!("residue(a) mod {modulus:#x} {over}, a: {word}");
            texts.extend([
                ("half", format!("a.half() {field}{lazy}")),
                ("encode", format!("a * b {field}")),
                ("decode", format!("a{plain} {field}{lazy}")),
                ("reduce", reduce),
                ("is_reduced", format!("a < {modulus:#x} {over}")),
            ]);
            // As a product of two operands, `encode` shares its routines with `mul`.
            texts.retain(|text| text.0 != "encode" || value.montgomery);
            texts.retain(|text| text.0 != "half" || modulus.bit(0));
        } else {
            let signed = when(value.signed, ", signed");
            texts.push(("half", format!("a >> 1 {over}{signed}")));
        }
        let formula = |(name, text): (&str, String)| {
            let spec = Spec {
                split: value.split,
                flag_free: value.flag_free,
                constant_time: value.constant_time,
                ..parse(&text).map_err(|mut errors| errors.remove(0))?
            };
            lower(name, spec, false)
        };
        let formulas: Result<_, _> = texts.into_iter().map(formula).collect();
        formulas.map_err(|error| Error::new(self.declaration.name_span, error.message))
    }

    /// `template` with its `$NAMES` filled in, and without each `#if FEATURE` .. `#end` that does
    /// not apply. A feature is a builtin's name or a kind of type. `brackets` enclose a list.
    pub fn fill(&self, template: &str, brackets: [&str; 2], raw: &str) -> String {
        let value = &self.declaration.value;
        let has = |feature: &str| match feature {
            "field" => self.modulus.is_some(),
            "tower" => !value.tower.is_empty(),
            "signed" => value.signed && self.modulus.is_none(),
            "constant_time" => value.constant_time,
            name => self.builtins.iter().any(|formula| formula.name == name),
        };
        let (mut text, mut open) = (String::new(), Vec::new());
        for line in template.lines() {
            match line.trim().strip_prefix("#if ") {
                Some(name) => open.push(name.strip_prefix('!').map_or(has(name), |x| !has(x))),
                None if line.trim() == "#end" => _ = open.pop(),
                None if open.contains(&false) => {}
                None => text += &format!("{line}\n"),
            }
        }

        let (bits, degree) = (self.limbs * value.limb_bits as usize, value.degree());
        let list =
            |items: Vec<String>| format!("{}{}{}", brackets[0], items.join(", "), brackets[1]);
        let limbs = |number: &BigUint| {
            let mask = BigUint::from(u64::MAX >> (64 - value.limb_bits));
            let limb = |at| format!("{:#x}", (number >> (at * value.limb_bits as usize)) & &mask);
            list((0..self.limbs).map(limb).collect())
        };
        let constant = |number: BigUint| {
            let mut coefficients = vec![limbs(&number)];
            coefficients.resize(degree, limbs(&BigUint::ZERO));
            [coefficients.concat(), list(coefficients)][usize::from(degree > 1)].clone()
        };
        let power = |bits: usize| BigUint::from(1u32) << bits;
        let one = (self.modulus.filter(|_| value.montgomery)).map_or(power(0), |p| power(bits) % p);
        let (modulus, magnitude) = (self.modulus, bits - usize::from(has("signed")));
        let alignment = 1 << (bits * degree / 8).trailing_zeros().min(4);
        let used = modulus.map_or(bits as u64, BigUint::bits);
        let radix_squared = modulus.map(|p| limbs(&(power(2 * bits) % p)));
        let parts = [
            ("$ALIGN", alignment.to_string()),
            ("$AT", if degree > 1 { "[i]" } else { "" }.to_owned()),
            ("$FIRST", if degree > 1 { "[0]" } else { "" }.to_owned()),
            ("$BITS", used.to_string()),
            ("$DEGREE", degree.to_string()),
            ("$DIGITS", (power(bits).to_string().len() + 2).to_string()),
            ("$LIMBS", self.limbs.to_string()),
            ("$WIDTH", value.limb_bits.to_string()),
            ("$MEANING", self.forms[0].meaning.to_string()),
            ("$LENIENT", self.forms[1].meaning.to_string()),
            ("$MODULUS", modulus.map(limbs).unwrap_or_default()),
            ("$RADIX_SQUARED", radix_squared.unwrap_or_default()),
            ("$MAX", constant(power(magnitude) - 1u32)),
            ("$MIN", constant(power(magnitude) % power(bits))),
            ("$ONE", constant(one)),
            ("$ZERO", constant(BigUint::ZERO)),
            ("$RAW", raw.to_owned()),
            ("$NAME", self.declaration.name.clone()),
        ];
        (parts.iter()).fold(text, |text, (name, part)| text.replace(name, part))
    }
}

fn lower(name: &str, spec: Spec, is_typed: bool) -> Result<Formula, Error> {
    let tuning = Tuning {
        shares_registers: true,
        plan: None,
    };
    Ok(Formula {
        name: name.to_owned(),
        program: lower_tuned(&spec, tuning)?,
        spec,
        is_typed,
    })
}
