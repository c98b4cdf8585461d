//! Exact numbers, intervals and polynomials. Nothing here knows about programs.

pub mod clock;
mod dyadic;
mod integer;
mod interval;
mod poly;

pub use dyadic::{Dyadic, Modulus};
pub use interval::Interval;
pub use poly::{Monomial, Poly, Var};

/// Implements an operator for owned and borrowed operands, given its body for two references.
macro_rules! operator {
    ($trait:ident, $method:ident, $type:ty, |$x:ident, $y:ident| $body:expr) => {
        impl<Y: std::borrow::Borrow<$type>> std::ops::$trait<Y> for &$type {
            type Output = $type;
            fn $method(self, other: Y) -> $type {
                let ($x, $y): (&$type, &$type) = (self, other.borrow());
                $body
            }
        }
        impl<Y: std::borrow::Borrow<$type>> std::ops::$trait<Y> for $type {
            type Output = $type;
            fn $method(self, other: Y) -> $type {
                std::ops::$trait::$method(&self, other)
            }
        }
    };
}
use operator;
