//! Numbers of a known length, in one thread's registers.

mod columns;
mod digits;
mod integer;
mod looped;
pub mod montgomery;
mod number;
pub mod product;
mod row;
mod shift;
mod sum;

pub use columns::Columns;
pub use digits::Digits;
pub use integer::count;
pub use number::Number;
pub use product::Method;
pub use row::{constant_of, constant_words, padded};
pub use shift::shifted_left;
