//! What a declared type has from this crate's features.

/// The traits that generic code can count on, whichever features are chosen.
#[cfg(feature = "runtime")]
pub trait Extras: crate::Element {}

#[cfg(feature = "runtime")]
impl<T: crate::Element> Extras for T {}

/// The traits that generic code can count on, whichever features are chosen.
#[cfg(not(feature = "runtime"))]
pub trait Extras {}

#[cfg(not(feature = "runtime"))]
impl<T> Extras for T {}
