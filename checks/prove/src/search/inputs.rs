//! A seeded source of operands that favours those on which carries go wrong.

use crate::interface::{Column, Interface};
use num_bigint::BigUint;
use num_traits::One;
use std::collections::HashMap;

const EDGES: [u32; 10] = [
    0,
    0,
    1,
    2,
    1 << 31,
    u32::MAX >> 1,
    u32::MAX - 1,
    u32::MAX,
    u32::MAX,
    u32::MAX,
];

pub struct Inputs<'a> {
    random: fastrand::Rng,
    interface: &'a Interface,
    is_montgomery: bool,
}

impl<'a> Inputs<'a> {
    pub fn new(interface: &'a Interface, is_montgomery: bool) -> Self {
        Self {
            random: fastrand::Rng::with_seed(0),
            interface,
            is_montgomery,
        }
    }

    /// Rows to guide a proof: the least and the greatest, some without bias, and some near edges.
    pub fn guides(&mut self, count: usize) -> Vec<Vec<BigUint>> {
        let row = |index: usize| match index {
            0 | 3 | 4 => self.row_of(|own, limit, _| own.unbiased(limit)),
            1 => self.row_of(|_, limit, _| limit - 1u32),
            2 => self.row_of(|_, _, _| BigUint::ZERO),
            _ => self.near_edges(),
        };
        (0..count).map(row).collect()
    }

    pub fn row(&mut self) -> Vec<BigUint> {
        match self.random.u32(..8) {
            0 => self.corner(),
            _ => self.near_edges(),
        }
    }

    /// A row whose numbers are at or beside an end of their range, most of them at the same end.
    /// A long sum may overflow nowhere else.
    fn corner(&mut self) -> Vec<BigUint> {
        let is_high = self.random.u32(..4) > 0;
        let is_each_operand_alike = self.random.bool();
        // Out of 16: the odds that a number is at the other end, and that it is not quite at an end.
        let [contrary, inexact] = [0; 2].map(|_| [0, 0, 1, 8][self.random.usize(..4)]);
        let mut ends = HashMap::new();
        self.row_of(|own, limit, operand| {
            let mut draw = || is_high != (own.random.u32(..16) < contrary);
            let is_high = match is_each_operand_alike {
                true => *ends.entry(operand).or_insert_with(draw),
                false => draw(),
            };
            let gap = match own.random.u32(..16) < inexact {
                true => BigUint::from(own.random.u32(..) >> own.random.u32(..32)) % limit,
                false => BigUint::ZERO,
            };
            let value = if is_high { limit - 1u32 - gap } else { gap };
            // The ends of a signed range are in the middle of the stored one.
            match own.interface.operands[operand].is_signed {
                true => (value + (limit >> 1)) % limit,
                false => value,
            }
        })
    }

    fn near_edges(&mut self) -> Vec<BigUint> {
        let (interface, mut row) = (
            self.interface,
            self.row_of(|own, limit, _| own.below(limit)),
        );
        let is_free = |&index: &usize| {
            Some(index) != interface.modulus_operand && interface.operands[index].count == 1
        };
        if let [first, .., last] = Vec::from_iter((0..row.len()).filter(is_free))[..] {
            // Faults at the end of a computation show when its result is near an edge.
            let column = &interface.operands[last];
            let limit = column.limit(interface.modulus(&row));
            let (first, edge) = (&row[first] % &limit, self.below(&limit));
            let radix = BigUint::one() << if self.is_montgomery { column.bits() } else { 0 };
            row[last] = match self.random.u32(..8) {
                0 => first + edge,
                1 => edge + &limit - first,
                2 => first,
                3 | 4 if column.bytes <= 128 => {
                    edge * radix * first.modinv(&limit).unwrap_or_default()
                }
                _ => row[last].clone(),
            } % &limit;
        }
        row
    }

    /// Operands in range, with each number as `choose` picks it below a limit, for an operand.
    fn row_of(
        &mut self,
        mut choose: impl FnMut(&mut Self, &BigUint, usize) -> BigUint,
    ) -> Vec<BigUint> {
        let interface = self.interface;
        let mut modulus = interface.greatest_modulus.clone();
        if let Some(operand) = interface.modulus_operand {
            modulus =
                (choose(self, &modulus, operand) + 1u32) | BigUint::from(interface.is_modulus_odd);
        }
        let value = |(index, column): (usize, &Column)| match interface.modulus_operand {
            Some(operand) if operand == index => modulus.clone(),
            _ => {
                let limit = column.limit(&modulus);
                (0..column.count).fold(BigUint::ZERO, |row, _| {
                    row << column.bits() | choose(self, &limit, index)
                })
            }
        };
        interface.operands.iter().enumerate().map(value).collect()
    }

    fn unbiased(&mut self, limit: &BigUint) -> BigUint {
        self.words(limit.bits() as usize / 32 + 2, false) % limit
    }

    fn below(&mut self, limit: &BigUint) -> BigUint {
        let count = (limit - 1u32).bits().div_ceil(32) as usize;
        let short = self.random.usize(..=count.min(3));
        match self.random.u32(..8) {
            0 => self.words(short, true) % limit,
            1 | 2 => limit - 1u32 - self.words(short, true) % limit,
            3 => self.unbiased(limit),
            _ => (self.words(count, true) & ((BigUint::one() << limit.bits()) - 1u32)) % limit,
        }
    }

    fn words(&mut self, count: usize, is_biased: bool) -> BigUint {
        let word = |_| match EDGES.get(self.random.usize(..13)) {
            Some(&edge) if is_biased => edge,
            _ => self.random.u32(..),
        };
        BigUint::new((0..count).map(word).collect())
    }
}
