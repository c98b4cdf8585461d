//! The row operations on arrays of symbolic width.

use super::{chain, product};
use crate::analysis::Width;
use crate::ir::{Array, ArrayId, Builder, Family, Index, Word};
use crate::limbs::{Limbs, Local, Whole};
use crate::machine::tuned::limbs::MOST_PLACES;

/// Words that nothing overwrites while the row is in use.
#[derive(Clone, PartialEq)]
pub struct Row {
    source: Source,
    width: Width,
}

#[derive(Clone, PartialEq)]
enum Source {
    /// All of the words, or none if they are all 0.
    Words(Vec<Word>),
    /// An array, and the position in it of the lowest word.
    Array(ArrayId, Index),
}

impl From<Vec<Word>> for Row {
    fn from(mut words: Vec<Word>) -> Self {
        let width = words.len().into();
        if words.iter().all(|&word| word == Word::ZERO) {
            words.clear();
        }
        let source = Source::Words(words);
        Self { source, width }
    }
}

impl Row {
    /// The first `width` words of `array`.
    pub fn of(array: ArrayId, width: &Width) -> Self {
        let source = Source::Array(array, 0.into());
        let width = width.clone();
        Self { source, width }
    }

    pub fn zero(width: &Width) -> Self {
        let source = Source::Words(Vec::new());
        let width = width.clone();
        Self { source, width }
    }

    /// Its array, if it starts one.
    pub fn array(&self) -> Option<ArrayId> {
        match &self.source {
            Source::Array(array, start) if start.constant() == Some(0) => Some(*array),
            _ => None,
        }
    }

    /// A row of `width` whose words come from `word`.
    fn tabulate(b: &Builder, width: &Width, word: impl FnOnce(Index) -> Word) -> Self {
        let array = b.array(Array::Scratch(width.index()));
        b.unrolled(width.index(), |at| b.store(array, at, word(at.into())));
        Self::of(array, width)
    }

    /// The same words, ready to be read at a loop's counter.
    pub fn indexable(&self, b: &Builder) -> Self {
        match &self.source {
            Source::Words(words) if !words.is_empty() => {
                let array = b.array(Array::Scratch(words.len().into()));
                b.store_all(array, 0, words);
                Self::of(array, &self.width)
            }
            _ => self.clone(),
        }
    }

    /// Both in one width, and indexable.
    pub fn aligned(&self, b: &Builder, other: &Self) -> [Self; 2] {
        let width = self.width.max(&other.width);
        [self, other].map(|x| x.resized(b, &width).indexable(b))
    }

    /// `width` words of this row followed by `top`, and then by `fill` for ever.
    pub fn extended(&self, b: &Builder, [top, fill]: [Word; 2], width: &Width) -> Self {
        let is_within = width.is_at_most(&self.width);
        match (&self.source, self.width.known().zip(width.known())) {
            (Source::Words(words), _) if words.is_empty() && [top, fill] == [Word::ZERO; 2] => {
                return Self::zero(width);
            }
            _ if is_within => return self.part(b, 0.into(), width),
            (Source::Words(words), Some((own, count))) => {
                let mut words = words.resized(b, &own.into());
                words.push(top);
                words.resize(count, fill);
                return words.into();
            }
            _ => {}
        }
        let x = self.indexable(b);
        let end = self.width.index();
        let array = b.array(Array::Scratch(width.index()));
        b.unrolled(width.index(), |at| {
            b.store(array, at, fill);
            if top != fill {
                b.if_less(at, &end + 1, || b.store(array, at, top));
            }
            b.if_less(at, end, || b.store(array, at, x.word(b, at.into())));
        });
        Self::of(array, width)
    }

    /// `self >> count`, with `fill` coming in behind.
    pub fn shifted_in(&self, b: &Builder, count: Word, fill: Word) -> Self {
        let moved = self.moved(b, count, |x, places| {
            let longer = x.extended(b, [fill; 2], &x.width.plus(places));
            longer.part(b, places.into(), &x.width)
        });
        moved.funnel_right(b, fill, count)
    }

    /// Moves by `count / 32` words. Unless that is a few known ones, it goes a word at a time
    /// through selects, so that the words stay in registers and no address depends on the count.
    fn moved(&self, b: &Builder, count: Word, by: impl Fn(&Self, usize) -> Self) -> Self {
        match b.shift_right(count, 5) {
            Word::ZERO => self.clone(),
            Word::Constant(places @ ..=MOST_PLACES) => by(self, places as usize),
            places => self.iterate(b, self.width.index(), |pass, x| {
                Self::select(b, b.less(pass, places), &by(&x, 1), &x)
            }),
        }
    }

    /// `op` on each word and the one above it, in one word fewer, which is `width`.
    fn pairwise(&self, b: &Builder, width: &Width, op: impl Fn(Word, Word) -> Word) -> Self {
        let [low, high] = [0, 1].map(|start| self.part(b, start.into(), width));
        low.zip(b, &high, op)
    }
}

impl Limbs for Row {
    fn zeroed(&self) -> Self {
        Self::zero(&self.width)
    }

    fn lowest(&self, b: &Builder) -> Word {
        self.word(b, 0.into())
    }

    fn negated(&self, b: &Builder) -> Self {
        let known = self.known().map(|words| words.negated(b).into());
        known.unwrap_or_else(|| self.zeroed().subtract(b, self, Word::ZERO).0)
    }

    fn all_zero(&self, b: &Builder) -> Word {
        let [any] = self.fold(b, false, [Word::ZERO], |[any], _, x| [b.or(any, x)]);
        b.equal(any, Word::ZERO)
    }

    fn zip(&self, b: &Builder, other: &Self, op: impl Fn(Word, Word) -> Word) -> Self {
        if let Some((x, y)) = self.known().zip(other.known()) {
            return x.zip(b, &y, op).into();
        }
        let [x, y] = self.aligned(b, other);
        Self::tabulate(b, &x.width, |position| {
            op(x.word(b, position.clone()), y.word(b, position))
        })
    }

    fn add(&self, b: &Builder, other: &Self, top: Word) -> (Self, Word) {
        let (sum, carry) = chain::chain(b, Family::Carry, self, other, Word::ZERO);
        (sum, b.wrapping_add(top, carry))
    }

    fn subtract(&self, b: &Builder, other: &Self, top: Word) -> (Self, Word) {
        let (difference, borrow) = chain::chain(b, Family::Borrow, self, other, Word::ZERO);
        (difference, b.wrapping_add(top, borrow))
    }
}

impl Whole for Row {
    type Cell = (ArrayId, Width);

    fn width(&self) -> Width {
        self.width.clone()
    }

    fn known(&self) -> Option<Vec<Word>> {
        let Source::Words(words) = &self.source else {
            return None;
        };
        let mut words = words.clone();
        words.resize(self.width.known()?, Word::ZERO);
        Some(words)
    }

    fn word(&self, b: &Builder, position: Index) -> Word {
        match (&self.source, position.constant()) {
            (Source::Array(array, start), _) => b.load(*array, start.clone() + position),
            (Source::Words(words), _) if words.is_empty() => Word::ZERO,
            (Source::Words(words), Some(position)) => words[position as usize],
            _ => self.indexable(b).word(b, position),
        }
    }

    fn part(&self, b: &Builder, start: Index, width: &Width) -> Self {
        let source = match (&self.source, start.constant().and(width.known())) {
            (Source::Array(array, own), _) => Source::Array(*array, own.clone() + start),
            (Source::Words(words), _) if words.is_empty() => return Self::zero(width),
            (Source::Words(words), Some(_)) => return words.part(b, start, width).into(),
            _ => return self.indexable(b).part(b, start, width),
        };
        let width = width.clone();
        Self { source, width }
    }

    fn resized(&self, b: &Builder, width: &Width) -> Self {
        self.extended(b, [Word::ZERO; 2], width)
    }

    fn followed_by(&self, b: &Builder, high: &Self) -> Self {
        if let Some((low, high)) = self.known().zip(high.known()) {
            return [low, high].concat().into();
        }
        let width = self.width.plus(&high.width);
        if width == high.width {
            return high.clone();
        }
        // A width can be rounded up, which leaves words above the two.
        let array = Self::zero(&width).cell(b).0;
        self.store(b, array, 0.into());
        high.store(b, array, self.width.index());
        Self::of(array, &width)
    }

    fn funnel_right(&self, b: &Builder, top: Word, bits: Word) -> Self {
        let longer = self.followed_by(b, &vec![top].into());
        longer.pairwise(b, &self.width, |x, y| b.funnel_right(x, y, bits))
    }

    fn shifted_up(&self, b: &Builder, count: Word, width: &Width) -> Self {
        let moved = (self.resized(b, width))
            .moved(b, count, |x, places| x.raised(b, places).resized(b, width));
        moved
            .raised(b, 1)
            .pairwise(b, width, |x, y| b.funnel_left(x, y, count))
    }

    fn shifted_down(&self, b: &Builder, count: Word) -> Self {
        self.shifted_in(b, count, Word::ZERO)
    }

    fn product(&self, b: &Builder, other: &Self) -> Self {
        product::wrapping(b, self, other, &self.width.plus(&other.width))
    }

    fn partial_product(&self, b: &Builder, other: &Self, _: Index, width: &Width) -> Self {
        product::wrapping(b, self, other, width)
    }

    fn montgomery(&self, b: &Builder, factor: Word, x: &Self, y: Option<&Self>) -> (Self, Word) {
        product::montgomery(b, self, factor, x, y)
    }

    fn cell(&self, b: &Builder) -> Self::Cell {
        let cell = (b.array(Array::Scratch(self.width.index())), self.width());
        self.write(b, &cell);
        cell
    }

    fn read(b: &Builder, (array, width): &Self::Cell) -> Self {
        Self::load(b, *array, 0.into(), width)
    }

    fn write(&self, b: &Builder, (array, width): &Self::Cell) {
        self.resized(b, width).store(b, *array, 0.into());
    }

    fn load(b: &Builder, array: ArrayId, start: Index, width: &Width) -> Self {
        match width.known() {
            Some(count) => b.load_all(array, start, count).into(),
            None => Self::tabulate(b, width, |position| b.load(array, start + position)),
        }
    }
}

impl Local for Row {
    fn fold<const K: usize>(
        &self,
        b: &Builder,
        down: bool,
        state: [Word; K],
        step: impl Fn([Word; K], Word, Word) -> [Word; K],
    ) -> [Word; K] {
        if let Some(words) = self.known() {
            return words.fold(b, down, state, step);
        }
        let state = state.map(|word| b.variable(word));
        let count = self.width.index();
        // An instruction cannot read an index, so the positions are counted out first.
        let positions = b.array(Array::Scratch(count.clone()));
        b.unrolled(count.clone(), |pass| b.store(positions, pass, pass));
        b.unrolled(&count, |pass| {
            let place = if down { &count - 1 - pass } else { pass.into() };
            let position = b.load(positions, &place);
            let word = self.word(b, place);
            let after = step(state.map(|variable| b.read(variable)), position, word);
            after.to_vec().write(b, &state.to_vec());
        });
        state.map(|variable| b.read(variable))
    }

    fn add_multiples(&self, b: &Builder, rows: &[(&Self, Word)]) -> Self {
        let sum = product::multiples(b, rows, &self.width);
        match *self == self.zeroed() {
            true => sum,
            false => self.add(b, &sum, Word::ZERO).0,
        }
    }

    fn store(&self, b: &Builder, array: ArrayId, start: Index) {
        if let Some(words) = self.known() {
            return b.store_all(array, start, &words);
        }
        let copy = |at| b.store(array, start + at, self.word(b, Index::from(at)));
        b.unrolled(self.width.index(), copy);
    }
}
