// The members that no formula can stand for, on the side that the argument names. It prints each line that fails.

#include <stdio.h>

carry_chain!< struct Fr mod bn254::Scalar over 8 limbs, montgomery {
    const G = 5;
    const RC = [[3, -5], [7, G * G]];
    fn plus(self, b: Fr) = self + b;
    fn is_zero(self) = self == 1;
} >;
carry_chain!< struct Bear mod babybear::Fq over 1 limb, montgomery >;
carry_chain!< struct Bear4 mod babybear::Fq over 1 limb, montgomery, adjoin u.pow(4) = 11 { const U = u; } >;
carry_chain!< struct Small mod 101 over 1 u64 limb >;
carry_chain!< struct I128 over 4 limbs, signed >;
carry_chain!< struct U192 over 3 u64 limbs >;

struct Curve {
    carry_chain!< struct Fq mod 97 over 1 limb >;
};

#define CHECK(...) if (!(__VA_ARGS__)) printf("line %d\n", __LINE__)

constexpr Fr SEVEN(7), ROOT = Fr::parse("0x2a3c09f0"), ENTRY = Fr::RC(1, 1);
constexpr Bear4 FIVE = Bear(5);
static_assert(Small(-1).raw()[0] == 100 && Small(1010ull + 7)[0] == 7 && Small::modulus(0) == 101, "");
static_assert(I128(-1)[3] == ~0u && U192(I128(-1))[2] == ~0ull && Fr::modulus(7) == 0x30644e72, "");
static_assert(Bear::one()[0] == 0x0ffffffe && Bear::two_adicity == 27, "");

__host__ __device__ void check(unsigned one) {
    constexpr Fr seven = SEVEN, root = ROOT, entry = ENTRY;
    constexpr Bear4 five = FIVE;
    CHECK(seven == Fr::one() * 7 && root == Fr::one() * 0x2a3c09f0 && entry == 25);
    CHECK(Fr::G() == 5 && Fr::RC(0, one) == -5 && Fr::RC(one, 0) == 7);
    CHECK(seven.plus(1) == 8 && Fr::plus(seven, 1) == 8 && Fr::one().is_zero());
    CHECK(Curve::Fq(10).square() == 3);

    Small small = 1;
    CHECK(!Small::parse(small, "101") && small == 0 && Small::parse(small, "-0x1") && small == 100);
    CHECK(!Small::parse(small, "") && !Small::parse(small, "1 ") && !Small::parse(small, "0x"));
    I128 wide;
    CHECK(I128::parse(wide, "-0x80000000000000000000000000000000") && wide == I128(1) << 127);
    CHECK(!I128::parse(wide, "0x80000000000000000000000000000000"));
    U192 natural;
    CHECK(!U192::parse(natural, "-1") && U192::parse(natural, "-0") && !natural);

    // No count or exponent is narrowed or wrapped.
    CHECK(Small(3).pow(-int(one)) == 34 && Small(3).pow(U192(one) << 64) == 16 && Small(3).pow(I128(-1)) == 34);
    CHECK((U192(1) << (1ull * one << 32)) == 0 && (U192(8) << -int(one)) == 4 && (I128(-1) >> I128::bits) == -1);
    CHECK(!U192(1).bit(1ull << 32) && I128(-1).bit(1ull << 32) && I128(-1).count_ones() == 128);

    // 2^100 + 2^47 + 1 is just above a tie.
    const I128 tie = (I128(one) << 100) + (I128(1) << 47);
    const double power = 1267650600228229401496703205376.0, step = 281474976710656.0;
    CHECK(double(tie) == power && double(tie + 1) == power + step && double(-tie - 1) == -power - step);
    CHECK(I128(-power * one) == -(I128(1) << 100) && I128(-2.9) == -2 && U192(-2.9) == 0 && U192(4294967297.5f) == 1ull << 32);
    CHECK(I128(power * power) == ~(I128(1) << 127) && I128(-power * power) == I128(1) << 127 && U192(power * power) == -1);
    CHECK(U192(I128(-5)) == -5 && I128(U192(1) << 128) == 0);
    I128 quotient, remainder;
    I128::div_rem(quotient, remainder, -7, 2);
    CHECK(quotient == -3 && remainder == -1);

    unsigned char bytes[16];
    I128(0x0102).to_be_bytes(bytes);
    CHECK(bytes[14] == 1 && bytes[15] == 2 && I128::from_le_bytes(bytes) == I128(0x0201) << 112);
    const unsigned char too_large[4] = {1, 0, 0, 0x78};
    Bear bear = 1;
    CHECK(!Bear::from_le_bytes(bear, too_large) && bear == 0 && Bear::root_of_unity(27) == 0x1a427a41);
    CHECK(Bear::root_of_unity(28) == 0);

    const Bear each[4] = {1, 2, 3, 4};
    Bear4 x = Bear4::from_coefficients(each), read;
    CHECK(Bear4::parse(read, "[1, 2, 3, 4]") && read == x && x.coefficient<Bear>(2 + one) == 4);
    CHECK(x * Bear(5) == x * five && Bear(5) * x == 5 * x && (x *= Bear(2)) == read + read && x + Bear(1) == x + 1);
    CHECK(Bear4::U().pow(4) == 11);
}

// Thread i adds (i - 100) 2^90 - 1.
__host__ __device__ void add(I128* signed_total, U192* total, int i) {
    I128::atomic_add(signed_total, (I128(i - 100) << 90) - 1);
    U192::atomic_add(total, (U192(i - 100) << 90) - 1);
}

#ifdef __CUDACC__
__constant__ Bear table[3] = {Bear(1), Bear(-7), Bear::parse("31")};
__device__ I128 signed_sum;
__device__ U192 sum;

__global__ void everywhere() {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i == 0) check(blockDim.x / 128);
    add(&signed_sum, &sum, i);
    CHECK(table[i % 2] == (i % 2 ? -7 : 1) && table[2] == 31);
    CHECK(Fr(i).shuffle(threadIdx.x % 32 ^ 5) == (i ^ 5) && (U192(i) << 130).shuffle(0) == U192(i / 32 * 32) << 130);
}
#endif

int main(int count, char** arguments) {
    const int threads = 1 << 14;
    I128 signed_total = 0;
    U192 total = 0;
    if (count > 1 && arguments[1][0] == 'd') {
#ifdef __CUDACC__
        everywhere<<<threads / 128, 128>>>();
        CHECK(cudaMemcpyFromSymbol(&signed_total, signed_sum, sizeof signed_total) == cudaSuccess);
        CHECK(cudaMemcpyFromSymbol(&total, sum, sizeof total) == cudaSuccess);
#endif
    } else {
        check(1);
        for (int i = 0; i < threads; i++) add(&signed_total, &total, i);
    }
    const int all = threads * (threads - 1) / 2 - 100 * threads;
    CHECK(signed_total == (I128(all) << 90) - threads && total == U192(signed_total));
    printf("done\n");
}
