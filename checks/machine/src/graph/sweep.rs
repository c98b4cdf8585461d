//! Finds the earlier node that a new one may be, by their values on samples, and has that proved.

use std::hash::BuildHasher;

use carry_chain_sass::exact::Operation;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::window::{self, Effort};
use super::{Definition, Graph, Node, Range};

pub const LANES: usize = 48;
pub type Samples = [i128; LANES];

/// Of the nodes with the right samples, how many are tried.
const MOST_CANDIDATES: usize = 4;

/// Values for an unknown. Each lane has one style for all unknowns, so that in some lanes long
/// numbers are equal, or carry from end to end.
pub fn draw(random: &mut fastrand::Rng, range: Range, zeros: u32) -> Samples {
    let Range { least, most } = range;
    let middle = least + (most - least) / 2;
    let edges = [least, most, least + 1, most - 1, middle, middle + 1, 0, -1];
    std::array::from_fn(|lane| {
        let value = match (lane, lane % 8, random.usize(..12)) {
            (0, ..) => least,
            (1, ..) => most,
            (_, 0, choice) => edges[usize::from(choice == 0) * 2],
            (_, 1, choice) => edges[1 + usize::from(choice == 0) * 2],
            (_, 2, choice) => edges[choice % 2],
            (_, 3..=5, choice @ 0..8) => edges[choice],
            (_, 3..=5, 8 | 9) => random.i128(0..70),
            _ => random.i128(least..=most),
        };
        value.clamp(least, most) >> zeros << zeros
    })
}

/// The samples of `operation`.
pub fn evaluate(operation: Operation<&Samples>) -> Samples {
    std::array::from_fn(|lane| operation.map(|samples| samples[lane]).value())
}

/// The graph, and what is needed to find equal nodes in it.
pub struct Sweep {
    pub graph: Graph,
    /// Those of the first nodes. The rest are found when they are needed.
    samples: Vec<Samples>,
    random: fastrand::Rng,
    /// The words and bits that later ones may turn out to be, by a hash of their samples.
    candidates: FxHashMap<u64, Vec<Node>>,
    /// The nodes that have been looked for.
    sought: FxHashSet<Node>,
    /// For each of the first nodes, the instruction of the machine code that made it, unless the PTX did.
    makers: Vec<Option<u32>>,
    /// How many windows are tried for a value that is only on the way to a result.
    windows: usize,
}

impl Sweep {
    pub fn new(windows: usize) -> Self {
        Self {
            graph: Graph::default(),
            samples: Vec::new(),
            random: fastrand::Rng::with_seed(0),
            candidates: FxHashMap::default(),
            sought: FxHashSet::default(),
            makers: Vec::new(),
            windows,
        }
    }

    fn samples(&mut self, node: Node) -> &Samples {
        for entry in &self.graph.entries[self.samples.len().min(node.index() + 1)..=node.index()] {
            self.samples.push(match entry.definition {
                Definition::Constant(value) => [value; LANES],
                Definition::Unknown => draw(&mut self.random, entry.range, 0),
                Definition::Operation(operation) => {
                    evaluate(operation.map(|operand| &self.samples[operand.index()]))
                }
            });
        }
        &self.samples[node.index()]
    }

    /// Notes who has made the nodes since the last call: an instruction of the machine code, or the PTX.
    fn attribute(&mut self, maker: Option<u32>) {
        for node in (self.makers.len()..self.graph.len()).map(|index| Node(index as u32)) {
            self.makers.push(maker);
            if maker.is_none() && self.windows > 0 && self.graph.range(node).is_within(Range::WORD)
            {
                self.offer(node);
            }
        }
    }

    fn offer(&mut self, node: Node) {
        let is_derived = self
            .graph
            .entry(node)
            .cases
            .is_some_and(|cases| cases.switch != node);
        if !is_derived && self.graph.as_constant(node).is_none() {
            let hash = self.hash(node);
            self.candidates.entry(hash).or_default().push(node);
        }
    }

    fn is_machines(&self, node: Node) -> bool {
        self.makers.get(node.index()).is_none_or(Option::is_some)
    }

    /// The node that stands for one that a register is given, by `maker` or else by the PTX. The
    /// PTX's own values are looked for only if `looks`.
    pub fn hold(&mut self, node: Node, maker: Option<u32>, looks: bool) -> Node {
        self.attribute(maker);
        let node = self.graph.representative(node);
        let is_new = self.is_machines(node) || looks && maker.is_none();
        if self.windows == 0 || !is_new || self.graph.as_constant(node).is_some() {
            return node;
        }
        match self.graph.entry(node).cases {
            // Masks and truths of one bit are all found once the bit is.
            Some(cases) if cases.switch != node => {
                let switch = self.hold(cases.switch, maker, looks);
                let [when_clear, when_set] = cases.values.map(|value| self.graph.constant(value));
                let same = self
                    .graph
                    .apply(Operation::Select(switch, when_set, when_clear));
                self.graph.merge(same, node);
            }
            _ if self.sought.insert(node) => match self.find(node) {
                Some(earlier) => self.graph.merge(earlier, node),
                None if self.is_machines(node) => self.offer(node),
                None => {}
            },
            _ => {}
        }
        self.graph.representative(node)
    }

    /// A bit and its opposite have the same hash.
    fn hash(&mut self, node: Node) -> u64 {
        let mut samples = *self.samples(node);
        if samples.iter().all(|&sample| Range::BIT.contains(sample)) {
            let first = samples[0];
            samples.iter_mut().for_each(|sample| *sample ^= first);
        }
        FxBuildHasher.hash_one(samples)
    }

    /// The latest of the nodes that `node` is made of that is the PTX's own.
    fn anchor(&self, node: Node) -> Node {
        let mut waiting = std::collections::BTreeSet::from_iter(self.graph.operands(node));
        for _ in 0..64 {
            match waiting.pop_last() {
                Some(next) if !self.is_machines(next) && self.graph.as_constant(next).is_none() => {
                    return next;
                }
                Some(next) => waiting.extend(self.graph.operands(next)),
                None => break,
            }
        }
        node
    }

    fn find(&mut self, node: Node) -> Option<Node> {
        let hash = self.hash(node);
        let samples = *self.samples(node);
        let mut candidates = self.candidates.get(&hash).cloned().unwrap_or_default();
        candidates.retain(|&other| other < node && self.graph.representative(other) == other);
        if candidates.len() > 1 {
            let anchor = self.anchor(node);
            candidates.sort_by_key(|other| (self.is_machines(*other), other.0.abs_diff(anchor.0)));
            candidates.truncate(MOST_CANDIDATES);
        }
        if samples.iter().all(|&sample| sample == samples[0]) {
            candidates.insert(0, self.graph.constant(samples[0]));
        }
        for mut candidate in candidates {
            if self.samples(candidate)[0] != samples[0] {
                let one = self.graph.constant(1);
                candidate = self.graph.apply(Operation::Subtract(one, candidate));
            }
            // Most of the PTX's values that agree on samples differ by a rare carry.
            let windows = if self.is_machines(node) {
                self.windows
            } else {
                2
            };
            let effort = Effort {
                windows,
                conflicts: 500 << windows,
                is_required: false,
            };
            if candidate != node && window::are_equal(&self.graph, [candidate, node], effort) {
                return Some(candidate);
            }
        }
        None
    }

    /// Whether two nodes that must be equal can be shown to be.
    pub fn prove_equal(&mut self, a: Node, b: Node) -> bool {
        let [a, b] = [a, b].map(|node| self.graph.representative(node));
        if a == b {
            return true;
        }
        let samples = *self.samples(a);
        let effort = Effort {
            windows: self.windows + 2,
            conflicts: 2000 << self.windows,
            is_required: true,
        };
        let is_proved =
            samples == *self.samples(b) && window::are_equal(&self.graph, [a, b], effort);
        if is_proved {
            self.graph.merge(a, b);
        }
        is_proved
    }

    /// The instructions of the machine code that lead to `node` with values that the PTX has nowhere.
    pub fn strays(&self, node: Node) -> Vec<u32> {
        let mut seen = FxHashSet::default();
        let mut waiting = vec![node];
        let mut makers = Vec::new();
        while let Some(next) = waiting.pop() {
            let next = self.graph.representative(next);
            if self.is_machines(next) && seen.insert(next) {
                // The opposite of one of the PTX's truths is nothing new.
                let is_new = self.graph.as_constant(next).is_none()
                    && self
                        .graph
                        .cases(next)
                        .is_none_or(|cases| self.is_machines(cases.switch));
                let maker = self.makers.get(next.index()).copied().flatten();
                makers.extend(maker.filter(|_| is_new).map(|maker| (next, maker)));
                waiting.extend(self.graph.operands(next));
            }
        }
        makers.sort();
        makers.into_iter().map(|(_, maker)| maker).collect()
    }
}
