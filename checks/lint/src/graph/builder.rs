//! Lays down a function's graph in the order of its text.

use std::collections::HashMap;

use super::{Arithmetic, Call, CallKind, Condition, Effect, Function, Linkage, Node, Step};
use crate::expression;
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
}

/// A branch whose arms are being laid down.
pub struct Fork {
    from: usize,
    ends: Vec<usize>,
    arms: Vec<usize>,
}

pub struct Builder {
    function: Function,
    /// The nodes from which control reaches whatever comes next.
    open: Vec<usize>,
    regions: Vec<Region>,
    conditions: Vec<String>,
    labels: HashMap<String, usize>,
    jumps: Vec<(usize, String)>,
    /// How many braces the asm statements so far have left open.
    pub asm_depth: usize,
}

impl Builder {
    pub fn new(mut function: Function, parameters: Vec<String>) -> Self {
        function
            .run_time
            .extend(THREAD_VARIABLES.map(str::to_owned));
        if function.linkage >= Linkage::Outlined {
            function.run_time.extend(parameters);
        }
        let mut builder = Self {
            function,
            open: Vec::new(),
            regions: Vec::new(),
            conditions: Vec::new(),
            labels: HashMap::new(),
            jumps: Vec::new(),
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

    /// A change to `destination` that depends on `reads`.
    pub fn update(&mut self, destination: String, mut reads: Vec<String>) {
        reads.push(destination.clone());
        self.mark(Step::Compute(Effect {
            writes: vec![destination],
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

    pub fn call(&mut self, name: &str, kind: CallKind, site: Site) {
        self.push(
            Step::Call(Call {
                name: name.to_owned(),
                kind,
            }),
            site,
        );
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
    }

    pub fn fork(&mut self) -> Fork {
        let from = self.mark(Step::Nothing);
        self.open.clear();
        self.conditions.push(String::new());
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
        let (text, is_negated) = expression::condition(condition);
        self.conditions.pop();
        self.conditions.push(text.clone());
        let is_in_loop = self
            .regions
            .iter()
            .any(|region| region.target == Target::Loop);
        let holds = holds != is_negated;
        fork.arms.push(self.mark(Step::Assume(Condition {
            text,
            holds,
            is_in_loop,
            is_predicate: false,
        })));
        self.open.extend(falling);
    }

    /// Lays down `then` under a predicate register.
    pub fn guarded(&mut self, predicate: &str, holds: bool, then: impl FnOnce(&mut Self)) {
        let assume = |holds| {
            Step::Assume(Condition {
                text: predicate.to_owned(),
                holds,
                is_in_loop: false,
                is_predicate: true,
            })
        };
        let from = self.open.clone();
        let skipped = self.mark(assume(!holds));
        self.open = from;
        self.mark(assume(holds));
        then(self);
        self.open.push(skipped);
    }

    pub fn join(&mut self, fork: Fork) {
        self.open.extend(fork.ends);
        self.conditions.pop();
        // A branch that has nothing to do with the flag must not cast doubt on the paths through it.
        let matters = |node: &Node| {
            node.touches_flag() || matches!(node.step, Step::Call(_) | Step::BackEdge(_))
        };
        if !self.function.nodes[fork.from..].iter().any(matters) {
            for arm in fork.arms {
                self.function.nodes[arm].step = Step::Nothing;
            }
        }
    }

    pub fn begin(&mut self, target: Target, label: Option<String>) {
        let head = self.mark(Step::Nothing);
        let (breaks, continues, exits) = Default::default();
        self.regions.push(Region {
            target,
            label,
            head,
            breaks,
            continues,
            exits,
        });
    }

    pub fn end(&mut self) {
        let region = self.regions.pop().expect("a region was begun");
        self.open.extend(region.breaks);
    }

    /// A loop's test is laid down after its body, so that leaving it crosses no back edge.
    pub fn begin_loop(&mut self, may_be_skipped: bool, label: Option<String>) {
        let from = self.open.clone();
        let skipped = may_be_skipped.then(|| self.mark(Step::SkipLoop));
        self.open = from;
        self.mark(Step::EnterLoop);
        self.begin(Target::Loop, label);
        self.innermost().breaks.extend(skipped);
    }

    /// Where `continue` goes.
    pub fn end_loop_body(&mut self) {
        let continues = std::mem::take(&mut self.innermost().continues);
        self.open.extend(continues);
    }

    /// `bound` decides how often it runs. Without one, only `break` ends it.
    pub fn end_loop(&mut self, bound: Option<String>, may_be_unrolled: bool, site: Site) {
        self.end_loop_body();
        let leaving = if bound.is_some() {
            self.open.clone()
        } else {
            Vec::new()
        };
        let bound = bound.unwrap_or_else(|| self.innermost().exits.join(" "));
        let back_edge = self.push(Step::BackEdge(may_be_unrolled.then_some(bound)), site);
        let head = self.innermost().head;
        self.function.nodes[head].previous.push(back_edge);
        self.open = leaving;
        self.end();
    }

    /// A closure that is handed to a function, which may run it any constant number of times.
    pub fn begin_callback(&mut self) {
        self.begin_loop(false, None);
        self.begin(Target::Body, None);
    }

    pub fn end_callback(&mut self, site: Site) {
        self.end();
        self.end_loop(Some(String::new()), true, site);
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
        }
    }

    pub fn next_pass(&mut self, label: Option<&str>) {
        let open = std::mem::take(&mut self.open);
        if let Some(region) = self.region(&[Target::Loop], label) {
            region.continues.extend(open);
        }
    }

    fn region(&mut self, targets: &[Target], label: Option<&str>) -> Option<&mut Region> {
        self.regions.iter_mut().rev().find(|region| match label {
            Some(_) => region.label.as_deref() == label,
            None => targets.contains(&region.target),
        })
    }

    pub fn finish(mut self) -> Function {
        self.end();
        for (node, label) in std::mem::take(&mut self.jumps) {
            if let Some(&target) = self.labels.get(&label) {
                self.function.nodes[target].previous.push(node);
            }
        }
        let leaving = std::mem::take(&mut self.open);
        self.link();
        for (from, to) in self.unmarked_back_edges() {
            let nodes = &mut self.function.nodes;
            nodes[to].previous.retain(|&node| node != from);
            let site = nodes[if nodes[from].site.frames.is_empty() {
                to
            } else {
                from
            }]
            .site
            .clone();
            self.open = vec![from];
            let back_edge = self.push(Step::BackEdge(None), site);
            self.function.nodes[to].previous.push(back_edge);
        }
        self.open = leaving;
        self.mark(Step::Nothing);
        self.link();
        self.trace_variables();
        self.function
    }

    /// Makes `next` agree with `previous`.
    fn link(&mut self) {
        let nodes = &mut self.function.nodes;
        nodes.iter_mut().for_each(|node| node.next.clear());
        for to in 0..nodes.len() {
            for index in 0..nodes[to].previous.len() {
                let from = nodes[to].previous[index];
                nodes[from].next.push(to);
            }
        }
    }

    /// The edges that close a loop of jumps. Compilers also jump backwards where there is no loop.
    fn unmarked_back_edges(&self) -> Vec<(usize, usize)> {
        let nodes = &self.function.nodes;
        let (mut is_seen, mut is_on_path) = (vec![false; nodes.len()], vec![false; nodes.len()]);
        let (mut path, mut edges) = (vec![(0, nodes[0].next.iter())], Vec::new());
        while let Some((from, successors)) = path.last_mut() {
            let from = *from;
            (is_seen[from], is_on_path[from]) = (true, true);
            match successors.next() {
                Some(&to) if !is_seen[to] => path.push((to, nodes[to].next.iter())),
                Some(&to) if is_on_path[to] && !matches!(nodes[from].step, Step::BackEdge(_)) => {
                    edges.push((from, to))
                }
                Some(_) => {}
                None => {
                    is_on_path[from] = false;
                    path.pop();
                }
            }
        }
        edges
    }

    /// Finds who writes each variable, and spreads `run_time` along assignments.
    fn trace_variables(&mut self) {
        let Function {
            nodes,
            run_time,
            writers,
            ..
        } = &mut self.function;
        let mut feeds: HashMap<&str, Vec<&str>> = HashMap::new();
        for (index, effect) in nodes
            .iter()
            .enumerate()
            .filter_map(|(index, node)| Some((index, node.effect()?)))
        {
            for written in &effect.writes {
                writers.entry(written.clone()).or_default().push(index);
                for read in effect
                    .reads
                    .iter()
                    .flat_map(|read| expression::variables(read))
                {
                    feeds
                        .entry(read)
                        .or_default()
                        .extend(expression::variables(written).next());
                }
            }
        }
        let mut waiting: Vec<String> = run_time.iter().cloned().collect();
        while let Some(variable) = waiting.pop() {
            let fed = feeds
                .remove(variable.as_str())
                .unwrap_or_default()
                .into_iter()
                .map(str::to_owned);
            waiting.extend(fed.filter(|fed| run_time.insert(fed.clone())));
        }
    }
}
