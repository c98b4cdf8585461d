//! A formula as a function: what its parameters and results are called, and how its body is printed.

use super::form::Form;
use super::names;
use super::place::Place;
use super::types::grouped::{Role, Roles};
use crate::ir::{Index, Program, Statement, walk};
use crate::limbs::symbolic;
use crate::print::body::{Backend, Printer};
use crate::print::piece::has_operator;
use crate::print::scope::{Language, Scope, Symbol};
use carry_chain_syntax::Spec;
use std::collections::HashSet;

pub struct Interface<'a> {
    pub spec: &'a Spec,
    pub scope: Scope<'a>,
    pub operands: Vec<Place>,
    pub results: Vec<Place>,
    /// The symbolic lengths that are the function's parameters. Any other is a constant beside it.
    pub generics: Vec<String>,
}

impl<'a> Interface<'a> {
    /// No parameter gets the name `reserved`, which is that of the function's type, if it has one.
    pub fn new(spec: &'a Spec, program: &'a Program, language: Language, reserved: &str) -> Self {
        let symbols = symbols(spec, language);
        let mut taken = HashSet::from([reserved.to_owned()]);
        taken.extend(symbols.iter().map(|symbol| symbol.name.clone()));

        let mut operands = Vec::new();
        for (operand, form) in program.operands.iter().zip(Form::operands(spec)) {
            let variable = names::parameter(language, &operand.name, |name| taken.contains(name));
            taken.insert(variable.clone());
            operands.push(Place::new(variable, form));
        }
        let result = |(index, form)| match program.results.len() {
            1 => Place::new("result".to_owned(), form),
            _ => Place::new(format!("result{index}"), form),
        };
        let results = Form::results(spec).into_iter().enumerate().map(result);
        Self {
            spec,
            generics: symbols.iter().map(|symbol| symbol.name.clone()).collect(),
            scope: Scope::new(program, language, "", symbols),
            operands,
            results: results.collect(),
        }
    }

    /// Makes values of the function's type of the operands and results whose role that is.
    pub fn claim(&mut self, roles: &Roles) {
        let places = self.operands.iter_mut().chain(&mut self.results);
        for (place, role) in places.zip(roles.operands.iter().chain(&roles.results)) {
            place.is_own = *role == Role::Value;
        }
    }
}

/// The const parameter for each symbolic length. In Rust it has the user's name if that can be one.
fn symbols(spec: &Spec, language: Language) -> Vec<Symbol> {
    let symbol = |(index, (span, text)): (usize, &(_, String))| {
        let is_kept = language == Language::Cpp || text.chars().all(|c| c.is_ascii_uppercase());
        let name = match is_kept {
            true => text.clone(),
            false => format!("LENGTH{index}"),
        };
        Symbol { span: *span, name }
    };
    spec.symbols.iter().enumerate().map(symbol).collect()
}

/// A printer for the program of `spec`.
///
/// In a one-word field, or where there is no chain at all, the host's compiler may see into the
/// instructions that it has operators for, and so schedule and fuse them with the user's. Between
/// chains that only does harm: an inverse modulo BN254 grew from 96 registers to 115. It could also
/// bring back the flag, or make a branch of a select.
pub fn printer<'a, B: Backend>(
    spec: &Spec,
    scope: &'a Scope,
    backend: &'a mut B,
) -> Printer<'a, B> {
    let mut lines = walk(&scope.program.body).flat_map(Statement::lines);
    let has_only_operators = lines.all(|line| has_operator(line) && !line.sets_flag);
    let gains = has_only_operators || spec.words(&spec.limbs) == Some(1);
    let mut printer = Printer::new(scope, backend);
    printer.uses_operators = gains && !spec.flag_free && !spec.constant_time;
    printer
}

/// Something that the host's compiler must check of the symbolic lengths.
pub struct Assertion {
    pub condition: String,
    pub message: String,
}

pub fn assertions(spec: &Spec, scope: &Scope) -> Vec<Assertion> {
    let assertion = |requirement: symbolic::Requirement| {
        let is_at_most =
            |pair: &[Index]| format!("{} <= {}", scope.index(&pair[0]), scope.index(&pair[1]));
        let conditions = Vec::from_iter(requirement.ascending.windows(2).map(is_at_most));
        Assertion {
            condition: conditions.join(" && "),
            message: requirement.message,
        }
    };
    symbolic::requirements(spec)
        .into_iter()
        .map(assertion)
        .collect()
}
