//! Small items that generated code defines for itself, if it uses them.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Helper {
    MultiplyAdd,
    IsBelow,
    WordsOf,
}

impl Helper {
    pub fn text(self) -> &'static str {
        match self {
            Self::MultiplyAdd => MULTIPLY_ADD,
            Self::IsBelow => IS_BELOW,
            Self::WordsOf => WORDS_OF,
        }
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
