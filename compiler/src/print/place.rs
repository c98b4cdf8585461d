//! Between the host language's variables and a program's words.

use super::body::{Backend, Printer};
use super::form::Form;
use super::spell::Scope;
use crate::ir::{ArrayId, Index, Storage, Value, Word};
use crate::target::printing::INNER_PASSES;

/// A variable that holds an operand or takes a result.
#[derive(Clone)]
pub struct Place {
    pub variable: String,
    pub form: Form,
    /// What leads from a value of a declared type to its limbs, if it is one.
    pub member: &'static str,
}

impl Place {
    pub fn new(variable: String, form: Form, member: &'static str) -> Self {
        Self {
            variable,
            form,
            member,
        }
    }

    /// Each scalar, in the order of storage.
    pub fn scalars(&self) -> Vec<String> {
        (self.form).cells(&self.variable, self.member, self.form.lengths.len())
    }

    /// Each word of `scalar`, which is one of these.
    pub fn split(&self, scope: &Scope, scalar: &str) -> Vec<String> {
        let word = |position: usize| {
            let spellings = match (self.form.bits, position) {
                (1, _) => ["$0 as u32", "$0 ? 1u : 0u"],
                (32, _) => ["$0", "unsigned($0)"],
                (_, 0) => ["$0 as u32", "unsigned($0)"],
                _ => ["($0 >> $1) as u32", "unsigned($0 >> $1)"],
            };
            scope.spell(spellings, &[scalar, &(32 * position).to_string()])
        };
        (0..self.form.words()).map(word).collect()
    }

    /// Undoes [`Self::split`].
    pub fn join(&self, scope: &Scope, words: &[String]) -> String {
        let widen = match self.form.bits {
            1 => return format!("{} != 0", words[0]),
            32 => return words[0].clone(),
            64 => ["($0 as u64) << $1", "1ull * $0 << $1"],
            _ => ["($0 as u128) << $1", "__uint128_t($0) << $1"],
        };
        let term = |(at, word): (usize, _)| scope.spell(widen, &[word, &(32 * at).to_string()]);
        let sum = Vec::from_iter(words.iter().map(|x| &**x).enumerate().map(term)).join(" | ");
        let cast = match self.form.signed {
            true => ["($0) as i$1", "$0"],
            false => ["$0"; 2],
        };
        scope.spell(cast, &[&sum, &self.form.bits.to_string()])
    }
}

impl<B: Backend> Printer<'_, B> {
    /// Takes an operand's words from `places`, which hold them one after another: `all` of them,
    /// or those that the program reads.
    pub fn load(&mut self, storage: &Storage<Value>, places: &[Place], all: bool) {
        let scope = self.scope;
        if let Storage::Array(array) = storage {
            return self.copy(*array, places, |place, scalar, words| {
                let pairs = words.iter().zip(place.split(scope, scalar));
                Vec::from_iter(pairs.map(|(word, value)| format!("{word} = {value};"))).join(" ")
            });
        }
        let words = places.iter().flat_map(|place| {
            let scalars = place.scalars().into_iter();
            scalars.flat_map(|scalar| place.split(scope, &scalar))
        });
        for (&value, word) in storage.words().iter().zip(words) {
            if all || scope.reads(value) > 0 {
                self.define(value, &word);
            }
        }
    }

    /// Writes a result's words to `places`.
    pub fn store(&mut self, storage: &Storage<Word>, places: &[Place]) {
        let scope = self.scope;
        let assign = |place: &Place, scalar: &str, words: &[String]| {
            format!("{scalar} = {};", place.join(scope, words))
        };
        if let Storage::Array(array) = storage {
            return self.copy(*array, places, assign);
        }
        let mut words = storage.words().iter().map(|&word| scope.word(word));
        for place in places {
            for scalar in place.scalars() {
                let words = Vec::from_iter(words.by_ref().take(place.form.words()));
                self.code.line(assign(place, &scalar, &words));
            }
        }
    }

    /// Loops in which `pass` is given each scalar of `places`, and its words in `array`.
    fn copy(
        &mut self,
        array: ArrayId,
        places: &[Place],
        pass: impl Fn(&Place, &str, &[String]) -> String,
    ) {
        let scope = self.scope;
        let (array, limb, mut start) = (scope.array(array), scope.local("limb"), Index::from(0));
        for place in places {
            let (Form { lengths, .. }, words) = (&place.form, place.form.words());
            let count = &lengths[lengths.len() - 1];
            for row in (place.form).cells(&place.variable, place.member, lengths.len() - 1) {
                let word = |at| {
                    let first = scope.index(&(start.clone() + at));
                    format!("{array}[{first} + {words} * {limb}]")
                };
                let words_of_limb = Vec::from_iter((0..words).map(word));
                let line = pass(place, &format!("{row}[{limb}]"), &words_of_limb);
                self.repeat(&limb, count, INNER_PASSES, |this| this.code.line(line));
                start = start + count.clone() * words;
            }
        }
    }
}
