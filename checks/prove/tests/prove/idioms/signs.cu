// A top word, or a carry, that may be negative.
#include "chains.cuh"

// proved: a * b mod goldilocks::Fq over 1 u64 limb
FUNCTION count_of_wraps(u64* r, const u64* a, const u64* b) {
    u64 x = *a * *b;
    const u64 high = __umul64hi(*a, *b);
    int wraps;
    asm("add.cc.u64 %0, %0, %2; addc.u32 %1, 0, 0;" : "+l"(x), "=r"(wraps) : "l"((high & EPSILON) * EPSILON));
    asm("sub.cc.u64 %0, %0, %2; subc.u32 %1, %1, 0;" : "+l"(x), "+r"(wraps) : "l"(high >> 32));
    x += wraps * (int64_t)EPSILON;
    *r = x >= GOLDILOCKS ? x - GOLDILOCKS : x;
}

// proved: a * b mod goldilocks::Fq over 1 u64 limb
FUNCTION borrow_first(u64* r, const u64* a, const u64* b) {
    u64 x = *a * *b;
    const u64 high = __umul64hi(*a, *b);
    int64_t wraps;
    asm("sub.cc.u64 %0, %0, %2; subc.u64 %1, 0, 0;" : "+l"(x), "=l"(wraps) : "l"(high >> 32));
    asm("add.cc.u64 %0, %0, %2; addc.u64 %1, %1, 0;" : "+l"(x), "+l"(wraps) : "l"((high << 32) - (u32)high));
    x += (wraps << 32) - wraps;
    *r = x >= GOLDILOCKS ? x - GOLDILOCKS : x;
}

// proved: a * b mod goldilocks::Fq over 1 u64 limb
FUNCTION wraps_by_comparing(u64* r, const u64* a, const u64* b) {
    const u64 low = *a * *b, high = __umul64hi(*a, *b), fold = (high & EPSILON) * EPSILON;
    const u64 sum = low + fold;
    u64 x = sum - (high >> 32);
    const int wraps = (sum < fold) - (sum < (high >> 32));
    if (wraps > 0) x += EPSILON;
    if (wraps < 0) x -= EPSILON;
    *r = x >= GOLDILOCKS ? x - GOLDILOCKS : x;
}

// proved: a * b mod goldilocks::Fq over 1 u64 limb
FUNCTION two_corrections(u64* r, const u64* a, const u64* b) {
    const u64 low = *a * *b, high = __umul64hi(*a, *b), fold = (high & EPSILON) * EPSILON;
    u64 x = low - (high >> 32);
    if (low < (high >> 32)) x -= EPSILON;
    x += fold;
    if (x < fold) x += EPSILON;
    *r = x >= GOLDILOCKS ? x - GOLDILOCKS : x;
}

// proved: a * b mod goldilocks::Fq over 1 u64 limb
FUNCTION signed_128_bits(u64* r, const u64* a, const u64* b) {
    const u128 product = (u128)*a * *b;
    const u64 high = product >> 64;
    const __int128 folded = (__int128)(u64)product + (high & EPSILON) * EPSILON - (high >> 32);
    const u64 x = (u64)folded + (int64_t)(folded >> 64) * EPSILON;
    *r = x >= GOLDILOCKS ? x - GOLDILOCKS : x;
}

// proved: a * b mod goldilocks::Fq over 2 limbs
FUNCTION three_words(u32* r, const u32* a, const u32* b) {
    const u64 x = a[0] | (u64)a[1] << 32, y = b[0] | (u64)b[1] << 32, low = x * y, high = __umul64hi(x, y);
    u32 t0 = low, t1 = low >> 32;
    int top;
    asm("sub.cc.u32 %0, %0, %3; subc.cc.u32 %1, %1, 0; subc.u32 %2, 0, 0;"
        "sub.cc.u32 %0, %0, %4; subc.cc.u32 %1, %1, 0; subc.u32 %2, %2, 0;"
        "add.cc.u32 %1, %1, %3; addc.u32 %2, %2, 0;"
        : "+r"(t0), "+r"(t1), "=&r"(top) : "r"((u32)high), "r"((u32)(high >> 32)));
    asm("add.cc.u32 %0, %0, %2; addc.u32 %1, %1, %3;" : "+r"(t0), "+r"(t1) : "r"(-top), "r"(top >> 31));
    u64 z = t0 | (u64)t1 << 32;
    if (z >= GOLDILOCKS) z -= GOLDILOCKS;
    r[0] = z, r[1] = z >> 32;
}

// proved: a + b - c mod goldilocks::Fq over 1 u64 limb
FUNCTION sum_and_difference(u64* r, const u64* a, const u64* b, const u64* c) {
    u64 x = *a;
    int wraps;
    asm("add.cc.u64 %0, %0, %2; addc.u32 %1, 0, 0;" : "+l"(x), "=r"(wraps) : "l"(*b));
    asm("sub.cc.u64 %0, %0, %2; subc.u32 %1, %1, 0;" : "+l"(x), "+r"(wraps) : "l"(*c));
    x += wraps * (int64_t)EPSILON;
    *r = x >= GOLDILOCKS ? x - GOLDILOCKS : x;
}

// proved: a + b - c mod DENSE over 4 limbs
FUNCTION branch_on_the_top(u32* r, const u32* a, const u32* b, const u32* c) {
    const u32 p[4] = DENSE;
    u32 s[4], d[4], e[4];
    const int top = sub4(d, s, c, add4(s, a, b));
    if (top < 0) add4(e, d, p);
    else if ((int)sub4(e, d, p, top) < 0) EACH(i, 4) e[i] = d[i];
    EACH(i, 4) r[i] = e[i];
}

// proved: a + b mod DENSE over 4 limbs
FUNCTION signed_carries(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = DENSE;
    u32 d[4];
    int64_t carry = 0;
    EACH(i, 4) {
        carry += (int64_t)a[i] + b[i] - p[i];
        d[i] = carry, carry >>= 32;
    }
    const u32 mask = carry;
    carry = 0;
    EACH(i, 4) {
        carry += (int64_t)d[i] + (p[i] & mask);
        r[i] = carry, carry >>= 32;
    }
}

// proved: a - b - c mod SPARSE over 4 limbs
FUNCTION top_times_the_gap(u32* r, const u32* a, const u32* b, const u32* c) {
    const u32 p[4] = SPARSE, gap[4] = {99, 1};
    u32 d[4], e[4];
    int64_t carry = 0;
    EACH(i, 4) {
        carry += (int64_t)a[i] - b[i] - c[i];
        d[i] = carry, carry >>= 32;
    }
    const int64_t top = carry;
    carry = 0;
    EACH(i, 4) {
        carry += d[i] + top * gap[i];
        d[i] = carry, carry >>= 32;
    }
    if (carry < 0) add<4>(d, d, p);
    const bool is_reduced = sub<4>(e, d, p);
    EACH(i, 4) r[i] = is_reduced ? d[i] : e[i];
}

// wrong: a * b mod goldilocks::Fq over 1 u64 limb
FUNCTION top_without_its_sign(u64* r, const u64* a, const u64* b) {
    u64 x = *a * *b;
    const u64 high = __umul64hi(*a, *b);
    u32 wraps;
    asm("add.cc.u64 %0, %0, %2; addc.u32 %1, 0, 0;" : "+l"(x), "=r"(wraps) : "l"((high & EPSILON) * EPSILON));
    asm("sub.cc.u64 %0, %0, %2; subc.u32 %1, %1, 0;" : "+l"(x), "+r"(wraps) : "l"(high >> 32));
    x += wraps * EPSILON;
    *r = x >= GOLDILOCKS ? x - GOLDILOCKS : x;
}
