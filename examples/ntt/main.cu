// Checks and times the transform of ntt.cuh, which is the part to copy. The Makefile picks FIELD and LOG_SIZE.

#include "ntt.cuh"

#include <chrono>
#include <cstdio>

carry_chain!< struct Bn254 mod bn254::Scalar over 8 limbs, montgomery >;
carry_chain!< struct BabyBear mod babybear::Fq over 1 limb, montgomery >;
carry_chain!< struct Goldilocks mod goldilocks::Fq over 2 limbs, montgomery >;

using F = FIELD;
constexpr size_t COUNT = size_t(1) << LOG_SIZE;
constexpr size_t BYTES = COUNT * sizeof(F);

// What the transform must leave at `place`, by Horner's rule.
static F expected_at(size_t place, const std::vector<F>& coefficients) {
    unsigned reversed = 0;
    for (int bit = 0; bit < LOG_SIZE; bit++)
        reversed = 2 * reversed + (place >> bit & 1);
    const F x = F::root_of_unity(LOG_SIZE).pow_vartime(reversed);
    F sum = 0;
    for (size_t i = COUNT; i--;)
        sum = sum * x + coefficients[i];
    return sum;
}

static std::vector<F> download(const F* data) {
    std::vector<F> values(COUNT);
    ntt::check(cudaMemcpy(values.data(), data, BYTES, cudaMemcpyDeviceToHost));
    return values;
}

// The median milliseconds of a transform, among forward and inverse ones that take turns.
static double milliseconds(const ntt::Transform<F, LOG_SIZE>& transform, F* data) {
    constexpr int round_trips = 8;
    std::vector<double> times(11);
    for (double& time : times) {
        const auto start = std::chrono::steady_clock::now();
        for (int trip = 0; trip < round_trips; trip++) {
            transform.forward(data);
            transform.inverse(data);
        }
        ntt::check(cudaDeviceSynchronize());
        time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    }
    std::sort(times.begin(), times.end());
    return times[times.size() / 2] / (2 * round_trips);
}

int main() try {
    std::vector<F> coefficients(COUNT, F(3).inv());
    for (size_t i = 1; i < COUNT; i++)
        coefficients[i] = coefficients[i - 1].square() + F(i);

    const ntt::Transform<F, LOG_SIZE> transform;
    F* data;
    ntt::check(cudaMalloc(&data, BYTES));
    ntt::check(cudaMemcpy(data, coefficients.data(), BYTES, cudaMemcpyHostToDevice));
    transform.forward(data);
    const std::vector<F> values = download(data);
    transform.inverse(data);
    const double time = milliseconds(transform, data);

    bool is_right = download(data) == coefficients;
    for (const size_t place : {COUNT / 3, COUNT - 1})
        is_right &= values[place] == expected_at(place, coefficients);
    printf("%.4f ms, answer %s\n", time, is_right ? "right" : "WRONG");
    return !is_right;
} catch (const std::runtime_error& error) {
    fprintf(stderr, "%s\n", error.what());
    return 2;
}
