//! Range checks on the host.

use std::ops::Range;

use rayon::prelude::*;

use super::{Check, Rule, Test};
use crate::Error;
use crate::processor::Queue;

/// Fewer rows are not worth another thread.
const ROWS_PER_THREAD: usize = 1 << 14;
/// The most bytes of an operand that are looked at, and so perhaps fetched from a GPU, at once.
const BYTES_PER_STEP: usize = 1 << 25;

impl<'c> Check<'c, '_> {
    /// The first of the first `rows` rows that breaks one of `rules`.
    pub(super) fn first_bad_on_host(
        &self,
        queue: &Queue<'_>,
        rules: &[&'c Rule],
        rows: usize,
    ) -> Result<Option<usize>, Error> {
        let mut first = None;
        for rule in rules {
            first = self
                .first_breach(queue, rule, 0..first.unwrap_or(rows))?
                .or(first);
        }
        Ok(first)
    }

    /// The first of `rows` that breaks `rule`.
    pub(super) fn first_breach(
        &self,
        queue: &Queue<'_>,
        rule: &'c Rule,
        mut rows: Range<usize>,
    ) -> Result<Option<usize>, Error> {
        let [numbers, bounds] = self.sides(rule);
        if numbers.is_shared && bounds.is_shared {
            rows.end = rows.end.min(rows.start + 1);
        }
        let step = (BYTES_PER_STEP / numbers.width.max(bounds.width)).max(1);
        for first in rows.clone().step_by(step) {
            let some = first..rows.end.min(first + step);
            let bound_bytes = queue.fetch(&bounds.bytes, bounds.part(&some))?;
            let bound = |row: usize| &bound_bytes[row * bounds.stride()..][..bounds.size];
            let found = match rule.test {
                Test::Odd => find(some.len(), |row| bound(row)[0] % 2 == 0),
                Test::NonZero => find(some.len(), |row| is_zero(bound(row))),
                Test::Reduced | Test::Narrow(_) | Test::Grouped => {
                    let bytes = queue.fetch(&numbers.bytes, numbers.part(&some))?;
                    find(some.len(), |row| {
                        let mut each =
                            bytes[row * numbers.stride()..][..numbers.width].chunks(numbers.size);
                        !each.all(|number| is_below(number, numbers.is_lazy.into(), bound(row)))
                    })
                }
            };
            if let Some(offset) = found {
                return Ok(Some(first + offset));
            }
        }
        Ok(None)
    }
}

fn find(rows: usize, is_bad: impl Fn(usize) -> bool + Sync) -> Option<usize> {
    if rows <= ROWS_PER_THREAD {
        return (0..rows).find(|&row| is_bad(row));
    }
    let in_share = |share: usize| {
        let first = share * ROWS_PER_THREAD;
        (first..rows.min(first + ROWS_PER_THREAD)).find(|&row| is_bad(row))
    };
    let shares = 0..rows.div_ceil(ROWS_PER_THREAD);
    shares.into_par_iter().find_map_first(in_share)
}

pub(super) fn is_zero(number: &[u8]) -> bool {
    number.iter().all(|&byte| byte == 0)
}

/// Whether `number >> shift` is below `bound`. They are little-endian, of any two lengths.
fn is_below(number: &[u8], shift: u32, bound: &[u8]) -> bool {
    let mut above = 0;
    for index in (0..number.len().max(bound.len()).div_ceil(4)).rev() {
        let own = word(number, index);
        let shifted = ((u64::from(above) << 32 | u64::from(own)) >> shift) as u32;
        let limit = word(bound, index);
        if shifted != limit {
            return shifted < limit;
        }
        above = own;
    }
    false
}

/// A number is whole words, or else the one byte of a `bool`.
fn word(number: &[u8], index: usize) -> u32 {
    match (number.as_chunks().0.get(index), number) {
        (Some(word), _) => u32::from_le_bytes(*word),
        (None, &[byte]) if index == 0 => byte.into(),
        (None, _) => 0,
    }
}

#[cfg(test)]
mod tests {
    use carry_chain_testkit::Random;
    use num_bigint::BigUint;

    use super::is_below;

    #[test]
    fn numbers_of_any_two_lengths_compare_as_big_integers_do() {
        let random = &mut Random::new(1);
        for _ in 0..20_000 {
            let [number, bound] = [(); 2].map(|()| {
                let bytes = bytemuck::cast_slice(&random.words(3)).to_vec();
                bytes[..random.pick(&[1, 4, 8, 12])].to_vec()
            });
            let shift = random.pick(&[0, 1]);
            let wanted = BigUint::from_bytes_le(&number) >> shift < BigUint::from_bytes_le(&bound);
            assert_eq!(
                is_below(&number, shift, &bound),
                wanted,
                "{number:?} {bound:?}"
            );
        }
    }
}
