//! Selects, bitwise operations and tests for zero, as polynomials wherever they can be.

use super::Facts;
use crate::algebra::{Dyadic, Interval, Poly};
use std::collections::{HashMap, HashSet};

/// A bitwise operation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BitOp {
    And,
    Or,
    Xor,
}

impl BitOp {
    /// Each is a sum of `x`, `y` and `x & y`.
    pub fn in_terms_of_and(self, x: &Poly, y: &Poly, and: &Poly) -> Poly {
        match self {
            Self::And => and.clone(),
            Self::Or => x + y - and,
            Self::Xor => x + y - and.shifted(1),
        }
    }
}

/// A word that is not negative, and is 0 exactly when a difference of two words is.
#[derive(Clone)]
struct Leaf {
    word: Poly,
    difference: Poly,
}

#[derive(Default)]
pub struct Tables {
    /// Words that are all ones or 0, as multiples of a bit.
    masks: HashMap<Poly, Poly>,
    /// The words that have been tried as masks.
    tried: HashSet<Poly>,
    /// The variables that stand for `x & y`.
    ands: HashMap<(Poly, Poly), Poly>,
    /// For `x ^ y` and either of them, the other.
    xors: HashMap<[Poly; 2], Poly>,
    /// For a word made by `or` or `xor`, leaves that are all 0 exactly when it is.
    leaves: HashMap<Poly, Vec<Leaf>>,
    /// Bits that are 0 exactly when all their differences are.
    zero_tests: Vec<(Poly, Vec<Poly>)>,
}

impl Facts {
    /// `x` if the bit `condition` is set, else `y`.
    pub fn select(&mut self, condition: &Poly, x: &Poly, y: &Poly) -> Poly {
        self.select_on(&[], condition, x, y)
    }

    /// [`Self::select`] wherever all the bits of `path` are set. Elsewhere it may be another word.
    pub fn select_on(&mut self, path: &[Poly], condition: &Poly, x: &Poly, y: &Poly) -> Poly {
        if let Some(constant) = condition.as_constant() {
            return if constant.is_zero() { y } else { x }.clone();
        }
        if let (Some(x), Some(y)) = (self.as_scaled_bit(x), self.as_scaled_bit(y))
            && (x.1 == y.1 || x.0.is_zero() || y.0.is_zero())
        {
            let scale = if x.0.is_zero() { y.1 } else { x.1 };
            let bits = [condition, &x.0, &y.0];
            let bit = self.select_bit(bits, |facts| {
                bits.into_iter().for_each(|bit| facts.mark_selector(bit));
                facts.name(&y.0 + condition * (&x.0 - &y.0), Interval::unsigned(1))
            });
            return bit.scaled(&scale);
        }
        let (condition, [y, x]) = self
            .as_one_choice(path, condition, x, y)
            .unwrap_or_else(|| (condition.clone(), [y.clone(), x.clone()]));
        self.mark_selector(&condition);
        let word = self.name(
            &y + &condition * (&x - &y),
            self.range(&x).hull(self.range(&y)),
        );
        self.note_choice(&word, &condition, [y, x]);
        word
    }

    /// `op` on two words of `bits` bits.
    pub fn bitwise(&mut self, op: BitOp, x: &Poly, y: &Poly, bits: i64) -> Poly {
        let (x, y) = (
            self.as_mask_if_it_is(x, bits),
            self.as_mask_if_it_is(y, bits),
        );
        let result = self.combine(op, &x, &y, bits);
        let leaves = match op {
            BitOp::And => return result,
            BitOp::Or => [self.leaves(&x), self.leaves(&y)].concat(),
            BitOp::Xor => vec![Leaf {
                word: result.clone(),
                difference: x - y,
            }],
        };
        if self.two_values(&result).is_none() || op == BitOp::Xor {
            self.logic.leaves.entry(result.clone()).or_insert(leaves);
        }
        result
    }

    /// The bit that says that a word of `bits` bits is not 0.
    pub fn is_nonzero(&mut self, word: &Poly, bits: i64) -> Poly {
        let leaves = self.leaves(word);
        let word = self.as_mask_if_it_is(word, bits);
        let bit = match self.as_scaled_bit(&word) {
            Some((bit, _)) => bit,
            None => {
                let words: Vec<Poly> = leaves.iter().map(|leaf| leaf.word.clone()).collect();
                self.is_negative(&Poly::pack(&words).negated())
            }
        };
        let differences = leaves.into_iter().map(|leaf| leaf.difference).collect();
        self.note_zero_test(&bit, differences);
        bit
    }

    pub(super) fn note_zero_test(&mut self, bit: &Poly, differences: Vec<Poly>) {
        if bit.as_constant().is_none() {
            self.mark_selector(bit);
            self.logic.zero_tests.push((bit.clone(), differences));
        }
    }

    /// Bits that are 0 exactly when all their differences are.
    pub fn zero_tests(&self) -> Vec<(Poly, Vec<Poly>)> {
        self.logic.zero_tests.clone()
    }

    /// If `value` depends on one bit alone: that bit, and the values when it is clear and set.
    pub(super) fn two_values(&self, value: &Poly) -> Option<(Poly, [Dyadic; 2])> {
        let bit = value.sole_var().filter(|&var| self.is_boolean(var))?;
        let clear = value.coefficient(&[]);
        let set = &clear + value.coefficient(&[bit]);
        Some((bit.into(), [clear, set]))
    }

    /// `value` as a bit times a constant that is not 0.
    pub fn as_scaled_bit(&self, value: &Poly) -> Option<(Poly, Dyadic)> {
        if let Some(constant) = value.as_constant() {
            return Some(if constant.is_zero() {
                (Poly::default(), 1.into())
            } else {
                (Poly::constant(1), constant)
            });
        }
        match self.two_values(value)? {
            (bit, [clear, set]) if clear.is_zero() => Some((bit, set)),
            (bit, [clear, set]) if set.is_zero() => Some((bit.complement(), clear)),
            _ => None,
        }
    }

    /// `word`, written as its sign times all ones if it is shown to be that.
    pub fn as_mask_if_it_is(&mut self, word: &Poly, bits: i64) -> Poly {
        let ones = Dyadic::ones(bits);
        if self.as_scaled_bit(&self.as_known_mask(word)).is_none()
            && self.range(word).high == ones
            && self.logic.tried.insert(word.clone())
            && self
                .samples(word)
                .iter()
                .all(|sample| sample.is_zero() || *sample == ones)
        {
            let sign = self.sign(word, bits);
            let (rest, zero) = (word - sign.scaled(&ones), Interval::new(0, 0));
            if self.is_easily_within(&rest, &zero)
                || self.sparingly(|| self.solves_within(&rest, &zero, &Poly::constant(1)))
            {
                // The bit is defined as minus the word's signed value, which keeps the word's equation.
                let bit = self.name(sign.shifted(bits) - word, Interval::unsigned(1));
                self.note_mask(word.clone(), bit.scaled(&ones));
            }
        }
        self.as_known_mask(word)
    }

    /// Notes that `word` has been shown to equal `mask`.
    pub(super) fn note_mask(&mut self, word: Poly, mask: Poly) {
        self.logic.masks.insert(word, mask);
    }

    /// `word`, or the mask that it has been shown to be.
    pub fn as_known_mask(&self, word: &Poly) -> Poly {
        self.logic.masks.get(word).unwrap_or(word).clone()
    }

    fn leaves(&self, word: &Poly) -> Vec<Leaf> {
        let alone = || {
            vec![Leaf {
                word: word.clone(),
                difference: word.clone(),
            }]
        };
        self.logic.leaves.get(word).cloned().unwrap_or_else(alone)
    }

    fn combine(&mut self, op: BitOp, x: &Poly, y: &Poly, bits: i64) -> Poly {
        if let (Some((x, scale)), Some((y, other_scale))) =
            (self.as_scaled_bit(x), self.as_scaled_bit(y))
            && scale == other_scale
        {
            let [if_set, if_clear] = [1, 0].map(|bit| {
                let bit = Poly::constant(bit);
                op.in_terms_of_and(&bit, &y, &(&bit * &y))
            });
            let bit = self.select_bit([&x, &if_set, &if_clear], |facts| {
                facts.combine_bits(op, &x, &y)
            });
            return bit.scaled(&scale);
        }
        if let Some(word) = self.plainly(op, x, y, bits).filter(|_| op == BitOp::Xor) {
            return word;
        }
        if let Some((bit, [clear, set])) = self.plainly_by_cases(op, x, y, bits) {
            return self.select(&bit, &set, &clear);
        }
        let and = self.and(x, y, bits);
        let widest = self.range(x).high.max(self.range(y).high).bits();
        let word = self.name(op.in_terms_of_and(x, y, &and), Interval::unsigned(widest));
        if op == BitOp::Xor {
            for (x, y) in [(x, y), (y, x)] {
                self.logic.xors.insert([word.clone(), x.clone()], y.clone());
            }
        }
        word
    }

    /// `op` on two words, if that is plain to see.
    fn plainly(&self, op: BitOp, x: &Poly, y: &Poly, bits: i64) -> Option<Poly> {
        [[x, y], [y, x]]
            .into_iter()
            .find_map(|[x, y]| match y.as_constant() {
                Some(mask) if mask.is_zero() => Some(op.in_terms_of_and(x, y, y)),
                Some(mask) if mask == Dyadic::ones(bits) => Some(op.in_terms_of_and(x, y, x)),
                _ if op == BitOp::Xor => self.logic.xors.get(&[x.clone(), y.clone()]).cloned(),
                _ => None,
            })
    }

    /// If a bit selects `x` or `y`, and `op` is plain to see either way: that bit, and the outcome
    /// if it is clear and set. So `(x & mask) | (y & !mask)` and `y ^ (x ^ y) & mask` are selects.
    fn plainly_by_cases(
        &self,
        op: BitOp,
        x: &Poly,
        y: &Poly,
        bits: i64,
    ) -> Option<(Poly, [Poly; 2])> {
        let pair = [x.clone(), y.clone()];
        let (bit, arms) = self.arms(&pair)?;
        let [clear, set] = arms.map(|arm| self.plainly(op, &arm[0], &arm[1], bits));
        let is_constant = pair.iter().any(|word| word.as_constant().is_some());
        (op != BitOp::And && !is_constant).then_some((bit, [clear?, set?]))
    }

    fn combine_bits(&mut self, op: BitOp, x: &Poly, y: &Poly) -> Poly {
        // Two carries out of one limb are never both set, so their `or` is their sum.
        let is_sum = op != BitOp::And && self.are_exclusive(&(x + y));
        if let Some(carry) = is_sum.then(|| self.join_carries(&(x + y))).flatten() {
            return carry;
        }
        let both = if is_sum { Poly::default() } else { x * y };
        if both.degree() > 1 {
            [x, y].into_iter().for_each(|bit| self.mark_selector(bit));
        }
        self.name(op.in_terms_of_and(x, y, &both), Interval::unsigned(1))
    }

    /// `x & y`
    fn and(&mut self, x: &Poly, y: &Poly, bits: i64) -> Poly {
        if x == y {
            return x.clone();
        }
        for (x, y) in [(x, y), (y, x)] {
            if x.is_multiple_of_power(self.range(y).high.bits()) {
                return Poly::default();
            }
            if let Some(field) = y.as_constant().and_then(|mask| self.and_constant(x, &mask)) {
                return field;
            }
        }
        let is_mask = |facts: &Self, word| facts.range(word).high == Dyadic::ones(bits);
        let orders = if self.two_values(x).is_some() && is_mask(self, x) {
            [(y, x), (x, y)]
        } else {
            [(x, y), (y, x)]
        };
        for (x, y) in orders {
            if let Some((bit, values)) = self.two_values(y) {
                let [clear, set] = values.map(|value| self.and(x, &Poly::constant(value), bits));
                return self.select(&bit, &set, &clear);
            }
        }
        self.and_of_integers(x, y)
    }

    /// `x & y` in two's complement, as a variable of which little is known but that it is always the same.
    pub fn and_of_integers(&mut self, x: &Poly, y: &Poly) -> Poly {
        for (x, y) in [(x, y), (y, x)] {
            if self.range(y).is_within(&Interval::new(-1, 0)) {
                return x * y.negated();
            }
        }
        if let Some(known) = self.logic.ands.get(&(x.clone(), y.clone())) {
            return known.clone();
        }
        let pairs = self.samples(x).into_iter().zip(self.samples(y));
        let samples = pairs
            .map(|(x, y)| (x.integer() & y.integer()).into())
            .collect();
        let ranges = [self.range(x), self.range(y)];
        let widest = ranges
            .iter()
            .map(|range| range.low.bits().max(range.high.bits()))
            .max()
            .unwrap_or(0);
        let are_natural = ranges.iter().all(|range| !range.low.is_negative());
        let ceilings = ranges
            .into_iter()
            .filter(|range| !range.low.is_negative())
            .map(|range| range.high);
        let range = ceilings
            .min()
            .map_or(Interval::signed(widest + 1), |high| Interval::new(0, high));
        let and = self.input(range, samples);
        if are_natural {
            let room_above_or = Poly::constant(Dyadic::ones(widest)) - x - y + &and;
            self.note_at_least_zero(&and, vec![x - &and, y - &and, room_above_or]);
        }
        self.logic.ands.insert((x.clone(), y.clone()), and.clone());
        self.logic.ands.insert((y.clone(), x.clone()), and.clone());
        and
    }

    /// `x & mask`, if `x` is a constant or the mask is one run of ones.
    fn and_constant(&mut self, x: &Poly, mask: &Dyadic) -> Option<Poly> {
        if let Some(x) = x.as_constant() {
            return Some(Poly::constant(x.integer() & mask.integer()));
        }
        let (start, end) = (mask.trailing_zeros(), mask.bits());
        if *mask != Dyadic::ones(end - start).shifted(start) {
            return None;
        }
        let high = if start == 0 {
            x.clone()
        } else {
            self.divide(x, start).0
        };
        Some(self.divide(&high, end - start).1.shifted(start))
    }
}
