//! Numbers of a known length, in one thread's registers.

pub mod bits;
pub mod columns;
pub mod digits;
pub mod integer;
pub mod looped;
pub mod montgomery;
pub mod number;
pub mod product;
mod row;
pub mod shift;
mod sum;
