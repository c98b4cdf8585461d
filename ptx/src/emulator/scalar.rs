//! What the rarer instructions compute, one thread at a time.

/// An integer type. A predicate has one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Type {
    pub bits: u32,
    pub is_signed: bool,
}

impl Type {
    pub const PREDICATE: Self = Self::unsigned(1);
    pub const U32: Self = Self::unsigned(32);
    pub const U64: Self = Self::unsigned(64);

    pub const fn unsigned(bits: u32) -> Self {
        Self {
            bits,
            is_signed: false,
        }
    }

    pub fn parse(name: &str) -> Option<Self> {
        let digits = name.strip_prefix(['b', 'u', 's'])?;
        matches!(digits, "8" | "16" | "32" | "64").then_some(Self {
            bits: digits.parse().ok()?,
            is_signed: name.starts_with('s'),
        })
    }

    /// The number that the low bits stand for.
    pub fn value(self, bits: u64) -> i128 {
        let top = bits << (64 - self.bits);
        match self.is_signed {
            true => (top as i64 >> (64 - self.bits)).into(),
            false => (top >> (64 - self.bits)).into(),
        }
    }

    /// The nearest number that the type holds.
    pub fn saturate(self, value: i128) -> u64 {
        let least = if self.is_signed {
            -1 << (self.bits - 1)
        } else {
            0
        };
        value.clamp(least, least + (1 << self.bits) - 1) as u64
    }
}

/// The lowest `count` bits.
pub fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// Takes zero-extended sources. Spare high bits of the result are dropped by the caller, and
/// `None` is a result that PTX leaves unspecified.
pub type Compute = fn(Type, [u64; 4]) -> Option<u64>;

pub const PRODUCT: Compute = |ty, [a, b, ..]| Some(ty.value(a).wrapping_mul(ty.value(b)) as u64);
pub const HIGH_PRODUCT: Compute =
    |ty, [a, b, ..]| Some((ty.value(a).wrapping_mul(ty.value(b)) >> ty.bits) as u64);
/// Bits `c` and up of a product of 24-bit factors.
pub const PRODUCT_24: Compute =
    |ty, [a, b, c, _]| PRODUCT(Type { bits: 24, ..ty }, [a, b, 0, 0]).map(|product| product >> c);
pub const QUOTIENT: Compute = |ty, [a, b, ..]| Some(ty.value(a).checked_div(ty.value(b))? as u64);
pub const REMAINDER: Compute = |ty, [a, b, ..]| Some(ty.value(a).checked_rem(ty.value(b))? as u64);
pub const ABSOLUTE: Compute = |ty, [a, ..]| Some(ty.value(a).unsigned_abs() as u64);
const MINIMUM: Compute = |ty, [a, b, ..]| Some(ty.value(a).min(ty.value(b)) as u64);
const MAXIMUM: Compute = |ty, [a, b, ..]| Some(ty.value(a).max(ty.value(b)) as u64);
pub const DISTANCE_PLUS: Compute =
    |ty, [a, b, c, _]| Some(c.wrapping_add(ty.value(a).abs_diff(ty.value(b)) as u64));
pub const SATURATED_SUM: Compute = |ty, [a, b, ..]| Some(ty.saturate(ty.value(a) + ty.value(b)));
pub const SATURATED_DIFFERENCE: Compute =
    |ty, [a, b, ..]| Some(ty.saturate(ty.value(a) - ty.value(b)));
/// `a`, clamped to a type of `b` bits that is signed if `c` is.
pub const SATURATED: Compute = |ty, [a, b, c, _]| {
    Some(
        Type {
            bits: b as u32,
            is_signed: c != 0,
        }
        .saturate(ty.value(a)),
    )
};

/// `rcp.approx.f32`, with which nvcc starts a 128-bit division. A GPU may be off in the last place.
pub const RECIPROCAL: Compute =
    |_, [a, ..]| Some(f32::from_bits(a as u32).recip().to_bits().into());

pub const LEADING_ZEROS: Compute = |ty, [a, ..]| Some((a.leading_zeros() - (64 - ty.bits)).into());
pub const COUNT_ONES: Compute = |_, [a, ..]| Some(a.count_ones().into());
pub const REVERSE: Compute = |ty, [a, ..]| Some(a.reverse_bits() >> (64 - ty.bits));

/// `bfind`, with `.shiftamt` if `b` is not 0.
pub const FIND_BIT: Compute = |ty, [a, b, ..]| {
    let value = ty.value(a);
    let position = (value ^ value >> 127).checked_ilog2();
    let position = position.map(|position| {
        if b == 0 {
            position
        } else {
            ty.bits - 1 - position
        }
    });
    Some(position.unwrap_or(u32::MAX).into())
};

/// `bfe`: `c` bits from position `b`.
pub const EXTRACT: Compute = |ty, [a, b, c, _]| {
    let (position, bits) = (u32::from(b as u8), u32::from(c as u8).min(64));
    let shifted = ty.value(a).unbounded_shr(position) as u64;
    Some(if bits == 0 {
        0
    } else {
        Type { bits, ..ty }.value(shifted) as u64
    })
};

/// `bfi`: `b` with `d` bits of `a` at position `c`.
pub const INSERT: Compute = |_, [a, b, c, d]| {
    let position = u32::from(c as u8);
    let field = low_bits((d as u8).into()).unbounded_shl(position);
    Some(b & !field | a.unbounded_shl(position) & field)
};

/// `lop3`, with the truth table in `d`.
pub const LOOK_UP: Compute = |_, [a, b, c, d]| {
    let literal = |value: u64, is_true: u64| if is_true != 0 { value } else { !value };
    let term = |row: u64| literal(a, row & 4) & literal(b, row & 2) & literal(c, row & 1);
    Some(
        (0..8)
            .filter(|row| d >> row & 1 != 0)
            .fold(0, |sum, row| sum | term(row)),
    )
};

/// `c` plus the products of the parts of `a` with the bytes of `b` from bit `d`. Each part has the
/// instruction's type, and the bytes are signed if `SIGNED` is.
pub fn dot_product<const SIGNED: bool>(part: Type, [a, b, c, d]: [u64; 4]) -> Option<u64> {
    let byte = Type {
        bits: 8,
        is_signed: SIGNED,
    };
    let term =
        |index: u32| part.value(a >> (index * part.bits)) * byte.value(b >> d >> (index * 8));
    Some(c.wrapping_add((0..32 / part.bits).map(term).sum::<i128>() as u64))
}

/// The new value of an atomic's location, whose old value is `a`.
pub const ATOMICS: [(&str, Compute); 10] = [
    ("add", |_, [a, b, ..]| Some(a.wrapping_add(b))),
    ("and", |_, [a, b, ..]| Some(a & b)),
    ("or", |_, [a, b, ..]| Some(a | b)),
    ("xor", |_, [a, b, ..]| Some(a ^ b)),
    ("min", MINIMUM),
    ("max", MAXIMUM),
    ("inc", |_, [a, b, ..]| Some(if a >= b { 0 } else { a + 1 })),
    ("dec", |_, [a, b, ..]| {
        Some(if a == 0 || a > b { b } else { a - 1 })
    }),
    ("exch", |_, [_, b, ..]| Some(b)),
    ("cas", |_, [a, b, c, _]| Some(if a == b { c } else { a })),
];
