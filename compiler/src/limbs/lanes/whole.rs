//! The row operations across lanes.

use super::row::{MOST_COMMON, Row};
use super::{Part, montgomery, product};
use crate::analysis::Width;
use crate::ir::{ArrayId, Builder, Family, Index, Variable, Word};
use crate::limbs::fixed::{count, padded};
use crate::limbs::{Limbs, Parts, Whole};

impl Row {
    /// All the words of a row that is common.
    fn words_of(&self) -> Vec<Word> {
        padded(&self.common, self.width)
    }

    /// `self + other` or `self - other`, and the bit that leaves the wider of the two.
    fn chain(&self, b: &Builder, family: Family, other: &Self) -> (Self, Word) {
        let group = b.group();
        let width = self.width.max(other.width);
        let [x, y] = [self, other].map(|row| row.dealt(b, width));
        let mut bit = Word::ZERO;
        let mut blocks = Vec::new();
        for (x, y) in x.blocks.into_iter().zip(y.blocks) {
            let part;
            (part, bit) = Part::new(group, x).chain(b, family, &Part::new(group, y), bit);
            blocks.push(part.words);
        }
        let mut common = Vec::new();
        if !x.common.is_empty() {
            let flag = b.flag(family, bit);
            let (words, flag) = match family {
                Family::Carry => b.add_limbs(&x.common, &y.common, flag),
                Family::Borrow => b.subtract_limbs(&x.common, &y.common, flag),
            };
            common = words;
            bit = b.and(b.capture(flag), Word::ONE);
        }
        let roomy = Self {
            width: Self::roomy(b, width),
            blocks,
            common,
        };
        // A borrow runs through the zeros above a row, but a carry stops in the first of them.
        if family == Family::Carry && roomy.width > width {
            bit = roomy.word_at(b, width);
            b.narrow(bit, 1);
        }
        (Self::cut(b, width, roomy.blocks, roomy.common), bit)
    }

    /// Moves the words by `bits / 32` places: down if `direction` is 1, and up if it is -1. No address
    /// and no branch depends on how far.
    fn moved(&self, b: &Builder, bits: Word, direction: isize) -> Self {
        let furthest = b.max(bits) as usize / 32;
        if bits.constant().is_some() {
            return self.window(b, direction * furthest as isize, self.width);
        }
        let width = Self::roomy(b, self.width);
        let enough = self.width.next_power_of_two().ilog2();
        let mut stages = Vec::from_iter(0..enough.min(usize::BITS - furthest.leading_zeros()));
        // Going up, zeros stay known for longest if the shortest move is first. Going down, the words
        // that nobody reads are dead soonest if the longest is.
        if direction > 0 {
            stages.reverse();
        }
        let mut row = self.dealt(b, width);
        for stage in stages {
            let moved = row.window(b, direction << stage, width);
            row = Self::select(b, b.shift_left(bits, 31 - 5 - stage), &moved, &row);
        }
        let is_within = b.equal(b.shift_right(bits, 5 + enough), Word::ZERO);
        row.masked(b, is_within).window(b, 0, self.width)
    }
}

impl Limbs for Row {
    fn zeroed(&self) -> Self {
        Self::of_common(self.width, Vec::new())
    }

    fn lowest(&self, b: &Builder) -> Word {
        self.word_at(b, 0)
    }

    fn all_zero(&self, b: &Builder) -> Word {
        let in_blocks = b.group().votes(b, b.any(&self.blocks.concat()));
        b.equal(b.or(in_blocks, b.any(&self.common)), Word::ZERO)
    }

    fn zip(&self, b: &Builder, other: &Self, op: impl Fn(Word, Word) -> Word) -> Self {
        let width = self.width.max(other.width);
        let keeps_zeros = op(Word::ZERO, Word::ZERO) == Word::ZERO;
        let is_short = |row: &Self| row.is_common() && row.common.len() <= MOST_COMMON;
        let are_short = is_short(self) && is_short(other) && keeps_zeros;
        if are_short || self.is_constant() && other.is_constant() && keeps_zeros {
            return Self::of_common(width, self.common.zip(b, &other.common, op));
        }
        let [x, y] = [self, other].map(|row| row.dealt(b, width));
        let pairs = x.blocks.iter().zip(&y.blocks);
        let blocks = Vec::from_iter(pairs.map(|(x, y)| x.zip(b, y, &op)));
        let common = x.common.zip(b, &y.common, &op);
        match keeps_zeros && !blocks.is_empty() {
            true => Self {
                width,
                blocks,
                common,
            },
            false => Self::cut(b, width, blocks, common),
        }
    }

    fn add(&self, b: &Builder, other: &Self, top: Word) -> (Self, Word) {
        let (sum, carry) = self.chain(b, Family::Carry, other);
        (sum, b.wrapping_add(top, carry))
    }

    fn subtract(&self, b: &Builder, other: &Self, top: Word) -> (Self, Word) {
        let (difference, borrow) = self.chain(b, Family::Borrow, other);
        (difference, b.wrapping_subtract(top, borrow))
    }

    fn negated(&self, b: &Builder) -> Self {
        match self.is_constant() {
            true => self.words_of().negated(b).into(),
            false => self.zeroed().subtract(b, self, Word::ZERO).0,
        }
    }
}

impl Whole for Row {
    /// A variable for each of the lane's own words, and the width.
    type Cell = (Vec<Variable>, usize);

    fn width(&self) -> Width {
        self.width.into()
    }

    fn known(&self) -> Option<Vec<Word>> {
        self.is_common().then(|| self.words_of())
    }

    fn word(&self, b: &Builder, position: Index) -> Word {
        self.word_at(b, position.expect_constant())
    }

    fn part(&self, b: &Builder, start: Index, width: &Width) -> Self {
        self.window(b, start.expect_constant() as isize, count(width))
    }

    fn resized(&self, b: &Builder, width: &Width) -> Self {
        self.window(b, 0, count(width))
    }

    fn followed_by(&self, b: &Builder, high: &Self) -> Self {
        let width = self.width + high.width;
        if self.is_common() && high.is_common() {
            return Self::of_common(width, [self.words_of(), high.common.clone()].concat());
        }
        let raised = high.window(b, -(self.width as isize), width);
        self.zip(b, &raised, |x, y| b.or(x, y))
    }

    fn funnel_right(&self, b: &Builder, top: Word, bits: Word) -> Self {
        let above = (self.followed_by(b, &vec![top].into())).window(b, 1, self.width);
        self.zip(b, &above, |x, y| b.funnel_right(x, y, bits))
    }

    fn shifted_up(&self, b: &Builder, bits: Word, width: &Width) -> Self {
        let moved = self.resized(b, width).moved(b, bits, -1);
        let below = moved.window(b, -1, moved.width);
        below.zip(b, &moved, |x, y| b.funnel_left(x, y, bits))
    }

    fn shifted_down(&self, b: &Builder, bits: Word) -> Self {
        self.moved(b, bits, 1).funnel_right(b, Word::ZERO, bits)
    }

    fn product(&self, b: &Builder, other: &Self) -> Self {
        product::wrapping(b, self, other, self.width + other.width)
    }

    fn partial_product(&self, b: &Builder, other: &Self, _: Index, width: &Width) -> Self {
        product::wrapping(b, self, other, count(width))
    }

    fn montgomery(&self, b: &Builder, factor: Word, x: &Self, y: Option<&Self>) -> (Self, Word) {
        montgomery::of_rows(b, self, factor, x, y)
    }

    fn cell(&self, b: &Builder) -> Self::Cell {
        (self.own(b).cell(b), self.width)
    }

    fn read(b: &Builder, (variables, width): &Self::Cell) -> Self {
        Self::from_own(b, &Vec::read(b, variables), &(*width).into())
    }

    fn write(&self, b: &Builder, (variables, width): &Self::Cell) {
        self.window(b, 0, *width).own(b).write(b, variables);
    }

    fn load(b: &Builder, array: ArrayId, start: Index, width: &Width) -> Self {
        let group = b.group();
        let share = Self::share(b, count(width));
        // A lane past the end of the row must not read past the end of the array.
        let last = b.array_length(array) - 1;
        let own = &start + Index::from(group.index) * group.words;
        let block = |index: usize| {
            let place = |place: usize| (&own + (index * group.capacity() + place)).min(&last);
            Vec::from_iter((0..group.words).map(|at| b.load(array, place(at))))
        };
        let blocks = (0..share.blocks).map(block).collect();
        let common = b.load_all(array, start + share.blocks * group.capacity(), share.common);
        Self::cut(b, count(width), blocks, common)
    }
}
