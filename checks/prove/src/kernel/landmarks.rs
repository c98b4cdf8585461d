//! Finds the formula's intermediate values in code that has no hints.
//!
//! Words whose samples are the limbs of such a value are named as a number, just as a hint would
//! have them named. So a false match wastes time, and can do no more.

use crate::algebra::{Dyadic, Interval, Poly};
use crate::core::Facts;
use num_bigint::BigUint;
use std::collections::{BTreeSet, HashMap, HashSet};

/// An unreduced residue is looked for below this many times the modulus.
const MULTIPLES: u32 = 4;

/// A word's value on each guide.
type Trace = Vec<u32>;

struct Target {
    limbs: Vec<Trace>,
    range: Interval,
    /// The time at which it was last named.
    named: usize,
}

#[derive(Default)]
pub struct Landmarks {
    /// Each residue of the formula on each guide.
    residues: Vec<Vec<BigUint>>,
    /// The modulus on each guide, and the most that it can be.
    moduli: Vec<BigUint>,
    greatest_modulus: BigUint,
    targets: Vec<Target>,
    known: HashSet<Vec<BigUint>>,
    /// The targets that have a limb.
    wanted: HashMap<Trace, Vec<usize>>,
    /// The latest word that has a trace, and its time.
    seen: HashMap<Trace, (Poly, usize)>,
    words: HashSet<Poly>,
    /// The values that the code has read.
    used: HashSet<Poly>,
    /// The targets all of whose limbs have been seen since they were last named.
    complete: BTreeSet<usize>,
}

fn limb(value: &BigUint, index: usize) -> u32 {
    value.iter_u32_digits().nth(index).unwrap_or(0)
}

impl Landmarks {
    pub fn modulo(moduli: Vec<BigUint>, greatest_modulus: BigUint) -> Self {
        Self {
            moduli,
            greatest_modulus,
            ..Self::default()
        }
    }

    /// Looks for an integer that has `values` on the guides.
    pub fn add_integer(&mut self, values: Vec<BigUint>, is_signed: bool) {
        let words = values.iter().map(|value| value.bits().div_ceil(32)).max();
        let bits = 32 * words.unwrap_or(1) as i64;
        self.add(
            values,
            if is_signed {
                Interval::signed(bits)
            } else {
                Interval::unsigned(bits)
            },
        );
    }

    /// Looks for a residue that has `values` on the guides, whether reduced or not.
    pub fn add_residue(&mut self, values: Vec<BigUint>) {
        self.add(values.clone(), self.below_multiple(1));
        self.residues.push(values);
    }

    /// Takes note of a value that the code has computed, and gives it back, perhaps as two limbs.
    pub fn notice(&mut self, facts: &mut Facts, value: Poly) -> Poly {
        if self.targets.is_empty() || value.as_constant().is_some() {
            return value;
        }
        let samples = facts.samples(&value);
        let wide = samples
            .iter()
            .map(|sample| u64::try_from(sample.integer()).unwrap_or(0));
        let (high, low): (Trace, Trace) = wide
            .map(|sample| ((sample >> 32) as u32, sample as u32))
            .unzip();
        if facts.range(&value).high.bits() <= 32 {
            self.want_unreduced(&low);
            self.see(low, &value);
            return value;
        }
        self.want_unreduced(&low);
        if !self.wanted.contains_key(&low) || !self.wanted.contains_key(&high) {
            return value;
        }
        let (high_word, low_word) = facts.divide(&value, 32);
        self.see(low, &low_word);
        self.see(high, &high_word);
        Poly::pack(&[low_word, high_word])
    }

    fn below_multiple(&self, multiple: u32) -> Interval {
        Interval::new(0, Dyadic::from(&self.greatest_modulus * multiple - 1u32))
    }

    fn add(&mut self, values: Vec<BigUint>, range: Interval) {
        let count = values
            .iter()
            .map(|value| value.bits().div_ceil(32))
            .max()
            .unwrap_or(0);
        let trace = |index| values.iter().map(|value| limb(value, index)).collect();
        let limbs: Vec<Trace> = (0..count as usize).map(trace).collect();
        if count > 0 && self.known.insert(values) {
            for limb in &limbs {
                self.wanted
                    .entry(limb.clone())
                    .or_default()
                    .push(self.targets.len());
            }
            self.targets.push(Target {
                limbs,
                range,
                named: 0,
            });
        }
    }

    /// If `trace` is the lowest limb of a residue plus some multiples of the modulus, looks for the rest.
    fn want_unreduced(&mut self, trace: &Trace) {
        let unreduced = self.residues.iter().find_map(|values| {
            let multiple = |((value, modulus), &word): ((&BigUint, &BigUint), &u32)| {
                (0..MULTIPLES).find(|k| {
                    limb(modulus, 0)
                        .wrapping_mul(*k)
                        .wrapping_add(limb(value, 0))
                        == word
                })
            };
            let multiples: Vec<u32> = values
                .iter()
                .zip(&self.moduli)
                .zip(trace)
                .map(multiple)
                .collect::<Option<_>>()?;
            let sums = values.iter().zip(&self.moduli).zip(&multiples);
            Some((
                sums.map(|((value, modulus), &k)| value + modulus * k)
                    .collect(),
                multiples.into_iter().max()?,
            ))
        });
        if let Some((values, most)) = unreduced {
            self.add(values, self.below_multiple(most + 1));
        }
    }

    fn see(&mut self, trace: Trace, word: &Poly) {
        if !self.words.insert(word.clone()) {
            return;
        }
        self.seen
            .insert(trace.clone(), (word.clone(), self.words.len()));
        for &index in self.wanted.get(&trace).into_iter().flatten() {
            let target = &self.targets[index];
            // A value can be computed again, as by a subtraction that no guide needs.
            let is_fresh = |limb| {
                self.seen
                    .get(limb)
                    .is_some_and(|seen| seen.1 > target.named)
            };
            if target.limbs.iter().all(is_fresh) {
                self.complete.insert(index);
            }
        }
    }

    /// Names the values that the code starts to use by reading `value`: as any factor, or as a
    /// lowest limb. Until then, a later word may still turn out to be the real limb.
    pub fn before_use(&mut self, facts: &mut Facts, value: &Poly, is_factor: bool) {
        // A compiler may cut a high limb out of a wider register only after it has used the lowest.
        if facts.is_thorough() {
            self.used.insert(value.clone());
        }
        self.complete.retain(|&index| {
            let target = &mut self.targets[index];
            let words = Vec::from_iter(target.limbs.iter().map(|limb| self.seen[limb].0.clone()));
            let first = &words[..if is_factor {
                words.len()
            } else {
                words.len().min(2)
            }];
            let is_used = first.chunks(2).any(|pair| Poly::pack(pair) == *value)
                || if is_factor {
                    words.contains(value)
                } else {
                    words[0] == *value
                }
                || self.used.contains(&words[0]) && words.last() == Some(value);
            if is_used {
                target.named = self.words.len();
                facts.number(&words, &target.range);
            }
            !is_used
        });
    }
}
