//! A formula's signature and body in Rust.

use std::collections::HashSet;

use carry_chain_syntax::{Modulus, Spec};

use super::backend::Rust;
use super::helpers::Helper;
use super::{KEYWORDS, Target};
use crate::ir::{Array, ArrayId, Index, Program, Storage, Word};
use crate::limbs::symbolic::{self, prepared};
use crate::print::body::{Printer, Routines, array_of};
use crate::print::code::Code;
use crate::print::form::Form;
use crate::print::place::Place;
use crate::print::spell::{Language, Scope, is_identifier};

/// What the prelude and the generated code already use. A number may follow.
const TAKEN: &str =
    "None Some Ok Err v array result limb carry borrow LENGTH multiply_add is_below words_of";

pub struct Function<'a> {
    pub scope: Scope<'a>,
    operands: Vec<Place>,
    results: Vec<Place>,
    /// The declared type that it belongs to, if any.
    own: &'a str,
}

impl<'a> Function<'a> {
    /// With `own`, limbs that have one of its forms are values of the type of that name.
    pub fn new(spec: &'a Spec, program: &'a Program, own: Option<(&'a str, &[Form; 2])>) -> Self {
        let symbol = |(index, (_, text)): (usize, &(_, String))| match text {
            _ if text.chars().all(|c| c.is_ascii_uppercase()) => text.clone(),
            _ => format!("LENGTH{index}"),
        };
        let symbols = Vec::from_iter(spec.symbols.iter().enumerate().map(symbol));
        let place = |variable, form: Form| {
            let is_own = own.is_some_and(|(_, forms)| form.is_of(forms));
            let member = if is_own { ".0" } else { "" };
            Place {
                variable,
                form,
                member,
            }
        };
        let (mut operands, own) = (Vec::<Place>::new(), own.map_or("", |own| own.0));
        let mut taken =
            HashSet::<String>::from_iter(symbols.iter().cloned().chain([own.to_owned()]));
        for (operand, form) in program.operands.iter().zip(Form::operands(spec)) {
            let mut name = operand.name.clone();
            let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
            let mut later_parts = name.split('_').skip(1);
            let is_like_a_value =
                later_parts.any(|part| part.starts_with(|c: char| c.is_ascii_digit()));
            if is_like_a_value || !is_identifier(&name, KEYWORDS) || !is_identifier(stem, TAKEN) {
                name.push('_');
            }
            while !taken.insert(name.clone()) {
                name.push('_');
            }
            operands.push(place(name, form));
        }
        let result = |(index, form)| place(format!("result{index}"), form);
        Self {
            scope: Scope::new((spec, program), Language::Rust, "", symbols),
            results: Form::results(spec)
                .into_iter()
                .enumerate()
                .map(result)
                .collect(),
            operands,
            own,
        }
    }

    pub fn parameters(&self) -> Vec<&str> {
        self.operands.iter().map(|place| &*place.variable).collect()
    }

    /// `place`, or the two fields of a prepared modulus.
    fn parts(&self, place: &Place) -> Vec<Place> {
        let spec = self.scope.spec;
        let part = |field, lengths, bits| {
            let mut part = place.clone();
            (part.form.lengths, part.form.bits) = (lengths, bits);
            part.variable += field;
            part
        };
        if !place.form.is_prepared {
            return vec![place.clone()];
        }
        let numbers = vec![prepared::NUMBERS.into(), symbolic::limbs(&spec.limbs)];
        vec![
            part(".0", numbers, spec.limb_bits),
            part(".1", vec![prepared::WORDS.into()], 32),
        ]
    }

    /// `place` as a type or, given how to spell a scalar, as a value that is all alike.
    fn nested(&self, place: &Place, scalar: impl Fn(&Form) -> String) -> String {
        let part = |Place { form, member, .. }: Place| {
            let (inside, lengths) = match member {
                "" => (scalar(&form), &form.lengths[..]),
                _ => (self.own.to_owned(), &form.lengths[..form.outer]),
            };
            let wrap = |inside, length| format!("[{inside}; {}]", self.scope.index(length));
            lengths.iter().rfold(inside, wrap)
        };
        tuple(self.parts(place).into_iter().map(part).collect())
    }

    /// Its operands are in `order`. In a macro, `markers` give the lengths, and with `is_checked`
    /// an operand that is not of the function's own type may be of any type that means the same.
    pub fn signature(
        &self,
        name: &str,
        order: &[usize],
        markers: bool,
        is_checked: bool,
    ) -> String {
        let (symbols, mut reads) = (&self.scope.symbols, String::new());
        let mut parameters = Vec::new();
        for place in order.iter().map(|&index| &self.operands[index]) {
            let (variable, mut kind) = (&place.variable, self.nested(place, scalar));
            if is_checked && place.member.is_empty() && place.form.has_limbs() {
                kind = format!("impl Operand<{kind}, {}>", place.form.meaning);
                reads += &format!(" let {variable} = {variable}.read();");
            }
            parameters.push(format!("{variable}: {kind}"));
        }
        parameters.extend(
            symbols
                .iter()
                .filter(|_| markers)
                .map(|x| format!("_: [(); {x}]")),
        );
        let generics =
            Vec::from_iter(symbols.iter().map(|x| format!("const {x}: usize"))).join(", ");
        let generics = if symbols.is_empty() {
            generics
        } else {
            format!("<{generics}>")
        };
        let results = tuple(
            self.results
                .iter()
                .map(|x| self.nested(x, scalar))
                .collect(),
        );
        format!(
            "pub fn {name}{generics}({}) -> {results} {{{reads}",
            parameters.join(", ")
        )
    }

    /// Whether `place` can itself be the program's `array`.
    fn is_alike(&self, place: &Place, array: ArrayId) -> bool {
        let array = &self.scope.program.arrays[array.0 as usize];
        matches!((array, &place.form.lengths[..], place.form.bits),
            (Array::Scratch(length), [wanted @ Index::Symbol(_)], 32) if length == wanted)
    }

    pub fn body(&self, backend: &mut Rust, routines: Option<&mut Routines>) -> Code {
        let (scope, program) = (&self.scope, self.scope.program);
        let is_checked = backend.target == Target::Host && routines.is_none();
        let mut printer = Printer::new(scope, backend, routines);
        let operands = || {
            program
                .operands
                .iter()
                .map(|x| &x.storage)
                .zip(&self.operands)
        };
        let alias = |storage, place| array_of(storage).filter(|&array| self.is_alike(place, array));
        let aliases =
            Vec::from_iter(operands().filter_map(|(storage, place)| alias(storage, place)));
        printer.declare(|array| !aliases.contains(&array));
        for (storage, place) in operands() {
            let (variable, form) = (&place.variable, &place.form);
            if let Some(array) = alias(storage, place) {
                (printer.code).line(format!("let {} = {variable};", scope.array(array)));
            } else if let (Storage::Words(words), [_], 32, false) =
                (storage, &form.lengths[..], form.bits, form.is_prepared)
            {
                let end = format!("] = {variable}{};", place.member);
                printer.code.list("let [", scope.names(words), &end);
            } else {
                printer.load(storage, &self.parts(place));
            }
        }
        if is_checked {
            self.check_residues(&mut printer);
        }
        printer.block(&program.body);
        let result = |(storage, place): (&Storage<Word>, &Place)| match storage {
            Storage::Array(array) if self.is_alike(place, *array) => scope.array(*array),
            Storage::Array(_) => {
                let zeros = self.nested(place, |form| format!("0{}", scalar(form)));
                (printer.code).line(format!("let mut {} = {zeros};", place.variable));
                printer.store(storage, &self.parts(place));
                place.variable.clone()
            }
            Storage::Words(words) => {
                let mut words = words.iter().map(|&word| scope.word(word));
                let parts = self.parts(place).into_iter();
                tuple(
                    parts
                        .map(|part| self.literal(&part, 0, &mut words))
                        .collect(),
                )
            }
        };
        let results = program
            .results
            .iter()
            .zip(&self.results)
            .map(result)
            .collect();
        printer.code.line(tuple(results));
        printer.code
    }

    /// What `place` holds inside `depth` of its arrays, made of the next `words`.
    fn literal(
        &self,
        place: &Place,
        depth: usize,
        words: &mut impl Iterator<Item = String>,
    ) -> String {
        let Some(length) = place.form.lengths.get(depth) else {
            return place.join(&self.scope, &Vec::from_iter(words.take(place.form.words())));
        };
        let elements = 0..length.constant().expect("the words are counted");
        let elements = Vec::from_iter(elements.map(|_| self.literal(place, depth + 1, words)));
        if depth == place.form.outer && !place.member.is_empty() {
            return format!("{}([{}])", self.own, elements.join(", "));
        }
        format!("[{}]", elements.join(", "))
    }

    /// The host's debug assertions that residues are in range.
    fn check_residues(&self, printer: &mut Printer<Rust>) {
        let (scope, spec) = (&self.scope, self.scope.spec);
        // Each number of an operand, as a slice of words.
        let numbers = |index: usize| {
            let (place, operand) = (&self.operands[index], &spec.operands[index]);
            let length = symbolic::limbs(&spec.limbs) * (spec.limb_bits as usize / 32);
            let end = if place.form.is_prepared {
                scope.index(&length)
            } else {
                String::new()
            };
            if let Some(array) = array_of(&scope.program.operands[index].storage) {
                return vec![format!("&{}[..{end}]", scope.array(array))];
            }
            let part = &self.parts(place)[0];
            let words = Vec::from_iter(part.scalars().iter().flat_map(|x| part.split(scope, x)));
            let count = if place.form.is_prepared {
                prepared::NUMBERS
            } else {
                operand.count()
            };
            let slice = |words: &[String]| format!("&[{}]", words.join(", "));
            match (&part.form.lengths[..], part.form.bits) {
                ([_], 32) => vec![format!("&{}", part.variable)],
                _ => words.chunks(words.len() / count).map(slice).collect(),
            }
        };
        for (index, operand) in spec.operands.iter().enumerate().filter(|x| x.1.is_residue) {
            let (bound, what) = match &spec.modulus {
                Some(Modulus::Constant(modulus)) => {
                    let bound = modulus << u32::from(operand.lazy);
                    let words = bound.iter_u32_digits().map(|word| scope.word(word.into()));
                    let what = if operand.lazy { "twice the" } else { "the" };
                    (format!("&[{}]", Vec::from_iter(words).join(", ")), what)
                }
                Some(Modulus::Operand(at)) if !operand.lazy => (numbers(*at).remove(0), "the"),
                _ => continue,
            };
            printer.backend.helpers.insert(Helper::IsBelow);
            for (number, name) in numbers(index).iter().zip(operand.element_names()) {
                let message = format!("`{name}` is not below {what} modulus");
                let check =
                    format!("::core::debug_assert!(is_below({number}, {bound}), {message:?});");
                printer.code.line(check);
            }
        }
    }
}

/// The type of the scalars of `form`.
pub fn scalar(form: &Form) -> String {
    match form.bits {
        1 => "bool".to_owned(),
        bits => format!("{}{bits}", if form.signed { 'i' } else { 'u' }),
    }
}

/// One part as it is, and several as a tuple.
fn tuple(mut parts: Vec<String>) -> String {
    if parts.len() == 1 {
        return parts.remove(0);
    }
    format!("({})", parts.join(", "))
}
