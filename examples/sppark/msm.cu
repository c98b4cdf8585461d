// Times sppark's MSM of 2^LOG_SIZE points and scalars that are already on the GPU: `msm LOG_SIZE [skewed] [best]`.
// With `skewed` most scalars are small. With `best` it takes its fastest window in place of its default.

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

// sppark takes its window from the count of points that it is made for: 2^(bits + 8) of them give it that many bits.
static size_t count_for_window(int bits) { return size_t(1) << (bits + 8); }

int main(int argc, char** argv) {
    const auto has = [&](const std::string& word) { return std::find(argv + 1, argv + argc, word) != argv + argc; };
    const int log_size = argc == 2 + has("skewed") + has("best") ? atoi(argv[1]) : 0;
    if (log_size < 1 || log_size > 26)
        return fprintf(stderr, "usage: %s LOG_SIZE [skewed] [best], with LOG_SIZE from 1 to 26\n", argv[0]), 2;
    const size_t count = size_t(1) << log_size;
    std::vector<scalar_t> scalars = random_elements<scalar_t>(count);
    if (has("skewed"))
        skew(scalars);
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
    dev_ptr_t<affine_t> gpu_points(count);
    gpu.HtoD(gpu_scalars.data(), scalars.data(), count);
    gpu.HtoD(gpu_points.data(), points.data(), count);
    gpu.sync();
    int error = 0;
    const auto time_if_made_for = [&](size_t planned_count, int repeats) {
        msm_t<bucket_t, point_t, affine_t, scalar_t> msm(nullptr, planned_count);
        return milliseconds(repeats, [&] { error |= msm.invoke(sum, gpu_points, count, gpu_scalars).code; });
    };
    size_t planned_count = count;
    if (has("best")) {
        double least = time_if_made_for(count, 1);
        for (int bits = 10; bits <= 18; bits++) {
            const double time = time_if_made_for(count_for_window(bits), 1);
            if (time < least) {
                least = time;
                planned_count = count_for_window(bits);
            }
        }
    }
    const double time = time_if_made_for(planned_count, 11);
    const affine_t answer = sum, wanted = expected(scalars);
    return report(time, &answer, sizeof answer, !error && !memcmp(&answer, &wanted, sizeof answer));
}
#endif
