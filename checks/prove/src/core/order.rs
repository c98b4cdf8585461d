//! Numbers that are compared a limb at a time, with branches or selects.
//!
//! Such a test is a tree of bits that no bound can see through. But it is decided by the first pair
//! of words that differ, and where that makes it `X < Y` it is replaced by the borrow of `X - Y`.

use super::Facts;
use crate::algebra::{Interval, Poly};
use std::collections::HashMap;

/// Two words, and the value of a bit if the first is the less and if it is the greater.
#[derive(Clone)]
struct Pair {
    words: [Poly; 2],
    values: [bool; 2],
}

/// A bit that the first of `pairs` that differs decides.
#[derive(Clone)]
struct Order {
    pairs: Vec<Pair>,
    if_equal: bool,
}

#[derive(Default)]
pub struct Tables {
    orders: HashMap<Poly, Order>,
    /// The words that a bit selects: the bit, and the word if it is clear and if it is set.
    choices: HashMap<Poly, (Poly, [Poly; 2])>,
}

impl Order {
    fn complement(&self) -> Self {
        let flip = |pair: &Pair| Pair {
            words: pair.words.clone(),
            values: pair.values.map(|value| !value),
        };
        Self {
            pairs: self.pairs.iter().map(flip).collect(),
            if_equal: !self.if_equal,
        }
    }

    /// The two words, if it only tells whether they are equal.
    fn equal_words(&self) -> Option<&[Poly; 2]> {
        match &self.pairs[..] {
            [pair] if pair.values == [!self.if_equal; 2] => Some(&pair.words),
            _ => None,
        }
    }

    /// Its values if `words` differ, where they are its first pair or it has none.
    fn values_for(&self, words: &[Poly; 2]) -> Option<[bool; 2]> {
        let Some(Pair { words: own, values }) = self.pairs.first() else {
            return Some([self.if_equal; 2]);
        };
        let is_reversed = own[0] == words[1] && own[1] == words[0];
        (own == words)
            .then_some(*values)
            .or(is_reversed.then_some([values[1], values[0]]))
    }

    /// `x` if `condition`, else `y`, if one pair after another decides that.
    fn select(mut orders: [Self; 3]) -> Option<Self> {
        let outcome = |[condition, x, y]: [Option<bool>; 3]| match condition {
            Some(condition) => {
                if condition {
                    x
                } else {
                    y
                }
            }
            None => x.filter(|_| x == y),
        };
        let mut pairs = Vec::new();
        loop {
            let known = orders
                .each_ref()
                .map(|order| order.pairs.is_empty().then_some(order.if_equal));
            if let Some(if_equal) = outcome(known) {
                return Some(Self { pairs, if_equal });
            }
            let pair = orders.iter().find_map(|order| {
                let words = order.pairs.first()?.words.clone();
                let side = |side: usize| {
                    outcome(
                        orders
                            .each_ref()
                            .map(|each| Some(each.values_for(&words)?[side])),
                    )
                };
                Some(Pair {
                    values: [side(0)?, side(1)?],
                    words,
                })
            })?;
            for order in &mut orders {
                if !order.pairs.is_empty() && order.values_for(&pair.words).is_some() {
                    order.pairs.remove(0);
                }
            }
            pairs.push(pair);
        }
    }
}

impl Facts {
    /// Notes that `bit` says that the word `x` is less than `y`, or with `or_greater` that they differ.
    pub fn note_comparison(&mut self, bit: &Poly, x: &Poly, y: &Poly, or_greater: bool) {
        let pair = Pair {
            words: [x.clone(), y.clone()],
            values: [true, or_greater],
        };
        if self.order(bit).is_none() {
            self.note_order(
                bit,
                Order {
                    pairs: vec![pair],
                    if_equal: false,
                },
            );
        }
    }

    /// The bit `x` if `condition` is set, else the bit `y`, where that compares two numbers.
    /// Otherwise it is what `plain` gives, which must be the same function.
    pub(super) fn select_bit(
        &mut self,
        [condition, x, y]: [&Poly; 3],
        plain: impl FnOnce(&mut Self) -> Poly,
    ) -> Poly {
        let Some(order) = self.selected_order([condition, x, y]) else {
            return plain(self);
        };
        let bit = self.as_borrow(&order).unwrap_or_else(|| plain(self));
        if order
            .pairs
            .iter()
            .all(|pair| pair.values == [!order.if_equal; 2])
        {
            let differs = if order.if_equal {
                bit.complement()
            } else {
                bit.clone()
            };
            let differences = order
                .pairs
                .iter()
                .map(|pair| &pair.words[0] - &pair.words[1]);
            self.note_zero_test(&differs, differences.clone().rev().collect());
            self.note_zero_test(&differs, differences.collect());
        }
        self.note_order(&bit, order);
        bit
    }

    /// A select between selects of the same two words, as one: its bit, and its words if that is
    /// clear and set. It need only be right where all the bits of `path` are set.
    pub(super) fn as_one_choice(
        &mut self,
        path: &[Poly],
        condition: &Poly,
        x: &Poly,
        y: &Poly,
    ) -> Option<(Poly, [Poly; 2])> {
        let order = self.order(condition)?;
        let mut sides = [y, x].map(|word| match self.orders.choices.get(word) {
            Some(choice) => choice.clone(),
            None => (Poly::default(), [word.clone(), word.clone()]),
        });
        if let Some(own) = order.equal_words() {
            let on_path = Vec::from_iter(path.iter().filter_map(|bit| self.order(bit)));
            let (equal, pairs) = (
                usize::from(order.if_equal),
                on_path
                    .iter()
                    .filter(|order| order.if_equal)
                    .filter_map(Order::equal_words)
                    .chain([own]),
            );
            let (pairs, others) = (Vec::from_iter(pairs.cloned()), sides[1 - equal].1.clone());
            for word in sides[equal]
                .1
                .iter_mut()
                .filter(|word| !others.contains(word))
            {
                if let Some(other) = others
                    .iter()
                    .find(|other| self.agree_if_equal([word, other], &pairs))
                {
                    *word = other.clone();
                }
            }
        }
        let words = sides
            .iter()
            .map(|side| &side.1)
            .find(|words| words[0] != words[1])?
            .clone();
        let is_second = |(bit, own): &(Poly, [Poly; 2])| {
            let place = |word| Some(Poly::constant(words.iter().position(|each| each == word)?));
            let (clear, set) = (place(&own[0])?, place(&own[1])?);
            Some(bit * (set - &clear) + clear)
        };
        let (if_clear, if_set) = (is_second(&sides[0])?, is_second(&sides[1])?);
        self.selected_order([condition, &if_set, &if_clear])?;
        Some((self.select(condition, &if_set, &if_clear), words))
    }

    /// If one comparison selects both `x` and `y`: its bit, and the two if it is clear and set.
    pub fn chosen_together(&self, x: &Poly, y: &Poly) -> Option<(Poly, [[Poly; 2]; 2])> {
        let ((bit, [x0, x1]), (other, [y0, y1])) = (
            self.orders.choices.get(x)?.clone(),
            self.orders.choices.get(y)?.clone(),
        );
        let is_comparison = self
            .order(&bit)?
            .pairs
            .first()?
            .words
            .iter()
            .all(|word| [&x0, &x1, &y0, &y1].contains(&word));
        (bit == other && is_comparison).then_some((bit, [[x0, y0], [x1, y1]]))
    }

    /// Notes that `word` is the second of `words` if `condition` is set, else the first.
    pub(super) fn note_choice(&mut self, word: &Poly, condition: &Poly, words: [Poly; 2]) {
        if !words.contains(word) {
            self.orders
                .choices
                .insert(word.clone(), (condition.clone(), words));
        }
    }

    /// If one bit selects some of `words`: that bit, and all the words if it is clear and set.
    pub(super) fn arms(&self, words: &[Poly]) -> Option<(Poly, [Vec<Poly>; 2])> {
        let choices = Vec::from_iter(words.iter().map(|word| self.orders.choices.get(word)));
        let bit = choices
            .iter()
            .flatten()
            .map(|choice| &choice.0)
            .max_by_key(|bit| bit.sole_var())?;
        let arm = |side: usize| {
            let word = |(word, choice): (&Poly, &Option<&(Poly, [Poly; 2])>)| match choice {
                Some((own, arms)) if own == bit => arms[side].clone(),
                Some((own, arms)) if own.complement() == *bit => arms[1 - side].clone(),
                _ => match self.two_values(word).zip(self.two_values(bit)) {
                    Some(((var, values), (same, own))) if var == same => {
                        Poly::constant(values[usize::from(own[1] == side.into())].clone())
                    }
                    _ => word.clone(),
                },
            };
            words.iter().zip(&choices).map(word).collect()
        };
        Some((bit.clone(), [arm(0), arm(1)]))
    }

    fn order(&self, bit: &Poly) -> Option<Order> {
        match bit.as_constant() {
            Some(value) => Some(Order {
                pairs: Vec::new(),
                if_equal: !value.is_zero(),
            }),
            None => self.orders.orders.get(bit).cloned(),
        }
    }

    fn selected_order(&self, [condition, x, y]: [&Poly; 3]) -> Option<Order> {
        Order::select([self.order(condition)?, self.order(x)?, self.order(y)?])
    }

    fn note_order(&mut self, bit: &Poly, order: Order) {
        self.orders
            .orders
            .insert(bit.complement(), order.complement());
        self.orders.orders.insert(bit.clone(), order);
    }

    /// The borrow of the subtraction that `order` is, or its complement.
    fn as_borrow(&mut self, order: &Order) -> Option<Poly> {
        if order
            .pairs
            .iter()
            .any(|pair| pair.values[0] == pair.values[1])
        {
            return None;
        }
        let mut borrow = Poly::default();
        for Pair {
            words: [x, y],
            values,
        } in order.pairs.iter().rev()
        {
            let is_narrow = [x, y]
                .iter()
                .all(|word| self.range(word).is_within(&Interval::unsigned(32)));
            let difference = if values[0] == order.if_equal {
                y - x
            } else {
                x - y
            };
            borrow = self
                .divide(&(difference - borrow), if is_narrow { 32 } else { 64 })
                .0
                .negated();
        }
        Some(if order.if_equal {
            borrow.complement()
        } else {
            borrow
        })
    }
}
