// Calls carry-chain between two kernels of our own, on one stream and with no copies.
//
// 2^1279 - 1 is prime, so by Fermat's theorem each base to that power is the base again. Without a
// GPU the same launch runs on the emulator, with pointers on the host.

#include <carry_chain.h>

#include <cstdio>
#include <cstdlib>
#include <vector>

constexpr int LIMBS = 40;

struct Number {
    uint32_t limbs[LIMBS];
};

__host__ __device__ Number base_of(uint32_t row) {
    Number base{};
    for (int limb = 0; limb < LIMBS - 1; ++limb) base.limbs[limb] = (row * LIMBS + limb) * 0x9e3779b9u;
    return base;
}

__host__ __device__ bool equal(const Number& a, const Number& b) {
    uint32_t difference = 0;
    for (int limb = 0; limb < LIMBS; ++limb) difference |= a.limbs[limb] ^ b.limbs[limb];
    return difference == 0;
}

__global__ void fill(Number* bases) {
    const uint32_t row = blockIdx.x * blockDim.x + threadIdx.x;
    bases[row] = base_of(row);
}

__global__ void count_right(unsigned* count, const Number* powers, const Number* bases) {
    const uint32_t row = blockIdx.x * blockDim.x + threadIdx.x;
    if (equal(powers[row], bases[row])) atomicAdd(count, 1);
}

void check(carry_chain_status status) {
    if (status == CARRY_CHAIN_OK) return;
    std::fprintf(stderr, "%s\n", carry_chain_error_message());
    std::exit(1);
}

void check(cudaError_t status) {
    if (status == cudaSuccess) return;
    std::fprintf(stderr, "%s\n", cudaGetErrorString(status));
    std::exit(1);
}

// `powers` and `bases` may be on the host or on the GPU.
void raise(const carry_chain_device* device, Number* powers, const Number* bases, unsigned rows, cudaStream_t stream) {
    Number prime;
    for (uint32_t& limb : prime.limbs) limb = 0xffffffff;
    prime.limbs[LIMBS - 1] >>= 1;

    // A real program would keep the kernel, which holds its compiled code.
    carry_chain_kernel* kernel;
    check(carry_chain_kernel_new("a.pow(p) mod m over 40 limbs, p: public", &kernel));
    const carry_chain_result result = {powers, rows * sizeof(Number)};
    const carry_chain_operand operands[] = {
        {"a", bases, rows * sizeof(Number), false},
        {"p", &prime, sizeof prime, true},
        {"m", &prime, sizeof prime, true},
    };
    check(carry_chain_launch(kernel, device, &result, 1, operands, 3, stream, 0));
    carry_chain_kernel_free(kernel);
}

unsigned right_on_the_gpu(const carry_chain_device* device, unsigned rows) {
    cudaStream_t stream;
    Number *bases, *powers;
    unsigned* count;
    check(cudaStreamCreate(&stream));
    check(cudaMalloc(&bases, rows * sizeof(Number)));
    check(cudaMalloc(&powers, rows * sizeof(Number)));
    check(cudaMalloc(&count, sizeof(unsigned)));
    check(cudaMemsetAsync(count, 0, sizeof(unsigned), stream));

    fill<<<rows / 128, 128, 0, stream>>>(bases);
    raise(device, powers, bases, rows, stream);
    count_right<<<rows / 128, 128, 0, stream>>>(count, powers, bases);

    unsigned right = 0;
    check(cudaMemcpyAsync(&right, count, sizeof right, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    check(cudaFree(count));
    check(cudaFree(powers));
    check(cudaFree(bases));
    check(cudaStreamDestroy(stream));
    return right;
}

unsigned right_on_the_host(const carry_chain_device* device, unsigned rows) {
    std::vector<Number> bases(rows), powers(rows);
    for (unsigned row = 0; row < rows; ++row) bases[row] = base_of(row);
    raise(device, powers.data(), bases.data(), rows, nullptr);
    unsigned right = 0;
    for (unsigned row = 0; row < rows; ++row) right += equal(powers[row], bases[row]);
    return right;
}

int main() {
    carry_chain_device* device;
    check(carry_chain_device_open("auto", &device));
    const bool is_gpu = carry_chain_device_is_gpu(device);
    const unsigned rows = is_gpu ? 1 << 16 : 4;
    const unsigned right = is_gpu ? right_on_the_gpu(device, rows) : right_on_the_host(device, rows);
    std::printf("%u of %u powers are right on %s\n", right, rows, carry_chain_device_name(device));
    carry_chain_device_close(device);
    return right == rows ? 0 : 1;
}
