//! Where two words are known to be equal, a compiler puts either for the other. This sees that the
//! values which it then computes are the same as before.

use super::{Definition, Facts};
use crate::algebra::{Dyadic, Monomial, Poly, Var};
use std::collections::HashMap;

/// How many steps are made again, and how many terms each may have.
const MAX_REMADE: usize = 200;

impl Facts {
    /// Whether `values` are the same wherever the words of each of `pairs` are.
    pub(super) fn agree_if_equal(&mut self, values: [&Poly; 2], pairs: &[[Poly; 2]]) -> bool {
        let as_var = |word: &Poly| word.sole_var().filter(|&var| *word == var.into());
        let replacement = |words: &[Poly; 2]| {
            let latest = usize::from(as_var(&words[1]) > as_var(&words[0]));
            Some((as_var(&words[latest])?, words[1 - latest].clone()))
        };
        let mut remade: HashMap<Var, Poly> = pairs.iter().filter_map(replacement).collect();
        remade.keys().min().copied().is_some_and(|first| {
            let [x, y] = values.map(|value| self.remake(value, first, &mut remade));
            x == y
        })
    }

    /// `value` with what is in `remade` put for each variable, and those after `first` made anew.
    fn remake(&mut self, value: &Poly, first: Var, remade: &mut HashMap<Var, Poly>) -> Poly {
        for var in value.vars() {
            if var < first || remade.contains_key(&var) || remade.len() > MAX_REMADE {
                continue;
            }
            remade.insert(var, var.into());
            let new = match &self.variable(var).definition {
                Definition::Free => continue,
                Definition::Equal(equal) => self.remake(&equal.clone(), first, remade),
                Definition::Quotient(division) | Definition::Remainder(division) => {
                    let division = division.clone();
                    let dividend = self.remake(&division.dividend, first, remade);
                    // Where the words differ, the new dividend must still be an integer.
                    if !dividend.is_multiple_of_power(0) {
                        continue;
                    }
                    let (quotient, remainder) = self.divide(&dividend, division.bits);
                    if var == division.quotient {
                        quotient
                    } else {
                        remainder
                    }
                }
            };
            if new.is_multiple_of_power(0) && new.terms().len() <= MAX_REMADE && new.degree() <= 2 {
                remade.insert(var, new);
            }
        }
        let term = |(monomial, factor): (&Monomial, &Dyadic)| {
            let factors = monomial
                .iter()
                .map(|var| remade.get(var).cloned().unwrap_or((*var).into()));
            factors.fold(Poly::constant(factor.clone()), |product, factor| {
                product * factor
            })
        };
        value
            .terms()
            .map(term)
            .fold(Poly::default(), |sum, term| sum + term)
    }
}
