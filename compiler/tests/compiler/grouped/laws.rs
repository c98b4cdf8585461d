//! The types that are tested, and what their members must compute.
//!
//! A law sees the limbs `a`, `b` and `m`, the word `k`, the type `T`, and its values `x` and `y`, which
//! are made of `a` and `b`. Where there is a run-time modulus, it is `n`, and is made of `m`.

/// An expression of the type in C++, the same in Rust, and the formula that means it.
pub struct Law(pub &'static str, pub &'static str, pub &'static str);

/// One that reads the same in all three.
const fn same(text: &'static str) -> Law {
    Law(text, text, text)
}

pub struct Case {
    pub declaration: &'static str,
    pub laws: &'static [&'static [Law]],
}

const ANY: &[Law] = &[
    same("x * y - x + 7"),
    same("5 - x * 9"),
    Law(
        "-x.square().doubled()",
        "-x.square().double()",
        "-2 * x * x",
    ),
    Law(
        "x == y || x.is_zero() ? x : x + y",
        "if x == y || x.is_zero() { x } else { x + y }",
        "if x == y || x == 0 { x } else { x + y }",
    ),
    // A warp that is together parts here, to different formulas and to copies of one.
    Law(
        "k & 1 ? (k & 2 ? x * y : x - y) : k & 2 ? y * y * x : x * x",
        "if k & 1 != 0 { if k & 2 != 0 { x * y } else { x - y } } else if k & 2 != 0 { y * y * x } else { x * x }",
        "if k.bit(0) { if k.bit(1) { x * y } else { x - y } } else if k.bit(1) { y * y * x } else { x * x }",
    ),
    Law("x.pow_vartime(k)", "x.pow_vartime(k)", "x.pow(k)"),
    Law("x.pow(b, LIMBS)", "x.pow(b)", "x.pow(b)"),
];

const RESIDUE: &[Law] = &[
    Law("x / y", "x / y", "x * y.inv()"),
    Law(
        "x - x + x.low_word()",
        "x - x + x.low_word()",
        "residue(integer(x) & 0xffffffff)",
    ),
];

const RUN_TIME: &[Law] = &[
    Law(
        "n.residue(-0x123456789abll) + n.one()",
        "n.one() - n.new(0x123456789ab)",
        "1 - residue(0x123456789ab)",
    ),
    Law(
        "(n.from_limbs(z, a) ? z : z + y)",
        "n.from_limbs(a).unwrap_or(y)",
        "if integer(x) == a { x } else { y }",
    ),
    Law(
        "(x.to_limbs(own), n.residue(own))",
        "n.residue(x.to_limbs())",
        "x",
    ),
    Law(
        "(x.to_be_bytes(bytes), n.from_be_bytes(z, bytes), z)",
        "n.from_be_bytes(x.to_be_bytes()).unwrap()",
        "x",
    ),
];

const FUNCTIONS: &[Law] = &[
    same("x.half()"),
    Law("x.step(y, k)", "x.step(y, k)", "x * x + y * residue(k)"),
    Law(
        "T::wide(in, n)",
        "T::wide(both, &n)",
        "residue(a + (b << BITS))",
    ),
    Law(
        "(T::plain(own, x), n.residue(own))",
        "n.residue(T::plain(x))",
        "x",
    ),
    Law(
        "(T::swap(pair, {x, y}), pair[0] - pair[1])",
        "{ let [p, q] = T::swap([x, y]); p - q }",
        "y - x * y",
    ),
];

const FIELD: &[Law] = &[
    Law("x.square().sqrt()", "x.square().sqrt()", "(x * x).sqrt()"),
    Law(
        "T::RC(k % 2) + T(-3)",
        "T::RC(k as usize % 2) + T::from(-3)",
        "residue(k % 2 * 2 + 2)",
    ),
];

const INTEGER: &[Law] = &[
    same("x / y + (x % y ^ y)"),
    same("x << k | y >> k"),
    Law(
        "x < y ? x.gcd(y) : ~x",
        "if x < y { x.gcd(y) } else { !x }",
        "if x < y { x.abs().gcd(y.abs()) } else { !x }",
    ),
    Law(
        "T(x.bit_len()) - T(-5)",
        "T::from(x.bit_len()) - T::from(-5)",
        "x.abs().bit_len() + 5",
    ),
    Law("x.sqrt()", "x.sqrt()", "x.max(0).isqrt()"),
];

const UNSIGNED: &[Law] = &[
    Law(
        "(T::mul_wide(w, z, x, y), z - w)",
        "{ let (low, high) = x.mul_wide(y); high - low }",
        "(x * y >> BITS) - x * y",
    ),
    Law(
        "(T::div_rem_wide(w, z, x, y, T::load(m)), w ^ z)",
        "{ let (q, r) = T::div_rem_wide(x, y, T::from_limbs(m)); q ^ r }",
        "(x + (y << BITS)) / m ^ (x + (y << BITS)) % m",
    ),
    Law(
        "(T::sqrt_rem_wide(w, z, pair[0], x, y), w + z + 3 * pair[0])",
        "{ let (r, low, high) = T::sqrt_rem_wide(x, y); r + low + 3 * high }",
        "{ let s = x + (y << BITS); let r = s.isqrt(); r + (s - r * r) + 3 * (s - r * r >> BITS) }",
    ),
    Law(
        "(x.div_rem_word(w, z, k), w * 2 + z)",
        "{ let (q, r) = x.div_rem_word(k); q * 2 + r }",
        "x / k * 2 + x % k",
    ),
    Law(
        "x.rotate_left(k) + y.rotate_right(k)",
        "x.rotate_left(k) + y.rotate_right(k)",
        "(x * ((1 << BITS) + 1) << k % BITS >> BITS) + (y * ((1 << BITS) + 1) >> k % BITS)",
    ),
    Law(
        "x.insert_bits(y, k, 70) + x.extract_bits(33, k)",
        "x.insert_bits(y, k, 70) + x.extract_bits(33, k)",
        "(x & !((1 << 70) - 1 << k) | y % (1 << 70) << k) + (x >> 33 & (1 << k) - 1)",
    ),
    Law("x.pow(y)", "x.pow(y)", "x.pow(y)"),
];

pub const CASES: [Case; 6] = [
    Case {
        declaration: "struct Small mod n over 3 limbs",
        laws: &[ANY, RESIDUE, RUN_TIME],
    },
    // Its last lane holds nothing, and its modulus has the name of a parameter.
    Case {
        declaration: "struct Odd mod a over 12 limbs, montgomery, lanes 4 {
            fn step(self, c, k: u32) = self * self + c * residue(k);
            fn wide(a: 24) = residue(a);
            fn plain(a) = integer(a);
            fn swap(p: [_; 2]) = [p[1], p[0] * p[1]];
        }",
        laws: &[ANY, RESIDUE, RUN_TIME, FUNCTIONS],
    },
    Case {
        declaration: "struct Any mod n over 5 u64 limbs, lanes 8",
        laws: &[ANY, RESIDUE, RUN_TIME],
    },
    Case {
        declaration: "struct Fq mod secp256k1::Base over 8 limbs, montgomery, lanes 2 { const RC = [5, 7]; }",
        laws: &[ANY, RESIDUE, FIELD],
    },
    Case {
        declaration: "struct U512 over 8 u64 limbs, lanes 8",
        laws: &[ANY, INTEGER, UNSIGNED],
    },
    Case {
        declaration: "struct I288 over 9 limbs, signed, lanes 32",
        laws: &[INTEGER],
    },
];

/// Those of the above that are quick on the emulator at thousands of bits.
pub const PRODUCTS: &[Law] = &[
    same("x * y - x + 7"),
    Law("x.square() * y", "x.square() * y", "x * x * y"),
    Law(
        "x.pow_vartime(k % 50)",
        "x.pow_vartime(k % 50)",
        "x.pow(k % 50)",
    ),
];

/// Types that convolve: in each sort of ring, and with blocks that are full and that are not.
pub const CONVOLVED: [Case; 7] = [
    Case {
        declaration: "struct Full mod n over 64 limbs, montgomery, lanes 32",
        laws: &[PRODUCTS],
    },
    Case {
        declaration: "struct ThreeTiles mod n over 48 u64 limbs, montgomery, lanes 32",
        laws: &[PRODUCTS],
    },
    Case {
        declaration: "struct OtherRadix mod n over 37 limbs, montgomery, lanes 32",
        laws: &[PRODUCTS],
    },
    Case {
        declaration: "struct AnyParity mod n over 32 limbs, lanes 32",
        laws: &[PRODUCTS],
    },
    Case {
        declaration: "struct Constant mod 3.pow(646) over 32 limbs, montgomery, lanes 32",
        laws: &[PRODUCTS],
    },
    Case {
        declaration: "struct FlagFree mod n over 32 limbs, montgomery, flag_free, lanes 32 {
            fn step(self, c, k: u32) = self * self + c * residue(k);
            fn wide(a: 64) = residue(a);
            fn plain(a) = integer(a);
            fn swap(p: [_; 2]) = [p[1], p[0] * p[1]];
        }",
        laws: &[FUNCTIONS],
    },
    Case {
        declaration: "struct U1600 over 50 limbs, lanes 32",
        laws: &[PRODUCTS],
    },
];

/// More of them, with all their laws, which only a GPU has the time for.
pub const CONVOLVED_ON_GPU: [Case; 9] = [
    Case {
        declaration: "struct OneTile mod n over 32 limbs, montgomery, lanes 32",
        laws: &[ANY, RESIDUE, RUN_TIME],
    },
    Case {
        declaration: "struct Rsa mod n over 128 limbs, montgomery, lanes 32",
        laws: &[ANY, RESIDUE, RUN_TIME],
    },
    Case {
        declaration: "struct Secret mod n over 64 limbs, montgomery, constant_time, lanes 32",
        laws: &[ANY, RESIDUE],
    },
    Case {
        declaration: "struct Plain mod n over 150 limbs, lanes 32",
        laws: &[ANY, RESIDUE],
    },
    Case {
        declaration: "struct Widest mod n over 256 limbs, montgomery, lanes 32",
        laws: &[ANY],
    },
    Case {
        declaration: "struct Mersenne mod 2.pow(1279) - 1 over 40 limbs, montgomery, lanes 32",
        laws: &[ANY, RESIDUE],
    },
    Case {
        declaration: "struct Split mod n over 224 limbs, montgomery, split 3, lanes 32",
        laws: &[PRODUCTS],
    },
    Case {
        declaration: "struct U4096 over 64 u64 limbs, lanes 32",
        laws: &[ANY, INTEGER, UNSIGNED],
    },
    Case {
        declaration: "struct I2240 over 70 limbs, signed, lanes 32",
        laws: &[INTEGER],
    },
];
