//! Numbers of a known length, in one thread's registers.

pub mod bits;
pub mod columns;
pub mod digits;
pub mod integer;
pub mod looped;
pub mod number;
pub mod product;
pub mod shift;
pub mod sum;
