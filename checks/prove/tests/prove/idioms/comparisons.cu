// Comparisons that go a limb at a time. nvcc folds the tests against limbs that are 0 or all ones.
#include "chains.cuh"

template <int n, class T> HELPER bool two_exits(const T* x, const T* y) {
    int order = 0;
    for (int i = n - 1; i >= 0 && !order; i--) {
        if (x[i] > y[i]) order = 1;
        else if (x[i] < y[i]) order = -1;
    }
    return order >= 0;
}

template <int n, class T> HELPER bool first_difference(const T* x, const T* y) {
    EACH(i, n) if (x[n - 1 - i] != y[n - 1 - i]) return x[n - 1 - i] > y[n - 1 - i];
    return true;
}

template <int n, class T> HELPER bool upwards(const T* x, const T* y) {
    bool at_least = true;
    EACH(i, n) at_least = x[i] > y[i] || (x[i] == y[i] && at_least);
    return at_least;
}

template <int n, class T> HELPER bool two_flags(const T* x, const T* y) {
    u32 less = 0, greater = 0;
    EACH(i, n) {
        less |= (x[n - 1 - i] < y[n - 1 - i]) & ~greater;
        greater |= (x[n - 1 - i] > y[n - 1 - i]) & ~less;
    }
    return !less;
}

template <int n, class T> HELPER bool three_way(const T* x, const T* y) {
    int order = 0;
    EACH(i, n) {
        const int here = (x[i] > y[i]) - (x[i] < y[i]);
        order = here ? here : order;
    }
    return order >= 0;
}

#define SUM(name, T, n, modulus, at_least)              \
    FUNCTION name(T* r, const T* a, const T* b) {       \
        const T p[n] = modulus;                         \
        T s[n];                                         \
        if (add<n>(s, a, b) || at_least<n>(s, p)) sub<n>(s, s, p); \
        EACH(i, n) r[i] = s[i];                         \
    }

// proved: a + b mod SPARSE over 4 limbs
SUM(two_exits_sparse, u32, 4, SPARSE, two_exits)
// proved: a + b mod secp256k1::Fq over 4 u64 limbs
SUM(two_exits_k1_wide, u64, 4, SECP256K1_64, two_exits)
// proved: a >= b over 4 limbs
FUNCTION two_exits_alone(bool* r, const u32* a, const u32* b) { *r = two_exits<4>(a, b); }

// proved: a + b mod DENSE over 4 limbs
SUM(early_return_dense, u32, 4, DENSE, early_return)
// proved: a + b mod secp256r1::Fq over 8 limbs
SUM(early_return_p256, u32, 8, P256, early_return)

// proved: a + b mod SPARSE over 4 limbs
SUM(first_difference_sparse, u32, 4, SPARSE, first_difference)
// proved: a + b mod bn254::Fq over 8 limbs
SUM(first_difference_bn, u32, 8, BN254, first_difference)

// proved: a + b mod SPARSE over 4 limbs
SUM(upwards_sparse, u32, 4, SPARSE, upwards)
// proved: a + b mod secp256k1::Fq over 4 u64 limbs
SUM(upwards_k1_wide, u64, 4, SECP256K1_64, upwards)

// proved: a + b mod DENSE over 4 limbs
SUM(two_flags_dense, u32, 4, DENSE, two_flags)
// proved: a >= b over 4 limbs
FUNCTION two_flags_alone(bool* r, const u32* a, const u32* b) { *r = two_flags<4>(a, b); }

// proved: a + b mod SPARSE over 4 limbs
SUM(three_way_sparse, u32, 4, SPARSE, three_way)
// proved: a >= b over 4 limbs
FUNCTION three_way_alone(bool* r, const u32* a, const u32* b) { *r = three_way<4>(a, b); }

// proved: a + b mod SPARSE over 4 limbs
FUNCTION order_starts_as_the_carry(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = SPARSE, gap[4] = {99, 1};
    u32 s[4];
    int order = add4(s, a, b);
    for (int i = 3; i >= 0 && !order; i--) {
        if (s[i] > p[i]) order = 1;
        else if (s[i] < p[i]) order = -1;
    }
    if (order >= 0) add4(s, s, gap);
    EACH(i, 4) r[i] = s[i];
}

// proved: a + b mod secp256k1::Fq over 4 u64 limbs
FUNCTION and_of_the_high_limbs(u64* r, const u64* a, const u64* b) {
    const u64 gap[4] = {0x1000003d1};
    u64 s[4];
    const u64 carry = add<4>(s, a, b);
    if (carry | ((s[3] & s[2] & s[1]) == ~0ull) & (s[0] >= 0xfffffffefffffc2f)) add<4>(s, s, gap);
    EACH(i, 4) r[i] = s[i];
}

// proved: a + b mod m over 4 limbs
FUNCTION any_modulus(u32* r, const u32* a, const u32* b, const u32* m) {
    u32 s[4];
    if (add4(s, a, b) || two_exits<4>(s, m)) sub4(s, s, m);
    EACH(i, 4) r[i] = s[i];
}

// proved: a - b mod SPARE over 4 limbs
FUNCTION before_a_difference(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = SPARE;
    u32 s[4];
    EACH(i, 4) s[i] = a[i];
    if (!early_return<4>(a, b)) add4(s, s, p);
    sub4(r, s, b);
}

// wrong: a + b mod SPARSE over 4 limbs
FUNCTION strictly_greater(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = SPARSE;
    u32 s[4];
    if (add4(s, a, b) || !two_exits<4>(p, s)) sub4(s, s, p);
    EACH(i, 4) r[i] = s[i];
}

// wrong: a + b mod SPARE over 4 limbs
FUNCTION wrong_for_one_sum_in_2_to_the_64(u32* r, const u32* a, const u32* b) {
    const u32 p[4] = SPARE;
    u32 s[4];
    add4(s, a, b);
    if ((s[1] == 0x12345678 && s[3] == 77) || early_return<4>(s, p)) sub4(s, s, p);
    EACH(i, 4) r[i] = s[i];
}
