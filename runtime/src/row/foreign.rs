//! What the fields of other crates have in common, and how their values become plain limbs.

use std::any::{TypeId, type_name};
use std::cell::Cell;

use carry_chain_syntax::Value;

use super::{Over, Packed};

/// A field of another crate.
///
/// # Safety
///
/// A value is its [`Self::DEGREE`] coefficients and nothing else, lowest first.
pub unsafe trait Foreign: Packed {
    /// What each coefficient is.
    type Prime: PrimeField;
    /// How many there are.
    const DEGREE: usize;

    /// What a value is to a spec.
    fn value() -> Value;

    /// The coefficients.
    fn coefficients(&self) -> &[Self::Prime] {
        // SAFETY: the trait promises this layout.
        unsafe { std::slice::from_raw_parts((&raw const *self).cast(), Self::DEGREE) }
    }

    /// The value that has these coefficients.
    fn from_coefficients(mut coefficient: impl FnMut(usize) -> Self::Prime) -> Self {
        let mut value = std::mem::MaybeUninit::<Self>::uninit();
        let start = value.as_mut_ptr().cast::<Self::Prime>();
        // SAFETY: the trait promises this layout, and every coefficient is written.
        unsafe {
            (0..Self::DEGREE).for_each(|index| start.add(index).write(coefficient(index)));
            value.assume_init()
        }
    }
}

/// One that is no extension.
pub trait PrimeField: Copy {
    /// Least significant first.
    const MODULUS: &'static [u64];
    /// Whether the modulus itself may stand for 0, though nothing greater is stored.
    const HAS_SECOND_ZERO: bool = false;
    /// One coefficient's limbs: `u32`s for a field of one word, and otherwise `u64`s.
    type Words: Packed;

    /// The plain value, in as many limbs as the modulus has.
    fn to_plain(self) -> impl AsRef<[u64]>;
    /// The residue whose plain value, which is below the modulus, has these limbs.
    fn from_plain(limb: impl Fn(usize) -> u64) -> Self;
}

/// The clauses of [`Over`] for a foreign field.
pub(super) fn clauses<T: Foreign>() -> String {
    let value = T::value();
    value.clauses(value.bits.min(64) as u32)
}

/// `T`, with a generator whose power of `degree` is the polynomial `power` in that generator.
pub(super) fn extended<T: Foreign>(degree: usize, power: &[T]) -> Value {
    let number = |coefficient: &T::Prime| {
        let plain = coefficient.to_plain();
        num_bigint::BigUint::from_bytes_le(super::bytes_of(plain.as_ref())).into()
    };
    let coefficients = power.iter().flat_map(T::coefficients).map(number);
    let mut value = T::value();
    value.tower.push((degree, coefficients.collect()));
    value
}

/// Panics unless the extensions `Theirs` and `Ours` have the same generators, which no constant says.
#[track_caller]
pub fn assert_same_tower<Theirs: Foreign, Ours: Over>() {
    thread_local! {
        /// The last pair that passed, since a program converts many values of each.
        static PASSED: Cell<Option<TypeId>> = const { Cell::new(None) };
    }
    let pair = Some(TypeId::of::<(Theirs, Ours)>());
    if Theirs::DEGREE == 1 || PASSED.get() == pair {
        return;
    }
    let ours = carry_chain_syntax::parse(&format!("a {}", Ours::clauses()));
    let ours = ours.expect("a type has a formula").result_columns();
    assert!(
        ours[0].value.tower == Theirs::value().tower,
        "`{}` and `{}` are different extensions",
        type_name::<Theirs>(),
        type_name::<Ours>()
    );
    PASSED.set(pair);
}

/// Makes foreign fields rows, and types that a kernel can be over.
macro_rules! rows {
    ($([$($parameters:tt)*] $type:ty),*) => {$(
        // SAFETY: it is integers, with no padding, and nothing unsafe relies on their being in range.
        unsafe impl<$($parameters)*> $crate::row::Packed for $type {
            type Family = $crate::row::marker::Arrays;
            fn holds() -> $crate::row::Holds {
                let value = <Self as $crate::row::foreign::Foreign>::value();
                match value.lazy {
                    true => $crate::row::Holds::LazyOrNot(value.to_string()),
                    false => $crate::row::Holds::Values(value.to_string().into()),
                }
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($parameters)*> $crate::row::Over for $type {
            type Words = <<Self as Foreign>::Prime as PrimeField>::Words;
            const HAS_LAZY_OPERANDS: bool = <<Self as Foreign>::Prime as PrimeField>::HAS_SECOND_ZERO;
            fn clauses() -> std::borrow::Cow<'static, str> {
                $crate::row::foreign::clauses::<Self>().into()
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($parameters)*> $crate::row::OverField for $type {}
    )*};
}

pub(super) use rows;
