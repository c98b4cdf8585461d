//! What sets a *grouped* type apart: one with a run-time modulus, with `lanes`, or with both.
//!
//! A value of it is not just its limbs. It holds one lane's part of them, which is all of them in a
//! group of one and on the host, and a reference to its modulus if that is no constant. So each formula
//! is printed twice: as *code* that works on a lane's own limbs, and as a call of that on values.

use super::builtins::Builtins;
use super::{Formula, Type, lower, own_tuning};
use crate::function::{Condition, Lanes, Shortcut};
use crate::host::form::Form;
use crate::host::interface::Interface;
use crate::host::names::hash;
use crate::host::place::Place;
use crate::ir::Program;
use crate::lower_tuned;
use crate::print::scope::Language;
use carry_chain_syntax::{Column, Error, Modulus, Shape, Spec};

/// The constant that holds N for the host's code.
pub const LENGTH: &str = "LIMBS";

/// The further members that the libraries rely on.
pub const RESERVED: &str = "cast from_be_bytes from_le_bytes gathered lanes load low_word modulus \
    new parse pow_vartime ring store to_be_bytes to_le_bytes Modulus LANES";

/// The builtins that are called before there is a modulus, and so only as code.
pub const ON_LIMBS: [&str; 2] = ["is_valid", "prepare"];

/// The further `fn`s of an unsigned integer with `lanes`, where `WIDTH` stands for its bits. They are
/// what it takes to work with numbers of twice that width, and with runs of bits.
const UNSIGNED: [(&str, &str, &str); 12] = [
    ("mul_wide", "a, b", "(a * b, a * b >> WIDTH)"),
    ("square_wide", "a", "(a * a, a * a >> WIDTH)"),
    ("mul_word_wide", "a, k", "(a * k, a * k >> WIDTH)"),
    ("div_rem_word", "a, k", "(a / k, a % k)"),
    (
        "div_rem_wide",
        "low, high, b",
        "{ let x = low | high << WIDTH; (x / b, x % b) }",
    ),
    ("sqrt_rem", "a", "{ let r = a.isqrt(); (r, a - r * r) }"),
    (
        "sqrt_rem_wide",
        "low, high",
        "{ let x = low | high << WIDTH; let r = x.isqrt(); (r, x - r * r, x - r * r >> WIDTH) }",
    ),
    (
        "rotate_left",
        "a, k",
        "a << k % WIDTH | a >> WIDTH - k % WIDTH",
    ),
    (
        "rotate_right",
        "a, k",
        "a >> k % WIDTH | a << WIDTH - k % WIDTH",
    ),
    ("mask", "k", "(1 << k) - 1"),
    ("extract_bits", "a, start, k", "a >> start & (1 << k) - 1"),
    (
        "insert_bits",
        "a, b, start, k",
        "a ^ (a ^ b << start) & (1 << k) - 1 << start",
    ),
];

/// What an operand or a result of a formula is to its caller.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A value of the type, or an array of them.
    Value,
    /// The run-time modulus.
    Modulus,
    /// A whole number that the code has in this many blocks.
    Dealt { blocks: usize },
    /// Anything that the code takes or gives as it is.
    Plain,
}

/// Who calls a formula.
#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    /// It keeps even plain limbs in the type, and deals an exponent itself.
    Library,
    User,
}

pub struct Roles {
    pub operands: Vec<Role>,
    pub results: Vec<Role>,
}

impl Roles {
    /// The place of the operand that the modulus is taken from: the first value, or else itself.
    pub fn source_of_modulus(&self) -> Option<usize> {
        let first = |role| self.operands.iter().position(|each| *each == role);
        let modulus = first(Role::Modulus);
        first(Role::Value).or(modulus)
    }

    /// Whether the last operand is a modulus that the caller does not pass, since a value has it.
    pub fn hides_modulus(&self) -> bool {
        self.operands.contains(&Role::Modulus) && self.operands.contains(&Role::Value)
    }
}

impl Shortcut {
    /// The oldest GPU on which the libraries test its condition, as in `sm_80`.
    pub fn oldest_gpu(&self) -> u32 {
        match self.condition {
            Condition::WholeWarp => 75,
            Condition::WarpMemory { .. } => 80,
        }
    }

    /// That test, which reads the same in Rust and in C++.
    pub fn test(&self) -> String {
        match self.condition {
            // A compiler may join equal tests at the start of two branches into one before them. Lanes that
            // pass it must then still run the same shuffles, so each program's test has a tag of its own.
            Condition::WholeWarp => {
                let tag = hash(&self.program.to_string()) as u32;
                format!("is_whole_warp({tag:#x})")
            }
            Condition::WarpMemory { bytes } => format!("warp_bytes() >= {bytes}"),
        }
    }
}

impl Type<'_> {
    pub fn is_grouped(&self) -> bool {
        self.declaration.is_grouped()
    }

    pub fn has_run_time_modulus(&self) -> bool {
        matches!(self.declaration.value.modulus, Some(Modulus::Operand(_)))
    }

    /// How its values are dealt on the GPU, if they are.
    pub fn lanes(&self) -> Option<Lanes> {
        Lanes::of(&self.declaration.value)
    }

    /// Whether some formula has a shortcut.
    pub fn has_shortcuts(&self) -> bool {
        self.codes(false)
            .any(|(_, formula)| formula.shortcut.is_some())
    }

    /// The limbs that one of `lanes` holds of a value.
    pub fn part(&self, lanes: Option<Lanes>) -> usize {
        lanes.map_or(self.limbs, |lanes| lanes.words / self.form.words())
    }

    /// The same for the exponent of `pow_long`.
    pub fn exponent_part(&self, lanes: Option<Lanes>) -> usize {
        lanes.map_or(self.long_exponent(), |_| self.part(lanes))
    }

    /// The words that one of `lanes` holds of a prepared modulus.
    pub fn prepared_part(&self, lanes: Option<Lanes>) -> usize {
        let words = crate::function::scalar_width(&self.declaration.value, &Shape::Prepared).at(0);
        lanes.map_or(words, |lanes| lanes.own(words))
    }

    /// The builtins of one side. Where one thread holds what lanes share on the GPU, the powers are left
    /// to the libraries, which go bit by bit: their code would be most of the time that a build takes.
    pub fn builtins_where(&self, is_gathered: bool) -> impl Iterator<Item = &Formula> {
        let is_kept = move |formula: &&Formula| !(is_gathered && formula.name.starts_with("pow_"));
        self.builtins.iter().filter(is_kept)
    }

    /// Each formula of that side, with the name of its code.
    pub fn codes(&self, is_gathered: bool) -> impl Iterator<Item = (String, &Formula)> {
        let builtins = self
            .builtins_where(is_gathered)
            .map(|x| (x.name.clone(), x));
        let members = self.functions.iter().chain(&self.extras);
        builtins.chain(members.map(|x| (format!("fn_{}", x.name), x)))
    }

    pub fn roles(&self, formula: &Formula, caller: Caller) -> Roles {
        let spec = &formula.spec;
        let role = |form: &Form, column: &Column, name: &str| {
            let is_value = match caller {
                Caller::Library => form.is_stored_as(&self.form) && name != "e",
                Caller::User => {
                    form.is_of(&self.form) && column.is_residue == spec.modulus.is_some()
                }
            };
            let blocks = self.lanes().map_or(0, |lanes| {
                let words = spec.shape_words(&column.scalar);
                words.map_or(0, |words| lanes.share(words).blocks)
            });
            if form.is_prepared {
                Role::Modulus
            } else if is_value {
                Role::Value
            } else if caller == Caller::User && blocks > 0 {
                Role::Dealt { blocks }
            } else {
                Role::Plain
            }
        };
        let operands = Form::operands(spec).into_iter().zip(spec.operand_columns());
        let results = Form::results(spec).into_iter().zip(spec.result_columns());
        Roles {
            operands: (operands.zip(&spec.operands))
                .map(|((form, column), operand)| role(&form, &column, &operand.name))
                .collect(),
            results: results
                .map(|(form, column)| role(&form, &column, ""))
                .collect(),
        }
    }

    /// Refuses a `fn` whose numbers the libraries could not deal.
    pub(super) fn check_dealing(&self) -> Result<(), Error> {
        for (written, formula) in self.declaration.functions.iter().zip(&self.functions) {
            let roles = self.roles(formula, Caller::User);
            let forms = [Form::operands(&formula.spec), Form::results(&formula.spec)].concat();
            let mut all = roles.operands.iter().chain(&roles.results).zip(forms);
            if all.any(|(role, form)| matches!(role, Role::Dealt { .. }) && form.outer > 0) {
                let message = "with `lanes`, an array of long numbers holds values of the type: \
                               pass any others one by one";
                return Err(Error::new(written.span, message));
            }
        }
        Ok(())
    }

    /// The `fn`s that it has beside the user's, unless one of those has the name.
    pub(super) fn find_extras(&self, language: Language) -> Result<Vec<Formula>, Error> {
        let value = &self.declaration.value;
        let mut extras = vec![("is_zero", "a", "a == 0")];
        if language == Language::Rust {
            extras.push(("double", "a", "a + a"));
        }
        if value.modulus.is_none() && !value.signed {
            extras.extend(UNSIGNED);
        }
        extras.retain(|(name, ..)| !self.declaration.defines(name));
        let lowered = |(name, parameters, body): (&str, &str, &str)| {
            let body = body.replace("WIDTH", &self.width().to_string());
            let call = format!("{{ fn {name}({parameters}) = {body}; {name}({parameters}) }}");
            let words = parameters
                .split(", ")
                .filter(|x| ["k", "start"].contains(x));
            let items = Vec::from_iter(words.map(|word| format!("{word}: u32")));
            lower(name, self.declaration.formula(&call, &items.join(", "))?)
        };
        extras.into_iter().map(lowered).collect()
    }
}

impl Formula {
    /// Whether one of [`Type::extras`] is a method too.
    pub fn takes_receiver(&self) -> bool {
        self.spec.operands[0].name == "a"
    }

    /// The same for the host, where one thread holds what lanes share on the GPU. Written out, such
    /// wide numbers would take long to compile, so where it can be this is loops over [`LENGTH`].
    pub fn on_host(&self) -> Result<Self, Error> {
        let lowered = |spec: Spec| {
            Ok(Self {
                name: self.name.clone(),
                program: lower_tuned(&spec, own_tuning())?,
                shortcut: None,
                spec,
                is_optional: self.is_optional,
            })
        };
        // A constant modulus has as many words either way.
        let has_constant = matches!(self.spec.modulus, Some(Modulus::Constant(_)));
        let symbolic = self.spec.with_symbolic_length(LENGTH);
        match symbolic.filter(|_| !has_constant).map(lowered) {
            Some(Ok(formula)) => Ok(formula),
            _ => lowered(self.spec.clone()),
        }
    }

    /// How its code takes and gives the limbs that one of `lanes` holds.
    pub fn own_interface(&self, language: Language, lanes: Option<Lanes>) -> Interface<'_> {
        self.interface_of(&self.program, language, lanes)
    }

    /// The same for one of its programs.
    pub fn interface_of<'a>(
        &'a self,
        program: &'a Program,
        language: Language,
        lanes: Option<Lanes>,
    ) -> Interface<'a> {
        let mut interface = Interface::new(&self.spec, program, language, "");
        interface.generics.clear();
        for Place { form, .. } in interface.operands.iter_mut().chain(&mut interface.results) {
            form.is_prepared = false;
            let words = form.words();
            if let (Some(lanes), true) = (lanes, form.has_limbs()) {
                let limbs = form.lengths.last_mut().expect("it has limbs");
                *limbs = (lanes.own(limbs.expect_constant() * words) / words).into();
            }
        }
        interface
    }
}

impl Builtins<'_> {
    /// Those of a grouped type that has a modulus.
    pub(super) fn residues(&mut self) -> Result<(), Error> {
        let of = self.of;
        let value = &of.declaration.value;
        self.add("one", "1", "")?;
        self.add("mul_word", "a * residue(k)", "k: u32")?;
        self.add("encode", "residue(a)", "")?;
        self.add("decode", "integer(a)", "")?;
        self.formulas.push(self.on_limbs("less", "a < b", "")?);
        self.offer("inv", "a.inv()", "");

        let mut specs = of.functions.iter().map(|function| &function.spec);
        let is_odd = value.montgomery || specs.any(Spec::needs_odd_modulus);
        if is_odd || !of.has_run_time_modulus() {
            self.offer("half", "a.half()", "");
        }
        if !of.has_run_time_modulus() {
            self.offer("sqrt", "a.sqrt()", "");
            return Ok(());
        }
        let test = if is_odd { "(a & 1) == 1" } else { "a != 0" };
        self.formulas.push(self.on_limbs("is_valid", test, "")?);
        let form = if value.montgomery { ", montgomery" } else { "" };
        self.formulas
            .push(self.on_limbs("prepare", "prepare a", form)?);
        Ok(())
    }
}
