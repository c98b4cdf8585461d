//! The reference: what a spec means, on unbounded integers.

pub(crate) mod batch;

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{One, ToPrimitive};

use crate::operations::{Action, Setting, wrap};
use crate::{Kind, LoopId, Modulus, Node, NodeId, Op, Output, Shape, Spec, Tower, Unary};

impl Spec {
    /// A number for each of [`Self::result_shapes`], from one for each operand. Each is all that is
    /// stored, read as unsigned: an array's first element is lowest, a `bool` is 0 or 1, and a
    /// prepared value is its modulus. Residues come out fully reduced, even under `lazy`.
    ///
    /// # Panics
    /// If N is symbolic, or the count of operands is wrong. A spec that reads a table needs
    /// [`Self::evaluate_batch`].
    pub fn evaluate(&self, operands: &[BigUint]) -> Vec<BigUint> {
        let results = self.evaluate_while(operands, &mut || true);
        results.expect("nothing stops it")
    }

    /// As [`Self::evaluate`], but it asks `go_on` before each pass of a loop, and gives up if not.
    pub fn evaluate_while(
        &self,
        operands: &[BigUint],
        go_on: &mut dyn FnMut() -> bool,
    ) -> Option<Vec<BigUint>> {
        self.evaluate_row(operands, &[], go_on).ok()
    }

    /// `tables` has the entries of each operand that is one.
    fn evaluate_row(
        &self,
        operands: &[BigUint],
        tables: &[Vec<BigUint>],
        go_on: &mut dyn FnMut() -> bool,
    ) -> Result<Vec<BigUint>, Stop> {
        let text = &self.text;
        assert_eq!(operands.len(), self.operands.len(), "operands of `{text}`");
        let modulus = match &self.modulus {
            Some(Modulus::Constant(modulus)) => modulus.clone(),
            Some(Modulus::Operand(index)) => operands[*index].clone(),
            None => BigUint::one(),
        };
        if self.is_prepare() {
            return Ok(vec![modulus]);
        }
        let setting = Setting {
            tower: Tower {
                generators: self.tower.clone(),
                // What a zero modulus gives is unspecified.
                modulus: modulus.max(BigUint::one()).into(),
            },
            bits: 32 * self.words(&self.limbs).expect("a literal N"),
            signed: self.signed,
        };
        let mut machine = Machine {
            spec: self,
            operands,
            tables,
            setting,
            go_on,
            values: vec![vec![]; self.nodes.len()],
            variables: vec![vec![]; self.loops.len()],
            passes: vec![BigInt::ZERO; self.loops.len()],
        };
        machine.run(None)?;
        Ok(machine.results())
    }
}

/// Why a row has no results.
enum Stop {
    GivenUp,
    /// It reads this table at an index that has no entry.
    Outside(usize),
}

/// One scalar, or the coefficients of a member.
type Value = Vec<BigInt>;

struct Machine<'a> {
    spec: &'a Spec,
    operands: &'a [BigUint],
    tables: &'a [Vec<BigUint>],
    setting: Setting,
    go_on: &'a mut dyn FnMut() -> bool,
    /// The latest value of each node.
    values: Vec<Value>,
    /// For each loop, its variables and the number of the pass that it is in.
    variables: Vec<Vec<Value>>,
    passes: Vec<BigInt>,
}

impl Machine<'_> {
    /// Evaluates the nodes of `scope` once, unless it is told to give up.
    fn run(&mut self, scope: Option<LoopId>) -> Result<(), Stop> {
        let mut finished = None;
        for (index, node) in self.spec.nodes.iter().enumerate() {
            if node.scope != scope {
                continue;
            }
            if let Op::AfterLoop(id, _) = node.op
                && finished.replace(id) != Some(id)
            {
                self.repeat(id)?;
            }
            let value = self.value(node)?;
            self.values[index] = match node.kind {
                Kind::Bool => vec![value[0].is_odd().into()],
                Kind::Integer => value,
                Kind::Residue => vec![value[0].mod_floor(self.setting.modulus())],
                Kind::Member => self.setting.tower.reduced(&value),
            };
        }
        Ok(())
    }

    fn repeat(&mut self, id: LoopId) -> Result<(), Stop> {
        let written = &self.spec.loops[id.0];
        let initial = written
            .variables
            .iter()
            .map(|each| self.values[each.initial.0].clone());
        self.variables[id.0] = initial.collect();
        self.passes[id.0] = BigInt::ZERO;
        while self.passes[id.0] < *self.scalar(written.count) {
            if !(self.go_on)() {
                return Err(Stop::GivenUp);
            }
            self.run(Some(id))?;
            let next = written
                .variables
                .iter()
                .map(|each| self.values[each.next.0].clone());
            self.variables[id.0] = next.collect();
            self.passes[id.0] += 1;
        }
        Ok(())
    }

    fn scalar(&self, id: NodeId) -> &BigInt {
        &self.values[id.0][0]
    }

    /// The value of `node`, not yet reduced.
    fn value(&self, node: &Node) -> Result<Value, Stop> {
        let read = |operand, row, place| vec![self.element(operand, row, place, node.kind)];
        Ok(match node.op {
            Op::Operand(index) => read(index, &self.operands[index], 0),
            Op::Element(index, place) => read(index, &self.operands[index], place),
            Op::Entry {
                table,
                index,
                place,
            } => {
                let index = self.scalar(index).to_usize();
                let entry = index.and_then(|index| self.tables[table].get(index));
                read(table, entry.ok_or(Stop::Outside(table))?, place)
            }
            Op::Length(table) => vec![self.tables[table].len().into()],
            Op::Literal(ref value) => vec![value.clone()],
            Op::Member(ref coefficients) => coefficients
                .iter()
                .map(|&id| self.scalar(id).clone())
                .collect(),
            Op::Coefficient(x, place) => vec![self.values[x.0][place].clone()],
            Op::Unary(op, x) => self.apply(Action::Unary(op), x, x),
            Op::Binary(op, x, y) => self.apply(Action::Binary(op), x, y),
            Op::Select(condition, x, y) => {
                let chosen = if self.scalar(condition).is_one() {
                    x
                } else {
                    y
                };
                self.values[chosen.0].clone()
            }
            Op::InLoop(id, slot) | Op::AfterLoop(id, slot) => self.variables[id.0][slot].clone(),
            Op::LoopIndex(id) => vec![self.passes[id.0].clone()],
            Op::Lookup(table, index) => {
                let place = self.scalar(index).to_usize().expect("it is in range");
                vec![self.spec.tables[table][place].clone()]
            }
        })
    }

    fn apply(&self, action: Action, x: NodeId, y: NodeId) -> Value {
        if self.spec.node(x).kind == Kind::Member {
            return self
                .setting
                .on_members(action, &self.values[x.0], &self.values[y.0]);
        }
        vec![
            self.setting
                .on_scalars(action, self.scalar(x), self.scalar(y)),
        ]
    }

    /// The scalar at `place` in a `row` of an operand.
    fn element(&self, index: usize, row: &BigUint, place: usize, kind: Kind) -> BigInt {
        let operand = &self.spec.operands[index];
        let mut stored = BigInt::from(row.clone());
        if let Some(words) = self.spec.shape_words(&operand.element_shape()) {
            let bits = 32 * words;
            stored = wrap(&(stored >> (bits * place)), bits, operand.signed);
        }
        if kind == Kind::Residue && self.spec.montgomery {
            let action = Action::Unary(Unary::FromMontgomery);
            return self.setting.on_scalars(action, &stored, &stored);
        }
        stored
    }

    fn results(&self) -> Vec<BigUint> {
        let Setting { bits, signed, .. } = self.setting;
        let mut results = Vec::from_iter(self.spec.outputs.iter().map(|output| self.row(output)));
        if self.spec.carry_out {
            let exact = self.scalar(self.spec.results[0]);
            results.push((wrap(exact, bits, signed) != *exact).into());
        }
        results
    }

    /// All that is stored for `output`.
    fn row(&self, output: &Output) -> BigUint {
        let bits = match self.spec.scalar_shape(output) {
            Shape::Limbs(length) => 32 * self.spec.words(&length).expect("a literal length"),
            _ => self.setting.bits,
        };
        let mut row = BigInt::ZERO;
        for &id in self.spec.results[output.results.clone()].iter().rev() {
            let value = self.scalar(id);
            let stored = match self.spec.node(id).kind {
                Kind::Residue if self.spec.montgomery => (value << bits) % self.setting.modulus(),
                _ => wrap(value, bits, false),
            };
            row = row << bits | stored;
        }
        row.into_parts().1
    }
}
