//! Sums of residues, a channel at a time.
//!
//! A value may be negative, so a difference needs no multiple of the modulus. Its weight is the sum of
//! those of its terms. Where that would be too much, a product with 1 brings it back to 1.

use super::bases::HEAVIEST_ASSURED;
use super::prime::{Channel, GREATEST_WORD};
use super::{Residue, Rns};
use crate::ir::{Builder, Word};

/// The greatest literal that is multiplied in by doubling and adding.
pub const LARGEST_FACTOR: u32 = HEAVIEST_ASSURED - 1;

impl Rns {
    /// The sum of residues times factors of up to [`LARGEST_FACTOR`], whose weight is at most `heaviest`.
    pub(super) fn sum(
        &self,
        b: &Builder,
        mut terms: Vec<(i32, Residue)>,
        heaviest: u32,
    ) -> Residue {
        let limit = self.bases.heaviest;
        // A first term that is added costs nothing.
        terms.sort_by_key(|(factor, _)| *factor < 0);
        let mut total = self.zero();
        for (factor, mut term) in terms {
            let size = factor.unsigned_abs();
            if size * term.weight >= limit {
                term = self.lighten(b, &term);
            }
            let term = self.multiple(b, &term, size);
            if total.weight + term.weight > limit {
                total = self.lighten(b, &total);
            }
            total = self.add(b, &total, &term, factor < 0);
        }
        match total.weight > heaviest {
            true => self.lighten(b, &total),
            false => total,
        }
    }

    fn lighten(&self, b: &Builder, x: &Residue) -> Residue {
        self.times(b, x, self.as_factor(b, &self.one))
    }

    fn multiple(&self, b: &Builder, x: &Residue, factor: u32) -> Residue {
        (0..u32::BITS).rev().fold(self.zero(), |total, bit| {
            let doubled = self.add(b, &total, &total, false);
            match factor >> bit & 1 {
                1 => self.add(b, &doubled, x, false),
                _ => doubled,
            }
        })
    }

    /// `x + y`, or `x - y` if it `subtracts`.
    fn add(&self, b: &Builder, x: &Residue, y: &Residue, subtracts: bool) -> Residue {
        if y.weight == 0 {
            return x.clone();
        } else if x.weight == 0 && !subtracts {
            return y.clone();
        }
        b.step(if subtracts { "subtract" } else { "add" });
        let mut words = Vec::new();
        for (slot, channel) in self.products.channels(b).enumerate() {
            let multiples = [2, 4].map(|count| channel.multiple(count));
            for at in [2 * slot, 2 * slot + 1] {
                let pair = [x.words[at], y.words[at]];
                words.push(add_words(channel, multiples, pair, subtracts));
            }
        }
        Residue {
            words,
            weight: x.weight + y.weight,
        }
    }
}

/// Each word is below 2^31, which lies between `twice` the prime and `four_times` it.
fn add_words(
    channel: Channel,
    [twice, four_times]: [Word; 2],
    [x, y]: [Word; 2],
    subtracts: bool,
) -> Word {
    let b = channel.b;
    let term = match subtracts {
        true => b.wrapping_subtract(twice, channel.lessen(y, twice)),
        false => y,
    };
    let sum = channel.lessen(channel.lessen(b.wrapping_add(x, term), four_times), twice);
    b.narrow(sum, GREATEST_WORD);
    sum
}
