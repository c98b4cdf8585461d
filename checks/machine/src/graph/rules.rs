//! Rewrites that give one shape to the ways in which compilers spell the same thing.

use carry_chain_sass::exact::Operation::{self, *};
use carry_chain_sass::exact::tables::{self, INPUTS};

use super::{Cases, Graph, Node, Range};

const ONES: i128 = Range::WORD.most;
/// A constant mask with more edges between its runs of bits is left as a table.
const MOST_EDGES: u32 = 6;

/// `table`, with one input replaced by the function that has the table `by`.
fn replace(table: u8, input: usize, by: u8) -> u8 {
    let mut inputs = INPUTS;
    inputs[input] = by;
    tables::compose(table, inputs)
}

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
    fn split(&mut self, cases: Cases, operation: impl Fn(Node) -> Operation<Node>) -> Node {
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

    fn table(&mut self, mut table: u8, mut inputs: [Node; 3]) -> Node {
        for position in 0..3 {
            let input = inputs[position];
            // A mask selects.
            if let Some(
                cases @ Cases {
                    values: [0, ONES] | [ONES, 0],
                    ..
                },
            ) = self.cases(input)
            {
                return self.split(cases, |mask| {
                    Table(
                        table,
                        inputs.map(|other| if other == input { mask } else { other }),
                    )
                });
            }
            // So does a word under a mask.
            if let Some(Select(test, a, b)) = self.operation(input)
                && [a, b].iter().any(|&side| self.as_constant(side) == Some(0))
                && let Some(sides) = self.masked_sides(table, inputs, position, [a, b])
            {
                return self.apply(Select(test, sides[0], sides[1]));
            }
            match self.as_constant(input) {
                Some(0) => table = replace(table, position, 0),
                Some(ONES) => table = replace(table, position, 0xff),
                Some(_) => {}
                None => {
                    if let Some(plain) = self
                        .find_complement(input, ONES)
                        .filter(|&plain| plain < input)
                    {
                        inputs[position] = plain;
                        table = replace(table, position, !INPUTS[position]);
                    }
                }
            }
        }
        let (table, inputs) = self.tidy(table, inputs);
        if let Some((table, inputs)) = self.flatten(table, inputs) {
            return self.apply(Table(table, inputs));
        }

        let variables = Vec::from_iter(
            inputs
                .into_iter()
                .filter(|&input| self.as_constant(input).is_none()),
        );
        let simpler = match variables[..] {
            [word] => self.masked(table, inputs, word),
            _ => None,
        };
        if let Some(node) = simpler {
            return node;
        }
        if table & 1 == 1 {
            let ones = self.constant(ONES);
            let opposite = self.apply(Table(!table, inputs));
            return self.apply(Subtract(ones, opposite));
        }
        let [a, b, _] = inputs;
        if matches!(table, tables::OR | tables::XOR)
            && self.possible_ones(a) & self.possible_ones(b) == 0
        {
            return self.apply(Add(a, b));
        }
        self.plain_table(table, inputs)
    }

    /// The table's outcome for each side of the select that is one of its inputs, if the select
    /// does nothing but pick between two of the table's words, as `a ^ ((a ^ b) & mask)` does.
    fn masked_sides(
        &mut self,
        table: u8,
        inputs: [Node; 3],
        position: usize,
        sides: [Node; 2],
    ) -> Option<[Node; 2]> {
        let shares_input = |side: Node| {
            let Some(inner @ Table(..)) = self.operation(side) else {
                return false;
            };
            inner
                .operands()
                .any(|input| self.as_constant(input).is_none() && inputs.contains(&input))
        };
        sides.into_iter().any(shares_input).then(|| {
            sides.map(|side| {
                let mut inputs = inputs;
                inputs[position] = side;
                self.apply(Table(table, inputs))
            })
        })
    }

    /// One table in place of a table of a table, if they have at most three words between them.
    fn flatten(&self, table: u8, inputs: [Node; 3]) -> Option<(u8, [Node; 3])> {
        let is_zero = |node: Node| self.as_constant(node) == Some(0);
        (0..3).rev().find_map(|position| {
            let Some(Table(inner, parts)) = self.operation(inputs[position]) else {
                return None;
            };
            let others = inputs
                .into_iter()
                .filter(|&input| input != inputs[position]);
            let mut words = Vec::from_iter(others.chain(parts).filter(|&word| !is_zero(word)));
            words.sort();
            words.dedup();
            if words.len() > 3 || words.iter().any(|&word| self.as_constant(word).is_some()) {
                return None;
            }
            let table_of = |word: Node| words.binary_search(&word).map_or(0, |index| INPUTS[index]);
            let mut tables = inputs.map(table_of);
            tables[position] = tables::compose(inner, parts.map(table_of));
            let words = [0, 1, 2].map(|index| words[index.min(words.len() - 1)]);
            Some((tables::compose(table, tables), words))
        })
    }

    /// The same function, with the inputs that it depends on first and in order, and then zeros.
    fn tidy(&mut self, mut table: u8, inputs: [Node; 3]) -> (u8, [Node; 3]) {
        for (later, earlier) in [(2, 0), (2, 1), (1, 0)] {
            if inputs[later] == inputs[earlier] {
                table = replace(table, later, INPUTS[earlier]);
            }
        }
        let matters = |&position: &usize| replace(table, position, 0) != table;
        let mut used = Vec::from_iter((0..3).filter(matters).map(|position| inputs[position]));
        used.sort();
        let moved = inputs.map(|input| {
            used.binary_search(&input)
                .map_or(0, |position| INPUTS[position])
        });
        used.resize(3, self.constant(0));
        (tables::compose(table, moved), [used[0], used[1], used[2]])
    }

    fn plain_table(&mut self, table: u8, inputs: [Node; 3]) -> Node {
        match self.tidy(table, inputs) {
            (table, [first, ..]) if table == INPUTS[0] => first,
            (table, inputs) => self.create(Table(table, inputs)),
        }
    }

    /// A function of one word and constants, as a sum of that word's fields.
    fn masked(&mut self, table: u8, inputs: [Node; 3], word: Node) -> Option<Node> {
        let [from_zeros, from_ones] = [0, u32::MAX].map(|value| {
            let number = |input| {
                self.as_constant(input)
                    .map_or(value, |constant| constant as u32)
            };
            tables::apply(table, inputs.map(number))
        });
        let varying = (from_zeros ^ from_ones) & self.possible_ones(word);
        if varying.is_power_of_two()
            && let Some(bit) = self.packed_bit(word, varying.ilog2())
        {
            return Some(self.two_valued(bit, [from_zeros, from_zeros ^ varying].map(i128::from)));
        }

        // What a bit of the word adds to the outcome, over the bit's own worth: 1, 0 or -1.
        let slope = |bit: u32| {
            let at = |outcome: u32| i128::from(outcome.unbounded_shr(bit) & 1);
            at(from_ones) - at(from_zeros)
        };
        let step = |bit: u32| slope(bit) - bit.checked_sub(1).map_or(0, slope);
        let edges = Vec::from_iter((0..32).filter(|&bit| step(bit) != 0));
        if edges.len() > MOST_EDGES as usize {
            return None;
        }

        // The sum gives the form, and the table stays as the definition, which suits a circuit.
        let mut form = super::Form::constant(from_zeros.into());
        let own = self.entry(word).form.clone();
        for bit in edges
            .into_iter()
            .filter(|&bit| bit < self.entries[word.index()].range.width())
        {
            form = form.plus(step(bit) << bit, &self.atoms.floor(&own, bit, None)?)?;
        }
        let range = Range::new(
            (from_zeros & !varying).into(),
            (from_zeros | varying).into(),
        );
        if varying == 0 {
            return Some(self.constant(range.least));
        }
        let definition = super::Definition::Operation(Table(table, inputs));
        Some(self.intern(definition, form, range, self.marks(word)))
    }
}
