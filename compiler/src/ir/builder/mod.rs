//! Builds a [`Program`], folding constants and keeping an upper bound on every word.
//!
//! The bounds are what lets a carry be left out: an operation gives no flag when they show that it
//! cannot overflow.

mod arithmetic;
mod control;
mod device;
mod logic;
mod tables;
mod warp;

pub use tables::Tables;
pub use warp::Group;

use crate::ir::{Flag, Hint, Instruction, Op, Operand, Program, Statement, Storage, Value, Word};
use num_bigint::BigInt;
use std::cell::{Cell, RefCell};
use std::collections::HashSet;

/// A program under construction. It is shared, so that calls can nest as expressions do.
#[derive(Default)]
pub struct Builder {
    /// The most words of a chain that the spec allows in one statement.
    pub split: Option<usize>,
    /// Whether no branch and no address may depend on an operand where there is another way.
    pub constant_time: bool,
    /// Whether some value is secret, so that none may steer a branch or an address that only saves
    /// time. Without [`Self::constant_time`], the parity of the modulus still may.
    pub has_secrets: bool,
    /// Whether there may be routines: only in whole kernels.
    pub may_call: bool,
    /// Whether [`Self::add_limbs_if`] may be used: not in code that is split or free of flags.
    pub may_guard: bool,
    /// Whether the groups of a warp may be at different places, as they may in a user's kernel.
    pub groups_may_part: bool,
    /// Whether shared memory is scarce, and only lent for one formula, as it is in a user's kernel.
    pub borrows_memory: bool,
    /// Its body is the innermost one that is open.
    program: RefCell<Program>,
    operand_names: RefCell<HashSet<String>>,
    facts: RefCell<Vec<Facts>>,
    step: Cell<u32>,
    last_flag: Cell<Option<Flag>>,
    prefers_calls: Cell<bool>,
    is_in_routine: Cell<bool>,
    group: Cell<Option<Group>>,
    warp_memory: Cell<Option<Word>>,
    scratch: Cell<Option<device::Scratch>>,
    tables: RefCell<Option<std::rc::Rc<dyn Tables>>>,
}

/// What is known of a value.
#[derive(Clone, Copy, Default)]
struct Facts {
    max: u32,
    /// If a product makes it, whether it is the high half.
    half: Option<bool>,
    /// Whether the body that defines it has been closed.
    is_hidden: bool,
    /// Whether all the threads of a launch have the same.
    is_uniform: bool,
}

impl Builder {
    /// Declares the next operand, held in `storage`.
    pub fn operand(&self, name: &str, storage: Storage<Value>) {
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let mut name = if is_plain { name } else { "operand" }.to_owned();
        while !self.operand_names.borrow_mut().insert(name.clone()) {
            name.push('x');
        }
        let operand = Operand { name, storage };
        self.program.borrow_mut().operands.push(operand);
    }

    /// Declares the next operand, of `count` words.
    pub fn operand_words(&self, name: &str, count: usize) -> Vec<Word> {
        let values = self.new_values(count, u32::MAX);
        self.operand(name, Storage::Words(values.clone()));
        values.into_iter().map(Word::Value).collect()
    }

    /// Adds a line to the header, unless it is there.
    pub fn note(&self, line: impl Into<String>) {
        let header = &mut self.program.borrow_mut().header;
        let line = line.into();
        header.extend((!header.contains(&line)).then_some(line));
    }

    /// Labels the instructions from here on.
    pub fn step(&self, label: impl Into<String>) {
        self.program.borrow_mut().steps.push(label.into());
        self.step.set(self.program.borrow().steps.len() as u32);
    }

    /// Has Rust and C++ call `word` by `stem` and `position`, as in `even_3`.
    pub fn name(&self, word: Word, stem: &'static str, position: usize) {
        let label = word.value().map(|value| (value, (stem, position)));
        self.program.borrow_mut().labels.extend(label);
    }

    /// Tells the prover that `limbs` are one number, between `low` and `high`.
    pub fn hint(&self, limbs: &[Word], low: &BigInt, high: &BigInt) {
        let limbs = limbs.to_vec();
        let low = low.clone();
        let high = high.clone();
        (self.program.borrow_mut().hints).push(Hint { limbs, low, high });
    }

    /// The program, with its flags not yet placed.
    pub fn finish(&self, results: Vec<Storage<Word>>) -> Program {
        let mut program = self.program.take();
        program.results = results;
        program.bounds = self.facts.borrow().iter().map(|facts| facts.max).collect();
        program
    }

    /// Shows `look` the program so far. Its body is the innermost one that is open.
    pub fn inspect<T>(&self, look: impl FnOnce(&Program) -> T) -> T {
        look(&self.program.borrow())
    }

    /// Lets a pass `change` the program so far. No body but its own may be open.
    pub fn rewrite<T>(&self, change: impl FnOnce(&mut Program) -> T) -> T {
        let program = &mut self.program.borrow_mut();
        let outcome = change(program);
        let unknown = Facts {
            max: u32::MAX,
            ..Facts::default()
        };
        (self.facts.borrow_mut()).resize(program.value_count as usize, unknown);
        outcome
    }

    /// The flag that was set last, and so is the cheapest to read.
    pub fn last_flag(&self) -> Option<Flag> {
        self.last_flag.get()
    }

    /// If `word` is half of a product, and so tied to a register pair, whether it is the high half.
    pub fn half(&self, word: Word) -> Option<bool> {
        self.facts(word.value()?).half
    }

    /// Whether `word` can be read here, as it cannot after the loop or the guard that made it.
    pub fn is_visible(&self, word: Word) -> bool {
        word.value().is_none_or(|x| !self.facts(x).is_hidden)
    }

    /// How many values there are so far.
    pub fn size(&self) -> usize {
        self.facts.borrow().len()
    }

    /// The greatest that `word` can be.
    pub fn max(&self, word: Word) -> u32 {
        match word {
            Word::Value(value) => self.facts(value).max,
            Word::Constant(constant) => constant,
        }
    }

    /// Records a bound that the caller has shown to hold wherever `word` is defined.
    pub fn narrow(&self, word: Word, max: u32) {
        if let Word::Value(value) = word {
            self.facts.borrow_mut()[value.0 as usize].max = max.min(self.max(word));
        }
    }

    /// `op` of `arguments`, which the caller knows to be at most `max`.
    pub fn emit(&self, op: Op, arguments: &[Word], max: u32) -> Word {
        let mut constants = [0; 3];
        let mut pairs = constants.iter_mut().zip(arguments);
        let all_constant = pairs.all(|(slot, word)| word.constant().map(|c| *slot = c).is_some());
        match op.evaluate(constants) {
            Some(constant) if all_constant => Word::Constant(constant),
            _ if max == 0 => Word::ZERO,
            _ => self.link(op, arguments, None, max.into()).0,
        }
    }

    /// Appends an instruction with no folding. It sets the flag if `max` does not fit in a word.
    fn link(&self, op: Op, arguments: &[Word], flag: Option<Flag>, max: u64) -> Link {
        let destination = self.value(max.min(u32::MAX.into()) as u32);
        let mut line = Instruction::new(op, destination, arguments, self.step.get());
        line.flag_in = flag;
        line.sets_flag = max > u32::MAX.into();
        let mut inputs = line.read_values().chain(flag.map(|flag| flag.source));
        if op != Op::Lane && inputs.all(|value| self.facts(value).is_uniform) {
            self.mark_uniform(Word::Value(destination));
        }
        (Word::Value(destination), self.append(line))
    }

    /// Appends `line`, whose values exist already, and gives its flag.
    pub fn append(&self, line: Instruction) -> Option<Flag> {
        let body = &mut self.program.borrow_mut().body;
        match body.last_mut() {
            Some(Statement::Run(run)) => run.push(line),
            _ => body.push(Statement::Run(vec![line])),
        }
        self.last_flag.set(line.flag_out().or(self.last_flag()));
        line.flag_out()
    }

    /// `count` values of at most `max`, which the caller will define.
    pub fn new_values(&self, count: usize, max: u32) -> Vec<Value> {
        (0..count).map(|_| self.value(max)).collect()
    }

    fn value(&self, max: u32) -> Value {
        self.facts.borrow_mut().push(Facts {
            max,
            ..Facts::default()
        });
        self.program.borrow_mut().new_value()
    }

    fn facts(&self, value: Value) -> Facts {
        self.facts.borrow()[value.0 as usize]
    }

    /// Appends `statement`.
    pub fn push(&self, statement: Statement) {
        self.program.borrow_mut().body.push(statement);
    }
}

/// What a link of a chain gives. A flag of `None` is known to be clear.
pub type Link<T = Word> = (T, Option<Flag>);
