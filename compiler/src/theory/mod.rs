//! Division, greatest common divisors, inverses and integer roots, on any whole row.

pub mod barrett;
pub mod division;
pub mod divsteps;
pub mod isqrt;
pub mod quotient;
