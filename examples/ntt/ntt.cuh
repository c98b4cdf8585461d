// A number-theoretic transform of 2^LOG values of any declared field, in place on the GPU. It needs C++17.
//
//     const ntt::Transform<Fr, 22> transform;
//     transform.forward(values);    // coefficients in order, to values in bit-reversed order
//     transform.inverse(values);    // and back
//
// The method is Cooley and Tukey's. A stage pairs the values whose indices differ in one bit, from the top bit down.
// The twiddle of a pair is w[b] = root^bitreverse(b), where b is the part of its index above that bit, so one
// table serves every stage. The inverse undoes the stages in the opposite order, as Gentleman and Sande do.
//
// Stages are grouped twice. A *pass* is one launch, in which each block takes a *tile* of values through several
// stages. A *step* is as many of those as a thread can do in its registers; between steps, the tile is in shared memory.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace ntt {

struct Shape {
    // A thread holds 2^thread_bits values, and a block 2^tile_bits.
    int thread_bits;
    int tile_bits;
    // The stages of each pass but the last. The tile's other bits pick neighbours in memory, so that reads are whole lines.
    int strided_stages;
    // The blocks that a multiprocessor should have registers for.
    int resident_blocks;
    // In the last step no two threads share a twiddle. Each may compute its own from one, which spares reading them.
    bool derives_twiddles;
};

// Tuned on Hopper. A tile takes up to 66 KiB of shared memory, which GPUs have from sm_80.
constexpr Shape shape_for(size_t value_bytes) {
    if (value_bytes <= 4) return {5, 14, 10, 2, true};
    if (value_bytes <= 8) return {4, 12, 8, 3, true};
    if (value_bytes <= 32) return {2, 9, 8, 6, false};
    return {2, 8, 6, 3, false};
}

// What all the passes of one transform have in common.
template <class F, int LOG, class Prime> struct Plan {
    using Value = F;
    using Root = Prime;
    using Twiddle = std::conditional_t<std::is_same_v<F, Prime>, typename Prime::Factor, Prime>;

    static constexpr int log = LOG;
    static constexpr Shape shape = shape_for(sizeof(F));
    static constexpr int thread_bits = std::min(shape.thread_bits, LOG);
    static constexpr int tile_bits = std::min(shape.tile_bits, LOG);
    static constexpr int resident_blocks = shape.resident_blocks;
    static constexpr bool derives_twiddles = shape.derives_twiddles;

    static constexpr unsigned held = 1u << thread_bits;
    static constexpr unsigned threads = 1u << (tile_bits - thread_bits);
    static constexpr unsigned blocks = 1u << (LOG - tile_bits);
    static constexpr unsigned tile_bytes = sizeof(F) * (held + 1) * threads;

    // Where element `e` of a tile is in shared memory. The gaps keep a warp's threads in different banks.
    __device__ static unsigned slot(unsigned e) { return e + (e >> thread_bits); }

    __device__ static Twiddle twiddle(const Prime& w) {
        if constexpr (std::is_same_v<F, Prime>) return w.factor();
        else return w;
    }
};

// The tables of one direction.
template <class P> struct Tables {
    // w[b], for each b below half the length.
    typename P::Twiddle* twiddles;
    // If the last step derives its twiddles, the first that each of its threads needs.
    typename P::Root* firsts;
    // 1 / 2^LOG.
    typename P::Twiddle* scale;
};

template <class P> __global__ void fill(Tables<P> tables, typename P::Root root) {
    using Root = typename P::Root;
    const unsigned b = blockIdx.x * blockDim.x + threadIdx.x;
    if (b >= 1u << P::log >> 1) return;
    const Root w = root.pow_vartime(__brev(2 * b) >> (32 - P::log));
    tables.twiddles[b] = P::twiddle(w);
    if (P::derives_twiddles && 2 * b % P::held == 0) tables.firsts[2 * b / P::held] = w;
    if (b == 0) *tables.scale = P::twiddle(Root(1u << P::log).inv());
}

// The stages for the bits of an index that are below HIGH, as far down as one launch can take them.
template <class P, int HIGH, bool IS_INVERSE> struct Pass {
    using F = typename P::Value;
    using Twiddle = typename P::Twiddle;

    static constexpr int low = HIGH > P::tile_bits ? HIGH - P::shape.strided_stages : 0;
    static constexpr int stages = HIGH - low;
    // The low bits of an element's number that are the low bits of its index too.
    static constexpr int neighbour_bits = low ? P::tile_bits - stages : 0;
    // After the stage for bit 0, a step with no stages spreads each thread's values out, so that warps store whole lines.
    static constexpr int steps = (stages + P::thread_bits - 1) / P::thread_bits + (low == 0);

    // The index of this block's first element.
    __device__ static unsigned tile_start() {
        constexpr int skipped = low - neighbour_bits;
        return (blockIdx.x >> skipped << (skipped + P::tile_bits)) + (blockIdx.x % (1u << skipped) << neighbour_bits);
    }

    // How far after that element `e` is.
    __device__ static unsigned distance(unsigned e) { return (e >> neighbour_bits << low) + e % (1u << neighbour_bits); }

    template <class W> __device__ __forceinline__ static void butterfly(F& u, F& v, const W& w) {
        if (!IS_INVERSE) v = v * w;
        butterfly(u, v);
        if (IS_INVERSE) v = v * w;
    }

    __device__ __forceinline__ static void butterfly(F& u, F& v) {
        const F difference = u - v;
        u += v;
        v = difference;
    }

    // The stages for the low COUNT bits of m in x[m]. Bit 0 of m is bit BIT of the index, and `index` is that of x[0].
    template <int BIT, int COUNT>
    __device__ __forceinline__ static void butterflies(F (&x)[P::held], unsigned index, const Tables<P>& tables) {
        constexpr bool is_top = BIT + P::thread_bits == P::log;
        constexpr bool derives = BIT == 0 && P::derives_twiddles;
        const unsigned group = is_top ? 0 : index >> (BIT + P::thread_bits);

        // These hold because w[2b] squared is w[b], and w[b + r] is w[b] w[r] where b and r share no bit.
        typename P::Root firsts[P::thread_bits];
#pragma unroll
        for (int bit = 0; bit < (derives ? COUNT : 0); bit++)
            firsts[bit] = bit ? firsts[bit - 1].square() : tables.firsts[group];

#pragma unroll
        for (int stage = 0; stage < COUNT; stage++) {
            const int bit = IS_INVERSE ? stage : COUNT - 1 - stage;
            const Twiddle* const twiddles = tables.twiddles + group * (P::held >> (bit + 1));
#pragma unroll
            for (unsigned pair = 0; pair < P::held / 2; pair++) {
                const unsigned r = pair >> bit;
                F& u = x[pair + (r << bit)];
                F& v = x[pair + ((r + 1) << bit)];
                if (is_top && r == 0) butterfly(u, v);
                else if (!derives) butterfly(u, v, Twiddle(twiddles[r]));
                else if (r == 0) butterfly(u, v, firsts[bit]);
                else butterfly(u, v, firsts[bit] * Twiddle(tables.twiddles[r]));
            }
        }
    }

    // The steps from this one on. A thread puts its values back where it found them, so one barrier parts two steps.
    template <int STEP> __device__ __forceinline__ static void run(F* data, F* tile, const Tables<P>& tables) {
        constexpr int stages_left = stages - (IS_INVERSE ? steps - 1 - STEP : STEP) * P::thread_bits;
        constexpr int count = stages_left < 0 ? 0 : stages_left < P::thread_bits ? stages_left : P::thread_bits;
        // This thread's elements are `first + (m << bit)`.
        constexpr int bit = count ? neighbour_bits + stages_left - count : P::tile_bits - P::thread_bits;
        const unsigned first = (threadIdx.x >> bit << (bit + P::thread_bits)) + threadIdx.x % (1u << bit);
        const unsigned index = tile_start() + distance(first);
        F* const global = data + index;
        F* const shared = tile + P::slot(first);

        F x[P::held];
#pragma unroll
        for (unsigned m = 0; m < P::held; m++)
            x[m] = STEP == 0 ? global[distance(m << bit)] : shared[P::slot(m << bit)];
        if constexpr (count > 0) butterflies<low + bit - neighbour_bits, count>(x, index, tables);

        if constexpr (STEP + 1 < steps) {
#pragma unroll
            for (unsigned m = 0; m < P::held; m++)
                shared[P::slot(m << bit)] = x[m];
            __syncthreads();
            run<STEP + 1>(data, tile, tables);
        } else {
            const Twiddle scale = *tables.scale;
#pragma unroll
            for (unsigned m = 0; m < P::held; m++)
                global[distance(m << bit)] = IS_INVERSE && HIGH == P::log ? x[m] * scale : x[m];
        }
    }
};

template <class P, int HIGH, bool IS_INVERSE>
__global__ void __launch_bounds__(P::threads, P::resident_blocks) run_pass(typename P::Value* data, Tables<P> tables) {
    extern __shared__ uint4 tile[];
    __builtin_assume(threadIdx.x < P::threads);
    Pass<P, HIGH, IS_INVERSE>::template run<0>(data, reinterpret_cast<typename P::Value*>(tile), tables);
}

inline void check(cudaError_t error) {
    if (error) throw std::runtime_error(cudaGetErrorString(error));
}

template <class Kernel, class... Arguments>
void launch(Kernel kernel, unsigned blocks, unsigned threads, unsigned shared_bytes, cudaStream_t stream, Arguments... arguments) {
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes));
    const cudaLaunchConfig_t config = {blocks, threads, shared_bytes, stream};
    check(cudaLaunchKernelEx(&config, kernel, arguments...));
}

// For an extension, `Prime` is the type of its coefficients. A failure of CUDA is thrown as a `std::runtime_error`.
template <class F, int LOG, class Prime = F> class Transform {
    static_assert(LOG >= 1 && LOG <= 31, "the length must be from 2 to 2^31");
    static_assert(LOG <= Prime::two_adicity, "the field has no root of unity of this order");
    using P = Plan<F, LOG, Prime>;

  public:
    // Makes the twiddles, on the current GPU.
    Transform() {
        const Prime root = Prime::root_of_unity(LOG);
        forward_tables = make_tables(root);
        inverse_tables = make_tables(root.inv());
        check(cudaStreamSynchronize(nullptr));
    }

    // Leaves the polynomial's value at root_of_unity(LOG)^i in data[bitreverse(i)].
    void forward(F* data, cudaStream_t stream = nullptr) const { passes<LOG, false>(data, forward_tables, stream); }

    void inverse(F* data, cudaStream_t stream = nullptr) const { passes<LOG, true>(data, inverse_tables, stream); }

  private:
    std::vector<std::unique_ptr<void, decltype(&cudaFree)>> allocations;
    Tables<P> forward_tables, inverse_tables;

    template <class T> T* allocate(size_t count) {
        void* memory;
        check(cudaMalloc(&memory, count * sizeof(T)));
        allocations.emplace_back(memory, &cudaFree);
        return static_cast<T*>(memory);
    }

    Tables<P> make_tables(const Prime& root) {
        constexpr unsigned half = 1u << (LOG - 1);
        const Tables<P> tables = {allocate<typename P::Twiddle>(half), allocate<Prime>(2 * half / P::held), allocate<typename P::Twiddle>(1)};
        launch(fill<P>, (half + 127) / 128, 128, 0, nullptr, tables, root);
        return tables;
    }

    template <int HIGH, bool IS_INVERSE> static void passes(F* data, const Tables<P>& tables, cudaStream_t stream) {
        constexpr int low = Pass<P, HIGH, IS_INVERSE>::low;
        if constexpr (low > 0 && IS_INVERSE) passes<low, true>(data, tables, stream);
        launch(run_pass<P, HIGH, IS_INVERSE>, P::blocks, P::threads, P::tile_bytes, stream, data, tables);
        if constexpr (low > 0 && !IS_INVERSE) passes<low, false>(data, tables, stream);
    }
};

}  // namespace ntt
