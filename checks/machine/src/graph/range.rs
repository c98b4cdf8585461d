//! The least and the greatest value of a node, from those of its operands.

use carry_chain_sass::exact::Operation;

/// Bounds that always hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub least: i128,
    pub most: i128,
}

impl Range {
    pub const BIT: Self = Self::bits(1);
    pub const WORD: Self = Self::bits(32);

    pub const fn new(least: i128, most: i128) -> Self {
        Self { least, most }
    }

    pub const fn bits(bits: u8) -> Self {
        Self::new(0, (1 << bits) - 1)
    }

    fn spanning(values: [i128; 4]) -> Self {
        let [least, _, _, most] = {
            let mut sorted = values;
            sorted.sort();
            sorted
        };
        Self { least, most }
    }

    /// Its value, if it has only one.
    pub fn single(self) -> Option<i128> {
        (self.least == self.most).then_some(self.least)
    }

    pub fn contains(self, value: i128) -> bool {
        (self.least..=self.most).contains(&value)
    }

    pub fn is_within(self, other: Self) -> bool {
        other.contains(self.least) && other.contains(self.most)
    }

    pub fn intersect(self, other: Self) -> Self {
        Self::new(self.least.max(other.least), self.most.min(other.most))
    }

    /// How many bits a value has, not counting a sign.
    pub fn width(self) -> u32 {
        let magnitude = self.most.max(!self.least).max(0);
        i128::BITS - magnitude.leading_zeros()
    }

    /// The outcomes of `operation`. For a table, `most` must have every bit that an input can have.
    pub fn of(operation: Operation<Self>) -> Self {
        use Operation::*;
        let corners = |make: fn(i128, i128) -> Operation<i128>, a: Self, b: Self| {
            let pairs = [
                (a.least, b.least),
                (a.least, b.most),
                (a.most, b.least),
                (a.most, b.most),
            ];
            Self::spanning(pairs.map(|(a, b)| make(a, b).value()))
        };
        let truth = |can_fail: bool, can_hold: bool| Self::new((!can_fail).into(), can_hold.into());
        match operation {
            Add(a, b) => corners(Add, a, b),
            Subtract(a, b) => corners(Subtract, a, b),
            Multiply(a, b) => corners(Multiply, a, b),
            ShiftRight(a, count) => corners(ShiftRight, a, count),
            ShiftLeft(a, count) if a.least >= 0 && i128::from(a.width()) + count.most <= 64 => {
                corners(ShiftLeft, a, count)
            }
            ShiftLeft(..) => Self::bits(64),
            Low(a, bits) if a.least >> bits == a.most >> bits => {
                Self::new(Low(a.least, bits).value(), Low(a.most, bits).value())
            }
            Low(_, bits) => Self::bits(bits),
            Table(table, inputs) => {
                // A bit can be set by any row of the table whose ones the inputs can have there.
                let row = |row: u8| {
                    let ones = inputs
                        .iter()
                        .zip([4, 2, 1])
                        .filter(|(_, bit)| row & bit != 0);
                    ones.fold(Self::WORD.most, |all, (input, _)| all & input.most)
                };
                let rows = (0..8).filter(|row| table >> row & 1 == 1);
                Self::new(0, rows.map(row).fold(0, |any, row| any | row))
            }
            Select(_, a, b) => Self::spanning([a.least, a.most, b.least, b.most]),
            Less(a, b) => truth(a.most >= b.least, a.least < b.most),
            Equal(a, b) => truth(true, a.least <= b.most && b.least <= a.most),
            CountOnes(a) => Self::new(0, a.width().into()),
            BitLength(a) => Self::new(BitLength(a.least).value(), BitLength(a.most).value()),
            Reverse(_) => Self::WORD,
        }
    }
}
