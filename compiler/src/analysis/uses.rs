//! How each node is used, which decides what can be put off and what can be shared.

use crate::machine::tuned::field::{LONGEST_WRITTEN_POWER, WIDEST_WRITTEN_POWER};
use carry_chain_syntax::{Binary, Kind, Modulus, NodeId, Op, Spec, Unary};
use num_traits::ToPrimitive;

/// How far a residue must be reduced. A ring may always go further.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reduced {
    /// Any representative that its ring takes back.
    Loosely,
    /// Below twice the modulus, and within the modulus's words.
    Lazily,
    /// Below the modulus.
    Fully,
}

/// When the residues of a formula are reduced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// After every step.
    Stepwise,
    /// As late as their users allow, and sums only as a whole.
    Deferred,
    /// As `Deferred`, and within short powers too.
    OnDemand,
    /// As `OnDemand`, but early where that saves several users a step, and with [`Sharing`].
    Planned,
}

/// What a product of residues has in common with others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Nothing,
    /// Several sums take it unreduced, which leaves fewer reductions in all.
    Whole,
    /// This many products, each reduced by itself, have its second factor.
    Factor(usize),
}

/// Facts about each node, by its index.
pub struct Uses {
    /// Whether its only user is a sum in the same loop, which can take its terms uncomputed.
    pub joins_a_sum: Vec<bool>,
    /// For a residue, how far its users need it reduced.
    pub reduced: Vec<Reduced>,
    /// For a product, what it shares, and whether its factors change places for that.
    pub sharing: Vec<(Sharing, bool)>,
    /// The node at which the sum that it is part of is computed.
    roots: Vec<usize>,
    /// For a node that only sums in its own loop use, the roots of those.
    sums: Vec<Option<Vec<usize>>>,
}

/// Whether `op` adds, subtracts or negates.
pub fn is_sum(op: &Op) -> bool {
    matches!(
        op,
        Op::Unary(Unary::Negate, _) | Op::Binary(Binary::Add | Binary::Subtract, ..)
    )
}

/// The factors of a product of two residues, neither of them a literal.
pub fn factors(spec: &Spec, index: usize) -> Option<[NodeId; 2]> {
    let is_literal = |id| matches!(spec.node(id).op, Op::Literal(_));
    match spec.nodes[index].op {
        Op::Binary(Binary::Multiply, x, y) if !is_literal(x) && !is_literal(y) => {
            (spec.nodes[index].kind == Kind::Residue).then_some([x, y])
        }
        _ => None,
    }
}

/// The exponent `id`, if a power by it is written out as loosely reduced products.
pub fn written_power(spec: &Spec, id: NodeId, policy: Policy) -> Option<u32> {
    match (&spec.node(id).op, &spec.modulus) {
        (Op::Literal(exponent), Some(Modulus::Constant(modulus)))
            if modulus.bits() <= WIDEST_WRITTEN_POWER && policy != Policy::Deferred =>
        {
            (exponent.to_u32()).filter(|exponent| (2..=LONGEST_WRITTEN_POWER).contains(exponent))
        }
        _ => None,
    }
}

impl Uses {
    pub fn new(spec: &Spec, policy: Policy) -> Self {
        let count = spec.nodes.len();
        let mut uses = Self {
            joins_a_sum: vec![false; count],
            reduced: vec![Reduced::Loosely; count],
            sharing: vec![(Sharing::Nothing, false); count],
            roots: (0..count).collect(),
            sums: vec![Some(Vec::new()); count],
        };
        // Each node's users, and the roots of those that are sums with a bound to meet.
        let (mut users, mut bounded) = (vec![0; count], vec![Vec::new(); count]);
        for result in &spec.results {
            uses.sums[result.0] = None;
            uses.reduced[result.0] = [Reduced::Fully, Reduced::Lazily][usize::from(spec.lazy)];
        }
        for (index, node) in spec.nodes.iter().enumerate().rev() {
            if policy == Policy::Stepwise && node.kind == Kind::Residue {
                uses.reduced[index] = Reduced::Fully;
            } else if let (Some(roots), 1) = (&uses.sums[index], users[index]) {
                (uses.joins_a_sum[index], uses.roots[index]) = (true, roots[0]);
            }
            // Reducing it once is cheaper than a further step in each of those sums.
            if policy == Policy::Planned && bounded[index].len() > 1 {
                uses.reduced[index] = Reduced::Fully;
            }
            let wants = match node.op {
                Op::Select(..) | Op::Unary(Unary::Half, _) => uses.reduced[index],
                Op::Binary(Binary::Power, _, y) if written_power(spec, y, policy).is_some() => {
                    Reduced::Loosely
                }
                Op::Binary(Binary::Multiply, ..)
                | Op::Unary(Unary::ToMontgomery | Unary::FromMontgomery, _) => Reduced::Loosely,
                ref op if is_sum(op) => Reduced::Loosely,
                _ => Reduced::Fully,
            };
            let root = uses.roots[index];
            for x in spec.arguments(NodeId(index)) {
                users[x.0] += 1;
                uses.reduced[x.0] = uses.reduced[x.0].max(wants);
                match &mut uses.sums[x.0] {
                    Some(roots) if is_sum(&node.op) && spec.node(x).scope == node.scope => {
                        roots.push(root)
                    }
                    other => *other = None,
                }
                let is_bounded = is_sum(&node.op) && uses.reduced[root] != Reduced::Loosely;
                if is_bounded && bounded[x.0].len() < 2 && !bounded[x.0].contains(&root) {
                    bounded[x.0].push(root);
                }
            }
        }
        if policy == Policy::Planned {
            uses.share(spec);
        }
        uses
    }

    fn share(&mut self, spec: &Spec) {
        let count = spec.nodes.len();
        let products = Vec::from_iter((0..count).filter_map(|at| Some((at, factors(spec, at)?))));
        // For each sum, the products that are its own, and those that it has with other sums.
        let (mut own, mut common) = (vec![0; count], vec![0u32; count]);
        for &(at, _) in &products {
            match &self.sums[at] {
                Some(roots) if roots.len() > 1 => roots.iter().for_each(|&root| common[root] += 1),
                _ => own[self.roots[at]] += 1,
            }
        }
        // A common product saves its own reduction. It pays its part of one for each sum that had none.
        let mut has_common = vec![false; count];
        for &(at, _) in &products {
            let Some(roots) = self.sums[at].as_ref().filter(|roots| roots.len() > 1) else {
                continue;
            };
            let unpaid = roots.iter().filter(|&&root| own[root] == 0);
            let shares = unpaid.map(|&root| 1.0 / f64::from(common[root]));
            if shares.sum::<f64>() < 0.99 {
                self.sharing[at].0 = Sharing::Whole;
                roots.iter().for_each(|&root| has_common[root] = true);
            }
        }
        let is_alone = |&(at, [x, y]): &(usize, [NodeId; 2])| {
            let root = self.roots[at];
            x != y && self.sharing[at].0 == Sharing::Nothing && own[root] <= 1 && !has_common[root]
        };
        let alone = Vec::from_iter(products.into_iter().filter(is_alone));
        let (mut offered, mut taken) = (vec![0; count], vec![0; count]);
        (alone.iter().flat_map(|product| product.1)).for_each(|x| offered[x.0] += 1);
        let most_used = |[x, y]: [NodeId; 2]| std::cmp::max_by_key(x, y, |x| (offered[x.0], *x));
        (alone.iter()).for_each(|&(_, pair)| taken[most_used(pair).0] += 1);
        for (at, pair) in alone {
            if let users @ 2.. = taken[most_used(pair).0] {
                self.sharing[at] = (Sharing::Factor(users), most_used(pair) == pair[0]);
            }
        }
    }
}
