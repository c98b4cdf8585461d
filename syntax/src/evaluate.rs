//! The reference: what a spec means, on unbounded integers.

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{One, ToPrimitive};

use crate::operations::{Action, Setting, wrap};
use crate::{Kind, LoopId, Modulus, NodeId, Op, Output, Spec, Unary};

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
        let bits = 32 * self.words(&self.limbs).expect("a literal N");
        let mut machine = Machine {
            spec: self,
            operands,
            setting: Setting {
                // What a zero modulus gives is unspecified.
                modulus: modulus.max(BigUint::one()).into(),
                bits,
                signed: self.signed,
            },
            values: vec![BigInt::ZERO; self.nodes.len()],
            variables: vec![vec![]; self.loops.len()],
            passes: vec![BigInt::ZERO; self.loops.len()],
        };
        machine.run(None, go_on)?;
        let row = |output: &Output| {
            let scalars = self.results[output.results.clone()].iter().rev();
            scalars.fold(BigUint::ZERO, |row, &id| row << bits | machine.stored(id))
        };
        let mut results: Vec<BigUint> = self.outputs.iter().map(row).collect();
        if self.carry_out {
            let exact = &machine.values[self.results[0].0];
            results.push((wrap(exact, bits, self.signed) != *exact).into());
        }
        Some(results)
    }
}

struct Machine<'a> {
    spec: &'a Spec,
    operands: &'a [BigUint],
    setting: Setting,
    values: Vec<BigInt>,
    variables: Vec<Vec<BigInt>>,
    passes: Vec<BigInt>,
}

impl Machine<'_> {
    /// Evaluates the nodes of `scope` once.
    fn run(&mut self, scope: Option<LoopId>, go_on: &mut dyn FnMut() -> bool) -> Option<()> {
        let mut finished = None;
        for (index, node) in self.spec.nodes.iter().enumerate() {
            if node.scope != scope {
                continue;
            }
            if let Op::AfterLoop(id, _) = node.op
                && finished.replace(id) != Some(id)
            {
                self.repeat(id, go_on)?;
            }
            let value = self.value(&node.op, node.kind);
            self.values[index] = match node.kind {
                Kind::Residue => value.mod_floor(&self.setting.modulus),
                Kind::Bool => value.is_odd().into(),
                Kind::Integer => value,
            };
        }
        Some(())
    }

    fn repeat(&mut self, id: LoopId, go_on: &mut dyn FnMut() -> bool) -> Option<()> {
        let repeated = &self.spec.loops[id.0];
        let variables = || repeated.variables.iter();
        self.passes[id.0] = BigInt::ZERO;
        self.variables[id.0] = variables()
            .map(|v| self.values[v.initial.0].clone())
            .collect();
        while self.passes[id.0] < self.values[repeated.count.0] {
            if !go_on() {
                return None;
            }
            self.run(Some(id), go_on)?;
            self.variables[id.0] = variables().map(|v| self.values[v.next.0].clone()).collect();
            self.passes[id.0] += 1;
        }
        Some(())
    }

    fn value(&self, op: &Op, kind: Kind) -> BigInt {
        let of = |id: NodeId| &self.values[id.0];
        match *op {
            Op::Operand(index) => self.element(index, 0, kind),
            Op::Element(index, place) => self.element(index, place, kind),
            Op::Literal(ref value) => value.clone(),
            Op::Unary(op, x) => self.apply(Action::Unary(op), of(x), of(x)),
            Op::Binary(op, x, y) => self.apply(Action::Binary(op), of(x), of(y)),
            Op::Select(condition, x, y) => of(if of(condition).is_one() { x } else { y }).clone(),
            Op::InLoop(id, variable) | Op::AfterLoop(id, variable) => {
                self.variables[id.0][variable].clone()
            }
            Op::LoopIndex(id) => self.passes[id.0].clone(),
            Op::Lookup(table, index) => {
                self.spec.tables[table][of(index).to_usize().expect("it is in range")].clone()
            }
        }
    }

    fn element(&self, index: usize, place: usize, kind: Kind) -> BigInt {
        let operand = &self.spec.operands[index];
        let mut stored = BigInt::from(self.operands[index].clone());
        if let Some(words) = self.spec.shape_words(&operand.element_shape()) {
            stored = wrap(
                &(stored >> (32 * words * place)),
                32 * words,
                operand.signed,
            );
        }
        match kind {
            Kind::Residue if self.spec.montgomery => {
                self.apply(Action::Unary(Unary::FromMontgomery), &stored, &stored)
            }
            _ => stored,
        }
    }

    fn stored(&self, id: NodeId) -> BigUint {
        let (value, Setting { modulus, bits, .. }) = (&self.values[id.0], &self.setting);
        let stored = match self.spec.node(id).kind {
            Kind::Residue if self.spec.montgomery => (value << bits) % modulus,
            _ => wrap(value, *bits, false),
        };
        stored.into_parts().1
    }

    fn apply(&self, action: Action, x: &BigInt, y: &BigInt) -> BigInt {
        (action.operation().meaning)(&self.setting, x, y)
    }
}
