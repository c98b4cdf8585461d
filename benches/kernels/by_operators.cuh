// Each formula of `operations`, written one operation at a time in the field type F, behind the
// parameters that `emit cuda` gives it. What comes before defines F, and the stored forms of
// constants. A type that has a dot product, a square or a shift uses it.

#undef INLINE
#define INLINE static __device__ __forceinline__
typedef const void* operand;
typedef void* result;

template <int N> struct Many {
    F at[N];
    __device__ F& operator[](int i) { return at[i]; }
};
template <class T = F> INLINE T load(operand words) {
    T value;
    memcpy(&value, words, sizeof value);
    return value;
}
template <class T> INLINE void store(result words, T value) { memcpy(words, &value, sizeof value); }

// Of each pair, the first is preferred where it compiles.
template <class T> INLINE auto squared(T x, int) -> decltype(T(x.sqr())) { return x.sqr(); }
template <class T> INLINE auto squared(T x, long) -> decltype(x.square()) { return x.square(); }
template <class T> INLINE T squared(T x, ...) { return x * x; }
template <int N, class T> INLINE auto dot(T* x, T* y, int) -> decltype(T::template dot_product<N>(x, y)) {
    return T::template dot_product<N>(x, y);
}
template <int N, class T> INLINE auto dot(T* x, T* y, long) -> decltype(T::dot_product(*x, *y, *x, *y)) {
    static_assert(N == 2);
    return T::dot_product(x[0], y[0], x[1], y[1]);
}
template <int N, class T> INLINE T dot(T* x, T* y, ...) {
    T sum = x[0] * y[0];
    for (int i = 1; i < N; i++)
        sum = sum + x[i] * y[i];
    return sum;
}
template <unsigned BITS, class T> INLINE auto over(T x, int) -> decltype(T(x >> BITS)) { return x >> BITS; }
template <unsigned BITS, class T> INLINE T over(T x, ...) { return BITS == 1 ? x.half() : x * load<T>(POWERS_OF_A_HALF + BITS * LIMBS); }

template <int K, class T> INLINE T times(T x) {
    if constexpr (K == -1)
        return -x;
    else if constexpr (K == 3)
        return x + x + x;
    else
        return x * load<T>(STORED_NON_RESIDUE);
}

#if defined(OPERATION_add)
INLINE void operation(result sum, operand a, operand b) { store(sum, F(load(a) + load(b))); }

#elif defined(OPERATION_multiply)
INLINE void operation(result product, operand a, operand b) { store(product, F(load(a) * load(b))); }

#elif defined(OPERATION_butterfly)
INLINE void operation(result sum, result difference, operand a, operand w, operand b) {
    const F x = load(a), t = load(w) * load(b);
    store(sum, F(x + t)), store(difference, F(x - t));
}

#elif defined(OPERATION_extension_multiply) && defined(EXTENSION)
INLINE void operation(result product, operand a, operand b) { store(product, load<EXTENSION>(a) * load<EXTENSION>(b)); }

#elif defined(OPERATION_extension_multiply)
// Each coefficient is a dot product with a row of the matrix of `b`.
INLINE void operation(result product, operand a, operand b) {
    Many<DEGREE> x = load<Many<DEGREE>>(a), y = load<Many<DEGREE>>(b), z;
#ifdef NON_RESIDUE
#pragma unroll
    for (int i = 0; i < DEGREE; i++) {
        F row[DEGREE];
#pragma unroll
        for (int j = 0; j < DEGREE; j++)
            row[j] = j <= i ? y[i - j] : times<NON_RESIDUE>(y[DEGREE + i - j]);
        z[i] = dot<DEGREE>(x.at, row, 0);
    }
#else // i^2 = -1 and u^2 = 2 + i
    const F real = y[2] + y[2] - y[3], imaginary = y[3] + y[3] + y[2];
    F rows[4][4] = {{y[0], -y[1], real, -imaginary}, {y[1], y[0], imaginary, real}, {y[2], -y[3], y[0], -y[1]}, {y[3], y[2], y[1], y[0]}};
#pragma unroll
    for (int i = 0; i < 4; i++)
        z[i] = dot<4>(x.at, rows[i], 0);
#endif
    store(product, z);
}

#elif defined(OPERATION_extension_square)
// With i^2 = -1.
INLINE void operation(result square, operand a) {
    Many<2> x = load<Many<2>>(a);
    const F cross = x[0] * x[1];
    store(square, Many<2>{{(x[0] + x[1]) * (x[0] - x[1]), cross + cross}});
}

#elif defined(OPERATION_add_point)
INLINE void operation(result x3, result y3, result zz3, result zzz3, operand x2, operand zz, operand x, operand y2, operand zzz, operand y) {
    const F r = load(y2) * load(zzz) - load(y), p = load(x2) * load(zz) - load(x);
    const F pp = squared(p, 0), ppp = p * pp, q = pp * load(x);
    store(zz3, load(zz) * pp), store(zzz3, load(zzz) * ppp);
    const F new_x = squared(r, 0) - ppp - q - q;
    store(y3, (q - new_x) * r - load(y) * ppp), store(x3, new_x);
}

#elif defined(OPERATION_poseidon2)
constexpr int WIDTH = RESIDUES, PARTIAL_ROUNDS = WIDTH == 3 ? 56 : 13;
typedef Many<WIDTH> State;

INLINE F sbox(F x, int index) {
    x = x + load(ROUND_CONSTANTS + index * LIMBS);
    const F square = squared(x, 0);
    return WIDTH == 3 ? F(squared(square, 0) * x) : F(squared(square, 0) * F(square * x));
}

#if RESIDUES == 3
INLINE void mix(State& s) {
    const F t = s[0] + s[1] + s[2];
    s = {{t + s[0], t + s[1], t + s[2]}};
}
INLINE void mix_partly(State& s) {
    const F t = s[0] + s[1] + s[2];
    s = {{t + s[0], t + s[1], t + s[2] + s[2]}};
}
#else
INLINE void mix(State& s) {
    for (int i = 0; i < 16; i += 4) {
        const F a = s[i], b = s[i + 1], c = s[i + 2], d = s[i + 3];
        const F ab = a + b, cd = c + d, all = ab + cd, abbcd = all + b, abcdd = all + d;
        s[i] = abbcd + ab, s[i + 1] = abbcd + (c + c), s[i + 2] = abcdd + cd, s[i + 3] = abcdd + (a + a);
    }
    for (int j = 0; j < 4; j++) {
        const F t = (s[j] + s[j + 4]) + (s[j + 8] + s[j + 12]);
        for (int i = j; i < 16; i += 4)
            s[i] = s[i] + t;
    }
}
INLINE void mix_partly(State& s) {
    F rest = s[1];
    for (int i = 2; i < 16; i++)
        rest = rest + s[i];
    const F t = rest + s[0];
    const auto twice = [](F x) -> F { return x + x; };
    s = {{rest - s[0], t + s[1], t + twice(s[2]), t + over<1>(s[3], 0), t + times<3>(s[4]), t + twice(twice(s[5])),
          t - over<1>(s[6], 0), t - times<3>(s[7]), t - twice(twice(s[8])), t + over<8>(s[9], 0), t + over<2>(s[10], 0),
          t + over<3>(s[11], 0), t + over<27>(s[12], 0), t - over<8>(s[13], 0), t - over<4>(s[14], 0), t - over<27>(s[15], 0)}};
}
#endif

INLINE void full_rounds(State& s, int first) {
#pragma unroll UNROLLED_ROUNDS
    for (int round = 0; round < 4; round++) {
#pragma unroll
        for (int i = 0; i < WIDTH; i++)
            s[i] = sbox(s[i], first + round * WIDTH + i);
        mix(s);
    }
}

INLINE void operation(result permuted, operand state) {
    State s = load<State>(state);
    mix(s);
    full_rounds(s, 0);
#pragma unroll UNROLLED_ROUNDS
    for (int round = 0; round < PARTIAL_ROUNDS; round++) {
        s[0] = sbox(s[0], 4 * WIDTH + round);
        mix_partly(s);
    }
    full_rounds(s, 4 * WIDTH + PARTIAL_ROUNDS);
    store(permuted, s);
}
#endif
