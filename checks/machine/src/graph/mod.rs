//! The values of both programs, as one graph in which values that are shown equal are one node.
//!
//! A value is looked up in three ways, each dearer than the last:
//!
//! 1. `rules` and `tables` rewrite it to a standard shape, and `form` gives it a normal form, which settles
//!    nearly all of the arithmetic;
//! 2. `sweep` looks for an earlier node with the same values on some samples;
//! 3. `window` cuts both out of the graph, and proves them equal for any values at the cut, by
//!    multiplying out or with a SAT solver.
//!
//! This is SAT sweeping (Kuehlmann and Krohm, "Equivalence checking using cuts and heaps", 1997),
//! on words in place of gates. Samples only propose: nothing is merged without a proof.

mod choices;
mod circuit;
mod form;
mod range;
mod rules;
mod sweep;
mod tables;
#[cfg(test)]
mod tests;
mod window;

use std::rc::Rc;

use carry_chain_sass::exact::Operation;
use rustc_hash::FxHashMap;

use self::form::Atoms;
pub use self::form::Form;
pub use self::range::Range;
pub use self::sweep::Sweep;

/// A word with a longer form becomes an atom, so that a long sum does not cost quadratic time.
const LONGEST_FORM: usize = 200;
/// The most terms that a product is multiplied out to, in the whole graph and in a window.
const USUAL_EXPANSION: usize = 4;
const LARGEST_EXPANSION: usize = 400;

/// An integer that depends on the inputs. It is made only of earlier nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(u32);

impl Node {
    fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy)]
enum Definition {
    Constant(i128),
    Unknown,
    Operation(Operation<Node>),
}

/// A value that depends on nothing but one bit.
#[derive(Clone, Copy)]
struct Cases {
    /// The first node that was that bit or its opposite.
    switch: Node,
    /// Where the switch is 0, and where it is 1.
    values: [i128; 2],
}

struct Entry {
    /// The first way in which it was computed.
    definition: Definition,
    form: Rc<Form>,
    range: Range,
    cases: Option<Cases>,
    /// Those of all the unknowns that its definition rests on.
    marks: u128,
    /// Itself, or another node that it has since been proved to be.
    representative: Node,
}

#[derive(Default)]
pub struct Graph {
    entries: Vec<Entry>,
    atoms: Atoms,
    by_form: FxHashMap<Rc<Form>, Node>,
    by_constant: FxHashMap<i128, Node>,
    by_operation: FxHashMap<Operation<Node>, Node>,
    /// Whether it is a window's, and so can afford to multiply long forms out.
    is_small: bool,
}

impl Graph {
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    fn entry(&self, node: Node) -> &Entry {
        &self.entries[node.index()]
    }

    pub fn range(&self, node: Node) -> Range {
        self.entry(node).range
    }

    pub fn form(&self, node: Node) -> &Form {
        &self.entry(node).form
    }

    pub fn marks(&self, node: Node) -> u128 {
        self.entry(node).marks
    }

    pub fn as_constant(&self, node: Node) -> Option<i128> {
        self.form(node).as_constant()
    }

    /// How many of its low bits are always 0.
    pub fn zeros(&self, node: Node) -> u32 {
        let form = self.form(node);
        form.common_zeros().min(form.constant.trailing_zeros())
    }

    /// The node that stands for all that are known to have this value.
    pub fn representative(&self, mut node: Node) -> Node {
        while self.entry(node).representative != node {
            node = self.entry(node).representative;
        }
        node
    }

    /// The cases of `node`, on the switch that its own has since been proved to depend on.
    fn cases(&self, node: Node) -> Option<Cases> {
        let own = self.entry(node).cases?;
        let Cases { switch, values } = self.entry(self.representative(own.switch)).cases?;
        let values = values.map(|bit| own.values[bit as usize]);
        Some(Cases { switch, values })
    }

    fn operation(&self, node: Node) -> Option<Operation<Node>> {
        match self.entry(node).definition {
            Definition::Operation(operation) => Some(operation),
            _ => None,
        }
    }

    pub fn operands(&self, node: Node) -> impl Iterator<Item = Node> + use<> {
        self.operation(node)
            .into_iter()
            .flat_map(Operation::operands)
    }

    fn push(&mut self, definition: Definition, form: Rc<Form>, range: Range, marks: u128) -> Node {
        let node = Node(self.entries.len() as u32);
        self.by_form.insert(form.clone(), node);
        self.entries.push(Entry {
            definition,
            form,
            range,
            cases: None,
            marks,
            representative: node,
        });
        node
    }

    pub fn constant(&mut self, value: i128) -> Node {
        if let Some(&node) = self.by_constant.get(&value) {
            return node;
        }
        let form = Rc::new(Form::constant(value));
        let node = self.push(
            Definition::Constant(value),
            form,
            Range::new(value, value),
            0,
        );
        self.by_constant.insert(value, node);
        node
    }

    /// Any value in `range`. What is made of it inherits `marks`.
    pub fn unknown(&mut self, range: Range, marks: u128) -> Node {
        let form = self.atoms.opaque();
        self.intern(Definition::Unknown, form, range, marks)
    }

    /// The node for the outcome of `operation`.
    pub fn apply(&mut self, operation: Operation<Node>) -> Node {
        let operation = operation.map(|operand| self.representative(operand));
        if operation
            .operands()
            .all(|operand| self.as_constant(operand).is_some())
        {
            let numbers = operation.map(|operand| self.form(operand).constant);
            return self.constant(numbers.value());
        }
        if let Some(&node) = self.by_operation.get(&operation) {
            return self.representative(node);
        }
        let node = self
            .rewrite(operation)
            .unwrap_or_else(|| self.create(operation));
        // A rewrite may have gone by way of values with wider ranges.
        self.narrow(node, self.range_of(operation));
        self.by_operation.insert(operation, node);
        self.representative(node)
    }

    /// The same, with no rewriting.
    fn create(&mut self, operation: Operation<Node>) -> Node {
        if let Some(&node) = self.by_operation.get(&operation) {
            return self.representative(node);
        }
        let range = self.range_of(operation);
        let form = match (operation, range.single()) {
            (Operation::ShiftRight(a, count), Some(value)) => {
                Some(self.known_floor(a, count, value))
            }
            (_, Some(value)) => Some(Form::constant(value)),
            (_, None) => self.form_of(operation),
        };
        let form = form.unwrap_or_else(|| self.atoms.opaque());
        let marks = operation
            .operands()
            .fold(0, |marks, operand| marks | self.marks(operand));
        let node = self.intern(Definition::Operation(operation), form, range, marks);
        self.by_operation.insert(operation, node);
        node
    }

    /// The form of a carry that its range shows to be `value`. If the other program has that carry
    /// without knowing so, all its later sums have it too, so then it is kept.
    fn known_floor(&mut self, a: Node, count: Node, value: i128) -> Form {
        let constant = Form::constant(value);
        let form = self.as_constant(count).and_then(|bits| {
            let sum = self.entry(a).form.clone();
            self.atoms.floor(&sum, bits as u32, Some(&constant))
        });
        form.filter(|form| self.by_form.contains_key(form))
            .unwrap_or(constant)
    }

    fn range_of(&self, operation: Operation<Node>) -> Range {
        let is_table = matches!(operation, Operation::Table(..));
        Range::of(operation.map(|operand| match is_table {
            true => Range::new(0, self.possible_ones(operand).into()),
            false => self.range(operand),
        }))
    }

    /// The bits that a word may have set.
    fn possible_ones(&self, word: Node) -> u32 {
        let below_top = (1_i128 << self.range(word).width()) - 1;
        let possible = self.as_constant(word).unwrap_or(below_top) as u32;
        possible & u32::MAX.unbounded_shl(self.zeros(word))
    }

    fn multiplies_out(&self, a: &Form, b: &Form) -> bool {
        let is_shift = b
            .as_constant()
            .is_some_and(|factor| factor.unsigned_abs().count_ones() <= 1);
        let most = if self.is_small {
            LARGEST_EXPANSION
        } else {
            USUAL_EXPANSION
        };
        is_shift || a.terms.len() * b.terms.len().max(1) <= most
    }

    /// The normal form of an operation, unless it is an atom.
    fn form_of(&mut self, operation: Operation<Node>) -> Option<Form> {
        use Operation::*;
        let difference = match operation {
            Less(a, b) | Equal(a, b) => Range::of(Subtract(self.range(a), self.range(b))),
            _ => Range::WORD,
        };
        match operation.map(|operand| self.entry(operand).form.clone()) {
            Add(a, b) => a.plus(1, &b),
            Subtract(a, b) => a.plus(-1, &b),
            Multiply(a, b) if self.multiplies_out(&a, &b) => self.atoms.expand(&a, &b),
            ShiftRight(a, count) => self.atoms.floor(&a, count.as_constant()? as u32, None),
            Low(a, bits) => a.plus(-1 << bits, &self.atoms.floor(&a, bits.into(), None)?),
            // A comparison is the borrow of a subtraction.
            Less(a, b) => {
                let bits = difference.width().next_multiple_of(32).max(32);
                self.atoms.floor(&a.plus(-1, &b)?, bits, None)?.times(-1)
            }
            // Two words are equal if taking 1 more from their difference changes its borrow.
            Equal(a, b) if difference.most.max(-difference.least) < 1 << 32 => {
                let difference = a.plus(-1, &b)?;
                let less_one = difference.plus(-1, &Form::constant(1))?;
                let first = self.atoms.floor(&difference, 32, None)?;
                first.plus(-1, &self.atoms.floor(&less_one, 32, None)?)
            }
            Select(test, a, b) => {
                let change = a.plus(-1, &b)?;
                let is_polynomial = self.is_small && self.multiplies_out(&test, &change);
                (is_polynomial || change.terms.is_empty()).then_some(())?;
                b.plus(1, &self.atoms.expand(&test, &change)?)
            }
            _ => None,
        }
    }

    /// The node with this form, which is new unless there is one already.
    fn intern(
        &mut self,
        definition: Definition,
        mut form: Form,
        range: Range,
        marks: u128,
    ) -> Node {
        let is_word = range.is_within(Range::WORD);
        if is_word {
            form = self.as_word(form);
        }
        if let Some(value) = form.as_constant() {
            return self.constant(value);
        }
        let node = match self.by_form.get(&form) {
            Some(&known) => self.representative(known),
            None if is_word && form.terms.len() > LONGEST_FORM => {
                let atom = self.atoms.opaque();
                let node = self.intern(definition, atom, range, marks);
                self.by_form.insert(Rc::new(form), node);
                node
            }
            None => self.push(definition, Rc::new(form), range, marks),
        };
        self.narrow(node, range);
        node
    }

    /// The one form of all words that are the same as this one modulo 2^32.
    fn as_word(&mut self, form: Form) -> Form {
        let excess = self.atoms.floor(&form, 32, Some(&Form::default()));
        excess
            .and_then(|excess| form.plus(-1 << 32, &excess))
            .unwrap_or(form)
    }

    /// Notes that `node` is always in `range` too.
    fn narrow(&mut self, node: Node, range: Range) {
        let entry = &mut self.entries[node.index()];
        // Only a constant has one value, so that one which `known_floor` keeps is treated as before.
        let narrower = entry.range.intersect(range);
        if narrower.single().is_none() {
            entry.range = narrower;
        }
        if entry.cases.is_none() && entry.range.most - entry.range.least == 1 {
            self.find_switch(node);
        }
    }

    /// Gives a node that has only two values its cases.
    fn find_switch(&mut self, node: Node) {
        let Range { least, most } = self.range(node);
        let cases = if least == 0 {
            self.atoms.note_bit(&self.entries[node.index()].form);
            let opposite = self.find_complement(node, 1);
            match opposite.and_then(|opposite| self.entry(opposite).cases) {
                Some(Cases { switch, values }) => Cases {
                    switch,
                    values: values.map(|bit| 1 - bit),
                },
                None => Cases {
                    switch: node,
                    values: [0, 1],
                },
            }
        } else {
            let least = self.constant(least);
            let bit = self.create(Operation::Subtract(node, least));
            let Some(Cases { switch, values }) = self.entry(bit).cases else {
                return;
            };
            Cases {
                switch,
                values: values.map(|bit| most - 1 + bit),
            }
        };
        self.entries[node.index()].cases = Some(cases);
    }

    /// The node that is `ones - node`, if there is one.
    fn find_complement(&mut self, node: Node, ones: i128) -> Option<Node> {
        let form = Form::constant(ones).plus(-1, self.form(node))?;
        let form = self.as_word(form);
        Some(self.representative(*self.by_form.get(&form)?))
    }

    /// Notes that two nodes have been proved equal. Whatever is made later uses the first.
    fn merge(&mut self, kept: Node, other: Node) {
        let [kept, other] = [kept, other].map(|node| self.representative(node));
        if self.as_constant(other).is_some() {
            self.entries[kept.index()].representative = other;
        } else {
            self.entries[other.index()].representative = kept;
            self.narrow(kept, self.range(other));
        }
    }
}
