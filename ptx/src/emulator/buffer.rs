//! Memory that many host threads can share.

use std::alloc::{self, Layout};
use std::fmt::{self, Debug};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};

use super::{Error, ErrorKind};

/// Device memory. Every access is to an atomic word, so a kernel that races gets some mix of the
/// values written, and never undefined behaviour.
pub struct Buffer {
    words: Box<[AtomicU32]>,
    len: usize,
}

impl Buffer {
    /// `len` bytes of zero, which cost nothing until they are touched.
    pub fn zeroed(len: usize) -> Result<Self, Error> {
        let refused = || {
            let message = format!("the host would not give the emulator {len} bytes");
            Error::new(ErrorKind::OutOfMemory, message)
        };
        let count = len.div_ceil(4).max(1);
        let layout = Layout::array::<AtomicU32>(count).map_err(|_| refused())?;
        // SAFETY: the layout has at least one word, so its size is not zero.
        let start = unsafe { alloc::alloc_zeroed(layout) }.cast::<AtomicU32>();
        if start.is_null() {
            return Err(refused());
        }
        // SAFETY: the global allocator has just given this memory, with the layout of `count`
        // words, and zero is a valid `AtomicU32`.
        let words = unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(start, count)) };
        Ok(Self { words, len })
    }

    /// A copy of `bytes`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let buffer = Self::zeroed(bytes.len())?;
        buffer.write(0, bytes);
        Ok(buffer)
    }

    /// Its size in bytes.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether it has no bytes.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Copies `bytes` in at `offset`. Panics if they do not fit.
    pub fn write(&self, offset: usize, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(self.head(offset, bytes.len()));
        let (words, tail) = rest.as_chunks();
        let first_word = offset.div_ceil(4);
        for (cell, word) in self.words[first_word..].iter().zip(words) {
            cell.store(u32::from_le_bytes(*word), Release);
        }
        let edges = (offset..)
            .zip(head)
            .chain((4 * (first_word + words.len())..).zip(tail));
        edges.for_each(|(offset, &byte)| self.store(offset, 1, byte.into()));
    }

    /// Fills `bytes` from `offset`. Panics if that passes the end.
    pub fn read(&self, offset: usize, bytes: &mut [u8]) {
        let (head, rest) = bytes.split_at_mut(self.head(offset, bytes.len()));
        let (words, tail) = rest.as_chunks_mut();
        let first_word = offset.div_ceil(4);
        for (cell, word) in self.words[first_word..].iter().zip(&mut *words) {
            *word = cell.load(Acquire).to_le_bytes();
        }
        let edges = (offset..)
            .zip(head)
            .chain((4 * (first_word + words.len())..).zip(tail));
        edges.for_each(|(offset, byte)| *byte = self.load(offset, 1) as u8);
    }

    /// A copy of all of it.
    pub fn to_vec(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.len];
        self.read(0, &mut bytes);
        bytes
    }

    /// How many bytes of a copy come before its first whole word.
    fn head(&self, offset: usize, len: usize) -> usize {
        assert!(
            offset <= self.len && len <= self.len - offset,
            "the copy passes the buffer's end"
        );
        (offset.wrapping_neg() % 4).min(len)
    }

    /// Reads 1, 2 or 4 bytes that lie in one word.
    #[inline(always)]
    pub(super) fn load(&self, offset: usize, size: usize) -> u32 {
        let word = self.words[offset / 4].load(Acquire);
        if size == 4 {
            word
        } else {
            extract(word, offset, size)
        }
    }

    /// Writes 1, 2 or 4 bytes that lie in one word.
    #[inline]
    pub(super) fn store(&self, offset: usize, size: usize, value: u32) {
        let cell = &self.words[offset / 4];
        if size == 4 {
            cell.store(value, Release);
        } else {
            cell.update(AcqRel, Acquire, |word| insert(word, offset, size, value));
        }
    }

    pub(super) fn fill(&self, word: u32) {
        self.words.iter().for_each(|cell| cell.store(word, Release));
    }
}

/// The `size` bytes at `offset`, from the word that holds them.
#[inline]
pub(super) fn extract(word: u32, offset: usize, size: usize) -> u32 {
    word >> (offset % 4 * 8) & u32::MAX >> (32 - 8 * size)
}

/// `word` with the `size` bytes at `offset` replaced.
#[inline]
pub(super) fn insert(word: u32, offset: usize, size: usize, value: u32) -> u32 {
    let shift = offset % 4 * 8;
    let mask = u32::MAX >> (32 - 8 * size) << shift;
    word & !mask | value << shift & mask
}

impl Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Buffer({} bytes)", self.len)
    }
}
