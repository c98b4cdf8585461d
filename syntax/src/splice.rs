//! Makes a new formula from copies of an old one, in which some nodes are replaced.

use crate::limits::MAX_STEPS;
use crate::rewrite::Replace;
use crate::{Error, Kind, NodeId, Nodes, Op, Operand, Output, Shape, Spec};

/// A formula that is being made. It has the clauses and the operands of the old one, and may get more
/// operands.
pub struct Splice<'a> {
    old: &'a Spec,
    operands: Vec<Operand>,
    /// The new formula's steps.
    pub nodes: Nodes,
}

impl<'a> Splice<'a> {
    /// A formula with no steps yet.
    pub fn of(old: &'a Spec) -> Self {
        Self {
            old,
            operands: old.operands.clone(),
            nodes: Nodes::new(old, old.tables.clone(), MAX_STEPS + old.nodes.len()),
        }
    }

    /// Adds an operand that is one residue, stored as a result is, and gives the node that reads it.
    pub fn residue_operand(&mut self, name: &str) -> NodeId {
        self.operands.push(Operand {
            name: name.into(),
            span: self.old.modulus_span,
            shape: Shape::Limbs(self.old.limbs.clone()),
            dimensions: vec![],
            is_table: false,
            in_extension: false,
            signed: false,
            bits: None,
            lazy: self.old.lazy,
            public: self.old.operands.iter().all(|operand| operand.public),
            is_residue: true,
            binding: None,
        });
        let read = Op::Operand(self.operands.len() - 1);
        self.nodes.push(read, Kind::Residue)
    }

    /// Adds the steps of the old formula, and gives its results.
    pub fn copy<'b>(&'b mut self, replace: &'b mut Replace<'b>) -> Result<Vec<NodeId>, Error> {
        (self.old).copy_into(&mut self.nodes, &|_| false, None, replace)
    }

    /// The formula that has `results` in place of the old ones, if it has those at all, and after
    /// them a result for each of `residues`.
    pub fn finish(self, results: Option<&[NodeId]>, residues: &[NodeId]) -> Spec {
        let mut spec = self.old.clone();
        spec.operands = self.operands;
        if results.is_none() {
            spec.outputs.clear();
            spec.carry_out = false;
        }
        let mut all = results.unwrap_or_default().to_vec();
        for &residue in residues {
            spec.outputs.push(Output {
                results: all.len()..all.len() + 1,
                dimensions: vec![],
                in_extension: false,
                own_shape: None,
            });
            all.push(residue);
        }
        self.nodes.finish(&all, &mut spec);
        spec
    }
}
