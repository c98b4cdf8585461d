//! Between the host language's variables and a program's words.

use super::form::Form;
use crate::ir::{ArrayId, Index, Storage, Value, Word};
use crate::machine::tuned::printing::INNER_PASSES;
use crate::print::body::{Backend, Printer};
use crate::print::scope::Language;

/// A variable that holds an operand or takes a result.
#[derive(Clone)]
pub struct Place {
    pub variable: String,
    pub form: Form,
    /// Whether its values are of the declared type that the function belongs to.
    pub is_own: bool,
}

impl Place {
    pub fn new(variable: String, form: Form) -> Self {
        Self {
            variable,
            form,
            is_own: false,
        }
    }

    /// The variable with every choice of its first `depth` subscripts, in the order of storage.
    pub fn cells(&self, language: Language, depth: usize) -> Vec<String> {
        let mut cells = vec![self.variable.clone()];
        for level in 0..=depth {
            // In C++ a declared type has the subscripts of its limbs.
            if self.is_own && level == self.form.outer && language == Language::Rust {
                cells.iter_mut().for_each(|cell| *cell += ".0");
            }
            if level < depth {
                let length = self.form.lengths[level].constant();
                let length = length.expect("only the last can be symbolic");
                let row = |cell| (0..length).map(move |index| format!("{cell}[{index}]"));
                cells = cells.into_iter().flat_map(row).collect();
            }
        }
        cells
    }

    fn scalars(&self, language: Language) -> Vec<String> {
        self.cells(language, self.form.lengths.len())
    }

    /// Each word of `scalar`, which is one of these.
    fn split(&self, language: Language, scalar: &str) -> Vec<String> {
        let word = |position: usize| {
            let shift = 32 * position;
            match (language, self.form.bits, position) {
                (Language::Rust, 32, _) => scalar.to_owned(),
                (Language::Rust, _, 0) => format!("{scalar} as u32"),
                (Language::Rust, ..) => format!("({scalar} >> {shift}) as u32"),
                (Language::Cpp, 1, _) => format!("{scalar} ? 1u : 0u"),
                (Language::Cpp, _, 0) => format!("unsigned({scalar})"),
                (Language::Cpp, ..) => format!("unsigned({scalar} >> {shift})"),
            }
        };
        (0..self.form.words()).map(word).collect()
    }

    /// The scalar that has these words.
    pub fn join(&self, language: Language, words: &[String]) -> String {
        let bits = self.form.bits;
        if bits == 1 {
            return format!("{} != 0", words[0]);
        } else if bits == 32 {
            return words[0].clone();
        }
        let term = |(position, word): (usize, &String)| {
            let shift = 32 * position;
            match (language, bits) {
                (Language::Rust, _) => format!("({word} as u{bits}) << {shift}"),
                (Language::Cpp, 64) => format!("1ull * {word} << {shift}"),
                (Language::Cpp, _) => format!("__uint128_t({word}) << {shift}"),
            }
        };
        let unsigned = Vec::from_iter(words.iter().enumerate().map(term)).join(" | ");
        match language {
            Language::Rust if self.form.signed => format!("({unsigned}) as i{bits}"),
            _ => unsigned,
        }
    }
}

/// Which of an operand's words get a name.
#[derive(Clone, Copy, PartialEq)]
pub enum Wanted {
    All,
    /// Those that the program reads.
    Read,
}

/// Takes an operand's words from `places`, which hold them one after another.
pub fn load(
    printer: &mut Printer<impl Backend>,
    storage: &Storage<Value>,
    places: &[Place],
    wanted: Wanted,
) {
    let scope = printer.scope;
    let language = scope.language;
    if let Storage::Array(array) = storage {
        return copy(printer, *array, places, |place, scalar, words| {
            let pairs = words.iter().zip(place.split(language, scalar));
            Vec::from_iter(pairs.map(|(word, value)| format!("{word} = {value};"))).join(" ")
        });
    }
    let mut words = Vec::new();
    for place in places {
        for scalar in place.scalars(language) {
            words.extend(place.split(language, &scalar));
        }
    }
    for (&value, word) in storage.words().iter().zip(words) {
        if wanted == Wanted::All || scope.reads(value) > 0 {
            printer.define(value, word);
        }
    }
}

/// Writes a result's words to `places`.
pub fn store(printer: &mut Printer<impl Backend>, storage: &Storage<Word>, places: &[Place]) {
    let scope = printer.scope;
    let assign = |place: &Place, scalar: &str, words: &[String]| {
        format!("{scalar} = {};", place.join(scope.language, words))
    };
    if let Storage::Array(array) = storage {
        return copy(printer, *array, places, assign);
    }
    let mut words = storage.words().iter().map(|&word| scope.word(word));
    for place in places {
        for scalar in place.scalars(scope.language) {
            let words = Vec::from_iter(words.by_ref().take(place.form.words()));
            printer.code.line(assign(place, &scalar, &words));
        }
    }
}

/// Loops whose statement `pass` makes from each scalar of `places`, and its words in `array`.
fn copy(
    printer: &mut Printer<impl Backend>,
    array: ArrayId,
    places: &[Place],
    pass: impl Fn(&Place, &str, &[String]) -> String,
) {
    let scope = printer.scope;
    let array = scope.array(array);
    let limb = scope.local("limb");
    let mut start = Index::from(0);
    for place in places {
        let words = place.form.words();
        let (count, outer) = place.form.lengths.split_last().expect("it has limbs");
        for row in place.cells(scope.language, outer.len()) {
            let word = |position| {
                let first = scope.index(&(&start + position));
                format!("{array}[{first} + {words} * {limb}]")
            };
            let words_of_limb = Vec::from_iter((0..words).map(word));
            let line = pass(place, &format!("{row}[{limb}]"), &words_of_limb);
            printer.repeat(&limb, count, INNER_PASSES, |this| this.code.line(line));
            start = start + count * words;
        }
    }
}
