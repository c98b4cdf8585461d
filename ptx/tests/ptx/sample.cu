// Makes a compiler use calls, structures, a switch, each memory space and 128-bit arithmetic.
typedef unsigned long long u64;
typedef unsigned __int128 u128;

struct Digits {
    signed char digit[6];
    short sum;
};

__constant__ unsigned primes[4] = {3, 5, 7, 11};

__attribute__((noinline)) __device__ Digits digits(u64 value) {
    Digits result = {};
    for (int i = 0; i < 6; i++, value /= 1000) {
        result.digit[i] = (signed char)(value % 1000);
        result.sum += result.digit[i];
    }
    return result;
}

__device__ u64 mix(u64 a, u64 b) {
    switch (a % 7) {
    case 0: return (u64)((u128)a * b % (b | 1) + (((u128)a << 64 | b) / (a | 3)));
    case 1: return (u64)((long long)a >> (b & 63));
    case 2: return a << 13 | a >> 51;
    case 3: return (unsigned)a % primes[b % 4];
    case 4: return (u64)digits(a).digit[b % 6];
    case 5: return (u64)digits(b).sum;
    default: return (int)a < (short)b ? a : ~b;
    }
}

// Each thread writes the answer of the thread opposite it in its block.
extern "C" __global__ void k(u64 *out, const u64 *__restrict__ a, const u64 *__restrict__ b, u64 count) {
    __shared__ u64 answers[128];
    u64 row = blockIdx.x * 128ull + threadIdx.x;
    answers[threadIdx.x] = row < count ? mix(a[row], b[row]) : 0;
    __syncthreads();
    if (row < count) out[row] = answers[127 - threadIdx.x];
}
