// As much of CUDA as ntt.cuh uses, on one thread of the host. A block's threads are coroutines that switch at a barrier.
#pragma once

#include <ucontext.h>

#include <cstdlib>
#include <cstring>
#include <functional>
#include <vector>

#define __device__
#define __global__
#define __shared__
#define __forceinline__
#define __launch_bounds__(...)
#define __builtin_assume(condition)

struct alignas(16) uint4 { unsigned words[4]; };
struct Index { unsigned x; };
inline Index threadIdx, blockIdx, blockDim;
namespace ntt { uint4 tile[1 << 13]; }

inline unsigned __brev(unsigned word) {
    unsigned reversed = 0;
    for (int bit = 0; bit < 32; bit++)
        reversed = 2 * reversed + (word >> bit & 1);
    return reversed;
}

using cudaError_t = int;
using cudaStream_t = void*;
enum { cudaMemcpyHostToDevice, cudaMemcpyDeviceToHost, cudaFuncAttributeMaxDynamicSharedMemorySize };
struct cudaLaunchConfig_t { unsigned blocks, threads, shared_bytes; cudaStream_t stream; };

inline const char* cudaGetErrorString(cudaError_t) { return "an error of CUDA"; }
inline cudaError_t cudaMalloc(void** memory, size_t bytes) { return !(*memory = memset(malloc(bytes), 0xa5, bytes)); }
inline cudaError_t cudaFree(void* memory) { return free(memory), 0; }
inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, int) { return !memcpy(to, from, bytes); }
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return 0; }
template <class Kernel> cudaError_t cudaFuncSetAttribute(Kernel, int, unsigned bytes) { return bytes > sizeof ntt::tile; }

struct Coroutine { ucontext_t context; char stack[1 << 16]; };
inline Coroutine coroutines[1024];
inline ucontext_t scheduler;
inline std::function<void()> running_kernel;
inline unsigned unfinished;

inline void __syncthreads() { swapcontext(&coroutines[threadIdx.x].context, &scheduler); }

template <class Kernel, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, Kernel kernel, Arguments... arguments) {
    running_kernel = [&] { kernel(arguments...); };
    blockDim.x = config->threads;
    for (blockIdx.x = 0; blockIdx.x < config->blocks; blockIdx.x++) {
        for (unfinished = 0; unfinished < blockDim.x; unfinished++) {
            Coroutine& thread = coroutines[unfinished];
            getcontext(&thread.context);
            thread.context.uc_stack = {thread.stack, 0, sizeof thread.stack};
            thread.context.uc_link = &scheduler;
            makecontext(&thread.context, [] { running_kernel(), unfinished--; }, 0);
        }
        while (unfinished)
            for (threadIdx.x = 0; threadIdx.x < blockDim.x; threadIdx.x++)
                swapcontext(&scheduler, &coroutines[threadIdx.x].context);
    }
    return 0;
}
