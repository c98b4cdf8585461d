//! The reference: what a spec means, on unbounded integers.

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{One, ToPrimitive};

use crate::operations::{Action, Setting, wrap};
use crate::{Kind, LoopId, Modulus, Node, NodeId, Op, Output, Spec, Tower, Unary};

impl Spec {
    /// A number for each of [`Self::result_shapes`], from one for each operand. Each is all that is
    /// stored, read as unsigned: an array's first element is lowest, a `bool` is 0 or 1, and a
    /// prepared value is its modulus. Residues come out fully reduced, even under `lazy`.
    ///
    /// # Panics
    /// If N is symbolic, or the count of operands is wrong.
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
        let text = &self.text;
        assert_eq!(operands.len(), self.operands.len(), "operands of `{text}`");
        let modulus = match &self.modulus {
            Some(Modulus::Constant(modulus)) => modulus.clone(),
            Some(Modulus::Operand(index)) => operands[*index].clone(),
            None => BigUint::one(),
        };
        if self.is_prepare() {
            return Some(vec![modulus]);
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
            setting,
            go_on,
            values: vec![vec![]; self.nodes.len()],
            variables: vec![vec![]; self.loops.len()],
            passes: vec![BigInt::ZERO; self.loops.len()],
        };
        machine.run(None)?;
        Some(machine.results())
    }
}

/// One scalar, or the coefficients of a member.
type Value = Vec<BigInt>;

struct Machine<'a> {
    spec: &'a Spec,
    operands: &'a [BigUint],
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
    fn run(&mut self, scope: Option<LoopId>) -> Option<()> {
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
            let value = self.value(node);
            self.values[index] = match node.kind {
                Kind::Bool => vec![value[0].is_odd().into()],
                Kind::Integer => value,
                Kind::Residue => vec![value[0].mod_floor(self.setting.modulus())],
                Kind::Member => self.setting.tower.reduced(&value),
            };
        }
        Some(())
    }

    fn repeat(&mut self, id: LoopId) -> Option<()> {
        let written = &self.spec.loops[id.0];
        let initial = written
            .variables
            .iter()
            .map(|each| self.values[each.initial.0].clone());
        self.variables[id.0] = initial.collect();
        self.passes[id.0] = BigInt::ZERO;
        while self.passes[id.0] < *self.scalar(written.count) {
            if !(self.go_on)() {
                return None;
            }
            self.run(Some(id))?;
            let next = written
                .variables
                .iter()
                .map(|each| self.values[each.next.0].clone());
            self.variables[id.0] = next.collect();
            self.passes[id.0] += 1;
        }
        Some(())
    }

    fn scalar(&self, id: NodeId) -> &BigInt {
        &self.values[id.0][0]
    }

    /// The value of `node`, not yet reduced.
    fn value(&self, node: &Node) -> Value {
        match node.op {
            Op::Operand(index) => vec![self.element(index, 0, node.kind)],
            Op::Element(index, place) => vec![self.element(index, place, node.kind)],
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
        }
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

    fn element(&self, index: usize, place: usize, kind: Kind) -> BigInt {
        let operand = &self.spec.operands[index];
        let mut stored = BigInt::from(self.operands[index].clone());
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
        let row = |output: &Output| {
            let scalars = self.spec.results[output.results.clone()].iter().rev();
            scalars.fold(BigUint::ZERO, |row, &id| row << bits | self.stored(id))
        };
        let mut results = Vec::from_iter(self.spec.outputs.iter().map(row));
        if self.spec.carry_out {
            let exact = self.scalar(self.spec.results[0]);
            results.push((wrap(exact, bits, signed) != *exact).into());
        }
        results
    }

    fn stored(&self, id: NodeId) -> BigUint {
        let value = self.scalar(id);
        let bits = self.setting.bits;
        let stored = match self.spec.node(id).kind {
            Kind::Residue if self.spec.montgomery => (value << bits) % self.setting.modulus(),
            _ => wrap(value, bits, false),
        };
        stored.into_parts().1
    }
}
