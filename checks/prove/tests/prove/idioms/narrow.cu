// Code that is right only because an operand leaves its top bits free.
#include "chains.cuh"

// proved: a + b mod m over 1 u64 limb, m: 63 bits
// wrong: a + b mod m over 1 u64 limb
FUNCTION sum(u64* r, u64 a, u64 b, u64 m) { *r = a + b >= m ? a + b - m : a + b; }

// proved: a + b mod m over 4 limbs, m: 127 bits
FUNCTION four_limbs(u32* r, const u32* a, const u32* b, const u32* m) {
    u32 s[4], d[4];
    add4(s, a, b);
    const u32 is_reduced = sub4(d, s, m);
    EACH(i, 4) r[i] = is_reduced ? s[i] : d[i];
}

// proved: a - b mod m over 1 u64 limb, m: 63 bits
FUNCTION mask_from_the_sign(u64* r, u64 a, u64 b, u64 m) { *r = a - b + (m & (int64_t)(a - b) >> 63); }

// proved: a + b + c mod m over 1 u64 limb, m: 62 bits
// wrong: a + b + c mod m over 1 u64 limb, m: 63 bits
FUNCTION three_terms(u64* r, u64 a, u64 b, u64 c, u64 m) {
    u64 s = a + b + c;
    while (s >= m) asm volatile("sub.u64 %0, %0, %1;" : "+l"(s) : "l"(m));
    *r = s;
}

// proved: a * b mod m over 1 limb, montgomery, m: 31 bits
// wrong: a * b mod m over 1 limb, montgomery
FUNCTION product(u32* r, u32 a, u32 b, u32 m) {
    u32 inverse = m;
    EACH(i, 4) inverse *= 2 - m * inverse;
    const u64 t = (u64)a * b;
    const u32 x = (t + (u64)((u32)t * -inverse) * m) >> 32;
    *r = x >= m ? x - m : x;
}

// proved: a * b over 1 u64 limb, a: 31 bits, b: 31 bits
// wrong: a * b over 1 u64 limb, a: 32 bits, b: 31 bits
FUNCTION integers(u64* r, u64 a, u64 b) { *r = (int64_t)(int)a * (int)b; }
