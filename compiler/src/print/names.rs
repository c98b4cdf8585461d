//! What values are called: a stem, `_`, and a number.
//!
//! The number is the value's place wherever it has one. `a_0` is the lowest word of the operand `a`,
//! or of the chunk of it that a loop is at, and `diff_4` is word 4 of a result. Other values have
//! the label that their algorithm gave them, such as `even_3`, or are counted in order. Later values
//! of one name are `even_3b`, `even_3c` and so on.

use crate::ir::{ArrayId, Index, IndexOp, Instruction, Op, Program, Statement, Value, Word, walk};
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq)]
pub enum Length {
    /// As in `even_3b`.
    Full,
    /// As in `e3b`: a lower-case letter, digits, and perhaps more letters.
    Brief,
}

/// A name for each live value, by its number. `reads` says how often each is read.
pub fn names(program: &Program, reads: &[u32], prefix: &str, length: Length) -> Vec<String> {
    let operands = program.operands.iter();
    let arrays = operands.filter_map(|operand| Some((operand.storage.array()?, &*operand.name)));
    let mut namer = Namer {
        program,
        reads,
        prefix,
        length,
        operand_arrays: arrays.collect(),
        places: places(program),
        counts: HashMap::new(),
        generations: HashMap::new(),
        visible: Vec::new(),
        names: vec![String::new(); program.value_count as usize],
    };
    for operand in &program.operands {
        for (place, &value) in operand.storage.words().iter().enumerate() {
            namer.define(value, &operand.name, "_", place);
        }
    }
    namer.block(&program.body);
    namer.names
}

/// Where each value that is a result, or is stored, goes in its number or its chunk.
fn places(program: &Program) -> HashMap<Value, usize> {
    let mut places = HashMap::new();
    for result in program.results.iter().filter(|x| x.words().len() > 1) {
        for (place, word) in result.words().iter().enumerate() {
            if let Word::Value(value) = word {
                places.entry(*value).or_insert(place);
            }
        }
    }
    for statement in walk(&program.body) {
        if let Statement::Store(_, index, Word::Value(value)) = statement {
            places.entry(*value).or_insert(offset(index));
        }
    }
    places
}

/// The constant that `index` ends in, which is its place in a chunk.
fn offset(index: &Index) -> usize {
    let last = match index {
        Index::Binary(IndexOp::Add, _, last) => last,
        whole => whole,
    };
    last.constant().unwrap_or(0) as usize
}

struct Namer<'a> {
    program: &'a Program,
    reads: &'a [u32],
    prefix: &'a str,
    length: Length,
    operand_arrays: HashMap<ArrayId, &'a str>,
    places: HashMap<Value, usize>,
    /// How many values of each stem have had no place of their own.
    counts: HashMap<&'a str, usize>,
    /// How many visible values have each stem and number.
    generations: HashMap<(&'a str, usize), usize>,
    /// The stem and the number of each visible value, in order.
    visible: Vec<(&'a str, usize)>,
    names: Vec<String>,
}

impl<'a> Namer<'a> {
    fn block(&mut self, body: &[Statement]) {
        for statement in body {
            match statement {
                Statement::Run(run) => {
                    for line in run {
                        self.label(line.destination, stem(line));
                        if let Some(high) = line.high {
                            self.label(high, "high");
                        }
                    }
                }
                Statement::Read(value, _) => self.label(*value, "held"),
                Statement::Load(value, array, index) => match self.operand_arrays.get(array) {
                    Some(operand) => self.define(*value, operand, "_", offset(index)),
                    None => self.label(*value, "word"),
                },
                Statement::Call(call) => {
                    for &value in &call.results {
                        self.label(value, "result");
                    }
                }
                Statement::Device(device) => {
                    let stem = if device.tiles() > 0 { "column" } else { "word" };
                    for value in device.defines() {
                        self.label(value, stem);
                    }
                }
                Statement::Loop(looped) => self.inner_block(Some(looped.counter), &looped.body),
                Statement::Branch(branch) => self.inner_block(None, &branch.body),
                _ => {}
            }
        }
    }

    /// The names that a block gives are free again after it.
    fn inner_block(&mut self, counter: Option<Value>, body: &[Statement]) {
        let outer_counts = self.counts.clone();
        let outer_values = self.visible.len();
        if let Some(counter) = counter {
            let number = self.count("i");
            self.define(counter, "i", "_", number);
        }
        self.block(body);
        for name in self.visible.drain(outer_values..) {
            *self.generations.entry(name).or_default() -= 1;
        }
        self.counts = outer_counts;
    }

    fn label(&mut self, value: Value, stem: &'static str) {
        let (stem, number) = if let Some(&label) = self.program.labels.get(&value) {
            label
        } else if self.reads[value.0 as usize] == 0 {
            // Only its flag is wanted.
            ("unused", self.count("unused"))
        } else if let Some(&place) = self.places.get(&value) {
            (stem, place)
        } else {
            (stem, self.count(stem))
        };
        match self.length {
            Length::Full => self.define(value, stem, "_", number),
            Length::Brief => self.define(value, &stem[..1], "", number),
        }
    }

    fn count(&mut self, stem: &'a str) -> usize {
        let count = self.counts.entry(stem).or_default();
        *count += 1;
        *count - 1
    }

    fn define(&mut self, value: Value, stem: &'a str, mark: &str, number: usize) {
        let generation = self.generations.entry((stem, number)).or_default();
        let name = format!(
            "{}{stem}{mark}{number}{}",
            self.prefix,
            letters(*generation)
        );
        *generation += 1;
        self.visible.push((stem, number));
        self.names[value.0 as usize] = name;
    }
}

/// Nothing for 0, and then the number in base 26.
fn letters(number: usize) -> String {
    if number == 0 {
        return String::new();
    }
    let mut text = letters(number / 26);
    text.push(char::from(b'a' + (number % 26) as u8));
    text
}

fn stem(line: &Instruction) -> &'static str {
    match line.op {
        Op::Add if line.is_capture() => "carry",
        Op::Subtract if line.is_capture() => "borrow",
        Op::Add => "sum",
        Op::Subtract => "diff",
        Op::MultiplyLow | Op::MultiplyWide | Op::MultiplyWideSigned => "low",
        Op::MultiplyHigh | Op::MultiplyHighSigned => "high",
        Op::Equal | Op::Less | Op::ShiftRightSigned => "mask",
        Op::Select | Op::Min => "pick",
        Op::ShiftLeft | Op::ShiftRight | Op::FunnelLeft | Op::FunnelRight => "shift",
        Op::LeadingZeros | Op::CountOnes => "count",
        _ => "bits",
    }
}
