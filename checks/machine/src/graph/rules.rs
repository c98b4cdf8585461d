//! Rewrites that give one shape to the ways in which compilers spell the same thing.

use carry_chain_sass::exact::Operation::{self, *};
use carry_chain_sass::exact::tables;

use super::{Cases, Graph, Node, Range};

impl Graph {
    /// A node for `operation` by way of others, unless it is in its standard shape.
    pub(super) fn rewrite(&mut self, operation: Operation<Node>) -> Option<Node> {
        if let Some(node) = self.by_cases(operation) {
            return Some(node);
        }
        match operation {
            Low(a, bits) if self.range(a).is_within(Range::bits(bits)) => Some(a),
            Low(a, 1) => match self.operation(a) {
                Some(ShiftRight(word, count)) => {
                    self.packed_bit(word, self.as_constant(count)? as u32)
                }
                _ => self.packed_bit(a, 0),
            },
            Multiply(a, b) => self.product(a, b),
            ShiftLeft(a, count) => {
                let count = self.as_constant(count)?;
                let power = self.constant(if count < 64 { 1 << count } else { 0 });
                let product = self.apply(Multiply(a, power));
                Some(self.apply(Low(product, 64)))
            }
            Table(table, inputs) => Some(self.table(table, inputs)),
            Select(test, a, b) => Some(self.select(test, a, b)),
            Equal(a, b) => self.equality(a, b),
            _ => None,
        }
    }

    /// An operation on constants and on values that each depend on one bit, if it has two outcomes.
    fn by_cases(&mut self, operation: Operation<Node>) -> Option<Node> {
        let mut switches = Vec::new();
        for operand in operation
            .operands()
            .filter(|&operand| self.as_constant(operand).is_none())
        {
            switches.push(self.cases(operand)?.switch);
        }
        switches.sort();
        switches.dedup();
        if switches.len() > 1 && matches!(operation, Add(..) | Subtract(..)) {
            return None;
        }

        let outcome = |row: usize| {
            let value = |operand| match self.cases(operand) {
                Some(Cases { switch, values }) if self.as_constant(operand).is_none() => {
                    let position = switches.partition_point(|&other| other < switch);
                    values[row >> (2 - position) & 1]
                }
                _ => self.form(operand).constant,
            };
            operation.map(value).value()
        };
        let outcomes: [i128; 8] = std::array::from_fn(outcome);
        let first = outcomes[0];
        let second = outcomes
            .into_iter()
            .find(|&other| other != first)
            .unwrap_or(first);
        if outcomes
            .iter()
            .any(|&other| other != first && other != second)
        {
            return None;
        }
        let table = (0..8)
            .filter(|&row| outcomes[row] != first)
            .map(|row| 1 << row)
            .sum();
        let zero = self.constant(0);
        switches.resize(3, zero);
        let bit = self.plain_table(table, [switches[0], switches[1], switches[2]]);
        Some(self.two_valued(bit, [first, second]))
    }

    /// The value that is `values[bit]`.
    pub(super) fn two_valued(&mut self, bit: Node, values: [i128; 2]) -> Node {
        let [when_clear, when_set] = values.map(|value| self.constant(value));
        if let Some(bit) = self.as_constant(bit) {
            return if bit == 0 { when_clear } else { when_set };
        }
        let node = self.create(Select(bit, when_set, when_clear));
        if let (None, Some(own)) = (self.cases(node), self.cases(bit))
            && self.as_constant(node).is_none()
        {
            let values = own.values.map(|bit| values[bit as usize]);
            self.entries[node.index()].cases = Some(Cases { values, ..own });
        }
        node
    }

    /// `operation` on each of the values of `cases`, and a select between the outcomes.
    pub(super) fn split(
        &mut self,
        cases: Cases,
        operation: impl Fn(Node) -> Operation<Node>,
    ) -> Node {
        let [when_clear, when_set] = cases.values.map(|value| {
            let value = self.constant(value);
            self.apply(operation(value))
        });
        self.apply(Select(cases.switch, when_set, when_clear))
    }

    fn product(&mut self, a: Node, b: Node) -> Option<Node> {
        let order = |node| (self.as_constant(node).is_some(), node);
        if order(a) > order(b) {
            return Some(self.apply(Multiply(b, a)));
        }
        let Some(factor) = self.as_constant(b) else {
            return self
                .gated_product(a, b)
                .or_else(|| self.gated_product(b, a));
        };
        if self.multiplies_out(self.form(a), self.form(b)) {
            return None;
        }

        // What is left as an atom is a product with an odd factor below 2^31.
        let mut times = |node, factor| {
            let factor = self.constant(factor);
            self.apply(Multiply(node, factor))
        };
        if (1 << 31..1 << 32).contains(&factor) {
            let whole = times(a, 1 << 32);
            let excess = times(a, (1 << 32) - factor);
            return Some(self.apply(Subtract(whole, excess)));
        }
        let scale = factor.signum() << factor.trailing_zeros();
        (scale != 1).then(|| {
            let odd = times(a, factor / scale);
            times(odd, scale)
        })
    }

    /// A product with a factor that is 0 unless a bit says otherwise, as a select.
    fn gated_product(&mut self, gate: Node, other: Node) -> Option<Node> {
        let (test, sides) = match (self.cases(gate), self.operation(gate)) {
            (
                Some(Cases {
                    switch,
                    values: [clear, set],
                }),
                _,
            ) => (switch, [set, clear].map(|value| self.constant(value))),
            (_, Some(Select(test, a, b))) => (test, [a, b]),
            _ => return None,
        };
        sides
            .iter()
            .any(|&side| self.as_constant(side) == Some(0))
            .then(|| {
                let [a, b] = sides.map(|side| self.apply(Multiply(other, side)));
                self.apply(Select(test, a, b))
            })
    }

    fn equality(&mut self, a: Node, b: Node) -> Option<Node> {
        if a > b {
            return Some(self.apply(Equal(b, a)));
        }
        let tested = match [a, b].map(|side| self.as_constant(side)) {
            [Some(0), _] => b,
            [_, Some(0)] => a,
            _ => return (a == b).then(|| self.constant(1)),
        };
        if let Some(Table(tables::XOR, [x, y, _])) = self.operation(tested) {
            return Some(self.apply(Equal(x, y)));
        }
        // The two carries of a sum of three words then add up to the number that they come from.
        if self.range(tested) == Range::new(0, 2) {
            let one = self.constant(1);
            let half = self.apply(ShiftRight(tested, one));
            let is_positive = self.apply(Subtract(tested, half));
            self.narrow(is_positive, Range::BIT);
            return Some(self.apply(Subtract(one, is_positive)));
        }
        None
    }

    /// What `node` is where `truth` has the value `holds`, if its own definition shows that.
    pub fn assuming(&mut self, node: Node, truth: Node, holds: bool) -> Node {
        let Some(Cases { switch, values }) = self.cases(truth) else {
            return node;
        };
        let is_set = (values[1] == 1) == holds;
        match (self.cases(node), self.operation(node)) {
            (Some(own), _) if own.switch == switch => {
                self.constant(own.values[usize::from(is_set)])
            }
            (_, Some(Select(test, a, b))) if test == switch => {
                self.representative(if is_set { a } else { b })
            }
            (Some(own), _) => match self.operation(own.switch) {
                Some(table @ Table(_, inputs)) if inputs.contains(&switch) => {
                    let value = self.constant(is_set.into());
                    let bit =
                        self.apply(table.map(|input| if input == switch { value } else { input }));
                    self.two_valued(bit, own.values)
                }
                _ => node,
            },
            _ => node,
        }
    }

    fn select(&mut self, test: Node, a: Node, b: Node) -> Node {
        if let Some(test) = self.as_constant(test) {
            return if test == 0 { b } else { a };
        }
        let sides = [self.assuming(a, test, true), self.assuming(b, test, false)];
        match self.cases(test) {
            _ if a == b => a,
            _ if sides != [a, b] => self.apply(Select(test, sides[0], sides[1])),
            Some(Cases { switch, values }) if self.representative(switch) != test => match values {
                [0, _] => self.apply(Select(switch, a, b)),
                _ => self.apply(Select(switch, b, a)),
            },
            _ => self.create(Select(test, a, b)),
        }
    }
}
