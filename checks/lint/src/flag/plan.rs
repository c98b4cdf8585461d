//! Which of a function's branches and variables bear on the flag, so that the rest cost nothing.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::expression::variables;
use crate::graph::{Call, CallKind, Effect, Function, Linkage, Point, Program, Step, Test};

#[derive(Default)]
pub struct Plan<'a> {
    /// The variables whose values are kept, each with the last node that may need it.
    pub tracked: HashMap<&'a str, usize>,
    /// The arms of branches that bear on the flag.
    pub deciding: HashSet<usize>,
    pub is_one_step: bool,
    /// By back edge.
    pub loops: HashMap<usize, Loop<'a>>,
}

pub struct Loop<'a> {
    /// The tracked variables that it changes.
    pub changed: Vec<&'a str>,
    /// Whether one pass may differ from the next.
    pub is_counted: bool,
}

pub struct Plans<'a> {
    program: &'a Program,
    /// `None` while it is being made.
    made: HashMap<usize, Option<Rc<Plan<'a>>>>,
    depth: usize,
}

/// Whether a call to `callee` must be walked through.
pub fn is_followed(program: &Program, callee: usize) -> bool {
    let function = &program.functions[callee];
    let has_state = !function.nodes.is_empty() && !function.fields().is_empty();
    function.linkage < Linkage::Outlined && (program.touches_flag[callee] || has_state)
}

impl<'a> Plans<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self {
            program,
            made: HashMap::new(),
            depth: 0,
        }
    }

    /// `None` for a function that is found to call itself, or that is too many calls away.
    pub fn of(&mut self, function: usize) -> Option<Rc<Plan<'a>>> {
        if let Some(plan) = self.made.get(&function) {
            return plan.clone();
        } else if self.depth == super::MAX_CALL_DEPTH {
            return None;
        }
        self.depth += 1;
        self.made.insert(function, None);
        let plan = Some(Rc::new(self.make(function)));
        self.made.insert(function, plan.clone());
        self.depth -= 1;
        plan
    }

    /// The expressions of a call whose values its callees want.
    fn inputs(&mut self, at: Point, call: &'a Call) -> Vec<&'a String> {
        let program = self.program;
        let mut inputs = Vec::new();
        for &callee in program
            .callees(at)
            .iter()
            .filter(|&&it| is_followed(program, it))
        {
            let plan = self.of(callee);
            let pairs = call
                .arguments
                .iter()
                .zip(&program.functions[callee].parameters);
            let wanted = pairs.filter(|it| {
                plan.as_ref()
                    .is_none_or(|plan| plan.tracked.contains_key(&*it.1.name))
            });
            inputs.extend(wanted.map(|pair| pair.0));
            inputs.extend(
                call.templates
                    .iter()
                    .chain(call.class.arguments.iter().flatten()),
            );
            let has_fields = !program.functions[callee].fields().is_empty();
            inputs.extend(call.receiver.iter().filter(|_| has_fields));
        }
        inputs
    }

    fn make(&mut self, index: usize) -> Plan<'a> {
        let program = self.program;
        let function = &program.functions[index];
        let nodes = &function.nodes;
        // For each node: whether it bears on the flag, what it needs to know, and what it changes.
        let mut is_relevant = Vec::new();
        let (mut needs, mut changes): (Vec<Vec<&str>>, Vec<Vec<&str>>) = Default::default();
        for (number, node) in nodes.iter().enumerate() {
            let (mut texts, mut written, mut bears) = (Vec::new(), Vec::new(), node.touches_flag());
            match &node.step {
                Step::Compute(effect) => written.extend(&effect.writes),
                Step::Assume(condition) => texts.push(&condition.text),
                Step::Call(call) => {
                    texts = self.inputs((index, number), call);
                    written.extend(call.receiver.iter().chain(&call.arguments));
                    let callees = program.callees((index, number));
                    let matters = |&it: &usize| {
                        program.touches_flag[it]
                            || program.functions[it].linkage >= Linkage::Outlined
                    };
                    let is_real = matches!(call.kind, CallKind::Function | CallKind::Instruction);
                    bears = callees.iter().any(matters) || (is_real && callees.is_empty());
                }
                _ => {}
            }
            is_relevant.push(bears);
            needs.push(texts.iter().flat_map(|text| variables(text)).collect());
            changes.push(
                written
                    .iter()
                    .filter_map(|text| variables(text).next())
                    .collect(),
            );
        }

        let fields = function.fields().iter().map(|field| &*field.name);
        let (mut steering, mut tracked) = (HashSet::from_iter(fields.clone()), HashSet::new());
        let mut deciding = HashSet::new();
        // A branch that changes a tracked variable bears on the flag too, so this goes round twice.
        for _ in 0..2 {
            let mut counts = vec![0];
            for (number, node) in nodes.iter().enumerate() {
                let steers = node.effect().is_some()
                    && changes[number].iter().any(|it| steering.contains(it));
                counts.push(counts[number] + usize::from(is_relevant[number] || steers));
            }
            for (number, node) in nodes.iter().enumerate() {
                let mut set = &mut steering;
                if let Step::Assume(condition) = &node.step {
                    let (start, end) = (condition.nodes.start, condition.nodes.end);
                    if !condition.leaves && counts[start] == counts[end] {
                        continue;
                    }
                    deciding.insert(number);
                    if condition.test != Test::Branch {
                        set = &mut tracked;
                    }
                }
                set.extend(&needs[number]);
            }
            add_sources(function, &mut steering);
        }
        tracked.extend(&steering);
        add_sources(function, &mut tracked);

        let mut spans: HashMap<&str, (usize, usize)> =
            fields.map(|name| (name, (0, nodes.len()))).collect();
        let inputs = function.parameters.iter().map(|it| &*it.name);
        spans.extend(
            inputs
                .clone()
                .filter(|it| tracked.contains(it))
                .map(|name| (name, (0, 0))),
        );
        for (number, node) in nodes.iter().enumerate() {
            let copied = copies(node.effect()).flat_map(|copy| variables(&copy.reads[0]));
            let used = needs[number]
                .iter()
                .chain(&changes[number])
                .copied()
                .chain(copied);
            for name in used.filter(|name| tracked.contains(name)) {
                let span = spans.entry(name).or_insert((number, number));
                span.1 = span.1.max(number);
            }
        }
        let lasting = function
            .parameters
            .iter()
            .filter(|it| it.is_reference)
            .chain(function.fields());
        for variable in lasting {
            spans
                .entry(&variable.name)
                .and_modify(|span| span.1 = nodes.len());
        }
        let mut loops = HashMap::new();
        for (edge, node) in nodes.iter().enumerate() {
            let from = function.position(edge);
            for &to in node.next.iter().filter(|&&to| to <= edge) {
                let is_local = |name: &str, first| first > to && function.locals.contains(name);
                for (name, span) in &mut spans {
                    if span.1 >= to && !is_local(name, span.0) {
                        span.1 = span.1.max(from);
                    }
                }
                let changed = (to..=from).flat_map(|number| {
                    // An argument changes only if it is an object.
                    let is_call = matches!(nodes[number].step, Step::Call(_));
                    changes[number]
                        .iter()
                        .filter(move |it| !is_call || function.objects.contains_key(**it))
                });
                let mut changed =
                    Vec::from_iter(changed.copied().filter(|it| tracked.contains(it)));
                if (to..=from).any(|number| is_relevant[number] && nodes[number].effect().is_none())
                {
                    changed.extend(function.fields().iter().map(|field| &*field.name));
                }
                changed.sort_unstable();
                changed.dedup();
                let is_counted = changed
                    .iter()
                    .any(|name| steering.contains(name) && !is_local(name, spans[name].0));
                loops.insert(
                    edge,
                    Loop {
                        changed,
                        is_counted,
                    },
                );
            }
        }
        let tracked = spans
            .into_iter()
            .map(|(name, span)| (name, span.1))
            .collect();
        Plan {
            tracked,
            deciding,
            is_one_step: function.is_one_step(),
            loops,
        }
    }
}

fn copies<'a>(effects: impl IntoIterator<Item = &'a Effect>) -> impl Iterator<Item = &'a Effect> {
    effects.into_iter().filter(|effect| effect.is_copy)
}

/// Adds the variables that those in `set` are computed from.
fn add_sources<'a>(function: &'a Function, set: &mut HashSet<&'a str>) {
    let mut waiting = Vec::from_iter(set.iter().copied());
    while let Some(variable) = waiting.pop() {
        let effects = function
            .writers(variable)
            .iter()
            .filter_map(|&node| function.nodes[node].effect());
        let sources = copies(effects).flat_map(|copy| variables(&copy.reads[0]));
        waiting.extend(sources.filter(|source| set.insert(source)));
    }
}
