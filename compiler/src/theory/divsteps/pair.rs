//! Two signed numbers to which each pass applies its matrix.
//!
//! Each thread keeps its part of a number with a signed word above it, and applies the matrix to that
//! alone. The bits that the division drops belong to the part below, and are all that a pass hands from
//! lane to lane: no carry crosses until the end. A part then grows by at most its own size in a pass.

use super::matrix::{Entry, Matrix, STEPS_PER_WORD, sign_extended};
use crate::analysis::Width;
use crate::ir::{Builder, Word};
use crate::limbs::fixed::shifted_left;
use crate::limbs::{Limbs, Local, Parts, Whole};

pub struct Pair<L: Parts> {
    cells: [<L::Own as Whole>::Cell; 2],
    /// The words of a part, without the one above it.
    part: Width,
    /// The words of each entry of a matrix.
    entry: usize,
}

impl<L: Parts> Pair<L> {
    /// Starts from two rows of one width.
    pub fn new(b: &Builder, rows: [&L; 2], entry: usize) -> Self {
        let parts = rows.map(|row| row.part_of(b));
        let part = parts[0].width();
        Self {
            cells: parts.map(|own| own.resized(b, &part.plus(1)).cell(b)),
            part,
            entry,
        }
    }

    /// This thread's parts.
    pub fn read(&self, b: &Builder) -> [L::Own; 2] {
        self.cells.each_ref().map(|cell| Whole::read(b, cell))
    }

    /// `width` words of the first number, in two's complement.
    pub fn first(&self, b: &Builder, width: &Width) -> L {
        L::join(b, &Whole::read(b, &self.cells[0]), width)
    }

    /// As many of the lowest words of the number with this `part` as an entry has.
    pub fn lowest(&self, b: &Builder, part: &L::Own) -> Entry {
        let words = part.words(b, self.entry).into_iter();
        words.map(|word| L::of_first(b, word)).collect()
    }

    /// Applies `matrix` to the two numbers.
    pub fn apply(&self, b: &Builder, matrix: &Matrix) {
        b.step("apply the matrix to f and g");
        let [f, g] = self.read(b);
        let (sum, _) = f.add(b, &g, Word::ZERO);
        for (index, [u, v]) in matrix.iter().enumerate() {
            self.set(b, index, &[(&f, u.clone()), (&g, v.clone())], &sum);
        }
    }

    /// Makes the number at `index` the sum of `terms` over 2^S, for the S steps of a pass. Each term is
    /// a part and an entry, and `sum` is that of the parts.
    ///
    /// The multiplier is unsigned, so each entry is raised by 2^S, and `sum` is taken off at the end.
    pub fn set(&self, b: &Builder, index: usize, terms: &[(&L::Own, Entry)], sum: &L::Own) {
        let entry = self.entry;
        // S is this many bits more than all but the last of an entry's words.
        let bits = STEPS_PER_WORD * entry as u32 % 32;
        // In one thread the result's top word is from -2 to 1, and so fits in the bits above S.
        let width = self.part.plus(entry + usize::from(L::IS_SHARED));
        let mut rows = Vec::new();
        for (part, factor) in terms {
            let extended = self.extended(b, part, &width);
            let mut raised = factor.clone();
            raised[entry - 1] = b.wrapping_add(factor[entry - 1], Word::Constant(1 << bits));
            rows.extend((0..entry).map(|place| (extended.raised(b, place), raised[place])));
        }
        let rows = Vec::from_iter(rows.iter().map(|(row, word)| (row, *word)));
        let total = (L::Own::from(Vec::new()).resized(b, &width)).add_multiples(b, &rows);

        let longer = self.part.plus(1);
        let above = match L::IS_SHARED {
            true => total.top(b, 0),
            false => Word::ZERO,
        };
        let kept = total.part(b, (entry - 1).into(), &longer);
        let shifted = kept.funnel_right(b, above, bits.into());
        let (own, _) = shifted.subtract(b, sum, Word::ZERO);
        let own = if L::IS_SHARED {
            let dropped = shifted_left(b, &total.words(b, entry), 32 - bits);
            let received = dropped[..entry].iter().map(|&word| L::of_next(b, word));
            let received = L::Own::from(Vec::from_iter(received));
            let raised = received.raised(b, self.part.at(0) - entry);
            own.add(b, &raised, Word::ZERO).0
        } else {
            let top = vec![sign_extended(b, own.top(b, 0), 32 - bits)].into();
            own.resized(b, &self.part).followed_by(b, &top)
        };
        own.write(b, &self.cells[index]);
    }

    /// `part`, with its sign repeated up to `width` if it has a word for one.
    fn extended(&self, b: &Builder, part: &L::Own, width: &Width) -> L::Own {
        if part.width() == self.part || part.width() == *width {
            return part.clone();
        }
        let extra = width.at(0) - part.width().at(0);
        part.followed_by(b, &vec![b.sign_mask(part.top(b, 0)); extra].into())
    }
}
