//! The state of a thread in symbols: how a step changes it, and how two ways to a block become one.

use std::collections::BTreeMap;

use carry_chain_sass::exact::{Access, Action, Domain, Effect, Formula, Operation, Place, tables};

use super::memory::Base;
use super::{Comparison, Gap, GapKind, Leaf, Side};
use crate::graph::{Node, Range};
use crate::program::memory::Content;

/// Something that holds a word or a truth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Location {
    Register(Place),
    /// The word at this address of the program's own memory.
    Own(u64),
    /// The four bytes at this distance from an address in a caller's array.
    Array(Base, i64),
}

impl Location {
    pub fn range(self) -> Range {
        match self {
            Self::Register(place) if place.is_predicate() => Range::BIT,
            _ => Range::WORD,
        }
    }
}

#[derive(Clone, Default)]
pub struct Thread {
    /// It is here if all of these truths hold.
    pub path: Vec<Node>,
    /// What has been written.
    pub values: BTreeMap<Location, Node>,
    /// Whether it is at the start of a loop that it is in already.
    pub is_looping: bool,
}

/// One step of one thread, for which formulas are evaluated.
pub struct Turn<'a, 'b> {
    pub comparison: &'a mut Comparison<'b>,
    pub thread: &'a mut Thread,
    pub side: Side,
    pub source: u32,
    /// The step's own guard.
    pub guard: Node,
    /// How many choices of a pointer have been added to that.
    pub choices: u32,
}

impl Domain for Turn<'_, '_> {
    type Value = Node;
    type Error = Gap;

    fn constant(&mut self, number: i128) -> Node {
        self.comparison.constant(number)
    }

    fn apply(&mut self, operation: Operation<Node>) -> Node {
        if let Operation::Equal(a, b) = operation
            && let Some(truth) = self.test_index(a, b)
        {
            return truth;
        }
        self.comparison.apply(operation)
    }

    fn read(&mut self, place: Place) -> Node {
        self.get(Location::Register(place))
    }

    fn load(&mut self, access: &Access, address: Node) -> Result<Node, Gap> {
        self.load_from(access, address)
    }

    fn look_up(&mut self, name: &str) -> Result<Node, Gap> {
        let Some(&content) = self.comparison.program(self.side).names.get(name) else {
            return Err(self.refuse(format!("the value of `{name}` is not known")));
        };
        Ok(self.comparison.content(content))
    }
}

impl Turn<'_, '_> {
    pub fn refuse(&self, reason: impl Into<String>) -> Gap {
        Gap::new(GapKind::Coverage, reason, [(self.side, self.source)])
    }

    pub fn hold(&mut self, node: Node) -> Node {
        self.comparison.hold(node, self.side, self.source)
    }

    /// What `location` holds where the step runs.
    pub fn get(&mut self, location: Location) -> Node {
        let node = self.comparison.value(self.thread, self.side, location);
        self.comparison.sweep.graph.assuming(node, self.guard, true)
    }

    /// Writes `location` where the step runs.
    pub fn set(&mut self, location: Location, node: Node) {
        let mut node = self.hold(node);
        let is_guarded = self
            .comparison
            .sweep
            .graph
            .as_constant(self.guard)
            .is_none();
        if is_guarded && self.comparison.is_defined(self.thread, self.side, location) {
            let old = self.comparison.value(self.thread, self.side, location);
            node = self.apply(Operation::Select(self.guard, node, old));
            node = self.hold(node);
        }
        self.thread.values.insert(location, node);
    }

    /// Whether the thread is here and the step runs.
    pub fn reached(&mut self) -> Node {
        let truths = [&self.thread.path[..], &[self.guard]].concat();
        let all = self.comparison.all(&truths);
        self.hold(all)
    }
}

impl<'b> Comparison<'b> {
    fn turn<'a>(&'a mut self, thread: &'a mut Thread, side: Side, source: u32) -> Turn<'a, 'b> {
        Turn {
            guard: self.constant(1),
            choices: 0,
            comparison: self,
            thread,
            side,
            source,
        }
    }

    pub fn truth(
        &mut self,
        truth: &Formula,
        thread: &mut Thread,
        side: Side,
        source: u32,
    ) -> Result<Node, Gap> {
        let mut turn = self.turn(thread, side, source);
        let node = truth.evaluate(&mut turn)?;
        let node = turn.apply(Operation::Low(node, 1));
        Ok(turn.hold(node))
    }

    pub fn act(
        &mut self,
        action: &Action,
        thread: &mut Thread,
        side: Side,
        source: u32,
    ) -> Result<(), Gap> {
        let guard = self.truth(&action.guard, thread, side, source)?;
        if self.sweep.graph.as_constant(guard) == Some(0) {
            return Ok(());
        }
        let mut turn = Turn {
            guard,
            ..self.turn(thread, side, source)
        };
        let mut writes = Vec::new();
        let mut stores = Vec::new();
        for effect in &action.effects {
            match effect {
                Effect::Assign(assignment) => assignment.evaluate(&mut turn, &mut writes)?,
                Effect::Store(access, value) => {
                    stores.push((
                        access,
                        access.address.evaluate(&mut turn)?,
                        value.evaluate(&mut turn)?,
                    ));
                }
                _ => return Err(turn.refuse("this instruction both computes and jumps")),
            }
        }
        for (place, mut node) in writes {
            if place.is_predicate() {
                node = turn.apply(Operation::Low(node, 1));
            }
            turn.set(Location::Register(place), node);
        }
        for (access, address, value) in stores {
            turn.store_to(access, address, value)?;
        }
        Ok(())
    }

    /// What `location` holds in `thread`.
    pub fn value(&mut self, thread: &Thread, side: Side, location: Location) -> Node {
        if let Some(&node) = thread.values.get(&location) {
            return self.sweep.graph.representative(node);
        }
        match location {
            Location::Register(_) => self.leaf(Leaf::Garbage(side, location), location.range(), 0),
            Location::Own(address) => match self.initial(side, address) {
                Content::Garbage => self.leaf(Leaf::Garbage(side, location), Range::WORD, 0),
                content => self.content(content),
            },
            Location::Array(base, _) => {
                let marks = self.marks_of_content(base);
                self.leaf(Leaf::Shared(location), Range::WORD, marks)
            }
        }
    }

    /// PTX gives no value to what it has not written, so that may as well be whatever suits.
    fn is_defined(&self, thread: &Thread, side: Side, location: Location) -> bool {
        side == Side::Machine || self.has_content(thread, side, location)
    }

    /// Whether `location` has been written, or had a value from the start.
    pub fn has_content(&self, thread: &Thread, side: Side, location: Location) -> bool {
        thread.values.contains_key(&location)
            || match location {
                Location::Register(_) => false,
                Location::Own(address) => self.initial(side, address) != Content::Garbage,
                Location::Array(..) => true,
            }
    }

    /// One thread for several that have come to a block, of which at most one is really there.
    pub fn unite(&mut self, mut threads: Vec<Thread>, side: Side, source: u32) -> Option<Thread> {
        // Those that parted last are joined first, so that their conditions cancel.
        while threads.len() > 1 {
            threads.sort_by(|a, b| a.path.cmp(&b.path));
            let shared =
                |index: &usize| common_length(&threads[index - 1].path, &threads[*index].path);
            let index = (1..threads.len()).max_by_key(shared)?;
            let [first, second] = [threads.remove(index - 1), threads.remove(index - 1)];
            threads.push(self.unite_two(first, second, side, source));
        }
        threads.pop()
    }

    fn unite_two(&mut self, first: Thread, second: Thread, side: Side, source: u32) -> Thread {
        let common = common_length(&first.path, &second.path);
        let rests = [&first.path[common..], &second.path[common..]];
        let [is_first, is_second] = rests.map(|rest| self.all(rest));
        let picks_first = match rests {
            [[truth, ..], [other, ..]]
                if self.not(*truth) == self.sweep.graph.representative(*other) =>
            {
                *truth
            }
            _ if rests[0].len() <= rests[1].len() => is_first,
            _ => self.not(is_second),
        };
        let picks_first = self.hold(picks_first, side, source);

        let mut united = Thread::default();
        united.path.extend(&first.path[..common]);
        let is_either = self.join(tables::OR, is_first, is_second);
        let is_either = self.hold(is_either, side, source);
        united
            .path
            .extend((self.sweep.graph.as_constant(is_either) != Some(1)).then_some(is_either));

        for &location in first.values.keys().chain(second.values.keys()) {
            if united.values.contains_key(&location) {
                continue;
            }
            let [a, b] = [&first, &second].map(|thread| {
                let is_defined = self.is_defined(thread, side, location);
                is_defined.then(|| self.value(thread, side, location))
            });
            let node = match (a, b) {
                (Some(a), Some(b)) if a != b => {
                    let picked = self.apply(Operation::Select(picks_first, a, b));
                    Some(self.hold(picked, side, source))
                }
                _ => a.or(b),
            };
            united.values.extend(node.map(|node| (location, node)));
        }
        united
    }
}

fn common_length(a: &[Node], b: &[Node]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
}
