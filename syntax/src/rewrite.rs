//! Copies a checked spec into a simpler one with the same meaning: with loops written out, or with
//! each member of an extension replaced by its coefficients.

use std::collections::HashMap;

use num_traits::ToPrimitive;

use crate::limits::{self, MAX_STEPS};
use crate::{Binary, Error, Kind, LoopId, Node, NodeId, Nodes, Op, Spec, Unary};

/// A way to compute with the coefficients of members. Arguments and results have all of them, in
/// the order of storage. An error is a message about the operation.
pub trait Method {
    /// [`Unary::Inverse`], or an operation that is linear.
    fn unary(&mut self, nodes: &mut Nodes, op: Unary, x: &[NodeId]) -> Result<Vec<NodeId>, String>;

    /// A sum, a difference or a product.
    fn binary(&mut self, nodes: &mut Nodes, op: Binary, x: &[NodeId], y: &[NodeId]) -> Vec<NodeId>;

    /// `x` to the power of an integer.
    fn power(
        &mut self,
        nodes: &mut Nodes,
        x: &[NodeId],
        exponent: NodeId,
    ) -> Result<Vec<NodeId>, String>;
}

impl Spec {
    /// This spec with each loop written out that has a constant count and for which `unrolls`
    /// holds. Its index and its table entries become literals, and constants are folded.
    pub fn unrolled(&self, unrolls: impl Fn(LoopId) -> bool) -> Result<Self, Error> {
        self.rewritten(&unrolls, None)
    }

    /// This spec with its members taken apart, and their operations as `method` writes them. The
    /// formulas of [`Self::across`] stay as they are.
    pub fn in_coefficients(&self, method: &mut dyn Method) -> Result<Self, Error> {
        self.rewritten(&|_| false, Some(method))
    }

    fn rewritten(
        &self,
        unrolls: &dyn Fn(LoopId) -> bool,
        method: Option<&mut dyn Method>,
    ) -> Result<Self, Error> {
        let mut nodes = Nodes::new(self, self.tables.clone(), MAX_STEPS + self.nodes.len());
        let method = method.map(|method| method as _);
        let results = self.copy_into(&mut nodes, unrolls, method, &mut |_, _, _| None)?;
        let mut spec = self.clone();
        nodes.finish(&results, &mut spec);
        Ok(spec)
    }

    /// Copies the nodes to `nodes`, which has this spec's tables, and gives the copies of the results.
    pub(crate) fn copy_into<'a>(
        &'a self,
        nodes: &'a mut Nodes,
        unrolls: &'a dyn Fn(LoopId) -> bool,
        method: Option<&'a mut dyn Method>,
        replace: &'a mut Replace<'a>,
    ) -> Result<Vec<NodeId>, Error> {
        let mut scopes: HashMap<_, Vec<_>> = HashMap::new();
        for (index, node) in self.nodes.iter().enumerate() {
            scopes.entry(node.scope).or_default().push(NodeId(index));
        }
        let mut copier = Copier {
            spec: self,
            scopes: &scopes,
            unrolls,
            method,
            replace,
            nodes,
            copies: vec![vec![]; self.nodes.len()],
            budget: MAX_STEPS + self.nodes.len(),
        };
        copier.copy_pass(None, &Pass::default())?;
        Ok(self.results.iter().map(|&id| copier.single(id)).collect())
    }
}

/// May give another node for one that is copied, from its old number and its operation on the copies.
pub type Replace<'a> = dyn FnMut(&mut Nodes, NodeId, &Op) -> Option<NodeId> + 'a;

/// What stands for a node in the new spec: one node, or the coefficients of a member.
type Image = Vec<NodeId>;

/// One pass of a loop, or the whole formula, as the new spec has it.
#[derive(Default)]
struct Pass {
    variables: Vec<Image>,
    index: Option<NodeId>,
    /// The innermost loop around it that is kept.
    kept: Option<LoopId>,
}

struct Copier<'a, 'b> {
    spec: &'a Spec,
    /// The nodes of each loop, and those outside all loops.
    scopes: &'b HashMap<Option<LoopId>, Vec<NodeId>>,
    unrolls: &'a dyn Fn(LoopId) -> bool,
    /// Without one, members stay whole.
    method: Option<&'a mut dyn Method>,
    replace: &'a mut Replace<'a>,
    nodes: &'a mut Nodes,
    /// The latest copy of each node.
    copies: Vec<Image>,
    /// How many more nodes and passes may be copied.
    budget: usize,
}

impl Copier<'_, '_> {
    /// The copy of a node that has not been taken apart.
    fn single(&self, id: NodeId) -> NodeId {
        self.copies[id.0][0]
    }

    fn copy_pass(&mut self, scope: Option<LoopId>, pass: &Pass) -> Result<(), Error> {
        let mut finished: HashMap<LoopId, Vec<Image>> = HashMap::new();
        for &id in self.scopes.get(&scope).into_iter().flatten() {
            let node = self.spec.node(id);
            self.nodes.span = node.span;
            self.spend()?;
            self.copies[id.0] = match node.op {
                Op::InLoop(_, slot) => pass.variables[slot].clone(),
                Op::LoopIndex(_) => vec![pass.index.expect("it is in a loop")],
                Op::AfterLoop(inner, slot) => match finished.get(&inner) {
                    Some(variables) => variables[slot].clone(),
                    None => {
                        let variables = self.copy_loop(inner, pass.kept)?;
                        finished.entry(inner).or_insert(variables)[slot].clone()
                    }
                },
                _ => self
                    .copy_operation(id, node)
                    .map_err(|message| Error::new(node.span, message))?,
            };
            self.nodes.check_size()?;
        }
        Ok(())
    }

    fn copy_operation(&mut self, id: NodeId, node: &Node) -> Result<Image, String> {
        let is_member = |id: &NodeId| self.spec.node(*id).kind == Kind::Member;
        let has_member = node.kind == Kind::Member || node.op.arguments().iter().any(is_member);
        let nodes = &mut *self.nodes;
        let of = |id: NodeId| &self.copies[id.0];
        let (Some(method), true) = (&mut self.method, has_member) else {
            let op = node.op.map(|id| of(id)[0]);
            let replaced = (self.replace)(nodes, id, &op);
            return Ok(vec![replaced.unwrap_or_else(|| nodes.push(op, node.kind))]);
        };
        Ok(match node.op {
            Op::Member(ref coefficients) => {
                let mut copy = Image::from_iter(coefficients.iter().map(|&id| of(id)[0]));
                copy.resize(self.spec.degree(), nodes.literal(0, Kind::Residue));
                copy
            }
            Op::Coefficient(x, place) => vec![of(x)[place]],
            Op::Select(condition, x, y) => {
                let pairs = of(x).iter().zip(of(y));
                pairs
                    .map(|(&x, &y)| nodes.select(of(condition)[0], x, y))
                    .collect()
            }
            Op::Binary(Binary::Equal, x, y) => {
                let pairs = of(x).iter().zip(of(y));
                let each = Vec::from_iter(pairs.map(|(&x, &y)| nodes.binary(Binary::Equal, x, y)));
                let all = each
                    .into_iter()
                    .reduce(|all, next| nodes.binary(Binary::And, all, next));
                Image::from_iter(all)
            }
            Op::Binary(Binary::Power, x, exponent) => {
                method.power(nodes, of(x), of(exponent)[0])?
            }
            Op::Binary(op, x, y) => method.binary(nodes, op, of(x), of(y)),
            Op::Unary(op, x) => method.unary(nodes, op, of(x))?,
            ref op => unreachable!("{op:?} takes and gives no member"),
        })
    }

    /// Copies a loop, and gives its variables as they are afterwards.
    fn copy_loop(&mut self, id: LoopId, outer: Option<LoopId>) -> Result<Vec<Image>, Error> {
        let written = &self.spec.loops[id.0];
        let count = self.single(written.count);
        let initial = written
            .variables
            .iter()
            .map(|variable| self.copies[variable.initial.0].clone());
        let mut variables = Vec::from_iter(initial);
        let next = |copies: &[Image]| {
            Vec::from_iter(
                written
                    .variables
                    .iter()
                    .map(|variable| copies[variable.next.0].clone()),
            )
        };

        let passes = self.nodes.constant(count).and_then(|count| count.to_u32());
        if let Some(passes) = passes.filter(|_| (self.unrolls)(id)) {
            for number in 0..passes {
                self.spend()?;
                let pass = Pass {
                    variables,
                    index: Some(self.nodes.literal(number, Kind::Integer)),
                    kept: outer,
                };
                self.copy_pass(Some(id), &pass)?;
                variables = next(&self.copies);
            }
            return Ok(variables);
        }

        let (kept, current) = self.nodes.open_loop(count, &variables.concat(), outer);
        let pass = Pass {
            variables: grouped_like(&variables, &current),
            index: Some(self.nodes.push(Op::LoopIndex(kept), Kind::Integer)),
            kept: Some(kept),
        };
        self.copy_pass(Some(id), &pass)?;
        let last = self.nodes.close_loop(kept, &next(&self.copies).concat());
        Ok(grouped_like(&variables, &last))
    }

    fn spend(&mut self) -> Result<(), Error> {
        let left = self.budget.checked_sub(1);
        self.budget = left.ok_or_else(|| limits::too_many_steps(self.nodes.span))?;
        Ok(())
    }
}

/// `all`, cut into copies as long as those of `model`.
fn grouped_like(model: &[Image], all: &[NodeId]) -> Vec<Image> {
    let mut rest = all.iter().copied();
    let take = |copy: &Image| rest.by_ref().take(copy.len()).collect();
    model.iter().map(take).collect()
}
