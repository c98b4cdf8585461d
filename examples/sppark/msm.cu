// Times sppark's MSM of 2^LOG_SIZE points and scalars that are already on the GPU: `msm LOG_SIZE`.

#include "common.cuh"

#include <ec/jacobian_t.hpp>
#include <ec/xyzz_t.hpp>
#ifdef POINT_FORMULA
#include "adapter/point.cuh"
#endif

typedef jacobian_t<fp_t> point_t;
typedef xyzz_t<fp_t> bucket_t;
typedef bucket_t::affine_t affine_t;
typedef fr_t scalar_t;

#include <msm/pippenger.cuh>

#ifndef __CUDA_ARCH__
// The points are the first so many multiples of the generator, over and over, so the host knows the answer.
constexpr size_t DISTINCT = 4093;

static affine_t generator() {
#ifdef FEATURE_BLS12_381
    const vec384 x = {0xfb3af00adb22c6bb, 0x6c55e83ff97a1aef, 0xa14e3a3f171bac58,
                      0xc3688c4f9774b905, 0x2695638c4fa9ac0f, 0x17f1d3a73197d794};
    const vec384 y = {0x0caa232946c5e7e1, 0xd03cc744a2888ae4, 0x00db18cb2c04b3ed,
                      0xfcf5e095d5d00af6, 0xa09e30ed741d8ae4, 0x08b3f481e3aaa0f1};
    return affine_t(fp_mont(x).to(), fp_mont(y).to());
#else
    // (1, 2) on BN254, and (-1, 2) on Pallas.
    fp_t x = fp_t::one(), y = x + x;
#ifdef FEATURE_PALLAS
    x.cneg(true);
#endif
    return affine_t(x, y);
#endif
}

static affine_t expected(const std::vector<scalar_t>& scalars) {
    scalar_t sum, multiple = scalar_t::one();
    sum.zero();
    for (size_t i = 0; i < scalars.size(); i++) {
        multiple = i % DISTINCT ? scalar_t(multiple + scalar_t::one()) : scalar_t(scalar_t::one());
        sum += scalars[i] * multiple;
    }
    scalar_t::pow_t bytes;
    sum.to_scalar(bytes);
    point_t product;
    product.inf();
    for (size_t bit = 8 * sizeof bytes; bit--;) {
        product.dbl();
        if (bytes[bit / 8] >> bit % 8 & 1)
            product.add(generator());
    }
    return product;
}

int main(int argc, char** argv) {
    const int log_size = argc == 2 ? atoi(argv[1]) : 0;
    if (log_size < 1 || log_size > 26)
        return fprintf(stderr, "usage: %s LOG_SIZE, from 1 to 26\n", argv[0]), 2;
    const size_t count = size_t(1) << log_size;
    const std::vector<scalar_t> scalars = random_elements<scalar_t>(count);
    std::vector<affine_t> points(count);
    point_t sum;
    sum.inf();
    for (size_t i = 0; i < count; i++) {
        if (i < DISTINCT)
            sum.add(generator());
        points[i] = i < DISTINCT ? affine_t(sum) : points[i - DISTINCT];
    }

    const gpu_t& gpu = select_gpu();
    dev_ptr_t<scalar_t> gpu_scalars(count);
    gpu.HtoD(gpu_scalars.data(), scalars.data(), count);
    msm_t<bucket_t, point_t, affine_t, scalar_t> msm(points.data(), count);
    gpu.sync();
    int error = 0;
    const double time = milliseconds(11, [&] {
        error |= msm.invoke(sum, static_cast<const affine_t*>(nullptr), count, gpu_scalars).code;
    });
    const affine_t answer = sum, wanted = expected(scalars);
    return report(time, &answer, sizeof answer, !error && !memcmp(&answer, &wanted, sizeof answer));
}
#endif
