//! What is known of a value: the secret in it, and where it may point.

use carry_chain_ptx::ast::{Instruction, Operand};
use std::collections::{BTreeSet, HashMap};
use std::hash::Hash;

/// A register or a variable: which code declares it, if not the module, and its name.
pub type Name<'a> = (Option<usize>, &'a str);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Memory<'a> {
    /// A result or an operand, by its parameter.
    Column(usize),
    /// A kernel's parameter, which the kernel cannot change.
    Argument(&'a str),
    /// With its state space.
    Variable(Name<'a>, &'a str),
    /// The four bytes at this offset in a `.param` of a call, where an access names just those.
    Word(Name<'a>, i64),
    /// What is reached through a pointer of no known origin.
    Anywhere,
}

/// The default is that of a value which has not been set.
#[derive(Clone, Default)]
pub struct Mark<'a> {
    /// An operand, by its index.
    pub secret: Option<usize>,
    pub targets: BTreeSet<Memory<'a>>,
    /// It may come from none of its targets. As an address, it may then be anywhere.
    pub is_number: bool,
}

impl<'a> Mark<'a> {
    pub fn number(secret: Option<usize>) -> Self {
        Self {
            secret,
            targets: BTreeSet::new(),
            is_number: true,
        }
    }

    pub fn pointer(target: Memory<'a>) -> Self {
        Self {
            targets: BTreeSet::from([target]),
            ..Self::default()
        }
    }

    /// Makes this the mark of either value, and says whether it grew.
    pub fn absorb(&mut self, other: &Self) -> bool {
        let before = (self.secret, self.targets.len(), self.is_number);
        self.secret = self.secret.or(other.secret);
        self.targets.extend(&other.targets);
        self.is_number |= other.is_number;
        before != (self.secret, self.targets.len(), self.is_number)
    }

    pub fn union(marks: impl IntoIterator<Item = Self>) -> Self {
        marks.into_iter().fold(Self::default(), |mut all, mark| {
            all.absorb(&mark);
            all
        })
    }

    /// The memory that an access at this address may touch.
    pub fn reach(&self) -> impl Iterator<Item = Memory<'a>> {
        let anywhere = self.is_number.then_some(Memory::Anywhere);
        self.targets.iter().copied().chain(anywhere)
    }

    /// What `instruction` computes from the marks of its `sources`.
    ///
    /// A pointer keeps its origin when it is copied, moved by an offset or aligned. Anything else
    /// that is made from it, such as a difference, can lead from one variable to another.
    pub fn computed(instruction: &Instruction, sources: &[Self]) -> Self {
        let is_constant = |last: &Operand| matches!(last, Operand::Integer(_));
        let (count, mut value) = (sources.len(), Self::number(None));
        let (origins, is_sum) = match instruction.opcode.as_str() {
            "mov" | "cvt" | "cvta" | "min" | "max" => (0..count, false),
            "selp" | "slct" => (0..2, false),
            "shfl" => (0..1, false),
            "add" | "addc" | "or" | "xor" => (0..count, true),
            "sub" | "subc" => (0..1, true),
            "and" if instruction.operands.last().is_some_and(is_constant) => (0..1, true),
            "mad" | "madc" | "mad24" => (2..3, true),
            _ => (0..0, true),
        };
        let compares = ["set", "setp"].contains(&instruction.opcode.as_str());
        value.is_number = is_sum;
        for (index, source) in sources.iter().enumerate() {
            value.secret = value.secret.or(source.secret);
            if origins.contains(&index) {
                value.targets.extend(&source.targets);
                match is_sum {
                    true => value.is_number &= source.is_number,
                    false => value.is_number |= source.is_number,
                }
            } else if is_sum && !compares && !source.targets.is_empty() {
                value.targets.insert(Memory::Anywhere);
            }
        }
        value
    }
}

/// Says whether the mark at `key` grew.
pub fn grow<'a, K: Eq + Hash>(marks: &mut HashMap<K, Mark<'a>>, key: K, mark: &Mark<'a>) -> bool {
    marks.entry(key).or_default().absorb(mark)
}
