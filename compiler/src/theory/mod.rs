//! Division, inverses, powers and roots.

pub mod division;
pub mod divsteps;
pub mod isqrt;
pub mod power;
pub mod sqrt;
