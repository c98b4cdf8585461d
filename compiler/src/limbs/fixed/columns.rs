//! A sum under way: words and products by position, turned into carry chains as late as possible.
//!
//! ptxas fuses the halves of a product only into an aligned register pair, so products that start
//! on even and on odd positions gather in two accumulators. Every other word waits in its column
//! until a chain passes that has room for it. No carry is ever lost here: one that the words' bounds
//! cannot rule out is added to a word that has room for it, or waits like any other term.

use crate::ir::{Builder, Family, Flag, Word};

/// The product of two words, at a position.
pub type Product = (usize, Word, Word);

#[derive(Clone, Default)]
struct Column {
    /// This position's word in the even accumulator and in the odd one.
    accumulators: [Option<Word>; 2],
    added: Vec<Word>,
    subtracted: Vec<Word>,
    carries: Vec<Flag>,
    borrows: Vec<Flag>,
}

impl Column {
    fn positives(&self) -> usize {
        self.added.len() + self.accumulators.iter().flatten().count()
    }

    fn flags(&mut self, family: Family) -> &mut Vec<Flag> {
        match family {
            Family::Carry => &mut self.carries,
            Family::Borrow => &mut self.borrows,
        }
    }

    /// Whether a chain of `family` has a term to take from here.
    fn has_work(&self, family: Family) -> bool {
        match family {
            Family::Carry => self.positives() > 1 || !self.carries.is_empty(),
            Family::Borrow => !self.subtracted.is_empty() || !self.borrows.is_empty(),
        }
    }

    /// Removes a positive word, and says which accumulator held it.
    fn pop_positive(&mut self) -> Option<(Word, Option<usize>)> {
        let loose = self.added.pop().map(|word| (word, None));
        loose.or_else(|| (0..2).find_map(|i| Some((self.accumulators[i].take()?, Some(i)))))
    }

    fn put(&mut self, word: Word, accumulator: Option<usize>) {
        match accumulator {
            _ if word == Word::ZERO => {}
            Some(index) => self.accumulators[index] = Some(word),
            None => self.added.push(word),
        }
    }
}

/// A sum modulo 2^(32 x the number of columns).
pub struct Columns {
    columns: Vec<Column>,
    /// Whether a product takes waiting words as its addend. That saves additions, but a chain that
    /// ends in such a product can overflow.
    pub absorbs: bool,
    /// The two words whose sum made the last carry of [`Self::take`].
    last_sum: Option<(Flag, Word, Word)>,
}

impl Columns {
    pub fn new(count: usize) -> Self {
        Self {
            columns: vec![Column::default(); count],
            absorbs: true,
            last_sum: None,
        }
    }

    pub fn len(&self) -> usize {
        self.columns.len()
    }

    /// Adds or subtracts the unsigned number in `words`, shifted up by `position` words.
    pub fn add(&mut self, position: usize, words: &[Word], negative: bool) {
        let columns = self.columns.iter_mut().skip(position);
        for (column, &word) in columns.zip(words).filter(|pair| *pair.1 != Word::ZERO) {
            match negative {
                true => column.subtracted.push(word),
                false => column.added.push(word),
            }
        }
    }

    /// Adds a carry at `position`.
    pub fn add_carry(&mut self, position: usize, carry: Option<Flag>) {
        if let Some((column, flag)) = self.columns.get_mut(position).zip(carry) {
            column.flags(flag.family).push(flag);
        }
    }

    /// Adds products at rising positions, as one chain for each accumulator.
    pub fn add_row(&mut self, b: &Builder, row: impl IntoIterator<Item = Product>) {
        let mut chains: Vec<Vec<Product>> = Vec::new();
        for (position, x, y) in row {
            if position >= self.len() || x == Word::ZERO || y == Word::ZERO {
                continue;
            }
            let continues = |chain: &&mut Vec<Product>| chain[chain.len() - 1].0 + 2 == position;
            match chains.iter_mut().find(continues) {
                Some(chain) => chain.push((position, x, y)),
                None => chains.push(vec![(position, x, y)]),
            }
        }
        // The chain that ends highest leaves a high word with room for the other's last carry.
        chains.sort_by_key(|chain| std::cmp::Reverse(chain[chain.len() - 1].0));
        if let [high, low] = &chains[..] {
            let end = low[low.len() - 1].0 + 2;
            let takes_live_carry = self.columns[low[0].0].carries.last().copied() == b.last_flag();
            if takes_live_carry && low[0].0 < high[0].0 && self.room(b, end).is_some() {
                chains.reverse();
            }
        }
        for chain in &chains {
            self.product_chain(b, chain);
        }
    }

    fn product_chain(&mut self, b: &Builder, chain: &[Product]) {
        let start = chain[0].0;
        let end = chain[chain.len() - 1].0 + 2;
        let parity = start % 2;
        let addends = Vec::from_iter((start..end).map(|at| self.addend(b, at, parity, at > start)));
        let mut carry = self.columns[start].carries.pop();
        if let Some((_, x, y)) = self.last_sum.filter(|sum| Some(sum.0) == carry)
            && carry != b.last_flag()
        {
            // Adding again is cheaper than a capture, and ptxas merges the two additions.
            carry = b.add(x, y, None).1;
        }
        for (&(position, x, y), addend) in chain.iter().zip(addends.chunks(2)) {
            let halves;
            (halves, carry) = b.multiply_add(x, y, [addend[0], addend[1]], carry);
            for (at, half) in (position..self.len()).zip(halves) {
                b.name(half, ["even", "odd"][parity], at);
                self.columns[at].put(half, Some(parity));
            }
        }
        match self.room(b, end).filter(|_| carry.is_some()) {
            Some(word) => *word = b.add(*word, Word::ZERO, carry).0,
            None => self.add_carry(end, carry),
        }
    }

    /// Removes the word that a product's half at `position` is added to.
    fn addend(&mut self, b: &Builder, position: usize, parity: usize, or_carry: bool) -> Word {
        let Some(column) = self.columns.get_mut(position) else {
            return Word::ZERO;
        };
        let own = column.accumulators[parity].take();
        // A half of another product would have to be moved if it changed sides in its pair.
        let side = Some(position % 2 != parity);
        let find = |wanted| column.added.iter().rposition(|&x| b.half(x) == wanted);
        let index = find(side).or(find(None)).filter(|_| self.absorbs);
        let waiting = own.or_else(|| index.map(|index| column.added.remove(index)));
        waiting.unwrap_or_else(|| b.capture(column.carries.pop_if(|_| or_carry)))
    }

    /// A word at `position` that a carry cannot overflow.
    fn room(&mut self, b: &Builder, position: usize) -> Option<&mut Word> {
        let column = self.columns.get_mut(position)?;
        let words = (column.accumulators.iter_mut().flatten()).chain(&mut column.added);
        let roomy = words.filter(|word| b.max(**word) < u32::MAX);
        roomy.min_by_key(|word| b.max(**word))
    }

    /// Removes the sum's word at `position`. Everything below it must have been taken.
    pub fn take(&mut self, b: &Builder, position: usize) -> Word {
        self.settle(b, position, false)
    }

    /// Puts back the word that [`Self::take`] gave, as the addend of the next product there.
    pub fn restore(&mut self, position: usize, word: Word) {
        self.columns[position].put(word, Some(position % 2));
    }

    /// The sum's words from `start` up. Everything below it must have been taken.
    pub fn finish(mut self, b: &Builder, start: usize) -> Vec<Word> {
        Vec::from_iter((start..self.len()).map(|at| self.settle(b, at, true)))
    }

    fn settle(&mut self, b: &Builder, position: usize, is_complete: bool) -> Word {
        for family in [Family::Carry, Family::Borrow] {
            while self.columns[position].has_work(family) {
                self.sum_chain(b, position, family, is_complete);
            }
        }
        let word = self.columns[position].pop_positive();
        word.map_or(Word::ZERO, |(word, _)| word)
    }

    /// One chain of additions or subtractions, from `start` for as long as it is worth going on.
    fn sum_chain(&mut self, b: &Builder, start: usize, family: Family, is_complete: bool) {
        let mut flag = self.first_flag(b, start, family);
        let mut another_follows = false;
        for position in start..self.len() {
            if position > start {
                let goes_on = if is_complete {
                    // If another chain will come by, it can take this carry with it.
                    !another_follows
                        || self.columns[position].has_work(family)
                        || (family == Family::Carry && self.room(b, position).is_some())
                } else {
                    // The accumulators are merged only when they must be, as more rows may come.
                    let column = &self.columns[position];
                    match family {
                        Family::Carry => !column.added.is_empty() && column.positives() > 1,
                        Family::Borrow => !column.subtracted.is_empty() && column.positives() > 0,
                    }
                };
                if flag.is_none() || !goes_on {
                    return self.add_carry(position, flag);
                }
            }
            flag = self.link(b, position, family, flag);
            another_follows |= self.columns[position].has_work(family);
        }
    }

    /// What a chain at `position` starts with: a waiting flag, or a one-bit word that is left over.
    fn first_flag(&mut self, b: &Builder, position: usize, family: Family) -> Option<Flag> {
        let column = &mut self.columns[position];
        let (left_over, terms) = match family {
            _ if !column.flags(family).is_empty() => return column.flags(family).pop(),
            Family::Carry => (column.positives() > 2, &mut column.added),
            Family::Borrow => (column.subtracted.len() > 1, &mut column.subtracted),
        };
        let is_bit = |word: &Word| word.value().is_some() && b.max(*word) == 1;
        let bit = terms.iter().position(is_bit).filter(|_| left_over)?;
        b.flag(family, terms.remove(bit))
    }

    fn link(&mut self, b: &Builder, at: usize, family: Family, flag: Option<Flag>) -> Option<Flag> {
        let column = &mut self.columns[at];
        let first = column.pop_positive();
        let second = match family {
            Family::Carry => column.pop_positive(),
            Family::Borrow => column.subtracted.pop().map(|y| (y, None)),
        };
        let accumulator = [second, first].into_iter().find_map(|term| term?.1);
        let mut terms = [first, second].map(|term| term.map_or(Word::ZERO, |(word, _)| word));
        if second.is_none() {
            terms[1] = b.and(b.capture(column.flags(family).pop()), Word::ONE);
        } else if family == Family::Carry {
            // Terms were popped last first; this puts them in the order that they were written.
            terms.reverse();
        }
        let (word, flag_out) = b.add_or_subtract(family, terms[0], terms[1], flag);
        if (family, flag) == (Family::Carry, None) {
            self.last_sum = flag_out.map(|carry| (carry, terms[0], terms[1]));
        }
        self.columns[at].put(word, accumulator);
        flag_out
    }
}
