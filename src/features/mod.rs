//! What this crate's features add to a declared type.
//!
//! Rust lets only the type's own crate implement other crates' traits for it. So each feature has a
//! macro that every declaration calls, and that is empty where the feature is off.

#[cfg(feature = "bytemuck")]
mod bytemuck;
#[cfg(any(feature = "arkworks", feature = "plonky3"))]
mod fields;
#[cfg(feature = "rand")]
mod rand;
#[cfg(feature = "ruint")]
mod ruint;
#[cfg(feature = "runtime")]
mod runtime;
#[cfg(feature = "serde")]
mod serde;

/// What those macros name.
pub mod exports {
    #[cfg(any(feature = "arkworks", feature = "plonky3"))]
    pub use super::fields::*;
    #[cfg(feature = "rand")]
    pub use super::rand::*;
    #[cfg(feature = "serde")]
    pub use super::serde::*;
    #[cfg(feature = "bytemuck")]
    pub use ::bytemuck;
    #[cfg(feature = "runtime")]
    pub use carry_chain_runtime::row;
}

/// Defines a trait that stands for `bounds` if the feature is on, and for nothing if not.
macro_rules! bounds_of {
    ($feature:literal, $name:ident: $($bounds:tt)*) => {
        /// What generic code can count on from a feature.
        #[cfg(feature = $feature)]
        pub trait $name: $($bounds)* {}
        #[cfg(feature = $feature)]
        impl<T: $($bounds)*> $name for T {}

        /// What generic code can count on from a feature.
        #[cfg(not(feature = $feature))]
        pub trait $name {}
        #[cfg(not(feature = $feature))]
        impl<T> $name for T {}
    };
}

bounds_of!("bytemuck", Pod: ::bytemuck::Pod);
bounds_of!("serde", Serde: ::serde::Serialize + ::serde::de::DeserializeOwned);
bounds_of!("runtime", Row: crate::Element + crate::__runtime::Over);
bounds_of!("runtime", FieldExtras: crate::__runtime::OverField);
bounds_of!("runtime", IntegerExtras: crate::__runtime::OverInteger);

/// What generic code can count on from all of the features, for any declared type.
pub trait Extras: Pod + Serde + Row {}

impl<T: Pod + Serde + Row> Extras for T {}

/// Defines the macros of the features that are off. `$dollar` is a `$`.
macro_rules! off {
    ($dollar:tt $($feature:literal $name:ident),*) => {$(
        /// Its feature is off.
        #[cfg(not(feature = $feature))]
        #[doc(hidden)]
        #[macro_export]
        macro_rules! $name {
            ($dollar($dollar unused:tt)*) => {};
        }
    )*};
}

off!($ "arkworks" __arkworks_for, "bytemuck" __bytemuck_for, "plonky3" __plonky3_for, "rand" __rand_for);
off!($ "ruint" __ruint_for, "runtime" __runtime_for, "serde" __serde_for);
