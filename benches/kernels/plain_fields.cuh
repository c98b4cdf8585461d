// Small fields in plain CUDA C++, with no asm: the fastest of the spellings that were tried.

#define INLINE __device__ __forceinline__
typedef unsigned u32;
typedef unsigned long long u64;

// Sums below 2^31. Of `s` and `s - P`, one that wrapped is the greater.
template <class Self, u32 P> struct Narrow {
    u32 word;
    static INLINE Self of(u32 word) { return {word}; }
    static INLINE Self lowered(u32 s) { return of(min(s, s - P)); }
    static INLINE Self lifted(u32 s) { return of(min(s, s + P)); }
    friend INLINE Self operator+(Self x, Self y) { return lowered(x.word + y.word); }
    friend INLINE Self operator-(Self x, Self y) { return lifted(x.word - y.word); }
    INLINE Self operator-() const { return of(0) - of(word); }

    // Four products fit in 64 bits. The high word is then brought below P.
    static INLINE u64 sum_of_four(const Self* x, const Self* y) {
        u64 sum = 0;
        for (int i = 0; i < 4; i++)
            sum += u64(x[i].word) * y[i].word;
        return u64(lowered(sum >> 32).word) << 32 | u32(sum);
    }
};

template <u32 P, u32 INVERSE> struct Montgomery : Narrow<Montgomery<P, INVERSE>, P> {
    static INLINE Montgomery reduce(u64 t) { return Montgomery::lifted(u32(t >> 32) - __umulhi(u32(t) * INVERSE, P)); }
    friend INLINE Montgomery operator*(Montgomery x, Montgomery y) { return reduce(u64(x.word) * y.word); }
    template <size_t> static INLINE Montgomery dot_product(const Montgomery* x, const Montgomery* y) {
        return reduce(Montgomery::sum_of_four(x, y));
    }
    // Over 2^bits, which divides P - 1.
    friend INLINE Montgomery operator>>(Montgomery x, u32 bits) {
        return Montgomery::lifted((x.word >> bits) - (x.word & (1 << bits) - 1) * (P >> bits));
    }
};

struct Mersenne : Narrow<Mersenne, 0x7fffffff> {
    friend INLINE Mersenne operator*(Mersenne x, Mersenne y) {
        const u64 doubled = u64(2 * x.word) * y.word;
        return lowered(u32(doubled >> 32) + (u32(doubled) >> 1));
    }
    template <size_t> static INLINE Mersenne dot_product(const Mersenne* x, const Mersenne* y) {
        const u64 sum = sum_of_four(x, y);
        return lowered(lowered(sum >> 31).word + (u32(sum) & 0x7fffffff));
    }
};

struct Goldilocks {
    static constexpr u64 P = 0xffffffff00000001, EPSILON = 0xffffffff;
    u64 word;
    friend INLINE Goldilocks operator-(Goldilocks x, Goldilocks y) { return {x.word - y.word - (x.word < y.word ? EPSILON : 0)}; }
    friend INLINE Goldilocks operator+(Goldilocks x, Goldilocks y) { return x - Goldilocks{P - y.word}; }
    friend INLINE Goldilocks operator*(Goldilocks x, Goldilocks y) {
        const unsigned __int128 product = (unsigned __int128)x.word * y.word;
        const u64 high = product >> 64, middle = (high & EPSILON) * EPSILON;
        const u64 sum = (Goldilocks{u64(product)} - Goldilocks{high >> 32}).word + middle;
        return {sum < middle || sum >= P ? sum + EPSILON : sum};
    }
};
