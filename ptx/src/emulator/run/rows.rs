//! A warp's rows, and the loop that computes on them. This is where the time goes: each
//! operation is a loop over 32 lanes, free of branches so that it becomes a few vector instructions.

use crate::emulator::code::{FLAG, Kind, Op, Row, SINK, Value};

/// Runs `work` with the widest vectors that the processor has. Only what is inlined gains.
#[inline(always)]
pub fn vectorized<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(target_arch = "x86_64")]
    if std::arch::is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
            work()
        }
        // SAFETY: the processor has AVX2, which is all that the function needs.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// A word for each lane.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Lanes(pub [u32; 32]);

impl Lanes {
    #[inline(always)]
    pub fn from_fn(mut word: impl FnMut(usize) -> u32) -> Self {
        let mut lanes = [0; 32];
        for (lane, slot) in lanes.iter_mut().enumerate() {
            *slot = word(lane);
        }
        Self(lanes)
    }

    #[inline(always)]
    pub fn pair(mut words: impl FnMut(usize) -> (u32, u32)) -> [Self; 2] {
        let (mut first, mut second) = ([0; 32], [0; 32]);
        for lane in 0..32 {
            (first[lane], second[lane]) = words(lane);
        }
        [Self(first), Self(second)]
    }

    /// A bit for each lane of a predicate that holds.
    #[inline(always)]
    pub fn mask(&self) -> u32 {
        let mut mask = 0;
        for (word, bit) in self.0.iter().zip(&BITS) {
            mask |= word & bit;
        }
        mask
    }
}

pub const BITS: [u32; 32] = {
    let (mut bits, mut lane) = ([0; 32], 0);
    while lane < 32 {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// The lanes in a mask, lowest first.
#[inline(always)]
pub fn each(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % 32);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// All ones if `condition` holds.
#[inline(always)]
pub fn truth(condition: bool) -> u32 {
    u32::from(condition).wrapping_neg()
}

#[inline(always)]
fn add(a: u32, b: u32, carry: u32) -> (u32, u32) {
    let sum = a.wrapping_add(b).wrapping_add(carry);
    (sum, (a & b | (a | b) & !sum) >> 31)
}

#[inline(always)]
fn halves(value: u64) -> (u32, u32) {
    (value as u32, (value >> 32) as u32)
}

#[inline(always)]
fn product(a: u32, b: u32) -> (u32, u32) {
    halves(u64::from(a).wrapping_mul(b.into()))
}

/// A nibble's low three bits choose a byte, and its top bit asks for that byte's sign instead.
#[inline(always)]
fn permute(low: u32, high: u32, selector: u32) -> u32 {
    let mut word = 0;
    for place in 0..4 {
        let nibble = selector >> (4 * place);
        let byte = (if nibble & 4 == 0 { low } else { high }) >> ((nibble & 3) << 3);
        let byte = if nibble & 8 == 0 {
            byte
        } else {
            truth(byte & 0x80 != 0)
        };
        word |= (byte & 0xff) << (8 * place);
    }
    word
}

#[inline(always)]
pub fn join(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

pub struct Rows {
    pub values: Vec<Lanes>,
    /// For each row, the lanes in which it has been given a value.
    pub set: Vec<u32>,
    /// The lanes that run.
    pub active: u32,
    /// Whether no other lane will run again, so that a write need not spare any.
    pub is_whole: bool,
}

impl Rows {
    #[inline(always)]
    pub fn get(&self, row: Row) -> &Lanes {
        &self.values[row as usize]
    }

    /// Reads four 64-bit values in any one lane.
    #[inline(always)]
    pub fn wide(&self, values: [Value; 4]) -> impl Fn(usize) -> [u64; 4] {
        let [a, b, c, d] = values.map(|value| value.map(|row| &self.get(row).0));
        move |lane| {
            let read = |[low, high]: [&[u32; 32]; 2]| join(low[lane], high[lane]);
            [read(a), read(b), read(c), read(d)]
        }
    }

    /// The active lanes in which `row` has no value.
    #[inline(always)]
    pub fn unset(&self, row: Row) -> u32 {
        self.active & !self.set[row as usize]
    }

    #[inline(always)]
    pub fn write(&mut self, row: Row, new: &Lanes) {
        let (active, old) = (self.active, &mut self.values[row as usize]);
        if self.is_whole {
            *old = *new;
        } else {
            *old = Lanes::from_fn(|lane| {
                let keep = truth(active & BITS[lane] == 0);
                old.0[lane] & keep | new.0[lane] & !keep
            });
        }
        self.set[row as usize] |= active;
    }

    #[inline(always)]
    fn write_pair(&mut self, [d, e]: [Row; 2], [first, second]: &[Lanes; 2]) {
        self.write(d, first);
        if e != SINK {
            self.write(e, second);
        }
    }

    /// Runs operations until one is not plain arithmetic or has an unset source. Returns how many.
    pub fn compute(&mut self, ops: &[Op]) -> usize {
        vectorized(
            #[inline(always)]
            || self.compute_anywhere(ops),
        )
    }

    #[inline(always)]
    fn compute_anywhere(&mut self, ops: &[Op]) -> usize {
        let mut index = 0;
        while let Some(op) = ops.get(index) {
            let ([a, b, c, f], results @ [d, _]) = (op.sources, op.results);
            if self.unset(a) | self.unset(b) | self.unset(c) | self.unset(f) != 0 {
                return index;
            }
            let (a, b, c, f) = (
                &self.get(a).0,
                &self.get(b).0,
                &self.get(c).0,
                &self.get(f).0,
            );
            // Macros, since a closure would not be compiled for AVX2 unless it were inlined.
            macro_rules! one {
                (|$i:ident| $word:expr) => {{
                    let result = Lanes::from_fn(
                        #[inline(always)]
                        |$i| $word,
                    );
                    self.write(d, &result);
                }};
            }
            macro_rules! two {
                (|$i:ident| $words:expr) => {{
                    let pair = Lanes::pair(
                        #[inline(always)]
                        |$i| $words,
                    );
                    self.write_pair(results, &pair);
                }};
            }
            match op.kind {
                Kind::Move => one!(|i| a[i]),
                Kind::Select => one!(|i| a[i] & c[i] | b[i] & !c[i]),
                Kind::Add => two!(|i| add(a[i], b[i], c[i])),
                Kind::Subtract => two!(|i| add(a[i], !b[i], c[i])),
                Kind::MadPair
                    if let Some(high) = ops.get(index + 1)
                        && self.unset(high.sources[2]) == 0 =>
                {
                    let keeps_flag = truth(high.results[1] == SINK);
                    let (upper, mut flag) = (&self.get(high.sources[2]).0, Lanes([0; 32]));
                    let sum = Lanes::pair(
                        #[inline(always)]
                        |i| {
                            let (low, high) = product(a[i], b[i]);
                            let (low, carry) = add(low, c[i], f[i]);
                            let (high, top) = add(high, upper[i], carry);
                            flag.0[i] = carry & keeps_flag | top & !keeps_flag;
                            (low, high)
                        },
                    );
                    self.write_pair([d, high.results[0]], &sum);
                    self.write(FLAG, &flag);
                    index += 1;
                }
                Kind::MadLow | Kind::MadPair => two!(|i| add(a[i].wrapping_mul(b[i]), c[i], f[i])),
                Kind::MadHigh => two!(|i| add(product(a[i], b[i]).1, c[i], f[i])),
                Kind::Multiply => two!(|i| product(a[i], b[i])),
                Kind::MultiplySigned => two!(|i| halves(
                    i64::from(a[i] as i32).wrapping_mul((b[i] as i32).into()) as u64
                )),
                Kind::And => one!(|i| a[i] & b[i]),
                Kind::Or => one!(|i| a[i] | b[i]),
                Kind::Xor => one!(|i| a[i] ^ b[i]),
                Kind::ShiftLeft => two!(|i| halves(join(a[i], b[i]).unbounded_shl(c[i]))),
                Kind::ShiftRight => two!(|i| halves(join(a[i], b[i]).unbounded_shr(c[i]))),
                Kind::ShiftSigned => {
                    two!(|i| halves((join(a[i], b[i]) as i64).wrapping_shr(c[i].min(63)) as u64))
                }
                Kind::Permute => one!(|i| permute(a[i], b[i], c[i])),
                Kind::Equal => one!(|i| truth(a[i] == b[i]) ^ c[i]),
                Kind::Less => one!(|i| truth(a[i] ^ f[i] < b[i] ^ f[i]) ^ c[i]),
                _ => return index,
            }
            index += 1;
        }
        index
    }
}
