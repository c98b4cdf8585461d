// Device functions as their authors write them, for nvcc to compile.
#include <cstdint>

template <int N> struct Words { uint32_t limb[N]; };
struct alignas(16) Quad { uint64_t limb[4]; };

__constant__ uint32_t P[4] = {0xffffff61, 0xffffffff, 0xffffffff, 0x7fffffff};

static __device__ bool is_below(const uint32_t* x, const uint32_t* y) {
    for (int i = 3; i >= 0; i--) {
        if (x[i] != y[i]) return x[i] < y[i];
    }
    return false;
}

// The result is read back, and the comparison leaves early.
__device__ __noinline__ void add(uint32_t* out, const uint32_t* a, const uint32_t* b) {
    uint64_t carry = 0;
    for (int i = 0; i < 4; i++) {
        carry = (carry >> 32) + a[i] + b[i];
        out[i] = static_cast<uint32_t>(carry);
    }
    if (is_below(out, P)) return;
    int64_t borrow = 0;
#pragma unroll 1
    for (int i = 0; i < 4; i++) {
        borrow = (borrow >> 32) + out[i] - P[i];
        out[i] = static_cast<uint32_t>(borrow);
    }
}

// Calls, with a pointer into the stack.
__device__ __noinline__ void triple(uint32_t* out, const uint32_t* a) {
    uint32_t twice[4];
    add(twice, a, a);
    add(out, twice, a);
}

__device__ __noinline__ void multiply(uint64_t* out, const uint64_t* a, const uint64_t* b) {
    uint64_t product[4] = {};
    for (int i = 0; i < 4; i++) {
        unsigned __int128 carry = 0;
        for (int j = 0; i + j < 4; j++) {
            carry = (carry >> 64) + static_cast<unsigned __int128>(a[i]) * b[j] + product[i + j];
            product[i + j] = static_cast<uint64_t>(carry);
        }
    }
    for (int i = 0; i < 4; i++) out[i] = product[i];
}

// A pointer that is one of two.
__device__ __noinline__ void least(uint32_t* out, const uint32_t* a, const uint32_t* b) {
    const uint32_t* from = is_below(a, b) ? a : b;
    for (int i = 0; i < 4; i++) out[i] = from[i];
}

// Arguments by value, in registers and on the stack.
__device__ __noinline__ void small(uint32_t* out, uint32_t k, uint64_t a, bool f, Words<3> b) {
    *out = k + static_cast<uint32_t>(a >> 7) + (f ? b.limb[0] : b.limb[2]);
}

__device__ __noinline__ void large(uint32_t* out, Words<8> a, Words<5> b, Quad c, uint32_t k) {
    *out = (a.limb[0] ^ a.limb[7]) + 3 * b.limb[4] + static_cast<uint32_t>(c.limb[3]) - k;
}

__device__ __noinline__ void larger(uint32_t* out, Words<10> a, Words<12> b, uint32_t k) {
    *out = (a.limb[0] ^ a.limb[9]) + 3 * b.limb[11] - k;
}

__device__ __noinline__ void aligned(uint32_t* out, Quad a, uint32_t k) {
    *out = static_cast<uint32_t>(a.limb[0] + a.limb[3]) - k;
}

__global__ void add_all(uint32_t* out, const uint32_t* a, const uint32_t* b, size_t count) {
    const size_t stride = size_t{blockDim.x} * gridDim.x;
    for (size_t row = size_t{blockIdx.x} * blockDim.x + threadIdx.x; row < count; row += stride) {
        add(out + 4 * row, a + 4 * row, b + 4 * row);
    }
}
