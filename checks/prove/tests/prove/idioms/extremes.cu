// Sums that overflow only when all their terms are near the most that they can be.
#include "chains.cuh"

template <int n> HELPER void dot(u32* r, const u32* a, const u32* b) {
    u64 sum = 0;
    EACH(i, n) sum += (u64)a[i] * b[i];
    u32 high = sum >> 32;
    EACH(i, 2) high = high >= BABYBEAR ? high - BABYBEAR : high;
    const u32 fold = __umulhi((u32)sum * 0x88000001u, BABYBEAR);
    *r = high < fold ? high - fold + BABYBEAR : high - fold;
}

// proved: a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] mod babybear::Fq over 1 limb, montgomery, a: [_; 4], b: [_; 4]
FUNCTION four_products(u32* r, const u32* a, const u32* b) { dot<4>(r, a, b); }

// wrong: a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] + a[4] * b[4] mod babybear::Fq over 1 limb, montgomery, a: [_; 5], b: [_; 5]
FUNCTION five_products(u32* r, const u32* a, const u32* b) { dot<5>(r, a, b); }

// wrong: { let mut s = a[0]; for i in 1..17 { s = s + a[i]; } s } mod (1 << 28) - 57 over 1 limb, a: [_; 17]
FUNCTION seventeen_terms(u32* r, const u32* a) {
    u32 sum = 0;
    EACH(i, 17) sum += a[i];
    *r = sum % ((1 << 28) - 57);
}

// wrong: { let mut s = a[0] - b[0]; for i in 1..17 { s = s + a[i] - b[i]; } s } mod (1 << 27) - 39 over 1 limb, a: [_; 17], b: [_; 17]
FUNCTION one_high_and_one_low(u32* r, const u32* a, const u32* b) {
    const u32 p = (1 << 27) - 39;
    u32 sum = 16 * p;
    EACH(i, 17) sum += a[i] - b[i];
    *r = sum % p;
}

// wrong: { let mut s = a[0]; for i in 1..17 { s = s + a[i]; } s } mod (1 << 27) - 39 over 1 limb, a: [lazy; 17]
FUNCTION lazy_terms(u32* r, const u32* a) {
    u32 sum = 0;
    EACH(i, 17) sum += a[i];
    *r = sum % ((1 << 27) - 39);
}
