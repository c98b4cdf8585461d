//! The marks of registers and of memory.
//!
//! A variable has one mark for all its bytes, at all times and in all threads. So has a register
//! that is set in one place. The others, and the flag, have a mark at each point of the code.
//!
//! The `.param` of a call also has a mark for each word, since one array may pass both an address and
//! a secret.

use super::mark::{Mark, Memory, Name, grow};
use crate::flow::Program;
use carry_chain_ptx::ast::{Instruction, Operand};
use std::collections::{BTreeMap, HashMap, HashSet};

/// The marks of the flag and of the registers that are set in several places.
pub type State<'a> = HashMap<&'a str, Mark<'a>>;

/// No register has this name.
pub const FLAG: &str = "";

pub struct Places<'a> {
    program: &'a Program<'a>,
    registers: HashMap<Name<'a>, Mark<'a>>,
    reused: HashSet<Name<'a>>,
    memory: BTreeMap<Memory<'a>, Mark<'a>>,
    pub has_grown: bool,
    /// The code in which names are looked up.
    pub code: usize,
    pub state: State<'a>,
}

/// The register of which `name` may be a part, as `v.x` is.
pub fn whole(name: &str) -> &str {
    name.split_once('.').map_or(name, |parts| parts.0)
}

impl<'a> Places<'a> {
    pub fn new(program: &'a Program<'a>) -> Self {
        let mut reused = HashSet::new();
        for (index, code) in program.codes.iter().enumerate() {
            let firsts = code.instructions_from(0);
            let firsts = firsts.filter_map(|each| each.1.operands.first());
            let written = firsts.filter(|first| !matches!(first, Operand::Address { .. }));
            let mut seen = HashSet::new();
            let again = written.flat_map(Operand::names);
            let again = again.filter(|&name| !seen.insert(name));
            reused.extend(again.chain([FLAG]).map(|name| (Some(index), name)));
            // A parameter or a result in a register is shared with the caller.
            let function = code.function;
            for shared in function.parameters.iter().chain(&function.returns) {
                reused.remove(&(Some(index), shared.name.as_str()));
            }
        }
        Self {
            program,
            registers: HashMap::new(),
            reused,
            memory: BTreeMap::new(),
            has_grown: true,
            code: 0,
            state: State::new(),
        }
    }

    /// The memory that `name` declares, unless it is a register's.
    fn variable(&self, name: &'a str) -> Option<Memory<'a>> {
        let code = &self.program.codes[self.code];
        let (owner, variable) = match code.scoped.variable_index(name) {
            Some(index) if code.function.is_entry && index < code.function.parameters.len() => {
                return Some(Memory::Argument(name));
            }
            Some(index) => (Some(self.code), &code.scoped.variables[index]),
            None => {
                let mut variables = self.program.module.variables.iter();
                (None, variables.find(|variable| variable.name == name)?)
            }
        };
        match variable.space.as_str() {
            "reg" if owner.is_some() => None,
            // All the arrays of dynamic shared memory start at one address.
            "shared" if variable.size().is_none() => Some(Memory::Variable((None, ""), "shared")),
            space => Some(Memory::Variable((owner, name), space)),
        }
    }

    /// The mark of `name` as an operand, for which a variable gives its address.
    pub fn mark(&self, name: &'a str) -> Mark<'a> {
        if let Some(variable) = self.variable(name) {
            return Mark::pointer(variable);
        }
        let register = (Some(self.code), whole(name));
        let mark = match self.reused.contains(&register) {
            true => self.state.get(register.1),
            false => self.registers.get(&register),
        };
        mark.cloned().unwrap_or_else(|| Mark {
            // A special register, such as `%tid.x`.
            is_number: self.program.codes[self.code]
                .scoped
                .variable(name)
                .is_none(),
            ..Mark::default()
        })
    }

    pub fn operand(&self, operand: &'a Operand) -> Mark<'a> {
        match operand {
            Operand::Integer(_) | Operand::Float(_) | Operand::Address { base: None, .. } => {
                Mark::number(None)
            }
            Operand::Vector(items) => self.operands(items),
            _ => Mark::union(operand.names().into_iter().map(|name| self.mark(name))),
        }
    }

    pub fn operands(&self, operands: impl IntoIterator<Item = &'a Operand>) -> Mark<'a> {
        Mark::union(operands.into_iter().map(|operand| self.operand(operand)))
    }

    /// Sets a register, which may keep its old value unless `is_certain`.
    pub fn set(&mut self, name: &'a str, mark: &Mark<'a>, is_certain: bool) {
        let register = (Some(self.code), whole(name));
        if !self.reused.contains(&register) {
            self.has_grown |= grow(&mut self.registers, register, mark);
        } else if is_certain && name == register.1 {
            self.state.insert(name, mark.clone());
        } else {
            grow(&mut self.state, register.1, mark);
        }
    }

    /// The word of a call's `.param` that `access` moves at `address`, if it moves just one.
    pub fn word(&self, access: &Instruction, address: &'a Operand) -> Option<Mark<'a>> {
        let Operand::Address { base, offset } = address else {
            return None;
        };
        let Memory::Variable(name, "param") = self.variable(base.as_ref()?)? else {
            return None;
        };
        let mnemonic = access.mnemonic();
        let (_, modifiers) = mnemonic.split_once('.')?;
        let is_word = ["param.u32", "param.s32", "param.b32"].contains(&modifiers);
        (is_word && offset % 4 == 0).then(|| Mark::pointer(Memory::Word(name, *offset)))
    }

    /// The offsets and the marks of the words of the `.param` with this `name`.
    fn words(&self, name: Name<'a>) -> impl Iterator<Item = (i64, Mark<'a>)> {
        let all = Memory::Word(name, i64::MIN)..=Memory::Word(name, i64::MAX);
        self.memory.range(all).map(|(memory, mark)| match memory {
            Memory::Word(_, offset) => (*offset, mark.clone()),
            _ => unreachable!("only words are between two words"),
        })
    }

    /// Copies a register or a `.param` of one code to one of another.
    pub fn pass(&mut self, (from, source): (usize, &'a str), (to, target): (usize, &'a str)) {
        let current = std::mem::replace(&mut self.code, from);
        let variable = self.variable(source);
        let whole = match variable {
            Some(variable) => self.load(&Mark::pointer(variable)),
            None => self.mark(source),
        };
        self.code = to;
        match (variable, self.variable(target)) {
            (Some(Memory::Variable(source, "param")), Some(Memory::Variable(name, "param"))) => {
                for (offset, mark) in Vec::from_iter(self.words(source)) {
                    self.store(&Mark::pointer(Memory::Word(name, offset)), &mark);
                }
                self.give(target, &self.in_any_word(source));
            }
            _ => self.give(target, &whole),
        }
        self.code = current;
    }

    /// What other accesses than those of single words may have put in a `.param`.
    fn in_any_word(&self, name: Name<'a>) -> Mark<'a> {
        let places = [Memory::Variable(name, "param"), Memory::Anywhere];
        Mark::union(
            places
                .iter()
                .filter_map(|place| self.memory.get(place).cloned()),
        )
    }

    /// Puts `mark` in a register or a `.param`.
    pub fn give(&mut self, name: &'a str, mark: &Mark<'a>) {
        match self.variable(name) {
            Some(variable) => self.store(&Mark::pointer(variable), mark),
            None => self.set(name, mark, false),
        }
    }

    pub fn load(&self, address: &Mark<'a>) -> Mark<'a> {
        let stored = |memory| self.memory.get(&memory).cloned().unwrap_or_default();
        // What the host or an initialiser has put there may be any pointer.
        let initial = || Mark::number(None);
        Mark::union(address.reach().map(|memory| match memory {
            Memory::Anywhere => Mark::union(self.memory.values().cloned().chain([initial()])),
            Memory::Argument(_) => stored(memory),
            Memory::Word(name, _) => Mark::union([stored(memory), self.in_any_word(name)]),
            Memory::Variable(name, "param") => {
                let words = self.words(name).map(|(_, mark)| mark);
                Mark::union(words.chain([self.in_any_word(name)]))
            }
            Memory::Variable(_, "const") => initial(),
            Memory::Variable(_, "global") => {
                Mark::union([stored(memory), stored(Memory::Anywhere), initial()])
            }
            _ => Mark::union([stored(memory), stored(Memory::Anywhere)]),
        }))
    }

    pub fn store(&mut self, address: &Mark<'a>, value: &Mark<'a>) {
        for memory in address.reach() {
            self.has_grown |= self.memory.entry(memory).or_default().absorb(value);
        }
    }
}
