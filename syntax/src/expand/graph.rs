//! The formula before anything says which of its numbers are integers and which are residues.

use num_bigint::BigInt;
use num_traits::Zero;

use super::folds::Fold;
use super::tables::Guard;
use crate::operations::{Action, Takes};
use crate::{Binary, Loop, LoopId, LoopVariable, NodeId, Op, Span, Unary};

/// What a step does with its arguments.
#[derive(Clone)]
pub(crate) enum Form {
    /// An operand, a literal, or what a loop gives.
    Leaf(Op),
    Apply(Action),
    Select,
    /// An entry of one of [`Graph::tables`].
    Lookup(usize),
    /// An `adjoin`. Its argument is the value of its generator's power.
    Adjoin,
    /// A use of a generator, by its level in the tower.
    Generator(usize),
    /// A coefficient of a member of the tower.
    Coefficient(usize),
    /// An operand that is a table. It has entries and a length, but no value.
    Table(usize),
    /// A scalar of the entry of a table that its argument picks, read under one of [`Graph::guards`].
    Entry {
        table: usize,
        place: usize,
        guard: Option<usize>,
    },
    /// A value of the state of a fold. It becomes an operand if a result needs that fold.
    State,
    /// What one of [`Graph::folds`] gives.
    Across(usize),
}

/// What a value is made from.
#[derive(Clone, Copy, PartialEq, PartialOrd, Eq, Ord)]
pub(crate) enum Source {
    /// Literals, by operations that mean the same on integers and on residues.
    Literals,
    /// The same, with a `.pow()`. Unlike other literals, these are compared as residues.
    Powers,
    /// Loop indices and literals. It is worked out as an integer, even under a modulus.
    Indices,
    Anything,
}

/// An operation as written. Its [`NodeId`]s index [`Graph::steps`].
pub(crate) struct Step {
    pub form: Form,
    pub arguments: Vec<NodeId>,
    pub is_bool: bool,
    /// It is an integer even under a modulus, since it is made from `integer(..)`.
    pub is_integer: bool,
    /// It is `==` or `<`, and its sides are integers even under a modulus.
    pub compares_integers: bool,
    pub span: Span,
    pub source: Source,
    /// Its value as an integer, if no operand affects that.
    pub constant: Option<BigInt>,
}

#[derive(Default)]
pub(crate) struct Graph {
    pub steps: Vec<Step>,
    /// Each loop, with the one around it.
    pub loops: Vec<(Loop, Option<LoopId>)>,
    pub tables: Vec<Vec<BigInt>>,
    /// Each guard, with the one around it.
    pub guards: Vec<(Guard, Option<usize>)>,
    pub folds: Vec<Fold>,
    /// The operands from this one on are the values of states.
    pub first_state_operand: Option<usize>,
    pub has_modulus: bool,
    /// Something is signed, so `/` and `%` take negative values.
    pub truncates: bool,
    /// The bits in all the constants that have been worked out.
    pub constant_bits: u64,
}

impl std::ops::Index<NodeId> for Graph {
    type Output = Step;

    fn index(&self, id: NodeId) -> &Step {
        &self.steps[id.0]
    }
}

impl Graph {
    pub fn push(&mut self, form: Form, arguments: &[NodeId], is_bool: bool, span: Span) -> NodeId {
        let mut step = Step {
            source: self.source(&form, arguments),
            form,
            arguments: arguments.to_vec(),
            is_bool,
            is_integer: false,
            compares_integers: false,
            span,
            constant: None,
        };
        step.constant = self.fold(&step, |id| self[id].constant.as_ref());
        self.constant_bits += step.constant.as_ref().map_or(0, BigInt::bits);
        self.steps.push(step);
        NodeId(self.steps.len() - 1)
    }

    fn source(&self, form: &Form, arguments: &[NodeId]) -> Source {
        let sources = arguments.iter().map(|&id| self[id].source);
        let widest = sources.max().unwrap_or(Source::Literals);
        let Form::Apply(action) = *form else {
            return match form {
                Form::Leaf(Op::Literal(_)) | Form::Lookup(_) => Source::Literals,
                Form::Leaf(Op::LoopIndex(_)) => Source::Indices,
                Form::Select => widest,
                _ => Source::Anything,
            };
        };
        match (action, action.operation().takes) {
            (Action::Unary(Unary::Wrap), _) => Source::Anything,
            (_, takes) if takes.needs_modulus() => Source::Anything,
            (Action::Binary(Binary::Power), _) if widest == Source::Indices => Source::Anything,
            (Action::Binary(Binary::Power), _) => widest.max(Source::Powers),
            (Action::Binary(Binary::Equal), _) if widest == Source::Powers => Source::Anything,
            _ if action.gives_bool() => widest.max(Source::Indices),
            _ if widest >= Source::Indices => widest,
            _ if self.shifts_literal(form, arguments) => widest,
            (_, Takes::Numbers) => widest,
            _ => Source::Anything,
        }
    }

    /// Whether this is like `1 << 64`, which is a way to write a literal.
    pub fn shifts_literal(&self, form: &Form, arguments: &[NodeId]) -> bool {
        matches!(form, Form::Apply(Action::Binary(Binary::ShiftLeft)))
            && matches!(self[arguments[0]].form, Form::Leaf(Op::Literal(_)))
    }

    /// The value of `step` as an integer, given those of its arguments that have one.
    pub fn fold<'a>(
        &'a self,
        step: &Step,
        of: impl Fn(NodeId) -> Option<&'a BigInt>,
    ) -> Option<BigInt> {
        match (&step.form, &step.arguments[..]) {
            (Form::Leaf(Op::Literal(value)), _) => Some(value.clone()),
            (
                &Form::Apply(action @ Action::Binary(Binary::Divide | Binary::Remainder)),
                &[x, y],
            ) if self.truncates => Some((action.operation().meaning)(
                &Default::default(),
                of(x)?,
                of(y)?,
            )),
            (Form::Apply(action), &[x, y]) => action.fold(of(x)?, of(y)?, step.is_bool),
            (Form::Apply(action), &[x]) => action.fold(of(x)?, &BigInt::ZERO, step.is_bool),
            (Form::Select, &[condition, x, y]) => {
                let (chosen, other) = if of(condition)?.is_zero() {
                    (y, x)
                } else {
                    (x, y)
                };
                (self[condition].source == Source::Indices || of(other).is_some())
                    .then(|| of(chosen).cloned())?
            }
            (Form::Lookup(table), &[index]) => self.tables[*table]
                .get(usize::try_from(of(index)?).ok()?)
                .cloned(),
            _ => None,
        }
    }

    /// The loop and the variable of it that `step` reads, if it reads one. A loop that was given up,
    /// to be written out or cut, has no variables.
    pub fn variable(&self, step: &Step) -> Option<(&Loop, LoopVariable)> {
        let Form::Leaf(Op::InLoop(id, slot) | Op::AfterLoop(id, slot)) = step.form else {
            return None;
        };
        let (written, _) = &self.loops[id.0];
        Some((written, *written.variables.get(slot)?))
    }

    /// Whether `id` is a constant, or an entry of a table, that is the same as integer and residue.
    pub fn is_entry(&self, id: NodeId) -> bool {
        let step = &self[id];
        let is_plain = !self.has_modulus || step.source != Source::Anything;
        let is_constant = step.constant.is_some() && is_plain && !step.is_bool;
        is_constant || matches!(step.form, Form::Lookup(_))
    }

    pub fn leaf(&mut self, op: Op, is_bool: bool, span: Span) -> NodeId {
        self.push(Form::Leaf(op), &[], is_bool, span)
    }

    pub fn literal(&mut self, value: impl Into<BigInt>, span: Span) -> NodeId {
        self.leaf(Op::Literal(value.into()), false, span)
    }

    /// A literal that is made of loop indices, or is a length.
    pub fn index(&mut self, value: impl Into<BigInt>, is_bool: bool, span: Span) -> NodeId {
        let id = self.leaf(Op::Literal(value.into()), is_bool, span);
        self.steps[id.0].source = Source::Indices;
        id
    }

    /// `x`, with a `bool` counted as 0 or 1.
    pub fn number(&mut self, x: NodeId) -> NodeId {
        let convert = Form::Apply(Action::Unary(Unary::FromBool));
        if self[x].is_bool {
            self.push(convert, &[x], false, self[x].span)
        } else {
            x
        }
    }

    pub fn unary(&mut self, op: Unary, x: NodeId, span: Span) -> NodeId {
        self.apply(Action::Unary(op), &[x], span)
    }

    pub fn binary(&mut self, op: Binary, x: NodeId, y: NodeId, span: Span) -> NodeId {
        self.apply(Action::Binary(op), &[x, y], span)
    }

    pub fn apply(&mut self, action: Action, arguments: &[NodeId], span: Span) -> NodeId {
        let are_bools = arguments.iter().all(|&id| self[id].is_bool);
        match (action, arguments) {
            _ if are_bools && action.operation().takes == Takes::Bits => {
                self.push(Form::Apply(action), arguments, true, span)
            }
            (Action::Binary(Binary::Equal), &[x, y]) if are_bools => {
                let differ = self.binary(Binary::Xor, x, y, span);
                self.unary(Unary::Not, differ, span)
            }
            (Action::Binary(Binary::Less), &[x, y]) if are_bools => {
                let not_x = self.unary(Unary::Not, x, span);
                self.binary(Binary::And, not_x, y, span)
            }
            _ => {
                let numbers: Vec<_> = arguments.iter().map(|&id| self.number(id)).collect();
                self.push(Form::Apply(action), &numbers, action.gives_bool(), span)
            }
        }
    }

    pub fn select(&mut self, condition: NodeId, x: NodeId, y: NodeId, span: Span) -> NodeId {
        let is_bool = self[x].is_bool && self[y].is_bool;
        let [x, y] = [x, y].map(|id| if is_bool { id } else { self.number(id) });
        self.push(Form::Select, &[condition, x, y], is_bool, span)
    }
}

impl Step {
    pub fn is_count(&self) -> bool {
        use Unary::{BitLen, CountOnes, TrailingZeros};
        matches!(
            self.form,
            Form::Apply(Action::Unary(BitLen | CountOnes | TrailingZeros))
        )
    }

    /// The operand whose value it reads, if it reads one.
    pub fn operand(&self) -> Option<usize> {
        match self.form {
            Form::Leaf(Op::Operand(index) | Op::Element(index, _)) => Some(index),
            Form::Entry { table, .. } => Some(table),
            _ => None,
        }
    }

    pub fn is_wrap(&self) -> bool {
        matches!(self.form, Form::Apply(Action::Unary(Unary::Wrap)))
    }
}
