//! Montgomery's reduction by any odd modulus of n words: division by R = 2^(32 n).

use super::Setup;
use super::linear::reduce_once;
use crate::ir::Builder;
use crate::ir::{Index, Word};
use crate::limbs::fixed::bits::padded;
use crate::limbs::fixed::columns::Columns;
use crate::limbs::fixed::looped::{self, Accumulator, Blocks};
use crate::limbs::fixed::product::{row, square_rows};

impl Setup {
    /// `x * y / R`, with rows of the product and steps of the reduction in turn. One factor is
    /// below the modulus.
    pub(super) fn interleaved(&self, b: &mut Builder, x: &[Word], y: &[Word]) -> Vec<Word> {
        b.step("multiply and reduce");
        let count = self.modulus.len();
        let rows = if x == y {
            square_rows(b, x)
        } else {
            let plain = |(index, &factor)| row(index, x, factor).collect();
            y.iter().enumerate().map(plain).collect()
        };
        let mut columns = Columns::new(2 * count + 1);
        for position in 0..count {
            columns.add_row(b, rows.get(position).into_iter().flatten().copied());
            self.clear_word(b, &mut columns, position, &self.modulus);
        }
        let total = columns.finish(b, count);
        self.last_subtraction(b, &total)
    }

    /// `x / R`, for an `x` below R times the modulus.
    pub(super) fn montgomery(&self, b: &mut Builder, x: &[Word]) -> Vec<Word> {
        b.step("reduce");
        let count = self.modulus.len();
        let x = padded(x, 2 * count);
        if self.is_looped() {
            let total = self.by_blocks(b, &x);
            return self.last_subtraction(b, &total);
        }
        let (low, high) = x.split_at(count);
        let (_, low) = self.clear_words(b, low, count, &self.modulus);
        let (total, _) = b.add_limbs(&padded(&low, count + 1), high, None);
        self.last_subtraction(b, &total)
    }

    fn last_subtraction(&self, b: &mut Builder, total: &[Word]) -> Vec<Word> {
        b.step("subtract the modulus, unless that borrows");
        reduce_once(b, total, &self.modulus)
    }

    /// Adds the multiple of `limbs`, which are the modulus's lowest, that clears the word at
    /// `position`. Gives its factor.
    fn clear_word(
        &self,
        b: &mut Builder,
        columns: &mut Columns,
        position: usize,
        limbs: &[Word],
    ) -> Word {
        let word = columns.take(b, position);
        let factor = b.wrapping_multiply(word, self.factor);
        columns.restore(position, word);
        columns.add_row(b, row(position, limbs, factor));
        columns.discard(b, position);
        factor
    }

    /// The factors that clear `count` words of `x`, and what is left above those words. That fits in
    /// as many words as `x` has, if `limbs` has no more.
    fn clear_words(
        &self,
        b: &mut Builder,
        x: &[Word],
        count: usize,
        limbs: &[Word],
    ) -> (Vec<Word>, Vec<Word>) {
        let mut columns = Columns::new(count + x.len());
        columns.add(0, x, false);
        let clear = |position| self.clear_word(b, &mut columns, position, limbs);
        let factors = (0..count).map(clear).collect();
        (factors, columns.finish(b, count))
    }

    /// Scans the product of the factors and the modulus by columns, finding a block of factors in
    /// each of the lower ones. Gives n + 1 words.
    fn by_blocks(&self, b: &mut Builder, x: &[Word]) -> Vec<Word> {
        let words = self.modulus.len();
        let size = looped::block_size(words);
        let modulus = Blocks::of(b, &self.modulus, size);
        let count = modulus.count;
        // Whole blocks divide by more than R, so the number is shifted up by as much.
        let shifted = [&padded(&[], count * size - words), x].concat();
        // The factors take the places of the words that they clear.
        let total = Blocks::empty(b, 2 * count, size);
        total.store(b, 0, &padded(&shifted, 2 * count * size));
        let (factors, sum) = (Blocks { count, ..total }, Accumulator::new(b, size));
        b.repeat(2 * count, |b, pass| {
            let column = Index::from(pass);
            sum.add_column(b, [factors, modulus], &column, column.clone());
            let (before, own) = (b.read_all(&sum.words), total.load(b, pass));
            let (after, _) = b.add_limbs(&before, &own, None);
            b.write_all(&sum.words, &after);
            b.if_less(pass, count, |b| {
                let lowest = modulus.load(b, 0);
                let (factors, carried) = self.clear_words(b, &after[..size], size, &lowest);
                let (above, _) = b.add_limbs(&after[size..], &carried, None);
                b.write_all(&sum.words, &[factors, above].concat());
            });
            let block = sum.take(b);
            total.store(b, pass, &block);
        });
        let mut limbs = b.load_all(total.array, count * size, count * size);
        limbs.push(b.read(sum.words[0]));
        padded(&limbs, words + 1)
    }
}
