// A carry-chain type behind the interface that sppark's MSM and NTT expect of a field.
// Include this before any header of sppark's, whose `mont_t` it replaces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <ff/pow.hpp>

#define ADAPTER_INLINE __host__ __device__ __forceinline__

// `Key::type` is the carry-chain type. It is looked up only when an operation is used, because sppark
// derives its own types from `mont_t` in the header that declares their moduli.
template <class Key, size_t BITS>
class alignas(BITS <= 32 ? 4 : BITS <= 64 ? 8 : BITS <= 256 ? 32 : 16) sppark_field {
    static constexpr size_t n = (BITS + 31) / 32;
    uint32_t limbs[n];

  public:
    using mem_t = sppark_field;
    static constexpr size_t nbits = BITS;
    static constexpr uint32_t degree = 1;
    static constexpr ADAPTER_INLINE size_t bit_length() { return BITS; }

    sppark_field() = default;
    template <class... Rest> constexpr ADAPTER_INLINE sppark_field(uint32_t low, Rest... rest) : limbs{low, rest...} {}

    // Both types are their limbs and nothing else, so these cost nothing.
    template <class K = Key> ADAPTER_INLINE typename K::type ours() const {
        typename K::type value;
        static_assert(sizeof value == sizeof limbs, "the two types differ in length");
        memcpy(&value, limbs, sizeof limbs);
        return value;
    }
    template <class Ours> static ADAPTER_INLINE sppark_field of(const Ours& value) {
        sppark_field field;
        memcpy(field.limbs, &value, sizeof limbs);
        return field;
    }

    ADAPTER_INLINE uint32_t& operator[](size_t i) { return limbs[i]; }
    ADAPTER_INLINE const uint32_t& operator[](size_t i) const { return limbs[i]; }

    ADAPTER_INLINE sppark_field& operator+=(const sppark_field& y) { return *this = of(ours() + y.ours()); }
    ADAPTER_INLINE sppark_field& operator-=(const sppark_field& y) { return *this = of(ours() - y.ours()); }
    ADAPTER_INLINE sppark_field& operator*=(const sppark_field& y) { return *this = of(ours() * y.ours()); }
    ADAPTER_INLINE sppark_field& sqr() { return *this = of(ours().square()); }
    ADAPTER_INLINE sppark_field operator-() const { return of(-ours()); }
    ADAPTER_INLINE sppark_field reciprocal() const { return of(ours().inv()); }
    friend ADAPTER_INLINE sppark_field operator+(sppark_field x, const sppark_field& y) { return x += y; }
    friend ADAPTER_INLINE sppark_field operator-(sppark_field x, const sppark_field& y) { return x -= y; }
    friend ADAPTER_INLINE sppark_field operator*(sppark_field x, const sppark_field& y) { return x *= y; }
    friend ADAPTER_INLINE sppark_field operator^(sppark_field x, uint32_t e) { return pow_byref(x, e); }
    friend ADAPTER_INLINE sppark_field operator^(sppark_field x, int e) { return e == 2 ? x.sqr() : pow_byref(x, e); }
    friend ADAPTER_INLINE sppark_field operator<<(sppark_field x, unsigned bits) {
        while (bits--)
            x += x;
        return x;
    }

    // Out of Montgomery form, in place.
    ADAPTER_INLINE void from() { ours().to_limbs(limbs); }

    ADAPTER_INLINE sppark_field& cneg(bool flag) { return *this = csel(-*this, *this, flag); }

    // Negates a value in the upper half of the field, and says whether it did.
    ADAPTER_INLINE bool abs() {
        const bool is_high = (-*this)[n - 1] < limbs[n - 1];
        cneg(is_high);
        return is_high;
    }

    ADAPTER_INLINE void zero() { *this = sppark_field(0u); }
    static ADAPTER_INLINE sppark_field one(int or_zero = 0) { return czero(of(Key::type::one()), or_zero); }

    ADAPTER_INLINE bool is_zero() const { return is_zero(*this); }
    ADAPTER_INLINE bool is_zero(const sppark_field& other) const {
        uint32_t any = 0;
        for (size_t i = 0; i < n; i++)
            any |= limbs[i] | other[i];
        return any == 0;
    }

    static ADAPTER_INLINE sppark_field csel(sppark_field x, const sppark_field& y, int takes_x) {
        for (size_t i = 0; i < n; i++)
            x[i] = takes_x ? x[i] : y[i];
        return x;
    }
    friend ADAPTER_INLINE sppark_field czero(const sppark_field& x, int clears) {
        return csel(sppark_field(0u), x, clears);
    }

    __device__ __forceinline__ void shfl_bfly(uint32_t lanes) {
        for (size_t i = 0; i < n; i++)
            limbs[i] = __shfl_xor_sync(0xffffffff, limbs[i], lanes);
    }
};

// The key of a type that is already declared.
template <class Ours> struct type_key {
    using type = Ours;
};

// sppark has `mont_t` on the GPU only, and names each field by the address of its modulus.
#ifdef __CUDA_ARCH__
#define __SPPARK_FF_MONT_T_CUH__
template <const uint32_t* MODULUS> struct modulus_key;
template <size_t BITS, const uint32_t* MODULUS, const uint32_t&, const uint32_t*...>
using mont_t = sppark_field<modulus_key<MODULUS>, BITS>;
#define SPPARK_USES(Ours, MODULUS) template <> struct modulus_key<device::MODULUS> : type_key<Ours> {}
#else
#define SPPARK_USES(Ours, MODULUS) static_assert(true, "")
#endif
