// A power with a modulus for each row, as a user would write it. The benchmark declares Zn, LIMBS and POWER.

extern "C" __global__ void __launch_bounds__(128) timed(unsigned* out, const unsigned* bases, const unsigned* exponents, const unsigned* moduli, unsigned long long count) {
    const unsigned long long row = (blockIdx.x * 128ull + threadIdx.x) / Zn::lanes;
    if (row >= count) return;
    const auto n = Zn::modulus(moduli + LIMBS * row);
    n.residue(bases + LIMBS * row).POWER(exponents + LIMBS * row, LIMBS).to_limbs(out + LIMBS * row);
}
