//! What a formula asks of a schedule, in a few numbers.

use crate::analysis::{Analysis, words_in};
use crate::machine::tuned::convolution::WIDE_DIGITS_FROM;
use crate::machine::tuned::lanes::WIDEST_EVER_ALONE;
use crate::machine::tuned::ring::{MANY_PRODUCTS, WIDEST_UNROLLED};
use crate::tower::in_coefficients;
use carry_chain_syntax::{Binary, Error, Kind, Modulus, Node, NodeId, Op, Spec, Unary};

/// Widths are in words, with a symbolic length at its typical value.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    /// Roughly how many products of residues a row takes.
    pub products: usize,
    /// How many of them stand in the code.
    pub written_products: usize,
    /// The scalars of operands and results that are residues.
    pub residues: usize,
    /// The words of a modulus, without the zeros above a constant.
    pub modulus: usize,
    /// The widest number that must be one block across lanes: a residue, or an argument of `.gcd()`.
    pub in_one_block: usize,
    /// The widest short side of a product or a division. The time of those grows with it.
    pub quadratic: usize,
    /// The same among integers alone.
    pub integer_quadratic: usize,
    /// The widest short side of a product, or divisor that products can divide by.
    pub factor: usize,
    /// Whether all that is quadratic is greatest common divisors.
    pub is_only_gcd: bool,
    /// Whether it has a loop, or a step that is as long as one.
    pub has_loops: bool,
    /// Whether it takes square roots of residues, or asks if there are any.
    pub has_roots: bool,
    /// Whether it takes powers of an extension's members, whose coefficients then stay together.
    pub has_members: bool,
    /// How many steps it has.
    pub steps: usize,
    /// The widest number of all.
    pub widest: usize,
}

impl Work {
    /// Across rows, it is that of taking in a row, with room for the other formulas.
    pub fn of(spec: &Spec) -> Result<Self, Error> {
        if let Some(across) = &spec.across {
            let joining = Self::of(&across.combine)?;
            let finishing = Self::of(&across.finish)?;
            let absorbing = Self::of(&across.absorb)?;
            return Ok(absorbing.with_room_for(&joining).with_room_for(&finishing));
        }
        let spec = &*in_coefficients(spec)?;
        let analysis = Analysis::new(spec)?;
        let radix = analysis.width.typical();
        let mut work = Self {
            is_only_gcd: true,
            widest: radix,
            has_loops: !spec.loops.is_empty() || spec.nodes.iter().any(|node| is_long(&node.op)),
            has_roots: spec.nodes.iter().any(|node| is_root(&node.op)),
            has_members: spec.nodes.iter().any(|node| node.kind == Kind::Member),
            steps: spec.nodes.len(),
            ..Self::default()
        };
        if let Some(modulus) = &spec.modulus {
            work.modulus = match modulus {
                Modulus::Constant(modulus) => words_in(modulus),
                Modulus::Operand(_) => radix,
            };
            work.in_one_block = radix;
            work.is_only_gcd = false;
        }
        let is_residue = |id: &&NodeId| spec.node(**id).kind == Kind::Residue;
        let operands = spec.operands.iter().filter(|operand| operand.is_residue);
        work.residues = spec.results.iter().filter(is_residue).count()
            + operands.map(|operand| operand.count()).sum::<usize>();
        // The words of an integer that are computed.
        let words = |id: NodeId| {
            let own = analysis.range(id).map_or(usize::MAX, |range| range.words());
            (analysis.needed(id)).map_or(own, |needed| own.min(needed.typical()))
        };
        for (index, node) in spec.nodes.iter().enumerate() {
            work.count_products(node, spec.degree());
            if node.kind != Kind::Integer {
                continue;
            }
            work.widest = work.widest.max(words(NodeId(index)));
            match node.op {
                Op::Binary(Binary::Multiply, x, y) => work.has_factor(words(x).min(words(y))),
                Op::Binary(Binary::Divide | Binary::Remainder, _, y) => match words(y) {
                    divisor @ WIDE_DIGITS_FROM.. => work.has_factor(divisor),
                    divisor => work.multiplies(divisor),
                },
                Op::Unary(Unary::Isqrt, x) => work.multiplies(words(x).div_ceil(2).div_ceil(2)),
                Op::Binary(Binary::WrappingPower, ..) => work.has_factor(words(NodeId(index))),
                Op::Binary(Binary::Gcd, x, y) => {
                    let wider = words(x).max(words(y));
                    work.in_one_block = work.in_one_block.max(wider);
                    work.integer_quadratic = work.integer_quadratic.max(wider);
                }
                _ => {}
            }
        }
        if work.products > 0 {
            work.factor = work.factor.max(work.modulus);
        }
        work.quadratic = work.modulus.max(work.integer_quadratic);
        Ok(work)
    }

    /// Whether its numbers would not fit in one thread's registers.
    pub fn is_too_wide_for_a_thread(&self) -> bool {
        let has_wide_products = self.modulus > WIDEST_UNROLLED && self.products > 0;
        has_wide_products || self.quadratic > WIDEST_EVER_ALONE
    }

    fn has_factor(&mut self, words: usize) {
        self.multiplies(words);
        self.factor = self.factor.max(words);
    }

    fn with_room_for(self, other: &Self) -> Self {
        Self {
            in_one_block: self.in_one_block.max(other.in_one_block),
            quadratic: self.quadratic.max(other.quadratic),
            factor: self.factor.max(other.factor),
            is_only_gcd: self.is_only_gcd && other.is_only_gcd,
            has_roots: self.has_roots || other.has_roots,
            widest: self.widest.max(other.widest),
            ..self
        }
    }

    fn multiplies(&mut self, words: usize) {
        self.integer_quadratic = self.integer_quadratic.max(words);
        self.is_only_gcd = false;
    }

    fn count_products(&mut self, node: &Node, degree: usize) {
        let (written, run) = match node.op {
            Op::Binary(Binary::Power, ..) if node.kind == Kind::Member => {
                (3 * degree.pow(2), MANY_PRODUCTS)
            }
            Op::Binary(Binary::Power, ..) | Op::Unary(Unary::IsSquare | Unary::Sqrt, _) => {
                (2, MANY_PRODUCTS)
            }
            Op::Binary(Binary::Multiply, ..) | Op::Unary(Unary::ToMontgomery, _)
                if node.kind == Kind::Residue =>
            {
                (1, node.scope.map_or(1, |_| MANY_PRODUCTS))
            }
            _ => (0, 0),
        };
        self.written_products += written;
        self.products += run;
    }
}

fn is_root(op: &Op) -> bool {
    matches!(op, Op::Unary(Unary::Sqrt | Unary::IsSquare, _))
}

fn is_long(op: &Op) -> bool {
    use {Binary::*, Unary::*};
    is_root(op)
        || matches!(
            op,
            Op::Binary(Power | WrappingPower | Gcd | Divide | Remainder, ..)
                | Op::Unary(Inverse | Isqrt, _)
        )
}
