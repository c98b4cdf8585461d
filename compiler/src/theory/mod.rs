//! Division, greatest common divisors, inverses and integer roots, on the row operations of any holder.

pub mod barrett;
pub mod division;
pub mod divsteps;
pub mod isqrt;
pub mod long_quotient;
mod quotient;
mod wide_digits;
