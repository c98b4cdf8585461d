//! Builds a [`Program`], folding constants and keeping an upper bound on every word.
//!
//! The bounds are what lets a carry be left out: an operation gives no flag when they show that it
//! cannot overflow.

mod arithmetic;
mod control;
mod device;
mod logic;

use crate::ir::{Flag, Hint, Instruction, Op, Operand, Program, Statement, Storage, Value, Word};
use num_bigint::BigInt;

/// A program under construction.
pub struct Builder {
    /// The most words of a chain that the spec allows in one statement.
    pub split: Option<usize>,
    /// Whether no branch and no address may depend on an operand where there is another way.
    pub constant_time: bool,
    /// Whether [`Self::add_limbs_if`] may be used: not in code that is split or free of flags.
    pub may_guard: bool,
    program: Program,
    operand_names: std::collections::HashSet<String>,
    /// The bodies that are open, outermost first.
    open: Vec<Vec<Statement>>,
    /// The greatest that each value can be.
    maxima: Vec<u32>,
    /// For each value that a product makes, whether it is the high half.
    halves: Vec<Option<bool>>,
    /// For each value, whether the body that defines it has been closed.
    hidden: Vec<bool>,
    step: u32,
    last_flag: Option<Flag>,
}

impl Default for Builder {
    fn default() -> Self {
        let steps = vec![String::new()];
        Self {
            program: Program {
                steps,
                ..Program::default()
            },
            split: None,
            constant_time: false,
            may_guard: false,
            operand_names: Default::default(),
            open: vec![Vec::new()],
            maxima: Vec::new(),
            halves: Vec::new(),
            hidden: Vec::new(),
            step: 0,
            last_flag: None,
        }
    }
}

impl Builder {
    /// Declares the next operand, held in `storage`.
    pub fn operand(&mut self, name: &str, storage: Storage<Value>) {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let mut name = if is_plain { name } else { "operand" }.to_owned();
        while !self.operand_names.insert(name.clone()) {
            name.push('x');
        }
        self.program.operands.push(Operand { name, storage });
    }

    /// Declares the next operand, of `count` words.
    pub fn operand_words(&mut self, name: &str, count: usize) -> Vec<Word> {
        let values: Vec<Value> = (0..count).map(|_| self.value(u32::MAX)).collect();
        let words = values.iter().copied().map(Word::Value).collect();
        self.operand(name, Storage::Words(values));
        words
    }

    /// Adds a line to the header, unless it is there.
    pub fn note(&mut self, line: String) {
        if !self.program.header.contains(&line) {
            self.program.header.push(line);
        }
    }

    /// Labels the instructions from here on.
    pub fn step(&mut self, label: impl Into<String>) {
        self.step = self.program.steps.len() as u32;
        self.program.steps.push(label.into());
    }

    /// Has Rust and C++ call `word` by `stem` and `position`, as in `even_3`.
    pub fn name(&mut self, word: Word, stem: &'static str, position: usize) {
        let label = word.value().map(|value| (value, (stem, position)));
        self.program.labels.extend(label);
    }

    /// Tells the prover that `limbs` are one number, between `low` and `high`.
    pub fn hint(&mut self, limbs: &[Word], low: &BigInt, high: &BigInt) {
        let (limbs, low, high) = (limbs.to_vec(), low.clone(), high.clone());
        self.program.hints.push(Hint { limbs, low, high });
    }

    /// The program, with its flags not yet placed.
    pub fn finish(mut self, results: Vec<Storage<Word>>) -> Program {
        self.program.body = self.open.swap_remove(0);
        self.program.results = results;
        self.program
    }

    /// The flag that was set last, and so is the cheapest to read.
    pub fn last_flag(&self) -> Option<Flag> {
        self.last_flag
    }

    /// If `word` is half of a product, and so tied to a register pair, whether it is the high half.
    pub fn half(&self, word: Word) -> Option<bool> {
        self.halves[word.value()?.0 as usize]
    }

    /// Whether `word` can be read here, as it cannot after the loop or the guard that made it.
    pub fn is_visible(&self, word: Word) -> bool {
        word.value()
            .is_none_or(|value| !self.hidden[value.0 as usize])
    }

    /// How many values there are so far.
    pub fn size(&self) -> usize {
        self.maxima.len()
    }

    /// The greatest that `word` can be.
    pub fn max(&self, word: Word) -> u32 {
        match word {
            Word::Value(value) => self.maxima[value.0 as usize],
            Word::Constant(constant) => constant,
        }
    }

    /// Records a bound that the caller has shown to hold wherever `word` is defined.
    pub fn narrow(&mut self, word: Word, max: u32) {
        if let Word::Value(value) = word {
            let known = &mut self.maxima[value.0 as usize];
            *known = max.min(*known);
        }
    }

    /// `op` of `arguments`, which the caller knows to be at most `max`.
    pub fn emit(&mut self, op: Op, arguments: &[Word], max: u32) -> Word {
        let mut constants = [0; 3];
        let mut pairs = constants.iter_mut().zip(arguments);
        let all_constant = pairs.all(|(slot, word)| word.constant().map(|c| *slot = c).is_some());
        match op.evaluate(constants) {
            Some(constant) if all_constant => Word::Constant(constant),
            _ if max == 0 => Word::ZERO,
            _ => self.link(op, arguments, None, max, false).0,
        }
    }

    /// Appends an instruction, with no folding.
    fn link(
        &mut self,
        op: Op,
        arguments: &[Word],
        flag_in: Option<Flag>,
        max: u32,
        sets_flag: bool,
    ) -> (Word, Option<Flag>) {
        let destination = self.value(max);
        let flag = self.append(Instruction {
            flag_in,
            sets_flag,
            ..Instruction::new(op, destination, arguments, self.step)
        });
        (Word::Value(destination), flag)
    }

    fn append(&mut self, instruction: Instruction) -> Option<Flag> {
        match self.body().last_mut() {
            Some(Statement::Run(run)) => run.push(instruction),
            _ => self.body().push(Statement::Run(vec![instruction])),
        }
        self.last_flag = instruction.flag_out().or(self.last_flag);
        instruction.flag_out()
    }

    fn value(&mut self, max: u32) -> Value {
        self.maxima.push(max);
        self.halves.push(None);
        self.hidden.push(false);
        self.program.new_value()
    }

    fn body(&mut self) -> &mut Vec<Statement> {
        self.open.last_mut().expect("the outermost body stays open")
    }
}
