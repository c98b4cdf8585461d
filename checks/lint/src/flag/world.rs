//! One way in which a run can have reached a point: its flag, and what it knows of the variables.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use crate::expression::{self, Term};
use crate::graph::Point;
use crate::instruction::Family;

/// More worlds than this at one point are joined, at the cost of doubt.
const MAX_WORLDS: usize = 8;

/// A node, after the calls that lead to it. It is only a witness, so any two are equal.
#[derive(Clone, Default)]
pub struct Trace(pub Rc<[Point]>);

impl Trace {
    pub fn new(point: Point) -> Self {
        Self(Rc::new([point]))
    }

    pub fn end(&self) -> Point {
        self.0[self.0.len() - 1]
    }

    pub fn through(&self, call: Point) -> Self {
        // A finding shows only the ends of a long one.
        const MAX_CALLS: usize = 32;
        let inner = &self.0[self.0.len().saturating_sub(MAX_CALLS)..];
        Self(std::iter::once(call).chain(inner.iter().copied()).collect())
    }
}

impl PartialEq for Trace {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Trace {}

impl Hash for Trace {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

/// What last had to do with the flag.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Origin {
    /// Nothing in this function.
    #[default]
    Caller,
    /// An instruction with `.cc`.
    Producer,
    /// A limb that took the flag and did not pass it on.
    Spent,
    /// A call that stays one.
    Call,
    /// Code that could not be followed.
    Unknown,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Flag {
    pub origin: Origin,
    pub at: Trace,
    /// The family of the instruction there, and whether its statement is volatile.
    pub kind: Option<(Family, bool)>,
    /// Whether its producer or reader has operands that show it to be no ordinary limb.
    pub is_trick: bool,
    /// Whether it has been turned into a number.
    pub is_captured: bool,
    pub crosses_statements: bool,
    /// A back edge that it crosses, and whether that loop is never unrolled.
    pub back_edge: Option<(Trace, bool)>,
    /// A call that it crosses, which the compiler may or may not inline.
    pub call: Option<Trace>,
    /// A call that it crosses, to a function that is nowhere in sight.
    pub unseen_call: Option<Trace>,
    /// The latest instruction that would be the producer if it had `.cc`.
    pub plain: Option<Trace>,
}

impl Flag {
    pub fn new(origin: Origin, at: Point) -> Self {
        Self {
            origin,
            at: Trace::new(at),
            ..Self::default()
        }
    }

    /// Adds what `later` has crossed. What cannot matter is left out, so that more flags are equal.
    pub fn cross(&mut self, later: Self) {
        self.unseen_call = self.unseen_call.take().or(later.unseen_call);
        // An instruction before a capture was no link of the chain after it.
        self.plain = later
            .plain
            .or(self.plain.take().filter(|_| !later.is_captured));
        if matches!(self.origin, Origin::Producer | Origin::Caller) {
            self.is_trick |= later.is_trick;
            self.is_captured |= later.is_captured;
            self.crosses_statements |= later.crosses_statements;
            self.call = self.call.take().or(later.call);
            let edges = later.back_edge.into_iter().chain(self.back_edge.take());
            // A loop that may be unrolled only adds to the fault of a statement that is not volatile.
            let is_loose = self.kind.is_some_and(|kind| !kind.1);
            self.back_edge = edges
                .filter(|edge| edge.1 || is_loose)
                .max_by_key(|edge| edge.1);
        }
    }

    /// What becomes of this flag in a function that, by itself, gets as far as `inner`.
    pub fn then(&self, inner: &Self, call: Point, may_stay_a_call: bool) -> Self {
        let through = |trace: &Option<Trace>| trace.as_ref().map(|trace| trace.through(call));
        let inner = Self {
            at: inner.at.through(call),
            back_edge: (inner.back_edge.as_ref()).map(|edge| (edge.0.through(call), edge.1)),
            call: through(&inner.call).or(may_stay_a_call.then(|| Trace::new(call))),
            unseen_call: through(&inner.unseen_call),
            plain: through(&inner.plain),
            ..*inner
        };
        let mut flag = match inner.origin {
            Origin::Caller => self.clone(),
            origin => Self {
                origin,
                at: inner.at.clone(),
                kind: inner.kind,
                ..Self::default()
            },
        };
        flag.cross(inner);
        flag
    }
}

/// Whether a run can really go this way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Doubt {
    #[default]
    None,
    /// It can, for some value of a constant.
    Slight,
    /// The source does not say.
    Grave,
    /// Only if a loop runs no times, or goes wrong after the passes that were followed.
    Remote,
}

/// A variable, and a field of it or else nothing.
pub type Slot<'a> = (&'a str, &'a str);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Value<'a> {
    /// Made of numbers and symbols.
    Constant(Term<'a>),
    /// Known to no compiler.
    RunTime,
}

pub type Values<'a> = BTreeMap<Slot<'a>, Value<'a>>;

/// What a branch has depended on, and the doubt that this casts on its arms.
pub type Subject<'a> = (Term<'a>, Doubt);

/// The values that each subject may still have, as a bit for each sample.
pub type Facts<'a> = BTreeMap<Subject<'a>, u128>;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct World<'a> {
    pub flag: Flag,
    pub values: Values<'a>,
    pub facts: Facts<'a>,
    /// From the facts that have been lost since the flag was set.
    pub doubt: Doubt,
}

impl<'a> World<'a> {
    /// Drops the facts that `is_lost` picks.
    pub fn lose(&mut self, is_lost: impl Fn(&Subject<'a>) -> bool) {
        for (subject, _) in self.facts.extract_if(.., |subject, _| is_lost(subject)) {
            self.doubt = self.doubt.max(subject.1);
        }
    }

    /// After a write to `written`.
    pub fn forget(&mut self, written: &str) {
        let (variable, field) = slot(written);
        self.values
            .retain(|it, _| it.0 != variable || !(field.is_empty() || it.1 == field));
        self.lose(|it| it.0.names().any(|name| expression::mentions(name, written)));
    }

    /// Adds facts, and says whether they agree with those that there were.
    pub fn learn<'b>(
        &mut self,
        facts: impl IntoIterator<Item = (&'b Subject<'a>, &'b u128)>,
    ) -> bool
    where
        'a: 'b,
    {
        facts.into_iter().all(|(subject, samples)| {
            let left = self.facts.entry(subject.clone()).or_insert(u128::MAX);
            *left &= samples;
            *left != 0
        })
    }

    /// A new chain owes nothing to earlier branches, unless an object remembers them.
    pub fn start_afresh(&mut self) {
        if self.values.keys().all(|slot| slot.1.is_empty()) {
            self.doubt = Doubt::None;
        }
    }

    /// Whether the two can be one world with nothing lost.
    fn fits(&self, other: &Self) -> bool {
        let is_alike =
            self.doubt == other.doubt && self.flag == other.flag && self.values == other.values;
        let differing = self
            .facts
            .iter()
            .filter(|it| other.facts.get(it.0) != Some(it.1));
        let extra = other.facts.keys().filter(|it| !self.facts.contains_key(it));
        is_alike
            && (differing.count() + extra.count() <= 1
                || covers(&self.facts, &other.facts)
                || covers(&other.facts, &self.facts))
    }

    fn absorb(&mut self, other: &Self) {
        self.values
            .retain(|slot, value| other.values.get(slot) == Some(value));
        self.facts.retain(|subject, samples| {
            *samples |= other.facts.get(subject).unwrap_or(&u128::MAX);
            *samples != u128::MAX
        });
    }
}

/// Whether `wide` holds whenever `narrow` does.
fn covers<'a>(wide: &Facts<'a>, narrow: &Facts<'a>) -> bool {
    wide.iter()
        .all(|(subject, samples)| narrow.get(subject).is_some_and(|it| it & !samples == 0))
}

pub fn slot(text: &str) -> Slot<'_> {
    text.split_once(" . ").unwrap_or((text, ""))
}

/// Joins the worlds that can be joined for nothing, and more if there are too many.
pub fn merge(worlds: Vec<World>) -> Vec<World> {
    if worlds.len() < 2 {
        return worlds;
    } else if worlds
        .iter()
        .all(|world| world.flag == worlds[0].flag && world.values == worlds[0].values)
    {
        // The facts tell nothing apart.
        return join_by(worlds, Doubt::None, |_, _| true);
    }
    let mut merged: Vec<World> = Vec::new();
    for mut world in worlds {
        while let Some(index) = merged.iter().position(|other| world.fits(other)) {
            world.absorb(&merged.remove(index));
        }
        merged.push(world);
    }
    if merged.len() > MAX_WORLDS {
        merged = join_by(merged, Doubt::Grave, |one, other| {
            one.flag == other.flag && one.values == other.values
        });
    }
    if merged.len() > 2 * MAX_WORLDS {
        merged = join_by(merged, Doubt::Grave, |one, other| one.flag == other.flag);
    }
    if merged.len() > 2 * MAX_WORLDS {
        merged = join_by(merged, Doubt::Grave, |one, other| {
            (one.flag.origin, one.flag.kind) == (other.flag.origin, other.flag.kind)
        });
    }
    merged
}

fn join_by<'a>(
    worlds: Vec<World<'a>>,
    doubt: Doubt,
    are_alike: fn(&World<'a>, &World<'a>) -> bool,
) -> Vec<World<'a>> {
    let mut few: Vec<World> = Vec::new();
    for world in worlds {
        match few.iter_mut().find(|other| are_alike(other, &world)) {
            Some(other) => {
                other.absorb(&world);
                other.doubt = other.doubt.min(world.doubt).max(doubt);
            }
            None => few.push(world),
        }
    }
    few
}
