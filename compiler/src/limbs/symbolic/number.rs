//! Exact integers in arrays of symbolic width: copying, widening and choosing.

use carry_chain_syntax::Spec;
use num_bigint::BigInt;
use num_traits::Signed;

use super::width::Width;
use crate::ir::Builder;
use crate::ir::{Array, ArrayId, Index, Word};

/// The integer `words + top * 2^(32 * width)`, with `top` read as signed.
#[derive(Clone)]
pub struct Number {
    /// An array and which number of this width it is there, or `None` if the words are all zero.
    pub words: Option<(ArrayId, usize)>,
    pub width: Width,
    pub top: Word,
    /// The least and the greatest that `top` can be. They include 0.
    pub tops: (i64, i64),
}

impl Number {
    /// A number that cannot be negative, and is all in `array`.
    pub fn unsigned(array: ArrayId, width: &Width) -> Self {
        Self::part(array, 0, width)
    }

    /// The number at `place` in an array of numbers of one `width`.
    pub fn part(array: ArrayId, place: usize, width: &Width) -> Self {
        Self {
            words: Some((array, place)),
            width: width.clone(),
            top: Word::ZERO,
            tops: (0, 0),
        }
    }

    /// The value modulo 2^(32 * width).
    pub fn without_top(self) -> Self {
        Self {
            top: Word::ZERO,
            tops: (0, 0),
            ..self
        }
    }
}

/// Builds operations on [`Number`]s.
pub struct Numbers<'a> {
    pub b: &'a mut Builder,
    pub spec: &'a Spec,
}

impl Numbers<'_> {
    pub fn index(&self, width: &Width) -> Index {
        width.index(self.spec)
    }

    /// [`Builder::unrolled`]
    pub fn unrolled(&mut self, count: Index, pass: impl FnOnce(&mut Numbers, Index)) {
        let spec = self.spec;
        if count.constant() != Some(0) {
            self.b.unrolled(count, |b, counter| {
                pass(&mut Numbers { b, spec }, counter.into())
            });
        }
    }

    /// [`Builder::repeat`]
    pub fn repeat(&mut self, count: Index, pass: impl FnOnce(&mut Numbers, Word)) {
        let spec = self.spec;
        self.b
            .repeat(count, |b, counter| pass(&mut Numbers { b, spec }, counter));
    }

    /// [`Builder::if_less`], with no guard between constants.
    pub fn if_less(&mut self, x: Index, y: Index, then: impl FnOnce(&mut Numbers)) {
        let spec = self.spec;
        match x.constant().zip(y.constant()) {
            Some((x, y)) if x < y => then(self),
            Some(_) => {}
            None => self.b.if_less(x, y, |b| then(&mut Numbers { b, spec })),
        }
    }

    pub fn array(&mut self, width: &Width) -> ArrayId {
        let length = self.index(width);
        self.b.array(Array::Scratch(length))
    }

    /// The word of `x` at `position`, which is below its width.
    pub fn word(&mut self, x: &Number, position: Index) -> Word {
        match x.words {
            Some((array, place)) => self.b.load(array, self.start(x, place) + position),
            None => Word::ZERO,
        }
    }

    fn start(&self, x: &Number, place: usize) -> Index {
        if place == 0 {
            0.into()
        } else {
            self.index(&x.width) * place
        }
    }

    /// A number of `width` whose words come from `word`.
    pub fn tabulate(
        &mut self,
        width: &Width,
        word: impl FnOnce(&mut Numbers, Index) -> Word,
    ) -> Number {
        let array = self.array(width);
        self.unrolled(self.index(width), |n, position| {
            let word = word(n, position.clone());
            n.b.store(array, position, word);
        });
        Number::unsigned(array, width)
    }

    /// The words of `x`, in an array of their own.
    pub fn copy(&mut self, x: &Number) -> Number {
        self.tabulate(&x.width, |n, position| n.word(x, position))
    }

    /// Overwrites the words of `target`, which has the width of `x`.
    pub fn assign(&mut self, target: &Number, x: &Number) {
        let (array, place) = target.words.expect("a target has an array");
        self.unrolled(self.index(&x.width), |n, position| {
            let word = n.word(x, position.clone());
            n.b.store(array, n.start(target, place) + position, word);
        });
    }

    pub fn zero(&self, width: &Width) -> Number {
        Number {
            words: None,
            width: width.clone(),
            top: Word::ZERO,
            tops: (0, 0),
        }
    }

    pub fn with_words(&mut self, words: &[Word]) -> Number {
        let width = Width::constant(self.spec, words.len());
        if words == [Word::ZERO] {
            return self.zero(&width);
        }
        let array = self.array(&width);
        self.b.store_all(array, 0, words);
        Number::unsigned(array, &width)
    }

    pub fn constant(&mut self, value: &BigInt) -> Number {
        let count = value.bits().div_ceil(32).max(1) as usize;
        let (_, mut digits) = (value & ((BigInt::from(1) << (32 * count)) - 1u32)).to_u32_digits();
        digits.resize(count, 0);
        let number = self.with_words(&digits.into_iter().map(Word::Constant).collect::<Vec<_>>());
        if value.is_negative() {
            Number {
                top: Word::ONES,
                tops: (-1, 0),
                ..number
            }
        } else {
            number
        }
    }

    /// All ones if `x` is negative, else 0.
    pub fn sign(&mut self, x: &Number) -> Word {
        match x.tops {
            (0, _) => Word::ZERO,
            (-1, 0) => x.top,
            _ => self.b.sign_mask(x.top),
        }
    }

    /// `x` modulo 2^(32 * width).
    pub fn wrap(&mut self, x: &Number, width: &Width) -> Number {
        match x.words {
            _ if x.width == *width => return x.clone().without_top(),
            None if x.tops == (0, 0) => return self.zero(width),
            Some((array, 0)) if width.is_at_most(&x.width) => {
                return Number::unsigned(array, width);
            }
            _ => {}
        }
        let (sign, end, array) = (self.sign(x), self.index(&x.width), self.array(width));
        self.unrolled(self.index(width), |n, position| {
            n.b.store(array, position.clone(), sign);
            if x.top != sign {
                n.if_less(position.clone(), end.clone() + 1, |n| {
                    n.b.store(array, position.clone(), x.top)
                });
            }
            n.if_less(position.clone(), end, |n| {
                let word = n.word(x, position.clone());
                n.b.store(array, position, word);
            });
        });
        Number::unsigned(array, width)
    }

    /// `x` in `width` words, which are at least as many as it has.
    pub fn widen(&mut self, x: &Number, width: &Width) -> Number {
        let (wide, sign) = (self.wrap(x, width), self.sign(x));
        if x.width == *width || x.top == sign {
            return Number {
                top: x.top,
                tops: x.tops,
                ..wide
            };
        }
        let top = self.b.variable(x.top);
        self.if_less(self.index(&x.width), self.index(width), |n| {
            n.b.write(top, sign)
        });
        Number {
            top: self.b.read(top),
            tops: x.tops,
            ..wide
        }
    }

    /// `x` with its top moved into its words, so that only a sign is left above them.
    pub fn settle(&mut self, x: &Number) -> Number {
        if x.tops == (0, 0) {
            return x.clone();
        }
        let wide = self.wrap(x, &x.width.plus(&Width::constant(self.spec, 1)));
        Number {
            top: self.sign(x),
            tops: (x.tops.0.max(-1), 0),
            ..wide
        }
    }

    /// Both in one width.
    pub fn align(&mut self, x: &Number, y: &Number) -> (Number, Number) {
        let width = x.width.max(&y.width);
        (self.widen(x, &width), self.widen(y, &width))
    }

    /// `x` if `mask` is all ones, and `y` if it is 0.
    pub fn select(&mut self, mask: Word, x: &Number, y: &Number) -> Number {
        let (x, y) = self.align(x, y);
        let chosen = self.tabulate(&x.width, |n, position| {
            let (x, y) = (n.word(&x, position.clone()), n.word(&y, position));
            n.b.select(mask, x, y)
        });
        let tops = (x.tops.0.min(y.tops.0), x.tops.1.max(y.tops.1));
        Number {
            top: self.b.select(mask, x.top, y.top),
            tops,
            ..chosen
        }
    }

    /// All ones if `x == y`, else 0.
    pub fn equal(&mut self, x: &Number, y: &Number) -> Word {
        let (x, y) = self.align(x, y);
        let tops = self.b.xor(x.top, y.top);
        let any = self.b.variable(tops);
        self.unrolled(self.index(&x.width), |n, position| {
            let (x, y, before) = (
                n.word(&x, position.clone()),
                n.word(&y, position),
                n.b.read(any),
            );
            let difference = n.b.xor(x, y);
            let after = n.b.or(before, difference);
            n.b.write(any, after);
        });
        let any = self.b.read(any);
        self.b.equal(any, Word::ZERO)
    }

    /// A word whose lowest bit says whether `x` is negative or too large for `width`.
    pub fn overflows(&mut self, x: &Number, width: &Width) -> Word {
        if x.width == *width && x.tops.0 >= -1 && x.tops.1 <= 1 {
            return x.top;
        }
        let wrapped = self.wrap(x, width);
        let fits = self.equal(x, &wrapped);
        self.b.not(fits)
    }
}
