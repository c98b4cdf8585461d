//! The registers of a kernel and of its routines.
//!
//! A word of the operand `a` is `%a_0`, any other word `%t0`, and a 64-bit value `%d0`. They are
//! numbered in the order of their definitions.

use super::instruction::spell;
use crate::ir::{Device, Program, Statement, Value, Word, walk};

pub struct Registers {
    /// By the value's number. A dead value has an empty name.
    names: Vec<String>,
    /// The type, the prefix and the count of each numbered set.
    sets: Vec<(&'static str, String, usize)>,
}

impl Registers {
    pub fn new(program: &Program) -> Self {
        let mut names = vec![String::new(); program.value_count as usize];
        let mut sets = Vec::new();
        for operand in &program.operands {
            let words = operand.storage.words();
            for (index, value) in words.iter().enumerate() {
                names[value.0 as usize] = format!("%{}_{index}", operand.name);
            }
            sets.push(("u32", format!("%{}_", operand.name), words.len()));
        }
        let mut words = Counter::new("%t");
        let mut longs = Counter::new("%d");
        let mut name = |value: Value, is_long: bool| {
            let name = &mut names[value.0 as usize];
            if name.is_empty() {
                *name = if is_long { longs.next() } else { words.next() };
            }
        };
        for routine in &program.routines {
            (routine.parameters.iter()).for_each(|&value| name(value, false));
        }
        for statement in program.bodies().flat_map(walk) {
            let is_long = matches!(statement, Statement::Device(Device::Long(..)));
            (statement.defines().into_iter()).for_each(|value| name(value, is_long));
        }
        sets.push(("u32", "%t".to_owned(), words.count));
        sets.push(("u64", "%d".to_owned(), longs.count));
        sets.push(("u32", "%v".to_owned(), program.variable_count as usize));
        Self { names, sets }
    }

    pub fn is_live(&self, value: Value) -> bool {
        !self.names[value.0 as usize].is_empty()
    }

    pub fn value(&self, value: Value) -> String {
        self.names[value.0 as usize].clone()
    }

    pub fn word(&self, word: Word) -> String {
        spell(word, &|value| self.value(value))
    }

    pub fn declarations(&self) -> Vec<String> {
        let sets = self.sets.iter();
        sets.filter_map(|(kind, prefix, count)| declaration(kind, prefix, *count))
            .collect()
    }
}

/// Gives out numbered names.
pub struct Counter {
    prefix: &'static str,
    count: usize,
}

impl Counter {
    pub fn new(prefix: &'static str) -> Self {
        Self { prefix, count: 0 }
    }

    pub fn next(&mut self) -> String {
        self.count += 1;
        format!("{}{}", self.prefix, self.count - 1)
    }

    /// Declares those that were given out, as registers of this `kind`.
    pub fn declaration(&self, kind: &str) -> Option<String> {
        declaration(kind, self.prefix, self.count)
    }
}

fn declaration(kind: &str, prefix: &str, count: usize) -> Option<String> {
    (count > 0).then(|| format!(".reg .{kind} {prefix}<{count}>;"))
}
