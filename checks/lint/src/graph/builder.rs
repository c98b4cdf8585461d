//! Lays down a function's graph in the order of its text.

use std::collections::HashMap;

use super::{Arithmetic, Call, Condition, Effect, Function, Linkage, Node, Step, Test, Type};
use crate::finding::Site;
use crate::instruction::{Family, Role};

/// Values that differ from one thread or launch to the next.
const THREAD_VARIABLES: [&str; 4] = ["threadIdx", "blockIdx", "blockDim", "gridDim"];

/// What `break`, `continue` or `return` leaves.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Loop,
    Switch,
    /// A block of Rust that only its label can leave.
    Block,
    /// A function, or a closure that is laid down where it is written.
    Body,
}

struct Region {
    target: Target,
    label: Option<String>,
    /// Its first node.
    head: usize,
    breaks: Vec<usize>,
    continues: Vec<usize>,
    /// The conditions under which it is left early.
    exits: Vec<String>,
    /// The nodes that test whether a loop runs.
    tests: Vec<usize>,
}

/// A branch whose arms are being laid down.
pub struct Fork {
    from: usize,
    ends: Vec<usize>,
    arms: Vec<usize>,
}

pub struct Builder {
    pub(super) function: Function,
    /// The nodes from which control reaches whatever comes next.
    pub(super) open: Vec<usize>,
    regions: Vec<Region>,
    conditions: Vec<String>,
    pub(super) labels: HashMap<String, usize>,
    pub(super) jumps: Vec<(usize, String)>,
    /// The earliest node of anything that has been left by a jump, for each branch that is open.
    left: Vec<usize>,
    /// How many braces the asm statements so far have left open.
    pub asm_depth: usize,
}

impl Builder {
    pub fn new(mut function: Function) -> Self {
        function
            .run_time
            .extend(THREAD_VARIABLES.map(str::to_owned));
        for parameter in &function.parameters {
            // An array's length, which is all that a loop takes from it, is a constant.
            if function.linkage >= Linkage::Outlined && parameter.ty.name != Type::ARRAY {
                function.run_time.insert(parameter.name.clone());
            }
            if parameter.ty.may_be_class() {
                function
                    .objects
                    .insert(parameter.name.clone(), parameter.ty.clone());
            }
        }
        let mut builder = Self {
            function,
            open: Vec::new(),
            regions: Vec::new(),
            conditions: Vec::new(),
            labels: HashMap::new(),
            jumps: Vec::new(),
            left: Vec::new(),
            asm_depth: 0,
        };
        builder.begin(Target::Body, None);
        builder
    }

    pub fn function(&self) -> &Function {
        &self.function
    }

    pub fn push(&mut self, step: Step, site: Site) -> usize {
        let index = self.function.nodes.len();
        let previous = std::mem::replace(&mut self.open, vec![index]);
        self.function.nodes.push(Node {
            step,
            site,
            previous,
            next: Vec::new(),
        });
        index
    }

    pub fn mark(&mut self, step: Step) -> usize {
        self.push(step, Site::default())
    }

    pub fn assign(&mut self, destination: String, value: String) {
        let (writes, reads) = (vec![destination], vec![value]);
        self.mark(Step::Compute(Effect {
            writes,
            reads,
            is_copy: true,
            ..Effect::default()
        }));
    }

    /// `destination += operand`, or the like.
    pub fn update(&mut self, destination: String, operator: &str, operand: &str) {
        let value = format!("{destination} {operator} ( {operand} )");
        self.assign(destination, value);
    }

    /// A new variable, which may hold anything that `source` leads to.
    pub fn declare(&mut self, name: String, ty: Type, source: Option<String>) {
        self.function.locals.insert(name.clone());
        match ty.may_be_class() {
            true => self.function.objects.insert(name.clone(), ty),
            false => self.function.objects.remove(&name),
        };
        let (writes, reads) = (vec![name], Vec::from_iter(source));
        self.mark(Step::Compute(Effect {
            writes,
            reads,
            ..Effect::default()
        }));
    }

    /// A subtraction in the host language.
    pub fn subtract(&mut self, minuend: String, subtrahend: String, site: Site) {
        let arithmetic = Some(Arithmetic {
            role: Role {
                family: Family::Subtract,
                reads_flag: false,
                sets_flag: false,
            },
            mnemonic: "-".to_owned(),
            is_volatile: false,
            is_hand_written: false,
        });
        let reads = vec![minuend, subtrahend];
        self.push(
            Step::Compute(Effect {
                reads,
                arithmetic,
                ..Effect::default()
            }),
            site,
        );
    }

    pub fn call(&mut self, call: Call, site: Site) {
        self.push(Step::Call(Box::new(call)), site);
    }

    pub fn label(&mut self, name: String, site: Site) {
        let node = self.push(Step::Nothing, site);
        self.labels.insert(name, node);
    }

    /// Goes to any of `labels`, or nowhere if there are none.
    pub fn jump(&mut self, labels: impl IntoIterator<Item = String>, site: Site) {
        let node = self.push(Step::Nothing, site);
        self.jumps
            .extend(labels.into_iter().map(|label| (node, label)));
        self.open.clear();
        self.note_leaving(0);
    }

    pub fn fork(&mut self) -> Fork {
        let from = self.mark(Step::Nothing);
        self.open.clear();
        self.conditions.push(String::new());
        self.left.push(usize::MAX);
        Fork {
            from,
            ends: Vec::new(),
            arms: Vec::new(),
        }
    }

    /// Ends the arm before, and starts one that runs when `condition` is `holds`.
    pub fn arm(&mut self, fork: &mut Fork, condition: &str, holds: bool) {
        fork.ends.append(&mut self.open);
        self.case(fork, condition, holds);
    }

    /// Starts an arm that the one before may fall into.
    pub fn case(&mut self, fork: &mut Fork, condition: &str, holds: bool) {
        let falling = std::mem::replace(&mut self.open, vec![fork.from]);
        self.conditions.pop();
        self.conditions.push(condition.to_owned());
        fork.arms.push(self.assume(condition, holds, Test::Branch));
        self.open.extend(falling);
    }

    fn assume(&mut self, text: &str, holds: bool, test: Test) -> usize {
        let (text, nodes) = (text.to_owned(), 0..0);
        self.mark(Step::Assume(Condition {
            text,
            holds,
            test,
            nodes,
            leaves: false,
        }))
    }

    /// Lays down `then` under a predicate register.
    pub fn guarded(&mut self, predicate: &str, holds: bool, then: impl FnOnce(&mut Self)) {
        self.function.run_time.insert(predicate.to_owned());
        let mut fork = self.fork();
        self.arm(&mut fork, predicate, !holds);
        self.arm(&mut fork, predicate, holds);
        then(self);
        self.join(fork);
    }

    pub fn join(&mut self, fork: Fork) {
        self.open.extend(fork.ends);
        self.conditions.pop();
        let left = self.left.pop().unwrap_or(usize::MAX);
        self.note_leaving(left);
        self.enclose(&fork.arms, fork.from, left < fork.from);
    }

    fn note_leaving(&mut self, head: usize) {
        self.left
            .last_mut()
            .into_iter()
            .for_each(|left| *left = head.min(*left));
    }

    /// Tells some tests that they govern all from `start` to here.
    fn enclose(&mut self, tests: &[usize], start: usize, leaves: bool) {
        let end = self.function.nodes.len();
        for &test in tests {
            if let Step::Assume(condition) = &mut self.function.nodes[test].step {
                (condition.nodes, condition.leaves) = (start..end, leaves);
            }
        }
    }

    pub fn begin(&mut self, target: Target, label: Option<String>) {
        let head = self.mark(Step::Nothing);
        let (breaks, continues, exits, tests) = Default::default();
        self.regions.push(Region {
            target,
            label,
            head,
            breaks,
            continues,
            exits,
            tests,
        });
    }

    pub fn end(&mut self) {
        let region = self.regions.pop().expect("a region was begun");
        self.open.extend(region.breaks);
    }

    /// A loop's test is laid down after its body, so that leaving it crosses no back edge.
    /// `test` must hold for the first pass too.
    pub fn begin_loop(&mut self, test: Option<&str>, label: Option<String>) {
        let mut tests = Vec::new();
        if let Some(test) = test {
            let from = self.open.clone();
            tests.push(self.assume(test, false, Test::Skip));
            self.open = from;
            tests.push(self.assume(test, true, Test::Loop));
        }
        self.mark(Step::EnterLoop);
        self.begin(Target::Loop, label);
        self.innermost().breaks.extend(tests.first());
        self.innermost().tests = tests;
    }

    /// Where `continue` goes.
    pub fn end_loop_body(&mut self) {
        let continues = std::mem::take(&mut self.innermost().continues);
        self.open.extend(continues);
    }

    /// `test` must hold for another pass, and the second text decides how many there are. Without
    /// them, only `break` ends it.
    pub fn end_loop(&mut self, test: Option<(&str, &str)>, may_be_unrolled: bool, site: Site) {
        self.end_loop_body();
        let (from, mut tests) = (
            self.open.clone(),
            std::mem::take(&mut self.innermost().tests),
        );
        tests.extend(test.map(|test| self.assume(test.0, true, Test::Loop)));
        let exits = self.innermost().exits.join(" ");
        let bound = test.map_or(exits, |test| test.1.to_owned());
        let back_edge = self.push(Step::BackEdge(may_be_unrolled.then_some(bound)), site);
        let head = self.innermost().head;
        self.function.nodes[head].previous.push(back_edge);
        self.open.clear();
        if let Some((test, _)) = test {
            self.open = from;
            tests.push(self.assume(test, false, Test::Loop));
        }
        self.enclose(&tests, head, false);
        self.end();
    }

    /// A closure that is handed to a function, which may run it any constant number of times.
    pub fn begin_callback(&mut self) {
        self.begin_loop(None, None);
        self.begin(Target::Body, None);
    }

    pub fn end_callback(&mut self, site: Site) {
        self.end();
        self.end_loop(Some(("", "")), true, site);
    }

    fn innermost(&mut self) -> &mut Region {
        self.regions.last_mut().expect("the body is a region")
    }

    /// Leaves the innermost of `targets`, or the region with that label.
    pub fn leave(&mut self, targets: &[Target], label: Option<&str>) {
        let (open, condition) = (
            std::mem::take(&mut self.open),
            self.conditions.last().cloned(),
        );
        if let Some(region) = self.region(targets, label) {
            region.breaks.extend(open);
            region.exits.extend(condition);
            let head = region.head;
            self.note_leaving(head);
        }
    }

    pub fn next_pass(&mut self, label: Option<&str>) {
        let open = std::mem::take(&mut self.open);
        if let Some(region) = self.region(&[Target::Loop], label) {
            region.continues.extend(open);
            let head = region.head;
            self.note_leaving(head);
        }
    }

    fn region(&mut self, targets: &[Target], label: Option<&str>) -> Option<&mut Region> {
        self.regions.iter_mut().rev().find(|region| match label {
            Some(_) => region.label.as_deref() == label,
            None => targets.contains(&region.target),
        })
    }
}
