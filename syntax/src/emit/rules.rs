//! Refuses an operation or an operand that is wanted in a way in which it has no meaning.

use std::collections::HashMap;

use crate::expand::graph::{Form, Graph, Step};
use crate::kinds::{Demand, Domain};
use crate::operations::{Action, Operation, Takes};
use crate::{Binary, Error, Kind, Modulus, Nodes, Operand, Shape, Spec, Tower, Unary, modular};

/// The most bits in a modulus that is tested for being prime. The test is cubic in them.
const WIDEST_PRIME: u64 = 8192;

/// The same under an inverse in an extension, which keeps the test that it is a field quick.
const WIDEST_EXTENDED_PRIME: u64 = 1024;

pub(super) const RESIDUE_AS_INTEGER: &str = "this is a residue, but an exponent, a count or the \
    inside of `residue(..)` is an integer: move it out, or take its plain value with `integer(..)`";

pub(super) const ONLY_A_RESULT: &str = "this works across rows, so it stands only as a whole \
    result: move the rest of the formula inside it, or into a second spec";

/// What has been found out so far. Errors are messages for the step at hand.
#[derive(Default)]
pub(super) struct Rules {
    is_prime: Option<bool>,
    /// How many levels of the tower are known to be fields.
    fields: usize,
    pub operand_domains: HashMap<usize, Domain>,
}

impl Rules {
    pub fn operation(&mut self, spec: &Spec, action: Action, domain: Domain) -> Result<(), String> {
        let Operation { name, takes, .. } = action.operation();
        let advice = match action {
            Action::Binary(Binary::Divide) => {
                "multiply by `.inv()`, or divide integers inside `residue(..)`"
            }
            Action::Binary(Binary::Less) => {
                "use `==` or `!=`, or compare plain values, as in `integer(a) < integer(b)`"
            }
            Action::Binary(Binary::Xor) => {
                "write `.pow(k)` for a power, or put an integer expression inside `residue(..)`"
            }
            _ => {
                "take a plain value with `integer(..)`, or put an integer expression inside `residue(..)`"
            }
        };
        let fault = match (takes, &spec.modulus, domain) {
            (Takes::Numbers, ..) => return Ok(()),
            (_, _, Domain::Integers) if !takes.needs_modulus() => return Ok(()),
            _ if !takes.needs_modulus() => &format!("has no meaning for residues: {advice}"),
            (_, None, _) => "needs a modulus: add `mod MODULUS` before `over`",
            _ if action == Action::Unary(Unary::Integer) => return Ok(()),
            (_, _, Domain::Integers) => {
                "works on residues, but an exponent, a count or the inside of `residue(..)` is an integer: move it out"
            }
            (Takes::OddResidues, Some(Modulus::Constant(modulus)), _) if !modulus.bit(0) => {
                "needs an odd modulus, since 2 has no inverse modulo an even one"
            }
            (_, Some(Modulus::Operand(_)), _) if action != Action::Unary(Unary::Sqrt) => {
                return Ok(());
            }
            (Takes::PrimeResidues, ..) => return self.prime(spec, name),
            _ => return Ok(()),
        };
        Err(format!("{name} {fault}"))
    }

    /// What [`Self::operation`] leaves to check if its argument is a member of the tower.
    pub fn operation_on_members(&mut self, spec: &Spec, action: Action) -> Result<(), String> {
        match action {
            Action::Unary(Unary::Inverse) => self.field(spec),
            Action::Unary(Unary::Sqrt | Unary::IsSquare | Unary::Integer) => {
                let name = action.operation().name;
                let advice = "use it on a `base` operand, or on a coefficient such as `a[0]`";
                Err(format!("{name} works only in the prime field: {advice}"))
            }
            _ => Ok(()),
        }
    }

    /// Checks that the tower so far is a field.
    fn field(&mut self, spec: &Spec) -> Result<(), String> {
        const USER: &str = "in an extension, `.inv()`";
        if self.fields == spec.tower.len() {
            return Ok(());
        }
        self.prime(spec, USER)?;
        let tower = Tower::of(spec);
        if tower.modulus.bits() > WIDEST_EXTENDED_PRIME {
            return Err(format!(
                "{USER} takes a modulus of up to {WIDEST_EXTENDED_PRIME} bits"
            ));
        }
        if let Some(generator) = tower.first_reducible() {
            let name = &generator.name;
            return Err(format!(
                "`.inv()` needs a field, but the polynomial of `adjoin {name}` is reducible: choose another value"
            ));
        }
        self.fields = spec.tower.len();
        Ok(())
    }

    /// Checks that the modulus is a constant prime, as `user` needs.
    fn prime(&mut self, spec: &Spec, user: &str) -> Result<(), String> {
        let Some(Modulus::Constant(modulus)) = &spec.modulus else {
            return Err(format!(
                "{user} needs a constant prime: write the modulus as a number or a path"
            ));
        };
        let bits = modulus.bits();
        if bits > WIDEST_PRIME {
            return Err(format!(
                "{user} takes a modulus of up to {WIDEST_PRIME} bits, not {bits}; use fewer limbs"
            ));
        }
        match self
            .is_prime
            .get_or_insert_with(|| modular::is_prime(modulus))
        {
            true => Ok(()),
            false => Err(format!(
                "{user} needs a prime modulus, and this one is composite"
            )),
        }
    }

    pub fn operand(&mut self, spec: &Spec, index: usize, domain: Domain) -> Result<(), String> {
        let operand = &spec.operands[index];
        if operand.shape == Shape::Bool {
            return Ok(());
        }
        let name = &operand.name;
        let fault = match domain {
            Domain::Residues => fault_as_residue(spec, index),
            Domain::Integers if operand.lazy => {
                Some("is used as an integer, and only a residue can be `lazy`: remove that".into())
            }
            Domain::Integers => None,
        };
        if let Some(fault) = fault {
            return Err(format!("`{name}` {fault}"));
        }
        if *self.operand_domains.entry(index).or_insert(domain) != domain {
            let advice = format!(
                "write `residue({name})` for the residue, or `integer({name})` for the integer"
            );
            return Err(format!(
                "`{name}` is used as both an integer and a residue: {advice}"
            ));
        }
        Ok(())
    }
}

/// Refuses a step that needs a residue, and is given an integer.
pub(super) fn check_argument(graph: &Graph, step: &Step) -> Result<(), String> {
    let user = match step.form {
        Form::Apply(Action::Unary(Unary::Residue)) => return Ok(()),
        Form::Apply(action) if action.operation().takes.needs_modulus() => action.operation().name,
        Form::Coefficient(_) => "the index of a coefficient",
        Form::Adjoin => "`adjoin`",
        _ => return Ok(()),
    };
    if graph[step.arguments[0]].is_integer {
        let advice = "put it inside `residue(..)`";
        return Err(format!(
            "{user} takes a residue, but this is made from `integer(..)`: {advice}"
        ));
    }
    Ok(())
}

/// Refuses `a.bit(0) mod p`, which would read the stored limbs of `a`, and never use the modulus.
pub(super) fn check_bits(graph: &Graph, demands: &[Demand], nodes: &Nodes) -> Result<(), Error> {
    if !graph.has_modulus || nodes.nodes.iter().any(|node| node.kind == Kind::Residue) {
        return Ok(());
    }
    let mut steps = demands.iter().map(|&(id, _)| &graph[id]);
    match steps.find(|step| matches!(step.form, Form::Apply(Action::Bit))) {
        Some(step) => Err(Error::new(
            step.span,
            "`.bit()` reads an integer, so nothing here is a residue: write `integer(..).bit(i)`, or remove `mod`",
        )),
        None => Ok(()),
    }
}

/// Whether the declaration of an operand lets it be a residue.
pub(super) fn can_be_residue(spec: &Spec, index: usize) -> bool {
    spec.operands[index].shape != Shape::Bool && fault_as_residue(spec, index).is_none()
}

/// Why an operand that is a number cannot be a residue, if it cannot.
fn fault_as_residue(spec: &Spec, index: usize) -> Option<String> {
    let operand = &spec.operands[index];
    let name = &operand.name;
    if spec.modulus == Some(Modulus::Operand(index)) {
        let advice = "write `0`, or use it inside `residue(..)`";
        Some(format!(
            "is the modulus, so it cannot be a residue too: {advice}"
        ))
    } else if operand.signed {
        Some(format!(
            "is signed, so it is an integer: write `residue({name})`"
        ))
    } else if spec.montgomery && !holds_every_residue(spec, operand) {
        let what = match operand.shape {
            Shape::Word => "is a `u32`",
            _ => "can be narrower than the modulus",
        };
        Some(format!(
            "{what}, so it holds no residue in Montgomery's form: write `residue({name})` for its plain value"
        ))
    } else {
        None
    }
}

/// Whether `operand` has limbs, and as many bits as the modulus, whatever the symbolic lengths are.
fn holds_every_residue(spec: &Spec, operand: &Operand) -> bool {
    let Shape::Limbs(length) = &operand.shape else {
        return false;
    };
    let bits_of = |operand: &Operand| match (operand.bits, &operand.shape) {
        (Some(bits), _) => Some(u64::from(bits)),
        (None, Shape::Prepared) => Some(32 * spec.words(&spec.limbs)? as u64),
        (None, shape) => Some(32 * spec.shape_words(shape)? as u64),
    };
    let (modulus_bits, is_like_modulus) = match &spec.modulus {
        Some(Modulus::Constant(modulus)) => (Some(modulus.bits()), false),
        Some(Modulus::Operand(index)) => {
            let modulus = &spec.operands[*index];
            (bits_of(modulus), modulus.shape == operand.shape)
        }
        None => return true,
    };
    match (bits_of(operand), modulus_bits) {
        (Some(bits), Some(needed)) => bits >= needed,
        (Some(_), None) => false,
        (None, _) => {
            let fits_one_limb = modulus_bits.is_some_and(|bits| bits <= spec.limb_bits.into());
            *length == spec.limbs || is_like_modulus || fits_one_limb
        }
    }
}
