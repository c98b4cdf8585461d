//! The formulas that the libraries call. Those of their operands that are values of the type are
//! named `a`, `b` and `w`.

use super::{Formula, Type, lower};
use carry_chain_syntax::{Error, Spec, parse};

pub(super) struct Builtins<'a> {
    pub of: &'a Type<'a>,
    pub formulas: Vec<Formula>,
}

pub fn all(of: &Type) -> Result<Vec<Formula>, Error> {
    let mut builtins = Builtins {
        of,
        formulas: Vec::new(),
    };
    builtins.common()?;
    match (&of.declaration.value.modulus, of.is_grouped()) {
        (None, _) => builtins.integer()?,
        (Some(_), false) => builtins.field()?,
        (Some(_), true) => builtins.residues()?,
    }
    Ok(builtins.formulas)
}

impl Builtins<'_> {
    fn common(&mut self) -> Result<(), Error> {
        self.add("add", "a + b", "")?;
        self.add("sub", "a - b", "")?;
        self.add("mul", "a * b", "")?;
        self.add("neg", "-a", "")?;
        self.add("square", "a * a", "")?;
        self.add("equal", "a == b", "")?;
        self.add("choose", "if c { a } else { b }", "c: bool")?;

        let short = self.of.short_exponent();
        let long = self.of.long_exponent();
        self.offer_powers("pow_long", long);
        if short < long {
            self.offer_powers("pow_short", short);
        }
        Ok(())
    }

    /// The power of a secret exponent of `limbs` limbs, and that of a public one.
    fn offer_powers(&mut self, name: &str, limbs: usize) {
        if self.offer(name, "a.pow(e)", &format!("e: {limbs}")) {
            let public = format!("e: public {limbs}");
            let is_added = self.add(&format!("{name}_vartime"), "a.pow(e)", &public);
            is_added.expect("an exponent that can be secret can be public");
        }
    }

    fn field(&mut self) -> Result<(), Error> {
        let value = &self.of.declaration.value;
        self.add("mul_word", "a * residue(k)", "k: u32")?;
        self.offer("half", "a.half()", "");
        self.offer("inv", "a.inv()", "");
        if self.of.degree() == 1 {
            self.offer("sqrt", "a.sqrt()", "");
        } else {
            self.add("scale", "a * k", "k: base")?;
        }

        let modulus = self.of.modulus().expect("a field has one");
        self.offer_factor(modulus)?;

        let modulus = format!("{modulus:#x}");
        let below = self.each_coefficient(|a| format!("{a} < {modulus}"));
        self.add_on_coefficients("is_reduced", &below.join(" && "), "", "_")?;
        if value.montgomery || value.lazy {
            let (method, item) = match value.montgomery {
                true => (".from_montgomery()", ", montgomery"),
                false => ("", ""),
            };
            let mut plain = self.each_coefficient(|a| format!("{a}{method}")).join(", ");
            if self.of.degree() > 1 {
                plain = format!("[{plain}]");
            }
            let coefficient = if value.lazy { "lazy" } else { "_" };
            let formula = format!("{plain} mod {modulus}");
            self.add_on_coefficients("decode", &formula, item, coefficient)?;
        }
        Ok(())
    }

    fn integer(&mut self) -> Result<(), Error> {
        self.add("mul_word", "a * k", "k: u32")?;
        self.add("less", "a < b", "")?;
        self.add("abs", "a.abs()", "")?;
        self.add("shl", "a << k", "k: u32")?;
        self.add("shr", "a >> k", "k: u32")?;
        self.add("bitwise_and", "a & b", "")?;
        self.add("bitwise_or", "a | b", "")?;
        self.add("bitwise_xor", "a ^ b", "")?;
        self.add("bitwise_not", "!a", "")?;
        self.add("overflowing_add", "a + b", "carry_out")?;
        self.add("overflowing_sub", "a - b", "carry_out")?;
        self.add("overflowing_mul", "a * b", "carry_out")?;

        let width = self.of.width();
        let bits = format!("(a & ((1 << {width}) - 1))");
        self.add("bit", "a.bit(k)", "k: u32")?;
        self.add("bit_len", "a.abs().bit_len()", "")?;
        self.add("count_ones", &format!("{bits}.count_ones()"), "")?;
        self.add("trailing_zeros", &format!("{bits}.trailing_zeros()"), "")?;

        // Each of Newton's steps doubles the bits that are right, and 0 stays 0.
        let steps = width.next_power_of_two().ilog2();
        let newton =
            format!("{{ let mut x = a & 1; for _ in 0..{steps} {{ x *= 2 - a * x; }} x }}");
        self.offer("inv", &newton, "");
        self.offer("half", "a >> 1", "");
        self.offer("sqrt", "a.max(0).isqrt()", "");
        self.offer("div_rem", "(a / b, a % b)", "");
        self.offer("gcd", "a.abs().gcd(b.abs())", "");
        Ok(())
    }

    /// Adds `expression` on values of the type, with any more `items`.
    pub(super) fn add(&mut self, name: &str, expression: &str, items: &str) -> Result<(), Error> {
        let spec = self.of.declaration.formula(expression, items)?;
        self.formulas.push(lower(name, spec)?);
        Ok(())
    }

    /// As [`Self::add`], for a formula that is refused for some types. Gives whether it was added.
    pub(super) fn offer(&mut self, name: &str, expression: &str, items: &str) -> bool {
        let is_added = self.add(name, expression, items).is_ok();
        if let (true, Some(formula)) = (is_added, self.formulas.last_mut()) {
            formula.is_optional = true;
        }
        is_added
    }

    fn each_coefficient(&self, of: impl Fn(&str) -> String) -> Vec<String> {
        match self.of.degree() {
            1 => vec![of("a")],
            degree => (0..degree).map(|at| of(&format!("a[{at}]"))).collect(),
        }
    }

    /// Adds [`Self::on_limbs`], with `a` as an array of coefficients that are each declared as `coefficient`.
    fn add_on_coefficients(
        &mut self,
        name: &str,
        formula: &str,
        items: &str,
        coefficient: &str,
    ) -> Result<(), Error> {
        let declaration = match self.of.degree() {
            1 => coefficient.to_owned(),
            degree => format!("[{coefficient}; {degree}]"),
        };
        let formula = self.on_limbs(name, formula, &format!("{items}, a: {declaration}"))?;
        self.formulas.push(formula);
        Ok(())
    }

    /// A formula that has none of the type's clauses but its width. Each of `items` follows a comma.
    pub(super) fn on_limbs(
        &self,
        name: &str,
        formula: &str,
        items: &str,
    ) -> Result<Formula, Error> {
        let value = &self.of.declaration.value;
        let over = format!("over {} u{} limbs", self.of.limbs, value.limb_bits);
        let blame = |error: &Error| Error::new(self.of.declaration.name_span, &error.message);
        let spec = parse(&format!("{formula} {over}{items}"));
        let spec = Spec {
            split: value.split,
            flag_free: value.flag_free,
            constant_time: value.constant_time,
            lanes: value.lanes,
            ..spec.map_err(|errors| blame(&errors[0]))?
        };
        lower(name, spec).map_err(|error| blame(&error))
    }
}
