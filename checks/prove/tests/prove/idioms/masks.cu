// Choices without a branch.
#include "chains.cuh"

// proved: a - b mod SPARE over 4 limbs
FUNCTION and_or(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = SPARE;
    u32 d[4], e[4];
    const u32 mask = -(sub4(d, a, b) & 1);
    add4(e, d, p);
    EACH(i, 4) r[i] = (e[i] & mask) | (d[i] & ~mask);
}

// proved: a - b mod SPARE over 4 limbs
FUNCTION mask_from_the_chain(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = SPARE;
    u32 d[4], e[4];
    const u32 mask = sub4(d, a, b);
    add4(e, d, p);
    EACH(i, 4) r[i] = (e[i] & mask) | (d[i] & ~mask);
}

// proved: a + b mod SPARE over 4 limbs
FUNCTION xor_of_the_difference(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = SPARE;
    u32 s[4], d[4];
    add4(s, a, b);
    const u32 mask = sub4(d, s, p);
    EACH(i, 4) r[i] = d[i] ^ ((s[i] ^ d[i]) & mask);
}

// proved: a + b mod DENSE over 4 limbs
FUNCTION borrow_less_one(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = DENSE;
    u32 s[4], d[4];
    const u32 carry = add<4>(s, a, b), borrow = sub<4>(d, s, p);
    const u32 keep = (carry | (borrow ^ 1)) - 1;
    EACH(i, 4) r[i] = (s[i] & keep) | (d[i] & ~keep);
}

// proved: a + b mod DENSE over 4 limbs
FUNCTION carry_less_borrow(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = DENSE;
    u32 s[4], d[4];
    const u32 keep = sub4(d, s, p, add4(s, a, b));
    EACH(i, 4) r[i] = (s[i] & keep) + (d[i] & ~keep);
}

// proved: a + b mod DENSE over 4 limbs
FUNCTION masked_modulus(u32* r, const u32* a, const u32* b) {
    u32 p[4] = DENSE, s[4], d[4];
    const u32 carry = add<4>(s, a, b), mask = carry - sub<4>(d, s, p);
    EACH(i, 4) p[i] &= mask;
    add<4>(r, d, p);
}

// proved: a + b mod SPARE over 4 limbs
FUNCTION mask_from_the_sign(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = SPARE;
    u32 s[4], d[4];
    add4(s, a, b);
    sub4(d, s, p);
    const u32 mask = (int)d[3] >> 31;
    EACH(i, 4) r[i] = (s[i] & mask) ^ (d[i] & ~mask);
}

// proved: a - b mod SPARE over 2 u64 limbs
FUNCTION wide_limbs(u64* r, const u64* a, const u64* b) {
    const u64 p[2] = SPARE64;
    u64 d[2], e[2];
    const u64 mask = -sub<2>(d, a, b);
    add<2>(e, d, p);
    EACH(i, 2) r[i] = (e[i] & mask) | (d[i] & ~mask);
}

// proved: a + b mod secp256k1::Fq over 4 u64 limbs
FUNCTION either_carry(u64* r, const u64* a, const u64* b) {
    const u64 gap[4] = {0x1000003d1};
    u64 s[4], t[4];
    const u64 first = add<4>(s, a, b), mask = -(first | add<4>(t, s, gap));
    EACH(i, 4) r[i] = (t[i] & mask) | (s[i] & ~mask);
}

// proved: a - b mod SPARE over 4 limbs
FUNCTION times_the_borrow(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = SPARE;
    u32 d[4], e[4];
    const u32 borrow = sub<4>(d, a, b);
    add<4>(e, d, p);
    EACH(i, 4) r[i] = e[i] * borrow + d[i] * (1 - borrow);
}

// proved: a - b mod SPARE over 4 limbs
FUNCTION table_of_three_inputs(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = SPARE;
    u32 d[4], e[4];
    const u32 mask = sub4(d, a, b);
    add4(e, d, p);
    EACH(i, 4) asm("lop3.b32 %0, %1, %2, %3, 0xca;" : "=r"(r[i]) : "r"(mask), "r"(e[i]), "r"(d[i]));
}

// proved: (a.min(b), a.max(b)) over 4 limbs
FUNCTION swap(u32* low, u32* high, const u32* a, const u32* b) {
    u32 d[4];
    const u32 mask = sub4(d, b, a);
    EACH(i, 4) {
        const u32 x = a[i], y = b[i], change = (x ^ y) & mask;
        low[i] = x ^ change, high[i] = y ^ change;
    }
}

// proved: -a mod SPARE over 4 limbs
FUNCTION negation(u32* r, const u32* a) {
    const u32 p[4] = SPARE, any = a[0] | a[1] | a[2] | a[3], mask = -((any | -any) >> 31);
    u32 d[4];
    sub4(d, p, a);
    EACH(i, 4) r[i] = d[i] & mask;
}

// proved: a + b mod babybear::Fq over 1 limb
FUNCTION one_word(u32* r, const u32* a, const u32* b) {
    const u32 s = *a + *b, d = s - BABYBEAR, mask = -(d >> 31);
    *r = (s & mask) | (d & ~mask);
}

// wrong: a - b mod SPARE over 4 limbs
FUNCTION bit_for_a_mask(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = SPARE;
    u32 d[4], e[4];
    const u32 mask = sub4(d, a, b) & 1;
    add4(e, d, p);
    EACH(i, 4) r[i] = (e[i] & mask) | (d[i] & ~mask);
}
