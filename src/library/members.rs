//! A declared type's own constants and methods, so that using one needs no trait in scope.
//!
//! The compiler asks for each by name: it leaves out those that the type cannot have, and those
//! whose name the user has given to a `fn` or a `const`. The names in scope are those of `operators`,
//! and `__Limbs`, `__Bytes` and `__Coefficient` for the type's arrays.

/// One item of a declared type's `impl`, for a `field` or an `integer`.
#[doc(hidden)]
#[macro_export]
macro_rules! __member {
    ($any:ident ZERO) => {
        /// 0
        pub const ZERO: Self = <Self as library::number::Number>::ZERO;
    };
    ($any:ident ONE) => {
        /// 1
        pub const ONE: Self = <Self as library::number::Number>::ONE;
    };
    ($any:ident BITS) => {
        /// How many bits an integer has, or a field's modulus.
        pub const BITS: u32 = <Self as library::number::Number>::BITS;
    };
    ($any:ident new) => {
        /// `value`, reduced or wrapped.
        #[inline(always)]
        pub const fn new(value: u64) -> Self {
            __pack(__VALUES.embed(value))
        }
    };
    ($any:ident parse) => {
        /// The number that `text` has in decimal, or in hexadecimal after `0x`.
        ///
        /// # Panics
        ///
        /// If it has none, or that is out of range. In a constant, this fails the build.
        #[inline]
        #[track_caller]
        pub const fn parse(text: &str) -> Self {
            __pack(__VALUES.parse(text))
        }
    };
    ($any:ident from_raw) => {
        /// The value that is stored as `raw`. Nothing is converted or checked.
        #[inline(always)]
        pub const fn from_raw(raw: __Limbs) -> Self {
            Self(raw)
        }
    };
    ($any:ident raw) => {
        /// The limbs as they are stored, least significant first.
        #[inline(always)]
        pub const fn raw(self) -> __Limbs {
            self.0
        }
    };
    ($any:ident to_le_bytes) => {
        __member!(@ number::Number::to_le_bytes(self) -> __Bytes,
            "The plain value, least significant byte first.");
    };
    ($any:ident to_be_bytes) => {
        __member!(@ number::Number::to_be_bytes(self) -> __Bytes,
            "The plain value, most significant byte first.");
    };
    ($any:ident is_zero) => {
        __member!(@ number::Number::is_zero(self) -> bool,
            "Whether it is 0.");
    };
    ($any:ident double) => {
        __member!(@ number::Number::double(self) -> Self,
            "`self + self`");
    };
    ($any:ident square) => {
        __member!(@ number::Number::square(self) -> Self,
            "`self * self`, in fewer multiplications.");
    };
    ($any:ident pow) => {
        /// The power of a secret exponent, which is an integer or limbs: only its length and sign show.
        #[inline(always)]
        pub fn pow<Sort>(self, exponent: impl library::power::Exponent<Self, Sort>) -> Self {
            library::number::Number::pow(self, exponent)
        }
    };
    ($any:ident pow_vartime) => {
        /// As `pow` and faster, but the time taken and the addresses read show the exponent.
        #[inline(always)]
        pub fn pow_vartime<Sort>(self, exponent: impl library::power::Exponent<Self, Sort>) -> Self {
            library::number::Number::pow_vartime(self, exponent)
        }
    };

    (field MODULUS) => {
        /// The limbs of the modulus, least significant first.
        pub const MODULUS: __Coefficient = formulas::MODULUS;
    };
    (field TWO_ADICITY) => {
        /// The greatest `log_n` that `root_of_unity` has an answer for.
        pub const TWO_ADICITY: u32 = <Self as library::field::Field>::TWO_ADICITY;
    };
    (field to_limbs) => {
        __member!(@ number::Number::to_limbs(self) -> __Limbs,
            "The plain value, fully reduced.");
    };
    (field from_limbs) => {
        __member!(@ field::Field::from_limbs(limbs: __Limbs) -> ::core::option::Option<Self>,
            "The residue with this plain value, or `None` if that is not below the modulus.");
    };
    (field from_le_bytes) => {
        __member!(@ field::Field::from_le_bytes(bytes: __Bytes) -> ::core::option::Option<Self>,
            "As `from_limbs`, with the least significant byte first.");
    };
    (field from_be_bytes) => {
        __member!(@ field::Field::from_be_bytes(bytes: __Bytes) -> ::core::option::Option<Self>,
            "As `from_limbs`, with the most significant byte first.");
    };
    (field half) => {
        __member!(@ field::Field::half(self) -> Self,
            "`self / 2`");
    };
    (field inv) => {
        __member!(@ field::Field::inv(self) -> Self,
            "The inverse, or 0 if there is none.");
    };
    (field sqrt) => {
        __member!(@ field::Field::sqrt(self) -> Self,
            "The smaller square root, or 0 if there is none.");
    };
    (field root_of_unity) => {
        __member!(@ field::Field::root_of_unity(log_n: u32) -> Self,
            "A root of unity of order 2^`log_n`, or 0 if there is none.");
    };
    (field factor) => {
        __member!(@ field::Field::factor(self) -> library::field::Factor<Self>,
            "The same value in a larger form, for which `x * factor` takes fewer multiplications.");
    };

    (integer MIN) => {
        /// The least value.
        pub const MIN: Self = <Self as library::integer::Integer>::MIN;
    };
    (integer MAX) => {
        /// The greatest value.
        pub const MAX: Self = <Self as library::integer::Integer>::MAX;
    };
    (integer to_limbs) => {
        /// The limbs, least significant first.
        #[inline(always)]
        pub const fn to_limbs(self) -> __Limbs {
            self.0
        }
    };
    (integer from_limbs) => {
        /// The integer with these limbs, least significant first.
        #[inline(always)]
        pub const fn from_limbs(limbs: __Limbs) -> Self {
            Self(limbs)
        }
    };
    (integer cast) => {
        /// Converts as `as` does, to another declared integer or to one of Rust's.
        #[inline(always)]
        pub fn cast<Target: library::integer::FromWords>(self) -> Target {
            library::integer::Integer::cast(self)
        }
    };
    (integer from_le_bytes) => {
        __member!(@ integer::Integer::from_le_bytes(bytes: __Bytes) -> Self,
            "The integer with these bytes, least significant first.");
    };
    (integer from_be_bytes) => {
        __member!(@ integer::Integer::from_be_bytes(bytes: __Bytes) -> Self,
            "The integer with these bytes, most significant first.");
    };
    (integer from_f64) => {
        __member!(@ integer::Integer::from_f64(value: f64) -> Self,
            "`value`, rounded toward zero, and saturated as by `as`.");
    };
    (integer to_f64) => {
        __member!(@ integer::Integer::to_f64(self) -> f64,
            "The nearest double.");
    };
    (integer abs) => {
        __member!(@ integer::Integer::abs(self) -> Self,
            "The magnitude, which wraps for the least signed value.");
    };
    (integer half) => {
        __member!(@ integer::Integer::half(self) -> Self,
            "`self / 2`, rounded down.");
    };
    (integer sqrt) => {
        __member!(@ integer::Integer::sqrt(self) -> Self,
            "The square root, rounded down, or 0 for a negative value.");
    };
    (integer inv) => {
        __member!(@ integer::Integer::inv(self) -> Self,
            "What gives 1 when it is multiplied by `self` and wraps, or 0 if `self` is even.");
    };
    (integer div_rem) => {
        __member!(@ integer::Integer::div_rem(self, divisor: Self) -> (Self, Self),
            "`(self / divisor, self % divisor)`, from one division.");
    };
    (integer gcd) => {
        __member!(@ integer::Integer::gcd(self, other: Self) -> Self,
            "The greatest common divisor of the two magnitudes.");
    };
    (integer bit) => {
        __member!(@ integer::Integer::bit(self, index: u32) -> bool,
            "Whether this bit is set. Past the end, that is whether the value is negative.");
    };
    (integer bit_len) => {
        __member!(@ integer::Integer::bit_len(self) -> u32,
            "How many bits the magnitude needs.");
    };
    (integer count_ones) => {
        __member!(@ integer::Integer::count_ones(self) -> u32,
            "How many of its bits are set.");
    };
    (integer trailing_zeros) => {
        __member!(@ integer::Integer::trailing_zeros(self) -> u32,
            "The place of the lowest bit that is set, and 0 for 0.");
    };
    (integer overflowing_add) => {
        __member!(@ integer::Integer::overflowing_add(self, other: Self) -> (Self, bool),
            "The wrapped sum, and whether the exact one is out of range.");
    };
    (integer checked_add) => {
        __member!(@ integer::Integer::checked_add(self, other: Self) -> ::core::option::Option<Self>,
            "The exact sum, or `None` if it is out of range.");
    };
    (integer overflowing_sub) => {
        __member!(@ integer::Integer::overflowing_sub(self, other: Self) -> (Self, bool),
            "The wrapped difference, and whether the exact one is out of range.");
    };
    (integer checked_sub) => {
        __member!(@ integer::Integer::checked_sub(self, other: Self) -> ::core::option::Option<Self>,
            "The exact difference, or `None` if it is out of range.");
    };
    (integer overflowing_mul) => {
        __member!(@ integer::Integer::overflowing_mul(self, other: Self) -> (Self, bool),
            "The wrapped product, and whether the exact one is out of range.");
    };
    (integer checked_mul) => {
        __member!(@ integer::Integer::checked_mul(self, other: Self) -> ::core::option::Option<Self>,
            "The exact product, or `None` if it is out of range.");
    };

    (@ $module:ident::$from:ident::$name:ident($($argument:ident $(: $type:ty)?),*) -> $result:ty, $doc:literal) => {
        #[doc = $doc]
        #[inline(always)]
        pub fn $name($($argument $(: $type)?),*) -> $result {
            <Self as library::$module::$from>::$name($($argument),*)
        }
    };
}
