//! The [`Monoid`]s of wrapping integers and of members of an extension, which give them their powers.

use super::{Formula, Lowered, Operands};
use crate::analysis::Width;
use crate::ir::{Builder, Word};
use crate::limbs::{Integer, Parts, Sum, Whole};
use crate::ring::Ring;
use crate::ring::power::{self, Monoid, Residues};
use crate::tower::in_coefficients;
use carry_chain_syntax::{Error, NodeId, Spec};
use std::marker::PhantomData;

impl<N: Integer> Formula<'_, N> {
    /// The node `id`, which is the integer `x` to the power of `exponent`, wrapped to N limbs.
    pub(super) fn wrapping_power(&self, id: NodeId, x: NodeId, exponent: NodeId) -> N {
        let b = self.b;
        let width = &self.analysis.wrapped_width(id);
        let integers = Wrapping::<N> {
            width,
            holder: PhantomData,
        };
        let base = self.number(x).wrapped(b, width);
        let power = power::power(
            b,
            &integers,
            &base,
            self.number(exponent),
            self.secrets[exponent.0],
        );
        self.stored(&power, self.spec.signed)
    }

    /// The member `x` to the power of `exponent`.
    pub(super) fn power_of_member(&self, x: NodeId, exponent: NodeId) -> Result<Vec<N>, Error> {
        let formula = |is_square| {
            in_coefficients(&self.spec.product_of_members(is_square)).map(|spec| spec.into_owned())
        };
        let members = Members {
            ring: self.ring(),
            product: formula(false)?,
            square: formula(true)?,
        };
        let base = self.member(x).to_vec();
        let secrecy = self.secrets[exponent.0];
        Ok(power::power(
            self.b,
            &members,
            &base,
            self.number(exponent),
            secrecy,
        ))
    }

    pub(super) fn member(&self, id: NodeId) -> &[N] {
        match &self.lowered[id.0] {
            Some(Lowered::Member(coefficients)) => coefficients,
            _ => unreachable!("a checked spec has a lowered member here"),
        }
    }
}

/// The integers modulo 2^(32 `width`).
struct Wrapping<'a, N> {
    width: &'a Width,
    holder: PhantomData<N>,
}

impl<N: Integer> Monoid for &Wrapping<'_, N> {
    type Element = N::Limbs;
    type Kept = <N::Limbs as Parts>::Own;

    fn one(self, b: &Builder) -> N::Limbs {
        N::literal(1).wrapped(b, self.width)
    }

    fn multiply(self, b: &Builder, x: &N::Limbs, y: &N::Limbs) -> N::Limbs {
        let product = Sum::product(&N::from_limbs(b, x), &N::from_limbs(b, y));
        N::sum(b, &product, Some(self.width)).wrapped(b, self.width)
    }

    fn keep(self, b: &Builder, x: &N::Limbs) -> Self::Kept {
        x.own(b)
    }

    fn resume(self, b: &Builder, kept: &Self::Kept) -> N::Limbs {
        Parts::from_own(b, kept, self.width)
    }

    fn kept_width(self, b: &Builder) -> Width {
        N::Limbs::own_width(b, self.width)
    }

    /// A low half is half of a product, and has no reduction.
    fn words(self) -> usize {
        self.width.typical().div_ceil(2)
    }

    fn agree(self, b: &Builder, count: Word) -> Word {
        N::Limbs::agree(b, count)
    }
}

/// The members of an extension of `ring`, each as its coefficients.
struct Members<'a, N> {
    ring: &'a dyn Ring<N>,
    /// The formulas of [`Spec::product_of_members`], in scalars.
    product: Spec,
    square: Spec,
}

impl<N: Integer> Members<'_, N> {
    fn degree(&self) -> usize {
        self.product.degree()
    }

    fn residues(&self) -> Residues<'_, N> {
        Residues::of(self.ring)
    }
}

impl<N: Integer> Monoid for &Members<'_, N> {
    type Element = Vec<N>;
    type Kept = <N::Limbs as Parts>::Own;

    fn one(self, b: &Builder) -> Vec<N> {
        let mut one = vec![self.ring.one(b)];
        one.resize(self.degree(), N::literal(0));
        one
    }

    fn multiply(self, b: &Builder, x: &Vec<N>, y: &Vec<N>) -> Vec<N> {
        let (spec, factors) = if x == y {
            (&self.square, &[x.as_slice()][..])
        } else {
            (&self.product, &[x.as_slice(), y.as_slice()][..])
        };
        let formula = Formula::new(b, spec, Operands::Residues(factors), Some(self.ring));
        let mut formula = formula.expect("a product passes every check");
        for index in 0..spec.nodes.len() {
            formula
                .lower(NodeId(index))
                .expect("a product has no integer and no loop");
        }
        spec.results
            .iter()
            .map(|&id| formula.number(id).clone())
            .collect()
    }

    fn keep(self, b: &Builder, x: &Vec<N>) -> Self::Kept {
        let each = x
            .iter()
            .map(|coefficient| self.residues().keep(b, coefficient));
        each.reduce(|low, high| low.followed_by(b, &high))
            .expect("a member has a coefficient")
    }

    fn resume(self, b: &Builder, kept: &Self::Kept) -> Vec<N> {
        let width = self.residues().kept_width(b);
        let coefficient = |place: usize| {
            let own = kept.part(b, width.index() * place, &width);
            self.residues().resume(b, &own)
        };
        (0..self.degree()).map(coefficient).collect()
    }

    fn kept_width(self, b: &Builder) -> Width {
        (self.residues().kept_width(b).at(0) * self.degree()).into()
    }

    fn words(self) -> usize {
        self.ring.words() * self.degree()
    }

    fn agree(self, b: &Builder, count: Word) -> Word {
        self.ring.agree(b, count)
    }
}
