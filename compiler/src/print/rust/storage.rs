//! Between Rust's types and the program's words: parameters, arrays and results.

use std::collections::{BTreeMap, BTreeSet};

use carry_chain_syntax::{Shape, Spec};

use super::names::Names;
use crate::ir::{Array, ArrayId, Index, IndexOp, Program, Statement, Storage, Word, walk};
use crate::limbs::symbolic::prepared;
use crate::print::ptx::literal;

/// Where the program's arrays are kept.
pub struct Arrays<'a> {
    spec: &'a Spec,
    program: &'a Program,
    names: &'a Names,
    /// The arrays that are parameters or results, which have the user's types.
    outer: BTreeMap<ArrayId, (String, Shape)>,
}

impl<'a> Arrays<'a> {
    pub fn new(spec: &'a Spec, program: &'a Program, names: &'a Names) -> Self {
        let mut outer = BTreeMap::new();
        for (index, operand) in program.operands.iter().enumerate() {
            if let Storage::Array(array) = operand.storage {
                outer.insert(
                    array,
                    (
                        names.parameter(index).to_owned(),
                        spec.operands[index].shape.clone(),
                    ),
                );
            }
        }
        for (index, (result, shape)) in program.results.iter().zip(spec.result_shapes()).enumerate()
        {
            if let Storage::Array(array) = *result {
                outer.insert(array, (format!("result{index}"), shape));
            }
        }
        Self {
            spec,
            program,
            names,
            outer,
        }
    }

    /// Takes the parameters apart into the words that `is_read` wants.
    pub fn unpack(&self, is_read: &[bool]) -> Vec<String> {
        let mut lines = Vec::new();
        for (index, operand) in self.program.operands.iter().enumerate() {
            let (name, shape) = (
                self.names.parameter(index),
                &self.spec.operands[index].shape,
            );
            let words = operand.storage.words().iter().enumerate();
            let read = words.filter(|(_, value)| is_read[value.0 as usize]);
            let (patterns, values): (Vec<String>, Vec<String>) = read
                .map(|(position, &value)| {
                    (
                        self.names.value(value).to_owned(),
                        self.read(name, shape, &position.into()),
                    )
                })
                .unzip();
            match (shape, self.spec.limb_bits) {
                _ if patterns.is_empty() => {}
                (Shape::Limbs(_), 32) if patterns.len() == operand.storage.words().len() => {
                    lines.push(format!("let [{}] = {name};", patterns.join(", ")));
                }
                _ => lines.push(format!(
                    "let {} = {};",
                    super::tuple(patterns),
                    super::tuple(values)
                )),
            }
        }
        lines
    }

    /// Declares the arrays of the results, and the others that the body mentions.
    pub fn declare(&self) -> Vec<String> {
        let (bits, limbs) = (self.spec.limb_bits, self.names.length(&self.spec.limbs));
        let mut lines = Vec::new();
        for result in &self.program.results {
            let Storage::Array(array) = result else {
                continue;
            };
            lines.push(match &self.outer[array] {
                (name, Shape::Prepared) => {
                    format!(
                        "let mut {name} = ([[0u{bits}; {limbs}]; {}], [0u32; {}]);",
                        prepared::NUMBERS,
                        prepared::WORDS
                    )
                }
                (name, _) => format!("let mut {name} = [0u{bits}; {limbs}];"),
            });
        }
        let mut used = BTreeSet::new();
        walk(&self.program.body, &mut |statement| {
            if let Statement::Load(_, array, _) | Statement::Store(array, ..) = statement {
                used.insert(*array);
            }
        });
        for &ArrayId(id) in used.iter().filter(|array| !self.outer.contains_key(array)) {
            match &self.program.arrays[id as usize] {
                Array::Constant(words) => {
                    let list: Vec<String> = words.iter().copied().map(literal).collect();
                    lines.push(format!(
                        "let array{id}: &[u32; {}] = &[{}];",
                        list.len(),
                        list.join(", ")
                    ));
                }
                Array::Scratch(length @ Index::Binary(..)) => {
                    lines.push(format!(
                        "let mut array{id} = ::core::mem::MaybeUninit::<{}>::zeroed();",
                        self.room(length)
                    ));
                    lines.push(format!("let array{id} = words_of(&mut array{id});"));
                }
                Array::Scratch(length) => lines.push(format!(
                    "let mut array{id} = [0u32; {}];",
                    self.names.index(length)
                )),
            }
        }
        lines
    }

    /// A type with at least `length` words. Stable Rust has no `[u32; N + 1]`.
    fn room(&self, length: &Index) -> String {
        match length {
            Index::Binary(IndexOp::Add | IndexOp::Max, x, y) => {
                format!("({}, {})", self.room(x), self.room(y))
            }
            Index::Binary(IndexOp::Multiply, x, y) if !matches!(**y, Index::Binary(..)) => {
                format!("[{}; {}]", self.room(x), self.names.index(y))
            }
            Index::Binary(..) => {
                unreachable!("a symbolic width is made of sums, multiples and maxima")
            }
            _ => format!("[u32; {}]", self.names.index(length)),
        }
    }

    /// The expression for a word of an array.
    pub fn load(&self, array: ArrayId, index: &Index) -> String {
        match self.outer.get(&array) {
            Some((name, shape)) => self.read(name, shape, index),
            None => format!("array{}[{}]", array.0, self.names.index(index)),
        }
    }

    /// The statement that assigns a word of an array.
    pub fn store(&self, array: ArrayId, index: &Index, word: Word) -> String {
        let (wide, word) = (self.wide(word), self.names.bare_word(word));
        let in_limbs = |limbs: &str| match self.half(limbs, index) {
            (limb, None) => format!("{limb} = {word};"),
            (limb, Some(shift)) => {
                let shift = self.names.term(&shift, 2);
                format!("{limb} = {limb} & !(0xffff_ffff << {shift}) | {wide} << {shift};")
            }
        };
        match self.outer.get(&array) {
            Some((name, Shape::Prepared)) => {
                let numbers = in_limbs(&format!("{name}.0.as_flattened_mut()"));
                let (test, single) = self.after_numbers(name, index);
                format!("if {test} {{ {numbers} }} else {{ {single} = {word}; }}")
            }
            Some((name, _)) => in_limbs(name),
            None => format!("{} = {word};", self.load(array, index)),
        }
    }

    /// The word at `index` of the Rust value `name`.
    fn read(&self, name: &str, shape: &Shape, index: &Index) -> String {
        let in_limbs = |limbs: &str| match self.half(limbs, index) {
            (limb, None) => limb,
            (limb, Some(shift)) if shift.constant() == Some(0) => format!("{limb} as u32"),
            (limb, Some(shift)) => format!("({limb} >> {}) as u32", self.names.term(&shift, 2)),
        };
        match shape {
            Shape::Bool => format!("{name} as u32"),
            Shape::Word => name.to_owned(),
            Shape::Limbs(_) => in_limbs(name),
            Shape::Prepared => {
                let numbers = in_limbs(&format!("{name}.0.as_flattened()"));
                match index.constant().zip(self.number_words().constant()) {
                    Some((index, end)) if index < end => numbers,
                    Some((index, end)) => format!("{name}.1[{}]", index - end),
                    None => {
                        let (test, single) = self.after_numbers(name, index);
                        format!("if {test} {{ {numbers} }} else {{ {single} }}")
                    }
                }
            }
        }
    }

    /// The limb that holds word `index`, and for a `u64` the word's first bit in it.
    fn half(&self, limbs: &str, index: &Index) -> (String, Option<Index>) {
        let words = self.spec.limb_bits as usize / 32;
        let limb = format!("{limbs}[{}]", self.names.index(&(index.clone() / words)));
        (limb, (words == 2).then(|| index.clone() % 2 * 32))
    }

    /// How many words the numbers of a prepared value have in all.
    fn number_words(&self) -> Index {
        crate::limbs::symbolic::limbs(&self.spec.limbs)
            * (prepared::NUMBERS * self.spec.limb_bits as usize / 32)
    }

    /// The test that `index` is among the numbers of a prepared value, and its place if it is not.
    fn after_numbers(&self, name: &str, index: &Index) -> (String, String) {
        let end = self.number_words();
        let test = format!("{} > {}", self.names.index(&end), self.names.index(index));
        (
            test,
            format!("{name}.1[{}]", self.names.index(&(index.clone() - end))),
        )
    }

    /// `word` as a `u64`.
    fn wide(&self, word: Word) -> String {
        match word {
            Word::Constant(constant) => format!("{constant:#x}_u64"),
            Word::Value(_) => format!("({} as u64)", self.names.word(word)),
        }
    }

    /// The function's value.
    pub fn results(&self) -> String {
        let limbs = |words: &[Word]| {
            let limbs: Vec<String> = match self.spec.limb_bits {
                32 => words
                    .iter()
                    .map(|&word| self.names.bare_word(word))
                    .collect(),
                _ => words
                    .chunks(2)
                    .map(|pair| format!("{} | {} << 32", self.wide(pair[0]), self.wide(pair[1])))
                    .collect(),
            };
            format!("[{}]", limbs.join(", "))
        };
        let result = |(result, shape): (&Storage<Word>, Shape)| match (result, shape) {
            (Storage::Array(array), _) => self.outer[array].0.clone(),
            (Storage::Words(words), Shape::Bool) => format!("{} != 0", self.names.word(words[0])),
            (Storage::Words(words), Shape::Word) => self.names.bare_word(words[0]),
            (Storage::Words(words), Shape::Limbs(_)) => limbs(words),
            (Storage::Words(words), Shape::Prepared) => {
                let (numbers, singles) = words.split_at(words.len() - prepared::WORDS);
                let numbers: Vec<String> = numbers
                    .chunks(numbers.len() / prepared::NUMBERS)
                    .map(limbs)
                    .collect();
                let singles: Vec<String> = singles
                    .iter()
                    .map(|&word| self.names.bare_word(word))
                    .collect();
                format!("([{}], [{}])", numbers.join(", "), singles.join(", "))
            }
        };
        super::tuple(
            self.program
                .results
                .iter()
                .zip(self.spec.result_shapes())
                .map(result)
                .collect(),
        )
    }
}
