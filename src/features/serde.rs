//! Declared types in serde: their text in a format that people read, and otherwise their plain bytes,
//! least significant first. A value that is out of range is refused.

use core::fmt;

pub use serde;
use serde::de::{self, Deserializer, SeqAccess, Unexpected, Visitor};
use serde::ser::Serializer;

use crate::Number;
use crate::library::limbs::Array;

/// The work of `Serialize`.
pub fn serialize<T: Number, S: Serializer>(value: T, serializer: S) -> Result<S::Ok, S::Error> {
    match serializer.is_human_readable() {
        true => serializer.collect_str(&value),
        false => serializer.serialize_bytes(value.to_le_bytes().flat()),
    }
}

/// The work of `Deserialize`.
pub fn deserialize<'de, T: Number, D: Deserializer<'de>>(
    deserializer: D,
    from_bytes: fn(T::Bytes) -> Option<T>,
) -> Result<T, D::Error> {
    let reader = Reader { from_bytes };
    match deserializer.is_human_readable() {
        true => deserializer.deserialize_str(reader),
        false => deserializer.deserialize_bytes(reader),
    }
}

struct Reader<T: Number> {
    from_bytes: fn(T::Bytes) -> Option<T>,
}

impl<'de, T: Number> Visitor<'de> for Reader<T> {
    type Value = T;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let size = size_of::<T>();
        write!(
            formatter,
            "a number in the type's range, as text or as {size} bytes"
        )
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<T, E> {
        text.parse()
            .map_err(|_| E::invalid_value(Unexpected::Str(text), &self))
    }

    fn visit_bytes<E: de::Error>(self, given: &[u8]) -> Result<T, E> {
        if given.len() != size_of::<T>() {
            return Err(E::invalid_length(given.len(), &self));
        }
        let mut bytes = T::Bytes::ZERO;
        bytes.flat_mut().copy_from_slice(given);
        (self.from_bytes)(bytes).ok_or_else(|| E::invalid_value(Unexpected::Bytes(given), &self))
    }

    /// Some formats have no bytes, and write a list.
    fn visit_seq<List: SeqAccess<'de>>(self, mut list: List) -> Result<T, List::Error> {
        let mut bytes = T::Bytes::ZERO;
        for (index, byte) in bytes.flat_mut().iter_mut().enumerate() {
            *byte = list
                .next_element()?
                .ok_or_else(|| de::Error::invalid_length(index, &self))?;
        }
        self.visit_bytes(bytes.flat())
    }
}

/// Implements `Serialize` and `Deserialize`.
#[doc(hidden)]
#[macro_export]
macro_rules! __serde_for {
    (field $name:ident) => {
        $crate::__serde_for!(@ $name, <$name as $crate::Field>::from_le_bytes);
    };
    (integer $name:ident) => {
        $crate::__serde_for!(@ $name, |bytes| ::core::option::Option::Some(<$name as $crate::Integer>::from_le_bytes(bytes)));
    };
    (@ $name:ident, $from_bytes:expr) => {
        impl $crate::__private::serde::Serialize for $name {
            fn serialize<__To: $crate::__private::serde::Serializer>(&self, to: __To) -> ::core::result::Result<__To::Ok, __To::Error> {
                $crate::__private::serialize(*self, to)
            }
        }

        impl<'de> $crate::__private::serde::Deserialize<'de> for $name {
            fn deserialize<__From: $crate::__private::serde::Deserializer<'de>>(from: __From) -> ::core::result::Result<Self, __From::Error> {
                $crate::__private::deserialize::<Self, __From>(from, $from_bytes)
            }
        }
    };
}
