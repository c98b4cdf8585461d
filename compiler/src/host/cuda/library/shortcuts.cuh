// What a formula of a type with `lanes` asks before it takes its faster way.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 750
// Whether all 32 lanes are here together. The `tag` keeps a compiler from joining the tests of different formulas.
CARRY_CHAIN_INLINE bool is_whole_warp(unsigned tag) {
    unsigned active;
    asm volatile("activemask.b32 %0; /* %1 */" : "=r"(active) : "r"(tag));
    return active == ~0u;
}
#endif

// The shared memory in which a warp convolves. One pool serves all the types of a kernel, so its function has C's
// linkage, which ignores namespaces. A warp's piece depends only on the block, so no two warps meet whatever their types.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
enum : unsigned { pool_bytes = 33792 };

#ifdef __CUDACC__
#define CARRY_CHAIN_ON_DEVICE __device__
#define CARRY_CHAIN_SHARED __shared__
#else
#define CARRY_CHAIN_ON_DEVICE __attribute__((device))
#define CARRY_CHAIN_SHARED __attribute__((shared))
#endif

#ifdef CARRY_CHAIN_SHARED_POOL
extern "C" CARRY_CHAIN_ON_DEVICE const void* carry_chain_shared_pool();
#else
#define CARRY_CHAIN_SHARED_POOL
extern "C" CARRY_CHAIN_ON_DEVICE inline const void* carry_chain_shared_pool() {
    alignas(128) static CARRY_CHAIN_SHARED unsigned char pool[pool_bytes];
    return pool;
}
#endif

// The size of each warp's piece: a quarter of the pool, an eighth, or in a larger block nothing.
CARRY_CHAIN_INLINE unsigned warp_bytes() {
    unsigned x, y, z;
    asm("mov.u32 %0, %%ntid.x; mov.u32 %1, %%ntid.y; mov.u32 %2, %%ntid.z;" : "=r"(x), "=r"(y), "=r"(z));
    return x * y * z <= 128 ? pool_bytes / 4 : x * y * z <= 256 ? pool_bytes / 8 : 0;
}

// Where this warp's piece starts.
CARRY_CHAIN_INLINE unsigned warp_memory() {
    unsigned start, x, y, z, width, height;
    asm("{ .reg .u64 offset; cvta.to.shared.u64 offset, %1; cvt.u32.u64 %0, offset; }" : "=r"(start) : "l"(carry_chain_shared_pool()));
    asm("mov.u32 %0, %%tid.x; mov.u32 %1, %%tid.y; mov.u32 %2, %%tid.z;" : "=r"(x), "=r"(y), "=r"(z));
    asm("mov.u32 %0, %%ntid.x; mov.u32 %1, %%ntid.y;" : "=r"(width), "=r"(height));
    return start + (x + width * (y + height * z)) / 32 * warp_bytes();
}
#endif
