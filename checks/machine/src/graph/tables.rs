//! The rewrites of bitwise logic, which ptxas regroups into tables of three inputs.

use carry_chain_sass::exact::Operation::{Add, Select, Subtract, Table};
use carry_chain_sass::exact::tables::{self, INPUTS};

use super::{Cases, Definition, Form, Graph, Node, Range};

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
    pub(super) fn table(&mut self, mut table: u8, mut inputs: [Node; 3]) -> Node {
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

    /// A table that is only put in order.
    pub(super) fn plain_table(&mut self, table: u8, inputs: [Node; 3]) -> Node {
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
        let mut form = Form::constant(from_zeros.into());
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
        let definition = Definition::Operation(Table(table, inputs));
        Some(self.intern(definition, form, range, self.marks(word)))
    }
}
