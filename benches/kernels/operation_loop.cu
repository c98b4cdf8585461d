// The one loop around every contender of `operations`. What comes before defines LIMBS in a residue,
// RESIDUES in a value, SLOTS for values in a state, and STEP(s), which calls the contender on a state.
// A thread has CHAINS independent states, and each round takes STEPS steps with all of them.

extern "C" __global__ void timed(unsigned* out, const unsigned* in, unsigned rounds) {
    constexpr int ROW = CHAINS * SLOTS * RESIDUES * LIMBS;
    const unsigned long long thread = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned state[CHAINS][SLOTS][RESIDUES][LIMBS];
    unsigned* words = state[0][0][0];
#pragma unroll
    for (int i = 0; i < ROW; i++)
        words[i] = in[thread * ROW + i];
#pragma unroll 1
    for (unsigned round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < STEPS * CHAINS; i++) {
            STEP(state[i % CHAINS]);
        }
    }
#pragma unroll
    for (int i = 0; i < ROW; i++)
        out[thread * ROW + i] = words[i];
}
