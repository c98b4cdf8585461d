//! `Factor`: two values that are made from a `w`, and by which a product takes fewer multiplications.

use super::builtins::Builtins;
use super::{Formula, lower};
use crate::function::{factor_weights, lower_by_factor};
use crate::machine::Cost;
use crate::machine::tuned::field::DEAREST_FACTOR;
use carry_chain_syntax::{Error, Spec};
use num_bigint::BigUint;

impl Builtins<'_> {
    /// Adds `factor` and `mul_factor`, unless they would save too little.
    pub(super) fn offer_factor(&mut self, modulus: &BigUint) -> Result<(), Error> {
        let [factor, product] = match self.of.width() {
            _ if self.of.degree() > 1 || !modulus.bit(0) => return Ok(()),
            32 if modulus.bits() < 32 => self.with_quotient(modulus)?,
            32 => return Ok(()),
            _ => self.in_halves()?,
        };
        let cycles = |formula: &Formula| Cost::of(&formula.program).cycles();
        let plain = self.formulas.iter().find(|formula| formula.name == "mul");
        if 100 * cycles(&product) <= DEAREST_FACTOR * cycles(plain.expect("it comes first")) {
            self.formulas.push(Formula {
                is_optional: true,
                ..factor
            });
            self.formulas.push(product);
        }
        Ok(())
    }

    /// Shoup's method, for one word: beside the plain w is `2^32 w / modulus`, which estimates the quotient.
    /// See Harvey, "Faster arithmetic for number-theoretic transforms", 2014.
    fn with_quotient(&self, modulus: &BigUint) -> Result<[Formula; 2], Error> {
        let parts = format!("[integer(a), (integer(a) << 32) / {modulus}]");
        let factor = lower("factor", self.of.declaration.formula(&parts, "")?)?;
        let rest = format!("(a * w[0] - (a * w[1] >> 32) * {modulus}) & 0xffffffff");
        let product = match self.of.declaration.value.lazy {
            true => rest,
            false => format!("{{ let rest = {rest}; rest.min((rest - {modulus}) & 0xffffffff) }}"),
        };
        Ok([
            factor,
            self.on_limbs("mul_factor", &product, ", w: [_; 2]")?,
        ])
    }

    /// One part for each half of the other factor, so that half of Montgomery's steps are enough.
    fn in_halves(&self) -> Result<[Formula; 2], Error> {
        let declaration = self.of.declaration;
        let [low, high] = factor_weights(&declaration.value);
        let parts = declaration.formula(&format!("[a * {low:#x}, a * {high:#x}]"), "")?;
        let fully_reduced = Spec {
            lazy: false,
            ..parts
        };
        let meaning = match declaration.value.montgomery {
            true => "a * w[1]",
            false => "(a * w[1]).from_montgomery()",
        };
        let spec = declaration.formula(meaning, "w: [_; 2]")?;
        let product = Formula {
            name: "mul_factor".to_owned(),
            program: lower_by_factor(&spec),
            spec,
            shortcut: None,
            is_optional: false,
        };
        Ok([lower("factor", fully_reduced)?, product])
    }
}
