//! Follows the carry flag from where it is set to where it is read.
//!
//! Not every path through source code can be taken: `if (i == 0)` in a loop that will be unrolled
//! is no branch at all. So each function is run on a small set of *worlds*. A world has the flag's
//! history, the values of the constants and counters that steer it, and the facts that its branches
//! have assumed. A call is run once for each set of values that it is given, and leaves a summary.
//! A fault is an error if every world has it, or if only run-time data sets its world apart.

mod binding;
mod call;
mod intent;
mod live;
mod plan;
mod report;
mod scope;
mod verdict;
mod walk;
mod world;

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use self::plan::Plans;
use self::scope::{Scope, Solver};
use self::walk::Walk;
use self::world::{Doubt, Flag, Origin, Trace, Value, Values, World};
use crate::expression::Term;
use crate::graph::{Linkage, Program};
use crate::{Finding, Level, Rule};

/// Past these, values are given up: a fault that needs them is then undecided.
const MAX_CONTEXTS: usize = 2048;
const MAX_STEPS: usize = 2_000_000;
const MAX_CALL_DEPTH: usize = 1000;
/// How deep a template may call itself.
const MAX_RECURSION: usize = 40;

/// A function, and what is known at its start.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Context<'a> {
    function: usize,
    values: Values<'a>,
}

/// One world in which an instruction takes the flag.
#[derive(Clone)]
struct Sighting<'a> {
    world: World<'a>,
    /// The doubt that the instruction is reached at all, from the functions on the way to it.
    floor: Doubt,
    /// Whether those functions set the flag on other paths.
    is_partial: bool,
}

impl<'a> Sighting<'a> {
    fn new(world: World<'a>) -> Self {
        Self {
            world,
            floor: Doubt::None,
            is_partial: false,
        }
    }
}

struct Reading<'a> {
    reader: Trace,
    sightings: Vec<Sighting<'a>>,
}

/// What a function does in a context.
struct Summary<'a> {
    exits: Vec<World<'a>>,
    /// The instructions that take the caller's flag.
    demands: Vec<(Trace, Sighting<'a>)>,
}

struct Analysis<'a, 's> {
    program: &'a Program,
    solver: &'s Solver<'a>,
    plans: Plans<'a>,
    is_live: Vec<Vec<bool>>,
    /// `None` while it is being made.
    summaries: HashMap<Context<'a>, Option<Rc<Summary<'a>>>>,
    /// For each function, how many contexts it has had, and how many of them are under way.
    counts: Vec<(usize, usize)>,
    depth: usize,
    steps: usize,
    findings: Vec<Finding>,
}

pub fn check(program: &Program, findings: &mut Vec<Finding>) {
    let (solver, count) = (Solver::new(program), program.functions.len());
    let mut analysis = Analysis {
        program,
        solver: &solver,
        plans: Plans::new(program),
        is_live: live::find(program),
        summaries: HashMap::new(),
        counts: vec![(0, 0); count],
        depth: 0,
        steps: 0,
        findings: Vec::new(),
    };
    let touching = (0..count).filter(|&function| program.touches_flag[function]);
    let (called, roots): (Vec<_>, Vec<_>) = touching.partition(|&function| {
        program.is_called[function] && program.functions[function].linkage != Linkage::Kernel
    });
    roots
        .iter()
        .for_each(|&function| analysis.begin(function, true));
    findings.append(&mut analysis.findings);
    // The callers have shown what these are used for. What is wrong whoever calls them still counts.
    called
        .iter()
        .for_each(|&function| analysis.begin(function, false));
    analysis.findings.retain(|it| {
        it.level == Level::Error
            || !matches!(
                it.rule,
                Rule::Undecided | Rule::MissingCc | Rule::NoProducer
            )
    });
    findings.append(&mut analysis.findings);
}

impl<'a> Analysis<'a, '_> {
    fn is_spent(&self) -> bool {
        self.steps > MAX_STEPS
    }

    /// Runs a function for any arguments.
    fn begin(&mut self, index: usize, is_root: bool) {
        let function = &self.program.functions[index];
        self.steps = 0;
        let is_open = is_root && function.linkage < Linkage::Outlined;
        let parameters = function
            .parameters
            .iter()
            .filter(|it| is_open && function.writers(&it.name).is_empty());
        let plan = self.plans.of(index).unwrap_or_default();
        let symbols =
            parameters.filter(|it| plan.tracked.contains_key(&*it.name) && !it.is_reference);
        let symbols = symbols.chain(&function.templates).map(|it| &*it.name);
        let values = symbols
            .map(|name| ((name, ""), Value::Constant(Term::Symbol(name))))
            .collect();
        self.run(
            Context {
                function: index,
                values,
            },
            is_root,
        );
    }

    /// `None` where a function calls itself without end.
    fn summary(&mut self, mut context: Context<'a>) -> Option<Rc<Summary<'a>>> {
        let (function, (contexts, depth)) = (context.function, self.counts[context.function]);
        if !self.summaries.contains_key(&context) && (contexts >= MAX_CONTEXTS || self.is_spent()) {
            context.values.clear();
        }
        if let Some(summary) = self.summaries.get(&context) {
            return summary.clone();
        } else if depth == MAX_RECURSION {
            return None;
        } else if self.depth == MAX_CALL_DEPTH {
            let message = format!("this is more than {MAX_CALL_DEPTH} calls deep");
            self.findings.push(Finding::not_analysed(
                &self.program.functions[function].site,
                message,
            ));
            let flag = Flag::new(Origin::Unknown, (function, 0));
            let exits = vec![World {
                flag,
                ..World::default()
            }];
            return Some(Rc::new(Summary {
                exits,
                demands: Vec::new(),
            }));
        }
        self.depth += 1;
        self.summaries.insert(context.clone(), None);
        self.counts[function] = (contexts + 1, depth + 1);
        let summary = Some(Rc::new(self.run(context.clone(), false)));
        self.counts[function].1 = depth;
        self.depth -= 1;
        self.summaries.insert(context, summary.clone());
        summary
    }

    fn run(&mut self, context: Context<'a>, is_root: bool) -> Summary<'a> {
        let Context { function, values } = context;
        let (program, solver) = (self.program, self.solver);
        let scope = Scope {
            program,
            solver,
            function: &program.functions[function],
        };
        let plan = self.plans.of(function).unwrap_or_default();
        let mut walk = Walk {
            analysis: self,
            scope,
            function,
            plan,
            readings: BTreeMap::new(),
            passes: HashMap::new(),
        };
        let mut exits = world::merge(walk.run(values));
        let mut demands = Vec::new();
        for reading in walk.readings.into_values() {
            verdict::judge(scope, reading, is_root, &mut self.findings, &mut demands);
        }
        let fields = scope.function.fields();
        for exit in &mut exits {
            exit.lose(|subject| !call::is_shared(subject));
            exit.values
                .retain(|slot, _| !slot.1.is_empty() || fields.iter().any(|it| it.name == slot.0));
        }
        Summary {
            exits: world::merge(exits),
            demands,
        }
    }
}
