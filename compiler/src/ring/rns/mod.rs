//! Montgomery's product in a residue number system (Bajard, Didier and Kornerup, "An RNS Montgomery modular
//! multiplication algorithm", 1998), on the tensor cores.
//!
//! An integer is kept as its residues modulo many primes of one word, which are its *channels*. Sums and
//! products then need no carries. Montgomery's reduction divides by M, the product of a *first base* of such
//! primes, and leaves its result in a *second base*. Its only quadratic steps are the *extensions* from one
//! base to the other. Those are products with matrices that do not depend on the modulus, so all rows share
//! them, whatever their moduli. The modulus may be even, but no prime of the first base may divide it.
//!
//! A residue x is some integer X that is congruent to x M, of which only the second base is kept. X is at
//! most a few hundred moduli in size, times its *weight*, which is 1 after a product.
//!
//! For binary numbers a row has two lanes. For residues the two rows of a *quad* share its four lanes, as
//! `wgmma` wants: a *slot* is four channels, of which a lane has one, with a word for each of the two rows.

mod bases;
mod binary;
mod convert;
mod inner;
mod matrix;
mod memory;
mod prime;
mod product;
mod shape;
mod stream;
mod sum;
mod table;

pub use shape::{Routines, Shape};

use super::agreement::Agreement;
use super::power::Tables;
use super::{Reduced, Ring};
use crate::analysis::{Width, power_of_two};
use crate::ir::{Array, Builder, Index, Op, Special, Word};
use crate::limbs::fixed::padded;
use crate::limbs::lanes::{Number, Row};
use crate::limbs::{Integer, Limbs, Parts, Sum, Whole, modular};
use bases::Bases;
use binary::Binary;
use convert::Conversions;
use memory::{Factor, Shared};
use num_bigint::{BigInt, BigUint};
use num_traits::{One, ToPrimitive, Zero};
use product::{Products, Task};
use shape::QUAD;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

/// The greatest weight of a residue that is called fully reduced, as a loop's variable is.
const RESTING_WEIGHT: u32 = 4;

/// A residue in the second base.
#[derive(Clone)]
struct Residue {
    /// Two for each slot.
    words: Vec<Word>,
    weight: u32,
}

impl Residue {
    fn resting(words: Vec<Word>) -> Self {
        Self {
            words,
            weight: RESTING_WEIGHT,
        }
    }
}

/// How a residue is stored in binary.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Plain,
    /// Times R.
    Montgomery,
}

impl Shape {
    /// The shared memory that a block needs, with its small areas.
    pub fn shared_bytes(self) -> usize {
        self.stream_bytes(self.lanes_bytes()).next_multiple_of(128) + 256
    }

    /// Whether it can multiply modulo this constant.
    pub fn serves(self, modulus: &BigUint) -> bool {
        let divides = |prime: &prime::Prime| (modulus % prime.0).is_zero();
        !Bases::of(self).first.iter().any(divides)
    }

    /// The primes that no modulus may share with it.
    pub fn primes(self) -> Vec<u32> {
        Bases::of(self).first.iter().map(|prime| prime.0).collect()
    }
}

/// The moduli of a block's rows, of which it is not yet known whether the system serves them all.
pub struct Screened {
    /// Not 0 if it does not, or cannot run here at all. All the threads of the block have the same.
    pub fails: Word,
    bases: Arc<Bases>,
    products: Products,
    conversions: Conversions,
    binary: Binary,
    agreement: Agreement,
}

impl Screened {
    /// For a `modulus` whose width is that of R. Every thread of the block must run all that follows.
    pub fn new(b: &Builder, shape: Shape, modulus: Row) -> Self {
        let bases = Bases::of(shape);
        let thread = b.special(Special::Thread, shape.threads() as u32 - 1);
        let products = Products::new(b, shape, &bases, thread, b.scratch_start());
        let conversions = Conversions::new(shape, bases.clone());
        let agreement = Agreement::new(b, shape.threads());
        let shares_a_factor = b.ballot(conversions.invert(b, &products, &modulus));
        let fails = b.or(shares_a_factor, products.stream.is_misplaced(b));
        Self {
            fails: agreement.greatest(b, fails),
            bases,
            products,
            conversions,
            binary: Binary::new(shape, modulus),
            agreement,
        }
    }

    /// Does `work` in the ring, which must serve all the moduli. Residues are stored in this `form`, and
    /// some are also divided by R if it `divides_by_r`.
    pub fn with_ring<T>(
        self,
        b: &Builder,
        form: Form,
        divides_by_r: bool,
        work: impl FnOnce(&Rns) -> T,
    ) -> T {
        let claimed = b.claimed_scratch();
        let shape = self.products.shape;
        self.products.stream.open(b, Shared::constants(&self.bases));
        let moduli = self.conversions.to_second_base(b, &self.binary.modulus);
        self.products.set_moduli(b, &moduli);
        let mut ring = Rns {
            bases: self.bases,
            products: self.products,
            conversions: self.conversions,
            binary: self.binary,
            agreement: self.agreement,
            form,
            entrances: Vec::new(),
            one: Residue::resting(Vec::new()),
            spare: Factor::at(shape, claimed),
            weights: RefCell::default(),
            factors: RefCell::default(),
        };
        ring.claim(b, 2 * shape.row_units());
        ring.set_up(b, divides_by_r || form == Form::Montgomery);
        let outcome = work(&ring);
        ring.products.stream.close(b);
        b.release_scratch(b.claimed_scratch() - claimed);
        outcome
    }
}

/// The ring. The formula's walker sees a residue's words as those of a number, which it only moves.
pub struct Rns {
    bases: Arc<Bases>,
    products: Products,
    conversions: Conversions,
    binary: Binary,
    agreement: Agreement,
    form: Form,
    /// For each [`Form`] that is needed, the factor that makes a residue of an integer: M^2, or that over R.
    entrances: Vec<Factor>,
    one: Residue,
    /// The place for a factor of one product.
    spare: Factor,
    /// What is known of residues, by their first word.
    weights: RefCell<HashMap<Word, u32>>,
    factors: RefCell<HashMap<Word, Prepared>>,
}

/// A factor that has a place of its own.
#[derive(Clone, Copy)]
struct Prepared {
    factor: Factor,
    /// A word that was made with it. Where that is out of sight, the code that stores it may not have run.
    witness: Word,
}

impl Rns {
    fn shape(&self) -> Shape {
        self.products.shape
    }

    fn set_up(&mut self, b: &Builder, divides_by_r: bool) {
        for row in (self.binary).scales(b, &self.bases.scale().pow(2), divides_by_r) {
            let words = self.conversions.to_second_base(b, &row);
            self.entrances.push(self.prepare(b, &words).factor);
        }
        let plain_one = self.constant(b, &BigUint::one());
        self.one = self.times(b, &plain_one, self.entrances[Form::Plain as usize]);
        let prepared = self.prepare(b, &self.one.words);
        self.factors.get_mut().insert(self.one.words[0], prepared);
    }

    /// The first of some `units` of scratch memory.
    fn claim(&self, b: &Builder, units: usize) -> usize {
        let first = b.claimed_scratch();
        b.claim_scratch(units);
        first
    }

    fn prepare(&self, b: &Builder, words: &[Word]) -> Prepared {
        let shape = self.shape();
        let factor = Factor::at(shape, self.claim(b, 2 * shape.row_units()));
        let witness = self.products.run(b, Task::Prepare(factor), words)[0];
        Prepared { factor, witness }
    }

    fn known_factor(&self, b: &Builder, x: &Residue) -> Option<Factor> {
        let prepared = *self.factors.borrow().get(&x.words[0])?;
        b.is_visible(prepared.witness).then_some(prepared.factor)
    }

    /// `x` as a factor, for the next product.
    fn as_factor(&self, b: &Builder, x: &Residue) -> Factor {
        self.known_factor(b, x).unwrap_or_else(|| {
            self.products.run(b, Task::Prepare(self.spare), &x.words);
            self.spare
        })
    }

    fn run(&self, b: &Builder, task: Task, x: &Residue) -> Residue {
        Residue {
            words: self.products.run(b, task, &x.words),
            weight: 1,
        }
    }

    fn times(&self, b: &Builder, x: &Residue, factor: Factor) -> Residue {
        self.run(b, Task::Multiply(factor), x)
    }

    fn product(&self, b: &Builder, x: &Residue, y: &Residue) -> Residue {
        match self.known_factor(b, x) {
            _ if x.words == y.words => self.run(b, Task::Square, x),
            Some(factor) => self.times(b, y, factor),
            None => self.times(b, x, self.as_factor(b, y)),
        }
    }

    fn zero(&self) -> Residue {
        Residue {
            words: padded(&[], 2 * self.shape().slots[1]),
            weight: 0,
        }
    }

    /// The integer `value` itself, which is at most R.
    fn constant(&self, b: &Builder, value: &BigUint) -> Residue {
        let table = b.array(Array::Constant(self.bases.words_of(value)));
        let lane = Index::from(b.digit(b.emit(Op::Lane, &[], 31), 1, QUAD));
        let slots = 0..self.shape().slots[1];
        let words = slots.flat_map(|slot| [b.load(table, &lane + QUAD * slot); 2]);
        Residue::resting(words.collect())
    }

    /// The residue that `x` stores in this `form`. It is below twice the modulus, or below M / R.
    fn entered(&self, b: &Builder, x: &Row, form: Form) -> Residue {
        let integer = Residue::resting(self.conversions.to_second_base(b, x));
        self.times(b, &integer, self.entrances[form as usize])
    }

    /// The number that stores `x` in this `form`.
    fn stored(&self, b: &Builder, x: &Residue, form: Form) -> Row {
        let bits = match form {
            Form::Plain => 0,
            Form::Montgomery => 32 * self.binary.modulus.width().at(0),
        };
        let scale = self.constant(b, power_of_two(bits).magnitude());
        let integer = self.times(b, x, self.as_factor(b, &scale));
        let signed = self
            .conversions
            .to_binary(b, &self.products, &integer.words);
        let quotient = self.bases.moduli_in_a_product + 1;
        let signed = signed.resized(b, &self.binary.modulus.width().plus(1));
        self.binary.tidy(b, &signed, quotient.ilog2() + 1)
    }

    /// For each of the quad's two rows, the `word` that its own lanes have.
    fn of_rows(&self, b: &Builder, word: Word) -> [Word; 2] {
        [0, 2].map(|lane: u32| b.shuffle(word, lane.into(), QUAD as u32))
    }

    /// `x` for the walker.
    fn number(&self, b: &Builder, x: Residue) -> Number {
        if x.weight == 0 {
            return Number::literal(0);
        }
        self.weights.borrow_mut().insert(x.words[0], x.weight);
        let own = padded(&x.words, Row::own_width(b, &self.width()).at(0));
        Number::from_limbs(b, &Row::from_own(b, &own, &self.width()))
    }

    /// The reverse of [`Self::number`]. One that the walker has made is a variable's, and so is resting.
    fn residue_of(&self, b: &Builder, x: &Number) -> Residue {
        if x.value(b).is_some_and(|value| value.is_zero()) {
            return self.zero();
        }
        let words = padded(
            &x.wrapped(b, &self.width()).own(b),
            2 * self.shape().slots[1],
        );
        let weight = self.weights.borrow().get(&words[0]).copied();
        Residue {
            words,
            weight: weight.unwrap_or(RESTING_WEIGHT),
        }
    }

    /// The residue of an integer that is not negative.
    fn unsigned_residue(&self, b: &Builder, x: &Number) -> Residue {
        let row = x.unsigned_limbs(b);
        let room = self.bases.scale() >> (32 * self.binary.modulus.width().at(0));
        let is_small = x.range(b).is_some_and(|range| range.high < room.into());
        let is_small = is_small && row.width().at(0) <= self.shape().words;
        match x.value(b) {
            Some(value) if value.is_zero() => self.zero(),
            Some(value) if value.is_one() => self.one.clone(),
            _ if is_small => self.entered(b, &row, Form::Plain),
            _ => self.entered(b, &self.binary.remainder(b, &row), Form::Plain),
        }
    }
}

impl Ring<Number> for Rns {
    fn words(&self) -> usize {
        self.shape().words
    }

    /// Two blocks, which give each lane room for its words of both rows.
    fn width(&self) -> Width {
        (2 * self.shape().words).into()
    }

    fn modulus(&self) -> Number {
        unreachable!("only roots and prepared moduli ask for it, and they have other schedules")
    }

    fn enter(&self, b: &Builder, limbs: &Row) -> Number {
        self.number(b, self.entered(b, limbs, self.form))
    }

    fn enter_lazy(&self, b: &Builder, limbs: &Row, _: Reduced) -> Number {
        self.enter(b, limbs)
    }

    fn leave(&self, b: &Builder, x: &Number, width: &Width) -> Row {
        (self.stored(b, &self.residue_of(b, x), self.form)).resized(b, width)
    }

    fn residue(&self, b: &Builder, x: &Number, _: Reduced) -> Number {
        let (magnitude, sign) = x.magnitude(b);
        let positive = self.unsigned_residue(b, &magnitude);
        let negative = match sign {
            Word::ZERO => positive.clone(),
            _ => self.sum(b, vec![(-1, positive.clone())], RESTING_WEIGHT),
        };
        let [negative, positive] = [negative, positive].map(|each| self.number(b, each));
        self.select(b, sign, &negative, &positive)
    }

    fn small_factor(&self, literal: &BigInt) -> Option<BigInt> {
        (*literal.magnitude() <= sum::LARGEST_FACTOR.into()).then(|| literal.clone())
    }

    fn combine(&self, b: &Builder, sum: &Sum<Number>, reduced: Reduced) -> Number {
        let mut terms = Vec::new();
        for product in &sum.products {
            let [x, y] = product.factors(|factor| self.residue_of(b, factor));
            terms.push((product.sign, self.product(b, &x, &y)));
        }
        for (factor, x) in &sum.multiples {
            terms.push((factor.to_i32().expect("it is small"), self.residue_of(b, x)));
        }
        let heaviest = match reduced {
            Reduced::Loosely => self.bases.heaviest,
            Reduced::Lazily | Reduced::Fully => RESTING_WEIGHT,
        };
        self.number(b, self.sum(b, terms, heaviest))
    }

    fn select(&self, b: &Builder, condition: Word, x: &Number, y: &Number) -> Number {
        let conditions = self.of_rows(b, condition);
        let [x, y] = [x, y].map(|each| self.residue_of(b, each));
        let pairs = x.words.iter().zip(&y.words).enumerate();
        let words = pairs.map(|(at, (&x, &y))| b.select(conditions[at % 2], x, y));
        let chosen = Residue {
            words: words.collect(),
            weight: x.weight.max(y.weight),
        };
        self.number(b, chosen)
    }

    /// Its weight is not in its words.
    fn has_plain_residues(&self) -> bool {
        false
    }

    fn expect_factor(&self, b: &Builder, x: &Number) {
        let x = self.residue_of(b, x);
        if x.weight > 0 && self.known_factor(b, &x).is_none() {
            let prepared = self.prepare(b, &x.words);
            self.factors.borrow_mut().insert(x.words[0], prepared);
        }
    }

    fn tables(&self) -> Option<&dyn Tables<Number>> {
        Some(self)
    }

    fn half(&self, b: &Builder, x: &Number) -> Number {
        let modulus = &self.binary.modulus;
        let one = Row::from(vec![Word::ONE]).resized(b, &modulus.width());
        let half = self.entered(b, &modular::half(b, one, modulus), Form::Plain);
        self.number(b, self.product(b, &self.residue_of(b, x), &half))
    }

    fn times_r(&self, b: &Builder, x: &Number, _: Reduced) -> Number {
        let stored = self.stored(b, &self.residue_of(b, x), Form::Montgomery);
        self.number(b, self.entered(b, &stored, Form::Plain))
    }

    fn over_r(&self, b: &Builder, x: &Number, _: Reduced) -> Number {
        let plain = self.stored(b, &self.residue_of(b, x), Form::Plain);
        self.number(b, self.entered(b, &plain, Form::Montgomery))
    }

    fn equal(&self, b: &Builder, x: &Number, y: &Number) -> Word {
        let difference = self.combine(b, &Sum::difference(x, y), Reduced::Loosely);
        (self.stored(b, &self.residue_of(b, &difference), Form::Plain)).all_zero(b)
    }

    fn inverse(&self, b: &Builder, x: &Number) -> Number {
        let plain = self.stored(b, &self.residue_of(b, x), Form::Plain);
        self.number(
            b,
            self.entered(b, &self.binary.inverse(b, &plain), Form::Plain),
        )
    }

    fn agree(&self, b: &Builder, count: Word) -> Word {
        match b.is_uniform(count) {
            true => count,
            false => self.agreement.greatest(b, Row::agree(b, count)),
        }
    }
}
