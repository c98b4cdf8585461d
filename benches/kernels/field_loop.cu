// The one loop around every contender. What comes before defines LIMBS, which operation this is,
// and FUNCTION, which has the parameters that `emit cuda` gives it.

static __device__ __forceinline__ void load(unsigned* number, const uint4* row, int index) {
    for (int i = 0; i < LIMBS / 4; i++) {
        const uint4 words = row[index * (LIMBS / 4) + i];
        number[4 * i] = words.x, number[4 * i + 1] = words.y;
        number[4 * i + 2] = words.z, number[4 * i + 3] = words.w;
    }
}

static __device__ __forceinline__ void store(uint4* row, int index, const unsigned* number) {
    for (int i = 0; i < LIMBS / 4; i++)
        row[index * (LIMBS / 4) + i] = {number[4 * i], number[4 * i + 1], number[4 * i + 2], number[4 * i + 3]};
}

extern "C" __global__ void timed(uint4* out, const uint4* in, unsigned rounds) {
    const unsigned long long thread = blockIdx.x * blockDim.x + threadIdx.x;
    in += thread * (INPUTS * LIMBS / 4);
    out += thread * (OUTPUTS * LIMBS / 4);
    unsigned state[OUTPUTS][LIMBS];
    for (int i = 0; i < OUTPUTS; i++)
        load(state[i], in, i);
    unsigned *x = state[0], *y = state[1];
#pragma unroll 1
    for (unsigned round = 0; round < rounds; round++) {
#if defined(OPERATION_multiply)
        FUNCTION(x, x, y);
        FUNCTION(y, y, x);
#elif defined(OPERATION_square)
        FUNCTION(x, x);
        FUNCTION(y, y);
#else
        // A new point in each round, as in a multi-scalar multiplication, so nothing can be hoisted.
        unsigned x2[LIMBS], y2[LIMBS], *zz = state[2], *zzz = state[3];
        load(x2, in, 4);
        load(y2, in, 5);
        in += INPUTS * LIMBS / 4;
        FUNCTION(x, y, zz, zzz, x2, zz, x, y2, zzz, y);
#endif
    }
    for (int i = 0; i < OUTPUTS; i++)
        store(out, i, state[i]);
}
