//! What a tower of extensions means: polynomials in its generators, multiplied out by the definition.
//!
//! This is the reference. It is written to be plainly right, and the compiler has its own methods.

mod definition;
mod matrix;
mod product;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Zero};

use crate::{Generator, Modulus, Spec, square_and_multiply};

/// The plain coefficients of a member, with the first generator varying fastest.
type Member = Vec<BigInt>;

/// Arithmetic on constant members. An argument may leave out the zeros at its end.
#[derive(Clone, Debug, Default)]
pub struct Tower {
    pub(crate) generators: Vec<Generator>,
    /// 0 if it is known only at run time. Nothing is then reduced.
    pub(crate) modulus: BigInt,
}

impl Tower {
    /// That of `spec`.
    pub fn of(spec: &Spec) -> Self {
        let modulus = match &spec.modulus {
            Some(Modulus::Constant(modulus)) => modulus.clone().into(),
            _ => BigInt::ZERO,
        };
        let generators = spec.tower.clone();
        Self {
            generators,
            modulus,
        }
    }

    /// How many coefficients a member has.
    pub fn degree(&self) -> usize {
        self.generators.iter().map(|each| each.degree).product()
    }

    /// The tower of the first `count` generators.
    pub(crate) fn lowest(&self, count: usize) -> Self {
        Self {
            generators: self.generators[..count].to_vec(),
            modulus: self.modulus.clone(),
        }
    }

    /// `x` with all its coefficients, each reduced.
    pub(crate) fn reduced(&self, x: &[BigInt]) -> Member {
        let mut x = x.to_vec();
        x.resize(self.degree(), BigInt::ZERO);
        if !self.modulus.is_zero() {
            x = x.iter().map(|each| each.mod_floor(&self.modulus)).collect();
        }
        x
    }

    /// The member whose only coefficient is a 1 at `place`.
    pub(crate) fn basis(&self, place: usize) -> Member {
        let mut member = vec![BigInt::ZERO; place];
        member.push(BigInt::one());
        self.reduced(&member)
    }

    pub(crate) fn multiply(&self, x: &[BigInt], y: &[BigInt]) -> Member {
        self.reduced(&product(
            &self.generators,
            &self.reduced(x),
            &self.reduced(y),
        ))
    }

    pub(crate) fn power(&self, x: &[BigInt], exponent: &BigInt) -> Member {
        let multiply = |x: &Member, y: &Member| self.multiply(x, y);
        let power = square_and_multiply(&self.reduced(x), exponent.magnitude(), multiply);
        power.unwrap_or_else(|| self.basis(0))
    }

    /// The `y` for which `x * y` is 1, or 0 if there is none. The modulus is a prime.
    pub(crate) fn inverse(&self, x: &[BigInt]) -> Member {
        let places = 0..self.degree();
        let columns = Vec::from_iter(places.map(|place| self.multiply(x, &self.basis(place))));
        let solution = matrix::solve(&columns, &self.basis(0), &self.modulus);
        solution.unwrap_or_else(|| self.reduced(&[]))
    }

    /// The p-th power of each member that has one coefficient, a 1, where p is the modulus and a
    /// prime. That power is linear, so these give it for every member.
    pub fn frobenius(&self) -> Vec<Vec<BigInt>> {
        let mut images = vec![self.basis(0)];
        for generator in &self.generators {
            let below = images.len();
            let image = self.power(&self.basis(below), &self.modulus);
            for place in below..below * generator.degree {
                images.push(self.multiply(&images[place - below], &image));
            }
        }
        images
    }

    /// The first generator whose polynomial is reducible, if this is no field. The modulus is a prime.
    ///
    /// The test is Berlekamp's ("Factoring polynomials over finite fields", 1967). A ring of this kind
    /// is a field if only 0 has the p-th power 0, and only the prime field keeps its values.
    pub(crate) fn first_reducible(&self) -> Option<&Generator> {
        let frobenius = self.frobenius();
        let mut degree = 1;
        self.generators.iter().find(|generator| {
            degree *= generator.degree;
            let images = &frobenius[..degree];
            let mut changes = images.to_vec();
            for (place, change) in changes.iter_mut().enumerate() {
                change[place] -= 1;
            }
            matrix::rank(images, &self.modulus) < degree
                || matrix::rank(&changes, &self.modulus) < degree - 1
        })
    }
}

/// `x * y` as polynomials in the last generator, whose coefficients are members of the tower below.
fn product(generators: &[Generator], x: &[BigInt], y: &[BigInt]) -> Member {
    let [below @ .., Generator { degree, value, .. }] = generators else {
        return vec![&x[0] * &y[0]];
    };
    let block = x.len() / degree;
    let add_product = |sum: &mut [BigInt], x: &[BigInt], y: &[BigInt]| {
        if !x.iter().all(Zero::is_zero) && !y.iter().all(Zero::is_zero) {
            for (sum, term) in sum.iter_mut().zip(product(below, x, y)) {
                *sum += term;
            }
        }
    };
    let mut powers = vec![vec![BigInt::ZERO; block]; 2 * degree - 1];
    for (i, x) in x.chunks(block).enumerate() {
        for (j, y) in y.chunks(block).enumerate() {
            add_product(&mut powers[i + j], x, y);
        }
    }
    // From the top down, the generator to the power `degree` is replaced by its value.
    while powers.len() > *degree {
        let top = powers.pop().expect("it is longer than `degree`");
        let lowest = powers.len() - degree;
        for (j, factor) in value.chunks(block).enumerate() {
            add_product(&mut powers[lowest + j], &top, factor);
        }
    }
    powers.concat()
}
