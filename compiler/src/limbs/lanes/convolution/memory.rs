//! A warp's piece of shared memory, in which numbers change their layout.
//!
//! Lane `4 g + t` holds the rows r = 4 g and 4 g + 1 of a tile, and the columns s = 32 t and 32 t + 2.
//! So its four sums are the bytes of word `g + 8 t`. Step u takes the 32 values of k from `-2 - 32 u` up.
//!
//! | Area | Has | Is read |
//! |---|---|---|
//! | right | the factor moved up by two bytes, for even columns; then as it is, for odd ones | by `ldmatrix` |
//! | low, high | each word's sum, cut at 32 bits, with the high piece a word further up | as parts |
//! | left | for each word w an *entry*: the bytes from `4 w + 2` down, then those from `4 w + 3` down | an entry at a time |
//!
//! The matrices reach past both ends of a factor, so each has a tile of zeros on either side. Only the
//! bytes that are moved out of the top word enter those.

use super::TILE_WORDS;
use super::fragments::{ENTRY_BYTES, LeftFragments, RightFragments};
use crate::ir::{Access, Builder, Scope, Word};
use crate::machine::WARP;

const TILE_BYTES: usize = 4 * TILE_WORDS;

/// Where the first word or entry of each area is, in bytes.
#[derive(Clone, Copy)]
struct Areas {
    /// The words in a block.
    capacity: usize,
}

impl Areas {
    fn moved(self) -> usize {
        TILE_BYTES
    }

    /// It starts 16 bytes further round the banks, so that the eight rows of a matrix are in all 32.
    fn unmoved(self) -> usize {
        self.moved() + 4 * self.capacity + 2 * TILE_BYTES + 16
    }

    fn low(self) -> usize {
        self.unmoved() + 4 * self.capacity + TILE_BYTES
    }

    fn high(self) -> usize {
        self.low() + self.pieces_bytes()
    }

    /// The bytes that are left out after each tile of pieces, so that parts start in other banks.
    fn gap(self) -> usize {
        let words = self.capacity / WARP;
        if words >= 8 && TILE_WORDS.is_multiple_of(words) {
            16
        } else {
            0
        }
    }

    fn pieces_bytes(self) -> usize {
        self.capacity / TILE_WORDS * (TILE_BYTES + self.gap())
    }

    /// The left area with this `number`.
    fn left(self, number: usize) -> usize {
        self.end(number) + ENTRY_BYTES * TILE_WORDS
    }

    /// The end of all, with this many left areas.
    fn end(self, lefts: usize) -> usize {
        let first = self.high() + self.pieces_bytes() + 16;
        first + lefts * ENTRY_BYTES * (self.capacity + 2 * TILE_WORDS)
    }
}

/// The bytes that a warp needs for parts of `words` words, if it `keeps_modulus` there for a
/// [`super::Montgomery`] or not.
pub fn bytes(words: usize, keeps_modulus: bool) -> usize {
    let capacity = WARP * words;
    Areas { capacity }.end(if keeps_modulus { 3 } else { 1 })
}

/// From here on, products across the builder's group of 32 lanes use the tensor cores. The warp has
/// [`bytes`] of shared memory to itself from `start`, a multiple of 16.
pub fn set_up(b: &Builder, start: Word) {
    b.step("put zeros round the factors");
    b.offer_warp_memory(start);
    let memory = Memory::at(b, start);
    let areas = memory.areas;
    for copy in [areas.moved(), areas.unmoved()] {
        memory.clear_tile(b, copy - TILE_BYTES);
        memory.clear_tile(b, copy + 4 * areas.capacity);
    }
    // Nothing lies below the first word to write its high piece.
    memory.clear_tile(b, areas.high());
    memory.clear_round_left(b, 0);
}

/// A block that is about to be a factor.
#[derive(Clone)]
pub struct Factor {
    part: Vec<Word>,
    /// The tiles past which it has only zeros.
    pub tiles: usize,
    /// The word below the part, but in the first lane the block's top word.
    previous: Word,
}

impl Factor {
    pub fn new(b: &Builder, part: &[Word], tiles: usize) -> Self {
        let group = b.group();
        let below = b.wrapping_subtract(group.index, Word::ONE);
        Self {
            part: part.to_vec(),
            tiles,
            previous: group.shuffle(b, part[part.len() - 1], below),
        }
    }

    /// Two factors, which share their shuffle if they are the same.
    pub fn pair(b: &Builder, [x, y]: [&[Word]; 2], tiles: [usize; 2]) -> [Self; 2] {
        let first = Self::new(b, x, tiles[0]);
        let second = match x == y {
            true => Self {
                tiles: tiles[1],
                ..first.clone()
            },
            false => Self::new(b, y, tiles[1]),
        };
        [first, second]
    }

    /// Each word of the part, after the one below it.
    fn pairs(&self, b: &Builder) -> Vec<[Word; 2]> {
        let is_first = b.equal(b.group().index, Word::ZERO);
        let below = b.select(is_first, Word::ZERO, self.previous);
        let words = [&[below], &self.part[..]].concat();
        words.windows(2).map(|pair| [pair[0], pair[1]]).collect()
    }

    /// The word past the block after its top one, in the first lane, if a product of `tiles` tiles
    /// reads it.
    fn overhang(&self, tiles: usize) -> Option<[Word; 2]> {
        let block = self.part.len();
        (self.tiles == block && tiles > block).then_some([self.previous, Word::ZERO])
    }
}

fn entry(b: &Builder, [below, word]: [Word; 2]) -> [Word; 2] {
    [[6, 5, 4, 3], [7, 6, 5, 4]].map(|bytes| b.permute(below, word, bytes))
}

fn moved(b: &Builder, [below, word]: [Word; 2]) -> Word {
    b.funnel_left(below, word, 16)
}

/// A factor in a left area.
#[derive(Clone)]
pub struct Left {
    area: usize,
    pub tiles: usize,
    pub fragments: LeftFragments,
}

/// The factor in the right area.
pub struct Right {
    pub tiles: usize,
    pub fragments: RightFragments,
    /// This lane's part of it, moved up by two bytes.
    pub moved: Vec<Word>,
}

/// This lane's addresses, as if each area were at the start.
#[derive(Clone, Copy)]
pub struct Memory {
    areas: Areas,
    start: Word,
    /// Its part, and the entries and the pieces of that.
    part: Word,
    entries: Word,
    pieces: Word,
    /// The word of a tile whose sums it gets.
    word: Word,
    /// The same, but past the gap for the last word, whose high piece is in the next tile.
    high_piece: Word,
    /// Entry `g - t + 3`, near which it reads for the first step.
    window: Word,
    /// The row that it gives `ldmatrix`.
    row: Word,
}

impl Memory {
    pub fn at(b: &Builder, start: Word) -> Self {
        let group = b.group();
        assert_eq!(group.lanes as usize, WARP, "a whole warp multiplies");
        let areas = Areas {
            capacity: group.capacity(),
        };
        let lane = group.index;
        let g = b.shift_right(lane, 2);
        let t = b.digit(lane, 1, 4);
        let part = b.element(start, lane, 4 * group.words);
        let tile_of_part = b.shift_right(b.element(Word::ZERO, lane, group.words), 5);
        let word = b.element(start, b.element(g, t, 8), 4);
        // Lane 8 m + j points at the 16 bytes m of column j.
        let copy = b.element(start, b.digit(lane, 1, 2), areas.unmoved() - areas.moved());
        let column = b.element(copy, b.digit(lane, 2, 4), 32);
        Self {
            areas,
            start,
            part,
            pieces: b.element(part, tile_of_part, areas.gap()),
            entries: b.element(start, lane, ENTRY_BYTES * group.words),
            word,
            high_piece: b.element(word, b.shift_right(b.past(lane, 1), 5), areas.gap()),
            window: b.element(start, b.wrapping_add(g, b.xor(t, 3.into())), ENTRY_BYTES),
            row: b.element(column, b.shift_right(lane, 3), 16),
        }
    }

    fn clear_tile(&self, b: &Builder, at: usize) {
        b.put(Access::shared(self.word, at), &[Word::ZERO]);
    }

    /// Puts zeros on both sides of the left area with this `number`.
    pub fn clear_round_left(&self, b: &Builder, number: usize) {
        let first = self.areas.left(number);
        let lane = b.element(self.start, b.group().index, ENTRY_BYTES);
        let below = first - ENTRY_BYTES * TILE_WORDS;
        for at in [below, first + ENTRY_BYTES * self.areas.capacity] {
            b.put(Access::shared(lane, at), &[Word::ZERO; 2]);
        }
        b.barrier(Scope::Warp);
    }

    /// Puts `factor` in the left area with this `number`, for the first `tiles` tiles of products.
    pub fn put_left(&self, b: &Builder, factor: &Factor, number: usize, tiles: usize) -> Left {
        let area = self.areas.left(number);
        let entries = factor.pairs(b).into_iter().flat_map(|pair| entry(b, pair));
        put_all(b, self.entries, area, &Vec::from_iter(entries));
        if let Some(pair) = factor.overhang(tiles) {
            let past = Access::shared(self.entries, area + ENTRY_BYTES * self.areas.capacity);
            b.put(past.if_less(b.group().index, 1), &entry(b, pair));
        }
        Left {
            area,
            tiles: factor.tiles,
            // Each step reads entry g - t + 8 u, and the one four below it.
            fragments: LeftFragments::new(self.window, area - ENTRY_BYTES * (3 + 4)),
        }
    }

    /// Puts `factor` in the right area, for the first `tiles` tiles of products.
    pub fn put_right(&self, b: &Builder, factor: &Factor, tiles: usize) -> Right {
        let areas = self.areas;
        put_all(b, self.part, areas.unmoved(), &factor.part);
        let part = Vec::from_iter(factor.pairs(b).into_iter().map(|pair| moved(b, pair)));
        put_all(b, self.part, areas.moved(), &part);
        if let Some(pair) = factor.overhang(tiles) {
            let past = Access::shared(self.part, areas.moved() + 4 * areas.capacity);
            b.put(past.if_less(b.group().index, 1), &[moved(b, pair)]);
        }
        Right {
            tiles: factor.tiles,
            fragments: RightFragments::new(self.row, areas.moved()),
            moved: part,
        }
    }

    /// The entries of `left` for the words that are as far below its top as this lane's are above the
    /// bottom. Those past its end are 0.
    pub fn mirrored_entries(&self, b: &Builder, left: &Left) -> Vec<[Word; 2]> {
        let group = b.group();
        let missing = group.capacity() - TILE_WORDS * left.tiles;
        assert!(missing <= TILE_WORDS, "there is one tile of zeros");
        let mirror = b.xor(group.index, Word::Constant(group.lanes - 1));
        let own = b.element(self.start, mirror, ENTRY_BYTES * group.words);
        let words = fetch_all(b, own, left.area - ENTRY_BYTES * missing, 2 * group.words);
        let entries = words.chunks(2).rev();
        entries.map(|entry| [entry[0], entry[1]]).collect()
    }

    /// Puts the two pieces of this lane's word of a `tile` in a block.
    pub fn put_pieces(&self, b: &Builder, tile: usize, [low, high]: [Word; 2]) {
        let areas = self.areas;
        let at = (TILE_BYTES + areas.gap()) * tile;
        b.put(Access::shared(self.word, areas.low() + at), &[low]);
        b.put(
            Access::shared(self.high_piece, areas.high() + 4 + at),
            &[high],
        );
    }

    /// This lane's part of the low pieces and of the high ones, and the high piece past the block.
    pub fn take_pieces(&self, b: &Builder) -> ([Vec<Word>; 2], Word) {
        b.barrier(Scope::Warp);
        let areas = self.areas;
        let part = |area| fetch_all(b, self.pieces, area, b.group().words);
        let parts = [areas.low(), areas.high()].map(part);
        let past = Access::shared(self.start, areas.high() + areas.pieces_bytes());
        (parts, b.fetch(past, 1)[0])
    }
}

/// The words in the widest access that suits each lane's run of `count`, an even number.
fn unit(count: usize) -> usize {
    if count.is_multiple_of(4) { 4 } else { 2 }
}

fn put_all(b: &Builder, base: Word, at: usize, words: &[Word]) {
    for (index, unit) in words.chunks(unit(words.len())).enumerate() {
        b.put(Access::shared(base, at + 4 * unit.len() * index), unit);
    }
}

fn fetch_all(b: &Builder, base: Word, at: usize, count: usize) -> Vec<Word> {
    let fetch = |word: usize| b.fetch(Access::shared(base, at + 4 * word), unit(count));
    (0..count).step_by(unit(count)).flat_map(fetch).collect()
}
