//! Walks backwards from an instruction that reads the flag, to wherever that flag can come from.
//!
//! Not every path through source code can be taken: `if (i == 0)` in a loop that will be unrolled
//! is no branch at all. So a path remembers the conditions that it has assumed, is dropped when two
//! contradict each other, and gathers [`Doubt`] from those that the compiler may decide.

use std::collections::{HashSet, VecDeque};

use crate::expression;
use crate::graph::{Call, CallKind, Condition, Effect, Linkage, Point, Program, Step};
use crate::instruction::Family;

/// The conditions nearest the reader are the ones that matter, and each more doubles the paths.
const MAX_FACTS: usize = 4;
const MAX_CALL_DEPTH: usize = 32;
const MAX_STEPS: usize = 2_000_000;

/// Whether a path can really be taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Doubt {
    #[default]
    None,
    /// It can, for one value of a condition that may be a constant.
    Slight,
    /// It depends on conditions that may be tied to each other.
    Grave,
}

/// What ends a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// An instruction with `.cc`.
    Producer,
    /// A limb that took the flag and did not pass it on.
    Spent,
    /// The start of a function, beyond which the search did not go.
    Entry,
    /// A call that stays one.
    Call,
    /// A call to a function that is nowhere in sight.
    UnseenCall,
    /// A statement that is reported as not analysed.
    Unknown,
}

#[derive(Clone, Default)]
pub struct Path<'a> {
    pub at: Point,
    /// The calls that led to the reader, innermost first.
    pub reader_calls: Vec<Point>,
    /// The calls that lead from the last of those to `at`, outermost first.
    pub origin_calls: Vec<Point>,
    pub doubt: Doubt,
    /// Whether it took an arm of any branch.
    pub has_branched: bool,
    pub crosses_statements: bool,
    /// A back edge that it crosses, of a loop that is never unrolled if there is one.
    pub back_edge: Option<Point>,
    pub is_loop_rolled: bool,
    /// A call that it crosses, which the compiler may or may not inline.
    pub call: Option<Point>,
    /// The nearest instruction that would be the producer if it had `.cc`, with the calls to it.
    pub plain: Option<(Point, Vec<Point>)>,
    has_entered_loop: bool,
    facts: Vec<(&'a str, bool)>,
}

impl<'a> Path<'a> {
    /// Two paths that agree in this have the same future.
    fn key(&self) -> impl Eq + std::hash::Hash + use<'a> {
        let crossed = [
            self.has_branched,
            self.crosses_statements,
            self.back_edge.is_some(),
            self.is_loop_rolled,
            self.call.is_some(),
            self.plain.is_some(),
            self.has_entered_loop,
        ];
        let calls = (self.reader_calls.last().copied(), self.origin_calls.clone());
        (self.at, calls, self.doubt, crossed, self.facts.clone())
    }
}

struct Search<'a> {
    program: &'a Program,
    family: Family,
    waiting: VecDeque<Path<'a>>,
    found: Vec<(Origin, Path<'a>)>,
}

/// Where the flag that `reader` takes can come from. `None` if there are too many paths.
pub fn origins(
    program: &Program,
    reader: Point,
    family: Family,
) -> Option<Vec<(Origin, Path<'_>)>> {
    let mut search = Search {
        program,
        family,
        waiting: VecDeque::new(),
        found: Vec::new(),
    };
    search.go_before(reader, Path::default());
    let (mut seen, mut steps) = (HashSet::new(), 0..MAX_STEPS);
    while let Some(path) = search.waiting.pop_front() {
        steps.next()?;
        // Paths can meet only where the code has parted, or by going round a loop.
        let node = program.node(path.at);
        let is_meeting = node.next.len() != 1 || matches!(node.step, Step::BackEdge(_));
        if !is_meeting || seen.insert(path.key()) {
            search.visit(path);
        }
    }
    Some(search.found)
}

impl<'a> Search<'a> {
    fn go_before(&mut self, (function, node): Point, path: Path<'a>) {
        for &previous in &self.program.node((function, node)).previous {
            self.waiting.push_back(Path {
                at: (function, previous),
                ..path.clone()
            });
        }
    }

    fn visit(&mut self, mut path: Path<'a>) {
        let function = &self.program.functions[path.at.0];
        match &self.program.node(path.at).step {
            _ if path.at.1 == 0 => return self.leave_function(path),
            Step::Nothing => {}
            Step::Boundary => path.crosses_statements = true,
            Step::Unknown => return self.found.push((Origin::Unknown, path)),
            Step::Call(call) => return self.cross_call(call, path),
            Step::Compute(effect) => {
                if let Some(origin) = self.pass(effect, &mut path) {
                    return self.found.push((origin, path));
                }
            }
            Step::Assume(condition)
                if path.facts.contains(&(&condition.text, !condition.holds)) =>
            {
                return;
            }
            Step::Assume(condition) => self.assume(condition, &mut path),
            Step::EnterLoop => path.has_entered_loop = true,
            Step::SkipLoop => path.doubt = Doubt::Grave,
            Step::BackEdge(bound) => {
                let is_rolled = bound
                    .as_ref()
                    .is_none_or(|bound| function.is_run_time(bound));
                if !path.is_loop_rolled && (is_rolled || path.back_edge.is_none()) {
                    (path.back_edge, path.is_loop_rolled) = (Some(path.at), is_rolled);
                }
            }
        }
        self.go_before(path.at, path);
    }

    fn pass(&self, effect: &Effect, path: &mut Path<'a>) -> Option<Origin> {
        if let Some(arithmetic) = &effect.arithmetic {
            let role = arithmetic.role;
            if role.sets_flag {
                return Some(Origin::Producer);
            } else if role.reads_flag {
                if !self.program.functions[path.at.0].is_capture(path.at.1) {
                    return Some(Origin::Spent);
                }
            } else if arithmetic.is_hand_written
                && role.family == self.family
                && path.plain.is_none()
            {
                path.plain = Some((path.at, path.origin_calls.clone()));
            }
        }
        let is_changed = |text| {
            effect
                .writes
                .iter()
                .any(|written| expression::mentions(text, written))
        };
        path.facts.retain(|&(text, _)| !is_changed(text));
        None
    }

    fn assume(&self, condition: &'a Condition, path: &mut Path<'a>) {
        let fact = (condition.text.as_str(), condition.holds);
        if path.facts.contains(&fact) {
            return;
        }
        let shares_variable = expression::variables(fact.0).any(|variable| {
            path.facts
                .iter()
                .any(|fact| expression::mentions(fact.0, variable))
        });
        let is_run_time =
            condition.is_predicate || self.program.functions[path.at.0].is_run_time(fact.0);
        let stands_alone = path.doubt == Doubt::None
            && !(condition.is_in_loop || path.has_entered_loop)
            && path.origin_calls.is_empty();
        path.doubt = match (shares_variable, is_run_time, stands_alone) {
            (false, true, _) => path.doubt,
            (false, false, true) => Doubt::Slight,
            _ => Doubt::Grave,
        };
        path.has_branched = true;
        if path.facts.len() < MAX_FACTS {
            path.facts.push(fact);
        }
    }

    fn cross_call(&mut self, call: &Call, path: Path<'a>) {
        let callees = self.program.callees(path.at);
        match call.kind {
            CallKind::Instruction => return self.found.push((Origin::Call, path)),
            CallKind::Function if callees.is_empty() => {
                return self.found.push((Origin::UnseenCall, path));
            }
            _ if callees.is_empty() => return self.go_before(path.at, path),
            _ => {}
        }
        for &callee in callees {
            let (function, mut path) = (&self.program.functions[callee], path.clone());
            if callees.len() > 1 {
                path.doubt = Doubt::Grave;
            }
            if function.linkage == Linkage::Ordinary {
                path.call.get_or_insert(path.at);
            }
            let is_recursive = path.origin_calls.contains(&path.at);
            if function.linkage >= Linkage::Outlined || is_recursive {
                self.found.push((Origin::Call, path));
            } else if !self.program.touches_flag[callee] {
                self.go_before(path.at, path);
            } else if path.origin_calls.len() == MAX_CALL_DEPTH {
                self.found.push((Origin::UnseenCall, path));
            } else {
                path.origin_calls.push(path.at);
                path.facts.retain(|fact| fact.0.starts_with('%'));
                self.go_before((callee, function.nodes.len() - 1), path);
            }
        }
    }

    fn leave_function(&mut self, mut path: Path<'a>) {
        path.facts.retain(|fact| fact.0.starts_with('%'));
        if let Some(call) = path.origin_calls.pop() {
            return self.go_before(call, path);
        }
        let (linkage, callers) = (
            self.program.functions[path.at.0].linkage,
            &self.program.callers[path.at.0],
        );
        // Where the arguments may decide whether the flag is read, the callers cannot be judged.
        let is_decided = path.doubt == Doubt::None && path.reader_calls.len() < MAX_CALL_DEPTH;
        if callers.is_empty() || linkage == Linkage::Kernel || !is_decided {
            return self.found.push((Origin::Entry, path));
        }
        for &call in callers {
            let mut path = Path {
                at: call,
                ..path.clone()
            };
            if linkage == Linkage::Outlined || path.reader_calls.contains(&call) {
                self.found.push((Origin::Call, path));
                continue;
            } else if linkage == Linkage::Ordinary {
                path.call.get_or_insert(call);
            }
            path.reader_calls.push(call);
            self.go_before(call, path);
        }
    }
}
