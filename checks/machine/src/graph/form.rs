//! The normal form: an exact sum of atoms with integer coefficients.
//!
//! Wrapping is spelt out. The low word of a sum `s` is `s - 2^32 floor(s / 2^32)`, and its carry is
//! that floor. Each floor is brought to one shape before it becomes an atom, with whole multiples
//! of its divisor taken out. So the floors of partial sums cancel, and it does not matter in which
//! order, or how many at a time, a program adds its words.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

/// An integer about which nothing is known, but that it is the same wherever it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Atom(u32);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Form {
    pub constant: i128,
    /// In the order of their atoms, and none with a coefficient of 0.
    pub terms: Vec<(Atom, i128)>,
}

/// Far enough from the limits of an `i128` that rounding and negating cannot overflow.
const LARGEST: u128 = 1 << 120;

/// Repeated squares would double the degree each time.
const HIGHEST_DEGREE: usize = 8;

fn scaled(coefficient: i128, factor: i128) -> Option<i128> {
    let product = coefficient.checked_mul(factor)?;
    (product.unsigned_abs() < LARGEST).then_some(product)
}

impl Form {
    pub fn constant(constant: i128) -> Self {
        let terms = Vec::new();
        Self { constant, terms }
    }

    fn of(atom: Atom) -> Self {
        let terms = vec![(atom, 1)];
        Self { constant: 0, terms }
    }

    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// `self + factor * other`. Here and below, `None` means that a coefficient is too large.
    pub fn plus(&self, factor: i128, other: &Self) -> Option<Self> {
        let mut terms = Vec::with_capacity(self.terms.len() + other.terms.len());
        let mut own = self.terms.iter().copied().peekable();
        for &(atom, coefficient) in &other.terms {
            terms.extend(std::iter::from_fn(|| own.next_if(|term| term.0 < atom)));
            let earlier = own.next_if(|term| term.0 == atom).map_or(0, |term| term.1);
            let total = scaled(earlier + scaled(coefficient, factor)?, 1)?;
            terms.extend((total != 0).then_some((atom, total)));
        }
        terms.extend(own);
        let constant = scaled(self.constant + scaled(other.constant, factor)?, 1)?;
        Some(Self { constant, terms })
    }

    pub fn times(&self, factor: i128) -> Option<Self> {
        Self::default().plus(factor, self)
    }

    /// The greatest power of two that divides each coefficient of an atom.
    pub fn common_zeros(&self) -> u32 {
        let any = self.terms.iter().fold(0, |any, term| any | term.1);
        any.trailing_zeros()
    }

    /// The forms `remainder` and `quotient` for which this is `remainder + 2^bits quotient`. The
    /// remainder's coefficients are as near 0 as can be, and its constant is not negative.
    pub fn divide(&self, bits: u32) -> (Self, Self) {
        let mut remainder = Self::constant(self.constant & ((1 << bits) - 1));
        let mut quotient = Self::constant(self.constant >> bits);
        for &(atom, coefficient) in &self.terms {
            let whole = (coefficient + (1 << (bits - 1)) - 1) >> bits;
            let rest = coefficient - (whole << bits);
            remainder.terms.extend((rest != 0).then_some((atom, rest)));
            quotient.terms.extend((whole != 0).then_some((atom, whole)));
        }
        (remainder, quotient)
    }
}

/// What an atom stands for.
enum Meaning {
    Opaque,
    /// A form over this power of two, rounded down.
    Floor(Rc<Form>, u32),
    /// A product of two or more atoms that are not products, in order.
    Product(Vec<Atom>),
}

/// Gives the same atom for the same floor or product.
#[derive(Default)]
pub struct Atoms {
    meanings: Vec<Meaning>,
    floors: FxHashMap<(Rc<Form>, u32), Form>,
    products: FxHashMap<Vec<Atom>, Atom>,
    /// Those that are known to be 0 or 1, and so to be their own squares.
    bits: FxHashSet<Atom>,
}

impl Atoms {
    fn add(&mut self, meaning: Meaning) -> Atom {
        self.meanings.push(meaning);
        Atom(self.meanings.len() as u32 - 1)
    }

    pub fn opaque(&mut self) -> Form {
        Form::of(self.add(Meaning::Opaque))
    }

    /// `floor(form / 2^bits)`. If the caller knows its value, that is remembered in place of a new atom.
    pub fn floor(&mut self, form: &Form, bits: u32, known: Option<&Form>) -> Option<Form> {
        if bits == 0 {
            return Some(form.clone());
        }
        // A word at a time, as a chain of carries would find it.
        if bits > 32 {
            let above = self.floor(form, 32, None)?;
            return self.floor(&above, bits - 32, known);
        }
        let (remainder, quotient) = form.divide(bits);
        if remainder.terms.is_empty() {
            return Some(quotient);
        }
        let known = known.and_then(|known| known.plus(-1, &quotient));
        let rest = self.floor_of_remainder(remainder, bits, known)?;
        quotient.plus(1, &rest)
    }

    fn floor_of_remainder(
        &mut self,
        mut form: Form,
        bits: u32,
        known: Option<Form>,
    ) -> Option<Form> {
        // floor(2 x / 2^k) is floor(x / 2^(k - 1)), even with 1 added.
        let zeros = form.common_zeros();
        if zeros > 0 {
            form.constant >>= zeros;
            form.terms.iter_mut().for_each(|term| term.1 >>= zeros);
            return self.floor(&form, bits - zeros, known.as_ref());
        }

        // floor(-x / 2^k) is -floor((x + 2^k - 1) / 2^k). Half of the divisor has no sign.
        let leading = form.terms.iter().find(|term| term.1 != 1 << (bits - 1));
        if leading.is_some_and(|term| term.1 < 0) {
            let opposite = Form::constant((1 << bits) - 1).plus(-1, &form)?;
            let known = known.and_then(|known| known.times(-1));
            return self.floor(&opposite, bits, known.as_ref())?.times(-1);
        }

        // Two shifts are one.
        if let [(atom, 1)] = form.terms[..]
            && let Meaning::Floor(inner, first) = &self.meanings[atom.0 as usize]
            && first + bits <= 32
        {
            let raised = inner.plus(1 << first, &Form::constant(form.constant))?;
            return self.floor(&raised, first + bits, known.as_ref());
        }

        let key = (Rc::new(form), bits);
        if let Some(value) = self.floors.get(&key) {
            return Some(value.clone());
        }
        let value =
            known.unwrap_or_else(|| Form::of(self.add(Meaning::Floor(key.0.clone(), bits))));
        self.floors.insert(key, value.clone());
        Some(value)
    }

    /// Notes that `form` is always 0 or 1.
    pub fn note_bit(&mut self, form: &Form) {
        if let (0, [(atom, 1)]) | (1, [(atom, -1)]) = (form.constant, &form.terms[..]) {
            self.bits.insert(*atom);
        }
    }

    /// The product, multiplied out.
    pub fn expand(&mut self, a: &Form, b: &Form) -> Option<Form> {
        if let Some(factor) = b.as_constant() {
            return a.times(factor);
        }
        let mut product = b.times(a.constant)?;
        for &(first, coefficient) in &a.terms {
            let mut row = Form::of(first).times(b.constant)?;
            for &(second, coefficient) in &b.terms {
                row = row.plus(coefficient, &Form::of(self.product(first, second)?))?;
            }
            product = product.plus(coefficient, &row)?;
        }
        Some(product)
    }

    fn product(&mut self, a: Atom, b: Atom) -> Option<Atom> {
        let factors = |atom: Atom| match &self.meanings[atom.0 as usize] {
            Meaning::Product(factors) => factors.clone(),
            _ => vec![atom],
        };
        let mut all = [factors(a), factors(b)].concat();
        all.sort();
        all.dedup_by(|a, b| a == b && self.bits.contains(a));
        if let [atom] = all[..] {
            return Some(atom);
        }
        (all.len() <= HIGHEST_DEGREE).then_some(())?;
        if let Some(&atom) = self.products.get(&all) {
            return Some(atom);
        }
        let atom = self.add(Meaning::Product(all.clone()));
        self.products.insert(all, atom);
        Some(atom)
    }
}
