// Montgomery's reduction with the positive inverse, which subtracts a multiple of the modulus.
#include "chains.cuh"

// r = t + a * k, on n + 1 limbs.
template <int n> HELPER void row(u32* r, const u32* t, const u32* a, u32 k) {
    u64 sum = 0;
    EACH(j, n) r[j] = sum = (u64)a[j] * k + t[j] + (sum >> 32);
    r[n] = sum >> 32;
}

template <int n, bool by_mask> HELPER void by_rows(u32* r, const u32* a, const u32* b, const u32* p, u32 inverse) {
    const u32 zero[n] = {};
    u32 t[n] = {};
    EACH(i, n) {
        u32 x[n + 1], y[n + 1], back[n];
        row<n>(x, t, a, b[i]);
        row<n>(y, zero, p, x[0] * inverse);
        const u32 borrow = sub<n>(t, x + 1, y + 1);
        EACH(j, n) back[j] = by_mask ? p[j] & -borrow : p[j];
        if (by_mask || borrow) add<n>(t, t, back);
    }
    EACH(i, n) r[i] = t[i];
}

// proved: a * b mod SPARE over 4 limbs, montgomery
FUNCTION chains_in_each_row(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = SPARE, zero[4] = {};
    u32 t[4] = {};
    EACH(i, 4) {
        u32 x[5], y[5];
        row<4>(x, t, a, b[i]);
        row<4>(y, zero, p, x[0] * 0x121);
        if (sub4(t, x + 1, y + 1)) add4(t, t, p);
    }
    EACH(i, 4) r[i] = t[i];
}

// proved: a * b mod SPARE over 4 limbs, montgomery
FUNCTION mask_in_each_row(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = SPARE;
    by_rows<4, true>(r, a, b, p, 0x121);
}

// proved: a * b mod bn254::Fq over 8 limbs, montgomery
FUNCTION eight_rows(u32* r, const u32* a, const u32* b) {
    const u32 p[8] = BN254;
    by_rows<8, false>(r, a, b, p, 0x1b799c77);
}

// proved: a * b mod DENSE over 4 limbs, montgomery
FUNCTION no_spare_bit(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = DENSE;
    by_rows<4, false>(r, a, b, p, 0x130d278d);
}

// proved: a * b mod SPARE over 4 limbs, montgomery
FUNCTION lowest_word_too(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = SPARE, zero[4] = {};
    u32 t[4] = {};
    EACH(i, 4) {
        u32 x[5], y[5];
        row<4>(x, t, a, b[i]);
        row<4>(y, zero, p, x[0] * 0x121);
        const u32 borrow = sub<5>(x, x, y);
        EACH(j, 4) t[j] = x[j + 1];
        if (borrow) add<4>(t, t, p);
    }
    EACH(i, 4) r[i] = t[i];
}

// proved: a * b mod SPARE over 4 limbs, montgomery
FUNCTION product_first(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = SPARE, zero[4] = {};
    u32 t[8] = {}, multiple[8] = {};
    EACH(i, 4) row<4>(t + i, t + i, a, b[i]);
    EACH(i, 4) row<4>(multiple + i, multiple + i, p, (t[i] - multiple[i]) * 0x121);
    if (sub4(t, t + 4, multiple + 4)) add4(t, t, p);
    EACH(i, 4) r[i] = t[i];
}

// proved: a * b mod SPARE over 2 u64 limbs, montgomery
FUNCTION wide_limbs(u64* r, const u64* a, const u64* b) {
    const u64 p[2] = SPARE64;
    u64 t[2] = {};
    EACH(i, 2) {
        u64 x[3], y[3];
        u128 sum = 0;
        EACH(j, 2) x[j] = sum = (u128)a[j] * b[i] + t[j] + (u64)(sum >> 64);
        x[2] = sum >> 64, sum = 0;
        EACH(j, 2) y[j] = sum = (u128)p[j] * (x[0] * 0xedd600af00000121) + (u64)(sum >> 64);
        y[2] = sum >> 64;
        if (sub<2>(t, x + 1, y + 1)) add<2>(t, t, p);
    }
    EACH(i, 2) r[i] = t[i];
}

// proved: a * b mod babybear::Fq over 1 limb, montgomery
FUNCTION one_word(u32* r, const u32* a, const u32* b) {
    const u64 product = (u64)*a * *b;
    const u32 high = product >> 32, fold = __umulhi((u32)product * 0x88000001u, BABYBEAR);
    *r = high < fold ? high - fold + BABYBEAR : high - fold;
}

// proved: a * b mod babybear::Fq over 1 limb, montgomery
FUNCTION least_of_two(u32* r, const u32* a, const u32* b) {
    const u64 product = (u64)*a * *b;
    const u32 x = (product - (u64)((u32)product * 0x88000001u) * BABYBEAR) >> 32;
    *r = min(x, x + BABYBEAR);
}

// proved: a * b mod goldilocks::Fq over 1 u64 limb, montgomery
FUNCTION one_wide_word(u64* r, const u64* a, const u64* b) {
    const u64 high = __umul64hi(*a, *b), fold = __umul64hi(*a * *b * 0x100000001, GOLDILOCKS);
    *r = high < fold ? high - fold + GOLDILOCKS : high - fold;
}

// proved: a * b mod m over 2 limbs, montgomery
FUNCTION any_modulus(u32* r, const u32* a, const u32* b, const u32* m) {
    u32 inverse = m[0];
    EACH(i, 4) inverse *= 2 - m[0] * inverse;
    by_rows<2, false>(r, a, b, m, inverse);
}

// wrong: a * b mod SPARE over 4 limbs, montgomery
FUNCTION negative_inverse(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = SPARE;
    by_rows<4, true>(r, a, b, p, -0x121);
}
