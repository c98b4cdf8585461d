// The chains that the other files share. Each line `// VERDICT: SPEC` there is about the function below it.
#include <cstdint>

using u32 = uint32_t;
using u64 = uint64_t;
using u128 = unsigned __int128;
#define FUNCTION extern "C" __device__ void
#define HELPER static __device__ __forceinline__
#define EACH(i, n) _Pragma("unroll") for (int i = 0; i < n; i++)

// r = a + b, and the carry as 0 or 1.
HELPER u32 add4(u32* r, const u32* a, const u32* b) {
    u32 carry;
    EACH(i, 4) r[i] = a[i];
    asm("add.cc.u32 %0, %0, %5; addc.cc.u32 %1, %1, %6; addc.cc.u32 %2, %2, %7; addc.cc.u32 %3, %3, %8; addc.u32 %4, 0, 0;"
        : "+r"(r[0]), "+r"(r[1]), "+r"(r[2]), "+r"(r[3]), "=r"(carry)
        : "r"(b[0]), "r"(b[1]), "r"(b[2]), "r"(b[3]));
    return carry;
}

// r = a - b, and `top` less the borrow.
HELPER u32 sub4(u32* r, const u32* a, const u32* b, u32 top = 0) {
    EACH(i, 4) r[i] = a[i];
    asm("sub.cc.u32 %0, %0, %5; subc.cc.u32 %1, %1, %6; subc.cc.u32 %2, %2, %7; subc.cc.u32 %3, %3, %8; subc.u32 %4, %4, 0;"
        : "+r"(r[0]), "+r"(r[1]), "+r"(r[2]), "+r"(r[3]), "+r"(top)
        : "r"(b[0]), "r"(b[1]), "r"(b[2]), "r"(b[3]));
    return top;
}

// The same in plain C++ on n limbs, each with 0 or 1.
template <int n> HELPER u32 add(u32* r, const u32* a, const u32* b) {
    u64 sum = 0;
    EACH(i, n) r[i] = sum = (u64)a[i] + b[i] + (sum >> 32);
    return sum >> 32;
}
template <int n> HELPER u32 sub(u32* r, const u32* a, const u32* b) {
    u32 borrow = 0;
    EACH(i, n) {
        const u64 difference = (u64)a[i] - b[i] - borrow;
        r[i] = difference;
        borrow = difference >> 63;
    }
    return borrow;
}

// r = a + b and r = a - b on 64-bit limbs.
template <int n> HELPER u64 add(u64* r, const u64* a, const u64* b) {
    u64 carry;
    asm volatile("add.cc.u64 %0, %1, %2;" : "=l"(r[0]) : "l"(a[0]), "l"(b[0]));
    EACH(i, n - 1) asm volatile("addc.cc.u64 %0, %1, %2;" : "=l"(r[i + 1]) : "l"(a[i + 1]), "l"(b[i + 1]));
    asm volatile("addc.u64 %0, 0, 0;" : "=l"(carry));
    return carry;
}
template <int n> HELPER u64 sub(u64* r, const u64* a, const u64* b) {
    u64 mask;
    asm volatile("sub.cc.u64 %0, %1, %2;" : "=l"(r[0]) : "l"(a[0]), "l"(b[0]));
    EACH(i, n - 1) asm volatile("subc.cc.u64 %0, %1, %2;" : "=l"(r[i + 1]) : "l"(a[i + 1]), "l"(b[i + 1]));
    asm volatile("subc.u64 %0, 0, 0;" : "=l"(mask));
    return mask & 1;
}

// x >= y
template <int n, class T> HELPER bool early_return(const T* x, const T* y) {
    EACH(i, n) {
        if (x[n - 1 - i] > y[n - 1 - i]) return true;
        if (x[n - 1 - i] < y[n - 1 - i]) return false;
    }
    return true;
}

// SPARE has a free top bit, DENSE has none, and SPARSE has limbs of all ones.
#define SPARE {0x86a4c2e1, 0x1b3d5f79, 0x9c8e7042, 0x6d1f3b5a}
#define DENSE {0x03707345, 0x13198a2e, 0x85a308d3, 0xe43f6a88}
#define SPARSE {0xffffff9d, 0xfffffffe, 0xffffffff, 0xffffffff}
#define SPARE64 {0x1b3d5f7986a4c2e1, 0x6d1f3b5a9c8e7042}
#define SECP256K1 {0xfffffc2f, 0xfffffffe, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff, 0xffffffff}
#define SECP256K1_64 {0xfffffffefffffc2f, ~0ull, ~0ull, ~0ull}
#define P256 {0xffffffff, 0xffffffff, 0xffffffff, 0, 0, 0, 1, 0xffffffff}
#define BN254 {0xd87cfd47, 0x3c208c16, 0x6871ca8d, 0x97816a91, 0x8181585d, 0xb85045b6, 0xe131a029, 0x30644e72}
constexpr u32 BABYBEAR = 0x78000001;
constexpr u64 GOLDILOCKS = 0xffffffff00000001, EPSILON = 0xffffffff;
