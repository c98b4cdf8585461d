//! The arguments of one call, as bytes on the host or as memory on a GPU.

use std::ops::Range;

use crate::gpu::Region;

/// Memory that a kernel reads.
#[derive(Clone)]
pub enum Bytes<'a> {
    /// On the host.
    Host(&'a [u8]),
    /// On a GPU.
    Gpu(Region<'a>),
}

/// An operand, and how rows read it.
#[derive(Clone)]
pub enum Input<'a> {
    /// A value for each row.
    Rows(Bytes<'a>),
    /// One value, which stands for all rows. For a table, it is all the entries.
    Shared(Bytes<'a>),
    /// The rows that are now in the place of the result with this index.
    InPlace(usize),
    /// These `u32`s, which are in no memory.
    Range(Range<u32>),
}

/// Memory that a kernel writes.
pub enum Sink<'a> {
    /// On the host.
    Host(&'a mut [u8]),
    /// On a GPU.
    Gpu(Region<'a>),
}

/// A kernel's arguments. Those that have a value for each row have `rows` of them.
pub(crate) struct Batch<'a> {
    pub rows: usize,
    /// Under `by`, how many there are.
    pub groups: Option<usize>,
    pub operands: Vec<Input<'a>>,
    pub results: Vec<Sink<'a>>,
}

impl<'a> Bytes<'a> {
    /// How many there are.
    pub fn size(&self) -> usize {
        match self {
            Self::Host(bytes) => bytes.len(),
            Self::Gpu(region) => region.size(),
        }
    }

    pub(crate) fn region(&self) -> Option<&Region<'a>> {
        match self {
            Self::Host(_) => None,
            Self::Gpu(region) => Some(region),
        }
    }

    fn split_front(&mut self, size: usize) -> Self {
        match self {
            Self::Host(bytes) => Self::Host(bytes.split_off(..size).expect("they are there")),
            Self::Gpu(region) => Self::Gpu(region.split_front(size)),
        }
    }
}

impl<'a> Input<'a> {
    /// One value for all rows if it `is_shared`, and otherwise a value for each.
    pub fn new(bytes: Bytes<'a>, is_shared: bool) -> Self {
        if is_shared {
            Self::Shared(bytes)
        } else {
            Self::Rows(bytes)
        }
    }

    pub(crate) fn is_shared(&self) -> bool {
        matches!(self, Self::Shared(_))
    }

    pub(crate) fn region(&self) -> Option<&Region<'a>> {
        match self {
            Self::Rows(bytes) | Self::Shared(bytes) => bytes.region(),
            Self::InPlace(_) | Self::Range(_) => None,
        }
    }
}

impl<'a> Sink<'a> {
    /// What it holds now.
    pub fn bytes(&self) -> Bytes<'_> {
        match self {
            Self::Host(bytes) => Bytes::Host(bytes),
            Self::Gpu(region) => Bytes::Gpu(region.clone()),
        }
    }

    pub(crate) fn region(&self) -> Option<&Region<'a>> {
        match self {
            Self::Host(_) => None,
            Self::Gpu(region) => Some(region),
        }
    }

    fn split_front(&mut self, size: usize) -> Self {
        match self {
            Self::Host(bytes) => Self::Host(bytes.split_off_mut(..size).expect("they are there")),
            Self::Gpu(region) => Self::Gpu(region.split_front(size)),
        }
    }
}

impl<'a> Batch<'a> {
    /// The memory of an operand, which may be a result's. A range has none.
    pub fn operand(&self, index: usize) -> Bytes<'_> {
        match &self.operands[index] {
            Input::Rows(bytes) | Input::Shared(bytes) => bytes.clone(),
            Input::InPlace(result) => self.results[*result].bytes(),
            Input::Range(_) => Bytes::Host(&[]),
        }
    }

    /// The same operands, to be read by some other work than writes the results.
    pub fn operands_only(&self) -> Batch<'_> {
        let read = |(index, input): (usize, &Input<'a>)| match input {
            Input::InPlace(_) => Input::Rows(self.operand(index)),
            _ => input.clone(),
        };
        Batch {
            rows: self.rows,
            groups: self.groups,
            operands: self.operands.iter().enumerate().map(read).collect(),
            results: Vec::new(),
        }
    }

    /// The bytes on the host that each row has. One row of results for them all is spread over them.
    pub fn host_row_size(&self) -> usize {
        let of_rows = self.results.iter().filter(|_| self.groups.is_none());
        let results = of_rows.map(Sink::bytes);
        let operands = (0..self.operands.len())
            .filter(|&index| !self.operands[index].is_shared())
            .map(|index| self.operand(index));
        let on_host = results
            .chain(operands)
            .filter(|bytes| bytes.region().is_none());
        on_host.map(|bytes| bytes.size()).sum::<usize>() / self.rows.max(1)
    }

    /// Takes the first rows, up to `most` of them, as a batch of their own.
    pub fn next_piece(&mut self, most: usize) -> Option<Self> {
        let all = self.rows;
        let rows = most.min(all);
        if rows == 0 {
            return None;
        }
        self.rows -= rows;
        let share = |size: usize| size / all * rows;
        let operands = self.operands.iter_mut().map(|input| match input {
            Input::Rows(bytes) => Input::Rows(bytes.split_front(share(bytes.size()))),
            Input::Range(range) => {
                let first = range.start;
                range.start += range.len().min(rows) as u32;
                Input::Range(first..range.start)
            }
            Input::Shared(_) | Input::InPlace(_) => input.clone(),
        });
        let results = self.results.iter_mut();
        let results = results.map(|sink| sink.split_front(share(sink.bytes().size())));
        Some(Self {
            rows,
            groups: self.groups,
            operands: operands.collect(),
            results: results.collect(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_each_row_once_with_their_own_results() {
        let numbers = Vec::from_iter(0..10);
        let mut doubled = [0; 20];
        let mut batch = Batch {
            rows: 10,
            groups: None,
            operands: vec![Input::Rows(Bytes::Host(&numbers))],
            results: vec![Sink::Host(&mut doubled)],
        };
        let mut lengths = Vec::new();
        while let Some(mut piece) = batch.next_piece(4) {
            lengths.push(piece.rows);
            let (Input::Rows(Bytes::Host(operand)), Sink::Host(result)) =
                (&piece.operands[0], &mut piece.results[0])
            else {
                panic!("the pieces are where the batch is");
            };
            for (row, &number) in result.chunks_mut(2).zip(*operand) {
                row.fill(number);
            }
        }
        assert_eq!(lengths, [4, 4, 2]);
        assert_eq!(doubled, std::array::from_fn(|index| index as u8 / 2));
    }
}
