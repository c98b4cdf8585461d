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
    /// For a product, what it shares.
    pub sharing: Vec<Sharing>,
    /// Whether its factors change places for that.
    pub swaps_factors: Vec<bool>,
    /// For a residue, whether it is a factor of several products with others, or of one in an inner loop.
    pub is_frequent_factor: Vec<bool>,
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

/// See [`Uses::is_frequent_factor`]. Only one factor of each product counts: the more frequent.
fn frequent_factors(spec: &Spec) -> Vec<bool> {
    let mut products = Vec::new();
    let mut uses = vec![0; spec.nodes.len()];
    for node in spec.nodes.iter().filter(|node| node.kind == Kind::Residue) {
        if let Op::Binary(Binary::Multiply, x, y) = node.op
            && x != y
        {
            let weighed =
                [x, y].map(|id| (id.0, 1 + usize::from(spec.node(id).scope != node.scope)));
            weighed.iter().for_each(|&(id, weight)| uses[id] += weight);
            products.push(weighed);
        }
    }
    let mut taken = vec![0; spec.nodes.len()];
    for [x, y] in products {
        let (id, weight) = std::cmp::max_by_key(x, y, |&(id, weight)| (weight, uses[id], id));
        taken[id] += weight;
    }
    taken.into_iter().map(|weight| weight > 1).collect()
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
            sharing: vec![Sharing::Nothing; count],
            swaps_factors: vec![false; count],
            is_frequent_factor: frequent_factors(spec),
            roots: (0..count).collect(),
            sums: vec![Some(Vec::new()); count],
        };
        for result in &spec.results {
            uses.sums[result.0] = None;
            uses.reduced[result.0] = if spec.lazy {
                Reduced::Lazily
            } else {
                Reduced::Fully
            };
        }
        uses.follow_back(spec, policy);
        if policy == Policy::Planned {
            let products = (0..count).filter_map(|at| {
                Some(Product {
                    at,
                    factors: factors(spec, at)?,
                })
            });
            let alone = uses.share_products(products.collect());
            uses.share_factors(&alone);
        }
        uses
    }

    /// From the results back, tells each node's arguments how it uses them.
    fn follow_back(&mut self, spec: &Spec, policy: Policy) {
        let mut users = vec![0; spec.nodes.len()];
        // For each node, up to two of the sums that it is in and that must be reduced.
        let mut bounded_sums = vec![Vec::new(); spec.nodes.len()];
        for (index, node) in spec.nodes.iter().enumerate().rev() {
            if policy == Policy::Stepwise && node.kind == Kind::Residue {
                self.reduced[index] = Reduced::Fully;
            } else if let (Some(roots), 1) = (&self.sums[index], users[index]) {
                self.joins_a_sum[index] = true;
                self.roots[index] = roots[0];
            }
            // Reducing it once is cheaper than a further step in each of those sums.
            if policy == Policy::Planned && bounded_sums[index].len() > 1 {
                self.reduced[index] = Reduced::Fully;
            }
            let wanted = self.wanted_of_arguments(spec, index, policy);
            let root = self.roots[index];
            for x in spec.arguments(NodeId(index)) {
                users[x.0] += 1;
                self.reduced[x.0] = self.reduced[x.0].max(wanted);
                match &mut self.sums[x.0] {
                    Some(roots) if is_sum(&node.op) && spec.node(x).scope == node.scope => {
                        roots.push(root)
                    }
                    other => *other = None,
                }
                let is_bounded = is_sum(&node.op) && self.reduced[root] != Reduced::Loosely;
                let known = &mut bounded_sums[x.0];
                if is_bounded && known.len() < 2 && !known.contains(&root) {
                    known.push(root);
                }
            }
        }
    }

    /// How far the node at `index` needs its arguments reduced.
    fn wanted_of_arguments(&self, spec: &Spec, index: usize, policy: Policy) -> Reduced {
        match spec.nodes[index].op {
            Op::Select(..) | Op::Unary(Unary::Half, _) => self.reduced[index],
            Op::Binary(Binary::Power, _, y) if written_power(spec, y, policy).is_some() => {
                Reduced::Loosely
            }
            Op::Binary(Binary::Multiply, ..)
            | Op::Unary(Unary::ToMontgomery | Unary::FromMontgomery, _) => Reduced::Loosely,
            ref op if is_sum(op) => Reduced::Loosely,
            _ => Reduced::Fully,
        }
    }

    /// The sums that a product is in, if there are several and nothing else uses it.
    fn several_sums(&self, product: &Product) -> Option<&[usize]> {
        self.sums[product.at]
            .as_deref()
            .filter(|roots| roots.len() > 1)
    }

    /// Decides which products go into several sums unreduced, and gives those that are then still
    /// reduced by themselves.
    ///
    /// Leaving a product unreduced saves its reduction. But a sum that has no product of its own would
    /// have needed no reduction, and now needs one, whose cost its shared products divide among them.
    /// A product is shared if its parts of those costs come to less than the one that it saves.
    fn share_products(&mut self, products: Vec<Product>) -> Vec<Product> {
        // For each sum, how many products are in it alone, and how many in other sums too.
        let mut own = vec![0; self.roots.len()];
        let mut common = vec![0u32; self.roots.len()];
        for product in &products {
            match self.several_sums(product) {
                Some(roots) => roots.iter().for_each(|&root| common[root] += 1),
                None => own[self.roots[product.at]] += 1,
            }
        }
        let mut has_shared = vec![false; self.roots.len()];
        for product in &products {
            let Some(roots) = self.several_sums(product) else {
                continue;
            };
            let newly_reduced = roots.iter().filter(|&&root| own[root] == 0);
            let cost: f64 = newly_reduced
                .map(|&root| 1.0 / f64::from(common[root]))
                .sum();
            if cost < 0.99 {
                roots.iter().for_each(|&root| has_shared[root] = true);
                self.sharing[product.at] = Sharing::Whole;
            }
        }
        let is_alone = |product: &Product| {
            let root = self.roots[product.at];
            self.sharing[product.at] == Sharing::Nothing && own[root] <= 1 && !has_shared[root]
        };
        products.into_iter().filter(is_alone).collect()
    }

    /// Finds the factors that several of `products` have, and puts each such factor second.
    fn share_factors(&mut self, products: &[Product]) {
        let is_no_square = |product: &&Product| product.factors[0] != product.factors[1];
        let products = Vec::from_iter(products.iter().filter(is_no_square));
        let mut uses = vec![0; self.roots.len()];
        for factor in products.iter().flat_map(|product| product.factors) {
            uses[factor.0] += 1;
        }
        let most_used = |product: &Product| {
            let [x, y] = product.factors;
            std::cmp::max_by_key(x, y, |factor| (uses[factor.0], *factor))
        };
        let mut chosen = vec![0; self.roots.len()];
        for product in &products {
            chosen[most_used(product).0] += 1;
        }
        for product in products {
            let factor = most_used(product);
            if chosen[factor.0] > 1 {
                self.sharing[product.at] = Sharing::Factor(chosen[factor.0]);
                self.swaps_factors[product.at] = factor == product.factors[0];
            }
        }
    }
}

/// A node that has [`factors`].
struct Product {
    at: usize,
    factors: [NodeId; 2],
}
