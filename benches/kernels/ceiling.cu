// Nothing but 32x32->64 multiply-adds, with enough of them independent to fill the pipe. One factor
// is a literal, since a third source register can share a bank with the others and stall it.

extern "C" __global__ void timed(unsigned long long* out, const unsigned long long* in, unsigned rounds) {
    const unsigned long long row = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned long long sums[SUMS];
    for (int i = 0; i < SUMS; i++)
        sums[i] = in[row * SUMS + i];
#pragma unroll 1
    for (unsigned round = 0; round < rounds; round++) {
#pragma unroll
        for (int step = 0; step < STEPS; step++) {
            const unsigned word = sums[(step + 1) % SUMS];
            // ptxas fuses this pair into one IMAD.WIDE, but turns `mad.wide` into a product and two adds.
            asm("{ .reg .u32 low, high; mov.b64 {low, high}, %0;"
                "mad.lo.cc.u32 low, %1, %2, low; madc.hi.u32 high, %1, %2, high;"
                "mov.b64 %0, {low, high}; }"
                : "+l"(sums[step % SUMS])
                : "r"(word), "n"(FACTOR));
        }
    }
    for (int i = 0; i < SUMS; i++)
        out[row * SUMS + i] = sums[i];
}
