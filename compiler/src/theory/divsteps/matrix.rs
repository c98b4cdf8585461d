//! The matrix of a pass's division steps, which depends only on the lowest words of f and g.

use crate::ir::{Builder, Word};
use crate::limbs::{Local, Whole};

/// The steps for each word of an entry. The entries of a row of the matrix of S steps sum to at most
/// 2^S in magnitude.
pub const STEPS_PER_WORD: u32 = 30;

/// A short number in two's complement. Arithmetic on these wraps.
pub type Entry = Vec<Word>;

/// Two rows of two entries.
pub type Matrix<T = Entry> = [[T; 2]; 2];

/// One step, on the lowest words of f and g. At least three bits of each are right.
#[derive(Clone, Copy)]
pub struct DivisionStep {
    pub f: Word,
    pub g: Word,
    pub next_f: Word,
    /// A mask that says whether g takes the place of f.
    pub swaps: Word,
    /// How often f is added to g: 1, 0 or -1.
    pub times: Word,
}

/// Takes the steps of a pass, with entries of as many words as `lowest` has of f and of g: one or two.
/// `zeta` is -delta - 1/2, which is negative when delta is positive.
pub fn of_pass(b: &Builder, zeta: &mut Word, lowest: &[Entry; 2]) -> Matrix {
    let first = of_word(b, zeta, [lowest[0][0], lowest[1][0]], &mut |_| {});
    if lowest[0].len() == 1 {
        return first.map(|row| row.map(|word| vec![word]));
    }
    let next = first.map(|row| {
        let row = row.map(|word| vec![word, b.sign_mask(word)]);
        let total = dot(b, &row, lowest, vec![Word::ZERO; 2]);
        b.funnel_right(total[0], total[1], STEPS_PER_WORD)
    });
    product(
        of_word(b, zeta, next, &mut |_| {}),
        first,
        |[x0, x1], [y0, y1]| {
            let sum = b.multiply_add_wrapping(x0, y0, [Word::ZERO; 2], true);
            b.multiply_add_wrapping(x1, y1, sum, true).to_vec()
        },
    )
}

/// `addend + x[0] * y[0] + x[1] * y[1]`
pub fn dot(b: &Builder, x: &[Entry; 2], y: &[Entry; 2], addend: Entry) -> Entry {
    let sum = multiply_add(b, &x[0], &y[0], addend);
    multiply_add(b, &x[1], &y[1], sum)
}

/// `x * y + addend`
pub fn multiply_add(b: &Builder, x: &Entry, y: &Entry, addend: Entry) -> Entry {
    match (&x[..], &y[..], &addend[..]) {
        (&[x], &[y], &[addend]) => vec![b.wrapping_multiply_add(x, y, addend)],
        _ => addend.add_multiples(b, &[(x, y[0]), (&x.raised(b, 1), y[1])]),
    }
}

/// The low `bits` bits of `word`, as a signed number.
pub fn sign_extended(b: &Builder, word: Word, bits: u32) -> Word {
    b.shift_right_signed(b.shift_left(word, 32 - bits), 32 - bits)
}

/// `later * earlier`, where `dot` multiplies a row by a column.
fn product<T>(
    later: Matrix<Word>,
    [[p, q], [r, s]]: Matrix<Word>,
    dot: impl Fn([Word; 2], [Word; 2]) -> T,
) -> Matrix<T> {
    later.map(|row| [dot(row, [p, r]), dot(row, [q, s])])
}

/// The matrix of [`STEPS_PER_WORD`] steps, each of which is shown to `watch`.
pub fn of_word(
    b: &Builder,
    zeta: &mut Word,
    [mut f, mut g]: [Word; 2],
    watch: &mut dyn FnMut(DivisionStep),
) -> Matrix<Word> {
    let first = of_half(b, zeta, &mut f, &mut g, watch);
    let second = of_half(b, zeta, &mut f, &mut g, watch);
    product(second, first, |[x0, x1], [y0, y1]| {
        b.wrapping_multiply_add(x1, y1, b.wrapping_multiply(x0, y0))
    })
}

/// Takes half as many steps, and gives their matrix, negated.
///
/// Its entries are above -2^15 and at most 2^15, so a negated row fits in the halves of one word.
/// The instructions are split evenly between the multiplier and the adder.
fn of_half(
    b: &Builder,
    zeta: &mut Word,
    f: &mut Word,
    g: &mut Word,
    watch: &mut dyn FnMut(DivisionStep),
) -> Matrix<Word> {
    let mut f_row = Word::ONES;
    let mut g_row = Word::Constant(u32::MAX << 16);
    for _ in 0..STEPS_PER_WORD / 2 {
        let odd = b.and(*g, Word::ONE);
        let swaps = b.wrapping_multiply(b.sign_mask(*zeta), odd);
        let times = b.wrapping_multiply_add(swaps, Word::Constant(2), odd);
        let before = [*f, *g];
        for (upper, lower) in [(&mut *f, &mut *g), (&mut f_row, &mut g_row)] {
            let change = b.and(b.xor(*upper, *lower), swaps);
            *lower = b.wrapping_multiply_add(times, *upper, *lower);
            *upper = b.xor(*upper, change);
        }
        watch(DivisionStep {
            f: before[0],
            g: before[1],
            next_f: *f,
            swaps,
            times,
        });
        *g = b.shift_right(*g, 1);
        f_row = b.shift_left(f_row, 1);
        *zeta = b.wrapping_add(b.xor(*zeta, swaps), Word::ONES);
    }
    [f_row, g_row].map(|row| {
        let low = sign_extended(b, row, 16);
        [low, b.shift_right_signed(b.wrapping_subtract(row, low), 16)]
    })
}
