//! The reference: what a spec means, on unbounded integers.

use num_bigint::{BigInt, BigUint};
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

use crate::{Binary, Kind, LoopId, Modulus, NodeId, Op, Spec, Unary, integer, modular};

impl Spec {
    /// The results for one value of each operand, all in their stored forms, with a `bool` as 0 or
    /// 1 and a prepared value as its modulus.
    ///
    /// # Panics
    /// If N is symbolic, or the count of operands is wrong.
    pub fn evaluate(&self, operands: &[BigUint]) -> Vec<BigUint> {
        assert_eq!(
            operands.len(),
            self.operands.len(),
            "operands of `{}`",
            self.text
        );
        let modulus = match &self.modulus {
            Some(Modulus::Constant(modulus)) => modulus.clone(),
            Some(Modulus::Operand(index)) => operands[*index].clone(),
            None => BigUint::one(),
        };
        if self.is_prepare() {
            return vec![modulus];
        }
        let words = self.words(&self.limbs).expect("a literal N");
        let mut machine = Machine {
            spec: self,
            operands,
            // What a zero modulus gives is unspecified.
            modulus: modulus.max(BigUint::one()).into(),
            radix: BigInt::one() << (32 * words),
            values: vec![BigInt::ZERO; self.nodes.len()],
            variables: vec![vec![]; self.loops.len()],
        };
        machine.run(None);
        let stored = |&id: &NodeId| {
            let value = &machine.values[id.0];
            match self.node(id).kind {
                Kind::Residue if self.montgomery => value * &machine.radix % &machine.modulus,
                _ => value.mod_floor(&machine.radix),
            }
        };
        let mut results: Vec<BigInt> = self.results.iter().map(stored).collect();
        if self.carry_out {
            results.push((results[0] != machine.values[self.results[0].0]).into());
        }
        results
            .into_iter()
            .map(|result| result.into_parts().1)
            .collect()
    }
}

struct Machine<'a> {
    spec: &'a Spec,
    operands: &'a [BigUint],
    modulus: BigInt,
    /// 2^(bits of N limbs)
    radix: BigInt,
    values: Vec<BigInt>,
    variables: Vec<Vec<BigInt>>,
}

impl Machine<'_> {
    /// Evaluates the nodes of `scope` once.
    fn run(&mut self, scope: Option<LoopId>) {
        let mut finished = None;
        for (index, node) in self.spec.nodes.iter().enumerate() {
            if node.scope != scope {
                continue;
            }
            if let Op::AfterLoop(id, _) = node.op
                && finished.replace(id) != Some(id)
            {
                self.repeat(id);
            }
            let value = self.value(&node.op, node.kind);
            self.values[index] = match node.kind {
                Kind::Residue => value.mod_floor(&self.modulus),
                _ => value,
            };
        }
    }

    fn repeat(&mut self, id: LoopId) {
        let repeated = &self.spec.loops[id.0];
        let variables = || repeated.variables.iter();
        let mut left = self.values[repeated.count.0].clone();
        self.variables[id.0] = variables()
            .map(|v| self.values[v.initial.0].clone())
            .collect();
        while left.is_positive() {
            self.run(Some(id));
            self.variables[id.0] = variables().map(|v| self.values[v.next.0].clone()).collect();
            left -= 1;
        }
    }

    fn value(&self, op: &Op, kind: Kind) -> BigInt {
        let of = |id: NodeId| &self.values[id.0];
        match *op {
            Op::Operand(index) => {
                let stored = BigInt::from(self.operands[index].clone());
                match kind {
                    Kind::Residue if self.spec.montgomery => stored * self.inverse(&self.radix),
                    _ => stored,
                }
            }
            Op::Literal(ref value) => value.clone(),
            Op::Unary(Unary::Not, x) if kind == Kind::Bool => of(x).is_zero().into(),
            Op::Unary(op, x) => self.unary(op, of(x)),
            Op::Binary(Binary::Power, x, y) => of(x).modpow(&of(y).abs(), &self.modulus),
            Op::Binary(op, x, y) => integer::binary(op, of(x), of(y)),
            Op::Select(condition, x, y) => of(if of(condition).is_one() { x } else { y }).clone(),
            Op::InLoop(id, variable) | Op::AfterLoop(id, variable) => {
                self.variables[id.0][variable].clone()
            }
        }
    }

    fn unary(&self, op: Unary, x: &BigInt) -> BigInt {
        match op {
            Unary::Wrap => x.mod_floor(&self.radix),
            Unary::Residue => x.clone(),
            Unary::Half if x.is_odd() => (x + &self.modulus) >> 1,
            Unary::Half => x >> 1,
            Unary::Inverse => self.inverse(x),
            Unary::Sqrt => modular::sqrt(x.magnitude(), self.modulus.magnitude()).into(),
            Unary::IsSquare => modular::is_square(x.magnitude(), self.modulus.magnitude()).into(),
            Unary::ToMontgomery => x * &self.radix,
            Unary::FromMontgomery => x * self.inverse(&self.radix),
            _ => integer::unary(op, x).expect("an operation on integers"),
        }
    }

    fn inverse(&self, x: &BigInt) -> BigInt {
        (x % &self.modulus)
            .modinv(&self.modulus)
            .unwrap_or_default()
    }
}
