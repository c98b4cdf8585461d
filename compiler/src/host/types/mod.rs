//! What a declared type is made of, in either language.
//!
//! The compiler writes only a type's formulas and constants. Its operators and methods are a library's
//! generic code: the facade's `src/library` in Rust, and `cuda/library` in C++.

mod builtins;
mod constants;
mod factor;
pub mod grouped;

use super::form::Form;
use super::names::{self, is_among};
use crate::function::{Lanes, Shortcut, lower_for_host};
use crate::ir::Program;
use crate::print::scope::Language;
use crate::{Tuning, lower_tuned};
use carry_chain_syntax::{Error, Length, Span, Spec, TypeSpec};
use num_bigint::BigUint;

use constants::RootOfUnity;

/// The members that the libraries rely on. A `fn` or a `const` hides any other of its name.
const RESERVED: &str = "abs bits checked_add checked_mul checked_sub digits formulas from_limbs \
    from_raw half inv library limb_type limbs one overflowing_add overflowing_mul overflowing_sub \
    pow raw raw_type sqrt square to_decimal to_limbs zero BITS MAX MIN MODULUS ONE ZERO";

/// The most instructions in all of a type's `fn`s: as many as one formula may have.
const MOST_INSTRUCTIONS: usize = 2_000_000;

pub struct Formula {
    pub name: String,
    pub spec: Spec,
    pub program: Program,
    /// What runs in its place where it can, if the type has `lanes`.
    pub shortcut: Option<Shortcut>,
    /// Whether some types cannot have it, so that the library must be told.
    pub is_optional: bool,
}

impl Formula {
    /// Its program for the host, if that has one of its own. It calls `_product` with the words of two
    /// residues, which the type must define.
    pub fn host_program(&self) -> Option<Program> {
        lower_for_host(&self.spec)
    }
}

pub struct Type<'a> {
    pub declaration: &'a TypeSpec,
    /// That of a value.
    pub form: Form,
    /// N
    pub limbs: usize,
    /// What the library calls. One that this type cannot have, such as a root modulo 15, is absent.
    pub builtins: Vec<Formula>,
    /// The user's `fn`s.
    pub functions: Vec<Formula>,
    /// The further `fn`s of a grouped type.
    pub extras: Vec<Formula>,
    /// A type has one if its modulus is a prime.
    pub root_of_unity: Option<RootOfUnity>,
}

impl<'a> Type<'a> {
    pub fn new(declaration: &'a TypeSpec, language: Language) -> Result<Self, Error> {
        let value = &declaration.value;
        let (Length::Literal(limbs), false) = (&value.limbs, value.native) else {
            let message = "a type has a literal count of limbs, as in `over 8 limbs`";
            return Err(Error::new(value.limbs_span, message));
        };
        check_names(declaration, language)?;
        let mut this = Self {
            declaration,
            form: Form::results(value).remove(0),
            limbs: *limbs as usize,
            builtins: Vec::new(),
            functions: functions(declaration)?,
            extras: Vec::new(),
            root_of_unity: None,
        };
        this.builtins = builtins::all(&this)?;
        if this.is_grouped() {
            this.check_dealing()?;
            this.extras = this.find_extras(language)?;
        } else {
            this.root_of_unity = this.find_root_of_unity();
        }
        Ok(this)
    }

    /// Whether it has the builtin formula `name`.
    pub fn has(&self, name: &str) -> bool {
        self.builtins.iter().any(|formula| formula.name == name)
    }

    /// The user's `fn`s and then the extras, each with whether it is a method too.
    pub fn members(&self) -> impl Iterator<Item = (&Formula, bool)> {
        let written = self.declaration.functions.iter().map(|x| x.is_method);
        let extras = self.extras.iter().map(|x| (x, x.takes_receiver()));
        self.functions.iter().zip(written).chain(extras)
    }

    /// Its modulus, if that is a constant.
    pub fn modulus(&self) -> Option<&BigUint> {
        self.form.kind.modulus.as_ref()
    }

    /// How many coefficients a value has.
    pub fn degree(&self) -> usize {
        self.declaration.value.degree()
    }

    /// The width of one coefficient.
    pub fn width(&self) -> usize {
        self.limbs * self.form.bits as usize
    }

    /// The bits of the modulus, or of an integer.
    pub fn bits(&self) -> usize {
        self.modulus().map_or(self.width(), |p| p.bits() as usize)
    }

    /// The largest of 16, 8 and 4 bytes that divides its size.
    pub fn alignment(&self) -> usize {
        let bytes = self.width() * self.degree() / 8;
        1 << bytes.trailing_zeros().min(4)
    }

    /// The limbs of the exponent of `pow_short`.
    pub fn short_exponent(&self) -> usize {
        64 / self.form.bits as usize
    }

    /// The limbs of the exponent of `pow_long`, which are enough for the order of any value.
    pub fn long_exponent(&self) -> usize {
        let most = carry_chain_syntax::MAX_LIMBS as usize;
        (self.limbs * self.degree()).clamp(self.short_exponent(), most)
    }
}

fn check_names(declaration: &TypeSpec, language: Language) -> Result<(), Error> {
    let check = |name: &str, what: &str, span: Span| {
        let is_grouped_member = declaration.is_grouped() && is_among(grouped::RESERVED, name);
        if is_among(RESERVED, name)
            || is_grouped_member
            || (what != "type" && name == declaration.name)
        {
            let message = format!("a type has its own `{name}`: give this another name");
            return Err(Error::new(span, message));
        }
        names::check(language, name, what, span)
    };
    check(&declaration.name, "type", declaration.name_span)?;
    for function in &declaration.functions {
        check(&function.name, "function", function.span)?;
    }
    for constant in &declaration.constants {
        check(&constant.name, "constant", constant.span)?;
    }
    Ok(())
}

fn functions(declaration: &TypeSpec) -> Result<Vec<Formula>, Error> {
    let mut formulas = Vec::new();
    let mut instructions = 0;
    for function in &declaration.functions {
        let formula = lower(&function.name, function.spec.clone())?;
        instructions += formula.program.value_count as usize;
        if instructions > MOST_INSTRUCTIONS {
            let message = format!(
                "the type's `fn`s need more than {MOST_INSTRUCTIONS} instructions by here; \
                 use `for` loops, or fewer `fn`s"
            );
            return Err(Error::new(function.span, message));
        }
        formulas.push(formula);
    }
    Ok(formulas)
}

fn own_tuning() -> Tuning {
    Tuning {
        shares_registers: true,
        ..Tuning::default()
    }
}

fn lower(name: &str, spec: Spec) -> Result<Formula, Error> {
    let (program, shortcut) = match Lanes::of(&spec) {
        Some(lanes) => (lanes.lower(&spec)?, lanes.shortcut(&spec)?),
        None => (lower_tuned(&spec, own_tuning())?, None),
    };
    Ok(Formula {
        name: name.to_owned(),
        program,
        shortcut,
        spec,
        is_optional: false,
    })
}
