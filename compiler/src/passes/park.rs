//! Keeps registers free for inner routines, by parking in scratch memory what their callers still need.
//!
//! To ptxas, an inner routine can return to any of its calls. So whatever outlives one call seems to
//! outlive them all, and a few wide numbers would leave the routine no registers. Here such a value is
//! stored once, after its definition, and is restored before each use that follows a call.
//!
//! The program means the same without this pass.

use crate::ir::{Access, Builder, Device, Program, Statement, Value, Variable, Word, values, walk};
use std::collections::{BTreeSet, HashMap, HashSet};

/// Values wait for their store until there are this many, so that no store holds up a run of loads.
const STORED_TOGETHER: usize = 32;

/// Parks in the units of scratch memory from `first` on, and gives their count. With `hides`, nothing
/// that steers a branch or an address goes there, since a checker takes all of that memory for secret.
pub fn park(program: &mut Program, first: Access, hides: bool) -> usize {
    super::remove_dead_code(program);
    let facts = Facts {
        is_inner: program.routines.iter().map(|each| each.is_inner).collect(),
        captures: program.captures(),
    };
    let mut body = std::mem::take(&mut program.body);
    // A variable that only branches set seems alive from the start, and would be read before it is set.
    let mut unset = BTreeSet::new();
    (body.iter().rev()).for_each(|statement| step_back(statement, &mut unset));
    let clear = |variable| Statement::Write(variable, Word::ZERO);
    body.splice(..0, unset.into_iter().map(clear));
    facts.empty_variables(&mut body, BTreeSet::new(), program);
    let mut pinned = facts.pinned(&body);
    if hides {
        pinned.extend(super::steering::steering(program, &body));
    }
    let mut parking = Parking {
        facts: &facts,
        first,
        pinned,
        fresh: HashSet::new(),
        place: 0,
        last_uses: HashMap::new(),
        loops: Vec::new(),
        born: HashMap::new(),
        stored: HashMap::new(),
        units: Vec::new(),
    };
    parking.find(&body);
    (parking.place, parking.fresh) = (0, HashSet::new());
    program.body = parking.rewrite(body);
    parking.units.len()
}

/// What is known of the routines, by their index.
struct Facts {
    is_inner: Vec<bool>,
    captures: Vec<Vec<Value>>,
}

impl Facts {
    /// Whether `statement` is a call of an inner routine, or holds one.
    fn jumps(&self, statement: &Statement) -> bool {
        walk(std::slice::from_ref(statement))
            .any(|each| matches!(each, Statement::Call(call) if self.is_inner[call.routine.0]))
    }

    /// What must be in registers at the start of `statement`: what it reads and, unless it jumps, what
    /// the statements inside it read from outside.
    fn needs(&self, statement: &Statement) -> BTreeSet<Value> {
        if self.jumps(statement) {
            return statement.reads().into_iter().collect();
        }
        let mut needs = BTreeSet::new();
        let mut defined = BTreeSet::new();
        for each in walk(std::slice::from_ref(statement)) {
            needs.extend(each.reads());
            defined.extend(each.defines());
            if let Statement::Call(call) = each {
                needs.extend(&self.captures[call.routine.0]);
            }
        }
        &needs - &defined
    }

    /// What stays in registers: addresses, what inner routines capture, and what decides whether they run.
    fn pinned(&self, body: &[Statement]) -> HashSet<Value> {
        let mut pinned = HashSet::new();
        for statement in walk(body) {
            match statement {
                Statement::Device(Device::Long(long, _)) => pinned.extend([long.0]),
                Statement::Call(call) if self.is_inner[call.routine.0] => {
                    pinned.extend(&self.captures[call.routine.0])
                }
                Statement::Loop(_) | Statement::Branch(_) if self.jumps(statement) => {
                    pinned.extend(statement.reads());
                    pinned.extend(statement.defines());
                }
                _ => {}
            }
        }
        pinned
    }

    /// Where a variable outlives a statement that jumps and does not touch it, reads it before and writes
    /// it after. What outlives the jump is then a value. The variables in `live` are read after `body`.
    fn empty_variables(
        &self,
        body: &mut Vec<Statement>,
        mut live: BTreeSet<Variable>,
        program: &mut Program,
    ) {
        for index in (0..body.len()).rev() {
            let statement = &mut body[index];
            let after = live.clone();
            step_back(statement, &mut live);
            if !self.jumps(statement) {
                continue;
            }
            let touched = BTreeSet::from_iter(walk(statement.body()).filter_map(variable_of));
            let inside = match statement {
                Statement::Loop(_) => &live & &touched,
                _ => &after & &touched,
            };
            if let Some(inner) = statement.body_mut() {
                self.empty_variables(inner, inside, program);
            }
            let untouched = after.difference(&touched);
            let pairs = Vec::from_iter(untouched.map(|&each| (program.new_value(), each)));
            let write = |&(value, variable): &_| Statement::Write(variable, Word::Value(value));
            body.splice(index + 1..index + 1, pairs.iter().map(write));
            let read = |&(value, variable): &_| Statement::Read(value, variable);
            body.splice(index..index, pairs.iter().map(read));
        }
    }
}

fn variable_of(statement: &Statement) -> Option<Variable> {
    match statement {
        Statement::Read(_, variable) | Statement::Write(variable, _) => Some(*variable),
        _ => None,
    }
}

/// Turns the variables that are `live` after `statement` into those that are live before it.
fn step_back(statement: &Statement, live: &mut BTreeSet<Variable>) {
    match statement {
        Statement::Read(_, variable) => _ = live.insert(*variable),
        Statement::Write(variable, _) => _ = live.remove(variable),
        _ => {
            let mut exposed = BTreeSet::new();
            for inner in statement.body().iter().rev() {
                step_back(inner, &mut exposed);
            }
            live.extend(exposed);
        }
    }
}

/// Up to four values in one unit of scratch memory.
#[derive(Clone)]
struct Stored {
    values: Vec<Value>,
    access: Access,
}

/// Two walks that count the statements alike, and take one that does not jump as a whole.
struct Parking<'a> {
    facts: &'a Facts,
    first: Access,
    pinned: HashSet<Value>,
    /// The values that have been defined or restored since the last jump.
    fresh: HashSet<Value>,
    place: usize,
    /// For each value to be parked, the place after which it is never restored.
    last_uses: HashMap<Value, usize>,
    /// For each loop that is open: where it starts, and the values from before it that it restores.
    loops: Vec<(usize, Vec<Value>)>,
    born: HashMap<Value, usize>,
    stored: HashMap<Value, Stored>,
    /// For each unit, the place after which it is free.
    units: Vec<usize>,
}

impl Parking<'_> {
    fn is_stale(&self, value: Value) -> bool {
        !self.fresh.contains(&value) && !self.pinned.contains(&value)
    }

    /// Finds the values that must be parked.
    fn find(&mut self, body: &[Statement]) {
        for statement in body {
            self.place += 1;
            for value in self.facts.needs(statement) {
                if self.is_stale(value) || self.last_uses.contains_key(&value) {
                    self.note_use(value);
                }
            }
            if self.facts.jumps(statement) {
                let is_loop = matches!(statement, Statement::Loop(_));
                if is_loop {
                    self.fresh.clear();
                    self.loops.push((self.place, Vec::new()));
                }
                self.find(statement.body());
                if let Some((_, outer)) = self.loops.pop_if(|_| is_loop) {
                    outer.into_iter().for_each(|value| self.note_use(value));
                }
                self.fresh.clear();
            }
            for value in statement.defines() {
                self.fresh.insert(value);
                self.born.insert(value, self.place);
            }
        }
    }

    fn note_use(&mut self, value: Value) {
        self.last_uses.insert(value, self.place);
        let is_younger = |open: &&mut (usize, _)| open.0 > self.born[&value];
        if let Some((_, outer)) = self.loops.last_mut().filter(is_younger) {
            outer.push(value);
        }
    }

    /// `body`, with its stores and restores.
    fn rewrite(&mut self, body: Vec<Statement>) -> Vec<Statement> {
        let mut output = Vec::new();
        let mut waiting = Vec::new();
        for mut statement in body {
            self.place += 1;
            let jumps = self.facts.jumps(&statement);
            if jumps || !statement.body().is_empty() || waiting.len() >= STORED_TOGETHER {
                self.store(std::mem::take(&mut waiting), &mut output);
            }
            for value in self.facts.needs(&statement) {
                if self.is_stale(value) {
                    let Stored { values, access } = self.stored[&value].clone();
                    self.fresh.extend(&values);
                    output.push(Statement::Device(Device::Restore(values, access)));
                }
            }
            if jumps {
                if matches!(statement, Statement::Loop(_)) {
                    self.fresh.clear();
                }
                if let Some(inner) = statement.body_mut() {
                    *inner = self.rewrite(std::mem::take(inner));
                }
                self.fresh.clear();
            }
            let defined = statement.defines();
            self.fresh.extend(&defined);
            waiting.extend(
                defined
                    .into_iter()
                    .filter(|x| self.last_uses.contains_key(x)),
            );
            output.push(statement);
        }
        output
    }

    fn store(&mut self, parked: Vec<Value>, output: &mut Vec<Statement>) {
        let mut rest = &parked[..];
        while !rest.is_empty() {
            let count = 1 << rest.len().min(4).ilog2();
            let group = rest.split_off(..count).expect("it has that many");
            let free = self.units.iter().position(|&last| last < self.place);
            let unit = free.unwrap_or(self.units.len());
            self.units.resize(self.units.len().max(unit + 1), 0);
            let last_uses = group.iter().map(|value| self.last_uses[value]);
            self.units[unit] = last_uses.fold(0, usize::max);
            let access = self.first.past(unit * Builder::SCRATCH_STRIDE);
            let words = Vec::from_iter(group.iter().copied().map(Word::Value));
            let stored = Stored {
                values: values(&words).collect(),
                access,
            };
            self.stored
                .extend(group.iter().map(|&value| (value, stored.clone())));
            output.push(Statement::Device(Device::Store(access, words)));
        }
    }
}
