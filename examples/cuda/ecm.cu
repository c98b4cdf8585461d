// Stage 1 of the elliptic curve method (Lenstra, 1987), on Montgomery's curves (Montgomery, "Speeding the Pollard
// and elliptic curve methods of factorization", 1987). It finds a factor that is planted in a number of 998 bits:
// on the GPU with four lanes for each curve, or by the same code on the host if there is no GPU.

#include <cstdio>
#include <vector>

carry_chain!< struct Zn mod n over 32 limbs, montgomery, lanes 4 >;
carry_chain!< struct U1024 over 32 limbs, lanes 4 >;

const unsigned LIMBS = 32, CURVES = 4096, BLOCK = 128;

// A curve finds a prime factor if its order modulo that prime has no prime power above this.
const unsigned BOUND = 500;

struct Point {
    Zn x, z;
};

// Makes p into 2 p and q into p + q, where q - p has the x of 2. The curve is y^2 = x^3 + (4 d - 2) x^2 + x, or
// its twist.
__host__ __device__ inline void double_and_add(Point& p, Point& q, unsigned d) {
    const Zn sum = p.x + p.z;
    const Zn difference = p.x - p.z;
    const Zn left = (q.x - q.z) * sum;
    const Zn right = (q.x + q.z) * difference;
    const Zn sum_squared = sum.square();
    const Zn difference_squared = difference.square();
    const Zn gap = sum_squared - difference_squared;
    p = {sum_squared * difference_squared, gap * (difference_squared + gap * d)};
    q = {(left + right).square(), (left - right).square().doubled()};
}

// Multiplies a point of the curve `d` by a scalar of `bits` bits, and writes what its z has in common with `number`.
__host__ __device__ void stage_one(unsigned* factor, const unsigned* number, unsigned d, const unsigned* scalar, unsigned bits) {
    const auto n = Zn::modulus(number);
    Point p = {n.one(), n.zero()};
    Point q = {n.residue(2), n.one()};
    bool is_swapped = false;
    for (unsigned place = bits; place-- != 0;) {
        const bool bit = scalar[place / 32] >> place % 32 & 1;
        if (bit != is_swapped) {
            const Point other = p;
            p = q;
            q = other;
        }
        is_swapped = bit;
        double_and_add(p, q, d);
    }
    if (is_swapped) p = q;
    U1024 z;
    p.z.to_limbs(z);
    z.gcd(U1024::load(number)).store(factor);
}

__host__ __device__ inline unsigned parameter_of(unsigned curve) { return curve + 2; }

__global__ void __launch_bounds__(BLOCK) try_curves(unsigned* factors, const unsigned* number, const unsigned* scalar, unsigned bits) {
    const unsigned curve = (blockIdx.x * BLOCK + threadIdx.x) / Zn::lanes;
    if (curve < CURVES) stage_one(factors + LIMBS * curve, number, parameter_of(curve), scalar, bits);
}

// The least common multiple of 1 to BOUND.
static U1024 smooth_scalar() {
    U1024 scalar = 1;
    for (unsigned k = 2; k <= BOUND; k++) scalar *= U1024(k) / scalar.gcd(k);
    return scalar;
}

static bool succeeds(cudaError_t error) {
    if (error) printf("GPU: %s\n", cudaGetErrorString(error));
    return !error;
}

// What each curve finds, or nothing if the GPU fails.
static std::vector<unsigned> on_gpu(const U1024& number, const U1024& scalar) {
    unsigned* memory;
    if (!succeeds(cudaMallocManaged(&memory, 4 * LIMBS * (2 + CURVES)))) return {};
    unsigned* const factors = memory + 2 * LIMBS;
    number.store(memory);
    scalar.store(memory + LIMBS);
    try_curves<<<CURVES * Zn::lanes / BLOCK, BLOCK>>>(factors, memory, memory + LIMBS, scalar.bit_len());
    std::vector<unsigned> found;
    if (succeeds(cudaGetLastError()) && succeeds(cudaDeviceSynchronize())) found.assign(factors, factors + LIMBS * CURVES);
    cudaFree(memory);
    return found;
}

// The same, as far as the first curve that finds anything.
static std::vector<unsigned> on_host(const U1024& number, const U1024& scalar) {
    unsigned number_limbs[LIMBS], scalar_limbs[LIMBS], factor[LIMBS];
    number.store(number_limbs);
    scalar.store(scalar_limbs);
    std::vector<unsigned> found;
    for (unsigned curve = 0; curve < CURVES; curve++) {
        stage_one(factor, number_limbs, parameter_of(curve), scalar_limbs, scalar.bit_len());
        found.insert(found.end(), factor, factor + LIMBS);
        if (U1024::load(factor) != 1) break;
    }
    return found;
}

int main() {
    // The other factors are Mersenne primes, and far too large to be found.
    const U1024 planted = 1000000007;
    const U1024 number = planted * U1024::mask(607) * U1024::mask(127) * U1024::mask(127) * U1024::mask(107);

    const bool has_gpu = cudaFree(nullptr) == cudaSuccess;
    const char* const where = has_gpu ? "GPU" : "host";
    const std::vector<unsigned> found = (has_gpu ? on_gpu : on_host)(number, smooth_scalar());
    for (unsigned curve = 0; curve < found.size() / LIMBS; curve++) {
        const U1024 factor = U1024::load(&found[LIMBS * curve]);
        if (factor == 1) continue;
        char text[U1024::digits];
        printf("%s: curve %u finds the factor %s\n", where, curve, factor.to_decimal(text));
        return factor != planted;
    }
    printf("%s: no curve finds a factor\n", where);
    return 1;
}
