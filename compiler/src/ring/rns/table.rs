//! The table of a power, in scratch memory.

use super::memory::{Factor, Writer, factor_words, prefetch};
use super::product::Task;
use super::{Residue, Rns};
use crate::ir::{Access, Builder, Word};
use crate::limbs::Whole;
use crate::limbs::fixed::padded;
use crate::limbs::lanes::Number;
use crate::ring::power::{Entries, Tables};

/// The most bits in a window of a public exponent. One more would double the table, and gain nothing.
const WIDEST_WINDOW: usize = 6;

impl Tables<Number> for Rns {
    fn window(&self, bits: usize, is_public: bool) -> usize {
        // In sixteenths of a product. An entry takes a product, and half of one to prepare.
        let cost = |&window: &usize| match is_public {
            true => (24 << window) + bits / window * 16,
            false => (16 << window) + bits / window * (24 + (2 << window)),
        };
        (1..=WIDEST_WINDOW).min_by_key(cost).expect("a window")
    }

    fn entries<'a>(
        &'a self,
        b: &'a Builder,
        length: usize,
        is_public: bool,
    ) -> Box<dyn Entries<Number> + 'a> {
        let shape = self.shape();
        let units = match is_public {
            true => 2 * shape.row_units(),
            false => shape.slots[1].div_ceil(2),
        };
        let table = Table {
            b,
            ring: self,
            first: self.claim(b, length * units),
            length,
            units,
        };
        match is_public {
            true => Box::new(Public(table)),
            false => Box::new(Secret(table)),
        }
    }
}

struct Table<'a> {
    b: &'a Builder,
    ring: &'a Rns,
    /// The first unit of scratch memory, and how many an entry has.
    first: usize,
    units: usize,
    length: usize,
}

impl Table<'_> {
    fn unit(&self, place: Word) -> Word {
        (self.b).element(Word::Constant(self.first as u32), place, self.units)
    }

    fn access(&self, place: Word) -> Access {
        let scratch = self.ring.products.scratch;
        let at = (self.b).long_element(scratch, self.unit(place), Builder::SCRATCH_STRIDE);
        Access::global(at, 0)
    }
}

impl Drop for Table<'_> {
    fn drop(&mut self) {
        self.b.release_scratch(self.length * self.units);
    }
}

/// Its entries are factors, which a product reads where they are.
struct Public<'a>(Table<'a>);

impl Public<'_> {
    /// For each of the two rows, the entry at that row's `place`.
    fn factor(&self, place: Word) -> Factor {
        let Table { b, ring, .. } = self.0;
        let [first, second] = ring.of_rows(b, self.0.unit(place));
        Factor([first, b.past(second, ring.shape().row_units())])
    }
}

impl Entries<Number> for Public<'_> {
    fn set(&self, place: Word, x: &Number) {
        let Table { b, ring, .. } = self.0;
        let task = Task::Prepare(self.factor(place));
        ring.products.run(b, task, &ring.residue_of(b, x).words);
    }

    fn get(&self, place: Word) -> Number {
        let Table { b, ring, .. } = self.0;
        let rows = self.factor(place).accesses(b, ring.products.scratch);
        let mut rows = rows.map(|row| factor_words(b, row));
        let words = (0..2 * ring.shape().slots[1]).map(|at| rows[at % 2].word(at / 2));
        ring.number(b, Residue::resting(words.collect()))
    }

    fn looks_ahead(&self) -> bool {
        true
    }

    fn foresee(&self, place: Word) {
        let Table { b, ring, .. } = self.0;
        for row in self.factor(place).accesses(b, ring.products.scratch) {
            prefetch(b, row, ring.shape().row_units());
        }
    }

    fn times(&self, x: &Number, place: Word) -> Number {
        let Table { b, ring, .. } = self.0;
        ring.number(b, ring.times(b, &ring.residue_of(b, x), self.factor(place)))
    }

    /// Rows agree across the whole block, so a window of several bits is hardly ever 0 in them all.
    fn skips_zeros(&self) -> bool {
        self.0.length <= 4
    }
}

/// Every entry is read for each window, so they have only their words in the second base.
struct Secret<'a>(Table<'a>);

impl Secret<'_> {
    fn pick(&self, wanted: Word) -> Residue {
        let Table { b, ring, .. } = self.0;
        b.step("read every entry, and keep one");
        let count = 2 * ring.shape().slots[1];
        let wanted = ring.of_rows(b, wanted);
        let words = padded(&[], count).iterate(b, self.0.length.into(), |place, mut found| {
            let is_wanted = wanted.map(|wanted| b.equal(place, wanted));
            let mut entry = factor_words(b, self.0.access(place));
            for (at, word) in found.iter_mut().enumerate() {
                *word = b.select(is_wanted[at % 2], entry.word(at), *word);
            }
            found
        });
        Residue::resting(words)
    }
}

impl Entries<Number> for Secret<'_> {
    fn set(&self, place: Word, x: &Number) {
        let Table { b, ring, .. } = self.0;
        let mut writer = Writer::new(b, self.0.access(place));
        (ring.residue_of(b, x).words.into_iter()).for_each(|word| writer.push(word));
        writer.finish();
    }

    fn get(&self, place: Word) -> Number {
        self.0.ring.number(self.0.b, self.pick(place))
    }

    /// It is `x` that becomes the factor, so that it need not wait in registers while the table is read.
    fn times(&self, x: &Number, place: Word) -> Number {
        let Table { b, ring, .. } = self.0;
        let factor = ring.as_factor(b, &ring.residue_of(b, x));
        ring.number(b, ring.times(b, &self.pick(place), factor))
    }
}
