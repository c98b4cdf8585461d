// `transform<..>(file)` replaces the plain values in a file with their forward transform, and then their inverse one.
// The test adds a `main` that calls it.

#include "ntt.cuh"

#include <fstream>

carry_chain!< struct Bn254 mod bn254::Scalar over 8 limbs, montgomery >;
carry_chain!< struct BabyBear mod babybear::Fq over 1 limb, montgomery >;
carry_chain!< struct Quartic mod babybear::Fq over 1 limb, montgomery, adjoin u.pow(4) = 11 >;
carry_chain!< struct Goldilocks mod goldilocks::Fq over 1 u64 limb, lazy >;

template <class F, int LOG, class Prime> void transform(const char* path) {
    using Limbs = typename Prime::raw_type;
    constexpr size_t bytes = sizeof(F) << LOG;
    std::vector<Prime> input(bytes / sizeof(Prime)), output(input.size());
    std::ifstream reader(path, std::ios::binary);
    for (Prime& value : input) {
        Limbs limbs;
        reader.read(reinterpret_cast<char*>(limbs), sizeof limbs);
        Prime::from_limbs(value, limbs);
    }

    const ntt::Transform<F, LOG, Prime> transform;
    void* data;
    ntt::check(cudaMalloc(&data, bytes));
    std::ofstream writer(path, std::ios::binary);
    for (const bool is_inverse : {false, true}) {
        ntt::check(cudaMemcpy(data, input.data(), bytes, cudaMemcpyHostToDevice));
        is_inverse ? transform.inverse(static_cast<F*>(data)) : transform.forward(static_cast<F*>(data));
        ntt::check(cudaMemcpy(output.data(), data, bytes, cudaMemcpyDeviceToHost));
        for (const Prime& value : output) {
            Limbs limbs;
            value.to_limbs(limbs);
            writer.write(reinterpret_cast<char*>(limbs), sizeof limbs);
        }
    }
    ntt::check(cudaFree(data));
}
