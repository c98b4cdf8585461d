//! Looks through the selects that a value is made of: for a pointer that is one of several, for a
//! guarded carry, and for the predicates that ptxas keeps in a register when it runs out of them.

use carry_chain_sass::exact::Operation::{self, *};
use rustc_hash::FxHashMap;

use super::{Graph, Node, Range};

/// The most operations between an address and a select that it comes from.
const DEEPEST_SELECT: u32 = 10;
/// The most operations between a sum and the carry that it takes.
const DEEPEST_CARRY: u32 = 3;
/// An address with more nodes than this is taken as an index, even if constants are all it comes from.
const LARGEST_POINTER: usize = 64;
/// The most nodes that are searched for a packed bit.
const LARGEST_SEARCH: usize = 400;

impl Graph {
    /// The operation of `node`, if it is one that addresses are computed with.
    fn arithmetic(&self, node: Node) -> Option<Operation<Node>> {
        let is_arithmetic = |operation: &Operation<Node>| {
            matches!(
                operation,
                Add(..) | Subtract(..) | Multiply(..) | ShiftRight(..) | Low(..)
            )
        };
        self.operation(node).filter(is_arithmetic)
    }

    /// The test of a select by which `address` is one of several pointers, or of several constants.
    pub fn pointer_switch(&self, address: Node) -> Option<Node> {
        let is_marked = self.marks(address) != 0;
        let is_chosen = is_marked || self.is_chosen_from_constants(address);
        is_chosen.then(|| self.switch_within(address, is_marked, DEEPEST_SELECT))?
    }

    fn switch_within(&self, node: Node, is_marked: bool, depth: u32) -> Option<Node> {
        if let Some(Select(test, a, b)) = self.operation(node) {
            return (!is_marked || self.marks(a) | self.marks(b) != 0).then_some(test);
        }
        let operands = self.arithmetic(node).filter(|_| depth > 0)?.operands();
        operands
            .filter_map(|operand| self.switch_within(operand, is_marked, depth - 1))
            .max()
    }

    /// Whether nothing but the tests of selects decides `node`.
    fn is_chosen_from_constants(&self, node: Node) -> bool {
        let mut waiting = vec![node];
        for _ in 0..LARGEST_POINTER {
            let Some(next) = waiting.pop() else {
                return true;
            };
            match (self.operation(next), self.arithmetic(next)) {
                (Some(Select(_, a, b)), _) => waiting.extend([a, b]),
                (_, Some(operation)) => waiting.extend(operation.operands()),
                _ if self.as_constant(next).is_some() => {}
                _ => return false,
            }
        }
        false
    }

    /// `node`, with the selects on `switch` that [`Self::pointer_switch`] can see decided.
    pub fn substitute(&mut self, node: Node, switch: Node, is_set: bool) -> Node {
        self.substitute_within(node, (switch, is_set), DEEPEST_SELECT)
    }

    fn substitute_within(&mut self, node: Node, known: (Node, bool), depth: u32) -> Node {
        match (self.operation(node), self.arithmetic(node)) {
            (Some(Select(test, a, b)), _) if test == known.0 => {
                if known.1 {
                    a
                } else {
                    b
                }
            }
            (_, Some(operation)) if depth > 0 => {
                let operation =
                    operation.map(|operand| self.substitute_within(operand, known, depth - 1));
                self.apply(operation)
            }
            _ => node,
        }
    }

    /// A select, with those on the same test inside its sides decided. ptxas leaves the last sum of a
    /// guarded chain unguarded, on a carry that may be stale, and selects afterwards.
    pub fn choose(&mut self, test: Node, a: Node, b: Node) -> Node {
        let a = self.assuming_within(a, test, true, DEEPEST_CARRY);
        let b = self.assuming_within(b, test, false, DEEPEST_CARRY);
        self.apply(Select(test, a, b))
    }

    fn assuming_within(&mut self, node: Node, truth: Node, holds: bool, depth: u32) -> Node {
        let decided = self.assuming(node, truth, holds);
        let Some(operation) = self
            .arithmetic(node)
            .filter(|_| decided == node && depth > 0)
        else {
            return decided;
        };
        let inside =
            operation.map(|operand| self.assuming_within(operand, truth, holds, depth - 1));
        if inside == operation {
            node
        } else {
            self.apply(inside)
        }
    }

    /// A bit of a word, if masks and selects have put a truth or a constant there.
    pub(super) fn packed_bit(&mut self, word: Node, position: u32) -> Option<Node> {
        let is_word = position < 32 && self.range(word).is_within(Range::WORD);
        is_word.then(|| self.bit_within(word, position, &mut FxHashMap::default()))?
    }

    fn bit_within(
        &mut self,
        word: Node,
        position: u32,
        found: &mut FxHashMap<Node, Option<Node>>,
    ) -> Option<Node> {
        if let Some(&bit) = found.get(&word) {
            return bit;
        }
        (found.len() < LARGEST_SEARCH).then_some(())?;
        found.insert(word, None);
        let of = |value: i128| value >> position & 1;
        let bit = match (
            self.as_constant(word),
            self.cases(word),
            self.operation(word),
        ) {
            (Some(value), ..) => self.constant(of(value)),
            _ if self.possible_ones(word) >> position & 1 == 0 => self.constant(0),
            (_, Some(cases), _) => self.two_valued(cases.switch, cases.values.map(of)),
            (_, _, Some(Select(test, a, b))) if self.are_words([a, b]) => {
                let [a, b] = [
                    self.bit_within(a, position, found)?,
                    self.bit_within(b, position, found)?,
                ];
                self.apply(Select(test, a, b))
            }
            (_, _, Some(Add(a, b)))
                if self.are_words([a, b]) && self.possible_ones(a) & self.possible_ones(b) == 0 =>
            {
                let holder = if self.possible_ones(a) >> position & 1 == 1 {
                    a
                } else {
                    b
                };
                self.bit_within(holder, position, found)?
            }
            (_, _, Some(table @ Table(..))) => {
                let mut variables = table
                    .operands()
                    .filter(|&input| self.as_constant(input).is_none());
                let input = variables.next().filter(|_| variables.next().is_none())?;
                let outcomes = [0, Range::WORD.most].map(|value| {
                    of(table
                        .map(|each| self.as_constant(each).unwrap_or(value))
                        .value())
                });
                let bit = match outcomes[0] == outcomes[1] {
                    true => self.constant(0),
                    false => self.bit_within(input, position, found)?,
                };
                self.two_valued(bit, outcomes)
            }
            _ => return None,
        };
        found.insert(word, Some(bit));
        Some(bit)
    }

    fn are_words(&self, nodes: [Node; 2]) -> bool {
        nodes
            .iter()
            .all(|&node| self.range(node).is_within(Range::WORD))
    }
}
