//! Operations on 32-bit words. Each is one machine instruction.

/// A word that is assigned once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Value(pub u32);

/// What an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Word {
    Value(Value),
    Constant(u32),
}

impl Word {
    pub const ZERO: Self = Self::Constant(0);
    pub const ONE: Self = Self::Constant(1);
    pub const ONES: Self = Self::Constant(u32::MAX);

    pub fn value(self) -> Option<Value> {
        match self {
            Self::Value(value) => Some(value),
            Self::Constant(_) => None,
        }
    }

    pub fn constant(self) -> Option<u32> {
        match self {
            Self::Value(_) => None,
            Self::Constant(constant) => Some(constant),
        }
    }
}

impl From<u32> for Word {
    fn from(constant: u32) -> Self {
        Self::Constant(constant)
    }
}

/// Those of `words` that are not constants.
pub fn values(words: &[Word]) -> impl Iterator<Item = Value> {
    words.iter().filter_map(|word| word.value())
}

/// Whether a flag comes from a sum or from a difference. The two are never mixed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    /// Counts as +1 in the next limb.
    Carry,
    /// Counts as -1 in the next limb.
    Borrow,
}

impl Family {
    /// The instruction that sets this flag if `word` is not 0.
    pub fn setter(self, word: Word) -> (Op, [Word; 2]) {
        match self {
            Self::Carry => (Op::Add, [word, Word::ONES]),
            Self::Borrow => (Op::Subtract, [Word::ZERO, word]),
        }
    }
}

/// The bit that left an instruction, which is named by the highest word that it made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Flag {
    /// [`Instruction::top`] of the instruction that sets it.
    pub source: Value,
    pub family: Family,
}

/// What an instruction does to its arguments `x`, `y`, `z` and `w`. Results wrap to 32 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// `x + y + carry`
    Add,
    /// As `Add` if the top bit of `z` is set, else `x`. A chain of these is unbroken, has one `z`, and
    /// neither takes nor leaves a flag.
    AddIf,
    /// `x - y - borrow`
    Subtract,
    /// The low word of `x * y`, plus `z + carry`.
    MultiplyLow,
    /// The high word of `x * y`, plus `z + carry`.
    MultiplyHigh,
    /// As `MultiplyHigh`, for two's complement factors.
    MultiplyHighSigned,
    /// `x * y + w:z + carry`, in two words.
    MultiplyWide,
    /// As `MultiplyWide`, for two's complement factors.
    MultiplyWideSigned,
    /// The smaller of `x` and `y`, unsigned.
    Min,
    /// `x`
    Move,
    /// `!x`
    Not,
    /// `x & y`
    And,
    /// `x | y`
    Or,
    /// `x ^ y`
    Xor,
    /// `x << y`, and 0 from 32 up.
    ShiftLeft,
    /// `x >> y`, and 0 from 32 up.
    ShiftRight,
    /// `x as i32 >> min(y, 31)`
    ShiftRightSigned,
    /// The high word of `y:x << (z % 32)`.
    FunnelLeft,
    /// The low word of `y:x >> (z % 32)`.
    FunnelRight,
    /// All ones if `x == y`, else 0.
    Equal,
    /// All ones if `x < y`, unsigned, else 0.
    Less,
    /// `y` if the top bit of `x` is set, else `z`.
    Select,
    /// `x.leading_zeros()`
    LeadingZeros,
    /// `x.count_ones()`
    CountOnes,
    /// `x.reverse_bits()`
    ReverseBits,
    /// This thread's place in its warp. Like those below, it has no code for the host.
    Lane,
    /// The `x` of lane `y % z` in this lane's group of `z` lanes, a constant power of two. The lanes
    /// in the mask `w` run it together.
    Shuffle,
    /// Bit `i` says whether `x` is not 0 in lane `i` of the warp, for the lanes in the mask `y`.
    Ballot,
    /// The sum of every lane's `x`. It needs sm_80.
    WarpSum,
    /// Byte `i` is the byte of `y:x` that nibble `i` of `z` names, from 0 to 7. With 8 added, it is that
    /// byte's top bit in every place.
    Permute,
    /// `z` plus the products of each byte of `x` with the same of `y`. It needs sm_61.
    DotOfBytes,
}

impl Op {
    /// How many arguments it reads.
    pub fn arity(self) -> usize {
        use Op::*;
        match self {
            Lane => 0,
            Move | Not | LeadingZeros | CountOnes | ReverseBits | WarpSum => 1,
            Add | Subtract | And | Or | Xor | Equal | Less | Min => 2,
            ShiftLeft | ShiftRight | ShiftRightSigned | Ballot => 2,
            MultiplyLow | MultiplyHigh | MultiplyHighSigned => 3,
            AddIf | FunnelLeft | FunnelRight | Select | Permute | DotOfBytes => 3,
            MultiplyWide | MultiplyWideSigned | Shuffle => 4,
        }
    }

    /// Whether other lanes take part in it.
    pub fn is_collective(self) -> bool {
        matches!(self, Self::Shuffle | Self::Ballot | Self::WarpSum)
    }

    /// The kind of flag that it can read and set.
    pub fn family(self) -> Option<Family> {
        use Op::*;
        match self {
            Add | AddIf | MultiplyLow | MultiplyHigh | MultiplyHighSigned => Some(Family::Carry),
            MultiplyWide | MultiplyWideSigned => Some(Family::Carry),
            Subtract => Some(Family::Borrow),
            _ => None,
        }
    }

    /// The result with no flag coming in, unless it depends on other lanes or has two words.
    pub fn evaluate(self, [x, y, z]: [u32; 3]) -> Option<u32> {
        let product = u64::from(x) * u64::from(y);
        let signed = i64::from(x as i32) * i64::from(y as i32);
        let pair = u64::from(y) << 32 | u64::from(x);
        Some(match self {
            Self::Add => x.wrapping_add(y),
            Self::AddIf => x.wrapping_add(y * (z >> 31)),
            Self::Subtract => x.wrapping_sub(y),
            Self::MultiplyLow => (product as u32).wrapping_add(z),
            Self::MultiplyHigh => ((product >> 32) as u32).wrapping_add(z),
            Self::MultiplyHighSigned => ((signed >> 32) as u32).wrapping_add(z),
            Self::MultiplyWide | Self::MultiplyWideSigned => return None,
            Self::Min => x.min(y),
            Self::Move => x,
            Self::Not => !x,
            Self::And => x & y,
            Self::Or => x | y,
            Self::Xor => x ^ y,
            Self::ShiftLeft => x.unbounded_shl(y),
            Self::ShiftRight => x.unbounded_shr(y),
            Self::ShiftRightSigned => (x as i32).unbounded_shr(y) as u32,
            Self::FunnelLeft => (pair << (z % 32) >> 32) as u32,
            Self::FunnelRight => (pair >> (z % 32)) as u32,
            Self::Equal => u32::from(x == y).wrapping_neg(),
            Self::Less => u32::from(x < y).wrapping_neg(),
            Self::Select if x >> 31 == 1 => y,
            Self::Select => z,
            Self::LeadingZeros => x.leading_zeros(),
            Self::CountOnes => x.count_ones(),
            Self::ReverseBits => x.reverse_bits(),
            Self::Permute => {
                let byte = |nibble: u32| {
                    let chosen = pair.to_le_bytes()[(nibble & 7) as usize];
                    match nibble & 8 {
                        0 => chosen,
                        _ => (chosen >> 7).wrapping_neg(),
                    }
                };
                u32::from_le_bytes([z, z >> 4, z >> 8, z >> 12].map(byte))
            }
            Self::DotOfBytes => {
                let pairs = x.to_le_bytes().into_iter().zip(y.to_le_bytes());
                z.wrapping_add(pairs.map(|(x, y)| u32::from(x) * u32::from(y)).sum())
            }
            Self::Lane | Self::Shuffle | Self::Ballot | Self::WarpSum => return None,
        })
    }
}

/// `destination = op(arguments)`
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub op: Op,
    /// Where the result goes. It may be unused if the flag is used.
    pub destination: Value,
    /// Where the high word of a wide product goes. One of its two words may be unused.
    pub high: Option<Value>,
    /// Zero past the operation's arity.
    pub arguments: [Word; 4],
    pub flag_in: Option<Flag>,
    pub sets_flag: bool,
    /// Which of [`super::Program::steps`] it belongs to, counted from 1, or else 0.
    pub step: u32,
}

impl Instruction {
    /// An instruction that leaves the flag alone.
    pub fn new(op: Op, destination: Value, arguments: &[Word], step: u32) -> Self {
        let padded = |index| arguments.get(index).copied().unwrap_or(Word::ZERO);
        Self {
            op,
            destination,
            high: None,
            arguments: [0, 1, 2, 3].map(padded),
            flag_in: None,
            sets_flag: false,
            step,
        }
    }

    pub fn reads(&self) -> &[Word] {
        &self.arguments[..self.op.arity()]
    }

    /// The values that it reads.
    pub fn read_values(&self) -> impl Iterator<Item = Value> {
        values(self.reads())
    }

    /// The values that it defines, lowest first.
    pub fn defines(&self) -> impl Iterator<Item = Value> + use<> {
        [self.destination].into_iter().chain(self.high)
    }

    /// The highest of those values, which names its flag.
    pub fn top(&self) -> Value {
        self.high.unwrap_or(self.destination)
    }

    /// Whether it has no addend and leaves the flag alone.
    pub fn is_bare(&self) -> bool {
        self.flag_in.is_none() && !self.sets_flag && self.arguments[2..] == [Word::ZERO; 2]
    }

    /// Whether it is a wide product with a flag between its halves, which replaces any other.
    pub fn links_halves(&self) -> bool {
        self.high.is_some() && !self.is_bare()
    }

    /// A wide product as two instructions. Unless it is bare, a flag links them.
    pub fn halves(&self) -> Option<[Self; 2]> {
        let [x, y, z, w] = self.arguments;
        let op = match self.op {
            Op::MultiplyWideSigned => Op::MultiplyHighSigned,
            _ => Op::MultiplyHigh,
        };
        let mut low = Self::new(Op::MultiplyLow, self.destination, &[x, y, z], self.step);
        let mut high = Self::new(op, self.high?, &[x, y, w], self.step);
        (low.flag_in, low.sets_flag) = (self.flag_in, !self.is_bare());
        (high.flag_in, high.sets_flag) = (low.flag_out(), self.sets_flag);
        Some([low, high])
    }

    pub fn flag_out(&self) -> Option<Flag> {
        let source = self.top();
        let family = self.op.family()?;
        self.sets_flag.then_some(Flag { source, family })
    }

    /// Whether it only turns the flag into a word: 0 or 1 for a carry, 0 or all ones for a borrow.
    pub fn is_capture(&self) -> bool {
        self.flag_in.is_some() && !self.sets_flag && self.arguments == [Word::ZERO; 4]
    }
}
