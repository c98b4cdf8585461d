//! Work for which a row wants more lanes than it has. The rows of a warp then take turns.
//!
//! A large group is made of several small ones, and in each pass takes the row of one of them.

use super::row::Share;
use crate::ir::{Builder, Group, Word};
use crate::limbs::fixed::padded;
use crate::limbs::{Limbs, Whole};

/// The words that a lane holds of a number of some width.
pub struct Scalar {
    own: Vec<Word>,
    width: usize,
}

impl Scalar {
    pub fn new(own: Vec<Word>, width: usize) -> Self {
        Self { own, width }
    }
}

/// The lane's words of the numbers of these `widths` that `work` makes of `inputs`. It gets and gives the
/// words of a lane in a group of `lanes` with `words` in each, whose blocks are as large as they are now.
pub fn in_more_lanes(
    b: &Builder,
    (lanes, words): (u32, usize),
    inputs: &[Scalar],
    widths: &[usize],
    work: impl FnOnce(&[Vec<Word>]) -> Vec<Vec<Word>>,
) -> Vec<Vec<Word>> {
    let small = b.group();
    let share = |width: usize| Share::of(width, small.capacity());
    let cell = |&width: &usize| {
        let Share { blocks, common } = share(width);
        padded(&[], blocks * small.words + common).cell(b)
    };
    let cells = Vec::from_iter(widths.iter().map(cell));
    b.in_group(lanes, words, |large| {
        assert_eq!(large.capacity(), small.capacity());
        b.repeat((large.lanes / small.lanes) as usize, |number| {
            let pass = Pass {
                small,
                large,
                number,
            };
            b.step("spread a row over more lanes");
            let spread = |input: &Scalar| pass.spread(b, &input.own, share(input.width));
            let outputs = work(&Vec::from_iter(inputs.iter().map(spread)));
            b.step("gather a row from those lanes");
            let is_mine = b.equal(b.shift_right(large.index, small.lanes.ilog2()), number);
            for ((output, cell), &width) in outputs.iter().zip(&cells).zip(widths) {
                let own = pass.gather(b, output, share(width));
                Limbs::select(b, is_mine, &own, &Vec::read(b, cell)).write(b, cell);
            }
        });
    });
    cells.iter().map(|cell| Vec::read(b, cell)).collect()
}

struct Pass {
    small: Group,
    large: Group,
    /// Which of the small groups has its turn.
    number: Word,
}

impl Pass {
    /// How many parts of the large group one part of a small group makes.
    fn pieces(&self) -> usize {
        self.small.words / self.large.words
    }

    fn spread(&self, b: &Builder, own: &[Word], share: Share) -> Vec<Word> {
        let Self { small, large, .. } = *self;
        let first = b.element(Word::ZERO, self.number, small.lanes as usize);
        let [holder, wanted] = b.divide_small(large.index, self.pieces());
        let source = b.wrapping_add(first, holder);
        let (blocks, common) = own.split_at(share.blocks * small.words);
        let mut words = Vec::new();
        for part in blocks.chunks(small.words) {
            let mut pieces =
                (part.chunks(large.words)).map(|piece| large.shuffle_all(b, piece, source));
            let lowest = pieces.next().expect("a part has a piece");
            words.extend((1u32..).zip(pieces).fold(lowest, |chosen, (index, piece)| {
                Limbs::select(b, b.equal(wanted, index.into()), &piece, &chosen)
            }));
        }
        words.extend(large.shuffle_all(b, common, first));
        words
    }

    fn gather(&self, b: &Builder, own: &[Word], share: Share) -> Vec<Word> {
        let Self { small, large, .. } = *self;
        let (blocks, common) = own.split_at(share.blocks * large.words);
        let mut words = Vec::new();
        for part in blocks.chunks(large.words) {
            for piece in 0..self.pieces() as u32 {
                let source = b.element(piece.into(), small.index, self.pieces());
                words.extend(large.shuffle_all(b, part, source));
            }
        }
        words.extend(common);
        words
    }
}
