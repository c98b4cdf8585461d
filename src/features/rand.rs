//! Uniform values of declared types, from each version of rand that provers use.

pub use {rand_08, rand_09, rand_010};

use crate::library::limbs::{Array, Limb};
use crate::{Field, Integer};

/// Every value is as likely as any other.
pub fn random_integer<T: Integer>(mut next: impl FnMut() -> u64) -> T {
    let mut limbs = T::Limbs::ZERO;
    limbs
        .flat_mut()
        .fill_with(|| T::Limb::wrapping_from(next()));
    T::from_raw(limbs)
}

/// Each coefficient is drawn again until it is below the modulus. A uniform stored form is a uniform
/// value, so nothing is converted.
pub fn random_field<T: Field>(mut next: impl FnMut() -> u64) -> T {
    let mut limbs = T::Limbs::ZERO;
    for coefficient in limbs.flat_mut().chunks_mut(T::MODULUS.len()) {
        loop {
            for (index, limb) in coefficient.iter_mut().enumerate() {
                let bits = (T::BITS as usize)
                    .saturating_sub(index * T::Limb::BITS)
                    .min(64);
                *limb = T::Limb::wrapping_from(next().unbounded_shr(64 - bits as u32));
            }
            if coefficient.iter().rev().lt(T::MODULUS.iter().rev()) {
                break;
            }
        }
    }
    T::from_raw(limbs)
}

/// Implements `Distribution` for each version's standard one.
#[doc(hidden)]
#[macro_export]
macro_rules! __rand_for {
    (field $name:ident) => {
        $crate::__rand_for!(@ $name, random_field);
    };
    (integer $name:ident) => {
        $crate::__rand_for!(@ $name, random_integer);
    };
    (@ $name:ident, $random:ident) => {
        $crate::__rand_for!(@ $name, $random, rand_08::distributions::Standard);
        $crate::__rand_for!(@ $name, $random, rand_09::distr::StandardUniform);
        $crate::__rand_for!(@ $name, $random, rand_010::distr::StandardUniform);
    };
    (@ $name:ident, $random:ident, $rand:ident::$module:ident::$standard:ident) => {
        impl $crate::__private::$rand::$module::Distribution<$name> for $crate::__private::$rand::$module::$standard {
            #[inline]
            fn sample<__Source: $crate::__private::$rand::Rng + ?::core::marker::Sized>(&self, source: &mut __Source) -> $name {
                $crate::__private::$random(|| source.next_u64())
            }
        }
    };
}
