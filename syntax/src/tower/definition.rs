//! Writes the operations on members as their definition has them, for the prover.

use num_traits::{One, Signed, Zero};

use super::Tower;
use crate::limits::{self, MAX_STEPS};
use crate::{Binary, Error, Kind, Method, NodeId, Nodes, Spec, Unary, square_and_multiply};

impl Spec {
    /// This spec with only scalars, in which each product of members is multiplied out in full.
    /// It refuses their inverses, and their powers unless the exponent is a constant.
    pub fn multiplied_out(&self) -> Result<Self, Error> {
        self.in_coefficients(&mut Definition(Tower::of(self)))
    }
}

struct Definition(Tower);

impl Definition {
    /// The sum over all i and j of `x[i] * y[j]` times the product of the i-th and j-th basis members.
    fn multiply(&self, nodes: &mut Nodes, x: &[NodeId], y: &[NodeId]) -> Vec<NodeId> {
        let tower = &self.0;
        let zero = nodes.literal(0, Kind::Residue);
        let mut sums = vec![zero; x.len()];
        for (i, &x) in x.iter().enumerate().filter(|&(_, &x)| x != zero) {
            for (j, &y) in y.iter().enumerate().filter(|&(_, &y)| y != zero) {
                let product = nodes.binary(Binary::Multiply, x, y);
                let factors = tower.multiply(&tower.basis(i), &tower.basis(j));
                for (sum, factor) in sums.iter_mut().zip(factors) {
                    if factor.is_zero() {
                        continue;
                    }
                    let mut term = product;
                    if !factor.is_one() {
                        let factor = nodes.literal(factor, Kind::Residue);
                        term = nodes.binary(Binary::Multiply, factor, product);
                    }
                    if *sum != zero {
                        term = nodes.binary(Binary::Add, *sum, term);
                    }
                    *sum = term;
                }
            }
        }
        sums
    }
}

impl Method for Definition {
    fn unary(&mut self, nodes: &mut Nodes, op: Unary, x: &[NodeId]) -> Result<Vec<NodeId>, String> {
        if op == Unary::Inverse {
            return Err("an inverse cannot be multiplied out".into());
        }
        Ok(x.iter().map(|&x| nodes.unary(op, x)).collect())
    }

    fn binary(&mut self, nodes: &mut Nodes, op: Binary, x: &[NodeId], y: &[NodeId]) -> Vec<NodeId> {
        if op == Binary::Multiply {
            return self.multiply(nodes, x, y);
        }
        let pairs = x.iter().zip(y);
        pairs.map(|(&x, &y)| nodes.binary(op, x, y)).collect()
    }

    fn power(
        &mut self,
        nodes: &mut Nodes,
        x: &[NodeId],
        exponent: NodeId,
    ) -> Result<Vec<NodeId>, String> {
        let exponent = nodes
            .constant(exponent)
            .filter(|exponent| !exponent.is_negative());
        let exponent =
            exponent.ok_or("only a power by a constant from 0 up can be multiplied out")?;
        if exponent.bits().saturating_mul(x.len().pow(2) as u64) > MAX_STEPS as u64 {
            return Err(limits::too_many_steps(nodes.span).message);
        }
        let multiply = |x: &Vec<NodeId>, y: &Vec<NodeId>| self.multiply(nodes, x, y);
        let power = square_and_multiply(&x.to_vec(), exponent.magnitude(), multiply);
        Ok(power.unwrap_or_else(|| {
            let one = self.0.basis(0).into_iter();
            one.map(|each| nodes.literal(each, Kind::Residue)).collect()
        }))
    }
}
