//! Exact integers of symbolic width.

use super::chain::chain;
use super::{Row, product};
use crate::analysis::{Needed, Range, Width, capped};
use crate::ir::{Builder, Family, Word};
use crate::limbs::{Bitwise, Integer, Limbs, Local, Number as Fixed, Sum, Whole};
use num_traits::Signed;

/// Two tops below this can be added in a word.
const GREATEST_TOP: i64 = 1 << 29;

/// The integer `row + top * 2^(32 * width)`, with `top` read as signed. The row is never empty.
#[derive(Clone, PartialEq)]
pub struct Number {
    row: Row,
    top: Word,
    /// The least and the greatest that `top` can be. They include 0.
    tops: (i64, i64),
}

impl From<Row> for Number {
    fn from(row: Row) -> Self {
        let row = match row.width().known() {
            Some(0) => Row::zero(&1.into()),
            _ => row,
        };
        let top = Word::ZERO;
        let tops = (0, 0);
        Self { row, top, tops }
    }
}

/// For a constant, or a number that is not negative.
impl From<Fixed> for Number {
    fn from(x: Fixed) -> Self {
        let unsigned = Self::from(Row::from(x.limbs));
        match x.range.is_signed() {
            true => unsigned.with_sign(Word::ONES),
            false => unsigned,
        }
    }
}

impl Number {
    fn with_sign(self, top: Word) -> Self {
        let tops = (-i64::from(top != Word::ZERO), 0);
        Self { top, tops, ..self }
    }

    /// No wider than is `needed`.
    fn fitted(&self, b: &Builder, needed: Needed) -> Self {
        match needed {
            Some(width) if !self.row.width().plus(1).is_at_most(width) => {
                self.wrapped(b, width).into()
            }
            _ => self.clone(),
        }
    }

    /// In `width` words, which are at least as many as it has.
    fn widened(&self, b: &Builder, width: &Width) -> Self {
        let row = self.wrapped(b, width);
        let sign = self.is_negative(b);
        let mut top = self.top;
        let tops = self.tops;
        if self.row.width() != *width && top != sign {
            let variable = b.variable(top);
            let grows = || b.write(variable, sign);
            b.if_less(self.row.width().index(), width.index(), grows);
            top = b.read(variable);
        }
        Self { row, top, tops }
    }

    /// With its top moved into its words, so that only a sign is left above them.
    fn settled(&self, b: &Builder) -> Self {
        if self.tops == (0, 0) {
            return self.clone();
        }
        let row = self.wrapped(b, &self.row.width().plus(1));
        Self::from(row).with_sign(self.is_negative(b))
    }

    /// Both in one width.
    fn aligned(b: &Builder, pair: [Self; 2]) -> [Self; 2] {
        let width = pair[0].row.width().max(&pair[1].row.width());
        pair.map(|x| x.widened(b, &width))
    }

    /// `x + y` or `x - y`, with one more added or taken if `extra` is not 0.
    fn link(b: &Builder, family: Family, pair: [Self; 2], extra: Word) -> Self {
        let pair = pair.map(|x| match x.tops.1 - x.tops.0 < GREATEST_TOP {
            true => x,
            false => x.settled(b),
        });
        let [x, y] = Self::aligned(b, pair);
        let (row, carry) = chain(b, family, &x.row, &y.row, extra);
        let tops = match family {
            Family::Carry => (x.tops.0 + y.tops.0, x.tops.1 + y.tops.1 + 1),
            Family::Borrow => (x.tops.0 - y.tops.1 - 1, x.tops.1 - y.tops.0),
        };
        let op = [Builder::wrapping_add, Builder::wrapping_subtract][family as usize];
        let top = b.wrapping_add(op(b, x.top, y.top), carry);
        Self { row, top, tops }
    }

    fn product(b: &Builder, pair: [&Self; 2], needed: Needed) -> Self {
        let [x, y] = pair.map(|x| match needed {
            Some(width) if x.tops != (0, 0) => x.wrapped(b, width).into(),
            _ => x.settled(b),
        });
        let whole = x.row.width().plus(y.row.width());
        let width = needed.filter(|width| !whole.is_at_most(width));
        let width = width.unwrap_or(&whole);
        let is_signed = x.tops != (0, 0) || y.tops != (0, 0);
        let [x, y] = [x, y].map(|x| match x.tops {
            (0, 0) => x.row,
            _ => x.wrapped(b, width),
        });
        let row = product::wrapping(b, &x, &y, width);
        // A settled top was below 2^31, so the product leaves its highest bit for the sign.
        match is_signed {
            true => Self::from_signed(b, &row),
            false => row.into(),
        }
    }

    /// A count of bits as one word, which is all ones if the count is too large for it.
    fn count(&self, b: &Builder) -> Word {
        let row = self.unsigned_limbs(b);
        let lowest = row.lowest(b);
        let above = row.shifted_down(b, Word::Constant(32));
        b.select(above.all_zero(b), lowest, Word::ONES)
    }
}

impl Integer for Number {
    type Limbs = Row;

    fn from_limbs(_: &Builder, limbs: &Row) -> Self {
        limbs.clone().into()
    }

    fn from_signed(b: &Builder, limbs: &Row) -> Self {
        Self::from(limbs.clone()).with_sign(b.sign_mask(limbs.top(b, 0)))
    }

    fn known(&self, b: &Builder) -> Option<Fixed> {
        let words = self.row.known()?;
        let unsigned = Fixed::unsigned(b, &words);
        let top = num_bigint::BigInt::from(self.top.constant()? as i32) << (32 * words.len());
        match self.top {
            Word::ZERO => Some(unsigned),
            _ => Some(Fixed::constant(unsigned.range.constant()? + top)),
        }
    }

    fn within(&self, b: &Builder, range: &Range) -> Self {
        let width = range.words().max(1).into();
        let row = Row::from(self.wrapped(b, &width).words(b, width.at(0)));
        match range.is_signed() {
            true => Self::from_signed(b, &row),
            false => row.into(),
        }
    }

    fn unsigned_limbs(&self, b: &Builder) -> Row {
        match self.tops.1 {
            0 => self.row.clone(),
            _ => self.settled(b).row,
        }
    }

    fn wrapped(&self, b: &Builder, width: &Width) -> Row {
        self.row.extended(b, [self.top, self.is_negative(b)], width)
    }

    fn is_negative(&self, b: &Builder) -> Word {
        match self.tops {
            (0, _) => Word::ZERO,
            (-1, 0) => self.top,
            _ => b.sign_mask(self.top),
        }
    }

    fn overflows(&self, b: &Builder, width: &Width) -> Word {
        if self.row.width() == *width && self.tops.0 >= -1 && self.tops.1 <= 1 {
            return self.top;
        }
        b.not(self.equals(b, &self.wrapped(b, width).into()))
    }

    fn equals(&self, b: &Builder, other: &Self) -> Word {
        let [x, y] = Self::aligned(b, [self.clone(), other.clone()]);
        let differences = x.row.zip(b, &y.row, |x, y| b.xor(x, y));
        let tops = b.xor(x.top, y.top);
        let [any] = differences.fold(b, false, [tops], |[any], _, x| [b.or(any, x)]);
        b.equal(any, Word::ZERO)
    }

    fn sum(b: &Builder, sum: &Sum<Self>, needed: Needed) -> Self {
        let mut terms = Vec::new();
        for each in &sum.products {
            terms.push((each.sign < 0, Self::product(b, [&each.x, &each.y], needed)));
        }
        let signs = (sum.multiples.iter()).map(|(factor, x)| (factor.is_negative(), x.clone()));
        terms.extend(signs);
        let bit = |x: &Self| {
            let known = x.known(b).filter(|x| x.range == Range::new(0, 1));
            known.map(|x| x.limbs[0])
        };
        // Taken from the end: a term that is added comes first, and bits come last.
        terms.sort_by_key(|(negative, x)| (bit(x).is_some(), *negative));
        terms.reverse();
        let first = terms.pop_if(|term| !term.0);
        let mut total = first.map_or(Self::literal(0), |term| term.1);
        while let Some((negative, term)) = terms.pop() {
            // In `a + b + c`, a `bool` is the chain's carry in.
            let is_carry = |other: &(bool, Self)| other.0 == negative && bit(&other.1).is_some();
            let carry = terms.iter().position(is_carry).map(|at| terms.remove(at).1);
            let extra = carry.and_then(|x| bit(&x)).unwrap_or(Word::ZERO);
            let family = if negative {
                Family::Borrow
            } else {
                Family::Carry
            };
            let pair = [total.fitted(b, needed), term.fitted(b, needed)];
            total = Self::link(b, family, pair, extra);
        }
        total
    }

    fn bitwise(&self, b: &Builder, op: Bitwise, other: &Self, needed: Needed) -> Self {
        let pair = [self, other].map(|x| match x.fitted(b, needed) {
            x if matches!(x.tops, (-1.., 0)) => x,
            x => x.settled(b),
        });
        let [x, y] = Self::aligned(b, pair);
        let row = x.row.zip(b, &y.row, |x, y| op.0(b, x, y));
        Self::from(row).with_sign(op.0(b, x.top, y.top))
    }

    fn choose(b: &Builder, condition: Word, pair: [&Self; 2], needed: Needed) -> Self {
        let [x, y] = Self::aligned(b, pair.map(|x| x.fitted(b, needed)));
        Self {
            row: Row::select(b, condition, &x.row, &y.row),
            top: b.select(condition, x.top, y.top),
            tops: (x.tops.0.min(y.tops.0), x.tops.1.max(y.tops.1)),
        }
    }

    fn shift_left(&self, b: &Builder, count: &Self, needed: Needed) -> Self {
        let bits = count.count(b);
        let sign = self.is_negative(b);
        if let Some(width) = needed {
            return self.wrapped(b, width).shifted_up(b, bits, width).into();
        }
        let places = capped(&count.value(b).expect("a bounded shift")).div_ceil(32);
        let width = self.settled(b).row.width().plus(places);
        Self::from(self.wrapped(b, &width).shifted_up(b, bits, &width)).with_sign(sign)
    }

    fn shift_right(&self, b: &Builder, count: &Self, _: Needed) -> Self {
        let x = match self.tops {
            (-1.., 0) => self.clone(),
            _ => self.settled(b),
        };
        Self::from(x.row.shifted_in(b, count.count(b), x.top)).with_sign(x.top)
    }
}
