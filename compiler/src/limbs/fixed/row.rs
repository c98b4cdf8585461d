//! The row operations on words in registers.

use super::bits::{self, padded};
use super::columns::Columns;
use super::integer::count;
use super::product::{Method, row, whole};
use super::{looped, montgomery};
use crate::analysis::width::Width;
use crate::ir::{ArrayId, Builder, Index, Variable, Word};
use crate::limbs::{Limbs, Whole};

fn known(position: &Index) -> usize {
    position.constant().expect("a register's place is known") as usize
}

impl Limbs for Vec<Word> {
    fn zeroed(&self) -> Self {
        padded(&[], self.len())
    }

    fn lowest(&self, _: &mut Builder) -> Word {
        self.first().copied().unwrap_or(Word::ZERO)
    }

    fn all_zero(&self, b: &mut Builder) -> Word {
        b.all_zero(self)
    }

    fn zip(
        &self,
        b: &mut Builder,
        other: &Self,
        op: impl Fn(&mut Builder, Word, Word) -> Word,
    ) -> Self {
        let [x, y] = [self, other].map(|words| padded(words, self.len().max(other.len())));
        x.into_iter().zip(y).map(|(x, y)| op(b, x, y)).collect()
    }

    fn add(&self, b: &mut Builder, other: &Self, top: Word) -> (Self, Word) {
        let (sum, carry) = b.add_limbs(self, other, None);
        (sum, b.add(top, Word::ZERO, carry).0)
    }

    fn subtract(&self, b: &mut Builder, other: &Self, top: Word) -> (Self, Word) {
        let (difference, borrow) = b.subtract_limbs(self, other, None);
        (difference, b.subtract(top, Word::ZERO, borrow).0)
    }

    fn funnel_right(&self, b: &mut Builder, top: Word, bits: Word) -> Self {
        bits::shifted_right(b, &[&self[..], &[top]].concat(), bits)
    }
}

impl Whole for Vec<Word> {
    type Cell = Vec<Variable>;

    fn width(&self) -> Width {
        self.len().into()
    }

    fn known(&self) -> Option<Self> {
        Some(self.clone())
    }

    fn word(&self, _: &mut Builder, position: Index) -> Word {
        self[known(&position)]
    }

    fn part(&self, _: &mut Builder, start: Index, width: &Width) -> Self {
        self[known(&start)..][..count(width)].to_vec()
    }

    fn resized(&self, _: &mut Builder, width: &Width) -> Self {
        padded(self, count(width))
    }

    fn followed_by(&self, _: &mut Builder, high: &Self) -> Self {
        [&self[..], high].concat()
    }

    fn fold<const K: usize>(
        &self,
        b: &mut Builder,
        down: bool,
        state: [Word; K],
        step: impl Fn(&mut Builder, [Word; K], Word, Word) -> [Word; K],
    ) -> [Word; K] {
        (0..self.len()).fold(state, |state, pass| {
            let position = if down { self.len() - 1 - pass } else { pass };
            step(b, state, Word::Constant(position as u32), self[position])
        })
    }

    fn shifted_up(&self, b: &mut Builder, bits: Word, width: &Width) -> Self {
        bits::shifted_up(b, self, bits, count(width))
    }

    fn shifted_down(&self, b: &mut Builder, count: Word) -> Self {
        bits::shifted_down(b, self, count)
    }

    fn add_multiples(&self, b: &mut Builder, rows: &[(&Self, Word)]) -> Self {
        let mut columns = Columns::new(self.len());
        columns.add(0, self, false);
        for &(limbs, factor) in rows {
            columns.add_row(b, row(0, limbs, factor));
        }
        columns.finish(b, 0)
    }

    fn product(&self, b: &mut Builder, other: &Self) -> Self {
        // A square has half the products to save, so Karatsuba pays from twice the size.
        let size = self.len().min(other.len()) >> usize::from(self == other);
        let mut method = Method::for_limbs(size);
        // With a modulus in registers too, a second level spills.
        method.karatsuba = method.karatsuba.min(1);
        whole(b, self, other, method)
    }

    fn partial_product(&self, b: &mut Builder, other: &Self, start: Index, width: &Width) -> Self {
        looped::partial_product(b, self, other, known(&start)..count(width))
    }

    fn montgomery(
        &self,
        b: &mut Builder,
        factor: Word,
        x: &Self,
        y: Option<&Self>,
    ) -> (Self, Word) {
        let mut limbs = montgomery::by_any(b, self, factor, x, y.map(|y| &y[..]));
        let top = limbs.pop().expect("a word more than the modulus");
        (limbs, top)
    }

    fn cell(&self, b: &mut Builder) -> Vec<Variable> {
        b.variables(self)
    }

    fn read(b: &mut Builder, cell: &Vec<Variable>) -> Self {
        b.read_all(cell)
    }

    fn write(&self, b: &mut Builder, cell: &Vec<Variable>) {
        b.write_all(cell, &padded(self, cell.len()));
    }

    fn load(b: &mut Builder, array: ArrayId, start: Index, width: &Width) -> Self {
        b.load_all(array, start, count(width))
    }

    fn store(&self, b: &mut Builder, array: ArrayId, start: Index) {
        b.store_all(array, start, self);
    }
}
