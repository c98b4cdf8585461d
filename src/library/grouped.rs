//! The members of a type with a run-time modulus or with `lanes`.
//!
//! Such a type is a pair: the limbs that this lane holds, and a reference to its run-time modulus or `()`.
//! Where the macro is called, `formulas` has the type's code and its `GROUP`, and `__VALUES` reads text
//! as an integer. The other names in scope are those of `members`, and `__Limb`,
//! `__BITS` and `__LANES`.

/// What every grouped `number` has, and what each sort adds.
#[doc(hidden)]
#[macro_export]
macro_rules! __grouped {
    (number $name:ident $(<$life:lifetime>)?) => {
        __operators!(@ring $name $(<$life>)?, |a, k| a.__embed(k as u64));
        __operators!(@ordering $name $(<$life>)?, |a, b|
            formulas::All::less(formulas::All::decode(a), formulas::All::decode(b)));
        __grouped!(@format $name $(<$life>)?, Display 10);
        __grouped!(@format $name $(<$life>)?, Debug 10);
        __grouped!(@format $name $(<$life>)?, LowerHex 16);

        impl $(<$life>)? library::power::Base for $name $(<$life>)? {
            type Limb = __Limb;
            type Formulas = formulas::All;

            const ROOM: usize = match ::core::mem::size_of::<__Limbs>() / 4 {
                1 => 2,
                words => words,
            };

            #[inline(always)]
            fn one(self) -> Self {
                self.__embed(1)
            }

            #[inline(always)]
            fn first_word() -> usize {
                formulas::GROUP.lane() * ::core::mem::size_of::<formulas::Own>() / 4
            }
        }

        impl $(<$life>)? $name $(<$life>)? {
            /// How many bits a constant modulus has, or else the limbs.
            pub const BITS: u32 = __BITS;
            /// How many adjacent lanes share a value on the GPU, and so make each call together.
            pub const LANES: u32 = __LANES;

            /// All the limbs as they are stored, least significant first.
            #[inline(always)]
            pub fn raw(self) -> __Limbs {
                formulas::GROUP.gather(&self.0)
            }

            /// Writes the limbs as they are stored. Each lane writes only its own part.
            ///
            /// # Safety
            ///
            /// `pointer` is valid for writes of N limbs, and only this group uses them meanwhile.
            #[inline(always)]
            pub unsafe fn store(self, pointer: *mut __Limb) {
                // SAFETY: the caller's promise is the same.
                unsafe { formulas::GROUP.store::<_, __Limbs>(&self.0, pointer) }
            }

            /// The plain value, fully reduced.
            #[inline(always)]
            pub fn to_limbs(self) -> __Limbs {
                formulas::All::decode(self).raw()
            }

            /// Its lowest 32 bits.
            #[inline(always)]
            pub fn low_word(self) -> u32 {
                formulas::GROUP.of_lane(formulas::All::decode(self).0[0] as u32, 0)
            }

            /// The plain value, least significant byte first.
            #[inline(always)]
            pub fn to_le_bytes(self) -> __Bytes {
                library::limbs::repack(&self.to_limbs())
            }

            /// The plain value, most significant byte first.
            #[inline(always)]
            pub fn to_be_bytes(self) -> __Bytes {
                __reversed(self.to_le_bytes())
            }

            /// The power of a secret exponent, which is an integer or limbs: only its length and sign show.
            #[inline(always)]
            pub fn pow<Sort>(self, exponent: impl library::power::Exponent<Self, Sort>) -> Self {
                library::power::power(self, exponent, library::power::Secrecy::Secret)
            }

            /// As `pow` and faster, but the time taken and the addresses read show the exponent.
            #[inline(always)]
            pub fn pow_vartime<Sort>(self, exponent: impl library::power::Exponent<Self, Sort>) -> Self {
                library::power::power(self, exponent, library::power::Secrecy::Public)
            }
        }

        impl $(<$life>)? library::group::Source<__Limbs> for $name $(<$life>)? {
            type Limb = __Limb;

            #[inline(always)]
            fn deal<Own: library::limbs::Array<__Limb>>(&self, group: library::group::Group, blocks: usize) -> Own {
                let plain = formulas::All::decode(*self);
                if group == formulas::GROUP {
                    return library::limbs::repack(&plain.0);
                }
                library::group::Source::deal(&plain.raw(), group, blocks)
            }
        }

        /// This lane's part of `limbs`.
        #[inline(always)]
        fn __own(limbs: impl library::group::Source<__Limbs, Limb = __Limb>) -> formulas::Own {
            limbs.deal(formulas::GROUP, 1)
        }

        #[inline(always)]
        fn __reversed(mut bytes: __Bytes) -> __Bytes {
            bytes.reverse();
            bytes
        }

        #[inline(always)]
        fn __limbs_of(bytes: __Bytes) -> __Limbs {
            library::limbs::repack(&bytes)
        }
    };

    (integer $name:ident) => {
        __operators!(@bitwise $name);
        __grouped!(@without_reference $name);

        impl $name {
            /// The integer with these limbs.
            #[inline(always)]
            pub fn from_limbs(limbs: impl library::group::Source<__Limbs, Limb = __Limb>) -> Self {
                Self::from_raw(limbs)
            }

            /// The same, with the least significant byte first.
            #[inline(always)]
            pub fn from_le_bytes(bytes: __Bytes) -> Self {
                Self::from_limbs(__limbs_of(bytes))
            }

            /// The same, with the most significant byte first.
            #[inline(always)]
            pub fn from_be_bytes(bytes: __Bytes) -> Self {
                Self::from_le_bytes(__reversed(bytes))
            }

            /// As another integer with the same `lanes`: wrapped, or with its sign extended.
            #[inline(always)]
            pub fn cast<Other: library::group::Cast>(self) -> Other {
                let limbs = self.raw();
                let fill = if self.__has_minus() { u32::MAX } else { 0 };
                Other::from_words(|index| match index < library::limbs::words_in(&limbs) {
                    true => library::limbs::word(&limbs, index),
                    false => fill,
                })
            }

            #[inline(always)]
            fn __has_minus(self) -> bool {
                <formulas::All as library::formulas::Formulas<Self, __Limb>>::IS_SIGNED && self < Self::zero()
            }

            #[inline(always)]
            fn __embed(self, value: u64) -> Self {
                library::group::Cast::from_words(|index| match index {
                    0 | 1 => (value >> (32 * index)) as u32,
                    _ => 0,
                })
            }

            fn __from_text(text: &str) -> ::core::result::Result<Self, library::constant::Fault> {
                let [wide] = __VALUES.read(text)?;
                ::core::result::Result::Ok(Self::from_raw(library::limbs::repack::<_, _, __Limbs>(&wide)))
            }
        }

        impl library::group::Cast for $name {
            #[inline(always)]
            fn from_words(word: impl ::core::ops::Fn(usize) -> u32) -> Self {
                let first = <Self as library::power::Base>::first_word();
                let is_within = |index| first + index < ::core::mem::size_of::<__Limbs>() / 4;
                Self(library::limbs::from_words(|index| if is_within(index) { word(first + index) } else { 0 }), ())
            }
        }

        impl<__Base> library::power::Exponent<__Base, library::power::Gathered> for $name {
            type Part = __Limb;

            #[inline(always)]
            fn split(self) -> (bool, impl ::core::convert::AsRef<[__Limb]>) {
                (self.__has_minus(), formulas::All::abs(self).raw())
            }
        }
    };

    (constant modulus $name:ident, $limbs:expr) => {
        __grouped!(@residue $name, |_value| formulas::All::one());
        __grouped!(@without_reference $name);

        impl $name {
            /// The limbs of the modulus, least significant first.
            pub const MODULUS: __Limbs = $limbs;

            /// The residue with this plain value, or `None` if that is not below the modulus.
            #[inline(always)]
            pub fn from_limbs(limbs: impl library::group::Source<__Limbs, Limb = __Limb>) -> ::core::option::Option<Self> {
                Self::from_raw(limbs).__encode_below(Self::from_raw(&Self::MODULUS))
            }

            /// The same, with the least significant byte first.
            #[inline(always)]
            pub fn from_le_bytes(bytes: __Bytes) -> ::core::option::Option<Self> {
                Self::from_limbs(__limbs_of(bytes))
            }

            /// The same, with the most significant byte first.
            #[inline(always)]
            pub fn from_be_bytes(bytes: __Bytes) -> ::core::option::Option<Self> {
                Self::from_le_bytes(__reversed(bytes))
            }

            fn __from_text(text: &str) -> ::core::result::Result<Self, library::constant::Fault> {
                Self::from_raw(&Self::MODULUS).__read_below(text)
            }
        }
    };

    (run time modulus $name:ident, $modulus:ident) => {
        __grouped!(@residue $name<'n>, |value| value.1.one());

        /// A modulus, with all that is worked out from it once. It makes the values of its type.
        #[derive(Clone, Copy)]
        pub struct $modulus {
            own: formulas::Own,
            prepared: formulas::Prepared,
        }

        impl ::core::fmt::Debug for $modulus {
            fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                formatter.debug_tuple(::core::stringify!($modulus)).field(&self.to_limbs()).finish()
            }
        }

        impl<'n> $name<'n> {
            /// The modulus with these limbs, or `None` if it is 0, or even where it must be odd.
            #[inline(always)]
            pub fn modulus(limbs: impl library::group::Source<__Limbs, Limb = __Limb>) -> ::core::option::Option<$modulus> {
                let own = __own(limbs);
                if !formulas::code_is_valid(own) {
                    return ::core::option::Option::None;
                }
                let prepared = formulas::code_prepare(own);
                ::core::option::Option::Some($modulus { own, prepared })
            }

            /// The modulus that it was made by.
            #[inline(always)]
            pub fn ring(self) -> &'n $modulus {
                self.1
            }
        }

        impl $modulus {
            /// Its limbs, least significant first.
            #[inline(always)]
            pub fn to_limbs(&self) -> __Limbs {
                formulas::GROUP.gather(&self.own)
            }

            /// 0
            #[inline(always)]
            pub fn zero(&self) -> $name<'_> {
                $name(library::limbs::Array::ZERO, self)
            }

            /// 1
            #[inline(always)]
            pub fn one(&self) -> $name<'_> {
                formulas::All::one(self)
            }

            /// The residue of `value`.
            #[inline(always)]
            pub fn new(&self, value: u64) -> $name<'_> {
                self.zero().__embed(value)
            }

            /// The residue of any N limbs.
            #[inline(always)]
            pub fn residue(&self, limbs: impl library::group::Source<__Limbs, Limb = __Limb>) -> $name<'_> {
                formulas::All::encode(self.from_raw(limbs))
            }

            /// The value that is stored as `raw`. Nothing is converted or checked.
            #[inline(always)]
            pub fn from_raw(&self, raw: impl library::group::Source<__Limbs, Limb = __Limb>) -> $name<'_> {
                $name(__own(raw), self)
            }

            /// The same for the limbs at `pointer`. Each lane reads only its own part.
            ///
            /// # Safety
            ///
            /// `pointer` is valid for reads of N limbs.
            #[inline(always)]
            pub unsafe fn load(&self, pointer: *const __Limb) -> $name<'_> {
                // SAFETY: the caller has promised that they are there.
                self.from_raw(unsafe { &*pointer.cast::<__Limbs>() })
            }

            /// The residue with this plain value, or `None` if that is not below the modulus.
            #[inline(always)]
            pub fn from_limbs(&self, limbs: impl library::group::Source<__Limbs, Limb = __Limb>) -> ::core::option::Option<$name<'_>> {
                self.from_raw(limbs).__encode_below($name(self.own, self))
            }

            /// The same, with the least significant byte first.
            #[inline(always)]
            pub fn from_le_bytes(&self, bytes: __Bytes) -> ::core::option::Option<$name<'_>> {
                self.from_limbs(__limbs_of(bytes))
            }

            /// The same, with the most significant byte first.
            #[inline(always)]
            pub fn from_be_bytes(&self, bytes: __Bytes) -> ::core::option::Option<$name<'_>> {
                self.from_le_bytes(__reversed(bytes))
            }

            /// Reads decimal, or hexadecimal after `0x`.
            ///
            /// # Errors
            ///
            /// If `text` is neither, or its number is not below the modulus.
            pub fn parse(&self, text: &str) -> ::core::result::Result<$name<'_>, ::core::num::ParseIntError> {
                $name(self.own, self).__read_below(text).map_err(library::text::error)
            }

            /// What this lane holds of an operand, which must have this modulus or an equal one.
            #[inline(always)]
            fn limbs_of(&self, value: $name<'_>) -> formulas::Own {
                ::core::debug_assert!(
                    ::core::ptr::eq(self, value.1) || self.own == value.1.own,
                    "these values have different moduli"
                );
                value.0
            }
        }
    };

    (@residue $name:ident $(<$life:lifetime>)?, |$value:ident| $one:expr) => {
        impl $(<$life>)? $name $(<$life>)? {
            #[inline(always)]
            fn __has_minus(self) -> bool {
                false
            }

            #[inline(always)]
            fn __embed(self, value: u64) -> Self {
                let $value = self;
                library::number::multiple($one, value)
            }

            /// The residue of the plain limbs that it holds, if they are below those that `bound` holds.
            #[inline(always)]
            fn __encode_below(self, bound: Self) -> ::core::option::Option<Self> {
                formulas::All::less(self, bound).then_some(formulas::All::encode(self))
            }

            /// The same for the number in `text`, where it is itself the bound.
            fn __read_below(self, text: &str) -> ::core::result::Result<Self, library::constant::Fault> {
                let (has_minus, magnitude) = __VALUES.read_magnitude(text)?;
                let plain = Self(__own(library::limbs::repack::<_, _, __Limbs>(&magnitude)), self.1);
                let value = plain.__encode_below(self).ok_or(library::constant::Fault::OutOfRange)?;
                ::core::result::Result::Ok(if has_minus { -value } else { value })
            }
        }
    };

    // Each lane has its own part of a constant, so these are functions.
    (@without_reference $name:ident) => {
        __operators!(@from $name, u32, |value| $name::new(value as u64));
        __operators!(@from $name, u64, |value| $name::new(value));
        __operators!(@from $name, i32, |value| $name::from(value as i64));
        __operators!(@from $name, i64, |value| {
            let magnitude = $name::new(value.unsigned_abs());
            if value < 0 { -magnitude } else { magnitude }
        });
        __operators!(@fold $name, Sum::sum, $name::zero(), formulas::All::add);
        __operators!(@fold $name, Product::product, $name::one(), formulas::All::mul);

        impl $name {
            /// 0
            #[inline(always)]
            pub fn zero() -> Self {
                Self(library::limbs::Array::ZERO, ())
            }

            /// 1
            #[inline(always)]
            pub fn one() -> Self {
                Self::new(1)
            }

            /// `value`, reduced or wrapped.
            #[inline(always)]
            pub fn new(value: u64) -> Self {
                Self::zero().__embed(value)
            }

            /// The value that is stored as `raw`. Nothing is converted or checked.
            #[inline(always)]
            pub fn from_raw(raw: impl library::group::Source<__Limbs, Limb = __Limb>) -> Self {
                Self(__own(raw), ())
            }

            /// The same for the limbs at `pointer`. Each lane reads only its own part.
            ///
            /// # Safety
            ///
            /// `pointer` is valid for reads of N limbs.
            #[inline(always)]
            pub unsafe fn load(pointer: *const __Limb) -> Self {
                // SAFETY: the caller has promised that they are there.
                Self::from_raw(unsafe { &*pointer.cast::<__Limbs>() })
            }
        }

        impl ::core::default::Default for $name {
            #[inline(always)]
            fn default() -> Self {
                Self::zero()
            }
        }

        /// Reads what is printed: decimal, or hexadecimal after `0x`. A value out of range is refused.
        impl ::core::str::FromStr for $name {
            type Err = ::core::num::ParseIntError;

            fn from_str(text: &str) -> ::core::result::Result<Self, Self::Err> {
                Self::__from_text(text).map_err(library::text::error)
            }
        }
    };

    (@format $name:ident $(<$life:lifetime>)?, $format:ident $radix:literal) => {
        impl $(<$life>)? ::core::fmt::$format for $name $(<$life>)? {
            #[inline]
            fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                // A byte makes fewer than three digits.
                let mut room = [0; 3 * ::core::mem::size_of::<__Limbs>()];
                let mut magnitude = if self.__has_minus() { -*self } else { *self }.to_limbs();
                library::text::write_number(self.__has_minus(), &mut magnitude, $radix, &mut room, formatter)
            }
        }
    };
}
