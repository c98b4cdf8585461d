// The ladder of the elliptic curve method, with a curve for each row and one scalar. examples/cuda/ecm.cu explains
// it. The benchmark declares Zn, LIMBS and STEPS.

extern "C" __global__ void __launch_bounds__(128) timed(unsigned* out, const unsigned* curves, const unsigned* scalar, const unsigned* moduli, unsigned long long count) {
    const unsigned long long row = (blockIdx.x * 128ull + threadIdx.x) / Zn::lanes;
    if (row >= count) return;
    const auto n = Zn::modulus(moduli + LIMBS * row);
    const unsigned d = curves[row];
    Zn px = n.one(), pz = n.zero(), qx = n.residue(2), qz = n.one();
    bool is_swapped = false;
#pragma unroll 1
    for (unsigned place = 0; place < STEPS; place++) {
        const bool bit = scalar[place / 32] >> place % 32 & 1;
        if (bit != is_swapped) {
            const Zn x = px, z = pz;
            px = qx, pz = qz;
            qx = x, qz = z;
        }
        is_swapped = bit;
        const Zn sum = px + pz;
        const Zn difference = px - pz;
        const Zn left = (qx - qz) * sum;
        const Zn right = (qx + qz) * difference;
        const Zn sum_squared = sum.square();
        const Zn difference_squared = difference.square();
        const Zn gap = sum_squared - difference_squared;
        px = sum_squared * difference_squared;
        pz = gap * (difference_squared + gap * d);
        qx = (left + right).square();
        qz = (left - right).square().doubled();
    }
    if (is_swapped) pz = qz;
    pz.to_limbs(out + LIMBS * row);
}
