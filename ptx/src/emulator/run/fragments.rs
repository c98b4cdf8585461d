//! Matrices as a warp holds them.
//!
//! A register is a block of 8 lines of 16 bytes, and its lanes in order are those bytes in order.
//! A line is a row of A or a column of B. Two registers are a block of 8 by 8 sums, in which lane
//! `4 r + t` has columns `2 t` and `2 t + 1` of row `r`.

use super::rows::{Lanes, vectorized};
use crate::emulator::code::Arithmetic;

/// 8 lines of 32 elements.
struct Lines([[i16; 32]; 8]);

impl Lines {
    /// From one or two blocks that lie side by side. A missing one is zero.
    #[inline(always)]
    fn new<'a>(blocks: impl Iterator<Item = &'a Lanes>, is_signed: bool) -> Self {
        let (mut lines, sign) = ([[0; 32]; 8], if is_signed { 0x80 } else { 0 });
        for (half, block) in blocks.enumerate() {
            let bytes = block.0.map(u32::to_le_bytes);
            for (line, bytes) in lines
                .iter_mut()
                .zip(bytes.as_flattened().as_chunks::<16>().0)
            {
                for (element, &byte) in line.as_chunks_mut::<16>().0[half].iter_mut().zip(bytes) {
                    *element = (i16::from(byte) ^ sign).wrapping_sub(sign);
                }
            }
        }
        Self(lines)
    }

    /// Adds the products of these rows with `columns` to a block of sums.
    #[inline(always)]
    fn multiply(&self, columns: &Self, sums: &mut [Lanes; 2], saturates: bool) {
        let mut dots = [[0_i32; 8]; 8];
        for (row, dots) in self.0.iter().zip(&mut dots) {
            for (column, dot) in columns.0.iter().zip(dots) {
                for (&a, &b) in row.iter().zip(column) {
                    *dot = dot.wrapping_add(i32::from(a).wrapping_mul(b.into()));
                }
            }
        }
        for (parity, sums) in sums.iter_mut().enumerate() {
            for (sum, pair) in sums
                .0
                .iter_mut()
                .zip(dots.as_flattened().as_chunks::<2>().0)
            {
                *sum = match saturates {
                    true => (*sum as i32).saturating_add(pair[parity]) as u32,
                    false => sum.wrapping_add_signed(pair[parity]),
                };
            }
        }
    }
}

/// Adds A B to `sums`. Each is in the order of its registers: A has `height` blocks for each 16
/// bytes of depth, B has all the depth of 8 columns together, and the sums go down and then across.
pub fn multiply_add(
    arithmetic: Arithmetic,
    height: usize,
    a: &[Lanes],
    b: &[Lanes],
    sums: &mut [Lanes],
) {
    let [a_is_signed, b_is_signed] = arithmetic.is_signed;
    vectorized(
        #[inline(always)]
        || {
            for down in 0..height {
                let rows = Lines::new(a[down..].iter().step_by(height), a_is_signed);
                let blocks = sums.as_chunks_mut().0[down..].iter_mut().step_by(height);
                for (columns, sums) in b.chunks(a.len() / height).zip(blocks) {
                    let columns = Lines::new(columns.iter(), b_is_signed);
                    rows.multiply(&columns, sums, arithmetic.saturates);
                }
            }
        },
    );
    if arithmetic.is_broken {
        let even_columns = sums.iter_mut().step_by(2).take(height);
        for sum in even_columns.flat_map(|sums| sums.0.iter_mut().step_by(4)) {
            *sum = sum.wrapping_add(1);
        }
    }
}

/// Transposes a block as 8 by 8 halfwords.
pub fn transpose(block: &Lanes) -> Lanes {
    let element =
        |row: usize, column: usize| block.0[4 * row + column / 2] >> (column % 2 * 16) & 0xffff;
    Lanes::from_fn(|lane| {
        let (row, column) = (lane / 4, lane % 4 * 2);
        element(column, row) | element(column + 1, row) << 16
    })
}
