//! Small items that generated code defines for itself, if it uses them.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Helper {
    MultiplyAdd,
    IsBelow,
    WordsOf,
    Unrolled,
}

impl Helper {
    pub fn text(self) -> &'static str {
        [MULTIPLY_ADD, IS_BELOW, WORDS_OF, UNROLLED][self as usize]
    }
}

const MULTIPLY_ADD: &str = "#[inline]
fn multiply_add(x: u32, y: u32, low: u32, high: u32, carry: bool) -> (u32, u32, bool) {
    let (low, over) = x.carrying_mul_add(y, low, carry as u32);
    let (high, carry) = high.overflowing_add(over);
    (low, high, carry)
}";

const IS_BELOW: &str = "fn is_below(x: &[u32], y: &[u32]) -> bool {
    let mut is_below = false;
    for index in 0..if x.len() < y.len() { y.len() } else { x.len() } {
        let (x, y) = (x.get(index).unwrap_or(&0), y.get(index).unwrap_or(&0));
        is_below = x < y || (x == y && is_below);
    }
    is_below
}";

const WORDS_OF: &str = "#[inline(always)]
fn words_of<Room>(room: &mut ::core::mem::MaybeUninit<Room>) -> &mut [u32] {
    let count = ::core::mem::size_of::<Room>() / 4;
    // SAFETY: `Room` is made of `u32`s alone, and every caller has zeroed it.
    unsafe { ::core::slice::from_raw_parts_mut(room.as_mut_ptr().cast(), count) }
}";

/// LLVM gives up on unrolling a long loop, and its arrays then fall into local memory. Calls are
/// always inlined, so the passes are written out as one run of calls for each bit of the count.
const UNROLLED: &str = "macro_rules! unrolled {
    ($count:expr, $limit:expr, $pass:expr) => {
        unrolled::run($pass, #[inline(always)] |pass| {
            if const { $count > $limit } {
                for index in 0..$count { pass(index) }
            } else {
                unrolled!(@ pass, $count, 128 x128 64 x64 32 x32 16 x16 8 x8 4 x4 2 x2 1 x1);
            }
        })
    };
    (@ $pass:ident, $count:expr, $($bit:literal $times:ident)*) => {$(
        if const { $count & $bit != 0 } { unrolled::$times($count & !(2 * $bit - 1), $pass) }
    )*};
}
mod unrolled {
    use ::core::ops::{FnMut, FnOnce};
    #[inline(always)]
    pub fn run<Pass: FnMut(usize)>(mut pass: Pass, all: impl FnOnce(&mut Pass)) { all(&mut pass) }
    #[inline(always)]
    pub fn x1(index: usize, pass: &mut impl FnMut(usize)) { pass(index) }
    macro_rules! twice {
        ($($times:ident $half:ident $step:literal),*) => {$(
            #[inline(always)]
            pub fn $times(start: usize, pass: &mut impl FnMut(usize)) {
                $half(start, pass);
                $half(start + $step, pass);
            }
        )*};
    }
    twice!(x2 x1 1, x4 x2 2, x8 x4 4, x16 x8 8, x32 x16 16, x64 x32 32, x128 x64 64);
}";
