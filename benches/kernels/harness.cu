// A batch repeats a few random rows, so that the host can afford a reference for every answer.

typedef unsigned long long u64;

extern "C" __global__ void tile(unsigned* batch, u64 words, const unsigned* pattern, u64 period) {
    for (u64 i = blockIdx.x * (u64)blockDim.x + threadIdx.x; i < words; i += gridDim.x * (u64)blockDim.x)
        batch[i] = pattern[i % period];
}

extern "C" __global__ void count_wrong(u64* wrong, const unsigned* batch, u64 words, const unsigned* pattern,
                                       u64 period) {
    u64 found = 0;
    for (u64 i = blockIdx.x * (u64)blockDim.x + threadIdx.x; i < words; i += gridDim.x * (u64)blockDim.x)
        found += batch[i] != pattern[i % period];
    if (found)
        atomicAdd(wrong, found);
}

// Takes about half a millisecond.
extern "C" __global__ void hold() {
    for (const long long start = clock64(); clock64() - start < 1000000;) {}
}
