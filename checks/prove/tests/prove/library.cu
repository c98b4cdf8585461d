// A field as a library's author might write it, with no thought for a prover.
#include <cstdint>

__constant__ uint32_t MODULUS[4] = {0x03707345, 0x13198a2e, 0x85a308d3, 0x243f6a88};

namespace field {
static __device__ bool is_reduced(const uint32_t* x) {
    for (int i = 3; i >= 0; i--)
        if (x[i] != MODULUS[i]) return x[i] < MODULUS[i];
    return false;
}

static __device__ void reduce(uint32_t* out, const uint32_t* x) {
    uint32_t r[4] = {x[0], x[1], x[2], x[3]};
    if (!is_reduced(r))
        asm volatile("sub.cc.u32 %0, %0, %4; subc.cc.u32 %1, %1, %5; subc.cc.u32 %2, %2, %6; subc.u32 %3, %3, %7;"
                     : "+r"(r[0]), "+r"(r[1]), "+r"(r[2]), "+r"(r[3])
                     : "r"(MODULUS[0]), "r"(MODULUS[1]), "r"(MODULUS[2]), "r"(MODULUS[3]));
    for (int i = 0; i < 4; i++) out[i] = r[i];
}

__device__ __noinline__ void add(uint32_t* out, const uint32_t* a, const uint32_t* b) {
    uint32_t sum[4];
    uint64_t carry = 0;
#pragma unroll 1
    for (int i = 0; i < 4; i++) {
        carry += uint64_t{a[i]} + b[i];
        sum[i] = uint32_t(carry);
        carry >>= 32;
    }
    reduce(out, sum);
}

__device__ __noinline__ void mul(uint32_t* out, const uint32_t* a, const uint32_t* b) {
    uint32_t t[9] = {};
    for (int i = 0; i < 4; i++) {
        uint64_t carry = 0;
        for (int j = 0; j < 4; j++) {
            carry += uint64_t{a[j]} * b[i] + t[i + j];
            t[i + j] = uint32_t(carry);
            carry >>= 32;
        }
        t[i + 4] = uint32_t(carry);
    }
    uint64_t above = 0;
    for (int i = 0; i < 4; i++) {
        const uint32_t factor = t[i] * 0xecf2d873u;
        uint64_t carry = 0;
        for (int j = 0; j < 4; j++) {
            carry += uint64_t{factor} * MODULUS[j] + t[i + j];
            t[i + j] = uint32_t(carry);
            carry >>= 32;
        }
        above += carry + t[i + 4];
        t[i + 4] = uint32_t(above);
        above >>= 32;
    }
    reduce(out, t + 4);
}

__device__ __noinline__ void cube(uint32_t* out, const uint32_t* a) {
    uint32_t square[4];
    mul(square, a, a);
    mul(out, square, a);
}
}  // namespace field

__device__ __noinline__ void add_wide(uint64_t* out, const uint64_t* a, const uint64_t* b) {
    const uint64_t low = a[0] + b[0];
    out[1] = a[1] + b[1] + (low < b[0]);
    out[0] = low;
}

__global__ void add_all(uint32_t* out, const uint32_t* a, const uint32_t* b, size_t count) {
    for (size_t row = blockIdx.x * blockDim.x + threadIdx.x; row < count; row += blockDim.x * gridDim.x)
        field::add(out + 4 * row, a + 4 * row, b + 4 * row);
}
