//! A formula's signature and body in Rust.

use super::Target;
use super::backend::Rust;
use super::helpers::Helper;
use crate::ir::{Array, ArrayId, Index, Storage, Value, Word};
use crate::limbs::symbolic::{self, prepared};
use crate::print::body::{Printer, Routines};
use crate::print::code::Code;
use crate::print::form::Form;
use crate::print::interface::Interface;
use crate::print::place::Place;
use carry_chain_syntax::Modulus;

pub struct Function<'a>(pub Interface<'a>);

impl Function<'_> {
    /// `place`, or the two fields of a prepared modulus.
    fn parts(&self, place: &Place) -> Vec<Place> {
        let spec = self.0.scope.spec;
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
                _ => (self.0.own.to_owned(), &form.lengths[..form.outer]),
            };
            let wrap = |inside, length| format!("[{inside}; {}]", self.0.scope.index(length));
            lengths.iter().rfold(inside, wrap)
        };
        tuple(self.parts(place).into_iter().map(part))
    }

    /// With `markers`, a parameter gives each length. With `is_checked`, limbs that are not of the
    /// function's own type may be of any type that means the same.
    pub fn signature(
        &self,
        name: &str,
        order: &[usize],
        [markers, is_checked]: [bool; 2],
    ) -> String {
        let (symbols, mut reads) = (self.0.scope.symbols.iter(), String::new());
        let mut parameters = Vec::new();
        let count = self.0.operands.len();
        for index in (0..count).map(|at| order.get(at).copied().unwrap_or(at)) {
            let place = &self.0.operands[index];
            let (variable, mut kind) = (&place.variable, self.nested(place, scalar));
            if is_checked && place.member.is_empty() && place.form.has_limbs() {
                kind = format!("impl Operand<{kind}, {}>", place.form.meaning);
                reads += &format!(" let {variable} = {variable}.read();");
            }
            parameters.push(format!("{variable}: {kind}"));
        }
        let marked = symbols.clone().filter(|_| markers);
        parameters.extend(marked.map(|symbol| format!("_: [(); {symbol}]")));
        let generics = match Vec::from_iter(symbols.map(|x| format!("const {x}: usize"))) {
            generics if generics.is_empty() => String::new(),
            generics => format!("<{}>", generics.join(", ")),
        };
        let results = tuple(self.0.results.iter().map(|x| self.nested(x, scalar)));
        let parameters = parameters.join(", ");
        format!("pub fn {name}{generics}({parameters}) -> {results} {{{reads}")
    }

    /// Whether `place` can itself be the program's `array`.
    fn is_alike(&self, place: &Place, array: ArrayId) -> bool {
        let array = &self.0.scope.program.arrays[array.0 as usize];
        matches!((array, &place.form.lengths[..], place.form.bits),
            (Array::Scratch(length), [wanted @ Index::Symbol(_)], 32) if length == wanted)
    }

    pub fn body(&self, backend: &mut Rust, routines: Option<&mut Routines>) -> Code {
        let (scope, program) = (&self.0.scope, self.0.scope.program);
        let is_checked = backend.target == Target::Host && routines.is_none();
        let mut printer = Printer::new(scope, backend, routines);
        let storages = program.operands.iter().map(|x| &x.storage);
        let operands = Vec::from_iter(storages.zip(&self.0.operands));
        let alias = |x: &Storage<_>, place| x.array().filter(|&array| self.is_alike(place, array));
        printer.declare(|array| operands.iter().all(|x| alias(x.0, x.1) != Some(array)));
        for &(storage, place) in &operands {
            let (variable, parts) = (&place.variable, self.parts(place));
            if let Some(array) = alias(storage, place) {
                (printer.code).line(format!("let {} = {variable};", scope.array(array)));
            } else if let (Storage::Words(words), [_], 32) =
                (storage, &parts[0].form.lengths[..], place.form.bits)
            {
                let end = format!("] = {variable}{};", place.member);
                printer.code.list("let [", scope.names(words), &end);
            } else {
                printer.load(storage, &parts, is_checked);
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
                let words = &mut words.iter().map(|&word| scope.word(word));
                tuple(self.parts(place).iter().map(|x| self.literal(x, 0, words)))
            }
        };
        let results = tuple(program.results.iter().zip(&self.0.results).map(result));
        printer.code.line(results);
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
            let words = Vec::from_iter(words.take(place.form.words()));
            return place.join(&self.0.scope, &words);
        };
        let elements = 0..length.constant().expect("the words are counted");
        let elements = Vec::from_iter(elements.map(|_| self.literal(place, depth + 1, words)));
        if depth == place.form.outer && !place.member.is_empty() {
            return format!("{}([{}])", self.0.own, elements.join(", "));
        }
        format!("[{}]", elements.join(", "))
    }

    /// The host's debug assertions that residues are in range.
    fn check_residues(&self, printer: &mut Printer<Rust>) {
        let (scope, spec) = (&self.0.scope, self.0.scope.spec);
        // Each number of an operand, as a slice of words. A prepared modulus starts with itself.
        let numbers = |index: usize| {
            let end = symbolic::limbs(&spec.limbs) * (spec.limb_bits as usize / 32);
            let end = (self.0.operands[index].form.is_prepared).then(|| scope.index(&end));
            let slice = |array| format!("&{array}[..{}]", end.as_deref().unwrap_or(""));
            let count = spec.operands[index].count();
            let list = |words: &[Value]| slice(format!("[{}]", scope.names(words).join(", ")));
            match &scope.program.operands[index].storage {
                Storage::Array(array) => vec![slice(scope.array(*array))],
                Storage::Words(all) => (all.chunks(all.len() / count).map(list)).collect(),
            }
        };
        if let (Some(Modulus::Operand(at)), true) = (&spec.modulus, spec.needs_odd_modulus()) {
            let modulus = numbers(*at).remove(0);
            let message = format!("the modulus `{}` is even", spec.operands[*at].name);
            let check = format!("::core::debug_assert!(({modulus})[0] & 1 == 1, {message:?});");
            printer.code.line(check);
        }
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
fn tuple(parts: impl Iterator<Item = String>) -> String {
    match &Vec::from_iter(parts)[..] {
        [only] => only.clone(),
        parts => format!("({})", parts.join(", ")),
    }
}
