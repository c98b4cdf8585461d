//! The standard traits of a declared type. Rust lets only the type's own crate implement them, so
//! they are a macro, in which each hands on to generic code.
//!
//! Where it is called, `library` is this module's parent, `formulas::All` has the type's formulas,
//! `__VALUES` is its `constant::Values`, and `__pack` makes a value of what that gives.

/// Implements the standard traits of a `field` or an `integer`, or its division.
#[doc(hidden)]
#[macro_export]
macro_rules! __operators {
    (field $name:ident) => {
        __operators!(@number $name);
        __operators!(@binary $name, Mul::mul, MulAssign::mul_assign, library::field::Factor<$name>,
            |a, w| library::field::times_factor(a, w));
        __operators!(@from $name, i32, |value| library::field::from_signed(value as i64));
        __operators!(@from $name, i64, |value| library::field::from_signed(value));

        impl ::core::cmp::Ord for $name {
            #[inline(always)]
            fn cmp(&self, other: &Self) -> ::core::cmp::Ordering {
                library::field::compare(*self, *other)
            }
        }

        impl ::core::cmp::PartialOrd for $name {
            #[inline(always)]
            fn partial_cmp(&self, other: &Self) -> ::core::option::Option<::core::cmp::Ordering> {
                ::core::option::Option::Some(::core::cmp::Ord::cmp(self, other))
            }
        }
    };
    (field division $name:ident $(<$life:lifetime>)?) => {
        __operators!(@binary $name $(<$life>)?, Div::div, DivAssign::div_assign, $name $(<$life>)?,
            |a, b| formulas::All::mul(a, formulas::All::inv(b)));
    };
    (integer $name:ident) => {
        __operators!(@number $name);
        __operators!(@bitwise $name);
        __operators!(@binary $name, Shl::shl, ShlAssign::shl_assign, $name,
            |a, b| library::integer::shift_left(a, b));
        __operators!(@binary $name, Shr::shr, ShrAssign::shr_assign, $name,
            |a, b| library::integer::shift_right(a, b));
        __operators!(@from $name, i32, |value| library::integer::extended(value as u128, value < 0));
        __operators!(@from $name, i64, |value| library::integer::extended(value as u128, value < 0));
        __operators!(@from $name, i128, |value| library::integer::extended(value as u128, value < 0));
        __operators!(@from $name, u128, |value| library::integer::extended(value, false));
        __operators!(@ordering $name, |a, b| formulas::All::less(a, b));
    };
    (integer division $name:ident) => {
        __operators!(@binary $name, Div::div, DivAssign::div_assign, $name, |a, b| formulas::All::div_rem(a, b).0);
        __operators!(@binary $name, Rem::rem, RemAssign::rem_assign, $name, |a, b| formulas::All::div_rem(a, b).1);
    };
    (signed $name:ident) => {
        impl library::formulas::Signed for formulas::All {}
    };
    (unsigned $name:ident) => {
        impl ::core::convert::AsRef<[<$name as library::number::Number>::Limb]> for $name {
            #[inline(always)]
            fn as_ref(&self) -> &[<$name as library::number::Number>::Limb] {
                &self.0
            }
        }
    };
    // The traits `Field` and `Integer` need these. They are generic, so they fail only where they are used.
    (no division $name:ident) => {
        __operators!(@refused $name, Div::div, DivAssign::div_assign);
        __operators!(@refused $name, Rem::rem, RemAssign::rem_assign);
    };

    (@number $name:ident) => {
        __operators!(@ring $name, |_a, k| $name::from(k));
        __operators!(@fold $name, Sum::sum, $name::ZERO, formulas::All::add);
        __operators!(@fold $name, Product::product, $name::ONE, formulas::All::mul);
        __operators!(@from $name, u32, |value| __pack(__VALUES.embed(value as u64)));
        __operators!(@from $name, u64, |value| __pack(__VALUES.embed(value)));
        __operators!(@format $name, Display 10, Debug 10, LowerHex 16);

        impl ::core::default::Default for $name {
            #[inline(always)]
            fn default() -> Self {
                Self::ZERO
            }
        }

        /// Reads what is printed: decimal, or hexadecimal after `0x`. A value out of range is refused.
        impl ::core::str::FromStr for $name {
            type Err = ::core::num::ParseIntError;

            #[inline]
            fn from_str(text: &str) -> ::core::result::Result<Self, Self::Err> {
                __VALUES.read(text).map(__pack).map_err(library::text::error)
            }
        }
    };
    // `$embedded` is the word `$k` as a value beside `$a`.
    (@ring $name:ident $(<$life:lifetime>)?, |$a:ident, $k:ident| $embedded:expr) => {
        __operators!(@arithmetic $name $(<$life>)?, Add::add, AddAssign::add_assign, |$a, $k| $a + $embedded);
        __operators!(@arithmetic $name $(<$life>)?, Sub::sub, SubAssign::sub_assign, |$a, $k| $a - $embedded);
        __operators!(@arithmetic $name $(<$life>)?, Mul::mul, MulAssign::mul_assign, |a, k| library::number::times_word(a, k));
        __operators!(@word_first $name $(<$life>)?, Add::add, |k, a| a + k);
        __operators!(@word_first $name $(<$life>)?, Sub::sub, |$k, $a| $embedded - $a);
        __operators!(@word_first $name $(<$life>)?, Mul::mul, |k, a| a * k);
        __operators!(@unary $name $(<$life>)?, Neg::neg, formulas::All::neg);

        impl $(<$life>)? ::core::cmp::PartialEq for $name $(<$life>)? {
            #[inline(always)]
            fn eq(&self, other: &Self) -> bool {
                formulas::All::equal(*self, *other)
            }
        }

        impl $(<$life>)? ::core::cmp::Eq for $name $(<$life>)? {}

        impl $(<$life>)? ::core::hash::Hash for $name $(<$life>)? {
            #[inline]
            fn hash<State: ::core::hash::Hasher>(&self, state: &mut State) {
                ::core::hash::Hash::hash(&self.to_limbs(), state);
            }
        }
    };
    (@ordering $name:ident $(<$life:lifetime>)?, |$a:ident, $b:ident| $is_less:expr) => {
        impl $(<$life>)? ::core::cmp::Ord for $name $(<$life>)? {
            #[inline(always)]
            fn cmp(&self, other: &Self) -> ::core::cmp::Ordering {
                ::core::cmp::Ord::cmp(&(other < self), &(self < other))
            }
        }

        impl $(<$life>)? ::core::cmp::PartialOrd for $name $(<$life>)? {
            #[inline(always)]
            fn partial_cmp(&self, other: &Self) -> ::core::option::Option<::core::cmp::Ordering> {
                ::core::option::Option::Some(::core::cmp::Ord::cmp(self, other))
            }

            #[inline(always)]
            fn lt(&self, other: &Self) -> bool {
                let $a = *self;
                let $b = *other;
                $is_less
            }
        }
    };
    (@bitwise $name:ident) => {
        __operators!(@binary $name, BitAnd::bitand, BitAndAssign::bitand_assign, $name,
            |a, b| formulas::All::bitwise_and(a, b));
        __operators!(@binary $name, BitOr::bitor, BitOrAssign::bitor_assign, $name,
            |a, b| formulas::All::bitwise_or(a, b));
        __operators!(@binary $name, BitXor::bitxor, BitXorAssign::bitxor_assign, $name,
            |a, b| formulas::All::bitwise_xor(a, b));
        __operators!(@binary $name, Shl::shl, ShlAssign::shl_assign, u32,
            |a, b| formulas::All::shl(a, b));
        __operators!(@binary $name, Shr::shr, ShrAssign::shr_assign, u32,
            |a, b| formulas::All::shr(a, b));
        __operators!(@unary $name, Not::not, formulas::All::bitwise_not);
    };
    (@arithmetic $name:ident $(<$life:lifetime>)?, $operator:ident::$method:ident, $assigning:ident::$assign:ident, $($with_word:tt)*) => {
        __operators!(@binary $name $(<$life>)?, $operator::$method, $assigning::$assign, $name $(<$life>)?,
            |a, b| formulas::All::$method(a, b));
        __operators!(@binary $name $(<$life>)?, $operator::$method, $assigning::$assign, u32, $($with_word)*);
    };
    // Each side is a value or a reference.
    (@binary $name:ident $(<$life:lifetime>)?, $operator:ident::$method:ident, $assigning:ident::$assign:ident, $right:ty,
        |$a:ident, $b:ident| $result:expr) => {
        impl $(<$life>)? ::core::ops::$operator<$right> for $name $(<$life>)? {
            type Output = $name $(<$life>)?;

            #[inline(always)]
            fn $method(self, $b: $right) -> $name $(<$life>)? {
                let $a = self;
                $result
            }
        }

        __operators!(@references $name $(<$life>)?, $operator::$method, $name $(<$life>)?, &$right);
        __operators!(@references $name $(<$life>)?, $operator::$method, &$name $(<$life>)?, $right);
        __operators!(@references $name $(<$life>)?, $operator::$method, &$name $(<$life>)?, &$right);
        __operators!(@assigning $name $(<$life>)?, $operator::$method, $assigning::$assign, $right);
        __operators!(@assigning $name $(<$life>)?, $operator::$method, $assigning::$assign, &$right);
    };
    (@word_first $name:ident $(<$life:lifetime>)?, $operator:ident::$method:ident, |$k:ident, $a:ident| $result:expr) => {
        impl $(<$life>)? ::core::ops::$operator<$name $(<$life>)?> for u32 {
            type Output = $name $(<$life>)?;

            #[inline(always)]
            fn $method(self, $a: $name $(<$life>)?) -> $name $(<$life>)? {
                let $k = self;
                $result
            }
        }

        __operators!(@references $name $(<$life>)?, $operator::$method, u32, &$name $(<$life>)?);
    };
    (@references $name:ident $(<$life:lifetime>)?, $operator:ident::$method:ident, $left:ty, $right:ty) => {
        impl $(<$life>)? ::core::ops::$operator<$right> for $left {
            type Output = $name $(<$life>)?;

            #[inline(always)]
            fn $method(self, other: $right) -> $name $(<$life>)? {
                ::core::ops::$operator::$method(self.clone(), other.clone())
            }
        }
    };
    (@assigning $name:ident $(<$life:lifetime>)?, $operator:ident::$method:ident, $assigning:ident::$assign:ident, $right:ty) => {
        impl $(<$life>)? ::core::ops::$assigning<$right> for $name $(<$life>)? {
            #[inline(always)]
            fn $assign(&mut self, other: $right) {
                *self = ::core::ops::$operator::$method(*self, other);
            }
        }
    };
    (@refused $name:ident, $operator:ident::$method:ident, $assigning:ident::$assign:ident) => {
        impl<__Right> ::core::ops::$operator<__Right> for $name {
            type Output = $name;

            fn $method(self, _: __Right) -> $name {
                const { ::core::panic!("this type has no division") }
            }
        }

        impl<__Right> ::core::ops::$assigning<__Right> for $name {
            fn $assign(&mut self, other: __Right) {
                *self = ::core::ops::$operator::$method(*self, other);
            }
        }
    };
    (@unary $name:ident $(<$life:lifetime>)?, $operator:ident::$method:ident, $function:expr) => {
        impl $(<$life>)? ::core::ops::$operator for $name $(<$life>)? {
            type Output = $name $(<$life>)?;

            #[inline(always)]
            fn $method(self) -> $name $(<$life>)? {
                $function(self)
            }
        }

        impl $(<$life>)? ::core::ops::$operator for &$name $(<$life>)? {
            type Output = $name $(<$life>)?;

            #[inline(always)]
            fn $method(self) -> $name $(<$life>)? {
                $function(*self)
            }
        }
    };
    (@fold $name:ident, $fold:ident::$method:ident, $start:expr, $function:expr) => {
        impl ::core::iter::$fold for $name {
            #[inline]
            fn $method<Values: ::core::iter::Iterator<Item = Self>>(values: Values) -> Self {
                values.fold($start, $function)
            }
        }

        impl<'a> ::core::iter::$fold<&'a $name> for $name {
            #[inline]
            fn $method<Values: ::core::iter::Iterator<Item = &'a Self>>(values: Values) -> Self {
                values.copied().fold($start, $function)
            }
        }
    };
    (@from $name:ident, $integer:ident, |$value:ident| $result:expr) => {
        impl ::core::convert::From<$integer> for $name {
            #[inline(always)]
            fn from($value: $integer) -> Self {
                $result
            }
        }
    };
    (@format $name:ident, $($format:ident $radix:literal),*) => {$(
        impl ::core::fmt::$format for $name {
            #[inline]
            fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                // A byte makes fewer than three digits.
                let mut room = [0; 3 * ::core::mem::size_of::<$name>()];
                library::text::write(*self, $radix, &mut room, formatter)
            }
        }
    )*};
}
