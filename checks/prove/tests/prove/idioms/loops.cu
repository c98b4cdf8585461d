// Loops whose count depends on the operands, but is small.
#include "chains.cuh"

constexpr u64 P62 = (1ull << 62) - 57;

// proved: a + b + c mod (1 << 62) - 57 over 1 u64 limb
FUNCTION count_of_the_top_bits(u64* r, const u64* a, const u64* b, const u64* c) {
    u64 s = *a + *b + *c;
    for (u32 left = s >> 62; left; left--) asm volatile("sub.u64 %0, %0, %1;" : "+l"(s) : "l"(P62));
    *r = s >= P62 ? s - P62 : s;
}

// proved: a + b + c mod (1 << 62) - 57 over 1 u64 limb
FUNCTION while_too_large(u64* r, const u64* a, const u64* b, const u64* c) {
    u64 s = *a + *b + *c;
    while (s >= P62) asm volatile("sub.u64 %0, %0, %1;" : "+l"(s) : "l"(P62));
    *r = s;
}

// proved: a + b + c mod DENSE over 4 limbs
FUNCTION while_the_top_is_set(u32* r, const u32* a, const u32* b, const u32* c) {
    const u32 p[4] = DENSE;
    u32 s[4], d[4];
    u32 top = add4(s, a, b);
    top += add4(s, s, c);
    while (top) top = sub4(s, s, p, top);
    const u32 is_reduced = sub4(d, s, p);
    EACH(i, 4) r[i] = is_reduced ? s[i] : d[i];
}

// proved: a + b + c mod SPARSE over 4 limbs
FUNCTION count_of_the_carries(u32* r, const u32* a, const u32* b, const u32* c) {
    const u32 p[4] = SPARSE, gap[4] = {99, 1};
    u32 s[4], d[4];
    u32 carries = add4(s, a, b);
    carries += add4(s, s, c);
    while (carries) carries += add4(s, s, gap) - 1;
    const u32 is_reduced = sub4(d, s, p);
    EACH(i, 4) r[i] = is_reduced ? s[i] : d[i];
}

// proved: a + b + b mod bn254::Fq over 8 limbs
FUNCTION until_a_borrow(u32* r, const u32* a, const u32* b) {
    const u32 p[8] = BN254;
    u32 s[8], d[8];
    add<8>(s, a, b), add<8>(s, s, b);
    while (!sub<8>(d, s, p)) EACH(i, 8) s[i] = d[i];
    EACH(i, 8) r[i] = s[i];
}

// proved: residue(a) mod SPARE over 4 limbs, a: 4
FUNCTION many_ways_round(u32* r, const u32* a) {
    const u32 p[4] = SPARE;
    u32 s[4];
    EACH(i, 4) s[i] = a[i];
    while (early_return<4>(s, p)) sub<4>(s, s, p);
    EACH(i, 4) r[i] = s[i];
}

// proved: a - b - c mod DENSE over 4 limbs
FUNCTION while_negative(u32* r, const u32* a, const u32* b, const u32* c) {
    const u32 p[4] = DENSE;
    u32 d[4];
    int top = sub4(d, d, c, sub4(d, a, b));
    while (top < 0) top += add4(d, d, p);
    EACH(i, 4) r[i] = d[i];
}

// proved: a * b mod mersenne31::Fq over 1 limb
FUNCTION fold_until_it_fits(u32* r, const u32* a, const u32* b) {
    const u32 p = 0x7fffffff;
    u64 x = (u64)*a * *b;
    while (x >> 31) x = (x & p) + (x >> 31);
    *r = x == p ? 0 : x;
}

// proved: a * b mod babybear::Fq over 1 limb
FUNCTION after_an_estimate(u32* r, const u32* a, const u32* b) {
    const u64 product = (u64)*a * *b;
    u64 x = product - __umul64hi(product, ~0ull / BABYBEAR) * BABYBEAR;
    while (x >= BABYBEAR) asm volatile("sub.u64 %0, %0, %1;" : "+l"(x) : "n"(BABYBEAR));
    *r = x;
}

// undecided: a * b over 1 limb
FUNCTION as_often_as_an_operand(u32* r, const u32* a, const u32* b) {
    u32 x = 0;
    for (u32 left = *b; left; left--) asm volatile("add.u32 %0, %0, %1;" : "+r"(x) : "r"(*a));
    *r = x;
}

// wrong: a + b + c mod (1 << 62) - 57 over 1 u64 limb
FUNCTION no_last_correction(u64* r, const u64* a, const u64* b, const u64* c) {
    u64 s = *a + *b + *c;
    for (u32 left = s >> 62; left; left--) asm volatile("sub.u64 %0, %0, %1;" : "+l"(s) : "l"(P62));
    *r = s;
}
