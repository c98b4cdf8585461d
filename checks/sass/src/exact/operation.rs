//! The few operations that every formula comes down to.

/// Truth tables of three inputs, as `LOP3` numbers them.
pub mod tables {
    /// The table of each input alone. Any other is these, combined by Rust's own operators.
    pub const INPUTS: [u8; 3] = [0xf0, 0xcc, 0xaa];
    /// Of the first two inputs.
    pub const AND: u8 = INPUTS[0] & INPUTS[1];
    /// Of the first two inputs.
    pub const OR: u8 = INPUTS[0] | INPUTS[1];
    /// Of the first two inputs.
    pub const XOR: u8 = INPUTS[0] ^ INPUTS[1];

    /// Applies `table` at each bit. Given other tables, this composes them.
    pub fn apply(table: u8, inputs: [u32; 3]) -> u32 {
        let row = |row: u8| {
            let literal = |(input, bit): (u32, u8)| if row & bit == 0 { !input } else { input };
            let literals = inputs.into_iter().zip([4, 2, 1]).map(literal);
            literals.fold(u32::MAX, |all, literal| all & literal)
        };
        let rows = (0..8).filter(|row| table >> row & 1 == 1);
        rows.map(row).fold(0, |any, row| any | row)
    }

    /// `table`, with its inputs replaced by the functions that have these tables.
    pub fn compose(table: u8, inputs: [u8; 3]) -> u8 {
        apply(table, inputs.map(u32::from)) as u8
    }
}

/// An operation on integers of either sign. Nothing wraps unless it says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation<V> {
    /// The sum.
    Add(V, V),
    /// The first less the second.
    Subtract(V, V),
    /// The product.
    Multiply(V, V),
    /// Times a power of two, modulo 2^64. The count is from 0 to 64.
    ShiftLeft(V, V),
    /// Over a power of two, rounded down. The count is from 0 to 64.
    ShiftRight(V, V),
    /// Modulo 2 to this power.
    Low(V, u8),
    /// A truth table, at each bit of three words.
    Table(u8, [V; 3]),
    /// The second if the first is 1, and the third if it is 0.
    Select(V, V, V),
    /// 1 if the first is the lesser, or else 0.
    Less(V, V),
    /// 1 if they are equal, or else 0.
    Equal(V, V),
    /// Of a word.
    CountOnes(V),
    /// Of a word: 0 for 0, and 32 if its top bit is set.
    BitLength(V),
    /// A word with its bits in the opposite order.
    Reverse(V),
}

impl<V> Operation<V> {
    /// The same operation on other operands, which `change` is given in order.
    #[inline]
    pub fn map<W>(self, mut change: impl FnMut(V) -> W) -> Operation<W> {
        match self {
            Self::Add(a, b) => Operation::Add(change(a), change(b)),
            Self::Subtract(a, b) => Operation::Subtract(change(a), change(b)),
            Self::Multiply(a, b) => Operation::Multiply(change(a), change(b)),
            Self::ShiftLeft(a, count) => Operation::ShiftLeft(change(a), change(count)),
            Self::ShiftRight(a, count) => Operation::ShiftRight(change(a), change(count)),
            Self::Low(a, bits) => Operation::Low(change(a), bits),
            Self::Table(table, inputs) => Operation::Table(table, inputs.map(change)),
            Self::Select(test, a, b) => Operation::Select(change(test), change(a), change(b)),
            Self::Less(a, b) => Operation::Less(change(a), change(b)),
            Self::Equal(a, b) => Operation::Equal(change(a), change(b)),
            Self::CountOnes(a) => Operation::CountOnes(change(a)),
            Self::BitLength(a) => Operation::BitLength(change(a)),
            Self::Reverse(a) => Operation::Reverse(change(a)),
        }
    }

    /// Its operands, in order.
    pub fn operands(self) -> impl Iterator<Item = V> {
        let mut operands = [None, None, None];
        let mut free = operands.iter_mut();
        self.map(|operand| free.next().map(|slot| *slot = Some(operand)));
        operands.into_iter().flatten()
    }
}

impl Operation<i128> {
    /// The outcome. That of an instruction's own operation is far from the limits of an `i128`.
    #[inline]
    pub fn value(self) -> i128 {
        match self {
            Self::Add(a, b) => a.wrapping_add(b),
            Self::Subtract(a, b) => a.wrapping_sub(b),
            Self::Multiply(a, b) => a.wrapping_mul(b),
            Self::ShiftLeft(a, count) => (a as u64).unbounded_shl(count as u32).into(),
            Self::ShiftRight(a, count) => a.unbounded_shr(count as u32),
            Self::Low(a, bits) => a & ((1 << bits) - 1),
            Self::Table(table, inputs) => tables::apply(table, inputs.map(|a| a as u32)).into(),
            Self::Select(0, _, b) => b,
            Self::Select(_, a, _) => a,
            Self::Less(a, b) => (a < b).into(),
            Self::Equal(a, b) => (a == b).into(),
            Self::CountOnes(a) => (a as u32).count_ones().into(),
            Self::BitLength(a) => (32 - (a as u32).leading_zeros()).into(),
            Self::Reverse(a) => (a as u32).reverse_bits().into(),
        }
    }
}
