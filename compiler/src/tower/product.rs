//! Products and squares, each level by whichever method costs less.
//!
//! Devegili, Ó hÉigeartaigh, Scott and Dahab compare these methods in "Multiplication and Squaring
//! on Pairing-Friendly Fields" (2006).

use carry_chain_syntax::NodeId;

use super::Level;
use super::field::{Field, Member, Term};

/// What is assumed of a modulus that is an operand.
const USUAL_WORDS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Schoolbook,
    Karatsuba,
    /// For a square in a level whose generator is a square root.
    Complex,
}

/// How to multiply in one level.
pub struct Plan {
    way: Way,
    /// A rough count of a GPU's issue slots, where a wide multiply takes two.
    pub cost: usize,
}

impl Field<'_> {
    /// `x * y`, as long as the longer.
    pub fn multiply(&mut self, x: &[NodeId], y: &[NodeId]) -> Member {
        let length = x.len().max(y.len());
        let mut factors = [self.trimmed(x), self.trimmed(y)];
        factors.sort_by_key(|factor| factor.len());
        let [x, y] = factors;
        let has_constant = x
            .iter()
            .chain(y)
            .any(|&id| self.nodes.constant(id).is_some());
        let product = if x.len() < y.len() {
            y.chunks(x.len())
                .flat_map(|block| self.multiply(x, block))
                .collect()
        } else if has_constant {
            self.schoolbook(x, y)
        } else {
            match self.plan(x.len(), x == y).way {
                Way::Schoolbook => self.schoolbook(x, y),
                Way::Karatsuba => self.karatsuba(x, y),
                Way::Complex => self.complex_square(x),
            }
        };
        self.padded(product, length)
    }

    /// The cheapest way to multiply two members of `length` coefficients. It leaves out the
    /// reductions, since every way has about one for each coefficient.
    pub fn plan(&self, length: usize, is_square: bool) -> Plan {
        let modulus = self.nodes.modulus();
        let words = modulus.map_or(USUAL_WORDS, |modulus| modulus.bits().div_ceil(32) as usize);
        let product_cost = 2 * words * words;
        let sum_cost = 2 * words + 1;
        let products = if is_square {
            length * (length + 1) / 2
        } else {
            length * length
        };
        let schoolbook = Plan {
            way: Way::Schoolbook,
            cost: products * product_cost + (length - 1) * sum_cost,
        };
        if length == 1 {
            return schoolbook;
        }

        let Level {
            degree,
            block,
            value,
        } = self.level(length);
        let pairs = degree * (degree - 1) / 2;
        let of_blocks = |is_square| self.plan(*block, is_square).cost;
        let split = if is_square && *degree == 2 && value.len() == 1 {
            Plan {
                way: Way::Complex,
                cost: 2 * of_blocks(false) + 3 * block * sum_cost,
            }
        } else {
            let sums = if is_square { 4 * pairs } else { 5 * pairs };
            Plan {
                way: Way::Karatsuba,
                cost: (degree + pairs) * of_blocks(is_square) + sums * block * sum_cost,
            }
        };
        if split.cost < schoolbook.cost {
            split
        } else {
            schoolbook
        }
    }

    /// Each coefficient as one sum of products: `x` goes into a matrix, which `y` is multiplied by.
    fn schoolbook(&mut self, x: &[NodeId], y: &[NodeId]) -> Member {
        let is_constant = y.iter().all(|&id| self.nodes.constant(id).is_some());
        let (x, y) = if is_constant { (y, x) } else { (x, y) };
        let mut columns = vec![];
        for (place, &factor) in y.iter().enumerate() {
            if self.is_zero(factor) {
                continue;
            }
            let mut column = x.to_vec();
            if x == y {
                // A square has each product of two different coefficients twice.
                column[..place].fill(self.constant(0));
                let doubled = self.add(x, x);
                column[place + 1..].copy_from_slice(&doubled[place + 1..]);
            }
            columns.push((factor, self.times_basis(column, place)));
        }
        self.combination(&columns, x.len())
    }

    /// The sum of `members` of this `length`, each times its factor from the prime field.
    pub fn combination(&mut self, members: &[(NodeId, Member)], length: usize) -> Member {
        let coefficient = |at: usize| {
            let terms = members
                .iter()
                .map(|(factor, member)| self.product(*factor, member[at]));
            let terms = Vec::from_iter(terms);
            self.sum(terms)
        };
        (0..length).map(coefficient).collect()
    }

    /// `x` times the member whose only coefficient is a 1 at `place`.
    fn times_basis(&mut self, mut x: Member, place: usize) -> Member {
        for level in self.tower.levels.iter().rev() {
            for _ in 0..place / level.block % level.degree {
                x = x
                    .chunks(level.length())
                    .flat_map(|part| self.times_generator(part))
                    .collect();
            }
        }
        x
    }

    /// `x` times the generator of its level.
    pub fn times_generator(&mut self, x: &[NodeId]) -> Member {
        let level = self.level(x.len());
        let (lower, top) = x.split_at(x.len() - level.block);
        let mut product = [vec![self.constant(0); level.block], lower.to_vec()].concat();
        for (block, factor) in product.chunks_mut(level.block).zip(&level.value) {
            let factor = self.constants(factor);
            let wrapped = self.multiply(top, &factor);
            block.copy_from_slice(&self.add(block, &wrapped));
        }
        product
    }

    /// One product of blocks for each pair, where the schoolbook has two.
    fn karatsuba(&mut self, x: &[NodeId], y: &[NodeId]) -> Member {
        let Level {
            degree,
            block,
            value,
        } = self.level(x.len());
        let x = Vec::from_iter(x.chunks(*block));
        let y = Vec::from_iter(y.chunks(*block));
        let diagonal = Vec::from_iter(x.iter().zip(&y).map(|(x, y)| self.multiply(x, y)));
        // The terms of each power of the generator.
        let mut powers = vec![vec![]; 2 * degree - 1];
        for i in 0..*degree {
            powers[2 * i].push(Term::plus(diagonal[i].clone()));
            for j in 0..i {
                let left = self.add(x[j], x[i]);
                let right = self.add(y[j], y[i]);
                powers[i + j].extend([
                    Term::plus(self.multiply(&left, &right)),
                    Term::minus(diagonal[i].clone()),
                    Term::minus(diagonal[j].clone()),
                ]);
            }
        }
        for power in (*degree..powers.len()).rev() {
            let high = self.total(&powers[power]);
            for (offset, factor) in value.iter().enumerate() {
                let factor = self.constants(factor);
                powers[power - degree + offset].push(Term::plus(self.multiply(&high, &factor)));
            }
        }
        powers[..*degree]
            .iter()
            .flat_map(|terms| self.total(terms))
            .collect()
    }

    /// `(a + b g)^2` with two products, where `g^2 = n`.
    fn complex_square(&mut self, x: &[NodeId]) -> Member {
        let n = self.constants(&self.level(x.len()).value[0]);
        let (a, b) = x.split_at(n.len());
        let scaled = self.multiply(b, &n);
        let left = self.add(a, b);
        let right = self.add(a, &scaled);
        // (a + b)(a + n b) = a^2 + n b^2 + (1 + n) a b
        let mixed = self.multiply(&left, &right);
        let one = self.one(n.len());
        let excess = self.add(&n, &one);
        if excess.iter().all(|&id| self.is_zero(id)) {
            let doubled = self.add(a, a);
            return [mixed, self.multiply(&doubled, b)].concat();
        }
        let cross = self.multiply(a, b);
        let excess = self.multiply(&cross, &excess);
        [self.subtract(&mixed, &excess), self.add(&cross, &cross)].concat()
    }
}
