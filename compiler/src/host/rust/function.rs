//! A formula's signature and body in Rust.

use super::assertions::check_operands;
use crate::host::form::Form;
use crate::host::interface::{Interface, printer};
use crate::host::place::{Place, Wanted, load, store};
use crate::ir::{Array, ArrayId, Index, Program, Storage, Value, Word};
use crate::limbs::symbolic::{self, prepared};
use crate::print::body::{Printer, Routines};
use crate::print::code::Code;
use crate::print::rust::{Rust, Target};
use crate::print::scope::Language;

pub struct Function<'a> {
    pub interface: Interface<'a>,
    /// What the declared type that it belongs to is called here.
    own: &'a str,
}

impl<'a> Function<'a> {
    pub fn new(mut interface: Interface<'a>, own: &'a str) -> Self {
        let program = interface.scope.program;
        for (operand, place) in program.operands.iter().zip(&interface.operands) {
            if let Storage::Array(array) = operand.storage
                && is_alike(program, place, array)
            {
                interface.scope.give_array(array, &place.variable);
            }
        }
        for (storage, place) in program.results.iter().zip(&interface.results) {
            if let Storage::Array(array) = *storage
                && is_alike(program, place, array)
            {
                interface.scope.name_array(array, &place.variable);
            }
        }
        Self { interface, own }
    }

    /// Each operand, as `name: Type`.
    pub fn parameters(&self) -> Vec<String> {
        let parameter = |place: &Place| format!("{}: {}", place.variable, self.type_of(place));
        self.interface.operands.iter().map(parameter).collect()
    }

    /// From `pub fn` to the opening brace.
    pub fn signature(&self, name: &str, parameters: &[String]) -> String {
        format!("pub {}", self.private_signature(name, parameters))
    }

    /// From `fn` to the opening brace.
    pub fn private_signature(&self, name: &str, parameters: &[String]) -> String {
        let symbols = self.interface.generics.iter();
        let generics = Vec::from_iter(symbols.map(|name| format!("const {name}: usize")));
        let generics = match generics.is_empty() {
            true => String::new(),
            false => format!("<{}>", generics.join(", ")),
        };
        let results = tuple(self.interface.results.iter().map(|x| self.type_of(x)));
        format!(
            "fn {name}{generics}({}) -> {results} {{",
            parameters.join(", ")
        )
    }

    pub fn type_of(&self, place: &Place) -> String {
        self.nested(place, scalar)
    }

    /// With `routines` it is a type's formula, whose operands are not checked.
    pub fn body(&self, backend: &mut Rust, routines: Option<&mut Routines>) -> Code {
        let Interface { spec, scope, .. } = &self.interface;
        let is_checked = backend.target == Target::Host && routines.is_none();
        let mut printer = printer(spec, scope, backend);
        printer.routines = routines;
        printer.declare();

        let wanted = if is_checked {
            Wanted::All
        } else {
            Wanted::Read
        };
        for (operand, place) in scope.program.operands.iter().zip(&self.interface.operands) {
            self.read(&mut printer, &operand.storage, place, wanted);
        }
        if is_checked {
            check_operands(&self.interface, &mut printer);
        }
        printer.block(&scope.program.body);

        let results = scope.program.results.iter().zip(&self.interface.results);
        let results =
            tuple(results.map(|(storage, place)| self.give(&mut printer, storage, place)));
        printer.code.line(results);
        printer.code
    }

    fn read(
        &self,
        printer: &mut Printer<Rust>,
        storage: &Storage<Value>,
        place: &Place,
        wanted: Wanted,
    ) {
        let scope = &self.interface.scope;
        let Form { lengths, bits, .. } = &place.form;
        let is_row_of_words = lengths.len() == 1 && *bits == 32 && !place.form.is_prepared;
        match storage {
            Storage::Array(array) if scope.is_given(*array) => {}
            Storage::Words(words) if is_row_of_words => {
                let end = format!("] = {};", place.cells(Language::Rust, 0)[0]);
                printer.code.list("let [", scope.names(words), &end);
            }
            _ => load(printer, storage, &self.parts(place), wanted),
        }
    }

    /// The expression of a result.
    fn give(&self, printer: &mut Printer<Rust>, storage: &Storage<Word>, place: &Place) -> String {
        let scope = &self.interface.scope;
        match storage {
            Storage::Array(array) if is_alike(scope.program, place, *array) => scope.array(*array),
            Storage::Array(_) => {
                let zeros = self.nested(place, |form| format!("0{}", scalar(form)));
                printer
                    .code
                    .line(format!("let mut {} = {zeros};", place.variable));
                store(printer, storage, &self.parts(place));
                place.variable.clone()
            }
            Storage::Words(words) => {
                let words = &mut words.iter().map(|&word| scope.word(word));
                tuple(
                    self.parts(place)
                        .iter()
                        .map(|part| self.literal(part, 0, words)),
                )
            }
        }
    }

    /// `place`, or the two fields of a prepared modulus.
    fn parts(&self, place: &Place) -> Vec<Place> {
        if !place.form.is_prepared {
            return vec![place.clone()];
        }
        let spec = self.interface.spec;
        let part = |field, lengths, bits| {
            let mut part = place.clone();
            part.variable += field;
            part.form.lengths = lengths;
            part.form.bits = bits;
            part
        };
        let numbers = vec![prepared::NUMBERS.into(), symbolic::limbs(&spec.limbs)];
        vec![
            part(".0", numbers, spec.limb_bits),
            part(".1", vec![prepared::WORDS.into()], 32),
        ]
    }

    /// `place` as a type or, given how to spell a scalar's value, as a value that is all alike.
    fn nested(&self, place: &Place, scalar: impl Fn(&Form) -> String) -> String {
        let part = |Place { form, is_own, .. }: Place| {
            let (inside, lengths) = match is_own {
                true => (self.own.to_owned(), &form.lengths[..form.outer]),
                false => (scalar(&form), &form.lengths[..]),
            };
            let scope = &self.interface.scope;
            let wrap = |inside, length| format!("[{inside}; {}]", scope.index(length));
            lengths.iter().rfold(inside, wrap)
        };
        tuple(self.parts(place).into_iter().map(part))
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
            return place.join(Language::Rust, &words);
        };
        let elements = 0..length.constant().expect("the words are counted");
        let elements = Vec::from_iter(elements.map(|_| self.literal(place, depth + 1, words)));
        if place.is_own && depth == place.form.outer {
            return format!("{}([{}])", self.own, elements.join(", "));
        }
        format!("[{}]", elements.join(", "))
    }
}

/// Whether `place` can itself be the program's `array`.
fn is_alike(program: &Program, place: &Place, array: ArrayId) -> bool {
    let (Array::Scratch(length), [wanted @ Index::Symbol(_)]) =
        (&program.arrays[array.0 as usize], &place.form.lengths[..])
    else {
        return false;
    };
    length == wanted && place.form.bits == 32
}

/// The type of the scalars of `form`.
pub fn scalar(form: &Form) -> String {
    match form.bits {
        1 => "bool".to_owned(),
        bits if form.signed => format!("i{bits}"),
        bits => format!("u{bits}"),
    }
}

/// One part as it is, and several as a tuple.
pub fn tuple(parts: impl Iterator<Item = String>) -> String {
    match &Vec::from_iter(parts)[..] {
        [only] => only.clone(),
        parts => format!("({})", parts.join(", ")),
    }
}
