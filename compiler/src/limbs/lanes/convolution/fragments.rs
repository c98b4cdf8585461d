//! Where a lane finds its words of each fragment of a factor.

use crate::ir::{Access, Builder, Word};

/// The values of k in a step.
const STEP_BYTES: usize = 32;
/// The steps that a tile of a factor fills.
pub const TILE_STEPS: usize = 4 * super::TILE_WORDS / STEP_BYTES;
/// The bytes that a left area has for each word.
pub const ENTRY_BYTES: usize = 8;
/// Those that it has for each step.
const LEFT_STEP_BYTES: usize = STEP_BYTES / 4 * ENTRY_BYTES;

/// A left factor's fragments, from some step on.
#[derive(Clone)]
pub struct LeftFragments {
    /// With `offset`, the address of the entry for the second half of the first step.
    base: Word,
    offset: usize,
    /// Each of them, if they are kept in registers.
    resident: Vec<Vec<Word>>,
}

impl LeftFragments {
    pub fn new(base: Word, offset: usize) -> Self {
        Self {
            base,
            offset,
            resident: Vec::new(),
        }
    }

    /// Keeps those of the first `steps` steps in registers from here on.
    pub fn keep(&mut self, b: &Builder, steps: usize) {
        self.resident = (0..steps).map(|step| self.load(b, step)).collect();
    }

    /// Those from `step` on.
    pub fn from(&self, step: usize) -> Self {
        Self {
            base: self.base,
            offset: self.offset + LEFT_STEP_BYTES * step,
            resident: self.resident.iter().skip(step).cloned().collect(),
        }
    }

    /// The base that finds them with no offset.
    pub fn address(&self, b: &Builder) -> Word {
        b.past(self.base, self.offset)
    }

    /// Two words for each half of `step`.
    pub fn load(&self, b: &Builder, step: usize) -> Vec<Word> {
        if let Some(fragment) = self.resident.get(step) {
            return fragment.clone();
        }
        // As k rises, the factor's bytes fall.
        let second = self.offset + LEFT_STEP_BYTES * step;
        let halves = [second + LEFT_STEP_BYTES / 2, second];
        halves
            .map(|at| b.fetch(Access::shared(self.base, at), 2))
            .concat()
    }
}

/// The right factor's fragments, from some number on.
#[derive(Clone, Copy)]
pub struct RightFragments {
    /// With `offset`, the address of this lane's row for `ldmatrix`.
    base: Word,
    offset: usize,
}

impl RightFragments {
    pub fn new(base: Word, offset: usize) -> Self {
        Self { base, offset }
    }

    /// Those from `fragment` on, which may be in the zeros below the factor.
    pub fn from(self, fragment: isize) -> Self {
        let offset = self
            .offset
            .strict_add_signed(STEP_BYTES as isize * fragment);
        Self { offset, ..self }
    }

    /// The base that finds them with no offset.
    pub fn address(self, b: &Builder) -> Word {
        b.past(self.base, self.offset)
    }

    /// A word for each of up to four `halves` of steps, from `fragment` on.
    pub fn load(self, b: &Builder, fragment: usize, halves: usize) -> Vec<Word> {
        let at = Access::shared(self.base, self.offset + STEP_BYTES * fragment);
        b.load_matrices(at, halves.next_power_of_two())
    }
}
