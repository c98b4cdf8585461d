//! The sums of a product's columns.
//!
//! Step u of tile p multiplies the left fragment u by the right fragment 4 p - u. A short product is
//! written out whole. A long one is cut into *patches* of a few tiles and steps. Those have only a few
//! shapes, so in the longest each shape is a routine.

use super::TILE_WORDS;
use super::fragments::{LeftFragments, RightFragments, TILE_STEPS};
use super::memory::{Left, Right};
use crate::ir::{Builder, Scope, Word};
use crate::machine::tuned::convolution::{PATCH_TILES, WIDEST_UNCUT, WIDEST_WRITTEN_PATCHES};
use std::ops::Range;

/// A lane's sums in one tile, in the order of `mma.sync`: those of its word's bytes 0, 2, 1 and 3.
pub type Sums = [Word; 4];

/// The sums of the tensor cores are signed.
const GREATEST_SUM: u32 = i32::MAX as u32;

/// The columns of a tile start up to three steps apart, so this is the first right fragment.
const FIRST_FRAGMENT: isize = -3;

/// The sums for these `tiles` of `left * right`, each added to the next of `addends` while there are
/// any. They are computed a few at a time, as they are asked for.
pub fn convolve<'a>(
    b: &'a Builder,
    left: &'a Left,
    right: &'a Right,
    tiles: Range<usize>,
    addends: Vec<Sums>,
) -> impl Iterator<Item = Sums> + 'a {
    b.barrier(Scope::Warp);
    let is_cut = right.tiles > WIDEST_UNCUT;
    let at_once = if is_cut {
        PATCH_TILES
    } else {
        2 * WIDEST_UNCUT
    };
    let mut addends = addends.into_iter();
    tiles.clone().step_by(at_once).flat_map(move |first| {
        let tiles = first..tiles.end.min(first + at_once);
        let mut sums = Vec::from_iter(addends.by_ref().take(tiles.len()));
        sums.resize(tiles.len(), [Word::ZERO; 4]);
        let bound = |(tile, sums)| greatest_sum(b, [left.tiles, right.tiles], tile, sums);
        let bounds = Vec::from_iter(tiles.clone().zip(&sums).map(bound));

        let first_step = TILE_STEPS * tiles.start.saturating_sub(right.tiles);
        let end_step = (TILE_STEPS * tiles.end).min(TILE_STEPS * left.tiles + 1);
        let is_called = b.may_call && right.tiles > WIDEST_WRITTEN_PATCHES;
        let length = if is_called {
            TILE_STEPS * at_once
        } else {
            end_step
        };
        for start in (first_step..end_step).step_by(length) {
            let steps = start..end_step.min(start + length);
            let (patch, fragment) = Patch::new(&tiles, &steps, right.tiles);
            let left = left.fragments.from(steps.start);
            let right = right.fragments.from(fragment);
            sums = match is_called && steps.len() > 1 {
                true => patch.call(b, &left, right, sums),
                false => patch.write(b, &left, right, sums),
            };
            for (sums, &bound) in sums.iter().zip(&bounds) {
                sums.iter().for_each(|&sum| b.narrow(sum, bound));
            }
        }
        sums
    })
}

/// The most that a sum in `tile` can be, for factors of `lengths` tiles and these `addends`.
fn greatest_sum(b: &Builder, lengths: [usize; 2], tile: usize, addends: &Sums) -> u32 {
    let [left, right] = lengths;
    let overlap = left.min(right).min(tile + 1).min(left + right - tile);
    let products = 4 * TILE_WORDS * overlap;
    let addend = addends.iter().map(|&word| b.max(word)).fold(0, u32::max);
    let greatest = u64::from(addend) + 255 * 255 * products as u64;
    assert!(greatest <= GREATEST_SUM.into(), "a column fits its sum");
    greatest as u32
}

/// Some adjacent steps of some adjacent tiles, each counted from the first that it has.
struct Patch {
    tiles: usize,
    steps: usize,
    /// How many right fragments it reads.
    fragments: usize,
    /// Which of them the first step of the first tile would take.
    lead: isize,
    /// Whether the last is the factor's top one. Only two bytes of that are not 0, so half a step does.
    ends_short: bool,
}

impl Patch {
    /// The patch for a right factor of `length` tiles, and the first fragment of it that is read.
    fn new(tiles: &Range<usize>, steps: &Range<usize>, length: usize) -> (Self, isize) {
        let fragment = |tile: usize, step: usize| (TILE_STEPS * tile) as isize - step as isize;
        let top = fragment(length, 0);
        let first = fragment(tiles.start, steps.end - 1).max(FIRST_FRAGMENT);
        let last = fragment(tiles.end - 1, steps.start).min(top);
        let patch = Self {
            tiles: tiles.len(),
            steps: steps.len(),
            fragments: (last + 1 - first) as usize,
            lead: fragment(tiles.start, steps.start) - first,
            ends_short: last == top,
        };
        (patch, first)
    }

    /// The half steps in the right `fragment`.
    fn halves(&self, fragment: usize) -> usize {
        match self.fragments.saturating_sub(fragment) {
            0 => 0,
            1 if self.ends_short => 1,
            _ => 2,
        }
    }

    /// Adds its products to `sums`. Each fragment is loaded once, for the first tile that needs it.
    fn write(
        &self,
        b: &Builder,
        left: &LeftFragments,
        right: RightFragments,
        mut sums: Vec<Sums>,
    ) -> Vec<Sums> {
        let mut pairs = vec![None; self.fragments.div_ceil(2)];
        for step in 0..self.steps {
            let left = left.load(b, step);
            for (tile, sums) in sums.iter_mut().enumerate() {
                let fragment = (TILE_STEPS * tile).checked_add_signed(self.lead - step as isize);
                let Some(fragment) = fragment.filter(|&each| each < self.fragments) else {
                    continue;
                };
                let even = fragment / 2 * 2;
                let load = || right.load(b, even, self.halves(even) + self.halves(even + 1));
                let pair = pairs[fragment / 2].get_or_insert_with(load);
                let halves = self.halves(fragment);
                let right = &pair[2 * (fragment - even)..][..halves];
                *sums = b.warp_product(&left[..2 * halves], right, *sums, GREATEST_SUM);
            }
        }
        sums
    }

    /// [`Self::write`], as a call of the routine for its shape.
    fn call(
        &self,
        b: &Builder,
        left: &LeftFragments,
        right: RightFragments,
        sums: Vec<Sums>,
    ) -> Vec<Sums> {
        let Self {
            tiles,
            steps,
            fragments,
            lead,
            ends_short,
        } = *self;
        let lead = lead.to_string().replace('-', "minus_");
        let end = if ends_short { "short" } else { "whole" };
        let name = format!("patch_{tiles}_by_{steps}_at_{lead}_of_{fragments}_{end}");
        let arguments = [&[left.address(b), right.address(b)], sums.as_flattened()].concat();
        let routine = b.routine_named(&name, arguments.len(), |parameters| {
            let left = LeftFragments::new(parameters[0], 0);
            let right = RightFragments::new(parameters[1], 0);
            let sums = parameters[2..].as_chunks().0.to_vec();
            self.write(b, &left, right, sums).concat()
        });
        b.call(routine, &arguments).as_chunks().0.to_vec()
    }
}
