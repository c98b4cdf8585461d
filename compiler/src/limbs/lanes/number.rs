//! Exact integers across lanes, each in as few words as its range needs.

use super::row::{MOST_COMMON, Row};
use crate::analysis::{Needed, Range, Width, capped};
use crate::ir::{Builder, Word};
use crate::limbs::fixed::count;
use crate::limbs::{Bitwise, Integer, Limbs, Number as Fixed, Product, Sum, Whole};
use num_traits::Signed;

/// An integer; two's complement if it can be negative.
#[derive(Clone, PartialEq)]
pub struct Number {
    row: Row,
    range: Range,
}

impl From<Fixed> for Number {
    fn from(x: Fixed) -> Self {
        Self {
            row: x.limbs.into(),
            range: x.range,
        }
    }
}

/// What is left of `range` if only the `needed` words are kept.
fn clipped(range: Range, needed: Needed) -> Range {
    range.clip(needed.map_or(usize::MAX, count))
}

impl Number {
    /// The number in the low words of `row`, which the caller has shown to be in `range`.
    fn new(b: &Builder, row: &Row, range: Range) -> Self {
        if let Some(value) = range.constant() {
            return Self::literal(value.clone());
        }
        let row = row.window(b, 0, range.words());
        Self { row, range }
    }

    /// The same number in one thread, if it is short enough for every lane to work on all of it.
    fn short(&self, b: &Builder) -> Option<Fixed> {
        self.known(b).filter(|x| x.limbs.len() <= MOST_COMMON)
    }

    /// `op` on each pair of words, for a result known to be in `range`.
    fn zip(b: &Builder, pair: [&Self; 2], range: Range, op: impl Fn(Word, Word) -> Word) -> Self {
        let [x, y] = pair.map(|x| x.wrapped(b, &range.words().into()));
        Self::new(b, &x.zip(b, &y, op), range)
    }

    /// `width` words of the product of a `pair`.
    fn product(b: &Builder, pair: [&Self; 2], width: usize) -> Row {
        // A signed factor would fill all of `width`, so its magnitude is taken instead.
        let factor = |x: &Self| match x.range.is_signed() && x.row.width < width {
            true => {
                let (magnitude, sign) = x.magnitude(b);
                (magnitude.row, sign)
            }
            false => (x.row.clone(), Word::ZERO),
        };
        let (x, x_sign) = factor(pair[0]);
        let (y, y_sign) = match pair[0] == pair[1] {
            true => (x.clone(), x_sign),
            false => factor(pair[1]),
        };
        let product = x.partial_product(b, &y, 0.into(), &width.into());
        match b.xor(x_sign, y_sign) {
            Word::ZERO => product,
            sign => Row::select(b, sign, &product.negated(b), &product),
        }
    }

    /// A count of bits as one word, which is all ones if the count is too large for it.
    fn as_count(&self, b: &Builder) -> Word {
        let lowest = self.row.lowest(b);
        if let Ok(most) = u32::try_from(&self.range.high) {
            b.narrow(lowest, most);
            return lowest;
        }
        let above = self.row.window(b, 1, self.row.width - 1);
        b.select(above.all_zero(b), lowest, Word::ONES)
    }
}

impl Integer for Number {
    type Limbs = Row;

    fn from_limbs(b: &Builder, limbs: &Row) -> Self {
        match limbs.known() {
            Some(words) => Fixed::unsigned(b, &words).into(),
            None => Self::new(b, limbs, Range::of_bits(32 * limbs.width)),
        }
    }

    fn from_signed(b: &Builder, limbs: &Row) -> Self {
        Self::new(b, limbs, Range::of_integer(32 * limbs.width, true))
    }

    fn known(&self, _: &Builder) -> Option<Fixed> {
        Some(Fixed {
            limbs: self.row.known()?,
            range: self.range.clone(),
        })
    }

    fn range(&self, _: &Builder) -> Option<Range> {
        Some(self.range.clone())
    }

    fn within(&self, b: &Builder, range: &Range) -> Self {
        let row = self.wrapped(b, &range.words().into());
        match row.known() {
            Some(words) => Fixed::new(b, &words, range.clone()).into(),
            None => Self::new(b, &row, range.clone()),
        }
    }

    fn unsigned_limbs(&self, _: &Builder) -> Row {
        self.row.clone()
    }

    fn wrapped(&self, b: &Builder, width: &Width) -> Row {
        match count(width).checked_sub(self.row.width) {
            Some(extra @ 1..) if self.range.is_signed() => {
                let fill = vec![self.is_negative(b); extra];
                self.row.followed_by(b, &fill.into())
            }
            _ => self.row.resized(b, width),
        }
    }

    fn is_negative(&self, b: &Builder) -> Word {
        match (self.range.is_signed(), self.range.high.is_negative()) {
            (false, _) => Word::ZERO,
            (true, true) => Word::ONES,
            (true, false) => b.sign_mask(self.row.word_at(b, self.row.width - 1)),
        }
    }

    fn overflows(&self, b: &Builder, width: &Width) -> Word {
        let words = count(width);
        match self.row.width.checked_sub(words) {
            Some(extra @ 1..) => b.not(self.row.window(b, words as isize, extra).all_zero(b)),
            _ => self.is_negative(b),
        }
    }

    fn equals(&self, b: &Builder, other: &Self) -> Word {
        let width = self.range.union(&other.range).words().into();
        self.wrapped(b, &width).equals(b, &other.wrapped(b, &width))
    }

    fn sum(b: &Builder, sum: &Sum<Self>, needed: Needed) -> Self {
        if let Some(short) = sum.try_map(|x| x.short(b)) {
            return Fixed::sum(b, &short, needed).into();
        }
        let range = clipped(sum.range_by(|x| x.range.clone()), needed);
        let width = range.words();
        let mut terms = Vec::new();
        for Product { sign, x, y, .. } in &sum.products {
            terms.push((*sign < 0, Self::product(b, [x, y], width)));
        }
        for (factor, x) in &sum.multiples {
            let multiple = match factor.bits() {
                1 => x.wrapped(b, &width.into()),
                _ => Self::product(b, [x, &Self::literal(factor.abs())], width),
            };
            terms.push((factor.is_negative(), multiple));
        }
        // A sum that starts with a term that is added needs a chain fewer.
        terms.sort_by_key(|(is_subtracted, _)| *is_subtracted);
        let zero = Row::of_common(width, Vec::new());
        let join = |total: Row, (is_subtracted, term): (bool, Row)| match is_subtracted {
            true => total.subtract(b, &term, Word::ZERO).0,
            false if total == zero => term,
            false => total.add(b, &term, Word::ZERO).0,
        };
        Self::new(b, &terms.into_iter().fold(zero.clone(), join), range)
    }

    fn bitwise(&self, b: &Builder, op: Bitwise, other: &Self, needed: Needed) -> Self {
        let range = clipped(op.1(&self.range, &other.range), needed);
        Self::zip(b, [self, other], range, |x, y| op.0(b, x, y))
    }

    fn choose(b: &Builder, condition: Word, [x, y]: [&Self; 2], needed: Needed) -> Self {
        let range = clipped(x.range.union(&y.range), needed);
        Self::zip(b, [x, y], range, |x, y| b.select(condition, x, y))
    }

    fn shift_left(&self, b: &Builder, count: &Self, needed: Needed) -> Self {
        let words = needed.map_or(usize::MAX / 32, crate::limbs::fixed::count);
        let ends = [&count.range.low, &count.range.high];
        let [least, most] = ends.map(|bits| self.range.shift_left(capped(bits).min(32 * words)));
        let range = least.union(&most).clip(words);
        let width = range.words().into();
        let row = self
            .wrapped(b, &width)
            .shifted_up(b, count.as_count(b), &width);
        Self::new(b, &row, range)
    }

    fn shift_right(&self, b: &Builder, count: &Self, needed: Needed) -> Self {
        let range = clipped(self.range.shift_right_by(&count.range), needed);
        // The complement of a negative number is not negative, so zeros come in behind it.
        let sign = self.is_negative(b);
        let flip = |row: &Row| row.zip(b, &row.zeroed(), |word, _| b.xor(word, sign));
        let shifted = flip(&self.row).shifted_down(b, count.as_count(b));
        Self::new(b, &flip(&shifted.window(b, 0, range.words())), range)
    }
}
