//! Which exchanges can meet a different instruction.
//!
//! From sm_70 on, a lane at one `shfl.sync` waits for the others at any `shfl.sync` of its kind, and
//! so may get a value that its own instruction never names. That cannot happen while every lane
//! runs the same exchanges in the same order, with the same masks. To see whether they do, this
//! finds the registers that may vary within a warp, and the code that only some lanes may run.

use super::places::whole;
use super::rules::Class;
use crate::flow::{Call, Code, Program};
use crate::reliance::reads_flag;
use carry_chain_ptx::ast::{Instruction, Operand};
use std::collections::HashSet;

/// The family of `bar.red`, at which different warps meet.
const BARRIER: &str = "bar";

/// A name for all that `instruction` could meet, if it can meet another at all.
pub fn family(instruction: &Instruction) -> Option<&str> {
    match instruction.opcode.as_str() {
        "bar" | "barrier" if instruction.has("red") => Some(BARRIER),
        opcode @ ("shfl" | "vote" | "redux") if instruction.has("sync") => Some(opcode),
        _ => None,
    }
}

/// The operands of an exchange that say which threads take part.
pub fn members(instruction: &Instruction) -> &[Operand] {
    match (family(instruction), &instruction.operands[..]) {
        (Some(BARRIER), [_, name_and_count @ .., _]) => name_and_count,
        (Some(_), [.., mask]) => std::slice::from_ref(mask),
        _ => &[],
    }
}

/// The families in which one instruction may meet another.
pub fn stray_families<'a>(program: &'a Program<'a>) -> HashSet<&'a str> {
    let mut found = Found {
        stray: HashSet::from([BARRIER]),
        partly_called: HashSet::new(),
    };
    if program.instructions().all(|each| family(each).is_none()) {
        return found.stray;
    }
    loop {
        let before = found.size();
        for index in 0..program.codes.len() {
            Lanes::follow(program, index, &mut found);
        }
        if found.size() == before {
            return found.stray;
        }
    }
}

/// What is known of the whole program so far.
struct Found<'a> {
    stray: HashSet<&'a str>,
    /// The functions, by index, that only some lanes may call. Others may be in it from another call.
    partly_called: HashSet<usize>,
}

impl Found<'_> {
    fn size(&self) -> usize {
        self.stray.len() + self.partly_called.len()
    }
}

/// How the lanes of a warp may differ in one function.
struct Lanes<'a, 'f> {
    code: &'a Code<'a>,
    varying: HashSet<&'a str>,
    found: &'f mut Found<'a>,
    /// By position: some lanes may be here while others go another way.
    is_divergent: Vec<bool>,
}

impl<'a, 'f> Lanes<'a, 'f> {
    /// Adds to what is `found` from the function with this index.
    fn follow(program: &'a Program<'a>, index: usize, found: &'f mut Found<'a>) {
        let code = &program.codes[index];
        let parameters = code.function.parameters.iter();
        let own = parameters.filter(|_| !code.function.is_entry);
        let mut lanes = Self {
            code,
            varying: own.map(|each| each.name.as_str()).collect(),
            is_divergent: vec![found.partly_called.contains(&index); code.end() + 1],
            found,
        };
        let may_meet = |each: &Instruction| family(each).is_some() || Call::of(each).is_some();
        let meetings = code.instructions_from(0).filter(|each| may_meet(each.1));
        let mut meetings = Vec::from_iter(meetings.map(|(position, _)| position));
        // Lanes that return go on to their caller's exchanges.
        let mut calls = program.instructions().filter_map(Call::of);
        if calls.any(|call| program.callee(&call) == Some(index)) {
            meetings.push(code.end());
        }
        let leads_on = leading_to(code, meetings);
        let mut forks = HashSet::new();
        loop {
            let before = (lanes.varying.len(), lanes.found.size(), forks.len());
            for (position, instruction) in code.instructions_from(0) {
                let is_partial = lanes.is_partial(position, instruction);
                if is_partial || lanes.any_varies(members(instruction)) {
                    lanes.found.stray.extend(family(instruction));
                }
                if let Some(call) = Call::of(instruction).filter(|_| is_partial) {
                    lanes.found.partly_called.extend(program.callee(&call));
                }
                if Class::of(instruction) == Class::Branch {
                    // Lanes that leave for good meet nothing.
                    let ways = code.successors(position).into_iter();
                    let is_fork = ways.filter(|&next| leads_on[next]).count() > 1
                        && (is_partial || instruction.opcode == "brx");
                    if is_fork && forks.insert(position) {
                        lanes.diverge(position);
                    }
                } else if is_partial || lanes.differs(instruction) {
                    let written = instruction.operands.first();
                    let written = written.filter(|each| !matches!(each, Operand::Address { .. }));
                    let names = written.into_iter().flat_map(Operand::names);
                    lanes.varying.extend(names.map(whole));
                }
            }
            if before == (lanes.varying.len(), lanes.found.size(), forks.len()) {
                return;
            }
        }
    }

    fn diverge(&mut self, branch: usize) {
        let mut seen = HashSet::from([self.code.join(branch)]);
        let mut waiting = self.code.successors(branch);
        while let Some(position) = waiting.pop() {
            if seen.insert(position) {
                self.is_divergent[position] = true;
                waiting.extend(self.code.successors(position));
            }
        }
    }

    fn varies(&self, name: &str) -> bool {
        match self.code.scoped.variable(name) {
            Some(_) => self.varying.contains(whole(name)),
            None => !["%ctaid", "%nctaid", "%ntid"].contains(&whole(name)),
        }
    }

    fn any_varies(&self, operands: &[Operand]) -> bool {
        let mut names = operands.iter().flat_map(Operand::names);
        names.any(|name| self.varies(name))
    }

    /// Whether only some lanes may run the instruction.
    fn is_partial(&self, position: usize, instruction: &Instruction) -> bool {
        let guard = instruction.guard.as_ref();
        self.is_divergent[position] || guard.is_some_and(|guard| self.varies(&guard.predicate))
    }

    /// Whether lanes that all run it may get different results.
    fn differs(&self, instruction: &Instruction) -> bool {
        let sources = instruction.operands.get(1..).unwrap_or_default();
        match (instruction.opcode.as_str(), sources) {
            _ if family(instruction).is_some_and(|own| self.found.stray.contains(own)) => true,
            ("vote" | "redux", _) => !instruction.has("sync"),
            // All read one lane, unless the warp is cut into segments.
            ("shfl", [_, lane, Operand::Integer(31), Operand::Integer(_)]) => {
                !instruction.has("idx") || self.any_varies(std::slice::from_ref(lane))
            }
            ("ld", [Operand::Address { base, .. }]) if instruction.has("param") => {
                let mut parameters = self.code.function.parameters.iter();
                !parameters.any(|each| Some(&each.name) == base.as_ref())
                    || self.any_varies(sources)
            }
            ("activemask", _) => true,
            _ if matches!(Class::of(instruction), Class::Pure | Class::Division) => {
                reads_flag(instruction) || self.any_varies(sources)
            }
            _ => true,
        }
    }
}

/// By position: whether one of `targets` can be reached from it.
fn leading_to(code: &Code, mut targets: Vec<usize>) -> Vec<bool> {
    let mut previous = vec![Vec::new(); code.end() + 1];
    for position in 0..code.end() {
        for next in code.successors(position) {
            previous[next].push(position);
        }
    }
    let mut leads = vec![false; code.end() + 1];
    while let Some(position) = targets.pop() {
        if !std::mem::replace(&mut leads[position], true) {
            targets.append(&mut previous[position]);
        }
    }
    leads
}
