// Each way to name operands and destinations. `in` is two 128-bit numbers, and `out` takes twelve.

struct Quad { unsigned x, y, z, w; };

struct Number {
    unsigned limbs[4];
    __host__ __device__ unsigned& operator[](int i) { return limbs[i]; }
    __host__ __device__ const unsigned& operator[](int i) const { return limbs[i]; }
};

#define SUBTRACT(d, x, y) \
    carry_chain!< d = x - y /* may hold comments */ \
                  over 4 limbs >;

// A statement must survive as an argument, even once it is expanded.
#define ONCE(statement) statement
#define FORWARD(statement) ONCE(statement)

template <int I, int J> __host__ __device__ const unsigned* skip(const unsigned* words) { return words + I + J; }

__host__ __device__ void row(unsigned* __restrict__ out, const unsigned* __restrict__ in) {
    const unsigned *const a = in, *const b = in + 4;
    carry_chain!< out = a - b over 4 limbs >;

    const Quad p = {a[0], a[1], a[2], a[3]};
    Quad r;
    if (in != nullptr)
        carry_chain!< d = a + b over 4 limbs,  // it is one statement, so `else` can follow
                      a = [p.x, p.y, p.z, p.w],
                      d = [r.x, r.y, r.z, r.w],
                      b = skip<1, 3>(in) >;
    else
        r = p;
    out[4] = r.x, out[5] = r.y, out[6] = r.z, out[7] = r.w;

    SUBTRACT(out + 8, in, in + 4)
    SUBTRACT(out + 8, out + 8, b)

    unsigned *x = out + 12, *y = out + 16;
    for (int i = 0; i < 4; i++) x[i] = a[i], y[i] = b[i];
    FORWARD(carry_chain!< x, y = (y, x) over 4 limbs >;)

    int signed_limb = int(a[1]);
    carry_chain!< d = a + c over 4 limbs, a = [7, signed_limb, a[2], a[3],], c: bool = 2 > 1, d = out + 20 >;

    unsigned window[5] = {a[0], a[1], a[2], a[3], 0};
    carry_chain!< d = a + b over 4 limbs, a = &window[0], d = window + 1 >;
    for (int i = 0; i < 4; i++) out[24 + i] = window[i + 1];

    unsigned evaluations = 0, scratch[4] = {};
    bool borrow;
    carry_chain!< s = s + s + k over 4 limbs, s = (evaluations++, scratch), k: u32 = evaluations++ >;
    carry_chain!< _, borrow = a - b over 4 limbs, carry_out >;
    carry_chain!< _, carry = a + b over 4 limbs, carry_out, carry = out[30] >;
    out[28] = evaluations, out[29] = borrow, out[31] = 0;

    Quad q = p;
    FORWARD(carry_chain!< d = s + 0 * s over 4 limbs, s = [q.w, q.z, q.y, q.x], d = [q.x, q.y, q.z, q.w] >;)
    out[32] = q.x, out[33] = q.y, out[34] = q.z, out[35] = q.w;

    unsigned long long low = 1ull * a[1] << 32 | a[0];
    unsigned long high = 1ul * a[3] << 32 | a[2];
    {
        unsigned long _cc_place0[] = {1ul * b[1] << 32 | b[0], 1ul * b[3] << 32 | b[2]};
        carry_chain!< s = s + _cc_place0 over 2 u64 limbs, s = [low, high] >;
    }
    out[36] = unsigned(low), out[37] = unsigned(low >> 32), out[38] = unsigned(high), out[39] = unsigned(high >> 32);

    Number number = {{a[0], a[1], a[2], a[3]}};
    FORWARD(carry_chain!< number = number - b over 4 limbs >;)
    for (int i = 0; i < 4; i++) out[40 + i] = number[i];

    awkward(out + 44, a, b, a, b, a, b);
}
