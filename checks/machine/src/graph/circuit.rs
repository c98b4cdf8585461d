//! A window as gates, for a SAT solver. Products and counts of bits are left as unknowns.

use std::rc::Rc;

use batsat::{Callbacks, ClauseKind, Lit, Solver, SolverInterface, SolverOpts, lbool};
use carry_chain_sass::exact::Operation::{self, *};
use rustc_hash::FxHashMap;

use super::window::{Effort, Window};
use super::{Graph, Node, Range};

/// A constant factor with more bits set is not written out as sums.
const DENSEST_FACTOR: u32 = 3;

/// The bits of an integer from the least significant. The last is its sign, and goes on for ever.
#[derive(Clone)]
struct Bits(Rc<[Lit]>);

impl Bits {
    fn at(&self, position: usize) -> Lit {
        self.0[position.min(self.0.len() - 1)]
    }
}

/// Stops the solver after so many conflicts, which unlike time is the same on every run.
struct Budget(u32);

impl Callbacks for Budget {
    fn on_new_clause(&mut self, _: &[Lit], kind: ClauseKind) {
        self.0 = self
            .0
            .saturating_sub(matches!(kind, ClauseKind::Learnt).into());
    }

    fn stop(&self) -> bool {
        self.0 == 0
    }
}

struct Circuit {
    solver: Solver<Budget>,
    truth: Lit,
    /// Each gate, by its inputs. The same inputs give the same gate.
    gates: FxHashMap<[Lit; 3], Lit>,
}

impl Circuit {
    fn new(conflicts: u32) -> Self {
        let mut solver = Solver::new(SolverOpts::default(), Budget(conflicts));
        let truth = Lit::new(solver.new_var_default(), true);
        solver.add_clause_reuse(&mut vec![truth]);
        let gates = FxHashMap::default();
        Self {
            solver,
            truth,
            gates,
        }
    }

    fn fixed(&self, is_set: bool) -> Lit {
        if is_set { self.truth } else { !self.truth }
    }

    fn free(&mut self) -> Lit {
        Lit::new(self.solver.new_var_default(), true)
    }

    fn require(&mut self, any: &[Lit]) {
        self.solver.add_clause_reuse(&mut any.to_vec());
    }

    /// The one kind of gate: `a` if `test` holds, or else `b`.
    fn choose(&mut self, test: Lit, a: Lit, b: Lit) -> Lit {
        let truth = self.truth;
        let knowing = |side: Lit, holds: bool| match side {
            _ if side == test => self.fixed(holds),
            _ if side == !test => self.fixed(!holds),
            _ => side,
        };
        let (a, b) = (knowing(a, true), knowing(b, false));
        match () {
            _ if test == truth || a == b => return a,
            _ if test == !truth => return b,
            _ if (a, b) == (truth, !truth) => return test,
            _ if !test.sign() => return self.choose(!test, b, a),
            _ if !a.sign() => return !self.choose(test, !a, !b),
            _ => {}
        }
        if let Some(&gate) = self.gates.get(&[test, a, b]) {
            return gate;
        }
        let gate = self.free();
        self.gates.insert([test, a, b], gate);
        for (gate, a, b) in [(gate, a, b), (!gate, !a, !b)] {
            self.require(&[!test, !a, gate]);
            self.require(&[test, !b, gate]);
            self.require(&[!a, !b, gate]);
        }
        gate
    }

    fn differ(&mut self, a: Lit, b: Lit) -> Lit {
        let (a, b) = (a.min(b), a.max(b));
        self.choose(a, !b, b)
    }

    /// The value in `range` whose bits `bit` gives, in order.
    fn bits(&mut self, range: Range, mut bit: impl FnMut(&mut Self, usize) -> Lit) -> Bits {
        let width = range.width() as usize;
        let mut bits = Vec::from_iter((0..width).map(|position| bit(self, position)));
        bits.push(if range.least < 0 {
            bit(self, width)
        } else {
            !self.truth
        });
        Bits(bits.into())
    }

    fn constant(&mut self, value: i128) -> Bits {
        self.bits(Range::new(value, value), |circuit, position| {
            circuit.fixed(value >> position & 1 == 1)
        })
    }

    fn unknown(&mut self, range: Range, zeros: u32) -> Bits {
        let value = self.bits(range, |circuit, position| match position < zeros as usize {
            true => !circuit.truth,
            false => circuit.free(),
        });
        let [least, most] = [range.least, range.most].map(|bound| self.constant(bound));
        for outside in [self.is_less(&value, &least), self.is_less(&most, &value)] {
            self.require(&[!outside]);
        }
        value
    }

    fn add(&mut self, range: Range, a: &Bits, b: &Bits, subtracts: bool) -> Bits {
        let mut carry = self.fixed(subtracts);
        self.bits(range, |circuit, position| {
            let (a, b) = (a.at(position), b.at(position));
            let b = if subtracts { !b } else { b };
            let propagates = circuit.differ(a, b);
            let sum = circuit.differ(propagates, carry);
            carry = circuit.choose(propagates, carry, a.min(b));
            sum
        })
    }

    fn is_less(&mut self, a: &Bits, b: &Bits) -> Lit {
        let sign = a.0.len().max(b.0.len()) - 1;
        let mut is_less = !self.truth;
        for position in 0..=sign {
            let (a, b) = (a.at(position), b.at(position));
            let decides = self.differ(a, b);
            is_less = self.choose(decides, if position == sign { a } else { b }, is_less);
        }
        is_less
    }

    fn is_equal(&mut self, a: &Bits, b: &Bits) -> Lit {
        let mut is_equal = self.truth;
        for position in 0..a.0.len().max(b.0.len()) {
            let differs = self.differ(a.at(position), b.at(position));
            is_equal = self.choose(differs, !self.truth, is_equal);
        }
        is_equal
    }

    /// Shifted to the right by `count`, or to the left if that is negative.
    fn moved(&self, value: &Bits, count: isize) -> Bits {
        let length = value.0.len().saturating_add_signed(-count).max(1);
        let bit = |position: usize| {
            position
                .checked_add_signed(count)
                .map_or(!self.truth, |from| value.at(from))
        };
        Bits((0..length).map(bit).collect())
    }

    fn shift(&mut self, value: &Bits, count: &Bits, direction: isize) -> Bits {
        let mut value = value.clone();
        for stage in (0..7)
            .filter(|&stage| count.at(stage) != !self.truth)
            .collect::<Vec<_>>()
        {
            let moved = self.moved(&value, direction << stage);
            let length = value.0.len().max(moved.0.len()).min(130);
            let bit =
                |position| self.choose(count.at(stage), moved.at(position), value.at(position));
            value = Bits((0..length).map(bit).collect());
        }
        value
    }

    fn table(&mut self, table: u8, inputs: &[Lit]) -> Lit {
        let Some((&first, rest)) = inputs.split_first() else {
            return self.fixed(table & 1 == 1);
        };
        let when_set = self.table(table >> (1 << rest.len()), rest);
        let when_clear = self.table(table, rest);
        self.choose(first, when_set, when_clear)
    }

    /// The bits of an operation that [`is_wired`].
    fn wire(&mut self, operation: Operation<&Bits>, range: Range, factor: i128) -> Bits {
        let zero = !self.truth;
        let low = |value: Bits, bits: usize| {
            move |_: &mut Self, position| {
                if position < bits {
                    value.at(position)
                } else {
                    zero
                }
            }
        };
        match operation {
            Add(a, b) => self.add(range, a, b, false),
            Subtract(a, b) => self.add(range, a, b, true),
            Multiply(a, _) => {
                let wide = Range::new(-1 << range.width(), 0);
                let mut product = self.constant(0);
                for bit in (0..127).filter(|bit| factor.abs() >> bit & 1 == 1) {
                    product = self.add(wide, &product, &self.moved(a, -bit), factor < 0);
                }
                self.bits(range, low(product, usize::MAX))
            }
            ShiftLeft(a, count) => {
                let shifted = self.shift(a, count, -1);
                self.bits(range, low(shifted, 64))
            }
            ShiftRight(a, count) => {
                let shifted = self.shift(a, count, 1);
                self.bits(range, low(shifted, usize::MAX))
            }
            Low(a, bits) => self.bits(range, low(a.clone(), bits.into())),
            Table(table, inputs) => self.bits(range, |circuit, position| {
                circuit.table(table, &inputs.map(|input| input.at(position)))
            }),
            Select(test, a, b) => self.bits(range, |circuit, position| {
                circuit.choose(test.at(0), a.at(position), b.at(position))
            }),
            Less(a, b) => Bits([self.is_less(a, b), zero].into()),
            Equal(a, b) => Bits([self.is_equal(a, b), zero].into()),
            Reverse(a) => self.bits(range, |_, position| a.at(31 - position)),
            CountOnes(_) | BitLength(_) => self.unknown(range, 0),
        }
    }
}

/// Whether an operation is worth writing out as gates.
fn is_wired(graph: &Graph, operation: Operation<Node>) -> bool {
    match operation {
        Multiply(_, factor) => {
            let factor = graph.as_constant(factor);
            factor.is_some_and(|factor| factor.unsigned_abs().count_ones() <= DENSEST_FACTOR)
        }
        CountOnes(_) | BitLength(_) => false,
        _ => true,
    }
}

/// Whether the solver finds, within its budget, that no values at the cut make the roots differ.
pub fn are_equal(graph: &Graph, window: &Window, roots: [Node; 2], effort: Effort) -> bool {
    let wired = |node: Node| {
        graph
            .operation(node)
            .filter(|&operation| window[&node] && is_wired(graph, operation))
    };
    // For each node that matters, a bit for each root that it matters to.
    let mut needed = FxHashMap::from_iter([(roots[0], 1), (roots[1], 2)]);
    for &node in window.keys().rev() {
        let Some(&users) = needed.get(&node) else {
            continue;
        };
        for operand in wired(node).into_iter().flat_map(Operation::operands) {
            *needed.entry(operand).or_default() |= users;
        }
        // The solver would take long to find that an unknown product on one side makes a difference.
        if !effort.is_required
            && users != 3
            && matches!(graph.operation(node), Some(Multiply(..)))
            && window[&node]
            && wired(node).is_none()
        {
            return false;
        }
    }

    let mut circuit = Circuit::new(effort.conflicts);
    let mut values = FxHashMap::default();
    for &node in window.keys().filter(|node| needed.contains_key(node)) {
        let bits = match (graph.as_constant(node), wired(node)) {
            (Some(value), _) => circuit.constant(value),
            (_, Some(operation)) => {
                let last = operation
                    .operands()
                    .last()
                    .and_then(|last| graph.as_constant(last));
                let operation = operation.map(|operand| &values[&operand]);
                circuit.wire(operation, graph.range(node), last.unwrap_or_default())
            }
            _ => circuit.unknown(graph.range(node), graph.zeros(node)),
        };
        values.insert(node, bits);
    }
    let is_equal = circuit.is_equal(&values[&roots[0]], &values[&roots[1]]);
    circuit.require(&[!is_equal]);
    circuit.solver.solve_limited(&[]) == lbool::FALSE
}
