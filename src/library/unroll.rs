//! Loops that are written out once a const generic is known.
//!
//! LLVM gives up on unrolling a long loop, and its arrays then fall into local memory. Calls are
//! always inlined, so the passes are made one run of calls for each bit of the count.

use ::core::marker::PhantomData;
use ::core::ops::FnMut;

/// Calls `pass` with each of `0..Passes::VALUE`. Up to `MOST` passes, at most 255, are written out.
#[inline(always)]
pub fn unrolled<Passes: Count, const MOST: usize>(mut pass: impl FnMut(usize)) {
    macro_rules! runs {
        ($($bit:literal $run:ident),*) => {$(
            if const { Passes::VALUE & $bit != 0 } {
                $run(Passes::VALUE & !(2 * $bit - 1), &mut pass);
            }
        )*};
    }
    if const { Passes::VALUE > MOST } {
        for index in 0..Passes::VALUE {
            pass(index);
        }
    } else {
        runs!(128 x128, 64 x64, 32 x32, 16 x16, 8 x8, 4 x4, 2 x2, 1 x1);
    }
}

#[inline(always)]
fn x1(index: usize, pass: &mut impl FnMut(usize)) {
    pass(index);
}

macro_rules! twice {
    ($($run:ident = $half:ident + $step:literal),*) => {$(
        #[inline(always)]
        fn $run(start: usize, pass: &mut impl FnMut(usize)) {
            $half(start, pass);
            $half(start + $step, pass);
        }
    )*};
}

twice!(x2 = x1 + 1, x4 = x2 + 2, x8 = x4 + 4, x16 = x8 + 8);
twice!(x32 = x16 + 16, x64 = x32 + 32, x128 = x64 + 64);

/// A count as a type, since stable Rust takes no `N / 4` as a const argument: that is
/// `Div<Is<N>, Is<4>>`.
pub trait Count {
    /// What it comes to.
    const VALUE: usize;
}

/// `N` itself.
pub enum Is<const N: usize> {}

impl<const N: usize> Count for Is<N> {
    const VALUE: usize = N;
}

macro_rules! operations {
    ($($name:ident($x:ident, $y:ident) = $value:expr;)*) => {$(
        /// An operation on two counts.
        pub struct $name<X, Y> {
            counts: PhantomData<(X, Y)>,
        }

        impl<X: Count, Y: Count> Count for $name<X, Y> {
            const VALUE: usize = {
                let $x = X::VALUE;
                let $y = Y::VALUE;
                $value
            };
        }
    )*};
}

operations! {
    Add(x, y) = x + y;
    Sub(x, y) = x - y;
    Mul(x, y) = x * y;
    Div(x, y) = x / y;
    Rem(x, y) = x % y;
    Min(x, y) = if x < y { x } else { y };
    Max(x, y) = if x < y { y } else { x };
}
