//! Whatever the rules, the forms and the solver merge, each node must keep its value.

use carry_chain_sass::exact::Operation::{self, *};

use super::{Definition, Graph, Node, Range, Sweep, sweep};

const TRIALS: usize = 4 * sweep::LANES;
const CONSTANTS: [i128; 12] = [
    0,
    1,
    2,
    3,
    16,
    0xff,
    0xff00,
    1 << 31,
    0x7fff_ffff,
    0xffff_ffe0,
    0xffff_ffff,
    0x9e37_79b9,
];

/// A node, and the values that it should have, found without the graph.
#[derive(Clone)]
struct Value {
    node: Node,
    truth: Vec<i128>,
}

struct Builder {
    sweep: Sweep,
    random: fastrand::Rng,
    /// The values of the unknowns, and then of every other node by its definition.
    actual: Vec<Vec<i128>>,
    words: Vec<Value>,
    bits: Vec<Value>,
}

impl Builder {
    fn graph(&mut self) -> &mut Graph {
        &mut self.sweep.graph
    }

    fn check(&mut self, value: Value) -> Value {
        for entry in &self.sweep.graph.entries[self.actual.len()..] {
            let at = |trial: usize| match entry.definition {
                Definition::Constant(constant) => constant,
                Definition::Unknown => value.truth[trial],
                Definition::Operation(operation) => operation
                    .map(|node| self.actual[node.index()][trial])
                    .value(),
            };
            self.actual.push((0..TRIALS).map(at).collect());
        }
        let range = self.sweep.graph.range(value.node);
        let zeros = self.sweep.graph.zeros(value.node);
        assert_eq!(self.actual[value.node.index()], value.truth);
        assert!(
            value
                .truth
                .iter()
                .all(|&truth| range.contains(truth) && truth.trailing_zeros() >= zeros)
        );
        value
    }

    fn unknown(&mut self, range: Range) -> Value {
        let node = self.graph().unknown(range, 0);
        let truth = (0..4)
            .flat_map(|_| sweep::draw(&mut self.random, range, 0))
            .collect();
        self.check(Value { node, truth })
    }

    fn constant(&mut self, constant: i128) -> Value {
        let node = self.graph().constant(constant);
        self.check(Value {
            node,
            truth: vec![constant; TRIALS],
        })
    }

    fn apply(&mut self, operation: Operation<&Value>) -> Value {
        let node = match operation.map(|value| value.node) {
            Select(test, a, b) => self.graph().choose(test, a, b),
            other => self.graph().apply(other),
        };
        let truth = (0..TRIALS)
            .map(|trial| operation.map(|value| value.truth[trial]).value())
            .collect();
        self.check(Value { node, truth })
    }

    /// Mostly a recent one, so that values meet their own parts again.
    fn word(&mut self) -> Value {
        let count = self.words.len();
        match self.random.usize(..8) {
            0 | 1 => {
                let constant = self.random.choice(CONSTANTS).unwrap();
                self.constant(constant)
            }
            2 => self.bit(),
            3 => self.words[self.random.usize(..count)].clone(),
            _ => self.words[self.random.usize(count - 3..count)].clone(),
        }
    }

    fn bit(&mut self) -> Value {
        let count = self.bits.len();
        self.bits[self.random.usize(count.saturating_sub(3)..count)].clone()
    }

    /// Adds what an instruction might write.
    fn step(&mut self) {
        let [a, b, c] = [(); 3].map(|()| self.word());
        let bit = self.bit();
        let count = self.random.choice([1, 3, 8, 16, 31, 32]).unwrap();
        let count = match self.random.usize(..6) {
            0 => self.apply(Low(&c, 5)),
            _ => self.constant(count),
        };
        let any_table = self.random.u8(..);
        let table = self
            .random
            .choice([0xc0, 0xfc, 0x3c, 0x0f, any_table])
            .unwrap();
        let total = match self.random.usize(..13) {
            0 => self.apply(Add(&a, &b)),
            1 => self.apply(Subtract(&a, &b)),
            2 => {
                let first = self.apply(Add(&a, &b));
                self.apply(Add(&first, &c))
            }
            3 => self.apply(Multiply(&a, &b)),
            4 => self.apply(ShiftLeft(&a, &count)),
            5 => {
                let signed = self.apply(Subtract(&a, &b));
                self.apply(ShiftRight(&signed, &count))
            }
            6 | 7 => self.apply(Table(table, [&a, &b, &c])),
            8 | 9 => self.apply(Select(&bit, &a, &b)),
            10 => self.apply(Less(&a, &b)),
            11 => self.apply(Equal(&a, &b)),
            _ => self.apply(Low(&a, 1)),
        };
        let word_bits = self.constant(32);
        let above = self.apply(ShiftRight(&total, &word_bits));
        let zero = self.constant(0);
        let results = [
            self.apply(Low(&total, 32)),
            self.apply(Low(&above, 32)),
            self.apply(Equal(&above, &zero)),
        ];
        for result in results {
            let maker = self.random.bool().then_some(0);
            let node = self.sweep.hold(result.node, maker, true);
            let held = self.check(Value { node, ..result });
            match self.graph().range(node) {
                Range { least, most } if least == most => {}
                Range::BIT => self.bits.push(held),
                _ => self.words.push(held),
            }
        }
    }
}

#[test]
fn no_node_changes_its_value() {
    let mut merged = 0;
    for seed in 0..300 {
        let mut builder = Builder {
            sweep: Sweep::new(1 + seed as usize % 2),
            random: fastrand::Rng::with_seed(seed),
            actual: Vec::new(),
            words: Vec::new(),
            bits: Vec::new(),
        };
        builder.graph().is_small = seed % 3 == 0;
        builder.words = [32, 32, 8]
            .map(|bits| builder.unknown(Range::bits(bits)))
            .into();
        builder.bits = vec![builder.unknown(Range::BIT)];
        (0..30).for_each(|_| builder.step());

        let graph = &builder.sweep.graph;
        for (index, values) in builder.actual.iter().enumerate() {
            let representative = graph.representative(Node(index as u32));
            merged += usize::from(representative.index() != index);
            assert_eq!(
                *values,
                builder.actual[representative.index()],
                "seed {seed}"
            );
        }
    }
    assert!(merged > 300, "{merged}");
}
