//! The sizes of a residue number system, and how a block runs its products.

use crate::machine::WARP;

/// The lanes that share the channels of a row, and of the row beside it.
pub const QUAD: usize = 4;

/// The most words in a part, when a row has more lanes for a division.
const LARGEST_PART: usize = 14;

/// Whether squares, products and the preparing of a factor have code of their own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Routines {
    /// Each has.
    Separate,
    /// They share one routine, which keeps ptxas quick on the widest shapes.
    One,
}

/// A residue number system for moduli of up to some width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    /// That width, a multiple of 8 words.
    pub words: usize,
    /// The slots of the first base and of the second.
    pub slots: [usize; 2],
    /// The primes of each base are the greatest below 2^32 over a hundredth of this.
    pub headroom: [u32; 2],
    /// How many share a block, and so its matrices.
    pub warpgroups: usize,
    /// The most slots that one group of `wgmma` gives.
    pub chunk: usize,
    /// How many chunks of the matrices shared memory has at a time, or 0 if it has them all.
    pub stages: usize,
    /// Which products have code of their own.
    pub routines: Routines,
}

const RESIDENT: Shape = Shape {
    words: 24,
    slots: [7, 7],
    headroom: [205, 510],
    warpgroups: 3,
    chunk: 9,
    stages: 0,
    routines: Routines::Separate,
};

const STREAMED: Shape = Shape {
    warpgroups: 2,
    chunk: 5,
    stages: 3,
    routines: Routines::One,
    ..RESIDENT
};

impl Shape {
    /// Each shape that launchers use, from the narrowest.
    pub const ALL: [Self; 7] = [
        RESIDENT,
        Self {
            words: 32,
            slots: [9, 9],
            ..RESIDENT
        },
        Self {
            words: 48,
            slots: [13, 14],
            headroom: [215, 525],
            chunk: 5,
            ..RESIDENT
        },
        Self {
            words: 64,
            slots: [17, 18],
            headroom: [225, 530],
            warpgroups: 2,
            ..RESIDENT
        },
        Self {
            words: 80,
            slots: [22, 23],
            headroom: [235, 540],
            chunk: 6,
            stages: 2,
            ..STREAMED
        },
        Self {
            words: 96,
            slots: [26, 27],
            headroom: [245, 545],
            ..STREAMED
        },
        Self {
            words: 128,
            slots: [34, 36],
            headroom: [260, 565],
            chunk: 3,
            ..STREAMED
        },
    ];

    /// The narrowest of those that holds a modulus of this many `words`.
    pub fn holding(words: usize) -> Option<Self> {
        Self::ALL.into_iter().find(|shape| shape.words >= words)
    }

    /// The threads in a block.
    pub fn threads(self) -> usize {
        4 * WARP * self.warpgroups
    }

    /// The lanes that a row has for work on the integer multiplier, and the words in each.
    pub(crate) fn spread(self) -> (u32, usize) {
        let lanes = self.words.div_ceil(LARGEST_PART).next_power_of_two();
        let lanes = lanes.max(QUAD);
        (lanes as u32, self.words / lanes)
    }
}
