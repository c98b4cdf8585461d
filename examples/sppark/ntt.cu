// Times sppark's NTT of 2^LOG_SIZE elements that are already on the GPU: `ntt LOG_SIZE`.

#include "common.cuh"

#include <ntt/ntt.cuh>

#ifndef __CUDA_ARCH__
int main(int argc, char** argv) {
    const int log_size = argc == 2 ? atoi(argv[1]) : 0;
    if (log_size < 1 || log_size > 26)
        return fprintf(stderr, "usage: %s LOG_SIZE, from 1 to 26\n", argv[0]), 2;
    const size_t count = size_t(1) << log_size, bytes = count * sizeof(fr_t);
    const gpu_t& gpu = select_gpu();
    const std::vector<fr_t> input = random_elements<fr_t>(count);
    std::vector<fr_t> output(count), restored(count);
    dev_ptr_t<fr_t> data(count);
    const auto transform = [&](NTT::InputOutputOrder order, NTT::Direction direction) {
        NTT::Base_dev_ptr(gpu, data, log_size, order, direction, NTT::Type::standard);
    };
    // sppark has a kernel for each order, and a prover runs both.
    const auto forward = [&] { transform(NTT::InputOutputOrder::NR, NTT::Direction::forward); };
    const auto inverse = [&] { transform(NTT::InputOutputOrder::RN, NTT::Direction::inverse); };

    gpu.HtoD(data.data(), input.data(), count);
    forward();
    gpu.DtoH(output.data(), data.data(), count);
    inverse();
    constexpr int round_trips = 8;
    const double time = milliseconds(11, [&] {
        for (int i = 0; i < round_trips; i++)
            forward(), inverse();
        gpu.sync();
    });
    gpu.DtoH(restored.data(), data.data(), count);
    gpu.sync();
    return report(time / (2 * round_trips), output.data(), bytes, !memcmp(input.data(), restored.data(), bytes));
}
#endif
