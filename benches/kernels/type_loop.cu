// Loops of one operator of the type F. What comes before declares F, and defines CHAINS and STEPS: a
// thread has that many values of x, and each round takes that many steps with all of them.

struct Row {
    F::raw_type x[CHAINS];
    F::raw_type y;
};

template <class Step> __device__ void repeat(Row* out, const Row* in, unsigned rounds, Step step) {
    const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    Row row = in[thread];
    F x[CHAINS], y;
    F::from_limbs(y, row.y);
    const F::Factor factor = y.factor();
    const unsigned k = row.y[0];
#pragma unroll
    for (int i = 0; i < CHAINS; i++)
        F::from_limbs(x[i], row.x[i]);
#pragma unroll 1
    for (unsigned round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < STEPS * CHAINS; i++)
            x[i % CHAINS] = step(x[i % CHAINS], y, factor, k);
    }
#pragma unroll
    for (int i = 0; i < CHAINS; i++)
        x[i].to_limbs(row.x[i]);
    y.to_limbs(row.y);
    out[thread] = row;
}

#define KERNEL(name, expression)                                                                       \
    extern "C" __global__ void name(Row* out, const Row* in, unsigned rounds) {                        \
        repeat(out, in, rounds, [](F x, F y, F::Factor factor, unsigned k) -> F { return expression; }); \
    }
